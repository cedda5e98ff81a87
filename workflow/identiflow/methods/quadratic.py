"""Steps on the objective's quadratic model: the linear algebra of the optimiser."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from identiflow.arrays import Array, Indices, Mask
from identiflow.problem.linearisation import Linearisation

Inverse = Callable[[float], Callable[[Array], Array]]
"""Given a shift, the function that solves (matrix + shift · I) · step = right."""

STIFF = 1e10
"""Beyond this curvature, its rounding would swamp the soft directions."""
ROUNDING = 1e-15
"""The least damping, as a share of the largest curvature."""


def norm(vector: Array) -> float:
    """As NumPy's, which takes three times as long on short vectors."""
    return math.sqrt(vector @ vector)


def is_stiff(at: Linearisation) -> bool:
    return bool(at.curvature.trace() > STIFF)


def solve(at: Linearisation, free: Mask, right: Array, widths: Array, damping: float) -> Array:
    """Solves (curvature + damping / widths²) · step = right for the free coordinates."""
    root = at.root() if at.root and is_stiff(at) else None
    return _newton(at.curvature, root, free.nonzero()[0], widths, right, math.inf, damping)


def best_step(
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
    root = at.root() if at.root and is_stiff(at) else None

    def bend(step: Array) -> Array:
        return at.curvature @ step if root is None else root @ step @ root

    for _ in range(4):
        columns = free.nonzero()[0]
        wanted = trial - _newton(at.curvature, root, columns, widths, slope, radius, damping)
        stopped = (wanted < lower) | (wanted > upper)
        if not np.count_nonzero(stopped):
            trial = wanted
            break
        # Those that met a bound stay on it, and the rest are solved again.
        trial = np.where(stopped, np.minimum(np.maximum(wanted, lower), upper), trial)
        free &= ~stopped
        slope = at.gradient + bend(trial - x)
    step = trial - x
    return trial, -float(step @ at.gradient + step @ bend(step) / 2)


def _newton(
    curvature: Any,
    root: Array | None,
    columns: Indices,
    widths: Array,
    right: Array,
    radius: float,
    damping: float,
) -> Array:
    """The least damped solution in these columns that is no longer than the radius, in widths."""
    whole, scale = np.zeros(len(right)), widths[columns]
    if not len(columns):
        return whole
    right, axes = right[columns] * scale, None
    if root is not None:
        axes, inverse, least = _by_singular_values(root[:, columns] * scale)
        right = axes @ right
    elif isinstance(curvature, np.ndarray):
        matrix = curvature.take(columns, 0).take(columns, 1)
        inverse, least = _by_cholesky(matrix * scale * scale[:, None])
    else:
        inverse, least = _by_sparse_factors(curvature[columns][:, columns], scale)
    damping += least
    for _ in range(30):  # Newton's method on 1 / length (Moré and Sorensen 1983)
        apply = inverse(damping)
        step = apply(right)
        if not (length := norm(step)) > 1.2 * radius:
            break
        damping += (length / radius - 1) * length**2 / float(step @ apply(step))
    whole[columns] = scale * (step if axes is None else step @ axes)
    return whole


def _by_singular_values(root: Array) -> tuple[Array, Inverse, float]:
    """The principal axes as rows, the inverse along them, and the least damping."""
    padded = np.vstack([root, np.zeros((root.shape[1], root.shape[1]))])
    _, singular, axes = np.linalg.svd(padded, full_matrices=False)
    return axes, lambda shift: (1 / (singular**2 + shift)).__mul__, (ROUNDING * singular[0]) ** 2


def _by_cholesky(matrix: Array) -> tuple[Inverse, float]:
    # SciPy is imported late, since the process that only plans a run should start quickly.
    from scipy.linalg.lapack import dpotrf, dpotrs

    def inverse(shift: float) -> Callable[[Array], Array]:
        shifted = matrix.copy()
        shifted.ravel()[:: len(matrix) + 1] += shift
        factor, indefinite = dpotrf(shifted.T, lower=True, clean=False, overwrite_a=True)
        if indefinite and 0 < shift < math.inf:  # by rounding
            return inverse(10 * shift)
        return lambda right: dpotrs(factor, right, lower=True)[0]

    return inverse, ROUNDING * matrix.trace()


def _by_sparse_factors(curvature: Any, scale: Array) -> tuple[Inverse, float]:
    from scipy.sparse import diags_array, eye_array
    from scipy.sparse.linalg import splu

    matrix, identity = diags_array(scale) @ curvature @ diags_array(scale), eye_array(len(scale))

    def inverse(shift: float) -> Callable[[Array], Array]:
        # A minimum-degree order eliminates each cell's own block before the shared ones.
        shifted = (matrix + shift * identity).tocsc()
        return splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).solve

    return inverse, ROUNDING * matrix.diagonal().max()
