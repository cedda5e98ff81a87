"""Between a whole profile and the variables that hold it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from identiflow.analyses.intervals.points import Paths, point_variables
from identiflow.analyses.intervals.variables import interval_record, interval_variables
from identiflow.arrays import Array, stacked
from identiflow.engine.step import Variable, per_parameter
from identiflow.methods.profile.axis import Axis, Point
from identiflow.methods.profile.limits import Profile, Side


def profile_variables(*dims: str) -> dict[str, Variable]:
    """For a profile at each place along `dims`."""
    return {
        **point_variables(*dims, "point"),
        **interval_variables(*dims),
        "ending": Variable("how each side ends: closed, open or failed", (*dims, "side"), str),
        "reach_path": per_parameter("the parameters at each reach", *dims, "side"),
        "reach_objective": Variable("the objective there", (*dims, "side")),
        "optimum": Variable("the objective from which the threshold is measured", dims),
        "optimum_path": per_parameter("the parameters there", *dims),
    }


def profile_record(paths: Paths, axis: Axis, profile: Profile, estimate: Array) -> dict[str, Any]:
    """Those variables, for one profile."""
    sides = (profile.lower, profile.upper)
    return {
        **paths.record(axis, profile.grid),
        **interval_record(axis, profile, estimate),
        "ending": [side.state for side in sides],
        "reach_path": paths.store([side.point.x for side in sides]),
        "reach_objective": [side.point.value for side in sides],
        "optimum": profile.best.value,
        "optimum_path": paths.store([profile.best.x])[0],
    }


def profile_records(rows: Sequence[Mapping[str, Any]], points: int) -> dict[str, Any]:
    """Several such records along a new first dimension. A failed profile may have no grid."""
    table = {name: [row[name] for row in rows] for name in rows[0]}
    for name in ("grid", "position", "objective", "slope", "delta_nll"):
        table[name] = [own if len(own) else [np.nan] * points for own in table[name]]
    table["status"] = [own or [""] * points for own in table["status"]]
    return table | {"path": stacked(table["path"], len(rows[0]["optimum_path"]))}


def restore_profile(paths: Paths, axis: Axis, stored: Mapping[str, Array], index: int) -> Profile:
    """The inverse of `profile_record`, for one place in the variables."""

    def point(path: Array, value: float) -> Point:
        x = paths.restore(path)
        return Point(axis.locate(x)[0], x, float(value))

    names = ("ending", "reach_path", "reach_objective", "held_by")
    lower, upper = (
        Side(ending, point(path, value), tuple(filter(None, held_by.split(", "))))
        for ending, path, value, held_by in zip(*(stored[n][index] for n in names), strict=True)
    )
    gaps = stored["gaps"][index]
    return Profile(
        stored["verdict"][index],
        lower,
        upper,
        point(stored["optimum_path"][index], stored["optimum"][index]),
        paths.points(stored, index),
        [(axis.position(a), axis.position(b)) for a, b in gaps[np.isfinite(gaps).all(axis=1)]],
    )
