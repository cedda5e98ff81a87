"""Whether residuals that may be correlated in time also hold a trend.

An estimated correlation can explain any smooth misfit away as slow noise. So the test for a trend
compares two accounts of the residuals, each with its own best correlation: AR(1) noise alone, and
a smooth curve plus such noise. Neither may use noise so slow that the record could not tell it
from a trend.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.experiment import Errors
from identiflow.problem.noise.correlation import whiten

MOST_TERMS = 10
LONGEST_SIMULATED = 400
"""The trend statistic of a longer series is distributed as that of one this long."""


def pattern(at: Errors, estimated: bool, level: float) -> str:
    """What the residuals of a series with correlated noise do that they should not, if anything."""
    errors, n = at.standard, len(at.standard)
    lagged = f"(lag-one correlation {_autocorrelation(errors, 1):.2f})"
    drift = f"follow a trend or drift that the model lacks {lagged}"
    # The worst case that `_by_chance` assumes is far from most fits, which leaves room to spare.
    if _trend(errors[None])[0] > gamma_quantile(*_by_chance(min(n, LONGEST_SIMULATED)), 4 * level):
        return drift
    white = whiten(errors, at.rho)
    if not estimated:
        chance = NormalDist().inv_cdf(1 - level) / math.sqrt(n)
        correlated = _autocorrelation(white, 1) > max(chance, 0.3)
        return f"are more correlated in time than the noise allows {lagged}" if correlated else ""
    # Slower noise still is believed only if it is truly AR(1) (Box and Pierce 1970).
    lags = min(MOST_TERMS, n // 4)
    portmanteau = n * sum(_autocorrelation(white, lag + 1) ** 2 for lag in range(lags))
    slow = at.rho > _slowest(n) and portmanteau > gamma_quantile(lags, 2 * lags, level)
    return drift if slow else ""


def _autocorrelation(errors: Array, lag: int) -> float:
    return float(errors[lag:] @ errors[:-lag] / (errors @ errors))


def _slowest(n: int) -> float:
    """The highest correlation that counts as noise: 0.9, or more if that leaves 10 free points."""
    return 1 - min(0.1, 20 / n)


def _trend(errors: Array) -> Array:
    """For each row, twice the log-likelihood that a smooth curve gains over AR(1) noise alone."""
    n = errors.shape[1]
    # Half of the cosines' detail goes to the start of the series, where most models change fastest.
    place = np.arange(n) / (n - 1) + np.log1p(np.arange(n)) / math.log(n)
    basis = np.cos(np.outer(np.arange(min(MOST_TERMS, n // 3)), place * math.pi / 2))
    deviances = []
    for rho in np.tanh(np.linspace(0, math.atanh(_slowest(n)), 9)):
        white = whiten(errors, rho)
        alone = np.vecdot(white, white)
        smooth = white @ np.linalg.qr(whiten(basis, rho).T)[0]
        rest = np.maximum(alone - np.vecdot(smooth, smooth), 1e-12 * alone)
        deviances.append(n * np.log([alone, rest]) + (n - 1) * math.log1p(-rho * rho))
    alone, rest = np.min(deviances, axis=0)
    return np.asarray(alone - rest)


@cache
def _by_chance(n: int) -> tuple[float, float]:
    """The trend statistic's mean and variance for the slowest noise, which is its worst case."""
    rho, draws = _slowest(n), np.random.default_rng(0).standard_normal((n, 500))
    for i in range(1, n):
        draws[i] = rho * draws[i - 1] + math.sqrt(1 - rho * rho) * draws[i]
    gains = _trend(draws.T)
    return float(gains.mean()), float(gains.var())


def gamma_quantile(mean: float, variance: float, level: float) -> float:
    """What a χ²-like variable exceeds with this probability (Wilson and Hilferty 1931)."""
    spread = variance / (9 * mean**2)
    return mean * (1 - spread + NormalDist().inv_cdf(1 - level) * math.sqrt(spread)) ** 3
