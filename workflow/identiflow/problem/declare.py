"""Turns the `parameters` settings into a problem's own records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError, suggestion
from identiflow.problem.parameters import Parameter, Scale
from identiflow.problem.ranges import around_guess


def declare(
    name: str, given: ParameterSettings | None, default: Parameter | None = None
) -> Parameter:
    """One parameter, from what the user wrote over the model's default."""
    given = given or ParameterSettings()
    value = given.value
    if given.bounds:
        lower, upper = given.bounds
    else:
        if not default:
            if value is None:
                raise InputError(f"parameter '{name}' needs a `value` or `bounds`")
            default = around_guess(name, value, given.scale)
        lower, upper = default.lower, default.upper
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
    if given.bounds:
        base = replace(base, own_bounds=True, widest=None, either_sign=False)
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
