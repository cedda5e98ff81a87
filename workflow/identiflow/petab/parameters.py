"""The parameters of a PEtab problem: its table's rows, under what the config says."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError
from identiflow.petab.tables import cell
from identiflow.problem.declare import declare
from identiflow.problem.parameters import Parameter
from identiflow.problem.priors import Prior


def read_parameter(name: str, row: Mapping[str, Any], given: ParameterSettings | None) -> Parameter:
    lower, upper, value = (
        float(row.get(key, math.nan)) for key in ("lowerBound", "upperBound", "nominalValue")
    )
    logarithmic = row["parameterScale"] != "lin"
    # What the table's own scale is, in natural logarithms.
    base = math.log(10) if row["parameterScale"] == "log10" else 1.0
    kind = cell(row, "objectivePriorType") or "parameterScaleUniform"
    prior = None
    if numbers := cell(row, "objectivePriorParameters"):
        a, b = map(float, numbers.split(";"))
        on_log = logarithmic and kind.startswith("parameterScale")
        if on_log:
            a, b = a * base, b * base
        if kind.lower().endswith("uniform"):
            a, b = (math.exp(a), math.exp(b)) if on_log else (a, b)
            lower, upper = max(lower, a), min(upper, b)
            prior = Prior("uniform", of_log=on_log)
        else:
            of_value = kind.startswith("log")
            laplace = kind.lower().endswith("laplace")
            prior = Prior("laplace" if laplace else "normal", a, b, on_log or of_value, of_value)
    elif not kind.lower().endswith("uniform"):
        raise InputError(f"parameter '{name}' has a {kind} prior, but no objectivePriorParameters")

    written = given.model_dump(exclude_unset=True) if given else {}
    written.setdefault("fixed", not int(row["estimate"]) or lower == upper)
    lower, upper = written.get("bounds") or (lower, upper)
    if not written["fixed"]:
        if not (
            math.isfinite(upper - lower)
            and lower < upper
            and (lower > 0 or not logarithmic or "scale" in written)
        ):
            raise InputError(
                f"parameter '{name}' needs finite bounds, positive on a log scale, not "
                f"[{lower:g}, {upper:g}]; give `bounds` under `parameters`"
            )
        written |= {"bounds": (lower, upper)}
        written.setdefault("scale", "log" if logarithmic else "linear")
        value = min(max(value, lower), upper)
    if not math.isnan(value):
        written.setdefault("value", value)
    return replace(declare(name, ParameterSettings(**written)), prior=prior)
