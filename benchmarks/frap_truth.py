"""How often FRAP answers are right, on curves from the tests' finite-difference solver.

    python benchmarks/frap_truth.py [--repeats 300] [--cases round nucleus ...]

Every repeat is a default run, but that only the quantities in question are profiled.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import identiflow
from identiflow.arrays import Array

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from frap_cells import WITH_BINDING, WITHOUT_BINDING, Recording, write_unreferenced

MOBILE = 0.76
Outcome = dict[str, float]


def run(study: dict[str, Any]) -> dict[str, Any]:
    return identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary


def holds(interval: dict[str, Any], truth: float) -> bool:
    return bool((interval["lower"] or 0) <= truth <= (interval["upper"] or np.inf))


def determined(interval: dict[str, Any]) -> bool:
    return interval["verdict"] == "identifiable" and (interval["fold_range"] or np.inf) <= 10


def kinetic(recording: Recording, path: Path, rng: np.random.Generator) -> Outcome:
    truth = recording.truth
    names = ["beta1", "bound_fraction"] if "k_on" in truth else ["D"]
    summary = run(
        {
            "model": recording.settings,
            "data": {"file": recording.write(path, rng)},
            "analyses": ["profile"],
            "profile": {"parameters": names},
        }
    )
    found = summary["profile"]
    outcome = {
        "binding established": summary["rivals"]["established"],
        "misfit": bool(summary["fit"]["misfit"]),
    }
    if "k_on" not in truth:
        return outcome | {"D covered": holds(found["D"], truth["D"])}
    bound = truth["k_on"] / (truth["k_on"] + truth["k_off"])
    return outcome | {
        "k_off determined": determined(found["beta1"]),
        "k_off covered": holds(found["beta1"], truth["k_off"]),
        "bound fraction covered": holds(found["bound_fraction"], bound),
    }


def unreferenced(
    shape: Callable[[Array], Array], fading: float, path: Path, rng: np.random.Generator
) -> Outcome:
    times = np.linspace(0, 200, 2001)
    write_unreferenced(path, rng, lambda t: MOBILE * shape(t), fading=fading)
    summary = run(
        {
            "model": {"type": "frap"},
            "data": {"file": path},
            "analyses": ["profile"],
            "profile": {"parameters": ["half_time"]},
        }
    )
    truth = float(np.interp(0.5, shape(times), times))
    typical = summary["groups"]["all"]["quantities"]["half_time"]
    return {
        "determined": determined(typical),
        "covered": holds(typical, truth),
        "median error": abs((typical["value"] or np.inf) / truth - 1),
    }


def from_solver(recording: Recording, speed: float) -> Callable[[Array], Array]:
    """The share that has recovered, on a clock that runs at this speed. It ends at 1."""

    def shape(times: Array) -> Array:
        spot, whole = recording.noiseless[:, recording.before :]
        frames = recording.frame * np.arange(recording.frames)
        return np.interp(speed * times, frames, (spot - spot[0]) / (whole[0] - spot[0]))

    return shape


def cases() -> dict[str, Callable[[Path, np.random.Generator], Outcome]]:
    shapes = {
        "exponential": lambda times: 1 - 2 ** (-times / 36),
        "diffusive": from_solver(WITHOUT_BINDING["half-bleached"], 0.12),
        "two-phase": from_solver(WITH_BINDING["nucleus"], 0.25),
    }
    return {
        **{name: partial(kinetic, one) for name, one in (WITHOUT_BINDING | WITH_BINDING).items()},
        **{name: partial(unreferenced, shape, 0.0) for name, shape in shapes.items()},
        "fading": partial(unreferenced, shapes["exponential"], 0.15),
    }


def main() -> None:
    parser, known = argparse.ArgumentParser(description=__doc__), cases()
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--cases", nargs="+", choices=list(known), default=list(known))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            path, seeds = Path(folder, "cell.csv"), range(options.repeats)
            outcomes = [known[name](path, np.random.default_rng(seed)) for seed in seeds]
            figures = []
            for key in outcomes[0]:
                average = np.median if "median" in key else np.mean
                figures.append(f"{key} {average([one[key] for one in outcomes]):.1%}")
            print(f"{name}, {options.repeats} repeats: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
