import os
import pickle
import textwrap

import numpy as np
import pytest

from identiflow.config.study import StudySettings
from identiflow.errors import InputError
from identiflow.models import failures
from identiflow.models.python.study import build, outline

T = np.linspace(0, 5, 11)
DECAY = "def simulate(p, t): return p['a'] * np.exp(-p['k'] * t)\n"
SLOPES = np.column_stack([np.exp(-T / 2), -2 * T * np.exp(-T / 2)])


@pytest.fixture
def settings(tmp_path):
    def make(source, model=None, **sections):
        (tmp_path / "model.py").write_text("import numpy as np\n" + textwrap.dedent(source))
        function = f"{tmp_path / 'model.py'}:simulate"
        defaults = {"parameters": {"a": 2, "k": 0.5}, "data": {"times": T.tolist()}}
        model = {"type": "python", "function": function, **(model or {})}
        return StudySettings.model_validate({"model": model} | defaults | sections)

    return make


def problem_of(settings):
    return build(settings, np.random.default_rng(0)).problems["data"]


def errors(found, truth):
    return np.linalg.norm(found - truth, axis=0) / np.linalg.norm(truth, axis=0)


def test_differences_are_as_accurate_as_stated_even_at_a_bound(settings):
    source = (
        "def simulate(p, t):\n    assert p['k'] <= 0.5\n    return p['a'] * np.exp(-p['k'] * t)"
    )
    parameters = {"a": {"value": 2, "bounds": [-5, 5]}, "k": {"value": 0.5, "bounds": [0.01, 0.5]}}
    model = problem_of(settings(source, parameters=parameters)).experiments[0].model
    for version, best in ((model, 1e-6), (model.sharpened(), 1e-9)):
        found = version.sensitivities(np.array([2, 0.5]))[1]
        assert errors(found, SLOPES).max() < version.accuracy < best
    assert not failures.take()


@pytest.mark.parametrize("spoilt", ["y.round(3)", "y + 1e-3 * np.random.randn(len(t))"])
def test_a_noisy_simulator_states_a_poor_accuracy(settings, spoilt):
    source = f"""
        np.random.seed(0)
        def simulate(p, t):
            y = p['a'] * np.exp(-p['k'] * t)
            return {spoilt}
    """
    model = problem_of(settings(source)).experiments[0].model.sharpened()
    assert errors(model.sensitivities(np.array([2, 0.5]))[1], SLOPES).max() < model.accuracy
    assert model.accuracy > 1e-2


@pytest.mark.parametrize("frequency", [3, 12, 17, 100])
def test_fast_swings_are_not_taken_for_noise(settings, frequency):
    source = "def simulate(p, t): return p['a'] * np.sin(p['k'] * t)"
    problem = problem_of(settings(source, parameters={"a": 2, "k": frequency}))
    assert problem.sharpened().accuracy < 1e-6


def test_an_adaptive_solvers_error_does_not_pass_for_information(settings):
    source = """
        from scipy.integrate import solve_ivp
        def simulate(p, t):
            rates = lambda _, x: [p['k'] * x[1] - x[0], p['a'] * x[0] - 2 * x[1]]
            return solve_ivp(rates, (0, 5), [1, 0], t_eval=t, rtol=1e-6).y[0]
    """
    problem = problem_of(settings(source)).sharpened()
    columns = problem.information(problem.start)  # only a·k matters
    assert np.linalg.svd(columns / np.linalg.norm(columns, axis=0))[1][-1] < problem.accuracy < 1e-2


def test_a_call_that_fails_in_any_way_costs_one_point(settings, capfd):
    source = """
        import ctypes, os, signal, sys
        def simulate(p, t):
            print("chatter")
            t *= 2
            if p['k'] == 11: raise RuntimeError("no")
            if p['k'] == 12: return t * np.nan
            if p['k'] == 13: os.kill(os.getpid(), signal.SIGKILL)
            if p['k'] == 14: ctypes.PyDLL(None).sleep(600)
            if p['k'] == 15: sys.exit()
            if p['k'] == 16: return t[1:]
            return p['a'] * p['k'] * t
    """
    problem = pickle.loads(pickle.dumps(problem_of(settings(source, {"timeout": 1}))))
    rates = np.array([1, 11, 12, 2, 13, 14, 3, 15, 16, 4])
    last = problem.simulate({"k": rates})[:, -1]
    np.testing.assert_array_equal(last, np.where(rates < 10, 20 * rates, np.nan))
    reasons = list(failures.take().elements())
    words = ["RuntimeError at line 7", "NaN", "crashed", "timeout", "SystemExit", "shape"]
    assert [word in reason for word, reason in zip(words, reasons, strict=True)] == [True] * 6
    assert capfd.readouterr() == ("", "")


def test_the_worker_ends_with_its_model(settings):
    problem = problem_of(settings("import os\ndef simulate(p, t): return t + os.getpid()"))
    worker = int(problem.simulate()[0])
    del problem
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_named_outputs_with_gaps_and_a_sibling_import(settings, tmp_path):
    (tmp_path / "kinetics.py").write_text("def rise(a, t): return a * t")
    (tmp_path / "data.csv").write_text("t,A,B\n2,1,\n1,1,3\n1,,4\n")
    source = """
        from kinetics import rise
        def simulate(p, t): return {"up": rise(p['a'], t), "down": -p['k'] * t, "idle": t * np.nan}
    """
    data = {"file": tmp_path / "data.csv", "signal": {"down": "A", "up": "B"}}
    given = settings(source, data=data)
    problem = problem_of(given)
    assert problem.simulate().tolist() == [-0.5, -1, 2, 2]
    assert problem.names == outline(given, None).problems["data"].names
    assert problem.names == ("a", "k", "sigma_down", "sigma_up")


def test_the_users_sensitivities_are_used_once_checked(settings, tmp_path):
    source = DECAY + textwrap.dedent("""
        def right(p, t): return {"a": np.exp(-p['k'] * t), "k": -t * simulate(p, t)}
        def wrong(p, t): return {"a": np.exp(-p['k'] * t), "k": -t * simulate(p, t) * p['k']}
    """)
    given = settings(source, {"sensitivities": f"{tmp_path}/model.py:right"})
    model = problem_of(given).experiments[0].model
    np.testing.assert_array_equal(model.sensitivities(np.array([2, 0.5]))[1], SLOPES)
    assert model.accuracy < 1e-9
    with pytest.raises(InputError, match="by 'k' disagree"):
        problem_of(settings(source, {"sensitivities": f"{tmp_path}/model.py:wrong"}))


def test_an_outline_runs_none_of_the_users_code(settings):
    given = settings("raise SystemExit\n" + DECAY)
    assert outline(given, np.random.default_rng(0)).problems["data"].names == ("a", "k")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def simulate(p, t:", "not valid Python.*line 2"),
        ("def simulat(p, t): pass", "did you mean 'simulat'"),
        ("import absent_library\n" + DECAY, "loaded: ModuleNotFoundError at line 2"),
        ("def simulate(p, t): return p['b']", "KeyError at line 2 of model.py: 'b'"),
        ("def simulate(p, t): pass", "returned NoneType"),
        ("def simulate(p, t): return np.ones((len(t), 2))", r"shape \(11, 2\) for 11 times"),
        ("def simulate(p, t): return 1 / t", "NaN or infinity"),
    ],
)
def test_a_broken_model_is_named_at_once(settings, source, message):
    with pytest.raises(InputError, match=message):
        problem_of(settings(source))
