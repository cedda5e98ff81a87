"""The combinations with their intervals, and the components that lack some."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.intervals.variables import intervals
from identiflow.analyses.subsets.basis import Basis, basis_of, reported_kind
from identiflow.analyses.subsets.steps import components
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.report.interval import Interval
from identiflow.report.result import Result


@dataclass(frozen=True, kw_only=True)
class Combination(Interval):
    expression: str
    kind: str
    basis: Basis
    parameters: list[str]


@dataclass(frozen=True)
class Shortfall:
    """A component with fewer formulas than its rank."""

    kind: str
    parameters: list[str]
    rank: int
    found: int
    stopped_early: bool
    basis: Basis


@dataclass(frozen=True)
class Combinations(Result):
    found: list[Combination]
    without_formula: list[Shortfall]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Combinations":
        stored, names = context.row(curve, "combinations"), np.array(context.problem(curve).names)
        described = ("expression", "kind", "basis", "uses")
        formulas = zip(*record_of(stored, described).values(), strict=True)
        searches = zip(*record_of(stored, ("found", "stopped_early")).values(), strict=True)
        return cls(
            [
                Combination(
                    **vars(interval),
                    expression=text,
                    kind=kind,
                    basis=basis,
                    parameters=names[uses].tolist(),
                )
                for interval, (text, kind, basis, uses) in zip(
                    intervals(stored), formulas, strict=True
                )
                if text
            ],
            [
                Shortfall(
                    reported_kind(basis_of(c)),
                    names[list(c.members)].tolist(),
                    c.rank,
                    found,
                    stopped,
                    basis_of(c),
                )
                for c, (found, stopped) in zip(components(stored), searches, strict=False)
                if found < c.rank
            ],
        )

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: self.found, "without_formula": self.without_formula}
