import shutil

import pytest

from browser import Browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    running = Browser(chromium, tmp_path_factory.mktemp("browser"))
    yield running
    running.close()
