"""A stage's key must change with any code that the stage uses."""

import shutil

import pytest

from identiflow.config.load import validate
from identiflow.engine import keys
from identiflow.engine.scheduler import Scheduler

STUDY = {
    "model": {"type": "formula", "outputs": {"y": "exp(-k*t)"}},
    "parameters": {"k": 1},
    "analyses": ["fisher", "profile"],
    "data": {"times": [0, 1, 2, 4, 8]},
}


@pytest.mark.parametrize(
    ("edited", "redone"),
    [
        ("frap/solver/kernel.py", {"report"}),
        ("report/page.py", {"report"}),
        ("analyses/fit/report.py", {"report"}),
        ("methods/profile/holding.py", {"profile", "fisher", "advice", "report"}),
        ("methods/edge.py", {"fit", "profile", "fisher", "advice", "report"}),
        (
            "problem/noise/__init__.py",
            {"prepare", "sweep", "fit", "profile", "fisher", "advice", "report"},
        ),
        (
            "models/formula/program.py",
            {"prepare", "sweep", "fit", "profile", "fisher", "advice", "report"},
        ),
    ],
)
def test_editing_a_module_redoes_the_stages_that_use_it(tmp_path, monkeypatch, edited, redone):
    def keys_of(copy, addition):
        shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__"))
        with (copy / edited).open("a", encoding="utf-8") as file:
            file.write(addition)
        monkeypatch.setattr(keys, "PACKAGE", copy)
        plans = Scheduler(validate({"studies": {"s": STUDY}}, "test")).studies["s"].plan.stages
        return {stage: plan.key for stage, plan in plans.items()}

    package = keys.PACKAGE
    monkeypatch.chdir(tmp_path)
    before, after = keys_of(tmp_path / "old", ""), keys_of(tmp_path / "new", "EDITED = 1\n")
    assert {stage for stage in before if before[stage] != after[stage]} == redone
