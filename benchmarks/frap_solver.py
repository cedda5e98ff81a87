"""CPU time of the FRAP solver, beside the paper's ETDRK4 scheme in the same run."""

import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from identiflow import load_problem
from identiflow.frap.solver.geometry import Circle, Rectangle, SharpEdge, SoftEdge
from identiflow.frap.solver.model import FrapModel

VALUES = {"D": 1, "beta1": 1e-3, "beta2": 1e-4, "beta3": 0.5, "beta4": 0.2, "p": 0.25, "C0": 0.75}
VALUES |= {"alpha": 0.8, "edge": 1.1, "depth": 0.7, "fading": 1e-4}
PAPER: dict[str, Any] = {
    "kinetics": "one_site",
    "immobile": False,
    "bleach": Rectangle(10, 10),
    "postbleach": SoftEdge(1.25, 5.64, 3.27),
    "domain": 100,
    "free_p": True,
    "fading": False,
    "whole_cell_normalised": False,
}
CELL = PAPER | {"bleach": Circle(2), "postbleach": None, "domain": None, "free_p": False}
CELL |= {"fading": True}


def seconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=3)) / number


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    from etdrk4 import etdrk4

    rng = np.random.default_rng(1)
    even = np.arange(0, 501, 5.0)
    scheme = partial(etdrk4, even, 1, 1e-3, 1e-4, 0.25, 0.75, alpha=1.25, r_x=5.64, r_y=3.27)
    baseline = seconds(scheme, 1)
    print(f"ETDRK4, 64 x 64, step 0.1 s, the paper's geometry: {baseline:.3f} s")

    problem = load_problem(Path(__file__).parents[1] / "config/ciocanel.yaml", "set2")
    many = {"D": np.geomspace(0.1, 10, 10_000)}
    for name, cost in {
        "each of a batch": seconds(partial(problem.simulate, many), 3) / 10_000,
        "a single call": seconds(partial(problem.simulate, {"D": 2.0}), 1000),
    }.items():
        print(
            f"problem.simulate, {name}: {1e6 * cost:.2f} µs, {baseline / cost:,.0f} times as fast"
        )

    def stamps(count: int) -> np.ndarray:
        return np.round(0.1317 * np.arange(count), 2)

    cases = {
        "paper, 101 times": (even, PAPER),
        "sharp disc, 101 times": (even, CELL | {"postbleach": SharpEdge()}),
        "edge estimated, 60 uneven": (stamps(60), CELL),
        "edge estimated, 300 uneven": (stamps(300), CELL),
        "the same, two sites": (stamps(300), CELL | {"kinetics": "two_sites"}),
        "edge estimated, 5,000 uneven": (stamps(5000), CELL),
    }
    print(f"{'µs per curve':30}{'batch':>9}{'single':>9}{'sensitivities':>15}")
    for name, (times, options) in cases.items():
        model = FrapModel(times, **options)
        values = np.array([VALUES[parameter] for parameter in model.parameters], dtype=float)
        sets = values * rng.uniform(0.5, 1.5, (1000, len(values)))
        batch = seconds(partial(model.simulate, sets), 3) / len(sets)
        single = seconds(partial(model.simulate, values), 1000)
        derivatives = seconds(partial(model.sensitivities, values), 300)
        print(f"{name:30}{1e6 * batch:9.2f}{1e6 * single:9.2f}{1e6 * derivatives:15.1f}")


if __name__ == "__main__":
    main()
