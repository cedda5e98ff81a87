"""The arithmetic of one Radau IIA step (Hairer and Wanner 1996, section IV.8).

The lanes of a block are the nodes, and node 0 is the start of the step. The states are one column
and their sensitivities more, and all are solved with the same factors. The unknown is the change
since the start of the step, so that a small one is not rounded away.
"""

import math

import numpy as np
from numpy.polynomial import legendre

from identiflow.arrays import Array
from identiflow.models.ode.interpreter import helper
from identiflow.models.ode.lanes import (
    HALF,
    Lanes,
    across,
    largest,
    last_point,
    load,
    maximum,
    mix,
    store,
    total,
    zeros,
)
from identiflow.models.ode.linear import solve
from identiflow.models.ode.tape import LANES, POINTS, Registers

STAGES = POINTS - 1
"""Order 11. An even number, so that the method's eigenvalues all come in conjugate pairs."""
PAIRS = STAGES // 2


def _tableau() -> tuple[Array, ...]:
    """A step's equations separate into one complex system for each pair of eigenvalues.

    That leaves a fourth complex lane, which carries the error estimate at no cost.
    """
    roots = legendre.legroots([0] * (STAGES - 1) + [-1, 1]).real
    nodes = np.concatenate([[0], (roots[:-1] + 1) / 2, [1]])
    gaps = nodes[:, None] - nodes + np.eye(POINTS)
    products = gaps.prod(axis=1)
    derivative = products[:, None] / products / gaps
    derivative -= np.diag(derivative.sum(axis=1))
    # Without node 0, the matrix that differentiates at the nodes is the inverse of Butcher's A.
    eigenvalues, vectors = np.linalg.eig(derivative[1:, 1:])
    upper = eigenvalues.imag > 0
    eigenvalues, vectors = np.resize(eigenvalues[upper], HALF), 2 * vectors[:, upper]
    basis = np.hstack([vectors.real, -vectors.imag])
    paired = [*range(PAIRS), *range(HALF, HALF + PAIRS)]
    forth, back = np.zeros((POINTS, LANES)), np.zeros((POINTS, POINTS))
    forth[1:, paired], forth[0, PAIRS], back[paired, 1:] = np.linalg.inv(basis).T, 1, basis.T
    lanes = np.minimum(np.arange(LANES), STAGES)
    tables = (
        nodes[None, lanes],
        1 / products,
        np.hstack([eigenvalues.real, eigenvalues.imag])[None],
        derivative.T[:, lanes],
        forth,
        back[:, lanes],
    )
    return tuple(np.ascontiguousarray(table) for table in tables)


NODES, BARYCENTRIC, EIGENVALUES, DERIVATIVE, FORTH, BACK = _tableau()
REAL = np.repeat([[1.0, 0.0]], HALF, axis=1)
"""Marks the real parts."""
ESTIMATE = np.tile(np.eye(HALF)[None, PAIRS], 2)
"""Marks the error estimate."""


@helper
def correct(
    start: Array,
    size: Array,
    change: Array,
    at: Array,
    work: Array,
    h: float,
    rows: Registers,
    entries: Registers,
    lu: Array,
) -> tuple[float, float]:
    """One simplified Newton iteration (eq. 8.14), from the rates in `work` and the values `at`.

    Returns the size of the correction, which is NaN if any part is, and the error estimate of
    eq. 8.19: the defect at node 0, damped where it is stiff. Both are relative to `size` plus the
    value. `work` is left with the correction and the estimate, in complex lanes.
    """
    for i in range(len(work)):
        store(work, i, load(work, i) - mix(DERIVATIVE, change, i) * (1 / h))
    for i in range(len(work)):
        store(work, i, mix(FORTH, work, i))
    solve(rows, entries, lu, work)
    moved, error = zeros(work), zeros(work)
    for i in range(len(work)):
        step = mix(BACK, work, i)
        changed = load(change, i) + step
        values = across(start, i) + changed
        store(change, i, changed)
        store(at, i, values)
        scale = 1.0 / (across(size, i) + abs(last_point(values)))
        step = step * scale
        moved = moved + step * step
        error = maximum(error, abs(load(work, i)) * scale)
    return math.sqrt(total(moved) / POINTS), 2 * largest(error * load(ESTIMATE, 0))


@helper
def lagrange(fractions: Lanes, weights: Array) -> None:
    """Each node's weight in the collocation polynomial, at some fractions of the step."""
    for node in range(1, POINTS):
        weight = fractions * BARYCENTRIC[node]
        for other in range(1, POINTS):
            if other != node:
                weight = weight * (fractions - NODES[0, other])
        store(weights, node, weight)


@helper
def extrapolation(t: float, h: float, solved: Array, weights: Array) -> bool:
    """The weights that guess a step's change from the polynomial of the last one `solved`.

    `solved` holds that step's start and length, which is 0 if there is none. Returns whether it
    is near enough to guess from.
    """
    near = h < 6 * solved[1]
    if near:
        lagrange((load(NODES, 0) * h + (t - solved[0])) * (1 / solved[1]), weights)
        for node in range(1, POINTS):
            store(weights, node, load(weights, node) - weights[node, 0])
    return near


@helper
def predict(start: Array, change: Array, at: Array, weights: Array, guided: bool) -> None:
    """Starts a step from the last one's polynomial, or else from rest."""
    for i in range(len(change)):
        guess = mix(weights, change, i) if guided else zeros(change)
        store(change, i, guess)
        store(at, i, across(start, i) + guess)


@helper
def combine(weights: Array, change: Array) -> float:
    """The sum over the stages of one quantity's `change`, by their `weights`."""
    found = 0.0
    for node in range(1, POINTS):
        found += weights[node] * change[node]
    return found
