"""Quick fits of some of a study's curves under each kind of noise, and the study's choice."""

import numpy as np

from identiflow.analyses.sweep.steps import candidates
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import Layout, Record, Step, Task, Variable, curve_layout, per_parameter
from identiflow.methods import sweep
from identiflow.methods.noise.standings import Comparison, Standings, leaders
from identiflow.methods.noise.together import StudyNoise, agree, pooled_curves
from identiflow.methods.search.descent import first_fit
from identiflow.methods.search.fits import Fits
from identiflow.problem.noise.accounts import KINDS, undecided

STARTS = 4
"""Of the sweep's points. A curve whose optimum is missed is outvoted by the others."""
BEHIND = Variable(
    "minus the log odds of each kind of noise against the best; NaN if it is ruled out",
    ("output", "kind"),
)


@remembered
def undecided_outputs(context: Context) -> list[str]:
    """The outputs whose noise the data choose, in any curve."""
    problems = context.study.problems.values()
    return list(dict.fromkeys(name for problem in problems for name in undecided(problem)))


def _coords(context: Context) -> dict[str, list[str]]:
    return {"output": undecided_outputs(context) or [""], "kind": list(KINDS)}


def _table(context: Context, standings: Standings) -> list[list[float]]:
    rows = [standings.get(name, {}) for name in _coords(context)["output"]]
    return [[row.get(kind, np.nan) for kind in KINDS] for row in rows]


def _standings(context: Context, table: np.ndarray) -> Standings:
    return {
        name: {kind: float(v) for kind, v in zip(KINDS, row, strict=True) if np.isfinite(v)}
        for name, row in zip(undecided_outputs(context), table, strict=False)
        if np.isfinite(row).any()
    }


def _trials_layout(context: Context) -> Layout:
    variables = {
        "behind": BEHIND,
        "fits": per_parameter("the fits under constant noise and under the curve's best", "fit"),
    }
    return curve_layout(context, variables, _coords(context))


def _trials(context: Context, task: Task) -> Record | None:
    if task.curve not in pooled_curves(len(context.curves)):
        return None
    problem = context.problem(task.curve)
    if context.ran("sweep"):
        starts = sweep.distinct(problem, *candidates(context, task.curve), STARTS)
    else:
        starts = sweep.sample(problem, STARTS, task.rng)
    fits = Fits.of(first_fit(problem, x) for x in (problem.start, *starts)).ranked()
    if not len(fits):
        return None
    comparison = Comparison(problem, [*fits.ends, problem.start])
    standings = comparison.standings()
    leader = comparison.trial(leaders(standings, problem))
    ends = np.array([fits.ends[0], leader.x])
    return {"behind": _table(context, standings), "fits": problem.natural(ends)}


def _choice_layout(context: Context) -> Layout:
    variables = {
        "behind": BEHIND,
        "correlation": Variable("the correlation in time that every curve's intervals allow for"),
    }
    return Layout({"curve": ["all"]}, variables, dict(_coords(context)))


def _choose(context: Context, task: Task) -> Record:
    trials, each, fits = context.read("scatter", "scatter_trials"), [], {}
    for i in pooled_curves(len(context.curves)):
        ends = trials["fits"].values[i]
        if ends.size and np.isfinite(ends).all():
            each.append(_standings(context, trials["behind"].values[i]))
            fits[context.curves[i]] = context.problem(i).coordinates(ends)
    chosen = agree(context.study.problems, each, fits)
    return {"behind": _table(context, chosen.standings), "correlation": chosen.correlation}


@remembered
def study_noise(context: Context) -> StudyNoise | None:
    """What the curves have chosen together, if there are several."""
    if not context.ran("scatter"):
        return None
    stored = context.row(0, "scatter")
    return StudyNoise(_standings(context, stored["behind"].values), stored["correlation"].item())


STEPS = (
    Step("scatter_trials", _trials_layout, _trials),
    Step("scatter_choice", _choice_layout, _choose),
)
