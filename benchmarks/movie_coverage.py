"""How often the 95% intervals from movies hold the truth, and what they find.

The movies come from tests/finite_movies.py, which shares no code with the library. Each has a
bleach that takes time, blur, photon noise, fading and drift, and is fitted from its file alone.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import identiflow
from identiflow.config.study import StudySettings
from identiflow.frap.movies.rivals.steps import challenge
from identiflow.frap.rivals import Rival
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import Estimate, conclude, fit_from_sweep
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.build import build
from identiflow.problem.problem import Problem
from identiflow.report.interval import WEAK
from measure import ROOT

sys.path.insert(0, str(ROOT / "tests"))
from finite_movies import CASES, Case, expected, mottled, nucleus, record, save

UNBOUND = {
    "even": Case(on=0),
    "unevenly lit": Case(on=0, lighting=mottled),
    "unevenly thick": Case(on=0, thickness=lambda x, y: nucleus(x, y) * mottled(x, y)),
    "featureless membrane": CASES["membrane"].but(on=0),
}
COARSE = Case(field=(44, 56), pixel=0.4, photons=64, drift=(1.1, -1.5))
DEPARTURES = {
    "slow exchange": COARSE.but(exchange=0.03),
    "fast exchange": COARSE.but(exchange=0.3),
    "a short movie of exchange": COARSE.but(exchange=0.1, after=60),
    "exchange after a half-bleach": COARSE.but(exchange=0.03, dose=CASES["half-bleach"].dose),
    "reversal in 2 s": COARSE.but(reversible=(0.15, 0.5)),
    "reversal in 10 s": COARSE.but(reversible=(0.15, 0.1)),
    "reversal in 50 s": COARSE.but(reversible=(0.15, 0.02)),
    "a cone of bleach": COARSE.but(depth=12),
    "a blinded detector": COARSE.but(blinding=0.1),
    "a blinded detector on a membrane": CASES["membrane"].but(blinding=0.1),
    "a noisy camera": COARSE.but(gain=2.2, read_noise=5, offset=400),
    "few grey levels": COARSE.but(gain=0.15, offset=0),
}
"""What real movies do and the model does not. Each is tried with binding and without, in a
tenth of the repeats."""
BETWEEN_CELLS = 0.2
"""The SD of log D among a group's cells."""


def fits(case: Case, repeats: int, folder: Path) -> Iterator[tuple[Problem, Estimate, Rival, bool]]:
    """For each movie: its problem, its fit, the fit of diffusion alone, and whether it misfits."""
    light = expected(case)
    for seed in range(repeats):
        rng = np.random.default_rng([1, seed])
        data = {"file": save(folder / "movie.tif", case, record(case, light, rng))}
        settings = StudySettings.model_validate({"model": {"type": "movie"}, "data": data})
        study = build("movie", settings, seed)
        problem = study.problems["movie"]
        # The workflow's further searches would only confirm this fit, at four times the cost.
        best = conclude(problem, *fit_from_sweep(problem, [problem.start], rng, 2, 64))
        missed = bool(misfit(problem, best.x) or study.origin("movie").misfit)
        yield problem, best, challenge(study.movies, 0, problem, best.x, rng), missed


def limits(problem: Problem, best: Estimate, name: str) -> list[float]:
    """With 0 or infinity for an open side."""
    axis = Axis(problem, name)
    found = profile(axis, best.x, best.alternatives)
    sides = (found.lower, 0.0), (found.upper, np.inf)
    return [axis.natural(s.point.position) if s.state == "closed" else end for s, end in sides]


def coverage(name: str, case: Case, repeats: int, folder: Path) -> None:
    found, misfits, established = [], 0, 0
    truth = {"D": case.D, "beta1": case.off, "beta2": case.on}
    for problem, best, rival, missed in fits(case, repeats, folder):
        found.append([limits(problem, best, quantity) for quantity in truth])
        misfits, established = misfits + missed, established + (not rival.fits)
    print(f"{name}, {repeats} repeats: {established} establish binding, and {misfits} misfit")
    for quantity, (lower, upper) in zip(truth, np.transpose(found, (1, 2, 0)), strict=True):
        value = truth[quantity]
        with np.errstate(divide="ignore"):
            fold = np.quantile(upper / lower, [0.5, 0.95], method="nearest")
        print(
            f"  {quantity}: {np.mean((lower < value) & (value < upper)):.1%} covered, "
            f"{np.mean(lower >= value):.1%} too high; {fold[0]:.2f}-fold, 95% under {fold[1]:.2f}"
        )


def false_binding(name: str, case: Case, repeats: int, folder: Path) -> None:
    """The rates have limits only if binding is established."""
    established, determined, misfits, held = 0, 0, 0, []
    for problem, best, rival, missed in fits(case, repeats, folder):
        misfits += missed
        if rival.fits:
            held.append(rival.limits["D"][0] < case.D < rival.limits["D"][1])
        else:
            established += 1
            rates = (limits(problem, best, rate) for rate in ("beta1", "beta2"))
            determined += any(upper <= WEAK * lower for lower, upper in rates)
    print(
        f"no binding, {name}, {repeats} repeats: {established} establish binding, {determined} "
        f"determine a rate, and {misfits} misfit; in the rest, D is covered in {np.mean(held):.1%}"
    )


def groups(repeats: int, folder: Path) -> None:
    """Cells differ in size too: a movie whose pixels are larger shows a proportionally larger D."""
    cases = {"fast": Case(), "slow": Case(D=2)}
    light, ratios = {group: expected(case) for group, case in cases.items()}, []
    for seed in range(repeats):
        rng, rows = np.random.default_rng([2, seed]), ["file,group"]
        for number, group in enumerate(list(cases) * 10):
            case = cases[group].but(pixel=Case.pixel * rng.lognormal(0, BETWEEN_CELLS / 2))
            save(folder / f"{number}.tif", case, record(case, light[group], rng))
            rows.append(f"{number}.tif,{group}")
        (folder / "samples.csv").write_text("\n".join(rows))
        study = {"model": {"type": "movie"}, "data": {"samples": folder / "samples.csv"}}
        study |= {"analyses": ["profile"], "profile": {"parameters": ["D"]}}
        summary = identiflow.run({"studies": {"cells": study}}, progress=False)["cells"].summary
        (ratio,) = (one for one in summary["contrasts"] if one["quantity"] == "D")
        ratios.append((ratio["lower"] or 0, ratio["upper"] or np.inf))
    lower, upper = np.transpose(ratios)
    print(
        f"two groups of ten, {repeats} experiments: the difference is found in "
        f"{np.mean(upper < 1):.1%}, and the ratio of 0.5 covered in "
        f"{np.mean((lower < 0.5) & (upper > 0.5)):.1%}; "
        f"the highest upper limit is {upper.max():.2f}"
    )


def main() -> None:
    parts = [*CASES, *UNBOUND, *DEPARTURES, "groups"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        repeats, folder = options.repeats, Path(temporary)
        for name in options.only:
            if name in CASES:
                coverage(name, CASES[name], repeats, folder)
            elif name in UNBOUND:
                false_binding(name, UNBOUND[name], repeats, folder)
            elif name in DEPARTURES:
                fewer = max(1, repeats // 10)
                coverage(name, DEPARTURES[name], fewer, folder)
                false_binding(name, DEPARTURES[name].but(on=0, D=1), fewer, folder)
            else:
                groups(repeats, folder)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
