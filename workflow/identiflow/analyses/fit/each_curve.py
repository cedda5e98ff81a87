"""The table of a study's many curves, with a sketch of each fit."""

import numpy as np
from markupsafe import Markup

from identiflow.analyses.fit.result import Fit
from identiflow.arrays import Array
from identiflow.report.blocks import Cell, Section, Table
from identiflow.report.figures import BLUE, GREY, PALE, VERMILION
from identiflow.report.views import CurveView, StudyView
from identiflow.report.wording import limits

WIDTH, HEIGHT = 360, 110
"""Of a sketch, in half pixels."""
MOST_DOTS = 200

CAPTION = (
    "95% intervals; a triangle marks one from a model that misses the curve. Each sketch shows the "
    "data and the fit against the square root of {}, which spreads out the early points. "
    "A pale line is the level before the experiment. curves.csv and curves.nc hold every quantity."
)


def each_curve(view: StudyView) -> list[Section]:
    profiled = dict.fromkeys(name for curve in view.curves.values() for name in curve.intervals)
    names = sorted(
        (n for n in profiled if view.role(n) == "model"), key=lambda n: n not in view.measures
    )
    rows: list[list[str | Cell]] = []
    for label, curve in view.curves.items():
        where = ", ".join(filter(None, [curve.origin.group, curve.origin.day]))
        rows.append(
            [Cell(f"{label} ({where})" if where else label, link=curve.page), _sketch(curve)]
        )
        for name in names:
            entry = curve.intervals.get(name)
            rows[-1].append(
                Cell(limits(entry), "warning" if curve.misfits(name) else entry.grade)
                if entry
                else "–"
            )
    table = Table(
        ["Curve", "Fit", *map(view.heading, names)], rows, CAPTION.format(view.study.variable)
    )
    return [Section("Each curve", [table], long=True)]


def fitted_points(curve: CurveView) -> Array:
    """The times, the data and the best fit, in three rows."""
    if (own := curve.advice.own_points(curve)) is not None:
        return own
    problem = curve.problem
    times = np.concatenate([series.times for e in problem.experiments for series in e.series])
    points = np.array([times, problem.observed, problem.simulate(curve[Fit].parameters)])
    return points[:, curve.advice.sketched(curve)[0]]


def _sketch(curve: CurveView) -> Markup:
    """A small SVG, written directly, as hundreds are needed. It holds no text of the user's."""
    columns, level, fits = fitted_points(curve), curve.advice.sketched(curve)[1], curve.sound
    shown = np.unique(np.linspace(0, 1, MOST_DOTS) ** 2 * (columns.shape[1] - 1) // 1).astype(int)
    times, observed, fitted = columns[:, shown]
    everything = np.concatenate([observed, fitted, [level] if level else []])
    top, extent = everything.max(), np.ptp(everything) or 1.0
    across = 4 + (WIDTH - 8) * np.sqrt((times - times.min()) / (np.ptp(times) or 1.0))

    def points(x: Array, y: Array) -> list[str]:
        down = 4 + (HEIGHT - 8) * (top - y) / extent
        return [f"{a:.0f} {b:.0f}" for a, b in zip(x, down, strict=True)]

    paths = [
        (PALE, 2, "M" + " ".join(points(across[[0, -1]], np.full(2, level))) if level else ""),
        (GREY, 4, "".join(f"M{dot}h0" for dot in points(across, observed))),
        (BLUE if fits else VERMILION, 3, "M" + " ".join(points(across, fitted))),
    ]
    drawn = "".join(f'<path stroke="{c}" stroke-width="{w}" d="{d}"/>' for c, w, d in paths)
    if not fits:
        drawn += f'<text x="260" y="100" font-size="26" fill="{VERMILION}">misfit</text>'
    return Markup(
        f'<svg role="img" aria-label="{"fit" if fits else "misfit"}" width="{WIDTH // 2}" '
        f'height="{HEIGHT // 2}" viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" '
        f'stroke-linecap="round">{drawn}</svg>'
    )
