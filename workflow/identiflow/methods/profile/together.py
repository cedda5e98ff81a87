"""Makes all of a problem's profiles agree with every fit that any of them has met."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.fit import Estimate, overtake, resume, with_noise_of
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.gaps import without_fits
from identiflow.methods.profile.limits import Profile, Side, along, limits
from identiflow.methods.profile.scout import scout
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem

MUCH_BETTER = 0.5
"""A fit that gains this much may lie in another valley, with other solutions and another REML
term, so the profiles are made anew. After a smaller gain, only their limits are."""
MOST_PASSES, MOST_RESTARTS = 4, 6
MARGIN = 0.02
"""A fit refutes a limit only if it lies this far under the threshold, which moves it by 0.5%."""


@dataclass(frozen=True)
class Profiled:
    """The profiles of one problem."""

    axes: Sequence[Axis]
    profiles: Sequence[Profile]
    best: Array
    fits: Fits
    """All that were met."""


def fits_of(problem: Problem, points: Sequence[Point]) -> Fits:
    """The points that did not fail, with any twins in their usual order."""
    ends = np.reshape([point.x for point in points], (-1, len(problem.free)))
    return Fits(ends, np.array([point.value for point in points])).ranked().relabelled(problem)


def seen_from(axis: Axis, fits: Fits) -> list[Point]:
    """The fits as points of this axis. The profile at each is no higher than its value."""
    rows = zip(axis.positions(fits.ends), fits.ends, fits.objectives.tolist(), strict=True)
    return [Point(*row) for row in rows if math.isfinite(row[0])]


def reconcile(given: Profiled, unless_below: float = -math.inf) -> Profiled:
    """Redoes each profile that a better fit has overtaken, or that leaves out a good one.

    It stops short on meeting a fit under `unless_below`, after which all must be made anew.
    """
    axes, profiles, fits, best = given.axes, list(given.profiles), given.fits, given.best
    problem, better = axes[0].problem, axes[0].better
    for passes in range(MOST_PASSES + 1):
        best = overtake(problem, best, fits)
        floor, margin = float(problem.objective(best)), max(2 * better, MARGIN)
        good = (
            Fits(best[None], np.array([floor])) + fits[fits.objectives < floor + THRESHOLD - margin]
        )
        redone = False
        for i, (axis, profile) in enumerate(zip(axes, profiles, strict=True)):
            seen = seen_from(axis, good)
            if not seen or (amended := _amended(axis, profile, seen, margin / 2)) is profile:
                continue
            # A second search of a failed profile would be as slow as the first, and fail again.
            if profile.verdict == "failed" or passes == MOST_PASSES:
                profiles[i] = amended
            else:
                profiles[i] = limits(axis, best, profile.grid, profile.met, seen_from(axis, fits))
                fits += fits_of(problem, profiles[i].met)
                redone = True
                if fits.lowest < unless_below:
                    return Profiled(axes, [], best, fits)
        if not redone:
            break
    return Profiled(axes, profiles, best, fits)


def _amended(axis: Axis, profile: Profile, good: Sequence[Point], slack: float) -> Profile:
    """The profile without any claim that these good fits, the best first, refute.

    It is the same object if they refute none.
    """
    overtaken = profile.best.value > good[0].value + slack
    sides = [profile.lower, profile.upper]
    for i, sign in enumerate((-1, 1)):
        far = good[int(np.argmax([sign * point.position for point in good]))]
        beyond = sign * (far.position - sides[i].point.position) > 1e-9 * axis.width(far.x)
        if overtaken or (beyond and (sides[i].state == "closed" or profile.verdict == "failed")):
            sides[i] = Side("failed", far)
    gaps = without_fits(profile.gaps, [point.position for point in good])
    if sides[0] is profile.lower and sides[1] is profile.upper:
        return profile if len(gaps) == len(profile.gaps) else replace(profile, gaps=gaps)
    best = good[0] if overtaken else profile.best
    return replace(profile, verdict="failed", lower=sides[0], upper=sides[1], best=best, gaps=gaps)


def profile_all(
    axes: Sequence[Axis], estimate: Array, others: Array, points: int, until: float = math.inf
) -> Profiled:
    """The profiles of one problem, in this process, once they agree.

    It gives no profiles if a scout finds a fit that is better by `until`.
    """
    problem, trails = axes[0].problem, []
    fits, level = Fits.at(problem, others), float(problem.objective(estimate)) - until
    for axis in axes:
        trails.append(scout(axis, estimate, others, until=until))
        fits += fits_of(problem, trails[-1])
        if fits.lowest < level:
            return Profiled(axes, [], estimate, fits)
    best, profiles = overtake(problem, estimate, fits), []
    for axis, trail in zip(axes, trails, strict=True):
        profiles.append(along(axis, best, trail, seen_from(axis, fits), points))
        fits += fits_of(problem, profiles[-1].met)
        if fits.lowest < level:
            return Profiled(axes, [], estimate, fits)
    return reconcile(Profiled(axes, profiles, best, fits), level)


def redo(
    problem: Problem,
    axes: Sequence[Axis],
    better: Array,
    earlier: Array,
    points: int,
    rng: np.random.Generator,
) -> tuple[Estimate, Profiled]:
    """Searches on from a much better fit than the `earlier` ones, and makes every profile anew.

    `problem` is without its REML term, which is built again at the new optimum.
    """
    for restarts in count():
        before, estimate = Fits.at(problem, earlier).lowest, resume(problem, better, earlier, rng)
        # If only the REML term favours the other valley, searching again would not settle it.
        until = MUCH_BETTER if restarts < MOST_RESTARTS and estimate.level < before else math.inf
        restricted, earlier = problem.restricted(estimate.likeliest), estimate.alternatives
        others = with_noise_of(restricted, estimate.x, np.vstack([earlier, better]))
        axes = [axis.of(restricted) for axis in axes]
        if (profiled := profile_all(axes, estimate.x, others, points, until)).profiles:
            break
        better = profiled.fits.ranked().ends[0]
    return estimate, profiled
