"""Each group's joint intervals, and whether its curves do share those parameters."""

from dataclasses import dataclass, replace

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.variables import by_quantity
from identiflow.analyses.joint.steps import joint_problem, members_of, shared_names
from identiflow.engine.context import Context
from identiflow.methods.noise.trend import gamma_quantile
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.joint import own_name
from identiflow.report.interval import Hold, Interval
from identiflow.report.result import Result

PLAINLY = 0.01
"""Curves plainly differ if sharing would cost as much as it does less often than this by chance."""


@dataclass(frozen=True)
class Sharing:
    statistic: float
    degrees_of_freedom: int
    rejected: bool


@dataclass(frozen=True)
class JointFit:
    nll: float
    profile: dict[str, Interval]
    threshold: float
    curves: dict[str, dict[str, float]]
    """Each curve's own parameters."""
    sharing: Sharing


@dataclass(frozen=True)
class Joint(Result):
    shared: list[str]
    groups: dict[str, JointFit]

    @classmethod
    def read(cls, context: Context) -> "Joint":
        fits = {name: _joint_fit(context, i) for i, name in enumerate(context.study.groups)}
        return cls(shared_names(context), fits)


def _joint_fit(context: Context, group: int) -> JointFit:
    stored, joint, shared = (
        context.row(group, "joint"),
        joint_problem(context, group),
        shared_names(context),
    )
    values = dict(zip(stored["parameter"].values, stored["estimate"].values, strict=True))
    x, curves = (
        joint.coordinates(np.array([values[n] for n in joint.names])),
        members_of(context, group),
    )
    alone = sum(float(b.problem.objective(b.x)) for b in (estimate(context, i) for i in curves))
    cost, freedom = max(2 * (float(joint.objective(x)) - alone), 0), len(shared) * (len(curves) - 1)
    own = [name for name in context.problem(0).names if name not in shared]

    def once(hold: Hold | None) -> Hold | None:
        """Bounds that hold a limit are named once, not for each curve."""
        holders = {name.partition("[")[0] for name in hold.by} if hold else ()
        names = [p.name for p in context.problem(0).free if p.name in holders and p.role != "noise"]
        return Hold(hold.at, names) if hold and names else None

    return JointFit(
        float(joint.nll(joint.values(x))),
        {
            name: replace(one, lower_held=once(one.lower_held), upper_held=once(one.upper_held))
            for name, one in by_quantity(stored).items()
        },
        THRESHOLD * stored["temperature"].item(),
        {c: {n: values[own_name(n, c)] for n in own} for c in (context.curves[i] for i in curves)},
        Sharing(
            cost, freedom, freedom > 0 and cost > gamma_quantile(freedom, 2 * freedom, PLAINLY)
        ),
    )
