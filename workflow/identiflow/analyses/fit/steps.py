"""Fits from the sweep's best points, two rounds of independent searches, and the estimate."""

from functools import partial

import numpy as np

from identiflow.analyses.fit.noise import noise_record, noise_variables
from identiflow.analyses.fit.settings import FitSettings
from identiflow.analyses.scatter.steps import study_noise
from identiflow.analyses.sweep.steps import candidates
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import (
    SIDES,
    Layout,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
    record_of,
)
from identiflow.errors import InputError
from identiflow.methods import sweep
from identiflow.methods.fit import finish, multistart
from identiflow.methods.search.descent import first_fit
from identiflow.methods.search.explore import Progress
from identiflow.methods.search.fits import Fits
from identiflow.methods.search.rounds import SEARCHES, Search
from identiflow.methods.settling import settled

ROUNDS = ("fit_searches", "fit_further")
SWEEP = 256
"""The points of a sweep that is redone, because the bounds have moved."""


@remembered
def _starts(context: Context, curve: int) -> Array:
    settings, problem = context.settings(FitSettings), context.problem(curve)
    # A start at the truth of simulated data would say nothing of how hard the optimum is to find.
    guesses = [problem.start] if settings.from_value and not context.study.simulated else []
    if context.ran("sweep"):
        found = sweep.distinct(problem, *candidates(context, curve), settings.starts - len(guesses))
    else:
        guesses = [problem.start] if settings.from_value else []
        found = sweep.sample(problem, settings.starts, np.random.default_rng(context.plans.seed))
    return np.array([*guesses, *found][: settings.starts] or [problem.start])


def _start_variables(*dims: str) -> dict[str, Variable]:
    return {
        "initial": per_parameter("where the fit started", *dims),
        "final": per_parameter("where the fit ended", *dims),
        "objective": Variable("negative log-likelihood at the end, plus any prior's penalty", dims),
        "status": Variable("converged, unfinished, unresolved or failed", dims, str),
        "evaluations": Variable("steps tried", dims, int),
    }


def _starts_layout(context: Context) -> Layout:
    return curve_layout(
        context, _start_variables(), start=range(context.settings(FitSettings).starts)
    )


def _fit(context: Context, task: Task) -> Record | None:
    problem, starts = context.problem(task.curve), _starts(context, task.curve)
    if task.index[1] >= len(starts):
        return None
    best = first_fit(problem, starts[task.index[1]])
    return {
        "initial": problem.natural(starts[task.index[1]]),
        "final": problem.natural(best.x),
        "objective": best.value,
        "status": best.status,
        "evaluations": best.evaluations,
    }


def _round_layout(context: Context) -> Layout:
    variables = {
        "final": per_parameter("the search's best distinct fits, best first", "kept"),
        "objective": Variable("negative log-likelihood, plus any prior's penalty", ("kept",)),
        "evaluations": Variable("what it spent; -1 if it was not needed", kind=int),
    }
    return curve_layout(context, variables, search=range(SEARCHES))


@remembered
def _search(context: Context, curve: int, rounds: int) -> tuple[Search, int]:
    """The search after its starts and this many rounds, and each one's share of the next round."""
    problem, starts = context.problem(curve), context.row(curve, "fit", "fit_starts")
    fits = Fits(problem.coordinates(starts["final"].values), starts["objective"].values)
    search = Search(
        problem, fits[starts["status"].values != ""], context.settings(FitSettings).evaluations
    )
    for step in ROUNDS[:rounds]:
        stored = record_of(context.row(curve, "fit", step), ("final", "objective", "evaluations"))
        if stored["evaluations"].max() < 0:
            return search, 0
        search.rounds.append(
            [
                Progress(Fits(problem.coordinates(ends), objectives).ranked(), int(spent))
                for ends, objectives, spent in zip(*stored.values(), strict=True)
            ]
        )
    return search, search.next_share()


def _advance(rounds: int, context: Context, task: Task) -> Record | None:
    search, share = _search(context, task.curve, rounds)
    if not share:
        return None
    progress = search.advance(task.index[1], share, task.rng)
    return {
        "final": search.problem.natural(progress.fits.ends),
        "objective": progress.fits.objectives,
        "evaluations": progress.evaluations,
    }


def _layout(context: Context) -> Layout:
    variables = _start_variables("start") | {
        "estimate": per_parameter("the estimate"),
        "likeliest": per_parameter("the maximum-likelihood point, before REML adjusts the noise"),
        "bounds": per_parameter("the bounds, after any default ones were widened", "side"),
        "nll": Variable("negative log-likelihood at the estimate, with its constants"),
        "reached": Variable("how many starts found the optimum", kind=int),
        "confirmed": Variable("whether independent searches reached the optimum", kind=bool),
        "search_objective": Variable("the least objective that each search reached", ("search",)),
        "search_evaluations": Variable("what the searches spent together", kind=int),
        "alternatives": per_parameter("distinct ends of the fits, best first", "alternative"),
    }
    starts = range(context.settings(FitSettings).starts)
    coords = {"start": starts, "search": range(SEARCHES), "side": SIDES}
    of_noise, noise_coords = noise_variables(context)
    return curve_layout(context, variables | of_noise, coords | noise_coords)


def _conclude(context: Context, task: Task) -> Record:
    problem, search = context.problem(task.curve), _search(context, task.curve, len(ROUNDS))[0]
    record = record_of(context.row(task.curve, "fit", "fit_starts"), _start_variables())
    truth = [problem.start] if context.study.simulated and not problem.exact else []
    best = finish(search, truth)
    if best is None:
        raise InputError(
            f"the model could not be computed at any start for '{context.curves[task.curve]}'; "
            "give the parameters values at which it works, or narrower bounds"
        )
    count, spend = context.settings(FitSettings).starts, search.evaluations
    end = settled(
        problem,
        best,
        lambda changed, guesses: multistart(changed, task.rng, count, SWEEP, guesses, spend),
        task.rng,
        study_noise(context),
    )
    problem, best = end.problem, end.best
    return (
        record
        | noise_record(context, end.noise)
        | {
            "bounds": np.array([(p.lower, p.upper) for p in end.declared.free]).T,
            "estimate": problem.natural(best.x),
            "likeliest": problem.natural(best.likeliest),
            "nll": problem.nll(problem.values(best.x)),
            "reached": best.reached,
            "confirmed": best.confirmed,
            "search_objective": [progress.fits.lowest for progress in search.latest],
            "search_evaluations": search.spent,
            "alternatives": problem.natural(best.alternatives),
        }
    )


STEPS = (
    Step("fit_starts", _starts_layout, _fit),
    *(Step(name, _round_layout, partial(_advance, done)) for done, name in enumerate(ROUNDS)),
    Step("fit_best", _layout, _conclude),
)
