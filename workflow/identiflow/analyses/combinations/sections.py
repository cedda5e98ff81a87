"""The table of identifiable combinations."""

from identiflow.analyses.combinations.findings import shortfall
from identiflow.analyses.intervals.panels import verdict_cell
from identiflow.engine.context import Context
from identiflow.report.blocks import Block, Cell, Section, Table
from identiflow.report.wording import Summary, estimate_of, held, limits, sound

HOW_TO_READ = (
    "A structural combination is all that even noiseless data could determine of its parameters. A "
    "practical one is what these data determine at this noise, and holds to within 5%. Each "
    "formula was checked at parameter values that the search had not seen. Any function of "
    "these combinations is determined too, so the set is not unique."
)


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    entries = summary["combinations"]
    rows: list[list[str | Cell]] = [
        [
            entry["expression"],
            entry["kind"],
            estimate_of(entry),
            limits(entry),
            verdict_cell(entry, sound(summary)),
        ]
        for entry in entries
    ]
    header = ["Combination", "Kind", "Estimate", "95% interval", "Verdict"]
    blocks: list[Block] = [Table(header, rows), HOW_TO_READ] if rows else []
    blocks += [
        f"{entry['expression']}: {' '.join(held(entry))}" for entry in entries if held(entry)
    ]
    blocks += [shortfall(entry) for entry in summary["without_formula"]]
    return [Section("Identifiable combinations", blocks)] if blocks else []
