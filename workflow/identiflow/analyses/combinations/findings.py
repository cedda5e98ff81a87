"""The combinations that the data determine in place of single parameters."""

from identiflow.report.wording import (
    NAMED,
    Finding,
    Summary,
    counted,
    estimate_of,
    grade,
    limits,
    listed,
    sound,
)

MOST_LISTED = 6


def findings(summary: Summary) -> list[Finding]:
    combinations = summary["combinations"]
    found = [
        Finding(grade(entry), _interval(entry), entry["expression"])
        for entry in combinations[:MOST_LISTED]
    ]
    if (sure := [e["expression"] for e in combinations if grade(e) == "determined"]) and (
        sound(summary) and "profile" in summary
    ):
        named = listed(sure) if len(listed(sure)) <= NAMED else counted(len(sure), "combination")
        found.append(Finding("headline", f"In combination, they determine {named}."))
    if rest := combinations[MOST_LISTED:]:
        found.append(Finding("found", f"The report lists {len(rest)} more of these combinations."))
    structural = [e for e in summary["without_formula"] if e["kind"] == "structural"]
    return found + [Finding("found", shortfall(entry)) for entry in structural[:3]]


def _interval(entry: Summary) -> str:
    interval = "its profile failed" if entry["verdict"] == "failed" else f"95%: {limits(entry)}"
    interval += ", in separate ranges" * ("gaps" in entry)
    return f"{estimate_of(entry)} ({interval}), a {entry['kind']} combination."


def shortfall(entry: Summary) -> str:
    """For a component with fewer formulas than its rank."""
    missing, rank = entry["rank"] - entry["found"], entry["rank"]
    which = "the" if missing == rank else f"{missing} of the"
    what = f"{entry['kind']} combination" if rank == 1 else f"{rank} {entry['kind']} combinations"
    text = f"No formula passed the check for {which} {what} of {listed(entry['parameters'])}"
    text += "; the pairwise curves show how they are related."
    if entry["stopped_early"]:
        text += " The search stopped early, at `combinations.max_probes` or at its limit on work."
    return text
