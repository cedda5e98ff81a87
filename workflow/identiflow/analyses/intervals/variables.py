"""A profile's verdict and limits, as a dataset's variables and as a typed interval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from identiflow.arrays import Array
from identiflow.engine.step import Variable, record_of
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.gaps import MOST_VALLEYS
from identiflow.methods.profile.limits import Profile
from identiflow.report.interval import Hold, Interval
from identiflow.report.result import known

if TYPE_CHECKING:
    from xarray import Dataset

MOST_GAPS = MOST_VALLEYS - 1
INTERVAL = ("verdict", "value", "lower", "upper", "reach", "held_by", "gaps")
"""The variables from which a typed interval follows."""


def interval_variables(*dims: str, units: str = "quantity_unit") -> dict[str, Variable]:
    """For a profile at each place along `dims`."""
    return {
        "verdict": Variable("identifiable, practically_unidentifiable, flat or failed", dims, str),
        "value": Variable("the quantity at the estimate", dims, units=units),
        "lower": Variable("lower 95% limit; NaN where open", dims, units=units),
        "upper": Variable("upper 95% limit; NaN where open", dims, units=units),
        "reach": Variable("the farthest value that fits", (*dims, "side"), units=units),
        "held_by": Variable("parameters whose bounds set that value", (*dims, "side"), str),
        "gaps": Variable(
            "stretches between the limits in which nothing fits; NaN where there are no more",
            (*dims, "gap", "side"),
            units=units,
        ),
        "grid": Variable("the quantity's value along its profile", (*dims, "point"), units=units),
        "delta_nll": Variable("the objective's rise above its optimum", (*dims, "point")),
    }


def interval_record(axis: Axis, result: Profile, estimate: Array) -> dict[str, Any]:
    """Those variables, for one profile."""
    sides = (result.lower, result.upper)
    reach = [axis.natural(side.point.position) for side in sides]
    gaps = [[axis.natural(end) for end in gap] for gap in result.gaps]
    return {
        "verdict": result.verdict,
        "value": axis.value(estimate),
        "lower": reach[0] if result.lower.state == "closed" else np.nan,
        "upper": reach[1] if result.upper.state == "closed" else np.nan,
        "reach": reach,
        "held_by": [", ".join(side.held_by) for side in sides],
        "gaps": gaps + [[np.nan] * 2] * (MOST_GAPS - len(gaps)),
        "grid": [axis.natural(point.position) for point in result.grid],
        "delta_nll": [point.value - result.best.value for point in result.grid],
    }


def interval_records(rows: Sequence[dict[str, Any] | None], points: int) -> dict[str, list[Any]]:
    """Several such records along a new first dimension. None leaves its place empty."""
    empty: dict[str, Any] = dict.fromkeys(("value", "lower", "upper"), np.nan)
    empty |= {"verdict": "", "reach": [np.nan] * 2, "held_by": [""] * 2}
    empty["gaps"] = [[np.nan] * 2] * MOST_GAPS
    table = {name: [(row or empty).get(name, empty[name]) for row in rows] for name in empty}
    for name in ("grid", "delta_nll"):
        table[name] = [row[name] if row and row.get(name) else [np.nan] * points for row in rows]
    return table


def intervals(dataset: "Dataset", prefix: str = "") -> list[Interval]:
    """Each profile's, from one curve's part of a dataset that has those variables."""
    names = [prefix + name for name in INTERVAL]
    return [interval_from(*row) for row in zip(*record_of(dataset, names).values(), strict=True)]


def interval_from(
    verdict: str, value: float, lower: float, upper: float, reach: Array, held_by: Any, gaps: Array
) -> Interval:
    """From one profile's values of the INTERVAL variables."""
    holds = [
        Hold(at, by.split(", ")) if by else None for at, by in zip(reach, held_by, strict=True)
    ]
    return Interval(
        str(verdict),
        known(value),
        known(lower),
        known(upper),
        fold_range=max(upper / lower, lower / upper) if lower * upper > 0 else None,
        lower_held=holds[0],
        upper_held=holds[1],
        reach=reach.tolist() if verdict == "failed" and np.isfinite(reach).all() else None,
        gaps=gaps[np.isfinite(gaps).all(axis=1)].tolist() or None,
    )


def by_quantity(dataset: "Dataset", prefix: str = "") -> dict[str, Interval]:
    return dict(zip(dataset["quantity"].values.tolist(), intervals(dataset, prefix), strict=True))
