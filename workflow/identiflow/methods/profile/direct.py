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
from identiflow.methods.profile.axis import SHORTEST_STEP, THRESHOLD, Axis, Point
from identiflow.methods.profile.holding import holders
from identiflow.methods.profile.limits import find_side
from identiflow.methods.quadratic import solve
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity

TOLERANCE = 1e-3
"""Of the fits. It moves a limit by 0.03% of its distance."""
CLOSE = 0.05
"""From this near the threshold, the profile's slope gives the rest of the way."""
MOST_STEPS, LONGEST_STEP = 10, 2.0
"""The second is in bold steps of the parameters."""
DAMPINGS = (0.1, 3.0, 100.0)
FORESEEN = 0.7
"""A step is damped more if the quantity misses its foreseen change by this share of that."""
BEHIND = 0.02
"""A start may be just over the threshold, and so lie this share of its distance past the limit."""
SOFTER = 3.0
"""A refit need not land where it was aimed, so it is held loosely: to a part of this many SDs."""
SPENT = 1e-3
"""A quantity has reached the end of its range once a step gains this share of the way so far."""
STILL = 1e-9
"""One whose SD is this share of the way so far has reached it too, however good the fit."""
STALLED = 0.1
"""A walk that ends with this share still to gain has stalled, as it does at a blow-up."""
HELD = 0.02
"""A bound holds it there if a bold step of that bound would gain this share."""
IDLE, FAR = 0.1, 1e6
"""A parameter with less curvature is on a plateau, and may leave it by up to this factor."""
WORTH = 0.01
"""It does so if that lowers the objective by this much, which moves a limit by 0.3%."""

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
        aim = _Aim(axis, point.x, side, level)
        step, slope, sd = aim(DAMPINGS[0])
        come, rest = abs(point.position - origin.position), level - point.value
        behind = side * (inner.position - point.position) > BEHIND * come
        if steps and abs(rest) < close and slope and not behind:
            if (woken := aim.off_plateau(slope)) is not None:
                again = axis.refit(point.position, woken, SOFTER * sd, slope, budget=30)
                if again.value + slope * (point.position - again.position) < point.value - WORTH:
                    known.append(point := again)
                    outer = side * math.inf
                    continue
            limit = Point(point.position, point.x, point.value, slope)
            held = holders(axis, origin, limit)[1]
            return _ended(axis, origin, side, limit, rest / slope, held)
        gain = side * float(aim.along @ step)
        still = sd <= max(STILL * come, SHORTEST_STEP) and math.isfinite(gain)
        if rest > -close and (still or (rest > close and gain <= SPENT * come)):
            return _spent(axis, origin, side, point, max(gain, 0))
        # A long step in what the data hardly see can throw the quantity far off its aim.
        for damping in DAMPINGS:
            step = step if damping == DAMPINGS[0] else aim(damping)[0]
            wanted, change = axis.locate(point.x + step)[0], float(aim.along @ step)
            foreseen = abs(wanted - point.position - change) < FORESEEN * (abs(change) + sd / 10)
            if foreseen and side * (wanted - inner.position) > -BEHIND * come:
                break
        else:  # the refit must then find the way by itself
            step, wanted = 0 * step, point.position + (rest / slope if slope else 0)
        trial, width = point.x + step, float(np.linalg.norm(aim.along * axis.problem.widths))
        shrink = axis.width(trial) / width if width else math.nan
        if not shrink > STILL and (value := float(axis.problem.objective(trial))) < level:
            point = inner = Point(wanted, trial, value)  # it has left nothing to hold
            continue
        if not (side * wanted < side * outer and SHORTEST_STEP < shrink * sd < math.inf):
            break
        point = axis.refit(wanted, trial, SOFTER * min(sd, width) * shrink, slope / shrink)
        known.append(point)
        if point.status != "converged":
            break
        if side * (point.position - inner.position) > 0:
            inner, outer = (inner, point.position) if point.value > level else (point, outer)
    found = find_side(axis, side, origin, known, [])
    if found.state == "failed":
        return End("failed", found.point.position, found.point.x)
    if (rest := level - found.point.value) > max(close, axis.better):
        aim = _Aim(axis, found.point.x, side, level)
        gain = side * float(aim.along @ aim(DAMPINGS[0])[0])
        if not gain <= STALLED * abs(found.point.position - origin.position) + SHORTEST_STEP:
            return End("failed", found.point.position, found.point.x)
        return _spent(axis, origin, side, found.point, 0.0)
    further = rest / found.point.slope if rest > 0 and side * found.point.slope > 0 else 0.0
    further = side * min(abs(further), STALLED * abs(found.point.position - origin.position))
    return _ended(axis, origin, side, found.point, further, found.state == "open")


class _Aim:
    """The quadratic model of the objective at a point, and the gradient of the quantity there."""

    def __init__(self, axis: Axis, x: Array, side: int, level: float) -> None:
        self._problem, self._x, self._side, self._level = axis.problem, x, side, level
        self._at, self.along = axis.problem.linearise(x), axis.locate(x)[1]

    def __call__(self, damping: float) -> tuple[Array, float, float]:
        """The step to the model's limit, the profile's slope there, and the Wald SD."""
        problem, x, at, along = self._problem, self._x, self._at, self.along
        if not math.isfinite(at.value + along.sum()):
            return np.full(len(x), np.nan), 0.0, 0.0
        pinned, inward = on_bound(problem, x), np.where(x <= problem.lower, 1, -1)
        step, slope, sd = self._moving(~pinned, damping)
        # A parameter leaves its bound if that would carry the limit further.
        pull = slope * along - at.gradient - at.curvature @ step if sd else self._side * along
        if (released := pinned & (pull * inward > 0)).any():
            step, slope, sd = self._moving(~pinned | released, damping)
        step *= LONGEST_STEP / max(float(np.linalg.norm(step / problem.widths)), LONGEST_STEP)
        return np.clip(x + step, problem.lower, problem.upper) - x, slope, sd

    def off_plateau(self, slope: float) -> Array | None:
        """A start for a better fit with the quantity held, if a parameter should leave a plateau.

        On a log scale its gradient there is too small for a fit to follow. Its effect is linear in
        its value or in the inverse of that, so the step is taken in those.
        """
        problem, x, at = self._problem, self._x, self._at
        pull = slope * self.along - at.gradient
        idle = np.array([p.scale == "log" for p in problem.free]) & (at.curvature.diagonal() < IDLE)
        waking = idle & (pull * (problem.lower + problem.upper - 2 * x) > 0)
        if not waking.any():
            return None
        free, widths = waking | ~(idle | on_bound(problem, x)), problem.widths * (1 + FAR * waking)
        step, across = (solve(at, free, b, widths, DAMPINGS[0]) for b in (pull, self.along))
        step -= across * (self.along @ step) / (self.along @ across or math.inf)
        if not pull @ step / 2 > WORTH:
            return None
        moved = x + np.where(waking, np.sign(step) * np.log1p(np.abs(step)), step)
        return np.asarray(moved.clip(problem.lower, problem.upper))

    def _moving(self, free: Mask, damping: float) -> tuple[Array, float, float]:
        at, widths = self._at, self._problem.widths
        down, across = (solve(at, free, b, widths, damping) for b in (-at.gradient, self.along))
        sd = math.sqrt(max(float(self.along @ across), 0))
        room = max(self._level - at.value - float(at.gradient @ down) / 2, 0)
        slope = self._side * math.sqrt(2 * room) / sd if sd else 0.0
        return down + slope * across, slope, sd


def _spent(axis: Axis, origin: Point, side: int, point: Point, rest: float) -> End:
    """The end of a profile that goes no further, although it is still under the threshold."""
    if point.position in axis.ends:
        return End("open", point.position, point.x)
    problem, along = axis.problem, side * axis.locate(point.x)[1]
    outward = np.where(point.x <= problem.lower, -along, along) * problem.widths
    # As a parameter runs off, what is left to gain is mostly what one more bold step would.
    lost = float(outward[on_arbitrary_bound(problem, point.x)].clip(0).sum())
    held = lost > HELD * abs(point.position - origin.position)
    return _ended(axis, origin, side, point, side * (rest + lost), held, vanishing=True)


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
    before, after = (one / (origin.position or 1) for one in (point.position, position))
    if falling and (held or vanishing) and before >= 0 and abs(after) < 10 * SPENT:
        return End("closed", 0.0, point.x)
    return End("open" if held else "closed", position, point.x)
