"""Where several fits ended."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Indices, Mask
from identiflow.methods.optimise import Optimum
from identiflow.problem.problem import Problem

SAME_OPTIMUM = 0.05
"""Fits whose negative log-likelihoods differ by less have reached the same optimum."""
NEARLY_AS_GOOD = 6.0
"""A fit this close to the best may lie in a valley that passes under the 95% threshold."""
SAME_PLACE = 0.02
"""Fits that differ by less than this many bold steps in every coordinate ended in one place."""


def same_optimum(problem: Problem) -> float:
    """SAME_OPTIMUM, or more for a problem whose fits are stopped well short of their ends."""
    return max(SAME_OPTIMUM, 50 * problem.resolution)


@dataclass(frozen=True)
class Fits:
    ends: Array
    """(fit, coordinate)"""
    objectives: Array
    """Not finite where a fit failed."""

    @classmethod
    def of(cls, optima: Iterable[Optimum]) -> "Fits":
        ends, objectives = zip(*((found.x, found.value) for found in optima), strict=True)
        return cls(np.array(ends), np.array(objectives))

    @classmethod
    def at(cls, problem: Problem, points: Array) -> "Fits":
        """The points as they are, with the problem's objective at each."""
        with np.errstate(all="ignore"):
            return cls(points, problem.objective(points) if len(points) else np.empty(0))

    def __add__(self, other: "Fits") -> "Fits":
        ends = np.vstack([self.ends, other.ends])
        return Fits(ends, np.append(self.objectives, other.objectives))

    def __getitem__(self, rows: slice | Indices | Mask) -> "Fits":
        return Fits(self.ends[rows], self.objectives[rows])

    def __len__(self) -> int:
        return len(self.objectives)

    @property
    def lowest(self) -> float:
        return float(np.nanmin(self.objectives, initial=np.inf))

    def relabelled(self, problem: Problem) -> "Fits":
        """With any twins in their usual order."""
        ends = self.ends.copy()
        for row in np.flatnonzero(~problem.in_order(ends)):
            ends[row] = problem.relabel(ends[row])
        return Fits(ends, self.objectives)

    def ranked(self) -> "Fits":
        """Those that did not fail, best first."""
        order = np.argsort(self.objectives, kind="stable")
        return self[order[np.isfinite(self.objectives[order])]]

    def varied(self, problem: Problem, count: int) -> "Fits":
        """Up to `count` fits, best first, and no two in one place.

        The best is always kept. Good fits that are far apart come next, and then the others.
        """
        fits = self.ranked()
        places = fits.ends / problem.widths
        good = fits.objectives < fits.lowest + NEARLY_AS_GOOD
        nearest = np.full(len(fits), np.inf)
        chosen: list[int] = []
        while len(chosen) < count and (new := nearest > SAME_PLACE).any():
            merit = np.where(good, nearest, 0) if (new & good).any() else new
            chosen.append(int(np.argmax(merit)))
            nearest = np.minimum(nearest, np.abs(places - places[chosen[-1]]).max(axis=1))
        return fits[np.array(sorted(chosen), dtype=np.intp)]

    def reaching(self, problem: Problem, best: Array, level: float) -> Mask:
        """Which fits ended below `level`, or would have with the noise of the point `best`.

        A perfect fit leaves the noise's correlation where it starts, so that must not count.
        """
        reached = self.objectives < level
        others = np.isfinite(self.objectives) & ~reached
        if others.any() and problem.of_noise.any():
            same_noise = np.where(problem.of_noise, best, self.ends[others])
            with np.errstate(all="ignore"):
                reached[others] = problem.objective(same_noise) < level
        return reached
