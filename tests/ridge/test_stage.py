"""The `ridge` stage, from a study's settings to its report."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from identiflow.errors import InputError

PAPER = yaml.safe_load((Path(__file__).parents[2] / "config/ciocanel.yaml").read_text())["studies"]


def ridge(results):
    return results.summary["ridge"]


def toy(run_study, formula, free, **settings):
    study = {
        "model": {"type": "python", "function": "model.py:simulate"},
        "parameters": free,
        "data": {"times": [0, 1, 2, 3]},
        "noise": {"sigma": 0.01},
        "analyses": ["ridge"],
        "ridge": {"surface": 5, "points": 5} | settings,
    }
    return run_study(study, inputs={"model.py": f"def simulate(p, t):\n    return {formula}\n"})


def test_section_6(run_study):
    found = ridge(run_study(PAPER["section6"]))
    assert found["s"] == pytest.approx(0.748, rel=0.01)
    assert found["base"]["D"] == pytest.approx(0.798, rel=0.01)
    assert {entry["verdict"] for entry in found["profile"].values()} == {"identifiable"}


@pytest.mark.parametrize("transversal", ["paper", "numerical"])
def test_the_valley_of_set_2(run_study, transversal):
    study = PAPER["set2_fixed"] | {"analyses": ["ridge"], "ridge": {"transversal": transversal}}
    results = run_study(study)
    found = ridge(results)
    beta1, beta2 = (np.log(found["curve"][name]) for name in ("beta1", "beta2"))
    floor = np.exp(np.interp(np.log([1e-5, 1e-4, 1e-3, 3e-3]), beta2, beta1))
    assert floor == pytest.approx([9.922e-4, 1e-3, 1.0763e-3, 1.2367e-3], rel=0.003)
    # With D refitted, the stretch is the profile interval of beta2.
    assert [end["ended_by"] for end in found["stretch"]] == ["bound", "data"]
    assert found["stretch"][1]["at"]["beta2"] == pytest.approx(0.0196, rel=0.01)
    stored = results["ridge"].isel(curve=0)
    assert 0 <= stored["surface"].min() < 0.1
    first, last = stored["fits"].values
    assert np.sum(((first - last) / (0.1 * first.mean())) ** 2) == pytest.approx(3.84, rel=0.1)


def test_a_model_may_have_its_own_s(run_study):
    found = ridge(toy(run_study, "p['a'] * p['b'] * t + p['s']", {"s": 1, "a": 2, "b": 3}))
    assert found["parameters"] == ["a", "b"] and set(found["profile"]) == {"s", "s_"}
    assert np.multiply(*found["curve"].values()) == pytest.approx(6, rel=1e-3)


@pytest.mark.parametrize(
    ("parameters", "transversal", "status", "words"),
    [
        ({"a": 2, "b": 3}, "numerical", "bowl", "There is no valley in a and b"),
        ({"a": 2, "b": {"value": 3, "fixed": True}}, "numerical", "single", "only one parameter"),
        ({"a": 2, "b": 3}, "paper", "missed", "no point of it is within their bounds"),
        ({"a": 0.05, "b": 0.05}, "paper", "missed", "above the best fit"),
    ],
)
def test_no_valley_is_said_plainly(run_study, parameters, transversal, status, words):
    results = toy(run_study, "p['a'] * t + p['b']", parameters, transversal=transversal)
    assert ridge(results)["status"] == status and not any(ridge(results)["curve"].values())
    assert words in (results.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"parameters": ["a", "B"]}, "did you mean 'b'"),
        ({"parameters": ["a", "a"]}, "two different"),
        ({"transversal": "paper"}, "log scales"),
    ],
)
def test_wrong_settings_are_refused(run_study, settings, cause):
    parameters = {"a": 1, "b": {"value": 0, "bounds": [-1, 1]}}
    with pytest.raises(InputError, match=cause):
        toy(run_study, "p['a'] * t + p['b']", parameters, **settings)
