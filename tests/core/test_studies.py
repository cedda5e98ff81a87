"""Small studies, taken through their stages, whose answers are known on paper."""

import numpy as np
import pytest

from toys import LINE, Z95, T


def test_noiseless_data_with_proportional_noise_centre_the_interval_on_the_truth(run_study):
    study = {
        "model": {
            "type": "ode",
            "equations": {"x": "a"},
            "initial": {"x": "a"},
            "outputs": {"y": "x"},
        },
        "parameters": {"a": 2},
        "data": {"times": np.linspace(0, 4, 200).tolist()},
        "noise": {"proportional": 0.2},
        "analyses": ["profile"],
    }
    found, half = run_study(study).summary["profile"]["a"], Z95 * 2 * 0.2 / np.sqrt(200)
    assert [found["lower"], found["upper"]] == pytest.approx([2 - half, 2 + half], abs=1e-4)


def test_measured_data_without_noise_are_fitted_from_most_starts(run_study):
    study = {
        "model": {
            "type": "ode",
            "equations": {"x": "-k*x"},
            "initial": {"x": "a"},
            "outputs": {"y": "x"},
        },
        "parameters": {"a": 3, "k": 3},
        "data": {"file": "decay.csv"},
        "analyses": ["profile"],
    }
    table = "time,y\n" + "".join(f"{t},{2 * np.exp(-t)}\n" for t in np.linspace(0, 4, 20))
    summary = run_study(study, inputs={"decay.csv": table}).summary
    assert summary["fit"]["reached"] > 10
    assert 0.999 < summary["profile"]["k"]["lower"] < 1 < summary["profile"]["k"]["upper"] < 1.001


def test_a_failed_profile_says_how_far_the_values_that_fit_reach(run_study):
    """The model is undefined above a = 4.1, well inside the interval that a line would have."""
    study = {
        "model": {
            "type": "ode",
            "equations": {"x": "b"},
            "initial": {"x": "a + 5*b + 1e-12*sqrt(4.1 - a)"},
            "outputs": {"y": "x"},
        },
        "parameters": {"a": 4, "b": 2},
        "data": {"times": T.tolist()},
        "noise": {"sigma": 0.1},
        "analyses": ["profile"],
    }
    found = run_study(study).summary["profile"]["a"]
    lower = 4 - Z95 * 0.1 * np.sqrt(np.linalg.inv(LINE.T @ LINE)[0, 0])
    assert (found["verdict"], found["upper"]) == ("failed", None)
    assert [found["lower"], *found["reach"]] == pytest.approx([lower, lower, 4.1], abs=2e-3)
