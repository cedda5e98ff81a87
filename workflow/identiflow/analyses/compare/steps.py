"""Each variant of the model, fitted to each curve by maximum likelihood."""

from typing import Any

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.engine.context import Context
from identiflow.engine.step import Layout, Record, Step, Task, Variable, per_parameter
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import fit_from_sweep, polish
from identiflow.methods.selection import criteria

STARTS, SWEEP = 2, 256
"""For a variant whose effort is 1."""

VARIABLES = {
    "nll": Variable("negative log-likelihood at its least", ("model",)),
    "free": Variable("free parameters, those of the noise included", ("model",), int),
    "aicc": Variable("Akaike's criterion, corrected for few points", ("model",)),
    "bic": Variable("Bayesian information criterion", ("model",)),
    "misfit": Variable("whether the residuals do not look like noise", ("model",), bool),
    "estimate": per_parameter("the best fit; NaN for a parameter that the model lacks", "model"),
}


def _layout(context: Context) -> Layout:
    variants = context.study.variants
    problems = [*filter(None, (variant.problem(0) for variant in variants))] or [context.problem(0)]
    units = {p.name: p.unit for problem in reversed(problems) for p in problem.free}
    return Layout(
        {"curve": context.curves},
        VARIABLES,
        {"model": [variant.name for variant in variants] or [""], "parameter": list(units)},
        {"parameter_unit": ("parameter", list(units.values()))},
    )


def _fit_all(context: Context, task: Task) -> Record:
    study, own = context.study, estimate(context, task.curve)
    names, count = context.layout("compare_fits").coords["parameter"], len(study.variants)
    record: dict[str, Any] = {name: np.full(count, np.nan) for name in VARIABLES}
    record |= {"free": [-1] * count, "misfit": [False] * count}
    record["estimate"] = np.full((count, len(names)), np.nan)
    families, fits = {v.name: v.family for v in study.variants}, list[dict[str, float]]()
    for i, variant in enumerate(study.variants):
        if not (problem := variant.problem(task.curve)):
            continue
        known = fits[-2:]
        if variant.family == families.get(study.own_variant or ""):
            known.append(own.problem.values(own.x))
        guesses = [x for values in known for x in variant.guesses(task.curve, problem, values)]
        effort = variant.effort * STARTS, variant.effort * SWEEP
        ends, objectives = fit_from_sweep(problem, guesses, task.rng, *effort)
        best = polish(problem, ends[np.argmin(objectives)])
        fits.append(problem.values(problem.relabel(best)))
        nll, free = float(problem.objective(best)), len(problem.free)
        record["nll"][i], record["free"][i] = nll, free
        record["aicc"][i], record["bic"][i] = criteria(nll, free, len(problem.observed))
        record["misfit"][i] = bool(misfit(problem, best))
        record["estimate"][i] = [fits[-1].get(name, np.nan) for name in names]
    return record


STEPS = (Step("compare_fits", _layout, _fit_all),)
