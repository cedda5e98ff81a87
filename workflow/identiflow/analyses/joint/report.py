"""What the joint fits determine, and whether the curves truly share it."""

from identiflow.analyses.intervals.panels import HOW_TO_READ, profile_panel
from identiflow.analyses.joint.result import Joint, JointFit, Sharing
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table, brief
from identiflow.report.figures import panels
from identiflow.report.views import Reporter, StudyView
from identiflow.report.wording import (
    GRADES,
    Finding,
    Kind,
    held,
    number,
    stated,
)

MOST_GROUPS = 6
MOST_PANELS = 24


def trusted(view: StudyView, group: JointFit) -> bool:
    return not (group.sharing.rejected or view.unreliable(list(group.curves), ""))


def all_trusted(view: StudyView) -> bool:
    """Whether there are joint fits to lead the answer."""
    groups = view[Joint].groups.values() if view.get(Joint) else []
    return bool(groups) and all(trusted(view, group) for group in groups)


def study_findings(view: StudyView) -> list[Finding]:
    groups, shared = view[Joint].groups, view.named(view[Joint].shared)
    one = view.advice.individual
    text = (
        f"The joint intervals assume that all of a group's {one}s have the very same {shared}, and "
        f"so leave out the spread between {one}s and between days."
    )
    found = [Finding("found", text)]
    names = [name for name in view[Joint].shared if view.of_interest(name)]
    if all_trusted(view):
        graded: dict[Kind, list[str]] = {kind: [] for kind in GRADES}
        for name in names or view[Joint].shared:
            kinds = {g.profile[name].grade for g in groups.values() if name in g.profile}
            graded[kinds.pop() if len(kinds) == 1 else "weak"].append(name)
        found.append(view.headline("Jointly, they", graded))
    for place, (label, group) in enumerate(groups.items()):
        where, sharing = f" in {label}" * (len(groups) > 1), group.sharing
        if sharing.rejected:
            text = (
                f"The {one}s{where} plainly do not share {shared} (χ² = "
                f"{number(sharing.statistic)} on {sharing.degrees_of_freedom} degrees of "
                f"freedom), so the joint interval is too narrow. Quote the typical {one}'s."
            )
            found.append(Finding("warning", text))
        reliable = trusted(view, group)
        for name, entry in group.profile.items() if place < MOST_GROUPS else ():
            text = stated(entry, view.unit(name)) + ", unreliable" * (not reliable)
            text, kind = " ".join([f"{text}.", *held(entry)]), entry.grade if reliable else "found"
            found.append(Finding(kind, text, f"{view.titled(name)}, jointly{where}"))
    return found


def study_sections(view: StudyView) -> list[Section]:
    stored, groups = view.context.read("joint"), view[Joint].groups
    shared, names = view.named(view[Joint].shared), list(stored["quantity"].values)
    rows: list[list[str | Cell]] = [
        [view.heading(name)]
        + [
            brief(group.profile[name], trusted(view, group), view.unit(name))
            for group in groups.values()
        ]
        for name in names
    ]
    rows.append(["χ² of sharing", *(_sharing(group.sharing) for group in groups.values())])
    rows.append(["Threshold", *(number(group.threshold) for group in groups.values())])
    caption = (
        "Estimates with 95% intervals. χ² is twice the log-likelihood that sharing costs; if the "
        "curves do share these values, it is about its degrees of freedom, or less. The threshold "
        "is the rise in −log L at a limit. It exceeds 1.92 where curves leave parameters of their "
        "own undetermined, since those bias a joint fit; the profiles are scaled down to match."
    )
    one = view.advice.individual
    shown = [(g, q) for g in range(len(groups)) for q in range(len(names))][:MOST_PANELS]
    figure, axes = panels(len(shown))
    for panel, at in zip(axes, shown, strict=True):
        (label, group), name = list(groups.items())[at[0]], names[at[1]]
        entry = group.profile[name]
        profile_panel(
            panel,
            stored.isel(curve=at[0], quantity=at[1]),
            entry,
            view.heading(name),
            trusted(view, group),
            f"{view.called(name)} in {label}" if len(groups) > 1 else "",
        )
    blocks: list[Block] = [
        f"Within each group, the curves were fitted together with {shared} in common. Every other "
        "parameter is each curve's own.",
        Caution(
            f"These intervals assume that the {one}s have the very same value. They leave out the "
            f"spread between {one}s and between days, so do not compare groups by them."
        ),
        Table(["Quantity", *groups], rows, caption),
        Picture("joint", figure, HOW_TO_READ),
    ]
    return [Section("Joint fit", blocks)]


def _sharing(test: Sharing) -> Cell:
    text = f"{number(test.statistic)} on {test.degrees_of_freedom}"
    return Cell(f"{text}: not shared", "warning") if test.rejected else Cell(text)


def methods(view: StudyView) -> list[str]:
    one = view.advice.individual
    return [
        f"Each group's curves were also fitted together with {view.named(view[Joint].shared)} in "
        f"common, whose intervals came from the joint profile likelihood and leave out the "
        f"spread between {one}s. The sharing was tested by a likelihood ratio."
    ]


REPORT = Reporter(
    30,
    study_result=Joint.read,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
