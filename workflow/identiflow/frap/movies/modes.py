"""The modes of diffusion in a cell's outline: eigenfunctions of −∇·(w∇φ) = λwφ, with no flux out.

The weight w is the room that molecules have at each pixel. It falls to 0 across the blurred rim,
which places the edge to a fraction of a pixel.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from identiflow.arrays import Array, Mask

MOST_PATTERNS = 12
"""Patterns of flow across an open edge. Finer ones die out within a few pixels of it."""
WEAKEST_PATTERN = 0.05
"""A pattern that moves the image by less than this share of the broadest is left out."""


@dataclass(frozen=True, eq=False)
class Modes:
    eigenvalues: Array
    """(mode,), in 1/pixel²."""
    shapes: Array
    """(mode, pixel), for the pixels of the region. Each has a weighted mean square of 1."""
    weights: Array
    """(pixel,), adding up to 1."""
    inflow: Array
    """(mode, pattern)"""

    def project(self, images: Array) -> Array:
        """The amplitudes (mode, image) of (image, pixel)."""
        return (self.shapes * self.weights) @ images.T


def find_modes(region: Mask, room: Array, open_edge: Mask, count: int) -> Modes:
    """The slowest modes of a connected region. Molecules may cross the pixels of `open_edge`."""
    number = np.cumsum(region).reshape(region.shape) - 1
    w = room[region]
    pairs = np.hstack(
        [
            np.array([number[a], number[b]])[:, region[a] & region[b]]
            for a, b in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]))
        ]
    )
    faces = sparse.coo_array((np.sqrt(w[pairs].prod(axis=0)), tuple(pairs)), (len(w), len(w)))
    scale = sparse.diags_array(1 / np.sqrt(w))
    operator = scale @ sparse.csgraph.laplacian(faces + faces.T) @ scale
    start = np.random.default_rng(0).standard_normal(len(w))
    shift = 1 / len(w)
    shifted = (operator + shift * sparse.eye_array(len(w))).tocsc()
    factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    # The slowest modes are the inverse's largest, for which single precision is enough.
    inverse = LinearOperator(shifted.shape, factors.solve, dtype=np.float32)
    inverted, vectors = eigsh(inverse, count, v0=start, tol=1e-4)
    order = np.argsort(-inverted)
    values = 1 / inverted[order].astype(float) - shift
    shapes = vectors.T[order] * np.sqrt(w.sum() / w)
    values[0], shapes[0] = 0.0, 1.0
    # Five-point differences give k² − k⁴/16, on average over directions.
    values *= 1 + values / 16

    reach = values + values[1]
    edge = open_edge[region]
    patterns, sizes, _ = np.linalg.svd(shapes[:, edge] * w[edge] / reach[:, None], False)
    kept = min(MOST_PATTERNS, count // 4, int(np.sum(sizes > WEAKEST_PATTERN * sizes[:1])))
    inflow = reach[:, None] * patterns[:, :kept]
    return Modes(values, shapes, w / w.sum(), inflow / np.linalg.norm(inflow, axis=0))
