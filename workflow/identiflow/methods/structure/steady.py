"""A random point at which some experiments start from their steady states.

A steady state has no formula, so its values are further unknowns, which the equations `rates = 0`
and the conserved totals tie to the parameters. Those equations are not linear in the states, but as
a rule they are in some mix of states and parameters. The others are drawn, and these solved for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from identiflow.methods.structure.algebra import Algebra
from identiflow.methods.structure.field import SEARCH
from identiflow.methods.structure.kernels import Residues
from identiflow.methods.structure.limits import Budget, NoProof
from identiflow.methods.structure.taylor import Point, Taylor

TRIES = 8
"""Choices of what to solve for."""
UNSOLVED = "no steady state was found in exact arithmetic"


@dataclass(frozen=True)
class Rest:
    """The nodes of one steady state, without the states that stay at 0."""

    states: Sequence[int]
    rates: Sequence[int]
    starts: Sequence[int]


def conserved(
    algebra: Algebra, rest: Rest, variables: Sequence[int], rng: np.random.Generator
) -> list[int]:
    """How far each total that the rates conserve is from its starting value."""
    taylor = Taylor(algebra, rest.rates, variables)
    points = (taylor.draw(SEARCH, rng) for _ in range(len(rest.rates) + 1))
    rates = np.array([taylor.values(taylor.series(point, 1, rng)) for point in points])
    changes = [algebra.sub(*pair) for pair in zip(rest.states, rest.starts, strict=True)]
    return [
        reduce(algebra.add, map(algebra.mul, map(algebra.number, weights), changes))
        for weights in SEARCH.null(rates).tolist()
    ]


def resting_point(
    algebra: Algebra,
    totals: Sequence[int],
    rates: Sequence[int],
    variables: Sequence[int],
    states: int,
    held: Mapping[int, int],
    budget: Budget,
    rng: np.random.Generator,
) -> Point:
    """Where these formulas are all 0, and fix the last `states` of the variables."""
    equations = _Equations(Taylor(algebra, [*totals, *rates], variables), budget, rng)
    own = list(range(len(variables) - states, len(variables)))
    others = [i for i in range(own[0]) if i not in held]
    point = equations.taylor.draw(SEARCH, rng, held)
    if equations.linear(point, own, slice(None)):
        solved = equations.solved(point, own, slice(None))
        if solved and equations.fixes(solved, own):
            return solved
        raise NoProof(UNSOLVED)
    if equations.can_die_out(point, own, len(totals)):
        raise NoProof(UNSOLVED)
    for attempt in range(TRIES):
        order = rng.permutation(others).tolist() + rng.permutation(own).tolist()
        order = rng.permutation(order).tolist() if attempt % 2 else order
        solved = equations.taylor.draw(SEARCH, rng, held)
        for rows in (slice(len(totals)), slice(None)):
            solved = solved and equations.solved(
                solved, equations.choose(solved, order, rows), rows
            )
        # A steady state with a 0 in it need not be the one that the model goes to.
        if solved and solved.values.all() and equations.fixes(solved, own):
            return solved
    raise NoProof(UNSOLVED)


@dataclass
class _Equations:
    taylor: Taylor
    budget: Budget
    rng: np.random.Generator

    def _at(self, point: Point, columns: Sequence[int]) -> Residues:
        """The derivatives by these variables, and then the values."""
        self.budget.spend(4 * self.taylor.work(1, len(columns)))
        series = self.taylor.series(point, 1, self.rng)
        slopes = self.taylor.slopes(SEARCH, series, columns)[0]
        return np.column_stack([slopes, self.taylor.values(series)])

    def linear(self, point: Point, columns: list[int], rows: slice) -> bool:
        held = {i: value for i, value in enumerate(point.values.tolist()) if i not in columns}
        moved = self.taylor.draw(SEARCH, self.rng, held, point.salt)
        here, there = (self._at(at, columns)[rows, :-1] for at in (point, moved))
        return np.array_equal(here, there)

    def can_die_out(self, point: Point, states: list[int], totals: int) -> bool:
        """Whether some states, which make up no conserved total, would stay at 0 once there.

        The model may then rest there, and not at the steady state that is solved for.
        """
        slopes = self._at(point, states)[:totals, :-1]
        dead = np.ones(len(states), bool)
        # Of each total, something must be left. Its first state stands for that.
        dead[SEARCH.pivots(slopes)] = False
        while dead.any():
            values = point.values.copy()
            values[np.array(states)[dead]] = 0
            rates = self._at(Point(SEARCH, values, point.salt), [])[totals:, -1]
            if not rates[dead].any():
                return True
            dead &= rates == 0
        return False

    def choose(self, point: Point, order: list[int], rows: slice) -> list[int]:
        """Variables in which these equations are linear, each of which settles one more."""
        slopes, chosen = self._at(point, range(len(point.values)))[rows], list[int]()
        for column in order:
            more = [*chosen, column]
            if SEARCH.rank(slopes[:, more]) == len(more) and self.linear(point, more, rows):
                chosen = more
        return chosen

    def solved(self, point: Point, columns: list[int], rows: slice) -> Point | None:
        null = SEARCH.null(self._at(point, columns)[rows])
        if not (len(null) and null[-1, -1]):
            return None
        values = point.values.copy()
        values[columns] = (values[columns] + null[-1, :-1]) % SEARCH.prime
        return Point(SEARCH, values, point.salt)

    def fixes(self, point: Point, states: list[int]) -> bool:
        at = self._at(point, states)
        return not at[:, -1].any() and SEARCH.rank(at[:, :-1]) == len(states)
