"""Which variants of the model the data leave standing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from identiflow.arrays import Mask
from identiflow.engine.context import Context
from identiflow.engine.step import record_of
from identiflow.methods.selection import rank
from identiflow.problem.study import Variant
from identiflow.report.result import Result


@dataclass(frozen=True)
class Scores:
    """Each is summed over the curves."""

    nll: float
    free: int
    aicc: float
    bic: float
    misfits: int
    delta_aicc: float
    delta_bic: float


@dataclass(frozen=True)
class Comparison(Result):
    models: dict[str, Scores]
    contenders: list[str]
    choice: str | None
    fitted: str | None
    """The study's own model."""
    disfavoured: bool
    """Whether the comparison rules that out."""
    curves: int = 1
    """How many it sums over."""
    unconfirmed: Sequence[str] = ()
    """The models whose searches did not agree, and which may fit better than they seem to."""

    @classmethod
    def read(cls, context: Context, curve: int | None = None) -> "Comparison":
        """For one curve, or else for all together."""
        study, curves = context.study, slice(None) if curve is None else [curve]
        stored = record_of(context.read("compare"), ("nll", "free", "aicc", "bic", "misfit"))
        ranking = rank(
            np.stack([stored["aicc"][curves], stored["bic"][curves]], axis=1),
            _extends(study.variants),
        )
        confirmed = context.read("compare")["confirmed"].values[curves].min(axis=0)
        rows = zip(*(v[curves].sum(axis=0) for v in stored.values()), *ranking.behind, strict=True)
        scores = {v.name: Scores(*row) for v, row in zip(study.variants, rows, strict=False)}
        standing = [
            v for v, stands in zip(study.variants, ranking.contenders, strict=False) if stands
        ]
        own = next((v for v in study.variants if v.name == study.own_variant), None)
        return cls(
            {name: score for name, score in scores.items() if np.isfinite(score.nll)},
            [variant.name for variant in standing],
            standing[0].name if len(standing) == 1 else None,
            study.own_variant,
            bool(own and standing and not any(_can_do(own, variant) for variant in standing)),
            len(context.curves) if curve is None else 1,
            [v.name for v, sure in zip(study.variants, confirmed, strict=False) if not sure],
        )

    def signs_of_misfit(self) -> Sequence[str]:
        missed = [4 * self.models[name].misfits > self.curves for name in self.contenders]
        if not (self.fitted and missed and all(missed)):
            return ()
        what = "the curve" if self.curves == 1 else "many of the curves"
        return [f"Even the best of the compared models misses {what}."]

    def in_doubt(self) -> bool:
        return self.disfavoured


def _can_do(own: Variant, other: Variant) -> bool:
    """If so, the study's intervals hold although the other is preferred, and are merely wider."""
    return own.family == other.family or (own.whole and own.extends(other))


def _extends(variants: Sequence[Variant]) -> Mask:
    """Which variant (row) extends which (column). With none, the dataset has one empty slot."""
    extends = np.zeros((len(variants) or 1,) * 2, dtype=bool)
    for earlier, later in combinations(range(len(variants)), 2):
        extends[later, earlier] = variants[later].extends(variants[earlier])
    return extends
