"""The half-time and the mobile fraction, and what they lack."""

from identiflow.report.cells import RECOVERY, stated
from identiflow.report.wording import Finding, Summary, grade, held


def findings(summary: Summary) -> list[Finding]:
    recovery = summary["recovery"]
    found = _caveats(summary, [recovery])
    for name, unit in RECOVERY.items():
        # With no spot size they are the study's own parameters, and have their verdicts already.
        if not (entry := recovery[name]) or name in summary.get("profile", {}):
            continue
        text = " ".join([f"{stated(entry, unit)}.", *held(entry)])
        if recovery["misfit"]:
            text += " Rough only, since the empirical curve misses the data."
        found.append(Finding("found" if recovery["misfit"] else grade(entry), text, name))
    return found


def study_findings(summary: Summary) -> list[Finding]:
    return _caveats(summary, [curve["recovery"] for curve in summary["curves"].values()])


def _caveats(summary: Summary, recoveries: list[Summary]) -> list[Finding]:
    found = []
    if "immobile" in summary["quantities"] and recoveries[0]["mobile_fraction"]:
        text = (
            "immobile and mobile_fraction need not add up to 1. The first belongs to the kinetic "
            "model; the second is read off the curve with no mechanism assumed."
        )
        found.append(Finding("found", text))
    if not recoveries[0]["spot_size_known"]:
        text = (
            "Give the size of the bleached spot (--radius, or `bleach` in the model) to get the "
            "diffusion coefficient and the binding rates, and to compare kinetic models. A "
            "half-time holds only for this spot size."
        )
        found.append(Finding("next", text))
    if not all(recovery["mobile_fraction"] for recovery in recoveries):
        found.append(Finding("found", "A curve with no pre-bleach frames has no mobile fraction."))
    if "fading" in recoveries[0]["parameters"]:
        text = (
            "Measure the whole cell as a `reference`. Without one, fading has to be fitted, and "
            "the light that the bleach took from the cell lowers the mobile fraction."
        )
        found.append(Finding("next", text))
    return found
