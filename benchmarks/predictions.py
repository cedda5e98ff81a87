"""How often the bands of `predict` cover the truth and a new measurement, and what they cost.

An epidemic is counted for 20 days, until a little before its peak, and forecast to day 40. A drug's
level is measured where four rates and a volume leave one direction free. Noise is estimated.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import identiflow
from identiflow.config.study import StudySettings
from identiflow.engine.context import Context
from identiflow.engine.planner import plan_study
from identiflow.engine.runner import run_stage
from identiflow.engine.store import Store
from identiflow.engine.studies import Built
from identiflow.problem.build import build

NOISE = 0.1


def infected(times: np.ndarray) -> np.ndarray:
    def rates(_: float, y: np.ndarray) -> list[float]:
        return [-0.5 * y[0] * y[1] / 1e4, 0.5 * y[0] * y[1] / 1e4 - 0.2 * y[1]]

    return solve_ivp(rates, (0, times[-1]), [1e4, 10], t_eval=times, rtol=1e-9).y[1]


def level(times: np.ndarray) -> np.ndarray:
    matrix = np.array([[-1.4, 1.0], [0.7, -1.4]])
    return np.array([15 * expm(matrix * t)[0, 0] / 3 for t in times])


CASES = {
    "epidemic": {
        "truth": infected,
        "measured": np.arange(21.0),
        "predicted": np.array([25.0, 40.0]),
        "model": {
            "equations": {"S": "-b*S*I/10000", "I": "b*S*I/10000 - g*I"},
            "initial": {"S": 10000, "I": "I0"},
            "outputs": {"y": "I"},
        },
        "parameters": {"b": 0.6, "g": 0.3, "I0": 5},
    },
    "undetermined": {
        "truth": level,
        "measured": np.linspace(0.1, 5, 20),
        "predicted": np.array([1.0, 7.0]),
        "model": {
            "equations": {"x1": "k12*x2 - (k01 + k21)*x1", "x2": "k21*x1 - (k02 + k12)*x2"},
            "initial": {"x1": 15, "x2": 0},
            "outputs": {"y": "x1/V"},
        },
        "parameters": {"k12": 1, "k21": 1, "k02": 0.5, "k01": 0.5, "V": 2},
    },
}


def covered(case: dict, rng: np.random.Generator) -> Counter:
    measured, predicted = case["measured"], case["predicted"]
    y = case["truth"](measured) * rng.lognormal(0, NOISE, len(measured))
    study = {
        "model": {"type": "ode", **case["model"]},
        "parameters": case["parameters"],
        "data": {"file": pd.DataFrame({"t": measured, "y": y})},
        "noise": {"distribution": "lognormal", "correlation": 0},
        "analyses": ["predict"],
        "sweep": {"points": 32},
        "fit": {"starts": 4},
        "profile": {"points": 5, "parameters": list(case["parameters"])[:1]},
        "predict": {"times": predicted},
    }
    found = identiflow.run({"studies": {"s": study}}, progress=False)["s"]["predict"]
    truth, outcomes = case["truth"](predicted), Counter()
    for prefix, values in (("", truth), ("new_", truth * rng.lognormal(0, NOISE, len(truth)))):
        lower, upper = (found[prefix + side].values.ravel() for side in ("lower", "upper"))
        for at, value, low, high in zip(predicted, values, lower, upper, strict=True):
            label = f"{'a new measurement' if prefix else 'the curve'} at {at:g}"
            outcomes[f"covers {label}"] += not (value < low or value > high)
            outcomes[f"is open for {label}"] += bool(np.isnan(low + high))
    return outcomes


def cost(problem: Path) -> None:
    study = {
        "petab": problem,
        "predict": {"times": np.linspace(5, 240, 20).tolist()},
        "analyses": ["predict"],
    }
    settings = StudySettings.model_validate(study)
    built, store, seconds = build("s", settings, 1), Store(), {}
    plans = plan_study("s", settings, 1, lambda _: Built.plain(built))
    for stage in (stage for stage, plan in plans.stages.items() if plan.steps):
        began = time.process_time()
        run_stage(Context(plans, stage, built, store), 1)
        seconds[stage] = time.process_time() - began
    print(
        f"profiles {seconds['profile']:.1f} s, both bands {seconds['predict']:.1f} s of CPU: ",
        end="",
    )
    print(f"{seconds['predict'] / seconds['profile']:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--boehm", type=Path, help="the YAML file of Boehm's PEtab problem")
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    for name in arguments.cases if arguments.repeats else ():
        rng, total = np.random.default_rng(1), Counter()
        for _ in range(arguments.repeats):
            total.update(covered(CASES[name], rng))
        for label, count in sorted(total.items()):
            print(f"{name}: {label} in {count / arguments.repeats:.1%}", flush=True)
    if arguments.boehm:
        cost(arguments.boehm)


if __name__ == "__main__":
    main()
