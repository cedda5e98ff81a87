"""One independent search: it restarts from its own best fits, and never sees another's."""

from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.methods import sweep
from identiflow.methods.optimise import Optimum
from identiflow.methods.search.descent import ROUGH, STEPS, Descent
from identiflow.methods.search.fits import SAME_OPTIMUM, Fits
from identiflow.methods.search.restarts import Restarts
from identiflow.problem.exploring import readouts
from identiflow.problem.problem import Problem

PARENTS = 6
"""Restarts are made from this many of the best optima. Each is used half as often as the last."""
KEPT = 12
"""The fits that a search hands on."""
SURVIVALS = 4
"""A best fit that has outlasted this many restarts is worth finishing with the model itself."""
STUCK, POOR = 30, 2.0
"""If one outlasts this many, with squared residuals this many times too large, it is a trap."""


@dataclass(frozen=True)
class Progress:
    fits: Fits
    """Best first. Empty if the model failed wherever it was tried."""
    evaluations: int


def explore(problem: Problem, known: Fits, evaluations: int, rng: np.random.Generator) -> Progress:
    """Goes on from the `known` fits for about this many evaluations. It keeps the best of them."""
    descent = Descent(problem)
    movable = sweep.swept(problem) & ~readouts(problem) & ~problem.of_noise
    known = known.ranked()
    rough = [descent.rough(x, known.lowest) for x in known.ends[:PARENTS]]
    parents, finished = _parents(rough), known
    while not parents and descent.evaluations < evaluations:
        parents = _parents([descent.rough(sweep.sample(problem, 2, rng)[1])])
    if not parents:
        return Progress(known, descent.evaluations)

    def finish(best: Optimum) -> Optimum:
        nonlocal finished
        best = descent.fine(best.x, 2 * STEPS)
        finished += Fits.of([best])
        return best

    survived, temperature = 0, _temperature(problem, parents[0].x)
    while descent.evaluations < evaluations:
        restarts = Restarts(descent, rng, movable, temperature)
        way = restarts.choose()
        rank = min(rng.geometric(0.5), len(parents)) - 1
        rival = parents[-1 if way == restarts.afresh else rank]
        # While the fit is poor, its last decimals are not worth having.
        found = descent.rough(way(parents[rank]), rival.value, ROUGH * temperature**1.5)
        survived += 1
        if found.value < parents[0].value - SAME_OPTIMUM * temperature:
            survived, temperature = 0, _temperature(problem, found.x)
        rough.append(found)
        parents = _parents([*parents, found])
        if survived == SURVIVALS:
            parents = _parents([finish(parents[0]), *parents[1:]]) or parents
        if survived >= STUCK and temperature > POOR:
            parents = _parents([descent.rough(restarts.afresh(parents[0]))]) or parents
            survived, temperature = 0, _temperature(problem, parents[0].x)
    if parents[0].value < finished.lowest - ROUGH:
        finish(parents[0])
    finished += Fits.at(problem, Fits.of([*rough, *parents]).varied(problem, KEPT).ends)
    return Progress(finished.varied(problem, KEPT), descent.evaluations)


def _parents(fits: list[Optimum]) -> list[Optimum]:
    """The best fits of distinct values. The later of two equals stays, to move along a plateau."""
    chosen: list[Optimum] = []
    for found in fits:
        alike = [other for other in chosen if abs(other.value - found.value) < 2 * SAME_OPTIMUM]
        if np.isfinite(found.value) and all(found.value < o.value + 10 * ROUGH for o in alike):
            chosen = [*(o for o in chosen if not any(o is twin for twin in alike)), found]
    return sorted(chosen, key=lambda found: found.value)[:PARENTS]


def _temperature(problem: Problem, x: Array) -> float:
    """The mean square of the standardised residuals, or 1 if that is more."""
    with np.errstate(all="ignore"):
        residuals = [at.standard for e, values in problem.each(x) for at in e.errors(values)]
        return float(np.fmax(np.mean(np.concatenate(residuals) ** 2), 1.0))
