import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import toeplitz

from identiflow.errors import InputError
from identiflow.methods.fit import conclude, fit
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.joint import Tempered
from identiflow.problem.noise import Noise
from identiflow.problem.noise.correlation import draw
from identiflow.problem.parameters import Parameter
from identiflow.problem.priors import Prior
from identiflow.problem.problem import Problem
from identiflow.problem.quantity import Rational
from toys import LINE, T, Toy, line, linear, positive, problem_of

DATA = 2 * np.exp(-0.7 * T) + 0.05 * np.random.default_rng(0).standard_normal(len(T))
SIGMA = positive("sigma", 0.1, role="noise")
SHARE = positive("share", 0.05, role="noise")
RHO = Parameter("rho", 0.4, 0, 0.995, "atanh", role="noise")
NOISES = {
    "known": (Noise(0.1), []),
    "each point": (Noise(np.linspace(0.05, 0.2, len(T)), correlation=0.3), []),
    "estimated": (Noise("sigma", correlation="rho", restrict=True), [SIGMA, RHO]),
    "mixed": (Noise("sigma", "share", "rho", restrict=True), [SIGMA, SHARE, RHO]),
}


def decay(a, k):
    return a * np.exp(-k * T)


def decay_problem(kind, prior=None):
    noise, added = NOISES[kind]
    return problem_of(decay, [linear("a", 2), positive("k", 0.6, prior=prior), *added], DATA, noise)


def moments(problem, x):
    """The data's mean and covariance, written out in full."""
    values, noise = problem.values(x), problem.experiments[0].series[0].noise
    sigma, share, rho = (
        values[term] if isinstance(term, str) else term
        for term in (noise.sigma, noise.proportional, noise.correlation)
    )
    mean = decay(values["a"], values["k"])
    sd = np.sqrt(sigma**2 + (share * mean) ** 2)
    return mean, toeplitz(rho ** np.arange(len(T))) * np.outer(sd, sd)


def differences(function, x, step=1e-6):
    return np.array(
        [(function(x + h) - function(x - h)) / (2 * step) for h in step * np.eye(len(x))]
    )


@pytest.mark.parametrize("kind", NOISES)
@given(seed=st.integers(0, 1000))
def test_the_likelihood_is_the_multivariate_normal(kind, seed):
    problem = decay_problem(kind)
    points = problem.start + np.random.default_rng(seed).uniform(-0.3, 0.3, (3, len(problem.start)))
    expected = [-stats.multivariate_normal(*moments(problem, x)).logpdf(DATA) for x in points]
    assert problem.objective(points) == pytest.approx(expected)
    assert problem.nll(problem.values(points[0])) == pytest.approx(expected[0])
    assert problem.linearise(points[1]).value == pytest.approx(expected[1])


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(
    "prior", [None, Prior("normal", -1, 0.5, True, True), Prior("laplace", 0.2, 0.3)]
)
def test_the_gradient_matches_differences_with_reml_and_priors(kind, prior):
    problem = decay_problem(kind, prior)
    problem = problem.restricted(problem.start + 0.1)
    at = problem.linearise(problem.start)
    assert at.value == pytest.approx(problem.objective(problem.start))
    assert at.value == pytest.approx(problem.objective(np.tile(problem.start, (2, 1)))[1])
    assert at.gradient == pytest.approx(differences(problem.objective, problem.start), rel=1e-5)


@pytest.mark.parametrize("kind", NOISES)
def test_the_fisher_matrix_counts_a_variance_that_depends_on_parameters(kind):
    problem = decay_problem(kind)
    x = problem.start
    precision = np.linalg.inv(moments(problem, x)[1])
    means = differences(lambda x: moments(problem, x)[0], x)
    spreads = precision @ differences(lambda x: moments(problem, x)[1], x)
    expected = means @ precision @ means.T + np.einsum("aij,bji->ab", spreads, spreads) / 2
    root = problem.information(x)
    assert root.T @ root == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_a_log_normal_prior_is_scipys():
    prior = Prior("normal", -1, 0.5, of_log=True, jacobian=True)
    assert prior.penalty(0.6) == pytest.approx(-stats.lognorm(0.5, scale=np.exp(-1)).logpdf(0.6))


def estimate_of(problem):
    best = fit(problem, problem.start)
    return problem.values(conclude(problem, best.x[None], np.array([best.value])).x)


def test_reml_gives_the_unbiased_variance_of_a_regression():
    data = line(1, 2) + np.random.default_rng(1).normal(0, 0.3, len(T))
    noise = Noise("sigma", restrict=True)
    problem = problem_of(line, [linear("a", 0), linear("b", 0), SIGMA], data, noise)
    squares = np.linalg.lstsq(LINE, data)[1][0]
    assert estimate_of(problem)["sigma"] == pytest.approx(np.sqrt(squares / (len(T) - 2)), rel=1e-4)


def test_reml_agrees_with_the_textbook_criterion_for_correlated_noise():
    data = line(1, 2) + draw(np.full(len(T), 0.3), 0.6, np.random.default_rng(2))

    def criterion(rho):
        precision = np.linalg.inv(toeplitz(rho ** np.arange(len(T))))
        normal = LINE.T @ precision @ LINE
        error = data - LINE @ np.linalg.solve(normal, LINE.T @ precision @ data)
        logs = np.linalg.slogdet(normal)[1] - np.linalg.slogdet(precision)[1]
        return (len(T) - 2) * np.log(error @ precision @ error) + logs

    noise = Noise("sigma", correlation="rho", restrict=True)
    problem = problem_of(line, [linear("a", 0), linear("b", 0), SIGMA, RHO], data, noise)
    assert estimate_of(problem)["rho"] == pytest.approx(
        min(np.arange(0, 1, 0.002), key=criterion), abs=0.005
    )


def test_a_fixed_parameter_keeps_its_place_and_its_value():
    problem = problem_of(lambda a, b, c: a + b * T + c * T**2, [linear(n, 1) for n in "abc"])
    held = problem.fix({"b": 3})
    assert held.names == ("a", "c") and not held.exact
    assert held.predict(np.array([5.0, 7.0])) == pytest.approx(5 + 3 * T + 7 * T**2)
    assert held.information(held.start) == pytest.approx(problem.information(problem.start)[:, ::2])


def test_simulate_gives_a_row_for_each_set_and_names_an_unknown_parameter():
    problem = decay_problem("known")
    assert problem.simulate({"k": [1, 2], "a": 3}) == pytest.approx(
        np.array([decay(3, 1), decay(3, 2)])
    )
    with pytest.raises(InputError, match="did you mean 'k'"):
        problem.simulate({"K": 1})


def test_a_large_joint_fit_in_sparse_blocks_is_the_least_squares_solution():
    rng, cells = np.random.default_rng(3), 120
    data = np.array([line(a, 2) for a in rng.normal(size=cells)]) + rng.normal(
        0, 0.1, (cells, len(T))
    )
    experiments = [
        Experiment(
            str(i), Toy(line, "ab"), (Series("y", slice(len(T)), T, y, Noise(0.1)),), {"a": f"a{i}"}
        )
        for i, y in enumerate(data)
    ]
    problem = Problem([linear("b", 0), *(linear(f"a{i}", 0) for i in range(cells))], experiments)
    assert not isinstance(problem.linearise(problem.start).curvature, np.ndarray)
    slope = np.polyfit(T, data.mean(axis=0), 1)[0]
    assert fit(problem, problem.start).x[0] == pytest.approx(slope, abs=1e-6)


def test_problems_derived_from_a_tempered_one_keep_its_temperature():
    plain = decay_problem("estimated")
    for derive in (
        lambda p: p.fix({"a": 1.9}),
        lambda p: p.over(p.experiments),
        lambda p: p.sharpened(),
        lambda p: p.restricted(p.start),
    ):
        hot, cold = derive(Tempered(plain, 4)), derive(plain)
        assert hot.objective(hot.start) == pytest.approx(cold.objective(cold.start) / 4)


def test_twins_are_put_in_the_order_of_their_first_guesses():
    parameters = [positive(n, v, 1e-3, 1e3) for n, v in zip("akbm", (1, 5, 2, 0.5), strict=True)]
    problem = problem_of(
        lambda a, k, b, m: decay(a, k) + decay(b, m), parameters, twins=[("k", "a"), ("m", "b")]
    )
    assert problem.natural(problem.relabel(np.log([2, 0.5, 1, 5]))) == pytest.approx([1, 5, 2, 0.5])


@given(st.lists(st.floats(0.1, 10), min_size=3, max_size=3))
def test_a_rational_quantity_and_its_gradient(values):
    formula = Rational([(2, {"a": 1, "b": -2}), (-1, {"c": 3})], [(1, {}), (1, {"a": 1})])

    def expected(v):
        return (2 * v[0] / v[1] ** 2 - v[2] ** 3) / (1 + v[0])

    value, gradient = formula(np.array(values))
    assert value == pytest.approx(expected(values))
    assert gradient == pytest.approx(differences(expected, np.array(values)), rel=1e-5, abs=1e-6)
