"""Whether the data end an interval, or another parameter's bound does."""

import math
from itertools import compress

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.bounds import on_arbitrary_bound, on_bound
from identiflow.methods.fisher import EXACT, Spectrum, relative_steps
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.quadratic import solve
from identiflow.methods.walls import CLEARANCE
from identiflow.problem.linearisation import Linearisation

IN_STEP = 0.3
"""A limit follows a bound if a bold step of that moves it by more than this part of its own."""
STAYS = 0.01
"""A limit that such a step moves by less than this part of its own does not rest on the bound."""


def holders(axis: Axis, origin: Point, limit: Point) -> tuple[tuple[str, ...], bool]:
    """The parameters whose bounds put a crossing where it is, and whether one is arbitrary.

    A bound holds it if the two move in step, or if the profile would fall well below the threshold
    without that bound.
    """
    problem, x = axis.problem, limit.x
    pinned = on_bound(problem, x) & ~axis.held
    if not pinned.any() or not limit.slope:
        return (), False
    arbitrary = on_arbitrary_bound(problem, x) & pinned
    with np.errstate(all="ignore"):
        at = problem.linearise(x)
        pull = _pull(axis, x, at, limit.slope)
        # A bound on which the best fit rests too moves the threshold along with the profile.
        shared = pinned & (origin.x == x)
        there = problem.linearise(origin.x) if shared.any() else None
        rest = np.where(shared, _pull(axis, origin.x, there), 0.0) if there else np.zeros(len(x))
        shift = np.abs((pull - rest) / limit.slope)  # d(limit)/d(bound)
        follows = pinned & (shift * problem.widths > IN_STEP * axis.width(x))
        # A linear range may be far wider than the value, which is then the better measure.
        distance = abs(limit.position - origin.position)
        size = max(abs(limit.position), distance)
        own = min(axis.width(x), size) if axis.linear else axis.width(x)
        follows |= arbitrary & (shift * relative_steps(problem, x) > IN_STEP * own)
        if arbitrary.any() and not (follows & arbitrary).any():
            falls = _falls(axis, x, at, pull)
            anyway = _falls(axis, origin.x, there, rest).sum() if there else 0.0
            if falls.sum() - anyway > THRESHOLD / 2:
                # A wall that the bound only rounds off stays where it is, however far it falls.
                moves = shift * relative_steps(problem, x) > STAYS * min(own, distance)
                follows |= (falls > falls.max() / 4) & moves
    follows &= problem.natural(x) != 0  # "none of it" is no caveat
    # Nor is it one that counts scatter no more than Poisson's.
    follows &= ~(problem.of_noise & ~arbitrary & (x <= problem.lower))
    # Nor is the end of what the apparatus can be, such as a perfectly sharp edge.
    follows &= arbitrary | np.array([p.role != "nuisance" for p in problem.free])
    return tuple(compress(problem.names, follows)), bool((follows & arbitrary).any())


def _pull(axis: Axis, x: Array, at: Linearisation, slope: float | None = None) -> Array:
    """The objective's slope against each bound, at a limit with this `slope` or at the optimum.

    A coarsely resolved fit still has slopes in its stiff directions, which one more step removes.
    """
    problem, along = axis.problem, axis.locate(x)[1]
    pull = at.gradient - (slope or 0.0) * along
    if not (problem.resolution or axis.sloppy):
        return pull
    free = ~on_bound(problem, x)
    step, across = (solve(at, free, right, problem.widths, 1.0) for right in (pull, along))
    excess = (along @ step) / (along @ across) if slope and along @ across > 0 else 0.0
    return np.asarray(pull - excess * along - at.curvature @ (step - excess * across))


def _falls(axis: Axis, x: Array, at: Linearisation, pull: Array) -> Array:
    """Each arbitrary bound's share of the profile's fall, if all gave way by about a bold step."""
    problem, along = axis.problem, axis.locate(x)[1]
    released = on_arbitrary_bound(problem, x) & ~axis.held & ~problem.of_noise
    free, pull = ~on_bound(problem, x) | released | axis.held, np.where(released, pull, 0.0)
    step, across = (solve(at, free, right, problem.widths, 1.0) for right in (pull, along))
    if along @ across > 0:  # keep the profiled quantity where it is
        step -= across * (along @ step) / (along @ across)
    return pull * step / 2


def beside_wall(axis: Axis, x: Array) -> bool:
    """Whether the likelihood jumps next to a point. The data then hold it, unseen by any slope."""
    steps = np.diag(CLEARANCE * axis.problem.widths)
    return any(axis.wall(x, x + step) for step in (*steps, *-steps))


def leaves_data_unchanged(axis: Axis, x: Array) -> bool:
    """Whether the quantity can change here without the data seeing it, so only bounds hold it."""
    problem = axis.problem.sharpened()
    if problem.accuracy > EXACT or any(p.informed for p in problem.free):
        return False
    with np.errstate(all="ignore"):
        information = problem.information(x)
    if not np.isfinite(information).all():
        return False
    spectrum = Spectrum.of(information, problem.accuracy, relative_steps(problem, x))
    return spectrum.sd(axis.locate(x)[1]) == math.inf
