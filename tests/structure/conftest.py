import numpy as np
import pytest

from identiflow.analyses.structure.steps import prove_problem
from identiflow.config.load import validate
from identiflow.problem.build import build


@pytest.fixture(scope="session")
def prove():
    """Gives the proof for a model's section and any further keys of its study."""

    def run(model, effort=1.0, **more):
        study = {"model": model, "analyses": ["structure"], **more}
        settings = validate({"studies": {"s": study}}, "test").studies["s"]
        problem = build("s", settings, 1).problems["data"]
        return prove_problem(problem, np.random.default_rng(0), effort)

    return run
