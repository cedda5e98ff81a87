"""Moves default bounds out of the way, so that a first guess never shapes the answer.

A default bound is harmless once the profile has risen before it, or has levelled off, so that the
bound looks like 0 or infinity to the data. Any limit that rests on a bound implies that the bounded
parameter's own profile gets there. So it is enough to follow each parameter past its bounds.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.adequacy import misfit
from identiflow.methods.bounds import on_bound
from identiflow.methods.fisher import Spectrum, relative_steps
from identiflow.methods.fit import Estimate, fit
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.scout import CEILING, scout
from identiflow.methods.signs import other_sign
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import with_bounds

Search = Callable[[Problem, Sequence[Array]], Estimate | None]
"""The search for a problem's best fit, which also starts from the given points."""

BEYOND = 1e3
"""In each round, a profile is followed past its bounds by this factor."""
MARGIN = 10.0
"""A bound that moves goes this factor past the farthest value that matters."""
LEVEL = 0.01
"""A profile that changes by less has levelled off. So small a change moves a limit by 0.3%."""
ROUNDING = 1e-9
"""A profile's slope can be this large from rounding alone."""
MOST_ROUNDS = 8
MOST_RELEASED = 4
"""Of the fits that ended on a default bound, this many of the best go on beyond it."""
FAR = 20.0
"""A well-determined parameter this many SDs from its bounds is not followed."""
WELL_DETERMINED = 0.1
"""An SD under this many bold steps leaves the profile close to a parabola."""


def settle(
    problem: Problem, best: Estimate, search: Search, signs: bool = True
) -> tuple[Problem, Estimate]:
    """The problem with bounds that shape neither its fit nor its limits, and its estimate.

    Without `signs`, no parameter that is positive is let become negative.
    """
    for _ in range(MOST_ROUNDS):
        wide = with_bounds(problem, {p.name: _beyond(p) for p in problem.free})
        if wide is problem:
            break
        restricted = wide.restricted(best.likeliest)
        loose = _loose(problem, restricted, best.x)
        trails = {name: scout(Axis(restricted, name), best.x) for name in loose}
        telling = [p for name in loose for p in _telling(wide, name, trails[name], best.x)]
        escaped = _escaped(problem, wide, best)
        points = np.array([best.x, *escaped, *(p.x for p in telling)])
        changed, values = _spanning(problem, wide.natural(points)), restricted.objective(points)
        better = values.min() < values[0] - LEVEL or bool(escaped)
        if changed is not problem and not problem.exact and (better or _misses(problem, best)):
            starts = [best.likeliest, points[values.argmin()], *escaped]
        else:
            problem = changed  # at most some limits lay beyond the bounds, so the fit stands
            if (problem.lower < wide.lower).any() or (problem.upper > wide.upper).any():
                continue  # a profile was still changing where its excursion ended
            vanishing = [name for name, trail in trails.items() if _reaches_lower_end(trail)]
            if problem.exact or not (vanishing and signs):
                break
            signed = other_sign(problem, best.likeliest, vanishing, _misses(problem, best))
            if not signed:
                break
            changed, starts = signed[0], [signed[0].coordinates(signed[1])]
        if not (found := search(changed, starts)):
            break
        problem, best = changed, found
    return problem, best


def _escaped(problem: Problem, wide: Problem, best: Estimate) -> list[Array]:
    """Other good solutions, which the search missed because their fits ran into default bounds."""
    movable, escaped = np.array([p.widest is not None for p in problem.free]), []
    stopped = [x for x in best.alternatives if (on_bound(problem, x) & movable).any()]
    for x in stopped[:MOST_RELEASED]:
        end = fit(wide, x)
        if end.value < min(float(wide.objective(x)) - LEVEL, best.level + CEILING):
            escaped.append(end.x)
    return escaped


def _misses(problem: Problem, best: Estimate) -> bool:
    return bool(misfit(problem.restricted(best.likeliest), best.x))


def _reaches_lower_end(trail: Sequence[Point]) -> bool:
    fitted = [point.value for point in trail if math.isfinite(point.value)]
    return bool(fitted) and fitted[0] < min(fitted) + THRESHOLD


def _beyond(p: Parameter) -> tuple[float, float]:
    if p.widest is None:
        return p.lower, p.upper
    lower = p.lower / BEYOND if p.lower > 0 else p.lower * BEYOND
    return max(lower, min(p.widest[0], p.lower)), min(p.upper * BEYOND, max(p.widest[1], p.upper))


def _loose(problem: Problem, wide: Problem, x: Array) -> list[str]:
    """The parameters whose profiles might reach a default bound, and find something beyond it."""
    movable = np.array([p.widest is not None for p in problem.free])
    with np.errstate(all="ignore"):
        information = wide.information(x)
    if not np.isfinite(information).all():
        return [name for name, moves in zip(problem.names, movable, strict=True) if moves]
    steps = relative_steps(problem, x)
    spectrum = Spectrum.of(information, problem.accuracy, steps)
    sds = np.array([spectrum.sd(axis) for axis in np.eye(len(x))])
    room = np.minimum(x - problem.lower, problem.upper - x)
    confined = (sds < WELL_DETERMINED * problem.widths) & (room > FAR * sds)
    # If it matters to the outputs, and yet others make up for it exactly, its profile is flat.
    flat = np.isinf(sds) & (spectrum.norms * steps > 1) & (room > problem.widths)[movable].all()
    return [problem.names[i] for i in np.flatnonzero(movable & ~confined & ~flat)]


def _telling(wide: Problem, name: str, trail: Sequence[Point], x: Array) -> list[Point]:
    """The points of a profile out to where, on each side, it stops changing.

    A rise that comes from another parameter's meeting the end of its own excursion says nothing.
    """
    column = wide.names.index(name)
    others = np.array([p.widest is not None and p.name != name for p in wide.free])
    others &= ~on_bound(wide, x)
    if not trail:
        return []
    origin, telling = min(trail, key=lambda point: abs(point.position - x[column])), []
    for side in (-1, 1):
        outward = [p for p in trail[::side] if side * (p.position - origin.position) > 0]
        outward, last = [p for p in outward if math.isfinite(p.value)], origin.value
        for point in outward:
            if point.value > last and (on_bound(wide, point.x) & others).any():
                break
            if abs(point.value - last) > LEVEL:
                telling.append(point)
                last = point.value
        else:
            if _gathers_pace(outward, wide.free[column].scale == "linear"):
                telling.append(outward[-1])
    return telling


def _gathers_pace(outward: Sequence[Point], linear: bool) -> bool:
    """Whether a profile that still looks level ends ever steeper, as it does far from the fit."""
    slopes = np.array([p.slope * (abs(p.position) if linear else 1) for p in outward[-4:]])
    if len(slopes) < 4 or (slopes * slopes[-1] < 0).any():
        return False
    sizes = np.abs(slopes)
    return bool((np.diff(sizes) >= 0).all() and sizes[-1] > max(4 * sizes[0], ROUNDING))


def _spanning(problem: Problem, points: Array) -> Problem:
    """The problem with its default bounds moved out to hold these natural points."""
    bounds = {}
    for p, least, most in zip(problem.free, points.min(axis=0), points.max(axis=0), strict=True):
        if p.widest:
            lower, upper = p.lower, p.upper
            if least < lower and not math.isclose(least, lower):
                lower = max(least / MARGIN if least > 0 else least * MARGIN, p.widest[0])
            if most > upper and not math.isclose(most, upper):
                upper = min(most * MARGIN, p.widest[1])
            bounds[p.name] = float(lower), float(upper)
    return with_bounds(problem, bounds)
