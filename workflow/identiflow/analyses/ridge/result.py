"""The valley, its base point, and the stretch of it that fits."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.analyses.intervals.variables import by_quantity
from identiflow.analyses.ridge.steps import OTHERS
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.report.interval import Interval
from identiflow.report.result import Result, known


@dataclass(frozen=True)
class End:
    at: dict[str, float]
    ended_by: str


@dataclass(frozen=True)
class Ridge(Result):
    """`curve` is empty unless there is a valley, and `s` and `base` if Γ missed it."""

    status: str
    parameters: list[str]
    s: float | None
    base: dict[str, float]
    transversal: str
    base_rise: float | None
    curve: dict[str, list[float]]
    profile: dict[str, Interval] | None = None
    others: str | None = None
    delta_nll: list[float] | None = None
    refitted: str | None = None
    stretch: list[End] | None = None

    @classmethod
    def read(cls, context: Context, curve: int) -> "Ridge":
        dataset, names = context.row(curve, "ridge"), context.problem(curve).names
        stored = record_of(dataset, map(str, dataset.data_vars))
        status, pair = stored["outcome"].item(), [str(name) for name in stored["pair"] if name]
        transversal, rise = (
            context.plans.stages["ridge"].settings["transversal"],
            stored["base_rise"],
        )
        ridge = cls(status, pair, None, {}, transversal, known(rise), {name: [] for name in pair})
        if status in ("single", "missed"):
            return ridge
        ridge = replace(
            ridge,
            s=known(stored["s"]),
            base=dict(zip(names, stored["base"], strict=False)),
            profile={name: one for name, one in by_quantity(dataset).items() if name not in pair},
        )
        if status != "valley":
            return ridge
        floors = stored["valley"][..., [names.index(name) for name in pair]]
        drawn, refitted = OTHERS.index(stored["others"].item()), stored["shape"][1]
        traced = np.isfinite(stored["valley_rise"][drawn])
        # With the others held, the stretch would be falsely short.
        floor = 1 if refitted == "valley" else drawn
        ends = zip(
            floors[floor, stored["distant"][floor]], stored["stretch_end"][floor], strict=True
        )
        return replace(
            ridge,
            others=OTHERS[drawn],
            curve=dict(zip(pair, floors[drawn, traced].T.tolist(), strict=True)),
            delta_nll=stored["valley_rise"][drawn, traced].tolist(),
            refitted=refitted,
            stretch=[End(dict(zip(pair, point, strict=True)), end) for point, end in ends],
        )
