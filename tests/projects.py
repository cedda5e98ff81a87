"""A user's folder, and the workflow run in it as they would run it."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import xarray
import yaml

import identiflow

ROOT = Path(__file__).resolve().parents[1]

MODEL = """
import time
from pathlib import Path

import numpy as np


def simulate(p, t):
    if Path("slow").exists():
        time.sleep(Path("slow").stat().st_size / 1000)
    return p["a"] * p["b"] * np.exp(-p["k"] * t)
"""
DATA = "t,y\n" + "".join(
    f"{t},{y}\n" for t, y in enumerate([6.03, 3.61, 2.24, 1.31, 0.83, 0.47, 0.33, 0.16])
)
STUDY = {
    "model": {"type": "python", "function": "model.py:simulate"},
    "parameters": {"a": 2, "b": {"value": 3, "fixed": True}, "k": 0.5},
    "data": {"file": "data.csv", "time": "t", "signal": "y"},
    "noise": {"sigma": 0.05},
    "sweep": {"points": 32},
    "fit": {"starts": 2},
    "profile": {"points": 3},
    "analyses": ["fisher", "profile"],
}


def study(**changes):
    return copy.deepcopy(STUDY) | changes


class Project:
    def __init__(self, folder, options=(), environment=None):
        self.folder, self.options = Path(folder), list(options)
        # No test may reach a SLURM that this machine belongs to.
        self.environment = os.environ | {"SLURM_CONF": os.devnull} | (environment or {})
        self.folder.mkdir(exist_ok=True)
        if not (self.folder / "model.py").exists():
            (self.folder / "model.py").write_text(MODEL)
            (self.folder / "data.csv").write_text(DATA)

    def __truediv__(self, name):
        return self.folder / name

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Project(folder, self.options, self.environment)

    def configure(self, studies, **top):
        (self / "my.yaml").write_text(yaml.safe_dump(top | {"studies": studies}, sort_keys=False))
        return self

    def slow(self, seconds):
        """Makes each call of the model take this long, by a file that the model never opens."""
        (self / "slow").write_bytes(bytes(round(1000 * seconds)))

    def start(self, *words, command=None):
        command = command or ["identiflow.cli", "run", "my.yaml", *words, *self.options]
        return subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *words, ok=True, command=None):
        process = self.start(*words, command=command)
        said = process.communicate(timeout=1800)[0]
        assert (process.returncode == 0) == ok, said
        return said

    def snakemake(self, *words, root=ROOT, ok=True):
        command = ["snakemake", *words, "-s", str(root / "Snakefile"), "--configfile", "my.yaml"]
        return self.run(command=command, ok=ok)

    def planned(self, *words, root=ROOT):
        """How many jobs a dry run lists for each study and rule."""
        said = self.snakemake(*words, "-n", root=root)
        return Counter(
            (name, rule)
            for rule, name in re.findall(
                r"rule (\w+):\n(?:    .*\n)*?    output: results/(.*?)/", said
            )
        )

    def redone(self, *words, root=ROOT):
        """The stages that would run again, for each study."""
        stages, said = {}, self.snakemake(*words, "-n", root=root)
        for name, stage in re.findall(r"output: results/(.*?)/plan/(\w+)-", said):
            stages.setdefault(name, set()).add(stage)
        return stages

    def summary(self, name):
        return json.loads((self / f"results/{name}/summary.json").read_text())

    def stored(self):
        """The bytes of every finished result."""
        names = ("*/*.nc", "*/summary.json", "*/report.html")
        return {p: p.read_bytes() for name in names for p in (self / "results").glob(name)}

    def await_file(self, pattern, process, seconds=300):
        deadline = time.monotonic() + seconds
        while not (found := list(self.folder.glob(pattern))):
            assert process.poll() is None, process.stdout.read()
            assert time.monotonic() < deadline, f"no {pattern} appeared"
            time.sleep(0.05)
        return found[0]

    def assert_same_numbers(self, other, name):
        ours, theirs = (identiflow.open_results(p / f"results/{name}") for p in (self, other))
        assert ours.keys() == theirs.keys()
        for stage in ours:
            xarray.testing.assert_identical(ours[stage], theirs[stage])
        assert self.summary(name) == other.summary(name)
