"""Whether another movie gives the intervals that `design` promised from a first one.

All the movies come from finite differences that share no code with the library.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from measure import ROOT
from stages import run

sys.path.insert(0, str(ROOT / "tests"))
from finite_movies import EXAMPLE, Case, expected, record, save, soft

NAMES = ["D", "beta1"]


def with_radius(case: Case, radius: float) -> Case:
    """The same dose, on a spot that is stretched to this radius."""
    return case.but(dose=lambda x, y: soft(np.hypot(x - 3, y + 1.5) / radius - 1))


FIRST = with_radius(EXAMPLE.but(photons=60, bleach_time=0.02, bleach_rate=60), 2)
OTHERS = {
    "three times as long": ({"times": {"stop": 104.5, "step": 0.5}}, FIRST.but(after=210)),
    "twice the frame rate": (
        {"times": {"stop": 34.5, "step": 0.25}},
        FIRST.but(interval=0.25, after=139),
    ),
    "four times the light": ({"condition": {"light": 4}}, FIRST.but(photons=240)),
    "a spot 1.5 times as wide": ({"condition": {"radius": 3.15}}, with_radius(FIRST, 3)),
}
"""Each candidate, and the experiment itself. The first movie finds its spot's radius as 2.1 µm."""


def summaries(case: Case, seeds: range, path: Path, **study: object) -> list[dict]:
    light, found = expected(case), []
    study |= {"model": {"type": "movie"}, "data": {"file": path}, "profile": {"parameters": NAMES}}
    for seed in seeds:
        save(path, case, record(case, light, np.random.default_rng(seed)))
        found.append(run(study)[0].summary)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    count = parser.parse_args().repeats
    candidates = {name: given | {"instead": True} for name, (given, _) in OTHERS.items()}
    with tempfile.TemporaryDirectory() as folder:
        path, design = Path(folder) / "movie.tif", {"for": NAMES, "candidates": candidates}
        first = summaries(FIRST, range(count), path, analyses=["design"], design=design)
        for label, (_, case) in OTHERS.items():
            done = summaries(case, range(count, 2 * count), path, analyses=["profile"])
            own = [one for summary in first for one in summary["design"] if one["name"] == label]
            for name in NAMES:
                promised = np.median([one["fold_range"][name] or np.inf for one in own])
                found = np.median([one["profile"][name]["fold_range"] or np.inf for one in done])
                print(
                    f"{label}: {name} promised {promised:.3g}-fold, found {found:.3g}-fold "
                    f"({np.log(found) / np.log(promised) - 1:+.0%} in log width)",
                    flush=True,
                )


if __name__ == "__main__":
    main()
