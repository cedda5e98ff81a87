"""Runs a tape at the nodes of one step, all at once. `memory` is (register, lane)."""

# ruff: noqa: E701

import math
from typing import Any

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.compiled import compiled, compiled_helper
from identiflow.models.ode.lanes import if_else_zero, load, store, total, zeros
from identiflow.models.ode.tape import (
    ADD,
    DIV,
    IF_ELSE_ZERO,
    LANES,
    MUL,
    SUB,
    TIMES,
    Registers,
    Tape,
)

# Without numba's runtime nothing may be allocated, and no time goes into counting references.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

kernel = compiled(**_OPTIONS)
"""For what Python calls. Division by 0 gives infinity or NaN."""
helper = compiled_helper(**_OPTIONS)
"""For what only kernels call."""


@helper
def run(code: Registers, memory: Array) -> None:
    for k in range(len(code)):
        operation, result, a, b = code[k, 0], code[k, 1], code[k, 2], code[k, 3]
        x, y = load(memory, a), load(memory, b)
        if operation == MUL:
            store(memory, result, x * y)
        elif operation == ADD:
            store(memory, result, x + y)
        elif operation == SUB:
            store(memory, result, x - y)
        elif operation == TIMES:
            store(memory, result, if_else_zero(x, if_else_zero(y, x * y)))
        elif operation == DIV:
            store(memory, result, x / y)
        elif operation == IF_ELSE_ZERO:
            store(memory, result, if_else_zero(x, y))
        else:
            for i in range(memory.shape[1]):
                if i and memory[a, i] == memory[a, i - 1] and memory[b, i] == memory[b, i - 1]:
                    memory[result, i] = memory[result, i - 1]
                else:
                    memory[result, i] = _rarer(operation, memory[a, i], memory[b, i])


@helper
def _rarer(operation: int, a: float, b: float) -> float:
    # fmt: off
    match operation:
        case 6: return a**b
        case 7: return math.exp(a)
        case 8: return math.log(a)
        case 9: return math.sqrt(a)
        case 10: return 1.0 if a < b else 0.0
        case 11: return 1.0 if a <= b else 0.0
        case 12: return 1.0 if a == b else 0.0
        case 13: return np.floor(a)
        case 14: return math.sin(a)
        case 15: return math.cos(a)
        case 16: return math.tan(a)
        case 17: return math.tanh(a)
        case 18: return math.sinh(a)
        case 19: return math.cosh(a)
        case 20: return math.asin(a)
        case 21: return math.acos(a)
        case 22: return math.atan(a)
    # fmt: on
    return math.erf(a)


@helper
def prepare(tape: Tape, memory: Array, n: int, parameters: Array) -> None:
    """Fills in the constants, the parameters, and all that follows from them."""
    for register in range(len(memory)):
        store(memory, register, tape.registers[register])
    for k in range(len(parameters)):
        store(memory, 1 + n + k, parameters[k])
    run(tape.setup, memory)


@helper
def set_switches(code: Registers, switches: Registers, memory: Array) -> None:
    """Gives each switch its present level. One may depend on others."""
    for _ in range(len(switches)):
        run(code, memory)
        change = zeros(memory)
        for k in range(len(switches)):
            level = load(memory, switches[k, 1])
            change = change + abs(level - load(memory, switches[k, 0]))
            store(memory, switches[k, 0], level)
        if total(change) == 0:
            return


@helper
def evaluate(code: Registers, results: Registers, memory: Array, peaks: Array) -> None:
    """The values. A state that has decayed to just below 0 counts as 0 if it would give NaN."""
    run(code, memory)
    found = zeros(memory)
    for k in range(len(results)):
        found = found + load(memory, results[k])
    if math.isnan(total(found)):
        for i in range(len(peaks)):
            for lane in range(memory.shape[1]):
                if -1e-9 * peaks[i] < memory[1 + i, lane] < 0:
                    memory[1 + i, lane] = 0.0
        run(code, memory)


@helper
def differentiate(code: Registers, slopes: Registers, memory: Array) -> None:
    """The derivatives, after `evaluate`. That of √x at a state which rests at 0 counts as 0."""
    run(code, memory)
    found = zeros(memory)
    for k in range(len(slopes)):
        found = found + load(memory, slopes[k, 2])
    if not math.isfinite(total(found)):
        for k in range(len(slopes)):
            for lane in range(memory.shape[1]):
                if math.isinf(memory[slopes[k, 2], lane]):
                    memory[slopes[k, 2], lane] = 0.0


@helper
def gross_sizes(code: Registers, memory: Array, gross: Array) -> None:
    """What each register's rounding error is relative to: for a sum, that of its terms' sizes."""
    for register in range(len(memory)):
        store(gross, register, abs(load(memory, register)))
    for k in range(len(code)):
        operation, result, a, b = code[k, 0], code[k, 1], code[k, 2], code[k, 3]
        x, y, of_x, of_y = load(memory, a), load(memory, b), load(gross, a), load(gross, b)
        if operation == ADD or operation == SUB:  # noqa: SIM109 (faster to compile)
            store(gross, result, of_x + of_y)
        elif operation == MUL:
            store(gross, result, (of_x * abs(y) + abs(x) * of_y) * 0.5)
        elif operation == DIV:
            store(gross, result, of_x / abs(y))
        elif operation == IF_ELSE_ZERO:
            store(gross, result, if_else_zero(x, of_y))


@kernel
def apply(
    tape: Tape,
    memory: Array,
    parameters: Array,
    peaks: Array,
    times: Array,
    terms: Array,
    states: Array,
    inner: Array,
    rows: Indices,
    values: Array,
    outer: Array,
) -> None:
    """The first formulas' `values` at some `rows` of the times, the tables' terms and the states.

    The chain rule takes `inner` (row, state, parameter) to `outer` (row, formula, parameter), which
    starts at 0, and whose parameters may go on to some that reach no state.
    """
    n, formulas, code = len(peaks), values.shape[1], tape.code
    width = min(inner.shape[2], outer.shape[2])
    prepare(tape, memory, n, parameters)
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for lane in range(memory.shape[1]):
            row = rows[first + min(lane, count - 1)]
            memory[0, lane] = times[row]
            for i in range(n):
                memory[1 + i, lane] = states[row, i]
            for k in range(terms.shape[1]):
                memory[1 + n + len(parameters) + k, lane] = terms[row, k]
        set_switches(code, tape.switches, memory)
        evaluate(code, tape.values, memory, peaks)
        for lane in range(count):
            for formula in range(formulas):
                values[first + lane, formula] = memory[tape.values[formula], lane]
        if not outer.size:
            continue
        differentiate(tape.slope_code, tape.slopes, memory)
        for lane in range(count):
            point, row = first + lane, rows[first + lane]
            for k in range(len(tape.slopes)):
                formula, source = tape.slopes[k, 0], tape.slopes[k, 1]
                slope = memory[tape.slopes[k, 2], lane]
                if source > n:
                    outer[point, formula, source - 1 - n] += slope
                elif source:
                    for j in range(width):
                        outer[point, formula, j] += slope * inner[row, source - 1, j]
