"""Which rivals of the study's kinetics fit one curve as well."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.frap.rivals import FAR_BETTER, MOTION, RIVALS, claim
from identiflow.frap.study import frap_study
from identiflow.report.result import Result, known


@dataclass(frozen=True)
class RivalFit:
    behind: float
    """How much lower its log-likelihood is than that of the study's own kinetics."""
    fits: bool
    limits: dict[str, list[float | None]]
    """If it fits as well, its 95% limits of D and of any velocity."""


@dataclass(frozen=True)
class Rivals(Result):
    kinetics: str
    """The study's own."""
    established: bool
    """Whether every rival fits clearly worse."""
    models: dict[str, RivalFit]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Rivals":
        stored, models = record_of(context.row(curve, "rivals"), ("behind", "fits", "motion")), {}
        for name, behind, fits, motion in zip(RIVALS, *stored.values(), strict=True):
            limits = {n: [*map(known, ends)] for n, ends in zip(MOTION, motion, strict=True)}
            if math.isfinite(behind):
                shown = {n: ends for n, ends in limits.items() if any(ends)}
                models[name] = RivalFit(float(behind), bool(fits), shown)
        kinetics = frap_study(context.study).setup.model.kinetics
        return cls(kinetics, not any(model.fits for model in models.values()), models)

    @property
    def standing(self) -> list[str]:
        """The rivals that fit as well, from the simplest on."""
        return [name for name, model in self.models.items() if model.fits]

    @property
    def winner(self) -> str | None:
        """A rival that fits far better than the study's kinetics and than the other rivals."""
        order = sorted(self.models, key=lambda name: self.models[name].behind)
        others = min([0.0, *(self.models[name].behind for name in order[1:])])
        return order[0] if order and self.models[order[0]].behind < others - FAR_BETTER else None

    def challenged(self) -> bool:
        return not self.established

    def signs_of_misfit(self) -> Sequence[str]:
        if not self.winner:
            return ()
        words = RIVALS[self.winner]
        return [f"{claim(self.kinetics)} is not established: {words} fits far better."]


@dataclass(frozen=True)
class Overall(Result):
    """A rival that is a little better for each of many curves is far better for the study."""

    signs: list[str]

    @classmethod
    def read(cls, context: Context) -> "Overall":
        behind = context.read("rivals")["behind"].sum("curve")
        if len(context.curves) == 1 or behind.min() > -FAR_BETTER:
            return cls([])
        what = claim(frap_study(context.study).setup.model.kinetics)
        words = RIVALS[behind.idxmin().item()]
        return cls([f"{what} is not established: {words} fits the curves as a whole far better."])

    def summary(self, stage: str) -> dict[str, Any]:
        return {}

    def signs_of_misfit(self) -> Sequence[str]:
        return self.signs
