"""The exact analysis, on models whose answers are known on paper or from an independent method."""

import json

import casadi as ca
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_rank import Exact, rank
from identiflow.methods.structure.limits import NoProof
from identiflow.methods.structure.prove import prove as prove_setups
from identiflow.models.ode.symbols import symbol
from identiflow.models.ode.system import System
from identiflow.problem.symbolic import Setup


def ode(equations, output, initial=None, **more):
    model = {"type": "ode", "equations": equations, "outputs": {"y": output}}
    return model | {"initial": initial or {}, **more}


def formula(output, **more):
    return {"type": "formula", "variable": "x", "outputs": {"y": output}, **more}


def answer(proof):
    """The parameters that cannot be determined, and the combinations that can."""
    assert not proof.doubts
    texts = {one.text for group in proof.groups for one in group.combinations}
    assert len(texts) == sum(group.rank for group in proof.groups)
    return " ".join(sorted(name for group in proof.groups for name in group.parameters)), texts


NONE = "", set()
ORAL = {"G": "-ka*G", "A": "F*ka*G - ke*A"}
DRIVEN = {"x": "a*u + b - k*x"}
STEPS = {"times": [0, 2, 4], "values": [1, 3, 2]}
CASES = {
    "a known dose": (ode(ORAL, "A/V", {"G": 100, "A": 0}), ("F V", {"F/V"})),
    "an unknown start": (ode({"x": "-k*x"}, "s*x"), ("s x_0", {"s*x_0"})),
    "a known start": (ode({"x": "-k*x"}, "s*x", {"x": 2}), NONE),
    "a start that never moves": (ode({"x": "r*x*(1 - x/K)"}, "x", {"x": 0}), ("K r", set())),
    "a start at rest": (ode({"x": "a - k*x"}, "x", {"x": "a/k"}), ("a k", {"a/k"})),
    "a constant input": (ode(DRIVEN, "x", inputs={"u": 2}), ("a b", {"2*a + b"})),
    "a varying input": (ode(DRIVEN, "x", inputs={"u": "sin(t)"}), NONE),
    "an arbitrary input": (ode(DRIVEN, "x", inputs={"u": "arbitrary"}), NONE),
    "a table": (ode(DRIVEN, "x", inputs={"u": STEPS | {"interpolation": "step"}}), NONE),
    "a flat table": (
        ode(DRIVEN, "x", inputs={"u": STEPS | {"values": [1, 1, 1]}}),
        ("a b", {"a + b"}),
    ),
    "a late switch": (ode(DRIVEN, "x", {"x": 0}, inputs={"u": "step(t - 5)"}), NONE),
    "late doses": (
        ode(
            {"A": "-ke*A"},
            "A/V",
            {"A": 0},
            doses=[{"state": "A", "amount": "50*F", "time": 3, "every": 12, "count": 4}],
        ),
        ("F V", {"V/F"}),
    ),
    "an infusion": (
        ode({"A": "-ke*A"}, "A/V", {"A": 0}, doses=[{"state": "A", "amount": 5, "duration": 2}]),
        NONE,
    ),
    "a baseline seen only at the start": (ode({"x": "-k*x"}, "if(t > 0, x, base)", {"x": 1}), NONE),
    "an effect of high order": (ode({"x": 1, "z": "a*x + b*x^30"}, "z", {"x": 0, "z": 0}), NONE),
    "a long chain": (
        ode(
            {"x0": "-k*x0"} | {f"x{i}": f"k*(x{i - 1} - x{i})" for i in range(1, 30)},
            "s*x29",
            {"x0": "d"} | {f"x{i}": 0 for i in range(1, 30)},
        ),
        ("d s", {"d*s"}),
    ),
    "a Hill power of a state that starts at 0": (
        ode({"c": "r", "x": "v*c^n/(K^n + c^n) - x"}, "x", {"c": 0, "x": 0}),
        ("K r", {"r/K"}),
    ),
    "Gompertz growth": (ode({"x": "r*x*log(K/x)"}, "s*x"), ("K s x_0", {"K*s", "s*x_0"})),
    "a Hill curve": (formula("top*(c*x)^n/(K^n + (c*x)^n)"), ("K c", {"c/K"})),
    "a power law": (formula("a*(b*x)^n"), ("a b", {"a*b**n"})),
    "a delayed decay": (formula("a*exp(-k*(x - lag))"), ("a lag", {"a*exp(k*lag)"})),
    "a logarithm": (formula("a + b*log(c*x)"), ("a c", {"a + b*log(c)"})),
    "a huge power": (formula("a*b*x^1e300"), ("a b", {"a*b"})),
    "a long sum": (formula(f"x*exp({' + '.join(['a', 'b'] * 750)})"), ("a b", {"a + b"})),
    "a square root": (formula("a*sqrt(b*x)"), ("a b", {"a**2*b"})),
    "harmonics": (formula("a*sin(w*x) + b*sin(2*w*x) + c*cos(w*x)"), NONE),
    "a quarter turn": (formula("a*sin(x) + b*cos(x - pi/2)"), ("a b", {"a + b"})),
    "a piece below 0": (formula("if(x < -40, a, b*c*x)"), ("b c", {"b*c"})),
    "a covariate": (formula("a*x + b*x*z", expressions={"z": "arbitrary"}), NONE),
}


@pytest.mark.parametrize(("model", "expected"), CASES.values(), ids=CASES)
def test_answers_known_on_paper(prove, model, expected):
    assert answer(prove(model)) == expected


def test_conditions_together_show_what_none_does_alone(prove):
    model = ode({"x": "a*u + b - k*x"}, "x", {"x": 0}, inputs={"u": 1})
    assert answer(prove(model, conditions={"one": {}})) == ("a b", {"a + b"})
    assert answer(prove(model, conditions={"one": {}, "two": {"inputs": {"u": 2}}})) == NONE


def test_a_known_parameter_needs_no_value(prove):
    proof = prove(formula("(a + b*w)*x"), parameters={"w": {"fixed": True}})
    assert (proof.rank, proof.parameters) == (1, ("a", "b"))
    assert answer(proof) == ("a b", {"a + b*w"})


def test_the_cures_are_the_smallest_and_do_cure(prove):
    equations = {"x": "-(a + b)*x", "z": "a*c*x - d*z"}
    proof = prove(ode(equations, "s*z", {"x": 1, "z": 0}))
    assert proof.rank == 3
    measured = [cure for cure in proof.cures if cure.observe]
    assert [(cure.observe, len(cure.know)) for cure in measured] == [(("z",), 1)]
    assert {len(cure.know) for cure in proof.cures if not cure.observe} == {2}
    for cure in proof.cures:
        model = ode(equations, "s*z", {"x": 1, "z": 0})
        model["outputs"] |= {f"seen_{state}": state for state in cure.observe}
        known = {name: {"fixed": True, "value": 1.37} for name in cure.know}
        assert answer(prove(model, parameters=known)) == NONE


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ode({"x": "-k*x"}, "x", events=[{"when": "x < c", "set": {"x": "d"}}]), "events"),
        (ode({"x": "a - k*max(x - c, 0)"}, "x"), "depends on a state"),
        (ode({"x": "-k*x + step(t - lag)"}, "x"), "free parameter"),
        (ode({"x": "-k*x"}, "x", doses=[{"state": "x", "amount": 1, "time": "lag"}]), "dose"),
    ],
)
def test_what_is_not_covered_is_refused(prove, model, cause):
    with pytest.raises(NoProof, match=cause):
        prove(model)


def test_a_threshold_that_no_output_feels_is_no_obstacle(prove):
    proof = prove(ode({"x": "-k*x", "z": "max(x - c, 0)"}, "x", {"x": 1, "z": 0}))
    assert answer(proof) == ("c", set())


@pytest.mark.parametrize(
    "model",
    [
        formula("p*x*log(a*b + a*c) + q*x*(log(a) + log(b + c)) + a*x^2 + b*x^3 + c*x^4"),
        formula("p*x*sin(2*a) + q*x*sin(a)*cos(a) + a*x^2"),
        formula("p*x*exp(a/(a + b))*exp(b/(a + b)) + q*x + a*x^2 + b*x^3"),
        formula("(p*(x > 1) + q*(x > 1)*(x > 0))*x"),
        ode({"x": "p*u + q*v"}, "x", {"x": 0}, inputs={"u": STEPS, "v": STEPS}),
        ode({"x": "p*step(t - 1) + q*(1 - (t < 1))"}, "x", {"x": 0}),
        ode(
            {"x": 0},
            "x",
            {"x": 0},
            doses=[{"state": "x", "amount": amount, "time": 1} for amount in ("p", "q")],
        ),
    ],
)
def test_a_hidden_identity_never_passes_for_identifiable(prove, model):
    """In each, p and q have the same effect, though the formulas do not show it."""
    proof = prove(model)
    assert proof.doubts or answer(proof)[0] == "p q"


def test_a_large_model_is_given_up_by_a_count_of_work(prove):
    chain = {f"x{i}": f"k{i}*x{i - 1}*x{i} - x{i}" for i in range(1, 12)} | {"x0": "-x0"}
    with pytest.raises(NoProof, match="effort"):
        prove(ode(chain, "x11"), effort=1e-4)
    assert prove(ode(chain, "x11")).rank == 12


def after_rest(before, after):
    """One state, which starts at 1 and comes to rest under the first rate."""
    x, free = symbol("x"), ["a", "b", "k"]
    earlier = System({"x": before}, {"x": ca.SX(1)}).equilibrium(free, 1.0)
    model = System({"x": after}, {"x": x}, earlier=earlier).model([(x, np.ones(1))], free)
    setup = Setup(model.source.symbolic, {name: name for name in free})
    return prove_setups([setup], free, np.random.default_rng(0))


def test_a_steady_state_counts_as_a_start():
    x, a, b, k = map(symbol, "xabk")
    assert answer(after_rest(a - k * x, a + b - k * x)) == NONE
    # With nothing to disturb it, only a/k is seen. That must not pass for two parameters.
    assert after_rest(a - k * x, a - k * x).doubts
    # The state dies out and stays dead, though the equations have another root.
    assert after_rest(-k * x - a * x * x, b * x - k * x - a * x * x).doubts


STATES = ["x", "z", "w"]
TERMS = st.tuples(
    st.sampled_from(STATES),
    st.sampled_from(["{k}*{a}", "-{k}*{a}", "{k}*{a}*{b}", "{k}*{a}/({l} + {b})", "{k}"]),
    *[st.sampled_from(STATES)] * 2,
    *[st.sampled_from("abcde")] * 2,
)


def verified(model, proof, inputs=()):
    """Against a method that shares nothing with the library."""
    exact = Exact(model, proof.parameters, inputs)
    texts = [one.text for group in proof.groups for one in group.combinations]
    loose = {name for group in proof.groups for name in group.parameters}
    sure = [name for name in proof.parameters if name not in loose]
    gradients = exact.gradients([*texts, *sure])
    return exact.rank == proof.rank == rank(gradients) == rank(np.vstack([exact.matrix, gradients]))


@settings(max_examples=25)
@given(st.lists(TERMS, min_size=2, max_size=5), st.lists(st.booleans(), min_size=3, max_size=3))
def test_random_rational_models_get_the_rank_and_a_complete_set(prove, terms, known):
    equations = {state: f"-{state}" for state in STATES}
    for state, form, a, b, k, other in terms:
        equations[state] += " + " + form.format(a=a, b=b, k=k, l=other)
    initial = {
        s: i if own else f"{s}0" for i, (s, own) in enumerate(zip(STATES, known, strict=True))
    }
    model = ode(equations, "s*x + z", initial)
    proof = prove(model)
    assert not proof.doubts
    assert verified(model, proof)


def test_published_models(prove, shared):
    for name, entry in json.loads((shared / "data/structural/models.json").read_text()).items():
        model = {"type": "ode", "equations": entry["equations"], "outputs": entry["outputs"]}
        model["initial"] = {state: f"{state}_0" for state in entry["equations"]}
        model["inputs"] = dict.fromkeys(entry["inputs"], "arbitrary")
        proof = prove(model, parameters=[*entry["parameters"], *model["initial"].values()])
        expected = sorted(model["initial"].get(n, n) for n in entry["unidentifiable"])
        assert (proof.rank, answer(proof)[0].split()) == (entry["rank"], expected), name
        if name in ("St", "QY", "QWWC", "cLV1"):
            assert verified(model, proof, entry["inputs"]), name
