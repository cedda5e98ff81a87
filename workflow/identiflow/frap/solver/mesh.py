"""Quadrature along the distance from the centre of a strip or a disc.

A strip or disc blurred by any width changes fastest at its rim. Gauss panels that halve in length
toward the rim therefore resolve every width at once.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import legendre, polynomial

from identiflow.arrays import Array, Indices

ORDER = 12
# exp(-REACH²) is below rounding, so a blur ends this many widths from the rim.
REACH = 6.0


@cache
def _panel() -> tuple[Array, Array, Array]:
    """Gauss nodes and weights on [-1, 1], and the map from values to Legendre coefficients."""
    nodes, weights = legendre.leggauss(ORDER)
    return nodes, weights, np.linalg.inv(legendre.legvander(nodes, ORDER - 1)).astype(float)


def gauss(breaks: Array) -> tuple[Array, Array]:
    """Nodes and weights of Gauss panels between consecutive breaks."""
    nodes, weights, _ = _panel()
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def _scaled_bessel(z: Array) -> Array:
    """exp(-z) I₁(z), by Abramowitz and Stegun 9.6.10 and 9.7.1: SciPy is slow to import."""
    result = np.empty_like(z)
    near = z < 20
    k = np.arange(1.0, 36)
    series = np.cumprod(np.append(0.5, 1 / (4 * k * (k + 1))))
    asymptotic = np.cumprod(np.append(1.0, ((2 * k - 1) ** 2 - 4) / (8 * k)))[:22]
    small, large = z[near], z[~near]
    result[near] = small * np.exp(-small) * polynomial.polyval(small**2, series)
    result[~near] = polynomial.polyval(1 / large, asymptotic) / np.sqrt(2 * np.pi * large)
    return result


class Mesh:
    """Nodes from the centre of a strip (dimension 1) or disc (2) whose rim is at distance 1.

    Positions are held as offsets from the rim, which keeps their digits where panels are tiny.
    """

    def __init__(self, dimension: int, finest: float, end: float, kinks: Array) -> None:
        steps = 2.0 ** np.arange(math.floor(math.log2(finest)), math.ceil(math.log2(end)) + 1)
        self.dimension = dimension
        self.breaks = np.unique(np.concatenate([-steps[steps <= 1], [-0.75, 0], steps, kinks - 1]))
        self.offsets, self.weights = gauss(self.breaks)
        self.distances = 1 + self.offsets
        self.inside = self.offsets < 0

    def blur(self, widths: Array) -> tuple[Array, Array]:
        """The region convolved with exp(-ρ²/width²), and its change from the sharp region.

        Both are (width, node). Each is integrated from where it is known and small, so that it
        keeps its relative accuracy.
        """
        width = widths[:, None]
        if self.dimension == 1:
            centre = np.array([[math.erf(1 / w)] for w in widths])
            lost = np.array([[math.erfc(1 / w)] for w in widths])
        else:
            centre, lost = -np.expm1(-1 / width**2), np.exp(-1 / width**2)
        before, after = self._integrals(self._descent(width))
        outside = np.where(REACH * width < self.breaks[-1], after, centre - before)
        return (
            np.where(self.inside, centre - before, outside),
            np.where(self.inside, -lost - before, outside),
        )

    def interpolation(self, distances: Array) -> tuple[Indices, Array]:
        """The nodes, and their factors, that give a function's value at each of the distances."""
        panel = np.searchsorted(self.breaks, distances - 1) - 1
        low, high = self.breaks[panel], self.breaks[panel + 1]
        local = 2 * (distances - 1 - low) / (high - low) - 1
        factors = legendre.legvander(local, ORDER - 1) @ _panel()[2]
        return ORDER * panel[:, None] + np.arange(ORDER), factors

    def _descent(self, width: Array) -> Array:
        """Minus the slope of the blurred region."""
        rows, nodes = np.nonzero(np.abs(self.offsets) < REACH * width)
        w = width[rows, 0]
        z = 2 * self.distances[nodes] / w**2
        if self.dimension == 1:
            rim = -np.expm1(-2 * z) / (math.sqrt(math.pi) * w)
        else:
            rim = 2 * _scaled_bessel(z) / w**2
        descent = np.zeros((len(width), len(self.offsets)))
        descent[rows, nodes] = rim * np.exp(-((self.offsets[nodes] / w) ** 2))
        return descent

    def _integrals(self, values: Array) -> tuple[Array, Array]:
        """Each row's integral from the centre to each node, and from each node to the end."""
        nodes, weights, to_legendre = _panel()
        partial = legendre.legvander(nodes, ORDER) @ legendre.legint(to_legendre, lbnd=-1)
        terms = (values * self.weights).reshape(len(values), -1, ORDER)
        within = (terms.reshape(-1, ORDER) @ (partial / weights).T).reshape(terms.shape)
        whole = terms.sum(axis=2, keepdims=True)
        before = np.cumsum(whole, axis=1) - whole + within
        after = np.cumsum(whole[:, ::-1], axis=1)[:, ::-1] - within
        return before.reshape(values.shape), after.reshape(values.shape)
