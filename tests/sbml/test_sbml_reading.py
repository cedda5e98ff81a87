"""What an SBML file means, against answers in closed form."""

import math
from pathlib import Path

import libsbml
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from identiflow.errors import InputError
from identiflow.models.sbml.document import assumptions, read_document, time_unit
from identiflow.models.sbml.network import Network
from identiflow.petab.files import petab_files
from sbml_models import TIMES, Version1, named, put

DECAY = 3 * np.exp(-TIMES / 2)


@pytest.fixture
def files(tmp_path):
    return Version1(tmp_path)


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


def test_a_lone_name_within_apply_is_that_name(files):
    put(files.law, "cell * k() * A")
    assert files.problem().simulate() == pytest.approx(DECAY)


def test_an_estimated_switching_time(files):
    files.parameter("onset", 0.0)
    put(files.law, "piecewise(cell * k * A, time >= onset, 0)")
    files.tables["parameter"].append("onset lin 0 5 1.5 1")
    problem = files.problem()
    late = 3 * math.exp(-0.25)
    expected = [[0, 0], [-0.25 * late, 0.5 * late]]
    np.testing.assert_allclose(problem.information(problem.start), expected, atol=1e-9)


def test_a_compartment_whose_rule_jumps_keeps_its_amounts(files):
    files.rule("Assignment", "cell", "piecewise(2, time < 1.5, 8)")
    assert files.problem().simulate() == pytest.approx(DECAY / [1, 4])


def test_a_rational_stoichiometry(tmp_path):
    files = Version1(tmp_path, level=(2, 4))
    files.reactant.setDenominator(2)
    problem = files.problem()
    assert 'type="rational"' in (tmp_path / "model.xml").read_text()
    assert problem.simulate() == pytest.approx(3 * np.exp(-TIMES / 4))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("rateOf(A)", -DECAY / 2),
        ("decay", DECAY),
        ("factorial(3 * time)", [6, 720]),
        ("factorial(4) + sec(time)", 24 + 1 / np.cos(TIMES)),
        (
            "arccoth(1 + time) + arccosh(1 + time)",
            np.arctanh(1 / (1 + TIMES)) + np.arccosh(1 + TIMES),
        ),
        ("implies(time > 1.5, false)", [1, 0]),
        ("xor(2, time > 1.5)", [1, 0]),
        (" + ".join(["A"] * 1500), 1500 * DECAY),
    ],
    ids=lambda given: given[:12] if isinstance(given, str) else "",
)
def test_mathematics(files, formula, expected):
    files.parameter("seen", 0.0)
    files.rule("Assignment", "seen", formula)
    files.tables["observable"][1] = "y seen 1"
    assert files.problem().simulate() == pytest.approx(expected)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.floats(0.1, 3)), max_size=4),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_any_linear_network_in_any_units_is_a_matrix_exponential(tmp_path_factory, links, amounts):
    files = Version1(tmp_path_factory.mktemp("linear"))
    named(files.model.createCompartment(), "nucleus", Size=0.5, Constant=True)
    species = [files.species, files.add_species("B", 1.0), files.add_species("C", 4.0)]
    species[2].setCompartment("nucleus")
    for each, amount in zip(species, amounts, strict=True):
        each.setHasOnlySubstanceUnits(amount)
    held = [
        s.getId() if amount else f"{s.getId()}*{s.getCompartment()}"
        for s, amount in zip(species, amounts, strict=True)
    ]
    put(files.law, f"k * {held[0]}")
    matrix = np.diag([-0.5, 0, 0])
    for number, (source, target, rate) in enumerate(links):
        files.add_reaction(
            f"r{number}", f"{rate} * {held[source]}", species[source], species[target]
        )
        matrix[source, source] -= rate
        matrix[target, source] += rate
    files.tables["observable"][1] = f"y {held[2]} 1"
    expected = [(expm(matrix * time) @ [6, 2, 2])[2] for time in TIMES]
    assert files.problem().simulate() == pytest.approx(expected, rel=1e-6)


def _enable_comp(document):
    document.enablePackage(libsbml.CompExtension.getXmlnsL3V1V1(), "comp", True)
    document.setPackageRequired("comp", True)


def test_a_package_that_is_declared_and_not_used(files):
    _enable_comp(files.document)
    files.document.enablePackage(libsbml.FbcExtension.getXmlnsL3V1V2(), "fbc", True)
    assert files.problem().simulate() == pytest.approx(DECAY)


def test_a_submodel_from_another_file(files):
    inner = files.write_model("inner.xml")
    files.document = libsbml.SBMLDocument(3, 1)
    _enable_comp(files.document)
    external = files.document.getPlugin("comp").createExternalModelDefinition()
    named(external, "part", Source="inner.xml", ModelRef="decaying")
    outer = named(files.document.createModel(), "whole")
    named(outer.getPlugin("comp").createSubmodel(), "left", ModelRef="part")
    files.tables["parameter"][1] = "left__k log10 0.01 100 0.5 1"
    files.tables["observable"][1] = "y left__A 1"
    assert files.problem().simulate() == pytest.approx(DECAY)
    assert inner in map(str, petab_files(files.write()))
    (files.folder / "inner.xml").unlink()
    with pytest.raises(InputError, match=r"'comp' cannot be joined.*no file inner.xml"):
        files.problem()


def _flux_balance(files):
    files.document.enablePackage(libsbml.FbcExtension.getXmlnsL3V1V2(), "fbc", True)
    named(files.model.getPlugin("fbc").createObjective(), "growth")


def _recursion(files):
    put(named(files.model.createFunctionDefinition(), "f"), "lambda(x, f(x))")
    put(files.law, "f(A)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: put(f.model.createAlgebraicRule(), "k - 1"), "algebraic rules"),
        (lambda f: f.reaction.setFast(True), "fast reactions"),
        (lambda f: f.reaction.unsetKineticLaw(), "without a kinetic law"),
        (_flux_balance, "package 'fbc'"),
        (lambda f: put(f.law, "k * delay(A, 1)"), "'delay' is not supported"),
        (lambda f: put(f.law, "k * B"), "'B', but does not define"),
        (lambda f: f.rule("Rate", "B", "1"), "sets 'B', but does not define"),
        (lambda f: f.species.unsetInitialConcentration(), "'A' has no value"),
        (lambda f: f.initial_assignment("A", "2 * A"), "depends on itself"),
        (_recursion, "malformed f"),
        (lambda f: f.event("time > 1", decay="0"), "changes 'decay', which a formula"),
        (lambda f: f.parameter("A", 1.0), "defines 'A' more than once"),
        (lambda f: [f.rule("Rate", "cell", rate) for rate in "12"], "rule for 'cell' more than"),
    ],
)
def test_what_is_wrong_or_no_ode_is_refused_by_name(files, change, message):
    change(files)
    with pytest.raises(InputError, match=message):
        files.problem()


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("listOfReactants", "listOfReactant", r"line \d+.*unrecognized element"),
        ("</math>", "<cn>2</cn></math>", r"line \d+.*Invalid MathML"),
        ("<times/>", "<product/>", "not valid MathML"),
        ('size="2"', 'size="2,5"', r"line \d+.*type mismatch"),
    ],
)
def test_a_file_that_libsbml_would_read_only_in_part_is_refused(files, right, wrong, message):
    path = Path(files.write_model())
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(InputError, match=message):
        Network(read_document(path)).rates  # noqa: B018


def test_a_missing_stoichiometry_is_1_and_is_noted(files):
    files.reactant.unsetStoichiometry()
    assert files.problem().simulate() == pytest.approx(DECAY)
    assert "taken to be 1" in assumptions(files.model)[0]


def test_the_time_has_a_unit_only_if_the_sbml_declares_one(files):
    assert time_unit(files.model) == ""
    minute = named(files.model.createUnitDefinition(), "tick").createUnit()
    minute.initDefaults()
    minute.setKind(libsbml.UNIT_KIND_SECOND)
    minute.setMultiplier(60)
    files.model.setTimeUnits("tick")
    assert time_unit(files.model) == "min"
