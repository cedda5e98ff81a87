"""The combinations that the data determine in place of single parameters."""

from identiflow.analyses.combinations.result import Combination, Combinations, Shortfall
from identiflow.analyses.intervals.panels import verdict_cell
from identiflow.analyses.structure.sampling import points_of
from identiflow.analyses.subsets.basis import Basis, label
from identiflow.report.blocks import Block, Cell, Section, Table
from identiflow.report.views import CurveView, Reporter, StudyView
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
MEANINGS: dict[Basis, str] = {
    "proof": "A proved combination is all that any data on these outputs could determine.",
    "numerical": (
        "A numerical one is all that even noiseless data at these {points} could determine, by a "
        "test of the sensitivities; other {points} might show more."
    ),
    "times": (
        "Where the kind names these {points}, even noiseless data at them would not split the "
        "combination, but the equations allow data at other {points} to."
    ),
    "noise": (
        "A practical combination is what these data determine at this noise, and holds to within "
        "5%."
    ),
}
HOW_TO_READ = (
    "Each formula was checked at parameter values that the search had not seen. Any function of "
    "these combinations is determined too, so the set is not unique."
)


def findings(view: CurveView) -> list[Finding]:
    combinations = view[Combinations].found
    found = [
        Finding(entry.grade, _interval(entry, points_of(view)), entry.expression)
        for entry in combinations[:MOST_LISTED]
    ]
    if (sure := [e.expression for e in combinations if e.grade == "determined"]) and (
        view.sound and view.context.ran("profile")
    ):
        named = listed(sure) if len(listed(sure)) <= NAMED else counted(len(sure), "combination")
        found.append(Finding("headline", f"In combination, they determine {named}."))
    if rest := combinations[MOST_LISTED:]:
        found.append(Finding("found", f"The report lists {len(rest)} more of these combinations."))
    missed = [e for e in view[Combinations].without_formula if e.basis != "noise"]
    return found + [Finding("found", shortfall(entry)) for entry in missed[:3]]


def _interval(entry: Combination, points: str) -> str:
    interval = "its profile failed" if entry.verdict == "failed" else f"95%: {limits(entry)}"
    interval += ", in separate ranges" * bool(entry.gaps)
    what = {
        "proof": "a structural combination",
        "numerical": "a structural combination by a numerical test",
        "times": f"a combination that these {points} do not split",
        "noise": "a practical combination",
    }[entry.basis]
    return f"{estimate_of(entry)} ({interval}), {what}."


def shortfall(entry: Shortfall) -> str:
    missing, rank = entry.rank - entry.found, entry.rank
    which = "the" if missing == rank else f"{missing} of the"
    what = "combination" if rank == 1 else f"{rank} combinations"
    text = f"No formula passed the check for {which} {what} of {listed(entry.parameters)}"
    text += "; the pairwise curves show how they are related."
    if entry.stopped_early and entry.basis == "proof":
        text += " The search stopped early; a higher `structure.effort` takes it further."
    elif entry.stopped_early:
        text += " The search stopped early, at `combinations.max_probes` or at its limit on work."
    return text


def sections(view: CurveView) -> list[Section]:
    entries = view[Combinations].found
    rows: list[list[str | Cell]] = [
        [
            entry.expression,
            label(entry.basis, points_of(view)),
            estimate_of(entry),
            limits(entry),
            verdict_cell(entry, view.sound),
        ]
        for entry in entries
    ]
    header = ["Combination", "Kind", "Estimate", "95% interval", "Verdict"]
    meanings = [text for basis, text in MEANINGS.items() if any(e.basis == basis for e in entries)]
    reading = " ".join([*meanings, HOW_TO_READ]).format(points=points_of(view))
    blocks: list[Block] = [Table(header, rows), reading] if rows else []
    blocks += [f"{entry.expression}: {' '.join(held(entry))}" for entry in entries if held(entry)]
    blocks += [shortfall(entry) for entry in view[Combinations].without_formula]
    return [Section("Identifiable combinations", blocks)] if blocks else []


def methods(view: StudyView) -> list[str]:
    if not any(curve[Combinations].found for curve in view.curves.values()):
        return []
    return [
        "Formulas for identifiable combinations were sought, checked, and profiled like parameters."
    ]


REPORT = Reporter(70, Combinations.read, findings, sections, methods=methods)
