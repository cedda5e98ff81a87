"""The present profile of a quantity, and the values on it that the truth may have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.direct import Known
from identiflow.methods.search.fits import Fits

AS_GOOD = 0.2
"""A fit that is worse by less than this is about as good as the best."""
BEYOND = math.log(5)
"""On an open side, the truth is sought this far past where the profile has levelled off. What
lies further out looks the same to the data, and only the bounds say how much of it there is."""
OUTERMOST = 0.05
"""The share of the likelihood that lies beyond the first truth, and beyond the last."""


@dataclass(frozen=True)
class Path:
    axis: Axis
    positions: Array
    """Increasing."""
    points: Array
    rises: Array
    """Of the objective."""
    reach: tuple[int, int]
    """The places of the outermost points that fit."""
    truths: Indices
    """Places, from the weightiest on."""
    weights: Array
    """Of the truths; they add up to 1."""
    assumed: bool
    """Whether the first truth is the one to expect, as it is if the data were simulated there."""

    @property
    def width(self) -> float:
        return float(np.ptp(self.positions[list(self.reach)]))

    @classmethod
    def of(
        cls, known: Known, axis: Axis, grid: Fits, ends: Array, closed: Sequence[bool], count: int
    ) -> "Path | None":
        """From the fits on a profile's grid and at its two ends. None if it has no width.

        The truths are `count` quantiles of the likelihood, and every solution. With a count of 0,
        the estimate is assumed.
        """
        fits = Fits.at(known.problem, np.vstack([known.best, known.others, ends])) + grid
        positions, solutions = np.array(axis.positions(fits.ends)), 1 + len(known.others)
        special = solutions + len(ends)
        usable = np.isfinite(positions + fits.objectives)
        if len(ends) < 2 or not usable[:special].all() or not np.ptp(positions[solutions:special]):
            return None
        order = np.flatnonzero(usable)[np.argsort(positions[usable], kind="stable")]
        place = np.array([np.flatnonzero(order == i)[0] for i in range(special)])
        positions, rises = positions[order], np.maximum(fits.objectives[order] - known.floor, 0)
        reach = int(place[-2]), int(place[-1])
        weights = np.zeros(len(order))
        if count:
            within = (rises < THRESHOLD) & _window(axis, positions, rises, closed, int(place[0]))
            mass = np.cumsum(within * np.exp(-rises) * (np.gradient(positions) + 1e-300))
            shares = np.linspace(OUTERMOST, 1 - OUTERMOST, count)
            each = np.diff([0, *(shares[1:] + shares[:-1]) / 2, 1])
            np.add.at(weights, np.searchsorted(mass, shares * mass[-1]), each)
            weights[place[:solutions]] += (solutions > 1) / count
        if assumed := known.problem.exact or not count:
            weights[place[0]] += max(weights.sum(), 1)  # as much as all others together
        truths = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        weights = weights[truths] / weights.sum()
        return cls(axis, positions, fits.ends[order], rises, reach, truths, weights, assumed)

    def thinned(self, every: int) -> "Path":
        """With its ends, its truths, its lowest point, and one in so many of the others between."""
        kept = np.unique(
            [*range(*self.reach, every), *self.truths, *self.reach, self.rises.argmin()]
        )
        first, last = np.searchsorted(kept, self.reach).tolist()
        return replace(
            self,
            positions=self.positions[kept],
            points=self.points[kept],
            rises=self.rises[kept],
            reach=(first, last),
            truths=np.searchsorted(kept, self.truths),
        )


def _window(
    axis: Axis, positions: Array, rises: Array, closed: Sequence[bool], estimate: int
) -> np.ndarray:
    if axis.linear or all(closed):
        return np.ones(len(positions), dtype=bool)
    level = positions[rises <= max(AS_GOOD, rises[estimate])]
    centre = level[0] if closed[0] else level[-1] if closed[1] else positions[estimate]
    return (closed[0] | (positions >= centre - BEYOND)) & (
        closed[1] | (positions <= centre + BEYOND)
    )
