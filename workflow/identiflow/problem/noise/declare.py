"""Turns the `noise` settings into each series' noise, and simulates data with it."""

from dataclasses import replace

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.config.noise import NoiseSettings
from identiflow.errors import InputError
from identiflow.problem.experiment import Series
from identiflow.problem.noise import Noise
from identiflow.problem.noise.censored import Censored
from identiflow.problem.noise.correlation import FEWEST_FOR_CORRELATION, draw
from identiflow.problem.noise.families import family_named
from identiflow.problem.noise.family import Family
from identiflow.problem.noise.normal import Normal
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

ASSUMED_NOISE = NoiseSettings(relative_to_mean=0.1)
"""Simulated data with no `noise` leave none to estimate (Ciocanel et al., section 5.3)."""

NAMES = ("sigma", "rho", "proportional")
"""Of the parameters of normal noise. If the model uses one, they take the output's name too."""

RELATIVE = 0.1, 1e-5, 10.0
"""The first guess and the bounds of a spread that is a share of the signal."""
NEARLY_POISSON = 0.02
"""The least dispersion adds this share to the variance of the largest count."""


def declare_noise(
    given: NoiseSettings | None, observed: Array, suffix: str = "", run: int = 0
) -> tuple[Noise, list[Parameter]]:
    """The noise of one output, and the parameters that it adds.

    `observed` is all that output's data, and the suffix keeps its parameters apart from another's.
    Where noise is known to be correlated, `run` is the length of the series. If that is long
    enough, the correlation is then estimated along with the size, unless the settings give it.
    A family that cannot hold a correlation leaves it to the intervals to allow for one.
    """
    given = given or NoiseSettings()
    family = family_named(given.distribution or "normal", given.degrees_of_freedom)
    added: list[Parameter] = []

    def estimate(template: Parameter) -> str:
        added.append(replace(template, name=template.name + suffix, role="noise"))
        return added[-1].name

    proportional: float | str = given.proportional or 0.0
    if proportional == "estimated":
        proportional = estimate(Parameter("proportional", *RELATIVE, label="relative noise"))
    sigma: float | str = given.sigma or given.dispersion or 0.0
    factor = None
    if given.relative_to_mean:
        sigma = given.relative_to_mean * (float(np.mean(np.abs(observed))) or 1.0)
    elif given.sigma_column is not None:
        if sigma:
            label = "noise over the SDs in the data"
            sigma, factor = 0.0, estimate(Parameter("sigma", 1, 1e-4, 1e4, label=label))
    elif given.distribution == "poisson":
        sigma = 1.0
    elif sigma == "estimated" or not (sigma or proportional):
        sigma = estimate(spread_parameter(family, observed))
    correlation: float | str = given.correlation or 0.0
    expected = given.correlation is None and run >= FEWEST_FOR_CORRELATION and family.gaussian
    if correlation == "estimated" or (added and expected):
        label = "noise correlation"
        correlation = estimate(Parameter("rho", 0.0, 0.0, 0.995, "atanh", label=label))
    noise = Noise(sigma, proportional, correlation, bool(added), family, factor)
    return replace(noise, presumed_independent=bool(run) and not family.gaussian), added


def spread_parameter(family: Family, observed: Array) -> Parameter:
    """The parameter that is a family's whole spread, with a range that suits these data."""
    if family.name == "lognormal":
        return Parameter("sigma", *RELATIVE, label=family.label)
    if family.name == "negative_binomial":
        least = NEARLY_POISSON / max(float(observed.max()), 1.0)
        return Parameter("dispersion", 0.1, least, 1e3, label=family.label, physical_range=True)
    size = float(np.sqrt(np.mean(observed**2))) or 1.0
    return Parameter("sigma", size / 20, size * 1e-5, size * 10, label=family.label)


def with_limits(noise: Noise, observed: Array, sides: Array | None, certain: Mask) -> Noise:
    """The noise of a series in which some values are limits, or zeros that are `certain`."""
    sides = np.zeros(len(observed)) if sides is None else sides.astype(float)
    if not (sides.any() or certain.any()):
        return noise
    if noise.correlation:
        raise InputError(
            "noise: a `correlation` cannot be fitted through censored values, or through zeros "
            "that have no noise; leave it out, and the intervals allow for any that shows"
        )
    return replace(noise, family=Censored(noise.family, observed, sides, certain))


def refuse_impossible(noise: Noise, name: str, times: Array, observed: Array) -> None:
    """Refuses data that the noise's family could not have given."""
    for row in np.flatnonzero(~noise.family.admits(observed)):
        family = noise.distribution
        text = f"{family.name} noise needs {family.needs}, but {name} is {observed[row]:g} at "
        text += f"{times[row]:g}"
        if family.name == "lognormal":
            text += "; write a value under the limit of detection as `<0.3`, with your own limit"
        raise InputError(text)


def observe(truth: Array, noise: Noise, rng: np.random.Generator | None) -> Array:
    """Simulated data: the model's output, with the given noise added if there is a generator."""
    if not np.isfinite(truth).all():
        raise InputError("the model cannot be computed at the parameters' values")
    family = noise.distribution
    if noise.parameters:
        special = {"lognormal": "`sigma`", "negative_binomial": "`dispersion`"}
        keys = special.get(family.name, "`sigma`, `relative_to_mean` or `proportional`")
        raise InputError(f"simulated data need their noise in numbers: give {keys}")
    spread = noise.spread(truth, {})
    if not np.all(spread):
        raise InputError("`proportional` noise is 0 where the output is 0; give a `sigma` too")
    if family.positive:
        if truth.min() < -1e-6 * np.abs(truth).max():
            raise InputError(f"{family.name} noise needs an output that is never negative")
        truth = np.maximum(truth, 0)
    if rng is None:
        return truth
    return family.quantile(truth, spread, draw(np.ones(len(truth)), float(noise.correlation), rng))


def with_true_noise(problem: Problem) -> Problem:
    """Noiseless data, with noise that tells as much as it would in a typical experiment.

    An SD that followed the prediction would reward a lower one, and with no scatter to pay for
    that, the intervals would slide off the truth. Heavy tails would make them too narrow, since
    every point sits on the sharp peak. Both give way to normal errors with the true output's SD.
    """

    def held(series: Series) -> Series:
        noise, truth = series.noise, series.observed
        if not (noise.proportional or noise.family.heavy_tailed):
            return series
        sd = noise.family.sd(truth, noise.spread(truth, {}))
        return replace(series, noise=replace(noise, sigma=sd, proportional=0.0, family=Normal()))

    if not problem.exact:
        return problem
    return problem.over(
        [replace(e, series=tuple(map(held, e.series))) for e in problem.experiments]
    )
