"""Whether the experiment that `design` advises gives the interval that it promised.

The present data are simulated without noise, as for a plan, and with it, so that the truth is
unknown to the analysis. The advised experiment is simulated with noise at the true values, added to
those, and fitted and profiled afresh. Random designs of the same size are profiled without noise.
The last column is the share of a default run, in one warm process, that the quick advice takes.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from identiflow.analyses.design.candidates import planned
from identiflow.analyses.design.settings import Candidate
from identiflow.analyses.rebuilding import known, rebuilder
from identiflow.config.study import StudySettings
from identiflow.engine.context import Context
from identiflow.engine.planner import plan_study
from identiflow.engine.runner import run_stage
from identiflow.engine.store import Store
from identiflow.engine.studies import Built
from identiflow.methods.fit import fit
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.build import build
from identiflow.problem.problem import Problem
from identiflow.report.write import Report

ORAL = {
    "type": "ode",
    "equations": {"gut": "-ka*gut", "blood": "ka*gut - CL/V*blood"},
    "initial": {"gut": 100, "blood": 0},
    "outputs": {"conc": "blood/V"},
}
SIR = {
    "type": "ode",
    "equations": {"S": "-b*S*I/10000", "I": "b*S*I/10000 - g*I"},
    "initial": {"S": 10000, "I": 10},
    "outputs": {"y": "I"},
}
SET_2 = {
    "type": "frap",
    "bleach": {"shape": "square", "size": 10},
    "postbleach": {"alpha": 1.25, "r_x": 5.64, "r_y": 3.27},
    "domain": 100,
}
RATE = {"bounds": [1e-8, 100]}
LOGNORMAL = {"distribution": "lognormal", "sigma": 0.1}


def formula(text: str, variable: str = "t") -> dict:
    return {"type": "formula", "variable": variable, "outputs": {"y": text}}


# The quantity, the model, the true parameters, the present times, and the noise.
CASES = {
    "absorption": (
        "ka", ORAL, {"ka": {"value": 2, "bounds": [0.4, 1000]}, "CL": 2, "V": 10},
        [2, 4, 6, 8, 12, 24], LOGNORMAL,
    ),
    "epidemic": ("g", SIR, {"b": 0.5, "g": 0.2}, list(range(1, 15)), LOGNORMAL),
    "saturation": (
        "K", formula("top*dose/(K + dose)", "dose"), {"top": 10, "K": 8},
        [0.1, 0.2, 0.5, 1, 1.5, 2], {"sigma": 0.2},
    ),
    "logistic": (
        "K", formula("K/(1 + (K/y0 - 1)*exp(-r*t))"), {"K": 100, "y0": 1, "r": 0.5},
        list(range(7)), LOGNORMAL,
    ),
    "set2": (
        "D", SET_2,
        {
            "D": {"value": 1, "bounds": [1e-3, 100]},
            "beta1": {"value": 1e-3, **RATE},
            "beta2": {"value": 1e-4, **RATE},
            "p": {"value": 0.25, "fixed": True},
            "C0": {"value": 0.75, "fixed": True},
        },
        {"stop": 500, "step": 5}, {"relative_to_mean": 0.1},
    ),
}  # fmt: skip


def run(study: dict) -> tuple[Context, dict[str, float]]:
    """The study's last context, and the CPU time of each stage."""
    settings = StudySettings.model_validate(study)
    built, store, seconds = build("s", settings, 1), Store(), {}
    plans = plan_study("s", settings, 1, lambda _: Built.plain(built))
    for stage in (stage for stage, plan in plans.stages.items() if plan.steps):
        began = time.process_time()
        run_stage(Context(plans, stage, built, store), 1)
        seconds[stage] = time.process_time() - began
    return Context(plans, "report", built, store), seconds


def log_width(problem: Problem, name: str, start: np.ndarray) -> float:
    """Of the full profiler's interval."""
    found = profile(Axis(problem, name), fit(problem, start).x)
    closed = found.lower.state == found.upper.state == "closed"
    return found.upper.point.position - found.lower.point.position if closed else np.inf


def with_noise(problem: Problem, first: int, rng: np.random.Generator) -> Problem:
    """The experiments from the `first` on get noise."""

    def drawn(series):
        noise, scores = series.noise, rng.normal(size=len(series.times))
        spread = noise.spread(series.observed, {})
        return replace(series, observed=noise.family.quantile(series.observed, spread, scores))

    new = [replace(e, series=tuple(map(drawn, e.series))) for e in problem.experiments[first:]]
    return problem.over([*problem.experiments[:first], *new])


def random_design(advised: list[dict], times: np.ndarray, rng: np.random.Generator) -> dict:
    """As many samples, or another record of as many frames, within what the analysis may try."""
    if "times" in advised[0] and len(advised[0]["times"]) < len(times):
        low, high = times[times > 0][0] / 10, 3 * times[-1]
        return {
            "times": np.exp(rng.uniform(*np.log([low, high]), len(advised[0]["times"]))).tolist()
        }
    size, longer = 10 * 2 ** rng.uniform(-1, 1), 3 ** rng.uniform(-1, 1)
    return {
        "times": (times * longer).tolist(),
        "condition": {"bleach": {"shape": "square", "size": size}},
    }


def check(case: str, noisy: bool, repeats: int, designs: int) -> None:
    name, model, parameters, times, noise = CASES[case]
    data = {"times": times, "add_noise": noisy}
    study = {"model": model, "parameters": parameters, "data": data, "noise": noise}
    context = run(study | {"analyses": ["design"], "design": {"for": name}})[0]
    summary, rng = Report(context).summary, np.random.default_rng(1)
    advised = summary["best_samples"] or summary["design"][0]
    good, again, curve = known(context, 0), rebuilder(context), context.curves[0]

    def done(parts: list[dict]) -> tuple[Problem, np.ndarray]:
        new = planned(again, curve, good, [Candidate.model_validate(part) for part in parts])
        return new.done(good.problem.start), new.lifted(good.problem.start)

    problem, start = done(advised["experiment"])
    first = 0 if advised["experiment"][0].get("instead") else len(good.problem.experiments)
    widths = [log_width(with_noise(problem, first, rng), name, start) for _ in range(repeats)]
    promised, own = np.log(advised["fold_range"][name] or np.inf), log_width(problem, name, start)
    measured, beaten = again.measured(curve)[0].times, 0
    for _ in range(designs):
        other, start = done([random_design(advised["experiment"], measured, rng)])
        beaten += own <= log_width(other, name, start)
    seconds = run(study)[1]
    share = seconds["advice"] / (sum(seconds.values()) - seconds["advice"])
    print(
        f"{case}{', noisy' * noisy}: {advised['name']}; "
        f"{name} promised {np.exp(promised):.3g}-fold, median "
        f"{np.exp(np.median(widths)):.3g}-fold ({np.median(widths) / promised - 1:+.0%} in log "
        f"width); as good as {beaten / designs:.0%} of random designs; advice {share:.0%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--designs", type=int, default=200)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    with np.errstate(all="ignore"):
        for case in arguments.cases:
            for noisy in (False, True):
                check(case, noisy, arguments.repeats, arguments.designs)


if __name__ == "__main__":
    main()
