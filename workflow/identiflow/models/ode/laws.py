"""Finds the totals that the rates conserve, such as a receptor in all of its forms.

Each rate is expanded into a sum of products, whose coefficients are exact fractions. So a leak,
however slow, is never taken for conservation. A law that the expansion does not show is left out,
which costs only speed.
"""

import math
from collections import Counter
from fractions import Fraction
from typing import TypeVar

import numpy as np

from identiflow.arrays import Array
from identiflow.models.ode.tape import ADD, DIV, MUL, SUB, Tape

MOST_TERMS = 256
"""A product that would have more terms than this is not expanded."""

Product = tuple[tuple[int, int], ...]
"""Registers, each with its power."""
Sum = dict[Product, Fraction]
Key = TypeVar("Key")


def conservation_laws(rates: Tape, n: int, inputs: int) -> Array:
    """A basis (law, state) of the vectors c with c·f = 0. The tape has this many `inputs`."""
    laws: list[dict[int, Fraction]] = []
    independent: list[tuple[Product, Sum, dict[int, Fraction]]] = []
    for state, rate in enumerate(_expanded(rates, n, inputs)):
        shares = {state: Fraction(1)}
        for lead, other, other_shares in independent:
            if lead in rate:
                factor = -rate[lead] / other[lead]
                rate, shares = _added(rate, other, factor), _added(shares, other_shares, factor)
        if rate:
            independent.append((next(iter(rate)), rate, shares))
        else:
            laws.append(shares)
    matrix = np.zeros((len(laws), n))
    for row, shares in zip(matrix, laws, strict=True):
        largest = max(map(abs, shares.values()))
        row[list(shares)] = [float(share / largest) for share in shares.values()]
    return matrix


def _expanded(rates: Tape, n: int, inputs: int) -> list[Sum]:
    code = np.concatenate([rates.setup, rates.code]).tolist()
    variables = {*range(inputs), *(row[1] for row in code), *rates.switches[:, 0].tolist()}
    sums: list[Sum] = []
    for register, value in enumerate(rates.registers.tolist()):
        if register in variables or not math.isfinite(value):
            sums.append({((register, 1),): Fraction(1)})
        else:
            sums.append({(): Fraction(value)} if value else {})
    for operation, result, a, b in code:
        left, right = sums[a], sums[b]
        if operation in (ADD, SUB):
            sums[result] = _added(left, right, Fraction(1 if operation == ADD else -1))
        elif operation == MUL and len(left) * len(right) <= MOST_TERMS:
            sums[result] = _multiplied(left, right)
        elif operation == DIV:
            sums[result] = _multiplied(left, _reciprocal(right, b))
    return [sums[register] for register in rates.values[:n]]


def _added(
    first: dict[Key, Fraction], second: dict[Key, Fraction], factor: Fraction
) -> dict[Key, Fraction]:
    """first + factor·second, without the terms that cancel."""
    total = dict(first)
    for key, coefficient in second.items():
        total[key] = total.get(key, 0) + factor * coefficient
        if not total[key]:
            del total[key]
    return total


def _multiplied(first: Sum, second: Sum) -> Sum:
    total: Sum = {}
    for product, coefficient in second.items():
        terms = {_joined(product, other): own for other, own in first.items()}
        total = _added(total, terms, coefficient)
    return total


def _joined(first: Product, second: Product) -> Product:
    powers = Counter(dict(first))
    powers.update(dict(second))
    return tuple(sorted(factor for factor in powers.items() if factor[1]))


def _reciprocal(divisor: Sum, register: int) -> Sum:
    """That of a single product, or else that of the `register` that holds the sum."""
    if len(divisor) != 1:
        return {((register, -1),): Fraction(1)}
    [(product, coefficient)] = divisor.items()
    return {tuple((factor, -power) for factor, power in product): 1 / coefficient}
