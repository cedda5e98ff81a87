"""Steps in the rates and triggers: where one falls, and what it does to the sensitivities.

Each comparison keeps its level throughout a step, so the integrator only sees smooth rates.
"""

from identiflow.arrays import Array
from identiflow.models.ode.collocation import NODES, STAGES, lagrange
from identiflow.models.ode.interpreter import differentiate, helper, run
from identiflow.models.ode.lanes import load, mix, store
from identiflow.models.ode.space import Sensitivities, Space
from identiflow.models.ode.tape import POINTS, Registers, Tape

UNCHANGED, CROSSED, TRIGGERED = range(3)
BRIEF = 1e-4
"""An excursion past a threshold is looked for down to this fraction of a step. A briefer one
passes the threshold by less than the solver's own error."""


@helper
def spread(space: Space, t: float, h: float, low: float, high: float, moving: bool) -> None:
    """Places the points between two fractions of the step. Unless `moving`, the states stay."""
    memory = space.memory
    store(memory, 0, load(NODES, 0) * (high - low) + low)
    memory[0, STAGES] = memory[0, STAGES + 1] = high
    fractions = load(memory, 0)
    store(memory, 0, fractions * h + t)
    lagrange(fractions, space.weights)
    for i in range(len(space.states)):
        store(memory, 1 + i, space.states[i])
        if moving:
            store(memory, 1 + i, mix(space.weights, space.change, i) + space.states[i])


@helper
def _first_change(switches: Registers, memory: Array) -> int:
    """The first point at which a switch has left its level, or POINTS."""
    first = POINTS
    for switch in range(len(switches)):
        for point in range(1, first):
            if abs(memory[switches[switch, 0], point] - memory[switches[switch, 1], point]) > 0:
                first = point
                break
    return first


@helper
def _approaches(argument: Array) -> int:
    """A bit for each point near which a switch's argument may touch 0 unseen."""
    points = 0
    for point in range(POINTS):
        own = abs(argument[point])
        left, right = abs(argument[max(point - 1, 0)]), abs(argument[point + 1])
        if own <= min(left, right) and own < 2 * (max(left, right) - own):
            points |= 1 << point
    return points


@helper
def locate(
    tape: Tape, space: Space, t: float, h: float, moving: bool, precision: float
) -> tuple[float, float]:
    """Fractions of the step just before and after the first change in a switch, or 1, 1.

    Unless the states are `moving`, only the switches in time count.
    """
    memory, marks = space.memory, space.notes
    switches = tape.switches[: len(tape.switches) if moving else tape.timed]
    arguments = tape.values[len(tape.values) - len(tape.switches) :]
    before, after, watched, found = 0.0, 1.0, -1, False
    reach, beyond = 1.0, 1.0
    while True:
        spread(space, t, h, before, after, moving)
        run(tape.code, memory)
        width, first = after - before, _first_change(switches, memory)
        if first < POINTS:
            after = after if first == STAGES else before + width * NODES[0, first]
            before, found = before + width * NODES[0, first - 1], True
            if (after - before) * h > precision:
                continue
        if found:
            if reach < 1 or (1 - before) * h > 2 * precision:
                return before, after
            # The step was cut to end at this change, so the rest of it has yet to be searched.
            reach, beyond = before, after
            before, after, watched, found = 0.0, reach, -1, False
            continue

        # A threshold may be passed and left again between two points. So close in on each place
        # where an argument comes near to 0.
        points = 0
        if watched < 0:
            watched = 0
            for switch in range(len(switches)):
                marks[switch] = _approaches(memory[arguments[switch]])
        elif width > BRIEF:
            points = _approaches(memory[arguments[watched]])
        if not points:
            while watched < len(switches) and not marks[watched]:
                watched += 1
            if watched == len(switches):
                return reach, beyond
            before, width, points = 0.0, reach, int(marks[watched])
            marks[watched] = points & (points - 1)
        point = 0
        while not points >> point & 1:
            point += 1
        after = before + width * NODES[0, point + 1]
        before += width * NODES[0, max(point - 1, 0)]


@helper
def cross(tape: Tape, space: Space, sens: Sensitivities) -> int:
    """Throws the first switch that changes between the points, which `spread` put close together.

    If it fires at τ, where its argument g is 0, the sensitivities jump by (f⁻ − f⁺)·dτ/dp, with
    dτ/dp = −(∂g/∂x·S + ∂g/∂p) / (dg/dt) (Galán, Feehery and Barton 1999).
    """
    memory, switches, code = space.memory, tape.switches, tape.code
    n, width, count = len(space.states), len(sens.slight), len(switches)
    formulas = len(tape.values) - count
    run(code, memory)
    for i in range(n):
        space.states[i] = memory[1 + i, STAGES]
    fired = count
    for switch in range(count - 1, -1, -1):
        if abs(memory[switches[switch, 0], STAGES] - memory[switches[switch, 1], STAGES]) > 0:
            fired = switch
    if fired == count:
        return UNCHANGED
    differentiate(tape.slope_code, tape.slopes, memory)
    # Until the switches are thrown, point 1 of each holds whether it is due.
    for switch in range(count):
        held, level = switches[switch, 0], switches[switch, 1]
        memory[held, 1] = abs(memory[held, STAGES] - memory[level, STAGES]) > 0
    earlier = space.notes
    for k in range(formulas):
        earlier[k] = memory[tape.values[k], 0]

    speed = 0.0
    for j in range(width):
        sens.shifts[-1, j] = 0.0
    for k in range(len(tape.slopes) if width else 0):
        source, slope = tape.slopes[k, 1], memory[tape.slopes[k, 2], 0]
        if tape.slopes[k, 0] != formulas + fired:
            continue
        if source == 0:
            speed += slope
        elif source <= n:
            speed += slope * earlier[source - 1]
            for j in range(width):
                sens.shifts[-1, j] += slope * sens.values[source - 1, j]
        else:
            sens.shifts[-1, source - 1 - n] += slope

    # A switch that changes because this one did shares its switching time τ. A switch that only
    # happens to change at the same moment has a τ of its own.
    for switch in range(count):
        held, level = switches[switch, 0], switches[switch, 1]
        waits = switch != fired and memory[held, 1]
        value = memory[held if waits else level, STAGES]
        changes = value != memory[held, STAGES]
        store(memory, held, value)
        if changes:
            run(code, memory)

    outcome = CROSSED
    for k in range(formulas):
        jump = earlier[k] - memory[tape.values[k], STAGES]
        if k >= n and jump:
            outcome = TRIGGERED
        for j in range(width):
            shift = -sens.shifts[-1, j] / speed if speed else 0.0
            if k < n and shift:
                sens.values[k, j] += jump * shift
            elif k >= n and jump:
                sens.shifts[k - n, j] = shift
    return outcome
