"""What it rests on that some parameters make up for each other, and so what that may be called."""

from typing import Literal

from identiflow.methods.subsets.columns import Subset
from identiflow.methods.subsets.structure import Component, Kind

Basis = Literal["proof", "numerical", "times", "noise"]
DESCRIPTION = "proof or numerical, if it is structural; times or noise, if it is practical"

_PROVED: dict[Basis, bool | None] = {"proof": True, "numerical": None, "times": False}


def basis_of(component: Component) -> Basis:
    if component.kind == "practical":
        return "noise"
    return next(basis for basis, proved in _PROVED.items() if proved is component.proved)


def component_of(basis: Basis, members: Subset, rank: int) -> Component:
    return Component(method_kind(basis), members, rank, _PROVED.get(basis))


def method_kind(basis: Basis) -> Kind:
    """For the numerical methods, a direction that these times miss is as null as a proved one."""
    return "practical" if basis == "noise" else "structural"


def reported_kind(basis: Basis) -> Kind:
    """For the reader it is practical, since other times would resolve it."""
    return "structural" if basis in ("proof", "numerical") else "practical"


def label(basis: Basis, points: str) -> str:
    """For a table. `points` are the times, or whatever else the data run over."""
    return {
        "proof": "structural (proved)",
        "numerical": "structural (numerical)",
        "times": f"practical (these {points})",
        "noise": "practical",
    }[basis]
