"""`type: sbml`, against answers in closed form and against the same model written as text."""

import math

import numpy as np
import pytest

import identiflow
from identiflow.config.study import StudySettings
from identiflow.errors import InputError
from sbml_models import TIMES, Decay, named, put

DECAY = 3 * np.exp(-TIMES / 2)


@pytest.fixture
def file(tmp_path):
    return Decay(tmp_path)


def settings(file, model=(), **study):
    model = {"type": "sbml", "file": file.write_model(), "outputs": {"y": "A"}, **dict(model)}
    given = {"data": {"times": TIMES.tolist()}, "parameters": {"k": 0.5}} | study
    return {"model": model} | {key: value for key, value in given.items() if value is not None}


def built(file, model=(), **study):
    given = StudySettings.model_validate(settings(file, model, **study))
    return given.build(np.random.default_rng(0))


def problem(file, model=(), **study):
    return file.load(settings(file, model, **study))


def with_supply(file, value=0.0):
    file.parameter("supply", value)
    put(file.law, "cell * (k * A - supply)")


def test_only_the_listed_parameters_are_estimated_and_they_start_from_the_file(file):
    with_supply(file, 18.0)
    study = built(file, {"outputs": {"y": "scale*A"}}, parameters={"k": None, "scale": 2})
    found = study.problems["data"]
    assert [(p.name, p.value, p.role) for p in found.free] == [
        ("k", 9, "model"),
        ("scale", 2, "observation"),
    ]
    assert found.simulate({"k": 1}) == pytest.approx(2 * (18 - 15 * np.exp(-TIMES)))
    assert "taken as exact for 1 of its parameters" in " ".join(study.notes)


def test_a_study_that_frees_nothing_estimates_all_that_the_equations_use(file):
    for name, value in {"supply": 1.0, "switch": 0.0, "unused": 1.0, "held": 4.0}.items():
        file.parameter(name, value)
    put(file.law, "cell * (k * A - supply - switch - held)")
    found = problem(file, parameters={"held": {"fixed": True}})
    assert found.names == ("k", "supply")
    assert found.simulate({"k": 1}) == pytest.approx(5 - 2 * np.exp(-TIMES))


def test_a_species_among_the_parameters_is_its_starting_value(file):
    found = problem(file, parameters={"k": 0.5, "A": {"bounds": [1, 10]}})
    assert found.simulate() == pytest.approx(DECAY)
    assert found.simulate({"A": 6}) == pytest.approx(2 * DECAY)


@pytest.mark.parametrize(
    ("local", "name"), [("own", "own"), ("own", "decay_own"), ("k", "decay_k")]
)
def test_the_names_of_a_local_parameter(file, local, name):
    named(file.law.createLocalParameter(), local, Value=0.5)
    put(file.law, f"cell * {local} * A")
    found = problem(file, parameters={name: None})
    assert found.simulate({name: 1}) == pytest.approx(3 * np.exp(-TIMES))


def test_all_that_a_config_adds_means_what_it_does_for_a_text_model(file):
    with_supply(file)
    file.parameter("cap", 5.0)
    added = {
        "outputs": {"y": "gain*A + supply", "z": "loss/cap"},
        "expressions": {"loss": "k*A"},
        "initial": {"A": "A0 + supply"},
        "inputs": {"supply": {"times": [0, 1, 3], "values": [1, 2, 0]}},
        "doses": [{"state": "A", "amount": "2*A0", "time": 0.5, "every": 1, "count": 2}],
        "events": [{"when": "A > 9", "set": {"A": "A/2"}}],
        "start": -1,
    }
    study = {
        "parameters": {"k": 0.5, "gain": 2, "A0": 3, "cap": {"value": 5, "fixed": True}},
        "data": {"times": [0, 1, 2, 4]},
        "conditions": {
            "plain": {},
            "fast": {"parameters": {"k": "2*k", "gain": "k"}, "doses": [], "initial": {"A": 1}},
            "fed": {"inputs": {"supply": "A0*k*(t > 1)"}, "parameters": {"loss": "A"}},
            "infused": {
                "parameters": {"supply": 0.2},
                "doses": [{"state": "A", "amount": 4, "duration": 2}],
                "events": [],
            },
        },
    }
    found = problem(file, added, **study)
    text = file.load(
        {"model": added | {"type": "ode", "equations": {"A": "supply - k*A"}}, **study}
    )
    assert found.simulate() == pytest.approx(text.simulate(), rel=1e-7)
    gradients = (p.linearise(p.start + 0.05).gradient for p in (found, text))
    assert next(gradients) == pytest.approx(next(gradients), rel=1e-6)


def test_an_event_of_the_config_changes_a_constant_beside_the_file_s_own_events(file):
    file.event("time >= 0.5", A="A + 1")
    found = problem(file, {"events": [{"when": "t >= 1.5", "set": {"k": 0}}]})
    assert found.simulate() == pytest.approx(3 * np.exp([-0.5, -0.75]) + np.exp([-0.25, -0.5]))


def test_a_dose_of_substance_into_a_concentration(file):
    study = built(file, {"doses": [{"state": "A", "amount": "6/cell"}]})
    assert study.problems["data"].simulate() == pytest.approx(2 * DECAY)
    assert "100/cell" in " ".join(study.notes)


def test_a_model_without_states(file):
    file.model.removeReaction("decay")
    file.rule("Assignment", "A", "3 * exp(-k * time)")
    assert problem(file).simulate() == pytest.approx(DECAY)


def test_subjects_with_a_covariate_that_the_file_defines(file):
    file.parameter("dose", 1.0)
    file.initial_assignment("A", "dose / cell")
    rows = [(s, d, t, d / 2 * math.exp(-t / 2)) for s, d in (("a", 4), ("b", 8)) for t in TIMES]
    table = file.folder / "data.csv"
    table.write_text("subject,dose,time,y\n" + "".join(f"{','.join(map(str, r))}\n" for r in rows))
    data = {"file": str(table), "curve": "subject", "covariates": ["dose"]}
    for one in built(file, data=data, noise={"sigma": 0.1}).problems.values():
        assert one.simulate() == pytest.approx(one.observed)


def test_the_interval_of_a_rate_and_of_a_quantity_derived_from_the_file_s_constants(file):
    file.parameter("volume", 4.0)
    study = settings(file, noise={"sigma": 1e-3}, derived={"clearance": "k*volume"})
    results = identiflow.run({"studies": {"s": study | {"analyses": ["profile"]}}}, progress=False)
    profile, half = results["s"].summary["profile"], 1.96e-3 / np.linalg.norm(TIMES * DECAY)
    for name, factor in (("k", 1), ("clearance", 4)):
        offsets = [profile[name][side] / factor - 0.5 for side in ("lower", "upper")]
        assert offsets == pytest.approx([-half, half], rel=0.02)


def test_a_derived_quantity_may_use_a_rule_of_the_file_if_that_stays_constant(file):
    for name, formula in {"half_life": "ln(2)/k * stretch", "flux": "k*A"}.items():
        file.parameter(name, 0.0)
        file.rule("Assignment", name, formula)
    file.parameter("stretch", 3.0)
    problem = file.load(settings(file, derived=["half_life"]))
    assert problem.derive(problem.quantities[0], problem.start)[0] == pytest.approx(6 * math.log(2))
    with pytest.raises(InputError, match=r"depends on A\(t\), which changes"):
        file.load(settings(file, derived={"y2": "2*flux"}))
    conditions = {"other": {"parameters": {"stretch": 5}}}
    with pytest.raises(InputError, match="depends on stretch, which changes"):
        file.load(settings(file, derived=["half_life"], conditions=conditions))


def test_the_structure_without_data_or_values(file):
    file.species.unsetInitialConcentration()
    file.parameter("other", 1.0)
    put(file.law, "cell * k * other * A")
    study = settings(file, {"outputs": {"y": "gain*A"}}, data=None, parameters=None)
    study["analyses"] = ["structure"]
    structure = identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary["structure"]
    assert (structure["rank"], set(structure["unidentifiable"])) == (2, {"k", "other", "gain", "A"})


def test_the_results_depend_on_the_file(file):
    given = StudySettings.model_validate(settings(file))
    assert given.files() == [file.folder / "model.xml"]


@pytest.mark.parametrize(
    ("model", "study", "message"),
    [
        ({"file": "lost.xml"}, {}, "lost.xml: there is no such file"),
        ({"outputs": {"y": "a"}}, {}, "uses 'a'.*did you mean 'A'"),
        ({}, {"parameters": {"K": 1}}, "'K' is not in the SBML.*did you mean 'k'"),
        ({}, {"parameters": {"twice": 1}}, "computes 'twice'"),
        ({"initial": {"B": 1}}, {}, "initial: the SBML has no 'B'"),
        ({"expressions": {"cell": "1"}}, {}, "both an expression and in the SBML"),
        ({"inputs": {"A": "t"}}, {}, "the model itself changes it"),
        ({"inputs": {"cell": "twice"}}, {}, "cannot be an input|only on the time"),
        ({"inputs": {"Cell": "t"}}, {}, "did you mean 'cell'"),
        ({"doses": [{"state": "B", "amount": 1}]}, {}, "dose 1: the SBML has no 'B'"),
        ({}, {"conditions": {"c": {"parameters": {"k": "k*t"}}}}, "changes over time"),
        ({}, {"conditions": {"c": {"parameters": {"kk": 1}}}}, "sets 'kk'"),
    ],
)
def test_what_is_wrong_is_refused_by_name(file, model, study, message):
    file.parameter("twice", 0.0)
    file.rule("Assignment", "twice", "2 * A")
    with pytest.raises(InputError, match=message):
        problem(file, model, **study)
