"""The weights of the wavenumbers for a region and its post-bleach profile.

The depletion 1 - exp(-alpha K) is a smooth function of K/4, which lies in [0, 1]. Interpolated
between a few levels of K/4, it makes the weights linear in 1 - exp(-4 alpha level). Their
dependence on an unknown edge radius is a Chebyshev series within each octave.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from identiflow.arrays import Array
from identiflow.frap.solver.diffusion import Spread
from identiflow.frap.solver.geometry import (
    MAX_ESTIMATED_ALPHA,
    Circle,
    Region,
    SharpEdge,
    SoftEdge,
    edge_limits,
)
from identiflow.frap.solver.spectrum import Spectrum

_EDGE_TERMS = 14


@dataclass(frozen=True)
class Weights:
    """A table (octave, term, level, entry), with lengths in units of the smaller half-side.

    The entries are w·q for each q, the depletion of the region at the start, and that of the whole
    domain. Axes along which the profile cannot vary have length 1.
    """

    q: Array
    levels: Array
    table: Array


def weights(region: Region, profile: SoftEdge | SharpEdge | None, domain: float | None) -> Weights:
    """The table for a geometry, which all models of that shape share, whatever their size."""
    unit = min(region.half_sides)
    halves = (region.radius,) if isinstance(region, Circle) else region.half_sides
    if isinstance(profile, SoftEdge):
        profile = SoftEdge(profile.alpha, profile.r_x / unit, profile.r_y / unit)
    least, most = edge_limits(region)
    return _tabulate(
        tuple(half / unit for half in halves),
        profile,
        None if domain is None else domain / unit,
        (least / unit, most / unit),
    )


@lru_cache(maxsize=32)
def _tabulate(
    halves: tuple[float, ...],
    profile: SoftEdge | SharpEdge | None,
    side: float | None,
    limits: tuple[float, float],
) -> Weights:
    if isinstance(profile, SharpEdge):
        levels = np.ones(1)
        q, entries = _fit(halves, None, levels, side)
        return Weights(q, levels, entries[None])
    if isinstance(profile, SoftEdge):
        levels = _levels(profile.alpha + 2)
        q, entries = _fit(halves, np.array([[profile.r_x], [profile.r_y]]), levels, side)
        given = -np.expm1(-4 * profile.alpha * levels) @ entries
        return Weights(q, np.ones(1), given[None, None])
    levels = _levels(MAX_ESTIMATED_ALPHA)
    octaves = math.ceil(math.log2(limits[1] / limits[0]))
    nodes = chebyshev.chebpts1(_EDGE_TERMS)
    edges = limits[0] * 2 ** (np.arange(octaves)[:, None] + (1 + nodes) / 2).ravel()
    q, entries = _fit(halves, np.array([edges, edges]), levels, side)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, _EDGE_TERMS - 1))
    series = to_series @ entries.reshape(octaves, _EDGE_TERMS, -1)
    return Weights(q, levels, series.reshape(octaves, _EDGE_TERMS, len(levels), -1))


def _levels(alpha: float) -> Array:
    """Enough Chebyshev points of (0, 1] to interpolate 1 - exp(-4 alpha level)."""
    count = 4 * math.ceil(1 + 1.85 * math.sqrt(alpha))
    return np.sin(np.pi / 2 * np.arange(1, count + 1) / count) ** 2


def _basis(at: Array, count: int) -> Array:
    """The first polynomials that vanish at zero, as the depletion does, on a last axis."""
    return at[..., None] * chebyshev.chebvander(2.0 * at - 1, count - 1)


def _fit(
    halves: tuple[float, ...], edges: Array | None, levels: Array, side: float | None
) -> tuple[Array, Array]:
    """q, and the entries (edge, level, entry) for edge radii (axis, edge) or a sharp edge.

    `halves` holds the radius of a disc, or the half-sides of a rectangle.
    """
    lengths = [*halves, *([] if edges is None else [edges.min(), edges.max()])]
    gaps = [] if side is None else [max(side / 2 - max(halves), 1e-3)]
    spectrum = Spectrum(min(lengths + gaps), max(lengths), side, sharp=edges is None)
    early = spectrum.early
    late = 2 + early.sum()
    shapes: list[np.ndarray] = []
    rules = []
    for axis, half in enumerate(halves):
        spread = Spread(
            2 if len(halves) == 1 else 1,
            spectrum.taus / half**2,
            max(lengths) / half,
            None if side is None else side / half,
        )
        mesh = spread.mesh
        shapes.append(mesh.inside[None] if edges is None else mesh.blur(edges[axis] / half)[0])
        rules.append(
            np.vstack([spread.start, spread.end, spread.change[early], spread.mean[~early]])
        )

    # One edge at a time keeps the temporary arrays in the processor's cache.
    count = len(levels)
    to_cardinal = np.linalg.inv(_basis(levels, count))
    products = _basis(np.outer(levels, levels), count) @ to_cardinal
    entries = np.empty((len(shapes[0]), count, len(spectrum.q) + 2))
    for index, entry in enumerate(entries):
        moments = [
            rule @ (_basis(shape[index], count) @ to_cardinal)
            for rule, shape in zip(rules, shapes, strict=True)
        ]
        rows = moments[0] if len(halves) == 1 else _product(moments[0], moments[1], products, late)
        start, end = rows[:2]
        w = spectrum.fit(start - end, rows[2:late], rows[late:] - end)
        entry[:] = np.column_stack([w.T * spectrum.q, start, end])
    return spectrum.q, entries


def _product(x: Array, y: Array, products: Array, late: int) -> Array:
    """A rectangle's moments (row, level) from its two strips', as its K/4 is their product.

    The rows are the start, the end, the changes by early times, and from `late` on the means.
    """
    count = len(products)
    partial = (x @ products.reshape(count, -1)).reshape(-1, count, count)
    # The change of a product is Δx (y + Δy) + x Δy.
    moved = y.copy()
    moved[2:late] += y[0]
    both = (moved[:, None] @ partial)[:, 0]
    both[2:late] += y[2:late] @ partial[0]
    return both
