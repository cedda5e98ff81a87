"""Panels and table cells for profiles, from the dataset of any stage that computes some."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from xarray import Dataset

from identiflow.arrays import Array, Mask
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.report.blocks import Cell, brief
from identiflow.report.charts import Chart, Mark, Scale
from identiflow.report.figures import GRADES, GREY, INK, entitle, shortened
from identiflow.report.interval import Interval

TOP = 2.4 * THRESHOLD
LOG_SPAN = 5
"""A chart whose values span more than this factor has a log scale."""

MARKS = (
    "Each point is the best fit with that quantity held and all else refitted. Values under the "
    "dashed line (a rise of 1.92) fit the data at the 95% level, and are shaded. A triangle marks "
    "the estimate, a vertical line a limit, and an arrow a side with no limit. The shade reaches "
    "past a rise where other fits, or a rival model, allow those values."
)
HOW_TO_READ = (
    f"{MARKS} At a hollow point, another parameter has met its bound, so that bound and not the "
    "data may cause the rise."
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


def verdict_cell(entry: Interval, sound: bool = True, unit: str = "") -> Cell:
    """The unit is for the table's download."""
    if sound:
        return Cell(verdict(entry), entry.grade, entry=entry, unit=unit)
    return Cell("unreliable", "warning", entry=entry, unit=unit)


def logarithmic(stored: Dataset) -> bool:
    """Whether a profile was walked on a log scale."""
    grid, position = stored["grid"].values, stored["position"].values
    done = np.isfinite(position)
    return bool((grid[done] > 0).all() and np.allclose(np.log(grid[done]), position[done]))


def without_unit(label: str) -> str:
    """A quantity as readers call it, from its axis' label."""
    return (label.rpartition(" (")[0] or label).rpartition(" = ")[2]


def fitting_range(entry: Interval, reach: Array, grid: Array) -> Array:
    """The limits that are reported or, on an open side, how far the profile was followed."""
    followed = np.where(np.isnan(reach), [np.fmin.reduce(grid), np.fmax.reduce(grid)], reach)
    limits = np.array([entry.lower, entry.upper], dtype=float)
    return np.where(np.isnan(limits), followed, limits)


def profile_chart(
    stored: Mapping[str, Array], entry: Interval, title: str, label: str, sound: bool
) -> Chart | None:
    """The same panel for the page to draw, from the profile's `grid`, `delta_nll` and `reach`."""
    colour = GRADES[entry.grade] if sound else GREY
    ends = fitting_range(entry, stored["reach"], stored["grid"])
    done = np.flatnonzero(np.isfinite(stored["grid"] + stored["delta_nll"]))
    done = done[np.argsort(stored["grid"][done])]
    grid, rise = stored["grid"][done], np.minimum(stored["delta_nll"][done], 10 * TOP)
    every = np.array([*grid, *ends, np.nan if entry.value is None else entry.value])
    if not (finite := every[np.isfinite(every)]).size:
        return None
    low, high = finite.min(), finite.max()
    cuts = [ends[0], *(end for gap in entry.gaps or () for end in gap), ends[1]]
    marks = [
        Mark("box", colour, part, [0, TOP])
        for part in np.reshape(cuts, (-1, 2))
        if np.isfinite(part).all()
    ]
    marks += [Mark("line", colour, grid, rise), Mark("dots", colour, grid, rise)]
    marks.append(Mark("dashes", GREY, [low, high], [THRESHOLD] * 2))
    for limit, end, side in ((entry.lower, ends[0], -1), (entry.upper, ends[1], 1)):
        if limit is None:
            marks.append(Mark("left" if side < 0 else "right", colour, [end], [THRESHOLD / 2]))
        else:
            marks.append(Mark("line", colour, [end, end], [0, THRESHOLD]))
    marks.append(Mark("up", INK, every[-1:], [0]))
    across = Scale.around(label, low, high, log=0 < LOG_SPAN * low < high)
    key = [(brief(entry).text, INK), (verdict(entry) if sound else "unreliable: misfit", GREY)]
    return Chart(across, Scale("rise in −log L", 0, TOP), marks, 100, title, key)


def profile_panel(
    axes: Axes, stored: Dataset, entry: Interval, label: str, sound: bool = True, title: str = ""
) -> None:
    """Draws one profile, from its part of a dataset of limits or of intervals."""
    colour = GRADES[entry.grade] if sound else GREY
    axes.set(xlabel=shortened(label), ylabel="rise in −log L", ylim=(-0.06 * TOP, TOP))
    entitle(axes, title or without_unit(label), verdict(entry) if sound else "unreliable: misfit")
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
    reach = fitting_range(entry, stored["reach"].values, grid)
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
