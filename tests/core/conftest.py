import pytest

import identiflow


@pytest.fixture(scope="session")
def run():
    """Gives a study's summary, without the time that drawing its report would take."""
    return lambda study: identiflow.run({"studies": {"s": study}}, progress=False)["s"].summary
