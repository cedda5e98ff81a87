"""Subset profiling: the subsets, a profile within each, and the relation of each pair."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from identiflow.analyses.combinations.settings import CombinationsSettings
from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.steps import ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.structure.stored import proof_of
from identiflow.analyses.subsets.basis import (
    DESCRIPTION,
    Basis,
    basis_of,
    component_of,
    method_kind,
    reported_kind,
)
from identiflow.arrays import Array, Mask, stacked
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import (
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
    record_of,
)
from identiflow.errors import InputError, suggestion
from identiflow.methods.profile.axis import Point
from identiflow.methods.subsets.columns import Subset
from identiflow.methods.subsets.curves import SubsetProfile, covering, leader
from identiflow.methods.subsets.pairs import pairs
from identiflow.methods.subsets.probe import Probe
from identiflow.methods.subsets.structure import Component, structure

if TYPE_CHECKING:
    from xarray import Dataset


def _members(description: str, dim: str) -> Variable:
    return Variable(description, (dim, "parameter"), bool)


COMPONENTS = {
    "component_kind": Variable("structural or practical", ("component",), str),
    "component_basis": Variable(DESCRIPTION, ("component",), str),
    "component_members": _members("the parameters in a connected component", "component"),
    "component_rank": Variable("how many combinations it has", ("component",), int),
}
_SEARCH = COMPONENTS | {
    "generic_rank": Variable("rank near the estimate; -1 if the sensitivities failed", kind=int),
    "inert": Variable("has no effect on the data", ("parameter",), bool),
    "insensitive": Variable("undetermined even with all others held", ("parameter",), bool),
    "all_subsets": Variable("whether all its subsets are listed", ("component",), bool),
    "all_to_measure": Variable("whether all its sets are listed", ("component",), bool),
    "subset_members": _members("the parameters in a nearly full rank subset", "subset"),
    "subset_component": Variable("the component that holds it", ("subset",), int),
    "to_measure": _members("known some other way, these determine the rest", "set"),
    "to_measure_component": Variable("the component that they settle", ("set",), int),
    "profile_members": _members("the parameters that move in a profile", "profile"),
    "profile_kind": Variable("structural or practical", ("profile",), str),
    "profile_basis": Variable(DESCRIPTION, ("profile",), str),
    "profiled": Variable("the parameter that is stepped", ("profile",), str),
    "requested": Variable("whether it comes from `also_profile`", ("profile",), bool),
    "unprofiled": Variable("subsets with new pairs for which no slot was left", kind=int),
}
_CURVES = _SEARCH | {
    "estimate": per_parameter("the point that was analysed"),
    "path": per_parameter("the flat region of a profile", "profile", "point"),
    "pair_profile": Variable("the profile that a pair comes from", ("pair",), int),
    "pair_x": Variable("a pair's first parameter", ("pair",), str),
    "pair_y": Variable("its second", ("pair",), str),
    "relation": Variable("the second as a function of the first; empty if none", ("pair",), str),
}


@dataclass(frozen=True)
class _Slot:
    members: Subset
    profiled: int
    basis: Basis
    requested: bool = False


def masks(subsets: list[Subset], size: int) -> Mask:
    return np.array([np.isin(range(size), s) for s in subsets], dtype=bool).reshape(-1, size)


def _places(mask: Mask) -> Subset:
    return tuple(np.flatnonzero(mask).tolist())


def components(stored: "Dataset") -> list[Component]:
    names = ("component_basis", "component_members", "component_rank")
    rows = zip(*(stored[name].values for name in names), strict=True)
    return [component_of(basis, _places(mask), int(rank)) for basis, mask, rank in rows if basis]


def _requested(context: Context) -> list[list[int]]:
    names, sets = context.problem(0).names, context.settings(CombinationsSettings).also_profile
    for given in sets:
        for name in given:
            if name not in names:
                hint = suggestion(name, list(names))
                raise InputError(f"combinations.also_profile: '{name}' is not free; {hint}")
            if given.count(name) > 1:
                raise InputError(f"combinations.also_profile: '{name}' is twice in one set")
    return [[names.index(name) for name in given] for given in sets]


def _own_slots(context: Context) -> int:
    most = math.comb(len(context.problem(0).free), 2)
    return max(min(context.settings(CombinationsSettings).profiles, most), 1)


def _search(context: Context, task: Task) -> Record | None:
    best, settings = estimate(context, task.curve), context.settings(CombinationsSettings)
    groups, exact = proof_of(context, task.curve)
    proved = [
        Component("structural", _places(np.isin(best.problem.names, group.parameters)), group.rank)
        for group in groups
    ]
    found = structure(best.problem, best.x, task.rng, settings.max_subsets, proved, exact)
    if not found:
        return None
    size, searches = len(best.x), found.searches
    subsets = [(i, subset) for i, s in enumerate(searches) for subset in s.subsets]
    to_measure = [(i, chosen) for i, s in enumerate(searches) for chosen in s.to_measure]
    # Every structural component gets its first profile before any gets its second.
    turns = sorted(
        (s.component.kind == "practical", turn, s.subsets[index], basis_of(s.component))
        for s in searches
        for turn, index in enumerate(covering(s.subsets))
    )
    wanted: dict[Subset, Basis] = {}
    for *_, subset, basis in turns:
        wanted.setdefault(subset, basis)
    probe = Probe.at(best.problem, best.x) if wanted else None
    slots = [
        _Slot(subset, leader(probe, subset) if probe else subset[0], basis)
        for subset, basis in list(wanted.items())[: _own_slots(context)]
    ]
    unprofiled = len(wanted) - len(slots)
    for given in _requested(context):
        inside = (searches[i].component for i, subset in subsets if {*subset} <= {*given})
        basis = next(map(basis_of, inside), "noise")
        slots.append(_Slot(tuple(sorted(given)), given[0], basis, True))
    return {
        "generic_rank": found.generic_rank,
        "inert": found.inert,
        "insensitive": found.insensitive,
        "component_kind": [reported_kind(basis_of(s.component)) for s in searches],
        "component_basis": [basis_of(s.component) for s in searches],
        "component_members": masks([s.component.members for s in searches], size),
        "component_rank": [s.component.rank for s in searches],
        "all_subsets": [s.all_subsets for s in searches],
        "all_to_measure": [s.all_to_measure for s in searches],
        "subset_members": masks([subset for _, subset in subsets], size),
        "subset_component": [i for i, _ in subsets],
        "to_measure": masks([chosen for _, chosen in to_measure], size),
        "to_measure_component": [i for i, _ in to_measure],
        "profile_members": masks([slot.members for slot in slots], size),
        "profile_kind": [reported_kind(slot.basis) for slot in slots],
        "profile_basis": [slot.basis for slot in slots],
        "profiled": [best.problem.names[slot.profiled] for slot in slots],
        "requested": [slot.requested for slot in slots],
        "unprofiled": unprofiled,
    }


@remembered
def _slots(context: Context, curve: int) -> list[_Slot]:
    stored, names = context.row(curve, "subsets", "subset_search"), context.problem(curve).names
    variables = ("profile_members", "profiled", "profile_basis", "requested")
    return [
        _Slot(_places(members), names.index(profiled), basis, bool(requested))
        for members, profiled, basis, requested in zip(
            *(stored[name].values for name in variables), strict=True
        )
        if basis
    ]


@remembered
def _profile(context: Context, curve: int, index: int) -> SubsetProfile:
    best, slot = estimate(context, curve), _slots(context, curve)[index]
    return SubsetProfile.of(
        best.problem, best.x, slot.members, slot.profiled, method_kind(slot.basis)
    )


def _profile_slots(context: Context) -> ProfileSlots:
    slots = range(_own_slots(context) + len(_requested(context)))
    parameters = {p.name: p.unit for p in context.problem(0).free}
    return ProfileSlots(
        context.curves, slots, parameters, context.settings(CombinationsSettings).points
    )


def _request(context: Context, curve: int, index: int) -> ProfileRequest | None:
    if index >= len(_slots(context, curve)):
        return None
    profile = _profile(context, curve, index)
    return ProfileRequest(profile.axis, profile.origin, ceiling=profile.ceiling)


def _flat(context: Context, task: Task, index: int, profiles: "Dataset") -> Array:
    """The members' values at the flat points of one profile, from its scout or its grid."""
    slot, profile = _slots(context, task.curve)[index], _profile(context, task.curve, index)
    stored = profiles.isel(quantity=index)
    fits = profile.axis.problem.coordinates(stored["path"].values[:, slot.members])
    rows = zip(stored["position"].values, fits, stored["objective"].values, strict=True)
    points = [Point(*row) for row in rows if math.isfinite(row[2])]
    return profile.flat(profile.scattered(points, task.rng) if slot.requested else points)


def _curves(context: Context, task: Task) -> Record:
    stored, best = (
        context.row(task.curve, "subsets", "subset_search"),
        estimate(context, task.curve),
    )
    names, centre = best.problem.names, best.problem.natural(best.x)
    undetermined = stored["component_members"].any("component").values
    gathered = [context.row(task.curve, "subsets", s) for s in ("subset_points", "subset_scouts")]
    paths, rows = [], []
    for index, slot in enumerate(_slots(context, task.curve)):
        grid, trail = (_flat(context, task, index, dataset) for dataset in gathered)
        paths.append(np.tile(centre, (len(grid) + len(trail), 1)))
        paths[-1][:, slot.members] = np.vstack([grid, trail])
        paths[-1] = paths[-1][np.argsort(paths[-1][:, slot.profiled])]
        shown = [i for i, m in enumerate(slot.members) if undetermined[m] or m == slot.profiled]
        members = [slot.members[i] for i in shown]
        accuracy = _profile(context, task.curve, index).axis.problem.accuracy
        for pair in pairs(
            grid[:, shown],
            trail[:, shown],
            members.index(slot.profiled),
            method_kind(slot.basis),
            accuracy,
        ):
            x, y = names[members[pair.x]], names[members[pair.y]]
            rows.append((index, x, y, pair.relation.text(x) if pair.relation else ""))
    return {
        **record_of(stored, _SEARCH),
        **dict(
            zip(
                ("pair_profile", "pair_x", "pair_y", "relation"),
                zip(*rows, strict=True),
                strict=False,
            )
        ),
        "estimate": centre,
        "path": stacked(paths, len(names)),
    }


STEPS = (
    Step("subset_search", lambda context: curve_layout(context, _SEARCH), _search),
    *Profiling("subsets", "subset", _profile_slots, _request).steps[:2],
    Step("subset_curves", lambda context: curve_layout(context, _CURVES), _curves),
)
