"""Whether the chains converged, and what only the bounds confine."""

from identiflow.analyses.mcmc.result import Posteriors
from identiflow.analyses.mcmc.sections import NO_START, REMEDY, sampled, sections, study_sections
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    Finding,
    counted,
    listed,
)


def findings(view: CurveView) -> list[Finding]:
    entries = view[Posteriors].by_name
    if not view[Posteriors].started:
        return [Finding("warning", NO_START)]
    if stuck := view[Posteriors].unconverged:
        text = (
            f"The chains have not converged for {view.named(stuck)}, so do not quote the posterior."
        )
        return [Finding("warning", f"{text} {REMEDY}")]
    confined = [
        name for name, entry in entries.items() if entry.confined_by and view.role(name) != "noise"
    ]
    text = "The chains converged."
    if confined:
        text += (
            f" On one side or both, only bounds confine the posterior of {view.named(confined)}: "
            "other bounds would give other intervals."
        )
    return [Finding("found", text)]


def study_findings(view: StudyView) -> list[Finding]:
    curves = view.curves
    if stuck := [name for name, curve in curves.items() if curve[Posteriors].unconverged]:
        text = f"The chains have not converged for {len(stuck)} of {counted(len(curves), 'curve')}"
        return [Finding("warning", f"{text}: {listed(stuck, 4)}. {REMEDY}")]
    return [Finding("found", "The chains of every curve converged.")]


def methods(view: StudyView) -> list[str]:
    curves = view.curves.values()
    text = (
        "The posterior was sampled by independence proposals and adaptive Metropolis steps with "
        f"delayed rejection (DRAM; Haario et al. 2006). {sampled(next(iter(curves)))} Convergence "
        "was judged by rank-normalised split R-hat and the effective sample size "
        "(Vehtari et al. 2021)"
    )
    if stuck := sum(bool(c[Posteriors].unconverged) or not c[Posteriors].started for c in curves):
        return [f"{text}, and was not reached{view.among(stuck)}."]
    return [f"{text}, and was reached."]


REPORT = Reporter(
    100,
    Posteriors.read,
    findings,
    sections,
    study_findings=study_findings,
    study_sections=study_sections,
    methods=methods,
)
