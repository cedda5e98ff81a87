"""Counts of independent events. Their variance is their mean, so the spread plays no part."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr, pdtr, pdtrc, xlogy

from identiflow.arrays import Array, Mask
from identiflow.problem.noise.family import Each, Family
from identiflow.problem.noise.normal import HALF_LOG_2PI

SMALLEST = 1e-12
"""An expected count under this, as a solver's −1e-20 is, counts as this."""
NEAR = 1e-5
"""Within this many SDs of the data, the deviance has lost its digits and Pearson's r takes over."""


@dataclass(frozen=True)
class Poisson(Family):
    name = "poisson"
    needs = "counts, which are whole numbers and not negative"
    positive = True

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        mean = np.maximum(mean, SMALLEST)
        half = log_ratio_term(observed, mean) + (mean - observed)
        return deviance_residual(half, mean - observed, mean), size_at_data(observed)

    def constant(self, observed: Array) -> float:
        return len(observed) * HALF_LOG_2PI

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        clipped = np.maximum(mean, SMALLEST)
        return (mean > SMALLEST) * residual_slope(r, clipped - observed, clipped), 0.0, 0.0

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        return (mean > SMALLEST) / self.sd(mean, spread), 0.0

    def sd(self, mean: Array, spread: Each) -> Each:
        return np.asarray(np.sqrt(np.maximum(mean, SMALLEST)))

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        mean, most = np.maximum(mean, SMALLEST), last_below(limit, side)
        tail = np.where(np.less(side, 0), pdtr(most, mean), pdtrc(most, mean))
        return log_of_tail(tail, most, side)

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        from scipy.stats import poisson

        return np.asarray(poisson.ppf(ndtr(scores), np.maximum(mean, SMALLEST)))

    def in_settings(self, sizes: dict[str, float]) -> dict[str, float]:
        return {}

    def admits(self, observed: Array) -> Mask:
        return np.asarray((observed >= 0) & (observed == np.round(observed)))


def log_ratio_term(observed: Array, mean: Array) -> Array:
    """y·log(y/μ), which is 0 for y = 0, with all its digits where y is near μ."""
    ratio = (np.where(observed > 0, observed, mean) - mean) / mean
    return np.asarray(observed * np.log1p(np.maximum(ratio, -1 + 1e-16)))


def deviance_residual(half_deviance: Array, error: Array, variance: Array) -> Array:
    pearson = error / np.sqrt(variance)
    root = np.copysign(np.sqrt(2 * np.abs(half_deviance)), error)
    return np.where(np.abs(pearson) < NEAR, pearson, root)


def residual_slope(r: Array, error: Array, variance: Array) -> Array:
    """dr/d(mean) of a deviance residual."""
    return np.asarray(np.divide(error, variance * r, out=variance**-0.5, where=r != 0))


def size_at_data(observed: Array) -> Array:
    """Minus the log chance of each count if it is its own mean, less ½ log 2π."""
    exact = gammaln(observed + 1) + observed - xlogy(observed, observed) - HALF_LOG_2PI
    large = np.maximum(observed, 1e4)  # from here Stirling's series has more digits
    return np.where(observed < 1e4, exact, np.log(large) / 2 + 1 / (12 * large))


def last_below(limit: Array, side: Each) -> Array:
    """The largest count in the lower tail (side −1), or the largest outside the upper (+1)."""
    return np.where(np.less(side, 0), np.ceil(limit) - 1, np.floor(limit))


def log_of_tail(tail: Array, most: Array, side: Each) -> Array:
    """No count is negative, which SciPy's tails do not know."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.where(most < 0, np.greater(side, 0), tail)))
