"""Problems in which one new parameter moves some of the old along a curve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from identiflow.arrays import Array
from identiflow.problem.experiment import Experiment
from identiflow.problem.linearisation import Linearisation
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem


class Path(Protocol):
    """A curve through some of a problem's coordinates."""

    def __call__(self, s: Array) -> tuple[Array, Array]:
        """The coordinates at each s, and their derivatives, along a new last axis."""


class Reparametrised(Problem):
    """`parent` with its `old` parameters on a path, as eq. 28 puts two rates on Γ.

    The `new` parameter is the last, and its coordinate is the path's. The old ones count as
    fixed, but keep their priors, and any may be of the noise.
    """

    def __init__(self, parent: Problem, old: Sequence[str], new: Parameter, path: Path) -> None:
        kept = [replace(p, fixed=True) if p.name in old else p for p in parent.parameters]
        super().__init__([*kept, new], parent.experiments)
        self.parent, self.old, self.path = parent, tuple(old), path
        self._moved = [parent.names.index(name) for name in old]
        self._kept = [parent.names.index(name) for name in self.names[:-1]]

    def lift(self, x: Array) -> Array:
        """The parent's coordinates, for one point or a row of each."""
        lifted = np.empty((*x.shape[:-1], len(self.parent.free)))
        lifted[..., self._kept], lifted[..., self._moved] = x[..., :-1], self.path(x[..., -1])[0]
        return lifted

    def _jacobian(self, x: Array) -> Array:
        jacobian = np.zeros((len(self.parent.free), len(x)))
        jacobian[self._kept, range(len(self._kept))] = 1
        jacobian[self._moved, -1] = self.path(x[..., -1])[1]
        return jacobian

    def objective(self, x: Array, outputs: Sequence[Array] = ()) -> Array:
        return self.parent.objective(self.lift(x), outputs)

    def linearise(self, x: Array) -> Linearisation:
        at, jacobian = self.parent.linearise(self.lift(x)), self._jacobian(x)
        curvature, root = jacobian.T @ (at.curvature @ jacobian), at.root
        moved_root = (lambda: root() @ jacobian) if root else None
        return Linearisation(at.value, at.gradient @ jacobian, curvature, moved_root)

    def information(self, x: Array) -> Array:
        return self.parent.information(self.lift(x)) @ self._jacobian(x)

    def fix(self, values: Mapping[str, float]) -> Problem:
        new = self.free[-1]
        if new.name in values:
            on_path = self.values(self.scales.coordinates(self._named(values)[self._free]))
            return self.parent.fix({**values, **{name: on_path[name] for name in self.old}})
        return self._over(self.parent.fix(values))

    def over(self, experiments: Sequence[Experiment]) -> Problem:
        return self._over(self.parent.over(experiments))

    def sharpened(self) -> Problem:
        return self._over(self.parent.sharpened())

    def restricted(self, x: Array) -> Problem:
        return self._over(self.parent.restricted(self.lift(x)))

    def _over(self, parent: Problem) -> Problem:
        return Reparametrised(parent, self.old, self.free[-1], self.path)

    def _all(self, x: Array) -> Array:
        return self._follow(super()._all(x))

    def _named(self, values: Mapping[str, ArrayLike]) -> Array:
        return self._follow(super()._named(values))

    def _follow(self, full: Array) -> Array:
        lifted = self.lift(self.scales.coordinates(full[..., self._free]))
        slots = [self._position[name] for name in self.old]
        full[..., slots] = self.parent.natural(lifted)[..., self._moved]
        return full
