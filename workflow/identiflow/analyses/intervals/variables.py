"""A profile's verdict and limits, as a dataset's variables and as a typed interval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from identiflow.arrays import Array
from identiflow.engine.step import Variable, record_of
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import Profile
from identiflow.report.interval import Hold, Interval
from identiflow.report.result import known

if TYPE_CHECKING:
    from xarray import Dataset

GAP = 1.25 * THRESHOLD
"""A lower ridge between two optima is too slight to part their intervals."""


def interval_variables(*dims: str, units: str = "quantity_unit") -> dict[str, Variable]:
    """For a profile at each place along `dims`."""
    return {
        "verdict": Variable("identifiable, practically_unidentifiable, flat or failed", dims, str),
        "value": Variable("the quantity at the estimate", dims, units=units),
        "lower": Variable("lower 95% limit; NaN where open", dims, units=units),
        "upper": Variable("upper 95% limit; NaN where open", dims, units=units),
        "reach": Variable("the farthest value that fits", (*dims, "side"), units=units),
        "held_by": Variable("parameters whose bounds set that value", (*dims, "side"), str),
        "grid": Variable("the quantity's value along its profile", (*dims, "point"), units=units),
        "delta_nll": Variable("the objective's rise above its optimum", (*dims, "point")),
    }


def interval_record(axis: Axis, result: Profile, estimate: Array) -> dict[str, Any]:
    """Those variables, for one profile."""
    sides = (result.lower, result.upper)
    reach = [axis.natural(side.point.position) for side in sides]
    return {
        "verdict": result.verdict,
        "value": axis.value(estimate),
        "lower": reach[0] if result.lower.state == "closed" else np.nan,
        "upper": reach[1] if result.upper.state == "closed" else np.nan,
        "reach": reach,
        "held_by": [", ".join(side.held_by) for side in sides],
        "grid": [axis.natural(point.position) for point in result.grid],
        "delta_nll": [point.value - result.best.value for point in result.grid],
    }


def interval_records(rows: Sequence[dict[str, Any] | None], points: int) -> dict[str, list[Any]]:
    """Several such records along a new first dimension. None leaves its place empty."""
    empty: dict[str, Any] = dict.fromkeys(("value", "lower", "upper"), np.nan)
    empty |= {"verdict": "", "reach": [np.nan] * 2, "held_by": [""] * 2}
    table = {name: [(row or empty)[name] for row in rows] for name in empty}
    for name in ("grid", "delta_nll"):
        table[name] = [row[name] if row and row[name] else [np.nan] * points for row in rows]
    return table


def intervals(dataset: "Dataset") -> list[Interval]:
    """Each profile's, from one curve's part of a dataset that has those variables."""
    names = ("verdict", "value", "lower", "upper", "reach", "held_by", "grid", "delta_nll")
    found = []
    for row in zip(*record_of(dataset, names).values(), strict=True):
        verdict, value, lower, upper, reach, held_by, grid, rise = row
        holds = [
            Hold(at, by.split(", ")) if by else None for at, by in zip(reach, held_by, strict=True)
        ]
        found.append(
            Interval(
                str(verdict),
                known(value),
                known(lower),
                known(upper),
                fold_range=max(upper / lower, lower / upper) if lower * upper > 0 else None,
                lower_held=holds[0],
                upper_held=holds[1],
                reach=reach.tolist() if verdict == "failed" and np.isfinite(reach).all() else None,
                gaps=_gaps(grid, rise, *reach) or None,
            )
        )
    return found


def by_quantity(dataset: "Dataset") -> dict[str, Interval]:
    return dict(zip(dataset["quantity"].values.tolist(), intervals(dataset), strict=True))


def _gaps(grid: Array, rise: Array, low: float, high: float) -> list[list[float]]:
    """The first and last of each run of grid points that the data reject, between two that fit."""
    inside = (grid > low) & (grid < high) & np.isfinite(rise)
    grid, rise = grid[inside], rise[inside]
    runs = np.split(np.arange(len(grid)), np.flatnonzero(np.diff(rise > THRESHOLD)) + 1)
    return [[grid[run[0]], grid[run[-1]]] for run in runs if np.any(rise[run] > GAP)]
