"""How the bleach's hole fills by pure diffusion in the open plane, at fixed values of τ = D t.

Walls and flow each multiply this curve by a factor. Lengths are in units of the bleached region's
smaller half-side.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.geometry import Region, SharpEdge, SoftEdge, area, edge_limits
from identiflow.frap.solver.weights import weights


def _geometric(first: float, fine: tuple[float, float], last: float, step: float) -> Array:
    """Values whose logarithms are `step` apart within `fine`, and twice that in the tails."""
    a, b, c, d = np.log([first, *fine, last])
    parts = np.arange(a, b, 2 * step), np.arange(b, c, step), np.arange(c, d + step, 2 * step)
    return np.exp(np.concatenate(parts))


TAUS = np.append(0.0, _geometric(1e-7, (3e-3, 1e4), 1e6, 0.36))
"""Sharp edges and open planes give power laws in the tails, which few values resolve."""
Q = _geometric(1e-6, (1e-4, 3e2), 1e7, 0.45)
"""Squared wavenumbers that stand for the modes of any cell."""


@cache
def to_weights() -> Array:
    """The matrix that takes a recovery Σ w (1 - exp(-q τ)), given at TAUS, to each w·q."""
    u, singular, vt = np.linalg.svd(-np.expm1(-np.outer(TAUS, Q)), full_matrices=False)
    # The damping keeps the weights small, as the inversion's error is in proportion to them.
    return np.asarray(u * (singular / (singular**2 + 1e-9)) @ vt * Q)


@dataclass(frozen=True)
class Hole:
    """The region's mean depletion, as a table (octave, term, level, τ) like that of `Weights`."""

    levels: Array
    table: Array
    least_edge: float
    shape: tuple[str, ...]
    """The parameters that it takes: `alpha` and `edge`, `depth`, or none."""

    def depletion(self, values: Array) -> Array:
        """(set, τ), from (set, parameter of the shape). NaN outside the table."""
        from identiflow.frap.solver.cell_kernel import depletions

        if len(self.shape) == 2:
            return depletions(values, self.least_edge, self.levels, self.table)
        return values.prod(axis=1, keepdims=True) * self.table[0, 0, 0]


def shape_parameters(profile: SoftEdge | SharpEdge | None) -> tuple[str, ...]:
    if profile is None:
        return "alpha", "edge"
    return ("depth",) if isinstance(profile, SharpEdge) else ()


@lru_cache(maxsize=32)
def hole(region: Region, profile: SoftEdge | SharpEdge | None) -> Hole:
    space = weights(region, profile, None)
    table = space.table[..., :-2] @ (np.exp(-np.outer(space.q, TAUS)) / space.q[:, None])
    return Hole(space.levels, table, float(edge_limits(region)[0]), shape_parameters(profile))


def spread(region: Region, profile: SoftEdge) -> float:
    """All the light that a hole lacks, over that which it lacks inside the region."""
    depletion, unit = hole(region, profile).table[0, 0, 0], min(region.half_sides)
    return float(4 * np.pi * TAUS[-1] * unit**2 * depletion[-1] / (area(region) * depletion[0]))
