"""How often the bands of `predict` cover the truth and a new measurement, and what they cost.

An epidemic is counted for 20 days, until a little before its peak, and forecast to day 40. A drug's
level is measured where four rates and a volume leave one direction free. Noise is estimated.
Boehm's limits are checked against SciPy's SLSQP, which maximises each within the threshold.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.optimize import minimize

import identiflow
from identiflow.analyses.rebuilding import with_good_fits
from identiflow.api import StudyResults
from identiflow.methods.profile.axis import THRESHOLD
from identiflow.problem.prediction import TrueCurve
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Quantity
from identiflow.problem.rebuild import Condition
from stages import run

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
    results, seconds = run(study)
    print(
        f"profiles {seconds['profile']:.1f} s, both bands {seconds['predict']:.1f} s of CPU: ",
        end="",
    )
    print(f"{seconds['predict'] / seconds['profile']:.2f} times")
    shares = beyond(results)
    print(
        f"SLSQP ends from {min(shares):+.2%} to {max(shares):+.2%} of the band's width beyond its "
        f"{len(shares)} limits, and within 0.1% at {np.sum(np.abs(shares) < 1e-3)}"
    )


def constrained(
    problem: Problem, quantity: Quantity, scale: float, level: float, start: np.ndarray
) -> float:
    """The most of `scale` times the quantity at any point that SLSQP meets under the level."""
    met = [-np.inf]

    def room(x: np.ndarray) -> float:
        if (left := level - problem.objective(x)) > -1e-3:
            met.append(scale * problem.derive(quantity, x)[0])
        return left

    minimize(
        lambda x: tuple(-scale * part for part in problem.derive(quantity, x)),
        start,
        jac=True,
        method="SLSQP",
        bounds=np.c_[problem.lower, problem.upper],
        constraints={"type": "ineq", "fun": room, "jac": lambda x: -problem.linearise(x).gradient},
    )
    return max(met)


def beyond(results: StudyResults) -> list[float]:
    """For each limit, from the estimate, the outermost good fit and a random one."""
    model, shares, rng = with_good_fits(results.context, 0), [], np.random.default_rng(1)
    known, ends = model.known, model.known.fits.ends
    for condition, output, _ in model.rebuilder.measured(model.curve):
        band = results.summary["predict"][output]
        outputs = [(output, np.array(band["times"]))]
        curve = TrueCurve(model.rebuilder.predicted(model.curve, outputs, Condition(condition)))
        for i, values in enumerate(curve.at(known.problem, ends).T):
            for side, limit in (-1, band["lower"][i]), (1, band["upper"][i]):
                scale, level = side / (band["upper"][i] - band["lower"][i]), known.floor + THRESHOLD
                starts = known.best, ends[np.argmax(side * values)], rng.choice(ends)
                each = (
                    constrained(known.problem, curve.quantity(i), scale, level, x) for x in starts
                )
                shares.append(max(each) - scale * limit)
    return shares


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
