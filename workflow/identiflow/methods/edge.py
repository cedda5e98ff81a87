"""Finds a valley that runs along the edge of the region where a model can be computed.

Near a blow-up, the time at which a solution runs away grows as the logarithm of its distance from
the edge. The best fit can then lie within 1e-10 of it, where no quadratic model holds, and every
step along the curved edge either fails or falls off. Bisection across it needs no model.
"""

import math
from collections.abc import Callable

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.linearisation import Linearisation

Trial = tuple[Array, Linearisation]

FIRST_OFFSET = 1 / 300
"""A straight step leaves a curved edge by a multiple of its length squared. The search for the edge
starts at this multiple, which suits a nearly straight one, and widens fourfold from there."""


def return_to_valley(
    linearise: Callable[[Array], Linearisation],
    here: Trial,
    trial: Trial,
    lower: Array,
    upper: Array,
) -> Trial:
    """The best point across the edge from `trial`; that itself if `here` is beside no edge."""
    (x, at), origin, best = here, trial[0], trial
    free = (origin > lower) & (origin < upper)
    if not (at.root and free.any()):
        return trial
    _, singular, axes = np.linalg.svd(at.root()[:, free], full_matrices=False)
    normal, near, length = np.zeros(len(x)), 100 / singular[0], float(np.linalg.norm(origin - x))
    normal[free] = axes[0]

    def probe(point: Array) -> Trial:
        point = np.clip(point, lower, upper)
        return point, linearise(point)

    def fails(offset: float) -> bool:
        nonlocal best
        found = probe(origin + offset * normal)
        best = min(best, found, key=lambda pair: pair[1].value)
        return found[1].value == math.inf

    if not near < 1:
        return trial
    ahead, behind = (probe(x + side * near * normal)[1].value == math.inf for side in (1, -1))
    if ahead == behind:
        return trial
    normal *= 1 if ahead else -1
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
