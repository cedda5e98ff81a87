"""What choosing the noise adds to the CPU time of a small study.

python benchmarks/noise_time.py [--repeats 5]

Each study runs with its default analyses: once with no `noise`, and once with its true noise given.
"""

import argparse
import contextlib
import io
import time

import numpy as np
import pandas as pd

import identiflow

ORAL = {
    "type": "ode",
    "equations": {"gut": "-ka*gut", "blood": "ka*gut - CL/V*blood"},
    "initial": {"gut": 100, "blood": 0},
    "outputs": {"y": "blood/V"},
}
GROWTH = {"type": "formula", "outputs": {"y": "K/(1 + exp(-r*(t - half)))"}}


def oral(rng: np.random.Generator, subjects: int = 1) -> dict:
    times = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])
    curve = 10 * 1.5 / 1.3 * (np.exp(-0.2 * times) - np.exp(-1.5 * times))
    table = {
        "id": np.repeat(np.arange(subjects), len(times)),
        "t": np.tile(times, subjects),
        "y": rng.lognormal(np.log(np.tile(curve, subjects)), 0.15),
    }
    data = {"file": pd.DataFrame(table), "curve": "id"}
    study = {"model": ORAL, "parameters": {"ka": 1, "CL": 1, "V": 10}, "data": data}
    return study | {"noise": {"distribution": "lognormal"}}


def growth(rng: np.random.Generator, distribution: str) -> dict:
    times = np.arange(20.0)
    curve = 200 / (1 + np.exp(-0.4 * (times - 8)))
    values = rng.poisson(curve) if distribution == "poisson" else rng.normal(curve, 5)
    data = {"file": pd.DataFrame({"t": times, "y": values})}
    study = {"model": GROWTH, "parameters": {"K": 100, "r": 1, "half": 5}, "data": data}
    return study | {"noise": {"distribution": distribution}}


STUDIES = {
    "a drug's ODEs, log-normal": oral,
    "the same for six subjects": lambda rng: oral(rng, 6),
    "a growth formula, normal": lambda rng: growth(rng, "normal"),
    "a growth formula, Poisson": lambda rng: growth(rng, "poisson"),
}


def seconds(study: dict) -> float:
    began = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()):
        assert identiflow.run({"studies": {"s": study}})["s"].summary
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    for make in (oral, STUDIES["a growth formula, Poisson"]):  # loads the libraries and the solver
        seconds(make(np.random.default_rng(0)) | {"noise": None, "analyses": []})
    for name, make in STUDIES.items():
        studies = [make(np.random.default_rng(seed)) for seed in range(repeats)]
        given, chosen = np.array([(seconds(s), seconds(s | {"noise": None})) for s in studies]).T
        print(
            f"{name}: {given.mean():.2f} s given, {chosen.mean():.2f} s chosen, "
            f"ratio {chosen.sum() / given.sum():.2f}, at worst {(chosen / given).max():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
