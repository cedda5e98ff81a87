"""The estimate that later stages start from: the profiles' if they ran, and else the fit's."""

from dataclasses import dataclass

import numpy as np

from identiflow.analyses.fit.noise import stored_noise
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.methods.search.fits import same_optimum
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_stored_bounds


@dataclass(frozen=True)
class Best:
    problem: Problem
    """The curve's problem, with the REML term if its noise is estimated."""
    x: Array
    alternatives: Array
    """The distinct ends of the fits, best first, with the estimate's noise."""
    beat_the_fits: bool


@remembered
def fitted_problem(context: Context, curve: int) -> Problem:
    """The curve's problem with the fit's final bounds and noise, but without the REML term."""
    bounds = context.row(curve, "fit")["bounds"].values
    return stored_noise(context, curve).applied(with_stored_bounds(context.problem(curve), bounds))


@remembered
def estimate(context: Context, curve: int) -> Best:
    fits, problem = context.row(curve, "fit"), fitted_problem(context, curve)
    problem = problem.restricted(problem.coordinates(fits["likeliest"].values))
    x = fitted = problem.coordinates(fits["estimate"].values)
    if context.ran("profile"):
        x = problem.coordinates(context.row(curve, "profile")["estimate"].values)
    others = fits["alternatives"].values
    others = problem.coordinates(others[np.isfinite(others).all(axis=1)])
    if any(s.restriction for e in problem.experiments for s in e.series):
        others = np.where(problem.of_noise, x, others)
    moved = not np.array_equal(x, fitted)
    beaten = moved and problem.objective(x) < problem.objective(fitted) - same_optimum(problem)
    return Best(problem, x, others, bool(beaten))
