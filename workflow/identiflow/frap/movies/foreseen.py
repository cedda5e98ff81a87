"""The movie that a recovery curve could have come from, for planning an experiment.

The cell is a disc with the spot in its middle, so only its radial modes hold any signal. All of
the curve's scatter is taken to be the pixels' own, and the movie is fitted as a real one would be.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import j0, j1, jn_zeros

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.frap.curves.curve import Curve
from identiflow.frap.movies.courses import Courses, averaging
from identiflow.frap.movies.model import MovieModel
from identiflow.frap.solver.kinetics import KINETICS

CELL_AREAS = (4.0, 50.0)
"""The least and the most, over the spot's. A larger cell adds modes, but tells no more."""
BLUR = 0.35
"""The SD of the blur at the hole's edge, in radii of the present spot."""
FINEST = 2.1
"""The highest wavenumber, times the blur. That leaves little beyond it."""
FEWEST_MODES = 3
PREBLEACH = 5
"""Frames before the bleach, if the curve has none."""
_STEP = 1e-6


class ForeseenMovie(MovieModel):
    """Its outputs come from a hole of known shape. `fitted_to` gives the model of a real movie."""

    def __init__(self, courses: Courses, hole: Array, kinetics: str, immobile: bool) -> None:
        # A real movie is allowed a refill unless it clearly shows binding.
        refill = not KINETICS[kinetics].sites
        self._form: dict[str, Any] = {"kinetics": kinetics, "immobile": immobile, "refill": refill}
        super().__init__(courses, fading=False, own_starts=False, **self._form)
        self._hole = hole

    def simulate(self, values: Array) -> Array:
        sets = np.array(values, dtype=float, ndmin=2)
        relaxing = self._design(sets).own[:, :, 0] / self.courses.mode_noise[:, None]
        level = (self.courses.eigenvalues == 0)[:, None] / self.courses.sd
        outputs = self._outputs(sets, level - self._hole[:, None] * relaxing)
        return outputs[0] if values.ndim == 1 else outputs

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        steps = _STEP * np.where(values, values, 1)
        here, *near = self.simulate(np.vstack([values, values + np.diag(steps)]))
        return here, (near - here).T / steps

    def fitted_to(self, outputs: Array) -> MovieModel:
        courses = replace(self.courses, observed=outputs[:-1].reshape(self.courses.sd.shape))
        return MovieModel(courses, fading=False, own_starts=True, **self._form)


def foreseen(
    curve: Curve, sd: float, present: float, spot: float, cell: float, kinetics: str, immobile: bool
) -> ForeseenMovie:
    """`sd` is the noise of the mean over the `present` spot. That, the new `spot` and the `cell`
    are areas."""
    level = 1.0 if curve.prebleach.size else float(curve.intensity.max())
    depth, share = 1 - curve.intensity[0] / level, 1 / np.clip(cell / spot, *CELL_AREAS)
    if len(curve.times) < 3 or depth <= 0:
        raise InputError("a movie needs a curve with a bleach, and three frames after it")
    if not sd > 0:
        raise InputError("this curve shows no noise, so a movie's cannot be foreseen")
    radius, blur = math.sqrt(spot / math.pi), max(BLUR * math.sqrt(present / spot), BLUR / 4)
    count = max(int(FINEST / blur / (math.pi * share**0.5)), FEWEST_MODES)
    zeros = np.r_[1e-9, jn_zeros(1, count)]
    waves = zeros * share**0.5  # each mode's wavenumber, times the spot's radius

    def mean_within(part: float) -> Array:
        """Of each mode, whose mean square over the cell is 1, within this part of the radius."""
        return np.asarray(2 * j1(part * waves) / (part * waves) / j0(zeros))

    hole = mean_within(1) * np.exp(-((blur * waves) ** 2) / 2)
    hole *= depth / (hole @ mean_within(1))
    before = (curve.times[1] - curve.times[0]) * np.arange(-(len(curve.prebleach) or PREBLEACH), 0)
    times = np.r_[before, curve.times]
    average = averaging(times)
    courses = Courses(
        eigenvalues=np.r_[0, waves[1:] / radius] ** 2,
        times=average @ times,
        frames=average @ (np.arange(len(times)) - len(before)),
        observed=np.zeros((len(waves), len(average))),
        mode_noise=np.full(len(waves), sd / level * (share * present / spot) ** 0.5),
        point_noise=np.linalg.norm(average, axis=1),
        core=np.r_[0, mean_within(0.5)[1:]],
        deepest=max(1 / float(hole @ mean_within(0.5)), 1.1),
        inflow=np.zeros((len(waves), 0)),
    )
    return ForeseenMovie(courses, hole, kinetics, immobile)
