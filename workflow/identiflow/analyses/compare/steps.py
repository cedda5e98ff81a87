"""Diffusion, one site and two sites, with and without an immobile fraction, by AICc and BIC.

All are fitted by maximum likelihood to the same data, which include the pre-bleach frames.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from identiflow.analyses.estimate import estimate
from identiflow.arrays import Array
from identiflow.engine.context import Context
from identiflow.engine.step import Layout, Record, Step, Task, Variable, per_parameter
from identiflow.frap.problems import kinetic_problem
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.methods.adequacy import misfit
from identiflow.methods.selection import best_fit, criteria, rank
from identiflow.problem.problem import Problem
from identiflow.problem.study import frap_study


class Candidate(NamedTuple):
    kinetics: str
    immobile: bool

    @property
    def name(self) -> str:
        return self.kinetics + "+immobile" * self.immobile

    @property
    def sites(self) -> int:
        return len(KINETICS[self.kinetics].sites)


CANDIDATES = [Candidate(kinetics, immobile) for kinetics in KINETICS for immobile in (False, True)]
"""Each contains those before it, since an immobile fraction is a site that never exchanges."""
STARTS, SWEEP = 2, 256
"""For pure diffusion. Each site adds as many again."""

VARIABLES = {
    "nll": Variable("negative log-likelihood at its least", ("model",)),
    "free": Variable("free parameters, those of the noise included", ("model",), int),
    "aicc": Variable("Akaike's criterion, corrected for few points", ("model",)),
    "bic": Variable("Bayesian information criterion", ("model",)),
    "misfit": Variable("whether the residuals do not look like noise", ("model",), bool),
    "estimate": per_parameter("the best fit; NaN for a parameter that the model lacks", "model"),
}


def problem_of(context: Context, curve: int, candidate: Candidate) -> Problem:
    study = frap_study(context.study)
    return kinetic_problem(study.setup, study.curves[curve], *candidate, prebleach=True)


def _layout(context: Context) -> Layout:
    sized = frap_study(context.study).setup.sized
    free = (problem_of(context, 0, CANDIDATES[-1]) if sized else context.problem(0)).free
    return Layout(
        {"curve": context.curves},
        VARIABLES,
        {"model": [c.name for c in CANDIDATES], "parameter": [p.name for p in free]},
        {"parameter_unit": ("parameter", [p.unit for p in free])},
    )


def _guesses(problem: Problem, simpler: Mapping[str, float], span: float) -> list[Array]:
    """A simpler model's fit with all else switched off, so that nesting holds, and then on."""
    values = np.array([simpler.get(p.name, p.value) for p in problem.free])
    off, on = values.copy(), values.copy()
    sites = [site for site in KINETICS["two_sites"].sites if site.binding in problem.names]
    unbinding = {site.unbinding for site in sites}
    for i, p in enumerate(problem.free):
        if p.name not in simpler:
            off[i] = p.upper if p.name in unbinding else p.lower
            on[i] = 0.05 if p.name == "immobile" else (3 if p.name in unbinding else 0.3) / span
    # The last site takes over the simpler model's immobile fraction.
    new = [name for site in sites[-1:] for name in site if name not in simpler]
    last = [problem.names.index(name) for name in new if name in problem.names]
    if len(last) == 2 and "immobile" in simpler and "immobile" not in problem.names:
        held = sum(
            simpler[s.binding] / max(simpler[s.unbinding], 1e-300)
            for s in sites
            if s.binding in simpler
        )
        ratio = (1 + held) * simpler["immobile"] / max(1 - simpler["immobile"], 1e-6)
        if ratio > 1e-6:
            off[last] = np.array([1, ratio]) * problem.free[last[0]].lower / min(ratio, 1)
            on[last] = np.array([1, ratio]) * 0.3 / span
    off, on = np.clip([off, on], *problem.natural(np.array([problem.lower, problem.upper])))
    return [problem.coordinates(v) for v in ([off] if np.array_equal(off, on) else [off, on])]


def _fit_all(context: Context, task: Task) -> Record | None:
    study = frap_study(context.study)
    if not study.setup.sized:
        return None
    curve, own = study.curves[task.curve], estimate(context, task.curve)
    names = problem_of(context, task.curve, CANDIDATES[-1]).names
    record: dict[str, Any] = {name: np.full(len(CANDIDATES), np.nan) for name in VARIABLES}
    record |= {"free": [-1] * len(CANDIDATES), "misfit": [False] * len(CANDIDATES)}
    record["estimate"] = np.full((len(CANDIDATES), len(names)), np.nan)
    fits: dict[int, dict[str, float]] = {}
    for i, candidate in enumerate(CANDIDATES):
        problem = problem_of(context, task.curve, candidate)
        if candidate.immobile and "C0" in problem.names and not curve.prebleach.size:
            continue  # a lower C0 would do just as well
        known = list(fits.values())[-2:]
        if candidate.kinetics == study.setup.model.kinetics:
            known.append(own.problem.values(own.x))
        span = float(curve.times[-1]) or 1.0
        guesses = [x for values in known for x in _guesses(problem, values, span)]
        effort = 1 + candidate.sites
        best = best_fit(problem, guesses, task.rng, effort * STARTS, effort * SWEEP)
        fits[i] = problem.values(problem.relabel(best.x))
        record["nll"][i], record["free"][i] = best.value, len(problem.free)
        scores = criteria(best.value, len(problem.free), len(problem.observed))
        record["aicc"][i], record["bic"][i] = scores
        record["misfit"][i] = bool(misfit(problem, best.x))
        record["estimate"][i] = [fits[i].get(name, np.nan) for name in names]
    return record


def _ranked(context: Context, curves: list[int]) -> dict[str, Any]:
    stored = context.read("compare")
    scores = np.stack([stored["aicc"][curves], stored["bic"][curves]], axis=1)
    ranking = rank(scores)
    models = {
        candidate.name: {
            "nll": stored["nll"][curves, i].sum(),
            "free": stored["free"][curves, i].sum(),
            "aicc": scores[:, 0, i].sum(),
            "bic": scores[:, 1, i].sum(),
            "delta_aicc": ranking.behind[0, i],
            "delta_bic": ranking.behind[1, i],
            "misfits": stored["misfit"][curves, i].sum(),
        }
        for i, candidate in enumerate(CANDIDATES)
        if np.isfinite(stored["nll"][curves, i]).all()
    }
    standing = [c.name for c, stands in zip(CANDIDATES, ranking.contenders, strict=True) if stands]
    setup = frap_study(context.study).setup
    return {
        "models": models,
        "contenders": standing,
        "choice": standing[0] if len(standing) == 1 else None,
        "fitted": Candidate(setup.model.kinetics, setup.model.immobile).name * setup.sized or None,
    }


def summarise(context: Context, curve: int) -> dict[str, Any]:
    return {"compare": _ranked(context, [curve])}


def summarise_study(context: Context) -> dict[str, Any]:
    return {"compare": _ranked(context, list(range(len(context.curves))))}


STEPS = (Step("compare_fits", _layout, _fit_all),)
