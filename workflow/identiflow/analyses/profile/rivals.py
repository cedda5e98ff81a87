"""Widens intervals to hold what other models of the same data allow.

A kind of model may have a stage called `rivals`, which fits such models and feeds this one.
"""

from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.engine.step import SIDES, Labels, Record, Variable

ALLOWED = Variable(
    "the values that rivals which fit allow; infinite where open, NaN if none", ("quantity", "side")
)
"""The variable `allowed` of such a stage."""
POINTS = Variable(
    "of a rival that fits, in its own coordinates: the likeliest point, the estimate, other fits",
    ("rival", "fit", "coordinate"),
)
"""Its variable `points`."""


def allowed_by_rivals(context: Context, curve: int, names: Labels) -> Array:
    """(quantity, side)"""
    if not context.ran("rivals"):
        return np.full((len(names), len(SIDES)), np.nan)
    return context.row(curve, "rivals")["allowed"].sel(quantity=list(names)).values


def widened(record: Record, allowed: Array) -> dict[str, Any]:
    """One curve's record of intervals, with each made to hold what is allowed."""
    changed = {name: np.array(record[name], dtype=object) for name in ("verdict", "held_by")}
    changed |= {name: np.array(record[name], dtype=float) for name in ("reach", "gaps", *SIDES)}
    changed["gaps"][~np.isnan(allowed).all(axis=1)] = np.nan
    for (i, side), end in np.ndenumerate(allowed):
        limits, outward = changed[SIDES[side]], (-1, 1)[side]
        if np.isinf(end):
            limits[i], changed["reach"][i, side], changed["held_by"][i, side] = np.nan, np.nan, ""
            if changed["verdict"][i] == "identifiable" or np.isinf(allowed[i]).all():
                changed["verdict"][i] = "practically_unidentifiable"
        elif outward * (end - limits[i]) > 0:
            limits[i], changed["reach"][i, side], changed["held_by"][i, side] = end, end, ""
    return {**record, **changed}
