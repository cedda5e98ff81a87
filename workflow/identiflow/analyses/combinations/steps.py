"""The identifiable combinations: their formulas, values and profile intervals."""

from typing import Any

import numpy as np

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.variables import (
    interval,
    interval_record,
    interval_records,
    interval_variables,
)
from identiflow.analyses.subsets.steps import COMPONENTS, components, stacked
from identiflow.engine.context import Context, Stored
from identiflow.engine.step import SIDES, Layout, Record, Step, Task, Variable, curve_layout
from identiflow.methods.combinations.check import Combination
from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.combinations.search import explain
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.problem import Problem

MOST_SLOTS = 8
"""Tasks that share out one curve's intervals, however many there are."""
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
    best, stored = estimate(context, task.curve), context.read("subsets")
    names, most = best.problem.names, context.settings(CombinationsSettings).max_probes
    exact = (stored["profile_kind"][task.curve] == "structural") & ~stored["requested"][task.curve]
    # A curve that no rational function meets may be too inexact to refute a formula.
    rough = stored["pair_profile"][task.curve][stored["relation"][task.curve] == ""]
    paths = [stored["path"][task.curve, i] for i in np.flatnonzero(exact) if i not in rough]
    curves = [path[np.isfinite(path).all(axis=1)] for path in paths]
    found = explain(best.problem, best.x, components(stored, task.curve), task.rng, curves, most)
    texts = [{c.formula.text(names): c for c in e.combinations} for e in found]
    # A structural combination that also belongs to a practical component is listed once.
    distinct: dict[str, tuple[str, Combination]] = {}
    for explanation, own in zip(found, texts, strict=True):
        for text, combination in own.items():
            distinct.setdefault(text, (explanation.component.kind, combination))
    record = {name: stored[name][task.curve] for name in COMPONENTS} | {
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


def _count(stored: Stored, curve: int) -> int:
    return int(np.sum(stored["expression"][curve] != ""))


def _slots(context: Context) -> int:
    return max(min(len(context.problem(0).free) - 1, MOST_SLOTS), 1)


def _intervals_layout(context: Context) -> Layout:
    return curve_layout(context, _INTERVALS, _COORDS, slot=range(_slots(context)))


def _axis(problem: Problem, stored: Stored, at: tuple[int, int]) -> Axis:
    parts = (np.nan_to_num(stored[name][at]) for name in ("numerator", "denominator"))
    formula = Formula(*(Sum(c[c != 0], stored["powers"][at][c != 0]) for c in parts))
    return Axis(problem, formula.quantity(problem.free))


def _intervals(context: Context, task: Task) -> Record | None:
    stored, rows = context.read("combinations", "combination_formulas"), []
    for index in range(task.index[1], _count(stored, task.curve), _slots(context)):
        best = estimate(context, task.curve)
        axis = _axis(best.problem, stored, (task.curve, index))
        rows.append(interval_record(axis, profile(axis, best.x, best.alternatives, POINTS), best.x))
    return interval_records(rows, POINTS) if rows else None


def _collect(context: Context, task: Task) -> Record:
    formulas = context.read("combinations", "combination_formulas")
    intervals = context.read("combinations", "combination_intervals")
    turn, slot = np.divmod(np.arange(_count(formulas, task.curve)), _slots(context))
    return {name: formulas[name][task.curve] for name in _FORMULAS} | {
        name: intervals[name][task.curve][slot, turn] for name in _INTERVALS
    }


def summarise(context: Context, curve: int) -> dict[str, Any]:
    stored, names = context.read("combinations"), np.array(context.problem(curve).names)
    return {
        "combinations": [
            {
                "expression": stored["expression"][curve, i],
                "kind": stored["kind"][curve, i],
                "parameters": names[np.nan_to_num(stored["powers"][curve, i]).any(axis=0)],
                **interval(stored, curve, i),
            }
            for i in range(_count(stored, curve))
        ],
        "without_formula": [
            {
                "kind": component.kind,
                "parameters": names[list(component.members)],
                "rank": component.rank,
                "found": stored["found"][curve, i],
                "stopped_early": stored["stopped_early"][curve, i],
            }
            for i, component in enumerate(components(stored, curve))
            if stored["found"][curve, i] < component.rank
        ],
    }


STEPS = (
    Step("combination_formulas", lambda context: curve_layout(context, _FORMULAS), _formulas),
    Step("combination_intervals", _intervals_layout, _intervals),
    Step("combination_table", lambda c: curve_layout(c, _FORMULAS | _INTERVALS, _COORDS), _collect),
)
