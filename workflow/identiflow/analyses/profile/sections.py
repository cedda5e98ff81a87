"""The intervals, the profiles that they come from, and the other parameters' paths."""

from identiflow.analyses.intervals.panels import HOW_TO_READ, profile_panel, verdict_cell
from identiflow.analyses.profile.paths import path_blocks
from identiflow.analyses.profile.result import Profiles
from identiflow.analyses.profile.solutions import solution_sections
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table
from identiflow.report.figures import panels
from identiflow.report.interval import WEAK
from identiflow.report.views import CurveView
from identiflow.report.wording import (
    estimate_of,
    held,
    limits,
)


def sections(view: CurveView) -> list[Section]:
    stored, entries = view.read("profile"), view[Profiles].by_name
    names = sorted(entries, key=lambda name: not view.of_interest(name))
    figure, axes = panels(len(names))
    for panel, name in zip(axes, names, strict=True):
        profile_panel(
            panel, stored.sel(quantity=name), entries[name], view.axis_label(name), view.sound
        )
    blocks: list[Block] = [_table(view, names), Picture("profiles", figure, HOW_TO_READ)]
    if not view.sound:
        blocks.insert(0, Caution("These intervals assume that the model fits, and it does not."))
    paths = path_blocks(view.problem, stored, view)
    main = [*solution_sections(view), Section("Profiles", blocks)]
    return main + [Section("Parameter paths", paths)] * bool(paths)


def _table(view: CurveView, names: list[str]) -> Table:
    header = ["Quantity", "Estimate", "95% interval", "Verdict", "Remark"]
    caption = (
        f"“Weakly” means a range of more than {WEAK:g}-fold. An estimate in brackets is one of "
        "many values that fit about as well. A missing limit was sought as far as the bounds."
    )
    if any(held(entry) for entry in view[Profiles].by_name.values()):
        caption += (
            " A side that rests on another parameter's bound moves if that bound moves. It counts "
            "as a limit only where the bound states what is physically possible."
        )
    rows: list[list[str | Cell]] = []
    for name in names:
        entry = view[Profiles].by_name[name]
        value = estimate_of(entry) if entry.grade == "determined" else f"({estimate_of(entry)})"
        span, verdict = (
            limits(entry, view.unit(name)),
            verdict_cell(entry, view.sound, view.unit(name)),
        )
        rows.append([view.titled(name), value, span, verdict, " ".join(held(entry))])
    return Table(header, rows, caption)
