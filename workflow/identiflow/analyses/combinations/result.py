"""The combinations with their intervals, and the components that lack some."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.intervals.variables import intervals
from identiflow.analyses.subsets.steps import components
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.report.interval import Interval
from identiflow.report.result import Result


@dataclass(frozen=True, kw_only=True)
class Combination(Interval):
    expression: str
    kind: str
    parameters: list[str]


@dataclass(frozen=True)
class Shortfall:
    """A component with fewer formulas than its rank."""

    kind: str
    parameters: list[str]
    rank: int
    found: int
    stopped_early: bool


@dataclass(frozen=True)
class Combinations(Result):
    found: list[Combination]
    without_formula: list[Shortfall]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Combinations":
        stored, names = context.row(curve, "combinations"), np.array(context.problem(curve).names)
        formulas = zip(*record_of(stored, ("expression", "kind", "powers")).values(), strict=True)
        searches = zip(*record_of(stored, ("found", "stopped_early")).values(), strict=True)
        return cls(
            [
                Combination(
                    **vars(interval),
                    expression=text,
                    kind=kind,
                    parameters=names[np.nan_to_num(powers).any(axis=0)].tolist(),
                )
                for interval, (text, kind, powers) in zip(intervals(stored), formulas, strict=True)
                if text
            ],
            [
                Shortfall(c.kind, names[list(c.members)].tolist(), c.rank, found, stopped)
                for c, (found, stopped) in zip(components(stored), searches, strict=False)
                if found < c.rank
            ],
        )

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: self.found, "without_formula": self.without_formula}
