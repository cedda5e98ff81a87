"""How often intervals hold the truth when the data are percentages, and no `noise` is given.

python benchmarks/percentages.py [--repeats 300]
"""

import argparse

import numpy as np
import pandas as pd

import identiflow

RATE, HALF = 0.25, 1.5
CHASE, DOSE_RESPONSE = ("100*exp(-k*x)", {"k": 1}), ("100/(1 + (k/x)^h)", {"k": 1, "h": 1})
DOSES = np.repeat(np.geomspace(0.03, 60, 7), 2)
SHARES = 1 / (1 + (HALF / DOSES) ** 1.2)


def chase(rng: np.random.Generator, times: list[float], replicates: int) -> tuple:
    x = np.repeat(times, replicates).reshape(-1, replicates)
    y = np.exp(-RATE * x + 0.1 * rng.normal(size=x.shape))
    return CHASE, x.ravel(), (100 * (y / y[0])).ravel(), RATE


CASES = {
    "a chase of 8 times, divided by the first": lambda rng: chase(
        rng, [0, 1, 2, 3, 4, 6, 8, 10], 1
    ),
    "three chases of 5 times, each so divided": lambda rng: chase(rng, [0, 1, 2, 4, 8], 3),
    "14 shares of 20": lambda rng: (DOSE_RESPONSE, DOSES, 5 * rng.binomial(20, SHARES), HALF),
    "14 shares of 47": lambda rng: (DOSE_RESPONSE, DOSES, rng.binomial(47, SHARES) / 0.47, HALF),
}


def covered(model: tuple, x: np.ndarray, y: np.ndarray, truth: float) -> bool:
    study = {
        "model": {"type": "formula", "variable": "x", "outputs": {"y": model[0]}},
        "parameters": model[1],
        "data": {"file": pd.DataFrame({"x": x, "y": y.round(6)})},
        "analyses": ["profile"],
        "fit": {"starts": 4},
        "profile": {"parameters": ["k"], "points": 3},
    }
    found = identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary["profile"]["k"]
    return bool((found["lower"] or 0) <= truth <= (found["upper"] or np.inf))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=300)
    repeats = parser.parse_args().repeats
    for name, case in CASES.items():
        share = np.mean([covered(*case(np.random.default_rng(1000 + i))) for i in range(repeats)])
        print(f"{name}, {repeats} repeats: {share:.1%} covered", flush=True)


if __name__ == "__main__":
    main()
