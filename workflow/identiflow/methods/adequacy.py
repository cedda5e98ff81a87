"""Whether a fit's residuals look like its noise. If they do not, its intervals mean little.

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
from identiflow.problem.declare import FEWEST_FOR_CORRELATION
from identiflow.problem.experiment import Errors, Series
from identiflow.problem.noise.correlation import whiten
from identiflow.problem.problem import Problem

LEVEL = 0.005
"""How often each test may flag a right model, over all of a problem's series."""
TOO_LARGE = 1.3
"""Residuals less than this many times their noise are near enough, however many there are."""
NEGLIGIBLE = 0.3, 2e-3
"""So is a pattern under this share of the noise, or of the range of the data."""
MOST_TERMS = 10
LONGEST_SIMULATED = 400
"""The trend statistic of a longer series is distributed as that of one this long."""


def misfit(problem: Problem, x: Array) -> list[str]:
    """A sentence for each way in which the model misses the data; none for a sound fit."""
    if problem.experiments[0].own_test:
        each = problem.each(x)
        return [sign for e, values in each if e.own_test for sign in e.own_test(e.outputs(values))]
    fitted = [
        (f" of {series.name} in {experiment.name}", series, at)
        for experiment, values in problem.each(x)
        for series, at in zip(experiment.series, experiment.errors(values), strict=True)
        if len(at.standard)
    ]
    if not fitted:
        return []
    white = [whiten(at.standard, at.rho) for _, _, at in fitted]
    if len(fitted) > 1 and (size := _too_large(np.concatenate(white), LEVEL)):
        return [f"The residuals are {size:.2g} times as large as the noise."]
    findings, level = [], LEVEL / len(fitted)
    for (where, series, at), errors in zip(fitted, white, strict=True):
        estimated = series.noise.correlation in problem.names
        if size := _too_large(errors, level):
            fault = f"are {size:.2g} times as large as the noise"
        elif not (fault := _pattern(series, at, estimated, level)):
            continue
        findings.append(f"The residuals{where * (len(fitted) > 1)} {fault}.")
    return findings


def _too_large(white: Array, level: float) -> float:
    """The whitened residuals' RMS if it is too large, and otherwise 0."""
    size, n = math.sqrt(white @ white / len(white)), len(white)
    return size if size > TOO_LARGE and size**2 > gamma_quantile(1, 2 / n, level) else 0.0


def _pattern(series: Series, at: Errors, estimated: bool, level: float) -> str:
    errors, n = at.standard, len(at.standard)
    size = math.sqrt(errors @ errors / n)
    share = size * math.exp(np.mean(np.log(at.sd))) / (np.ptp(series.observed) or math.inf)
    if n < FEWEST_FOR_CORRELATION or size < NEGLIGIBLE[0] or share < NEGLIGIBLE[1]:
        return ""
    lagged = f"(lag-one correlation {_autocorrelation(errors, 1):.2f})"
    drift = f"follow a trend or drift that the model lacks {lagged}"
    # The worst case that `_by_chance` assumes is far from most fits, which leaves room to spare.
    if _trend(errors[None])[0] > gamma_quantile(*_by_chance(min(n, LONGEST_SIMULATED)), 4 * level):
        return drift
    white = whiten(errors, at.rho)
    if not estimated:
        chance = NormalDist().inv_cdf(1 - level) / math.sqrt(n)
        correlated = _autocorrelation(white, 1) > max(chance, 0.3)
        return f"are more correlated in time than the noise allows {lagged}" * correlated
    # Slower noise still is believed only if it is truly AR(1) (Box and Pierce 1970).
    lags = min(MOST_TERMS, n // 4)
    portmanteau = n * sum(_autocorrelation(white, lag + 1) ** 2 for lag in range(lags))
    return drift * (at.rho > _slowest(n) and portmanteau > gamma_quantile(lags, 2 * lags, level))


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
