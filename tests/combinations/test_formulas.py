"""Models built around known combinations."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from identiflow.methods.combinations.numerical import explain
from identiflow.methods.fisher import fisher
from identiflow.methods.subsets.pairs import relate
from identiflow.methods.subsets.structure import Component
from toys import linear, positive, problem_of

T = np.linspace(0, 1, 40)


def hiding(*expressions, error=0.0, noise=1e-4, **given):
    """A problem whose data depend on the parameters through these expressions alone."""
    names = sorted(set(re.findall(r"\b[a-z]\d*\b", " ".join(expressions))))
    rng, codes = np.random.default_rng(0), [compile(e, "", "eval") for e in expressions]
    parameters = [given.get(name) or positive(name, rng.uniform(0.5, 2)) for name in names]

    def hidden(values):
        return np.array(
            [eval(c, vars(np).copy(), dict(zip(names, values, strict=True))) for c in codes]
        )

    sizes, waves = (
        hidden([p.value for p in parameters]),
        np.cos(np.pi * np.outer(T, range(len(codes)))),
    )
    problem = problem_of(
        lambda *v: np.arcsinh(waves @ (hidden(v) / sizes)), parameters, noise=noise
    )
    if error:
        model = problem.experiments[0].model
        exact = model.sensitivities

        def rough(values):
            outputs, slopes = exact(values)
            return outputs, slopes * (1 + error / 2 * rng.standard_normal(slopes.shape))

        model.sensitivities, model.accuracy = rough, error
    return problem.fix({})


@pytest.mark.parametrize("error", [0, 1e-6])
@pytest.mark.parametrize(
    "expressions",
    [
        ["a*b**2/c"],
        ["a*b**0.37"],
        ["a + 60*b"],
        ["2.37*a + b"],
        ["a - b", "b*c"],
        ["a*(b + c)"],
        ["a/b + c/d"],
        ["a*b/(a + c)"],
        ["(a + 1)/(b + 1)"],
        ["(a + 2*b)/(c + 3.7*d)"],
        ["(a*b + c*d)/(a + b*e)"],
        ["(a + b)*(c + d)/(e + f)"],
        ["a*b*c + d*e*f + g"],
        ["a*b*c", "a + b + c"],
        ["a + b*c*d", "c*d"],
        ["a*b - c*d", "a + d"],
    ],
    ids=", ".join,
)
def test_the_hidden_formulas_are_found_as_written(expressions, error, analyse):
    assert sorted(analyse(hiding(*expressions, error=error)).formulas) == sorted(expressions)


def test_a_formula_names_the_identifiable_parameters_that_it_needs(analyse):
    result = analyse(hiding("a + b*v", "v"))
    assert (result.subsets, result.formulas) == ({frozenset("ab")}, ["a + b*v"])


def test_a_fixed_parameter_becomes_its_value(analyse):
    problem = hiding("a + b*c", "d", b=positive("b", 2.5, fixed=True))
    assert analyse(problem).formulas == ["2*a + 5*c"]


@settings(max_examples=15)
@given(st.integers(-9, 6), st.integers(-9, 6), st.booleans(), st.sampled_from([1, -1]))
def test_units_scales_and_signs_do_not_matter(analyse, first, second, logarithmic, sign):
    values = {"a": 2 * 10.0**first, "b": sign * 10.0**second, "c": 0.7 * 10.0 ** (first + second)}
    parameters = {
        name: positive(name, v)
        if logarithmic and v > 0
        else linear(name, v, -9 * abs(v), 9 * abs(v))
        for name, v in values.items()
    }
    problem = hiding("a*b + c", "d", **parameters)
    assert fisher(problem, problem.start).rank == 2
    assert analyse(problem).formulas == ["a*b + c"]


@pytest.mark.parametrize("error", [0, 1e-6])
@pytest.mark.parametrize(
    ("expression", "b"), [("a*exp(b)", 1), ("a*exp(b)", 0.01), ("a + sin(b)", 1), ("a + log(b)", 3)]
)
def test_no_approximation_is_passed_off_as_a_formula(expression, b, error, analyse):
    result = analyse(hiding(expression, b=positive("b", b), error=error))
    assert (result.subsets, result.formulas) == ({frozenset("ab")}, [])


def test_the_rational_formulas_are_given_beside_one_that_is_not(analyse):
    assert analyse(hiding("a*exp(b)", "b + c")).formulas == ["b + c"]


def test_very_rough_sensitivities_still_give_plain_formulas(analyse):
    assert analyse(hiding("a*b", "b + c", error=0.01)).formulas == ["a*b", "b + c"]


def test_a_formula_that_a_profile_contradicts_is_refused():
    problem, a = hiding("a*b"), np.linspace(1, 2, 9)
    for b, count in ((1 / a, 1), (3 - a, 0)):
        components, rng = [Component("structural", (0, 1), 1)], np.random.default_rng(0)
        (found,) = explain(problem, problem.start, components, rng, [np.column_stack([a, b])])
        assert len(found.combinations) == count


def test_a_search_that_runs_out_of_points_says_so(analyse):
    (found,) = analyse(hiding("a*b*c + d*e*f + g"), most_probes=10).explanations
    assert (found.combinations, found.stopped_early) == ([], True)


def test_equal_values_do_not_hide_the_generic_rank(analyse):
    problem = hiding("a + b + c", "a*b*c", **{name: positive(name, 1) for name in "abc"})
    result = analyse(problem)
    assert (fisher(problem, problem.start).rank, result.found.generic_rank) == (1, 2)
    assert result.formulas == ["a*b*c", "a + b + c"]


def test_inert_and_insensitive_parameters_are_set_apart(analyse):
    found = analyse(hiding("a + 0*b", "1 + 1e-9*c")).found
    assert (found.inert.tolist(), found.insensitive.tolist()) == ([0, 1, 0], [0, 1, 1])
    assert not found.searches


def test_an_identifiable_model_costs_one_evaluation(analyse):
    problem, calls = hiding("a", "a*b", "b + c"), []
    model = problem.experiments[0].model
    exact = model.sensitivities
    model.sensitivities = lambda values: calls.append(1) or exact(values)
    assert (analyse(problem).found.searches, len(calls)) == ([], 1)


def test_unsaturated_kinetics_determine_only_a_ratio_in_practice(analyse):
    problem = problem_of(lambda v, k: v * T / (k + T), [positive("v", 900), positive("k", 500)])
    assert analyse(problem).formulas == []
    assert analyse(problem, "practical").formulas == ["v/k"]


def test_a_relation_is_the_simplest_that_meets_the_points_held_out_too():
    x, other = np.linspace(1, 3, 12), np.array([1.1, 2.7])
    points, held = (np.column_stack([u, (2 + 3 * u) / (4 - u)]) for u in (x, other))
    assert relate(points, held, 1e-5).text("x") == "(2 + 3*x)/(4 - x)"
    assert relate(points, held * [1, 1.001], 1e-5) is None
