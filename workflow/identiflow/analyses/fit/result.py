"""The estimate, and whether the model fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.engine.context import Context
from identiflow.methods.adequacy import misfit
from identiflow.report.result import Result


@dataclass(frozen=True)
class Fit(Result):
    nll: float
    parameters: dict[str, float]
    fixed: list[str]
    starts: int
    reached: int
    """How many of the starts found the best fit."""
    confirmed: bool
    """Whether independent searches reached it."""
    evaluations: int
    """What the searches spent after the starts; 0 if the starts agreed."""
    misfit: list[str]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Fit":
        fits, best = context.row(curve, "fit"), estimate(context, curve)
        values = best.problem.values(best.x)
        return cls(
            nll=float(best.problem.nll(values)),
            parameters=values,
            fixed=[p.name for p in best.problem.parameters if p.fixed],
            starts=int(np.sum(fits["status"].values != "")),
            reached=0 if best.beat_the_fits else fits["reached"].item(),
            confirmed=fits["confirmed"].item() and not best.beat_the_fits,
            evaluations=fits["search_evaluations"].item(),
            misfit=misfit(best.problem, best.x),
        )

    def signs_of_misfit(self) -> Sequence[str]:
        return self.misfit

    def in_doubt(self) -> bool:
        return not self.confirmed
