import numpy as np
import pandas as pd
import pytest

import identiflow
from identiflow.config.study import StudySettings
from identiflow.errors import InputError

T = np.arange(12.0)
Y = 2 + T + np.random.default_rng(6).normal(0, 0.3, len(T))
QUADRATIC = {"type": "formula", "outputs": {"y": "a + b*t + c*t^2"}}
LINE = {"type": "ode", "equations": {"x": "b"}, "initial": {"x": "a"}, "outputs": {"y": "x"}}


def study(model=QUADRATIC, y=Y, **more):
    parameters = {"a": 1, "b": 1} | ({"c": 0} if model is QUADRATIC else {})
    return {
        "model": model,
        "parameters": parameters,
        "data": {"file": pd.DataFrame({"t": T, "y": y})},
        "noise": {"sigma": "estimated"},
        "analyses": [],
        "fit": {"starts": 4},
    } | more


def summaries(**studies):
    results = identiflow.run({"studies": studies}, progress=False)
    return {name: one.summary for name, one in results.items()}


def aicc(degree):
    squares, k = np.polyfit(T, Y, degree, full=True)[1][0], degree + 2
    return 12 * np.log(2 * np.pi * squares / 12) + 12 + 2 * k * 12 / (12 - k - 1)


def test_variants_get_the_criteria_of_least_squares_and_the_simplest_is_chosen():
    variants = {
        "line": {"parameters": {"c": {"fixed": True}}},
        "level": {"model": {"outputs": {"y": "a"}}},
        "function": {
            "model": {"type": "python", "function": lambda p, t: p["m"] + 0 * t},
            "parameters": {"m": 1},
        },
    }
    summary = summaries(full=study(variants=variants))["full"]
    found = {name: scores["aicc"] for name, scores in summary["compare"]["models"].items()}
    expected = {"level": aicc(0), "function": aicc(0), "line": aicc(1), "full": aicc(2)}
    assert found == pytest.approx(expected, abs=1e-3)
    assert summary["compare"]["choice"] == "line" and not summary["compare"]["disfavoured"]
    assert summary["fit"]["aicc"] == pytest.approx(found["full"])


def test_a_study_scores_the_same_when_another_compares_it():
    curved = Y + 0.1 * T**2
    found = summaries(
        line=study(LINE, curved, compare=["full"], noise=None), full=study(y=curved, noise=None)
    )
    compare = found["line"]["compare"]
    assert compare["choice"] == "full" and compare["disfavoured"]
    assert compare["models"]["full"]["bic"] == pytest.approx(found["full"]["fit"]["bic"], abs=0.01)
    assert any("favour full" in line for line in found["line"]["answer"][:5])


def test_models_that_are_not_nested_and_fit_alike_both_stand():
    other = {"model": {"outputs": {"y": "p + q*t + r*t^3"}}, "parameters": {"p": 1, "q": 1, "r": 0}}
    settings = study(variants={"cubic": other})
    settings["parameters"]["c"] = {"value": 0, "fixed": True}
    assert summaries(line=settings)["line"]["compare"]["contenders"] == ["line", "cubic"]


def test_a_variant_is_fitted_to_the_data_that_the_study_simulates():
    settings = study(data={"times": list(T), "add_noise": True}, noise={"sigma": 0.1})
    settings["parameters"]["c"] = 0.1
    settings["variants"] = {"line": {"parameters": {"c": {"value": 0, "fixed": True}}}}
    compare = summaries(full=settings)["full"]["compare"]
    assert compare["choice"] == "full" and compare["models"]["line"]["misfits"] == 1


def test_a_variants_files_count_as_the_studys(tmp_path):
    for name in "ab":
        pd.DataFrame({"t": T, "y": Y}).to_csv(tmp_path / f"{name}.csv", index=False)
    variants = {"copy": {"data": {"file": str(tmp_path / "b.csv")}}}
    settings = study(data={"file": str(tmp_path / "a.csv")}, variants=variants)
    settings = StudySettings.model_validate(settings)
    saved = settings.model_dump(mode="json", exclude_unset=True)
    assert StudySettings.model_validate(saved) == settings
    assert [path.name for one in settings.models() for path in one.files()] == ["a.csv", "b.csv"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"compare": ["othr"]}, "'othr' is no study.*other"),
        ({"compare": ["other"]}, "'other' is fitted to other data"),
        ({"variants": {"v": {"paramters": {}}}}, "variants.v: unknown key 'paramters'"),
        ({"variants": {"v": {"parameters": {"a": {"fixd": True}}}}}, "variants.v.parameters.a"),
        ({"variants": {"v": {"model": {"outputs": {"y": "z"}}}}}, "variant 'v': output y uses 'z'"),
        ({"variants": {"one": {"parameters": {"a": 2}}}}, "name of the study itself"),
    ],
)
def test_a_faulty_comparison_is_named(more, message):
    with pytest.raises(InputError, match=message):
        summaries(one=study(**more), other=study(y=Y + 1))
