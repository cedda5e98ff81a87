"""The separate solutions, in sentences and as a table."""

from dataclasses import replace

from identiflow.analyses.profile.result import Profiles, Solution
from identiflow.report.blocks import Cell, Section, Table, brief
from identiflow.report.interval import Interval
from identiflow.report.views import CurveView
from identiflow.report.wording import Finding, estimate_of, limits, number, with_unit

MOST_SOLUTIONS, MOST_NAMES = 6, 4
"""In the opening answer. The table has them all."""
AS_WELL = 0.05
"""A solution whose −log L is higher by less fits as well as the best."""

CAPTION = (
    "Each column is an optimum that fits at the 95% level, parted from the others by values that "
    "fit worse. Its 95% intervals are measured from its own optimum, so they hold if you know from "
    "elsewhere that it is the right one. If you do not, quote the intervals under Profiles."
)
JOINED = (
    "Each column is an optimum that fits at the 95% level. The values between them fit too, so "
    "quote the intervals under Profiles, which hold them all."
)


def differing(view: CurveView) -> list[str]:
    """The quantities that tell the solutions apart: parameters or, failing those, derived ones."""
    names = [n for n, entry in view[Profiles].by_name.items() if entry.gaps and view.of_interest(n)]
    return [name for name in names if view.role(name) == "model"] or names


def _by_difference(view: CurveView) -> list[str]:
    """Parameters and then derived quantities, with those first whose estimates differ the most."""

    def likeness(name: str) -> float:
        sizes = [abs(one.intervals[name].value or 0) for one in view[Profiles].solutions]
        return min(sizes) / (max(sizes) or 1)

    names = filter(view.of_interest, view[Profiles].by_name)
    return sorted(names, key=lambda name: (view.role(name) != "model", likeness(name)))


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
    """Without a gap between them, solutions have much the same intervals, so those are left out."""
    split, parts = differing(view), []
    for name in (split or _by_difference(view))[:MOST_NAMES]:
        entry, unit = solution.intervals[name], view.unit(name)
        limited = f" (95%: {limits(entry)})" * bool(split)
        parts.append(f"{view.called(name)} {with_unit(estimate_of(entry), unit)}{limited}")
    text = "; ".join(parts)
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
            *(_cell(view, name, solution.intervals[name]) for solution in solutions),
        ]
        for name in sorted(names, key=lambda name: name not in split)
    ]
    rows.append(["−log L above the best", *(f"{s.delta_nll:.2f}" for s in solutions)])
    header = ["Quantity", *(f"Solution {i + 1}" for i in range(len(solutions)))]
    return [Section("Separate solutions", [Table(header, rows, CAPTION if split else JOINED)])]


def _cell(view: CurveView, name: str, entry: Interval) -> str | Cell:
    if not differing(view):
        return estimate_of(entry)
    text = f"{estimate_of(entry)} ({limits(entry)})"
    return replace(brief(entry, view.sound, view.unit(name)), text=text)
