"""Steps in the rates: where one falls, and what it does to the sensitivities.

Each comparison keeps its level throughout a step, so the integrator only sees smooth rates.
"""

from identiflow.arrays import Array
from identiflow.models.ode.collocation import AT, CHANGE, NODES, STAGES, WORK, lagrange
from identiflow.models.ode.interpreter import differentiate, helper, run
from identiflow.models.ode.step import Space
from identiflow.models.ode.tape import POINTS, Registers, Tape


@helper
def _spread(
    memory: Array, states: Array, weights: Array, t: float, h: float, low: float, high: float
) -> None:
    """Places the points between two fractions of the step."""
    for point in range(memory.shape[1]):
        fraction = high if point == STAGES else low + (high - low) * NODES[point]
        lagrange(fraction, weights)
        memory[0, point] = t + fraction * h
        for i in range(states.shape[2]):
            change = 0.0
            for stage in range(len(weights)):
                change += weights[stage] * states[CHANGE, 1 + stage, i]
            memory[1 + i, point] = states[AT, 0, i] + change


@helper
def begin(code: Registers, switches: Registers, memory: Array) -> None:
    """Gives each switch its level at point 0. One may depend on those before it."""
    for switch in range(len(switches)):
        run(code, memory)
        for point in range(POINTS):
            memory[switches[switch, 0], point] = memory[switches[switch, 1], 0]


@helper
def locate(
    tape: Tape, space: Space, t: float, h: float, count: int, precision: float
) -> tuple[float, float]:
    """Fractions of the step just before and after the first change in `count` switches, or 1, 1."""
    memory, before, after = space.memory, 0.0, 1.0
    while True:
        _spread(memory, space.states, space.weights[0], t, h, before, after)
        run(tape.code, memory)
        first = POINTS
        for switch in range(count):
            held, level = tape.switches[switch, 0], tape.switches[switch, 1]
            for point in range(1, first):
                if abs(memory[held, point] - memory[level, point]) > 0:
                    first = point
                    break
        width = after - before
        if first == POINTS:
            return (1.0, 1.0) if width == 1 else (before, after)
        after = after if first == STAGES else before + width * NODES[first]
        before += width * NODES[first - 1]
        if (after - before) * h <= precision:
            return before, after


@helper
def cross(tape: Tape, space: Space, t: float, h: float, fraction: float) -> None:
    """Passes the switch that lies within a tiny fraction of the step.

    If it fires at τ, where its argument g is 0, the sensitivities jump by (f⁻ − f⁺)·dτ/dp, with
    dτ/dp = −(∂g/∂x·S + ∂g/∂p) / (dg/dt) (Galán, Feehery and Barton 1999).
    """
    memory, states, sens, switches = space.memory, space.states, space.sens, tape.switches
    n, width, count = len(space.peaks), len(space.slight), len(switches)
    _spread(memory, states, space.weights[0], t, h, 0.0, fraction)
    run(tape.code, memory)
    differentiate(tape.slope_code, tape.slopes, memory)
    # Until the switches are thrown, point 1 of each holds whether it is due.
    fired = count
    for switch in range(count - 1, -1, -1):
        due = abs(memory[switches[switch, 0], STAGES] - memory[switches[switch, 1], STAGES]) > 0
        memory[switches[switch, 0], 1] = due
        fired = switch if due else fired

    speed, shift, earlier = 0.0, sens[WORK, 0], states[WORK, 0]
    for j in range(width):
        shift[j] = 0.0
    for i in range(n):
        earlier[i] = memory[tape.values[i], 0]
    for k in range(len(tape.slopes)):
        source, slope = tape.slopes[k, 1], memory[tape.slopes[k, 2], 0]
        if tape.slopes[k, 0] != n + fired:
            continue
        if source == 0:
            speed += slope
        elif source <= n:
            speed += slope * earlier[source - 1]
            for j in range(width):
                shift[j] += slope * sens[AT, 0, (source - 1) * width + j]
        elif width:
            shift[source - 1 - n] += slope

    # A switch that changes because this one did shares its switching time τ. A switch that only
    # happens to change at the same moment has a τ of its own.
    for switch in range(count):
        held, level = switches[switch, 0], switches[switch, 1]
        waits = switch != fired and memory[held, 1]
        value = memory[held if waits else level, STAGES]
        changes = value != memory[held, STAGES]
        for point in range(POINTS):
            memory[held, point] = value
        if changes:
            run(tape.code, memory)
    for i in range(n):
        states[AT, 0, i] = memory[1 + i, STAGES]
        jump = earlier[i] - memory[tape.values[i], STAGES]
        for j in range(width):
            if shift[j] and speed:
                sens[AT, 0, i * width + j] -= jump * shift[j] / speed
