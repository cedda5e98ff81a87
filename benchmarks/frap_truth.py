"""How often FRAP answers are right, on curves from the tests' finite-difference solver.

    python benchmarks/frap_truth.py [--repeats 300] [--cases round nucleus ...] [--log FILE]

Every repeat is a default run, but that only the quantities in question are profiled. With `--log`,
each repeat's outcome is added to that file as it comes, and those already there are not run again.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import identiflow
from identiflow.arrays import Array

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from frap_cells import WITH_BINDING, WITHOUT_BINDING, Recording, write_unreferenced

MOBILE = 0.76
NOISE, SPREAD = 0.028, 0.07
"""Of cells with no reference: each frame's noise, and the SD of their log half-times."""
Outcome = dict[str, float]


def run(study: dict[str, Any]) -> dict[str, Any]:
    return identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary


def holds(interval: dict[str, Any], truth: float) -> bool:
    return bool((interval["lower"] or 0) <= truth <= (interval["upper"] or np.inf))


def determined(interval: dict[str, Any]) -> bool:
    return interval["verdict"] == "identifiable" and (interval["fold_range"] or np.inf) <= 10


def kinetic(recording: Recording, path: Path, rng: np.random.Generator, **given: Any) -> Outcome:
    truth = recording.truth
    names = ["beta1", "bound_fraction"] if "k_on" in truth else ["D"]
    summary = run(
        {
            "model": recording.settings | given,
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
        "median fold of the bound fraction": found["bound_fraction"]["fold_range"] or np.inf,
    }


def any_cell(path: Path, rng: np.random.Generator) -> Outcome:
    """The nucleus's kinetics, with an outline, a place and a timing that are new each time."""
    area, aspect = rng.uniform(150, 500), rng.uniform(1, 4)
    sides = np.sqrt(area * np.array([aspect, 1 / aspect]))
    angle, out = rng.uniform(0, 2 * np.pi), np.sqrt(rng.random())
    nucleus = WITH_BINDING["nucleus"]
    centre = out * (sides / 2 - nucleus.bleach) * [np.cos(angle), np.sin(angle)]
    duration, delay, _ = nucleus.frame * rng.dirichlet([0.5, 0.5, 0.5])
    laser = {"dose": 1.6, "edge": rng.uniform(0.2, 1), "duration": duration, "delay": delay}
    return kinetic(replace(nucleus, cell=sides, centre=centre, laser=laser, pixel=0.33), path, rng)


def unreferenced(
    shape: Callable[[Array], Array], fading: float, path: Path, rng: np.random.Generator
) -> Outcome:
    times = np.linspace(0, 200, 2001)
    write_unreferenced(path, rng, lambda t: MOBILE * shape(t), 6, fading, SPREAD, NOISE)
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
    box = replace(WITH_BINDING["nucleus"], cell=(16, 11.5), elliptical=False)
    known = {
        "cell": {"size": box.cell, "offset": box.centre},
        "bleach": box.settings["bleach"] | {"duration": box.laser["duration"]},
    }
    return {
        **{name: partial(kinetic, one) for name, one in (WITHOUT_BINDING | WITH_BINDING).items()},
        "known cell": partial(kinetic, box, **known),
        "any cell": any_cell,
        **{name: partial(unreferenced, shape, 0.0) for name, shape in shapes.items()},
        "faint fading": partial(unreferenced, shapes["exponential"], 0.05),
        "fading": partial(unreferenced, shapes["exponential"], 0.15),
    }


def main() -> None:
    parser, known = argparse.ArgumentParser(description=__doc__), cases()
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--cases", nargs="+", choices=list(known), default=list(known))
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, log = Path(folder, "cell.csv"), options.log or Path(folder, "log")
        log.touch()
        rows = map(json.loads, log.read_text().splitlines())
        done = {(name, seed): outcome for name, seed, outcome in rows}
        for name in options.cases:
            for seed in range(options.repeats):
                if (name, seed) not in done:
                    done[name, seed] = known[name](path, np.random.default_rng(seed))
                    with log.open("a") as file:
                        print(json.dumps([name, seed, done[name, seed]]), file=file)
            figures = []
            for key in done[name, 0]:
                each = [done[name, seed][key] for seed in range(options.repeats)]
                average = np.median(each) if "median" in key else np.mean(each)
                figures.append(f"{key} {average:{'.2f' if 'fold' in key else '.1%'}}")
            print(f"{name}, {options.repeats} repeats: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
