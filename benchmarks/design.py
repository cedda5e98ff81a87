"""Whether the experiment that `design` advises gives the interval that it promised.

The present data are simulated without noise, as for a plan, and then many times with it, so that
the truth is unknown to the analysis. The advised experiment is simulated as a study of its own at
the true values, given noise, added to the present data, and fitted and profiled afresh. Random
designs of the same size are profiled without noise.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from identiflow.config.study import StudySettings
from identiflow.methods.fit import conclude, fit
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.build import build
from identiflow.problem.experiment import Experiment
from identiflow.problem.problem import Problem
from stages import run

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
    "clearance": (
        "slow", formula("A*exp(-fast*t) + B*exp(-slow*t)"),
        {
            "A": 10, "B": 3,
            "fast": {"value": 2, "bounds": [1, 100]}, "slow": {"value": 0.1, "bounds": [1e-4, 1]},
        },
        [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4], LOGNORMAL,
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
ESTIMATED = {"clearance": {"distribution": "lognormal", "correlation": 0}}
"""The noise that these cases are told, if their data are noisy. They must estimate its size."""


@dataclass(frozen=True)
class Outcome:
    """Widths are logarithms of fold ranges."""

    advice: str
    promised: float
    least: float
    most: float
    found: float
    beaten: float
    """The share of random designs that do no better."""

    @property
    def miss(self) -> float:
        """An interval that stays open, as was promised, is no miss."""
        return 0.0 if self.found == self.promised else self.found / self.promised - 1


def simulated(study: dict, part: dict, seed: int = 1) -> Problem:
    """A study of this part of a design alone."""
    model = study["model"] | part.get("condition", {})
    data = study["data"]
    if times := part.get("times"):  # Simulated times must differ, so repeats are set apart.
        data = {"times": (np.sort(times) + 1e-9 * np.arange(len(times))).tolist()}
    settings = StudySettings.model_validate(study | {"model": model, "data": data})
    return next(iter(build("s", settings, seed).problems.values()))


def log_width(problem: Problem, name: str, start: np.ndarray) -> float:
    """Of the full profiler's interval."""
    first = fit(problem, start)
    best = conclude(problem, first.x[None], np.array([first.value]))
    found = profile(Axis(problem.restricted(best.likeliest), name), best.x)
    closed = found.lower.state == found.upper.state == "closed"
    return found.upper.point.position - found.lower.point.position if closed else np.inf


def with_noise(experiment: Experiment, rng: np.random.Generator) -> Experiment:
    (series,) = experiment.series
    spread, scores = series.noise.spread(series.observed, {}), rng.normal(size=len(series.times))
    observed = series.noise.family.quantile(series.observed, spread, scores)
    return replace(experiment, series=(replace(series, observed=observed),))


def random_design(advised: dict, times: np.ndarray, rng: np.random.Generator) -> dict:
    """As many samples, or another record of as many frames, within what the analysis may try."""
    if "times" in advised and len(advised["times"]) < len(times):
        low, high = times[times > 0][0] / 10, 3 * times[-1]
        return {"times": np.exp(rng.uniform(*np.log([low, high]), len(advised["times"]))).tolist()}
    size, longer = 10 * 2 ** rng.uniform(-1, 1), 3 ** rng.uniform(-1, 1)
    return {
        "times": (times * longer).tolist(),
        "condition": {"bleach": {"shape": "square", "size": size}},
    }


def trial(case: str, seed: int, repeats: int, designs: int, folder: Path) -> Outcome:
    """With a seed of 0, the present data have no noise."""
    name, model, parameters, times, noise = CASES[case]
    true = {"model": model, "parameters": parameters, "data": {"times": times}, "noise": noise}
    study = true | {"data": {"times": times, "add_noise": bool(seed)}}
    (measured,) = simulated(study, {}, seed).experiments[0].series
    if seed and case in ESTIMATED:
        pd.DataFrame({"t": times, "y": measured.observed}).to_csv(folder / "y.csv", index=False)
        study |= {"data": {"file": folder / "y.csv"}, "noise": ESTIMATED[case]}
    results = run(study | {"analyses": ["design"], "design": {"for": name}}, seed)[0]
    advised = results.summary["best_samples"] or results.summary["design"][0]
    present, rng = results.context.problem(0), np.random.default_rng(seed)
    (part,) = advised["experiment"]

    def width(new: Experiment, instead: bool = False) -> float:
        """The new data are taken to have the same noise as the present ones."""
        series = replace(new.series[0], noise=present.experiments[0].series[0].noise)
        experiments = [*present.experiments[instead:], replace(new, series=(series,))]
        return log_width(Problem(present.parameters, experiments), name, present.start)

    def exact(part: dict) -> Experiment:
        (new,) = simulated(true, part).experiments
        return replace(new, series=(replace(new.series[0], noise=measured.noise),))

    new, instead = exact(part), part.get("instead", False)
    found = np.median([width(with_noise(new, rng), instead) for _ in range(repeats)])
    others = [width(exact(random_design(part, measured.times, rng))) for _ in range(designs)]
    promise = advised["quantities"][name]
    widths = (np.log(promise[key]["fold_range"] or np.inf) for key in ("expected", "best", "worst"))
    return Outcome(
        advised["name"], *widths, found, np.mean(width(new, instead) <= np.array(others))
    )


def told(one: Outcome) -> str:
    promised, least, most, found = np.exp([one.promised, one.least, one.most, one.found])
    return (
        f"{one.advice}; promised {promised:.3g}-fold ({least:.3g} to {most:.3g}), median "
        f"{found:.3g}-fold ({one.miss:+.0%} in log width); as good as "
        f"{one.beaten:.0%} of random designs"
    )


def check(case: str, repeats: int, sets: int, folder: Path) -> None:
    print(f"{case}, noiseless: {told(trial(case, 0, repeats, repeats, folder))}", flush=True)
    each = []
    for seed in range(1, sets + 1):
        each.append(trial(case, seed, repeats // 10 | 1, repeats // 10, folder))
        print(f"  noisy set {seed}: {told(each[-1])}", flush=True)
    misses = np.array([one.miss for one in each])
    inside = [one.least <= one.found <= one.most for one in each]
    print(
        f"{case}, {sets} noisy sets: median miss {np.median(misses):+.0%}; within 25% in "
        f"{np.sum(abs(misses) <= 0.25)}, and that or within the stated range in "
        f"{np.sum((abs(misses) <= 0.25) | inside)}; as good as "
        f"{np.mean([one.beaten for one in each]):.0%} of random designs",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200, help="a tenth for each noisy set")
    parser.add_argument("--sets", type=int, default=20, help="of noisy present data")
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    with np.errstate(all="ignore"), tempfile.TemporaryDirectory() as folder:
        for case in arguments.cases:
            check(case, arguments.repeats, arguments.sets, Path(folder))


if __name__ == "__main__":
    main()
