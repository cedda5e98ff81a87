"""The record of a post-bleach profile fitted to an image."""

from dataclasses import dataclass

from identiflow.arrays import Array
from identiflow.frap.solver.geometry import SoftEdge


@dataclass(frozen=True)
class Transect:
    """A line through the spot's centre, in units of the unbleached intensity."""

    distance: Array
    measured: Array
    fitted: Array


@dataclass(frozen=True)
class PostbleachFit:
    """Eq. 13 of Ciocanel et al. (2024) fitted to an image, with what their Fig. 1D shows.

    Lengths are in the unit of the pixel size, from the middle of the top left pixel. A circle has
    r_x equal to r_y.
    """

    alpha: float
    r_x: float
    r_y: float
    centre: tuple[float, float]
    alpha_error: float
    r_x_error: float
    r_y_error: float
    centre_error: tuple[float, float]
    r_squared: float
    frame: int
    """The frame that was fitted, counting from 1. Those before it gave the background."""
    image: Array
    """The part of that frame around the spot."""
    extent: tuple[float, float, float, float]
    """The left, right, bottom and top of `image`, measured from the spot's centre."""
    along_x: Transect
    along_y: Transect

    @property
    def profile(self) -> SoftEdge:
        """The initial condition for the model."""
        return SoftEdge(self.alpha, self.r_x, self.r_y)
