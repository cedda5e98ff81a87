"""Tries negative values for parameters that are positive only because their first guess was."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, islice
from statistics import NormalDist

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.fit import fit
from identiflow.problem.problem import Problem
from identiflow.problem.ranges import LINEAR_RANGE, with_bounds

LEVEL = 0.025
"""How often a study may take the other sign by chance, when the true values are 0."""
MOST_PATTERNS = 30
"""Of signs, that are tried for a fit that misses the data."""
FARTHEST = 1e6
"""A negative value is first looked for within this factor of the guess."""
FEWEST_LEVELS = 3
"""A term's shape shows in at least this many different predictions. Fewer could be chance."""
NUDGE = 0.1
"""The other parameters are changed by about this share, to see whether that shape changes too."""
SAME_SHIFT = 1e-6
"""Shifts that differ by a smaller share are the same but for rounding."""


def other_sign(
    problem: Problem, best: Array, vanishing: Collection[str], misses: bool
) -> tuple[Problem, Array] | None:
    """The problem in which some parameters may be negative, if that fits clearly better.

    It comes with the natural values of that fit. The `vanishing` parameters, which could be 0, are
    tried each alone and all together. If the fit `misses` the data, they are also tried along with
    others, since signs may have to change together, as those of b and k do in a + b·exp(kt).
    An intercept or a slope that could be 0 needs no better fit.
    """
    signed = [i for i, p in enumerate(problem.free) if p.either_sign]
    near = tuple(i for i in signed if problem.names[i] in vanishing)
    trials: list[Sequence[int]] = [*((i,) for i in near), *[near] * (len(near) > 1)]
    if misses and near:
        patterns = (chosen for size in (1, 2, 3) for chosen in combinations(signed, size))
        trials = list(dict.fromkeys([*trials, *islice(patterns, MOST_PATTERNS)]))
    values, guesses = problem.natural(best), problem.natural(problem.start)
    sizes = np.maximum(guesses, _visible_change(problem, best, guesses))
    floor, chosen, surplus = float(problem.objective(best)), None, 0.0
    for columns in trials:
        flipped = np.isin(np.arange(len(values)), columns)
        trial = _around_zero(problem, {i: max(sizes[i], values[i]) for i in columns})
        pairs = ((values, values), (guesses, values), (guesses, guesses))
        starts = [np.where(flipped, -own, rest) for own, rest in pairs]
        end = min((fit(trial, trial.coordinates(start)) for start in starts), key=lambda f: f.value)
        found = trial.natural(end.x)
        negative = [i for i in columns if found[i] < 0]
        beyond_chance = floor - end.value - _by_chance(problem, len(negative), len(trials))
        if negative and beyond_chance > surplus:
            kept = _around_zero(problem, {i: -found[i] for i in negative})
            lower, upper = kept.natural(np.array([kept.lower, kept.upper]))
            chosen, surplus = (kept, np.clip(found, lower, upper)), beyond_chance
    if not chosen and (free := terms(problem, best, [problem.names[i] for i in near])):
        return _around_zero(problem, {i: sizes[i] for i in map(problem.names.index, free)}), values
    return chosen


def terms(problem: Problem, x: Array, names: Collection[str]) -> list[str]:
    """Those of these parameters that only add a term of fixed shape, as in a regression.

    An intercept or a slope may well be a little below 0, where the data cannot show that clearly.
    To keep it positive would then make the other intervals too narrow. A constant is left positive
    under noise that needs positive predictions, where it is a background.
    """
    if not names:
        return []
    values, guesses, found = problem.values(x), problem.values(problem.start), []
    elsewhere = values | {
        name: values[name] + NUDGE * (values[name] + guesses[name]) for name in problem.names
    }
    positive = any(s.noise.distribution.positive for e in problem.experiments for s in e.series)

    def shift(name: str, step: float, origin: Mapping[str, float] = values) -> Array:
        moved = {**origin, name: origin[name] + step}
        return np.asarray(problem.simulate(moved) - problem.simulate(origin))

    with np.errstate(all="ignore"):
        for name in names:
            step = (
                guesses[name] * np.ptp(problem.observed) / np.abs(shift(name, guesses[name])).max()
            )
            if not 0 < step < math.inf:
                continue
            once, twice = shift(name, step), shift(name, 2 * step)
            levels = np.unique((problem.simulate(values) + once)[once != 0])
            if len(levels) < FEWEST_LEVELS or not _alike(twice, 2 * once):
                continue
            if _alike(once[once != 0], once[once != 0].mean()):
                found += [name] * (not positive)
            else:
                other = shift(name, step, elsewhere)
                found += [name] * _alike(other * (once @ once) / (other @ once), once)
    return found


def _alike(one: Array, other: Array) -> bool:
    return bool(np.abs(one - other).max() <= SAME_SHIFT * np.abs(other).max())


def clearly_negative(problem: Problem, best: Array, names: Collection[str]) -> bool:
    """Whether the best fit beats any in which these parameters are 0 or more, beyond chance."""
    positive = with_bounds(
        problem, {p.name: (0.0, p.upper) for p in problem.free if p.name in names}
    )
    end = fit(positive, np.clip(best, positive.lower, positive.upper))
    return not end.value - float(problem.objective(best)) < _by_chance(problem, len(names), 1)


def found_negative(problem: Problem, best: Array, signed: Sequence[str]) -> list[str]:
    """Those of the parameters that were given either sign because a negative value fits better."""
    free, values = terms(problem, best, signed), problem.values(best)
    return [
        name
        for name in signed
        if name not in free or (values[name] < 0 and clearly_negative(problem, best, [name]))
    ]


def _around_zero(problem: Problem, sizes: Mapping[int, float]) -> Problem:
    reaches = {problem.names[i]: float(LINEAR_RANGE * size) for i, size in sizes.items()}
    return with_bounds(problem, {name: (-reach, reach) for name, reach in reaches.items()})


def _visible_change(problem: Problem, x: Array, guesses: Array) -> Array:
    """For a parameter on a log scale, the change in its value that the data could just see."""
    with np.errstate(all="ignore"):
        change = problem.natural(x) / np.sqrt(problem.linearise(x).curvature.diagonal())
    return np.fmin(change, FARTHEST * guesses)


def _by_chance(problem: Problem, signs: int, trials: int) -> float:
    """The gain in log-likelihood that freeing this many signs can give, in the best trial."""
    gain = signs * NormalDist().inv_cdf(1 - LEVEL / trials) ** 2 / 2
    if not problem.of_noise.any():
        return gain
    # With the noise estimated from few points, gains are larger by this factor (Bartlett 1937).
    points = len(problem.observed)
    spare = points - int((~problem.of_noise).sum()) - 0.5
    return gain * points / spare if spare > 0 else math.inf
