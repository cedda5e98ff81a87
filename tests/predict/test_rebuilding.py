"""Each kind of model, made anew for other outputs, times and conditions."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy.special import i0e, i1e

from identiflow.analyses.model_files import with_model_files
from identiflow.config.study import StudySettings
from identiflow.errors import InputError
from identiflow.problem.build import build
from identiflow.problem.rebuild import Condition
from sbml_models import TIMES, Decay, Version1

EXAMPLES = Path(__file__).parents[2] / "config"
AT = np.array([0.3, 7.0])


def rebuilt(study, output, times=AT, condition=None, curve=0, **values):
    """The rebuilt experiment, its outputs at these values, and the study's own problem."""
    settings = StudySettings.model_validate(study)
    built = build("s", settings, 1)
    rebuilder = settings.rebuilder(built, settings.model_dump(mode="json", exclude_unset=True))
    name, problem = list(built.problems.items())[curve]
    condition = Condition.of(condition or rebuilder.measured(name)[0].condition)
    new = rebuilder.predicted(name, [(output, times)], condition)
    return new, problem.over([new]).simulate(values), problem


def test_sbml_gives_a_formula_under_a_new_condition(tmp_path):
    model = {"type": "sbml", "file": Decay(tmp_path).write_model(), "outputs": {"y": "A"}}
    study = {"model": model, "parameters": {"k": 0.5}, "data": {"times": TIMES.tolist()}}
    changes = {"initial": {"A": 5}, "parameters": {"k": "2*k"}}
    assert rebuilt(study, "A^2", condition=changes)[1] == pytest.approx(25 * np.exp(-2 * AT), 1e-5)


def test_petab_gives_a_species_under_a_new_condition(tmp_path):
    study = {"petab": Version1(tmp_path).write()}
    found = rebuilt(study, "2*A", condition={"parameters": {"A": 5}})[1]
    assert found == pytest.approx(10 * np.exp(-AT / 2), 1e-5)


def test_a_transformed_observable_is_given_as_it_was_measured(tmp_path):
    files = Version1(tmp_path)
    files.add_columns("observable", "observableTransformation", "log10")
    new, found, problem = rebuilt({"petab": files.write()}, "y")
    assert found == pytest.approx(3 * np.exp(-AT / 2), 1e-5)
    ((_, values),), (series,) = problem.over([new]).each(problem.start), new.series
    ((old, before),) = problem.each(problem.start)
    decades = old.sd(old.series[0], old.outputs(before), before)[0]
    assert series.noise.family.name == "lognormal"
    assert new.spread(series, new.outputs(values), values) == pytest.approx(np.log(10) * decades)


@pytest.mark.parametrize("kind", ["ode", "formula"])
def test_each_subject_keeps_its_own_dose(kind, tmp_path):
    table = pandas.DataFrame(
        {"who": [*"aabb"], "t": [1, 2] * 2, "y": [4, 3, 9, 7], "dose": [5, 5, 9, 9]}
    )
    ode = {"equations": {"x": "-k*x"}, "initial": {"x": "dose"}, "outputs": {"y": "x"}}
    model = ode if kind == "ode" else {"outputs": {"y": "dose*exp(-k*t)"}}
    table.to_csv(tmp_path / "doses.csv", index=False)
    data = {"file": tmp_path / "doses.csv", "curve": "who", "covariates": ["dose"]}
    study = {"model": {"type": kind, **model}, "parameters": {"k": 0.5}, "data": data}
    assert rebuilt(study, "y", curve=1)[1] == pytest.approx(9 * np.exp(-AT / 2), 1e-5)


def test_a_fading_frap_curve_is_predicted_as_it_was_fitted():
    model = {"type": "frap", "bleach": {"shape": "circle", "radius": 2}, "fading": True}
    data = {"file": EXAMPLES / "cell.csv", "time": "Time [s]", "signal": "Bleached"}
    study = {"model": model, "data": data}
    problem = rebuilt(study, "intensity")[2]
    times = problem.experiments[0].series[0].times
    some = np.flatnonzero(times >= 0)[[0, 5, -1]]
    found = rebuilt(study, "intensity", times[some], fading=0.002)[1]
    assert found == pytest.approx(problem.simulate({"fading": 0.002})[some], 1e-4)
    with pytest.raises(InputError, match="only `intensity`"):
        rebuilt(study, "bound")


def test_a_movie_predicts_an_ideal_spot_as_soumpasis_does():
    model = {"type": "movie", "kinetics": "diffusion", "immobile": False}
    study = {"model": model, "data": {"file": EXAMPLES / "movie.tif"}}
    x = 3**2 / (2 * 4 * AT)
    found = rebuilt(study, "intensity", condition={"radius": 3}, D=4)[1]
    assert found == pytest.approx(i0e(x) + i1e(x), 1e-4)


def test_another_spot_is_bleached_in_the_same_cell():
    def study(radius):
        model = {
            "type": "frap",
            "bleach": {"shape": "circle", "radius": radius},
            "postbleach": "sharp",
            "cell": {"size": [30, 8], "offset": [9, 1]},
        }
        return {"model": model, "parameters": {"D": 3}, "data": {"times": [0, *AT]}}

    kinetics = {"D": 3, "beta1": 1, "beta2": 1, "depth": 0.8, "C0": 1}
    found = rebuilt(study(2.5), "intensity", condition={"radius": 1}, **kinetics)[1]
    assert found == pytest.approx(rebuilt(study(1), "intensity")[2].simulate(kinetics)[1:], 1e-6)


def test_a_table_in_a_new_condition_is_part_of_the_key(tmp_path):
    table = tmp_path / "doses.csv"
    model = {"type": "ode", "equations": {"x": "-k*x"}, "initial": {"x": 1}, "outputs": {"y": "x"}}
    study = {"model": model, "parameters": {"k": 1}, "data": {"times": [1, 2]}}
    study["design"] = {"candidates": {"new": {"condition": {"doses": table}}}}
    sections = []
    for amount in (1, 2):
        table.write_text(f"time,amount,state\n0,{amount},x\n")
        sections.append(with_model_files("design", StudySettings.model_validate(study)))
    assert sections[0] != sections[1]
