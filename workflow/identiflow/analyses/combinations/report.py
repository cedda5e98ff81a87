"""The combinations that the data determine in place of single parameters."""

from identiflow.analyses.combinations.result import Combination, Combinations, Shortfall
from identiflow.analyses.intervals.panels import verdict_cell
from identiflow.report.blocks import Block, Cell, Section, Table
from identiflow.report.views import CurveView, Reporter
from identiflow.report.wording import (
    NAMED,
    Finding,
    counted,
    estimate_of,
    held,
    limits,
    listed,
)

MOST_LISTED = 6
HOW_TO_READ = (
    "A structural combination is all that even noiseless data could determine of its parameters. A "
    "practical one is what these data determine at this noise, and holds to within 5%. Each "
    "formula was checked at parameter values that the search had not seen. Any function of "
    "these combinations is determined too, so the set is not unique."
)


def findings(view: CurveView) -> list[Finding]:
    combinations = view[Combinations].found
    found = [
        Finding(entry.grade, _interval(entry), entry.expression)
        for entry in combinations[:MOST_LISTED]
    ]
    if (sure := [e.expression for e in combinations if e.grade == "determined"]) and (
        view.sound and view.context.ran("profile")
    ):
        named = listed(sure) if len(listed(sure)) <= NAMED else counted(len(sure), "combination")
        found.append(Finding("headline", f"In combination, they determine {named}."))
    if rest := combinations[MOST_LISTED:]:
        found.append(Finding("found", f"The report lists {len(rest)} more of these combinations."))
    structural = [e for e in view[Combinations].without_formula if e.kind == "structural"]
    return found + [Finding("found", shortfall(entry)) for entry in structural[:3]]


def _interval(entry: Combination) -> str:
    interval = "its profile failed" if entry.verdict == "failed" else f"95%: {limits(entry)}"
    interval += ", in separate ranges" * bool(entry.gaps)
    return f"{estimate_of(entry)} ({interval}), a {entry.kind} combination."


def shortfall(entry: Shortfall) -> str:
    missing, rank = entry.rank - entry.found, entry.rank
    which = "the" if missing == rank else f"{missing} of the"
    what = f"{entry.kind} combination" if rank == 1 else f"{rank} {entry.kind} combinations"
    text = f"No formula passed the check for {which} {what} of {listed(entry.parameters)}"
    text += "; the pairwise curves show how they are related."
    if entry.stopped_early:
        text += " The search stopped early, at `combinations.max_probes` or at its limit on work."
    return text


def sections(view: CurveView) -> list[Section]:
    entries = view[Combinations].found
    rows: list[list[str | Cell]] = [
        [
            entry.expression,
            entry.kind,
            estimate_of(entry),
            limits(entry),
            verdict_cell(entry, view.sound),
        ]
        for entry in entries
    ]
    header = ["Combination", "Kind", "Estimate", "95% interval", "Verdict"]
    blocks: list[Block] = [Table(header, rows), HOW_TO_READ] if rows else []
    blocks += [f"{entry.expression}: {' '.join(held(entry))}" for entry in entries if held(entry)]
    blocks += [shortfall(entry) for entry in view[Combinations].without_formula]
    return [Section("Identifiable combinations", blocks)] if blocks else []


REPORT = Reporter(70, Combinations.read, findings, sections)
