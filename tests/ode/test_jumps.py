"""Doses and events against closed forms, whose derivatives come from a complex step."""

import casadi as ca
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from identiflow.errors import InputError
from identiflow.models import failures
from identiflow.models.ode.jumps import Change, Event
from identiflow.models.ode.settings import OdeSettings
from identiflow.models.ode.system import TIME, System, symbol

T = np.linspace(0.05, 10, 21)
DECAY = {"equations": {"x": "-k*x"}, "initial": {"x": 0}, "outputs": {"y": "x"}}
x, z, k, a, b = map(symbol, "xzkab")


def since(time):
    """1 from that time on, and how long ago it was."""
    passed = np.real(time) <= T
    return passed, np.where(passed, T - time, 0)


def decayed(time, k):
    passed, age = since(time)
    return passed * np.exp(-k * age)


@pytest.mark.parametrize("sharp", [False, True])
def test_repeated_oral_doses_with_a_lag(solver, agrees, sharp):
    values = {"ka": 2.0, "k": 0.3, "F": 0.8, "lag": 0.37, "gap": 1.7}
    doses = [{"state": "gut", "amount": "100*F", "time": "lag", "every": "gap", "count": 5}]
    equations = {"gut": "-ka*gut", "c": "ka*gut - k*c"}
    solve = solver(equations, {"gut": 0, "c": 0}, "c", values, T, sharp, doses=doses)

    def exact(ka, k, F, lag, gap):
        times = [lag + i * gap for i in range(5)]
        return sum(100 * F * ka / (ka - k) * (decayed(t, k) - decayed(t, ka)) for t in times)

    agrees(solve, exact, values)


def test_infusions_that_overlap(solver, agrees):
    values = {"k": 0.4, "long": 3.3, "dose": 5.0}
    doses = [{"state": "x", "amount": "dose", "duration": "long", "every": 2, "count": 2}]
    solve = solver({"x": "-k*x"}, {"x": 0}, "x", values, T, doses=doses)

    def exact(k, long, dose):
        left = [np.exp(-k * since(t + long)[1]) - np.exp(-k * since(t)[1]) for t in (0, 2)]
        return dose / long / k * sum(left)

    agrees(solve, exact, values)


@given(st.integers(1, 40), st.sampled_from([0.1, 0.3, 0.7, 1 / 3]))
def test_a_sample_at_the_time_of_a_dose_sees_it_despite_rounding(solver, count, every):
    times = [float(f"{i * every:.14g}") for i in range(count)]
    doses = [{"state": "x", "amount": "k", "every": every, "count": 50}]
    solve = solver({"x": 0}, {"x": 0}, "x", {"k": 1.0}, times, False, doses=doses)
    assert solve()[0].tolist() == list(range(1, count + 1))


def test_doses_and_switches_that_coincide_keep_their_own_sensitivities(solver, agrees):
    values = {"k": 0.5, "a": 3.0, "b": 3.0, "c": 3.0, "d": 3.0}
    doses = [{"state": "x", "amount": 1, "time": "a"}, {"state": "x", "amount": 2, "time": "b"}]
    events = [{"when": "t >= d", "set": {"x": "x + 4"}}]
    solve = solver({"x": "(t >= c) - k*x"}, {"x": 0}, "x", values, T, doses=doses, events=events)

    def exact(k, a, b, c, d):
        fed = (1 - np.exp(-k * since(c)[1])) / k
        return decayed(a, k) + 2 * decayed(b, k) + fed + 4 * decayed(d, k)

    agrees(solve, exact, values)


@pytest.mark.parametrize("sharp", [False, True])
def test_a_cell_that_divides_at_a_threshold(solver, agrees, sharp):
    values = {"k": 0.9, "size": 2.5, "share": 0.4}
    events = [{"when": "x > size", "set": {"x": "share*x"}}]
    solve = solver({"x": "k*x"}, {"x": 1}, "x", values, T, sharp, events=events)

    def exact(k, size, share):
        divisions = np.maximum(np.ceil(np.real((k * T - np.log(size)) / -np.log(share))), 0)
        return np.exp(k * T) * share**divisions

    agrees(solve, lambda k, share: exact(k, 2.5, share), {"k": 0.9, "share": 0.4})
    # Exponential growth is the same whenever it is divided.
    assert solve()[1]["size"] == pytest.approx(0, abs=solve.accuracy)


def test_a_bouncing_ball(solver, agrees):
    values = {"g": 2.0, "e": 0.9, "h": 3.0}
    events = [{"when": "x < 0", "set": {"v": "-e*v"}}]
    solve = solver({"x": "v", "v": "-g"}, {"x": "h", "v": 0}, "x", values, T, events=events)

    def exact(g, e, h):
        height, landing = h - g * T**2 / 2, np.sqrt(2 * h / g)
        speed = g * landing
        while landing.real < T[-1]:
            speed, (passed, age) = e * speed, since(landing)
            height = np.where(passed, speed * age - g * age**2 / 2, height)
            landing = landing + 2 * speed / g
        return height

    agrees(solve, exact, values)


def test_thousands_of_events_are_followed_and_endless_ones_are_named(solver):
    reset = [{"when": "x > 1", "set": {"x": 0, "n": "n + 1"}}]
    equations, start = {"x": "k*(2 - x)", "n": 0}, {"x": 0, "n": 0}
    solve = solver(equations, start, "n", {"k": 1.0}, [2000.0], False, events=reset)
    assert solve()[0] == 2000 // np.log(2)

    model = System({"x": k}, {"x": ca.SX(0)}, events=[Event(x > 1, {"x": ca.SX(0)})])
    assert np.isnan(model.model([(x, T)], ()).coarsened().simulate(np.array([1e6]))).all()
    assert list(failures.take()) == ["the ODE's events fire more than 1,000 times"]


@pytest.mark.parametrize("margin", [1e-2, 1e-4, 1e-6, -1e-6])
def test_a_peak_that_barely_passes_a_threshold_is_not_missed(solver, margin):
    equations = {"g": "-k*g", "c": "k*(g - c)", "alarms": 0}
    events = [{"when": f"c > {(1 - margin) / np.e!r}", "set": {"alarms": "alarms + 1"}}]
    initial = {"g": 1, "c": 0, "alarms": 0}
    solve = solver(equations, initial, "alarms", {"k": 1.0}, [10], False, events=events)
    for rate in np.linspace(0.5, 3, 25):
        assert solve(k=rate)[0] == [margin > 0]


@pytest.mark.parametrize("speed", [1e-4, 1e-8])
def test_a_state_that_creeps_over_a_threshold(solver, speed):
    events = [{"when": f"x > 1 + {speed}", "set": {"z": "t"}}]
    solve = solver({"x": f"k*{speed}", "z": 0}, {"x": 1, "z": 0}, "z", {"k": 1}, [9], events=events)
    for rate in np.linspace(0.5, 3, 12):
        assert solve(k=rate)[0] == pytest.approx(1 / rate, rel=1e-14 / speed)


@pytest.mark.parametrize("phase", ["k*t", "x"])
def test_a_periodic_condition_fires_each_time_though_the_states_are_smooth(solver, phase):
    events = [{"when": f"sin({phase}) > 0.99", "set": {"n": "n + 1"}}]
    equations, initial = {"n": 0, "x": "k"}, {"n": 0, "x": 0}
    solve = solver(equations, initial, "n", {"k": 1.0}, [100], False, events=events)
    for rate in np.linspace(0.5, 6, 23):
        assert solve(k=rate)[0] == [(100 * rate - np.arcsin(0.99)) // (2 * np.pi) + 1]


def test_a_brief_pulse_after_an_event_is_not_missed(solver):
    equations = {"x": "1 - x + on*(t - last)*exp(-(t - last)/tau)/tau^2", "on": 0, "last": 0}
    begin = [{"when": "t >= 2", "set": {"on": 1, "last": "t"}}]
    start = {"x": 1, "on": 0, "last": 0}
    solve = solver(equations, start, "x", {"tau": 1e-7}, [5.0], False, events=begin)
    assert solve()[0] == pytest.approx(1 + np.exp(-3), rel=1e-6)


def test_a_dose_sets_off_a_cascade_that_shares_its_time(solver, agrees):
    values = {"k": 0.3, "lag": 2.2}
    doses = [{"state": "x", "amount": 5, "time": "lag"}]
    events = [{"when": "z > 1", "set": {"z": "z*t"}}, {"when": "x > 4", "set": {"z": "x", "x": 0}}]
    equations, initial = {"x": "-x", "z": "-k*z"}, {"x": 0, "z": 0}
    solve = solver(equations, initial, "z + x", values, T, doses=doses, events=events)
    agrees(solve, lambda k, lag: 5 * lag * decayed(lag, k), values)


@pytest.mark.parametrize(
    ("when", "expected"),
    [("t >= 0", [7, 7, 7]), ("t >= 1", [1, 7, 7]), ("t > 1", [1, 1, 7]), ("t >= 2", [1, 1, 7]),
     ("x > 0", [1, 1, 1])],
)  # fmt: skip
def test_an_event_at_the_start_or_at_a_sample(solver, when, expected):
    events = [{"when": when, "set": {"x": "k"}}]
    solve = solver({"x": 0}, {"x": 1}, "x", {"k": 7.0}, [0, 1, 2], events=events)
    assert solve()[0].tolist() == expected


@pytest.mark.parametrize(
    ("jumps", "reason"),
    [
        ({"doses": [{"state": "x", "amount": 1, "time": "k + 1"}]}, "before the start"),
        ({"events": [{"when": "x > 1", "set": {"x": "log(k)"}}]}, "infinite or undefined"),
        (
            {
                "events": [
                    {"when": "x*k < -2", "set": {"x": -1}},
                    {"when": "x < 0", "set": {"x": 3}},
                ]
            },
            "without end",
        ),
    ],
)
def test_a_hopeless_jump_gives_nan_and_is_counted(solver, jumps, reason):
    solve = solver({"x": 1}, {"x": 0}, "x", {"k": 1.0}, T, False, **jumps)
    assert np.isnan(solve(k=-2.0)[0]).all()
    assert [reason in key for key in failures.take()] == [True]


def from_symbols(system, output, names, times=T):
    model = system.model([(output, np.array(times, dtype=float))], names).sharpened()

    def solve(**values):
        outputs, slopes = model.sensitivities(np.array([values[n] for n in model.parameters]))
        return outputs, dict(zip(model.parameters, slopes.T, strict=True))

    solve.accuracy = model.accuracy
    return solve


def test_a_delayed_event_with_values_from_both_of_its_times(agrees):
    event = Event(x > a, {"z": symbol("then") + x}, {"then": x * TIME}, delay=b * x)
    system = System({"x": k, "z": -z}, {"x": ca.SX(0), "z": ca.SX(0)}, events=[event])
    values = {"k": 0.7, "a": 1.5, "b": 0.8}

    def exact(k, a, b):
        return (a * a / k + k * (a / k + a * b)) * decayed(a / k + a * b, 1)

    agrees(from_symbols(system, z, values), exact, values)


@pytest.mark.parametrize(("persistent", "expected"), [(True, [0, 1, 3]), (False, [0, 0, 0])])
def test_executions_wait_side_by_side_unless_they_lapse(persistent, expected):
    pulse = TIME - ca.floor(TIME) > 0.5
    event = Event(pulse, {"x": x + 1}, delay=ca.SX(3), persistent=persistent)
    system = System({"x": ca.SX(0)}, {"x": ca.SX(0)}, events=[event])
    assert from_symbols(system, x, [], [3, 4, 6])()[0].tolist() == expected


def test_changes_go_first_and_then_events_by_priority():
    def appending(digit, priority):
        return Event(TIME >= 1, {"x": 10 * x + digit}, priority=priority)

    events = [appending(4, ca.SX(1)), appending(3, x / 4), appending(2, ca.SX(2))]
    system = System(
        {"x": ca.SX(0)}, {"x": ca.SX(0)}, changes=[Change(1, {"x": x + 1})], events=events
    )
    assert from_symbols(system, x, [], [1])()[0] == [1234]


def test_an_event_of_the_pre_equilibration_does_not_fire_again():
    event = Event(x >= 0.5, {"z": z + k}, initial_value=False)
    rates = {"x": 1 - x, "z": ca.SX(0)}
    rest = System(rates, dict.fromkeys(rates, ca.SX(0)), events=[event]).equilibrium(["k"], 1)
    system = System(rates, {"x": x, "z": z}, earlier=rest, events=[event])
    outputs, slopes = from_symbols(system, z, ["k"], [0, 1])(k=3.0)
    assert outputs.tolist() == [3, 3] and slopes["k"].tolist() == [1, 1]


def test_each_condition_has_its_doses_from_a_list_or_a_table(study, tmp_path):
    table = tmp_path / "doses.csv"
    table.write_text(
        "Time (h);AMT;condition;every;count;duration\n"
        "0;1,5;low;;;\n0,5;2*k;high;1;2;\n1;4;high;;;4\n2;1;low;;;\n2;1;high;;;\n"
    )
    model = DECAY | {"equations": {"x": 0}}
    model["doses"] = {"file": table, "state": "x", "lag": 0.25, "fraction": "F"}
    conditions = {
        "low": {},
        "high": {},
        "placebo": {"doses": []},
        "other": {"doses": [{"state": "x", "amount": 9}]},
    }
    found = study(
        model, parameters={"k": 3, "F": 0.5}, conditions=conditions, data={"times": [1, 3]}
    )
    expected = [0.75, 1.25, 3, 6 + 0.875 + 0.5, 0, 0, 9, 9]
    assert found.problems["data"].simulate() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("jumps", "message"),
    [
        ({"doses": [{"state": "X", "amount": 1}]}, "dose 1: there is no state 'X'"),
        ({"doses": [{"state": "x", "amount": "x"}]}, "write that as an event"),
        ({"doses": [{"state": "x", "amount": 1, "time": -1}]}, "is -1, but must be at least 0"),
        ({"doses": [{"state": "x", "amount": 1, "duration": -1}]}, "duration of dose 1"),
        ({"doses": [{"state": "x", "amount": 1, "every": 0, "count": 2}]}, "interval .* is 0"),
        ({"doses": [{"state": "x", "amount": 1, "every": 1, "count": 6000}] * 2}, "limit"),
        ({"events": [{"when": "t > 1", "set": {"k": 1}}]}, "add the equation `k: 0`"),
        ({"events": [{"when": "t == 1", "set": {"x": 1}}]}, "use >= or <="),
        ({"events": [{"when": "x - 1", "set": {"x": 1}}]}, "must be a comparison"),
    ],
)
def test_a_fault_in_a_jump_is_named(study, jumps, message):
    with pytest.raises(InputError, match=message):
        study(DECAY | jumps, parameters={"k": 1}, data={"times": [1]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,amount,ss\n0,1,1\n", "no use for the column 'ss'"),
        ("time,amount,state,rate\n0,1,x,-2\n", "to estimate a rate"),
        ("time,amount,state,ii,addl\n0,1,x,1,1.5\n", "cannot be 1.5"),
        ("time (h),amount,state,rate (mg/min)\n0,1,x,2\n", "times in h and in min"),
        ("time,state\n0,x\n", "needs the column 'amount'"),
        ("time,amount\n0,1\n", "line 2: the dose has no state"),
        ("time,amount,state\n0,1,x\n1,,x\n", "line 3: the dose has no amount"),
        ("time,amount,state,every\n0,1,x,2\n", "line 2: with `every`"),
        ("time,amount,state,condition\n0,1,x,a\n", "no condition 'a'"),
        ("time,amount,state,id\n0,1,x,a\n1,1,x,\n", "line 3: the dose has no subject"),
        ("time,amount,state,id\n0,1,x,a\n0,1,x,b\n", "name their column as `curve`"),
        ("time,amount,state\n2020-03-01,1,x\n", "'2020-03-01' is not a number"),
        ("hours,amount,state,duration_min\n0,1,x,30\n", "times in h and in min"),
    ],
)
def test_a_fault_in_a_table_of_doses_is_named(study, tmp_path, text, message):
    (tmp_path / "doses.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        study(DECAY | {"doses": tmp_path / "doses.csv"}, parameters={"k": 1}, data={"times": [1]})


@pytest.mark.parametrize(("times", "noted"), [([0, 1, 12], True), ([0, 1, 11.99], False)])
def test_a_sample_that_may_be_a_trough_is_pointed_out(study, times, noted):
    doses = [{"state": "x", "amount": 1, "every": 12, "count": 2}]
    found = study(DECAY | {"doses": doses}, parameters={"k": 1}, data={"times": times})
    assert any("share the time 12" in note for note in found.notes) == noted


def test_dose_records_as_nonmem_has_them(study, tmp_path):
    (doses := tmp_path / "doses.csv").write_text(
        "ID,TIME,AMT,RATE,II,ADDL\n7.0,0,4,2,3,1\n7.0,6,1,0,0,0\n7.0,8,2,.,.,.\n8.0,0,0,0,0,0\n"
    )
    rows = [f"{name},{time},1" for name in ("007", "008") for time in (1, 2.5, 4, 7, 9)]
    (data := tmp_path / "data.csv").write_text("\n".join(["id,time,y", *rows]))
    model = DECAY | {"doses": {"file": doses, "state": "x"}}
    given = {"parameters": {"k": 1}, "data": {"file": data, "curve": "id"}, "noise": {"sigma": 1}}
    dosed, spared = study(model, **given).problems.values()
    assert dosed.simulate({"k": 0.0}) == pytest.approx([2, 4, 6, 9, 11])
    assert not spared.simulate().any()


def test_a_date_is_not_read_as_a_subtraction(study):
    doses = [{"state": "x", "amount": 1, "time": "2020-03-01"}]
    with pytest.raises(ValueError, match="not as a date"):
        study(DECAY | {"doses": doses}, parameters={"k": 1}, data={"times": [1]})


def test_each_subject_has_its_own_doses(study, tmp_path):
    doses, data = tmp_path / "doses.csv", tmp_path / "data.csv"
    doses.write_text("ID,time_h,dose_mg\n1,0,2\n2,0,3\n2,1,3\n3,0,0\n4,0,9\n")
    model = DECAY | {"doses": [{"file": doses, "state": "x"}, {"state": "x", "amount": 1}]}

    def predictions(header, subjects):
        data.write_text(header + "".join(f"{s},{t},1\n" for s in subjects for t in (0.5, 1, 2)))
        sections = {"parameters": {"k": np.log(2)}, "data": {"file": data, "curve": "id"}}
        return [problem.simulate()[-1] for problem in study(model, **sections).problems.values()]

    assert predictions("id,hours,y\n", "123") == pytest.approx([3 / 4, 1 + 3 / 2, 1 / 4])
    with pytest.raises(InputError, match="no subject '5'"):
        predictions("id,hours,y\n", "15")
    with pytest.raises(InputError, match="are in h, but the data's are in min"):
        predictions("id,time (min),y\n", "12")


@pytest.mark.filterwarnings("error")
def test_the_settings_survive_being_written_to_a_plan():
    doses = ["a.csv", {"state": "x", "amount": 1, "every": 2, "count": 3}]
    inputs = {"u": {"times": [0], "values": [1]}, "v": "t"}
    settings = OdeSettings.model_validate(DECAY | {"type": "ode", "doses": doses, "inputs": inputs})
    assert OdeSettings.model_validate(settings.model_dump(mode="json")) == settings
