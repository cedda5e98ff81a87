"""Markov chains, each a task of its own, and the posterior that they make together."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from identiflow.analyses.estimate import estimate, fitted_problem
from identiflow.analyses.mcmc.settings import McmcSettings
from identiflow.engine.context import Context
from identiflow.engine.step import (
    SIDES,
    Layout,
    Record,
    Step,
    Task,
    Variable,
    curve_layout,
    per_parameter,
    record_of,
)
from identiflow.errors import InputError, suggestion
from identiflow.methods.mcmc.chain import sample
from identiflow.methods.mcmc.diagnostics import confinement, convergence
from identiflow.methods.mcmc.priors import Posterior
from identiflow.problem.priors import Prior

MAX_NUMBERS = 200_000_000
"""In all the draws of a study, which the last step holds in memory."""

STATISTICS = {
    "mean": per_parameter("posterior mean"),
    "sd": per_parameter("posterior standard deviation"),
    "median": per_parameter("posterior median"),
    "lower": per_parameter("2.5% quantile"),
    "upper": per_parameter("97.5% quantile"),
    "rhat": Variable("rank-normalised split R-hat", ("parameter",)),
    "ess": Variable("effective sample size of the bulk", ("parameter",)),
    "ess_tail": Variable("effective sample size of those two quantiles", ("parameter",)),
    "geweke": Variable("p-value of Geweke's test", ("parameter", "chain")),
    "converged": Variable("R-hat < 1.01 and ESS > 400", ("parameter",), bool),
}


def _chain_variables(*dims: str) -> dict[str, Variable]:
    return {
        "draws": per_parameter("the chain", *dims, "draw"),
        "lp": Variable("log posterior density on the parameters' scales", (*dims, "draw")),
        "start": per_parameter("where the chain's warm-up started", *dims),
        "independence_acceptance": Variable("share of independence proposals accepted", dims),
        "dram_acceptance": Variable("share of DRAM's first stages accepted", dims),
        "thinning": Variable("iterations for each draw", dims, int),
        "evaluations": Variable("points at which the density was computed", dims, int),
    }


def _priors(context: Context) -> dict[str, Prior]:
    free, priors = {p.name: p for p in context.problem(0).free}, {}
    for name, given in context.settings(McmcSettings).priors.items():
        if name not in free:
            hint = suggestion(name, list(free))
            raise InputError(f"mcmc.priors: '{name}' is not a free parameter; {hint}")
        if given.median is None:
            priors[name] = Prior("normal", given.mean or 0.0, given.sd)
        elif free[name].lower < 0:
            raise InputError(f"mcmc.priors: a lognormal prior needs '{name}' to be positive")
        else:
            priors[name] = Prior("normal", math.log(given.median), given.sd, True, jacobian=True)
    return priors


def _posterior(context: Context, curve: int) -> Posterior:
    """Without the REML term: a chain integrates over what a fit absorbs, which has its effect."""
    paper = context.settings(McmcSettings).prior == "paper"
    around = estimate(context, curve).x if paper else None
    problem, priors = fitted_problem(context, curve), _priors(context)
    for before, after in zip(context.problem(curve).free, problem.free, strict=True):
        if before.name in priors and before.label != after.label:
            raise InputError(
                f"mcmc.priors: the data chose noise in which '{after.name}' is the {after.label}; "
                "give the `noise` that your prior is meant for"
            )
    return Posterior.of(problem, priors, around)


def _chains_layout(context: Context) -> Layout:
    settings = context.settings(McmcSettings)
    _priors(context)
    columns = len(context.problem(0).free) + 1
    if (
        size := len(context.curves) * settings.chains * settings.iterations * columns
    ) > MAX_NUMBERS:
        raise InputError(
            f"the chains would hold {size:,} numbers, and the limit is {MAX_NUMBERS:,}; lower "
            "mcmc.chains or mcmc.iterations"
        )
    return curve_layout(context, _chain_variables(), chain=range(settings.chains))


def _chain(context: Context, task: Task) -> Record | None:
    posterior, best = _posterior(context, task.curve), estimate(context, task.curve)
    fits, iterations = (
        np.vstack([best.x, best.alternatives]),
        context.settings(McmcSettings).iterations,
    )
    if not (chain := sample(posterior, fits, iterations, task.rng, task.checkpoint)):
        return None
    return {
        "draws": posterior.problem.natural(chain.x),
        "lp": chain.log_density,
        "start": posterior.problem.natural(chain.start),
        "independence_acceptance": chain.leaps,
        "dram_acceptance": chain.acceptance,
        "thinning": chain.thinning,
        "evaluations": chain.evaluations,
    }


def _layout(context: Context) -> Layout:
    settings = context.settings(McmcSettings)
    variables = _chain_variables("chain") | STATISTICS
    variables["bounds"] = per_parameter("the ends of the prior", "side")
    variables["confined_by"] = Variable(
        "parameters whose bounds, not the data, end the posterior", ("parameter", "side"), str
    )
    coords = {"chain": range(settings.chains), "draw": range(settings.iterations), "side": SIDES}
    return curve_layout(context, variables, coords)


def _diagnose(context: Context, task: Task) -> Record | None:
    chains, problem = (
        context.row(task.curve, "mcmc", "mcmc_chains"),
        _posterior(context, task.curve).problem,
    )
    record = record_of(chains, _chain_variables())
    if not np.isfinite(record["draws"]).all():
        return None
    x = problem.coordinates(record["draws"])
    checks = [asdict(convergence(x[..., i])) for i in range(len(problem.free))]
    pooled = record["draws"].reshape(-1, len(problem.free))
    lower, median, upper = np.quantile(pooled, [0.025, 0.5, 0.975], axis=0)
    holders = confinement(x.reshape(pooled.shape), problem.lower, problem.upper)
    return {
        **record,
        **{name: [check[name] for check in checks] for name in checks[0]},
        "mean": pooled.mean(axis=0),
        "sd": pooled.std(axis=0, ddof=1),
        "median": median,
        "lower": lower,
        "upper": upper,
        "bounds": np.array([(p.lower, p.upper) for p in problem.free]).T,
        "confined_by": [
            [", ".join(problem.names[j] for j in by) for by in sides] for sides in holders
        ],
    }


def variable_name(parameter: str) -> str:
    """A parameter's name in the `posterior` group, where the dimensions' names are taken."""
    taken = parameter.rstrip("_") in ("chain", "draw", "curve")
    return parameter.replace("/", "_") + "_" * taken


def _publish(context: Context, dataset: Any) -> Any:
    """ArviZ's layout, with the diagnostics as one more group."""
    import xarray

    posterior = xarray.Dataset()
    for i, parameter in enumerate(context.problem(0).free):
        draws = dataset["draws"].isel(parameter=i, drop=True).transpose("chain", "draw", "curve")
        stuck = dataset["curve"].values[~dataset["converged"].values[:, i]]
        draws.attrs = {
            "long_name": parameter.label or parameter.name,
            "units": parameter.unit or "1",
            "convergence": f"not converged: {', '.join(stuck)}" if len(stuck) else "converged",
        }
        posterior[variable_name(parameter.name)] = draws
    return xarray.DataTree.from_dict(
        {
            "posterior": posterior,
            "sample_stats": dataset[["lp"]].transpose("chain", "draw", "curve"),
            "diagnostics": dataset.drop_dims("draw"),
        }
    )


STEPS = (
    Step(
        "mcmc_chains",
        _chains_layout,
        _chain,
        calls=lambda c: 2 * c.settings(McmcSettings).iterations,
    ),
    Step("mcmc_posterior", _layout, _diagnose, _publish),
)
