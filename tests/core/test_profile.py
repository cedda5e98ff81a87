"""Each fault here is one that another tool has shipped."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import stdtrit

from identiflow.methods.checkpoint import Checkpoint
from identiflow.methods.fit import fit
from identiflow.methods.profile.axis import THRESHOLD, Axis, Point
from identiflow.methods.profile.limits import Profile, Side, limits, profile
from identiflow.methods.profile.scout import fit_grid_point, grid_point, scout
from identiflow.methods.profile.together import _amended
from identiflow.problem.noise import Noise
from identiflow.problem.quantity import Quantity, Rational
from toys import LINE, Z95, T, line, linear, positive, problem_of

COVARIANCE = 0.01 * np.linalg.inv(LINE.T @ LINE)


def ends(axis, result):
    sides = (result.lower, result.upper)
    return [axis.natural(s.point.position) if s.state == "closed" else None for s in sides]


def interval(problem, quantity, alternatives=()):
    axis = Axis(problem, quantity)
    result = profile(axis, fit(problem, problem.start).x, alternatives, points=11)
    return result.verdict, *ends(axis, result)


@given(seed=st.integers(0, 1000), logarithmic=st.booleans())
def test_a_correlated_line_gives_the_wald_interval(seed, logarithmic):
    data = line(4, 2) + np.random.default_rng(seed).normal(0, 0.1, len(T))
    declare = positive if logarithmic else linear
    problem = problem_of(line, [declare("a", 1), declare("b", 1)], data)
    best, sd = np.linalg.lstsq(LINE, data)[0], np.sqrt(np.diag(COVARIANCE))
    for i, name in enumerate("ab"):
        verdict, *found = interval(problem, name)
        assert verdict == "identifiable"
        assert (np.array(found) - best[i]) / sd[i] == pytest.approx([-Z95, Z95], abs=2e-3)


@pytest.mark.parametrize("count", [3, 4, 7, 25])
def test_an_estimated_sd_gives_students_interval(count):
    design = LINE[:: 24 // (count - 1)]
    data = design @ [4, 2] + np.random.default_rng(count).normal(0, 0.1, count)
    parameters = [linear("a", 1), linear("b", 1), positive("sigma", 0.1, role="noise")]
    problem = problem_of(
        lambda a, b: design @ [a, b], parameters, data, Noise("sigma", restrict=True)
    )
    problem = problem.restricted(fit(problem, problem.start).x)
    best, (squares,), *_ = np.linalg.lstsq(design, data)
    sd = np.sqrt(squares / (count - 2))
    half = stdtrit(count - 2, 0.975) * sd * np.sqrt(np.linalg.inv(design.T @ design)[1, 1])
    assert np.array(interval(problem, "b")[1:]) - best[1] == pytest.approx([-half, half], rel=0.02)
    assert problem.values(fit(problem, problem.start).x)["sigma"] == pytest.approx(sd, rel=5e-3)


def test_a_fixed_parameter_is_neither_refitted_nor_mistaken_for_another():
    parameters = [linear("c", 2, fixed=True), linear("a", 4), linear("b", 2)]
    problem = problem_of(lambda c, a, b: line(a, b) + c * T**2, parameters)
    half = Z95 * np.sqrt(COVARIANCE[1, 1])
    assert interval(problem, "b")[1:] == pytest.approx((2 - half, 2 + half), abs=1e-3 * half)


@pytest.mark.parametrize(
    ("value", "closed"), [(8, (True, True)), (6.1, (False, True)), (10, (True, False))]
)
def test_bounds_from_6_to_10_are_never_limits(value, closed):
    problem = problem_of(line, [linear("a", value, 6, 10), linear("b", 2)])
    half = Z95 * np.sqrt(COVARIANCE[0, 0])
    verdict, *found = interval(problem, "a")
    wanted = [value + s * half if c else None for s, c in zip((-1, 1), closed, strict=True)]
    assert found == pytest.approx(wanted, abs=1e-3)
    assert verdict == ("identifiable" if all(closed) else "practically_unidentifiable")


def test_a_one_sided_profile_is_open_on_its_other_side():
    problem = problem_of(lambda k: np.exp(-k * T), [positive("k", 30)])
    lower = brentq(lambda k: problem.nll({"k": k}) - problem.nll({}) - THRESHOLD, 1, 30)
    assert interval(problem, "k") == (
        "practically_unidentifiable",
        pytest.approx(lower, rel=1e-3),
        None,
    )


def test_a_ratio_has_fiellers_interval():
    ratio = Quantity("ratio", Rational([(1, {"a": 1, "b": -1})]), "linear")
    problem = problem_of(line, [linear("a", 0.1), linear("b", 0.1)])

    def fieller(r):
        return (0.1 - r * 0.1) ** 2 - Z95**2 * np.array([1, -r]) @ COVARIANCE @ [1, -r]

    wanted = brentq(fieller, -10, 1), brentq(fieller, 1, 50)
    assert interval(problem, ratio)[1:] == pytest.approx(wanted, rel=2e-3)


def test_factors_of_a_product_are_flat_though_the_others_bounds_confine_them():
    parameters = [positive("a", 2), positive("b", 3, 1, 10)]
    problem = problem_of(lambda a, b: a * b * T, parameters)
    assert interval(problem, "a") == interval(problem, "b") == ("flat", None, None)
    product = Quantity("ab", Rational([(1, {"a": 1, "b": 1})]))
    half = Z95 * 0.1 / np.linalg.norm(T)
    assert interval(problem, product)[1:] == pytest.approx((6 - half, 6 + half), abs=1e-4)


def test_a_limit_that_only_mirrors_another_parameters_bound_is_open():
    parameters = [positive("vmax", 50, 1e-3, 1e9), positive("km", 50, 1e-3, 1e4)]
    problem = problem_of(lambda vmax, km: vmax * T / (km + T), parameters)
    result = profile(Axis(problem, "vmax"), problem.start)
    assert (result.lower.state, result.upper.state) == ("closed", "open")
    assert result.upper.held_by == ("km",)


def test_so_is_one_that_mirrors_a_bound_on_a_linear_scale():
    parameters = [linear("vmax", 50, 0, 1e6), linear("km", 50, 0, 200)]
    problem = problem_of(lambda vmax, km: vmax * T / (km + T), parameters)
    result = profile(Axis(problem, "vmax"), problem.start)
    assert (result.lower.state, result.upper.state) == ("closed", "open")
    assert result.upper.held_by == ("km",)


def test_so_is_one_that_follows_a_bound_only_as_its_fifth_root():
    def model(a, b):
        return a * b**0.2 * T + 1e-4 * np.log(b) * T**2

    problem = problem_of(model, [positive("a", 2), positive("b", 3, 0.01, 100)])
    result = profile(Axis(problem, "a"), problem.start)
    assert result.verdict == "practically_unidentifiable"
    assert result.lower.held_by == result.upper.held_by == ("b",)


def test_a_bound_of_zero_is_a_fact_and_an_unrelated_bound_holds_nothing():
    problem = problem_of(line, [linear("a", 0, 0, 50), linear("b", 2)])
    half = Z95 * 0.1 / np.linalg.norm(T + 5)
    assert interval(problem, "b")[::2] == ("identifiable", pytest.approx(2 + half, abs=1e-5))

    parameters = [linear("a", 1), linear("c", 1, 0.5, 2)]
    problem = problem_of(lambda a, c: a * (T - 2) + c, parameters, observed=(T - 2) + 3)
    half = Z95 * 0.1 / np.linalg.norm(T - 2)
    assert interval(problem, "a")[1:] == pytest.approx((1 - half, 1 + half), abs=1e-4)


def test_a_quantity_that_is_infinite_at_the_estimate_fails_alone():
    problem = problem_of(line, [linear("a", 0, 0, 50), linear("b", 2)])
    inverse = Quantity("inverse", Rational([(1, {"a": -1})]))
    assert profile(Axis(problem, inverse), problem.start, points=5).verdict == "failed"


def test_one_bad_refit_is_not_the_crossing():
    problem = problem_of(line, [linear("a", 4), linear("b", 2)])
    axis = Axis(problem, "a")
    trail = scout(axis, problem.start)
    grid = [fit_grid_point(axis, grid_point(trail, i, 21)) for i in range(21)]
    for spoiled in (12, 13, 16):
        grid[spoiled] = replace(grid[spoiled], value=grid[spoiled].value + 50)
    result = limits(axis, problem.start, grid, [], [])
    sd = np.sqrt(COVARIANCE[0, 0])
    assert ends(axis, result) == pytest.approx([4 - Z95 * sd, 4 + Z95 * sd], abs=1e-3)
    rises = [point.value - result.best.value for point in result.grid]
    assert rises == pytest.approx([((p.position - 4) / sd) ** 2 / 2 for p in result.grid], abs=1e-4)


@pytest.mark.parametrize("share", [0.98, 0.995, 0.9999, 1.0])
def test_a_bad_refit_just_short_of_the_limit_does_not_fail_the_side(share):
    problem = problem_of(line, [linear("a", 4), linear("b", 2)])
    axis, half = Axis(problem, "a"), Z95 * np.sqrt(COVARIANCE[0, 0])
    point = axis.refit(4 + share * half, problem.start, half)
    result = limits(axis, problem.start, [], [replace(point, value=point.value + 1)], [])
    assert ends(axis, result) == pytest.approx([4 - half, 4 + half], abs=1e-3)


def holed(low, high):
    def model(a, b):
        return line(a, b) * (np.nan if low < a.real < high else 1)

    return problem_of(model, [linear("a", 4), linear("b", 2)])


@pytest.mark.parametrize("hole", [(4.05, 4.1), (4.02, 4.2), (4.26, 50)])
def test_a_stretch_where_the_model_fails_does_not_end_the_profile(hole):
    half = Z95 * np.sqrt(COVARIANCE[0, 0])
    assert interval(holed(*hole), "a")[1:] == pytest.approx((4 - half, 4 + half), abs=1e-3)


def test_where_the_model_stops_working_is_not_a_limit():
    verdict, lower, upper = interval(holed(4.1, 99), "a")
    assert (verdict, upper) == ("failed", None)
    assert lower == pytest.approx(4 - Z95 * np.sqrt(COVARIANCE[0, 0]), abs=1e-3)


def test_the_interval_spans_a_second_optimum():
    problem = problem_of(lambda a: a * a * T, [linear("a", 2)])
    outer = np.sqrt(4 + Z95 * 0.1 / np.linalg.norm(T))
    assert interval(problem, "a", [np.array([-2.0])])[1:] == pytest.approx(
        (-outer, outer), abs=1e-4
    )


def test_a_profile_that_beats_the_fit_moves_the_estimate():
    problem = problem_of(line, [linear("a", 4), linear("b", 2)])
    axis = Axis(problem, "b")
    result = profile(axis, np.array([4.1, 2 - 0.1 / 7]), points=9)
    half = Z95 * np.sqrt(COVARIANCE[1, 1])
    assert result.best.x == pytest.approx([4, 2], abs=1e-3)
    assert ends(axis, result) == pytest.approx([2 - half, 2 + half], abs=1e-4)


def test_a_large_models_limit_is_not_set_by_a_parameter_that_has_run_off():
    """At the optimum c is too small to matter, so no slope shows that a large c lets a rise."""

    def model(a, c, *rest):
        share = c / (1 + c)
        return np.array([a - share, 0.1 * share, *rest])

    parameters = [linear("a", 0, -3, 3), positive("c", 1e-12, 1e-12, 1e12)]
    problem = problem_of(model, parameters + [linear(f"p{i}", 1) for i in range(11)])
    upper = profile(Axis(problem, "a"), problem.start, points=5).upper
    assert upper.point.position == pytest.approx(1 + 0.1 * np.sqrt(Z95**2 - 1), abs=2e-3)


def test_a_scout_resumes_to_the_same_trail():
    class Recorder(Checkpoint):
        def __init__(self, resume=None):
            self.saved, self.resume = [], resume

        def load(self, *records):
            return self.resume and pickle.loads(self.resume)

        def save(self, state):
            self.saved.append(pickle.dumps(state))

    problem = problem_of(lambda a, k: a * np.exp(-k * T), [positive("a", 1), positive("k", 3)])
    axis, recorder = Axis(problem, "k"), Recorder()
    whole = [(p.position, p.value) for p in scout(axis, problem.start, checkpoint=recorder)]
    for state in recorder.saved:
        again = Recorder(state)
        assert [
            (p.position, p.value) for p in scout(axis, problem.start, checkpoint=again)
        ] == whole
        assert len(again.saved) < len(recorder.saved)


@pytest.mark.parametrize(
    ("floor", "limits", "reach"), [(0.0, [3.8, None], [3.8, 4.3]), (-5.0, [None] * 2, [4, 4.3])]
)
def test_a_failed_profile_gives_way_to_other_profiles_fits(floor, limits, reach):
    problem = problem_of(line, [linear("a", 4), linear("b", 2)])
    axis = Axis(problem, "a")
    best, far = (Point(a, np.array([a, 2.0]), floor + rise) for a, rise in [(4, 0), (4.3, 1)])
    lower, upper = (Point(a, np.array([a, 2.0]), THRESHOLD) for a in (3.8, 4.1))
    own = Profile(
        "failed", Side("closed", lower), Side("failed", upper), replace(best, value=0), []
    )
    amended = _amended(axis, own, [best, far], 0.01)
    assert ends(axis, amended) == limits
    assert [amended.lower.point.position, amended.upper.point.position] == reach
    assert amended.best.value == floor


def test_a_valley_beside_a_curved_blow_up_is_followed_to_its_limits():
    """The fits lie a millionth above b = a², so every straight step along the valley fails."""

    def escape(a, b):
        return np.array([a, -np.log(b - a * a)])

    problem = problem_of(escape, [linear("a", 0), linear("b", 1e-6)], [0, 14], Noise(1.0))
    verdict, *found = interval(problem, "a")
    assert verdict == "identifiable" and found == pytest.approx([-Z95, Z95], abs=0.01)
