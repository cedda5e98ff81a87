"""Formulas as plain arrays of instructions, so that no model is ever compiled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from identiflow.arrays import Array

Registers = NDArray[np.uint32]

POINTS = 7
"""A tape is run at this many points at once: the start of a step, and its stages."""
LANES = 8
"""The points, padded to fill vector registers. The last lane repeats the one before."""
COLUMNS = 4
"""Sensitivities are solved for this many parameters at once."""

OPERATIONS = (
    *("mul", "add", "sub", "div", "times", "if_else_zero", "pow", "exp", "log", "sqrt"),
    *("lt", "le", "eq", "floor", "sin", "cos", "tan", "tanh", "sinh", "cosh"),
    *("asin", "acos", "atan", "erf"),
)
"""CasADi's names, in the interpreter's order. `times` is a product in which 0 beats infinity."""
MUL, ADD, SUB, DIV, TIMES, IF_ELSE_ZERO = range(6)


class Tape(NamedTuple):
    """Some formulas and their first derivatives, as a program over numbered registers.

    Register 0 is the time. The states follow, then the parameters, then the tables' terms. The
    last register holds 0.
    """

    setup: Registers
    """Rows of operation, result and two operands, for what depends on the parameters alone."""
    code: Registers
    """Run after `setup`, it gives the values."""
    slope_code: Registers
    """Run after `code`, it gives the derivatives."""
    by_states: int
    """How many of its rows, from the first, give those by the time and the states."""
    registers: Array
    """Their starting contents, which are the constants."""
    values: Registers
    slopes: Registers
    """Rows of formula, the input's register, and the register of that derivative; by input."""
    switches: Registers
    """For each comparison or `floor`: the register that the formulas read, which the integrator
    holds still within a step, and the one that has its present level. Their arguments are the
    last of the `values`."""
    timed: int
    """How many of the switches, from the first, depend on no state."""
    pace: int
    """The register of a rate that none of the formulas' exponentials in time exceeds."""
