"""How often 95% intervals cover the truth, with the noise left to be estimated.

    python benchmarks/interval_coverage.py [--experiments 1000] [--case TEXT]

An interval covers the truth if the best fit at the true value lies under the threshold, which takes
one fit where the interval takes dozens. The first few experiments of each case check this against
the interval itself. Every experiment has its own seed.
"""

import argparse
import math
import time
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from identiflow.config.study import StudySettings
from identiflow.frap.build import measured
from identiflow.frap.curves.curve import Curve
from identiflow.methods import groups
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import Estimate, multistart
from identiflow.methods.joint import Member, fit_jointly, temperature
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import Profile, profile
from identiflow.problem.joint import Tempered, join
from identiflow.problem.noise.correlation import draw
from identiflow.problem.problem import Problem

TIMES = np.arange(100) * 0.25
SIGMA = 0.02
CHECKED = 20
DISC = {"type": "frap", "bleach": {"shape": "circle", "radius": 2}, "cell": "unbounded"}
SHARP = DISC | {"kinetics": "diffusion", "postbleach": "sharp"}
SOFT = DISC | {"kinetics": "diffusion"}

Outcome = dict[str, bool]


def problem_for(model: dict, intensity: np.ndarray) -> Problem:
    settings = StudySettings.model_validate({"model": model, "data": {"file": "simulated"}})
    curve = Curve("cell", TIMES, intensity, referenced=True)
    return measured(settings, (curve,)).problems["cell"]


def fitted(
    model: dict, truth: dict[str, float], rho: float, rng: np.random.Generator
) -> tuple[Axis, Estimate]:
    """One simulated cell, fitted with no knowledge of the truth."""
    curve = problem_for(model, np.ones(len(TIMES))).simulate(truth)
    problem = problem_for(model, curve + draw(np.full(len(TIMES), SIGMA), rho, rng))
    best = multistart(problem, rng, *((2, 64) if model is SHARP else (6, 512)))
    assert best
    return Axis(problem.restricted(best.likeliest), "D"), best


def ends(result: Profile) -> tuple[float, float]:
    lower, upper = result.lower, result.upper
    return (
        lower.point.position if lower.state == "closed" else -math.inf,
        upper.point.position if upper.state == "closed" else math.inf,
    )


def one_cell(
    model: dict, truth: dict[str, float], rho: float, number: int, rng: np.random.Generator
) -> Outcome:
    if "postbleach" not in model:
        truth = truth | {"alpha": rng.uniform(0.2, 1.5), "edge": 2 * 10 ** rng.uniform(-1, 0.1)}
    axis, best = fitted(model, truth, rho, rng)
    true, floor = math.log(truth["D"]), float(axis.problem.objective(best.x))
    starts = [best.x, *best.alternatives]
    covered = any(axis.refit(true, x, 1.0).value < floor + THRESHOLD for x in starts)
    outcome = {"covered": covered, "flagged": bool(misfit(axis.problem, best.x))}
    if number < CHECKED:
        lower, upper = ends(profile(axis, best.x, best.alternatives))
        outcome["agreed"] = covered == (lower <= true <= upper)
    return outcome


def two_groups(
    model: dict, truth: dict[str, float], same_days: bool, _: int, rng: np.random.Generator
) -> Outcome:
    """Three cells on each of three days. In log D, the SD is 0.2 between cells, 0.3 between days,
    and 0.1 between the groups of one day."""
    ratio, effects = math.log(2), rng.normal(0, 0.3, 6)
    found: list[groups.Days] = [{}, {}]
    for group, days in enumerate(found):
        for day in range(3) if same_days else range(3 * group, 3 * group + 3):
            level = group * ratio + effects[day] + rng.normal(0, 0.1)
            for log_d in rng.normal(level, 0.2, 3):
                axis, best = fitted(model, truth | {"D": math.exp(log_d)}, 0.3, rng)
                result = profile(axis, best.x, best.alternatives, points=7)
                grid, values = np.array([(p.position, p.value) for p in result.grid]).T
                rise = values - result.best.value
                cell = groups.span(result.best.position, *ends(result), grid, rise, math.log(10))
                days.setdefault(str(day), []).append(cell)
    contrast, first = groups.contrast(*found), groups.typical(found[0])
    return {
        "covered": contrast.lower <= ratio <= contrast.upper,
        "typical value covered": first.lower <= 0 <= first.upper,
        "difference found": contrast.lower > 0,
    }


def jointly(model: dict, _: int, rng: np.random.Generator) -> Outcome:
    """A shared D, where each cell's own rates are free to follow its noise."""
    truth = {"D": 1.0, "beta2": 0.0, "depth": 0.8}
    cells = {str(i): fitted(model, truth, 0.3, rng) for i in range(10)}
    joint = join({name: axis.problem for name, (axis, _) in cells.items()}, ["D"])
    members = [
        Member.of(joint, name, axis.problem, np.vstack([best.x, best.alternatives]))
        for name, (axis, best) in cells.items()
    ]
    fits = fit_jointly(joint, members, 1)[0]
    tempered = Tempered(joint, temperature(members, fits[0], 1))
    lower, upper = ends(profile(Axis(tempered, "D"), fits[0], fits[1:]))
    return {"covered": lower <= 0 <= upper}


BINDING = {"D": 2.0, "beta1": 0.2, "beta2": 0.1}
CASES: dict[str, Callable[[int, np.random.Generator], Outcome]] = {
    **{
        f"sharp edge, rho {rho}": partial(one_cell, SHARP, {"D": 1.0, "depth": 0.8}, rho)
        for rho in (0, 0.6, 0.9)
    },
    **{
        f"unknown edge, rho {rho}": partial(one_cell, SOFT, {"D": 1.0}, rho)
        for rho in (0, 0.6, 0.9)
    },
    "unknown edge, one site, rho 0.6": partial(one_cell, DISC, BINDING, 0.6),
    "contrast, same days": partial(two_groups, SHARP, {"depth": 0.8}, True),
    "contrast, different days": partial(two_groups, SHARP, {"depth": 0.8}, False),
    "contrast, unknown edge": partial(two_groups, SOFT, {"alpha": 0.7, "edge": 1.0}, True),
    "joint, ten cells with no binding": partial(jointly, SHARP | {"kinetics": "one_site"}),
}
SLOW = {"contrast, unknown edge", "joint, ten cells with no binding"}
"""These run a tenth as many experiments."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    parser.add_argument("--case", default="", help="run only the cases whose names hold this text")
    options = parser.parse_args()
    for name, experiment in CASES.items():
        if options.case not in name:
            continue
        began, hits, counts = time.process_time(), Counter[str](), Counter[str]()
        for number in range(math.ceil(options.experiments / (10 if name in SLOW else 1))):
            outcome = experiment(number, np.random.default_rng([zlib.crc32(name.encode()), number]))
            hits.update({key: int(value) for key, value in outcome.items()})
            counts.update(outcome.keys())
        shares = ", ".join(f"{key} {hits[key] / n:.1%} of {n}" for key, n in counts.items())
        print(f"{name}: {shares} ({time.process_time() - began:.0f} s of CPU)", flush=True)


if __name__ == "__main__":
    main()
