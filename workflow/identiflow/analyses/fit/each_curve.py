"""The table of a study's many curves, with a sketch of each fit. Any row opens into its detail."""

import numpy as np
from markupsafe import Markup

from identiflow.analyses.fit.detail import Profiled, detail, panels_of
from identiflow.analyses.fit.series import Panel
from identiflow.analyses.fit.tables import curves_csv
from identiflow.arrays import Array
from identiflow.report.blocks import Block, Caution, Cell, Section, Table, brief
from identiflow.report.figures import BLUE, GREY, PALE, VERMILION
from identiflow.report.views import CurveView, StudyView
from identiflow.report.wording import MISSING, quoted

WIDTH, HEIGHT = 360, 110
"""Of a sketch, in half pixels."""
MOST_DOTS = 120
MOST_COLUMNS = 6
"""Derived quantities are shown if there is room for them all."""

CAPTION = (
    "Click a row for its fit, residuals and profiles, and a heading to sort by it. Intervals are "
    "95%; a triangle marks one from a model that misses the curve. Each sketch shows the data and "
    "the fit against the square root of {}, which spreads out the early points. The download "
    "holds every quantity."
)


def each_curve(view: StudyView) -> list[Section]:
    curves, profiled = view.curves.values(), Profiled(view)
    every = dict.fromkeys(name for curve in curves for name in curve.intervals)
    names = [name for name in every if view.of_interest(name)]
    names.sort(key=lambda name: view.role(name) != "model")
    if len(names) > MOST_COLUMNS:
        names = [name for name in names if view.role(name) == "model"]
    facts: dict[str, list[str | Cell]] = {
        view.advice.individual.title(): [curve.name for curve in curves],
        "Group": [curve.origin.group or "" for curve in curves],
        "Day": [curve.origin.day or "" for curve in curves],
        "Own page": [curve.page and Cell("open", link=curve.page) for curve in curves],
    }
    rows, details = [], []
    for curve, *known in zip(curves, *facts.values(), strict=True):
        panels = panels_of(curve)
        rows.append([*known, _sketch(curve, panels), *(_result(curve, name) for name in names)])
        details.append(detail(curve, panels, profiled, view.reporters))
    header, caption = (
        [*facts, "Fit", *map(view.heading, names)],
        CAPTION.format(view.study.variable),
    )
    blocks: list[Block] = [Table(header, rows, caption, details, ("curves.csv", curves_csv(view)))]
    if misfits := [curve.name for curve in curves if not curve.sound]:
        text = f"The fit misses {len(misfits)} of the {len(curves)} curves"
        blocks.insert(0, Caution(f"{text}: {quoted(misfits, len(misfits))}."))
    return [Section(f"Each {view.advice.individual}", blocks, long=True)]


def _result(curve: CurveView, name: str) -> str | Cell:
    entry = curve.intervals.get(name)
    return brief(entry, not curve.misfits(name)) if entry else MISSING


def _sketch(curve: CurveView, panels: list[Panel]) -> Cell:
    """A small SVG of the panel that fits worst. It holds no text of the user's."""
    panel, (part, level) = max(panels, key=lambda one: one.worst), curve.advice.sketched(curve)
    lines = []
    for trace in panel.traces:
        whole = np.array([trace.times, trace.observed, trace.predicted])[:, part]
        spaced = np.linspace(0, 1, max(MOST_DOTS // len(panel.traces), 2)) ** 2 * (
            whole.shape[1] - 1
        )
        lines.append(whole[:, np.unique(spaced.round().astype(int))])
    times, *values = np.hstack(lines)
    everything = np.concatenate([*values, [level] if level else []])
    top, extent = everything.max(), np.ptp(everything) or 1.0
    start, span = times.min(), np.ptp(times) or 1.0

    def points(x: Array, y: Array) -> list[str]:
        across = 4 + (WIDTH - 8) * np.sqrt((x - start) / span)
        down = 4 + (HEIGHT - 8) * (top - y) / extent
        return [f"{a:.0f} {b:.0f}" for a, b in zip(across.tolist(), down.tolist(), strict=True)]

    before = points(np.array([start, times.max()]), np.full(2, level)) if level else []
    fitted = "".join(f"M{' '.join(points(line[0], line[2]))}h0" for line in lines)
    paths = [
        (PALE, 2, "M" + " ".join(before) if before else ""),
        (GREY, 4, "".join(f"M{dot}h0" for dot in points(times, values[0]))),
        (BLUE if curve.sound else VERMILION, 3, fitted),
    ]
    drawn = "".join(f'<path stroke="{c}" stroke-width="{w}" d="{d}"/>' for c, w, d in paths if d)
    sketch = (
        f'<svg role="img" aria-label="{"fit" if curve.sound else "misfit"}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" stroke-linecap="round">{drawn}</svg>'
    )
    mark = '<span class="mark warning">misfit</span>' * (not curve.sound)
    return Cell(Markup(sketch + mark), order=float(curve.sound))
