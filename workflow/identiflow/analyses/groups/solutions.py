"""Lines up the solutions of curves that each have several, as when two rates can swap.

A typical value over unlike solutions would belong to none of them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from identiflow.analyses.intervals.variables import INTERVAL
from identiflow.analyses.profile.steps import SOLUTION
from identiflow.arrays import Indices
from identiflow.engine.context import Context, remembered
from identiflow.methods.groups import matched

SOLUTIONS = ("nearest", "other")
"""To the parameters' given values."""


@remembered
def choices(context: Context) -> Indices | None:
    """For each of the SOLUTIONS, which one of each curve's it is. None if no curve has several."""
    stored, problem = context.read("profile"), context.problem(0)
    fitting = np.isfinite(stored["solution_delta_nll"].values)
    if not (fitting.sum(axis=1) > 1).any():
        return None
    values = stored["solution_estimate"].values[..., ~problem.of_noise]
    guess = problem.natural(problem.start)[~problem.of_noise]
    own = [
        rows[kept] if kept.any() else guess[None]
        for rows, kept in zip(values, fitting, strict=True)
    ]
    return matched(own, guess)


def at_solution(
    context: Context, name: str, profiles: Mapping[str, Any], chosen: Indices
) -> dict[str, Any]:
    """A quantity's profiles, as they would be if each curve had only its chosen solution."""
    stored, rows = context.read("profile").sel(quantity=name), (np.arange(len(chosen)), chosen)
    own = {key: stored[SOLUTION + key].values[rows] for key in INTERVAL}
    rise = profiles["delta_nll"] - stored["solution_delta_nll"].values[rows][:, None]
    return {**profiles, **own, "delta_nll": rise}
