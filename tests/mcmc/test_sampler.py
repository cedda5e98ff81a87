"""The sampler, on posteriors that are known on paper."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter

from identiflow.methods.checkpoint import Checkpoint
from identiflow.methods.fit import multistart
from identiflow.methods.mcmc.adapt import fit_mixture
from identiflow.methods.mcmc.chain import advance, sample
from identiflow.methods.mcmc.diagnostics import confinement, convergence
from identiflow.methods.mcmc.kernel import SHRINK, Kernel, RandomNumbers
from identiflow.methods.mcmc.mixture import Mixture
from identiflow.methods.mcmc.priors import Posterior
from identiflow.methods.mcmc.target import Target
from identiflow.problem.noise import Noise
from identiflow.problem.priors import Prior
from toys import LINE, T, linear, positive, problem_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def batched(function, parameters, *more, **named):
    """A toy problem whose function takes a whole batch, as columns."""
    problem = problem_of(function, parameters, *more, **named)
    problem.experiments[0].model.simulate = lambda v: function(*np.moveaxis(v, -1, 0)[..., None])
    return problem


def stack(*outputs):
    return np.concatenate(np.broadcast_arrays(*map(np.atleast_1d, outputs)), axis=-1)


def line(a, b):
    return a + b * (T + 5)


def banana():
    """a is standard normal, and b is 3a² give or take 0.05."""
    parameters = [linear("a", 0, -6, 6), linear("b", 0, -5, 110)]
    return batched(lambda a, b: stack(a, (b - 3 * a * a) / 0.05), parameters, noise=1.0)


def draws(problem, iterations=8000, fits=None, checkpoint=None, **prior):
    posterior = Posterior.of(problem, **prior)
    fits = problem.start[None] if fits is None else fits
    chain = sample(posterior, fits, iterations, np.random.default_rng(3), checkpoint)
    return problem.natural(chain.x)


def follows(values, distribution, distance=0.03):
    """The Kolmogorov distance of 3,000 independent draws passes 0.03 once in a hundred times."""
    return stats.kstest(values, distribution.cdf).statistic < distance


def bent_mixture(rng):
    a = rng.standard_normal(600)
    return fit_mixture(np.column_stack([a, 3 * a * a + rng.normal(0, 0.3, 600)]), 2, 1)


@pytest.mark.parametrize("stride", [1.5, 6.0])
def test_dram_alone_keeps_walkers_in_their_target(stride):
    """With the long stride, most moves are second stages."""
    rng, count = np.random.default_rng(1), 30_000
    problem = batched(lambda a: a + np.zeros(1), [linear("a", 0)], noise=1.0)
    unlike = Mixture.straight(
        np.array([0.3, 0.7]), np.array([[-1], [0.5]]), np.array([[[4]], [[0.5]]])
    )
    kernel = Kernel(Target(Posterior.of(problem)), unlike, stride)
    start = stats.norm.ppf((np.arange(count) + 0.5) / count)
    walkers = kernel.visit(start[:, None])
    for _ in range(15):
        kernel.dram(walkers, RandomNumbers.draw(count, 1, rng))
    assert np.mean(walkers["z"][:, 0] != start) > 0.99
    assert follows(walkers["z"][:, 0], stats.norm(), 0.01)
    assert walkers["z"].var() == pytest.approx(1, abs=0.025)


def test_dram_decides_as_haario_et_al_s_formulas_do():
    rng, count, stride = np.random.default_rng(4), 5000, 4.0
    problem = batched(lambda a: a + np.zeros(1), [linear("a", 0)], noise=1.0)
    unit = Mixture.straight(np.ones(1), np.zeros((1, 1)), np.ones((1, 1, 1)))
    kernel, random = (
        Kernel(Target(Posterior.of(problem)), unit, stride),
        RandomNumbers.draw(count, 1, rng),
    )
    x = rng.standard_normal(count)
    y1, y2 = x + stride * random.normals[:, 0, 0], x + SHRINK * stride * random.normals[:, 1, 0]

    def alpha(start):
        return np.minimum(stats.norm.pdf(y1) / stats.norm.pdf(start), 1)

    def path(start):
        return stats.norm.pdf(start) * stats.norm.pdf(y1, start, stride) * (1 - alpha(start))

    second = np.where(random.uniforms[:, 2] * path(x) < path(y2), y2, x)
    walkers = kernel.visit(x[:, None])
    kernel.dram(walkers, random)
    assert walkers["z"][:, 0] == pytest.approx(
        np.where(random.uniforms[:, 1] < alpha(x), y1, second)
    )


def test_dram_along_bent_components_keeps_walkers_in_their_target():
    rng, count = np.random.default_rng(2), 20_000
    kernel = Kernel(Target(Posterior.of(banana())), bent_mixture(rng), 1.0)
    a, across = rng.standard_normal((2, count))
    walkers = kernel.visit(np.column_stack([a, 3 * a * a + 0.05 * across]))
    for _ in range(10):
        kernel.dram(walkers, RandomNumbers.draw(count, 2, rng))
    moved, b = walkers["z"].T
    assert np.mean(moved != a) > 0.9
    assert follows(moved, stats.norm(), 0.012)
    assert follows(b - 3 * moved**2, stats.norm(0, 0.05), 0.012)


@given(st.integers(1, 7), st.integers(0, 1000))
def test_a_step_along_a_bent_component_is_undone_by_its_opposite(size, seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((200, size))
    points += 0.5 * np.roll(points, 1, axis=1) ** 2
    mixture = fit_mixture(points, 2, 1)
    k, steps = mixture.evaluate(points)[1].argmax(axis=1), rng.normal(0, 0.5, points.shape)
    assert mixture.move(k, mixture.move(k, points, steps), -steps) == pytest.approx(
        points, abs=1e-6
    )


def test_a_uniform_target_stays_uniform_up_to_its_bounds():
    parameters = [linear("a", 7, 6, 10), positive("b", 1, 0.01, 100)]
    a, b = draws(batched(lambda a, b: 0 * a * b * T, parameters)).T
    assert follows(a, stats.uniform(6, 4))
    assert follows(b, stats.loguniform(0.01, 100))
    assert np.mean((a < 6.2) | (a > 9.8)) == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_normal_prior_gives_the_conjugate_posterior(scale):
    problem = batched(
        lambda a: a + np.zeros(4), [positive("a", 4, 1e-3, 30, scale=scale)], noise=2.0
    )
    values = draws(problem, priors={"a": Prior("normal", 2, 1)})
    assert follows(values[:, 0], stats.norm(3, 0.5**0.5))


@pytest.mark.parametrize(("scale", "jacobian"), [("linear", True), ("log", True), ("log", False)])
def test_a_problem_s_own_lognormal_prior_counts_once(scale, jacobian):
    prior = Prior("normal", 0, 0.6, of_log=True, jacobian=jacobian)
    parameter = positive("a", np.e, 1e-2, 50, scale=scale, prior=prior)
    values = draws(batched(lambda a: np.log(a) + np.zeros(1), [parameter], noise=0.6))
    assert follows(np.log(values[:, 0]), stats.norm(0.5, 0.6 / 2**0.5))


def test_the_paper_s_prior_is_uniform_in_the_value_near_the_estimate():
    parameters = [positive("k", 2), linear("p", 0.25, 0, 1), positive("C0", 3, role="amplitude")]
    problem = batched(lambda k, p, c: c * (1 + 0 * k * p * T), parameters, noise=1e6)
    values = draws(problem, around=problem.start)
    for column, (low, high) in zip(values.T, [(0.2, 20), (0.025, 1), (0.3, 4)], strict=True):
        assert follows(column, stats.uniform(low, high - low))


def test_a_curved_thin_target():
    a, b = draws(banana()).T
    assert follows(a, stats.norm())
    assert follows(b - 3 * a * a, stats.norm(0, 0.05))


def test_unknown_noise_gives_student_s_t_with_a_fixed_parameter_in_the_way():
    observed = line(1, 2) + np.random.default_rng(0).normal(0, 0.3, len(T))
    parameters = [
        linear("a", 1),
        linear("c", 0, fixed=True),
        linear("b", 2),
        positive("sigma", 0.3, role="noise"),
    ]
    problem = batched(lambda a, c, b: line(a, b) + c, parameters, observed, Noise("sigma"))
    best, (squares,), *_ = np.linalg.lstsq(LINE, observed)
    freedom = len(T) - 2
    sd = np.sqrt(squares / freedom * np.linalg.inv(LINE.T @ LINE)[1, 1])
    _, b, sigma = draws(problem).T
    assert follows(b, stats.t(freedom, best[1], sd))
    assert follows(squares / sigma**2, stats.chi2(freedom))


def test_shearing_the_amplitude_leaves_the_posterior_alone():
    """Only c·k is known, so the amplitude's bounds make log k uniform between ±log 10."""
    parameters = [positive("k", 1), positive("c", 1, 0.1, 10, role="amplitude")]
    k, c = draws(batched(lambda k, c: c * k * T, parameters, noise=0.01)).T
    assert follows(k, stats.loguniform(0.1, 10))
    assert follows(c * k, stats.norm(1, 0.01 / np.linalg.norm(T)))


def test_separate_modes_get_their_own_weights():
    """The negative root is three times as narrow, and so holds a quarter of the mass."""
    problem = batched(lambda a: np.where(a.real > 0, a, -3 * a) + 0 * T, [linear("a", 2)])
    best = multistart(problem, np.random.default_rng(0), starts=6, points=64)
    values = draws(problem, fits=np.vstack([best.x, best.alternatives]))
    assert np.mean(values < 0) == pytest.approx(0.25, abs=0.02)


def test_twin_sites_keep_their_order():
    parameters = [linear("a", 0.2, 0, 1), linear("b", 0.7, 0, 1)]
    a, b = draws(batched(lambda a, b: 0 * a * b * T, parameters, twins=[["a"], ["b"]])).T
    assert (a <= b).all()
    assert follows(a, stats.beta(1, 2))


def test_where_the_model_fails_there_is_no_mass():
    problem = batched(lambda a: np.where(a.real < 0, np.nan, a) + np.zeros(1), [linear("a", 0.0)])
    assert follows(draws(problem)[:, 0], stats.halfnorm(0, 0.1))


def test_a_model_that_fails_at_every_fit_gives_no_chain():
    problem = batched(lambda a: np.nan * a * T, [linear("a", 1)], observed=T)
    assert sample(Posterior.of(problem), problem.start[None], 100, np.random.default_rng(0)) is None


def test_runners_give_the_chain_that_single_steps_would():
    kernel = Kernel(Target(Posterior.of(banana())), bent_mixture(np.random.default_rng(0)), 1.0)
    walker, count, rng = kernel.visit(np.zeros((1, 2))), 300, np.random.default_rng(5)
    batches = [
        advance(kernel, walker.copy(), count, usual, np.random.default_rng(5)).walkers["z"]
        for usual in (-np.inf, walker["weight"][0], np.inf)
    ]
    (proposals, limits), random, steps = (
        kernel.propose(count, rng),
        RandomNumbers.draw(count, 2, rng),
        [],
    )
    for i in range(count):
        if walker["weight"][0] < limits[i]:
            walker = proposals[[i]]
        kernel.dram(walker, RandomNumbers(random.normals[[i]], random.uniforms[[i]]))
        steps.append(walker["z"][0].copy())
    for batch in batches:
        assert batch == pytest.approx(np.array(steps), abs=1e-9)


class Mortal(Checkpoint):
    def __init__(self, lives, saved=None):
        self.lives, self.saved, self.saves = lives, saved, 0

    def load(self, *records):
        return self.saved and pickle.loads(self.saved)

    def save(self, state):
        self.saves += 1
        if self.saves == self.lives:
            self.saved = pickle.dumps(state)
            raise KeyboardInterrupt


@pytest.mark.parametrize("done", [0.02, 0.5, 0.98])
def test_a_killed_chain_resumes_to_the_same_draws_and_repeats_no_work(done):
    whole = Mortal(np.inf)
    expected = draws(banana(), 500, checkpoint=whole)
    killed = Mortal(int(done * whole.saves))
    with pytest.raises(KeyboardInterrupt):
        draws(banana(), 500, checkpoint=killed)
    resumed = Mortal(np.inf, killed.saved)
    assert np.array_equal(draws(banana(), 500, checkpoint=resumed), expected)
    assert killed.saves + resumed.saves == whole.saves


def test_diagnostics_of_an_autoregression():
    """With lag-one correlation 0.8, one draw in nine is effective."""
    chains = lfilter([1], [1, -0.8], np.random.default_rng(0).standard_normal((100, 4000)))
    found = convergence(chains)
    assert found.converged
    assert found.ess == pytest.approx(chains.size / 9, rel=0.1)
    assert follows(found.geweke, stats.uniform(), 0.15)
    assert not convergence(chains[:4] + np.array([[0], [0], [0], [1]])).converged
    assert not convergence(chains[:4, :500]).converged
    drifting = convergence(chains[:1] + np.linspace(0, 3, 4000))
    assert drifting.rhat > 1.01 and drifting.geweke[0] < 0.01


def test_confinement_names_the_bounds_that_end_a_posterior():
    rng = np.random.default_rng(0)
    flat, normal = rng.uniform(-1, 1, 20_000), rng.standard_normal(20_000)
    x = np.column_stack([flat, 0.001 * normal - flat, normal, np.abs(normal[::-1])])
    found = confinement(x, np.array([-1, -9, -4, 0]), np.array([1, 9, 4, 9]))
    assert found == [[[0], [0]], [[0], [0]], [[], []], [[3], []]]
