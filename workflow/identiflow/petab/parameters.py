"""The parameters of a PEtab problem: its table's rows, under what the config says."""

import math
from collections.abc import Mapping
from dataclasses import replace

from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError
from identiflow.petab.contents import Contents, ParameterRow
from identiflow.petab.priors import read_prior
from identiflow.problem.declare import declare, refuse_unknown
from identiflow.problem.parameters import Parameter
from identiflow.problem.priors import Prior
from identiflow.problem.ranges import around_guess

_LEAST = {"log": 0.0, "linear": -math.inf}
"""Where each scale ends."""


def read_parameters(contents: Contents, given: Mapping[str, ParameterSettings]) -> list[Parameter]:
    rows = contents.parameters
    refuse_unknown(given, list(rows))
    parameters = [_parameter(name, row, given.get(name)) for name, row in rows.items()]
    if all(p.fixed for p in parameters):
        raise InputError("no parameter is estimated, which leaves nothing to determine")
    if contents.version == 2 and any(p.prior for p in parameters if not p.fixed):
        # Once one parameter has a prior, version 2 takes the others to be uniform in their value.
        return [replace(p, prior=p.prior or Prior("uniform")) for p in parameters]
    return parameters


def _parameter(name: str, row: ParameterRow, given: ParameterSettings | None) -> Parameter:
    written = given.model_dump(exclude_none=True, exclude_unset=True) if given else {}
    if written.setdefault("fixed", not row.estimate or row.lower == row.upper):
        if not math.isnan(row.nominal):
            written.setdefault("value", row.nominal)
        return declare(name, ParameterSettings(**written))

    prior, lower, upper = read_prior(name, row)
    lower, upper = written.get("bounds", (lower, upper))
    guess = written.get("value", row.nominal)
    positive = lower > 0 or (lower == 0 and upper == math.inf and guess > 0)
    logarithmic = row.scale != "lin" if row.scale else positive
    scale = written.setdefault("scale", "log" if logarithmic else "linear")
    if lower == _LEAST[scale] or upper == math.inf:
        default = _unbounded(name, lower, upper, guess, scale)
    else:
        default, written["bounds"] = None, (lower, upper)
    parameter = declare(name, ParameterSettings(**written), default)
    parameter = replace(parameter, prior=prior, known_positive=scale == "log")
    if row.usual:
        low, high = (min(max(end, parameter.lower), parameter.upper) for end in row.usual)
        parameter = replace(parameter, usual=(low, high))
    if parameter.informed and (lower, upper) != (row.lower, row.upper):
        # A bound in the prior's tail is not the user's, unless the config gives it.
        parameter = replace(parameter, own_bounds=bool(given and given.bounds))
    if "value" in written or not math.isfinite(row.nominal):
        return parameter
    # Published nominal values may lie beyond the bounds, and published likelihoods are at them.
    return replace(parameter, value=row.nominal)


def _unbounded(name: str, lower: float, upper: float, guess: float, scale: str) -> Parameter:
    """On an unbounded side, the search starts around the guess and goes on as the data ask."""
    least = _LEAST[scale]
    known = [number for number in (lower, guess, upper) if least < number < math.inf]
    if not known:
        raise InputError(
            f"parameter '{name}' is unbounded, so it needs a nominal value or `bounds`"
        )
    lowest = min(known) if scale == "log" else max(known, key=abs)
    below, above = (
        around_guess(name, lowest, scale),
        around_guess(name, max(map(abs, known)), scale),
    )
    return replace(
        above,
        value=guess,
        lower=below.lower if lower == least else lower,
        upper=above.upper if upper == math.inf else upper,
        widest=(max(lower, below.extremes[0]), min(upper, above.extremes[1])),
    )
