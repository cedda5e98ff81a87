"""The search for the best fit: the sweep, and the fits that started from its best points."""

import math

import numpy as np
from matplotlib.axes import Axes
from xarray import Dataset

from identiflow.analyses.fit.result import Fit
from identiflow.arrays import Array
from identiflow.problem.problem import Problem
from identiflow.report.blocks import Picture, Section
from identiflow.report.figures import BLUE, GREY, VERMILION, panels, shortened
from identiflow.report.views import CurveView, Reporter

BINS = 32
MOST_PARAMETERS = 7
FLOOR = 0.01
"""A smaller rise in −log L is drawn as this, since a log scale has no 0."""
CHUNK = 200_000
"""Points of the sweep that are in memory at once."""


def sections(view: CurveView) -> list[Section]:
    stored, problem, fit = view.read("sweep"), view.problem, view[Fit]
    grid = view.context.plans.stages["sweep"].settings.get("grid")
    swept = [p.name for p in problem.free if p.role in ("model", "nuisance")]
    names = list(grid or swept)[:MOST_PARAMETERS]
    values, nll, count = envelope(stored, problem)
    objectives = view.read("fit")["objective"].values
    least = np.nanmin(objectives) if fit.reweighed else fit.nll
    figure, (*axes, ends) = panels(len(names) + 1)
    for panel, name in zip(axes, names, strict=True):
        column = problem.names.index(name)
        panel.set(
            xscale="log" if problem.free[column].scale == "log" else "linear",
            yscale="log",
            xlabel=shortened(view.axis_label(name)),
            ylabel="rise in −log L",
        )
        panel.plot(values[column], np.maximum(nll[column] - least, FLOOR), ".", color=BLUE)
        panel.axvline(fit.parameters[name], color=VERMILION, linewidth=1)
    _starts(ends, objectives, fit.reached)
    which = f"first {len(names)} parameters" if len(grid or swept) > len(names) else "parameters"
    caption = (
        f"The sweep tried {count:,} points {'on a grid' if grid else 'spread over the bounds'}. "
        f"For each of the {which}, the dots show how far the best points along its range fall "
        "short of the best fit, and the line is the estimate. Nothing was refitted, so these are "
        "not profiles. The last panel shows where the fits from the best points ended; the blue "
        "ones reached the best fit. "
        f"Any rise under {FLOOR:g} is drawn at {FLOOR:g}."
    )
    if fit.reweighed:
        caption += " All of these took the noise as constant, since it was chosen after them."
    return [Section("Sweep and starts", [Picture("sweep", figure, caption)])]


def envelope(stored: Dataset, problem: Problem) -> tuple[Array, Array, int]:
    """The value and −log L of the best point in each parameter's bins, and the sweep's size."""
    if stored["nll"].size <= CHUNK:
        nll = stored["nll"].values
        return *_least(problem, stored["parameter_values"].values, nll), nll.size
    import dask

    sweep = stored[["parameter_values", "nll"]]
    blocks = sweep["nll"].dims[0]
    sweep = sweep.chunk({blocks: max(CHUNK * sweep.sizes[blocks] // sweep["nll"].size, 1)})
    chunks = zip(*(sweep[name].data.to_delayed().flat for name in sweep.data_vars), strict=True)
    parts = [dask.delayed(_least)(problem, *chunk) for chunk in chunks]
    found, least = np.stack(dask.compute(*parts, scheduler="synchronous"), axis=1)
    best = least.argmin(axis=0)[None]
    return np.take_along_axis(found, best, axis=0)[0], least.min(axis=0), sweep["nll"].size


def _least(problem: Problem, values: Array, nll: Array) -> tuple[Array, Array]:
    """Two (parameter, bin) arrays, which are NaN and infinite where a bin has no working point."""
    works = np.isfinite(nll)
    values, nll = values[works], nll[works]
    shares = (problem.coordinates(values) - problem.lower) / (problem.upper - problem.lower)
    found, least = (np.full((len(problem.free), BINS), fill) for fill in (np.nan, np.inf))
    for column, bins in enumerate(np.clip(shares.T * BINS, 0, BINS - 1).astype(int)):
        np.minimum.at(least[column], bins, nll)
        best = nll == least[column, bins]
        found[column, bins[best]] = values[best, column]
    return found, least


def _starts(axes: Axes, objectives: Array, reached: int) -> None:
    ends = np.sort(objectives[np.isfinite(objectives)])
    rise, places = np.maximum(ends - ends[:1], FLOOR), np.arange(1, len(ends) + 1)
    axes.set(yscale="log", xlabel="fit, best first", ylabel="rise above the best")
    axes.set_ylim(FLOOR / 2, 3 * rise.max(initial=1))
    axes.set_xticks(places[:: math.ceil(len(ends) / 5) or 1])
    axes.plot(places[:reached], rise[:reached], "o", color=BLUE)
    axes.plot(places[reached:], rise[reached:], "x", color=GREY)


REPORT = Reporter(130, sections=sections)
