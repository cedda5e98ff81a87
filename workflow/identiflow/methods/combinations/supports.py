"""Which parameters a formula needs, so that it can be sought among few.

A formula's gradient stays as it is when a parameter outside it moves, and must be orthogonal to
the null space there too. So one move of each parameter shows which small sets can hold a formula.
"""

from collections.abc import Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.methods.combinations.directions import Directions, Null
from identiflow.methods.subsets.columns import Subset, decompose

MARGIN = 10.0


class Supports:
    def __init__(self, directions: Directions) -> None:
        self._base = base = directions.base
        self._members = list(directions.component.members)
        moved = [directions.at(probe) or base for probe in directions.probes.moved(base.probe)]
        self._bases = np.array([self._in_base_units(null) for null in moved])
        self._tolerance = (3 if directions.slack else MARGIN) * base.error
        turned = self._bases - self._bases @ base.basis.T @ base.basis
        turning = np.linalg.norm(turned, axis=(1, 2)) > self._tolerance
        self.variables: Subset = tuple(np.flatnonzero(turning | (base.scale != 0)).tolist())
        """The components' members, and any other parameter that turns their null space."""

    def _in_base_units(self, null: Null) -> Array:
        base = self._base
        basis = null.basis * null.scale / np.where(base.scale, base.scale, 1)
        return np.linalg.qr(basis.T)[0].T * min(base.error / null.error, 1)

    def offers(self, variables: Sequence[int], known: Array) -> bool:
        """Whether a formula in these could have a gradient outside the span of the `known` rows."""
        inside = [i for i in variables if self._base.scale[i]]
        if not inside:
            return False
        outside = [i for i in self.variables if i not in variables]
        rows = np.vstack([self._base.basis[:, inside], *self._bases[outside][:, :, inside]])
        singular, axes = decompose(rows)
        gradients = np.zeros((len(inside), len(self._base.scale)))
        gradients[:, inside] = axes
        own = gradients[singular <= self._tolerance][:, self._members]
        return bool(np.linalg.norm(own - own @ known.T @ known) > min(30 * self._tolerance, 0.2))
