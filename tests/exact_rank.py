"""Exact structural identifiability of a rational ODE model (Sedoglavic 2002).

The outputs' Taylor coefficients are differentiated by the parameters at a random point, in whole
numbers modulo a prime. Nothing is shared with the library.
"""

import itertools
import random
import re
from fractions import Fraction

import numpy as np

PRIME = 2**31 - 1


class Jet:
    """A truncated series in t. Column 0 holds its coefficients, and the rest their derivatives."""

    def __init__(self, table):
        self.table = table % PRIME

    def _lift(self, other):
        if isinstance(other, Jet):
            return other
        table = np.zeros_like(self.table)
        table[0, 0] = other
        return Jet(table)

    def __add__(self, other):
        return Jet(self.table + self._lift(other).table)

    def __mul__(self, other):
        a, b = self.table, self._lift(other).table
        product = np.zeros_like(a)
        for k in np.flatnonzero(a.any(axis=1)):
            product[k:] += a[k, 0] * b[: len(a) - k] % PRIME
            product[k:, 1:] += a[k, 1:] * b[: len(a) - k, :1] % PRIME
        return Jet(product)

    def __rtruediv__(self, other):
        inverse = self._lift(pow(int(self.table[0, 0]), -1, PRIME))
        for _ in range(len(self.table).bit_length() + 1):  # Newton's method
            inverse *= 2 - self * inverse
        return inverse * other

    def __pow__(self, power):
        return self if power == 1 else self * self ** (power - 1)

    def __neg__(self):
        return Jet(-self.table)

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, other):
        return self * (1 / self._lift(other))

    __radd__, __rmul__ = __add__, __mul__

    def integral(self):
        inverses = np.array([pow(k, -1, PRIME) for k in range(1, len(self.table))])
        return Jet(np.vstack([0 * self.table[:1], self.table[:-1] * inverses[:, None]]))


def rank(matrix):
    rows, found = matrix.copy(), 0
    for column in range(rows.shape[1]):
        if (live := np.flatnonzero(rows[:, column])).size:
            pivot = rows[live[0]] * pow(int(rows[live[0], column]), -1, PRIME) % PRIME
            rows, found = (rows - rows[:, column, None] * pivot) % PRIME, found + 1
    return found


class Exact:
    """`model` is the config's section, with only whole powers. The `inputs` are arbitrary."""

    def __init__(self, model, names, inputs=()):
        self.names, rng = list(names), random.Random(0)
        order, self.scope = len(names) + len(model["equations"]) + 2, {}
        self.zero = Jet(np.zeros((order, len(names) + 1), dtype=np.int64))
        for column, name in enumerate(names, 1):
            self.scope[name] = self.zero + rng.randrange(PRIME)
            self.scope[name].table[0, column] = 1
        for name in inputs:
            self.scope[name] = self.zero + 0
            self.scope[name].table[:, 0] = [rng.randrange(PRIME) for _ in range(order)]
        initial = {state: self.value(text) for state, text in model["initial"].items()}
        self.scope |= initial
        for _ in range(order):  # Picard iteration
            rates = {state: self.value(text) for state, text in model["equations"].items()}
            self.scope |= {state: initial[state] + rates[state].integral() for state in rates}
        self.matrix = np.vstack([self.value(y).table[:, 1:] for y in model["outputs"].values()])
        self.rank = rank(self.matrix)

    def value(self, text):
        code = re.sub(r"[A-Za-z]\w*", lambda m: f"_['{m[0]}']", str(text).replace("^", "**"))
        code = re.sub(r"\d+\.\d+", lambda m: f"((zero + 1)*{Fraction(m[0])})", code)
        return self.zero + eval(code, {"_": self.scope, "zero": self.zero})

    def gradients(self, expressions):
        rows = [self.value(text).table[0, 1:] for text in expressions]
        return np.array(rows, dtype=np.int64).reshape(-1, len(self.names))

    def subsets(self):
        """The minimal dependent sets, by trying every one."""
        found, felt = [], np.flatnonzero(self.matrix.any(axis=0))
        for size in range(2, len(felt) + 1):
            for columns in itertools.combinations(felt, size):
                own = {self.names[i] for i in columns}
                if not any(s <= own for s in found) and rank(self.matrix[:, columns]) < size:
                    found.append(own)
        return {frozenset(s) for s in found}
