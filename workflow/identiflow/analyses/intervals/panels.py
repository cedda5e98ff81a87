"""Panels and table cells for profiles, from the dataset of any stage that computes some."""

import numpy as np
from matplotlib.axes import Axes

from identiflow.arrays import Array, Mask
from identiflow.engine.context import Stored
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.report.blocks import Cell
from identiflow.report.figures import GRADES, GREY, INK, shortened
from identiflow.report.wording import Summary, grade

TOP = 2.4 * THRESHOLD

HOW_TO_READ = (
    "Each point is the best fit with that quantity held and all else refitted. Values under the "
    "dashed line (a rise of 1.92) fit the data at the 95% level, and are shaded. A triangle marks "
    "the estimate, a vertical line a limit, and an arrow a side with no limit. At a hollow point, "
    "another parameter has met its bound, so that bound and not the data may cause the rise."
)


def verdict(entry: Summary) -> str:
    """A profile's entry in the summary, in a word or two."""
    if entry["verdict"] in ("flat", "failed"):
        return {"flat": "flat", "failed": "not established"}[entry["verdict"]]
    if entry.get("gaps"):
        return "separate ranges"
    if grade(entry) == "weak":
        return "weakly determined" if entry["verdict"] == "identifiable" else "one side only"
    return "determined" if grade(entry) == "determined" else "not determined"


def verdict_cell(entry: Summary, sound: bool = True) -> Cell:
    return Cell(verdict(entry), grade(entry)) if sound else Cell("unreliable", "warning")


def logarithmic(stored: Stored, at: tuple[int, int]) -> bool:
    """Whether a profile was walked on a log scale."""
    grid, position = stored["grid"][at], stored["position"][at]
    done = np.isfinite(position)
    return bool((grid[done] > 0).all() and np.allclose(np.log(grid[done]), position[done]))


def profile_panel(
    axes: Axes, stored: Stored, at: tuple[int, int], entry: Summary, label: str, sound: bool = True
) -> None:
    """Draws the profile `at` (curve, quantity) of a dataset of limits or of intervals.

    `entry` is its part of the summary, from `stages.intervals.interval`.
    """
    colour = GRADES[grade(entry)] if sound else GREY
    axes.set(xlabel=shortened(label), ylabel="rise in −log L", ylim=(-0.06 * TOP, TOP))
    axes.set_title(verdict(entry) if sound else "unreliable: misfit")
    axes.set_yticks([0, 2, 4])
    grid, rise, pinned = _points(stored, at)
    if not len(grid):
        return
    if logarithmic(stored, at):
        axes.set_xscale("log")
    axes.plot(grid, np.minimum(rise, 10 * TOP), ".-", color=colour)
    if pinned.any():
        axes.plot(grid[pinned], rise[pinned], "o", color=colour, markerfacecolor="white")
    axes.axhline(THRESHOLD, color=GREY, linestyle="--", linewidth=0.8)
    reach = stored["reach"][at]
    if np.isfinite(reach).all():
        axes.axvspan(*reach, color=colour, alpha=0.13, linewidth=0)
    for gap in entry.get("gaps", ()):
        axes.axvspan(*gap, color="white", linewidth=0)
    for side, end, arrow in zip(("lower", "upper"), reach, "<>", strict=True):
        if entry[side] is None:
            axes.plot(end, THRESHOLD / 2, arrow, color=colour, markersize=6)
        else:
            axes.plot([end, end], [-TOP, THRESHOLD], color=colour, linewidth=1)
    if entry["value"] is not None:
        axes.plot(entry["value"], -0.03 * TOP, "^", color=INK, markersize=5)


def _points(stored: Stored, at: tuple[int, int]) -> tuple[Array, Array, Mask]:
    """The grid with its limits among it, in order, and which points another's bound holds."""
    grid = np.append(stored["grid"][at], stored["reach"][at])
    rise = np.append(stored["delta_nll"][at], stored["reach_objective"][at] - stored["optimum"][at])
    paths = np.vstack([stored["path"][at], stored["reach_path"][at]])
    pinned = np.zeros(len(grid), dtype=bool)
    for names, end in zip(stored["held_by"][at], stored["reach_path"][at], strict=True):
        holders = np.isin(stored["parameter"], names.split(", "))
        pinned |= np.isclose(paths, end, rtol=1e-9, atol=0)[:, holders].any(axis=1)
    order = [i for i in np.argsort(grid) if np.isfinite(grid[i] + rise[i])]
    return grid[order], rise[order], pinned[order]
