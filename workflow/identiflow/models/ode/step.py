"""One attempt at a step: first the states, then their sensitivities on the same factors."""

import numpy as np

from identiflow.arrays import Array
from identiflow.models.ode.collocation import (
    EIGENVALUES,
    NODES,
    REAL,
    STAGES,
    correct,
    extrapolation,
    predict,
)
from identiflow.models.ode.conserve import choose_dependent, conserve
from identiflow.models.ode.interpreter import differentiate, evaluate, gross_sizes, helper
from identiflow.models.ode.lanes import HALF, load, store, zeros
from identiflow.models.ode.linear import factorise, solve
from identiflow.models.ode.pattern import DIAGONAL, Pattern
from identiflow.models.ode.space import (
    DECAYED,
    DEPTH,
    FLOOR,
    NEGLIGIBLE,
    NOISE,
    PEAK,
    SIZE,
    SLIGHT,
    Sensitivities,
    Space,
)
from identiflow.models.ode.tape import COLUMNS, Tape
from identiflow.models.ode.tolerances import Tolerances

ROUNDING = 1e-14
"""Of a rate, relative to the fluxes that cancel in it. No error need be smaller than it makes."""
TIME_ROUNDING = 0.1
"""Of the time, as a share of `ROUNDING`. It is rounded once, and a rate many times."""
ITERATIONS = 12
FAR = 0.1
"""After a correction this large, the Jacobian is out of date."""
RESTARTS = 2
"""How many such corrections a step that starts from rest may begin with."""
FAILED = -1.0


@helper
def _goal(iteration: int, goal: float, loosest: float) -> float:
    """Digits far beyond the step's own accuracy are only worth having while they come quickly."""
    return min(goal * (1 << 2 * max(iteration - 2, 0)), max(goal, loosest))


@helper
def _verdict(moved: float, before: float, error: float, goal: float, tolerance: float) -> float:
    """The error estimate over its tolerance once it is known, `FAILED`, or NaN to iterate on."""
    rate = moved / before
    # The estimate was taken before the last correction, and holds only if that was far smaller.
    if moved <= goal or (
        0 < rate < 0.5 and moved * rate <= goal * (1 - rate) and moved < tolerance / 4
    ):
        return error / tolerance
    if rate < 0.5 and error > max(2 * tolerance, 100 * moved):
        return error / tolerance  # The step will be rejected, however well it converges.
    if rate < 0.7:
        return np.nan
    return error / tolerance if moved < tolerance / 10 else FAILED  # Stalled on rounding, or not.


@helper
def _place(memory: Array, t: float, end: float) -> None:
    """Sets the times of the nodes."""
    store(memory, 0, load(NODES, 0) * (end - t) + t)
    memory[0, STAGES] = memory[0, STAGES + 1] = end


@helper
def _linearise(pattern: Pattern, space: Space, h: float, tolerance: float, speed: float) -> None:
    """Factorises with the Jacobian at mid-step, and sets the size and the noise of each state.

    The noise comes from the Jacobian's fluxes, and from any others that it holds on entry.
    """
    rows, entries, memory, work = pattern.rows, pattern.entries, space.memory, space.work
    x, scales, middle = space.states, space.scales, STAGES // 2
    for entry in range(len(entries)):
        store(space.lu, entry, load(REAL, 0) * -memory[entries[entry, 1], middle])
    factorise(rows, entries, load(EIGENVALUES, 0) * (1 / h), space.lu, work)
    largest = 0.0
    for i in range(len(x)):
        largest = max(largest, scales[PEAK, i])
        flux = scales[NOISE, i]
        for k in range(pattern.jacobian_rows[i], pattern.jacobian_rows[i + 1]):
            flux += abs(memory[pattern.jacobian[k, 1], middle] * x[pattern.jacobian[k, 0]])
        own = abs(memory[entries[rows[i, DIAGONAL], 1], middle])
        scales[NOISE, i] = ROUNDING * flux / (1 / h + own)
        store(work, i, load(REAL, 0) * (ROUNDING * flux))
        space.notes[i] = flux
    choose_dependent(pattern.laws, space.notes, space.dependent, space.shares)
    # If all start at 0, only their rates give a scale.
    largest = largest or h * speed
    # Where fast reactions conserve a total, their rounding errors add up in it undamped.
    solve(rows, entries, space.lu, work)
    for i in range(len(x)):
        floor = scales[FLOOR, i] or NEGLIGIBLE * largest
        if scales[DEPTH, i] < DECAYED and scales[PEAK, i] > floor:
            floor = 0.0
        size = abs(x[i]) + scales[DEPTH, i] * scales[PEAK, i] + max(floor, 1e-300)
        scales[NOISE, i] += min(abs(work[i, 0]) + abs(work[i, HALF]), 1e-7 * size)
        scales[SIZE, i] = size + scales[NOISE, i] / tolerance


@helper
def solve_states(
    tape: Tape,
    pattern: Pattern,
    space: Space,
    t: float,
    end: float,
    tolerances: Tolerances,
    troubled: bool,
) -> float:
    """The error estimate as a multiple of its tolerance, or `FAILED`.

    A `troubled` solve also allows for noise that the Jacobian does not show, as in 1 − exp(−kt).
    """
    memory, x, change, work, h = space.memory, space.states, space.change, space.work, end - t
    at, size, moved = memory[1 : 1 + len(x)], space.scales[SIZE], np.inf
    _place(memory, t, end)
    guided = extrapolation(t, h, space.solved, space.weights)
    predict(x, change, at, space.weights, guided)
    space.solved[0], space.solved[1] = t, 0.0
    for iteration in range(ITERATIONS):
        evaluate(tape.code, tape.values, memory, space.scales[PEAK])
        restart = not guided and iteration <= RESTARTS and moved > FAR
        if iteration == 0 or restart:
            differentiate(tape.slope_code[: tape.by_states], tape.slopes, memory)
            if troubled:
                gross_sizes(tape.code, memory, space.gross)
            speed = 0.0
            for i in range(len(x)):
                gross = space.gross[tape.values[i], STAGES // 2] if troubled else 0.0
                space.scales[NOISE, i] = gross if gross < np.inf else 0.0
                speed = max(speed, abs(memory[tape.values[i], STAGES]))
            # The time is rounded too, which shows in an input that changes fast and late.
            for k in range(len(tape.slopes)):
                if tape.slopes[k, 1] > 0:
                    break
                if tape.slopes[k, 0] < len(x):
                    slope = memory[tape.slopes[k, 2], STAGES // 2]
                    space.scales[NOISE, tape.slopes[k, 0]] += abs(slope * end) * TIME_ROUNDING
            _linearise(pattern, space, h, tolerances.step, speed)
        for i in range(len(x)):
            store(work, i, load(memory, tape.values[i]))
        conserve(space.dependent, space.shares, work)
        before = moved
        moved, error = correct(
            x, size, change, at, work, h, pattern.rows, pattern.entries, space.lu
        )
        goal = _goal(iteration, tolerances.states, tolerances.step / 1000)
        estimate = _verdict(moved, before, error, goal, tolerances.step)
        if estimate == FAILED and not (restart and moved < np.inf):
            break
        if estimate >= 0:
            space.solved[1] = h
            return estimate
    return FAILED


@helper
def _chain(pattern: Pattern, memory: Array, at: Array, rates: Array) -> None:
    """rates = J · at"""
    for i in range(len(rates)):
        rate = zeros(rates)
        for k in range(pattern.jacobian_rows[i], pattern.jacobian_rows[i + 1]):
            rate = rate + load(memory, pattern.jacobian[k, 1]) * load(at, pattern.jacobian[k, 0])
        store(rates, i, rate)


@helper
def solve_sensitivities(
    tape: Tape,
    pattern: Pattern,
    space: Space,
    sens: Sensitivities,
    t: float,
    end: float,
    tolerances: Tolerances,
) -> float:
    """As `solve_states`, and after it. They are the exact derivatives of that step."""
    memory, scales, slopes, n = space.memory, space.scales, tape.slopes, len(space.states)
    at, work, size, h = sens.at, sens.work, sens.size, end - t
    _place(memory, t, end)
    for i in range(n):
        store(memory, 1 + i, load(space.change, i) + space.states[i])
    evaluate(tape.code, tape.values, memory, scales[PEAK])
    differentiate(tape.slope_code, slopes, memory)
    guided = extrapolation(t, h, sens.solved, space.weights)
    sens.solved[0], sens.solved[1] = t, 0.0
    worst, last = 0.0, len(pattern.jacobian)
    for group in range(len(sens.change)):
        offset, change, moved, estimate = group * COLUMNS, sens.change[group], np.inf, FAILED
        start = sens.values[:, offset : offset + COLUMNS]
        for i in range(n):
            own = scales[SIZE, i] + abs(memory[1 + i, STAGES])
            own += scales[NOISE, i] / (SLIGHT * tolerances.slope_step)
            for j in range(COLUMNS):
                size[i, j] = abs(start[i, j]) + own * sens.slight[offset + j]
        first = last
        while last < len(slopes) and slopes[last, 1] <= n + offset + COLUMNS:
            last += 1
        predict(start, change, at, space.weights, guided)
        for iteration in range(ITERATIONS):
            _chain(pattern, memory, at, work)
            for k in range(first, last):
                row, column = slopes[k, 0], slopes[k, 1] - 1 - n - offset
                if row < n and column >= 0:
                    store(work[row], column, load(work[row], column) + load(memory, slopes[k, 2]))
            conserve(space.dependent, space.shares, work)
            before = moved
            moved, error = correct(
                start, size, change, at, work, h, pattern.rows, pattern.entries, space.lu
            )
            goal = _goal(iteration, tolerances.slopes, tolerances.slope_step / 100)
            estimate = _verdict(moved, before, error, goal, tolerances.slope_step)
            if not np.isnan(estimate):
                break
        if not estimate >= 0:
            return FAILED
        worst = max(worst, estimate)
    sens.solved[1] = h
    return worst
