"""Whether a solution has come to rest.

Each rate must be 0 to within the rounding of the terms that cancel in it. Those terms have the
rate's own units, so a slow process is judged on its own time scale, however slow that is.
"""

import numpy as np

from identiflow.models.ode.collocation import STAGES
from identiflow.models.ode.interpreter import differentiate, evaluate, gross_sizes, helper, run
from identiflow.models.ode.lanes import load, store
from identiflow.models.ode.space import PEAK, SIZE, Sensitivities, Space
from identiflow.models.ode.step import ROUNDING
from identiflow.models.ode.tape import Registers, Tape

VANISHED = np.array([0, 1e-100, 1e-50, 1e-30, 1e-26, 1e-22, 1e-18, 1e-14])
"""A state that decays to 0 never gets there. So each lane tries the states with those set to 0
that have fallen below one of these fractions of their peaks."""
LATER = np.array([[1, 1.1, 2, 10, 1e2, 1e4, 1e10, 1e30]])
"""Multiples of the time at which the rates must still be 0, and no switch have changed."""
SLOPE_ROUNDING = 1e-10
"""As ROUNDING, for sensitivities, which are solved less closely."""


@helper
def sensitivities_rest(slopes: Registers, space: Space, sens: Sensitivities) -> bool:
    """Whether J·S + ∂f/∂p is 0 at the end of the step that has just been taken."""
    n, rate, flux = len(space.states), space.work[:, 0], space.work[:, 1]
    for j in range(len(sens.slight)):
        for i in range(n):
            rate[i] = flux[i] = 0.0
        for k in range(len(slopes)):
            row, source, slope = slopes[k, 0], slopes[k, 1] - 1, space.memory[slopes[k, 2], STAGES]
            if row < n and 0 <= source < n:
                value = sens.values[source, j]
                size = space.scales[PEAK, source] + space.scales[SIZE, source]
                rate[row] += slope * value
                flux[row] += abs(slope) * (abs(value) + size * sens.slight[j])
            elif row < n and source == n + j:
                rate[row] += slope
        for i in range(n):
            if not abs(rate[i]) <= SLOPE_ROUNDING * flux[i]:
                return False
    return True


@helper
def states_rest(tape: Tape, space: Space, t: float) -> bool:
    """Whether the rates are 0, and stay so. If so, `memory` holds the states at rest."""
    memory, x, slopes, code = space.memory, space.states, tape.slopes, tape.code
    n, peaks, flux = len(x), space.scales[PEAK], space.work
    store(memory, 0, t)
    for i in range(n):
        for lane in range(memory.shape[1]):
            vanished = abs(x[i]) < VANISHED[lane] * (peaks[i] + space.scales[SIZE, i])
            memory[1 + i, lane] = 0.0 if vanished else x[i]
    evaluate(code, tape.values, memory, peaks)
    differentiate(tape.slope_code[: tape.by_states], slopes, memory)
    gross_sizes(code, memory, space.gross)
    for i in range(n):
        store(flux, i, load(space.gross, tape.values[i]))
    for k in range(len(slopes)):
        row, source = slopes[k, 0], slopes[k, 1]
        if row < n and 0 < source <= n:
            store(
                flux, row, load(flux, row) + abs(load(memory, slopes[k, 2]) * load(memory, source))
            )

    for lane in range(memory.shape[1]):
        resting = True
        for i in range(n):
            resting &= abs(memory[tape.values[i], lane]) <= ROUNDING * flux[i, lane] < np.inf
        if not resting:
            continue
        for i in range(n):
            store(memory, 1 + i, memory[1 + i, lane])
        store(memory, 0, (load(LATER, 0) - 1.0) * abs(t) + t)
        run(code, memory)
        for later in range(memory.shape[1]):
            for i in range(n):
                resting &= not abs(memory[tape.values[i], later]) > ROUNDING * flux[i, lane]
            for k in range(len(tape.switches)):
                change = memory[tape.switches[k, 0], later] - memory[tape.switches[k, 1], later]
                resting &= not abs(change) > 0
        return resting
    return False
