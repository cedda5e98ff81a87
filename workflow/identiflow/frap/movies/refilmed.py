"""The same cell, filmed at other times, with more light, or after a wider or narrower bleach."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import affine_transform, distance_transform_edt

from identiflow.arrays import Array, Indices
from identiflow.frap.movies.courses import Courses, averaging
from identiflow.frap.movies.movie import Movie
from identiflow.models.model import Model

IGNORED = 1e6
"""A point with this many times the noise of the others has no say in a fit."""

ModelOf = Callable[[Courses, bool], Model]
"""From courses, and whether they can give each pool a starting image of its own."""


def courses_at(movie: Movie, times: Array, light: float) -> Courses:
    """Those of a movie with these frames after the bleach, and `light` times the photons in each.

    A frame's noise goes on changing from frame to frame as it does in the present movie.
    """
    old, before = movie.courses, movie.curve.prebleach_times
    shares = np.linalg.norm(averaging(np.r_[before, movie.curve.times]), axis=1)
    after = old.times >= 0
    trend = np.polyfit(old.frames[after], np.log(old.point_noise / shares)[after], 1)
    average, frames = averaging(np.r_[before, times]), np.arange(-len(before), len(times))
    return replace(
        old,
        times=average @ np.r_[before, times],
        frames=average @ frames,
        observed=np.zeros((len(old.eigenvalues), len(average))),
        point_noise=np.sqrt(average**2 @ np.exp(2 * np.polyval(trend, frames)) / light),
    )


def stretched(movie: Movie, factor: float) -> Courses:
    """Its courses up to the first frame after the bleach, with the hole this many times as wide."""
    old, shapes = movie.courses, movie.canvas.shapes.astype(float)
    inside, centre = np.isfinite(shapes[0]), np.array(movie.canvas.centre)
    nearest = distance_transform_edt(~inside, return_distances=False, return_indices=True)

    def moved(amplitudes: Array) -> Array:
        image = np.tensordot(amplitudes, shapes, 1)[*nearest]
        image = affine_transform(
            image, np.eye(2) / factor, centre - centre / factor, order=1, mode="nearest"
        )
        return np.linalg.lstsq(shapes[:, inside].T, image[inside])[0]

    first = int(np.sum(old.times < 0))
    level = old.observed[:, :first].mean(axis=1)
    after = level - moved(level - old.observed[:, first])
    return replace(
        old,
        times=old.times[: first + 1],
        frames=old.frames[: first + 1],
        observed=np.c_[np.tile(level[:, None], first), after],
        point_noise=old.point_noise[: first + 1],
    )


@dataclass(frozen=True)
class Refilmed:
    """Its outputs are the present movie's fit, carried on to other frames."""

    carried: Model
    """The model of the present points together with the new ones, which it ignores."""
    rows: Indices
    courses: Courses
    model_of: ModelOf

    @classmethod
    def of(cls, old: Courses, new: Courses, model_of: ModelOf, two_images: bool) -> "Refilmed":
        order = np.argsort(np.r_[old.times, new.times], kind="stable")
        both = replace(
            old,
            times=np.r_[old.times, new.times][order],
            frames=np.r_[old.frames, new.frames][order],
            observed=np.c_[old.observed, new.observed][:, order],
            point_noise=np.r_[old.point_noise, IGNORED * new.point_noise][order],
            inflow=old.inflow[:, :0],  # A fitted inflow cannot be carried past the last frame.
        )
        places = np.arange(both.observed.size).reshape(both.observed.shape)
        rows = np.r_[places[:, np.argsort(order)[len(old.times) :]].ravel(), -1]
        return cls(model_of(both, two_images), rows, new, model_of)

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.carried.parameters

    @property
    def accuracy(self) -> float:
        return self.carried.accuracy

    def sharpened(self) -> "Refilmed":
        return self

    def simulate(self, values: Array) -> Array:
        return self.carried.simulate(values)[..., self.rows]

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        outputs, slopes = self.carried.sensitivities(values)
        return outputs[self.rows], slopes[self.rows]

    def fitted_to(self, outputs: Array) -> Model:
        """The model of a real movie with these outputs, whose hole is again unknown."""
        observed = outputs[:-1].reshape(self.courses.observed.shape)
        return self.model_of(replace(self.courses, observed=observed), True)
