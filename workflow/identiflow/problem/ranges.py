"""The ranges of parameters of which only a first guess is known, and how they move."""

from collections.abc import Mapping
from dataclasses import replace

from identiflow.arrays import Array
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem

LOG_RANGE = 1e3
"""The search starts within this factor of a positive first guess."""
LINEAR_RANGE = 10.0
"""For a value of either sign, it starts within this many times its size."""
WIDEST = 1e15
"""A range never grows past this factor of the guess, which is all the digits that there are."""


def around_guess(name: str, value: float, scale: str | None) -> Parameter:
    """The parameter with a range that may grow. `scale` is the one that the user chose, if any."""
    if value > 0 and scale != "linear":
        lower, upper, widest = (
            value / LOG_RANGE,
            value * LOG_RANGE,
            (value / WIDEST, value * WIDEST),
        )
        return Parameter(name, value, lower, upper, widest=widest, either_sign=not scale)
    reach, most = (factor * (abs(value) or 1.0) for factor in (LINEAR_RANGE, WIDEST))
    return Parameter(name, value, -reach, reach, "linear", widest=(-most, most))


def with_bounds(problem: Problem, bounds: Mapping[str, tuple[float, float]]) -> Problem:
    """The problem with these natural bounds. A parameter that gains a sign leaves its log scale."""
    parameters, signed = [], set()
    for p in problem.parameters:
        lower, upper = bounds.get(p.name, (p.lower, p.upper))
        if p.either_sign and lower < 0:
            p = replace(p, scale="linear", widest=p.extremes, either_sign=False)
            signed.add(p.name)
        parameters.append(replace(p, lower=lower, upper=upper))
    if all((p.lower, p.upper) == bounds.get(p.name, (p.lower, p.upper)) for p in problem.free):
        return problem
    quantities = [
        replace(q, scale="linear") if signed & set(q.formula.inputs) else q
        for q in problem.quantities
    ]
    return Problem(parameters, problem.experiments, quantities, problem.exact, problem.twins)


def with_stored_bounds(problem: Problem, bounds: Array) -> Problem:
    """The same, from the (side, parameter) array in a fit's dataset."""
    return with_bounds(
        problem, dict(zip(problem.names, map(tuple, bounds.T.tolist()), strict=True))
    )
