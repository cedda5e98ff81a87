"""Integrates states and their sensitivities by Radau IIA collocation, with a cap on the steps.

Steps end on the requested times, where they are most accurate, unless those are crowded. Errors are
relative to each state's own size, so the units of states and of time do not matter.
"""

import numpy as np

from identiflow.arrays import Array
from identiflow.models.ode.collocation import BARYCENTRIC, STAGES, combine, lagrange
from identiflow.models.ode.interpreter import helper, kernel, prepare, set_switches
from identiflow.models.ode.lanes import largest, load, store, zeros
from identiflow.models.ode.pattern import Pattern
from identiflow.models.ode.regrowth import can_regrow
from identiflow.models.ode.space import (
    BUDGET,
    DEEPEST,
    DEPTH,
    NOISE,
    NOW,
    OBSERVED,
    PEAK,
    SETTLE,
    SHORTEST,
    SIZE,
    SLIGHT,
    STOP,
    WANTED,
    WORST,
    Sensitivities,
    Space,
)
from identiflow.models.ode.steady import sensitivities_rest, states_rest
from identiflow.models.ode.step import FAILED, solve_sensitivities, solve_states
from identiflow.models.ode.switches import TRIGGERED, UNCHANGED, cross, locate, spread
from identiflow.models.ode.tape import COLUMNS, POINTS, Tape
from identiflow.models.ode.tolerances import Tolerances

CROWDED = 3
"""A step that could pass this many stops does so, and interpolates at them."""
SAFETY = 0.85
"""A step aims at this fraction of the length that would just meet the tolerance."""
GROWTH = 5.0
"""The most by which a step may outgrow the last, whose polynomial gives its first guess."""
NOISY = 1e-5
"""An error estimate below this fraction of the tolerance shows no trend."""
TROUBLED = 20
"""After this many missed steps, the rates' rounding noise is worked out in full at each step."""
AIMS = 4
"""After this many steps that were cut to end at one switch, it is located less and less finely."""
EXTINCT = 1e-10
"""Where the solver is stuck, a state below this fraction of its peak is taken to have run out."""
BOLDEST = 30.0
"""The first step after a start or a switch spans at most this many time constants of an input, so
that its first node lies within a pulse."""
CALM = 1e-3
"""A steady state is looked for once a step changes no state by more than this fraction."""

FINISHED, PAUSED, REGROWING, STUCK, EXHAUSTED, RESTLESS, CHATTERING = range(7)
REASONS = {
    STUCK: "the ODE's solution is infinite or undefined",
    EXHAUSTED: "the ODE solver ran out of steps",
    RESTLESS: "the ODE reached no steady state",
    CHATTERING: "the ODE solver ran out of steps, as a condition keeps switching back and forth",
}


@helper
def _record(space: Space, sens: Sensitivities, fraction: float, path: Array, slopes: Array) -> None:
    """Writes down the states and their sensitivities at a fraction of the step."""
    weights = space.weights[:, 0]
    if fraction:
        lagrange(zeros(space.weights) + fraction, space.weights)
    for i in range(len(path)):
        path[i] = space.states[i] + (combine(weights, space.change[i]) if fraction else 0.0)
        if -OBSERVED * space.scales[PEAK, i] < path[i] < 0:
            path[i] = -path[i]  # Its sign is noise, but its logarithm may be needed.
        for j in range(slopes.shape[1]):
            slopes[i, j] = sens.values[i, j]
            if fraction:
                slopes[i, j] += combine(weights, sens.change[j // COLUMNS, i, j % COLUMNS])


@helper
def _roughness(space: Space, sens: Sensitivities, slope_step: float) -> float:
    """The relative size of the polynomials' last Chebyshev terms, above interpolation's error.

    Unlike the error estimate, it does not spare stiff states, which are accurate only at nodes.
    """
    worst = 0.0
    for i in range(len(space.states)):
        size = space.scales[SIZE, i] + abs(space.states[i] + space.change[i, STAGES])
        worst = max(worst, abs(combine(BARYCENTRIC, space.change[i])) / size)
        for j in range(len(sens.slight)):
            start, change = sens.values[i, j], sens.change[j // COLUMNS, i, j % COLUMNS]
            own = abs(start) + abs(start + change[STAGES]) + size * sens.slight[j]
            own += space.scales[NOISE, i] / (SLIGHT * slope_step) * sens.slight[j]
            worst = max(worst, abs(combine(BARYCENTRIC, change)) / own)
    return worst * 2 / 4**STAGES


@helper
def _advance(space: Space, sens: Sensitivities) -> float:
    """Makes the end of this step the start of the next. Returns the largest relative change."""
    x, scales, motion = space.states, space.scales, 0.0
    for i in range(len(x)):
        x[i] += space.change[i, STAGES]
        motion = max(motion, abs(space.change[i, STAGES]) / scales[SIZE, i])
        scales[PEAK, i] = max(scales[PEAK, i], abs(x[i]))
        scales[WORST, i] = max(scales[WORST, i], largest(abs(load(space.work, i))))
    for group in range(len(sens.change)):
        for i in range(len(x)):
            for j in range(COLUMNS):
                sens.values[i, group * COLUMNS + j] += sens.change[group, i, j, STAGES]
    return motion


@helper
def _extinguish(space: Space, sens: Sensitivities) -> bool:
    """Sets to 0 the states that run out in a finite time, as x′ = −√x does. Returns whether any."""
    found = False
    for i in range(len(space.states)):
        peak = space.scales[PEAK, i]
        gone = 0 < abs(space.states[i]) < EXTINCT * peak and space.scales[DEPTH, i] > DEEPEST
        for j in range(len(sens.slight)):
            gone &= abs(sens.values[i, j]) < SLIGHT * peak * sens.slight[j]
        if gone:
            found, space.states[i] = True, 0.0
            space.solved[1] = sens.solved[1] = 0.0
            for j in range(len(sens.slight)):
                sens.values[i, j] = 0.0
    return found


@helper
def _follow(memory: Array, first_term: int, terms: Array) -> None:
    """Sets the lines that the tables follow."""
    for k in range(len(terms)):
        store(memory, first_term + k, terms[k])


@helper
def _pass(
    tape: Tape, space: Space, sens: Sensitivities, t: float, h: float, fraction: float, moving: bool
) -> bool:
    """Passes all switches within a tiny fraction of the step. Returns whether a trigger changed."""
    triggered = False
    spread(space, t, h, 0.0, fraction, moving)
    for _ in range(len(tape.switches)):
        outcome = cross(tape, space, sens)
        if outcome == UNCHANGED:
            break
        triggered |= outcome == TRIGGERED
        space.solved[1] = sens.solved[1] = 0.0
        for register in range(1 + len(space.states)):
            store(space.memory, register, space.memory[register, STAGES])
    return triggered


@kernel
def integrate(
    tape: Tape,
    pattern: Pattern,
    space: Space,
    sens: Sensitivities,
    parameters: Array,
    stops: Array,
    terms: Array,
    until: float,
    tolerances: Tolerances,
    path: Array,
    slopes: Array,
) -> int:
    """Goes on from the `space`, filling `path` (stop, state) and `slopes` (stop, state, parameter).

    `terms` (stop, term) are the lines that the tables follow from each stop on. If a steady state
    is sought, it takes the place of the last stop. The solve is PAUSED at the time `until`, or
    when a trigger changes, before it records any stop at that time. If it finds states
    REGROWING, it must begin again with their new depths. A failure gives a key of `REASONS`.
    """
    memory, clock, x = space.memory, space.clock, space.states
    t, stop, wanted = clock[NOW], int(clock[STOP]), clock[WANTED]
    first_term, steady = 1 + len(x) + len(parameters), clock[SETTLE] < np.inf
    prepare(tape, memory, len(x), parameters)
    _follow(memory, first_term, terms[stop if stops[stop] <= t else stop - 1])
    store(memory, 0, t)
    for i in range(len(x)):
        store(memory, 1 + i, x[i])
        space.scales[PEAK, i] = max(space.scales[PEAK, i], abs(x[i]))
    for j in range(len(sens.slight)):
        sens.slight[j] = SLIGHT / ((abs(parameters[j]) if j < slopes.shape[2] else 0.0) or 1.0)
    set_switches(tape.code, tape.switches, memory)
    space.solved[1] = sens.solved[1] = 0.0
    began, fresh, limit, resting_since, last_ideal = t, t, np.inf, np.inf, 0.0
    triggered, misses, aims, passes = False, 0, 0, 0

    while clock[BUDGET] > 0:
        if triggered or t >= until:
            clock[NOW], clock[STOP], clock[WANTED] = t, stop, wanted
            return PAUSED
        while stops[stop] <= t:
            _record(space, sens, 0.0, path[stop], slopes[stop])
            _follow(memory, first_term, terms[stop])
            stop += 1
            if stop == len(stops):
                return RESTLESS if steady else FINISHED
        clock[BUDGET] -= 1

        if t == fresh and wanted * memory[tape.pace, 0] > BOLDEST:
            wanted = BOLDEST / memory[tape.pace, 0]

        # A table's knots are stops, which no step may pass.
        goal, aimed, limit = stop, limit < np.inf, min(limit, until)
        reach = -np.inf if terms.shape[1] else min(t + wanted, limit)
        while goal + 1 < len(stops) and stops[goal + 1] <= reach:
            goal += 1
        goal = goal if goal - stop >= CROWDED else stop
        target, limit = min(stops[goal], limit), np.inf
        least = 4e-15 * abs(t) + clock[SHORTEST]
        pieces = np.ceil((target - t) / max(wanted, least) - 0.05)
        end = max(target if pieces <= 1 else t + (target - t) / pieces, t + least)
        h = end - t
        # A state that creeps up to a threshold does not move at all in a very short step.
        precision = 1e-14 * (abs(t) + h) * (1 << 2 * min(max(aims - AIMS, 0), 12))

        # Switches in time are found before the step is solved, and the others after.
        before, after, estimate, moving = 1.0, 1.0, FAILED, False
        if tape.timed:
            before, after = locate(tape, space, t, h, moving, precision)
        if (1 - before) * h <= 2 * precision:
            estimate = solve_states(tape, pattern, space, t, end, tolerances, misses > TROUBLED)
            moving = len(tape.switches) > tape.timed and 0 <= estimate <= 1
            if moving:
                before, after = locate(tape, space, t, h, moving, precision)
        if (1 - before) * h > 2 * precision:
            if before * h > 2 * precision:
                limit, aims = t + before * h, aims + 1
            else:
                triggered = _pass(tape, space, sens, t, h, after, moving)
                t = fresh = memory[0, STAGES]
                aims, passes = 0, passes + 1
            continue

        # A solution such as t^1.5 looks no smoother on a smaller scale.
        allowed = 1e300 if h <= 2 * least else 1.0
        if slopes.shape[2] and 0 <= estimate <= allowed:
            other = solve_sensitivities(tape, pattern, space, sens, t, end, tolerances)
            estimate = FAILED if other == FAILED else max(estimate, other)
        if not 0 <= estimate < np.inf:
            if h <= 2 * least and not _extinguish(space, sens):
                return STUCK
            wanted, misses = h / 3, misses + 1
            continue
        if goal > stop and estimate <= 1:
            rough = _roughness(space, sens, tolerances.slope_step)
            estimate = max(estimate, rough * 10 / tolerances.accuracy)
        ideal = h * max(estimate, 1e-30) ** (-1 / POINTS)
        factor = max(0.1, SAFETY * ideal / h)
        if estimate > allowed:
            # A second miss in the first step means a start such as t⁷, whose error shrinks slowly.
            wanted, misses = h * (0.1 if misses and t == began else factor), misses + 1
            continue

        while stops[stop] < min(end, until) and stop + 1 < len(stops):
            _record(space, sens, (stops[stop] - t) / h, path[stop], slopes[stop])
            _follow(memory, first_term, terms[stop])
            stop += 1
        motion, aims = _advance(space, sens), aims if aimed and before == 1 else 0
        if can_regrow(pattern, space, stops[-1] - stops[0]):
            return REGROWING
        # Steps that have been growing or shrinking go on doing so (Gustafsson 1994).
        if last_ideal and estimate > NOISY:
            factor *= min(1.5, max(0.5, ideal / last_ideal)) ** 0.7
        last_ideal = ideal if estimate > NOISY else 0.0
        # A step cut short by a stop says little about how long the next may be.
        t, wanted = end, max(h * min(factor, GROWTH), wanted if factor > 1 else 0.0)
        if before < 1:
            triggered, fresh = _pass(tape, space, sens, t, 0.0, 0.0, moving), t
        elif t >= clock[SETTLE] and stop + 1 == len(stops) and until == np.inf and motion < CALM:
            if sensitivities_rest(tape.slopes, space, sens) and states_rest(tape, space, t):
                # Beside fast fluxes a slow rate is lost in rounding before its state has arrived.
                resting_since = min(resting_since, t - began)
                if motion < CALM * tolerances.accuracy or t - began > 10 * resting_since:
                    for i in range(len(x)):
                        x[i] = memory[1 + i, 0]
                    _record(space, sens, 0.0, path[stop], slopes[stop])
                    return FINISHED
            else:
                resting_since = np.inf
    if steady and stop + 1 == len(stops):
        return RESTLESS
    return CHATTERING if passes > tolerances.steps / 20 else EXHAUSTED
