"""The outputs' Taylor coefficients, and their derivatives by the unknowns, at random points."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.methods.structure import kernels
from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import Field
from identiflow.methods.structure.kernels import Residues
from identiflow.methods.structure.limits import Budget, NoProof

TRIES = 300
"""Random points in which to find one where every root exists. Each root halves the chance."""
PATIENCE = 8
"""Orders past the longest delay that the model can cause, after which a rank counts as final."""

_CODES = {"add": kernels.ADD, "sub": kernels.SUB, "mul": kernels.MUL}
_ANGLES = {"sin": kernels.SIN, "cos": kernels.COS}


@dataclass(frozen=True, eq=False)
class Point:
    field: Field
    values: Residues
    """Of the variables."""
    salt: int
    """It settles the values of exp and log."""


class Taylor:
    """The series of some nodes. `variables` are the unknowns' nodes, and any numbers to vary."""

    def __init__(self, algebra: Algebra, results: Sequence[int], variables: Sequence[int]) -> None:
        places = sorted({*algebra.reachable(results), *variables})
        row = {place: i for i, place in enumerate(places)}
        self.count = len(results)
        self._results = np.array([row[place] for place in results], np.intp)
        self._variables = np.array([row[place] for place in variables], np.intp)
        self._code = np.zeros((len(places), 5), np.intp)
        self._numbers, self._exponents, constants, inputs = {}, {}, [], []
        for i, place in enumerate(places):
            operation, operands, detail = algebra.nodes[place]
            varies, start = algebra.varies(place), row.get(algebra.start[place], 0)
            if operation == "number":
                self._numbers[i] = detail
            elif operation == "constant":
                constants.append(i)
            elif operation == "input":
                inputs.append((i, start))
                self._code[i, 4] = True
            elif operation == "state":
                self._code[i] = kernels.STATE, row[algebra.rates[place]], 0, start, True
            elif operation in _CODES:
                self._code[i] = _CODES[operation], row[operands[0]], row[operands[1]], 0, varies
            elif operands:
                code, extra = kernels.CHAIN, start
                if not varies and operation == "power":
                    code = kernels.RAISE if detail.denominator % 2 else kernels.ROOT
                    self._exponents[i] = detail
                elif not varies:
                    code = _ANGLES.get(operation, kernels.SCRAMBLE)
                    extra = 0 if operation in _ANGLES else zlib.crc32(operation.encode())
                self._code[i] = code, row[operands[0]], row[algebra.slope(place)], extra, varies
        self._constants = np.array(constants, np.intp)
        self._inputs = np.array(inputs, np.intp).reshape(-1, 2)
        self._needed = self._differentiated()
        self._prepared: dict[Field, tuple[np.ndarray, Residues, Residues]] = {}
        operations, a, varying = self._code[:, 0], self._code[:, 1], self._code[:, 4] > 0
        convolved = (operations == kernels.CHAIN) | ((operations == kernels.MUL) & varying[a])
        self._products = int(np.sum(convolved & varying))

    def _differentiated(self) -> np.ndarray:
        """The nodes whose own derivatives reach a result. Those of a slope f′ do not."""
        needed, waiting = np.zeros(len(self._code), bool), self._results.tolist()
        code = self._code.tolist()
        while waiting:
            if not needed[i := waiting.pop()]:
                needed[i], (operation, a, b, c, _) = True, code[i]
                if operation == kernels.STATE:
                    waiting += [a, c]
                elif operation != kernels.LEAF:
                    waiting += [a, b] if operation < kernels.CHAIN else [a]
        return needed

    @property
    def felt(self) -> np.ndarray:
        """For each variable, whether any result is written in it."""
        return self._needed[self._variables]

    def work(self, order: int, columns: int) -> float:
        each = order * (self._products * order + 3 * len(self._code))
        return 5e4 + (columns + 3) * each + len(self._results) * order * columns**2 / 2

    def draw(
        self,
        field: Field,
        rng: np.random.Generator,
        held: Mapping[int, int] | None = None,
        salt: int | None = None,
    ) -> Point:
        """A random point at which the model has a value, with some variables `held`."""
        for _ in range(TRIES):
            values = field.draw(len(self._variables), rng)
            if held:
                values[list(held)] = list(held.values())
            point = Point(field, values, int(rng.integers(field.prime)) if salt is None else salt)
            if self._expand(point, 1, rng) is not None:
                return point
        raise NoProof("a formula has no value at the start, or takes too many roots")

    def series(self, point: Point, order: int, rng: np.random.Generator) -> Residues:
        """Every node's series: (node, order). Inputs are drawn anew each time."""
        for _ in range(TRIES):
            if (series := self._expand(point, order, rng)) is not None:
                return series
        raise NoProof("a formula takes too many roots")

    def values(self, series: Residues) -> Residues:
        """The results at the start."""
        return series[self._results, 0]

    def slopes(self, field: Field, series: Residues, columns: Sequence[int]) -> Residues:
        """The results' derivatives by these variables: (order, result, column)."""
        code, _, inverses = self._prepared[field]
        leaves = self._variables[list(columns)]
        return kernels.differentiate(
            code, series, inverses, self._needed, leaves, self._results, field.prime
        )

    def delay(self, series: Residues) -> int:
        """The most orders that any node waits before it moves, as x²⁰ does when x starts at 0."""
        moving = series[:, 1:] != 0
        awake, code = np.count_nonzero(series, axis=1) > 0, self._code
        late = (code[:, 0] == kernels.MUL) & awake[code[:, 1]] & awake[code[:, 2]] & ~awake
        return series.shape[1] if late.any() else int(moving.argmax(axis=1).max(initial=0)) + 1

    def _expand(self, point: Point, order: int, rng: np.random.Generator) -> Residues | None:
        field = point.field
        code, numbers, inverses = self._prepared.get(field) or self._prepare(field)
        series = np.zeros((len(code), order), np.int64)
        series[:, 0] = numbers
        series[self._variables, 0] = point.values
        if len(self._constants):
            series[self._constants, 0] = field.draw(len(self._constants), rng)
            series[self._inputs[:, 0]] = rng.integers(field.prime, size=(len(self._inputs), order))
            series[self._inputs[:, 0], 0] = series[self._inputs[:, 1], 0]
        return series if kernels.expand(code, series, inverses, point.salt, field.prime) else None

    def _prepare(self, field: Field) -> tuple[np.ndarray, Residues, Residues]:
        code, numbers = self._code.copy(), np.zeros(len(self._code), np.int64)
        for i, value in self._numbers.items():
            numbers[i] = field.of(value)
        for i, exponent in self._exponents.items():
            # An even root is taken among the squares, which are half of the residues.
            cycle = field.prime - 1 if exponent.denominator % 2 else field.prime // 2
            code[i, 3] = exponent.numerator * pow(exponent.denominator, -1, cycle) % cycle
        inverses = [0, *(pow(k, -1, field.prime) for k in range(1, kernels.MOST_TERMS))]
        self._prepared[field] = code, numbers, np.array(inverses, np.int64)
        return self._prepared[field]


@dataclass(frozen=True)
class Settled:
    """The derivatives at one point, to an order past which their rank no longer grows."""

    rows: Residues
    """(order × result, variable)"""
    null: Residues
    needed: int
    """The order at which the rank was reached."""
    order: int


def settle(
    taylor: Taylor,
    point: Point,
    states: int,
    budget: Budget,
    rng: np.random.Generator,
    enough: int | None = None,
) -> Settled:
    """With every starting value unknown, one order that adds no rank shows that no later one will.

    Known ones can hold information back: for an order at each of the `states` that it must pass,
    and for as long as a power of something that starts at 0 stays 0. So the wait allows for both.
    It ends at once at a rank that is `enough`, or that cannot be higher.
    """
    results = max(taylor.count, 1)
    width, felt = len(point.values), int(taylor.felt.sum())
    order = min(felt // results + 3, kernels.MOST_TERMS)
    while order <= kernels.MOST_TERMS:
        budget.spend(taylor.work(order, felt))
        series = taylor.series(point, order, rng)
        rows = taylor.slopes(point.field, series, range(width)).reshape(-1, width)
        null, last = point.field.eliminate(rows)
        needed = max(last, 0) // results + 1
        wanted = needed + states + taylor.delay(series) + PATIENCE
        if order >= wanted or width - len(null) >= (felt if enough is None else min(enough, felt)):
            return Settled(rows, null, needed, order)
        further = min(wanted + PATIENCE, 2 * order + 2 * PATIENCE)
        order = min(further, kernels.MOST_TERMS) if order < kernels.MOST_TERMS else further
    raise NoProof(f"the model needs more than {kernels.MOST_TERMS} Taylor coefficients")
