"""PEtab's objective priors, in the words of both its versions."""

import math
from dataclasses import replace

from identiflow.errors import InputError
from identiflow.petab.contents import LOG_OF_BASE, ParameterRow
from identiflow.problem.priors import Prior

TAIL = 1e-6
"""Where a table leaves a side unbounded, the search stops with this much of the prior beyond it."""

LARGEST_LOG = 700
"""The exponential of more than this would overflow."""


def read_prior(name: str, row: ParameterRow) -> tuple[Prior | None, float, float]:
    """A row's prior, and its bounds once they are within the values that the prior allows."""
    if not row.prior_numbers:
        return None, row.lower, row.upper
    word, numbers = row.prior.lower().replace("-", ""), row.prior_numbers
    on_own_scale = word.startswith("parameterscale")
    of_log = row.scale != "lin" if on_own_scale else word.startswith("log")
    family = word.removeprefix("parameterscale").removeprefix("log")
    if on_own_scale and row.scale == "log10":
        numbers = tuple(number * math.log(10) for number in numbers)

    if family == "uniform":
        # A log-uniform density of 1/x would drag a fit to the lower bound, and give an upper
        # limit to a parameter of which nothing is known. So it counts as flat in the logarithm.
        prior = Prior("uniform", of_log=of_log)
        lowest, highest = map(_exp, numbers) if on_own_scale and of_log else numbers
    else:
        prior = _curved(family, numbers, of_log, jacobian=of_log and not on_own_scale)
        if not (math.isfinite(sum(numbers)) and prior.scale > 0 and prior.shape > 0):
            raise InputError(f"the {row.prior} prior of '{name}' needs a positive, finite scale")
        lowest, highest = _searched(prior, row)
        prior = _with_a_mode(prior)
    lower, upper = max(row.lower, lowest), min(row.upper, highest)
    if lower >= upper:
        raise InputError(f"the {row.prior} prior of '{name}' allows no value within its bounds")
    return prior, lower, upper


def usual_range(word: str, numbers: tuple[float, ...], scale: str) -> tuple[float, float] | None:
    """The values that a prior of version 1 spans, or those within two of its scales."""
    if not numbers:
        return None
    first, second = numbers
    ends = numbers if "uniform" in word.lower() else (first - 2 * second, first + 2 * second)
    base = scale if word.startswith("parameterScale") else word[:3]
    low, high = (_exp(end * LOG_OF_BASE[base]) if base in LOG_OF_BASE else end for end in ends)
    return low, high


def _curved(family: str, numbers: tuple[float, ...], of_log: bool, jacobian: bool) -> Prior:
    match family:
        case "normal" | "laplace" | "cauchy":
            return Prior(family, numbers[0], numbers[1], of_log, jacobian)
        case "gamma":
            return Prior("gamma", shape=numbers[0], scale=numbers[1])
        case "exponential":
            return Prior("gamma", scale=numbers[0])
        case "chisquare":
            return Prior("gamma", shape=numbers[0] / 2, scale=2.0)
        case "rayleigh":
            return Prior("rayleigh", scale=numbers[0])
    raise InputError(f"a {family} prior is not supported")


def _with_a_mode(prior: Prior) -> Prior:
    """The same distribution, stated for the logarithm if the value's density has a pole at 0.

    A pole would hold the fit at the lower bound, with an interval that has none of the prior in it.
    """
    if prior.family == "gamma" and prior.shape < 1:
        return Prior("log-gamma", math.log(prior.scale), of_log=True, shape=prior.shape)
    if prior.family == "laplace" and prior.jacobian and prior.scale >= 1:
        return replace(prior, jacobian=False)
    return prior


def _searched(prior: Prior, row: ParameterRow) -> tuple[float, float]:
    """The bounds, with one that lies at or beyond the end of the prior moved into its tail."""
    if row.lower > 0 and row.upper < math.inf:
        return row.lower, row.upper
    from scipy import stats  # slow to load, and most tables have no need of it

    family = stats.norm if prior.family == "normal" else getattr(stats, prior.family)
    shape = [prior.shape] if prior.family == "gamma" else []
    ends = family.ppf([0, TAIL, 1 - TAIL], *shape, prior.location, prior.scale)
    least, low, high = map(_exp if prior.of_log else float, ends)
    if row.lower <= least or (row.lower <= 0 and row.scale.startswith("log")):
        lower = min(low, row.upper * TAIL) if least == 0 else low
    else:
        lower = row.lower
    return lower, high if row.upper == math.inf else row.upper


def _exp(u: float) -> float:
    return math.exp(min(u, LARGEST_LOG))
