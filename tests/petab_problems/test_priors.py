"""PEtab's priors against SciPy's distributions: in fits and profiles, and in chains."""

import math

import numpy as np
import pytest
from scipy import stats

import identiflow
from identiflow.errors import InputError
from identiflow.methods.mcmc.priors import Posterior
from identiflow.methods.mcmc.target import Target
from sbml_models import Version1, Version2

K = np.array([0.3, 2.0, 30.0])
LN10 = math.log(10)
PRIORS = [
    (Version1, "normal 1;2", stats.norm(1, 2)),
    (Version1, "laplace 1;2", stats.laplace(1, 2)),
    (Version1, "logNormal 1;2", stats.lognorm(2, scale=math.e)),
    (Version1, "logLaplace 1;2", stats.loglaplace(1 / 2, scale=math.e)),
    (Version1, "uniform 0.1;50", stats.uniform(0.1, 49.9)),
    (Version1, "parameterScaleNormal 1;2", stats.lognorm(2 * LN10, scale=10)),
    (Version1, "parameterScaleLaplace 1;2", stats.loglaplace(1 / (2 * LN10), scale=10)),
    (Version1, "parameterScaleUniform -1;5", stats.loguniform(0.1, 1e5)),
    (Version2, "cauchy 3;5", stats.cauchy(3, 5)),
    (Version2, "chisquare 3", stats.chi2(3)),
    (Version2, "exponential 3", stats.expon(scale=3)),
    (Version2, "gamma 0.5;5", stats.gamma(0.5, scale=5)),
    (Version2, "gamma 2;5", stats.gamma(2, scale=5)),
    (Version2, "log-laplace 1;0.5", stats.loglaplace(2, scale=math.e)),
    (Version2, "rayleigh 3", stats.rayleigh(scale=3)),
    (Version2, "log-normal 1;2", stats.lognorm(2, scale=math.e)),
    (Version2, "log-laplace 1;2", stats.loglaplace(1 / 2, scale=math.e)),
    (Version2, "log-uniform 0.1;50", stats.loguniform(0.1, 50)),
]


def with_prior(version, folder, cells):
    files = version(folder)
    columns = "objectivePriorType objectivePriorParameters"
    if version is Version2:
        columns = "priorDistribution priorParameters"
    files.add_columns("parameter", columns, cells)
    return files


@pytest.mark.parametrize("scale", ["log", "linear"])
@pytest.mark.parametrize(("version", "cells", "distribution"), PRIORS)
def test_a_prior_in_fits_and_in_chains(tmp_path, version, cells, distribution, scale):
    problem = with_prior(version, tmp_path, cells).problem(parameters={"k": {"scale": scale}})
    x, nll = problem.coordinates(K[:, None]), problem.nll({"k": K})
    of_value, of_log = distribution.logpdf(K), distribution.logpdf(K) + np.log(K)

    # A fit seeks the mode on the scale on which the prior is stated.
    # Where the density of the value has a pole, it takes that of the logarithm.
    pole = distribution.pdf(1e-30) > 1e3
    stated = of_log if pole or cells.startswith(("parameterScale", "log-uniform")) else of_value
    assert np.diff(nll - problem.objective(x)) == pytest.approx(np.diff(stated), abs=1e-9)
    slope = np.diff(problem.objective(x[1] + [[-1e-4], [1e-4]])) / 2e-4
    assert problem.linearise(x[1]).gradient == pytest.approx(slope, rel=1e-4)

    density = Target(Posterior.of(problem))(x)[0] + nll
    assert np.diff(density) == pytest.approx(
        np.diff(of_log if scale == "log" else of_value), abs=1e-9
    )


def test_a_uniform_prior_narrows_the_bounds(tmp_path):
    files = with_prior(Version1, tmp_path, "parameterScaleUniform -1;500")
    files.tables["parameter"][1] = files.tables["parameter"][1].replace("0.5", "~")
    (k,) = files.problem().free
    assert (k.lower, k.value, k.upper) == pytest.approx((0.1, 10**0.5, 100))


def test_the_posterior_of_a_uniform_prior_without_information_is_flat_in_the_value(tmp_path):
    files = with_prior(Version1, tmp_path, "uniform 0.01;100")
    files.tables["observable"][1] = "y A 1e6"
    study = files.study(analyses=["mcmc"], mcmc={"chains": 2, "iterations": 1500})
    draws = identiflow.run({"studies": {"s": study}}, progress=False)["s"]["mcmc"]["posterior"]["k"]
    assert np.quantile(draws, [0.25, 0.5, 0.75]) == pytest.approx([25, 50, 75], abs=5)


@pytest.mark.parametrize(
    ("cells", "distribution"),
    [
        ("log-laplace 3;5", stats.loglaplace(1 / 5, scale=math.exp(3))),
        ("gamma 0.3;2", stats.gamma(0.3, scale=2)),
    ],
)
def test_without_information_an_interval_holds_the_bulk_of_a_prior_with_a_pole(
    tmp_path, cells, distribution
):
    files = with_prior(Version2, tmp_path, cells)
    files.tables["parameter"][1] = f"k 0 inf 0.5 true {cells}"
    files.tables["observable"][1] = "y 0*k 1"
    study = files.study(analyses=["profile"])
    k = identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary["profile"]["k"]
    assert np.diff(distribution.cdf([k["lower"], k["upper"]])) > 0.85


def test_an_unbounded_side_ends_far_in_the_prior_s_tail(tmp_path):
    files = with_prior(Version2, tmp_path, "gamma 3;5")
    files.tables["parameter"][1] = "k 0 inf 0.5 true gamma 3;5"
    (k,) = files.problem().free
    assert stats.gamma(3, scale=5).cdf([k.lower, k.upper]) == pytest.approx([1e-6, 1 - 1e-6])


def test_in_version_2_one_prior_makes_the_others_uniform_in_their_value(tmp_path):
    files = with_prior(Version2, tmp_path, "~ ~")
    files.parameter("other", 1.0)
    files.tables["parameter"].append("other -1 1 0 true normal 0;1")
    problem = files.problem()
    x = np.column_stack([np.log(K), np.zeros(3)])
    density = Target(Posterior.of(problem))(x)[0] + problem.nll({"k": K})
    assert np.diff(density) == pytest.approx(np.diff(np.log(K)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [("normal 1;0", "positive, finite scale"), ("uniform 200;300", "allows no value")],
)
def test_an_impossible_prior_is_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        with_prior(Version1, tmp_path, cells).problem()


@pytest.mark.parametrize(
    ("prior", "usual"),
    [
        ("uniform 1;2", (1, 2)),
        ("~ -1;0", (0.1, 1)),
        ("parameterScaleNormal 0;0.5", (0.1, 10)),
        ("logNormal 0;0.5", (1 / np.e, np.e)),
        ("normal 1;2", (0.01, 5)),
    ],
)
def test_an_initialization_prior_guides_the_search_and_nothing_else(tmp_path, prior, usual):
    files = Version1(tmp_path)
    files.add_columns("parameter", "initializationPriorType initializationPriorParameters", prior)
    (k,) = files.problem().free
    assert (k.lower, k.upper, k.prior, *k.usual) == pytest.approx((0.01, 100, None, *usual))
