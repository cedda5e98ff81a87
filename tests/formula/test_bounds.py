"""A first guess must never shape the answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

Z = 1.959964
T = np.arange(10.0)
NOISE = np.random.default_rng(5).normal(size=len(T))


def study(formula, parameters, y, sigma, **more):
    return {
        "model": {"type": "formula", "outputs": {"y": formula}},
        "parameters": parameters,
        "data": {"file": pd.DataFrame({"t": T, "y": y})},
        "noise": {"sigma": sigma},
        "analyses": ["profile"],
        "profile": {"points": 5},
        "fit": {"starts": 6},
    } | more


def straight_line(y, sigma):
    """The limits of the intercept and the slope, by least squares."""
    design = np.column_stack([np.ones(len(T)), T])
    half = Z * sigma * np.sqrt(np.linalg.inv(design.T @ design).diagonal())
    centre = np.linalg.lstsq(design, y)[0]
    return np.array([centre - half, centre + half]).T


def limits(summary, names):
    return np.array([[summary["profile"][n][side] for side in ("lower", "upper")] for n in names])


@pytest.mark.parametrize(
    ("a", "b", "guesses"),
    [
        (-2, 1, (1, 1)),
        (-2, -1, (1, 1)),
        (-0.1, 1, (1, 1)),  # an intercept that is not clearly negative
        (0.3, 1, (1, 1)),
        (5, -0.05, (1, 1)),  # nor is this slope
        (5, 0.02, (1, 1)),
        (5, 1, (1e-7, 1)),
        (5, 1, (1e6, 1e5)),
        (5e4, -300, (0, -1)),
        (5, 1, (5.1e-3, 1)),  # only the upper limit lies past the first range
    ],
)
def test_a_line_has_its_exact_limits_from_any_guess(run_study, a, b, guesses):
    y = a + b * T + 0.3 * NOISE
    summary = run_study(study("a + b*t", dict(zip("ab", guesses, strict=True)), y, 0.3)).summary
    expected = straight_line(y, 0.3)
    assert limits(summary, "ab") == pytest.approx(expected, abs=2e-3 * np.ptp(expected[1]))
    flipped = [n for n, v, guess in zip("ab", expected, guesses, strict=True) if v[1] < 0 < guess]
    assert summary["fit"]["negative"] == flipped
    assert ("negative value fits clearly better" in summary["answer"][0]) == bool(flipped)


def test_signs_that_must_change_together_are_found(run_study):
    def curve(t, a, b, k):
        return a + b * np.exp(k * t)

    y = curve(T, 10, -8, -0.5) + 0.05 * NOISE
    found = run_study(study("a + b*exp(k*t)", {"a": 5, "b": 5, "k": 0.2}, y, 0.05)).summary["fit"]
    expected = curve_fit(curve, T, y, [10, -8, -0.5])[0]
    assert [found["parameters"][name] for name in "abk"] == pytest.approx(expected, rel=1e-4)


def test_a_second_solution_beyond_the_first_ranges_is_not_cut_off(run_study):
    y = 8 * np.exp(-1.5 * T) + 2 * np.exp(-0.1 * T) + 0.02 * NOISE
    guesses = {
        "A": 5,
        "a": 200,
        "B": 5,
        "b": 1,
    }  # a starts above 0.2, so it cannot be the slow rate
    summary = run_study(study("A*exp(-a*t) + B*exp(-b*t)", guesses, y, 0.02, fit={})).summary
    assert limits(summary, "Aa") == pytest.approx(limits(summary, "Bb"), rel=1e-3)


def test_a_product_near_the_end_of_its_factors_ranges_gets_its_limits(run_study):
    y = 9.9e5 + 1e5 * (NOISE - NOISE.mean())
    settings = study("a*b", {"a": 1, "b": 1}, y, 1e5, derived={"level": "a*b"})
    half = Z * 1e5 / np.sqrt(len(T))
    found = limits(run_study(settings).summary, ["level"])[0]
    assert found == pytest.approx([9.9e5 - half, 9.9e5 + half], rel=1e-3)


def test_a_rate_that_may_be_zero_stays_positive_and_open_below(run_study):
    y = 5 + 0.3 * NOISE
    y -= (straight_line(y, 0.3)[1].mean() + 0.01) * T
    summary = run_study(study("a*exp(b*t)", {"a": 1, "b": 1}, y, 0.3)).summary
    assert summary["fit"]["at_zero"] == ["b"] and summary["profile"]["b"]["lower"] is None
    assert summary["profile"]["a"]["verdict"] == "identifiable"


def test_the_users_own_bound_is_kept_and_named_first(run_study):
    parameters = {"a": {"value": 1, "bounds": [0.5, 3]}, "b": 1}
    summary = run_study(study("a + b*t", parameters, 3.3 + T + 0.3 * NOISE, 0.3)).summary
    assert summary["fit"]["parameters"]["a"] == pytest.approx(3)
    assert "the upper bound of a (3)" in summary["answer"][0]
    assert not any("Quote the estimates" in line for line in summary["answer"])


def test_a_log_scale_that_was_asked_for_is_kept(run_study):
    parameters = {"a": {"value": 1, "scale": "log"}, "b": 1}
    summary = run_study(study("a + b*t", parameters, T - 2 + 0.3 * NOISE, 0.3)).summary
    assert summary["fit"]["parameters"]["a"] > 0


def test_later_analyses_follow_a_change_of_sign(run_study):
    y = T - 2 + 0.3 * NOISE
    more = {"analyses": ["sweep", "profile", "fisher", "combinations", "ridge", "mcmc"]}
    more |= {"mcmc": {"iterations": 1000, "chains": 2}, "derived": {"root": "a/b"}}
    summary = run_study(study("a + b*t", {"a": 1, "b": 1}, y, 0.3, **more)).summary
    assert summary["profile"]["root"]["lower"] < -2 < summary["profile"]["root"]["upper"] < 0
    posterior = summary["mcmc"]["a"]
    assert [posterior["lower"], posterior["upper"]] == pytest.approx(
        straight_line(y, 0.3)[0], abs=0.06
    )


def test_the_criteria_are_those_of_least_squares(run_study):
    y = 2 + T + 0.3 * NOISE
    settings = study("a + b*t", {"a": 1, "b": 1, "idle": 1}, y, "estimated", analyses=[])
    fit = run_study(settings).summary["fit"]
    deviance = 10 * np.log(2 * np.pi * np.polyfit(T, y, 1, full=True)[1][0] / 10) + 10
    assert fit["aicc"] == pytest.approx(deviance + 2 * 3 + 2 * 3 * 4 / (10 - 3 - 1), abs=1e-4)
    assert fit["bic"] == pytest.approx(deviance + 3 * np.log(10), abs=1e-4)


def test_a_sign_that_only_the_rejected_noise_spoke_for_is_not_taken(run_study):
    """Under constant noise the first points decide all, and put the plateau far below 0."""
    load = [70147, 32736, 19263, 6280, 1900, 881, 80, 137, *["<50"] * 7]
    summary = run_study(
        {
            "model": {"type": "formula", "outputs": {"y": "s + (V0 - s)*exp(-c*t)"}},
            "parameters": {"V0": 1000, "c": 1, "s": 1},
            "data": {"file": pd.DataFrame({"t": range(0, 30, 2), "y": load})},
            "analyses": ["profile"],
            "profile": {"points": 5, "parameters": ["s"]},
        }
    ).summary
    assert not summary["fit"]["negative"]
    assert 10 < summary["profile"]["s"]["upper"] < 50


def test_a_relative_drift_may_have_either_sign(run_study):
    y = 5 + 0.3 * NOISE
    drift = run_study(study("a*(1 + b*t)", {"a": 1, "b": 1}, y, 0.3)).summary
    assert limits(drift, "a")[0] == pytest.approx(straight_line(y, 0.3)[0], abs=2e-3)


def test_a_limit_that_stays_put_as_a_bound_recedes_is_kept(run_study):
    """The steepest curve that fits is a step at the last dose but one, whatever bounds `h`."""
    doses = np.repeat(10.0 ** np.arange(-10, -5), 2)
    data = {"file": pd.DataFrame({"t": doses, "y": 100 / (1 + 5e-6 / doses) + NOISE})}
    guesses = {"top": 100, "half": 1e-6, "h": 1}
    found = run_study(study("top/(1 + (half/t)^h)", guesses, T, 1.0, data=data)).summary
    assert found["profile"]["half"]["lower"] == pytest.approx(1e-7, rel=0.02)
    assert found["profile"]["half"]["upper"] is None


@pytest.mark.parametrize(("angle", "guess"), [("2*pi*(t - phi)/p", 4.5), ("p*(t - phi)", 1.4)])
def test_the_aliases_of_a_period_leave_no_false_gaps(run_study, angle, guess):
    y = 2 * np.cos(2 * np.pi * (T - 1) / 4.6) + 0.1 * NOISE
    guesses = {"a": 1, "phi": {"bounds": [0, 4]}, "p": guess}
    found = run_study(study(f"a*cos({angle})", guesses, y, 0.1, fit={"starts": 20})).summary
    assert "endlessly many solutions" in " ".join(found["answer"][:2])
    assert found["profile"]["p"]["upper"] is None and not found["profile"]["phi"].get("gaps")
