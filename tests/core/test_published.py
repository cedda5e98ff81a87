"""Whole studies, against values from solvers and profilers that are not this one."""

import math

import numpy as np
import pytest
import yaml

import identiflow
from identiflow.methods.fit import fit
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile

PAPER = {
    "type": "frap",
    "bleach": {"shape": "square", "size": 10},
    "postbleach": {"alpha": 1.25, "r_x": 5.64, "r_y": 3.27},
    "domain": 100,
}


def paper_set(d, beta1, beta2, p, fixed=True, **more):
    return {
        "model": PAPER,
        "parameters": {
            "D": {"value": d, "bounds": [1e-3, 100]},
            "beta1": {"value": beta1, "bounds": [1e-8, 100]},
            "beta2": {"value": beta2, "bounds": [1e-8, 100]},
            "p": {"value": p, "fixed": fixed},
            "C0": {"value": 0.75, "fixed": fixed},
        },
        "data": {"times": {"start": 0, "stop": 500, "step": 5}},
        "noise": {"relative_to_mean": 0.1},
    } | more


@pytest.mark.parametrize(
    ("fixed", "wanted"),
    [
        (True, [0.758, 1.888, 8.98e-4, 1.80e-3, None, 0.0196]),
        (False, [0.0486, 6.28, 3.51e-4, 0.0161, None, 0.125]),
    ],
)
def test_set_2_has_its_intervals(run_study, fixed, wanted):
    entries = run_study(paper_set(1, 1e-3, 1e-4, 0.25, fixed)).summary["profile"]
    found = [entries[name][side] for name in ("D", "beta1", "beta2") for side in ("lower", "upper")]
    assert found == [limit and pytest.approx(limit, rel=0.01) for limit in wanted]
    assert entries["beta2"]["verdict"] == "practically_unidentifiable"
    assert entries["residence_time"]["upper"] == pytest.approx(1 / wanted[2], rel=0.01)
    assert entries["bound_fraction"]["lower"] is None


@pytest.mark.parametrize(
    ("values", "determinant", "eigenvalues"),
    [
        ((0.1, 1e-3, 1e-3, 0.5), 2.8e-4, [7.9e-4, 0.12, 2.9]),
        ((1, 1e-3, 1e-4, 0.25), 1.0e-3, [1.4e-3, 0.28, 2.7]),
        ((2, 1e-5, 1e-3, 0.75), 4.9e-2, [3.3e-2, 0.64, 2.3]),
        ((0.1, 5, 5, 0.5), 2e-16, [1e-9, 6.5e-8, 3]),
    ],
)
def test_the_four_sets_have_their_fisher_matrices(run_study, values, determinant, eigenvalues):
    settings = paper_set(*values, analyses=["fisher"], sweep=False, fit={"starts": 1})
    fisher = run_study(settings).summary["fisher"]
    for found, wanted in zip(
        [fisher["determinant"], *fisher["eigenvalues"]], [determinant, *eigenvalues], strict=True
    ):
        digits = 1 if wanted in (2e-16, 1e-9, 3) else 2
        assert float(f"{found:.{digits}g}") == wanted
    assert fisher["rank"] == 3 and (fisher["practical_rank"] == 1) == (values[1] == 5)


def test_the_papers_grid_has_a_dimension_for_each_parameter(run_study):
    rates = [10.0**n for n in range(-6, 3)]
    grid = {"D": [1e-3, 5e-3, 0.01, 0.05, 0.1, 0.5, 1, 1.5, 2], "beta1": rates, "beta2": rates}
    grid["p"] = [0, 0.25, 0.5, 0.75, 1]
    results = run_study(paper_set(1, 1e-3, 1e-4, 0.25, False, sweep={"grid": grid}, analyses=[]))
    nll = results["sweep"].nll.squeeze("curve")
    assert dict(nll.sizes) == {"D": 9, "beta1": 9, "beta2": 9, "p": 5}
    best = nll[nll.argmin(...)]
    assert [best[name].item() for name in grid] == [1, 1e-3, 1e-4, 0.25]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_soft_bleach_of_unknown_edge_gives_an_interval_that_holds_d(run_study, tmp_path, seed):
    (tmp_path / "truth.yaml").write_text(
        yaml.safe_dump({"studies": {"t": paper_set(1, 0.01, 0.01, 0.5)}})
    )
    curve = identiflow.load_problem(tmp_path / "truth.yaml", "t").simulate({"C0": 1})
    curve += np.random.default_rng(seed).normal(0, 0.02, len(curve))
    table = "t,y\n-10,1\n-5,1\n" + "".join(f"{5 * i},{y}\n" for i, y in enumerate(curve))
    settings = {
        "model": {"type": "frap", "bleach": PAPER["bleach"], "domain": 100},
        "data": {"file": "soft.csv", "time": "t", "signal": "y"},
        "analyses": ["profile"],
        "profile": {"parameters": ["D"]},
    }
    found = run_study(settings, inputs={"soft.csv": table}).summary["profile"]["D"]
    assert found["lower"] < 1 < (found["upper"] or math.inf)


def test_boehms_optimum_and_intervals_without_its_nominal_values(run_study, shared):
    problem = shared / "data/petab/Boehm_JProteomeRes2014/Boehm_JProteomeRes2014.yaml"
    summary = run_study({"petab": str(problem), "fit": {"from_value": False}}).summary
    assert summary["fit"]["nll"] == pytest.approx(138.222, abs=1e-3)
    for name, wanted in {
        "Epo_degradation_BaF3": [-1.727, -1.403],
        "k_exp_hetero": [None, -3.043],
        "k_exp_homo": [-2.529, -1.923],
        "k_imp_hetero": [-1.903, -1.667],
        "k_imp_homo": [0.161, None],
        "k_phos": [4.112, 4.290],
        "sd_pSTAT5A_rel": [0.421, 0.779],
        "sd_pSTAT5B_rel": [0.675, 0.998],
        "sd_rSTAT5A_rel": [0.358, 0.677],
    }.items():
        ends = [summary["profile"][name][side] for side in ("lower", "upper")]
        assert [end and math.log10(end) for end in ends] == pytest.approx(wanted, abs=0.01)


def test_default_starts_find_both_sites_on_log_spaced_frames(run_study, tmp_path):
    """Unless the sweep favours the rates that the frames resolve, fading stands in for a site."""
    times = np.append(0, np.geomspace(0.02, 300, 300))
    model = {"type": "frap", "kinetics": "two_sites", "bleach": {"shape": "circle", "radius": 2}}
    model["cell"] = "unbounded"
    truth = {"D": 10, "beta1": 1, "beta2": 1, "beta3": 0.02, "beta4": 0.01, "edge": 0.8}
    simulated = {"model": model, "parameters": truth, "data": {"times": times.tolist()}}
    (tmp_path / "truth.yaml").write_text(yaml.safe_dump({"studies": {"t": simulated}}))
    curve = identiflow.load_problem(tmp_path / "truth.yaml", "t").simulate()
    for seed in range(3):
        noisy = curve + np.random.default_rng(seed).normal(0, 0.01, len(times))
        table = "t,y\n-2,1\n-1,1\n" + "".join(
            f"{t},{y}\n" for t, y in zip(times, noisy, strict=True)
        )
        settings = {"model": model, "data": {"file": "two.csv"}, "analyses": []}
        found = run_study(settings, inputs={"two.csv": table}).summary["fit"]["parameters"]
        assert [found["beta1"], found["beta3"]] == pytest.approx([1, 0.02], rel=0.3)


def test_a_bad_refit_is_not_taken_for_the_limit_of_craustes_mu_ll(tmp_path, shared):
    """pyPESTO closes the upper side at -5.077, though fits are known out to -4.918.

    A bound just under the estimate, which is -5.091, saves following the lower side.
    """
    study = {
        "petab": str(shared / "data/petab/Crauste_CellSystems2017/Crauste_CellSystems2017.yaml"),
        "parameters": {"mu_LL": {"bounds": [10**-5.092, 1e3]}},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"studies": {"s": study}}))
    problem = identiflow.load_problem(tmp_path / "config.yaml", "s")
    axis = Axis(problem, "mu_LL")
    upper = profile(axis, fit(problem, problem.start).x).upper
    reach = math.log10(axis.natural(upper.point.position))
    assert reach >= (-4.918 if upper.state == "closed" else -5.0)
