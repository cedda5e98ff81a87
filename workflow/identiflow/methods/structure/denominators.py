"""The sums that are worth trying as denominators.

A null direction is a rational function of the parameters, and is built from the gradients of the
formulas that are sought. So the factors of its entries include those formulas' denominators.
Whatever the model itself divides by is tried too.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from identiflow.methods.combinations.formula import MOST_TO_FACTOR, Sum
from identiflow.methods.combinations.search import Reach, families
from identiflow.methods.structure.conditions import whole_numbers
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.samples import Sample, Samples, monomials
from identiflow.methods.subsets.columns import Subset

ENTRY = Reach(degree=4, monomials=220, over_monomials=0, ratio_monomials=0, patience=0)
"""Of the two polynomials in one entry."""
FACTORING_WORK = 2e7
MOST_PAIRED = 6
"""The shortest factors are also tried in pairs."""


def denominators(samples: Samples, members: Subset) -> list[Sum]:
    """Shortest first."""
    base, factors = samples.first(1)[0], {}
    polynomials = samples.divisors()
    for row in np.flatnonzero(base.directions[:, list(members)].any(axis=1)).tolist():
        *others, last = np.flatnonzero(base.directions[row, : len(base.point.values)]).tolist()
        for column in others:
            polynomials += _entry(samples, row, column, last)
    for polynomial in polynomials:
        if 1 < len(polynomial) <= MOST_TO_FACTOR and samples.affords(FACTORING_WORK):
            for factor in polynomial.factors():
                factors[factor.powers.tobytes(), factor.coefficients.tobytes()] = factor
    sums = sorted((f for f in factors.values() if len(f) > 1), key=lambda f: f.powers.sum())
    pairs = itertools.combinations_with_replacement(sums[:MOST_PAIRED], 2)
    return [*sums, *(left * right for left, right in pairs)]


def _entry(samples: Samples, row: int, column: int, last: int) -> Iterator[Sum]:
    """The top and bottom of one parameter's change for a unit change of the `last`."""

    def entries(points: Sequence[Sample]) -> np.ndarray:
        relative = np.array([point.directions[row, column] for point in points])
        values = np.array([point.values[[column, last]] for point in points])
        return SEARCH.times(SEARCH.times(relative, values[:, 0]), SEARCH.inverse(values[:, 1]))

    here, moved = entries(samples.first(1)), samples.moved or {}
    variables = tuple(i for i, points in moved.items() if points and entries(points[:1]) != here)
    if not variables:
        return
    for powers in families(samples.symbols(variables), samples.size, ENTRY):
        count = 2 * len(powers)
        if not (samples.affords(count**2 * (count + 300)) and (points := samples.first(count + 1))):
            return
        terms = monomials(np.array([point.values for point in points]), powers, SEARCH)
        # The bottom comes last, so the first solution has the bottom of lowest degree.
        null = SEARCH.null(np.hstack([terms, SEARCH.times(terms, entries(points)[:, None])]))
        if len(null):
            if (whole := whole_numbers(null[0])) is not None:
                yield from (Sum(c[c != 0], powers[c != 0]) for c in whole.reshape(2, -1))
            return
