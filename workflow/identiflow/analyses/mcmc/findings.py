"""Whether the chains converged, and what only the bounds confine."""

from identiflow.report.wording import Finding, Summary, counted, listed

REMEDY = "Raise mcmc.iterations, or fix parameters that the data do not determine."


def unconverged(entries: Summary) -> list[str]:
    return [name for name, entry in entries.items() if not entry["converged"]]


def findings(summary: Summary) -> list[Finding]:
    entries = summary["mcmc"]
    if all(entry["mean"] is None for entry in entries.values()):
        return [Finding("warning", "No chain could start: the model fails around the best fit.")]
    if stuck := unconverged(entries):
        text = f"The chains have not converged for {listed(stuck)}, so do not quote the posterior."
        return [Finding("warning", f"{text} {REMEDY}")]
    confined = [
        name
        for name, entry in entries.items()
        if entry["confined_by"] and summary["quantities"][name]["role"] != "noise"
    ]
    text = "The chains converged."
    if confined:
        text += (
            f" On one side or both, only bounds confine the posterior of {listed(confined)}: "
            "other bounds would give other intervals."
        )
    return [Finding("found", text)]


def study_findings(summary: Summary) -> list[Finding]:
    curves = summary["curves"]
    if stuck := [name for name, curve in curves.items() if unconverged(curve["mcmc"])]:
        text = f"The chains have not converged for {len(stuck)} of {counted(len(curves), 'curve')}"
        return [Finding("warning", f"{text}: {listed(stuck, 4)}. {REMEDY}")]
    return [Finding("found", "The chains of every curve converged.")]
