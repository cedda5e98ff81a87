"""The objective's quadratic model at a point, and its assembly from each experiment's block."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.arrays import Array, Indices

Blocks = list[tuple[Indices, Array]]
"""Matrices, each with the coordinates that its rows stand for."""


@dataclass(slots=True)
class Linearisation:
    """The objective at a point, with its derivatives by the coordinates."""

    value: float
    """Infinite where the model failed."""
    gradient: Array
    curvature: Any
    """Positive semi-definite: a NumPy array or, for a large joint fit, a SciPy sparse one."""
    root: Callable[[], Array] | None = None
    """Gives a matrix A with AᵀA = curvature, which keeps the digits that squaring loses."""

    def penalised(self, value: float, slope: float, bend: float, along: Array) -> "Linearisation":
        """Adds a penalty, given its two derivatives by a function whose gradient is `along`."""
        root, row = self.root, math.sqrt(bend) * along[None]
        if not isinstance(self.curvature, np.ndarray):
            row = type(self.curvature)(row)
        return Linearisation(
            self.value + value,
            self.gradient + slope * along,
            self.curvature + row.T @ row,
            (lambda: np.vstack([root(), row])) if root else None,
        )

    def tethered(self, stretch: Array, stiffness: Array) -> "Linearisation":
        """Adds a spring on each coordinate, given how far it is stretched."""
        root, places = self.root, np.arange(len(stiffness))
        if isinstance(self.curvature, np.ndarray):
            springs = np.diag(stiffness)
        else:
            springs = type(self.curvature)((stiffness, (places, places)))
        return Linearisation(
            self.value + float(stiffness @ stretch**2) / 2,
            self.gradient + stiffness * stretch,
            self.curvature + springs,
            (lambda: np.vstack([root(), np.sqrt(springs)])) if root else None,
        )


def stack(roots: Blocks, size: int) -> Array:
    """One (row, coordinate) matrix, from (coordinate, row) blocks."""
    rows = [np.zeros((root.shape[1], size)) for _, root in roots]
    for block, (columns, root) in zip(rows, roots, strict=True):
        block[:, columns] = root.T
    return np.concatenate(rows)


def add_up(roots: Blocks, diagonal: Array, sparse: bool) -> Any:
    """The curvature: this diagonal, plus the square of each (coordinate, row) block."""
    size, blocks = len(diagonal), [(columns, root @ root.T) for columns, root in roots]
    if sparse:
        from scipy.sparse import csc_array, diags_array

        rows = np.concatenate([np.repeat(columns, len(columns)) for columns, _ in blocks])
        cols = np.concatenate([np.tile(columns, len(columns)) for columns, _ in blocks])
        entries = np.concatenate([block.ravel() for _, block in blocks])
        return csc_array((entries, (rows, cols)), shape=(size, size)) + diags_array(diagonal)
    curvature = np.diag(diagonal)
    for columns, block in blocks:
        if len(columns) == size:
            curvature += block
        else:
            curvature[columns[:, None], columns] += block
    return curvature
