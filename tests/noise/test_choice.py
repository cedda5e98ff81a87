"""What the data choose when no `noise` is given, and what the intervals then allow for."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import toeplitz

from identiflow.methods.adequacy import examine
from identiflow.methods.fit import conclude, fit
from identiflow.methods.noise.choice import NoiseChoice, choose
from identiflow.methods.noise.residuals import Residuals
from identiflow.methods.noise.serial import durbin_watson, inflation
from identiflow.methods.noise.standings import Comparison, pooled
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.joint import join
from identiflow.problem.noise.correlation import draw
from identiflow.problem.noise.declare import declare_noise
from identiflow.problem.problem import Problem
from toys import Toy, linear, positive


def declared(times, *conditions, line=False):
    """Each condition maps its outputs to their data. Every output follows the same curve."""
    model = Toy(lambda a, k: a + k * times if line else a * np.exp(-k * times), "ak")
    parameters = (
        [linear("a", 1), linear("k", 1)] if line else [positive("a", 300), positive("k", 1)]
    )
    noises = {}
    for name in conditions[0]:
        noise, added = declare_noise(None, np.concatenate([c[name] for c in conditions]), name)
        noises[name] = replace(noise, chosen=True, presumed_independent=True)
        parameters += added
    experiments = [
        Experiment(
            str(i),
            model,
            tuple(Series(n, slice(None), times, y * 1.0, noises[n]) for n, y in c.items()),
        )
        for i, c in enumerate(conditions)
    ]
    return Problem(parameters, experiments)


def settled(problem, choice, start):
    problem = choice.applied(problem).restricted(start)
    return problem, minimise(problem.linearise, start, problem).x


def analysed(problem):
    first = fit(problem, problem.start)
    best = conclude(problem, first.x[None], np.array([first.value]))
    choice, best = choose(problem, best, np.random.default_rng(0))
    chosen = SimpleNamespace(choice=choice, fits=[best.likeliest, *best.alternatives[1:]])
    return chosen, *settled(problem, choice, best.likeliest)


def limits(problem, x, others=()):
    found = profile(Axis(problem, "k"), x, others)
    return found.lower.point.position, found.upper.point.position


LONG, SHORT = np.linspace(0, 5, 200), np.linspace(0, 1.5, 10)
MAKERS = {
    "constant": lambda mean, rng: rng.normal(mean, 5),
    "counts": lambda mean, rng: rng.negative_binomial(20, 20 / (20 + mean)),
    "lognormal": lambda mean, rng: rng.lognormal(np.log(mean), 0.5),
    "combined": lambda mean, rng: rng.normal(mean, np.hypot(4, 0.15 * mean)),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_ample_data_choose_the_noise_that_made_them(kind):
    data = MAKERS[kind](300 * np.exp(-LONG), np.random.default_rng(0))
    assert analysed(declared(LONG, {"y": data}))[0].choice.accounts["y"][0].kind == kind


def test_each_output_chooses_its_own():
    rng = np.random.default_rng(1)
    data = {kind: make(300 * np.exp(-LONG), rng) for kind, make in MAKERS.items()}
    accounts = analysed(declared(LONG, data))[0].choice.accounts
    assert {name: own[0].kind for name, own in accounts.items()} == {kind: kind for kind in MAKERS}


def short(seed):
    return declared(SHORT, {"y": np.random.default_rng(seed).lognormal(np.log(300) - SHORT, 0.1)})


@pytest.mark.parametrize("seed", range(1, 4))
def test_rivals_widen_the_interval_and_leave_the_estimate(seed):
    chosen, problem, x = analysed(short(seed))
    leader, *rivals = chosen.choice.accounts["y"]
    assert rivals
    lone = NoiseChoice({"y": [leader]}, chosen.choice.widening)
    alone, best = settled(short(seed), lone, chosen.fits[0])
    assert x == pytest.approx(best, abs=2e-3)
    (lower, upper), (low, high) = limits(problem, x, chosen.fits[1:]), limits(alone, best)
    assert lower < low + 1e-3
    assert upper > high - 1e-3
    points = x + np.random.default_rng(seed).normal(0, 0.15, (20, 3))
    values = problem.objective(points)
    assert (values < alone.objective(points) - 0.01).any()
    assert [problem.linearise(point).value for point in points] == pytest.approx(values)
    steps = 1e-6 * np.eye(3)
    for point in points[:5]:
        slopes = (problem.objective(point + steps) - problem.objective(point - steps)) / 2e-6
        assert problem.linearise(point).gradient == pytest.approx(slopes, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("seed", range(1, 7))
def test_no_rival_fits_at_a_limit(seed):
    chosen, problem, x = analysed(short(seed))
    for position in limits(problem, x, chosen.fits[1:]):
        fits = [Axis(alone, "k").refit(position, x, 1.0).x for alone in problem.uncontested()]
        rise = problem.objective(np.array(fits)).min() - problem.objective(x)
        assert rise == pytest.approx(THRESHOLD, abs=0.01)


def test_a_slow_phase_that_least_squares_passes_over_is_found():
    times = np.array([0, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 9, 14, 20, 30, 45, 60])
    model = Toy(lambda a, k, b, m: a * np.exp(-k * times) + b * np.exp(-m * times), "akbm")
    data = np.random.default_rng(0).lognormal(
        np.log(model.simulate(np.array([1e3, 1, 1, 0.05]))), 0.1
    )
    noise, added = declare_noise(None, data)
    series = Series("y", slice(None), times, data, replace(noise, chosen=True))
    guesses = [positive("a", 500), positive("k", 1), positive("b", 500), positive("m", 2)]
    _, problem, x = analysed(Problem(guesses + added, [Experiment("", model, (series,))]))
    assert min(problem.values(x)[rate] for rate in "km") == pytest.approx(0.05, rel=0.1)


def test_a_joint_problem_keeps_each_curves_rivals():
    (_, one, x), (_, other, y) = analysed(short(2)), analysed(short(1))
    joint = join({"one": one, "other": other}, [])
    both = joint.objective(np.concatenate([x + 0.2, y - 0.1]))
    assert both == pytest.approx(one.objective(x + 0.2) + other.objective(y - 0.1))


def test_many_short_curves_decide_together():
    problems = [short(seed) for seed in range(16)]
    each = [Comparison(p, [fit(p, p.start).x]).standings() for p in problems]
    assert np.median([own["y"]["constant"] for own in each]) < 3
    assert pooled(each, problems)["y"]["constant"] > 6


def test_correlated_noise_keeps_the_least_squares_estimate_and_widens_its_interval():
    times = np.linspace(0, 1, 800)
    data = 1 + times + draw(np.full(800, 0.5), 0.6, np.random.default_rng(0))
    chosen, problem, x = analysed(declared(times, {"y": data}, line=True))
    assert x[:2] == pytest.approx(np.polyfit(times, data, 1)[::-1], abs=1e-3)
    assert "the model lacks something or the noise is correlated" in examine(problem, x).signs[0]
    design = np.vander(times, 2)
    solve = np.linalg.pinv(design)
    true_sd = 0.5 * np.sqrt(solve[0] @ toeplitz(0.6 ** np.arange(800)) @ solve[0])
    lower, upper = limits(problem, x, chosen.fits[1:])
    assert upper - lower == pytest.approx(2 * 1.96 * true_sd, rel=0.25)


def line_residuals(times, *rows):
    problem = declared(times, *({"y": row} for row in rows), line=True)
    return Residuals.of(problem, fit(problem, problem.start).x)


def test_the_serial_test_and_the_inflation_against_whole_matrices():
    times, rng = np.linspace(0, 1, 7), np.random.default_rng(0)
    residuals = line_residuals(times, *(draw(np.ones(7), 0.5, rng) for _ in range(2)))
    design = np.tile(np.vander(times, 2), (2, 1))
    hat = design @ np.linalg.pinv(design)

    def statistic(e):
        return np.sum(np.diff(e.reshape(-1, 2, 7)) ** 2, axis=(1, 2)) / np.sum(e * e, axis=-1)

    by_chance = statistic(rng.standard_normal((40_000, 14)) @ (np.eye(14) - hat))
    expected = np.mean(by_chance < statistic(residuals.rest))
    assert durbin_watson(residuals).chance == pytest.approx(expected, rel=0.15)
    covariance = np.kron(np.eye(2), toeplitz(0.5 ** np.arange(7)))
    largest = np.linalg.eigvalsh(hat @ covariance @ hat).max()
    assert inflation(residuals, 0.5, size_estimated=False) == pytest.approx(largest)


def flagged(times, curve, sd, conditions, repeats):
    rng, count = np.random.default_rng(0), 0
    for _ in range(repeats):
        data = [{"y": rng.normal(curve, sd)} for _ in range(conditions)]
        count += bool(examine(*analysed(declared(times, *data))[1:]).signs)
    return count


def test_a_missing_compartment_shows_in_eleven_points_and_a_right_model_passes():
    times = np.array([0.1, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24])
    assert flagged(times, 400 * np.exp(-1.5 * times) + 100 * np.exp(-0.1 * times), 10, 1, 10) >= 8
    assert flagged(times, 500 * np.exp(-0.3 * times), 10, 1, 30) <= stats.binom.ppf(0.99, 30, 0.04)


def test_conditions_that_are_each_too_short_show_a_miss_together():
    times = np.array([0.2, 1, 3, 8])
    curve = 400 * np.exp(-1.5 * times) + 100 * np.exp(-0.1 * times)
    assert flagged(times, curve, 15, 6, 10) >= 9
    alone = examine(*analysed(declared(times, {"y": curve}))[1:])
    assert not alone.signs
    assert not alone.tested


def test_replicates_show_a_miss_that_is_not_smooth():
    times = np.repeat(np.linspace(0, 2, 6), 3)
    zigzag = 300 * np.exp(-times) + 15 * np.repeat([1, -1] * 3, 3)
    assert flagged(times, zigzag, 4, 1, 5) == 5
