"""Fits from many starts, and the estimate that they agree on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.methods import sweep
from identiflow.methods.optimise import Optimum, minimise
from identiflow.methods.search.descent import first_fit
from identiflow.methods.search.explore import explore
from identiflow.methods.search.fits import Fits, same_optimum
from identiflow.methods.search.rounds import SEARCHES, Search
from identiflow.methods.search.swaps import swapped
from identiflow.problem.problem import Problem

BETTER = 2e-3
"""A refit that gains less has found nothing new."""
MOST_ALTERNATIVES = 48
RESUMED = 40
"""The evaluations, for each parameter, of a search that goes on from a fit found later."""


def fit(problem: Problem, start: Array) -> Optimum:
    """One bounded fit."""
    correlations = np.array([p.scale == "atanh" for p in problem.free], dtype=bool)
    if correlations.any():
        # Far from the data, a free correlation would explain the misfit away as slow noise.
        start = minimise(problem.linearise, start, problem, correlations, tolerance=1e-2).x
    tolerance, budget = max(1e-6, problem.resolution), 200 + 50 * min(len(start), 20)
    return minimise(problem.linearise, start, problem, tolerance=tolerance, budget=budget)


def polish(problem: Problem, x: Array) -> Array:
    return minimise(problem.linearise, x, problem, tolerance=max(1e-9, problem.resolution / 10)).x


def overtake(problem: Problem, estimate: Array, later: Fits) -> Array:
    """The estimate or, if one of the `later` fits has a lower objective, the optimum near that."""
    if later.lowest < problem.objective(estimate) - max(BETTER, 10 * problem.resolution):
        return problem.relabel(polish(problem, later.ranked().ends[0]))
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
    confirmed: bool = False
    """Whether independent searches reached the optimum."""
    reached: int = 0
    """How many of the starts did."""


def conclude(problem: Problem, ends: Array, objectives: Array) -> Estimate | None:
    """The estimate, given where each fit ended; None if every one failed.

    Of fits that are equally good, as when two rates can swap, it comes from the one nearest to
    the given values. So subjects that are fitted one by one settle on the same solution.
    """
    fits = Fits(ends, objectives).relabelled(problem)
    if problem.exact:
        likeliest = x = problem.start
    elif np.isfinite(fits.lowest):
        equals = fits.ends[objectives < fits.lowest + BETTER / 2]
        distances = (equals - problem.start) / problem.widths * ~problem.of_noise
        likeliest = polish(problem, equals[np.linalg.norm(distances, axis=1).argmin()])
        x = polish(problem.restricted(likeliest), likeliest)
    else:
        return None
    level = float(problem.objective(likeliest)) + same_optimum(problem)
    return Estimate(likeliest, x, level, fits.varied(problem, MOST_ALTERNATIVES).ends)


def finish(search: Search, guesses: Sequence[Array] = ()) -> Estimate | None:
    """The estimate from a search, and from guesses that were kept from it, such as the truth."""
    problem = search.problem
    fits = search.fits
    if guesses:
        fits = Fits.of(fit(problem, x) for x in guesses) + fits
    best = _with_swaps(problem, fits)
    if not best:
        return None
    reached = int(search.starts.reaching(problem, best.likeliest, best.level).sum())
    return replace(best, confirmed=search.confirms(best.likeliest, best.level), reached=reached)


def resume(problem: Problem, better: Array, earlier: Array, rng: np.random.Generator) -> Estimate:
    """The estimate after a profile has met a fit that is far better than the `earlier` ones."""
    known = Fits.of([fit(problem, better)])
    fits = explore(problem, known, RESUMED * len(better), rng).fits
    best = _with_swaps(problem, fits + Fits.at(problem, earlier))
    assert best
    return best


def _with_swaps(problem: Problem, fits: Fits) -> Estimate | None:
    if problem.exact:
        fits += swapped(problem, problem.start)
    elif len(ranked := fits.ranked()):
        fits += swapped(problem, ranked.ends[0])
    return conclude(problem, fits.ends, fits.objectives)


def with_noise_of(restricted: Problem, x: Array, others: Array) -> Array:
    """Fits of the problem without its REML term, given the noise that the term leads to."""
    if any(s.restriction for e in restricted.experiments for s in e.series):
        return np.where(restricted.of_noise, x, others)
    return others


def fit_from_sweep(
    problem: Problem, guesses: Sequence[Array], rng: np.random.Generator, starts: int, points: int
) -> tuple[Array, Array]:
    """Where fits end, with their objectives, from these guesses and a sweep's best `starts`."""
    chosen = [*guesses, *sweep.starts(problem, rng, starts, points)]
    fits = Fits.of(first_fit(problem, x) for x in chosen)
    return fits.ends, fits.objectives


def multistart(
    problem: Problem,
    rng: np.random.Generator,
    starts: int = 20,
    points: int = 1024,
    guesses: Sequence[Array] = (),
    evaluations: int | None = None,
) -> Estimate | None:
    """The whole search in this process. It also starts from the problem's values and `guesses`."""
    first = fit_from_sweep(problem, [problem.start, *guesses], rng, starts - 1, points)
    search = Search(problem, Fits(*first), evaluations)
    while share := search.next_share():
        search.rounds.append([search.advance(i, share, rng) for i in range(SEARCHES)])
    return finish(search)
