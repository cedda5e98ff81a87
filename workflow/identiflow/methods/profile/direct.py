"""Goes straight for a profile's limit from a good fit near it, where no grid is wanted.

Each step is aimed by the objective's quadratic model, much as Venzon and Moolgavkar (1988) aim
theirs, and is then refitted as any point of a profile is. If a few steps do not meet the threshold,
the profiler's own walk takes over.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.bounds import on_arbitrary_bound, on_bound
from identiflow.methods.optimise import solve
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.holding import holders
from identiflow.methods.profile.limits import find_side
from identiflow.methods.profile.scout import SHORTEST_STEP
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

TOLERANCE = 2e-4
"""Of the fits. It moves a limit by 0.005% of its distance."""
CLOSE = 0.03
"""From this near the threshold, the profile's slope gives the rest of the way."""
MOST_STEPS, LONGEST_STEP, DAMPING = 10, 2.0, 0.1
"""The last two are in bold steps of the parameters."""
SPENT = 1e-3
"""A quantity has reached the end of its range once a step gains this share of the way so far."""
STILL = 1e-9
"""One whose SD is this share of the way so far has reached it too, however good the fit."""
HELD = 0.02
"""A bound holds it there if a bold step of that bound would gain this share."""

State = Literal["closed", "open", "failed"]


@dataclass(frozen=True)
class Known:
    """What earlier work has found of a problem."""

    problem: Problem
    best: Array
    floor: float
    """The objective from which the threshold is measured."""
    fits: Fits
    others: Array
    """The best point of each further solution."""


@dataclass(frozen=True)
class End:
    state: State
    position: float
    """The limit, or else the farthest position that fits."""
    x: Array
    """The fit there."""


def direct_axis(problem: Problem, quantity: str | Quantity) -> Axis:
    return Axis(problem, quantity, TOLERANCE)


def farthest(axis: Axis, origin: Point, side: int, starts: Sequence[Point]) -> End:
    """One end of the interval whose threshold is measured from `origin`.

    The first start should be the outermost good fit that is known, and the others lie in other
    valleys. A start on a plateau may lead nowhere, so then the origin is tried too.
    """
    ends = [_from(axis, origin, side, start) for start in starts]
    level = origin.value + THRESHOLD - 2 * _close(axis)
    if not ends or (starts[0].x is not origin.x and axis.problem.objective(ends[0].x) < level):
        ends.append(_from(axis, origin, side, origin))
    outermost = max(ends, key=lambda end: side * end.position)
    return next((end for end in ends if end.state == "open"), outermost)


def _close(axis: Axis) -> float:
    return max(CLOSE, 3 * axis.problem.resolution)


def _from(axis: Axis, origin: Point, side: int, start: Point) -> End:
    level, close = origin.value + THRESHOLD, _close(axis)
    known, point, inner, outer = [origin, start], start, start, side * math.inf
    for steps in range(MOST_STEPS):
        step, slope, sd = _aim(axis, point.x, side, level, on_bound(axis.problem, point.x))
        if steps and abs(point.value - level) < close and slope:
            limit = Point(point.position, point.x, point.value, slope)
            rest = (level - point.value) / slope
            return _ended(axis, origin, side, limit, rest, holders(axis, origin, limit)[1])
        gain = side * float(axis.locate(point.x)[1] @ step)
        come = abs(point.position - origin.position)
        still = sd <= max(STILL * come, SHORTEST_STEP) and math.isfinite(gain)
        if still or (point.value < level - close and gain <= SPENT * come):
            return _spent(axis, origin, side, point, max(gain, 0))
        trial, width = point.x + step, axis.width(point.x)
        wanted = axis.locate(trial)[0]
        shrink = axis.width(trial) / width if width else math.nan
        if not shrink > STILL and (value := float(axis.problem.objective(trial))) < level:
            point = inner = Point(wanted, trial, value)  # it has left nothing to hold
            continue
        ahead = side * (wanted - inner.position) > 0 or inner.value > level - close
        if not (ahead and side * wanted < side * outer and SHORTEST_STEP < shrink * sd < math.inf):
            break
        point = axis.refit(wanted, trial, min(sd, width) * shrink, slope / shrink)
        known.append(point)
        if point.status != "converged":
            break
        if point.value > level:
            outer = point.position
        elif side * (point.position - inner.position) > 0:
            inner = point
    found = find_side(axis, side, origin, known, [])
    if found.state == "failed":
        return End("failed", found.point.position, found.point.x)
    if found.point.value < level - close:
        return _spent(axis, origin, side, found.point, 0.0)
    return _ended(axis, origin, side, found.point, 0.0, found.state == "open")


def _aim(axis: Axis, x: Array, side: int, level: float, pinned: Mask) -> tuple[Array, float, float]:
    """The step to the quadratic model's limit, the profile's slope there, and the Wald SD."""
    problem, along = axis.problem, axis.locate(x)[1]
    at, inward = problem.linearise(x), np.where(x <= problem.lower, 1, -1)
    if not math.isfinite(at.value + along.sum()):
        return np.full(len(x), np.nan), 0.0, 0.0

    def aimed(free: Mask) -> tuple[Array, float, float]:
        down, across = (
            solve(at, free, right, problem.widths, DAMPING) for right in (-at.gradient, along)
        )
        sd = math.sqrt(max(float(along @ across), 0))
        room = max(level - at.value - float(at.gradient @ down) / 2, 0)
        slope = side * math.sqrt(2 * room) / sd if sd else 0.0
        return down + slope * across, slope, sd

    step, slope, sd = aimed(~pinned)
    # A parameter leaves its bound if that would carry the limit further.
    pull = slope * along - at.gradient - at.curvature @ step if sd else side * along
    if (released := pinned & (pull * inward > 0)).any():
        step, slope, sd = aimed(~pinned | released)
    length = float(np.linalg.norm(step / problem.widths))
    step *= LONGEST_STEP / max(length, LONGEST_STEP)
    return np.clip(x + step, problem.lower, problem.upper) - x, slope, sd


def _spent(axis: Axis, origin: Point, side: int, point: Point, rest: float) -> End:
    """The end of a profile that goes no further, although it is still under the threshold."""
    if point.position in axis.ends:
        return End("open", point.position, point.x)
    problem, along = axis.problem, side * axis.locate(point.x)[1]
    outward = np.where(point.x <= problem.lower, -along, along) * problem.widths
    lost = outward[on_arbitrary_bound(problem, point.x)].clip(0).sum()
    held = lost > HELD * abs(point.position - origin.position)
    return _ended(axis, origin, side, point, side * rest, held, vanishing=True)


def _ended(
    axis: Axis,
    origin: Point,
    side: int,
    point: Point,
    rest: float,
    held: bool,
    vanishing: bool = False,
) -> End:
    """A quantity that dwindles away has 0 as its limit, wherever the bounds stop it."""
    position = point.position + rest
    falling = axis.quantity and axis.linear and side * origin.position < 0
    if falling and (held or vanishing) and 0 <= point.position / origin.position < 10 * SPENT:
        return End("closed", 0.0, point.x)
    return End("open" if held else "closed", position, point.x)
