"""How the other parameters follow a profiled one (Fig. 5 of Ciocanel et al.)."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from xarray import Dataset

from identiflow.arrays import Array, Mask
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.problem import Problem
from identiflow.report.blocks import Block, Picture
from identiflow.report.figures import BLUE, PALE, VERMILION, panels, shortened
from identiflow.report.views import CurveView

MOST_PANELS = 8
STILL = 0.01
"""A parameter that moves by less than this part of a bold step has not moved."""


@dataclass(frozen=True)
class Path:
    """One parameter along the profile of another, both as columns of `values`."""

    held: int
    follower: int
    values: Array
    fitting: Mask
    """Which points lie under the threshold."""
    movement: float
    """The follower's range over those points, in bold steps."""
    place: int
    """Among this profile's followers; 0 for the one that moves most."""


def trace(problem: Problem, stored: Dataset) -> list[Path]:
    """Every path that moves, those of the model's own parameters and the boldest first."""
    paths = []
    for quantity, name in enumerate(stored["quantity"].values):
        rise = stored["delta_nll"].values[quantity]
        values, rise = stored["path"].values[quantity][rise < np.inf], rise[rise < np.inf]
        fitting = rise < THRESHOLD
        if name not in problem.names or not fitting.any():
            continue
        held = problem.names.index(name)
        moves = np.ptp(problem.coordinates(values[fitting]), axis=0) / problem.widths
        followers = [
            int(i)
            for i in np.argsort(-moves, kind="stable")
            if i != held and moves[i] > STILL and "noise" not in _roles(problem, held, i)
        ]
        paths += [Path(held, i, values, fitting, moves[i], n) for n, i in enumerate(followers)]
    return sorted(
        paths,
        key=lambda p: (_roles(problem, p.held, p.follower) != {"model"}, p.place, -p.movement),
    )


def path_blocks(problem: Problem, stored: Dataset, view: CurveView) -> list[Block]:
    if not (paths := trace(problem, stored)):
        return []
    shown = sorted(paths[:MOST_PANELS], key=lambda path: (path.held, path.follower))
    figure, axes = panels(len(shown), height=2.2)
    for panel, path in zip(axes, shown, strict=True):
        _draw(panel, problem, view, path, stored["estimate"].values)
    caption = (
        "Across: the parameter that a profile holds. Up: another one, refitted. Blue points fit "
        "the data at the 95% level, and the ring is the estimate. A sloping line shows two "
        "parameters that make up for each other, so measuring one would narrow the other."
    )
    if len(paths) > len(shown):
        caption += f" These are the main {len(shown)} of {len(paths)}; all are in profile.nc."
    return [Picture("paths", figure, caption)]


def _roles(problem: Problem, *columns: int) -> set[str]:
    return {problem.free[column].role for column in columns}


def _draw(axes: Axes, problem: Problem, view: CurveView, path: Path, estimate: Array) -> None:
    pair = [path.held, path.follower]
    x, y = (problem.free[column] for column in pair)
    axes.set(
        xscale="log" if x.scale == "log" else "linear",
        yscale="log" if y.scale == "log" else "linear",
        xlabel=shortened(view.axis_label(x.name)),
        ylabel=shortened(view.axis_label(y.name), 24),
    )
    points = path.values[:, pair]
    axes.plot(*points.T, ".-", color=PALE)
    axes.plot(*np.where(path.fitting[:, None], points, np.nan).T, ".-", color=BLUE)
    axes.plot(*estimate[pair], "o", color=VERMILION, fillstyle="none", markersize=8, mew=1.5)
