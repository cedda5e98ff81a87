"""Each thing that identiflow reads from inside Snakemake's `workflow` object."""

import json
import subprocess
import sys

import pytest

PROBE = """
import json
from dataclasses import asdict
from identiflow.engine.invocation import Invocation
print(json.dumps(asdict(Invocation.of(workflow)), default=str))
rule one:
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
}


def seen(folder, *words):
    (folder / "probe.smk").write_text(PROBE)
    (folder / "outer.smk").write_text('module m:\n    snakefile: "probe.smk"\nuse rule * from m')
    (folder / "c.yaml").write_text("a: 1")
    command = [sys.executable, "-m", "snakemake", "-s", "probe.smk", "-n", *words]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return json.loads(next(line for line in said.splitlines() if line.startswith("{")))


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ([], {}),
        (["-s", "outer.smk", "-F"], {"as_module": True, "force_all": True}),
        (["--mode", "remote", "--sdm", "conda"], {"main": False, "conda": True}),
        (["-R", "one", "--config", "seed=2"], {"forced": ["one"], "overrides": {"seed": 2}}),
        (["-f", "one.txt"], {"forced": ["one.txt"]}),
    ],
)
def test_the_options_are_seen(tmp_path, words, changed):
    assert seen(tmp_path, *words) == USUAL | changed


def test_the_config_files_are_seen(tmp_path):
    (given,) = seen(tmp_path, "--configfile", "c.yaml")["config_files"]
    assert given.endswith("c.yaml")
