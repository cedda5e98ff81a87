"""Small problems of version 1 with answers in closed form, for what the public ones leave out."""

import math

import numpy as np
import pytest
from scipy import stats

from identiflow.errors import InputError
from identiflow.methods.bounds import holding_bounds
from identiflow.models import failures
from identiflow.petab.files import petab_files
from identiflow.petab.settings import PetabStudySettings
from sbml_models import PARAMETERS, TIMES, Version1, put


@pytest.fixture
def files(tmp_path):
    return Version1(tmp_path)


def test_every_file_is_listed(files):
    assert set(petab_files(files.write())) == set(files.folder.iterdir())


def test_steady_states_before_and_at_a_measurement(files):
    files.parameter("supply", 0.0)
    put(files.law, "cell * (k * A - supply)")
    files.tables["condition"] = ["conditionId supply", "rest 1", "c 4"]
    files.tables["measurement"] = [
        "observableId preequilibrationConditionId simulationConditionId time measurement",
        *(f"y rest c {time} 1" for time in ("inf", 0, 2)),
    ]
    problem = files.problem()
    for k in (0.01, 100):
        assert problem.simulate({"k": k}) * k == pytest.approx([1, 4 - 3 * math.exp(-2 * k), 4])
    assert problem.information(problem.start)[[0, 2], 0] == pytest.approx([-2, -8])
    failures.take()
    assert np.isnan(problem.simulate({"k": 0.0})).all()
    assert list(failures.take()) == ["the ODE reached no steady state"]


@pytest.mark.parametrize("k", [1e-12, 1e-7, 1e3])
def test_a_slow_process_is_not_taken_for_a_steady_state(files, k):
    put(files.law, "cell * k * (A - 1)")
    files.add_columns("measurement", "preequilibrationConditionId", "c")
    assert files.problem().simulate({"k": k}) == pytest.approx([1, 1])


def test_noise_that_follows_the_prediction(files):
    files.tables["observable"][1] = "y A noiseParameter1_y+noiseParameter2_y*y"
    lines = files.tables["measurement"]
    lines[:] = [f"{lines[0]} noiseParameters", *(f"{line} 0.1;share" for line in lines[1:])]
    files.tables["parameter"].append("share log 0.01 1 0.2 1")
    problem, mean = files.problem(), 3 * np.exp(-TIMES / 2)
    assert problem.nll() == pytest.approx(-stats.norm.logpdf(1, mean, 0.1 + 0.2 * mean).sum())
    assert [p.role for p in problem.free] == ["model", "noise"]


def test_tables_as_a_spreadsheet_saves_them(files):
    clean = files.problem().nll()
    for lines in files.tables.values():
        lines[:] = [f"{line}  \r" for line in [*lines, " " * lines[0].count(" ")]]
        lines[0] = "\ufeff" + lines[0]
    assert files.problem().nll() == clean


@pytest.mark.parametrize("columns", ["dose A", "A dose"])
def test_a_cell_sees_the_other_cells_of_its_row(files, columns):
    files.parameter("dose", 1.0)
    files.add_columns("condition", columns, "5 dose" if columns == "dose A" else "dose 5")
    assert files.problem().simulate() == pytest.approx(5 * np.exp(-TIMES / 2))


def test_a_cell_that_names_its_own_column_keeps_the_file_s_value(files):
    files.parameter("dose", 7.0)
    files.initial_assignment("A", "dose")
    files.add_columns("condition", "dose", "dose")
    assert files.problem().simulate() == pytest.approx(7 * np.exp(-TIMES / 2))


def test_a_placeholder_must_end_in_its_observable_s_own_name(files):
    files.tables["observable"][1] = "y observableParameter1_y*A noiseParameter2_other"
    files.add_columns("measurement", "observableParameters", "2")
    files.tables["parameter"].append("noiseParameter2_other lin 0.1 1 0.3 1")
    expected = -stats.norm.logpdf(1, 6 * np.exp(-TIMES / 2), 0.3).sum()
    assert files.problem().nll() == pytest.approx(expected)


def test_a_model_without_states(files):
    files.model.removeReaction("decay")
    files.rule("Assignment", "A", "3 * exp(-k * time)")
    problem = files.problem()
    assert problem.simulate() == pytest.approx(3 * np.exp(-TIMES / 2))
    assert problem.information(problem.start)[:, 0] == pytest.approx(
        -TIMES * problem.simulate() / 2
    )
    assert problem.free[0].role == "model"


@pytest.mark.parametrize(("scale", "unit"), [("lin", 0), ("log", 1), ("log10", math.log(10))])
def test_laplace_noise(files, scale, unit):
    files.tables["observable"][1] = "y A 0.3*k"
    files.add_columns(
        "observable", "noiseDistribution observableTransformation", f"laplace {scale}"
    )
    files.tables["measurement"][1:] = ["y c 1 2.5", "y c 2 0.7"]
    mean, data = 3 * np.exp(-TIMES / 2), [2.5, 0.7]
    if unit:
        density = stats.loglaplace.logpdf(data, 1 / (0.15 * unit), scale=mean)
    else:
        density = stats.laplace.logpdf(data, mean, 0.15)
    assert files.problem().nll() == pytest.approx(-density.sum())


def test_a_resized_cell_keeps_its_concentrations_after_a_pre_equilibration(files):
    files.parameter("size", 2.0)
    files.rule("Assignment", "cell", "size")
    put(files.law, "cell * k * (A - 1)")
    files.tables["condition"] = ["conditionId size", "rest 2", "c 5"]
    files.add_columns("measurement", "preequilibrationConditionId", "rest")
    assert files.problem().simulate() == pytest.approx([1, 1])


def test_conditions_that_differ_in_name_alone_stay_apart(files):
    files.tables["condition"].append("d")
    files.tables["observable"][1] = "y observableParameter1_y*A 1"
    files.add_columns("measurement", "observableParameters", "2")
    files.tables["measurement"].append("y d 3 1 10")
    problem = files.problem()
    assert [experiment.name for experiment in problem.experiments] == ["c", "d"]
    for k in (0.5, 1.0):
        expected = np.array([6, 6, 30]) * np.exp(-k * np.array([1, 2, 3]))
        assert problem.simulate({"k": k}) == pytest.approx(expected)


def test_scale_factors_and_offsets_are_told_from_the_model_s_own_parameters(files):
    files.tables["observable"][1] = "y gain*A/(half+A)+background sd"
    names = ("gain", "half", "background", "sd")
    files.tables["parameter"] += [f"{name} log 0.1 10 1 1" for name in names]
    roles = [p.role for p in files.problem().free]
    assert roles == ["model", "observation", "model", "observation", "noise"]


def test_a_nominal_value_beyond_its_bounds_gives_the_likelihood_but_not_the_start(files):
    files.tables["parameter"][1] = "k log10 0.01 100 0 1"
    problem = files.problem()
    assert problem.simulate() == pytest.approx([3, 3])
    assert problem.natural(problem.start) == pytest.approx([0.01])


@pytest.mark.parametrize(
    ("cells", "bounds"),
    [("log10 0 inf", (5e-4, 500)), ("log 0 2", (5e-4, 2)), ("lin -inf 1", (-10, 1))],
)
def test_an_unbounded_side_is_searched_around_the_nominal_value(files, cells, bounds):
    files.tables["parameter"][1] = f"k {cells} 0.5 1"
    (k,) = files.problem().free
    assert (k.lower, k.upper) == pytest.approx(bounds)
    assert k.extremes[0] < k.lower and k.extremes[1] <= float(cells.split()[2])


def test_a_species_that_no_reaction_changes_outlasts_the_pre_equilibration(files):
    files.add_species("B", 0.0).setBoundaryCondition(True)
    files.parameter("dose", 0.0)
    files.initial_assignment("B", "dose")
    files.tables["observable"][1] = "y B+10*dose+A 1"
    files.tables["condition"] = ["conditionId dose", "rest 2", "c 5"]
    files.add_columns("measurement", "preequilibrationConditionId", "rest")
    assert files.problem().simulate() == pytest.approx([52, 52])


def test_a_rate_that_no_measurement_sees_is_named_and_stays_of_the_model(files):
    files.parameter("hidden", 1.0)
    files.add_reaction("unseen", "hidden * B", files.add_species("B", 1.0))
    files.tables["parameter"].append("hidden log 0.1 10 1 1")
    study = PetabStudySettings(petab=files.write()).build(np.random.default_rng(0))
    assert study.notes == ("No measurement depends on hidden.",)
    assert [p.role for p in study.problems["data"].free] == ["model", "model"]


def test_the_config_overrides_the_table(files):
    files.parameter("other", 1.0)
    files.tables["parameter"].append("other lin 1 3 2 0")
    other = files.problem(parameters={"other": 2.5}).parameters[1]
    assert (other.value, other.fixed) == (2.5, True)
    other = files.problem(parameters={"other": {"fixed": False}}).free[1]
    assert (other.scale, other.lower, other.upper) == ("linear", 1, 3)


def test_a_bound_is_said_to_hold_the_fit_only_if_going_on_could_gain_something(files):
    def held(lower):
        files.tables["parameter"][1] = f"k log10 {lower} 100 {lower} 1"
        problem = files.problem()
        return [bound.parameter for bound in holding_bounds(problem, problem.start)]

    files.tables["measurement"][1:] = ["y c 1 4", "y c 2 4"]
    assert (held(0.5), held(1e-5)) == (["k"], [])


def _zero_on_a_log_scale(files):
    files.add_columns("observable", "observableTransformation", "log")
    files.tables["measurement"].append("y c 3 0")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.top.update(format_version=3), "version 3 is not supported"),
        (lambda f: f.top.update(extensions={"other": {}}), "extensions"),
        (lambda f: f.top.update(parameter_file="lost.tsv"), "lost.tsv, which does not exist"),
        (lambda f: f.tables["measurement"].append("z c 1 1"), "measurement.tsv.*z"),
        (lambda f: f.tables["measurement"].append("y d 1 1"), "measurement.tsv.*'d'"),
        (lambda f: f.tables["measurement"].append("y c soon 1"), "soon"),
        (lambda f: f.tables["measurement"].append("y c 1 ~"), "of y lacks its time or a finite"),
        (
            lambda f: f.add_columns("measurement", "noiseParameters", "1"),
            "y takes 0 noiseParameters",
        ),
        (lambda f: f.tables["parameter"].append("typo lin 0 1 1 1"), "typo. is in neither"),
        (lambda f: f.add_columns("condition", "Cell", "1"), "did you mean 'cell'"),
        (lambda f: f.add_columns("condition", "k", "1"), "also in the parameter table"),
        (lambda f: f.add_columns("condition", "A", "dose"), "'dose' has no value"),
        (lambda f: f.add_columns("condition", "A cell", "cell A"), "depends on itself"),
        (lambda f: f.rule("Assignment", "k", "1"), "also set by an assignment rule"),
        (lambda f: f.tables["observable"].__setitem__(1, "y B 1"), "y uses 'B'"),
        (lambda f: f.tables["observable"].__setitem__(1, "y A 0"), "noise of y in c must be pos"),
        (
            lambda f: f.tables.update(parameter=[PARAMETERS, "k lin -inf inf ~ 1"]),
            "needs a nominal value",
        ),
        (lambda f: f.tables.update(measurement=[]), "measurement.tsv"),
        (lambda f: f.tables["measurement"].__delitem__(slice(1, 3)), "no measurements"),
        (lambda f: f.tables["parameter"].append("k lin 0 1 1 1"), "'k' is given twice"),
        (lambda f: f.tables["parameter"].append("k-2 lin 0 1 1 1"), "cannot be a parameterId"),
        (lambda f: f.tables["parameter"].append("p Log 1 2 1 1"), "did you mean 'log'"),
        (lambda f: f.tables["parameter"].append("p lin 2 1 1 1"), "no lower"),
        (lambda f: f.tables["parameter"].append("p log -1 1 1 1"), "must be positive"),
        (lambda f: f.tables["parameter"].append("p lin 0 1 1 2"), "must be 0 or 1"),
        (lambda f: f.tables["parameter"].append("p lin 0 1 ~ 0"), "needs a `value`"),
        (lambda f: f.add_columns("parameter", "objectivePriorType", "normal"), "needs two"),
        (lambda f: f.add_columns("parameter", "objectivePriorType", "beta"), "'beta' is unknown"),
        (lambda f: f.add_columns("observable", "noiseDistribution", "t"), "'t' is unknown"),
        (lambda f: f.tables["observable"].append("z A noiseParameter2_z"), "numbered from 1"),
        (lambda f: f.add_columns("condition", "A", "2*k"), "no number and no parameter"),
        (lambda f: f.add_columns("measurement", "preequilibrationConditionId", "d"), "'d' is unk"),
        (_zero_on_a_log_scale, "cannot be measured as 0"),
        (lambda f: f.add_columns("observable", "NoiseDistribution", "laplace"), "must be spelt"),
        (lambda f: f.tables.update(parameter=["parameterId,estimate", "k,1"]), "with tabs between"),
        (lambda f: f.tables["measurement"].append("~ c 1 1"), "a row has no observableId"),
        (lambda f: f.tables["parameter"].extend(f"p{i} lin 0 1 1 1" for i in range(500)), "500"),
    ],
)
def test_what_is_wrong_or_unsupported_is_refused_by_name(files, change, message):
    change(files)
    with pytest.raises(InputError, match=message):
        files.problem()


def test_a_derived_quantity_may_use_a_rule_of_the_model(files):
    files.parameter("lifetime", 0.0)
    files.rule("Assignment", "lifetime", "cell / k")
    problem = files.problem(derived={"squared": "lifetime^2 * k"})
    assert problem.derive(problem.quantities[0], problem.start)[0] == pytest.approx(8)


def test_observables_with_known_noise_each_keep_their_own(files):
    files.tables["observable"].append("z 2*A 4")
    files.tables["measurement"].append("z c 1 2")
    problem, sd = files.problem(), np.array([1, 1, 4])
    misses = (3 * np.exp(-np.array([0.5, 1, 0.5])) * [1, 1, 2] - [1, 1, 2]) / sd
    expected = (misses**2 / 2 + np.log(sd * np.sqrt(2 * np.pi))).sum()
    assert [problem.nll(), problem.linearise(problem.start).value] == pytest.approx([expected] * 2)
