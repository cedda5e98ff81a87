"""Solutions that repeat without end: a phase's cycles, and the aliases of a period or frequency."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.methods.solutions import LOWEST_RIDGE, Solution
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_bounds

OUT_OF_STEP = (3 - 5**0.5) / 2
"""The golden section of a whole number of periods is as far from a whole number as any part is."""
UNLIKE = 0.01
"""Two values that differ by a smaller share are not aliases of each other."""
MOST_OTHERS = 2
"""The best solution is tried as an alias of this many that fit as well. Each trial takes fits."""


def periodic(problem: Problem, solutions: Sequence[Solution]) -> list[str]:
    """The parameters without bounds of the user's in which solutions repeat without end.

    The step from one solution to another, taken once more, fits too, and a part of it does not.
    """
    best, *equal = [one.x for one in solutions if one.rise < solutions[0].rise + LOWEST_RIDGE]
    pairs = [*combinations([problem.values(one.x) for one in solutions], 2)]
    return [
        p.name
        for i, p in enumerate(problem.free)
        if p.widest
        and (
            any(_cycles(problem, p.name, *pair) for pair in pairs)
            or (
                p.scale == "log" and any(_aliases(problem, i, best, x) for x in equal[:MOST_OTHERS])
            )
        )
    ]


def _cycles(problem: Problem, name: str, first: dict[str, float], second: dict[str, float]) -> bool:
    steps = (second[name] - first[name]) * np.array([0, 1, OUT_OF_STEP])
    here, again, between = np.asarray(problem.nll(second | {name: second[name] + steps}))
    return bool(abs(again - here) < LOWEST_RIDGE and between > here + THRESHOLD)


def _aliases(problem: Problem, column: int, one: Array, other: Array) -> bool:
    """Whether the parameter is a frequency or a period that even sampling cannot tell from others.

    The sum or the difference of two aliased frequencies is a multiple of the sampling's. The phase
    changes along with them, so the other parameters are fitted again.
    """
    if abs(one[column] - other[column]) < UNLIKE:
        return False
    here = float(problem.objective(one))
    for power, sign in product((1, -1), repeat=2):
        slow, fast = sorted((one, other), key=lambda x: power * x[column])
        low, high = (problem.natural(x)[column] ** power for x in (slow, fast))
        again, between = ((high + part * (high + sign * low)) ** power for part in (1, OUT_OF_STEP))
        if abs(_refitted(problem, fast, column, again) - here) < LOWEST_RIDGE:
            return _refitted(problem, fast, column, between) > here + THRESHOLD
    return False


def _refitted(problem: Problem, x: Array, column: int, value: float) -> float:
    """The objective of a fit from `x` with one parameter held, even beyond its range."""
    moved = with_bounds(problem, {problem.names[column]: (value / 2, value * 2)})
    held = np.arange(len(x)) == column
    start = moved.coordinates(np.where(held, value, problem.natural(x)))
    return minimise(moved.linearise, start, moved, held).value
