"""What holds for the fits of all of a study's many curves."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from identiflow.analyses.fit.noise_report import NoiseTaken
from identiflow.analyses.fit.result import Fit
from identiflow.analyses.scatter.report import Scatter
from identiflow.report.result import Result
from identiflow.report.views import StudyView


@dataclass(frozen=True)
class AllFits(Result):
    nll: float
    confirmed: bool
    noise: dict[str, NoiseTaken]
    """By output. A size is given only if it is the same for every curve."""

    @classmethod
    def read(cls, view: StudyView) -> "AllFits":
        fits = [curve[Fit] for curve in view.curves.values()]
        each: dict[str, list[NoiseTaken]] = defaultdict(list)
        for name, noise in (item for fit in fits for item in fit.noise.items()):
            each[name].append(noise)
        taken = {name: _shared(own) for name, own in each.items()}
        if scatter := view.get(Scatter):
            taken |= scatter.noise
        return cls(sum(fit.nll for fit in fits), all(fit.confirmed for fit in fits), taken)

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: {"nll": self.nll, "confirmed": self.confirmed}, "noise": self.noise}


def _shared(each: list[NoiseTaken]) -> NoiseTaken:
    sizes = ("sigma", "proportional", "dispersion", "correlation")
    unlike = [key for key in sizes if len({getattr(one, key) for one in each}) > 1]
    without: dict[str, Any] = dict.fromkeys(unlike)
    return replace(each[0], **without)
