"""Each rival of the study's kinetics, fitted to each curve, and the values that those allow."""

import math

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.profile.rivals import ALLOWED, POINTS
from identiflow.engine.context import Context
from identiflow.engine.step import SIDES, Layout, Record, Step, Task, Variable
from identiflow.frap.rivals import MOTION, RIVALS, Rival, challenge, claimed
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.study import frap_study
from identiflow.problem.problem import Problem

VARIABLES = {
    "behind": Variable("how much lower its log-likelihood is; NaN if not tried", ("rival",)),
    "fits": Variable("whether it fits as well as the study's kinetics", ("rival",), bool),
    "motion": Variable(
        "if it does, its 95% limits; NaN where open", ("rival", "parameter", "side")
    ),
    "allowed": ALLOWED,
    "points": POINTS,
}


def _quantities(problem: Problem) -> list[str]:
    return [*problem.names, *(quantity.name for quantity in problem.quantities)]


def layout(context: Context) -> Layout:
    coords = {
        "rival": list(RIVALS),
        "parameter": list(MOTION),
        "quantity": _quantities(context.problem(0)),
        "side": SIDES,
    }
    return Layout({"curve": context.curves}, VARIABLES, coords)


def _challenge(context: Context, task: Task) -> Record:
    study, problem = frap_study(context.study), context.problem(task.curve)
    best = estimate(context, task.curve)
    rivals = challenge(study.setup, study.curves[task.curve], problem, best.x, task.rng)
    return record(problem, study.setup.model.kinetics, rivals)


def record(problem: Problem, kinetics: str, rivals: dict[str, Rival]) -> Record:
    allowed = _allowed(problem, kinetics, list(rivals.values()))
    found = [rivals.get(name, Rival(math.nan, False)) for name in RIVALS]
    points = np.full((len(found), *np.max([r.points.shape for r in found], axis=0)), np.nan)
    for padded, rival in zip(points, found, strict=True):
        padded[*map(slice, rival.points.shape)] = rival.points
    return {
        "behind": [rival.behind for rival in found],
        "fits": [rival.fits for rival in found],
        "motion": [[rival.limits.get(n, (np.nan, np.nan)) for n in MOTION] for rival in found],
        "points": points,
        "allowed": [allowed.get(name, (np.nan, np.nan)) for name in _quantities(problem)],
    }


def _allowed(
    problem: Problem, kinetics: str, rivals: list[Rival]
) -> dict[str, tuple[float, float]]:
    """A rival has no rates, so it allows any. Its D is the effective one as well."""
    if not (standing := [rival for rival in rivals if rival.fits]):
        return {}
    rates = {*claimed(kinetics), "p"}
    following = [q.name for q in problem.quantities if {"D", *rates} & {*q.formula.inputs}]
    allowed = dict.fromkeys([*rates, *following], (-math.inf, math.inf))
    if "D" in problem.names:
        lower, upper = np.array([rival.limits["D"] for rival in standing]).T
        span = np.fmax(lower, -np.inf).min(), np.fmin(upper, np.inf).max()
        # Binding that is too fast to see would slow any larger D down to the rival's.
        most = math.inf if KINETICS[kinetics].sites else span[1]
        allowed |= {"D": (span[0], most), "effective_diffusion": span}
    return allowed


STEPS = (Step("rivals_fits", layout, _challenge, fits=50),)
