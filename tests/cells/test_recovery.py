import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cell_studies import DIFFUSION, QUICK, TIMES, fitted, problem_of, soumpasis, write_curve
from identiflow.config.study import StudySettings
from identiflow.errors import InputError
from identiflow.frap.solver.empirical import RecoveryModel
from identiflow.frap.solver.prebleach import WithPrebleach
from identiflow.methods.profile.axis import Axis
from identiflow.methods.profile.limits import profile
from identiflow.problem.build import build

SHAPES = st.tuples(st.floats(0.2, 20), st.floats(0.05, 0.99), st.floats(0.1, 20))
EXPONENTIAL = 0.3 + 0.7 * 0.6 * -np.expm1(-TIMES * math.log(2) / 1.5)


@given(SHAPES)
def test_half_of_the_recovery_is_done_at_the_half_time(shape):
    half, ratio, lag = shape
    model = RecoveryModel(np.array([0, half, 1e9]), fading=False)
    curve = model.simulate(np.array([half, 0.5, ratio, lag, 0.4, 0.3, 0.8, 2.0]))
    assert curve == pytest.approx([0.4, 0.8, 1.2])


@given(SHAPES)
def test_sensitivities_match_finite_differences(shape):
    model = WithPrebleach(RecoveryModel(TIMES, fading=True), 4)
    values = np.array([shape[0], 0.7, shape[1], shape[2], 0.4, 0.3, 0.8, 1.1, 0.003])
    steps = np.diag(1e-6 * values)
    differences = (model.simulate(values + steps) - model.simulate(values - steps)).T / 2e-6
    curve, slopes = model.sensitivities(values)
    assert curve == pytest.approx(model.simulate(values))
    assert slopes * values == pytest.approx(differences, abs=1e-6)


def test_a_fading_curve_without_a_spot_size(tmp_path, run):
    faded = np.append(np.ones(20), EXPONENTIAL) * np.exp(-0.004 * np.arange(100))
    table = np.column_stack([0.25 * np.arange(100), faded])
    table[:, 1] += 0.003 * np.random.default_rng(1).standard_normal(100)
    np.savetxt(tmp_path / "cell.csv", table, delimiter=",", header="time,intensity", comments="")
    study = {
        "model": {"type": "frap"},
        "data": {"file": tmp_path / "cell.csv"},
        "analyses": ["compare"],
    }
    summary, _ = run(study | QUICK)
    for name, truth in (("half_time", 1.5), ("mobile_fraction", 0.6)):
        entry = summary["recovery"][name]
        assert 0.8 * truth < entry["lower"] < truth < entry["upper"] < 1.2 * truth
    assert "D" not in summary["fit"]["parameters"] and not summary["compare"]["models"]
    assert "Give the size of the bleached spot" in " ".join(summary["answer"])


def test_no_mobile_fraction_without_prebleach_frames(tmp_path, run):
    write_curve(tmp_path / "cell.csv", 300 * EXPONENTIAL, np.random.default_rng(2), before=0, sd=1)
    model = {"type": "frap", "fading": False}
    summary, _ = run(
        {"model": model, "data": {"file": tmp_path / "cell.csv"}, "analyses": []} | QUICK
    )
    assert summary["recovery"]["half_time"]["value"] == pytest.approx(1.5, rel=0.05)
    assert summary["recovery"]["mobile_fraction"] is None
    assert "mobile_fraction" not in summary["fit"]["parameters"]


def test_a_record_that_never_levels_off_leaves_the_half_time_open():
    line = 0.2 + 0.01 * TIMES + 0.005 * np.random.default_rng(3).standard_normal(len(TIMES))
    problem, best = fitted(problem_of(line, {"type": "frap"}), starts=6)
    assert profile(Axis(problem, "half_time"), best.x, best.alternatives).upper.state == "open"


@pytest.mark.parametrize("curve", [soumpasis(1.0), 0.2 + 0.8 * TIMES / (TIMES + 0.8946)])
def test_the_tail_of_diffusion_is_no_immobile_fraction(curve):
    problem = problem_of(curve, {"type": "frap"}, np.ones(8), noise={"sigma": 0.01})
    found = problem.values(fitted(problem, starts=6)[1].x)
    assert (found["half_time"], found["mobile_fraction"]) == pytest.approx((0.8946, 1), rel=2e-3)


def test_only_prebleach_frames_determine_an_immobile_fraction():
    rng = np.random.default_rng(4)
    curve = soumpasis(2.0, mobile=0.7) + 0.01 * rng.standard_normal(len(TIMES))
    results = []
    for before in (1 + 0.01 * rng.standard_normal(10), ()):
        problem, best = fitted(problem_of(curve, DIFFUSION | {"immobile": True}, before))
        results.append(profile(Axis(problem, "immobile"), best.x, best.alternatives))
    assert 0.27 < results[0].lower.point.position < 0.3 < results[0].upper.point.position < 0.33
    assert results[1].lower.state == "open" and results[1].upper.point.position > 0.8


def test_kinetic_parameters_need_a_spot_size():
    with pytest.raises(InputError, match="'D' needs `bleach`"):
        problem_of(EXPONENTIAL, {"type": "frap"}, parameters={"D": 2})


def test_a_cell_without_its_radius_is_set_aside(tmp_path):
    for name in "ab":
        write_curve(tmp_path / f"{name}.csv", soumpasis(2.0), np.random.default_rng(5))
    (tmp_path / "sheet.csv").write_text("file,radius\na.csv,2\nb.csv,\n")
    settings = {"model": {"type": "frap"}, "data": {"samples": tmp_path / "sheet.csv"}}
    study = build("s", StudySettings.model_validate(settings), 1)
    assert list(study.problems) == ["a"] and "no radius" in study.set_aside[0].reason


def test_easyfrap_half_time_agrees_with_its_paper(shared):
    settings = {"model": {"type": "frap"}, "data": {"file": shared / "data/frap/easyfrap"}}
    problems = build("s", StudySettings.model_validate(settings), 1).problems.values()
    times = [problem.values(fitted(problem)[1].x)["half_time"] for problem in problems]
    # Rapsomaniki et al. (2012): 0.548 ± 0.06 s over 15 cells.
    assert np.mean(times) == pytest.approx(0.548, abs=2 * 0.06 / math.sqrt(15))
