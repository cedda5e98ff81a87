"""Finds and checks a profile's 95% limits, and gives its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Literal

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.bounds import on_bound
from identiflow.methods.fit import BETTER
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.holding import holders, leaves_data_unchanged
from identiflow.methods.profile.scout import (
    MOST_STEPS,
    Walk,
    fit_grid_point,
    grid_point,
    scout,
    walk,
    witness,
)

Verdict = Literal["identifiable", "practically_unidentifiable", "flat", "failed"]

FLAT = 1e-4
"""A profile that rises less has not risen."""
CHECKS = 4
"""Unlike starts from which the fit at a limit is tried again."""
MOST_ROUNDS = 8


@dataclass(frozen=True)
class Side:
    state: Literal["closed", "open", "failed"]
    """`failed`: the model could not be followed to a limit or to the end of the range."""
    point: Point
    """The limit, or the farthest point that fits."""
    held_by: tuple[str, ...] = ()
    """Parameters whose bounds, more than the data, put that point where it is."""


@dataclass(frozen=True)
class Profile:
    verdict: Verdict
    lower: Side
    upper: Side
    best: Point
    """The lowest point, from which the threshold is measured."""
    grid: list[Point]


def limits(
    axis: Axis,
    best: Array,
    grid: Sequence[Point],
    trail: Sequence[Point],
    witnesses: Sequence[Point],
) -> Profile:
    """The profile's verdict, from its grid, its scout's trail and good fits found in other ways.

    The interval spans every point that is known to lie under the threshold, so it can only err
    towards being too narrow where all of these starts miss a valley.
    """
    problem = axis.problem
    origin = witness(axis, best)
    grid = _repair(axis, list(grid))
    known = [origin, *grid, *trail]
    witnesses = [p for p in witnesses if math.isfinite(p.position)]
    for _ in range(MOST_ROUNDS):
        sides = [_side(axis, side, origin, known, witnesses) for side in (-1, 1)]
        lowest = min(known, key=lambda point: point.value)
        if lowest.value > origin.value - BETTER:
            break
        better = minimise(problem.linearise, lowest.x, problem)
        origin = witness(axis, better.x)
        known.append(origin)
    grid = _redraw(axis, grid, known, sides)
    risen = [side for side in sides if side.point.value > origin.value + FLAT]
    if any(side.state == "failed" for side in sides):
        verdict: Verdict = "failed"
    elif all(p.value < origin.value + FLAT or p.status == "failed" for p in known) or all(
        leaves_data_unchanged(axis, point.x) for point in [origin, *(side.point for side in risen)]
    ):
        verdict = "flat"
        sides = [Side("open", s.point, s.held_by or _pinned(axis, s, origin)) for s in sides]
    elif all(side.state == "closed" for side in sides):
        verdict = "identifiable"
    else:
        verdict = "practically_unidentifiable"
    return Profile(verdict, sides[0], sides[1], origin, grid)


def profile(
    axis: Axis, estimate: Array, alternatives: Sequence[Array] | Array = (), points: int = 0
) -> Profile:
    """A scout, its grid and its limits, all in this process."""
    if not (trail := scout(axis, estimate, alternatives)):  # infinite or undefined at the estimate
        origin = witness(axis, estimate)
        return Profile("failed", Side("failed", origin), Side("failed", origin), origin, [])
    grid = [fit_grid_point(axis, grid_point(trail, i, points)) for i in range(points)]
    return limits(axis, estimate, grid, trail, [witness(axis, x) for x in alternatives])


def _repair(axis: Axis, grid: list[Point]) -> list[Point]:
    """Refits each point that stands higher than its neighbour's solution and slope predict."""
    order = list(range(len(grid)))
    for run in (order, order[::-1]):
        for source, target in pairwise(run):
            near, point = grid[source], grid[target]
            gap = point.position - near.position
            smooth = near.value + max(near.slope * gap, point.slope * gap)
            usable = near.status != "failed" and point.status != "unresolved"
            if gap and usable and point.value > smooth + BETTER:
                again = axis.refit(point.position, near.x, abs(gap), near.slope)
                if again.value < point.value - axis.tolerance:
                    grid[target] = again
    return grid


def _redraw(axis: Axis, grid: list[Point], known: list[Point], sides: list[Side]) -> list[Point]:
    """The grid, laid anew if the limits turned out to lie beyond it or under it."""
    low, high = (side.point.position for side in sides)
    ceiling = max(side.point.value for side in sides) + BETTER
    inside = [p for p in grid if low < p.position < high]
    margin = 1e-3 * (high - low)
    spanned = not grid or grid[0].position - margin <= low <= high <= grid[-1].position + margin
    if spanned and all(p.value < ceiling or p.status == "failed" for p in inside[:1] + inside[-1:]):
        return grid
    kept = [p for p in known if p.value < ceiling or not low <= p.position <= high]
    trail = sorted({p.position: p for p in kept}.values(), key=lambda point: point.position)
    redrawn = [fit_grid_point(axis, grid_point(trail, i, len(grid))) for i in range(len(grid))]
    return _repair(axis, redrawn)


def _side(
    axis: Axis, side: int, origin: Point, known: list[Point], witnesses: Sequence[Point]
) -> Side:
    """One end of the interval. Adds every point that it fits to `known`."""
    floor, level, end = origin.value, origin.value + THRESHOLD, axis.ends[side > 0]

    def outward(point: Point) -> float:
        return side * point.position

    def outermost(points: Sequence[Point]) -> Point | None:
        return max((p for p in points if p.value < level - BETTER), key=outward, default=None)

    # Only points that continue from `inner` can show where its valley ends.
    path, walked = known, False
    for _ in range(MOST_ROUNDS):
        inner = outermost(path) or path[0]
        if inner.position == end:
            return Side("open", inner)
        beyond = [p for p in path if outward(p) > outward(inner) and p.value >= level]
        if beyond:
            outer = min(beyond, key=lambda point: (point.status == "failed", outward(point)))
            limit = _cross(axis, floor, inner, outer, known)
            if limit is None:
                return Side("failed", outermost([*known, *witnesses]) or inner)
            better = outermost([limit, *(p for p in witnesses if outward(p) > outward(limit))])
            if not (better := better or _challenge(axis, limit, level, witnesses)):
                held_by, arbitrary = holders(axis, origin, limit)
                return Side("open" if arbitrary else "closed", limit, held_by)
            inner = better
        elif walked:  # a derived quantity at the end of its range, or a walk that gave out
            last = max(path, key=outward)
            return Side("open" if axis.quantity or last.position == end else "failed", last)
        state = Walk.begin(axis, inner, side)
        for _ in walk(axis, state, floor):
            pass
        known += state.points
        path, walked = state.points, state.tries <= MOST_STEPS
    return Side("failed", inner)


def _challenge(axis: Axis, limit: Point, level: float, witnesses: Sequence[Point]) -> Point | None:
    """A fit at the limit that is better than the limit's own, from a start unlike it."""
    spacing = min(THRESHOLD / max(abs(limit.slope), 1e-9), axis.width(limit.x))
    for start in _unlike(axis, limit, level, witnesses):
        again = axis.refit(limit.position, start, spacing, limit.slope, budget=60)
        at_limit = again.value + limit.slope * (limit.position - again.position)
        if max(again.value, at_limit) < min(level, limit.value) - BETTER:
            return again
    return None


def _cross(
    axis: Axis, floor: float, inner: Point, outer: Point, known: list[Point]
) -> Point | None:
    """Where the profile meets the threshold, by false position and, if that sticks, bisection.

    Returns a point under the threshold if the outer point was a bad refit, and None if the profile
    cannot be followed up to the threshold.
    """

    def height(point: Point) -> float:  # linear in the position for a parabola
        return math.sqrt(max(point.value - floor, 0) / THRESHOLD) - 1

    def between(share: float) -> Point:
        gap, follow = outer.position - inner.position, share * (outer.status != "failed")
        start = inner.x + follow * (abs(repeats) < 2) * (outer.x - inner.x)
        slope = inner.slope + follow * (outer.slope - inner.slope)
        return tight.refit(inner.position + share * gap, start, abs(gap), slope, budget=600)

    spacing = abs(outer.position - inner.position)
    tight, repeats = axis.tightened(), 0
    for _ in range(16):
        if outer.status == "unresolved":
            return None
        if abs(outer.position - inner.position) < 1e-3 * spacing:
            break
        stuck = abs(repeats) > 1 or outer.status == "failed"
        point = between(0.5 if stuck else height(inner) / (height(inner) - height(outer)))
        if point.status == "failed" and outer.status != "failed":  # look either side of the hole
            around = (between(share) for share in (0.7, 0.3, 0.9, 0.1, 0.98, 0.02))
            point = next((p for p in around if p.status != "failed"), point)
        known.append(point)
        if abs(height(point)) < 2e-4 and point.status == "unfinished":
            point = tight.refit(point.position, point.x, spacing, point.slope, budget=2000)
            return None if point.status == "unresolved" else point
        if abs(height(point)) < 2e-4 and point.status == "converged":
            return point
        if height(point) < 0:
            inner, repeats = point, min(repeats, 0) - 1
        else:
            outer, repeats = point, max(repeats, 0) + 1
    # The bracket has closed on a jump, so its outer end may be a bad refit.
    again = tight.refit(outer.position + (outer.position - inner.position), inner.x, spacing)
    if height(again) < -0.01:
        return again
    return outer if height(outer) < 0.02 else None


def _unlike(axis: Axis, limit: Point, level: float, witnesses: Sequence[Point]) -> list[Array]:
    """Good fits that are as unlike the limit's own, and each other, as can be."""
    ranked = sorted(witnesses, key=lambda point: point.value)
    good = [p.x for i, p in enumerate(ranked) if p.value < level + 2 * THRESHOLD or i < 2]
    if not good:
        return []
    others = np.where(axis.held, 0.0, 1 / axis.problem.widths)
    points = np.array(good)
    nearest = np.linalg.norm((points - limit.x) * others, axis=1)
    chosen: list[Array] = []
    while len(chosen) < CHECKS and nearest.max() > 1:
        chosen.append(points[nearest.argmax()])
        nearest = np.minimum(nearest, np.linalg.norm((points - chosen[-1]) * others, axis=1))
    return chosen


def _pinned(axis: Axis, side: Side, origin: Point) -> tuple[str, ...]:
    """The bounds that ended a flat stretch."""
    if side.point.value <= origin.value + FLAT:
        return ()
    return tuple(compress(axis.problem.names, on_bound(axis.problem, side.point.x) & ~axis.held))
