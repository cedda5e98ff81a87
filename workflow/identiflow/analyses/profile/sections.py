"""The intervals, the profiles that they come from, and the other parameters' paths."""

from identiflow.analyses.intervals.panels import HOW_TO_READ, profile_panel, verdict_cell
from identiflow.analyses.profile.paths import path_blocks
from identiflow.engine.context import Context
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table
from identiflow.report.figures import panels
from identiflow.report.wording import (
    WEAK,
    Summary,
    axis_label,
    estimate_of,
    grade,
    held,
    limits,
    of_interest,
    sound,
    titled,
    unit_of,
)


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    stored, entries = context.read("profile"), summary["profile"]
    names = sorted(entries, key=lambda name: not of_interest(summary, name))
    figure, axes = panels(len(names))
    for panel, name in zip(axes, names, strict=True):
        at, label = (curve, list(entries).index(name)), axis_label(summary, name)
        profile_panel(panel, stored, at, entries[name], label, sound(summary))
    blocks: list[Block] = [_table(summary, names), Picture("profiles", figure, HOW_TO_READ)]
    if not sound(summary):
        blocks.insert(0, Caution("These intervals assume that the model fits, and it does not."))
    paths = path_blocks(context.problem(curve), stored, summary, curve)
    return [Section("Profiles", blocks)] + [Section("Parameter paths", paths)] * bool(paths)


def _table(summary: Summary, names: list[str]) -> Table:
    header = ["Quantity", "Estimate", "95% interval", "Verdict"]
    caption = (
        f"“Weakly” means a range of more than {WEAK:g}-fold. An estimate in brackets is one of "
        "many values that fit about as well. A missing limit was sought as far as the bounds."
    )
    if remarks := any(held(entry) for entry in summary["profile"].values()):
        header.append("Remark")
        caption += (
            " A side that rests on another parameter's bound moves if that bound moves. It counts "
            "as a limit only where the bound states what is physically possible."
        )
    rows: list[list[str | Cell]] = []
    for name in names:
        entry = summary["profile"][name]
        value = estimate_of(entry) if grade(entry) == "determined" else f"({estimate_of(entry)})"
        span, verdict = limits(entry, unit_of(summary, name)), verdict_cell(entry, sound(summary))
        rows.append([titled(summary, name), value, span, verdict])
        rows[-1] += [" ".join(held(entry))] * remarks
    return Table(header, rows, caption)
