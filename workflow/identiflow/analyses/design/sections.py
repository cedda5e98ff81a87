"""The experiments, ranked in a table and drawn as the intervals that they would give."""

import numpy as np
from matplotlib.axes import Axes

from identiflow.analyses.design.result import Design, Judged
from identiflow.analyses.design.wording import span
from identiflow.analyses.doubts import doubt
from identiflow.report.blocks import Block, Caution, Cell, Folded, Picture, Section, Table
from identiflow.report.figures import GRADES, GREY, INK, panels, shortened
from identiflow.report.interval import Interval
from identiflow.report.views import CurveView, StudyView
from identiflow.report.wording import number

TITLE = "Which experiment to do next"
MOST_DRAWN = 12
REACH = 100
"""A log axis ends within this factor of the truths that the experiments assume."""

HOW_TO_READ = (
    "The most useful comes first, whatever it costs. Each was simulated and profiled at several "
    "values that fit the present data, and at every solution. A cell gives the 95% interval to "
    "expect. Narrowing is the factor by which the intervals shrink, on average over those values. "
    "New measurements are taken to be as noisy as the present ones."
)
RIVALLED = (
    "The most useful comes first, whatever it costs. As rival models fit too, each was simulated "
    "as if the best fit were true. A cell gives the 95% interval to expect, which holds what the "
    "rivals allow unless the new data alone would reject them. Narrowing is the factor by which "
    "the intervals shrink. New measurements are taken to be as noisy as the present ones."
)
FIGURE = (
    "The interval to expect from each experiment, by its number in the table. A dot marks the true "
    "value that it assumes, and an arrow a side that would stay open."
)


def sections(view: CurveView) -> list[Section]:
    design, warning = view[Design], doubt(view, promise=True)
    if not (every := _every(design)):
        return []
    names = list(every[0].quantities)
    rows: list[list[str | Cell]] = [
        ["the present data", "", *(span(view.intervals[n], view.unit(n)) for n in names)]
    ]
    for place, one in enumerate(every, 1):
        cells = [_cell(view, name, one.quantities[name].expected, warning) for name in names]
        rows.append([f"{place}. {one.name}", number(one.narrowing, 2), *cells])
    blocks: list[Block] = [Caution(warning)] if warning else []
    caption = HOW_TO_READ if every[0].settles is None else RIVALLED
    blocks.append(Table(["Experiment", "Narrowing", *map(view.called, names)], rows, caption))
    drawn = every[:MOST_DRAWN]
    figure, axes = panels(len(names), columns=3, height=1.2 + 0.2 * len(drawn))
    for panel, name in zip(axes, names, strict=True):
        _draw(panel, [view.intervals[name], *(one.quantities[name].expected for one in drawn)])
        panel.set_xlabel(shortened(view.axis_label(name)))
    details = Folded("How far each depends on the true values", [_details(view, every)])
    return [Section(TITLE, [*blocks, Picture("design", figure, FIGURE), details])]


def _details(view: CurveView, every: list[Judged]) -> Table:
    rows: list[list[str | Cell]] = []
    for one in every:
        for name, own in one.quantities.items():
            widths = [span(entry, view.unit(name)) for entry in (own.best, own.expected, own.worst)]
            counts = [str(one.replicates[name] or "over 1,000")] if one.replicates else []
            rows.append([one.name, view.called(name), *widths, *counts])
    header = ["Experiment", "Quantity", "At best", "To expect", "At worst"]
    if precision := view[Design].precision:
        header.append(f"Replicates for {number(precision)}-fold")
    return Table(header, rows, "95% intervals, across the values that fit the present data.")


def _every(design: Design) -> list[Judged]:
    extra = [design.best_set] if design.best_set and design.best_set not in design.ranked else []
    return sorted([*design.ranked, *extra], key=lambda one: -one.narrowing)


def _cell(view: CurveView, name: str, entry: Interval, warning: str) -> Cell:
    unit = view.unit(name)
    return Cell(span(entry, unit), "warning" if warning else entry.grade, entry=entry, unit=unit)


def _draw(axes: Axes, entries: list[Interval]) -> None:
    """The first is the present interval."""
    truths = [e.value for e in entries[1:] if e.value is not None] or [1.0]
    marks = [*truths, *(v for e in entries for v in (e.lower, e.upper) if v is not None)]
    low, high = min(marks), max(marks)
    if low > 0:
        axes.set_xscale("log")
        low, high = max(low, np.median(truths) / REACH), min(high, np.median(truths) * REACH)
        margin = max(high / low, 4 if low == high else 1) ** 0.15
        low, high = low / margin, high * margin
    else:
        low, high = np.array([low, high]) + 0.15 * ((high - low) or 1) * np.array([-1, 1])
    for row, entry in enumerate(entries):
        colour = GRADES[entry.grade] if row else GREY
        ends = (
            low if entry.lower is None else entry.lower,
            high if entry.upper is None else entry.upper,
        )
        axes.plot(ends, [-row] * 2, color=colour, linewidth=3, solid_capstyle="butt")
        axes.plot(np.nan if entry.value is None else entry.value, -row, ".", color=INK)
        for limit, end, arrow in zip((entry.lower, entry.upper), ends, "<>", strict=True):
            if limit is None:
                axes.plot(end, -row, arrow, color=colour, markersize=6, clip_on=False)
    axes.set_xlim(low, high)
    axes.set_yticks(-np.arange(len(entries)), ["now", *map(str, range(1, len(entries)))])


def study_sections(view: StudyView) -> list[Section]:
    rows: list[list[str | Cell]] = []
    for curve in view.curves.values():
        for best in curve[Design].ranked[:1]:
            each = (
                f"{view.called(n)}: {span(q.expected, view.unit(n))}"
                for n, q in best.quantities.items()
            )
            rows.append(
                [
                    curve.name,
                    best.name,
                    Cell("; ".join(each), "warning" if doubt(curve, promise=True) else None),
                ]
            )
    header = [view.advice.individual.capitalize(), "Best experiment", "Intervals to expect"]
    caption = "A marked row comes from a model or a fit that is in doubt."
    return [Section(TITLE, [Table(header, rows, caption)])] if rows else []
