"""Each profiled quantity's interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.variables import by_quantity
from identiflow.analyses.profile.steps import SOLUTION
from identiflow.engine.context import Context
from identiflow.report.interval import Interval
from identiflow.report.result import Result


@dataclass(frozen=True)
class Solution:
    parameters: dict[str, float]
    delta_nll: float
    """How much worse it fits than the best."""
    intervals: dict[str, Interval]
    """They hold for someone who knows that this solution is the right one."""


@dataclass(frozen=True)
class Profiles(Result):
    by_name: dict[str, Interval]
    solutions: Sequence[Solution] = ()
    """The distinct ones that fit, best first."""
    periodic: Sequence[str] = ()
    """The parameters in which they repeat without end, so that only some of them are listed."""

    @classmethod
    def read(cls, context: Context, curve: int) -> "Profiles":
        stored, problem = context.row(curve, "profile"), estimate(context, curve).problem
        rises, points = stored["solution_delta_nll"].values, stored["solution_estimate"].values
        solutions = [
            Solution(
                problem.values(problem.coordinates(points[i])),
                float(rises[i]),
                by_quantity(stored.isel(solution=i), SOLUTION),
            )
            for i in np.flatnonzero(np.isfinite(rises))
        ]
        periodic = stored["parameter"].values[stored["periodic"].values].tolist()
        return cls(by_quantity(stored), solutions, periodic)

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: self.by_name, "solutions": self.solutions}

    def intervals(self) -> Mapping[str, Interval]:
        return self.by_name
