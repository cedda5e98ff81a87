"""A formula in the parameters: its values, its roundings and its text."""

import math
import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.parameters import Parameter
from identiflow.problem.quantity import Quantity, Rational, Term

LARGEST_SIMPLE = 12
"""Whole numbers up to this, and their ratios, are tried before any decimal."""
MOST_TO_FACTOR = 24
"""A sum of more terms can take seconds to factor."""


@dataclass(frozen=True, eq=False)
class Sum:
    """Monomials, each with a coefficient and a row of powers, one for each free parameter."""

    coefficients: Array
    powers: Array

    @classmethod
    def monomial(cls, powers: Array) -> "Sum":
        return cls(np.ones(1), powers[None, :])

    def __len__(self) -> int:
        return len(self.coefficients)

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """Its value and gradient at each row of `values`, none of which may be 0."""
        terms = self.coefficients * monomials(values, self.powers)
        return terms.sum(axis=1), terms @ self.powers / values

    def __mul__(self, other: "Sum") -> "Sum":
        pairs = (self.powers[:, None] + other.powers).reshape(-1, self.powers.shape[1])
        powers, which = np.unique(pairs, axis=0, return_inverse=True)
        totals = np.bincount(which, np.outer(self.coefficients, other.coefficients).ravel())
        return Sum(totals[totals != 0], powers[totals != 0])

    def factors(self) -> list["Sum"]:
        """Of a polynomial with whole coefficients, each as often as it divides, up to a number."""
        import sympy

        used, found = np.flatnonzero(self.powers.any(axis=0)), []
        rows = map(tuple, self.powers[:, used].astype(int).tolist())
        terms = dict(zip(rows, self.coefficients.astype(int).tolist(), strict=True))
        polynomial = sympy.Poly.from_dict(terms, sympy.symbols(f"x:{len(used)}"))
        for factor, times in polynomial.factor_list()[1]:
            powers = np.zeros((len(factor.monoms()), self.powers.shape[1]))
            powers[:, used] = factor.monoms()
            found += [Sum(np.array(factor.coeffs(), float), powers)] * times
        return found

    def sorted(self) -> "Sum":
        """With its terms in the order of the parameters."""
        order = np.lexsort(-np.abs(self.powers).T[::-1])
        return Sum(self.coefficients[order], self.powers[order])

    def terms(self, names: Sequence[str]) -> list[Term]:
        return [
            (float(c), {name: float(p) for name, p in zip(names, row, strict=True) if p})
            for c, row in zip(self.coefficients, self.powers, strict=True)
        ]


def monomials(values: Array, powers: Array) -> Array:
    """(point, monomial)"""
    used = powers.any(axis=0)
    return np.prod(values[:, None, used] ** powers[:, used], axis=2)


@dataclass(frozen=True, eq=False)
class Formula:
    """One sum over another. A constant factor does not matter to it."""

    top: Sum
    bottom: Sum

    @classmethod
    def product(cls, powers: Array) -> "Formula":
        return cls(Sum.monomial(np.maximum(powers, 0)), Sum.monomial(np.maximum(-powers, 0)))

    def __call__(self, values: Array) -> tuple[Array, Array]:
        (top, rise), (bottom, fall) = self.top(values), self.bottom(values)
        return top / bottom, (rise - (top / bottom)[:, None] * fall) / bottom[:, None]

    @property
    def powers(self) -> Array:
        return np.vstack([self.top.powers, self.bottom.powers])

    @property
    def coefficients(self) -> Array:
        return np.concatenate([self.top.coefficients, self.bottom.coefficients])

    @property
    def constants(self) -> int:
        """How many different numbers it holds that are not small and whole."""
        numbers = np.unique(np.abs(np.concatenate([self.coefficients, self.powers.ravel()])))
        return int(np.sum((numbers % 1 != 0) | (numbers > LARGEST_SIMPLE)))

    @property
    def linear(self) -> bool:
        return not self.bottom.powers.any() and bool(np.all(np.abs(self.top.powers).sum(1) == 1))

    @property
    def order(self) -> tuple[float, list[int]]:
        """Simplest first: by the symbols that it takes to write, then by signs and numbers."""
        symbols = np.count_nonzero(self.powers) + 0.5 * np.sum(np.abs(self.powers) > 1)
        numbers = 0.3 * np.sum(np.abs(self.coefficients) != 1) + 0.5 * self.constants
        signs = 0.2 * np.sum(self.coefficients < 0) + 0.1 * self.bottom.powers.any()
        complexity = symbols + numbers + signs + 0.01 * len(self.coefficients)
        return round(complexity, 6), np.flatnonzero(self.powers.any(axis=0)).tolist()

    def within(self, columns: Sequence[int]) -> "Formula":
        """With powers for these symbols alone, which must include all that it uses."""
        parts = (self.top, self.bottom)
        return Formula(*(replace(part, powers=part.powers[:, list(columns)]) for part in parts))

    def mapped(self, axes: Array) -> "Formula":
        """In other symbols. Each row of `axes` marks the place of one of its own among them."""
        parts = (self.top, self.bottom)
        return Formula(*(replace(part, powers=part.powers @ axes) for part in parts))

    def roundings(self) -> Iterator["Formula"]:
        """With small whole numbers first, and then with more and more digits."""
        for digits in range(13):
            if len(self.top) == len(self.bottom) == 1:
                yield Formula.product(_rounded(self.top.powers[0] - self.bottom.powers[0], digits))
            else:
                parts = (self.top, self.bottom)
                yield Formula(
                    *(replace(s, coefficients=_rounded(s.coefficients, digits)) for s in parts)
                )

    def tidied(self, values: Array) -> "Formula":
        """Without common factors, and the way up and with the signs that read best.

        A denominator should keep its sign over these points.
        """
        common = self.powers.min(axis=0)
        parts = []
        for part in (self.top, self.bottom):
            part = Sum(part.coefficients, part.powers - common).sorted()
            sign = np.sign(np.sign(part.coefficients).sum() or part.coefficients[0])
            parts.append(replace(part, coefficients=sign * part.coefficients))

        def fitness_as_denominator(part: Sum) -> tuple[float, ...]:
            safe = np.ptp(np.sign(part(values)[0])) == 0 and part.coefficients.min() > 0
            first = int(part.powers.any(axis=0).argmax())
            degrees = part.powers.sum(axis=1)
            return safe, -degrees.max(), -degrees.min(), -len(part), first

        ratio = Formula(*sorted(parts, key=fitness_as_denominator))
        for top, bottom in (parts, parts[::-1]):
            if len(bottom) == 1 < len(top):  # 1/a + 1/b is shorter than (a + b)/(a*b)
                apart = replace(top, powers=top.powers - bottom.powers).sorted()
                if np.count_nonzero(apart.powers) < np.count_nonzero(ratio.powers):
                    return Formula(apart, Sum.monomial(0 * common))
        return ratio

    def quantity(self, free: Sequence[Parameter]) -> Quantity:
        """To be profiled: on a log scale if it cannot be anything but positive."""
        names = [p.name for p in free]
        used = [free[i] for i in np.flatnonzero(self.powers.any(axis=0)).tolist()]
        positive = self.coefficients.min() > 0 and all(p.lower > 0 for p in used)
        rational = Rational(self.top.terms(names), self.bottom.terms(names))
        return Quantity("combination", rational, "log" if positive else "linear")

    def text(self, names: Sequence[str]) -> str:
        top, bottom = (_factored(part, names) for part in (self.top, self.bottom))
        if bottom == "1":
            return top
        single = len(self.bottom) == 1 and np.count_nonzero(self.bottom.powers) == 1
        top = f"({top})" if top == sum_text(self.top.terms(names)) and len(self.top) > 1 else top
        return f"{top}/{bottom}" if single else f"{top}/({bottom})"


def _rounded(numbers: Array, digits: int) -> Array:
    """A multiple of the numbers, with this many digits; for 0 digits, in small whole numbers."""
    sizes = np.abs(numbers[numbers != 0])
    if not digits:
        fractions = [Fraction(n).limit_denominator(LARGEST_SIMPLE) for n in numbers / sizes.min()]
        multiple = math.lcm(*(fraction.denominator for fraction in fractions))
        whole = np.array([float(fraction * multiple) for fraction in fractions])
        if np.abs(whole).max() <= LARGEST_SIMPLE:
            return whole
    ways = [
        np.array([float(f"{n:.{max(digits, 1)}g}") for n in numbers / size]) for size in sizes[:6]
    ]
    # Whichever number is made 1, the others should be both exact and short.
    errors = [np.ptp(np.log(way[numbers != 0] / numbers[numbers != 0])) for way in ways]
    exact = [way for way, e in zip(ways, errors, strict=True) if e <= 3 * min(errors) + 1e-12]
    return min(exact, key=lambda way: sum(len(f"{n:.12g}") for n in way))


def sum_text(terms: Sequence[Term]) -> str:
    """Written with *, ** and signs, as SymPy and Python read it."""
    text = ""
    for coefficient, powers in sorted(terms, key=lambda term: term[0] < 0):
        above, below = (
            [
                n if sign * p == 1 else f"{n}**{abs(p):.12g}"
                for n, p in powers.items()
                if sign * p > 0
            ]
            for sign in (1, -1)
        )
        if abs(coefficient) != 1 or not above:
            above.insert(0, f"{abs(coefficient):.12g}")
        signs = (" + ", " - ") if text else ("", "-")
        text += signs[int(coefficient < 0)] + "*".join(above)
        if below:
            text += f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    return text


def _factored(whole: Sum, names: Sequence[str]) -> str:
    """The sum as a product of sums, if it is one."""
    plain = sum_text(whole.terms(names))
    polynomial = not (whole.coefficients % 1).any() and whole.powers.min() >= 0
    if (
        not 2 <= len(whole) <= MOST_TO_FACTOR
        or not polynomial
        or whole.powers.sum(axis=1).max() <= 1
    ):
        return plain
    # Factoring is slow, and a sum cannot be a product if a symbol is a whole term and in no other.
    alone = whole.powers[:, np.count_nonzero(whole.powers, axis=0) == 1]
    if np.any((alone == 1) & (whole.powers.sum(axis=1, keepdims=True) == 1)):
        return plain
    factors = whole.factors()
    product = reduce(operator.mul, factors).sorted()
    if len(factors) == 1 or not np.array_equal(product.coefficients, whole.sorted().coefficients):
        return plain
    texts = Counter(
        f"({sum_text(f.terms(names))})" if len(f) > 1 else sum_text(f.terms(names)) for f in factors
    )
    parts = [text if times == 1 else f"{text}**{times}" for text, times in texts.items()]
    return "*".join(sorted(parts, key=lambda part: (part.startswith("("), part)))
