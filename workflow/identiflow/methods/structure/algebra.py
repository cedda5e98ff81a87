"""Formulas as one graph, in which equal parts are one node and numbers are exact fractions.

Modulo a prime, exp and log have no values, so each constant exp(u) or log(u) is given a random one.
That is right only if no identity ties them, as exp(a + b) = exp(a)·exp(b) does. So they are first
split into their simplest parts, and `independence` checks what is left.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from identiflow.methods.structure.limits import Budget, NoProof

MOST_TERMS = 200
"""A longer sum is not multiplied out."""
HIGHEST_POWER = 200
"""A higher one is not written as products."""
SMALL_PRIMES = [n for n in range(2, 100) if all(n % d for d in range(2, n))]
SINGULAR = "a formula has no Taylor series at the starting values"

Monomial = tuple[tuple[int, int], ...]
"""Nodes, each with its power."""


class Node(NamedTuple):
    operation: str
    operands: tuple[int, ...] = ()
    detail: Any = None
    """A number, an exponent, a name, or why the formula is `refused`."""


def fraction(value: float) -> Fraction:
    """The number that was meant: 1/3 for 0.333…, and 3/10 for 0.1 + 0.2."""
    for meant in (Fraction(f"{value:.12g}"), Fraction(value).limit_denominator(10**6)):
        if math.isclose(meant, value, rel_tol=1e-15):
            return meant
    return Fraction(str(value))


class Algebra:
    """A formula is the place of its node. Operands come before the nodes that use them."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        """Charged by whatever reads formulas into it."""
        self.nodes: list[Node] = []
        self.start: list[int] = []
        """Each node's value at the start of its experiment. A constant is its own."""
        self.known: list[bool] = []
        """Whether a node depends on no unknown and on no state but the time."""
        self.rates: dict[int, int] = {}
        self._places: dict[Node, int] = {}
        self._expanded: dict[int, dict[Monomial, Fraction]] = {}
        self.zero, self.one = self.number(0), self.number(1)

    def _node(self, node: Node, start: int | None = None, known: bool = True) -> int:
        if node not in self._places:
            self._places[node] = len(self.nodes)
            self.start.append(len(self.nodes) if start is None else start)
            self.known.append(known and all(self.known[i] for i in node.operands))
            self.nodes.append(node)
        return self._places[node]

    def varies(self, a: int) -> bool:
        return self.start[a] != a

    def value(self, a: int) -> Fraction | None:
        """The number that a node is, if it is one."""
        return self.nodes[a].detail if self.nodes[a].operation == "number" else None

    # Leaves.

    def number(self, value: Fraction | int) -> int:
        return self._node(Node("number", (), Fraction(value)))

    def decimal(self, value: float) -> int:
        if not math.isfinite(value):
            return self.refused("a formula is infinite or undefined in some case")
        return self.number(fraction(value))

    def unknown(self, name: Hashable) -> int:
        return self._node(Node("unknown", (), name), known=False)

    def constant(self, key: Hashable) -> int:
        """A known number in general position."""
        return self._node(Node("constant", (), key))

    def input(self, key: Hashable) -> int:
        """A known function of time in general position."""
        return self._node(Node("input", (), key), self.constant(key))

    def state(self, key: Hashable, start: int, known: bool = False) -> int:
        """Its rate is to be put in `rates`."""
        return self._node(Node("state", (), (key, start)), start, known)

    def refused(self, reason: str) -> int:
        """What cannot be written exactly. It matters only if an output depends on it."""
        return self._node(Node("refused", (), reason), known=False)

    # Arithmetic.

    def add(self, a: int, b: int) -> int:
        if (x := self.value(a)) is not None and (y := self.value(b)) is not None:
            return self.number(x + y)
        if self.zero in (a, b):
            return a if b == self.zero else b
        start = self.add(self.start[a], self.start[b]) if self._moving(a, b) else None
        return self._node(Node("add", (min(a, b), max(a, b))), start)

    def sub(self, a: int, b: int) -> int:
        if (x := self.value(a)) is not None and (y := self.value(b)) is not None:
            return self.number(x - y)
        if b in (a, self.zero):
            return self.zero if a == b else a
        start = self.sub(self.start[a], self.start[b]) if self._moving(a, b) else None
        return self._node(Node("sub", (a, b)), start)

    def mul(self, a: int, b: int) -> int:
        if (x := self.value(a)) is not None and (y := self.value(b)) is not None:
            return self.number(x * y)
        if self.zero in (a, b):
            return self.zero
        if self.one in (a, b):
            return a if b == self.one else b
        start = self.mul(self.start[a], self.start[b]) if self._moving(a, b) else None
        # A constant factor comes first, which the kernels count on.
        operands = sorted((a, b), key=lambda i: (self.varies(i), i))
        return self._node(Node("mul", tuple(operands)), start)

    def div(self, a: int, b: int) -> int:
        return self.mul(a, self.power(b, Fraction(-1)))

    def _moving(self, a: int, b: int) -> bool:
        return self.varies(a) or self.varies(b)

    def power(self, a: int, exponent: Fraction) -> int:
        if a == self.zero and exponent:
            return a if exponent > 0 else self.refused(SINGULAR)
        if (base := self.value(a)) is not None and abs(exponent) <= HIGHEST_POWER:
            if exponent.denominator == 1:
                return self.number(base**exponent.numerator)
            if base < 0:
                return self.refused(SINGULAR)
            with suppress(OverflowError):
                return self.decimal(float(base) ** float(exponent))
        if exponent.denominator == 1 and 0 <= exponent <= HIGHEST_POWER:
            if exponent <= 1:
                return a if exponent else self.one
            half = self.power(a, Fraction(exponent // 2))
            return self.mul(self.mul(half, half), a if exponent % 2 else self.one)
        start = self.power(self.start[a], exponent) if self.varies(a) else None
        return self._node(Node("power", (a,), exponent), start)

    # Other functions.

    def exp(self, a: int) -> int:
        if self.varies(a):
            return self._node(Node("exp", (a,)), self.exp(self.start[a]))
        factors = []
        for monomial, times in self.terms(a).items():
            powers = (self.power(node, Fraction(power)) for node, power in monomial)
            part = reduce(self.mul, powers, self.one)
            inner = self.nodes[part]
            base = inner.operands[0] if inner.operation == "log" else self._atom("exp", part)
            factors.append(self.power(base, times))
        return reduce(self.mul, factors, self.one)

    def log(self, a: int) -> int:
        if self.varies(a):
            return self._node(Node("log", (a,)), self.log(self.start[a]))
        operation, operands, detail = self.nodes[a]
        if operation == "mul":
            return self.add(*map(self.log, operands))
        if operation == "power":
            return self.mul(self.number(detail), self.log(operands[0]))
        if operation == "exp":
            return operands[0]
        if operation != "number":
            return self._atom("log", a)
        if not detail:
            return self.refused(SINGULAR)
        return self.sub(self._log_of(abs(detail.numerator)), self._log_of(detail.denominator))

    def _log_of(self, whole: int) -> int:
        total = self.zero
        for prime in SMALL_PRIMES:
            times = 0
            while whole % prime == 0:
                whole, times = whole // prime, times + 1
            if times:
                log = self._atom("log", self.number(prime))
                total = self.add(total, self.mul(self.number(times), log))
        return self.add(total, self._atom("log", self.number(whole))) if whole > 1 else total

    def function(self, name: str, a: int) -> int:
        """sin, cos, asin, atan or erf."""
        if self.varies(a):
            return self._node(Node(name, (a,)), self.function(name, self.start[a]))
        if name in ("sin", "cos") and (angle := self.value(a)) is not None:
            quarters = round(angle / (math.pi / 2))
            if math.isclose(angle, quarters * math.pi / 2, rel_tol=1e-14):
                return self.number((0, 1, 0, -1)[(quarters + (name == "cos")) % 4])
        if a == self.zero:
            return a
        return self._atom(name, a)

    def _atom(self, name: str, a: int) -> int:
        return self._node(Node(name, (a,)))

    def slope(self, place: int) -> int:
        """The derivative of a function's node by its argument."""
        name, (a,), exponent = self.nodes[place]
        if name == "power":
            return self.mul(self.number(exponent), self.div(place, a))
        if name in ("exp", "log"):
            return place if name == "exp" else self.div(self.one, a)
        if name == "sin":
            return self.function("cos", a)
        if name == "cos":
            return self.sub(self.zero, self.function("sin", a))
        square = self.mul(a, a)
        if name == "atan":
            return self.div(self.one, self.add(self.one, square))
        if name == "asin":
            return self.power(self.sub(self.one, square), Fraction(-1, 2))
        factor = self.number(fraction(2 / math.sqrt(math.pi)))
        return self.mul(factor, self.exp(self.sub(self.zero, square)))

    def reachable(self, results: Sequence[int]) -> list[int]:
        """Every node that the series of these need, in order."""
        seen, waiting = set(results), list(results)
        while waiting:
            place = waiting.pop()
            operation, operands, detail = self.nodes[place]
            if operation == "refused":
                raise NoProof(detail)
            needs = {*operands}
            if operation == "state":
                needs |= {self.start[place], self.rates[place]}
            elif operation == "input":
                needs.add(self.start[place])
            elif len(operands) == 1:
                needs |= {self.start[place], self.slope(place)}
            waiting += needs - seen
            seen |= needs
        return sorted(seen)

    def terms(self, a: int) -> dict[Monomial, Fraction]:
        """A formula multiplied out."""
        waiting = [a]
        while waiting:  # without recursion, as a sum can have thousands of terms
            place = waiting[-1]
            if first := [i for i in self.nodes[place].operands if i not in self._expanded]:
                waiting += first
            elif waiting.pop() not in self._expanded:
                terms = self._terms(place)
                if terms is None or len(terms) > MOST_TERMS:
                    terms = {((place, 1),): Fraction(1)}
                self._expanded[place] = terms
        return self._expanded[a]

    def _terms(self, a: int) -> dict[Monomial, Fraction] | None:
        operation, operands, detail = self.nodes[a]
        pairs: list[tuple[Monomial, Fraction]]
        if operation == "number":
            pairs = [((), detail)]
        elif operation in ("add", "sub"):
            sign, (left, right) = 1 if operation == "add" else -1, map(self.terms, operands)
            pairs = [*left.items(), *((m, sign * c) for m, c in right.items())]
        elif operation == "mul":
            left, right = map(self.terms, operands)
            pairs = [(_joined(m, n), c * d) for m, c in left.items() for n, d in right.items()]
        elif operation == "power" and detail == -1 and len(only := self.terms(operands[0])) == 1:
            pairs = [(tuple((i, -power) for i, power in m), 1 / c) for m, c in only.items()]
        else:
            return None
        total: dict[Monomial, Fraction] = {}
        for monomial, coefficient in pairs:
            total[monomial] = total.get(monomial, 0) + coefficient
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _joined(left: Monomial, right: Monomial) -> Monomial:
    powers = Counter(dict(left))
    powers.update(dict(right))
    return tuple(sorted((node, power) for node, power in powers.items() if power))
