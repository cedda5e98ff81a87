"""Panels and table cells for profiles, from the dataset of any stage that computes some."""

import numpy as np
from matplotlib.axes import Axes
from xarray import Dataset

from identiflow.arrays import Array, Mask
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.report.blocks import Cell
from identiflow.report.figures import GRADES, GREY, INK, shortened
from identiflow.report.interval import Interval

TOP = 2.4 * THRESHOLD

HOW_TO_READ = (
    "Each point is the best fit with that quantity held and all else refitted. Values under the "
    "dashed line (a rise of 1.92) fit the data at the 95% level, and are shaded. A triangle marks "
    "the estimate, a vertical line a limit, and an arrow a side with no limit. At a hollow point, "
    "another parameter has met its bound, so that bound and not the data may cause the rise."
)


def verdict(entry: Interval) -> str:
    """An interval's grade, in a word or two."""
    if entry.verdict in ("flat", "failed"):
        return {"flat": "flat", "failed": "not established"}[entry.verdict]
    if entry.gaps:
        return "separate ranges"
    if entry.grade == "weak":
        return "weakly determined" if entry.verdict == "identifiable" else "one side only"
    return "determined" if entry.grade == "determined" else "not determined"


def verdict_cell(entry: Interval, sound: bool = True) -> Cell:
    return Cell(verdict(entry), entry.grade) if sound else Cell("unreliable", "warning")


def logarithmic(stored: Dataset) -> bool:
    """Whether a profile was walked on a log scale."""
    grid, position = stored["grid"].values, stored["position"].values
    done = np.isfinite(position)
    return bool((grid[done] > 0).all() and np.allclose(np.log(grid[done]), position[done]))


def profile_panel(
    axes: Axes, stored: Dataset, entry: Interval, label: str, sound: bool = True
) -> None:
    """Draws one profile, from its part of a dataset of limits or of intervals."""
    colour = GRADES[entry.grade] if sound else GREY
    axes.set(xlabel=shortened(label), ylabel="rise in −log L", ylim=(-0.06 * TOP, TOP))
    axes.set_title(verdict(entry) if sound else "unreliable: misfit")
    axes.set_yticks([0, 2, 4])
    grid, rise, pinned = _points(stored)
    if not len(grid):
        return
    if logarithmic(stored):
        axes.set_xscale("log")
    axes.plot(grid, np.minimum(rise, 10 * TOP), ".-", color=colour)
    if pinned.any():
        axes.plot(grid[pinned], rise[pinned], "o", color=colour, markerfacecolor="white")
    axes.axhline(THRESHOLD, color=GREY, linestyle="--", linewidth=0.8)
    reach = stored["reach"].values
    if np.isfinite(reach).all():
        axes.axvspan(*reach, color=colour, alpha=0.13, linewidth=0)
    for gap in entry.gaps or ():
        axes.axvspan(*gap, color="white", linewidth=0)
    for limit, end, arrow in zip((entry.lower, entry.upper), reach, "<>", strict=True):
        if limit is None:
            axes.plot(end, THRESHOLD / 2, arrow, color=colour, markersize=6)
        else:
            axes.plot([end, end], [-TOP, THRESHOLD], color=colour, linewidth=1)
    if entry.value is not None:
        axes.plot(entry.value, -0.03 * TOP, "^", color=INK, markersize=5)


def _points(stored: Dataset) -> tuple[Array, Array, Mask]:
    """The grid with its limits among it, in order, and which points another's bound holds."""
    grid = np.append(stored["grid"].values, stored["reach"].values)
    rise = np.append(
        stored["delta_nll"].values, stored["reach_objective"].values - stored["optimum"].values
    )
    paths = np.vstack([stored["path"].values, stored["reach_path"].values])
    pinned = np.zeros(len(grid), dtype=bool)
    for names, end in zip(stored["held_by"].values, stored["reach_path"].values, strict=True):
        holders = np.isin(stored["parameter"].values, names.split(", "))
        pinned |= np.isclose(paths, end, rtol=1e-9, atol=0)[:, holders].any(axis=1)
    order = [i for i in np.argsort(grid) if np.isfinite(grid[i] + rise[i])]
    return grid[order], rise[order], pinned[order]
