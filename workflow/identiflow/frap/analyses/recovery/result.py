"""One curve's half-time and mobile fraction."""

from collections.abc import Mapping
from dataclasses import dataclass

from identiflow.analyses.intervals.variables import intervals
from identiflow.engine.context import Context
from identiflow.frap.study import frap_study
from identiflow.report.interval import Interval
from identiflow.report.result import Result


@dataclass(frozen=True)
class Recovery(Result):
    half_time: Interval | None
    mobile_fraction: Interval | None
    parameters: dict[str, float]
    misfit: list[str]
    spot_size_known: bool

    @classmethod
    def read(cls, context: Context, curve: int) -> "Recovery":
        stored = context.row(curve, "recovery")
        half_time, mobile = (found if found.verdict else None for found in intervals(stored))
        return cls(
            half_time,
            mobile,
            dict(zip(stored["parameter"].values, stored["estimate"].values, strict=True)),
            [misfit] if (misfit := stored["misfit"].item()) else [],
            frap_study(context.study).setup.sized,
        )

    def intervals(self) -> Mapping[str, Interval]:
        both = {"half_time": self.half_time, "mobile_fraction": self.mobile_fraction}
        return {name: interval for name, interval in both.items() if interval}

    def rough(self) -> bool:
        return bool(self.misfit)
