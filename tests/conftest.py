import os
import tempfile
from contextlib import chdir
from pathlib import Path

import numba
import pytest
from hypothesis import settings

import identiflow
from identiflow.compiled import cache_folder
from identiflow.report.write import write_report

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is kept beside the checkout and never in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_cache():
    """Keeps the built studies of the tests out of the user's cache. The solvers stay there."""
    os.environ["NUMBA_CACHE_DIR"] = str(cache_folder())
    numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        yield


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Gives a study's results, with the files of its report in their `folder`."""

    def run(settings, name="study", inputs=None):
        root = tmp_path_factory.mktemp("study")
        for file, text in (inputs or {}).items():
            (root / file).write_text(text, encoding="utf-8")
        with chdir(root):
            results = identiflow.run({"studies": {name: settings}}, progress=False)[name]
        results.folder = root / "report"
        write_report(results.context, results.folder)
        return results

    return run
