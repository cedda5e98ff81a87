"""What the joint fits determine, and whether the cells truly share it."""

from identiflow.report.cells import stated, title, unit, unreliable
from identiflow.report.wording import (
    GRADES,
    Finding,
    Kind,
    Summary,
    grade,
    headline,
    held,
    listed,
    number,
    of_interest,
)

MOST_GROUPS = 6


def trusted(summary: Summary, group: Summary) -> bool:
    return not (group["sharing"]["rejected"] or unreliable(summary, list(group["curves"]), ""))


def all_trusted(summary: Summary) -> bool:
    """Whether there are joint fits to lead the answer."""
    groups = summary["joint"]["groups"].values() if "joint" in summary else []
    return bool(groups) and all(trusted(summary, group) for group in groups)


def study_findings(summary: Summary) -> list[Finding]:
    groups, shared = summary["joint"]["groups"], listed(summary["joint"]["shared"])
    text = (
        f"The joint intervals assume that all of a group's cells have the very same {shared}, and "
        "so leave out the spread between cells and between days."
    )
    found = [Finding("found", text)]
    names = [name for name in summary["joint"]["shared"] if of_interest(summary, name)]
    if all_trusted(summary):
        graded: dict[Kind, list[str]] = {kind: [] for kind in GRADES}
        for name in names or summary["joint"]["shared"]:
            kinds = {grade(g["profile"][name]) for g in groups.values() if name in g["profile"]}
            graded[kinds.pop() if len(kinds) == 1 else "weak"].append(name)
        found.append(headline("Jointly, they", graded))
    for place, (label, group) in enumerate(groups.items()):
        where, sharing = f" in {label}" * (len(groups) > 1), group["sharing"]
        if sharing["rejected"]:
            text = (
                f"The cells{where} plainly do not share {shared} (χ² = "
                f"{number(sharing['statistic'])} on {sharing['degrees_of_freedom']} degrees of "
                "freedom), so the joint interval is too narrow. Quote the typical cell's."
            )
            found.append(Finding("warning", text))
        reliable = trusted(summary, group)
        for name, entry in group["profile"].items() if place < MOST_GROUPS else ():
            text = stated(entry, unit(summary, name)) + ", unreliable" * (not reliable)
            text, kind = " ".join([f"{text}.", *held(entry)]), grade(entry) if reliable else "found"
            found.append(Finding(kind, text, f"{title(summary, name)}, jointly{where}"))
    return found
