"""Formulas in some given parameters whose gradients are orthogonal to the null directions.

That is a linear condition on the powers of a product, and on the coefficients of a polynomial
over a known denominator. The formulas with fewest terms are the circuits of that linear system.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.check import MARGIN, rounded
from identiflow.methods.combinations.directions import Directions, Sample
from identiflow.methods.combinations.formula import Formula, Sum, monomials
from identiflow.methods.subsets.columns import Columns, decompose

MOST_CANDIDATES = 60
"""From one linear system, beyond those that span its solutions."""
MOST_LOOSE = 12
"""A system with more solutions than this, at a loose tolerance, is passed over."""
STARTS = 12
"""Of the search for a denominator."""
MOST_DENOMINATORS = 4


class System:
    """The conditions on formulas in these variables, at enough points for so many unknowns."""

    def __init__(self, directions: Directions, sample: Sample, variables: Sequence[int]) -> None:
        self._probes, self._plain = directions.probes, bool(directions.slack)
        self.sample, self.variables = sample, list(variables)
        self.tolerance = MARGIN * float(np.median(sample.error))
        self._trust = np.minimum(np.median(sample.error) / sample.error, 1)
        self._basis = np.linalg.qr(sample.basis[:, :, variables], mode="r")
        # The change in each variable's logarithm for one of its units.
        self._rates = (sample.scale / sample.values)[:, variables]

    @classmethod
    def of(cls, directions: Directions, variables: Sequence[int], unknowns: int) -> "System | None":
        if directions.probes.exhausted or not (first := directions.near(1)):
            return None
        singular = np.linalg.svd(first[0].basis[:, variables], compute_uv=False)
        rows = max(int(np.sum(singular > 10 * first[0].error)), 1)
        nulls = directions.near(math.ceil(1.2 * unknowns / rows) + 6)
        return cls(directions, Sample.of(nulls), variables) if nulls else None

    def products(self) -> list[Formula]:
        """Products of powers: the logarithm of one is linear in those powers."""
        identity = np.eye(self.sample.values.shape[1])[self.variables]
        gradients = self._rates[:, :, None] * np.eye(len(identity))
        solutions = self._sparse(gradients)
        return self._rounded(
            Formula.product(c @ identity[used] / np.abs(c).max()) for used, c in solutions
        )

    def over(self, bottom: Sum, powers: Array) -> list[Formula]:
        """Sums of these monomials over a known denominator."""
        if self._probes.exhausted:
            return []
        if len(bottom) == 1:
            powers = powers[(powers != bottom.powers).any(axis=1)]
        tops = [Sum(c, powers[used]) for used, c in self._sparse(self._gradients(bottom, powers))]
        if len(bottom) == 1:
            return self._rounded(Formula(top, bottom) for top in tops)
        # The denominator solves its own system, so the ratio of any two solutions is invariant.
        return self._rounded(Formula(*pair) for pair in itertools.combinations(tops[:5], 2))

    def ratios(self, powers: Array, rng: np.random.Generator) -> Iterator[list[Formula]]:
        """Ratios of two sums. Q·∇P − P·∇Q is bilinear, so Gauss-Newton finds a denominator."""
        terms = monomials(self.sample.values, powers)
        terms *= np.sqrt(self._trust)[:, None] / np.linalg.norm(terms, axis=0)
        rates = self._rates / np.linalg.norm(self._rates, axis=1, keepdims=True)
        slopes = self._basis @ (rates[:, :, None] * powers.T[self.variables]) * terms[:, None, :]
        # In an orthonormal basis, no pair of polynomials can look good by being small everywhere.
        singular, axes = decompose(np.vstack([terms, *slopes]))
        white = axes.T / np.maximum(singular, 1e-12)
        terms, slopes = terms @ white, slopes @ white
        sizes = np.linalg.norm(monomials(self.sample.values, powers), axis=0)
        left = 1 if self._plain else MOST_DENOMINATORS
        for _ in range(STARTS):
            # A few positive terms make a denominator with no zero among the points.
            start = rng.random((len(powers), 2)) ** 6
            pair, miss = _settle(terms, slopes, np.linalg.qr(singular[:, None] * axes @ start)[0])
            if miss < self.tolerance:
                yield self.over(Sum(white @ pair[:, 0] / sizes, powers), powers)
                if not (left := left - 1):
                    return

    def _rounded(self, formulas: Iterable[Formula]) -> list[Formula]:
        return [short for f in formulas if (short := rounded(f, self.sample, self._plain))]

    def _gradients(self, bottom: Sum, powers: Array) -> Array:
        """Of each monomial over the denominator, up to a factor: (point, variable, monomial)."""
        values = self.sample.values
        size, slope = bottom(values)
        lever = size[:, None, None] * powers.T[self.variables]
        lever = lever - (slope * values)[:, self.variables, None]
        lever /= np.abs(bottom.coefficients * monomials(values, bottom.powers)).sum(1)[
            :, None, None
        ]
        return self._rates[:, :, None] * lever * monomials(values, powers)[:, None, :]

    def _sparse(self, gradients: Array) -> Iterator[tuple[list[int], Array]]:
        """The solutions with fewest terms: which unknowns each uses, and their values."""
        for _ in range(2):  # so that no point outweighs the others
            norms = np.sqrt(np.sum(gradients**2, axis=(0, 1)))
            sizes = np.sqrt(np.sum((gradients / np.where(norms, norms, 1)) ** 2, axis=(1, 2)))
            gradients = gradients * (self._trust / sizes)[:, None, None]
        norms = np.sqrt(np.sum(gradients**2, axis=(0, 1)))
        if not np.isfinite(norms).all():
            return
        moving, norms = np.flatnonzero(norms).tolist(), np.where(norms, norms, 1)
        columns = Columns(np.concatenate(self._basis @ gradients) / norms, self.tolerance)
        # At a loose tolerance, most solutions of a higher degree are mere approximations.
        loose = self.tolerance > 1e-5 and len(moving) > len(self.variables)
        if not moving or (loose and len(columns.null(moving)) > MOST_LOOSE):
            return
        circuits, _ = columns.circuits(moving, 0 if loose else MOST_CANDIDATES)
        self._probes.work += columns.work + 3 * gradients[..., 0].size * len(moving) ** 2 // 10
        for circuit in circuits:
            used = list(circuit)
            yield used, decompose(columns.matrix[:, used])[1][-1] / norms[used]


def _settle(terms: Array, slopes: Array, pair: Array) -> tuple[Array, float]:
    """An orthonormal pair P, Q for which Q·∇P − P·∇Q is least, and how small that is."""
    miss = math.inf
    for _ in range(40):
        # Each is linear in one polynomial, given the other.
        by_p, by_q = (
            np.concatenate(
                (terms @ v)[:, None, None] * slopes - (slopes @ v)[..., None] * terms[:, None]
            )
            for v in (pair[:, 1], -pair[:, 0])
        )
        residual = by_p @ pair[:, 0]
        previous, miss = miss, float(np.linalg.norm(residual)) * math.sqrt(len(terms))
        if abs(previous - miss) < 0.003 * miss or miss < 1e-14:
            break
        away = np.linalg.svd(pair)[0][:, 2:]
        step = np.linalg.lstsq(np.hstack([by_p @ away, by_q @ away]), -residual, rcond=1e-10)[0]
        pair = np.linalg.qr(pair + away @ step.reshape(2, -1).T)[0]
    return pair, miss
