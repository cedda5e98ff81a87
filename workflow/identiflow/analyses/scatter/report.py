"""The noise that a study's curves chose together."""

from dataclasses import dataclass
from typing import Any

from identiflow.analyses.fit.noise_report import NoiseTaken, noise_findings
from identiflow.analyses.scatter.steps import study_noise
from identiflow.engine.context import Context
from identiflow.report.result import Result
from identiflow.report.views import Reporter, StudyView
from identiflow.report.wording import Finding

DISTRIBUTIONS = {"counts": "negative_binomial", "lognormal": "lognormal"}
"""Of the kinds of noise that are not normal."""


@dataclass(frozen=True)
class Scatter(Result):
    noise: dict[str, NoiseTaken]
    """Of the outputs whose noise they chose. Its size is each curve's own."""
    correlation: float
    """What every curve's intervals allow for."""

    @classmethod
    def read(cls, context: Context) -> "Scatter":
        chosen, noise = study_noise(context), {}
        assert chosen
        for name, behind in chosen.standings.items():
            kind, *rivals = sorted(behind, key=behind.__getitem__)
            noise[name] = NoiseTaken(DISTRIBUTIONS.get(kind, "normal"), True, kind, tuple(rivals))
        return cls(noise, chosen.correlation)

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: {"correlation": self.correlation}}


def study_findings(view: StudyView) -> list[Finding]:
    scatter = view[Scatter]
    found = noise_findings(scatter.noise)
    if scatter.correlation:
        text = (
            "The residuals are smoother than independent noise would leave, so each curve's "
            f"intervals allow for a correlation of {scatter.correlation:g} between neighbours."
        )
        found.append(Finding("found", text, aside=True))
    return found


REPORT = Reporter(15, study_result=Scatter.read, study_findings=study_findings)
