"""The estimate, and whether the model fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identiflow.analyses.estimate import estimate, fitted_problem
from identiflow.engine.context import Context
from identiflow.methods.adequacy import misfit
from identiflow.methods.bounds import HoldingBound, holding_bounds
from identiflow.methods.fit import polish
from identiflow.methods.selection import criteria_of
from identiflow.methods.subjects import unlike_subjects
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
    aicc: float = math.nan
    bic: float = math.nan
    held: Sequence[HoldingBound] = ()
    """The user's own bounds that hold the fit."""
    widened: Sequence[str] = ()
    """The parameters whose default bounds were moved out."""
    negative: Sequence[str] = ()
    """Those that were let go below 0, although their first guesses were positive."""
    at_zero: Sequence[str] = ()
    """Those that the data would take below 0, though not clearly."""

    @classmethod
    def read(cls, context: Context, curve: int) -> "Fit":
        fits, best = context.row(curve, "fit"), estimate(context, curve)
        values = best.problem.values(best.x)
        declared, plain = context.problem(curve), fitted_problem(context, curve)
        moved = [
            (before, after)
            for before, after in zip(declared.free, best.problem.free, strict=True)
            if before.widest and (before.lower, before.upper) != (after.lower, after.upper)
        ]
        pooled = context.study.origin(context.curves[curve]).pooled
        free = {p.name: p for p in best.problem.free}
        holding = holding_bounds(best.problem, best.x)
        likeliest = plain.coordinates(fits["likeliest"].values)
        if best.beat_the_fits:
            likeliest = polish(plain, best.x)
        aicc, bic = criteria_of(plain, likeliest)
        return cls(
            nll=float(best.problem.nll(values)),
            parameters=values,
            fixed=[p.name for p in best.problem.parameters if p.fixed],
            starts=int(np.sum(fits["status"].values != "")),
            reached=0 if best.beat_the_fits else fits["reached"].item(),
            confirmed=fits["confirmed"].item() and not best.beat_the_fits,
            evaluations=fits["search_evaluations"].item(),
            misfit=unlike_subjects(best.problem, best.x, pooled) + misfit(best.problem, best.x),
            aicc=aicc,
            bic=bic,
            held=[bound for bound in holding if free[bound.parameter].own_bounds],
            widened=[after.name for before, after in moved if before.scale == after.scale],
            negative=[after.name for before, after in moved if before.scale != after.scale],
            at_zero=[
                bound.parameter
                for bound in holding
                if bound.side == "lower" and free[bound.parameter].either_sign
            ],
        )

    def signs_of_misfit(self) -> Sequence[str]:
        return self.misfit

    def in_doubt(self) -> bool:
        return not self.confirmed or bool(self.held)
