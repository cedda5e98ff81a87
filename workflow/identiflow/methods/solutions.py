"""The distinct solutions that fit, each with its own estimate and intervals.

Two good fits belong to different solutions if some profile has a ridge between them. A solution's
intervals are those that bounds around it would give: they are measured from its own optimum, and so
hold for someone who knows that it is the right one.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import Profile, Side, along, profile
from identiflow.methods.profile.scout import scout
from identiflow.methods.profile.together import Profiled, fits_of, reconcile, seen_from
from identiflow.methods.search.fits import Fits
from identiflow.methods.search.swaps import APART, MOST_SOLUTIONS, covariance_of

MOST_WORK = 1000
"""Solutions get profiles of their own while solutions × quantities × parameters is at most this."""
LOWEST_RIDGE = 0.05
"""Two optima are distinct solutions if a profile rises this far above both between them."""
MOST_ADDED = 3
"""Parameters that are profiled though nobody asked, only to tell solutions apart."""


@dataclass(frozen=True)
class Solution:
    x: Array
    rise: float
    """Its objective, above the best."""
    profiles: Sequence[Profile]
    """One for each axis. Where it has none of its own, this is the part of the overall profile in
    which it lies."""


def with_solutions(profiled: Profiled, optima: Array) -> tuple[Profiled, list[Solution]]:
    """The overall profiles once they agree with the solutions too, and those, best first.

    `optima` are the other ends of the search, which may differ in parameters without a profile.
    """
    asked, profiled = len(profiled.axes), _with_telling_axes(profiled, optima)
    for _ in range(2):
        if len(solutions := _solutions(profiled)) == 1:
            break
        met = [point for s in solutions for own in s.profiles for point in own.met]
        fits = profiled.fits + fits_of(profiled.axes[0].problem, met)
        before, profiled = profiled, reconcile(replace(profiled, fits=fits))
        if all(old is new for old, new in zip(before.profiles, profiled.profiles, strict=True)):
            break
    profiled = replace(profiled, axes=profiled.axes[:asked], profiles=profiled.profiles[:asked])
    return profiled, [replace(s, profiles=s.profiles[:asked]) for s in solutions]


def _with_telling_axes(profiled: Profiled, optima: Array) -> Profiled:
    """Adds the profiles of parameters that have none, and in which good optima lie far apart."""
    problem, best = profiled.axes[0].problem, profiled.best
    held = np.any([axis.held for axis in profiled.axes], axis=0)
    unprofiled = np.array([p.role == "model" for p in problem.free]) & ~held
    if problem.resolution or not unprofiled.any():
        return profiled
    fits = Fits.at(problem, optima)
    good = fits.ends[fits.objectives < problem.objective(best) + THRESHOLD]
    own, names = covariance_of(problem, problem.linearise(best)).diagonal(), []
    for x in good:
        variance = np.maximum(own, covariance_of(problem, problem.linearise(x)).diagonal())
        distance = unprofiled * np.abs(x - best) / np.sqrt(variance)
        if distance.max() > APART:
            names.append(problem.names[distance.argmax()])
    axes = [Axis(problem, name) for name in dict.fromkeys(names)][:MOST_ADDED]
    added = [along(a, best, scout(a, best, good), seen_from(a, profiled.fits), 0) for a in axes]
    return replace(profiled, axes=[*profiled.axes, *axes], profiles=[*profiled.profiles, *added])


def _solutions(profiled: Profiled) -> list[Solution]:
    groups = _groups(profiled)
    if len(groups) == 1:
        return [Solution(profiled.best, 0.0, profiled.profiles)]
    problem = profiled.axes[0].problem
    work = len(groups) * len(problem.free) * sum(map(_of_interest, profiled.axes))
    floor, solutions = float(problem.objective(profiled.best)), []
    for members in groups:
        profiles = [
            _own(axis, members)
            if work <= MOST_WORK and _of_interest(axis) and whole.verdict != "failed"
            else _part(axis, whole, members[0])
            for axis, whole in zip(profiled.axes, profiled.profiles, strict=True)
        ]
        rise = max(float(problem.objective(members[0])) - floor, 0.0)
        solutions.append(Solution(members[0], rise, profiles))
    return sorted(solutions, key=lambda solution: solution.rise)


def _of_interest(axis: Axis) -> bool:
    """Fits that differ only in the apparatus or the noise are one solution."""
    return bool(axis.quantity) or axis.problem.free[axis.column].role == "model"


def _groups(profiled: Profiled) -> list[Array]:
    """The good fits of each solution, led by its optimum. The best solution comes first."""
    best, first = profiled.best, profiled.axes[0]
    problem, pairs = first.problem, zip(profiled.axes, profiled.profiles, strict=True)
    parted = [(a, cuts) for a, whole in pairs if _of_interest(a) and (cuts := _cuts(a, whole))]
    if not parted:
        return [best[None]]

    def place(x: Array) -> tuple[int, ...]:
        return tuple(bisect(cuts, axis.locate(x)[0]) for axis, cuts in parted)

    fits = profiled.fits.ranked()
    members = defaultdict(list, {place(best): [best]})
    for x in fits.ends[fits.objectives < problem.objective(best) + THRESHOLD - first.better]:
        members[place(x)].append(x)
    groups = [np.array(members.pop(place(best)))]
    for where, own in list(members.items())[: MOST_SOLUTIONS - 1]:
        optimum = minimise(
            problem.linearise, own[0], problem, None, first.fitted_for("limit").tolerance
        )
        # A fit that slides out of its place was only on the flank of another solution.
        if place(x := problem.relabel(optimum.x)) == where:
            groups.append(np.array([x, *own]))
    return groups


def _cuts(axis: Axis, whole: Profile) -> list[float]:
    """Where the profile parts solutions: in each gap or, if it has none, on each lower ridge.

    A bump in the grid of a sloppy or approximate model is more often a poor fit than a ridge.
    """
    if whole.gaps or whole.verdict != "identifiable" or axis.sloppy or axis.problem.resolution:
        return _middles(whole)
    grid = [point for point in whole.grid if point.status == "converged"]
    values, level = [point.value for point in grid], whole.best.value + THRESHOLD
    return [
        grid[i].position
        for i in range(1, len(grid) - 1)
        if values[i - 1] < values[i] >= values[i + 1]
        and max(min(values[:i]), min(values[i + 1 :])) < min(values[i] - LOWEST_RIDGE, level)
    ]


def _middles(whole: Profile) -> list[float]:
    return [(low + high) / 2 for low, high in whole.gaps]


def _own(axis: Axis, members: Array) -> Profile:
    positions = [axis.locate(x)[0] for x in members]
    return profile(axis, members[0], members[[np.argmin(positions), np.argmax(positions)]])


def _part(axis: Axis, whole: Profile, x: Array) -> Profile:
    """The stretch of the overall interval, from one gap to the next, that holds the point."""
    below, lower, upper = bisect(_middles(whole), axis.locate(x)[0]), whole.lower, whole.upper
    if below:
        lower = Side("closed", replace(lower.point, position=whole.gaps[below - 1][1]))
    if below < len(whole.gaps):
        upper = Side("closed", replace(upper.point, position=whole.gaps[below][0]))
    verdict = "identifiable" if lower.state == upper.state == "closed" else whole.verdict
    return Profile(verdict, lower, upper, whole.best, [])
