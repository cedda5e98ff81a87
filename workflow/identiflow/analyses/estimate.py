"""The estimate that later stages start from: the profiles' if they ran, and else the fit's."""

from dataclasses import dataclass

import numpy as np

from identiflow.analyses.fit.noise import stored_noise
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.methods.fit import with_noise_of
from identiflow.methods.search.fits import same_optimum
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_stored_bounds


@dataclass(frozen=True)
class Best:
    problem: Problem
    """The curve's problem, with the REML term if its noise is estimated."""
    x: Array
    likeliest: Array
    """The optimum without that term."""
    alternatives: Array
    """The distinct ends of the fits, best first, with the estimate's noise."""
    beat_the_fits: bool
    """Whether a profile found a fit that the search had missed."""


@remembered
def fitted_problem(context: Context, curve: int) -> Problem:
    """The curve's problem with the fit's final bounds and noise, but without the REML term."""
    bounds = context.row(curve, "fit")["bounds"].values
    return stored_noise(context, curve).applied(with_stored_bounds(context.problem(curve), bounds))


@remembered
def estimate(context: Context, curve: int) -> Best:
    fits, problem = context.row(curve, "fit"), fitted_problem(context, curve)
    final = context.row(curve, "profile") if context.ran("profile") else fits
    likeliest, x, others = (
        problem.coordinates(final[name].values)
        for name in ("likeliest", "estimate", "alternatives")
    )
    restricted, searched = (
        problem.restricted(likeliest),
        problem.coordinates(fits["likeliest"].values),
    )
    others = with_noise_of(restricted, x, others[np.isfinite(others).all(axis=1)])
    moved = not np.allclose(final["estimate"].values, fits["estimate"].values, rtol=1e-12, atol=0)
    return Best(restricted, x, likeliest, others, moved and _beats(problem, searched, likeliest, x))


def _beats(problem: Problem, searched: Array, likeliest: Array, x: Array) -> bool:
    """Whether the final points are likelier than the search's. REML's larger noise is set aside."""
    points = np.array([searched, likeliest, x, np.where(problem.of_noise, likeliest, x)])
    before, *after = problem.objective(points)
    return bool(min(after) < before - same_optimum(problem))
