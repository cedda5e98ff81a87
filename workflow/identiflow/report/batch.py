"""The page of a study of many curves."""

import numpy as np
from markupsafe import Markup

from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.frap.curves.curve import Curve
from identiflow.problem.study import frap_study
from identiflow.report.blocks import Cell, Section, Table
from identiflow.report.cells import derived, entries, heading, main_quantities, misfit_behind
from identiflow.report.curve import curve_sections
from identiflow.report.curve_tables import write_tables
from identiflow.report.figures import BLUE, GREY, PALE, VERMILION
from identiflow.report.modules import functions
from identiflow.report.page import write_page
from identiflow.report.provenance import closing_sections
from identiflow.report.wording import Summary, grade, limits, sound

MOST_PAGES = 4
"""Up to this many curves get a full page each, which takes a second or two."""
WIDTH, HEIGHT = 360, 110
"""Of a sketch, in half pixels."""
MOST_DOTS = 200

CAPTION = (
    "95% intervals; a triangle marks one from a model that misses the curve. Each sketch shows the "
    "data, the fit and the pre-bleach level against the square root of time, which spreads out the "
    "early frames. curves.csv and curves.nc hold every quantity."
)


def write_batch(context: Context, summary: Summary) -> None:
    curves, folder = frap_study(context.study).curves, context.folder
    fitted = [
        context.problem(i).simulate(found["fit"]["parameters"])[-len(curves[i].times) :]
        for i, found in enumerate(summary["curves"].values())
    ]
    write_tables(context, summary, fitted)
    pages = [f"curves/{i + 1}/report.html" for i in range(len(curves)) if len(curves) <= MOST_PAGES]
    for index, page in enumerate(pages):
        view = {key: value for key, value in summary.items() if key not in ("curves", "joint")}
        view |= summary["curves"][curves[index].name] | {"study": curves[index].name}
        own = curve_sections(context, view, index)
        write_page(folder / page, (folder / page).parent / "figures", view, own)
    makers = functions("sections", "study_sections", context.plan.upstream)
    sections = [section for make in makers for section in make(context, summary)]
    sections.append(Section("Each curve", [_table(summary, curves, fitted, pages)]))
    sections += closing_sections(context, summary)
    write_page(folder / "report.html", folder / "figures", summary, sections)


def _table(
    summary: Summary, curves: tuple[Curve, ...], fitted: list[Array], pages: list[str]
) -> Table:
    names = [name for name in main_quantities(summary) if not derived(summary, name)]
    rows = []
    for index, curve in enumerate(curves):
        found = summary["curves"][curve.name]
        profiled, where = entries(found), ", ".join(filter(None, [curve.group, curve.day]))
        label = f"{curve.name} ({where})" if where else curve.name
        row: list[str | Cell] = [
            Cell(label, link=pages[index] if pages else ""),
            _sketch(curve, fitted[index], sound(found)),
        ]
        row += [
            _limits(profiled[name], misfit_behind(found, name)) if name in profiled else "–"
            for name in names
        ]
        rows.append(row)
    return Table(["Curve", "Fit", *(heading(summary, name) for name in names)], rows, CAPTION)


def _limits(entry: Summary, misfit: bool) -> Cell:
    return Cell(limits(entry), "warning" if misfit else grade(entry))


def _sketch(curve: Curve, fitted: Array, fits: bool) -> Markup:
    """A small SVG, written directly, as hundreds are needed. It holds no text of the user's."""
    shown = np.unique(np.linspace(0, 1, MOST_DOTS) ** 2 * (len(fitted) - 1) // 1).astype(int)
    level = [1.0] * bool(curve.prebleach.size)
    everything = np.concatenate([curve.intensity[shown], fitted[shown], level])
    top, extent = everything.max(), np.ptp(everything) or 1.0
    across = 4 + (WIDTH - 8) * np.sqrt(curve.times[shown] / curve.times[-1])

    def points(x: Array, y: Array) -> list[str]:
        down = 4 + (HEIGHT - 8) * (top - y) / extent
        return [f"{a:.0f} {b:.0f}" for a, b in zip(x, down, strict=True)]

    paths = [
        (PALE, 2, "M" + " ".join(points(across[[0, -1]], np.ones(2))) if level else ""),
        (GREY, 4, "".join(f"M{dot}h0" for dot in points(across, curve.intensity[shown]))),
        (BLUE if fits else VERMILION, 3, "M" + " ".join(points(across, fitted[shown]))),
    ]
    drawn = "".join(f'<path stroke="{c}" stroke-width="{w}" d="{d}"/>' for c, w, d in paths)
    if not fits:
        drawn += f'<text x="260" y="100" font-size="26" fill="{VERMILION}">misfit</text>'
    return Markup(
        f'<svg role="img" aria-label="{"fit" if fits else "misfit"}" width="{WIDTH // 2}" '
        f'height="{HEIGHT // 2}" viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" '
        f'stroke-linecap="round">{drawn}</svg>'
    )
