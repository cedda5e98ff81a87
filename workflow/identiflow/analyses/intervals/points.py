"""Between a profile's points and the variables that hold them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.engine.step import Variable, per_parameter
from identiflow.methods.profile.axis import Axis, Point
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem


def point_variables(*dims: str) -> dict[str, Variable]:
    return {
        "grid": Variable("the quantity's value", dims, units="quantity_unit"),
        "position": Variable("the quantity on its own scale: log, logit or linear", dims),
        "objective": Variable("the least negative log-likelihood, plus any penalties", dims),
        "slope": Variable("the objective's derivative by the position", dims),
        "status": Variable("converged, unfinished, unresolved or failed", dims, str),
        "path": per_parameter("the parameters at that best fit", *dims),
    }


class Paths:
    """One problem's points, in a dataset whose `parameter` may list more than it has free."""

    def __init__(self, problem: Problem, parameters: Iterable[str]) -> None:
        self.problem = problem
        place = {name: i for i, name in enumerate(parameters)}
        held = {p.name: p.value for p in problem.parameters}
        self._row = np.array([held.get(name, np.nan) for name in place], dtype=float)
        self._columns = [place[name] for name in problem.names]

    def store(self, points: Sequence[Array]) -> Array:
        """Natural values along `parameter`, with those that the problem holds fixed."""
        values = np.tile(self._row, (len(points), 1))
        values[:, self._columns] = self.problem.natural(
            np.reshape(points, (len(points), len(self._columns)))
        )
        return values

    def restore(self, values: Array) -> Array:
        return self.problem.coordinates(values[..., self._columns])

    def record(self, axis: Axis, points: Sequence[Point]) -> dict[str, Any]:
        """The `point_variables`."""
        return {
            "grid": [axis.natural(point.position) for point in points],
            "position": [point.position for point in points],
            "objective": [point.value for point in points],
            "slope": [point.slope for point in points],
            "status": [point.status for point in points],
            "path": self.store([point.x for point in points]),
        }

    def points(self, stored: Mapping[str, Array], index: int) -> list[Point]:
        """The inverse of `record`, for one place in the variables."""
        paths = self.restore(stored["path"][index])
        position, *rest = (stored[n][index] for n in ("position", "objective", "slope", "status"))
        return [Point(*row) for row in zip(position, paths, *rest, strict=True) if row[-1]]

    def fits(self, values: Array, objectives: Array) -> Fits:
        """Those that did not fail, with any twins in their usual order."""
        done = np.isfinite(objectives)
        return Fits(self.restore(values[done]), objectives[done]).relabelled(self.problem)
