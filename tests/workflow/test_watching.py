"""The files that a user's model reads are watched, although no config names them."""

import os

import numpy as np
import pytest

from identiflow.models import opened
from identiflow.models.python.runner import Runner
from identiflow.models.python.worker import Simulator
from projects import Project, study

MODEL = """
import numpy as np
from helpers import scale


def simulate(p, t):
    late = float(open("late.txt").read()) if p["k"] > 100 else 1
    return scale() * late * p["a"] * p["b"] * np.exp(-p["k"] * t)
"""
HELPERS = """
from pathlib import Path


def scale():
    return float((Path(__file__).parent / "scale.txt").read_text())
"""


def test_a_change_to_what_the_model_imports_or_opens_redoes_the_study(tmp_path):
    grid = {"grid": {"a": [1, 2], "k": [0.5, 200]}}
    first = Project(tmp_path / "first").configure({"one": study(analyses=[], sweep=grid)})
    inputs = {"model.py": MODEL, "helpers.py": HELPERS, "scale.txt": "1", "late.txt": "1"}
    for name, text in inputs.items():
        (first / name).write_text(text)
    first.run()
    copy = first.copy(tmp_path / "copy")
    (first / "scale.txt").write_text("7")
    assert not copy.redone()
    for name in ("helpers.py", "late.txt"):
        (copy / name).write_text(inputs[name] + "\n")
        assert "prepare" in copy.redone()["one"]
        (copy / name).write_text(inputs[name])
    (copy / "scale.txt").write_text("2")
    assert "'scale.txt' has changed" in copy.run()
    amounts = [one.summary("one")["fit"]["parameters"]["a"] for one in (first, copy)]
    assert amounts[0] == pytest.approx(2 * amounts[1], rel=1e-3)
    assert not copy.redone()


def test_libraries_are_watched_but_not_the_models_own_scratch_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(opened, "read", {})
    (tmp_path / "out.txt").write_text("left by an earlier call")
    os.utime(tmp_path / "out.txt", (0, 0))
    (tmp_path / "m.py").write_text(
        "import subprocess, jinja2\n"
        "def f(p, t):\n"
        "    subprocess.run(f'echo {p[\"a\"]} > out.txt', shell=True)\n"
        "    return float(open('out.txt').read()) * t\n"
    )
    simulator = Simulator((tmp_path / "m.py", "f"), None, ("a",), ("a",), np.ones(1), 60)
    assert Runner(simulator).call(np.array([[3.0]]))[0]["y"] == 3
    assert {"m.py", "library:jinja2"} <= opened.read.keys() and "out.txt" not in opened.read
