"""The groups' typical values, and where they differ."""

from collections.abc import Iterable

from identiflow.analyses.groups.result import Groups, Membership
from identiflow.analyses.groups.sections import doubtful, study_sections, telling
from identiflow.analyses.joint.report import all_trusted
from identiflow.analyses.profile.result import Profiles
from identiflow.report.views import Reporter, StudyView
from identiflow.report.wording import (
    GRADES,
    Finding,
    Kind,
    listed,
    stated,
)

MOST_GROUPS = 4
MOST_CONTRASTS = 8


def study_findings(view: StudyView) -> list[Finding]:
    groups, one = view[Groups].groups, view.advice.individual
    names = list(next(iter(groups.values())).quantities)
    if all(len(group.curves) == 1 for group in groups.values()):
        return [Finding("found", f"Each group has one {one}, which gives no typical value.")]
    if view.context.ran("joint") and all(len(group.curves) == 2 for group in groups.values()):
        return []  # two cells say next to nothing of their spread
    typical = {name: _typical(view, name) for name in names}
    found = [*_sharing_lines(typical.values()), *_contrasts(view), *_solutions(view)]
    if not all_trusted(view):
        kinds = {n: f.kind for n, f in typical.items() if view.role(n) != "derived"}
        graded = {kind: [name for name in kinds if kinds[name] == kind] for kind in GRADES}
        if any(graded.values()):
            found.append(view.headline(f"For the typical {one}, they", graded))
    if any(view.unreliable(g.curves, name) for g in groups.values() for name in names):
        text = "Where over a quarter of a group's curves misfit, its typical value is unreliable."
        found.append(Finding("warning", text))
    if any(group.days == 2 for group in groups.values()):
        step = "Repeat on a third day. Days are the replicates, and two give very wide intervals."
        found.append(Finding("next", step))
    text = f"The intervals for the typical {one} include the spread between {one}s"
    if all(group.days > 1 for group in groups.values()):
        return [*found, Finding("found", f"{text} and between days.")]
    if not view.advice.by_day:
        return [*found, Finding("found", f"{text}.", aside=True)]
    step = f"To include that between days, give each {one}'s `day` in a sample sheet."
    return [*found, Finding("next", f"{text}. {step}", aside=True)]


def _typical(view: StudyView, name: str) -> Finding:
    groups, parts = view[Groups].groups, []
    kinds: set[Kind] = set()
    for label, group in groups.items():
        entry, doubted = group.quantities[name], view.unreliable(group.curves, name)
        text = stated(entry, view.unit(name)) + ", unreliable" * doubted
        parts.append(f"{label}, {text}" if len(groups) > 1 else text)
        kinds.add("found" if doubted else entry.grade)
    if kinds == {"undetermined"}:
        parts = ["no limits"]
    if len(parts) > MOST_GROUPS:
        parts[MOST_GROUPS - 1 :] = [f"the report has {len(parts) - MOST_GROUPS + 1} more groups"]
    kind: Kind = "found" if "found" in kinds else "weak" if len(kinds) > 1 else kinds.pop()
    return Finding(
        kind,
        "; ".join(parts) + ".",
        view.titled(name) + f", typical {view.advice.individual}" * view.context.ran("joint"),
        aside=name in view.measures and view.measures[name].conventional,
    )


def _sharing_lines(findings: Iterable[Finding]) -> list[Finding]:
    """The quantities that have no limits are named together."""
    found = list(findings)
    names = [one.subject for one in found if one.kind == "undetermined"]
    together = Finding("undetermined", "no limits.", listed(names, len(names)))
    return [one for one in found if one.kind != "undetermined"] + [together] * bool(names)


def _solutions(view: StudyView) -> list[Finding]:
    """The typical values that differ between the solutions, if the curves have several."""
    whole, one = view[Groups], view.advice.individual
    split = [
        (label, name)
        for label, group in whole.groups.items()
        for name, typical in group.quantities.items()
        if typical.gaps or typical.split
    ]
    if not whole.solutions:
        return []
    count = sum(len(curve[Profiles].solutions) > 1 for curve in view.curves.values())
    text = (
        f"Separate solutions fit {count} of the {len(view.curves)} {one}s, and the typical values "
        "span them. If you know which is right, set `bounds` that keep only that one."
    )
    found = [Finding("next", text)]
    titles = ("At the solutions nearest the given values", "At the others")
    for title, solution in zip(titles, whole.solutions, strict=True) if split else ():
        parts = [
            f"{view.called(name)}{f' in {group}' * (len(whole.groups) > 1)} is "
            + stated(solution.groups[group].quantities[name], view.unit(name))
            for group, name in split
        ]
        found.append(Finding("found", f"the typical {listed(parts, MOST_CONTRASTS)}.", title))
    return found


def _contrasts(view: StudyView) -> list[Finding]:
    clear = [contrast for contrast in view[Groups].contrasts if contrast.differs]
    found = [
        Finding(
            "found",
            f"{c.group} {'over' if c.kind == 'ratio' else 'less'} {c.versus} is "
            f"{stated(c)}{', unreliable' * doubtful(view, c)}.",
            f"A difference in {view.called(c.quantity)}",
        )
        for c in clear[:MOST_CONTRASTS]
    ]
    if len(clear) > MOST_CONTRASTS:
        found.append(Finding("found", f"The report has {len(clear) - MOST_CONTRASTS} more."))
    contrasts = view[Groups].contrasts
    vague = dict.fromkeys(c.quantity for c in contrasts if not (c.differs or telling(view, c)))
    rest = dict.fromkeys(c.quantity for c in contrasts if c.quantity not in vague)
    if names := [name for name in rest if all(c.quantity != name for c in clear)]:
        text = f"The data show no difference in {view.named(names)}, which is no proof of none."
        found.append(Finding("found", text))
    if vague:
        which = "The" if len(view[Groups].groups) == 2 else "Some"
        text = f"{which} groups cannot be compared in {view.named(vague)}"
        text += ": too little is known of them."
        found.append(Finding("found", text))
    return found


def methods(view: StudyView) -> list[str]:
    groups, one = view[Groups].groups.values(), view.advice.individual
    if all(len(group.curves) == 1 for group in groups):
        return []
    replicates = f"the days as replicates where there were several, and else the {one}s"
    if all(group.days == 1 for group in groups):
        replicates = f"the {one}s as replicates"
    found = [
        f"The typical {one}'s value is a geometric mean or, for a fraction or a value of either "
        f"sign, a mean. Its 95% limits are Student's, with {replicates}, for the ends of the range "
        "that each profile leaves open beyond its noise. The mean was trimmed where a few "
        f"{one}s left a quantity open (Yuen 1974)."
    ]
    if contrasts := view[Groups].contrasts:
        ways = ("day by day" if c.paired else "by the method of Welch (1947)" for c in contrasts)
        found.append(
            f"Groups were compared {' or '.join(dict.fromkeys(ways))}, with no correction for the "
            "number of comparisons."
        )
    return found


REPORT = Reporter(
    20,
    Membership.read,
    overall=Groups.read,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
