"""A verdict on each profiled quantity, and what would improve it."""

import math
from dataclasses import replace

from identiflow.analyses.profile.result import Profiles
from identiflow.analyses.profile.sections import sections
from identiflow.analyses.profile.solutions import differing, solution_findings
from identiflow.analyses.structure.advice import steps_for_flat
from identiflow.analyses.structure.result import Structure
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.report.interval import WEAK, Interval
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    GRADES,
    Finding,
    Kind,
    estimate_of,
    held,
    limits,
    listed,
    number,
    with_unit,
)

MOST_NUISANCES = 6
"""With more, the answer counts them. The report's table has every one."""
CROWDED = 14
"""With more quantities, the best determined come first."""


def findings(view: CurveView) -> list[Finding]:
    entries = view[Profiles].by_name
    main = [name for name in entries if view.of_interest(name)] or list(entries)
    found = _verdicts(view, main)
    if others := [name for name in entries if name not in main]:
        found.append(Finding("found", _nuisances(view, others), "Nuisance parameters", aside=True))
    if not view.sound:
        return found
    names = [name for name in main if view.role(name) == "model"] or main
    kinds: tuple[Kind, ...] = (*GRADES, "failed")
    graded = {kind: [name for name in names if _kind(entries[name]) == kind] for kind in kinds}
    steps = [Finding("next", step) for step in _steps(view, graded)]
    return [*_headlines(view, graded), *found, *solution_findings(view), *steps]


def _headlines(view: CurveView, graded: dict[Kind, list[str]]) -> list[Finding]:
    data = "These simulated data" if view.study.simulated else "These data"
    if (count := len(view[Profiles].solutions)) < 2:
        return [view.headline(data, graded)]
    split = differing(view)
    text = f"{data} fit {count} solutions, and the values between them."
    if split:
        text = f"{data} fit {count} separate solutions, which differ in {view.named(split, 5)}."
    if periodic := view[Profiles].periodic:
        text = f"{data} fit endlessly many solutions, which repeat in {view.named(periodic, 5)}."
    apart = [name for name in graded["weak"] if name in split]
    rest = view.headline(
        "They", graded | {"weak": [n for n in graded["weak"] if n not in apart]}, apart
    )
    return [Finding("headline", f"{text} {rest.text}".rstrip())]


def _verdicts(view: CurveView, names: list[str]) -> list[Finding]:
    """A line for each, but those that have the same verdict and no limit share one."""
    entries, crowded = view[Profiles].by_name, len(names) > CROWDED
    if crowded:
        names = sorted(names, key=lambda name: entries[name].fold_range or math.inf)
    lines: dict[tuple[Kind, str, str], list[str]] = {}
    for name in names:
        entry, own = entries[name], name
        if entry.unlimited and not entry.gaps and (crowded or entry.verdict != "failed"):
            entry, own = replace(entry, reach=None), ""
        line = _kind(entry), _verdict(entry, view.unit(name)), own
        lines.setdefault(line, []).append(view.titled(name))
    return [Finding(kind, text, listed(same, len(same))) for (kind, text, _), same in lines.items()]


def _nuisances(view: CurveView, names: list[str]) -> str:
    if len(names) <= MOST_NUISANCES:
        return "; ".join(_nuisance(view, name) for name in names) + "."
    sure = sum(view[Profiles].by_name[name].grade == "determined" for name in names)
    return f"{sure} of the {len(names)} are determined; the report has their intervals."


def _kind(entry: Interval) -> Kind:
    """A failed profile is no evidence that the data leave a parameter open."""
    return "failed" if entry.verdict == "failed" else entry.grade


def _nuisance(view: CurveView, name: str) -> str:
    entry = view[Profiles].by_name[name]
    weakly = entry.verdict == "identifiable" and entry.grade == "weak"
    return f"{name}, {'weakly, ' * weakly}{limits(entry, view.unit(name))}"


def _verdict(entry: Interval, unit: str) -> str:
    span, lower, upper = limits(entry, unit), entry.lower, entry.upper
    if entry.verdict == "failed":
        known = [] if entry.unlimited else [f"{span} (95%)"]
        low, high = map(number, entry.reach or (None, None))
        if low != high:
            known.append(f"values from {low} to {high} fit, and the interval may be wider")
        return f"{'; '.join(known) or 'its profile failed'}."
    if entry.verdict == "flat" and not entry.gaps:
        return "flat, so other values fit exactly as well."
    if entry.gaps:
        text = f"{span} (95%), in separate ranges."
    elif entry.grade == "determined":
        text = f"{with_unit(estimate_of(entry), unit)} (95%: {limits(entry)})"
        text += ", which may be 0." if (lower or 0) <= 0 <= (upper or 0) else "."
    elif entry.unlimited:
        text = "no limit on either side."
    elif entry.verdict == "identifiable":
        text = f"weakly, {span} (95%), spanning {number(entry.fold_range, 2)}-fold."
    else:
        text = f"{span} (95%), with no {'lower' if lower is None else 'upper'} limit."
    # Where an open side ends matters little, and the report's table has it.
    closed = replace(
        entry,
        lower_held=None if lower is None else entry.lower_held,
        upper_held=None if upper is None else entry.upper_held,
    )
    return " ".join([text, *held(closed)])


def _steps(view: CurveView, graded: dict[Kind, list[str]]) -> list[str]:
    if periodic := view[Profiles].periodic:
        return [
            f"Give {view.named(periodic, 4)} `bounds`: one cycle for a phase, and for a period "
            "above twice the time between samples. Only some of the solutions are listed."
        ]
    entries, steps = view[Profiles].by_name, []
    # Bounds may end the profile of a parameter that no more of these data would narrow.
    hopeless = view[Structure].unidentifiable if view.get(Structure) else []
    wanting = graded["weak"] + graded["undetermined"]
    flat = [name for name in wanting if entries[name].verdict == "flat" or name in hopeless]
    loose = [name for name in wanting if name not in flat]
    if split := [name for name in loose if entries[name].gaps]:
        steps.append(
            f"Separate solutions fit for {view.named(split, 4)}, as when two rates can swap. If "
            "you know which is right, quote its own intervals, or set `bounds` that keep only that "
            "one."
        )
        loose = [name for name in loose if name not in split]
    steps += steps_for_flat(view, flat)
    if weak := [name for name in graded["weak"] if name not in split]:
        steps.append(f"For {view.named(weak, 4)}, quote the limits and not the best fit.")
    steps += view.advice.next_steps(view)
    if failed := graded["failed"]:
        steps.append(
            f"To profile {view.named(failed, 5)}, keep the bounds to where the model works, or "
            "fix a parameter that is known from elsewhere."
        )
    challenged = any(result.challenged() for result in view.results.values())
    if len(flat + loose) > 1 and not (view.context.ran("subsets") or challenged):
        steps.append("Add `combinations` to `analyses` to find what is determined in their place.")
    others = view[Profiles].solutions[1:]
    if others and not split:
        steps.append("Quote the intervals, which cover every solution, and not the best fit.")
    in_doubt = any(result.in_doubt() for result in view.results.values())
    if not (graded["weak"] or graded["undetermined"] or failed or in_doubt or others):
        steps.append("Quote the estimates with their intervals.")
    return steps


def methods(view: StudyView) -> list[str]:
    return [
        "Pointwise 95% confidence intervals came from the profile likelihood (Raue et al. 2009): "
        "each quantity was held while all else was refitted, and a limit is where the negative "
        f"log-likelihood has risen by {THRESHOLD:.2f}. A side without one was followed to the "
        "bounds, or until the model failed. A quantity was called determined if it had one "
        f"interval, with both limits and, unless it held 0, within a factor of {WEAK:g}."
    ]


REPORT = Reporter(40, Profiles.read, findings, sections, methods=methods)
