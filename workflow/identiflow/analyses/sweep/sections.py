"""The search for the best fit: the sweep, and the fits that started from its best points."""

import math

import numpy as np
from matplotlib.axes import Axes

from identiflow.arrays import Array
from identiflow.engine.context import Context, Stored
from identiflow.problem.problem import Problem
from identiflow.report.blocks import Picture, Section
from identiflow.report.figures import BLUE, GREY, VERMILION, panels, shortened
from identiflow.report.wording import Summary, axis_label

BINS = 32
MOST_PARAMETERS = 7
FLOOR = 0.01
"""A smaller rise in −log L is drawn as this, since a log scale has no 0."""
EAGER_BYTES = 20_000_000


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    stored, problem, fit = context.read("sweep"), context.problem(curve), summary["fit"]
    grid = context.plan_of("sweep").settings.get("grid")
    swept = [p.name for p in problem.free if p.role in ("model", "nuisance")]
    names = list(grid or swept)[:MOST_PARAMETERS]
    values, nll, count = envelope(stored, problem, curve)
    figure, (*axes, ends) = panels(len(names) + 1)
    for panel, name in zip(axes, names, strict=True):
        column = problem.names.index(name)
        panel.set(
            xscale="log" if problem.free[column].scale == "log" else "linear",
            yscale="log",
            xlabel=shortened(axis_label(summary, name)),
            ylabel="rise in −log L",
        )
        panel.plot(values[column], np.maximum(nll[column] - fit["nll"], FLOOR), ".", color=BLUE)
        panel.axvline(fit["parameters"][name], color=VERMILION, linewidth=1)
    _starts(ends, context.read("fit")["objective"][curve], fit["reached"])
    which = f"first {len(names)} parameters" if len(grid or swept) > len(names) else "parameters"
    caption = (
        f"The sweep tried {count:,} points {'on a grid' if grid else 'spread over the bounds'}. "
        f"For each of the {which}, the dots show how far the best points along its range fall "
        "short of the best fit, and the line is the estimate. Nothing was refitted, so these are "
        "not profiles. The last panel shows where the fits from the best points ended; the blue "
        "ones reached the best fit. "
        f"Any rise under {FLOOR:g} is drawn at {FLOOR:g}."
    )
    return [Section("Sweep and starts", [Picture("sweep", figure, caption)])]


def envelope(stored: Stored, problem: Problem, curve: int) -> tuple[Array, Array, int]:
    """The value and −log L of the best point in each parameter's bins, and the sweep's size."""
    if stored.path.stat().st_size <= EAGER_BYTES:
        nll = stored["nll"][curve]
        return *_least(problem, stored["parameter_values"][curve], nll), nll.size
    import dask
    import xarray

    with xarray.open_dataset(stored.path, chunks={}) as dataset:
        sweep = dataset[["parameter_values", "nll"]].isel(curve=curve)
        values = sweep["parameter_values"].data.rechunk({-1: -1})
        nll = sweep["nll"].data.rechunk(values.chunks[:-1])
        chunks = zip(values.to_delayed().flat, nll.to_delayed().flat, strict=True)
        parts = [dask.delayed(_least)(problem, *chunk) for chunk in chunks]
        found, least = np.stack(dask.compute(*parts, scheduler="synchronous"), axis=1)
    best = least.argmin(axis=0)[None]
    return np.take_along_axis(found, best, axis=0)[0], least.min(axis=0), nll.size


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
