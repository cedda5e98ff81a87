"""The intervals, the profiles that they come from, and the other parameters' paths."""

from identiflow.analyses.intervals.panels import HOW_TO_READ, MARKS, profile_panel, verdict_cell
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
    caption = HOW_TO_READ if any(map(held, entries.values())) else MARKS
    blocks: list[Block] = [_table(view, names), Picture("profiles", figure, caption)]
    if not view.sound:
        blocks.insert(0, Caution("These intervals assume that the model fits, and it does not."))
    paths = path_blocks(view.problem, stored, view)
    main = [*solution_sections(view), Section("Profiles", blocks)]
    return main + [Section("Parameter paths", paths)] * bool(paths)


def _table(view: CurveView, names: list[str]) -> Table:
    header = ["Quantity", "Estimate", "95% interval", "Verdict", "Remark"]
    entries = view[Profiles].by_name.values()
    remarks = {
        f"“Weakly” means a range of more than {WEAK:g}-fold.": any(
            entry.verdict == "identifiable" and entry.grade == "weak" for entry in entries
        ),
        "An estimate in brackets is one of many values that fit about as well.": any(
            entry.grade != "determined" for entry in entries
        ),
        "A missing limit was sought as far as the bounds.": any(
            None in (entry.lower, entry.upper) for entry in entries
        ),
        "Another parameter's bound counts as a limit only if it is physical.": any(
            map(held, entries)
        ),
    }
    caption = " ".join(text for text, applies in remarks.items() if applies)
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
