"""The groups' typical values, and where they differ."""

from identiflow.analyses.compare.findings import disfavoured
from identiflow.analyses.joint.findings import all_trusted
from identiflow.report.cells import derived, stated, title, unit, unreliable
from identiflow.report.wording import GRADES, Finding, Kind, Summary, grade, headline, listed

MOST_GROUPS = 4
MOST_CONTRASTS = 8


def study_findings(summary: Summary) -> list[Finding]:
    groups = summary["groups"]
    names = list(next(iter(groups.values()))["quantities"])
    if all(len(group["curves"]) == 1 for group in groups.values()):
        return [Finding("found", "Each group has one cell, which gives no typical value.")]
    if "joint" in summary and all(len(group["curves"]) == 2 for group in groups.values()):
        return []  # two cells say next to nothing of their spread
    typical = {name: _typical(summary, name) for name in names}
    found = [*typical.values(), *_contrasts(summary)]
    if not all_trusted(summary):
        kinds = {n: f.kind for n, f in typical.items() if not derived(summary, n)}
        graded = {kind: [name for name in kinds if kinds[name] == kind] for kind in GRADES}
        if any(graded.values()):
            found.append(headline("For the typical cell, they", graded))
    if any(unreliable(summary, g["curves"], name) for g in groups.values() for name in names):
        text = "Where over a quarter of a group's curves misfit, its typical value is unreliable."
        found.append(Finding("warning", text))
    loose = [
        name
        for name in names
        if "rate" in summary["quantities"].get(name, {}).get("label", "")
        and all(2 * g["quantities"][name]["determined"] < len(g["curves"]) for g in groups.values())
    ]
    if {*loose} - {*summary.get("joint", {}).get("shared", ())} and not disfavoured(summary):
        step = (
            f"Most cells fit as well with very different values of {listed(loose)}, so more such "
            "cells will not settle them. Record for longer, or bleach a second spot size and fit "
            "both with `shared`."
        )
        found.append(Finding("next", step))
    if any(group["days"] == 2 for group in groups.values()):
        step = "Repeat on a third day. Days are the replicates, and two give very wide intervals."
        found.append(Finding("next", step))
    text = "The intervals for the typical cell include the spread between cells"
    if all(group["days"] > 1 for group in groups.values()):
        return [*found, Finding("found", f"{text} and between days.")]
    step = "To include that between days, give each cell's `day` in a sample sheet."
    return [*found, Finding("next", f"{text}. {step}", aside=True)]


def _typical(summary: Summary, name: str) -> Finding:
    groups, parts = summary["groups"], []
    kinds: set[Kind] = set()
    for label, group in groups.items():
        entry, doubted = group["quantities"][name], unreliable(summary, group["curves"], name)
        text = stated(entry, unit(summary, name)) + ", unreliable" * doubted
        parts.append(f"{label}, {text}" if len(groups) > 1 else text)
        kinds.add("found" if doubted else grade(entry))
    if kinds == {"undetermined"}:
        parts = ["no limits"]
    if len(parts) > MOST_GROUPS:
        parts[MOST_GROUPS - 1 :] = [f"the report has {len(parts) - MOST_GROUPS + 1} more groups"]
    kind: Kind = "found" if "found" in kinds else "weak" if len(kinds) > 1 else kinds.pop()
    return Finding(
        kind, "; ".join(parts) + ".", title(summary, name) + ", typical cell" * ("joint" in summary)
    )


def differs(contrast: Summary) -> bool:
    """Whether a contrast's interval leaves out no difference at all."""
    same, lower, upper = float(contrast["kind"] == "ratio"), contrast["lower"], contrast["upper"]
    return (lower is not None and lower > same) or (upper is not None and upper < same)


def doubtful(summary: Summary, contrast: Summary) -> bool:
    both = (summary["groups"][contrast[key]]["curves"] for key in ("group", "versus"))
    return any(unreliable(summary, curves, contrast["quantity"]) for curves in both)


def _contrasts(summary: Summary) -> list[Finding]:
    clear = [contrast for contrast in summary["contrasts"] if differs(contrast)]
    found = [
        Finding(
            "found",
            f"{c['group']} {'over' if c['kind'] == 'ratio' else 'less'} {c['versus']} is "
            f"{stated(c)}{', unreliable' * doubtful(summary, c)}.",
            f"A difference in {c['quantity']}",
        )
        for c in clear[:MOST_CONTRASTS]
    ]
    if len(clear) > MOST_CONTRASTS:
        found.append(Finding("found", f"The report has {len(clear) - MOST_CONTRASTS} more."))
    # A contrast with no limits says nothing either way.
    rest = dict.fromkeys(c["quantity"] for c in summary["contrasts"] if grade(c) != "undetermined")
    if names := [name for name in rest if all(c["quantity"] != name for c in clear)]:
        text = f"The data show no difference in {listed(names)}, which is no proof of none."
        found.append(Finding("found", text))
    return found
