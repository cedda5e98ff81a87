"""Formulas in some symbols that are constant along the exact null spaces.

As with rounded ones, that is a linear condition on the powers of a product, and on the coefficients
of a polynomial over a known denominator.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.kernels import Residues
from identiflow.methods.structure.samples import LARGEST, Sample, Samples, monomials, terms_of
from identiflow.methods.subsets.columns import Subset

ORDERINGS = 12
"""Of the unknowns. Each gives another basis of solutions, among which the shortest are kept."""
MOST_TO_REORDER = 120
FEW = 40
"""More monomials than this are split by their units."""
SYSTEM_WORK = 5e5
"""What Python adds to each linear system."""


class Conditions:
    """`denominators` gives the sums that are worth trying as such."""

    def __init__(
        self,
        samples: Samples,
        members: Subset,
        symbols: Subset,
        denominators: Callable[[], Sequence[Sum]],
        rng: np.random.Generator,
    ) -> None:
        self._samples, self._members, self._symbols = samples, list(members), list(symbols)
        self._denominators, self._rng = denominators, rng
        self._base = samples.first(1)[0]
        self._acting = self._base.directions[:, self._symbols].any(axis=1)

    def products(self) -> list[Formula]:
        symbols, found = self._symbols, []
        solutions = self._solve(
            lambda points: self._directions(points)[:, :, symbols], len(symbols)
        )
        for solution in self._reordered(solutions):
            if (whole := whole_numbers(solution)) is not None:
                powers = np.zeros(self._samples.size)
                powers[symbols] = whole
                found.append(Formula.product(powers).tidied(self._ones))
        return found

    def over(self, bottom: Sum, powers: Array) -> list[Formula]:
        # Where the outputs ignore a change of units, every term must have the denominator's units.
        unseen = SEARCH.product(
            (powers - bottom.powers[0]).astype(np.int64), self._samples.scalings.T
        )
        powers = powers[~unseen.any(axis=1)]
        if len(bottom) == 1:
            powers = powers[(powers != bottom.powers).any(axis=1)]
        parts = [powers]
        if len(powers) > FEW:
            own = SEARCH.product(powers.astype(np.int64), self._samples.units[:, None])[:, 0]
            parts = [powers[own == unit] for unit in dict.fromkeys(own.tolist())]
        fewest = 2 if len(bottom) == 1 else 1
        return [f for part in parts if len(part) >= fewest for f in self._over(bottom, part)]

    def _over(self, bottom: Sum, powers: Array) -> list[Formula]:
        exponents = powers.T.astype(np.int64)

        def rows(points: Sequence[Sample]) -> Residues:
            """Each direction's change in each monomial over the denominator, up to a factor."""
            directions = self._directions(points)
            changes = SEARCH.product(directions.reshape(-1, directions.shape[2]), exponents)
            changes = changes.reshape(*directions.shape[:2], -1)
            values = np.array([point.values for point in points])
            return self._change(bottom, powers, values, directions, changes)

        found = []
        for solution in self._simplest(self._solve(rows, len(powers)), powers, bottom):
            used = np.flatnonzero(solution)
            if (whole := whole_numbers(solution[used])) is not None:
                found.append(Formula(Sum(whole, powers[used]), bottom).tidied(self._ones))
        return found

    def ratios(self, powers: Array, rng: np.random.Generator) -> Iterator[list[Formula]]:
        outside = ~powers.any(axis=0)
        for bottom in self._denominators():
            if not bottom.powers[:, outside].any():
                yield self.over(bottom, powers)

    @property
    def _ones(self) -> Array:
        return np.ones((1, self._samples.size))

    def _directions(self, points: Sequence[Sample]) -> Residues:
        """(point, direction, symbol)"""
        return np.array([point.directions for point in points])[:, self._acting]

    def _change(
        self, bottom: Sum, powers: Array, values: Residues, directions: Residues, changes: Residues
    ) -> Residues:
        """Q·dm − m·dQ for each monomial m, given dm/m: (point, direction, monomial)."""
        terms = terms_of(bottom, values, SEARCH)
        size = SEARCH.product(terms, np.ones((len(bottom), 1), np.int64))[:, :, None]
        slope = SEARCH.product(terms, bottom.powers.astype(np.int64))[:, None, :]
        along = SEARCH.times(directions, slope).sum(axis=2, keepdims=True) % SEARCH.prime
        lever = (SEARCH.times(changes, size) - along) % SEARCH.prime
        return SEARCH.times(lever, monomials(values, powers, SEARCH)[:, None, :])

    def _solve(self, rows: Callable[[Sequence[Sample]], Residues], unknowns: int) -> Residues:
        """Takes points until one adds no condition, which shows that no other would."""
        each = max(int(self._acting.sum()), 1)
        count = unknowns // each + 2
        while self._samples.affords(SYSTEM_WORK + unknowns**2 * (unknowns + 400) / 2):
            if not (points := self._samples.first(count)):
                break
            solutions, last = SEARCH.eliminate(rows(points).reshape(-1, unknowns))
            if last < each * (count - 1) or not len(solutions):
                return solutions
            count = min(2 * count, count + len(solutions) + 1)
        return np.zeros((0, unknowns), np.int64)

    def _reordered(self, solutions: Residues) -> Residues:
        """These solutions and others that can spare no term, one for each set of terms."""
        used = np.flatnonzero(solutions.any(axis=0))
        if len(solutions) > 1 and len(used) <= MOST_TO_REORDER:
            self._samples.affords(ORDERINGS * len(used) ** 3 / 2 + SYSTEM_WORK)
            bases, conditions = [solutions], SEARCH.null(solutions[:, used])
            for _ in range(ORDERINGS):
                order = self._rng.permutation(len(used))
                bases.append(np.zeros_like(solutions))
                bases[-1][:, used[order]] = SEARCH.null(conditions[:, order])
            solutions = np.vstack(bases)
        return solutions[np.sort(np.unique(solutions != 0, axis=0, return_index=True)[1])]

    def _simplest(self, solutions: Residues, powers: Array, bottom: Sum) -> Residues:
        """The shortest solutions that are independent functions of the members."""
        solutions = self._reordered(solutions)
        apart = powers if len(bottom) > 1 else powers - bottom.powers
        lengths = np.count_nonzero(apart, axis=1) + 0.5 * np.sum(np.abs(apart) > 1, axis=1)
        # Among equally long ones, those in the earlier symbols come first.
        lengths = lengths + 1e-6 * (apart != 0) @ np.arange(apart.shape[1])
        solutions = solutions[np.argsort((solutions != 0) @ lengths, kind="stable")]
        axes = self._base.chain[:, self._members].T
        slopes = SEARCH.product(axes, powers.T.astype(np.int64))
        slopes = self._change(bottom, powers, self._base.values[None], axes[None], slopes[None])[0]
        return solutions[SEARCH.pivots(SEARCH.product(slopes, solutions.T))]


def whole_numbers(residues: Residues) -> Array | None:
    """The least whole numbers in these proportions; None if they are too long to be read off."""
    ratios = [SEARCH.fraction(residue) for residue in residues.tolist()]
    fractions = [ratio for ratio in ratios if ratio is not None]
    multiple = math.lcm(*(ratio.denominator for ratio in fractions))
    whole = [int(ratio * multiple) for ratio in fractions]
    if len(whole) < len(residues) or max(map(abs, whole)) >= LARGEST:
        return None
    return np.array(whole, float) / math.gcd(*whole)
