"""The numbers that the literature quotes for a curve, which need no mechanism and no plateau."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from identiflow.arrays import Array
from identiflow.frap.drift import inflation
from identiflow.frap.parameters import UNCAPPED
from identiflow.frap.solver.empirical import SHAPE, RecoveryModel
from identiflow.methods.fit import polish
from identiflow.methods.quadratic import solve
from identiflow.problem.noise import Noise
from identiflow.problem.problem import Problem

FAINT_PRIOR = 0.1
"""Damping that keeps a shape which the data leave open within about three bold steps."""
_INPUTS = (*SHAPE, "mobile_fraction")


class Reading(NamedTuple):
    """A value with its 95% limits."""

    value: float
    lower: float
    upper: float


def read_off(
    problem: Problem, x: Array, constants: Mapping[str, float], time: float
) -> tuple[Reading, Reading]:
    """The fraction recovered by `time`, and when half of that was done, from an empirical fit.

    Both lie within the record, so they are nearly linear in the data, and their limits follow
    from the fit's curvature. `constants` are the parameters that the problem holds.
    """
    values = problem.natural(x)
    parameters = [
        replace(p, upper=UNCAPPED) if p.name == "mobile_fraction" else p for p in problem.parameters
    ]
    # With fading, only the cap keeps a larger recovery that fades more from doing as well.
    if "fading" not in problem.names:
        problem = Problem(parameters, problem.experiments)
        x = polish(problem, problem.coordinates(values))
    named = problem.values(x) | dict(constants)
    shape = np.array([named[name] for name in SHAPE])
    at, stretch = problem.linearise(x), problem.scales.stretch(problem.natural(x))
    residuals = problem.observed - problem.predict(x)
    spare = max(len(residuals) / inflation(residuals) - np.sum(~problem.of_noise), 2)
    quantile = stdtrit(spare if problem.of_noise.any() else math.inf, 0.975)

    def margin(slopes: Array, **others: float) -> float:
        by_name = dict(zip(_INPUTS, slopes, strict=True)) | others
        gradient = stretch * np.array([by_name.get(name, 0.0) for name in problem.names])
        step = solve(at, ~problem.of_noise, gradient, problem.widths, FAINT_PRIOR)
        return float(quantile * math.sqrt(gradient @ step))

    (recovered,), (slopes,) = _recovered([time], shape, named["mobile_fraction"])
    half, log_slopes = _half_way(time, shape)
    error, factor = margin(slopes), math.exp(min(margin(log_slopes), 50))
    # What may not have risen has no half-time. The rise is known even where the plateau is not.
    level, depth = named["C0"], named["depth"]
    doubt = margin(level * depth * slopes, C0=depth * recovered, depth=level * recovered)
    if level * depth * recovered <= doubt:
        factor = math.inf
    return (
        Reading(recovered, max(recovered - error, 0.0), recovered + error),
        Reading(half, half / factor, half * factor),
    )


def _recovered(times: list[float], shape: Array, mobile: float = 1.0) -> tuple[Array, Array]:
    """mobile_fraction · R(t), and its derivatives (time, one of _INPUTS)."""
    model = RecoveryModel(np.array(times), fading=False)
    values = dict(zip(_INPUTS, [*shape, mobile], strict=True))
    curve, slopes = model.sensitivities(np.array([values.get(n, 1.0) for n in model.parameters]))
    return curve, slopes[:, [model.parameters.index(name) for name in _INPUTS]]


def _half_way(time: float, shape: Array) -> tuple[float, Array]:
    """When R is half of R(time), and the derivatives of that moment's logarithm."""
    wanted, step = _recovered([time], shape)[0][0] / 2, 1e-6
    half = float(brentq(lambda t: _recovered([t], shape)[0][0] - wanted, 0, time, xtol=1e-300))
    (here, later, _), slopes = _recovered([half, half * (1 + step), time], shape)
    return half, (slopes[2] / 2 - slopes[0]) * step / (later - here)


def least_squares(problem: Problem, residuals: Array, fitted: int) -> Problem:
    """One curve's problem with independent errors, so that its fit is plain least squares.

    Their size stands for that of `residuals`, which a model with `fitted` parameters left, and for
    their correlation. So a shape that misses the curve still gets the interval that noise gives it.
    """
    if not problem.of_noise.any():
        return problem
    spare, worth = max(len(residuals) - fitted, 2), inflation(residuals)
    student = stdtrit(max(spare / worth, 2), 0.975) / stdtrit(math.inf, 0.975)
    sigma = student * math.sqrt(residuals @ residuals / spare * worth)
    (experiment,) = problem.experiments
    least = 1e-6 * float(np.ptp(problem.observed))
    series = replace(experiment.series[0], noise=Noise(max(sigma, least)))
    parameters = [p for p in problem.parameters if p.role != "noise"]
    return Problem(parameters, [replace(experiment, series=(series,))])
