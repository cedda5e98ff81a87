"""The joint fit of many curves, starting from their own fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.bounds import on_bound
from identiflow.methods.optimise import minimise
from identiflow.problem.joint import own_name
from identiflow.problem.problem import Problem

TRIALS = 6
"""Values of the shared parameters from which the joint fit starts."""
TRIES = 3
"""A curve's fits from which it is refitted at each of those."""
LOOSE = 0.5
"""A coordinate is loose if its SD is more bold steps than this, or if it lies on a bound."""
FREEDOM = {"model": 0.8, "nuisance": 0.2}
"""The degrees of freedom that a loose parameter adds to the threshold's one. In simulated FRAP
curves, a rate of a site that is absent brings about 0.7, and the edge of a sharp bleach 0.1."""


@dataclass(frozen=True)
class Member:
    """One curve of a joint fit."""

    problem: Problem
    fits: Array
    """Good fits of that curve alone, with the best first."""
    columns: Sequence[int]
    """Where the joint problem has each of its coordinates."""

    @classmethod
    def of(cls, joint: Problem, curve: str, problem: Problem, fits: Array) -> "Member":
        """Its shared parameters take the joint problem's ranges."""
        place = {name: i for i, name in enumerate(joint.names)}
        columns = [place[n if n in place else own_name(n, curve)] for n in problem.names]
        ranges = [joint.free[place[p.name]] if p.name in place else p for p in problem.parameters]
        member = Problem(ranges, problem.experiments)
        rescaled = member.scales.log != problem.scales.log
        return cls(member, np.where(rescaled, problem.natural(fits), fits), columns)


def fit_jointly(joint: Problem, members: Sequence[Member], shared: int) -> tuple[Array, Array]:
    """The ends of several joint fits, best first, and their objectives.

    The first `shared` coordinates are the shared ones. With those held the curves are independent,
    so each can look for its own best valley before all move together.
    """
    ends = []
    for trial in _trials(joint, members, shared):
        start = _settle(joint, members, np.concatenate([trial, joint.start[shared:]]), shared)
        ends.append(minimise(joint.linearise, start, joint, tolerance=1e-3, budget=100))
    ends.sort(key=lambda end: end.value)
    again = _settle(joint, members, ends[0].x, shared, keep=True)
    ends[0] = minimise(joint.linearise, again, joint)
    return np.array([joint.relabel(end.x) for end in ends]), np.array([end.value for end in ends])


def temperature(members: Sequence[Member], x: Array, shared: int) -> float:
    """The factor by which the threshold must grow, for a joint fit at `x`.

    A parameter that a curve leaves loose can follow its noise at some shared values better than at
    others. That tilts every curve's profile the same way, so the tilts add up where noise would
    cancel (Neyman and Scott 1948). For cells with no binding, the plain one-site interval of a
    shared D excludes the truth.
    """
    from scipy.special import chdtri

    freedom = 0.0
    for member in members:
        problem, columns = member.problem, np.array(member.columns)
        own = columns >= shared
        # At a tilted optimum, the parameter that is following the noise can look well determined.
        loose = _loose(problem, x[columns], own) | _loose(problem, member.fits[0], own)
        freedom += sum(FREEDOM.get(problem.free[i].role, 0.0) for i in np.flatnonzero(loose))
    return float(chdtri(1 + freedom * (1 - 1 / len(members)), 0.05) / chdtri(1, 0.05))


def _loose(problem: Problem, x: Array, own: Mask) -> Mask:
    curvature = problem.linearise(x).curvature * np.outer(problem.widths, problem.widths)
    variance = np.linalg.inv(curvature[np.ix_(own, own)] + 0.01 * np.eye(own.sum())).diagonal()
    loose: Mask = own & on_bound(problem, x)
    loose[own] |= variance > LOOSE**2
    return loose


def _trials(joint: Problem, members: Sequence[Member], shared: int) -> list[Array]:
    """The median of the curves' estimates, then those of their fits that are least alike."""
    fits = [m.fits[:TRIES, np.argsort(m.columns)[:shared]] for m in members]
    pool = np.clip(np.concatenate(fits), joint.lower[:shared], joint.upper[:shared])
    trials = [np.clip(np.median([f[0] for f in fits], axis=0), pool.min(axis=0), pool.max(axis=0))]
    nearest = np.full(len(pool), np.inf)
    while len(trials) < TRIALS:
        distance = np.linalg.norm((pool - trials[-1]) / joint.widths[:shared], axis=1)
        nearest = np.minimum(nearest, distance)
        if nearest.max() < 0.5:
            break
        # The farthest of many would be an outlier, which no joint fit comes near.
        apart = np.flatnonzero(nearest >= 0.5)
        trials.append(pool[apart[np.argsort(nearest[apart])[len(apart) // 2]]])
    return trials


def _settle(
    joint: Problem, members: Sequence[Member], x: Array, shared: int, keep: bool = False
) -> Array:
    """Refits each curve alone with the shared coordinates held; with `keep`, from `x` as well."""
    x = x.copy()
    for member in members:
        problem, columns = member.problem, np.array(member.columns)
        held = columns < shared
        distance = np.linalg.norm(((member.fits - x[columns]) / problem.widths)[:, held], axis=1)
        chosen = dict.fromkeys([0, *np.argsort(distance)[: TRIES - 1]])
        starts = [np.where(held, x[columns], member.fits[i]) for i in chosen] + [x[columns]] * keep
        fits = [minimise(problem.linearise, s, problem, held, 1e-3, budget=60) for s in starts]
        x[columns[~held]] = min(fits, key=lambda found: found.value).x[~held]
    return x
