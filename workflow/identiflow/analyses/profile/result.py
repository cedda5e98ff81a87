"""Each profiled quantity's interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from identiflow.analyses.intervals.variables import by_quantity
from identiflow.engine.context import Context
from identiflow.report.interval import Interval
from identiflow.report.result import Result


@dataclass(frozen=True)
class Profiles(Result):
    by_name: dict[str, Interval]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Profiles":
        return cls(by_quantity(context.row(curve, "profile")))

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: self.by_name}

    def intervals(self) -> Mapping[str, Interval]:
        return self.by_name
