"""Finds a valley that runs along the edge of the region where a model can be computed.

Near a blow-up, the time at which a solution runs away grows as the logarithm of its distance from
the edge. The best fit can then lie within 1e-10 of it, where no quadratic model holds, and every
step along the curved edge either fails or falls off. Bisection across it needs no model.
"""

import math
from collections.abc import Callable

import numpy as np

from identiflow.arrays import Array, Mask
from identiflow.problem.linearisation import Linearisation

Trial = tuple[Array, Linearisation]

FIRST_OFFSET = 1 / 300
"""A straight step leaves a curved edge by a multiple of its length squared. The search for the edge
starts at this multiple, which suits a nearly straight one, and widens fourfold from there."""
BESIDE = 100
"""A point is beside an edge if the model fails within this many SDs of it."""


def return_to_valley(
    linearise: Callable[[Array], Linearisation],
    here: Trial,
    trial: Trial,
    lower: Array,
    upper: Array,
) -> Trial:
    """The best point across the edge from `trial`; that itself if `here` is beside no edge."""
    origin, best = trial[0], trial
    if not (edge := _edge(linearise, here, (origin > lower) & (origin < upper), lower, upper)):
        return trial
    (normal, near), length = edge, float(np.linalg.norm(origin - here[0]))

    def fails(offset: float) -> bool:
        nonlocal best
        point = np.clip(origin + offset * normal, lower, upper)
        found = point, linearise(point)
        best = min(best, found, key=lambda pair: pair[1].value)
        return found[1].value == math.inf

    beyond = trial[1].value == math.inf
    inner, outer = 0.0, (-1 if beyond else 1) * max(FIRST_OFFSET * length**2, 1e-15)
    while fails(outer) == beyond:
        inner, outer = outer, 4 * outer
        if abs(outer) > 2 * length:
            return best
    safe, failed = sorted((inner, outer))
    while failed - safe > 2e-16 and math.nextafter(safe, failed) < failed:
        middle, before = (safe + failed) / 2, best
        if fails(middle):
            failed = middle
        elif best is before and failed - safe < near:  # past the floor of the valley
            break
        else:
            safe = middle
    return best


def back_from_edge(
    linearise: Callable[[Array], Linearisation],
    here: Trial,
    failed: Array,
    free: Mask,
    lower: Array,
    upper: Array,
) -> Array | None:
    """A point near one that `failed` at which the model works, if `here` is beside an edge."""
    if not (edge := _edge(linearise, here, free, lower, upper)):
        return None
    normal, offset = edge
    while offset < 1:
        if linearise(point := np.clip(failed - offset * normal, lower, upper)).value < math.inf:
            return point
        offset *= 4
    return None


def _edge(
    linearise: Callable[[Array], Linearisation], here: Trial, free: Mask, lower: Array, upper: Array
) -> tuple[Array, float] | None:
    """The direction to an edge beside a point, and a distance that goes past it; None if the model
    works on both sides of the point along its stiffest direction, or on neither."""
    x, at = here
    if not (at.root and free.any() and at.value < math.inf):
        return None
    _, singular, axes = np.linalg.svd(at.root()[:, free], full_matrices=False)
    if not singular[0] > BESIDE:
        return None
    normal, near = np.zeros(len(x)), BESIDE / singular[0]
    normal[free] = axes[0]
    ahead, behind = (
        linearise(np.clip(x + side * near * normal, lower, upper)).value == math.inf
        for side in (1, -1)
    )
    return None if ahead == behind else (normal if ahead else -normal, near)
