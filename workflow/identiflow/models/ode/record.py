"""Records CasADi's expressions, and their derivatives, on a tape."""

from collections.abc import Collection, Sequence

import casadi as ca
import numpy as np

from identiflow.models.ode.symbols import column
from identiflow.models.ode.tape import MUL, OPERATIONS, TIMES, Registers, Tape

SETUP, VALUES, BY_STATES, BY_PARAMETERS = range(4)
"""The sections of a tape's code, each of which needs those before it."""

_OFF_BEAT = 0.3183
"""Keeps the switches that pace a wave away from round values of its phase."""

_CODES = {
    getattr(ca, f"OP_{name.upper()}"): code
    for code, name in enumerate(OPERATIONS)
    if name != "times"
}

# What CasADi's simplifier and derivatives bring in, as an operation and its operands.
_REWRITES: dict[int, tuple[int, str | float, str | float]] = {
    ca.OP_NEG: (ca.OP_SUB, 0.0, "a"),
    ca.OP_SQ: (ca.OP_MUL, "a", "a"),
    ca.OP_TWICE: (ca.OP_ADD, "a", "a"),
    ca.OP_INV: (ca.OP_DIV, 1.0, "a"),
    ca.OP_NOT: (ca.OP_EQ, 0.0, "a"),
    ca.OP_CONSTPOW: (ca.OP_POW, "a", "b"),
}


def record(
    formulas: ca.SX,
    inputs: Sequence[ca.SX],
    parameters: range,
    free: Sequence[int],
    switched: bool = False,
) -> Tape:
    """The tape of `formulas`, with their derivatives by the states and the `free` parameters.

    `inputs` are in the order of their registers, and `parameters` and `free` count among them.
    Rates of change are `switched`: their steps are found, for the integrator to hold.
    """
    formulas, timed = ca.cse(ca.densify(formulas)), 0
    varied = [*range(1, parameters.start), *free]
    switches: list[ca.SX] = []
    pace = ca.SX(0)
    if switched:
        states, terms = column(inputs[1 : parameters.start]), column(inputs[parameters.stop :])
        marks, pace = _pulses(formulas, inputs[0], ca.vertcat(states, terms))
        switches, timed = _switches(formulas, marks, inputs[0], states)
        arguments = [s.dep(0) - s.dep(1) if s.n_dep() == 2 else s.dep(0) for s in switches]
        formulas = ca.vertcat(formulas, *arguments)
        varied = [0, *varied] if switches else varied
    jacobian = ca.jacobian(formulas, column(inputs[i] for i in varied))
    results = [formulas, column(switches), jacobian, pace]
    function = ca.Function("f", [ca.vertcat(*inputs)], results, {"live_variables": False})

    registers = [0.0] * len(inputs)
    place: dict[int, int] = {}
    known: dict[float | tuple[int, int, int], int] = {}
    code: list[list[int]] = []
    found = [np.zeros(result.nnz(), dtype=np.uint32) for result in results]

    def constant(value: float) -> int:
        if value not in known:
            known[value] = len(registers)
            registers.append(value)
        return known[value]

    def compute(operation: int, a: int, b: int) -> int:
        if (key := (_CODES[operation], a, b)) not in known:
            known[key] = len(registers)
            registers.append(0.0)
            code.append([key[0], known[key], a, b])
        return known[key]

    def sign(a: int) -> int:
        zero = constant(0.0)
        return compute(ca.OP_SUB, compute(ca.OP_LT, zero, a), compute(ca.OP_LT, a, zero))

    for k in range(function.n_instructions()):
        operation = function.instruction_id(k)
        reads, writes = function.instruction_input(k), function.instruction_output(k)
        if operation == ca.OP_INPUT:
            place[writes[0]] = reads[1]
        elif operation == ca.OP_CONST:
            place[writes[0]] = constant(function.instruction_constant(k))
        elif operation == ca.OP_OUTPUT:
            found[writes[0]][writes[1]] = place[reads[0]]
        elif operation == ca.OP_FABS:  # CasADi writes the root of a square so.
            place[writes[0]] = compute(ca.OP_MUL, place[reads[0]], sign(place[reads[0]]))
        elif operation == ca.OP_SIGN:
            place[writes[0]] = sign(place[reads[0]])
        else:
            operands = {"a": place[reads[0]], "b": place[reads[-1]]}
            operation, left, right = _REWRITES.get(operation, (operation, "a", "b"))
            a, b = (
                operands[use] if isinstance(use, str) else constant(use) for use in (left, right)
            )
            place[writes[0]] = compute(operation, a, b)

    rows, columns = jacobian.sparsity().get_triplet()
    slopes = np.column_stack([rows, [varied[c] for c in columns], found[2]]).astype(np.uint32)
    changing = [k for k in range(len(inputs)) if k not in parameters]
    needs = [np.concatenate(found[:2]), slopes[slopes[:, 1] < parameters.start, 2]]
    program, starts = _arrange(code, len(registers), changing, needs)
    # Switches that are spelt differently may still share a register.
    levels = len(registers) + np.unique(found[1], return_inverse=True)[1]
    for held, level in zip(found[1], levels, strict=True):
        program[program[:, 1] == held, 1] = level
    return Tape(
        program[: starts[VALUES]],
        program[starts[VALUES] : starts[BY_STATES]],
        program[starts[BY_STATES] :],
        starts[BY_PARAMETERS] - starts[BY_STATES],
        np.array(registers + [0.0] * (len(switches) + 1)),
        found[0],
        slopes,
        np.column_stack([found[1], levels]).astype(np.uint32),
        timed,
        int(found[3][0]),
    )


def _arrange(
    code: list[list[int]], registers: int, changing: list[int], needs: list[Registers]
) -> tuple[Registers, list[int]]:
    """The code, and where its sections start. `needs` are the results of VALUES and BY_STATES.

    Within a section, like operations that do not wait for each other stand together, which lets
    the processor foresee and overlap them.
    """
    section = [BY_PARAMETERS] * registers
    for number, needed in ((BY_STATES, needs[1]), (VALUES, needs[0])):
        for register in needed.tolist():
            section[register] = number
    for _, result, a, b in reversed(code):
        section[a], section[b] = min(section[a], section[result]), min(section[b], section[result])
    depth, changes = [0] * registers, [False] * registers
    for register in changing:
        changes[register] = True
    for _, result, a, b in code:
        changes[result] = changes[a] or changes[b]
        depth[result] = 1 + max(depth[a], depth[b])

    program = np.array(code, dtype=np.uint32).reshape(-1, 4)
    results = program[:, 1]
    sections = np.array(section)[results]
    # The derivative of xⁿ by n is xⁿ·log x, which at x = 0 must be 0.
    program[(sections > VALUES) & (program[:, 0] == MUL), 0] = TIMES
    sections[~np.array(changes)[results]] = SETUP
    order = np.lexsort([program[:, 0], np.array(depth)[results], sections])
    starts = np.searchsorted(sections[order], np.arange(BY_PARAMETERS + 1))
    return program[order], starts.tolist()


def nodes(formulas: ca.SX, operations: Collection[int]) -> list[ca.SX]:
    """The parts of the formulas that are one of these operations, inner ones first."""
    function = ca.Function("f", ca.symvar(formulas), [formulas])
    places = [
        k for k in range(function.n_instructions()) if function.instruction_id(k) in operations
    ]
    return ca.vertsplit(function.instructions_sx()[places]) if places else []


def _switches(
    rates: ca.SX, marks: list[ca.SX], time: ca.SX, states: ca.SX
) -> tuple[list[ca.SX], int]:
    """The `marks` and the rates' steps, those in time alone first, and how many those are."""
    steps = nodes(rates, (ca.OP_LT, ca.OP_LE, ca.OP_FLOOR))
    steps += [*_pacing_waves(steps), *marks]
    timed = [step for step in steps if _uses(step, time) and not _uses(step, states)]
    return timed + [step for step in steps if _uses(step, states)], len(timed)


def _uses(formula: ca.SX, symbols: ca.SX) -> bool:
    # A step's own derivative is 0, so `depends_on` would see nothing in nested ones.
    return bool(ca.depends_on(column(ca.symvar(formula)), symbols))


def _arguments(formulas: ca.SX, functions: Collection[int]) -> list[ca.SX]:
    found = (node.dep(0) for node in nodes(formulas, functions))
    return list({argument.element_hash(): argument for argument in found}.values())


def _pacing_waves(steps: list[ca.SX]) -> list[ca.SX]:
    """A condition such as sin(t) > 0.9 can change many times while the states hardly move. A switch
    at every two radians keeps the solver's steps short enough to see that."""
    phases = _arguments(column(steps), (ca.OP_SIN, ca.OP_COS, ca.OP_TAN))
    return [ca.floor(phase / 2 + _OFF_BEAT) for phase in phases]


def _pulses(rates: ca.SX, time: ca.SX, others: ca.SX) -> tuple[list[ca.SX], ca.SX]:
    """Switches and a pace that keep a long step from passing over a smooth pulse in time.

    The switches stop the solver at the peak of each bell curve, and halfway up each sigmoid. The
    pace is that of the plain exponentials, since a pulse such as t·exp(−kt) rises from 0 right
    after the start or a switch. The `others` are the states and the tables.
    """
    marks, squares = [], ca.SX(0)
    powers = (power for power in nodes(rates, [ca.OP_POW]) if _uses(power.dep(1), time))
    arguments = _arguments(rates, (ca.OP_EXP, ca.OP_TANH, ca.OP_ERF, ca.OP_COSH))
    arguments += [power.dep(1) * ca.log(power.dep(0)) for power in powers]
    for argument in (argument for argument in arguments if _uses(argument, time)):
        slope = ca.densify(ca.jacobian(argument, time))
        if not _uses(slope, ca.vertcat(time, others)):
            squares += slope**2
        if _uses(argument, others):
            continue
        if _uses(slope, time):
            marks.append(slope < 0)
        if not ca.substitute(argument, time, ca.SX(0)).is_zero():
            marks.append(argument < 0)
    return [mark for mark in marks if mark.is_op(ca.OP_LT)], ca.sqrt(squares)
