"""Adding a curve redoes that curve alone, and gives the numbers of a run from nothing."""

import os
import subprocess
import sys
from contextlib import chdir

import numpy as np
import pytest
import xarray

import identiflow
from identiflow import jobs
from identiflow.config.load import validate
from identiflow.engine import tasks
from identiflow.engine.schedule import VARIABLE
from identiflow.engine.scheduler import Scheduler

TIMES = np.arange(-3, 30) * 0.5
FRAP = {
    "model": {"type": "frap", "kinetics": "diffusion", "bleach": {"shape": "circle", "radius": 2}},
    "data": {"file": "table.csv", "time": "time", "signal": "y", "curve": "name"},
    "sweep": {"points": 64},
    "profile": {"points": 3, "parameters": ["D"]},
}
SUBJECTS = FRAP | {
    "model": {"type": "formula", "outputs": {"y": "1 - a*exp(-D*t)*sqrt(a - 0.01)"}},
    "parameters": {"a": 0.8, "D": 0.5},
    "noise": {"sigma": 0.01, "correlation": 0},
    "analyses": ["profile"],
}


def write(folder, rates, times):
    rows = ["name,time,y"]
    for name, rate in rates.items():
        scatter = np.random.default_rng(ord(name)).normal(0, 0.01, len(times))
        values = np.where(times < 0, 1, 1 - 0.7 * np.exp(-rate * times)) + scatter
        rows += [f"{name},{t},{y}" for t, y in zip(times, values, strict=True)]
    (folder / "table.csv").write_text("\n".join(rows))


@pytest.fixture
def run(monkeypatch):
    """Runs a study up to its profiles as its one job would, and gives the curves that had tasks."""
    worked, run_task = set(), tasks._run_task

    def counted(context, step, number):
        worked.add(context.curves[number * len(context.curves) // context.layout(step).size])
        return run_task(context, step, number)

    def run(folder, settings, forced=()):
        worked.clear()
        monkeypatch.setenv(VARIABLE, str(len([*folder.glob(".snakemake/identiflow/*")])))
        with chdir(folder):
            config = validate({"studies": {"s": settings}}, "test")
            Scheduler(config).schedule(
                ["profile"], True, lambda _, plan: plan.stage in forced
            ).save()
            jobs.main("s", "study", "1")
        return set(worked)

    monkeypatch.setattr(tasks, "_run_task", counted)
    return run


@pytest.mark.parametrize(("settings", "times"), [(FRAP, TIMES), (SUBJECTS, TIMES[3:])])
def test_only_new_and_changed_curves_are_redone(run, tmp_path, settings, times):
    grown, fresh = tmp_path / "grown", tmp_path / "fresh"
    for folder in (grown, fresh):
        folder.mkdir()
    write(grown, {"b": 0.5, "c": 0.6, "d": 0.7, "e": 0.4}, times)
    assert run(grown, settings) == set("bcde")
    for folder in (grown, fresh):
        write(folder, {"a": 0.3, "b": 0.5, "c": 0.65, "e": 0.4}, times)
    assert run(grown, settings) == set("ac") and run(fresh, settings) == set("abce")
    ours, theirs = (identiflow.open_results(folder / "results/s") for folder in (grown, fresh))
    for stage, dataset in theirs.items():
        xarray.testing.assert_identical(ours[stage], dataset)
    assert run(grown, settings, forced=["profile"]) == set("abce")
    assert run(grown, settings | {"profile": {"points": 4, "parameters": ["D"]}}) == set("abce")


@pytest.mark.parametrize(("settings", "times"), [(FRAP, TIMES), (SUBJECTS, TIMES[3:])])
def test_another_process_finds_the_same_digests(tmp_path, settings, times):
    write(tmp_path, {"a": 0.5, "b": 0.6}, times)
    script = (
        "from identiflow.config.load import validate\n"
        "from identiflow.engine.scheduler import Scheduler\n"
        f"config = validate({{'studies': {{'s': {settings!r}}}}}, 'test')\n"
        "print(Scheduler(config).studies['s'].plan.curves)"
    )

    def digests(seed):
        own = {"PYTHONHASHSEED": seed, "XDG_CACHE_HOME": str(tmp_path / seed)}
        return subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | own
        )

    assert digests("1") == digests("2") == digests("3")
