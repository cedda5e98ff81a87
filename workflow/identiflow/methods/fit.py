"""Fits from many starts, and the estimate that they agree on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.methods import sweep
from identiflow.methods.optimise import Optimum, minimise
from identiflow.problem.problem import Problem

SAME_OPTIMUM = 0.05
"""Fits whose negative log-likelihoods differ by less have reached the same optimum."""
BETTER = 2e-3
"""A refit that gains less has found nothing new."""


def fit(problem: Problem, start: Array) -> Optimum:
    """One bounded fit."""
    correlations = np.array([p.scale == "atanh" for p in problem.free], dtype=bool)
    if correlations.any():
        # Far from the data, a free correlation would explain the misfit away as slow noise.
        start = minimise(problem.linearise, start, problem, correlations, tolerance=1e-2).x
    return minimise(problem.linearise, start, problem, budget=200 + 50 * min(len(start), 20))


def polish(problem: Problem, x: Array) -> Array:
    return minimise(problem.linearise, x, problem, tolerance=1e-9).x


def overtake(problem: Problem, estimate: Array, fits: Sequence[tuple[Array, float]]) -> Array:
    """The estimate or, if one of these later fits has a lower objective, the optimum near that."""
    lowest, value = min(fits, key=lambda found: found[1], default=(estimate, np.inf))
    if value < problem.objective(estimate) - BETTER:
        return problem.relabel(polish(problem, lowest))
    return estimate


@dataclass(frozen=True)
class Estimate:
    """The best of several fits."""

    likeliest: Array
    """The maximum-likelihood point. `problem.restricted(likeliest)` is what later methods use."""
    x: Array
    """The optimum of that restricted problem, or the truth if the data are the model's own."""
    level: float
    """A fit that ended below this found the optimum."""
    alternatives: Array
    """The fits that ended elsewhere, best first. Profiles start from them too."""


def conclude(problem: Problem, ends: Array, objectives: Array) -> Estimate | None:
    """The estimate, given where each fit ended; None if every one failed."""
    ends = np.array([problem.relabel(x) for x in ends])
    if problem.exact:
        likeliest = x = problem.start
    elif np.isfinite(objectives).any():
        likeliest = polish(problem, ends[np.nanargmin(objectives)])
        x = polish(problem.restricted(likeliest), likeliest)
    else:
        return None
    level = float(problem.objective(likeliest)) + SAME_OPTIMUM
    return Estimate(likeliest, x, level, sweep.distinct(problem, ends, objectives, len(ends)))


def reached(problem: Problem, best: Estimate, ends: Array, objectives: Array) -> int:
    """How many fits found the optimum.

    One that differs only in its noise did: a perfect fit leaves the correlation where it starts.
    """
    count = int(np.sum(objectives < best.level))
    others = ends[np.isfinite(objectives) & (objectives >= best.level)]
    if len(others) and problem.of_noise.any():
        same_noise = np.where(problem.of_noise, best.likeliest, others)
        count += int(np.sum(problem.objective(same_noise) < best.level))
    return count


def fit_from_sweep(
    problem: Problem, guesses: Sequence[Array], rng: np.random.Generator, starts: int, points: int
) -> tuple[Array, Array]:
    """Where fits end, with their objectives, from these guesses and a sweep's best `starts`."""
    fits = [fit(problem, x) for x in [*guesses, *sweep.starts(problem, rng, starts, points)]]
    return np.array([found.x for found in fits]), np.array([found.value for found in fits])


def multistart(
    problem: Problem, rng: np.random.Generator, starts: int = 20, points: int = 1024
) -> Estimate | None:
    """A sweep, its fits and their conclusion, all in this process."""
    return conclude(problem, *fit_from_sweep(problem, [problem.start], rng, starts - 1, points))
