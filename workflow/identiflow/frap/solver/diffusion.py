"""Pure diffusion of a bleached profile, seen as its mean over a strip or a disc.

The heat kernel is symmetric, so that mean is the integral of the initial profile against the
region blurred by the width 2√τ, where τ = Dt. A rectangle is the product of two strips.
"""

import itertools
import math

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.mesh import REACH, Mesh, gauss

# In a closed square of side L, mirror images beyond the nearest add less than exp(-30) before
# τ = L²/120, and so do cosine modes beyond the tenth after it.
_IMAGES_UNTIL = 1 / 120
_MODES = 10


class Spread:
    """Quadrature rules, over the mesh's nodes, for the mean in a strip or disc of half-width 1.

    `start` gives the mean at τ = 0 and `end` its limit. Row i of `mean` gives it at taus[i], and
    row i of `change` gives its change since the start.
    """

    def __init__(self, dimension: int, taus: Array, widest: float, side: float | None) -> None:
        finest = min(2 * math.sqrt(taus[0]), 0.25)
        if side is None:
            self.mesh = Mesh(dimension, finest, REACH * max(widest, 2), np.empty(0))
        else:
            self.mesh = Mesh(dimension, finest, side, _kinks(dimension, side))
        mesh = self.mesh
        measure = dimension * mesh.distances ** (dimension - 1) * mesh.weights
        self.start = measure * mesh.inside
        if side is None:
            blurred, change = mesh.blur(2 * np.sqrt(taus))
            self.mean, self.change = blurred * measure, change * measure
            self.end = np.zeros_like(measure)
            return

        points, shares = _directions(mesh, side)
        shares = shares * measure[:, None]
        within = shares.sum(axis=1)
        self.end = within / within.sum()
        early = taus < _IMAGES_UNTIL * side**2
        blurred, change = mesh.blur(2 * np.sqrt(taus[early]))
        change = change * within + blurred @ _mirror_images(mesh, points, shares, side)
        late = _cosine_series(mesh, points, shares, side, taus[~early]) / within.sum()
        self.mean = np.vstack([self.start + change, late])
        self.change = np.vstack([change, late - self.start])


def _kinks(dimension: int, side: float) -> Array:
    """Breaks at the wall. Past it, a circle's share in the square falls as a square root."""
    if dimension == 1:
        return np.array([side / 2])
    return side / 2 * np.append(1, 1 + (math.sqrt(2) - 1) * 3.0 ** -np.arange(12))


def _directions(mesh: Mesh, side: float) -> tuple[Array, Array]:
    """Points (axis, node, direction) of the domain at each node's distance, and their shares."""
    distance = mesh.distances[:, None]
    if mesh.dimension == 1:
        return distance[None], (distance < side / 2).astype(float)
    # An eighth of the square serves for all of it. Directions crowd toward the nearest wall.
    fractions, weights = gauss(np.array([0, 0.01, 0.04, 0.15, 0.45, 1]))
    first = np.arccos(np.minimum(side / 2 / distance, 1))
    arc = np.maximum(np.pi / 4 - first, 0)
    angle = first + arc * fractions
    return distance * np.array([np.cos(angle), np.sin(angle)]), arc * weights * 4 / np.pi


def _mirror_images(mesh: Mesh, points: Array, shares: Array, side: float) -> Array:
    """The matrix that takes a blurred region to the quadrature rule of its nearest images."""
    size = len(mesh.offsets)
    matrix = np.zeros(size * size)
    for shift in itertools.product((-side, 0, side), repeat=mesh.dimension):
        if any(shift):
            distance = np.linalg.norm(points - np.array(shift)[:, None, None], axis=0)
            felt = (shares > 0) & (distance < 1 + side)
            nodes, factors = mesh.interpolation(distance[felt])
            cells = nodes * size + np.nonzero(felt)[0][:, None]
            matrix += np.bincount(cells.ravel(), (factors * shares[felt, None]).ravel(), size**2)
    return matrix.reshape(size, size)


def _cosine_series(mesh: Mesh, points: Array, shares: Array, side: float, taus: Array) -> Array:
    """The quadrature rule at late times, multiplied by the size of the domain."""
    k = 2 * np.pi / side * np.arange(_MODES)
    count = np.where(k > 0, 2.0, 1.0)
    cosines = np.cos(points[..., None] * k)
    if mesh.dimension == 1:
        modes, q = cosines[0, :, 0] * shares, k**2
    else:
        eighth = (cosines[0] * shares[..., None]).transpose(0, 2, 1) @ cosines[1]
        modes = (eighth + eighth.transpose(0, 2, 1)).reshape(len(shares), -1) / 2
        q, count = np.add.outer(k**2, k**2).ravel(), np.outer(count, count).ravel()
    return (np.exp(-np.outer(taus, q)) * count * modes[mesh.inside].sum(axis=0)) @ modes.T
