"""The maximum-likelihood point, at which models are compared."""

from identiflow.analyses.estimate import estimate, fitted_problem
from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.methods.fit import polish


def likeliest(context: Context, curve: int) -> Array:
    """In the coordinates of the `fitted_problem`. A profile may have found a better fit."""
    problem, best = fitted_problem(context, curve), estimate(context, curve)
    if best.beat_the_fits:
        return polish(problem, best.x)
    return problem.coordinates(context.row(curve, "fit")["likeliest"].values)
