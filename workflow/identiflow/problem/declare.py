"""Turns the `parameters` and `noise` settings into a problem's own records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from identiflow.arrays import Array
from identiflow.config.parameters import NoiseSettings, ParameterSettings
from identiflow.errors import InputError, suggestion
from identiflow.problem.experiment import Series
from identiflow.problem.noise import Noise
from identiflow.problem.noise.correlation import draw
from identiflow.problem.parameters import Parameter, Scale
from identiflow.problem.problem import Problem

FEWEST_FOR_CORRELATION = 12
"""A shorter series cannot tell a correlation from misfit, so its errors count as independent."""

ASSUMED_NOISE = NoiseSettings(relative_to_mean=0.1)
"""Simulated data with no `noise` leave none to estimate (Ciocanel et al., section 5.3)."""


def declare(
    name: str, given: ParameterSettings | None, default: Parameter | None = None
) -> Parameter:
    """One parameter, from what the user wrote over the model's default."""
    given = given or ParameterSettings()
    value = given.value
    if given.bounds:
        lower, upper = given.bounds
    elif default:
        lower, upper = default.lower, default.upper
    elif value is not None and (value > 0 or given.fixed):
        lower, upper = sorted((value / 1e3, value * 1e3))
    else:
        need = (
            "a `value` or `bounds`" if value is None else "`bounds`, as its value is not positive"
        )
        raise InputError(f"parameter '{name}' needs {need}")
    scale: Scale = given.scale or ("log" if lower > 0 else "linear")
    if scale == "log" and lower <= 0:
        raise InputError(f"parameter '{name}' is on a log scale, so its bounds must be positive")
    if value is None:
        if default and lower <= default.value <= upper:
            value = default.value
        elif given.fixed:
            raise InputError(f"parameter '{name}' is fixed, so it needs a `value`")
        else:
            value = float(np.sqrt(lower * upper)) if scale == "log" else (lower + upper) / 2
    # A default range is where to search, so a fixed value may lie beyond it, down to a rate of 0.
    unsearched = given.fixed and not given.bounds and lower > 0 and value >= 0
    if not (lower <= value <= upper or unsearched):
        whose = "bounds" if given.bounds else "default bounds"
        raise InputError(
            f"parameter '{name}': the value {value:g} is outside its {whose} [{lower:g}, {upper:g}]"
        )
    if default and default.scale == "atanh":
        scale = default.scale
    base = default or Parameter(name, value, lower, upper)
    unit = base.unit if given.unit is None else given.unit
    return replace(
        base,
        name=name,
        value=value,
        lower=lower,
        upper=upper,
        scale=scale,
        fixed=given.fixed,
        unit=unit,
    )


def refuse_unknown(given: Mapping[str, ParameterSettings], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(
                f"the model has no parameter '{name}'; {suggestion(name, list(known))}"
            )


def declare_noise(
    given: NoiseSettings | None, observed: Array, suffix: str = "", run: int | None = None
) -> tuple[Noise, list[Parameter]]:
    """The noise of one output, and the parameters that it adds.

    `observed` is all that output's data and `run` the length of its longest series. The suffix
    keeps one output's parameters apart from another's.
    """
    given = given or NoiseSettings()
    size = float(np.sqrt(np.mean(observed**2))) or 1.0
    added: list[Parameter] = []

    def estimate(template: Parameter) -> str:
        added.append(replace(template, name=template.name + suffix, role="noise"))
        return added[-1].name

    proportional: float | str = given.proportional or 0.0
    if proportional == "estimated":
        proportional = estimate(Parameter("proportional", 0.1, 1e-5, 10, label="relative noise"))
    sigma: float | str = given.sigma or 0.0
    if given.relative_to_mean:
        sigma = given.relative_to_mean * (float(np.mean(np.abs(observed))) or 1.0)
    elif sigma == "estimated" or not (sigma or proportional):
        sigma = estimate(Parameter("sigma", size / 20, size * 1e-5, size * 10, label="noise SD"))
    correlation: float | str = given.correlation or 0.0
    unsaid = given.correlation is None and (run or len(observed)) >= FEWEST_FOR_CORRELATION
    if correlation == "estimated" or (added and unsaid):
        label = "noise correlation"
        correlation = estimate(Parameter("rho", 0.0, 0.0, 0.995, "atanh", label=label))
    return Noise(sigma, proportional, correlation, restrict=bool(added)), added


def observe(truth: Array, noise: Noise, rng: np.random.Generator | None) -> Array:
    """Simulated data: the model's output, with the given noise added if there is a generator."""
    if not np.isfinite(truth).all():
        raise InputError("the model cannot be computed at the parameters' values")
    if noise.parameters:
        raise InputError(
            "simulated data need their noise in numbers: give `sigma`, `relative_to_mean` or "
            "`proportional`"
        )
    if not (sd := _sd(truth, noise)).all():
        raise InputError("`proportional` noise is 0 where the output is 0; give a `sigma` too")
    if rng is None:
        return truth
    return noise.family.quantile(truth, sd, draw(np.ones(len(sd)), float(noise.correlation), rng))


def with_true_noise(problem: Problem) -> Problem:
    """Noiseless data with each proportional SD held at what it is for the true output.

    An SD that followed the prediction would reward a lower one, and with no scatter to pay for
    that, the intervals would slide off the truth.
    """

    def held(series: Series) -> Series:
        if not series.noise.proportional:
            return series
        sigma = _sd(series.observed, series.noise)
        return replace(series, noise=replace(series.noise, sigma=sigma, proportional=0.0))

    if not problem.exact:
        return problem
    return problem.over(
        [replace(e, series=tuple(map(held, e.series))) for e in problem.experiments]
    )


def _sd(truth: Array, noise: Noise) -> Array:
    return np.hypot(np.asarray(noise.sigma, dtype=float), float(noise.proportional) * truth)
