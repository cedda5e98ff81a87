"""Transverse curves and valleys, on problems whose valleys are known on paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from identiflow.methods.profile.axis import THRESHOLD
from identiflow.methods.ridge.plane import Plane, loosest_pair
from identiflow.methods.ridge.transversal import Hyperbola, Polyline, base_point, restrict
from identiflow.methods.ridge.valley import trace
from identiflow.problem.noise import Noise
from identiflow.problem.priors import Prior
from toys import LINE, Z95, T, line, linear, positive, problem_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def valley_of(problem, refitted=False):
    floor = float(problem.objective(problem.start))
    valley = trace(Plane(problem, np.array([0, 1])), problem.start, floor, refitted)
    return valley, problem.natural(valley.x).T


@settings(max_examples=15)
@given(st.floats(0.05, 20), st.floats(0.05, 20), st.sampled_from([1e-4, 0.1]))
def test_the_valley_of_a_sum_turns_its_corner_without_drift(a, b, noise):
    parameters = [positive("a", a, 1e-3, 1e3), positive("b", b, 1e-3, 1e3)]
    valley, values = valley_of(
        problem_of(lambda a, b: (a + b) * T, parameters, noise=noise * (a + b))
    )
    assert (valley.shape, valley.ends) == ("valley", ("bound", "bound"))
    assert values.sum(axis=0) == pytest.approx(a + b, rel=1e-3)
    assert values.min(axis=1) == pytest.approx(1e-3, rel=1e-3)


def test_the_stretch_of_a_straight_line_fit_is_its_wald_interval():
    problem = problem_of(line, [linear("a", 1, -20, 20), linear("b", 2, -4, 6)], noise=5.0)
    valley, (a, _) = valley_of(problem)
    sd = 5 * np.sqrt(np.linalg.inv(LINE.T @ LINE)[0, 0])
    assert (valley.shape, valley.ends) == ("valley", ("data", "data"))
    assert a[list(valley.stretch)] == pytest.approx([1 - Z95 * sd, 1 + Z95 * sd], rel=0.01)
    assert valley.rise[list(valley.stretch)] == pytest.approx(THRESHOLD, abs=0.011)


def test_a_valley_that_needs_a_third_parameter_to_follow():
    parameters = [positive("a", 2), positive("b", 3), linear("d", 1, fixed=True), positive("c", 1)]
    problem = problem_of(lambda a, b, d, c: a * c * T + b / c * d, parameters, noise=0.01)
    assert valley_of(problem)[0].shape == "bowl"
    valley, (a, b, _) = valley_of(problem, refitted=True)
    assert valley.shape == "valley"
    assert a * b == pytest.approx(6, rel=1e-3)
    assert a.max() / a.min() > 1e5


def test_well_determined_and_unseen_pairs_have_no_valley():
    assert valley_of(problem_of(line, [linear("a", 1), linear("b", 2)]))[0].shape == "bowl"
    unseen = problem_of(lambda a, b: 0 * a * b + T, [positive("a", 1), positive("b", 1)])
    assert valley_of(unseen)[0].shape == "plateau"


def test_a_trace_ends_where_the_model_fails():
    def product(a, b):
        return a * b * T * (np.nan if a.real > 5 else 1)

    valley, (a, _) = valley_of(problem_of(product, [positive("a", 2), positive("b", 3)]))
    assert sorted(valley.ends) == ["bound", "lost"]
    assert a.max() == pytest.approx(5, rel=1e-4)


def test_a_ring_is_traced_once():
    parameters = [linear("a", 1, -3, 3), linear("b", 1, -3, 3)]
    valley, (a, b) = valley_of(problem_of(lambda a, b: (a * a + b * b) * T, parameters))
    assert valley.ends == ("loop", "loop")
    assert np.hypot(a, b) == pytest.approx(2**0.5, rel=1e-3)
    assert np.ptp(np.unwrap(np.arctan2(b, a))) == pytest.approx(2 * np.pi, rel=0.05)
    assert np.ptp(valley.x[list(valley.distant)], axis=0) == pytest.approx([2, 2], abs=0.2)


def test_eq_28_meets_a_product_s_valley_where_algebra_says():
    """On Γ, log₁₀(a/b) = 2s."""
    problem = problem_of(lambda a, b: a / b * T, [positive("a", 1e-2), positive("b", 1e-3)])
    plane = Plane(problem, np.array([0, 1]))
    curve = Hyperbola.within(plane.box)
    assert base_point(
        plane, restrict(plane, curve, "s"), curve.s, problem.start
    ).x == pytest.approx([0.5], abs=1e-5)
    assert Hyperbola.within(np.log([[1.0, 1.0], [10, 10]])) is None


@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from([-1, 1]))
def test_the_numerical_curve_crosses_the_valley_once_within_the_bounds(u, v, sign):
    parameters = [linear("a", u, 0, 1), linear("b", v, 0, 1)]
    problem = problem_of(lambda a, b: (a + sign * b) * T, parameters)
    curve = Polyline.across(Plane(problem, np.array([0, 1])), problem.start)
    a, b = curve(curve.s)[0].T
    assert curve(np.array(0.0))[0] == pytest.approx([u, v])
    assert np.abs(np.concatenate([a, b]) - 0.5).max() <= 0.5 + 1e-12
    assert len(set(np.sign(np.diff(a + sign * b)))) == 1


def test_the_problem_on_a_curve_keeps_priors_and_noise_and_has_true_gradients():
    parameters = [
        positive("a", 1e-3, prior=Prior("normal", -6, 1, of_log=True)),
        linear("c", 0.2),
        positive("sigma", 1e-3, role="noise"),
    ]
    problem = problem_of(lambda a, c: a * T + c, parameters, 0.2 + 1e-3 * T**2, Noise("sigma"))
    plane = Plane(problem, np.array([0, 2]))
    on_curve, x = restrict(plane, Hyperbola.within(plane.box), "s"), np.array([0.21, -0.75])
    values = {"a": 10**-4.5, "c": 0.21, "sigma": 1e-3}
    assert on_curve.values(x) == pytest.approx(values | {"s": -0.75})
    assert on_curve.nll({"c": 0.21, "s": -0.75}) == pytest.approx(problem.nll(values))
    assert on_curve.fix({"s": -0.75}).nll({"c": 0.21}) == pytest.approx(problem.nll(values))
    penalty = parameters[0].prior.penalty(values["a"])
    assert on_curve.objective(x) == pytest.approx(problem.nll(values) + penalty)
    steps = 1e-7 * np.eye(2)
    slopes = (on_curve.objective(x + steps) - on_curve.objective(x - steps)) / 2e-7
    assert on_curve.linearise(x).gradient == pytest.approx(slopes, rel=1e-5)


def test_the_default_pair_is_the_one_that_trades():
    parameters = [positive(name, 2) for name in "abcd"]
    problem = problem_of(lambda a, b, c, d: a * np.sin(3 * T) + b * d * T + c, parameters)
    assert list(loosest_pair(problem, problem.start)) == [1, 3]
