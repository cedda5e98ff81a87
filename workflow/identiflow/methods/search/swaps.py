"""Looks for other solutions on purpose, by letting two parameters trade their values."""

from itertools import combinations

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.search.descent import Descent
from identiflow.methods.search.fits import NEARLY_AS_GOOD, Fits
from identiflow.problem.linearisation import Linearisation
from identiflow.problem.problem import Problem

MOST_SOLUTIONS = 24
"""As many as four rates give, if they can be put in any order."""
MOST_PAIRS = 200
"""The swaps that are evaluated. Those that fit best are then refitted, until the budget ends."""
EVALUATIONS = 400
"""For the swaps of one solution."""
APART = 3.0
"""Values that differ by fewer SDs are taken to lie in one solution."""
WIDEST_SD = 10.0
"""In bold steps: the SD of a direction that the data do not see."""


def swapped(problem: Problem, best: Array) -> Fits:
    """The optimum near `best`, and the other good ones that swaps lead to, one after another."""
    descent = Descent(problem)
    found = [descent.fine(best, 1)]
    if found[0].status == "failed":
        return Fits.of(found)
    spreads = [covariance_of(problem, found[0].at)]
    level = found[0].value + NEARLY_AS_GOOD
    columns = {i for i, p in enumerate(problem.free) if p.role == "model"}
    fruitful: set[int] = set()
    for solution, spread in zip(found, spreads, strict=True):  # both lists grow
        limit = descent.evaluations + EVALUATIONS
        for pair, start in _swaps(problem, solution.x, spread, fruitful or columns):
            if descent.evaluations > limit or len(found) == MOST_SOLUTIONS:
                break
            # Held at first, the two cannot simply slide back while the others adapt.
            held = np.isin(np.arange(len(best)), pair)
            adapted = descent.rough(start, level, 0.1, 10, held)
            if (again := descent.rough(adapted.x, level, steps=40)).value > level:
                continue
            again = descent.fine(problem.relabel(again.x), 40)
            if again.value > level:
                continue
            own = covariance_of(problem, again.at)
            pairs = zip(found, spreads, strict=True)
            if all(_apart(again.x - other.x, np.maximum(own, theirs)) for other, theirs in pairs):
                found.append(again)
                spreads.append(own)
            if _apart(again.x - solution.x, np.maximum(own, spread)):
                fruitful = fruitful | set(pair)
    return Fits.of(found)


def _swaps(
    problem: Problem, x: Array, covariance: Array, columns: set[int]
) -> list[tuple[tuple[int, int], Array]]:
    """Each pair that is alike in kind and clearly unlike in value, swapped; the best fit first."""
    starts: dict[tuple[int, int], Array] = {}
    for i, j in combinations(sorted(columns), 2):
        first, second = problem.free[i], problem.free[j]
        variance = covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
        alike = (first.unit, first.scale) == (second.unit, second.scale)
        if alike and (x[i] - x[j]) ** 2 > variance and len(starts) < MOST_PAIRS:
            start = x.copy()
            start[[i, j]] = x[[j, i]]
            if (start >= problem.lower).all() and (start <= problem.upper).all():
                starts[i, j] = start
    if not starts:
        return []
    with np.errstate(all="ignore"):
        objectives = problem.objective(np.array(list(starts.values())))
    swaps = list(starts.items())
    return [swaps[i] for i in np.argsort(objectives, kind="stable") if np.isfinite(objectives[i])]


def covariance_of(problem: Problem, at: Linearisation) -> Array:
    """The Wald covariance of the coordinates, in which no SD exceeds WIDEST_SD."""
    widths = problem.widths
    stiffness, axes = np.linalg.eigh(at.curvature @ np.diag(widths) * widths[:, None])
    axes = axes * widths[:, None]
    return np.asarray(axes / (np.maximum(stiffness, 0) + WIDEST_SD**-2) @ axes.T)


def _apart(difference: Array, covariance: Array) -> bool:
    return bool((difference**2 > APART**2 * covariance.diagonal()).any())
