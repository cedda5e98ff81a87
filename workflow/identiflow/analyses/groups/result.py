"""Each group's typical values, and the contrasts between groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.groups.steps import VARIABLES, by_day, compared, pairs_of
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.methods.groups import Span, paired
from identiflow.report.interval import Interval
from identiflow.report.result import Result, known


@dataclass(frozen=True)
class Membership(Result):
    group: str | None
    day: str | None

    @classmethod
    def read(cls, context: Context, curve: int) -> "Membership":
        origin = context.study.origin(context.curves[curve])
        return cls(origin.group, origin.day)

    def summary(self, stage: str) -> dict[str, Any]:
        return vars(self)


@dataclass(frozen=True, kw_only=True)
class Typical(Interval):
    spread: float | None
    determined: int
    """How many of the group's curves determine the quantity."""
    unit: str
    mean: str


@dataclass(frozen=True)
class Group:
    curves: list[str]
    days: int
    quantities: dict[str, Typical]


@dataclass(frozen=True, kw_only=True)
class Contrast(Interval):
    quantity: str
    group: str
    versus: str
    kind: str
    paired: bool

    @property
    def differs(self) -> bool:
        """Whether the interval leaves out no difference at all."""
        same = float(self.kind == "ratio")
        return (self.lower is not None and self.lower > same) or (
            self.upper is not None and self.upper < same
        )


@dataclass(frozen=True)
class Groups(Result):
    groups: dict[str, Group]
    contrasts: list[Contrast]

    @classmethod
    def read(cls, context: Context) -> "Groups":
        study, dataset, units = context.study, context.read("groups"), compared(context)
        stored = record_of(dataset, VARIABLES.keys() & dataset.data_vars)
        done = {name: i for i, name in enumerate(units) if stored["determined"][i].min() >= 0}
        days, groups = by_day(study, [Span()] * len(context.curves)), {}
        for g, (group, members) in enumerate(study.groups.items()):
            typical = {
                name: Typical(
                    *_interval(stored["typical"][i, g], stored["limits"][i, g], ratio=True),
                    spread=known(stored["spread"][i, g]),
                    determined=stored["determined"][i, g],
                    unit=units[name],
                    mean="geometric" if stored["logarithmic"][i] else "arithmetic",
                )
                for name, i in done.items()
            }
            groups[group] = Group([context.curves[i] for i in members], len(days[group]), typical)
        contrasts = [
            Contrast(
                *_interval(
                    stored["contrast"][i, p],
                    stored["contrast_limits"][i, p],
                    ratio=stored["logarithmic"][i],
                ),
                quantity=name,
                group=second,
                versus=first,
                kind="ratio" if stored["logarithmic"][i] else "difference",
                paired=paired(days[first], days[second]),
            )
            for p, (first, second) in enumerate(pairs_of(study))
            for name, i in done.items()
        ]
        return cls(groups, contrasts)

    def summary(self, stage: str) -> dict[str, Any]:
        return vars(self)


def _interval(value: float, limits: Any, ratio: bool) -> tuple[Any, ...]:
    """The first fields of an Interval."""
    lower, upper = limits
    if not np.isfinite(lower + upper):
        return "practically_unidentifiable", None, known(lower), known(upper), None
    fold = known(max(upper / lower, lower / upper)) if ratio and lower * upper > 0 else None
    return "identifiable", known(value), lower, upper, fold
