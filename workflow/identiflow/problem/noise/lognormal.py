"""Errors that are normal in the logarithm. The model gives the median, and the spread is the SD
of the natural logarithm, which is about the relative error."""

import math
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.noise.family import Each, Family, normal_log_cdf
from identiflow.problem.noise.normal import HALF_LOG_2PI

SMALLEST = 1e-150
"""A prediction under this, as a solver's −1e-20 is, counts as this."""


@dataclass(frozen=True)
class LogNormal(Family):
    name = "lognormal"
    label = "SD of the log of the data"
    needs = "positive values"
    gaussian = True
    positive = True

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        return _log_ratio(mean, observed) / spread, np.log(spread * observed)

    def constant(self, observed: Array) -> float:
        return len(observed) * HALF_LOG_2PI

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        return self.information(mean, spread)[0], -r, 1.0

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        return (mean > SMALLEST) / self.sd(mean, spread), math.sqrt(2)

    def sd(self, mean: Array, spread: Each) -> Each:
        return spread * np.maximum(mean, SMALLEST)

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        return normal_log_cdf(side * _log_ratio(mean, limit) / spread)

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        return mean * np.exp(spread * scores)

    def admits(self, observed: Array) -> Mask:
        return observed > 0

    def best_spread(self, observed: Array, mean: Array) -> Array:
        return np.asarray(np.sqrt(np.mean(_log_ratio(mean, observed) ** 2, axis=-1)))

    def scores(self, observed: Array, mean: Array, spread: Each, share: Each = 0.5) -> Array:
        return -_log_ratio(mean, observed) / spread


def _log_ratio(mean: Array, observed: Array) -> Array:
    return np.asarray(np.log(np.maximum(mean, SMALLEST) / observed))
