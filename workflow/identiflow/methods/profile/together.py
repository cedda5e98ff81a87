"""Makes all of a problem's profiles agree with every fit that any of them has met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.fit import Estimate, resume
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
    ends = np.array([problem.relabel(point.x) for point in points]).reshape(-1, len(problem.free))
    return Fits(ends, np.array([point.value for point in points])).ranked()


def seen_from(axis: Axis, fits: Fits) -> list[Point]:
    """The fits as points of this axis. The profile at each is no higher than its value."""
    pairs = zip(fits.ends, fits.objectives, strict=True)
    points = [Point(axis.locate(x)[0], x, value) for x, value in pairs]
    return [point for point in points if np.isfinite(point.position)]


def reconcile(given: Profiled) -> Profiled:
    """Redoes each profile that a better fit has overtaken, or that leaves out a good one."""
    axes, profiles, fits, best = given.axes, list(given.profiles), given.fits, given.best
    problem, better = axes[0].problem, axes[0].better
    for passes in range(MOST_PASSES + 1):
        lowest = min((profile.best for profile in profiles), key=lambda point: point.value)
        floor = float(problem.objective(best))
        if lowest.value < floor - better / 2:
            best, floor = problem.relabel(lowest.x), lowest.value
        margin = max(2 * better, 0.02)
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


def redo(
    problem: Problem,
    axes: Sequence[Axis],
    better: Array,
    earlier: Array,
    points: int,
    rng: np.random.Generator,
) -> tuple[Estimate, Profiled]:
    """Searches on from a much better fit than the `earlier` ones, and makes every profile anew.

    `problem` is without its REML term, which is built again at the new optimum. The best of the
    earlier fits comes first.
    """
    for restarts in range(MOST_RESTARTS + 1):
        estimate, before = resume(problem, better, earlier, rng), problem.objective(earlier[0])
        # If only the REML term favours the other valley, searching again would not settle it.
        may_restart = restarts < MOST_RESTARTS and estimate.level < before
        restricted = problem.restricted(estimate.likeliest)
        axes, earlier = [axis.of(restricted) for axis in axes], estimate.alternatives
        others = with_noise_of(restricted, estimate.x, earlier)
        until = MUCH_BETTER if may_restart else np.inf
        level = float(restricted.objective(estimate.x)) - until
        with np.errstate(all="ignore"):
            fits = Fits(others, restricted.objective(others))
        trails = []
        for axis in axes:
            trails.append(scout(axis, estimate.x, others, until=until))
            fits += fits_of(restricted, trails[-1])
            if fits.lowest < level:
                break
        else:
            profiles = [
                along(axis, estimate.x, trail, seen_from(axis, fits), points)
                for axis, trail in zip(axes, trails, strict=True)
            ]
            fits += fits_of(restricted, [point for profile in profiles for point in profile.met])
            if fits.lowest >= level:
                break
        better = fits.ranked().ends[0]
    return estimate, reconcile(Profiled(axes, profiles, estimate.x, fits))


def with_noise_of(restricted: Problem, x: Array, others: Array) -> Array:
    """Fits of the problem without its REML term, given the noise that the term leads to."""
    if any(s.restriction for e in restricted.experiments for s in e.series):
        return np.where(restricted.of_noise, x, others)
    return others
