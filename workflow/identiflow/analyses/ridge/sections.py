"""The valley of two parameters, as in Figs. 6 and 8 to 10 of Ciocanel et al."""

import numpy as np
from matplotlib.axes import Axes

from identiflow.analyses.intervals.panels import profile_panel, verdict_cell
from identiflow.analyses.ridge.findings import findings
from identiflow.analyses.ridge.steps import OTHERS
from identiflow.arrays import Array
from identiflow.engine.context import Context, Stored
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.problem import Problem
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table
from identiflow.report.figures import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    PALE,
    PURPLE,
    VERMILION,
    panels,
    shortened,
)
from identiflow.report.wording import (
    Summary,
    axis_label,
    limits,
    listed,
    number,
    sound,
    titled,
    unit_of,
)

MOST_PROFILES = 12
MOST_SERIES = 6


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    ridge, (finding,) = summary["ridge"], findings(summary)
    blocks: list[Block] = [Caution(finding.text) if finding.kind == "warning" else finding.text]
    stored, problem = context.read("ridge"), context.problem(curve)
    if ridge["status"] != "single":
        blocks.append(_plane(stored, problem, summary, curve))
    if ridge["status"] == "valley":
        blocks += [
            _profiles(stored, summary, curve),
            _base(summary),
            _fits(context, summary, curve),
        ]
    return [Section("Contour tracing", blocks)]


def study_sections(context: Context, summary: Summary) -> list[Section]:
    rows = [[name, findings(curve)[0].text] for name, curve in summary["curves"].items()]
    return [Section("Contour tracing", [Table(["Curve", "Result"], rows)])]


def _plane(stored: Stored, problem: Problem, summary: Summary, curve: int) -> Picture:
    ridge = summary["ridge"]
    pair = [problem.names.index(name) for name in ridge["parameters"]]
    scales = ["log" if problem.free[i].scale == "log" else "linear" for i in pair]
    labels = [shortened(axis_label(summary, name)) for name in ridge["parameters"]]
    figure, (left, right) = panels(2, columns=2, height=4.2)
    grid, rise = stored["surface_axes"][curve], stored["surface"][curve]
    for axes, title in ((left, "Error surface"), (right, "Slope field and valley")):
        axes.set(
            title=title, xlabel=labels[0], ylabel=labels[1], xscale=scales[0], yscale=scales[1]
        )
        axes.set(xlim=grid[0, [0, -1]], ylim=grid[1, [0, -1]])
    levels = np.log10([1e-12, THRESHOLD, 10, 100, 1e3, 1e4, 1e300])
    colours = ["#ffffff", "#dbe4ec", "#b9c8d6", "#96abbe", "#748ea6", "#56738d"]
    left.contourf(*grid, np.log10(np.maximum(rise.T, 0.1)), levels, colors=colours)
    _slopes(right, stored["slope_axes"][curve], stored["slopes"][curve], problem, pair)
    crossed = bool(np.isfinite(stored["s"][curve]))
    right.plot(*stored["transversal"][curve].T, color=ORANGE, label="Γ" * crossed)
    for floor, colour in enumerate((GREEN, PURPLE)[: 1 + (len(problem.free) > 2)]):
        first, last = stored["stretch"][curve, floor]
        if stored["shape"][curve, floor] == "valley":
            points = stored["valley"][curve, floor][:, pair]
            label = f"floor, others {OTHERS[floor]}" if len(problem.free) > 2 else "floor"
            for axes in (left, right)[floor:]:
                axes.plot(*points.T, color=colour, linewidth=0.8)
                stretch = points[first : last + 1].T
                axes.plot(*stretch, color=colour, linewidth=(4, 2)[floor], label=label)
    estimate = [summary["fit"]["parameters"][name] for name in ridge["parameters"]]
    for axes in (left, right):
        axes.plot(*stored["base"][curve, pair], "*", color=INK, markersize=11, label="Q*" * crossed)
        axes.plot(*estimate, "o", color=VERMILION, markersize=4, label="estimate")
    right.legend(frameon=True, framealpha=0.9, edgecolor="none")
    caption = (
        "Left: the rise in −log L with other parameters held. White fits at the 95% level; "
        "shades begin at 1.92, 10, 100, 1,000 and 10,000. Right: each dash is the direction in "
        "which the prediction changes least. Γ crosses them, and Q* is the best fit on Γ."
    )
    if ridge["status"] == "valley":
        caption += " The floor is thick where the data cannot tell its points apart."
    return Picture("ridge-plane", figure, caption)


def _slopes(axes: Axes, grid: Array, slopes: Array, problem: Problem, pair: list[int]) -> None:
    """Dashes of one length on the page, whatever the axes' scales."""
    values = np.tile(problem.natural(problem.start), (*slopes.shape[:2], 1))
    values[..., pair] = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1)
    x = problem.coordinates(values)
    cell = x[1, 1, pair] - x[0, 0, pair]
    half = np.zeros_like(x)
    half[..., pair] = 0.3 * slopes / np.linalg.norm(slopes / cell, axis=-1, keepdims=True)
    dashes = problem.natural(np.stack([x - half, x + half, x * np.nan], axis=2))[..., pair]
    axes.plot(*dashes.reshape(-1, 2).T, color=BLUE, linewidth=0.9)


def _profiles(stored: Stored, summary: Summary, curve: int) -> Picture:
    entries = dict(list(summary["ridge"]["profile"].items())[:MOST_PROFILES])
    figure, axes = panels(len(entries))
    for panel, (name, entry) in zip(axes, entries.items(), strict=True):
        at = curve, list(stored["quantity"]).index(name)
        profile_panel(panel, stored, at, entry, axis_label(summary, name), sound(summary))
    caption = (
        f"Profiles with {listed(summary['ridge']['parameters'])} kept on Γ, at position s. They "
        "locate Q*. They ignore the length of the valley, so quote each parameter's own profile."
    )
    return Picture("ridge-profiles", figure, caption)


def _base(summary: Summary) -> Table:
    ridge = summary["ridge"]
    rows: list[list[str | Cell]] = [
        [titled(summary, name), number(ridge["base"][name]), "set by s", ""]
        for name in ridge["parameters"]
    ]
    for name, entry in ridge["profile"].items():
        value = ridge["base"].get(name, ridge["s"])
        interval = limits(entry, unit_of(summary, name))
        rows.append(
            [titled(summary, name), number(value), interval, verdict_cell(entry, sound(summary))]
        )
    return Table(["Parameter", "At Q*", "95% interval on Γ", "Verdict on Γ"], rows)


def _fits(context: Context, summary: Summary, curve: int) -> Picture:
    stored, problem, ridge = context.read("ridge"), context.problem(curve), summary["ridge"]
    floor, unit = OTHERS.index(ridge["others"]), context.study.time_unit
    ends = stored["valley"][curve, floor, stored["distant"][curve, floor]]
    labels = [
        ", ".join(
            f"{shortened(n, 16)} = {number(end[problem.names.index(n)])}"
            for n in ridge["parameters"]
        )
        for end in ends
    ]
    series = [s for experiment in problem.experiments for s in experiment.series]
    fits = np.split(stored["fits"][curve], np.cumsum([len(s.times) for s in series])[:-1], axis=1)
    figure, axes = panels(min(len(series), MOST_SERIES), columns=2, height=2.8)
    for panel, one, (first, last) in zip(axes, series, fits, strict=False):
        order, mark = np.argsort(one.times), "_" * (len(set(one.times)) == 1)
        panel.plot(one.times, one.observed, "o", color=PALE, markersize=5)
        panel.plot(one.times[order], first[order], mark + "-", color=GREEN, label=labels[0])
        panel.plot(one.times[order], last[order], mark + "--", color=INK, label=labels[1])
        panel.set(xlabel=f"time ({unit})" if unit else "time", ylabel=shortened(one.name))
    axes[0].legend()
    caption = (
        f"The {'simulated ' * summary['simulated']}data, and two fits from far apart on the floor"
    )
    if len(problem.free) > 2:
        caption += f", with the other parameters {ridge['others']}"
    return Picture("ridge-fits", figure, caption + ".")
