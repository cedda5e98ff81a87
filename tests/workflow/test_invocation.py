"""Each thing that identiflow reads from inside Snakemake's `workflow` object."""

import json
import subprocess
import sys

import pytest

PROBE = """
import json
from dataclasses import asdict
from identiflow.engine.invocation import Invocation, Targets
called = Invocation.of(workflow)
def report(_):
    print(json.dumps(asdict(called) | asdict(Targets.of(workflow, called.as_module)), default=str))
    return []
rule fit:
    input: report
    output: touch("one.txt")
"""
USUAL = {
    "main": True,
    "as_module": False,
    "config_files": [],
    "overrides": {},
    "conda": False,
    "forced": [],
    "force_all": False,
    "stages": ["report"],
}


def seen(folder, *words):
    (folder / "probe.smk").write_text(PROBE)
    (folder / "outer.smk").write_text(
        'module m:\n    snakefile: "probe.smk"\nuse rule * from m\n'
        'rule all:\n    input: "one.txt"\n    default_target: True'
    )
    (folder / "c.yaml").write_text("a: 1")
    command = [sys.executable, "-m", "snakemake", "-s", "probe.smk", "-n", *words]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return json.loads(next(line for line in said.splitlines() if line.startswith("{")))


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ([], {}),
        (["-s", "outer.smk", "-F"], {"as_module": True, "force_all": True, "stages": []}),
        (["--", "fit"], {"stages": ["fit"]}),
        (["--until", "fit"], {"stages": []}),
        (["--mode", "remote", "--sdm", "conda"], {"main": False, "conda": True}),
        (["-R", "fit", "--config", "seed=2"], {"forced": ["fit"], "overrides": {"seed": 2}}),
        (["-f", "one.txt"], {"forced": ["one.txt"], "stages": []}),
    ],
)
def test_the_options_are_seen(tmp_path, words, changed):
    assert seen(tmp_path, *words) == USUAL | changed


def test_the_config_files_are_seen(tmp_path):
    (given,) = seen(tmp_path, "--configfile", "c.yaml")["config_files"]
    assert given.endswith("c.yaml")
