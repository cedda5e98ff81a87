"""Likelihoods that jump, against fits that keep to one side of the jump by their bounds."""

import numpy as np
import pytest
from scipy.optimize import brentq, least_squares

from identiflow.methods.fit import fit
from identiflow.methods.optimise import minimise
from identiflow.methods.profile.axis import THRESHOLD, Axis
from identiflow.methods.profile.limits import profile
from identiflow.methods.walls import Wall
from toys import linear, positive, problem_of

T = np.arange(13.0)


def two_doses(a, k, time, second=None):
    return a * np.exp(-k * T) + (second or a) * (np.real(time) <= T) * np.exp(-k * (T - time))


def interval(problem, name):
    axis = Axis(problem, name)
    found = profile(axis, fit(problem, problem.start).x)
    assert found.verdict == "identifiable"
    return [axis.natural(side.point.position) for side in (found.lower, found.upper)]


def test_a_dose_is_placed_between_two_samples_though_its_size_can_make_up_for_its_time():
    parameters = [positive("a", 2), positive("k", 0.2), positive("time", 4.4), positive("b", 1.5)]
    problem = problem_of(two_doses, parameters, noise=1e-3)
    assert interval(problem, "time") == pytest.approx([4, 5], rel=1e-8)
    assert interval(problem, "b") == pytest.approx(1.5 * np.exp([-0.12, 0.08]), rel=2e-3)


@pytest.mark.parametrize("time", [4.97, 4.03])
def test_an_interval_is_whole_though_another_parameter_meets_a_wall(time):
    parameters = [positive("a", 2), positive("k", 0.2), positive("time", time)]
    data = two_doses(2, 0.2, time)

    def excess(a):
        bounds = ([0, 4 + 1e-9], [1, 5])
        best = least_squares(lambda v: (two_doses(a, *v) - data) / 0.1, [0.2, 4.5], bounds=bounds)
        return best.cost - THRESHOLD

    expected = [brentq(excess, 1, 2), brentq(excess, 2, 3)]
    assert interval(problem_of(two_doses, parameters), "a") == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize("start", [(0.1, 0.7), (0.9, -0.2), (-0.5, 0.3)])
def test_a_fit_follows_a_curved_wall(start):
    """Within the unit circle, the nearest point to (1.2, 1.6) is (0.6, 0.8)."""

    def fenced(u, v):
        return np.array([u, v, 9 * (np.real(u * u + v * v) > 1) + 0 * u])

    parameters = [linear("u", start[0], -2, 2), linear("v", start[1], -2, 2)]
    problem = problem_of(fenced, parameters, np.array([1.2, 1.6, 0]), noise=1.0)
    found = minimise(problem.linearise, problem.start, problem)
    assert found.x == pytest.approx([0.6, 0.8], abs=5e-3)


def test_a_steep_slope_is_no_wall():
    problem = problem_of(lambda u: np.array([u]), [linear("u", 0)])
    ends = np.array([-1.0]), np.array([2.0])
    assert Wall.between(lambda x: float(np.tanh(1e6 * x[0])), problem, *ends) is None
    wall = Wall.between(lambda x: float(x[0] + (x[0] > 0.3)), problem, *ends)
    assert wall.inside[0] <= 0.3 < wall.outside[0] < 0.3 + 1e-8
