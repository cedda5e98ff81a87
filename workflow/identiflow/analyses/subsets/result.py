"""The components, their subsets, and the relation of each pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.subsets.basis import Basis, basis_of, reported_kind
from identiflow.analyses.subsets.steps import components
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.report.result import Result


@dataclass(frozen=True)
class NamedComponent:
    kind: str
    parameters: list[str]
    rank: int
    subsets: list[list[str]]
    all_subsets: bool
    to_measure: list[list[str]]
    all_to_measure: bool
    basis: Basis


@dataclass(frozen=True)
class Relation:
    profile: int
    subset: list[str]
    kind: str
    requested: bool
    x: str
    y: str
    formula: str | None
    basis: Basis


@dataclass(frozen=True)
class Subsets(Result):
    generic_rank: int | None
    inert: list[str]
    insensitive: list[str]
    components: list[NamedComponent]
    relations: list[Relation]
    unprofiled: int

    @classmethod
    def read(cls, context: Context, curve: int) -> "Subsets":
        dataset, names = context.row(curve, "subsets"), np.array(context.problem(curve).names)
        stored = record_of(dataset, map(str, dataset.data_vars))

        def sets(variable: str, owner: str, component: int) -> list[list[str]]:
            return [names[mask].tolist() for mask in stored[variable][stored[owner] == component]]

        found = [
            NamedComponent(
                reported_kind(basis_of(component)),
                names[list(component.members)].tolist(),
                component.rank,
                sets("subset_members", "subset_component", i),
                stored["all_subsets"][i],
                sets("to_measure", "to_measure_component", i),
                stored["all_to_measure"][i],
                basis_of(component),
            )
            for i, component in enumerate(components(dataset))
        ]
        pairs = zip(
            *(stored[n] for n in ("pair_profile", "pair_x", "pair_y", "relation")), strict=True
        )
        members, kinds, bases, requested = (
            stored[n] for n in ("profile_members", "profile_kind", "profile_basis", "requested")
        )
        return cls(
            rank if (rank := stored["generic_rank"].item()) >= 0 else None,
            names[stored["inert"]].tolist(),
            names[stored["insensitive"]].tolist(),
            found,
            [
                Relation(
                    i,
                    names[members[i]].tolist(),
                    kinds[i],
                    requested[i],
                    x,
                    y,
                    formula or None,
                    bases[i],
                )
                for i, x, y, formula in pairs
                if i >= 0
            ],
            max(stored["unprofiled"].item(), 0),
        )

    def summary(self, stage: str) -> dict[str, Any]:
        exact, practical = (
            [subset for c in self.components if c.kind == kind for subset in c.subsets]
            for kind in ("structural", "practical")
        )
        practical = [s for i, s in enumerate(practical) if s not in [*exact, *practical[:i]]]
        return {"subsets": exact, "practical_subsets": practical, "subset_profiling": self}
