"""The Fisher matrix at the estimate."""

from dataclasses import asdict

from identiflow.analyses.estimate import estimate
from identiflow.engine.context import Context
from identiflow.engine.step import Layout, Record, Step, Task, Variable, curve_layout
from identiflow.methods.fisher import fisher

VARIABLES = {
    "rank": Variable("rank to numerical accuracy; -1 if the sensitivities failed", kind=int),
    "practical_rank": Variable("directions that the data pin to better than 100%", kind=int),
    "rank_uncertain": Variable("whether numerical error could have changed the rank", kind=bool),
    "determinant": Variable("determinant, with unit-norm columns"),
    "eigenvalues": Variable("eigenvalues, with unit-norm columns, ascending", ("mode",)),
    "matrix": Variable("Fisher matrix, with unit-norm columns", ("parameter", "other")),
    "cv_percent": Variable("Cramér-Rao coefficient of variation", ("parameter",), units="%"),
    "single_cv_percent": Variable("the same with all others held", ("parameter",), units="%"),
}


def _layout(context: Context) -> Layout:
    names = context.problem(0).names
    return curve_layout(context, VARIABLES, {"other": names, "mode": range(len(names))})


def _fisher(context: Context, task: Task) -> Record | None:
    best = estimate(context, task.curve)
    result = fisher(best.problem, best.x)
    return asdict(result) if result else None


STEPS = (Step("fisher_matrix", _layout, _fisher),)
