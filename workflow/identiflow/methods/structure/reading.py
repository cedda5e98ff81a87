"""Turns a model's programs into nodes, with its switches and tables either fixed or freed."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from identiflow.methods.structure.algebra import Algebra, fraction
from identiflow.problem.symbolic import Instruction, Program, Table

THRESHOLD = "the equations switch at a point that depends on a state or on a free parameter"
INSTRUCTION_WORK = 1e4
"""To read one instruction, and to prepare its series."""
SWITCHES = ("lt", "le", "eq", "floor", "not", "if_else_zero")

Moment = Fraction | float
"""A time, which may be infinite."""


class Reader:
    """Reads formulas as they stand just after the time `since`.

    A switch or table that changes before the time `until`, or at it, becomes an arbitrary input.

    Each unknown among `whole_powers` takes that value n, except that where x starts at 0, xⁿ
    becomes xⁿ times the unknown. That is the part of its derivative by n that is a multiple of
    log t.
    """

    def __init__(
        self,
        algebra: Algebra,
        parameters: Mapping[str, int],
        tables: Sequence[Table],
        since: Fraction,
        until: Moment,
        whole_powers: Mapping[int, int],
    ) -> None:
        self._algebra, self._parameters, self._tables = algebra, parameters, tables
        self._since, self._until, self._whole_powers = since, until, whole_powers
        self._switches: set[int] = set()
        self.freed = False
        """Whether anything has become an arbitrary input."""
        self.next_change: Moment = math.inf
        """Of the switches and tables that have not."""
        self.exponents: set[int] = set()
        """The unknowns to whose power something is raised that starts at 0."""

    def read(self, program: Program, time: int, states: Sequence[int]) -> list[int]:
        """`time` is a constant for formulas at one moment."""
        algebra, nodes = self._algebra, list[int]()
        algebra.budget.spend(INSTRUCTION_WORK * len(program.instructions))
        for step in program.instructions:
            match step.operation:
                case "time":
                    node = time
                case "state":
                    node = states[step.left] if states else algebra.zero
                case "table":
                    node = self._table(step.left, time)
                case "parameter":
                    node = self._parameters[step.name]
                    if node in self._whole_powers:
                        node = algebra.number(self._whole_powers[node])
                    node = node if algebra.varies(time) else algebra.start[node]
                case "number":
                    node = algebra.decimal(step.value)
                case "pow" | "constpow":
                    written = program.instructions[step.right]
                    node = self._power(nodes[step.left], nodes[step.right], written)
                case operation if operation in SWITCHES:
                    node = self._logic(step.operation, nodes[step.left], nodes[step.right], time)
                case _:
                    node = _smooth(algebra, step.operation, nodes[step.left], nodes[step.right])
            nodes.append(node)
        return [nodes[place] for place in program.results]

    def arbitrary(self, key: object, time: int) -> int:
        """An arbitrary input, or its value at one moment."""
        self.freed = True
        if self._algebra.varies(time):
            return self._algebra.input((self, key))
        return self._algebra.constant((self, key, time))

    def _lasts(self, change: Moment) -> bool:
        """Whether something that next changes at this time can be taken as it stands."""
        if change <= self._until and change < math.inf:
            return False
        self.next_change = min(self.next_change, change)
        return True

    def _table(self, place: int, time: int) -> int:
        algebra, (times, values, linear) = self._algebra, self._tables[place]
        passed = int(np.searchsorted(times, float(self._since), side="right"))
        ahead = passed < len(times) and np.ptp(values[max(passed - 1, 0) :])
        if not self._lasts(fraction(times[passed]) if ahead else math.inf):
            return self.arbitrary(place, time)
        if not (linear and ahead and passed):
            return algebra.decimal(values[max(passed - 1, 0)])
        t0, t1, y0, y1 = map(fraction, (*times[passed - 1 :][:2], *values[passed - 1 :][:2]))
        slope = (y1 - y0) / (t1 - t0)
        return algebra.add(
            algebra.number(y0 - slope * t0), algebra.mul(algebra.number(slope), time)
        )

    def _power(self, base: int, exponent: int, written: Instruction) -> int:
        algebra = self._algebra
        named = self._parameters[written.name] if written.operation == "parameter" else exponent
        from_zero = algebra.varies(base) and algebra.start[base] == algebra.zero
        if from_zero and algebra.nodes[named].operation == "unknown":
            self.exponents.add(named)
        if (value := algebra.value(exponent)) is not None:
            power = algebra.power(base, value)
            return algebra.mul(named, power) if from_zero and named in self._whole_powers else power
        if base == algebra.zero:
            return base
        return algebra.exp(algebra.mul(exponent, algebra.log(base)))

    def _logic(self, operation: str, a: int, b: int, time: int) -> int:
        algebra = self._algebra
        if operation in ("not", "if_else_zero"):
            true = (
                a if a in self._switches else algebra.sub(algebra.one, self._switch("eq", a, time))
            )
            if operation == "if_else_zero":
                return algebra.mul(true, b)
            self._switches.add(false := algebra.sub(algebra.one, true))
            return false
        return self._switch(operation, a if operation == "floor" else algebra.sub(a, b), time)

    def _switch(self, operation: str, argument: int, time: int) -> int:
        """A comparison of the argument with 0, or its floor."""
        algebra = self._algebra
        if not algebra.known[argument]:
            return algebra.refused(THRESHOLD)
        terms = dict(algebra.terms(argument))
        offset = terms.pop((), Fraction(0))
        slope = terms.pop(((time, 1),), 0) if algebra.nodes[time].operation == "state" else 0
        if not terms:
            level, wait = _level(operation, offset + slope * self._since, slope)
            if self._lasts(self._since + wait):
                return algebra.number(level)
        switch = self.arbitrary((operation, argument), time)
        if operation != "floor":
            self._switches.add(switch)
        return switch


def _level(operation: str, value: Fraction, slope: Fraction | int) -> tuple[int, Moment]:
    """A switch's level just after its argument has this value and slope, and how long it lasts."""
    if operation == "floor":
        level = math.ceil(value) - 1 if slope < 0 else math.floor(value)
        return level, (level + (slope > 0) - value) / slope if slope else math.inf
    side = value or slope
    level = int({"lt": side < 0, "le": side <= 0, "eq": side == 0}[operation])
    return level, -value / slope if value * slope < 0 else math.inf


def _smooth(algebra: Algebra, operation: str, a: int, b: int) -> int:
    match operation:
        case "add" | "twice":
            return algebra.add(a, b)
        case "sub":
            return algebra.sub(a, b)
        case "neg":
            return algebra.sub(algebra.zero, a)
        case "mul" | "sq":
            return algebra.mul(a, b)
        case "div":
            return algebra.div(a, b)
        case "inv":
            return algebra.div(algebra.one, a)
        case "exp":
            return algebra.exp(a)
        case "log":
            return algebra.log(a)
        case "sqrt":
            return algebra.power(a, Fraction(1, 2))
        case "sin" | "cos" | "asin" | "atan" | "erf":
            return algebra.function(operation, a)
        case "tan":
            return algebra.div(algebra.function("sin", a), algebra.function("cos", a))
        case "acos":
            return algebra.sub(algebra.decimal(math.pi / 2), algebra.function("asin", a))
        case "sinh" | "cosh" | "tanh":
            up, down = algebra.exp(a), algebra.exp(algebra.sub(algebra.zero, a))
            top = algebra.add(up, down) if operation == "cosh" else algebra.sub(up, down)
            bottom = algebra.add(up, down) if operation == "tanh" else algebra.number(2)
            return algebra.div(top, bottom)
    return algebra.refused(f"the equations use {operation}")
