from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import chi2

from cell_studies import DISC, TIMES, fitted, problem_of, soumpasis
from identiflow.config.noise import NoiseSettings
from identiflow.config.study import StudySettings
from identiflow.methods.adequacy import misfit
from identiflow.methods.fit import conclude, fit
from identiflow.methods.noise.trend import gamma_quantile
from identiflow.problem.build import build
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise.correlation import draw
from identiflow.problem.noise.declare import declare_noise
from identiflow.problem.parameters import Parameter
from identiflow.problem.problem import Problem


@dataclass
class Line:
    times: np.ndarray
    parameters = ("a", "b")
    accuracy = 1e-12

    def sharpened(self):
        return self

    def simulate(self, values):
        return values[..., :1] + values[..., 1:] * self.times

    def sensitivities(self, values):
        return self.simulate(values), np.vander(self.times, 2, increasing=True)


def faults(rows, **noise):
    """Of one straight line through several series."""
    n = len(rows[0])
    times = np.linspace(0, 1, n)
    noise, added = declare_noise(NoiseSettings(**noise), np.concatenate(rows), run=n)
    experiments = [
        Experiment(str(i), Line(times), (Series("y", slice(n), times, row, noise),))
        for i, row in enumerate(rows)
    ]
    problem = Problem([Parameter(name, 1, -9, 9, "linear") for name in "ab"] + added, experiments)
    end = fit(problem, problem.start)
    best = conclude(problem, end.x[None], np.array([end.value]))
    return misfit(problem.restricted(best.likeliest), best.x)


def noisy(n, rho, seed, bend=0.0, series=1, sd=0.05):
    rng, times = np.random.default_rng(seed), np.linspace(0, 1, n)
    truth = 1 + times + bend * np.exp(-5 * times)
    return [truth + draw(np.full(n, sd), rho, rng) for _ in range(series)]


@pytest.mark.parametrize("rho", [0, 0.9])
@pytest.mark.parametrize(("n", "series"), [(6, 1), (15, 1), (60, 1), (1000, 1), (20, 12)])
def test_the_right_model_is_rarely_flagged(n, series, rho):
    assert sum(bool(faults(noisy(n, rho, seed, series=series))) for seed in range(30)) <= 2


@pytest.mark.parametrize(("n", "rho"), [(16, 0), (30, 0), (100, 0), (100, 0.6), (1000, 0.6)])
def test_a_trend_is_flagged_though_the_correlation_could_soak_it_up(n, rho):
    found = [faults(noisy(n, rho, seed, bend=3)) for seed in range(10)]
    assert sum("trend" in " ".join(sentences) for sentences in found) >= 9


def test_noise_that_was_given_wrongly():
    assert "times as large" in faults(noisy(40, 0, 0), sigma=0.02)[0]
    assert "times as large" in faults(noisy(3, 0, 0, series=40), sigma=0.03)[0]
    assert "noise is correlated" in faults(noisy(300, 0.6, 0), sigma=0.05)[0]
    assert not faults(noisy(300, 0.6, 0), sigma=0.05, correlation=0.6)
    assert not faults(noisy(40, 0, 0), sigma=1.0)


@pytest.mark.parametrize("digits", [3, 6, 16])
@pytest.mark.parametrize("noise", [None, {"sigma": 0.02}])
def test_noiseless_data_in_a_file_are_not_flagged(digits, noise):
    problem, best = fitted(problem_of(soumpasis(1.0).round(digits), noise=noise))
    assert not misfit(problem, best.x)


def test_diffusion_is_flagged_for_a_curve_with_binding():
    truth = {"D": 20, "beta1": 0.15, "beta2": 0.15, "depth": 0.8}
    curve = problem_of(np.ones(len(TIMES)), DISC).simulate(truth)
    curve += 0.01 * np.random.default_rng(0).standard_normal(len(TIMES))
    problem, best = fitted(problem_of(curve))
    assert misfit(problem, best.x)
    problem, best = fitted(problem_of(curve, DISC), starts=6)
    assert not misfit(problem, best.x)


@pytest.mark.parametrize("kinetics", ["diffusion", "one_site"])
@pytest.mark.parametrize("fading", [False, None])
def test_a_drifting_cell_is_flagged(shared, kinetics, fading):
    file = shared / "data/frap/royle_imagej/Normalised_condGFPwoPEG.csv"
    model = {"type": "frap", "bleach": DISC["bleach"], "kinetics": kinetics, "fading": fading}
    data = {"file": file, "signal": "Norm_cond1_file1_cell0"}
    study = build("s", StudySettings.model_validate({"model": model, "data": data}), 1)
    problem, best = fitted(*study.problems.values(), starts=8)
    assert misfit(problem, best.x)


@pytest.mark.parametrize("freedom", [2, 10, 300])
def test_quantiles_are_those_of_chi_squared(freedom):
    expected = chi2.isf(0.005, freedom)
    assert gamma_quantile(freedom, 2 * freedom, 0.005) == pytest.approx(expected, rel=0.02)
