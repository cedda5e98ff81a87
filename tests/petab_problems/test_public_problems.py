import numpy as np
import pytest
import yaml

from identiflow.petab.settings import PetabStudySettings
from identiflow.petab.study import build

# As AMICI's tests record them, or to five decimals from benchmarks/petab_collection.py, which
# solves with libRoadRunner. The records of Chen, Crauste and Smith differ from a tight solve.
LIKELIHOODS = {
    "Armistead": -301.91618,
    "Bachmann": -418.4057,
    "Blasi": -642.82690,
    "Boehm": 138.2220,
    "Borghans": -83.3237,
    "Brannmark": 141.8891,
    "Bruno": -46.6882,
    "Chen": 130591.75298,
    "Crauste": 190.96398,
    "Fujita": -53.0838,
    "Isensee": 3949.3760,
    "Lang": -2741.69646,
    "Liu": 723.35749,
    "Perelson": 432.03855,
    "Rahman": 21.15349,
    "SalazarCavazos": 367.18761,
    "Smith": 888198.43896,
    "Weber": 296.2018,
    "Zheng": -278.3335,
}
LARGE = ["Bachmann", "Chen", "Isensee", "Lang", "SalazarCavazos", "Smith", "Zheng", "Borghans"]
"""Their gradients take too long to check here, and are left to that benchmark."""


def load(path):
    return build(PetabStudySettings(petab=path), np.random.default_rng(0)).problems["data"]


def benchmark(shared, name):
    return load(next((shared / "data/petab").glob(f"{name}*/*.yaml")))


@pytest.mark.parametrize(
    ("suite", "case"),
    [
        *(("petab-test-suite", f"{number:04}") for number in range(1, 21)),
        *(("petab-test-suite-v2", f"{number:04}") for number in range(1, 33) if number != 19),
    ],
)
def test_the_petab_test_suites(shared, suite, case):
    folder = shared / "data" / suite / case
    problem = load(folder / f"_{case}.yaml")
    solution = yaml.safe_load((folder / f"_{case}_solution.yaml").read_text())
    nominal = problem.scales.coordinates(np.array([p.value for p in problem.free]))
    errors = [at.standard for e, values in problem.each(nominal) for at in e.errors(values)]
    assert problem.nll() == pytest.approx(-solution["llh"], abs=1e-6)
    assert np.sum(np.concatenate(errors) ** 2) == pytest.approx(solution["chi2"], abs=1e-6)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_the_likelihood_at_the_nominal_values(shared, name):
    assert benchmark(shared, name).nll() == pytest.approx(LIKELIHOODS[name], abs=2e-4)


@pytest.mark.parametrize("name", [name for name in LIKELIHOODS if name not in LARGE])
def test_sensitivities_agree_with_differences(shared, name):
    problem = benchmark(shared, name)
    # Crauste's nominal values lie a millionth away from a solution that blows up.
    point = problem.start - 0.1 * (np.array(problem.names) == "rho_P")
    for experiment, values in problem.each(point):
        model, sharp = experiment.model, experiment.model.sharpened()
        values = values[: len(model.parameters)]
        outputs, slopes = model.sensitivities(values)
        for column, parameter in enumerate(model.parameters):
            if parameter in problem.names:
                step = 1e-6 * values * (np.arange(len(values)) == column)
                change = (sharp.simulate(values + step) - sharp.simulate(values - step)) / 2e-6
                error = np.linalg.norm(slopes[:, column] * values[column] - change)
                assert error <= 1e-5 * np.linalg.norm(change) + 1e-7 * np.linalg.norm(outputs)
