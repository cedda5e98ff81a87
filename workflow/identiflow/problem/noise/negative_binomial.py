"""Counts that scatter more than Poisson's, with variance μ + φμ². The spread is the dispersion φ.

Everything is written so that it keeps its digits as φ goes to 0, where the counts are Poisson's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincc, digamma, gammaln, ndtr

from identiflow.arrays import Array
from identiflow.problem.noise import poisson
from identiflow.problem.noise.family import Each, Family
from identiflow.problem.noise.normal import HALF_LOG_2PI
from identiflow.problem.noise.poisson import SMALLEST, Poisson

LEAST_DISPERSION = 1e-14
STIRLING = 20.0
"""From here on, three terms of Stirling's series are right to 1e-12."""


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    name = "negative_binomial"
    label = "dispersion of the counts"

    def dispersion(self, spread: Each) -> tuple[Each, Each]:
        """φ, and dφ/d(log spread)."""
        return np.maximum(spread, LEAST_DISPERSION), spread

    def in_settings(self, sizes: dict[str, float]) -> dict[str, float]:
        return {"dispersion": float(self.dispersion(sizes["sigma"])[0])} if sizes else {}

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        mean, phi = np.maximum(mean, SMALLEST), self.dispersion(spread)[0]
        k, excess = 1 / phi, 1 + phi * mean
        half = poisson.log_ratio_term(observed, mean)
        half = half - (observed + k) * np.log1p(phi * (observed - mean) / excess)
        size = np.log1p(phi * observed) / 2 + _remainder(k) - _remainder(observed + k)
        r = poisson.deviance_residual(half, mean - observed, mean * excess)
        return r, size + poisson.size_at_data(observed)

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        positive, mean = mean > SMALLEST, np.maximum(mean, SMALLEST)
        phi, growth = self.dispersion(spread)
        k, excess = 1 / phi, 1 + phi * mean
        error = (observed - mean) / excess
        a = phi * error
        # The half deviance has the slope (log(1 + a) − a) / φ², which cancels where a is small.
        series = -(error**2) * (1 / 2 - a / 3 + a * a / 4)
        by_phi = np.where(np.abs(a) < 1e-3, series, k * k * (np.log1p(a) - a))
        by_phi = np.divide(by_phi, r, out=np.zeros_like(r), where=r != 0)
        size = observed / (2 + 2 * phi * observed)
        size = size + k * k * (_remainder_slope(observed + k) - _remainder_slope(k))
        by_mean = positive * poisson.residual_slope(r, mean - observed, mean * excess)
        return by_mean, growth * by_phi, growth * size

    def information(self, mean: Array, spread: Each) -> tuple[Each, Each]:
        """That on the spread is of normal errors with this variance, which is exact at φ = 0."""
        phi, growth = self.dispersion(spread)
        counts = np.maximum(mean, 0)
        on_spread = growth * counts / (1 + phi * counts) / np.sqrt(2)
        return (mean > SMALLEST) / self.sd(mean, spread), on_spread

    def sd(self, mean: Array, spread: Each) -> Each:
        mean = np.maximum(mean, SMALLEST)
        return np.asarray(np.sqrt(mean * (1 + self.dispersion(spread)[0] * mean)))

    def log_tail(self, limit: Array, mean: Array, spread: Each, side: Each) -> Array:
        most, k = poisson.last_below(limit, side), 1 / self.dispersion(spread)[0]
        mean = np.maximum(mean, SMALLEST)
        arguments = most + 1, k, mean / (k + mean)
        tail = np.where(np.less(side, 0), betaincc(*arguments), betainc(*arguments))
        return poisson.log_of_tail(tail, most, side)

    def best_spread(self, observed: Array, mean: Array) -> Array:
        """By the method of moments, on a scale that a wild prediction cannot dominate."""
        both = np.maximum(mean, SMALLEST) + observed
        excess = 4 * ((observed - mean) ** 2 - both / 2) / (both + 1) ** 2
        return np.asarray(np.maximum(excess.mean(axis=-1), LEAST_DISPERSION))

    def quantile(self, mean: Array, spread: Each, scores: Array) -> Array:
        from scipy.stats import nbinom

        # SciPy takes 1/(1 + φμ), in which a smaller excess than this would be lost.
        mean = np.maximum(mean, SMALLEST)
        excess = np.maximum(self.dispersion(spread)[0] * mean, 1e-8)
        return np.asarray(nbinom.ppf(ndtr(scores), mean / excess, 1 / (1 + excess)))


@dataclass(frozen=True)
class Overdispersed(NegativeBinomial):
    """The same counts, whose spread is their SD over Poisson's at a typical count.

    That spread grows with the scatter as an SD does, and at 1 the counts are Poisson's.
    """

    label = "SD of a typical count over Poisson's"

    typical: float = 1.0
    pull: float = 0.0
    """What each point pays, in the objective, for a spread well above 1. It stands for the prior
    chance that the counts are exactly Poisson's."""

    def terms(self, observed: Array, mean: Array, spread: Each) -> tuple[Array, Each]:
        r, size = super().terms(observed, mean, spread)
        return r, size + self.pull * (1 - np.maximum(spread, 1) ** -2.0)

    def slopes(self, observed: Array, mean: Array, spread: Each, r: Array) -> tuple[Each, ...]:
        by_mean, by_spread, growth = super().slopes(observed, mean, spread, r)
        return by_mean, by_spread, growth + np.greater_equal(spread, 1) * 2 * self.pull / spread**2

    def exact(self) -> Family:
        return Overdispersed(self.typical)

    def dispersion(self, spread: Each) -> tuple[Each, Each]:
        phi = np.maximum((spread * spread - 1) / self.typical, LEAST_DISPERSION)
        return phi, np.greater_equal(spread, 1) * 2 * spread * spread / self.typical

    def best_spread(self, observed: Array, mean: Array) -> Array:
        return np.asarray(np.sqrt(1 + self.typical * super().best_spread(observed, mean)))


def _remainder(x: Each) -> Array:
    """What Stirling's formula leaves of log Γ(x)."""
    direct = gammaln(x) - (x - 0.5) * np.log(x) + x - HALF_LOG_2PI
    return np.where(x < STIRLING, direct, (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x)


def _remainder_slope(x: Each) -> Array:
    square = x * x
    series = -(1 / 12 - (1 / 120 - 1 / (252 * square)) / square) / square
    return np.where(x < STIRLING, digamma(x) - np.log(x) + 0.5 / x, series)
