import numpy as np
import pytest

from identiflow.errors import InputError

DECAY = {"equations": {"x": "-k*x"}, "initial": {"x": 1}, "outputs": {"y": "x"}}
TWO = DECAY | {"outputs": {"y": "x", "lost": "1 - y"}}
TIMES = {"times": [1, 2]}


def measured(tmp_path, text, name="data.csv"):
    (tmp_path / name).write_text(text)
    return {"file": tmp_path / name}


def test_names_that_mean_something_elsewhere_are_ordinary(study):
    model = {
        "expressions": {"lambda": "beta*I/N", "N": "S + E + I"},
        "equations": {"S": "-lambda*S", "E": "lambda*S - sigma*E", "I": "sigma*E - gamma*I"},
        "initial": {"S": "100 - I", "E": 0, "I": "pi"},
        "outputs": {"S": "S", "force": "lambda"},
    }
    values = {"beta": 2, "sigma": 1, "gamma": 1, "pi": 4}
    found = study(model, parameters=values, data={"times": [0]})
    assert found.problems["data"].simulate() == pytest.approx([96, 0.08])
    assert found.problems["data"].exact and "10%" in found.notes[0]


def test_conditions_share_parameters(study):
    model = DECAY | {"equations": {"x": "u - k*x"}, "initial": {"x": "dose"}, "inputs": {"u": 0}}
    conditions = {
        "low": {"parameters": {"dose": 1}},
        "mutant": {"initial": {"x": 5}, "parameters": {"k": "ratio*k"}},
        "fed": {"parameters": {"dose": 0}, "inputs": {"u": {"times": [0], "values": [2]}}},
    }
    found = study(
        model, parameters={"k": 1, "ratio": 3}, conditions=conditions, data={"times": [1]}
    )
    expected = [np.exp(-1), 5 * np.exp(-3), 2 - 2 * np.exp(-1)]
    assert found.problems["data"].simulate() == pytest.approx(expected)


def test_a_fixed_parameter_can_be_simulated_but_is_not_integrated(study):
    model = DECAY | {"initial": {"x": "x0"}, "outputs": {"y": "x/V"}}
    parameters = {"k": 1, "V": 2, "x0": {"value": 3, "fixed": True}}
    problem = study(model, parameters=parameters, data={"times": [0]}).problems["data"]
    assert problem.simulate({"x0": [4, 6]}).tolist() == [[2], [3]]
    assert problem.experiments[0].model.ivp.integrated == 1


def test_gaps_replicates_and_rows_in_any_order(study, tmp_path):
    text = "Time (h),dose,y,lost\n2,1.0,0.1,\n1,1.0,0.4,0.6\n1,2.0,NA,0.3\n1,1.0,0.3,\n"
    conditions = {1: {}, 2: {"initial": {"x": 2}}, 3: None}
    data = measured(tmp_path, text) | {"condition": "dose"}
    noise = {"y": {"sigma": 0.5}, "lost": {"sigma": 0.1}}
    found = study(TWO, parameters={"k": 1}, conditions=conditions, data=data, noise=noise)
    problem, e = found.problems["data"], np.exp(-1)
    assert found.notes == ("The data hold nothing for condition 3.",)
    assert problem.observed.tolist() == [0.4, 0.3, 0.1, 0.6, 0.3]
    errors = np.array([e, e, e * e, 1 - e, 1 - 2 * e]) - problem.observed
    sd = np.array([0.5, 0.5, 0.5, 0.1, 0.1])
    assert problem.nll() == pytest.approx(
        np.sum((errors / sd) ** 2 + np.log(2 * np.pi * sd**2)) / 2
    )


def test_a_file_for_each_condition_and_an_input_from_a_file(study, tmp_path):
    files = [measured(tmp_path, "t,c\n1,1\n2,2\n", f"{name}.csv")["file"] for name in "ab"]
    feed = measured(tmp_path, "time,rate\n0,0\n2,2\n")
    model = DECAY | {"equations": {"x": "k*u"}, "inputs": {"u": feed}}
    conditions = {"a": {}, "b": {"inputs": {"u": 1}}}
    found = study(model, parameters={"k": 1}, conditions=conditions, data={"file": files})
    assert found.problems["data"].simulate() == pytest.approx([1.5, 3, 2, 3])


def test_estimated_noise_keeps_clear_of_the_models_own_sigma(study, tmp_path):
    data = measured(tmp_path, "t,y\n1,0.4\n2,0.1\n")
    parameters = {"sigma": 1, "sigma_y": {"bounds": [0.01, 0.5]}}
    found = study(DECAY | {"equations": {"x": "-sigma*x"}}, parameters=parameters, data=data)
    rate, noise = found.problems["data"].free
    assert (rate.role, noise.role, noise.upper) == ("model", "noise", 0.5)


@pytest.mark.parametrize(
    ("model", "sections", "message"),
    [
        ({"equations": {"x": "-K*x"}}, {}, "equation of x uses 'K'.*did you mean 'k'"),
        ({"initial": {}}, {}, "starting value for x"),
        ({"initial": {"x": 1, "X": 1}}, {}, "no state 'X'"),
        ({"initial": {"x": "2*x"}}, {}, "depends on itself"),
        ({"expressions": {"a": "b", "b": "a"}}, {}, "a → b → a"),
        ({"expressions": {"k": 1}}, {}, "both an expression and a parameter"),
        ({"inputs": {"u": {"times": [1, 1], "values": [0, 1]}}}, {}, "increasing times"),
        ({"start": 5}, {}, "before the model does"),
        ({"equations": {"x": "k*x^2"}}, {}, "cannot be computed.*infinite"),
        ({}, {"noise": {"z": {"sigma": 1}}}, "no output 'z'"),
        ({}, {"conditions": {"a": {"parameters": {"kk": 1}}}}, "no formula uses"),
        ({}, {"conditions": {"a": {"parameters": {"x": 1}}}}, "under `initial`"),
    ],
)
def test_a_fault_in_the_config_is_named(study, model, sections, message):
    with pytest.raises(InputError, match=message):
        study(DECAY | model, parameters={"k": 1}, data=TIMES, **sections)


@pytest.mark.parametrize(
    ("text", "sections", "message"),
    [
        ("when,y\n1,1\n2,1\n", {}, "column of times"),
        ("t,a,b\n1,1,1\n2,1,1\n", {}, "which column holds"),
        ("t,y\n1,1\n,1\n", {}, "line 3.*no time"),
        ("t,y\n1,1\n2,1\n", {"conditions": {"a": {}, "b": {}}}, "each row's condition"),
        ("t,y,condition\n1,1,a\n2,1,c\n", {"conditions": {"a": {}}}, "no condition 'c'"),
        ("t,y,condition\n1,1,a\n2,1,c\n", {}, "no `conditions`"),
    ],
)
def test_a_fault_in_the_data_is_named(study, tmp_path, text, sections, message):
    with pytest.raises(InputError, match=message):
        study(TWO, parameters={"k": 1}, data=measured(tmp_path, text), **sections)


@pytest.mark.parametrize(
    ("header", "unit"), [("Time (h)", "h"), ("minutes", "min"), ("day", "d"), ("t", "")]
)
def test_the_time_column_and_its_unit_come_from_the_header(study, tmp_path, header, unit):
    data = measured(tmp_path, f"y,{header}\n0.4,1\n0.1,2\n")
    found = study(DECAY, parameters={"k": 1}, data=data)
    assert found.time_unit == unit
    assert found.problems["data"].simulate() == pytest.approx(np.exp([-1, -2]))


def test_simulated_times_can_have_a_unit(study):
    assert study(DECAY, parameters={"k": 1}, data=TIMES | {"time_unit": "d"}).time_unit == "d"


def test_files_in_different_units_of_time_are_not_pooled(study, tmp_path):
    for unit in ("h", "min"):
        measured(tmp_path, f"time ({unit}),y\n1,0.4\n2,0.1\n", f"{unit}.csv")
    with pytest.raises(InputError, match=r"times are in h in .* and min in"):
        study(DECAY, parameters={"k": 1}, data={"file": tmp_path})


def test_the_times_are_no_signal(study, tmp_path):
    data = measured(tmp_path, "t,y\n1,0.4\n2,0.1\n") | {"signal": 1}
    with pytest.raises(InputError, match="both time and signal"):
        study(DECAY, parameters={"k": 1}, data=data)


def test_proportional_noise_alone_cannot_serve_an_output_of_zero(study, tmp_path):
    data = measured(tmp_path, "t,lost\n0,0.01\n1,0.6\n2,0.9\n")
    with pytest.raises(InputError, match=r"lost is 0, as at time 0; .*sigma: estimated"):
        study(TWO, parameters={"k": 1}, data=data, noise={"proportional": "estimated"})


def test_a_description_counts_many_outputs(study):
    model = DECAY | {"outputs": {f"y{i}": f"x + {i}" for i in range(25)}}
    assert study(model, parameters={"k": 1}, data=TIMES).description.endswith("of 25 outputs.")


def test_a_start_long_before_the_data_is_pointed_out(study, tmp_path):
    given = {"parameters": {"k": 1}, "data": measured(tmp_path, "t,y\n2001,1\n2002,.4\n2010,.1\n")}
    assert "give `start: 2001`" in study(DECAY, **given).notes[-1]
    assert not study(DECAY | {"start": 0}, **given).notes
