"""The identifiable combinations: their formulas, values and profile intervals."""

from typing import Any

import numpy as np

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.intervals.variables import (
    interval_record,
    interval_records,
    interval_variables,
)
from identiflow.analyses.subsets.steps import COMPONENTS, components
from identiflow.arrays import stacked
from identiflow.engine.context import Context
from identiflow.engine.step import (
    SIDES,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    record_of,
)
from identiflow.methods.combinations.check import Combination
from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.combinations.numerical import explain
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile

POINTS = 9

_EACH = ("combination",)
_FORMULAS = COMPONENTS | {
    "found": Variable("how many of its formulas were found", ("component",), int),
    "stopped_early": Variable("whether its search was cut short", ("component",), bool),
    "expression": Variable("the formula", _EACH, str),
    "kind": Variable("structural or practical", _EACH, str),
    "explains": Variable("the components that it belongs to", (*_EACH, "component"), bool),
    "miss": Variable("the most of its gradient in the null space, at a fresh point", _EACH),
    "numerator": Variable("each term's coefficient above the line", (*_EACH, "term")),
    "denominator": Variable("each term's coefficient below the line", (*_EACH, "term")),
    "powers": Variable("each term's power of each parameter", (*_EACH, "term", "parameter")),
}
_INTERVALS = interval_variables(*_EACH, units="those of the expression")
_COORDS = {"side": SIDES, "point": range(POINTS)}


def _formulas(context: Context, task: Task) -> Record:
    best, stored = estimate(context, task.curve), context.row(task.curve, "subsets")
    names, most = best.problem.names, context.settings(CombinationsSettings).max_probes
    exact = (stored["profile_kind"].values == "structural") & ~stored["requested"].values
    # A curve that no rational function meets may be too inexact to refute a formula.
    rough = stored["pair_profile"].values[stored["relation"].values == ""]
    paths = [stored["path"].values[i] for i in np.flatnonzero(exact) if i not in rough]
    curves = [path[np.isfinite(path).all(axis=1)] for path in paths]
    found = explain(best.problem, best.x, components(stored), task.rng, curves, most)
    texts = [{c.formula.text(names): c for c in e.combinations} for e in found]
    # A structural combination that also belongs to a practical component is listed once.
    distinct: dict[str, tuple[str, Combination]] = {}
    for explanation, own in zip(found, texts, strict=True):
        for text, combination in own.items():
            distinct.setdefault(text, (explanation.component.kind, combination))
    record = record_of(stored, COMPONENTS) | {
        "found": [len(e.combinations) for e in found],
        "stopped_early": [e.stopped_early for e in found],
    }
    if not distinct:
        return record
    formulas = [combination.formula for _, combination in distinct.values()]
    sides = [np.repeat(np.eye(2), [len(f.top), len(f.bottom)], axis=0) for f in formulas]
    weights = stacked(
        [f.coefficients[:, None] * s for f, s in zip(formulas, sides, strict=True)], 2
    )
    return record | {
        "expression": list(distinct),
        "kind": [kind for kind, _ in distinct.values()],
        "explains": [[text in own for own in texts] for text in distinct],
        "miss": [combination.miss for _, combination in distinct.values()],
        "numerator": weights[..., 0],
        "denominator": weights[..., 1],
        "powers": stacked([f.powers for f in formulas], len(names)),
    }


def _profile_slots(context: Context) -> ProfileSlots:
    """The formulas of one kind are independent, so there are fewer of them than parameters."""
    parameters = {p.name: p.unit for p in context.problem(0).free}
    return ProfileSlots(context.curves, range(max(len(parameters) - 1, 1)), parameters, POINTS)


def _axis(context: Context, curve: int, index: int) -> Axis | None:
    stored, problem = (
        context.row(curve, "combinations", "combination_formulas"),
        estimate(context, curve).problem,
    )
    if index >= stored.sizes["combination"] or not stored["expression"].values[index]:
        return None
    top, bottom, powers = (
        stored[name].values[index] for name in ("numerator", "denominator", "powers")
    )
    formula = Formula(*(Sum(c[c != 0], powers[c != 0]) for c in np.nan_to_num([top, bottom])))
    return Axis(problem, formula.quantity(problem.free))


def _request(context: Context, curve: int, index: int) -> ProfileRequest | None:
    axis, best = _axis(context, curve, index), estimate(context, curve)
    return ProfileRequest(axis, best.x, best.alternatives) if axis else None


def _collect(context: Context, task: Task) -> Record:
    formulas = record_of(context.row(task.curve, "combinations", "combination_formulas"), _FORMULAS)
    limits, best = PROFILES.read(context, task.curve, "limits"), estimate(context, task.curve)
    rows: list[dict[str, Any] | None] = []
    while axis := _axis(context, task.curve, len(rows)):
        if len(rows) < len(limits["verdict"]):
            row = {
                name: limits[name][len(rows)].tolist()
                for name in ("reach", "held_by", "grid", "delta_nll")
            }
            row |= {name: limits[name][len(rows)] for name in ("verdict", "lower", "upper")}
        else:  # structural and practical formulas together may outnumber the slots
            row = interval_record(axis, profile(axis, best.x, best.alternatives, POINTS), best.x)
        rows.append(row | {"value": axis.value(best.x)})
    return formulas | (interval_records(rows, POINTS) if rows else {})


PROFILES = Profiling("combinations", "combination", _profile_slots, _request)
STEPS = (
    Step("combination_formulas", lambda context: curve_layout(context, _FORMULAS), _formulas),
    *PROFILES.steps[:3],
    Step("combination_table", lambda c: curve_layout(c, _FORMULAS | _INTERVALS, _COORDS), _collect),
)
