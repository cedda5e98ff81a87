"""Each family against SciPy's distribution of the same name."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from identiflow.methods.fit import fit
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.noise import Noise
from identiflow.problem.noise.declare import with_limits, with_true_noise
from identiflow.problem.noise.families import family_named
from identiflow.problem.noise.negative_binomial import NegativeBinomial, Overdispersed
from toys import T, positive, problem_of

SCIPY = {
    "normal": (3.0, lambda mean, s: stats.norm(mean, s)),
    "lognormal": (0.3, lambda mean, s: stats.lognorm(s, scale=mean)),
    "laplace": (3.0, lambda mean, s: stats.laplace(mean, s)),
    "student_t": (3.0, lambda mean, s: stats.t(4, mean, s)),
    "poisson": (1.0, lambda mean, s: stats.poisson(mean)),
    "negative_binomial": (0.2, lambda mean, s: stats.nbinom(1 / s, 1 / (1 + s * mean))),
}
COUNTS = ("poisson", "negative_binomial")
each_family = pytest.mark.parametrize("name", SCIPY)


def decay(a, k):
    return a * np.exp(-k * T)


def made(name, censored, seed=0):
    """The problem, and its negative log-likelihood by SciPy."""
    spread, law = SCIPY[name]
    data = law(decay(60, 1), spread).rvs(random_state=seed).astype(float)
    sides = (data > 45) * 1.0 - (data < 3) if censored else np.zeros(len(T))
    data = np.clip(data, 3, 45) if censored else data
    noise = Noise("s", restrict=True, family=family_named(name))
    noise = with_limits(noise, data, sides, np.zeros(len(T), bool))
    size = positive("s", spread, role="noise", fixed=name == "poisson")

    def nll(a, k, s=spread):
        frozen = law(decay(a, k), s)
        exact = frozen.logpmf(data) if name in COUNTS else frozen.logpdf(data)
        below = frozen.logcdf(data - 1 if name in COUNTS else data)
        return -np.select([sides < 0, sides > 0], [below, frozen.logsf(data)], exact).sum()

    return problem_of(decay, [positive("a", 60), positive("k", 1), size], data, noise), nll


@each_family
@pytest.mark.parametrize("censored", [False, True])
@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_the_likelihood_and_its_gradient(name, censored, seed):
    problem, nll = made(name, censored, seed)
    points = problem.start + np.random.default_rng(seed).uniform(-0.2, 0.2, (2, len(problem.start)))
    expected = [nll(*problem.natural(x)) for x in points]
    assert problem.nll(problem.values(points[0])) == pytest.approx(expected[0], rel=1e-10)
    assert problem.objective(points) == pytest.approx(expected, abs=1e-3)
    problem, x = problem.restricted(problem.start), points[0]
    steps = 1e-6 * np.eye(len(x))
    slopes = (problem.objective(x + steps) - problem.objective(x - steps)) / 2e-6
    assert problem.linearise(x).gradient == pytest.approx(slopes, rel=1e-4, abs=1e-5)


@each_family
@pytest.mark.parametrize("censored", [False, True])
def test_the_fit_and_a_limit_are_those_of_a_general_optimiser(name, censored):
    problem, nll = made(name, censored)

    def least(function, start):
        options = {"xatol": 1e-3, "fatol": 1e-4}
        return optimize.minimize(function, start, method="Nelder-Mead", options=options).fun

    best = fit(problem, problem.start + 0.5)
    assert best.value == pytest.approx(least(lambda x: nll(*np.exp(x)), best.x), abs=3e-3)
    limit = profile(Axis(problem, "a"), best.x).upper.point
    there = least(lambda x: nll(np.exp(limit.position), *np.exp(x)), limit.x[1:])
    assert there - best.value == pytest.approx(THRESHOLD, abs=0.02)


@each_family
def test_quantiles_scores_and_information(name):
    (spread, law), family = SCIPY[name], family_named(name)
    rng, mean = np.random.default_rng(1), np.full(4000, 7.0)
    scores = rng.standard_normal(len(mean))
    draws = family.quantile(mean, spread, scores)
    assert draws == pytest.approx(law(7.0, spread).ppf(stats.norm.cdf(scores)))
    back = family.scores(draws, mean, spread, rng.random(len(mean)))
    assert stats.kstest(back, "norm").pvalue > 0.01
    r = family.terms(draws, mean, spread)[0]
    by_mean = family.slopes(draws, mean, spread, r)[0]
    root = np.mean(family.information(mean, spread)[0])
    assert np.sqrt(np.mean((r * by_mean) ** 2)) == pytest.approx(root, rel=0.04)


@pytest.mark.parametrize("mean", [0.01, 5.0, 1e7])
def test_counts_become_poisson_as_their_dispersion_vanishes(mean):
    counts = np.round(mean + np.sqrt(mean) * np.array([-0.1, 0, 2, 10]))
    expected = -stats.poisson(mean).logpmf(counts).sum()
    for family, spread in ((NegativeBinomial(), 1e-14), (Overdispersed(mean), 1.0)):
        r, t = family.terms(counts, np.full(4, mean), spread)
        assert r @ r / 2 + t.sum() + family.constant(counts) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("name", "sd"), [("laplace", 1.0), ("student_t", (7 / 5) ** 0.5)])
def test_noiseless_data_tell_no_more_than_typical_ones(name, sd):
    parameters = [positive("a", 60), positive("k", 1)]
    heavy = with_true_noise(
        problem_of(decay, parameters, noise=Noise(1.0, family=family_named(name)))
    )
    plain = problem_of(decay, parameters, noise=sd)
    assert heavy.objective(heavy.start + 0.01) == pytest.approx(plain.objective(plain.start + 0.01))
