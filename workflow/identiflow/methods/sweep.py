"""The parameter sweep that finds starting points (Ciocanel et al., section 3.3)."""

from collections import defaultdict

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.noise import Noise
from identiflow.problem.problem import Problem

NUMBERS_AT_ONCE = 2_000_000
"""Model outputs held in memory at one time."""


def swept(problem: Problem) -> Mask:
    """The coordinates worth searching. `score` sets the others, or leaves them at their start."""
    direct = {_plain_sd(s.noise) for e in problem.experiments for s in e.series}
    if len(problem.experiments) == 1:
        direct |= {p.name for p in problem.free if p.role == "amplitude"}
    return np.array([p.name not in direct and p.scale != "atanh" for p in problem.free], dtype=bool)


def sample(problem: Problem, count: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube over the bounds, with every other point drawn into the `usual` ranges."""
    strata = rng.permuted(np.tile(np.arange(count), (len(problem.free), 1)), axis=1).T
    unit = (strata + rng.random(strata.shape)) / count
    points = problem.lower + unit * (problem.upper - problem.lower)
    low, high = problem.coordinates(
        np.array([p.usual or (p.lower, p.upper) for p in problem.free]).T
    )
    points[::2] = np.where(low < high, low + unit[::2] * (high - low), points[::2])
    return np.where(swept(problem), points, problem.start)


def score(problem: Problem, points: Array, chosen: Mask) -> tuple[Array, Array]:
    """The points, with amplitude and noise SDs at their best unless `chosen`, and their NLLs."""
    open_to = {name: i for i, name in enumerate(problem.names) if not chosen[i]}
    rows = max(NUMBERS_AT_ONCE // len(problem.observed), 1)
    points = points.copy()
    with np.errstate(all="ignore"):
        nll = [_score(problem, points[i : i + rows], open_to) for i in range(0, len(points), rows)]
    return points, np.fmin(np.concatenate(nll), np.inf)


def _plain_sd(noise: Noise) -> str | None:
    """The parameter that is the whole of this noise's spread, if one is."""
    return noise.sigma if isinstance(noise.sigma, str) and not noise.proportional else None


def _score(problem: Problem, points: Array, open_to: dict[str, int]) -> Array:
    """Scores the points, and sets their open coordinates in place."""
    outputs = [experiment.outputs(values) for experiment, values in problem.each(points)]
    values = problem.natural(points)

    def assign(column: int, best: Array) -> None:
        parameter = problem.free[column]
        best = np.where(np.isfinite(best), best, parameter.value)
        values[:, column] = np.clip(best, parameter.lower, parameter.upper)

    for column in open_to.values():
        if problem.free[column].role == "amplitude" and len(outputs) == 1:
            curves, before = outputs[0], values[:, column].copy()
            assign(column, before * np.vecdot(curves, problem.observed) / np.vecdot(curves, curves))
            curves *= (values[:, column] / before)[:, None]
    spreads, counts = defaultdict(list), defaultdict(list)
    for experiment, predicted in zip(problem.experiments, outputs, strict=True):
        for series in experiment.series:
            if (name := _plain_sd(series.noise)) in open_to and series.counted:
                best = series.noise.family.best_spread(series.observed, predicted[:, series.rows])
                if best is not None:
                    spreads[open_to[name]].append(best)
                    counts[open_to[name]].append(series.counted)
    for column, parts in spreads.items():
        assign(column, np.sqrt(np.average(np.square(parts), axis=0, weights=counts[column])))
    columns = list(open_to.values())
    points[:, columns] = problem.coordinates(values)[:, columns]
    pairs = zip(problem.each(points), outputs, strict=True)
    return np.sum([e.nll(y, values, restricted=False) for (e, values), y in pairs], axis=0)


def distinct(problem: Problem, points: Array, nll: Array, count: int) -> Array:
    """Up to `count` of the best points, no two alike, best first."""
    order = np.argsort(nll, kind="stable")[: 20 * count]
    points = points[order[np.isfinite(nll[order])]]
    unit = (points / (problem.upper - problem.lower))[:, swept(problem)]
    nearest = np.full(len(points), np.inf)
    chosen: list[int] = []
    while len(chosen) < count and nearest.max(initial=0) > 0:
        apart = nearest > 0.1
        chosen.append(int(np.argmax(apart if apart.any() else nearest)))
        nearest = np.minimum(nearest, np.abs(unit - unit[chosen[-1]]).max(axis=1, initial=0))
    return points[chosen]


def starts(problem: Problem, rng: np.random.Generator, count: int, points: int) -> Array:
    """The best distinct points of a whole sweep, made in this process."""
    return distinct(problem, *score(problem, sample(problem, points, rng), swept(problem)), count)
