"""The bleached region, and the profile that the bleach leaves."""

import math
from dataclasses import dataclass

# The most that `alpha` may be when it is estimated, and when it is given.
MAX_ESTIMATED_ALPHA = 10.0
MAX_GIVEN_ALPHA = 50.0


@dataclass(frozen=True)
class Circle:
    """A bleached disc."""

    radius: float

    @property
    def half_sides(self) -> tuple[float, float]:
        """Half of its extent along x and along y."""
        return self.radius, self.radius


@dataclass(frozen=True)
class Rectangle:
    """A bleached rectangle, with its width along x."""

    width: float
    height: float

    @property
    def half_sides(self) -> tuple[float, float]:
        """Half of its extent along x and along y."""
        return self.width / 2, self.height / 2


Region = Circle | Rectangle


@dataclass(frozen=True)
class SoftEdge:
    """The post-bleach profile C0 exp(-alpha K) of Ciocanel et al. (2024), eq. 13.

    K is the region convolved with the beam exp(-x²/r_x² - y²/r_y²), and is 4 deep inside.
    A circle has r_x equal to r_y.
    """

    alpha: float
    r_x: float
    r_y: float


@dataclass(frozen=True)
class SharpEdge:
    """The post-bleach profile that is C0 (1 - depth) inside the region and C0 outside."""


def edge_limits(region: Region) -> tuple[float, float]:
    """The least and the most that an estimated edge radius may be."""
    return min(region.half_sides) / 128, 8 * max(region.half_sides)


def stand_in(region: Region) -> tuple[float, float]:
    """The half-sides of the rectangle that stands for the region where it meets a cell's walls.

    A disc's is the square of the same area.
    """
    if isinstance(region, Circle):
        return (region.radius * math.sqrt(math.pi) / 2,) * 2
    return region.half_sides


def area(region: Region) -> float:
    return 4 * math.prod(stand_in(region))
