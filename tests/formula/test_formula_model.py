import math

import casadi as ca
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from identiflow.errors import InputError
from identiflow.models.formula.program import Program
from identiflow.models.formula.scope import Scope

Z = 1.959964
HILL = {"type": "formula", "variable": "dose", "outputs": {"y": "top*dose^n/(K^n + dose^n)"}}
LINE = {"type": "formula", "outputs": {"y": "a + b*t"}, "expressions": {"at_ten": "a + 10*b"}}

formulas = st.recursive(
    st.sampled_from(["a", "b", "x", "2", "0.5"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from("+-*/"), inner).map(lambda p: f"({' '.join(p)})"),
        st.tuples(st.sampled_from(["-", "sin", "tanh", "erf", "atan", "abs", "asinh"]), inner).map(
            lambda p: f"{p[0]}({p[1]})"
        ),
        st.tuples(inner, inner).map(lambda p: f"max({p[0]}, {p[1]})^2 + exp(-abs({p[1]}))"),
    ),
    max_leaves=8,
)


@given(formulas)
def test_a_program_agrees_with_casadi(text):
    symbols = {name: ca.SX.sym(name) for name in "abx"}
    formula = Scope(symbols, {}).parse(text, "test")
    gradient = ca.gradient(formula, ca.vertcat(symbols["a"], symbols["b"]))
    reference = ca.Function("f", list(symbols.values()), [ca.vertcat(formula, gradient)])
    x = np.array([0.31, 1.7, 4.3])
    expected = np.hstack([reference(0.83, 1.29, point).full() for point in x])
    value, slopes = Program.of(formula, "abx", "ab").derivatives([np.float64(0.83), 1.29, x])
    found = np.array([np.broadcast_to(v, 3) for v in (value, slopes.get(0, 0), slopes.get(1, 0))])
    finite = np.isfinite(expected)
    np.testing.assert_allclose(found[finite], expected[finite], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("text", [HILL["outputs"]["y"], "top/(1 + (K/dose)^n)"])
def test_a_dose_response_with_a_dose_of_zero_matches_least_squares(run_study, text):
    from scipy.optimize import curve_fit

    def hill(dose, top, K, n):
        return top * dose**n / (K**n + dose**n)

    dose = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], 2)
    y = hill(dose, 80, 2.5, 0.8) + np.random.default_rng(1).normal(0, 2, len(dose))
    study = {
        "model": HILL | {"outputs": {"y": text}},
        "parameters": {"top": 100, "K": 1, "n": 1},
        "data": {"file": pd.DataFrame({"dose": dose, "y": y})},
        "noise": {"sigma": 2},
        "analyses": [],
    }
    found = run_study(study).summary["fit"]["parameters"]
    expected = curve_fit(hill, dose, y, [100, 1, 1])[0]
    assert [found[name] for name in ("top", "K", "n")] == pytest.approx(expected, rel=1e-4)


def line_study(**more):
    t = np.arange(8.0)
    y = 3 + 0.5 * t + np.random.default_rng(2).normal(0, 0.3, len(t))
    study = {
        "model": LINE,
        "parameters": {"a": 1, "b": 1},
        "data": {"file": pd.DataFrame({"t": t, "y": y})},
        "noise": {"sigma": 0.3},
        "analyses": ["profile"],
    }
    design = np.column_stack([np.ones(len(t)), t])
    return study | more, np.linalg.lstsq(design, y)[0], 0.09 * np.linalg.inv(design.T @ design)


def test_derived_quantities_have_the_intervals_known_on_paper(run_study):
    derived = {"at_ten": "at_ten", "ratio": "a/b", "gap": "at_ten - 3*a"}
    study, (a, b), V = line_study(derived=derived)
    found = run_study(study).summary["profile"]
    for name, weights in {"at_ten": np.array([1, 10]), "gap": np.array([-2, 10])}.items():
        centre, half = weights @ [a, b], Z * math.sqrt(weights @ V @ weights)
        limits = found[name]["lower"], found[name]["upper"]
        assert limits == pytest.approx((centre - half, centre + half), abs=2e-3 * half)
    fieller = np.roots(
        [b * b - Z**2 * V[1, 1], -2 * (a * b - Z**2 * V[0, 1]), a * a - Z**2 * V[0, 0]]
    )
    limits = found["ratio"]["lower"], found["ratio"]["upper"]
    assert limits == pytest.approx(sorted(fieller), rel=1e-3)


def test_a_derived_product_is_determined_where_its_factors_are_not(run_study):
    study = {
        "model": {
            "type": "ode",
            "equations": {"x": "-a*b*x"},
            "initial": {"x": 1},
            "outputs": {"y": "x"},
        },
        "parameters": {"a": 2, "b": 0.25},
        "derived": {"half_life": "log(2)/(a*b)"},
        "data": {"times": [1, 2, 3, 4]},
        "noise": {"sigma": 0.01},
        "analyses": ["profile"],
    }
    found = run_study(study).summary["profile"]
    assert found["a"]["verdict"] == "flat"
    assert found["half_life"]["lower"] < 2 * math.log(2) < found["half_life"]["upper"] < 1.45


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"derived": {"r": "a/c"}}, "uses 'c'"),
        ({"derived": {"a": "2*b"}}, "already has a quantity 'a'"),
        ({"derived": {"r": "2*s", "s": "r"}}, "depends on itself"),
        ({"derived": {"r": "2"}}, "no free parameter"),
        ({"derived": ["at_tan"]}, "at_ten"),
        ({"derived": {"r": "a*t"}}, "uses 't'"),
        ({"model": LINE | {"variable": "dose", "outputs": {"y": "a*dose"}}}, "no column 'dose'"),
        ({"model": LINE | {"variable": "a"}}, "both the variable and a parameter"),
    ],
)
def test_a_faulty_formula_is_named(run_study, more, message):
    with pytest.raises(InputError, match=message):
        run_study(line_study(**more)[0])


def test_a_steep_dose_response_does_not_overflow():
    symbols = {name: ca.SX.sym(name) for name in ("top", "K", "n", "dose")}
    formula = Scope(symbols, {}).parse(HILL["outputs"]["y"], "test")
    inputs = [*np.array([80.0, 10, 500]), np.array([0, 1, 10, 100.0])]
    value, slopes = Program.of(formula, list(symbols), ["K"]).derivatives(inputs)
    assert value.astype(float) == pytest.approx([0, 0, 40, 80])
    assert slopes[1].astype(float) == pytest.approx([0, 0, -1000, 0])
