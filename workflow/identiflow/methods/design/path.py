"""The present profile of a quantity, and the values on it that the truth may have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from identiflow.arrays import Array, Indices, Mask
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.direct import CLOSE, Known
from identiflow.methods.search.fits import Fits

AS_GOOD = 0.2
"""A fit that is worse by less than this is about as good as the best."""
BEYOND = math.log(5)
"""On an open side, the truth is sought this far past where the profile has levelled off. What
lies further out looks the same to the data, and only the bounds say how much of it there is."""
OUTERMOST = 0.05
"""The chance that the truth lies beyond the first truth, and beyond the last."""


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
        cls,
        known: Known,
        axis: Axis,
        profile: Fits,
        closed: Sequence[bool],
        plateaus: Fits,
        count: int,
    ) -> "Path | None":
        """From the fits at a profile's two ends and then on its grid. None if it has no width.

        The truths are `count` quantiles of the profile, and every solution. A profile keeps to
        the best values of the other parameters, so a few of the fits on their `plateaus` are
        added. With a count of 0, the estimate is assumed.
        """
        fits = Fits.at(known.problem, np.vstack([known.best, known.others])) + profile
        solutions, own = 1 + len(known.others), len(fits)
        fits += plateaus
        positions, special = np.array(axis.positions(fits.ends)), solutions + 2
        usable = np.isfinite(positions + fits.objectives)
        if not usable[:special].all() or not np.ptp(positions[solutions:special]):
            return None
        rises = np.maximum(fits.objectives - known.floor, 0)
        order = np.flatnonzero(usable[:own])[
            np.argsort(positions[:own][usable[:own]], kind="stable")
        ]
        within = (rises < THRESHOLD + CLOSE) & _window(axis, positions, rises, own, closed)
        weights = np.zeros(len(fits))
        if count:
            # Where only another parameter's bound makes an open side rise, that tells nothing.
            walled = (rises[solutions:special] > THRESHOLD - AS_GOOD) & ~np.array(closed)
            counted = within[order] if walled.any() else rises[order] < THRESHOLD + CLOSE
            mass = np.cumsum(_masses(positions[order], rises[order], counted, within[order]))
            shares = np.linspace(OUTERMOST, 1 - OUTERMOST, count)
            each = np.diff([0, *(shares[1:] + shares[:-1]) / 2, 1])
            np.add.at(weights, order[np.searchsorted(mass, shares * mass[-1])], each)
            weights[:solutions] += (solutions > 1) / count
            added = own + np.flatnonzero((within & usable)[own:])[: count // 2]
            weights[added] = ndtr(-np.sqrt(2 * rises[added])) / max(len(added), 1)
            order = np.r_[order, added][np.argsort(positions[np.r_[order, added]], kind="stable")]
        place = np.array([np.flatnonzero(order == i)[0] for i in range(special)])
        positions, rises, weights = positions[order], rises[order], weights[order]
        reach = int(place[-2]), int(place[-1])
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


def _masses(positions: Array, rises: Array, counted: Mask, within: Mask) -> Array:
    """How likely the truth is to lie near each point of a profile.

    The signed root of twice the rise is about standard normal at the truth, whatever the scale.
    What a plateau leaves of the 95% is spread evenly `within` reach.
    """
    steps = np.abs(np.diff(ndtr(np.sqrt(2 * np.minimum(rises, THRESHOLD)))))
    sloping = np.convolve(steps, [0.5, 0.5]) * counted
    even = within * np.exp(-rises) * (np.gradient(positions) + 1e-300)
    return np.asarray(sloping + max(0.95 - sloping.sum(), 0) * even / even.sum())


def _window(axis: Axis, positions: Array, rises: Array, own: int, closed: Sequence[bool]) -> Mask:
    """Which points are within reach. The first is the estimate, and `own` are on the profile."""
    if axis.linear or all(closed):
        return np.ones(len(positions), dtype=bool)
    level = positions[:own][rises[:own] <= max(AS_GOOD, rises[0])]
    centre = np.nanmin(level) if closed[0] else np.nanmax(level) if closed[1] else positions[0]
    return (closed[0] | (positions >= centre - BEYOND)) & (
        closed[1] | (positions <= centre + BEYOND)
    )
