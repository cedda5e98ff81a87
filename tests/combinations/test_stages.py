"""The two stages and their report, from a config."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from identiflow import InputError
from toys import Z95

STUDIES = yaml.safe_load((Path(__file__).parents[2] / "config/eisenberg.yaml").read_text())[
    "studies"
]
QUICK = {"analyses": ["combinations"], "sweep": False, "fit": {"starts": 1}}


def growth(rate, initial, **values):
    return QUICK | {
        "model": {
            "type": "ode",
            "equations": {"x": rate},
            "initial": {"x": initial},
            "outputs": {"y": "x"},
        },
        "parameters": {name: {"value": value} for name, value in values.items()},
        "data": {"times": {"start": 0, "stop": 4, "step": 0.25}},
        "noise": {"sigma": 0.1},
    }


def test_example_2_with_and_without_subsets(run_study):
    results = run_study(STUDIES["example2"])
    summary = results.summary
    assert summary["subsets"] == [["k2", "k3"], ["k1", "k2", "k4", "k5"], ["k1", "k3", "k4", "k5"]]
    values = {entry["expression"]: entry["value"] for entry in summary["combinations"]}
    assert values == pytest.approx({"k1*k4": 1.403, "k1 + k5": 3.53, "k2 + k3 + k4": 1.551})
    (component,) = summary["subset_profiling"]["components"]
    assert len(component["to_measure"]) == 7
    assert all({"k2", "k3"} & set(names) for names in component["to_measure"])

    relations = summary["subset_profiling"]["relations"]
    k2_and_k4 = {
        r["requested"]: r["formula"] for r in relations if (r["x"], r["y"]) == ("k2", "k4")
    }
    assert k2_and_k4 == {False: "1.031 - k2", True: None}
    path = results["subsets"]["path"].isel(curve=0, profile=3).dropna("point")
    k2, k3, k4 = (path.sel(parameter=name).values for name in ("k2", "k3", "k4"))
    assert k2 + k3 + k4 == pytest.approx(np.full(len(k2), 1.551), rel=1e-5)
    assert np.ptp(k2 / (k2 + k3)) > 0.1
    page = (results.folder / "report.html").read_text()
    assert "These results are local" in page
    assert "k4 = 1.403/k1" in page


def test_intervals_for_measured_data_are_those_of_linear_regression(run_study):
    times = np.arange(0, 4.1, 0.25)
    y = 6 + 3 * times + np.random.default_rng(0).normal(0, 0.1, len(times))
    table = "t,y\n" + "".join(f"{t},{v}\n" for t, v in zip(times, y, strict=True))
    study = growth("a + b", "c*d", a=10, b=0.01, c=1, d=1)
    study["data"] = {"file": "line.csv", "time": "t", "signal": "y"}
    summary = run_study(study, inputs={"line.csv": table}).summary
    best, covariance = np.polyfit(times, y, 1, w=np.full(len(y), 10), cov="unscaled")
    for entry, text, value, variance in zip(
        summary["combinations"], ["a + b", "c*d"], best, covariance.diagonal(), strict=True
    ):
        assert (entry["expression"], entry["kind"]) == (text, "structural")
        expected = value + Z95 * variance**0.5 * np.array([-1, 0, 1])
        assert [entry["lower"], entry["value"], entry["upper"]] == pytest.approx(expected, abs=1e-4)


def test_every_combination_has_an_interval_when_the_profile_slots_run_out(run_study):
    pairs = range(10)
    study = growth("0", 0, **{f"{letter}{i}": 1.0 + i for i in pairs for letter in "ab"})
    study["model"]["outputs"] = {f"y{i}": f"x + a{i}*b{i}" for i in pairs}
    results = run_study(study | {"combinations": {"profiles": 2}})
    summary = results.summary
    assert summary["subset_profiling"]["unprofiled"] == 8
    assert (
        "No slot was left to profile 8 more subsets" in (results.folder / "report.html").read_text()
    )
    uppers = {entry["expression"]: entry["upper"] for entry in summary["combinations"]}
    expected = {f"a{i}*b{i}": (1 + i) ** 2 + Z95 * 0.1 / 17**0.5 for i in pairs}
    assert uppers == pytest.approx(expected, abs=1e-4)


def test_without_a_formula_there_are_still_the_curves(run_study):
    """The threshold is never reached, but it puts the model beyond the exact method."""
    results = run_study(growth("a*exp(b) + (x > 1000)", 0, a=1, b=1))
    summary = results.summary
    assert (summary["subsets"], summary["combinations"]) == ([["a", "b"]], [])
    assert "No formula passed the check" in (results.folder / "report.html").read_text()
    a, b = results["subsets"]["path"].values[0, 0].T
    assert np.ptp(b) > 1
    assert a * np.exp(b) == pytest.approx(np.full(len(a), np.e), rel=1e-6)


def test_an_identifiable_model_gives_nothing(run_study):
    summary = run_study(growth("-k*x", "x0", k=1, x0=10)).summary
    assert summary["subsets"] == summary["practical_subsets"] == summary["combinations"] == []


def test_an_unknown_name_to_profile_is_refused(run_study):
    study = growth("-k*x", "x0", k=1, x0=10) | {"combinations": {"also_profile": [["k", "x1"]]}}
    with pytest.raises(InputError, match="also_profile: 'x1' is not free"):
        run_study(study)


def test_a_direction_that_is_only_short_of_digits_is_not_structural(run_study):
    """Ciocanel et al.'s Set 4, whose binding is so fast that its fifth singular value is 4e-8."""
    study = {
        "model": {
            "type": "frap",
            "bleach": {"shape": "square", "size": 10},
            "postbleach": {"alpha": 1.25, "r_x": 5.64, "r_y": 3.27},
            "domain": 100,
        },
        "parameters": {"D": 0.1, "beta1": 5, "beta2": 5, "p": 0.5, "C0": 1},
        "data": {"times": {"start": 0, "stop": 500, "step": 5}},
        "analyses": ["combinations"],
    }
    summary = run_study(study).summary
    assert (summary["fisher"]["rank"], summary["subset_profiling"]["generic_rank"]) == (4, 5)
    assert summary["subsets"] == []
    assert [c["kind"] for c in summary["combinations"]] == ["practical"]
