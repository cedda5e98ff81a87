"""Which bounds a point rests on, and whether they are facts or only where the search stops."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.problem import Problem

PULL = 0.01
"""The data pull at a parameter if they would move it by this many of its SDs, the rest held."""
LITTLE = 0.1
"""On a log scale, the objective's slope is about all that is left to gain on the way to 0 or to
infinity. Less than this is small beside the 1.92 that makes a 95% limit."""


class Box(Protocol):
    """Bounds on the coordinates, and the length of a bold step in each. A Problem is one."""

    lower: Array
    upper: Array
    widths: Array


def on_bound(problem: Problem, x: Array) -> Mask:
    return (x <= problem.lower) | (x >= problem.upper)


def on_arbitrary_bound(problem: Problem, x: Array) -> Mask:
    pinned = on_bound(problem, x)
    for i in np.flatnonzero(pinned):
        parameter = problem.free[i]
        bound = parameter.lower if x[i] <= problem.lower[i] else parameter.upper
        pinned[i] = not parameter.is_physical(bound)
    return pinned


@dataclass(frozen=True)
class HoldingBound:
    """A bound that keeps the fit from where the data would take it."""

    parameter: str
    side: Literal["lower", "upper"]
    bound: float


def holding_bounds(problem: Problem, x: Array) -> list[HoldingBound]:
    """The bounds that hold a best fit.

    A fit that heads for 0 on a log scale stops short of its bound, once there is no more to gain.
    So the test is whether the data pull at the parameter, and it could lie on the bound for free.
    """
    with np.errstate(all="ignore"):
        at = problem.linearise(x)
        pulls = at.gradient / np.sqrt(at.curvature.diagonal())
        found = []
        for i in np.flatnonzero(np.abs(pulls) > PULL):
            if problem.free[i].known_positive and abs(at.gradient[i]) < LITTLE:
                continue
            moved = x.copy()
            moved[i] = problem.lower[i] if pulls[i] > 0 else problem.upper[i]
            if moved[i] == x[i] or problem.objective(moved) < problem.objective(x) + PULL**2:
                p = problem.free[i]
                below, above = (
                    HoldingBound(p.name, "lower", p.lower),
                    HoldingBound(p.name, "upper", p.upper),
                )
                found.append(below if pulls[i] > 0 else above)
    return found
