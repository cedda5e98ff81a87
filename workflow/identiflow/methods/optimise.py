"""The one optimiser: a Gauss-Newton trust region inside a box (Moré and Sorensen 1983)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.methods.edge import return_to_valley
from identiflow.problem.linearisation import Linearisation

Status = Literal["converged", "unfinished", "unresolved", "failed"]

LARGEST_RADIUS = 8.0
RESOLVABLE = 1e13
"""Noise SDs for each unit of a coordinate, beyond which its last digits decide the fit."""
PATIENCE = 8
"""Iterations over which a fit must gain more than its tolerance for each, to go on."""
HOPE = 10
"""A fit is given up if this many times its gain over those iterations would not reach its goal."""


class Box(Protocol):
    """Bounds on the coordinates, and the length of a bold step in each. A Problem is one."""

    lower: Array
    upper: Array
    widths: Array


@dataclass(frozen=True)
class Optimum:
    x: Array
    at: Linearisation
    status: Status
    """`failed`: the model could not be computed at the start. `unresolved`: the fit is so
    sensitive that improving it would take more digits than a parameter has."""
    evaluations: int

    @property
    def value(self) -> float:
        return self.at.value


def minimise(
    linearise: Callable[[Array], Linearisation],
    start: Array,
    box: Box,
    held: Mask | None = None,
    tolerance: float = 1e-6,
    budget: int = 400,
    cheap: Mask | None = None,
    goal: float = math.inf,
    edges: bool = True,
) -> Optimum:
    """Descends from `start` until a step promises less than `tolerance`.

    Coordinates that are `held` stay where they start. A step into a region where the model fails
    is a rejected step. `budget` caps the steps tried.

    Coordinates that are `cheap` to change, such as scale factors, are fitted on their own at the
    start and after each poor step (variable projection), which the budget does not count. A fit
    that is falling too slowly ever to reach its `goal` is given up as unfinished. With
    `edges`, a valley beside a region where the model fails is followed, at dozens of evaluations
    for each step.
    """
    x = np.clip(start, box.lower, box.upper)
    lower = box.lower if held is None else np.where(held, x, box.lower)
    upper = box.upper if held is None else np.where(held, x, box.upper)

    probes = 0

    def descend(x: Array, at: Linearisation, radius: float, damping: float) -> tuple[Array, float]:
        return _step(x, at, lower, upper, box.widths, radius, damping)

    def project(x: Array, tolerance: float, budget: int) -> tuple[Array, Linearisation]:
        assert cheap is not None
        inner = minimise(linearise, x, box, ~cheap | (lower == upper), tolerance, budget)
        return inner.x, inner.at

    def probe(x: Array) -> Linearisation:
        nonlocal probes
        probes += 1
        return linearise(x)

    projects = cheap is not None and bool(cheap.any())
    with np.errstate(all="ignore"):
        x, at = project(x, 0.1, 40) if projects else (x, linearise(x))
        evaluations, failures, radius, history = 1, 0, 1.0, []
        if at.value == math.inf:
            return Optimum(x, at, "failed", evaluations)
        while evaluations < budget:
            trial, promised = descend(x, at, radius, tolerance)
            if promised < -tolerance and radius > 1e-9:  # the bounds spoiled the step
                radius /= 4
                continue
            history.append(at.value)
            stalled = (
                len(history) > 2 * PATIENCE
                and history[-PATIENCE - 1] - at.value < PATIENCE * tolerance
            )
            if promised < tolerance or stalled:
                break
            pace = history[-PATIENCE - 1] - at.value if len(history) > PATIENCE else math.inf
            if at.value - HOPE * pace > goal:
                return Optimum(x, at, "unfinished", evaluations + probes)
            length = float(np.linalg.norm((trial - x) / box.widths))
            reached, evaluations = linearise(trial), evaluations + 1
            failures += reached.value == math.inf
            if edges and failures > 1 and at.value - promised / 4 < reached.value:
                trial, reached = return_to_valley(probe, (x, at), (trial, reached), lower, upper)
            if projects and at.value - promised / 2 < reached.value < math.inf:
                trial, reached = project(trial, promised / 10, 6)
            if at.value - promised / 2 < reached.value < math.inf:
                # A straight step climbs the wall of a curved valley. One more, damped so that it
                # moves only across the valley, comes back down without giving up the ground.
                across, regained = descend(trial, reached, length, 10 * promised / length**2)
                if reached.value - regained < min(at.value, reached.value) - promised / 4:
                    corrected, evaluations = linearise(across), evaluations + 1
                    if corrected.value < reached.value:
                        trial, reached = across, corrected
            # Rounding in the objective must not turn down the last, tiny steps.
            gain = (at.value - reached.value + 1e-14 * abs(at.value)) / promised
            if gain > 0:
                x, at = trial, reached
            if gain < 0.25:
                radius = length / (2 if gain > 0 else 4)
            elif gain > 0.6:
                radius = min(max(radius, 2 * length), LARGEST_RADIUS)
    if failures and at.curvature.trace() > RESOLVABLE**2:
        return Optimum(x, at, "unresolved", evaluations + probes)
    status: Status = "converged" if evaluations < budget else "unfinished"
    return Optimum(x, at, status, evaluations + probes)


def solve(at: Linearisation, free: Mask, right: Array, widths: Array, damping: float) -> Array:
    """Solves (curvature + damping / widths²) · step = right for the free coordinates."""
    step = np.zeros(len(right))
    if free.any():
        scale = widths[free]
        step[free] = scale * _region(at, free, scale, right[free] * scale, math.inf, damping)
    return step


def _step(
    x: Array,
    at: Linearisation,
    lower: Array,
    upper: Array,
    widths: Array,
    radius: float,
    damping: float,
) -> tuple[Array, float]:
    """The best point of the quadratic model within the radius and the box, and the fall there."""
    free = np.where(at.gradient > 0, x > lower, x < upper)
    trial, slope = x, at.gradient
    root = at.root() if at.root and _is_stiff(at) else None

    def bend(step: Array) -> Array:
        return at.curvature @ step if root is None else root @ step @ root

    for _ in range(4):
        if not free.any():
            break
        scale = widths[free]
        wanted = trial.copy()
        wanted[free] += scale * _region(at, free, scale, -slope[free] * scale, radius, damping)
        clipped = np.minimum(np.maximum(wanted, lower), upper)
        stopped = clipped != wanted
        if not stopped.any():
            trial = wanted
            break
        # Those that met a bound stay on it, and the rest are solved again.
        trial = np.where(stopped, clipped, trial)
        free &= ~stopped
        slope = at.gradient + bend(trial - x)
    step = trial - x
    return trial, -float(step @ (at.gradient + bend(step) / 2))


def _is_stiff(at: Linearisation) -> bool:
    """Whether rounding in the curvature would swamp its soft directions."""
    return bool(at.curvature.trace() > 1e10)


def _region(
    at: Linearisation, free: Mask, scale: Array, right: Array, radius: float, damping: float
) -> Array:
    """The least damped Newton step, in units of `scale`, that is no longer than the radius."""
    curvature = at.curvature
    if isinstance(curvature, np.ndarray):
        if at.root and _is_stiff(at):
            root = np.vstack([at.root()[:, free] * scale, np.zeros((len(scale), len(scale)))])
            _, singular, rows = np.linalg.svd(root, full_matrices=False)
            spectrum, axes = singular**2, rows.T
            damping += 1e-30 * spectrum[0]
        else:
            matrix = curvature.compress(free, 0).compress(free, 1) * scale * scale[:, None]
            spectrum, axes = np.linalg.eigh(matrix)
            spectrum = np.maximum(spectrum, 0)
            damping += 1e-15 * spectrum[-1]
        right = right @ axes

        def inverse(shift: float) -> Callable[[Array], Array]:
            return (1 / (spectrum + shift)).__mul__

    else:
        from scipy.sparse import diags_array, eye_array
        from scipy.sparse.linalg import splu

        matrix = diags_array(scale) @ curvature[free][:, free] @ diags_array(scale)
        axes = eye_array(len(scale))
        damping += 1e-15 * matrix.diagonal().max()

        def inverse(shift: float) -> Callable[[Array], Array]:
            # A minimum-degree order eliminates each cell's own block before the shared ones.
            shifted = (matrix + shift * axes).tocsc()
            return splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).solve

    for _ in range(30):
        apply = inverse(damping)
        step = apply(right)
        length = math.sqrt(step @ step)
        if not length > 1.2 * radius:
            break
        damping += (length / radius - 1) * length**2 / (step @ apply(step))
    return axes @ step
