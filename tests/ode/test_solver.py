"""The solver against closed forms and SciPy, whose derivatives come from a complex step."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import gammainc

from identiflow.errors import InputError
from identiflow.models import failures

T = np.linspace(0, 10, 21)


def after(t, start):
    return np.where(t > np.real(start), t - start, 0)


@pytest.mark.parametrize("sharp", [False, True])
@given(first=st.integers(-12, 12), second=st.integers(-12, 12), clock=st.integers(-6, 8))
def test_the_stated_accuracy_holds_in_any_units(solver, agrees, sharp, first, second, clock):
    t = T * 10.0**clock
    values = {"dose": 10.0**first, "ka": 3 / 10.0**clock, "ke": 0.4 / 10.0**clock}
    values["f"] = 10.0 ** (second - first)
    equations = {"gut": "-ka*gut", "c": "f*ka*gut - ke*c"}
    solve = solver(equations, {"gut": "dose", "c": 0}, "c", values, t, sharp)

    def bateman(dose, ka, ke, f):
        return f * dose * ka / (ka - ke) * (np.exp(-ke * t) - np.exp(-ka * t))

    agrees(solve, bateman, values)


@pytest.mark.parametrize("sharp", [False, True])
def test_a_fast_tiny_state_beside_a_slow_huge_one(solver, agrees, sharp):
    t = np.array([3.0, 10.0])
    equations = {"big": "-0.01*big", "x": "w*v + 1e-9*w", "v": "-w*x"}
    solve = solver(equations, {"big": 1e9, "x": 0, "v": 0}, "x", {"w": 5.0}, t, sharp)
    agrees(solve, lambda w: 1e-9 * np.sin(w * t), {"w": 5.0})


@pytest.mark.parametrize("sharp", [False, True])
def test_growth_from_a_seed_and_decay_on_a_log_scale(solver, agrees, sharp):
    values = {"r": 3.0, "K": 1e10, "x0": 1.0}
    solve = solver({"x": "r*x*(1 - x/K)"}, {"x": "x0"}, "x", values, T, sharp)
    agrees(solve, lambda r, K, x0: K / (1 + (K / x0 - 1) * np.exp(-r * T)), values)
    t = np.array([10.0])
    solve = solver({"x": "-k*x"}, {"x": 1}, "log(x)", {"k": 2.0}, t, sharp)
    agrees(solve, lambda k: -k * t, {"k": 2.0})


@pytest.mark.parametrize("rate", [1e2, 1e5, 1e9])
@pytest.mark.parametrize("sharp", [False, True])
def test_a_stiff_state_follows_its_forcing(solver, agrees, rate, sharp):
    values = {"w": 2.0}
    solve = solver({"x": f"{rate}*(sin(w*t) - x) + w*cos(w*t)"}, {"x": 1}, "x", values, T, sharp)
    agrees(solve, lambda w: np.sin(w * T) + np.exp(-rate * T), values)


@pytest.mark.parametrize("rate", [1, 1e6])
@pytest.mark.parametrize("sharp", [False, True])
def test_crowded_times_are_interpolated_as_accurately(solver, agrees, rate, sharp):
    t, values = np.linspace(0, 10, 4001), {"w": 2.0, "on": 3.3333}
    equations = {"x": f"{rate}*(sin(w*t) - x) + w*cos(w*t)", "z": "t > on"}
    solve = solver(equations, {"x": 1, "z": 0}, "x + z", values, t, sharp)
    agrees(solve, lambda w, on: np.sin(w * t) + np.exp(-rate * t) + after(t, on), values)


@given(st.integers(1, 99), st.integers(-4, 4), st.sampled_from(["<", "<="]))
def test_a_switch_on_or_within_rounding_of_a_requested_time(solver, index, nudge, sign):
    t = np.arange(101) * 0.1
    off = t[index] + nudge * np.spacing(t[index])
    solve = solver({"x": f"k*(t {sign} off)"}, {"x": 0}, "x", {"k": 1.0, "off": off}, t, False)
    assert solve()[0] == pytest.approx(np.minimum(t, off), abs=1e-11)


def test_a_long_chain_that_starts_empty(solver):
    equations = {"x0": "-k*x0"} | {f"x{i}": f"k*(x{i - 1} - x{i})" for i in range(1, 40)}
    initial = dict.fromkeys([*equations, "end"], 0) | {"x0": 1}
    solve = solver(equations | {"end": "k*x39"}, initial, "end", {"k": 6.0}, T)
    assert solve()[0] == pytest.approx(gammainc(40, 6 * T), abs=1e-11)


def test_robertson_matches_the_published_values(solver):
    equations = {"x": "-a*x + b*v*z", "v": "a*x - b*v*z - c*v^2", "z": "c*v^2"}
    values = {"a": 0.04, "b": 1e4, "c": 3e7}
    solve = solver(equations, {"x": 1, "v": 0, "z": 0}, "x", values, [1e11])
    # Mazzia and Magherini 2008, Test Set for Initial Value Problem Solvers
    assert solve()[0] == pytest.approx([0.2083340149701255e-7], rel=1e-8)


def test_the_oregonator_matches_the_published_values(solver):
    equations = {"x": "s*(v + x*(1 - q*x - v))", "v": "(z - (1 + x)*v)/s", "z": "w*(x - z)"}
    values = {"s": 77.27, "q": 8.375e-6, "w": 0.161}
    solve = solver(equations, {"x": 1, "v": 2, "z": 3}, "v", values, [360, 3600], sharp=False)
    assert solve()[0][0] == pytest.approx(1228.178521549917, rel=1e-7)


def test_a_hill_function_of_a_state_that_starts_at_zero(solver, agrees):
    values = {"n": 0.7, "K": 2.0, "k": 0.5}
    solve = solver({"x": "k", "z": "(x/K)^n"}, {"x": 0, "z": 0}, "z", values, T[1:])
    agrees(solve, lambda n, K, k: (k / K) ** n * T[1:] ** (n + 1) / (n + 1), values)


def test_a_hill_function_of_a_state_that_stays_at_zero_or_decays_to_it(solver):
    values = {"n": 0.5, "k": 1e4, "x0": 1.0}
    solve = solver({"x": "-k*x", "z": "x^n"}, {"x": "x0", "z": 0}, "z", values, T[1:], False)
    assert solve()[0] == pytest.approx(2e-4, rel=1e-6)
    outputs, slopes = solve(x0=0)
    assert not outputs.any() and not slopes["n"].any()


def test_a_nonlinear_model_against_scipy(solver, agrees):
    values = {"a": 1.5, "b": 1.0, "c": 3.0, "x0": 2.0}
    equations = {"x": "a*x - b*x*z + 0.1*tan(0.1*t)", "z": "x*z - c*z"}

    def scipy(a, b, c, x0):
        def rates(t, u):
            return [a * u[0] - b * u[0] * u[1] + 0.1 * np.tan(0.1 * t), u[0] * u[1] - c * u[1]]

        found = solve_ivp(rates, (0, 10), [x0 + 0j, 1], "DOP853", T, rtol=1e-13, atol=1e-13)
        return found.y[0] / c

    agrees(solver(equations, {"x": "x0", "z": 1}, "x/c", values, T), scipy, values)


@pytest.mark.parametrize(
    "pulse",
    [
        "if(on <= t < on + length, 1, 0)",
        "step(t - on) - step(t - on - length)",
        "piecewise(0, t < on, 1, t < on + length, 0)",
        "(t > on and t < on + length)",
    ],
)
@pytest.mark.parametrize("length", [1e-3, 3.1])
def test_a_pulse_is_never_missed_and_its_times_have_sensitivities(solver, agrees, pulse, length):
    values = {"on": 2.2, "length": length, "k": 0.7}

    def exact(on, length, k):
        return (np.exp(-k * after(T, on + length)) - np.exp(-k * after(T, on))) / k

    agrees(solver({"x": f"{pulse} - k*x"}, {"x": 0}, "x", values, T), exact, values)


@pytest.mark.parametrize(
    "pulse",
    [
        "exp(-((t - on)/w)^2)/sqrt(pi)/w",
        "exp(-((mod(t, 1000) - on)/w)^2)/sqrt(pi)/w + 0*(t < on)",
        "(tanh((t - on)/w + 1) - tanh((t - on)/w - 1))/4/w",
        "(1/(1 + exp((t - on)/w - 9)) - 1/(1 + exp((t - on)/w + 9)))/18/w",
    ],
)
def test_a_smooth_pulse_is_never_missed(solver, pulse):
    solve = solver({"x": f"a*({pulse})"}, {"x": 1}, "x", {"a": 2, "on": 40, "w": 0.2}, [100], False)
    for on in np.linspace(20, 90, 15):
        outputs, slopes = solve(on=on)
        assert (outputs[0], slopes["a"][0]) == pytest.approx((3, 1), rel=1e-6)


@pytest.mark.parametrize("k", [1.0, 4.0, 30.0])
@pytest.mark.parametrize("rate", ["if(t < 10, -k, 1.5*k)", "k*(t/5 - 1.75)"])
def test_what_decays_out_of_sight_can_grow_again(solver, agrees, rate, k):
    equations = {"x": f"{rate}*x + 3*(z - x)", "z": f"{rate}*z + x - z"}
    solve = solver(equations, {"x": 1, "z": 1}, "x + z", {"k": k}, [20], False)
    agrees(solve, lambda k: np.array([2 * np.exp(5 * k)]), {"k": k})


def test_a_washout_can_be_fitted_on_a_log_scale(solver, agrees):
    t, values = np.array([1.0, 30, 100]), {"ka": 1.0, "k": 50.0}
    equations = {"gut": "-ka*gut", "x": "ka*gut - k*x"}
    solve = solver(equations, {"gut": 1, "x": 0}, "log(x)", values, t, False)
    agrees(solve, lambda ka, k: np.log(ka / (k - ka) * (np.exp(-ka * t) - np.exp(-k * t))), values)
    assert all(np.isfinite(solve(ka=ka)[0]).all() for ka in np.linspace(2, 20, 10))


@pytest.mark.parametrize("power", [1 / 2, 2 / 3])
def test_a_tank_that_runs_dry(solver, agrees, power):
    solve = solver({"x": f"-c*x^{power}"}, {"x": 1}, "x", {"c": 1.0}, T + 0.01, False)

    def exact(c):
        return (after(-(1 - power) * c * (T + 0.01), -1) + 0j) ** (1 / (1 - power))

    for c in np.linspace(0.5, 2, 12):
        agrees(solve, exact, {"c": c})


@pytest.mark.parametrize("onset", [0, 2.5])
@pytest.mark.parametrize("shape", ["u*exp(-u)", "2*(exp(-u) - exp(-2*u))", "u*log(2)^2*0.5^u"])
def test_a_brief_pulse_that_rises_from_zero_is_never_missed(solver, shape, onset):
    """Each shape has an area of 1, and is over long before a step's first node."""
    rate = f"1 - x + if(u > 0, {shape}, 0)/tau" if onset else f"1 - x + {shape}/tau"
    clock = {"expressions": {"u": f"(t - {onset})/tau"}}
    solve = solver({"x": rate}, {"x": 1}, "x", {"tau": 1e-7}, [5.0], False, **clock)
    assert solve()[0] == pytest.approx(1 + np.exp(onset - 5), rel=1e-6)


def test_a_fast_ramp_at_a_late_time_is_not_held_up_by_the_rounding_of_the_time(solver):
    ramp = "if(t < 1e4, 0, if(t < 1e4 + 0.01, 1 + sin(100*pi*(t - 1e4 - 0.005)), 2))"
    chain = {"x": f"k*{ramp}", "v": "x", "w": "v"}
    solve = solver(chain, dict.fromkeys(chain, 0), "w", {"k": 1.0}, [1e4 + 1])
    # Three integrals of 1 - cos(wt) over the ramp, and then of 2.
    w, ramped, rest = 100 * np.pi, 0.01, 0.99
    x, v, third = ramped, ramped**2 / 2 - 2 / w**2, ramped**3 / 6 - ramped / w**2
    assert solve()[0] == pytest.approx(third + v * rest + x * rest**2 / 2 + rest**3 / 3, rel=1e-9)


@pytest.mark.parametrize(("output", "kind"), [("1/0", "infinite"), ("log(-1)", "undefined")])
def test_an_output_that_can_never_be_computed_is_named(solver, output, kind):
    with pytest.raises(InputError, match=f"output y is {kind}"):
        solver({"x": "-k*x"}, {"x": 1}, output, {"k": 1.0}, T)


def test_a_switch_that_chatters_is_named(solver):
    solve = solver({"x": "1 - k*(x > 0)"}, {"x": 1}, "x", {"k": 0.5}, T, False)
    assert np.isnan(solve(k=2)[0]).all()
    assert ["back and forth" in reason for reason in failures.take()] == [True]


def test_switches_that_coincide_keep_their_own_sensitivities(solver, agrees):
    values = {"a": 3.3, "b": 3.3}
    solve = solver({"x": "step(t - a) + 5*step(t - b)"}, {"x": 0}, "x", values, T)
    agrees(solve, lambda a, b: after(T, a) + 5 * after(T, b), values)


def test_periodic_dosing(solver):
    values = {"period": 1.31, "length": 0.013}
    solve = solver({"x": "mod(t, period) < length"}, {"x": 0}, "x", values, T[1:])
    outputs, slopes = solve()
    doses = T[1:] // 1.31 + 1
    assert outputs == pytest.approx(0.013 * doses, abs=1e-10)
    assert slopes["length"] == pytest.approx(doses)
    assert slopes["period"] == pytest.approx(0, abs=1e-10)


def test_a_threshold_in_a_state(solver, agrees):
    values = {"k": 0.3, "level": 2.0, "slow": 0.05}
    solve = solver({"x": "if(x < level, k*x, slow)"}, {"x": 1}, "x", values, T)

    def exact(k, level, slow):
        reached = np.log(level) / k
        return np.where(reached.real > T, np.exp(k * T), level + slow * (T - reached))

    agrees(solve, exact, values)


def test_the_root_of_a_square(solver, agrees):
    solve = solver({"x": "sqrt(k^2)"}, {"x": 0}, "sqrt((x - 3.1)^2)", {"k": -0.5}, T)
    agrees(solve, lambda k: (-k * T - 3.1) * np.sign(-k.real * T - 3.1), {"k": -0.5})


def test_kinks(solver, agrees):
    values = {"a": 4.2, "b": 0.9}
    solve = solver(
        {"x": "max(0, a - b*t)", "z": "abs(t - a)"}, {"x": 0, "z": 0}, "x + z", values, T
    )

    def exact(a, b):
        return 2 * a * T - (b + 1) * T**2 / 2 + b * after(T, a / b) ** 2 / 2 + after(T, a) ** 2

    agrees(solve, exact, values)


def test_a_branch_that_is_not_taken_may_be_undefined(solver, agrees):
    solve = solver({"x": "if(t < a, (a - t)^2.5, 0)"}, {"x": 0}, "x", {"a": 4.2}, T)
    agrees(solve, lambda a: (a**3.5 - (after(-T, -a) + 0j) ** 3.5) / 3.5, {"a": 4.2})


@pytest.mark.parametrize(
    ("interpolation", "inflow"), [("linear", [1, 2.5, 4, 5, 9]), ("step", [1, 2, 4, 5, 9])]
)
def test_an_input_table_is_held_beyond_its_ends(solver, interpolation, inflow):
    table = {"times": [1, 2, 3], "values": [1, 2, 1], "interpolation": interpolation}
    times = [1, 2, 3, 4, 8]
    solve = solver({"x": "k*u"}, {"x": 0}, "x + u", {"k": 1.0}, times, inputs={"u": table})
    outputs, slopes = solve()
    assert slopes["k"] == pytest.approx(inflow)
    assert outputs - inflow == pytest.approx([1, 2, 1, 1, 1])


@pytest.mark.parametrize(
    ("equations", "bad", "reason"),
    [
        ({"x": "k*x^2", "v": 0}, 1.0, "infinite or undefined"),
        ({"x": "sqrt(1 - k*t)", "v": 0}, 1.0, "infinite or undefined"),
        ({"x": "k*v", "v": "-k*x"}, 1e9, "ran out of steps"),
        ({"x": "-k*sign(x)", "v": 0}, 1.0, "ran out of steps"),
        ({"x": "-k*x", "v": 0}, np.nan, "infinite or undefined"),
    ],
)
def test_a_hopeless_point_gives_nan_silently_and_is_counted(solver, capfd, equations, bad, reason):
    solve = solver(equations, {"x": 1, "v": 0}, "x", {"k": 0.01}, T, sharp=False)
    first = solve()[0]
    outputs, slopes = solve(k=bad)
    assert np.isnan(outputs).all() and np.isnan(slopes["k"]).all()
    assert [reason in key for key in failures.take().elements()] == [True]
    assert (solve()[0] == first).all()
    assert capfd.readouterr() == ("", "")


def test_a_pickled_model_needs_no_symbolic_library(study):
    model = {"equations": {"x": "-k*x"}, "initial": {"x": 1}, "outputs": {"y": "x"}}
    problem = study(model, parameters={"k": 1}, data={"times": [1]}).problems["data"]
    script = (
        "import pickle, sys; problem = pickle.load(sys.stdin.buffer);"
        "assert 'numba' not in sys.modules; print(problem.simulate()[0]);"
        "assert not {'casadi', 'sympy', 'pandas'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(problem))
    assert float(printed) == pytest.approx(np.exp(-1))
