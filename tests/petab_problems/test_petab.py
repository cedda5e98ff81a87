"""Small problems with answers in closed form, for what the public ones leave out."""

import math

import libsbml
import numpy as np
import pytest
import yaml
from scipy import stats

from identiflow.errors import InputError
from identiflow.models import failures
from identiflow.petab.files import petab_files
from identiflow.petab.settings import PetabStudySettings
from identiflow.petab.study import build

TIMES = np.array([1.0, 2.0])
PARAMETERS = "parameterId parameterScale lowerBound upperBound nominalValue estimate"


def put(element, formula):
    element.setMath(libsbml.parseL3Formula(formula))


def named(element, name, **attributes):
    element.setId(name)
    for key, value in attributes.items():
        getattr(element, f"set{key}")(value)
    return element


class Files:
    """A decays at the rate k in a cell of size 2, until a test changes something."""

    def __init__(self, folder):
        self.folder, self.document = folder, libsbml.SBMLDocument(3, 1)
        self.model = model = self.document.createModel()
        self.cell = named(model.createCompartment(), "cell", Size=2.0, Constant=False)
        flags = {"BoundaryCondition": False, "Constant": False, "HasOnlySubstanceUnits": False}
        self.species = named(
            model.createSpecies(), "A", Compartment="cell", InitialConcentration=3.0, **flags
        )
        self.parameter("k", 9.0)
        self.reaction = named(model.createReaction(), "decay", Reversible=False, Fast=False)
        self.reactant = self.reaction.addReactant(self.species, 1.0) or self.reaction.getReactant(0)
        self.law = self.reaction.createKineticLaw()
        put(self.law, "cell * k * A")
        self.top = {}
        self.tables = {
            "parameter": [PARAMETERS, "k log10 0.01 100 0.5 1"],
            "condition": ["conditionId", "c"],
            "observable": ["observableId observableFormula noiseFormula", "y A 1"],
            "measurement": ["observableId simulationConditionId time measurement"],
        }
        self.tables["measurement"] += [f"y c {time} 1" for time in TIMES]

    def parameter(self, name, value):
        named(self.model.createParameter(), name, Value=value, Constant=False)

    def rule(self, kind, variable, formula):
        rule = getattr(self.model, f"create{kind}Rule")()
        rule.setVariable(variable)
        put(rule, formula)

    def write(self):
        libsbml.writeSBMLToFile(self.document, str(self.folder / "model.xml"))
        for kind, lines in self.tables.items():
            text = "\n".join(lines).replace(" ", "\t").replace("~", "")
            (self.folder / f"{kind}.tsv").write_text(text + "\n")
        files = {f"{kind}_files": [f"{kind}.tsv"] for kind in self.tables if kind != "parameter"}
        problems = [files | {"sbml_files": ["model.xml"]}]
        top = {"format_version": 1, "parameter_file": "parameter.tsv", "problems": problems}
        (self.folder / "problem.yaml").write_text(yaml.safe_dump(top | self.top))
        return self.folder / "problem.yaml"

    def problem(self, **settings):
        given = PetabStudySettings(petab=self.write(), **settings)
        return build(given, np.random.default_rng(0)).problems["data"]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def test_every_file_is_listed(files):
    assert set(petab_files(files.write())) == set(files.folder.iterdir())


@pytest.mark.parametrize(("kind", "formula"), [("Rate", "1"), ("Assignment", "2 + time")])
def test_a_growing_compartment_dilutes(files, kind, formula):
    files.rule(kind, "cell", formula)
    assert files.problem().simulate() == pytest.approx(6 * np.exp(-TIMES / 2) / (2 + TIMES))


def test_amounts_stoichiometry_and_conversion_factors(files):
    files.species.setHasOnlySubstanceUnits(True)
    files.reactant.setStoichiometry(3.0)
    files.parameter("factor", 0.1)
    files.model.setConversionFactor("factor")
    assert files.problem().simulate() == pytest.approx(6 * np.exp(-0.3 * TIMES))


def test_function_definitions_and_local_parameters(files):
    put(
        named(files.model.createFunctionDefinition(), "f"),
        "lambda(A, k, A * root(2, k) * log10(100))",
    )
    files.parameter("own", 100.0)
    named(files.law.createLocalParameter(), "own", Value=4.0)
    put(files.law, "f(k * A, own)")
    assert files.problem().simulate() == pytest.approx(3 * np.exp(-TIMES))


def test_an_estimated_switching_time(files):
    files.parameter("onset", 0.0)
    put(files.law, "piecewise(cell * k * A, time >= onset, 0)")
    files.tables["parameter"].append("onset lin 0 5 1.5 1")
    problem = files.problem()
    late = 3 * math.exp(-0.25)
    expected = [[0, 0], [-0.25 * late, 0.5 * late]]
    np.testing.assert_allclose(problem.information(problem.start), expected, atol=1e-9)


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


def test_noise_that_follows_the_prediction(files):
    files.tables["observable"][1] = "y A noiseParameter1_y+noiseParameter2_y*y"
    lines = files.tables["measurement"]
    lines[:] = [f"{lines[0]} noiseParameters", *(f"{line} 0.1;share" for line in lines[1:])]
    files.tables["parameter"].append("share log 0.01 1 0.2 1")
    problem, mean = files.problem(), 3 * np.exp(-TIMES / 2)
    assert problem.nll() == pytest.approx(-stats.norm.logpdf(1, mean, 0.1 + 0.2 * mean).sum())
    assert [p.role for p in problem.free] == ["model", "noise"]


@pytest.mark.parametrize(
    ("kind", "density"),
    [
        ("normal", lambda k: stats.norm.logpdf(k, 1, 2)),
        ("laplace", lambda k: stats.laplace.logpdf(k, 1, 2)),
        ("logNormal", lambda k: stats.lognorm.logpdf(k, 2, scale=math.e)),
        ("logLaplace", lambda k: stats.loglaplace.logpdf(k, 1 / 2, scale=math.e)),
        ("parameterScaleNormal", lambda k: stats.norm.logpdf(np.log10(k), 1, 2)),
        ("parameterScaleLaplace", lambda k: stats.laplace.logpdf(np.log10(k), 1, 2)),
    ],
)
def test_priors(files, kind, density):
    head, row = files.tables["parameter"]
    files.tables["parameter"] = [
        f"{head} objectivePriorType objectivePriorParameters",
        f"{row} {kind} 1;2",
    ]
    problem, k = files.problem(), np.array([0.5, 30])
    penalty = problem.objective(np.log(k)[:, None]) - problem.nll({"k": k})
    assert np.diff(penalty) == pytest.approx(-np.diff(density(k)))


def test_a_uniform_prior_narrows_the_bounds_and_the_config_overrides_the_table(files):
    files.parameter("other", 1.0)
    files.tables["parameter"] = [
        f"{PARAMETERS} objectivePriorType objectivePriorParameters",
        "k log10 0.01 100 ~ 1 parameterScaleUniform -1;5",
        "other lin 1 3 2 0 ~ ~",
    ]
    k, other = files.problem(parameters={"other": 2.5}).parameters
    assert (k.lower, k.value, k.upper) == pytest.approx((0.1, 10**0.5, 100))
    assert (other.value, other.fixed) == (2.5, True)
    other = files.problem(parameters={"other": {"fixed": False}}).free[1]
    assert (other.scale, other.lower, other.upper) == ("linear", 1, 3)


def test_tables_as_a_spreadsheet_saves_them(files):
    clean = files.problem().nll()
    for lines in files.tables.values():
        lines[:] = [f"{line}  \r" for line in [*lines, " " * lines[0].count(" ")]]
        lines[0] = "\ufeff" + lines[0]
    assert files.problem().nll() == clean


def _laplace(files):
    head, row = files.tables["observable"]
    files.tables["observable"] = [f"{head} noiseDistribution", f"{row} laplace"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.model.createEvent(), "uses events"),
        (lambda f: put(f.model.createAlgebraicRule(), "k - 1"), "algebraic rules"),
        (lambda f: f.reaction.setFast(True), "fast reactions"),
        (
            lambda f: f.document.enablePackage(
                libsbml.CompExtension.getXmlnsL3V1V1(), "comp", True
            ),
            "'comp'",
        ),
        (lambda f: put(f.law, "k * delay(A, 1)"), "'delay' is not supported"),
        (lambda f: put(f.law, "k * B"), "'B', but does not define"),
        (_laplace, "laplace noise is not supported"),
        (lambda f: f.top.update(format_version=2), "version 2 is not supported"),
        (lambda f: f.top.update(extensions={"other": {}}), "extensions"),
        (lambda f: f.top.update(parameter_file="lost.tsv"), "lost.tsv, which does not exist"),
        (lambda f: f.tables["measurement"].append("z c 1 1"), "measurement.tsv.*z"),
        (lambda f: f.tables["measurement"].append("y d 1 1"), "measurement.tsv.*'d'"),
        (lambda f: f.tables["measurement"].append("y c soon 1"), "soon"),
        (lambda f: f.tables["measurement"].append("y c 1 ~"), "measurement"),
        (lambda f: f.tables["parameter"].append("typo lin 0 1 1 1"), "typo. is in neither"),
        (lambda f: f.tables.update(parameter=[PARAMETERS, "k lin 0 inf 1 1"]), "finite bounds"),
        (lambda f: f.tables.update(measurement=[]), "measurement.tsv"),
        (lambda f: f.tables["measurement"].__delitem__(slice(1, 3)), "no measurements"),
    ],
)
def test_what_is_wrong_or_unsupported_is_refused_by_name(files, change, message):
    change(files)
    with pytest.raises(InputError, match=message):
        files.problem()


def test_the_time_axis_has_a_unit_only_if_the_sbml_declares_one(files):
    def unit():
        return build(PetabStudySettings(petab=files.write()), np.random.default_rng(0)).time_unit

    assert unit() == ""
    minute = named(files.model.createUnitDefinition(), "tick").createUnit()
    minute.initDefaults()
    minute.setKind(libsbml.UNIT_KIND_SECOND)
    minute.setMultiplier(60)
    files.model.setTimeUnits("tick")
    assert unit().startswith("min,")
