"""Another spot at the same place in the same cell.

A cell's shape and the bleach's offsets are measured against the bleached region, so the same cell
has other values of them for another spot.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.cell import OUTLINE, offset
from identiflow.frap.solver.geometry import Region, area, edge_limits, stand_in
from identiflow.models.model import Model

_STEP = 1e-6


@dataclass(frozen=True)
class InSameCell:
    """A model of the `new` spot, which takes the parameters of the outline around the `old` one.

    A spot that would stick out of the cell is moved in, and a cell that is too narrow is widened.
    The edge stays as soft as it was, as far as the new spot's tables reach.
    """

    recovery: Model
    old: Region
    new: Region

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.recovery.parameters

    @property
    def accuracy(self) -> float:
        return self.recovery.accuracy

    def sharpened(self) -> "InSameCell":
        return replace(self, recovery=self.recovery.sharpened())

    def simulate(self, values: Array) -> Array:
        return self.recovery.simulate(np.apply_along_axis(self._moved, -1, values))

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        moved, chain = self._moved(values), np.eye(len(values))
        for column in np.flatnonzero(np.isin(self.parameters, (*OUTLINE, "edge"))):
            step = _STEP * max(values[column], 1) * (-1 if values[column] == 1 else 1)
            near = self._moved(values + step * np.eye(len(values))[column])
            chain[:, column] = (near - moved) / step
        curve, slopes = self.recovery.sensitivities(moved)
        return curve, slopes @ chain

    def _moved(self, values: Array) -> Array:
        edge = np.array(self.parameters) == "edge"
        moved = np.where(edge, values.clip(*edge_limits(self.new)), values)
        if OUTLINE[0] not in self.parameters:
            return moved
        columns = [*map(self.parameters.index, OUTLINE)]
        cell, shape, *offsets = values[columns]
        old, new = np.array(stand_in(self.old)), np.array(stand_in(self.new))
        sides = 2 * old * (cell / area(self.old)) ** np.array([shape, 1 - shape])
        distances = sides / 2 * (1 - (2 * old / sides) ** np.sqrt(offsets))
        ratio = max(cell / area(self.new), 1 + _STEP)
        shape = np.clip(math.log(sides[0] / (2 * new[0])) / math.log(ratio), 0, 1)
        sides = 2 * new * ratio ** np.array([shape, 1 - shape])
        offsets = [*map(offset, np.minimum(distances, sides / 2 - new), new, sides)]
        moved[columns] = ratio * area(self.new), shape, *offsets
        return moved
