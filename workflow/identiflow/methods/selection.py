"""Choosing among models by AICc and BIC, or finding that the data cannot choose."""

import math
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.problem import Problem

MARGIN = 6.0
"""A model this far behind the best is e³, or 20 times, less likely."""


def criteria(nll: float, parameters: int, points: int) -> tuple[float, float]:
    """AICc (Hurvich and Tsai 1989), which is infinite if no point is to spare, and BIC."""
    spare = points - parameters - 1
    aicc = 2 * nll + 2 * parameters * points / spare if spare > 0 else math.inf
    return aicc, 2 * nll + parameters * math.log(points)


def parameter_count(problem: Problem) -> int:
    """The free parameters, without any that the observed part of the model never uses."""
    # Chosen noise with a constant and a proportional part has had their ratio fitted too.
    every = (series for experiment in problem.experiments for series in experiment.series)
    ratios = {s.name for s in every if s.noise.chosen and s.noise.proportional and s.noise.sigma}
    return len(problem.used) + len(ratios)


def criteria_of(problem: Problem, likeliest: Array) -> tuple[float, float]:
    """Those of a problem, from its maximum-likelihood point."""
    nll = float(problem.nll(problem.values(likeliest)))
    return criteria(nll, parameter_count(problem), len(problem.observed))


@dataclass(frozen=True)
class Ranking:
    behind: Array
    """(criterion, model): how far each lies above the best, summed over the curves."""
    contenders: Mask
    """The models that the data leave standing. With more than one, they cannot choose."""


def rank(scores: Array, extends: Mask | None = None) -> Ranking:
    """From scores (curve, criterion, model), with AICc first.

    `extends` says which model (row) extends which (column). Omitted: each extends those before it.
    A model stands if either criterion puts it near the best. With many curves, near also means
    within two standard errors, going by how the curves disagree. An extension that does no better
    than a model which stands adds nothing, however near it comes, and is dropped.
    """
    totals = scores.sum(axis=0)
    usable = np.isfinite(totals).all(axis=0)
    if not usable.any():
        return Ranking(np.full(totals.shape, np.nan), usable)
    totals, scores = np.where(usable, totals, np.inf), np.where(usable, scores, 0.0)
    behind = totals - totals.min(axis=1, keepdims=True)
    gaps = scores - np.take_along_axis(scores, totals.argmin(axis=1)[None, :, None], axis=2)
    error = gaps.std(axis=0, ddof=1) * math.sqrt(len(gaps)) if len(gaps) > 1 else 0.0
    near = (behind < np.maximum(MARGIN, 2 * error)).any(axis=0)
    extends = np.tri(len(near), k=-1, dtype=bool) if extends is None else extends
    outdone = (extends & near & (totals[0] <= totals[0][:, None])).any(axis=1)
    return Ranking(np.where(usable, behind, np.nan), near & ~outdone)
