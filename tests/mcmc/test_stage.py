"""The `mcmc` stage, from a study's settings to its report."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from identiflow.errors import InputError

PAPER = yaml.safe_load((Path(__file__).parents[2] / "config/ciocanel.yaml").read_text())["studies"]
PRODUCT = {
    "model": {"type": "python", "function": "model.py:simulate"},
    "parameters": {"draw": 2, "b": 3},
    "data": {"times": [1, 2, 3]},
    "noise": {"sigma": 0.1},
    "analyses": ["mcmc"],
}
MODEL = {"model.py": "def simulate(p, t):\n    return p['draw'] * p['b'] * t\n"}


def summary(results):
    return results.summary["mcmc"]


def test_set_2_with_five_free_parameters(run_study):
    """The expected values are from importance sampling of the prior, with C0 integrated out."""
    results = run_study(PAPER["set2"] | {"analyses": ["mcmc"]})
    found = summary(results)
    assert all(entry["converged"] and len(entry["geweke"]) == 4 for entry in found.values())
    assert found["D"]["lower"] == pytest.approx(0.124, rel=0.15)
    assert found["D"]["upper"] == pytest.approx(8.5, rel=0.2)
    assert found["beta2"]["confined_by"] == {"lower": ["beta2"]}
    assert found["C0"]["confined_by"] == {}
    tree = results["mcmc"]
    beta2 = tree["posterior"]["beta2"]
    assert dict(beta2.sizes) == {"chain": 4, "draw": 10_000, "curve": 1}
    assert (beta2 > 1e-3).mean() == pytest.approx(0.367, abs=0.02)
    assert len(np.unique(tree["diagnostics"]["start"].sel(parameter="D"))) == 4
    assert (
        "only bounds confine the posterior of k_on*" in (results.folder / "report.html").read_text()
    )


def test_set_2_with_p_and_c0_fixed(run_study):
    found = summary(run_study(PAPER["set2_fixed"] | {"analyses": ["mcmc"]}))
    assert list(found) == ["D", "beta1", "beta2"]
    assert all(entry["converged"] for entry in found.values())
    assert found["D"]["lower"] < 1 < found["D"]["upper"] < 1.888


def test_short_chains_are_called_unconverged_everywhere(run_study):
    results = run_study(PRODUCT | {"mcmc": {"chains": 1, "iterations": 60}}, inputs=MODEL)
    assert not any(entry["converged"] for entry in summary(results).values())
    assert "Posterior (not converged)" in (results.folder / "report.html").read_text()
    posterior = results["mcmc"]["posterior"]
    assert posterior["draw_"].attrs["convergence"].startswith("not converged")


def test_a_prior_on_one_factor_determines_the_other(run_study):
    priors = {"draw": {"type": "lognormal", "median": 12, "sd": 0.1}}
    settings = PRODUCT | {"mcmc": {"chains": 2, "iterations": 800, "priors": priors}}
    found = summary(run_study(settings, inputs=MODEL))["b"]
    assert [found["lower"], found["upper"]] == pytest.approx(
        0.5 * np.exp([-0.196, 0.196]), rel=0.04
    )


@pytest.mark.parametrize(
    ("mcmc", "cause"),
    [
        ({"priors": {"B": {"type": "normal", "mean": 1, "sd": 1}}}, "did you mean 'b'"),
        ({"priors": {"b": {"type": "lognormal", "mean": 1, "sd": 1}}}, "takes `median`"),
        ({"chains": 1000, "iterations": 1_000_000}, "lower mcmc.chains"),
    ],
)
def test_wrong_settings_are_refused(run_study, mcmc, cause):
    with pytest.raises(InputError, match=cause):
        run_study(PRODUCT | {"mcmc": mcmc}, inputs=MODEL)
