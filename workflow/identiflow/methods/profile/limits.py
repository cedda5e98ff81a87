"""Finds and checks a profile's 95% limits, and gives its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Literal

from identiflow.arrays import Array
from identiflow.methods.bounds import on_bound
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.crossing import cross, jump_past, searched, under_rivals, unlike
from identiflow.methods.profile.gaps import Gap, find_gaps, without_fits
from identiflow.methods.profile.holding import beside_wall, holders, leaves_data_unchanged
from identiflow.methods.profile.scout import (
    MOST_STEPS,
    Walk,
    fit_grid_point,
    grid_point,
    out_of_digits,
    scout,
    walk,
    witness,
)

Verdict = Literal["identifiable", "practically_unidentifiable", "flat", "failed"]

FLAT = 1e-4
"""A profile that rises less has not risen."""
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
    gaps: Sequence[Gap] = ()
    """The stretches between the two sides in which nothing fits."""
    met: Sequence[Point] = ()
    """Every fit that was made on the way."""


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
    if not (grid or trail):  # the quantity is infinite or undefined at the estimate
        return Profile("failed", Side("failed", origin), Side("failed", origin), origin, [])
    grid = _repair(axis, list(grid))
    known = [origin, *grid, *trail]
    witnesses = [p for p in witnesses if math.isfinite(p.position)]
    for _ in range(MOST_ROUNDS):
        sides = [find_side(axis, side, origin, known, witnesses) for side in (-1, 1)]
        ends = sides[0].point, sides[1].point
        gaps = find_gaps(axis, origin, ends, known, witnesses)
        lowest = min(known, key=lambda point: point.value)
        if lowest.value > origin.value - axis.better:
            break
        better = minimise(
            problem.linearise, lowest.x, problem, tolerance=axis.fitted_for("limit").tolerance
        )
        origin = witness(axis, better.x)
        known.append(origin)
    grid = _redraw(axis, grid, known, sides, gaps)
    gaps = without_fits(
        gaps, [p.position for p in grid if p.value < origin.value + THRESHOLD - axis.better]
    )
    risen = [side for side in sides if side.point.value > origin.value + FLAT]
    if any(side.state == "failed" for side in sides):
        verdict: Verdict = "failed"
    elif all(p.value < origin.value + FLAT or p.status == "failed" for p in known) or (
        all(leaves_data_unchanged(axis, p.x) for p in [origin, *(side.point for side in risen)])
        and not any(beside_wall(axis, side.point.x) for side in sides if side.state == "closed")
    ):
        verdict = "flat"
        sides = [Side("open", s.point, s.held_by or _pinned(axis, s, origin)) for s in sides]
    elif all(side.state == "closed" for side in sides):
        verdict = "identifiable"
    else:
        verdict = "practically_unidentifiable"
    return Profile(verdict, sides[0], sides[1], origin, grid, gaps, [*known, *grid])


def profile(
    axis: Axis, estimate: Array, alternatives: Sequence[Array] | Array = (), points: int = 0
) -> Profile:
    """A scout, its grid and its limits, all in this process."""
    trail = scout(axis, estimate, alternatives)
    return along(axis, estimate, trail, [witness(axis, x) for x in alternatives], points)


def along(
    axis: Axis, estimate: Array, trail: Sequence[Point], witnesses: Sequence[Point], points: int
) -> Profile:
    """The grid and the limits that follow from a scout's trail."""
    grid = [fit_grid_point(axis, grid_point(trail, i, points)) for i in range(points) if trail]
    return limits(axis, estimate, grid, trail, witnesses)


def _repair(axis: Axis, grid: list[Point]) -> list[Point]:
    """Refits each point that stands higher than its neighbour's solution and slope predict."""
    if out_of_digits(grid):
        return grid
    axis, order = axis.fitted_for("grid"), list(range(len(grid)))
    slack = max(axis.better, 25 * axis.tolerance * axis.sloppy)
    for run in (order, order[::-1]):
        for source, target in pairwise(run):
            near, point = grid[source], grid[target]
            gap = point.position - near.position
            smooth = near.value + max(near.slope * gap, point.slope * gap)
            if gap and near.status != "failed" and point.value > smooth + slack:
                again = axis.refit(point.position, near.x, abs(gap), near.slope, goal=point.value)
                if again.value < point.value - axis.tolerance:
                    grid[target] = again
    return grid


def _redraw(
    axis: Axis, grid: list[Point], known: list[Point], sides: list[Side], gaps: Sequence[Gap]
) -> list[Point]:
    """The grid, laid anew if the limits turned out to lie beyond it or under it.

    Gaps bring more valleys to show, so they call for a new grid too.
    """
    low, high = (side.point.position for side in sides)
    ceiling = max(side.point.value for side in sides) + axis.better
    inside = [p for p in grid if low < p.position < high]
    margin = 1e-3 * (high - low)
    spanned = not grid or grid[0].position - margin <= low <= high <= grid[-1].position + margin
    edges_fit = all(p.value < ceiling or p.status == "failed" for p in inside[:1] + inside[-1:])
    if spanned and edges_fit and not gaps:
        return grid
    rejected = [(-math.inf, low), *gaps, (high, math.inf)]
    kept = [p for p in known if p.value < ceiling or any(a < p.position < b for a, b in rejected)]
    trail = sorted({p.position: p for p in kept}.values(), key=lambda point: point.position)
    redrawn = [fit_grid_point(axis, grid_point(trail, i, len(grid))) for i in range(len(grid))]
    return _repair(axis, redrawn)


def find_side(
    axis: Axis, side: int, origin: Point, known: list[Point], witnesses: Sequence[Point]
) -> Side:
    """One end of the interval. Adds every point that it fits to `known`."""
    floor, level, end = origin.value, origin.value + THRESHOLD, axis.ends[side > 0]

    def outward(point: Point) -> float:
        return side * point.position

    def outermost(points: Sequence[Point]) -> Point | None:
        return max((p for p in points if p.value < level - axis.better), key=outward, default=None)

    # Only points that continue from `inner` can show where its valley ends.
    path, walked = known, False
    for _ in range(MOST_ROUNDS):
        inner = outermost(path) or path[0]
        if inner.position == end:
            return Side("open", inner)
        beyond = [p for p in path if outward(p) > outward(inner) and p.value >= level]
        if beyond:
            outer = min(beyond, key=lambda point: (point.status == "failed", outward(point)))
            if limit := cross(axis, floor, inner, outer, known):
                rejected = limit
            else:
                last = outermost([*known, *witnesses]) or inner
                past = [p for p in known if outward(p) > outward(last) and p.value >= level]
                if not (past and (jump := jump_past(axis, last, min(past, key=outward), level))):
                    return Side("failed", last)
                limit, rejected = jump
            better = outermost([rejected, *(p for p in witnesses if outward(p) > outward(limit))])
            if not (better := better or _challenge(axis, rejected, level, witnesses)):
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
    axis = axis.fitted_for("check")
    for start in (*under_rivals(axis, limit, spacing), *unlike(axis, limit, level, witnesses)):
        again = axis.refit(limit.position, start, spacing, limit.slope, budget=60, goal=level)
        at_limit = again.value + limit.slope * (limit.position - again.position)
        if max(again.value, at_limit) < min(level, limit.value) - axis.better:
            return again
    if axis.sloppy and (found := searched(axis, limit)) is not None:
        again = axis.refit(limit.position, found, spacing, limit.slope)
        if again.value < min(level, limit.value) - axis.better:
            return again
    return None


def _pinned(axis: Axis, side: Side, origin: Point) -> tuple[str, ...]:
    """The bounds that ended a flat stretch."""
    if side.point.value <= origin.value + FLAT:
        return ()
    return tuple(compress(axis.problem.names, on_bound(axis.problem, side.point.x) & ~axis.held))
