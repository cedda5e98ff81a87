"""Each group's typical values and the contrasts between groups, from the cells' own profiles."""

import math
from dataclasses import astuple
from itertools import combinations
from typing import Any

import numpy as np

from identiflow.engine.context import Context, Stored
from identiflow.engine.step import SIDES, Layout, Record, Step, Task, Variable
from identiflow.frap.analyses.recovery import steps as recovery
from identiflow.frap.parameters import MOST_MOBILE
from identiflow.methods.groups import Days, Span, contrast, paired, span, typical
from identiflow.problem.study import FrapStudy, frap_study
from identiflow.stages.grades import WEAK

FRACTIONS = {"mobile_fraction": MOST_MOBILE, "immobile": 1.0, "p": 1.0, "bound_fraction": 1.0}
"""With the top of their ranges. Other quantities are averaged and compared by their logarithms."""
MOST_FOR_ALL_PAIRS = 6
"""With more groups, each is compared with the first alone."""

_OPEN = "; NaN where open"
VARIABLES = {
    name: Variable(description, dims, units="quantity_unit" if "pair" not in dims else "1")
    for name, description, dims in [
        ("span", "the part of a cell's interval that is not noise" + _OPEN, ("curve", "side")),
        ("typical", "geometric mean or, for a fraction, mean", ("group",)),
        ("limits", "its 95% limits" + _OPEN, ("group", "side")),
        ("contrast", "second group over first or, for a fraction, second less first", ("pair",)),
        ("contrast_limits", "its 95% limits" + _OPEN, ("pair", "side")),
    ]
} | {
    "spread": Variable("SD between determined cells: a factor, except for a fraction", ("group",)),
    "determined": Variable("cells with both limits, within a factor of ten", ("group",), int),
}


def _units(context: Context) -> dict[str, str]:
    problem = context.problem(0)
    units = recovery.UNITS if context.ran("recovery") else {}
    units = units | {p.name: p.unit for p in problem.free if p.role == "model"}
    if len({curve.radius for curve in frap_study(context.study).curves}) > 1:
        units.pop("half_time", None)  # it belongs to one spot size
    return units | {q.name: q.unit for q in problem.quantities}


def _pairs(study: FrapStudy) -> list[tuple[str, str]]:
    pairs, count = list(combinations(study.groups, 2)), len(study.groups)
    return pairs if count <= MOST_FOR_ALL_PAIRS else pairs[: count - 1]


def _layout(context: Context) -> Layout:
    study, units = frap_study(context.study), _units(context)
    pairs = [f"{second} vs {first}" for first, second in _pairs(study)]
    coords = {"curve": context.curves, "group": list(study.groups), "side": SIDES}
    variables = {n: v for n, v in VARIABLES.items() if pairs or "pair" not in v.dims}
    return Layout(
        {"quantity": list(units) or [""]},
        variables,
        coords | ({"pair": pairs} if pairs else {}),
        {"quantity_unit": ("quantity", list(units.values()) or [""])},
    )


def _span(stored: Stored, at: tuple[int, int], name: str) -> Span:
    fraction = name in FRACTIONS
    value, lower, upper, grid = (stored[key][at] for key in ("value", "lower", "upper", "grid"))
    if fraction:
        ends = 0.0, FRACTIONS[name]
    else:
        value, lower, upper, grid = (np.log(v) for v in (value, lower, upper, grid))
        ends = -math.inf, math.inf
    if stored["verdict"][at] in ("", "failed") or not np.isfinite(value):
        return Span(*ends)
    if np.isnan(lower + upper):
        return Span(np.fmax(lower, ends[0]), np.fmin(upper, ends[1]))
    return span(value, lower, upper, grid, stored["delta_nll"][at], 1 if fraction else np.log(WEAK))


def _searched(stored: Stored, column: int) -> tuple[float, float]:
    """The logarithms of the farthest values to which open profiles were followed."""
    reach = np.log(stored["reach"][:, column])
    low, high = (reach[np.isnan(stored[s][:, column]), i] for i, s in enumerate(SIDES))
    return np.fmin.reduce(low, initial=np.nan), np.fmax.reduce(high, initial=np.nan)


def _days(study: FrapStudy, spans: list[Span]) -> dict[str, Days]:
    groups: dict[str, Days] = {name: {} for name in study.groups}
    for name, members in study.groups.items():
        for index in members:
            groups[name].setdefault(study.curves[index].day or "", []).append(spans[index])
    return groups


def _compare(context: Context, task: Task) -> Record | None:
    study, name = frap_study(context.study), [*_units(context), ""][task.index[0]]
    stored = context.read(
        "recovery" if name in recovery.UNITS and context.ran("recovery") else "profile"
    )
    if name not in (names := list(stored["quantity"])):
        return None
    column, fraction = names.index(name), name in FRACTIONS
    if not any(stored["verdict"][:, column]):
        return None
    spans = [_span(stored, (i, column), name) for i in range(len(study.curves))]
    groups = _days(study, spans)

    def natural(values: Any, least: float = -math.inf, most: float = math.inf) -> Any:
        values = np.array(values, dtype=float)
        values[(values <= least) | (values >= most)] = np.nan
        return values if fraction else np.exp(values)

    # A limit that passes the end of the range is no limit.
    ends = (0.0, FRACTIONS[name]) if fraction else _searched(stored, column)
    means = natural([astuple(typical(days)) for days in groups.values()], *ends)
    known = [
        [(spans[i].low + spans[i].high) / 2 for i in members if not spans[i].vague]
        for members in study.groups.values()
    ]
    record = {
        "span": natural([(cell.low, cell.high) for cell in spans]),
        "typical": means[:, 0],
        "limits": means[:, 1:],
        "spread": natural([np.std(v, ddof=1) if len(v) > 1 else np.nan for v in known]),
        "determined": [len(values) for values in known],
    }
    if pairs := _pairs(study):
        found = [astuple(contrast(groups[first], groups[second])) for first, second in pairs]
        values = natural(found, *((-1, 1) if fraction else ()))
        record |= {"contrast": values[:, 0], "contrast_limits": values[:, 1:]}
    return record


def _entry(value: float, limits: Any, ratio: bool) -> dict[str, Any]:
    lower, upper = limits
    closed = np.isfinite(limits).all()
    return {
        "verdict": "identifiable" if closed else "practically_unidentifiable",
        "value": value if closed else None,
        "lower": lower,
        "upper": upper,
        "fold_range": upper / lower if ratio else None,
    }


def summarise(context: Context, curve: int) -> dict[str, Any]:
    cell = frap_study(context.study).curves[curve]
    return {"group": cell.group, "day": cell.day}


def summarise_study(context: Context) -> dict[str, Any]:
    study, stored = frap_study(context.study), context.read("groups")
    units = _units(context)
    done = {n: i for i, n in enumerate(units) if stored["determined"][i].min() >= 0}
    days = _days(study, [Span()] * len(study.curves))
    groups = {
        group: {
            "curves": [context.curves[i] for i in members],
            "days": len(days[group]),
            "quantities": {
                name: _entry(stored["typical"][i, g], stored["limits"][i, g], ratio=True)
                | {key: stored[key][i, g] for key in ("spread", "determined")}
                | {"unit": units[name], "mean": "arithmetic" if name in FRACTIONS else "geometric"}
                for name, i in done.items()
            },
        }
        for g, (group, members) in enumerate(study.groups.items())
    }
    contrasts = [
        {"quantity": name, "group": second, "versus": first}
        | {"kind": "difference" if name in FRACTIONS else "ratio"}
        | {"paired": paired(days[first], days[second])}
        | _entry(stored["contrast"][i, p], stored["contrast_limits"][i, p], name not in FRACTIONS)
        for p, (first, second) in enumerate(_pairs(study))
        for name, i in done.items()
    ]
    return {"groups": groups, "contrasts": contrasts}


STEPS = (Step("groups_means", _layout, _compare),)
