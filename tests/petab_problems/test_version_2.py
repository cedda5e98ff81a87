"""Small problems of version 2 with answers in closed form, for what its test suite leaves out."""

import math

import numpy as np
import pytest
from scipy import stats

from identiflow.errors import InputError
from identiflow.petab.files import petab_files
from sbml_models import TIMES, Version2, named, put

DECAY = 3 * np.exp(-TIMES / 2)


@pytest.fixture
def files(tmp_path):
    return Version2(tmp_path)


def test_the_model_as_it_is(files):
    assert set(petab_files(files.write())) == set(files.folder.iterdir())
    problem = files.problem()
    assert problem.simulate() == pytest.approx(DECAY)
    assert (problem.free[0].scale, problem.free[0].prior) == ("log", None)


def test_periods_and_their_sensitivities(files):
    files.parameter("active", 1.0)
    put(files.law, "cell * k * A * active")
    files.tables["parameter"].append("dose 0 9 4 true")
    files.experiment(
        ["add A A+dose", "faster active 2*active"], ["-1 ~", "1 add", "2 faster"], [0, 1, 3]
    )
    problem = files.problem()
    start, dosed = 3 * np.exp([-0.5, -1, -2.5]), 4 * np.array([0, 1, math.exp(-1.5)])
    assert problem.simulate() == pytest.approx(start + dosed)
    by_log_k = -0.5 * (start * [1, 2, 5] + dosed * 3 * [0, 0, 1])
    expected = np.column_stack([by_log_k, dosed / 4])
    np.testing.assert_allclose(problem.information(problem.start), expected, atol=1e-6)


@pytest.mark.parametrize("with_event", [False, True])
def test_a_change_outlasts_the_pre_equilibration(files, with_event):
    files.parameter("supply", 0.0)
    files.parameter("extra", 0.0)
    files.initial_assignment("A", "extra")
    put(files.law, "cell * (k * A - supply - extra)")
    if with_event:
        files.event("extra > 1", A="A + 1")
    files.experiment(["rest supply 1", "fed extra 4*k"], ["-inf rest", "5 fed"], [5, 7, "inf"])
    start = 3 if with_event else 2
    assert files.problem().simulate() == pytest.approx([start, 6 + (start - 6) / math.e, 6])


def test_placeholders_formulas_and_log_laplace_noise(files):
    files.tables["observable"] = [
        "observableId observableFormula noiseFormula observablePlaceholders noisePlaceholders",
        "y gain*piecewise(A,time<1.5&&!(A>9),max(sec(time),2^-1)) log(b,2) gain b",
    ]
    files.add_columns("observable", "noiseDistribution", "log-laplace")
    files.add_columns("measurement", "observableParameters noiseParameters", "k 4")
    mean = 0.5 * np.array([DECAY[0], 0.5])
    assert files.problem().nll() == pytest.approx(-stats.loglaplace.logpdf(1, 1 / 2, 0, mean).sum())


def test_the_mapping_table_names_a_local_parameter(files):
    named(files.law.createLocalParameter(), "k", Value=4.0)
    files.tables["mapping"] = ["petabEntityId modelEntityId", "own decay.k"]
    files.tables["parameter"][1] = "own 0.01 100 0.5 true"
    assert files.problem().simulate() == pytest.approx(DECAY)


def test_tables_as_a_spreadsheet_saves_them(files):
    files.experiment(["add A A+1"], ["0 ~", "1 add"], TIMES)
    clean = files.problem().nll()
    for lines in files.tables.values():
        lines[:] = [f"{line}  \r".replace("true", "TRUE") for line in [*lines, "  "]]
        lines[0] = "\ufeff" + lines[0]
    assert files.problem().nll() == clean


MODEL = {"location": "model.xml", "language": "sbml"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.top.update(model_files={"a": MODEL, "b": MODEL}), "several models"),
        (lambda f: f.top.update(model_files={"a": MODEL | {"language": "pysb"}}), "'pysb'"),
        (lambda f: f.tables["measurement"].append("y lost 1 1"), "lost"),
        (lambda f: f.tables["parameter"].append("typo 0 1 1 true"), "typo. is in neither"),
        (lambda f: f.tables["parameter"].append("p 0 1 1 perhaps"), "parameter.tsv.*perhaps"),
        (lambda f: f.tables["observable"].__setitem__(1, "y A+ 1"), "observable.tsv"),
        (lambda f: f.experiment(["c A 1", "c A 2"], ["0 c"], [1]), "same target twice"),
        (lambda f: f.experiment(["c A 1", "d A 2"], ["0 c", "0 d"], [1]), "overlapping"),
        (lambda f: f.experiment(["c A 1"], ["2 c"], [1]), "before the model does"),
    ],
)
def test_what_is_wrong_or_unsupported_is_refused_by_name(files, change, message):
    change(files)
    with pytest.raises(InputError, match=message):
        files.problem()
