"""Predictions against closed forms, and against the profiles of the same quantities."""

from dataclasses import replace

import numpy as np
import pandas
import pytest
from scipy import stats

import identiflow
from frap_cells import WITH_FLOW
from identiflow.errors import InputError
from identiflow.methods.predict.bands import band
from identiflow.methods.profile.direct import Known
from identiflow.methods.search.fits import Fits
from identiflow.problem.prediction import TrueCurve

X = np.arange(12.0)
LINE = {"type": "formula", "outputs": {"y": "a + b*t"}}
ORAL = {
    "type": "ode",
    "equations": {"gut": "-ka*gut", "blood": "ka*gut - k*blood"},
    "initial": {"gut": 0, "blood": 0},
    "outputs": {"conc": "blood/V"},
    "doses": [{"state": "gut", "amount": 100}],
}
BATEMAN = "100/V*ka/(ka - k)*(exp(-k*{0}) - exp(-ka*{0}))"


def run(**study):
    quick = {"sweep": {"points": 64}, "fit": {"starts": 6}, "analyses": ["predict"]}
    return identiflow.run({"studies": {"s": quick | study}}, progress=False)["s"]


def line(y, noise, **predict):
    signed = {"value": 1, "bounds": [-50, 50]}
    data = {"file": pandas.DataFrame({"t": X, "y": y})}
    return run(
        model=LINE, parameters={"a": signed, "b": signed}, data=data, noise=noise, predict=predict
    )


@pytest.mark.parametrize("sigma", [0.5, "estimated"])
def test_a_straight_line_has_the_textbook_bands(sigma):
    y, at = 1 + 0.3 * X + np.random.default_rng(3).normal(0, 0.5, 12), np.array([-4, 0, 5, 30.0])
    found = line(y, {"sigma": sigma, "correlation": 0}, times=at).summary["predict"]["y"]
    fitted = np.polyfit(X, y, 1)
    leverage = 1 / 12 + (at - X.mean()) ** 2 / np.sum((X - X.mean()) ** 2)
    half, tolerance = stats.norm.ppf(0.975) * 0.5, 1e-4
    if sigma == "estimated":  # the Bartlett weight gives Student's interval to 1%
        half, tolerance = stats.t.ppf(0.975, 10) * np.std(y - np.polyval(fitted, X), ddof=2), 0.01
    value = np.array(found["value"])
    assert value == pytest.approx(np.polyval(fitted, at), abs=1e-5)
    for prefix, variance in (("", leverage), ("new_", 1 + leverage)):
        for distance in (value - found[prefix + "lower"], found[prefix + "upper"] - value):
            assert distance == pytest.approx(half * np.sqrt(variance), rel=tolerance)


def test_a_misfit_is_said_beside_the_prediction():
    answer = line((X - 5) ** 2, {"sigma": 0.5}, times=3).summary["answer"]
    (told,) = (text for text in answer if "Predicted y" in text)
    assert "Do not rely on this, as the model does not fit the data" in told


def test_new_counts_of_a_known_mean_have_poissons_quantiles():
    model = {"type": "formula", "outputs": {"y": "m + 0*t"}}
    data, noise = {"times": {"stop": 2000, "step": 1}}, {"distribution": "poisson"}
    found = run(model=model, parameters={"m": 20}, data=data, noise=noise, predict={"times": 1})
    found = found.summary["predict"]["y"]
    assert [*found["new_lower"], *found["new_upper"]] == [*stats.poisson.ppf([0.025, 0.975], 20)]


@pytest.fixture(scope="module")
def oral():
    """Absorption and elimination can swap, so there are two solutions."""
    derived = {
        "at_1": BATEMAN.format(1),
        "at_30": BATEMAN.format(30),
        "in_gut": "100*exp(-ka)",
        "t_max": "log(ka/k)/(ka - k)",
        "c_max": BATEMAN.format("log(ka/k)/(ka - k)"),
        "auc": "100/V*ka/(ka - k)*((1 - exp(-30*k))/k - (1 - exp(-30*ka))/ka)",
    }
    double = pandas.DataFrame({"time": [0], "amount": [200], "state": ["gut"]})
    return run(
        model=ORAL,
        parameters={"ka": 1, "k": 0.2, "V": 10},
        derived=derived,
        data={"times": [0.5, 1, 2, 4, 8, 12], "add_noise": True},
        noise={"distribution": "lognormal", "sigma": 0.1},
        profile={"points": 9},
        predict={
            "of": ["conc", "gut"],
            "times": [1, 30],
            "features": ["peak", "peak_time", "area"],
            "conditions": {"usual": {}, "double": {"doses": {"file": double}}},
        },
    )


def test_bands_and_features_match_the_profiles_of_their_formulas(oral):
    profile, predicted = oral.summary["profile"], oral.summary["predict"]
    conc, gut = predicted["conc (usual)"], predicted["gut (usual)"]
    assert len(oral.summary["solutions"]) == 2
    for side in ("lower", "upper"):
        features = [conc["features"][name][side] for name in ("peak", "peak_time", "area")]
        names = ("at_1", "at_30", "in_gut", "c_max", "t_max", "auc")
        expected = [profile[name][side] for name in names]
        assert [*conc[side], gut[side][0], *features] == pytest.approx(expected, rel=3e-3)


def test_twice_the_dose_gives_twice_the_band(oral):
    usual, double = (oral.summary["predict"][f"conc ({name})"] for name in ("usual", "double"))
    for key in ("value", "lower", "upper", "new_lower", "new_upper"):
        assert double[key] == pytest.approx(2 * np.array(usual[key]), rel=2e-3)


def test_a_state_that_was_not_measured_has_no_new_measurement(oral, tmp_path):
    assert oral.summary["predict"]["gut (usual)"]["new_lower"] == [None, None]
    assert "they do determine the predicted conc (usual)" in repr(oral)
    oral.report(tmp_path / "page.html")
    assert "What the model predicts" in (tmp_path / "page.html").read_text()


def test_what_the_data_cannot_limit_is_unbounded():
    """Only the product of the scale and the amount shows, and growth has not begun to level off."""
    model = {
        "type": "ode",
        "equations": {"x": "r*x*(1 - x/(K*x0))"},
        "initial": {"x": "x0"},
        "outputs": {"y": "scale*x"},
    }
    found = run(
        model=model,
        parameters={"r": 0.5, "K": 1000, "x0": 1, "scale": 2},
        data={"times": [0, 1, 2, 3, 4, 5]},
        noise={"proportional": 0.1},
        profile={"points": 9},
        predict={"of": ["y", "x"], "times": [0, 2, 4, 100], "features": "peak"},
    )
    y, x = (found.summary["predict"][name] for name in "yx")
    assert None not in y["lower"] + y["upper"][:3]
    assert y["upper"][3] is y["new_upper"][3] is y["features"]["peak"]["upper"] is None
    assert x["upper"] == [None] * 4
    assert "unbounded above at every point" in repr(found)


def test_a_python_model_predicts_as_the_same_formula_does():
    def decay(p, t):
        return {"y": p["A"] * np.exp(-p["k"] * t), "lost": p["A"] * (1 - np.exp(-p["k"] * t))}

    study = {
        "parameters": {"A": 5, "k": 0.3},
        "data": {"file": pandas.DataFrame({"t": X, "y": 5 * np.exp(-0.3 * X) + 0.1 * (-1) ** X})},
        "noise": {"sigma": 0.1},
        "profile": {"points": 9},
        "predict": {
            "of": ["lost", "k*y/(y + lost) + t"],
            "times": 2.5,
            "conditions": {"c": {"parameters": {"A": 7}}},
        },
    }
    outputs = {"y": "A*exp(-k*t)", "lost": "A*(1 - exp(-k*t))"}
    models = {"type": "python", "function": decay}, {"type": "formula", "outputs": outputs}
    python, formula = (run(model=model, **study).summary["predict"] for model in models)
    assert formula["lost"]["value"] == pytest.approx([7 * (1 - np.exp(-0.75))], rel=0.02)
    for name, one in formula.items():
        limits = python[name]["lower"] + python[name]["upper"]
        assert limits == pytest.approx(one["lower"] + one["upper"], rel=1e-3)


def test_a_spot_twice_as_wide_recovers_four_times_as_slowly():
    bleach = {"shape": "circle", "radius": 1}
    found = run(
        model={"type": "frap", "kinetics": "diffusion", "bleach": bleach, "postbleach": "sharp"},
        parameters={"D": 1, "depth": 0.8},
        data={"times": {"stop": 5, "step": 0.1}},
        noise={"sigma": 0.02},
        profile={"points": 9},
        predict={"times": [0.5, 2], "conditions": {"same": {}, "wide": {"radius": 2}}},
    ).summary["predict"]
    for key in ("value", "lower", "new_upper"):
        early, late = found["intensity (same)"][key][0], found["intensity (wide)"][key][1]
        assert late == pytest.approx(early, rel=1e-4)


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        ({"of": "blod"}, "did you mean 'blood'"),
        ({"times": -1}, "before the model starts"),
        ({"conditions": "high"}, "no condition 'high'"),
        ({"conditions": {"c": {"dose": 5}}}, "did you mean 'doses'"),
        ({"conditions": {"c": {"parameters": {"kk": 5}}}}, "which no formula uses"),
        ({"features": "trough"}, "peak_time"),
    ],
)
def test_a_wrong_request_is_named_before_anything_runs(predict, message):
    with pytest.raises(InputError, match=message):
        run(
            model=ORAL,
            parameters={"ka": 1, "k": 0.2, "V": 10},
            data={"times": [1, 2]},
            predict=predict,
        )


@pytest.mark.parametrize("times", [[1, 9], 9])
def test_a_blow_up_is_no_limit_and_spoils_no_earlier_time(times):
    """x = 1/(1 - a t), and the data allow a = 1/9."""
    model = {"type": "ode", "equations": {"x": "a*x^2"}, "initial": {"x": 1}, "outputs": {"y": "x"}}
    study = {"parameters": {"a": 0.1}, "data": {"times": [1, 2]}, "noise": {"sigma": 0.05}}
    found = run(model=model, **study, profile={"points": 5}, predict={"times": times}).summary
    a, y = found["profile"]["a"], found["predict"]["y"]
    assert a["upper"] > 1 / 9 and y["upper"][-1] is None
    assert y["lower"] == pytest.approx([1 / (1 - a["lower"] * t) for t in y["times"]], rel=1e-3)
    assert y["upper"][:-1] == pytest.approx(
        [1 / (1 - a["upper"] * t) for t in y["times"][:-1]], rel=1e-3
    )


def test_a_state_that_washes_out_has_0_as_its_limit():
    parameters = {"ka": {"value": 2, "bounds": [0.4, 1000]}, "k": 0.2, "V": 10}
    predict = {"of": "gut", "times": [1, 48, 400]}
    study = {"data": {"times": [2, 4, 8, 12, 24]}, "noise": {"proportional": 0.1}}
    found = run(model=ORAL, parameters=parameters, **study, predict=predict).summary
    slowest, gut = found["profile"]["ka"]["lower"], found["predict"]["gut"]
    assert gut["lower"] == pytest.approx([0, 0, 0], abs=1e-9)
    assert gut["upper"][0] == pytest.approx(100 * np.exp(-slowest), rel=0.01)


def test_each_subject_gets_its_own_prediction(tmp_path):
    table = pandas.DataFrame({"who": [*"aaabbbb"], "t": [1, 2, 3, 1, 2, 3, 4.0]})
    table["y"] = table["t"] * np.where(table["who"] == "a", 2, 5)
    found = run(
        model={"type": "formula", "outputs": {"y": "b*t"}},
        parameters={"b": 3},
        data={"file": table, "curve": "who"},
        noise={"sigma": 0.1},
        profile={"points": 5},
        predict={"features": "area", "span": [0, 10]},
    )
    for name, slope, squares in ("a", 2, 14), ("b", 5, 30):
        area = found.summary["curves"][name]["predict"]["y"]["features"]["area"]
        assert area["upper"] == pytest.approx(50 * (slope + 0.196 / squares**0.5), rel=1e-4)
    found.report(tmp_path / "page.html")
    assert "Predicted y, typical subject" in repr(found)


def test_a_band_holds_what_a_rival_predicts(tmp_path):
    """Binding fits a curve with flow about as well, but foresees another spot's wrongly."""
    recording = replace(WITH_FLOW, noise=0.02, pixel=0.5)
    study = {
        "data": {"file": recording.write(tmp_path / "cell.csv", np.random.default_rng(0))},
        "profile": {"parameters": ["D"], "points": 5},
        "predict": {"times": [10, 25], "conditions": {"wide": {"radius": 6}}},
    }
    binding = run(model=recording.settings, **study).summary
    flow = run(model=recording.settings | {"kinetics": "flow"}, **study).summary
    assert binding["rivals"]["models"]["flow"]["fits"]
    held, rival = (one["predict"]["intensity"] for one in (binding, flow))
    assert (np.array(held["upper"]) > np.array(rival["upper"]) - 0.005).all()
    assert (np.array(held["lower"]) < np.array(rival["lower"]) + 0.005).all()


def test_a_limit_is_followed_off_a_plateau():
    """The best rate is 0, where its logarithm has no gradient, but the upper limit needs one."""
    y, design = 1 - 0.001 * X, np.c_[np.ones(len(X)), X]
    fitted = run(
        model={"type": "formula", "outputs": {"y": "a + k*t"}},
        parameters={"a": 1, "k": {"value": 0.1, "bounds": [1e-9, 10]}},
        data={"file": pandas.DataFrame({"t": X, "y": y})},
        noise={"sigma": 0.1},
        analyses=["fit"],
    )
    problem = fitted.context.problem(0)
    best = problem.coordinates(np.array([y.mean(), 1e-9]))
    known = Known(
        problem, best, problem.objective(best), Fits.at(problem, best[None]), np.empty((0, 2))
    )
    (measured,) = problem.experiments
    last = replace(
        measured, series=(replace(measured.series[0], rows=slice(11, 12), times=X[11:]),)
    )
    upper = band(known, TrueCurve(last))[0][1]
    room = stats.chi2.ppf(0.95, 1) * 0.1**2 + np.sum((y - y.mean()) ** 2)
    leverage = design[-1] @ np.linalg.solve(design.T @ design, design[-1])
    assert upper.position == pytest.approx(y[-1] + np.sqrt(room * leverage), abs=2e-4)
