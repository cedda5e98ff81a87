"""What the Fisher matrix's rank adds to the verdicts."""

from identiflow.report.wording import Finding, Summary, counted


def findings(summary: Summary) -> list[Finding]:
    fisher = summary["fisher"]
    rank, size = fisher["rank"], len(fisher["cv_percent"])
    if rank is None:
        return [Finding("found", "The Fisher matrix could not be computed at the estimate.")]
    if fisher["rank_uncertain"]:
        text = f"The Fisher matrix seems to have rank {rank} of {size}, but that rank is uncertain."
    elif rank < size and "subsets" not in summary:
        text = (
            f"The Fisher matrix has rank {rank} of {size}: near the estimate, even noiseless data "
            f"would determine only {counted(rank, 'combination')} of the parameters."
        )
    else:
        return []
    return [Finding("found", text)]
