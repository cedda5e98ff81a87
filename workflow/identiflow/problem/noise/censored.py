"""Any family, for a series in which some values are only limits, such as `<0.3`.

Such a point costs minus the log of the chance of lying beyond its limit (Beal 2001, method M3).
"""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.noise.family import Each, Family, normal_score

STEP = 1e-5
"""Of the differences that give a tail's slopes, in SDs and in the log spread."""
LEAST_LOG_TAIL = -1e300


@dataclass(frozen=True, eq=False)
class Censored(Family):
    """The series' observed values hold the limits."""

    name = "censored"

    family: Family
    limits: Array
    sides: Array
    """−1 where the value is under its limit, +1 where it is over, and 0 where it was measured."""
    certain: Mask
    """Where the model gives 0 whatever its parameters, as before a dose, and the data are 0 or
    under a limit. These points cost nothing."""

    @property
    def measured(self) -> Mask:
        return np.asarray((self.sides == 0) & ~self.certain)

    def _safe(self, values: Array, spread: Each) -> tuple[Array, Array, Array]:
        """Data, means and spreads, with ones for the certain points, where 0 might divide."""
        return (
            np.where(self.certain, 1.0, self.limits),
            np.where(self.certain, 1.0, values),
            np.where(self.certain, 1.0, spread),
        )

    def _cost(self, limits: Array, mean: Array, spread: Each) -> Array:
        tail = self.family.log_tail(limits, mean, spread, np.where(self.sides, self.sides, 1))
        uncertain = (self.sides != 0) & ~self.certain
        return np.where(uncertain, -np.maximum(tail, LEAST_LOG_TAIL), 0.0)

    def _cost_slopes(self, limits: Array, mean: Array, spread: Array) -> tuple[Array, Array]:
        """By the mean and by the log spread."""
        step, factor = STEP * self.family.sd(mean, spread), np.exp(STEP)
        means = np.array([mean + step, mean - step, mean, mean])
        spreads = np.array([spread, spread, spread * factor, spread / factor])
        higher, lower, wider, narrower = self._cost(limits, means, spreads)
        return (higher - lower) / (2 * step), (wider - narrower) / (2 * STEP)

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        limits, mean, spread = self._safe(mean, spread)
        r, size = self.family.terms(limits, mean, spread)
        beyond: Each = 0.0
        if self.sides.any():
            beyond = -self.sides * np.sqrt(2 * self._cost(limits, mean, spread))
        return np.where(self.measured, r, beyond), np.where(self.measured, size, 0.0)

    def constant(self, observed: Array) -> float:
        return self.family.constant(observed[self.measured])

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        limits, mean, spread = self._safe(mean, spread)
        own = self.family.slopes(limits, mean, spread, np.where(self.measured, r, 1.0))
        beyond: list[Each] = [0.0, 0.0, 0.0]
        if self.sides.any():
            beyond[:2] = self._cost_slopes(limits, mean, spread) / np.where(r, r, np.inf)
        return tuple(np.where(self.measured, *pair) for pair in zip(own, beyond, strict=True))

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        """A limit tells only on which side of it the value fell."""
        limits, mean, spread = self._safe(mean, spread)
        cost = self._cost(limits, mean, spread)
        odds = np.exp(-cost) / np.maximum(-np.expm1(-cost), 1e-300)
        beyond = np.abs(self._cost_slopes(limits, mean, spread)) * np.sqrt(odds)
        on_mean, on_spread = self.family.information(mean, spread)
        measured = self.measured
        return np.where(measured, on_mean, beyond[0]), np.where(measured, on_spread, beyond[1])

    def best_spread(self, observed: Array, mean: Array) -> Array | None:
        return self.family.best_spread(observed[self.measured], mean[..., self.measured])

    def stiffness(self, spread: Each, r: Array, by_mean: Each) -> Array | None:
        own = self.family.stiffness(np.where(self.certain, 1.0, spread), r, by_mean)
        return None if own is None else np.where(self.measured, own, by_mean)

    def exact(self) -> Family:
        return replace(self, family=self.family.exact())

    def sd(self, mean: Array, spread: Each) -> Each:
        sd = np.broadcast_to(self.family.sd(*self._safe(mean, spread)[1:]), mean.shape)
        return np.where(self.certain, sd[~self.certain].min(initial=sd.max()), sd)

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        return self.family.log_tail(limit, mean, spread, side)

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        return self.family.quantile(mean, spread, scores)

    def admits(self, observed: Array) -> Mask:
        # A limit need not be a value that could be measured, as with counts `<2.5`.
        limit = (self.sides != 0) & self.family.admits(np.ceil(observed))
        return self.family.admits(observed) | limit | self.certain

    def counted(self, observed: Array) -> int:
        return int(self.measured.sum())

    def scores(self, observed: Array, mean: Array, spread: Each, share: Each = 0.5) -> Array:
        limits, mean, spread = self._safe(mean, spread)
        within = np.exp(-self._cost(limits, mean, spread)) * share
        beyond = -self.sides * normal_score(within, 1 - within)
        beyond = np.where(self.certain, 0.0, beyond)
        return np.where(self.measured, self.family.scores(limits, mean, spread, share), beyond)
