"""The steps of a fanned-out profile, for any stage that needs some.

A stage says what to profile, and takes as many of `Profiling.steps` as it needs, in order:

1. `<name>_scouts` walks each profile, to place its grid;
2. `<name>_points` fits each grid point, as an independent task;
3. `<name>_limits` repairs the grid, then finds and checks the limits;
4. `<name>_intervals` makes a curve's profiles agree on one estimate.

The last two share good fits among a curve's profiles, which must then be of one problem.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from identiflow.analyses.intervals.points import Fits, Paths, point_variables
from identiflow.analyses.intervals.variables import interval_record, interval_variables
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
from identiflow.methods.fit import BETTER, overtake
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.limits import Profile, limits
from identiflow.methods.profile.scout import CEILING, fit_grid_point, grid_point, scout
from identiflow.problem.problem import Problem


@dataclass(frozen=True)
class ProfileRequest:
    """One profile to compute."""

    axis: Axis
    estimate: Array
    alternatives: Sequence[Array] | Array = ()
    ceiling: float = CEILING
    """How far the profile is followed up."""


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


def _limit_variables(*dims: str) -> dict[str, Variable]:
    return {
        **point_variables(*dims, "point"),
        **interval_variables(*dims),
        "reach_path": per_parameter("the parameters at each reach", *dims, "side"),
        "reach_objective": Variable("the objective there", (*dims, "side")),
        "optimum": Variable("the objective from which the threshold is measured", dims),
        "optimum_path": per_parameter("the parameters there", *dims),
    }


@dataclass(frozen=True, eq=False)
class Profiling:
    stage: str
    name: str
    table: Callable[[Context], ProfileSlots]
    request: Callable[[Context, int, int], ProfileRequest | None]
    """Given the curve's index and the quantity's. None leaves the slot empty."""

    @property
    def steps(self) -> tuple[Step, Step, Step, Step]:
        def step(name: str, depth: int, variables: dict[str, Variable], run: Any) -> Step:
            return Step(f"{self.name}_{name}", lambda c: self._layout(c, depth, variables), run)

        settled = _limit_variables("quantity") | {"estimate": per_parameter("the final estimate")}
        return (
            step("scouts", 2, point_variables("visit"), self._scout),
            step("points", 3, point_variables(), self._point),
            step("limits", 2, _limit_variables(), self._limits),
            step("intervals", 1, settled, self._settle),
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

    def _scout(self, context: Context, task: Task) -> Record | None:
        if not (request := self.request(context, *task.index)):
            return None
        axis = request.axis
        trail = scout(
            axis, request.estimate, request.alternatives, request.ceiling, task.checkpoint
        )
        return _paths(context, self, axis.problem).record(axis, trail) if trail else None

    def _point(self, context: Context, task: Task) -> Record | None:
        request, trail = _scouted(context, self, *task.index[:2])
        if not (request and trail):
            return None
        wanted = grid_point(trail, task.index[2], _profile_slots(context, self).points)
        axis = request.axis
        record = _paths(context, self, axis.problem).record(axis, [fit_grid_point(axis, wanted)])
        return {name: values[0] for name, values in record.items()}

    def _limits(self, context: Context, task: Task) -> Record | None:
        request, trail = _scouted(context, self, *task.index)
        if not (request and trail):
            return {"verdict": "failed"} if request else None
        axis, (best, others) = request.axis, _shared_fits(context, self, task.curve)
        grid = _paths(context, self, axis.problem).points(
            self.read(context, task.curve, "points"), task.index[1]
        )
        result = limits(axis, best, grid, trail, _seen_from(axis, others))
        return self._result(context, request, result)

    def _settle(self, context: Context, task: Task) -> Record | None:
        """Redoes the limits that another quantity's search has since shown to be wrong."""
        stored, curve = self.read(context, task.curve, "limits"), task.curve
        count = len(_profile_slots(context, self).quantities)
        results = {name: _writable(stored[name]) for name in _limit_variables()}
        requests = {i: s for i in range(count) if (s := self.request(context, curve, i))}
        if not requests:
            return None
        first = next(iter(requests.values()))
        problem, best = first.axis.problem, first.estimate
        paths = _paths(context, self, problem)
        live = [i for i in requests if np.isfinite(results["optimum"][i])]
        for _ in range(4 if live else 0):
            lowest = np.nanargmin(results["optimum"])
            floor = results["optimum"][lowest]
            best = problem.relabel(paths.restore(results["optimum_path"][lowest]))
            others = paths.fits(results["path"], results["objective"])
            others += paths.fits(results["reach_path"], results["reach_objective"])
            good = [(x, value) for x, value in others if value < floor + THRESHOLD - 10 * BETTER]
            settled = True
            for i in live:
                if results["verdict"][i] == "failed":  # a second search would be as slow, and fail
                    own = {name: values[i, ...] for name, values in results.items()}
                    _amend(own, requests[i].axis, paths, [(best, floor), *good])
                    continue
                axis, (low, high) = requests[i].axis, (results["lower"][i], results["upper"][i])
                seen = [axis.natural(p.position) for p in _seen_from(axis, good)]
                outside = min(seen, default=low) < low or max(seen, default=high) > high
                if outside or results["optimum"][i] > floor + 5 * BETTER:
                    grid = paths.points(results, i)
                    again = limits(axis, best, grid, [], _seen_from(axis, others))
                    for name, value in self._result(context, requests[i], again).items():
                        results[name][i] = value
                    settled = False
            if settled:
                break
        final = first.estimate if problem.exact else best
        for i, request in requests.items():
            results["value"][i] = request.axis.value(final)
        return results | {"estimate": paths.store([final])[0]}

    def _result(self, context: Context, request: ProfileRequest, result: Profile) -> Record:
        axis, sides = request.axis, (result.lower, result.upper)
        paths = _paths(context, self, axis.problem)
        estimate = request.estimate if axis.problem.exact else result.best.x
        return {
            **paths.record(axis, result.grid),
            **interval_record(axis, result, estimate),
            "reach_path": paths.store([side.point.x for side in sides]),
            "reach_objective": [side.point.value for side in sides],
            "optimum": result.best.value,
            "optimum_path": paths.store([result.best.x])[0],
        }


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
def _shared_fits(context: Context, profiling: Profiling, curve: int) -> tuple[Array, Fits]:
    """The best point that any of a curve's profiles met, and all of their fits."""
    slots = range(len(_profile_slots(context, profiling).quantities))
    request = next(s for i in slots if (s := profiling.request(context, curve, i)))
    problem, best = request.axis.problem, request.estimate
    stored = profiling.read(context, curve, "points")
    fits = _paths(context, profiling, problem).fits(stored["path"], stored["objective"])
    fits += [(x, float(problem.objective(x))) for x in request.alternatives]
    return overtake(problem, best, fits), fits


def _writable(values: Array) -> Array:
    """A copy, in which a text may be replaced by a longer one."""
    return values.astype(object if values.dtype.kind in "UT" else values.dtype)


def _amend(own: Mapping[str, Array], axis: Axis, paths: Paths, good: Fits) -> None:
    """Brings a failed profile's variables up to these fits, the best first, without refitting."""
    (best, floor), seen = good[0], [p for p in _seen_from(axis, good) if np.isfinite(p.position)]
    overtaken = own["optimum"] > floor + 5 * BETTER
    if overtaken:
        own["optimum"][...], own["optimum_path"][...] = floor, paths.store([best])[0]
        own["delta_nll"][...] = own["objective"] - floor
    for side, sign in enumerate((-1, 1) if seen else ()):
        far = seen[int(np.argmax([sign * point.position for point in seen]))]
        if overtaken or sign * axis.natural(far.position) > sign * own["reach"][side]:
            own[SIDES[side]][...], own["held_by"][side] = np.nan, ""
            own["reach"][side], own["reach_objective"][side] = axis.natural(far.position), far.value
            own["reach_path"][side] = paths.store([far.x])[0]


def _seen_from(axis: Axis, fits: Fits) -> list[Point]:
    return [Point(axis.locate(x)[0], x, value) for x, value in fits]
