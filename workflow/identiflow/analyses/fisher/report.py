"""What the Fisher matrix's rank adds to the verdicts."""

from identiflow.analyses.fisher.result import Fisher
from identiflow.analyses.fisher.sections import sections
from identiflow.analyses.structure.sampling import points_of
from identiflow.report.views import CurveView, Reporter, StudyView
from identiflow.report.wording import (
    Finding,
    counted,
)


def findings(view: CurveView) -> list[Finding]:
    fisher = view[Fisher]
    rank, size = fisher.rank, len(fisher.cv_percent)
    if rank is None:
        return [Finding("found", "The Fisher matrix could not be computed at the estimate.")]
    if fisher.rank_uncertain and view.context.ran("profile"):
        return []  # the verdicts do not rest on it, and its section says so
    if fisher.rank_uncertain:
        text = f"The Fisher matrix seems to have rank {rank} of {size}, but that rank is uncertain."
    elif rank < size and not view.context.ran("subsets"):
        text = (
            f"The Fisher matrix has rank {rank} of {size}: near the estimate, even noiseless data "
            f"at these {points_of(view)} would determine only "
            f"{counted(rank, 'combination')} of the parameters."
        )
    else:
        return []
    return [Finding("found", text)]


def methods(view: StudyView) -> list[str]:
    return [
        "The rank of the Fisher information matrix came from the sensitivities at the estimate."
    ]


REPORT = Reporter(110, Fisher.read, findings, sections, methods=methods)
