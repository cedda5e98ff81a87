"""Each parameter's posterior, and whether its chains converged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from identiflow.analyses.mcmc.steps import STATISTICS
from identiflow.engine.context import Context
from identiflow.engine.step import SIDES
from identiflow.report.result import Result


@dataclass(frozen=True)
class Marginal:
    """Its numbers are NaN if no chain could start."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    rhat: float
    ess: float
    ess_tail: float
    geweke: list[float]
    converged: bool
    confined_by: dict[str, list[str]]
    """For a side, the parameters whose bounds end the posterior there."""


@dataclass(frozen=True)
class Posteriors(Result):
    by_name: dict[str, Marginal]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Posteriors":
        stored, found = context.read("mcmc")["diagnostics"].isel(curve=curve), {}
        columns = {name: stored[name].values.tolist() for name in (*STATISTICS, "confined_by")}
        for i, name in enumerate(context.problem(curve).names):
            own = {key: column[i] for key, column in columns.items()}
            holders = zip(SIDES, own.pop("confined_by"), strict=True)
            found[name] = Marginal(
                **own, confined_by={s: by.split(", ") for s, by in holders if by}
            )
        return cls(found)

    def summary(self, stage: str) -> dict[str, Any]:
        return {stage: self.by_name}

    @property
    def started(self) -> bool:
        return any(np.isfinite(marginal.mean) for marginal in self.by_name.values())

    @property
    def unconverged(self) -> list[str]:
        return [name for name, marginal in self.by_name.items() if not marginal.converged]
