"""The separate solutions, in sentences and as a table."""

from identiflow.analyses.profile.result import Profiles, Solution
from identiflow.report.blocks import Cell, Section, Table, brief
from identiflow.report.views import CurveView
from identiflow.report.wording import Finding, number, stated

MOST_SOLUTIONS, MOST_NAMES = 6, 4
"""In the opening answer. The table has them all."""
AS_WELL = 0.05
"""A solution whose −log L is higher by less fits as well as the best."""

CAPTION = (
    "Each column is an optimum that fits at the 95% level, parted from the others by values that "
    "fit worse. Its 95% intervals are measured from its own optimum, so they hold if you know from "
    "elsewhere that it is the right one. If you do not, quote the intervals under Profiles."
)


def differing(view: CurveView) -> list[str]:
    """The quantities that tell the solutions apart: parameters or, failing those, derived ones."""
    names = [n for n, entry in view[Profiles].by_name.items() if entry.gaps and view.of_interest(n)]
    return [name for name in names if view.role(name) == "model"] or names


def solution_findings(view: CurveView) -> list[Finding]:
    solutions = view[Profiles].solutions
    if len(solutions) == 1:
        # Where a parameter is undetermined, many other values fit, if in no separate solution.
        entries = (e for name, e in view[Profiles].by_name.items() if view.of_interest(name))
        unique = all(entry.verdict == "identifiable" and not entry.gaps for entry in entries)
        return [Finding("found", "No other solution was found.", aside=True)] if unique else []
    found = [
        Finding("found", _described(view, solution), f"Solution {i + 1}")
        for i, solution in enumerate(solutions[:MOST_SOLUTIONS])
    ]
    if rest := solutions[MOST_SOLUTIONS:]:
        found.append(Finding("found", f"The report has {len(rest)} more."))
    return found


def _described(view: CurveView, solution: Solution) -> str:
    names = (differing(view) or [*filter(view.of_interest, solution.intervals)])[:MOST_NAMES]
    text = "; ".join(
        f"{view.called(name)} {stated(solution.intervals[name], view.unit(name))}" for name in names
    )
    if solution.delta_nll < AS_WELL:
        return f"{text}."
    return f"{text}. Its −log L is {number(solution.delta_nll, 2)} above the best."


def solution_sections(view: CurveView) -> list[Section]:
    solutions, split = view[Profiles].solutions, differing(view)
    if len(solutions) < 2:
        return []
    names = [name for name in view[Profiles].by_name if view.of_interest(name)]
    rows: list[list[str | Cell]] = [
        [
            view.heading(name),
            *(brief(s.intervals[name], view.sound, view.unit(name)) for s in solutions),
        ]
        for name in sorted(names, key=lambda name: name not in split)
    ]
    rows.append(["−log L above the best", *(f"{s.delta_nll:.2f}" for s in solutions)])
    header = ["Quantity", *(f"Solution {i + 1}" for i in range(len(solutions)))]
    return [Section("Separate solutions", [Table(header, rows, CAPTION)])]
