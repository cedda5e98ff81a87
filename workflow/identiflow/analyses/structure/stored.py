"""The stage's dataset, and what later stages read from it."""

from dataclasses import dataclass

import numpy as np

from identiflow.analyses.combinations.terms import TERMS, stored_formula
from identiflow.engine.context import Context
from identiflow.engine.step import Variable
from identiflow.methods.combinations.formula import Formula

VARIABLES = TERMS | {
    "exact": Variable("whether the rank is proved, and not just an upper bound", kind=bool),
    "rank": Variable("how many combinations data could determine; -1 without a proof", kind=int),
    "reason": Variable("why the rank is not exact", kind=str),
    "analysed": Variable("false for a parameter of the noise", ("parameter",), bool),
    "group_members": Variable(
        "parameters that no data can determine", ("group", "parameter"), bool
    ),
    "group_rank": Variable("how many combinations of them data could determine", ("group",), int),
    "expression": Variable("the formula", ("combination",), str),
    "combination_group": Variable("the group that it belongs to", ("combination",), int),
    "uses": Variable("the parameters in it", ("combination", "parameter"), bool),
    "stopped_early": Variable("whether the search for formulas ran out of work", kind=bool),
    "observe": Variable("states to measure as well, between commas", ("cure",), str),
    "know": Variable("parameters to learn some other way", ("cure", "parameter"), bool),
    "smallest": Variable("whether no fewer would do", ("cure",), bool),
}


@dataclass(frozen=True)
class ProvedFormula:
    text: str
    parameters: list[str]
    terms: Formula | None
    """With a power for each of `context.problem(curve).names`; None if it is not rational."""


@dataclass(frozen=True)
class ProvedGroup:
    parameters: list[str]
    rank: int
    formulas: list[ProvedFormula]


def proof_of(context: Context, curve: int) -> tuple[list[ProvedGroup], bool]:
    """The groups that are proved unidentifiable, and whether there are provably no more."""
    # A kind of model may have a `structure` of its own, which is another analysis.
    if not context.ran("structure") or "exact" not in context.read("structure"):
        return [], False
    stored = context.row(curve, "structure")
    names = stored["parameter"].values
    groups = []
    for index in np.flatnonzero(stored["group_rank"].values >= 0):
        formulas = [
            ProvedFormula(
                str(stored["expression"].values[i]),
                names[stored["uses"].values[i]].tolist(),
                stored_formula(stored, i),
            )
            for i in np.flatnonzero(stored["combination_group"].values == index).tolist()
        ]
        members = names[stored["group_members"].values[index]].tolist()
        groups.append(ProvedGroup(members, int(stored["group_rank"].values[index]), formulas))
    return groups, bool(stored["exact"].item())
