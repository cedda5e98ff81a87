"""The ranks, eigenvalues and coefficients of variation."""

from dataclasses import dataclass

from identiflow.engine.context import Context
from identiflow.report.result import Result


@dataclass(frozen=True)
class Fisher(Result):
    rank: int | None
    """None if the sensitivities failed."""
    practical_rank: int | None
    rank_uncertain: bool
    determinant: float
    eigenvalues: list[float]
    cv_percent: dict[str, float]
    single_cv_percent: dict[str, float]

    @classmethod
    def read(cls, context: Context, curve: int) -> "Fisher":
        stored, names = context.row(curve, "fisher"), context.problem(curve).names
        found = {name: stored[name].values.tolist() for name in cls.__annotations__}
        for name in ("cv_percent", "single_cv_percent"):
            found[name] = dict(zip(names, found[name], strict=True))
        if found["rank"] < 0:
            found |= {"rank": None, "practical_rank": None, "rank_uncertain": True}
        return cls(**found)
