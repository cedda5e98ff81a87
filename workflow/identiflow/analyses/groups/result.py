"""Each group's typical values, and the contrasts between groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from identiflow.analyses.groups.solutions import SOLUTIONS
from identiflow.analyses.groups.steps import EACH_SOLUTION, VARIABLES, by_day, compared, pairs_of
from identiflow.analyses.profile.steps import SOLUTION
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.methods.groups import Span, paired, spread
from identiflow.report.interval import Interval
from identiflow.report.result import Result, known
from identiflow.report.views import StudyView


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
    solutions: Sequence["Groups"] = ()
    """If curves have several solutions: the same for those nearest the given values, and others."""

    @classmethod
    def read(cls, context: Context) -> "Groups":
        dataset = context.read("groups")
        stored = record_of(dataset, VARIABLES.keys() & dataset.data_vars)
        whole = cls._of(context, stored)
        if stored[f"{SOLUTION}determined"].max() < 0:
            return whole
        solutions = []
        for place in range(len(SOLUTIONS)):
            own = {n: stored[SOLUTION + n][:, place] for n in EACH_SOLUTION if n in stored}
            solutions.append(cls._of(context, stored | own))
        for name, group in whole.groups.items():
            first, second = (solution.groups[name].quantities for solution in solutions)
            for quantity in first:
                gaps = _between(first[quantity], second[quantity])
                group.quantities[quantity] = replace(group.quantities[quantity], gaps=gaps)
        return replace(whole, solutions=solutions)

    @classmethod
    def _of(cls, context: Context, stored: dict[str, Any]) -> "Groups":
        study, units = context.study, compared(context)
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

    def completed(self, view: StudyView) -> "Groups":
        """Counts the curves by the grades that they have in every table, so without the misfits."""
        for group in self.groups.values():
            curves = [view.curves[name] for name in group.curves]
            for name, typical in group.quantities.items():
                values = [c.intervals[name].value for c in curves if c.grade(name) == "determined"]
                between = known(spread(values, logarithmic=typical.mean == "geometric"))
                group.quantities[name] = replace(typical, determined=len(values), spread=between)
        return self

    def summary(self, stage: str) -> dict[str, Any]:
        summary: dict[str, Any] = {"groups": self.groups, "contrasts": self.contrasts}
        if self.solutions:
            summary["group_solutions"] = [solution.summary(stage) for solution in self.solutions]
        return summary


def _between(one: Interval, other: Interval) -> list[list[float]] | None:
    """The stretch between two intervals that do not overlap."""
    for low, high in ((one.upper, other.lower), (other.upper, one.lower)):
        if low is not None and high is not None and low < high:
            return [[low, high]]
    return None


def _interval(value: float, limits: Any, ratio: bool) -> tuple[Any, ...]:
    """The first fields of an Interval."""
    lower, upper = limits
    if not np.isfinite(lower + upper):
        return "practically_unidentifiable", None, known(lower), known(upper), None
    fold = known(max(upper / lower, lower / upper)) if ratio and lower * upper > 0 else None
    return "identifiable", known(value), lower, upper, fold
