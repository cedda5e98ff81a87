"""Steady states, and what is solved only once or not at all."""

import pickle

import casadi as ca
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from identiflow.models import failures
from identiflow.models.ode import model as ode_model
from identiflow.models.ode.formula import parse
from identiflow.models.ode.system import TIME, System, symbol


def read(text):
    return parse(str(text), lambda name: TIME if name == "t" else symbol(name), "")


def system(rates, initial, **more):
    formulas = [{state: read(text) for state, text in one.items()} for one in (rates, initial)]
    return System(*formulas, **more)


def at(model, values):
    return np.array([values[name] for name in model.parameters], dtype=float)


def steady(rates, initial, output="x", **values):
    """The output at rest, and its derivatives by name."""
    model = system(rates, initial).model([(read(output), np.array([np.inf]))], values)
    failures.take()
    outputs, slopes = model.sensitivities(at(model, values))
    np.testing.assert_allclose(model.simulate(at(model, values)), outputs, rtol=1e-6, atol=1e-12)
    return outputs[0], dict(zip(model.parameters, slopes[0], strict=True))


@given(slow=st.integers(-100, 12), fast=st.integers(-6, 12), size=st.integers(-12, 12))
def test_no_time_scale_passes_for_rest(slow, fast, size):
    rates, level = {"x": "k*(z - x)", "z": "r*(a - z)"}, 10.0**size
    found, slopes = steady(rates, {"x": "3*a", "z": 0}, k=10.0**slow, r=10.0**fast, a=level)
    assert found == pytest.approx(level, rel=1e-9, abs=0)
    assert slopes["a"] == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("slow", [1e-3, 1e-6, 1e-9])
def test_a_slow_leak_from_a_fast_exchange(slow):
    rates = {"x": "1e3*(z - x) + k*(a - x)", "z": "1e3*(x - z)"}
    found, slopes = steady(rates, {"x": 3, "z": 3}, k=slow, a=1)
    assert found == pytest.approx(1, rel=1e-6)
    # The Jacobian holds 1e3 + k, in which a double keeps only so many of the digits of k.
    assert slopes["a"] == pytest.approx(1, rel=max(1e-6, np.spacing(1e3) / slow))


def test_a_conserved_total_and_a_state_that_runs_out():
    rates = {"A": "-k*A*B", "B": "-k*A*B", "x": "k*A*B - r*x + C", "C": "r*x - C"}
    found, slopes = steady(rates, {"A": "a", "B": 5, "x": 0, "C": 0}, k=1e3, r=3, a=2)
    assert (found, slopes["a"], slopes["r"]) == pytest.approx((0.5, 0.25, -0.125), rel=1e-9)


@given(fast=st.integers(0, 7), slow=st.integers(-7, 0), also_later=st.booleans())
def test_a_total_does_not_drift_beside_fast_reactions(fast, slow, also_later):
    rates = {"A": "2*f*B - f*A + s*x/4", "B": "f*A - (2*f + s)*B", "x": "4*s*B - s*x"}
    values = {"f": 1.3 * 10.0**fast, "s": 0.7 * 10.0**slow, "a": 3.0}
    times = np.array([1.0, np.inf] if also_later else [np.inf])
    model = system(rates, {"A": "a", "B": 0, "x": 0}).model([(symbol("x"), times)], values)
    outputs, slopes = model.sensitivities(at(model, values))
    share = 4 / (4 + values["s"] / values["f"])
    assert outputs[-1] == pytest.approx(3 * share, rel=model.accuracy)
    assert slopes[-1, model.parameters.index("a")] == pytest.approx(share, rel=model.accuracy)


@pytest.mark.parametrize(
    ("rates", "laws"),
    [
        ({"x": "-(k + r)*x + z/(1 + z)", "z": "x*k + r*x - z/(1 + z)"}, [[1, 1]]),
        ({"x": "-2*k*x^2", "z": "V*k*x^2/V"}, [[0.5, 1]]),
        ({"x": "z - x - 1e-30*x", "z": "x - z"}, []),
        ({"x": "z - x - (t > 1)*x", "z": "x - z"}, []),
    ],
)
def test_only_exact_totals_are_conserved(rates, laws):
    rest = system(rates, {"x": 1, "z": 1}).equilibrium("k", 1)
    order = [rest.states.index(state) for state in "xz"]
    assert rest.dynamics.pattern.laws[:, order].tolist() == laws


def test_the_end_of_an_epidemic_depends_on_the_way_there():
    found, slopes = steady({"x": "-b*x*I", "I": "b*x*I - I"}, {"x": 1, "I": "a"}, b=2, a=0.01)
    assert np.log(found) == pytest.approx(2 * (found - 1.01))
    expected = np.array([found - 1.01, -2]) / (1 / found - 2)
    assert [slopes["b"], slopes["a"]] == pytest.approx(expected)


@pytest.mark.parametrize("start", [0, 1])
def test_a_total_that_depends_on_a_parameter(start):
    found, slopes = steady({"x": "z - x", "z": "(x - z)/V"}, {"x": "a", "z": 0}, V=3, a=start)
    assert (found, slopes["a"], slopes["V"]) == pytest.approx((start / 4, 1 / 4, -start / 16))


def test_states_that_stay_at_zero_for_one_value_of_a_parameter():
    rates = {"x": "1 - x - 1e3*x*z + w", "z": "dose - 1e3*x*z - z", "w": "1e3*x*z - w"}
    found, slopes = steady(rates, {"x": 0, "z": 0, "w": 0}, "z", dose=0)
    assert found == 0 and slopes["dose"] == pytest.approx(1 / 1001)


@pytest.mark.parametrize(
    ("rate", "start", "level"),
    [
        ("-k*x^2", 1, 0),
        ("k*x*(1 - x)", 1e-30, 1),
        ("k*x*(1 - x)", 1e12, 1),
        ("k*x*log(2/x)", 1, 2),
        ("k*(0.9999 - x/(1e-4 + x))", 3, 0.9999),
        ("k*((t > 1e6) - x)", 0, 1),
        ("k*(1 - exp(-t/1e9) - x)", 0, 1),
    ],
)
def test_hard_ways_to_rest(rate, start, level):
    assert steady({"x": rate}, {"x": start}, k=2)[0] == pytest.approx(level, rel=1e-8)


def test_sensitivities_settle_though_the_states_start_at_rest():
    slopes = steady({"x": "k*(a - x)"}, {"x": "b"}, k=1e-7, a=1, b=1)[1]
    assert (slopes["a"], slopes["b"]) == pytest.approx((1, 0), abs=1e-8)


@pytest.mark.parametrize(
    "rates",
    [{"x": "k", "v": 0}, {"x": "k*v", "v": "-x"}, {"x": "k*(sin(t) - x)", "v": 0}],
)
def test_what_never_rests_has_no_steady_state(rates):
    assert np.isnan(steady(rates, {"x": 1, "v": 0}, k=1e-9 if rates["x"] == "k" else 1)[0])
    assert list(failures.take()) == ["the ODE reached no steady state"]


@pytest.fixture
def solves(monkeypatch):
    """Grows by one for each integration."""
    started, original = [], ode_model.Trajectory
    monkeypatch.setattr(ode_model, "Trajectory", lambda *a: started.append(1) or original(*a))
    return started


def test_a_shared_pre_equilibration_is_solved_once_and_leaves_no_trace(solves):
    rest = system({"x": "a - k*x"}, {"x": 0}).equilibrium("ak", 1)
    later = [system({"x": f"{dose} - k*x"}, {"x": "x"}, earlier=rest) for dose in range(3)]
    models = [one.model([(read("s*x"), np.array([1.0]))], "aks") for one in later]
    saved = pickle.dumps(models)
    batch = np.array([at(models[0], {"a": 2, "k": k, "s": 1}) for k in np.arange(1, 11)])
    found = [model.simulate(batch)[:, 0] for model in models]
    assert len(solves) == 10 * (1 + 3)
    assert found[2] == pytest.approx(2 / np.arange(1, 11))

    models[1].sensitivities(batch[4])
    models[1].sharpened().simulate(batch[4])
    assert models[1].simulate(batch[4]) == pickle.loads(saved)[1].simulate(batch[4]) == found[1][4]
    assert len(pickle.dumps(models)) == len(saved)


def test_a_scale_factor_and_a_second_group_of_outputs_need_no_new_solve(solves):
    groups = [[(read("s*x"), np.array([1.0]))], [(read("x + b"), np.array([2.0]))]]
    first, second = system({"x": "-k*x"}, {"x": 1}).models(groups, "ksb")
    assert (first.readout, second.readout) == (("s",), ("b",))
    found = [first.simulate(np.array([1.0, s]))[0] for s in (1, 2)]
    found.append(second.simulate(np.array([1.0, 5]))[0])
    assert found == pytest.approx([np.exp(-1), 2 * np.exp(-1), np.exp(-2) + 5])
    assert len(solves) == 1


def test_only_what_reaches_a_conditions_outputs_is_solved():
    rates = {"drug": "-a*drug", "bound": "b*drug*x", "x": "-k*x - b*drug*x", "waste": "c*x"}
    untreated = system(rates, dict.fromkeys(rates, 0) | {"x": 1})
    model = untreated.model([(read("x + bound"), np.array([1.0]))], "abck")
    assert (model.ivp.states, model.ivp.parameters) == (("x",), ("k",))
    slopes = model.sensitivities(np.ones(4))[1][0]
    expected = {"k": -np.exp(-1), "a": 0, "b": 0, "c": 0}
    assert dict(zip(model.parameters, slopes, strict=True)) == pytest.approx(expected)


def test_a_model_without_states():
    times = np.array([0, 2, np.inf])
    model = System({}, {}).model([(read("3*exp(-k*t)"), times)], "k")
    outputs, slopes = model.sensitivities(np.array([0.5]))
    assert outputs == pytest.approx([3, 3 / np.e, 0])
    assert slopes[:, 0] == pytest.approx([0, -6 / np.e, 0])


@given(st.integers(0, 1000), st.integers(2, 60))
def test_a_random_sparse_network_against_the_matrix_exponential(seed, n):
    rng = np.random.default_rng(seed)
    flows = (rng.random((n, n)) < 3 / n) * 10 ** rng.uniform(-2, 3, (n, n))
    matrix, start = flows - np.diag(flows.sum(axis=0)), rng.random(n)
    names = [f"x{i}" for i in range(n)]
    states = ca.vertcat(*map(symbol, names))
    rates = ca.vertsplit(ca.densify(symbol("k") * ca.mtimes(ca.sparsify(ca.SX(matrix)), states)))
    network = System(
        dict(zip(names, rates, strict=True)), dict(zip(names, map(ca.SX, start), strict=True))
    )
    model = network.model([(symbol(name), np.array([2.0])) for name in names], "k")
    outputs, slopes = model.sensitivities(np.ones(len(model.parameters)))
    exact = expm(2 * matrix) @ start
    assert outputs == pytest.approx(exact, abs=1e-8)
    assert slopes.sum(axis=1) == pytest.approx(2 * matrix @ exact, abs=1e-6)
