"""A formula and its derivatives as NumPy operations, for many points at once."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from identiflow.arrays import Array

if TYPE_CHECKING:
    import casadi as ca

Instruction = tuple[str, tuple[int, ...]]
"""An operation, and the registers of its operands. Its result goes in the next free register."""

_SAME_IN_NUMPY = "exp log sqrt floor sin cos tan sinh cosh tanh asin acos atan add fabs sign"
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY.split()},
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "sq": np.square,
    "inv": np.reciprocal,
    "pow": np.power,
    "constpow": np.power,
    "twice": lambda a: a + a,
    "erf": np.vectorize(math.erf, otypes=[float]),
    "if_else_zero": lambda a, b: np.where(a != 0, b, 0.0),
    "not": lambda a: 1.0 * (a == 0),
    "lt": lambda a, b: 1.0 * (a < b),
    "le": lambda a, b: 1.0 * (a <= b),
    "eq": lambda a, b: 1.0 * (a == b),
}
"""By CasADi's names."""
_ZERO_WINS = OPERATIONS | {
    "mul": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),
    "div": lambda a, b: np.where(a == 0, 0.0, a / b),
}
"""The slope of dose^n by n is dose^n·log(dose), which at a dose of 0 must be 0."""


@dataclass(frozen=True, eq=False)
class Program:
    """One formula. Its inputs are numbers, or arrays that broadcast against each other.

    The registers hold the inputs, then the constants, then each instruction's result.
    """

    constants: tuple[np.float64, ...]
    code: tuple[Instruction, ...]
    slope_code: tuple[Instruction, ...]
    """Run after `code`, it gives the derivatives."""
    result: int
    slopes: tuple[tuple[int, int], ...]
    """For each varied input that it depends on: that input, and the derivative's register."""

    @classmethod
    def of(cls, formula: "ca.SX", inputs: Sequence[str], varied: Collection[str]) -> "Program":
        """`inputs` are the names of its symbols, in the order in which it is to take them."""
        import casadi as ca

        own = {symbol.name(): symbol for symbol in ca.symvar(formula)}
        symbols = [own.get(name, ca.SX.sym(name)) for name in inputs]
        columns = [i for i, name in enumerate(inputs) if name in varied and name in own]
        slopes = ca.jacobian(formula, ca.vertcat(ca.SX(0, 1), *(symbols[i] for i in columns)))
        outputs = [ca.densify(formula), ca.densify(slopes)]
        function = ca.Function("f", [ca.vertcat(*symbols)], outputs, {"cse": True})
        steps = range(function.n_instructions())
        constants = {
            k: np.float64(function.instruction_constant(k))
            for k in steps
            if function.instruction_id(k) == ca.OP_CONST
        }
        names = {getattr(ca, f"OP_{name.upper()}"): name for name in OPERATIONS}
        register, code, results, split = {}, list[Instruction](), list[int](), 0
        for k in steps:
            operation = function.instruction_id(k)
            reads, writes = function.instruction_input(k), function.instruction_output(k)
            if operation == ca.OP_INPUT:
                register[writes[0]] = reads[1]
            elif operation == ca.OP_CONST:
                register[writes[0]] = len(inputs) + list(constants).index(k)
            elif operation == ca.OP_OUTPUT:
                split = split if results else len(code)
                results.append(register[reads[0]])
            else:
                code.append((names[operation], tuple(register[place] for place in reads)))
                register[writes[0]] = len(inputs) + len(constants) + len(code) - 1
        return cls(
            tuple(constants.values()),
            tuple(code[:split]),
            tuple(code[split:]),
            results[0],
            tuple(zip(columns, results[1:], strict=True)),
        )

    def value(self, inputs: Sequence[Any]) -> Any:
        value = _run(self.code, [*inputs, *self.constants])[self.result]
        if np.isfinite(value).all():
            return value
        return _run(self.code, [*_extended(inputs), *self.constants])[self.result]

    def derivatives(self, inputs: Sequence[Any]) -> tuple[Any, dict[int, Any]]:
        """The value, and its derivative by each varied input that it depends on."""
        before = _run(self.code, [*inputs, *self.constants])
        memory = _run(self.slope_code, before.copy())
        wanted = self.result, *(register for _, register in self.slopes)
        if not _are_finite(memory, wanted):
            memory = _run(self.slope_code, before, _ZERO_WINS)
            if not _are_finite(memory, wanted):
                before = _run(self.code, [*_extended(inputs), *self.constants])
                memory = _run(self.slope_code, before, _ZERO_WINS)
        return memory[self.result], {by: memory[register] for by, register in self.slopes}

    def is_positive(self, positive_inputs: Sequence[bool]) -> bool:
        """Whether its form alone makes it positive, given which of the inputs are."""
        positive = [*positive_inputs, *(bool(constant > 0) for constant in self.constants)]
        for operation, operands in self.code:
            if operation in ("mul", "add", "div", "sq", "inv", "twice", "sqrt"):
                positive.append(all(positive[register] for register in operands))
            elif operation in ("pow", "constpow"):
                positive.append(positive[operands[0]])
            else:
                positive.append(operation in ("exp", "cosh"))
        return positive[self.result]


def _are_finite(memory: Sequence[Any], registers: Sequence[int]) -> bool:
    return all(np.isfinite(memory[register]).all() for register in registers)


def _extended(inputs: Sequence[Any]) -> list[Any]:
    """Slower numbers with a far wider range, since a steep dose^n/(K^n + dose^n) overflows."""
    return [np.asarray(one, dtype=np.longdouble) for one in inputs]


def _run(
    code: Sequence[Instruction],
    memory: list[Any],
    operations: Mapping[str, Callable[..., Array]] = OPERATIONS,
) -> list[Any]:
    with np.errstate(all="ignore"):
        for operation, operands in code:
            memory.append(operations[operation](*[memory[register] for register in operands]))
    return memory
