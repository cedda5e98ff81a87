"""Whether the default search finds the published optima, without the nominal values.

    python benchmarks/optima.py PROBLEMS [Boehm Weber:2 ...] [--whole 1]

PROBLEMS holds one folder for each PEtab problem, as Benchmark-Models-PEtab does. `Weber:2` runs two
seeds. A search never loses a fit, so after the first `--whole` seeds, one that has come within 0.1
of the published value is stopped there. One that misses always runs to its end.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

import identiflow
from identiflow.methods.fit import finish, fit_from_sweep
from identiflow.methods.search.fits import Fits
from identiflow.methods.search.rounds import SEARCHES, Search
from identiflow.problem.problem import Problem

PUBLISHED = {
    "Boehm": 138.2220,
    "Crauste": 190.9652,
    "Zheng": -278.3335,
    "Weber": 296.2018,
    "Borghans": -83.3237,
    "Brannmark": 141.8891,
    "Fujita": -53.0838,
    "Bachmann": -418.4057,
}
"""Negative log-likelihoods at the nominal values."""
SEEDS = {"Fujita": 1, "Bachmann": 1}
NEAR = 0.1
STARTS, POINTS = 20, 512
"""The defaults for a PEtab problem."""


def load(folder: Path, name: str) -> Problem:
    study = {"petab": str(next(folder.resolve().glob(f"{name}*/*.yaml")))}
    with tempfile.TemporaryDirectory() as temporary:
        config = Path(temporary, "config.yaml")
        config.write_text(json.dumps({"studies": {name: study}}))
        return identiflow.load_problem(config, name)


def run(problem: Problem, published: float, seed: int, whole: bool) -> str:
    began, rng = time.process_time(), np.random.default_rng(seed)
    reached_after: float | None = None

    def above(x: np.ndarray) -> float:
        nonlocal reached_after
        miss = float(problem.nll(problem.values(x))) - published
        if miss < NEAR and reached_after is None:
            reached_after = time.process_time() - began
        return miss

    def stopped(fits: Fits) -> str:
        miss = above(fits.ranked().ends[0])
        arrived = miss < NEAR and not whole  # Beside a blow-up, the miss may be NaN.
        return f"{miss:+.2f}, after {reached_after:.0f} s; stopped" if arrived else ""

    search = Search(problem, Fits(*fit_from_sweep(problem, [], rng, STARTS, POINTS)))
    if outcome := stopped(search.fits):
        return outcome
    while share := search.next_share():
        searches = []
        for index in range(SEARCHES):
            searches.append(search.advance(index, share, rng))
            if outcome := stopped(searches[-1].fits):
                return outcome
        search.rounds.append(searches)
    best = finish(search)
    assert best
    miss = above(best.likeliest)
    ends = [
        f"{found.fits.lowest - search.fits.lowest:.2f}" for r in search.rounds[-1:] for found in r
    ]
    return (
        f"{miss:+.2f}, {'MISSED' if reached_after is None else f'after {reached_after:.0f} s'}; "
        f"ended after {time.process_time() - began:.0f} s and {search.spent:,} evaluations, "
        f"{'' if best.confirmed else 'not '}confirmed ({', '.join(ends) or 'by the starts'})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--whole", type=int, default=5, help="seeds that always run to their end")
    options = parser.parse_intermixed_args()
    for wanted in options.names:
        name, _, seeds = wanted.partition(":")
        problem = load(options.folder, name)
        problem.linearise(problem.start)  # compiles the solver
        for seed in range(int(seeds or SEEDS.get(name, 5))):
            outcome = run(problem, PUBLISHED[name], seed, seed < options.whole)
            print(f"{name}, seed {seed}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
