"""The search for the best fit: when it stops, and what it then claims."""

import numpy as np
import pandas as pd
import pytest

from identiflow.methods.fit import finish, fit_from_sweep, multistart
from identiflow.methods.search.fits import Fits
from identiflow.methods.search.rounds import Search
from toys import T, linear, positive, problem_of


def noisy(function, parameters, truth, seed=0):
    data = function(*truth) + np.random.default_rng(seed).normal(0, 0.1, len(T))
    return problem_of(function, parameters, data)


def two_tones(seed):
    """Each frequency has about ten optima, and only one pair of them fits."""
    parameters = [linear("slow", 1, 0, 9), linear("fast", 10, 9, 18)]
    return noisy(lambda v, w: np.sin(v * T) + np.sin(w * T), parameters, (6.3, 15.2), seed)


def test_starts_that_agree_need_no_search():
    problem = noisy(lambda a, k: a * np.exp(-k * T), [positive("a", 1), positive("k", 1)], (3, 0.7))
    starts = Fits(*fit_from_sweep(problem, [], np.random.default_rng(0), 20, 256))
    search = Search(problem, starts)
    assert search.next_share() == 0 and finish(search).confirmed


@pytest.mark.parametrize(("gain", "confirmed"), [(0.03, True), (0.2, False)])
def test_an_agreement_survives_a_polish_but_not_a_better_fit(gain, confirmed):
    problem = noisy(lambda a: a * T, [linear("a", 1)], (2,))
    best = multistart(problem, np.random.default_rng(0))
    objectives = problem.objective(best.x) + gain + np.array([0, 0.04, 0.04, 0.04])
    ends = best.x + 0.1 * np.sqrt(2 * (objectives - problem.objective(best.x)) / (T @ T))[:, None]
    assert Search(problem, Fits(ends, objectives)).confirms(best.x, best.level) == confirmed


def test_the_searches_find_what_the_starts_miss_and_never_confirm_a_miss():
    found = {}
    for evaluations in (0, None):
        for seed in range(6):
            best = multistart(two_tones(seed), np.random.default_rng(seed), 6, 5, (), evaluations)
            found[evaluations, seed] = np.allclose(best.x, [6.3, 15.2], atol=0.1)
            assert found[evaluations, seed] or not best.confirmed
    assert sum(found[0, seed] for seed in range(6)) < 4
    assert all(found[None, seed] for seed in range(6))


def test_of_equal_fits_the_estimate_is_the_one_nearest_the_given_values():
    for given in (-0.1, 0.1):
        problem = noisy(lambda a: a * a * T, [linear("a", given, -5, 5)], (2,))
        starts = Fits(*fit_from_sweep(problem, [], np.random.default_rng(0), 20, 64))
        assert finish(Search(problem, starts)).x[0] == pytest.approx(20 * given, abs=0.05)


def formula_study(formula, parameters, y, **more):
    return {
        "model": {"type": "formula", "variable": "t", "outputs": {"y": formula}},
        "parameters": parameters,
        "data": {"file": pd.DataFrame({"t": T, "y": y})},
        "sweep": False,
    } | more


def test_searching_further_keeps_what_was_found_and_ends_the_doubt(run):
    parameters = {"v": {"value": 1, "bounds": [0.5, 9]}, "w": {"value": 10, "bounds": [9, 18]}}
    study = formula_study("sin(v*t) + sin(w*t)", parameters, two_tones(0).observed, analyses=[])
    study["noise"] = {"sigma": 0.1, "correlation": 0}
    runs = [run(study | {"fit": {"starts": 2, "evaluations": n}}) for n in (0, 60, 300, 3000)]
    assert (np.diff([summary["fit"]["nll"] for summary in runs]) < 1e-6).all()
    first, last = runs[0], runs[-1]
    assert not first["fit"]["confirmed"] and "`fit.evaluations: " in first["answer"][0]
    assert first["fit"]["misfit"] and "model does not fit" not in " ".join(first["answer"])
    assert last["fit"]["confirmed"] and not last["fit"]["misfit"]
    assert last["fit"]["parameters"] == pytest.approx({"v": 6.3, "w": 15.2}, abs=0.1)


def test_after_a_profile_finds_a_much_better_fit_all_is_as_if_the_search_had(run):
    """The slope has a local peak of 0.96 at a = -1, and reaches that of the data beyond 2."""
    y = 2 + T + np.random.default_rng(3).normal(0, 0.1, len(T))
    y += (1 - np.polyfit(T, y, 1)[0]) * T
    parameters = {"a": {"value": -1, "bounds": [-3, 4], "scale": "linear"}}
    parameters["b"] = {"value": 1, "bounds": [0.1, 10]}
    study = formula_study("b + (0.96 + 0.002*(a^3 - 3*a - 2))*t", parameters, y)
    study |= {"analyses": ["profile"], "noise": {"distribution": "normal", "correlation": 0}}
    searched, stuck = run(study), run(study | {"fit": {"starts": 1, "evaluations": 0}})
    assert searched["fit"]["confirmed"] and not stuck["fit"]["confirmed"]
    assert stuck["fit"]["parameters"] == pytest.approx(searched["fit"]["parameters"], rel=1e-3)
    for name, wanted in searched["profile"].items():
        for side in ("lower", "upper"):
            assert stuck["profile"][name][side] == pytest.approx(wanted[side], rel=1e-3)
