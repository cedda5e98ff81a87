"""Rounds a candidate to the formula that will be printed, and checks exactly that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.directions import Directions, Sample
from identiflow.methods.combinations.formula import Formula

MARGIN = 3.0
"""A formula is a candidate if it misses by no more than this many times the error."""
CHECK = 10.0
"""At no fresh point may a formula miss by more than this many times the error."""
MOST_PLAIN = 8
"""The symbols in a formula that is too simple to come within a few per cent by chance."""


@dataclass(frozen=True)
class Combination:
    """A formula that has passed the check."""

    formula: Formula
    miss: float
    """The largest share of its gradient that lay in the null space at a fresh point."""


def rounded(formula: Formula, sample: Sample, plain: bool) -> Formula | None:
    """With the fewest digits that do as well as all of them.

    Enough free constants can mimic any function, so the less exact the sensitivities, the fewer
    are allowed.
    """

    def miss(candidate: Formula) -> float:
        return float(np.sqrt(np.mean((sample.misses(candidate) / sample.error) ** 2)))

    if np.count_nonzero(formula.powers.any(axis=0)) < 2 or not (best := miss(formula)) < CHECK:
        return None
    if plain:
        whole = next(formula.roundings()).tidied(sample.values)
        powers, ones = np.abs(whole.powers), np.all(np.abs(whole.coefficients) == 1)
        simple = ones and not whole.constants and powers.max() <= 2 and powers.sum() <= MOST_PLAIN
        return whole if simple and miss(whole) < MARGIN else None
    for shorter in formula.roundings():
        if miss(shorter) < (max(3 * best, 0.01) if shorter.constants else max(2 * best, MARGIN)):
            allowed = shorter.constants <= -math.log10(np.median(sample.error)) / 2
            return shorter.tidied(sample.values) if allowed else None
    return None


def check(formula: Formula, directions: Directions, curves: Sequence[Array]) -> Combination | None:
    """Tests a formula at points that the search has not seen, and along the subsets' profiles."""
    if not (fresh := directions.fresh):
        return None
    misses = fresh.misses(formula)
    if np.any(misses > CHECK * fresh.error):
        return None
    # Any function of parameters that the null space barely moves would get this far.
    if not np.median(misses / fresh.misses(formula, cancelling=False)) < 0.05:
        return None
    # Only a formula with several terms, or with constants, can be a truncated series. A solver can
    # go astray so far out, so one without constants is forgiven one point.
    series = formula.constants or (len(formula.powers) > 2 and not formula.linear)
    if series and not directions.slack and (far := directions.far):
        failures = np.sum(far.misses(formula) > CHECK * far.error)
        if failures > (0 if formula.constants else 1):
            return None
    if not all(_constant(formula, curve) for curve in curves):
        return None
    return Combination(formula, float(misses.max()))


def _constant(formula: Formula, curve: Array) -> bool:
    """Whether its change along a profile is small beside what each parameter alone would make."""
    curve = curve[curve.all(axis=1)]
    if len(curve) < 2:
        return True
    values, gradients = formula(curve)
    alone = np.abs(np.diff(curve, axis=0) * gradients[1:]).sum()
    return bool(np.ptp(values) <= 0.02 * alone + 1e-9 * np.abs(values).max())
