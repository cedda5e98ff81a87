"""Diffusion alone, fitted to each movie.

Without binding, some unbinding rate or other fits the noise a little, so a profile alone would give
the binding rate a lower limit too often. A flow needs no rival here, since it leaves a pattern.
"""

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.engine.step import Record, Step, Task
from identiflow.frap.analyses.rivals.steps import layout, record
from identiflow.frap.movies.study import Movies, MovieStudy
from identiflow.frap.rivals import MARGIN, Rival, standing, without_binding
from identiflow.methods.fit import fit
from identiflow.problem.problem import Problem


def challenge(
    movies: Movies, index: int, own: Problem, x: Array, rng: np.random.Generator
) -> Rival:
    """For the study's `own` problem of one movie, whose best fit is `x`."""
    problem, values = movies.problem(index, "diffusion", movies.immobile), own.values(x)
    # Binding may stand for slower diffusion, or for an immobile fraction beside the same D.
    guesses = [[one[name] for name in problem.names] for one in (without_binding(values), values)]
    fits = [fit(problem, start) for start in problem.coordinates(np.array(guesses))]
    best = min(fits, key=lambda optimum: optimum.value)
    behind = max(0.0, float(problem.nll(problem.values(best.x)) - own.nll(values)))
    if behind < MARGIN:
        return standing(behind, problem, fits, rng)
    return Rival(behind, False)


def _challenge(context: Context, task: Task) -> Record:
    study, best = context.study, estimate(context, task.curve)
    assert isinstance(study, MovieStudy)
    rival = challenge(study.movies, task.curve, best.problem, best.x, task.rng)
    return record(best.problem, study.setup.model.kinetics, {"diffusion": rival})


STEPS = (Step("rivals_fits", layout, _challenge, fits=10),)
