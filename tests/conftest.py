from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import settings

from identiflow.config.load import validate
from identiflow.engine import files
from identiflow.engine.plan import install
from identiflow.engine.planner import schedule
from identiflow.report.write import write_report
from identiflow.stages.prepare import prepare
from identiflow.stages.whole import run_stage

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is kept beside the checkout and never in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Takes a study through its stages in this process, and returns the folder of its results."""

    def run(settings, name="study", inputs=None):
        root = tmp_path_factory.mktemp("study")
        for file, text in (inputs or {}).items():
            (root / file).write_text(text, encoding="utf-8")
        with chdir(root):
            config = validate({"studies": {name: settings}}, "test")
            folder = root / files.RESULTS / name
            for stage, plan in schedule(config, cluster=False).studies[name].plans.items():
                path = folder / plan.name
                if stage == "prepare":
                    prepare(path)
                    continue
                install(plan, plan.text(), folder)
                if plan.steps:
                    run_stage(path, workers=1)
            write_report(path)
        return folder

    return run
