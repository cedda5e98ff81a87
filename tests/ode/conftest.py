import numpy as np
import pytest

from identiflow.config.study import StudySettings
from identiflow.models import failures
from identiflow.models.ode.study import build


@pytest.fixture(scope="session")
def study():
    def make(model, **sections):
        settings = StudySettings.model_validate({"model": {"type": "ode", **model}, **sections})
        return build(settings, np.random.default_rng(0))

    return make


@pytest.fixture(scope="session")
def solver(study):
    """From equations to a function that gives the outputs, and their derivatives by name."""

    def make(equations, initial, output, values, times, sharp=True, **more):
        model = {"equations": equations, "initial": initial, "outputs": {"y": output}, **more}
        parameters = {name: {"value": v, "bounds": [-1e30, 1e30]} for name, v in values.items()}
        found = study(model, parameters=parameters, data={"times": list(times)})
        model = found.problems["data"].experiments[0].model
        model = model.sharpened() if sharp else model

        def solve(**changes):
            failures.take()
            point = np.array([(values | changes)[name] for name in model.parameters], dtype=float)
            outputs, slopes = model.sensitivities(point)
            return outputs, dict(zip(model.parameters, slopes.T, strict=True))

        solve.accuracy = model.accuracy
        return solve

    return make


@pytest.fixture(scope="session")
def agrees():
    """Checks a solver against a closed form, whose derivatives come from a complex step."""

    def check(solve, exact, values):
        outputs, slopes = solve(**values)
        pairs = {"outputs": (outputs, exact(**values).real)}
        for name, value in values.items():
            h = 1e-30 * (abs(value) or 1)
            pairs[name] = slopes[name], exact(**values | {name: value + h * 1j}).imag / h
        for name, (found, truth) in pairs.items():
            assert np.linalg.norm(found - truth) <= solve.accuracy * np.linalg.norm(truth), name

    return check
