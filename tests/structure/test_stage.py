"""The stage, and the words that rest on it."""

import numpy as np
import pandas
import pytest

import identiflow
from identiflow import InputError

ORAL = {
    "type": "ode",
    "equations": {"G": "-ka*G", "A": "F*ka*G - ke*A"},
    "initial": {"G": 100, "A": 0},
    "outputs": {"conc": "A/V"},
}
QUICK = {"sweep": False, "fit": {"starts": 1}}


def too_late(**parameters):
    """The absorption is over long before the first sample."""
    values = {"ka": {"value": 5, "bounds": [1, 1000]}, "ke": 0.02, "V": 10}
    return QUICK | {
        "model": ORAL,
        "parameters": values | parameters,
        "data": {"times": [12, 24, 48, 72, 96]},
        "noise": {"sigma": 0.05},
    }


def test_a_direction_that_only_these_times_miss_is_called_that(run_study):
    summary = run_study(too_late(F={"value": 1, "fixed": True})).summary
    assert summary["structure"]["exact"] and summary["structure"]["rank"] == 3
    assert summary["subsets"] == [] and summary["practical_subsets"] == [["ka", "V"]]
    assert [(c["kind"], c["basis"]) for c in summary["combinations"]] == [("practical", "times")]
    answer = " ".join(summary["answer"]).lower()
    assert "these times do not resolve ka" in answer and "earlier" in answer
    for claim in ("structural", "same data", "another output"):
        assert claim not in answer


def test_a_proved_direction_is_kept_apart_from_one_that_the_times_miss(run_study):
    summary = run_study(too_late(F=0.5)).summary
    assert summary["structure"]["unidentifiable"] == ["V", "F"]
    assert summary["structure"]["combinations"] == ["V/F"]
    assert summary["subsets"] == [["V", "F"]]
    bases = {c["expression"]: c["basis"] for c in summary["combinations"]}
    assert bases.pop("V/F") == "proof" and set(bases.values()) == {"times"}
    answer = " ".join(summary["answer"])
    assert "More of the same data will not determine V and F" in answer
    assert "These times do not resolve ka" in answer


def test_a_combination_that_is_not_rational_gets_its_interval(run_study):
    x = np.arange(1.0, 6.0)
    study = QUICK | {
        "model": {"type": "formula", "variable": "x", "outputs": {"y": "a*(b*x)^n"}},
        "parameters": {"a": 2, "b": 3, "n": 0.5},
        "data": {"times": x.tolist()},
        "noise": {"sigma": 1e-3},
        "analyses": ["combinations"],
    }
    (found,) = run_study(study).summary["combinations"]
    assert (found["expression"], found["basis"]) == ("a*b**n", "proof")
    # With so little noise, the interval is that of a linear fit of c·xⁿ.
    c = 2 * 3**0.5
    slopes = np.column_stack([x**0.5, c * x**0.5 * np.log(x)]) / 1e-3
    half = 1.96 * np.linalg.inv(slopes.T @ slopes)[0, 0] ** 0.5
    assert [found["lower"] - c, found["upper"] - c] == pytest.approx([-half, half], rel=0.02)


def test_without_equations_the_answer_is_marked_numerical(run_study):
    def decay(values, times):
        return values["a"] * values["b"] * np.exp(-values["k"] * times)

    study = QUICK | {
        "model": {"type": "python", "function": decay},
        "parameters": {"a": 2, "b": 3, "k": 0.5},
        "data": {"times": [0, 1, 2, 3, 4]},
        "analyses": ["profile", "structure"],
    }
    summary = run_study(study).summary
    found = summary["structure"]
    assert (found["exact"], found["basis"], found["rank"]) == (False, "numerical", 2)
    assert (found["unidentifiable"], found["combinations"]) == (["a", "b"], ["a*b"])
    claims = [line for line in summary["answer"] if "structural" in line or "will not" in line]
    assert len(claims) == 2 and all("numerical" in line for line in claims)


def test_each_subject_has_its_own_outputs_and_the_noise_is_left_out(run_study):
    times, rng = np.arange(1.0, 9.0), np.random.default_rng(0)
    level = np.exp(-0.3 * times) + rng.normal(0, 0.01, (3, 8))
    table = pandas.concat(
        [
            pandas.DataFrame({"id": "both", "t": times, "y": 2 * level[0], "amount": level[1]}),
            pandas.DataFrame({"id": "one", "t": times, "y": 2 * level[2]}),
        ]
    )
    study = QUICK | {
        "model": {
            "type": "ode",
            "equations": {"x": "-k*x"},
            "initial": {"x": "x0"},
            "outputs": {"y": "s*x", "amount": "x"},
        },
        "parameters": {"k": 0.3, "x0": 1, "s": 2},
        "data": {"file": table, "curve": "id"},
        "analyses": ["structure", "fisher"],
    }
    summary = run_study(study).summary
    assert summary["structure"]["parameters"] == ["k", "x0", "s"]
    ranks = {name: curve["structure"]["rank"] for name, curve in summary["curves"].items()}
    assert (summary["structure"]["rank"], ranks) == (3, {"both": 3, "one": 2})


def test_structure_alone_needs_no_data_and_runs_no_fit(run_study):
    for more in ({}, {"data": {"times": [1, 2]}, "parameters": ["ka", "ke", "F", "V"]}):
        results = run_study({"model": ORAL, "analyses": ["structure"], **more})
        assert list(results) == ["structure"]
        assert results.summary["structure"]["combinations"] == ["F/V"]
        assert "no data on conc can determine F and V" in results.summary["answer"][0]
        assert "measure A as well" in (results.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({}, "data: this is missing; only `identiflow structure`"),
        ({"analyses": ["structure"], "parameters": ["ka", "ke", "F"]}, "uses 'V', which is not"),
    ],
)
def test_what_is_missing_is_named(more, message):
    with pytest.raises(InputError, match=message):
        identiflow.run({"studies": {"s": {"model": ORAL, **more}}}, progress=False)
