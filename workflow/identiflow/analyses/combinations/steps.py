"""The identifiable combinations: their formulas, values and profile intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.analyses.combinations.terms import TERMS, stored_formula, terms_record
from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.intervals.variables import (
    interval_record,
    interval_records,
    interval_variables,
)
from identiflow.analyses.structure.stored import proof_of
from identiflow.analyses.subsets.basis import DESCRIPTION, basis_of, reported_kind
from identiflow.analyses.subsets.steps import COMPONENTS, components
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
from identiflow.methods.combinations.formula import Formula
from identiflow.methods.combinations.numerical import explain
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.methods.subsets.structure import Component

POINTS = 9

_EACH = ("combination",)
_FORMULAS = (
    COMPONENTS
    | TERMS
    | {
        "found": Variable("how many of its formulas were found", ("component",), int),
        "stopped_early": Variable("whether its search was cut short", ("component",), bool),
        "expression": Variable("the formula", _EACH, str),
        "kind": Variable("structural or practical", _EACH, str),
        "basis": Variable(DESCRIPTION, _EACH, str),
        "explains": Variable("the components that it belongs to", (*_EACH, "component"), bool),
        "miss": Variable("the most of its gradient in the null space, at a fresh point", _EACH),
        "uses": Variable("the parameters in it", (*_EACH, "parameter"), bool),
    }
)
_INTERVALS = interval_variables(*_EACH, units="those of the expression")
_COORDS = {"side": SIDES, "point": range(POINTS)}


@dataclass(frozen=True)
class _Found:
    text: str
    parameters: list[str]
    terms: Formula | None
    miss: float = 0.0


_Search = tuple[list[_Found], bool]
"""A component's formulas, and whether their search was cut short."""


def _from_proof(context: Context, curve: int, component: Component) -> _Search:
    names = context.problem(curve).names
    members = [names[i] for i in component.members]
    (group,) = (group for group in proof_of(context, curve)[0] if group.parameters == members)
    stopped = context.row(curve, "structure")["stopped_early"].item()
    found = [_Found(one.text, one.parameters, one.terms) for one in group.formulas]
    return found, stopped and len(found) < group.rank


def _from_sensitivities(context: Context, task: Task) -> dict[Component, _Search]:
    """For the components that are not proved."""
    best, stored = estimate(context, task.curve), context.row(task.curve, "subsets")
    every, names = components(stored), np.array(best.problem.names)
    if not (sought := [component for component in every if not component.proved]):
        return {}
    flat = ~np.isin(stored["profile_basis"].values, ["", "noise"]) & ~stored["requested"].values
    # A curve that no rational function meets may be too inexact to refute a formula.
    rough = stored["pair_profile"].values[stored["relation"].values == ""]
    paths = [stored["path"].values[i] for i in np.flatnonzero(flat) if i not in rough]
    curves = [path[np.isfinite(path).all(axis=1)] for path in paths]
    most = context.settings(CombinationsSettings).max_probes
    proved = [component for component in every if component.proved]
    searches = {}
    for one in explain(best.problem, best.x, sought, task.rng, curves, most, proved):
        found = [
            _Found(
                c.formula.text(best.problem.names),
                names[c.formula.powers.any(axis=0)].tolist(),
                c.formula,
                c.miss,
            )
            for c in one.combinations
        ]
        searches[one.component] = found, one.stopped_early
    return searches


def _formulas(context: Context, task: Task) -> Record:
    stored, names = context.row(task.curve, "subsets"), context.problem(task.curve).names
    every, numerical = components(stored), _from_sensitivities(context, task)
    searches = [_from_proof(context, task.curve, c) if c.proved else numerical[c] for c in every]
    # A structural combination that also belongs to a practical component is listed once.
    distinct: dict[str, tuple[Component, _Found]] = {}
    for component, (own, _) in zip(every, searches, strict=True):
        for one in own:
            distinct.setdefault(one.text, (component, one))
    record = record_of(stored, COMPONENTS) | {
        "found": [len(own) for own, _ in searches],
        "stopped_early": [stopped for _, stopped in searches],
    }
    if not distinct:
        return record
    bases = [basis_of(component) for component, _ in distinct.values()]
    found = [one for _, one in distinct.values()]
    return record | {
        "expression": list(distinct),
        "kind": [reported_kind(basis) for basis in bases],
        "basis": bases,
        "explains": [
            [any(f.text == text for f in own) for own, _ in searches] for text in distinct
        ],
        "miss": [one.miss for one in found],
        "uses": [np.isin(names, one.parameters) for one in found],
        **terms_record([one.terms for one in found], len(names)),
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
    if formula := stored_formula(stored, index):
        return Axis(problem, formula.quantity(problem.free))
    from identiflow.problem.derived import quantity_of  # CasADi is slow to load

    return Axis(problem, quantity_of(str(stored["expression"].values[index]), problem))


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
                for name in ("reach", "held_by", "gaps", "grid", "delta_nll")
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
