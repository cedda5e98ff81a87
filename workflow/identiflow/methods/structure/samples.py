"""The exact null space at as many random points as the search for formulas asks for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.formula import Formula, Sum
from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import CHECK, SEARCH, Field
from identiflow.methods.structure.kernels import Residues
from identiflow.methods.structure.limits import Budget
from identiflow.methods.structure.taylor import Point, Settled, Taylor
from identiflow.methods.structure.units import units
from identiflow.methods.subsets.columns import Subset

MOVES = 3
"""Of each variable, to see which formulas can do without it."""
LARGEST = 10**12
"""A formula prints whole numbers in full up to here."""
POINT_WORK = 2e5
"""What Python adds to each point."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One point. Changes are relative, so that a monomial's is the sum of its powers' changes."""

    point: Point
    values: Residues
    """Of the symbols: the variables, and then the functions of them."""
    directions: Residues
    """(direction, symbol), in reduced form."""
    chain: Residues
    """(symbol, variable): how each symbol changes with each variable that is not identifiable."""

    def gradient(self, formula: Formula) -> Residues:
        """Of the formula's logarithm, by the symbols'."""
        field = self.point.field
        return (self._gradient(formula.top) - self._gradient(formula.bottom)) % field.prime

    def _gradient(self, part: Sum) -> Residues:
        if len(part) == 1:
            return part.powers[0].astype(np.int64)
        field = self.point.field
        terms = terms_of(part, self.values[None], field)
        total = np.array([pow(sum(terms[0].tolist()), field.prime - 2, field.prime)])
        return field.times(field.product(terms, part.powers.astype(np.int64))[0], total)


def monomials(values: Residues, powers: Array, field: Field) -> Residues:
    """(point, monomial), for whole powers."""
    found = np.ones((len(values), len(powers)), np.int64)
    for symbol in np.flatnonzero(powers.any(axis=0)):
        own, factor = powers[:, symbol], values[:, symbol, None]
        for power in range(1, int(own.max()) + 1):
            found[:, own >= power] = field.times(found[:, own >= power], factor)
        for power in range(1, 1 - int(own.min())):
            found[:, own <= -power] = field.times(found[:, own <= -power], field.inverse(factor))
    return found


def terms_of(part: Sum, values: Residues, field: Field) -> Residues:
    """(point, term)"""
    coefficients = part.coefficients.astype(np.int64) % field.prime
    return field.times(monomials(values, part.powers, field), coefficients)


class Samples:
    """`variables` are the nodes of the unknowns, and of any numbers to be treated as symbols.

    `functions` are constants, such as exp(b), that formulas may use as further symbols.
    """

    def __init__(
        self,
        algebra: Algebra,
        outputs: Sequence[int],
        variables: Sequence[int],
        functions: Sequence[int],
        settled: Settled,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        self._algebra, self._variables, self._functions = algebra, variables, functions
        self._taylor = Taylor(algebra, [*outputs, *functions], variables)
        self._outputs, self._settled, self._rng = outputs, settled, rng
        self._loose = np.flatnonzero(settled.null.any(axis=0)).tolist()
        self.budget, self.size = budget, len(variables) + len(functions)
        self._drawn: list[Sample] = []

    def affords(self, work: float) -> bool:
        return self.budget.affords(work)

    def first(self, count: int) -> list[Sample]:
        """This many points, or none."""
        missing = max(count - len(self._drawn), 0)
        if not self.affords(missing * self._work(self._settled.needed)):
            return []
        for _ in range(missing):
            if not (sample := self._at(self._taylor.draw(SEARCH, self._rng), self._settled.needed)):
                return []
            self._drawn.append(sample)
        return self._drawn[:count]

    @cached_property
    def fresh(self) -> Sample | None:
        """Modulo another prime, with all the orders, and with every number at its own value."""
        numbers = enumerate(map(self._algebra.value, self._variables))
        held = {i: CHECK.of(number) for i, number in numbers if number is not None}
        return self._at(self._taylor.draw(CHECK, self._rng, held), self._settled.order)

    @cached_property
    def moved(self) -> dict[int, list[Sample]] | None:
        """The first point, with each variable that the outputs depend on moved in turn."""
        felt, order = np.flatnonzero(self._taylor.felt).tolist(), self._settled.needed
        if not (self.affords(MOVES * len(felt) * self._work(order)) and (base := self.first(1))):
            return None
        found, here = {}, base[0].point
        for i in felt:
            held = {j: value for j, value in enumerate(here.values.tolist()) if j != i}
            points = (self._taylor.draw(SEARCH, self._rng, held, here.salt) for _ in range(MOVES))
            found[i] = [sample for point in points if (sample := self._at(point, order))]
        return found

    @cached_property
    def scalings(self) -> Residues:
        """The directions that are the same at every point: changes of units that nothing shows."""
        conditions, scalings = np.zeros((0, self.size), np.int64), np.eye(self.size, dtype=np.int64)
        for count in range(1, self.size + 2):
            if not (points := self.first(count)):
                break
            conditions = np.vstack([conditions, SEARCH.null(points[-1].directions)])
            before, scalings = scalings, SEARCH.null(conditions)
            if len(before) == len(scalings):
                return scalings
        return scalings[:0]

    @cached_property
    def units(self) -> Residues:
        symbols = [*self._variables, *self._functions]
        return units(self._algebra, self._outputs, symbols, self._rng)

    def divisors(self) -> list[Sum]:
        """The polynomials in the symbols that the model divides by."""
        algebra, found = self._algebra, []
        column = {node: i for i, node in enumerate([*self._variables, *self._functions])}
        for place in algebra.reachable(self._outputs):
            operation, operands, exponent = algebra.nodes[place]
            if operation != "power" or exponent > 0 or algebra.varies(place):
                continue
            terms = algebra.terms(operands[0])
            multiple = math.lcm(*(coefficient.denominator for coefficient in terms.values()))
            whole = np.array([float(coefficient * multiple) for coefficient in terms.values()])
            plain = all(node in column for monomial in terms for node, _ in monomial)
            if plain and len(terms) > 1 and np.abs(whole).max() < LARGEST:
                powers = np.zeros((len(terms), self.size))
                for row, monomial in zip(powers, terms, strict=True):
                    row[[column[node] for node, _ in monomial]] = [power for _, power in monomial]
                found.append(Sum(whole, powers - powers.min(axis=0)))
        return found

    def symbols(self, variables: Subset) -> Subset:
        """These variables, and the functions that are written in them alone."""
        return (*variables, *(i for i, own in self._inside.items() if own <= {*variables}))

    @cached_property
    def _inside(self) -> dict[int, set[int]]:
        """For each function's symbol, the variables that it is written in."""
        inside = {}
        for symbol, node in enumerate(self._functions, len(self._variables)):
            felt = Taylor(self._algebra, [node], self._variables).felt
            inside[symbol] = set(np.flatnonzero(felt).tolist())
        return inside

    def _work(self, order: int) -> float:
        return POINT_WORK + self._taylor.work(order, len(self._loose))

    def _at(self, point: Point, order: int) -> Sample | None:
        """None if the null space has another size here, as when numbers that vary are related."""
        field, taylor, loose, count = point.field, self._taylor, self._loose, len(point.values)
        series = taylor.series(point, order, self._rng)
        slopes = field.times(taylor.slopes(field, series, loose), point.values[loose])
        null = field.null(slopes[:, : len(self._outputs)].reshape(-1, len(loose)))
        if len(null) != len(self._settled.null):
            return None
        values = np.concatenate([point.values, taylor.values(series)[len(self._outputs) :]])
        chain = np.eye(self.size, count, dtype=np.int64)
        chain[count:, loose] = field.times(
            slopes[0, len(self._outputs) :], field.inverse(values[count:, None])
        )
        return Sample(point, values, field.product(null, chain[:, loose].T), chain)
