"""How well intervals and misfit tests do on short series, with no `noise` given.

    python benchmarks/noise_coverage.py [--experiments 500] [--case TEXT]

An interval covers the truth if the best fit at the true value lies under the threshold. That is
checked for every parameter of every experiment. The first fifth of the experiments also profile the
first parameter in full, to compare the width with that under the true family. The models are
formulas, and each fit starts within a factor of about two of the truth.
"""

import argparse
import math
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from identiflow.config.noise import NoiseSettings
from identiflow.methods.adequacy import examine, examine_together, misfit
from identiflow.methods.fit import conclude, fit
from identiflow.methods.noise.choice import choose
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise.correlation import draw
from identiflow.problem.noise.declare import declare_noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem


@dataclass(frozen=True)
class Formula:
    """A model that is differentiated by a complex step."""

    function: Callable[..., np.ndarray]
    times: np.ndarray
    truth: dict[str, float]
    richer: Callable[[np.ndarray], np.ndarray]
    """A curve with a mechanism that the model lacks."""
    accuracy = 1e-14

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.truth)

    def simulate(self, values: np.ndarray) -> np.ndarray:
        return self.function(self.times, *values.T[..., None])

    def sensitivities(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stepped = self.simulate(values + 1e-30j * np.eye(len(values)))
        return stepped[0].real, stepped.imag.T * 1e30

    def sharpened(self) -> "Formula":
        return self

    @property
    def curve(self) -> np.ndarray:
        return self.function(self.times, *self.truth.values())


def gompertz(t, rate, capacity, lag):
    return capacity * np.exp(-lag * np.exp(-rate * t))


def logistic(t, rate, capacity, half):
    return capacity / (1 + np.exp(-rate * (t - half)))


def washout(t, slow, fast, a, b):
    return a * np.exp(-fast * t) + b * np.exp(-slow * t)


# The method's constants were settled on other models than these.
MODELS = {
    "tumour, 11 points": Formula(
        gompertz,
        np.array([0, 2, 4, 7, 10, 14, 18, 22, 28, 35, 42.0]),
        {"rate": 0.12, "capacity": 350, "lag": 2.5},
        lambda t: gompertz(t, 0.25, 200, 2) + 3 * np.exp(t / 10),  # a resistant clone
    ),
    "growth, 24 points": Formula(
        logistic,
        np.arange(24.0),
        {"rate": 0.32, "capacity": 400, "half": 9},
        lambda t: 20 + logistic(t, 0.9, 200, 6) + logistic(t, 0.9, 180, 16),  # a second substrate
    ),
    "washout, 50 points": Formula(
        washout,
        np.linspace(0, 20, 50),
        {"slow": 0.08, "fast": 0.9, "a": 250, "b": 150},
        lambda t: washout(t, 0.08, 0.9, 250, 150) + 40 * np.exp(-((t - 9) ** 2) / 6),  # a rebound
    ),
}


def constant(mean, rng, rho=0.0):
    return mean + draw(np.full(len(mean), 0.04 * mean.max()), rho, rng)


NOISES = {
    "normal": (constant, {"distribution": "normal"}),
    "proportional": (
        lambda mean, rng: rng.normal(mean, 0.15 * mean),
        {"proportional": "estimated"},
    ),
    "log-normal": (
        lambda mean, rng: rng.lognormal(np.log(mean), 0.25),
        {"distribution": "lognormal"},
    ),
    "Poisson": (lambda mean, rng: rng.poisson(mean), {"distribution": "poisson"}),
    "negative binomial": (
        lambda mean, rng: rng.negative_binomial(10, 10 / (10 + mean)),
        {"distribution": "negative_binomial"},
    ),
    "AR(1) of 0.6": (partial(constant, rho=0.6), None),
}


def declared(model: Formula, data: np.ndarray, given: dict | None, presumed=False) -> Problem:
    noise, added = declare_noise(NoiseSettings(**given) if given else None, data)
    noise = replace(noise, chosen=not given, presumed_independent=presumed or not given)
    parameters = [Parameter(name, v, v / 1e3, v * 1e3) for name, v in model.truth.items()]
    series = Series("y", slice(len(data)), model.times, data, noise)
    return Problem(parameters + added, [Experiment("data", model, (series,))])


def analysed(problem: Problem, rng: np.random.Generator) -> tuple[Problem, np.ndarray, np.ndarray]:
    """The problem that profiles use, its estimate, and the best fits under rival noise."""
    start = problem.start + 0.2 * rng.standard_normal(len(problem.start))
    first = fit(problem, start)
    choice, best = choose(problem, conclude(problem, first.x[None], np.array([first.value])), rng)
    rivals = best.alternatives[1 : sum(map(len, choice.accounts.values()))]
    return choice.applied(problem).restricted(best.likeliest), best.x, rivals


def interval(problem: Problem, x: np.ndarray, rivals: np.ndarray) -> tuple[float, float]:
    found = profile(Axis(problem, problem.names[0]), x, rivals)
    lower, upper = found.lower, found.upper
    return (
        lower.point.position if lower.state == "closed" else -math.inf,
        upper.point.position if upper.state == "closed" else math.inf,
    )


def covers(problem: Problem, x: np.ndarray, rivals: np.ndarray, column: int) -> bool:
    axis, limit = Axis(problem, problem.names[column], 3e-3), problem.objective(x) + THRESHOLD
    return any(axis.refit(problem.start[column], s, 1.0).value < limit for s in (x, *rivals))


def right_model(model: Formula, noise: str, generators: list[np.random.Generator]) -> str:
    make, true_family = NOISES[noise]
    covered, flagged, widths, agreed = [], [], [], []
    for number, rng in enumerate(generators):
        data = make(model.curve, rng).astype(float)
        problem, x, rivals = analysed(declared(model, data, None), rng)
        covered.append([covers(problem, x, rivals, i) for i in range(len(model.truth))])
        flagged.append(bool(misfit(problem, x)))
        if true_family and 5 * number < len(generators):
            own = interval(problem, x, rivals)
            true = interval(*analysed(declared(model, data, true_family), rng))
            widths.append([own[1] - own[0], true[1] - true[0]])
            agreed.append(covered[-1][0] == (own[0] <= problem.start[0] <= own[1]))
    text = f"covered {_shares(covered)}, flagged {np.mean(flagged):.1%}"
    if not true_family:
        return f"{text}, either {_shares(np.array(covered) | np.array(flagged)[:, None])}"
    own, true = np.median(widths, axis=0)
    return f"{text}, width {own / true:.2f}, profile agreed {sum(agreed)} of {len(agreed)}"


def wrong_model(model: Formula, relative: bool, generators: list[np.random.Generator]) -> str:
    """The root mean square of the best fit's miss is three times the noise."""
    curve = model.richer(model.times)
    problem = declared(model, curve, {"distribution": "lognormal" if relative else "normal"})
    sd = problem.values(fit(problem, problem.start).x)["sigma"] / 3
    flagged = []
    for rng in generators:
        data = rng.lognormal(np.log(curve), sd) if relative else rng.normal(curve, sd)
        flagged.append(bool(misfit(*analysed(declared(model, data, None), rng)[:2])))
    return f"flagged {np.mean(flagged):.1%}"


def subjects(model: Formula, wrong: bool, generators: list[np.random.Generator]) -> str:
    """Twelve subjects with log-normal noise, whose curves differ in height by 25%.

    A wrong model misses each by no more than the noise, so that only the pooled test can show it.
    """
    curve, given, sd = model.curve, {"distribution": "lognormal"}, 0.1
    if wrong:
        problem = declared(model, curve := model.richer(model.times), given)
        sd = problem.values(fit(problem, problem.start).x)["sigma"]
    flagged = []
    for rng in generators:
        rows = rng.lognormal(np.log(curve) + rng.normal(0, 0.25, (12, 1)), sd)
        problems = [declared(model, row, given, presumed=True) for row in rows]
        fits = {str(i): (one, fit(one, one.start).x) for i, one in enumerate(problems)}
        each = [examine(*found, len(fits)) for found in fits.values()]
        flagged.append(any(test.signs for test in (*each, examine_together(fits))))
    return f"flagged {np.mean(flagged):.1%}"


def _shares(hits: list | np.ndarray) -> str:
    return " ".join(f"{share:.1%}" for share in np.mean(hits, axis=0))


def cases(models: dict[str, Formula]) -> dict[str, Callable[[list[np.random.Generator]], str]]:
    found = {}
    for name, model in models.items():
        found |= {f"{name}, {noise}": partial(right_model, model, noise) for noise in NOISES}
        found[f"{name}, wrong model, constant noise"] = partial(wrong_model, model, False)
        found[f"{name}, wrong model, relative noise"] = partial(wrong_model, model, True)
    first = next(iter(models.values()))
    found["12 subjects, right model"] = partial(subjects, first, False)
    found["12 subjects, wrong model"] = partial(subjects, first, True)
    return found


def main(models: dict[str, Formula] = MODELS) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=500)
    parser.add_argument("--case", default="", help="run only the cases whose names hold this text")
    options = parser.parse_args()
    for name, case in cases(models).items():
        if options.case in name:
            began, seed = time.process_time(), zlib.crc32(name.encode())
            text = case([np.random.default_rng([seed, i]) for i in range(options.experiments)])
            print(f"{name}: {text} ({time.process_time() - began:.0f} s of CPU)", flush=True)


if __name__ == "__main__":
    main()
