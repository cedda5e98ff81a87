"""Contour tracing: Γ and the base point, profiles along Γ, and the valley through that point."""

from dataclasses import replace
from typing import Any

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.analyses.intervals.records import profile_variables
from identiflow.analyses.intervals.steps import ProfileRequest, ProfileSlots, Profiling
from identiflow.analyses.ridge.settings import RidgeSettings
from identiflow.arrays import Array
from identiflow.engine.context import Context, remembered
from identiflow.engine.step import (
    Layout,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
    record_of,
)
from identiflow.errors import InputError, suggestion
from identiflow.methods.fit import overtake
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.ridge.plane import Plane, loosest_pair
from identiflow.methods.ridge.transversal import Hyperbola, Polyline, base_point, restrict
from identiflow.methods.ridge.valley import Valley, trace
from identiflow.methods.search.fits import Fits
from identiflow.problem.reparametrise import Reparametrised

OTHERS = ("held", "refitted")
ARROWS = 9
"""Along each side of the slope field."""

CROSSING = {
    "pair": Variable("the two parameters", ("axis",), str),
    "transversal_s": Variable("position on the transverse curve", ("node",)),
    "transversal": Variable("the pair's values there", ("node", "axis"), units="the pair's"),
    "s": Variable("the base point's position on the transverse curve"),
    "base": per_parameter("the base point Q*, the best fit on the transverse curve"),
}
TRACED = {
    "outcome": Variable("valley, bowl, plateau, missed, or single for one free parameter", (), str),
    "base_rise": Variable("the objective at Q*, above that of the best fit"),
    "others": Variable("which of the two floors the outcome and the fits are of", (), str),
    "valley": per_parameter("points of the floor", "floor", "step"),
    "valley_rise": Variable("the objective there, above the best fit's", ("floor", "step")),
    "shape": Variable("valley, bowl or plateau", ("floor",), str),
    "distant": Variable("two steps of the stretch that lie far apart", ("floor", "side"), int),
    "stretch": Variable("the first and last steps that fit the data", ("floor", "side"), int),
    "stretch_end": Variable(
        "what ends it: data, bound, loop, wide or lost", ("floor", "side"), str
    ),
    "fits": Variable("the prediction at the distant steps", ("side", "observation")),
    "surface_axes": Variable("the pair's values on the grid", ("axis", "row"), units="the pair's"),
    "surface": Variable("the objective above the best fit's, others held", ("row", "column")),
    "slope_axes": Variable(
        "the pair's values at the arrows", ("axis", "arrow"), units="the pair's"
    ),
    "slopes": Variable(
        "the direction of least change, on the pair's scales", ("arrow", "arrow_column", "axis")
    ),
}


def position_name(context: Context) -> str:
    """`s`, unless the model has taken that name."""
    name = "s"
    while any(p.name == name for p in context.problem(0).parameters):
        name += "_"
    return name


def _named_pair(context: Context) -> tuple[str, ...]:
    """The pair, where it does not depend on the results."""
    settings, free = context.settings(RidgeSettings), {p.name: p for p in context.problem(0).free}
    usual = context.study.trade_off if set(context.study.trade_off) <= set(free) else ()
    pair = settings.parameters or usual or (tuple(free) if len(free) == 2 else ())
    for name in pair:
        if name not in free:
            hint = suggestion(name, list(free))
            raise InputError(f"ridge.parameters: '{name}' is not a free parameter; {hint}")
    if settings.transversal == "paper" and not (pair and all(free[n].scale == "log" for n in pair)):
        raise InputError("ridge.transversal: `paper` needs two `parameters` that are on log scales")
    return pair


def _crossing_layout(context: Context) -> Layout:
    _named_pair(context)
    return curve_layout(context, CROSSING, {"axis": ["first", "second"]})


def _cross(context: Context, task: Task) -> Record | None:
    best = estimate(context, task.curve)
    problem = best.problem
    if len(problem.free) < 2:
        return None
    named = [problem.names.index(name) for name in _named_pair(context)]
    plane = Plane(problem, np.array(named) if named else loosest_pair(problem, best.x))
    record: dict[str, Any] = {"pair": [problem.names[i] for i in plane.pair]}
    paper = context.settings(RidgeSettings).transversal == "paper"
    if not (curve := Hyperbola.within(plane.box) if paper else Polyline.across(plane, best.x)):
        return record
    on_curve = restrict(plane, curve, position_name(context))
    record |= {"transversal_s": curve.s, "transversal": _natural(plane, curve(curve.s)[0])}
    if (base := base_point(plane, on_curve, curve.s, best.x)).status == "failed":
        return record
    return record | {"s": base.x[-1], "base": problem.natural(on_curve.lift(base.x))}


def _natural(plane: Plane, points: Array) -> Array:
    return plane.problem.natural(plane.through(plane.problem.start, points))[..., plane.pair]


@remembered
def _crossing(context: Context, curve: int) -> tuple[Plane | None, Reparametrised | None, Array]:
    """The plane, the problem on Γ and Q* in that problem's coordinates, as far as they exist."""
    stored, problem = context.row(curve, "ridge", "ridge_base"), estimate(context, curve).problem
    if not all(stored["pair"].values):
        return None, None, np.empty(0)
    plane = Plane(problem, np.array([problem.names.index(name) for name in stored["pair"].values]))
    if np.isnan(stored["s"].values):
        return plane, None, np.empty(0)
    nodes = np.isfinite(stored["transversal_s"].values)
    s, values = stored["transversal_s"].values[nodes], stored["transversal"].values[nodes]
    points = problem.coordinates(plane.through(stored["base"].values, values))[:, plane.pair]
    paper = context.settings(RidgeSettings).transversal == "paper"
    on_curve = restrict(
        plane, Hyperbola(s) if paper else Polyline(s, points), position_name(context)
    )
    others = np.delete(problem.coordinates(stored["base"].values), plane.pair)
    return plane, on_curve, np.append(others, stored["s"].item())


def _profile_slots(context: Context) -> ProfileSlots:
    """Where the results choose the pair, the table has slots to spare."""
    units = {p.name: p.unit for p in context.problem(0).free} | {position_name(context): ""}
    names = [name for name in reversed(units) if name not in _named_pair(context)]
    names[1:] = names[:0:-1]
    points = context.settings(RidgeSettings).points
    return ProfileSlots(context.curves, names, units, points, [units[name] for name in names])


def _request(context: Context, curve: int, quantity: int) -> ProfileRequest | None:
    (_, on_curve, base), name = (
        _crossing(context, curve),
        _profile_slots(context).quantities[quantity],
    )
    return (
        ProfileRequest(Axis(on_curve, name), base) if on_curve and name in on_curve.names else None
    )


PROFILES = Profiling("ridge", "ridge", _profile_slots, _request).steps[:3]


def _layout(context: Context) -> Layout:
    limits = PROFILES[-1].layout(context)
    profiled = {n: replace(v, dims=("quantity", *v.dims)) for n, v in profile_variables().items()}
    variables = CROSSING | TRACED | profiled
    coords = {"quantity": limits.table["quantity"], "floor": OTHERS, "axis": ["first", "second"]}
    return Layout({"curve": context.curves}, variables, limits.coords | coords, limits.labels)


def _trace(context: Context, task: Task) -> Record:
    crossing, limits = (
        context.row(task.curve, "ridge", "ridge_base"),
        context.row(task.curve, "ridge", "ridge_limits"),
    )
    record = record_of(crossing, CROSSING)
    record |= record_of(limits, profile_variables())
    plane, on_curve, base = _crossing(context, task.curve)
    if not plane:
        return record | {"outcome": "single"}
    problem, best = plane.problem, estimate(context, task.curve).x
    floor, origin, rise = float(problem.objective(best)), best, np.inf
    if on_curve:
        profiled = np.isfinite(record["optimum"])
        optima = on_curve.coordinates(
            np.delete(record["optimum_path"][profiled], plane.pair, axis=1)
        )
        base = overtake(on_curve, base, Fits(optima, record["optimum"][profiled]))
        origin = on_curve.lift(base)
        floor = min(floor, value := float(problem.objective(origin)))
        rise = value - floor
        record |= {"s": base[-1], "base": problem.natural(origin), "base_rise": rise}
    if rise > THRESHOLD:
        shown = np.vstack([best, origin])
        return record | {"outcome": "missed"} | _map(context, plane, best, shown, floor, 2.0)
    held = trace(plane, origin, floor, False)
    refitted = trace(plane, origin, floor, True, task.checkpoint) if len(origin) > 2 else held
    others = "held" if held.shape == "valley" or refitted is held else "refitted"
    valley = held if others == "held" else refitted
    shown = np.vstack([valley.x, refitted.x]) if refitted.shape == "valley" else valley.x
    extent = np.ptp(shown[:, plane.pair] / plane.widths, axis=0).max()
    return {
        **record,
        **_floors(plane, (held, refitted)),
        **_map(context, plane, origin, shown, floor, min(extent / 4, 1)),
        "outcome": valley.shape,
        "others": others,
        "fits": problem.predict(valley.x[list(valley.distant)]),
    }


def _floors(plane: Plane, valleys: tuple[Valley, Valley]) -> dict[str, Any]:
    x = np.full((2, max(len(v.x) for v in valleys), len(plane.problem.free)), np.nan)
    rise = np.full(x.shape[:2], np.nan)
    for i, valley in enumerate(valleys):
        x[i, : len(valley.x)], rise[i, : len(valley.x)] = valley.x, valley.rise
    return {
        "valley": plane.problem.natural(x),
        "valley_rise": rise,
        "shape": [valley.shape for valley in valleys],
        "distant": [valley.distant for valley in valleys],
        "stretch": [valley.stretch for valley in valleys],
        "stretch_end": [valley.ends for valley in valleys],
    }


def _map(
    context: Context, plane: Plane, x: Array, shown: Array, floor: float, margin: float
) -> dict[str, Any]:
    """The surface and the slope field through `x`, in a window around the points to be `shown`."""
    points, margins = shown[:, plane.pair], max(margin, 1e-6) * plane.widths
    window = np.array([points.min(axis=0) - margins, points.max(axis=0) + margins]).clip(*plane.box)
    grid = np.linspace(window[0], window[1], context.settings(RidgeSettings).surface)
    arrows = np.linspace(window[0], window[1], 2 * ARROWS + 1)[1::2]
    return {
        "surface_axes": _natural(plane, grid).T,
        "surface": plane.surface(x, grid.T) - floor,
        "slope_axes": _natural(plane, arrows).T,
        "slopes": plane.slopes(x, arrows.T) * plane.widths,
    }


STEPS = (
    Step("ridge_base", _crossing_layout, _cross),
    *PROFILES,
    Step("ridge_valley", _layout, _trace),
)
