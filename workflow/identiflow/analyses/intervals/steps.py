"""The steps of a fanned-out profile, for any stage that needs some.

A stage says what to profile, and takes as many of `Profiling.steps` as it needs, in order:

1. `<name>_scouts` walks each profile, to place its grid;
2. `<name>_points` fits each grid point, as an independent task;
3. `<name>_limits` repairs the grid, then finds and checks the limits;
4. `<name>_intervals` makes a curve's profiles agree on one estimate.

The last two share good fits among a curve's profiles, which must then be of one problem.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from identiflow.analyses.intervals.points import Paths, point_variables
from identiflow.analyses.intervals.records import (
    profile_record,
    profile_records,
    profile_variables,
    restore_profile,
)
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import (
    SIDES,
    Labels,
    Layout,
    Record,
    Step,
    Task,
    Variable,
    per_parameter,
    record_of,
)
from identiflow.methods.fit import overtake
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.limits import limits
from identiflow.methods.profile.scout import CEILING, fit_grid_point, grid_point, scout
from identiflow.methods.profile.together import Profiled, reconcile, seen_from
from identiflow.methods.search.fits import Fits
from identiflow.problem.problem import Problem

MET = {
    "met_path": per_parameter("further good fits that finding the limits met", "met"),
    "met_objective": Variable("the objective at each", ("met",)),
}
SETTLED = profile_variables("quantity") | {"estimate": per_parameter("the final estimate")}

_FITS = {"scouts": 8, "points": 0.3, "limits": 8}
"""About how many fits from afar a task of each step is worth."""


@dataclass(frozen=True)
class ProfileRequest:
    """One profile to compute."""

    axis: Axis
    estimate: Array
    alternatives: Sequence[Array] | Array = ()
    ceiling: float = CEILING
    """How far the profile is followed up."""
    until: float = math.inf
    """A fit this much better than the estimate ends the work on all of the curve's profiles. The
    stage's own last step must then make them anew."""


@dataclass(frozen=True)
class ProfileSlots:
    """The labels of a stage's profiles. They may not depend on results, so slots can be spare."""

    curves: Labels
    quantities: Labels
    parameters: Mapping[str, str]
    """Every free parameter of any request's problem, with its unit."""
    points: int
    units: Labels = field(default=())
    """Of each quantity."""


@dataclass(frozen=True, eq=False)
class Profiling:
    stage: str
    name: str
    table: Callable[[Context], ProfileSlots]
    request: Callable[[Context, int, int], ProfileRequest | None]
    """Given the curve's index and the quantity's. None leaves the slot empty."""

    @property
    def steps(self) -> tuple[Step, Step, Step, Step]:
        return (
            self.step("scouts", 2, point_variables("visit"), self._scout),
            self.step("points", 3, point_variables(), self._point),
            self.step("limits", 2, profile_variables() | MET, self._limits),
            self.step("intervals", 1, SETTLED, self._settle),
        )

    def step(
        self,
        name: str,
        depth: int,
        variables: dict[str, Variable],
        run: Callable[[Context, Task], Record | None],
    ) -> Step:
        """A step with a task for each curve (`depth` 1), profile (2) or grid point (3)."""
        return Step(
            f"{self.name}_{name}",
            lambda c: self._layout(c, depth, variables),
            run,
            fits=_FITS.get(name, 1),
        )

    def _layout(self, context: Context, depth: int, variables: dict[str, Variable]) -> Layout:
        table = _profile_slots(context, self)
        dims = [
            ("curve", table.curves),
            ("quantity", table.quantities),
            ("point", range(table.points)),
        ]
        rest = {"parameter": list(table.parameters), "side": SIDES}
        labels = {
            "parameter_unit": ("parameter", list(table.parameters.values())),
            "quantity_unit": ("quantity", table.units or [""] * len(table.quantities)),
        }
        return Layout(dict(dims[:depth]), variables, dict(dims[depth:]) | rest, labels)

    def read(self, context: Context, curve: int, step: str) -> dict[str, Array]:
        """One curve's variables, from one of these steps."""
        dataset = context.row(curve, self.stage, f"{self.name}_{step}")
        return record_of(dataset, map(str, dataset.data_vars))

    def requests(self, context: Context, curve: int) -> list[ProfileRequest]:
        """Those of a curve's slots that are not empty."""
        slots = range(len(_profile_slots(context, self).quantities))
        return [request for i in slots if (request := self.request(context, curve, i))]

    def met(self, context: Context, curve: int) -> Fits:
        """Every fit that the first three steps have kept, and the alternatives."""
        stored, (request, fits) = (
            self.read(context, curve, "limits"),
            _gridded(context, self, curve),
        )
        paths = _paths(context, self, request.axis.problem)
        for path in ("path", "met_path", "reach_path"):
            fits += paths.fits(stored[path], stored[path.replace("path", "objective")])
        return fits + paths.fits(stored["optimum_path"], stored["optimum"])

    def profiled(self, context: Context, curve: int) -> Profiled:
        """A curve's profiles as the third step left them, without its empty slots."""
        slots = range(len(_profile_slots(context, self).quantities))
        filled = [i for i in slots if self.request(context, curve, i)]
        requests = self.requests(context, curve)
        axes, profiles = [request.axis for request in requests], []
        paths = _paths(context, self, axes[0].problem)
        stored, scouts = (self.read(context, curve, step) for step in ("limits", "scouts"))
        for i, axis in zip(filled, axes, strict=True):
            profile = restore_profile(paths, axis, stored, i)
            met = seen_from(axis, paths.fits(stored["met_path"][i], stored["met_objective"][i]))
            profiles.append(replace(profile, met=[*paths.points(scouts, i), *met]))
        return Profiled(axes, profiles, requests[0].estimate, self.met(context, curve))

    def record(self, context: Context, profiled: Profiled, estimate: Array) -> dict[str, Any]:
        """The `SETTLED` variables."""
        paths = _paths(context, self, profiled.axes[0].problem)
        pairs = zip(profiled.axes, profiled.profiles, strict=True)
        rows = [profile_record(paths, axis, profile, estimate) for axis, profile in pairs]
        points = _profile_slots(context, self).points
        return profile_records(rows, points) | {"estimate": paths.store([estimate])[0]}

    def _scout(self, context: Context, task: Task) -> Record | None:
        if not (request := self.request(context, *task.index)):
            return None
        axis, others = request.axis, request.alternatives
        trail = scout(
            axis, request.estimate, others, request.ceiling, task.checkpoint, request.until
        )
        return _paths(context, self, axis.problem).record(axis, trail) if trail else None

    def _point(self, context: Context, task: Task) -> Record | None:
        request, trail = _scouted(context, self, *task.index[:2])
        if not (request and trail) or _abandoned(context, self, task.curve, "scouts"):
            return None
        wanted = grid_point(trail, task.index[2], _profile_slots(context, self).points)
        axis = request.axis
        record = _paths(context, self, axis.problem).record(axis, [fit_grid_point(axis, wanted)])
        return {name: values[0] for name, values in record.items()}

    def _limits(self, context: Context, task: Task) -> Record | None:
        request, trail = _scouted(context, self, *task.index)
        if not request or _abandoned(context, self, task.curve, "scouts", "points"):
            return None
        axis, (best, fits) = request.axis, _overtaken(context, self, task.curve)
        paths = _paths(context, self, axis.problem)
        grid = paths.points(self.read(context, task.curve, "points"), task.index[1])
        result = limits(axis, best, grid, trail, seen_from(axis, fits))
        given = {id(point) for point in [*grid, *trail, *result.grid]}
        level = result.best.value + THRESHOLD
        met = [point for point in result.met if point.value < level and id(point) not in given]
        estimate = request.estimate if axis.problem.exact else result.best.x
        return profile_record(paths, axis, result, estimate) | {
            "met_path": paths.store([point.x for point in met]),
            "met_objective": [point.value for point in met],
        }

    def _settle(self, context: Context, task: Task) -> Record | None:
        """Redoes the limits that another quantity's search has since shown to be wrong."""
        if not self.requests(context, task.curve):
            return None
        profiled = reconcile(self.profiled(context, task.curve))
        return self.record(context, profiled, profiled.best)


@remembered
def _profile_slots(context: Context, profiling: Profiling) -> ProfileSlots:
    return profiling.table(context)


@remembered
def _paths(context: Context, profiling: Profiling, problem: Problem) -> Paths:
    return Paths(problem, _profile_slots(context, profiling).parameters)


@remembered
def _scouted(
    context: Context, profiling: Profiling, curve: int, quantity: int
) -> tuple[ProfileRequest | None, list[Point]]:
    if not (request := profiling.request(context, curve, quantity)):
        return None, []
    stored = profiling.read(context, curve, "scouts")
    return request, _paths(context, profiling, request.axis.problem).points(stored, quantity)


@remembered
def _first(context: Context, profiling: Profiling, curve: int) -> tuple[ProfileRequest, float]:
    """One of a curve's requests, and the objective at its estimate."""
    request = profiling.requests(context, curve)[0]
    return request, float(request.axis.problem.objective(request.estimate))


@remembered
def _abandoned(context: Context, profiling: Profiling, curve: int, *steps: str) -> bool:
    """Whether these steps met a fit so much better that the profiles must be made anew."""
    request, value = _first(context, profiling, curve)
    met = (profiling.read(context, curve, step)["objective"] for step in steps)
    return any((objectives < value - request.until).any() for objectives in met)


@remembered
def _gridded(context: Context, profiling: Profiling, curve: int) -> tuple[ProfileRequest, Fits]:
    """One of a curve's requests, and the alternatives with the fits of all scouts and grids."""
    request = _first(context, profiling, curve)[0]
    problem = request.axis.problem
    others = np.reshape(request.alternatives, (-1, len(problem.free)))
    fits, paths = Fits.at(problem, others), _paths(context, profiling, problem)
    for step in ("scouts", "points"):
        stored = profiling.read(context, curve, step)
        fits += paths.fits(stored["path"], stored["objective"])
    return request, fits


@remembered
def _overtaken(context: Context, profiling: Profiling, curve: int) -> tuple[Array, Fits]:
    """The best point that any of a curve's profiles has led to, and all of their fits."""
    request, fits = _gridded(context, profiling, curve)
    return overtake(request.axis.problem, request.estimate, fits), fits
