"""Whole numbers modulo a prime, in which a rank is exact and costs no more than with floats."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from identiflow.methods.structure import kernels
from identiflow.methods.structure.kernels import Residues

SURE = 2**10
"""A residue is read as a fraction if one residue in about this many would give so short a one."""


@dataclass(frozen=True)
class Field:
    """The prime is below 2⁵⁰, and is 2q + 1 for a prime q, so that a square has every root."""

    prime: int

    def of(self, number: Fraction) -> int:
        return number.numerator * pow(number.denominator, -1, self.prime) % self.prime

    def fraction(self, residue: int) -> Fraction | None:
        """The shortest fraction with this residue, by Euclid's algorithm; None if all are long."""
        (high, before), (top, bottom) = (self.prime, 0), (residue, 1)
        best = (top, bottom)
        while top:
            if abs(top * bottom) < abs(math.prod(best)):
                best = (top, bottom)
            times = high // top
            (high, before), (top, bottom) = (top, bottom), (high % top, before - times * bottom)
        return Fraction(*best) if abs(math.prod(best)) * SURE < self.prime else None

    def draw(self, shape: int | tuple[int, ...], rng: np.random.Generator) -> Residues:
        """Random squares, which stand for positive numbers: each has a square root."""
        roots = rng.integers(1, self.prime, shape)
        return self.times(roots, roots)

    def times(self, a: Residues, b: Residues) -> Residues:
        """Element by element. A float gives the quotient, and the integers' overflows cancel."""
        quotient = (a.astype(float) * b / self.prime).astype(np.int64)
        return (a * b - quotient * self.prime) % self.prime

    def inverse(self, residues: Residues) -> Residues:
        """Element by element. That of 0 is 0."""
        inverses = [pow(n, -1, self.prime) if n else 0 for n in residues.ravel().tolist()]
        return np.array(inverses, np.int64).reshape(residues.shape)

    def product(self, left: Residues, right: Residues) -> Residues:
        return kernels.multiply(self._plain(left), self._plain(right), self.prime)

    def eliminate(self, matrix: Residues) -> tuple[Residues, int]:
        """The reduced basis of the null space in rows, and the last row that raised the rank."""
        return kernels.eliminate(self._plain(matrix), self.prime)

    def null(self, matrix: Residues) -> Residues:
        return self.eliminate(matrix)[0]

    def rank(self, matrix: Residues) -> int:
        return matrix.shape[1] - len(self.null(matrix))

    def pivots(self, matrix: Residues) -> list[int]:
        """The columns that do not depend on those before them."""
        free = {int(np.flatnonzero(vector)[-1]) for vector in self.null(matrix)}
        return [column for column in range(matrix.shape[1]) if column not in free]

    def _plain(self, matrix: Residues) -> Residues:
        return np.ascontiguousarray(matrix % self.prime, dtype=np.int64)


SEARCH, CHECK = Field(2**50 - 161), Field(2**50 - 1505)
"""What is found modulo one prime is checked modulo the other."""
