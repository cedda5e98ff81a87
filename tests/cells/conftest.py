import pytest


@pytest.fixture(scope="session")
def run(run_study):
    """Gives a study's summary, and all its results."""

    def summarised(settings):
        results = run_study(settings)
        return results.summary, results

    return summarised
