"""The negative log-likelihood of a series, from its family's terms."""

import numpy as np

from identiflow.arrays import Array
from identiflow.problem.noise.correlation import Restriction, whiten
from identiflow.problem.noise.family import Each


def cost(
    residuals: Array, sizes: Each, constant: float, rho: Each | None, reml: Restriction | None
) -> tuple[Array, Array]:
    """The cost at one point or a row of each, and the residuals with their correlation removed."""
    n = residuals.shape[-1]
    size = n * sizes if isinstance(sizes, float) else sizes.sum(axis=-1) * (n / sizes.shape[-1])
    total = constant + (
        size * reml.kept + reml.value(0.0 if rho is None else rho) if reml else size
    )
    if rho is not None:
        residuals = whiten(residuals, rho)
        shrink = np.log1p(-rho * rho)
        total = total + (n - 1) / 2 * (shrink[:, 0] if shrink.ndim else shrink)
    total = total + np.vecdot(residuals, residuals) / 2
    return total, residuals
