"""Writes an exact combination so that it reads well."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.formula import LARGEST_SIMPLE, Formula, Sum
from identiflow.methods.structure.algebra import Algebra

MOST_IN_FRACTION = 1000
"""A number with a larger denominator is written as a decimal."""


def readable(formula: Formula) -> Formula:
    """2.37*a + b reads better than 237*a + 100*b, and a*b**0.37 than a**100*b**37."""
    if len(formula.powers) == 2:
        return Formula.product(_decimals(formula.top.powers[0] - formula.bottom.powers[0]))
    return Formula(
        *(Sum(_decimals(s.coefficients), s.powers) for s in (formula.top, formula.bottom))
    )


def _decimals(whole: Array) -> Array:
    """A multiple of the numbers in which one is 1, if the others' decimals are then exact."""
    sizes = [int(size) for size in np.abs(whole[whole != 0])]
    if min(sizes) > 1 and max(sizes) > LARGEST_SIMPLE:
        for size in sorted(sizes):
            if all(Fraction(f"{n / size:.12g}") == Fraction(n, size) for n in sizes):
                return np.asarray(whole / size)
    return whole


def node_of(algebra: Algebra, formula: Formula, symbols: Sequence[int]) -> int:
    """For whole powers and coefficients."""
    parts = []
    for part in (formula.top, formula.bottom):
        terms = []
        for coefficient, powers in zip(part.coefficients, part.powers, strict=True):
            factors = (
                algebra.power(symbols[i], Fraction(powers[i]))
                for i in np.flatnonzero(powers).tolist()
            )
            terms.append(reduce(algebra.mul, factors, algebra.number(int(coefficient))))
        parts.append(reduce(algebra.add, terms))
    return algebra.div(*parts)


def text_of(algebra: Algebra, place: int) -> str:
    """Any constant, as SymPy and Python read it."""
    import sympy

    def number(value: Fraction) -> Any:
        short = value.denominator <= MOST_IN_FRACTION
        return (
            sympy.Rational(value.numerator, value.denominator)
            if short
            else sympy.Float(float(value))
        )

    def written(place: int) -> Any:
        operation, operands, detail = algebra.nodes[place]
        parts = [written(operand) for operand in operands]
        if operation == "unknown":
            return sympy.Symbol(detail, positive=True)
        if operation == "number":
            return number(detail)
        if operation == "power":
            return parts[0] ** number(detail)
        if len(parts) == 2:
            return getattr(operator, operation)(*parts)
        if operation == "exp":
            for log in (f for f in sympy.Mul.make_args(parts[0]) if isinstance(f, sympy.log)):
                return log.args[0] ** (parts[0] / log)
        return getattr(sympy, operation)(parts[0])

    # Euler's number must not be mistaken for a parameter called E.
    formula = sympy.powsimp(written(place)).xreplace({sympy.E: sympy.Symbol("exp(1)")})
    return str(sympy.sstr(formula, full_prec=False))
