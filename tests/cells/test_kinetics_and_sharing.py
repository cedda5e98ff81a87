from pathlib import Path

import numpy as np
import pytest
import yaml

from cell_studies import (
    DIFFUSION,
    DISC,
    QUICK,
    TIMES,
    fitted,
    problem_of,
    soumpasis,
    write_curve,
)
from identiflow.errors import InputError
from identiflow.methods.joint import Member, fit_jointly, temperature
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.methods.selection import criteria, rank
from identiflow.problem.joint import Tempered, join

ROOT = Path(__file__).resolve().parents[2]
BINDING = {"D": 10, "beta1": 0.3, "beta2": 0.3, "depth": 0.8}

CANDIDATES = [k + i for k in ("diffusion", "one_site", "two_sites") for i in ("", "+immobile")]


def standing(*curves):
    scores = np.array([[row, row] for row in curves], dtype=float)
    return [c for c, s in zip(CANDIDATES, rank(scores).contenders, strict=True) if s]


def test_criteria():
    assert criteria(10, 3, 20) == pytest.approx((20 + 6 + 24 / 16, 20 + 3 * np.log(20)))
    assert criteria(10, 5, 6)[0] == np.inf


def test_ranking():
    assert standing([0, 2, 4, 6, 8, 10]) == ["diffusion"]
    assert standing([30, 1, 0, 2, 4, 6]) == ["diffusion+immobile", "one_site"]
    assert standing([30, np.nan, 0, np.nan, np.inf, np.nan]) == ["one_site"]
    agreeing, one_outlier = [[3, 9, 0, 9, 9, 9]] * 9, [[0, 9, 3, 9, 9, 9]] * 9
    assert standing(*agreeing) == ["one_site"]
    assert standing(*one_outlier, [60, 60, 0, 9, 9, 9])[:1] == ["diffusion"]


@pytest.mark.parametrize("truth", ["diffusion", "diffusion+immobile", "one_site"])
def test_the_true_kinetics_are_chosen_and_nesting_holds(truth, tmp_path, run):
    curve = soumpasis(3.0, mobile=0.7 if "+" in truth else 1.0)
    if truth == "one_site":
        curve = problem_of(np.ones(len(TIMES)), DISC).simulate(BINDING)
    write_curve(tmp_path / "cell.csv", curve, np.random.default_rng(1))
    study = {"model": DIFFUSION | {"fading": False}, "data": {"file": tmp_path / "cell.csv"}}
    compare = run(study | QUICK | {"analyses": ["compare"]})[0]["compare"]
    assert compare["choice"] == truth
    nll = [compare["models"][candidate]["nll"] for candidate in CANDIDATES]
    assert np.diff(nll).max() < 1e-3


def joint_profile(curves, model):
    cells = {str(i): fitted(problem_of(curve, model), starts=5) for i, curve in enumerate(curves)}
    joint = join({name: problem for name, (problem, _) in cells.items()}, ["D"])
    members = [
        Member.of(joint, name, problem, np.vstack([best.x, best.alternatives]))
        for name, (problem, best) in cells.items()
    ]
    ends = fit_jointly(joint, members, 1)[0]
    return joint, ends, temperature(members, ends[0], 1)


def interval(problem, ends):
    result = profile(Axis(problem, "D"), ends[0], ends[1:])
    return np.array([result.lower.point.position, result.upper.point.position])


def test_many_copies_of_a_curve_narrow_its_interval_by_their_root():
    curve = soumpasis(1.0) + 0.01 * np.random.default_rng(0).standard_normal(len(TIMES))
    problem, best = fitted(problem_of(curve))
    joint, ends, raised = joint_profile([curve] * 25, DIFFUSION)
    assert raised == pytest.approx(1) and ends[0, 0] == pytest.approx(best.x[0], abs=1e-3)
    assert not isinstance(joint.linearise(ends[0]).curvature, np.ndarray)
    alone = np.ptp(interval(problem, best.x[None]))
    assert np.ptp(interval(joint, ends)) == pytest.approx(alone / 5, rel=0.05)


def test_rates_that_follow_the_noise_do_not_exclude_the_true_shared_value():
    noise = 0.02 * np.random.default_rng(1).standard_normal((12, len(TIMES)))
    joint, ends, raised = joint_profile(soumpasis(1.0) + noise, DISC)
    assert interval(joint, ends)[0] > 0 > interval(Tempered(joint, raised), ends)[0]


def test_two_spot_sizes_give_rates_far_more_closely_than_either_alone(run):
    study = yaml.safe_load((ROOT / "config/two_spots.yaml").read_text())["studies"]["two_spots"]
    study["data"]["samples"] = ROOT / study["data"]["samples"]
    profiles = {"points": 5, "parameters": ["beta1", "beta2"]}
    summary, _ = run(study | {"fit": {"starts": 8}, "profile": profiles})
    (group,) = summary["joint"]["groups"].values()
    for rate in ("beta1", "beta2"):
        for curve in summary["curves"].values():
            alone = curve["profile"][rate]["fold_range"] or np.inf
            assert alone > 5 * group["profile"][rate]["fold_range"]
        assert 0.25 < group["profile"][rate]["lower"] < 0.4 < group["profile"][rate]["upper"] < 0.6
    assert not group["sharing"]["rejected"]
    assert "very same D" in " ".join(summary["answer"])


def test_only_free_parameters_can_be_shared(tmp_path, run):
    write_curve(tmp_path / "cell.csv", soumpasis(1.0), np.random.default_rng(0))
    with pytest.raises(InputError, match="'beta1' is not a free parameter"):
        run({"model": DIFFUSION, "data": {"file": tmp_path / "cell.csv"}, "shared": ["beta1"]})
