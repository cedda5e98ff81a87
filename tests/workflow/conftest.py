import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from projects import Project

SCRIPTS = Path(__file__).parent / "slurm"


@pytest.fixture(scope="session")
def slurm():
    """The folder of a real SLURM of two nodes."""
    if os.geteuid():
        pytest.skip("starting SLURM takes root")
    for program in ("slurmctld", "slurmd", "sbatch", "munged", "ip"):
        if not shutil.which(program, path="/usr/bin:/usr/sbin"):
            pytest.skip(f"{program} is not installed")
    root = Path(tempfile.mkdtemp(prefix="slurm", dir="/tmp"))
    try:
        started = subprocess.run([SCRIPTS / "up.sh", root], capture_output=True, text=True)
        if started.returncode:
            pytest.skip(f"SLURM cannot start here: {started.stderr.strip()}")
        yield root
    finally:
        subprocess.run([SCRIPTS / "down.sh", root], capture_output=True)


@pytest.fixture
def on_slurm(slurm, tmp_path):
    options = ["--slurm", "--slurm-init-seconds-before-status-checks", "1", "--latency-wait", "3"]
    options += ["--seconds-between-status-checks", "1"]
    path = f"{slurm / 'bin'}:{os.environ['PATH']}"
    return Project(tmp_path / "cluster", options, {"PATH": path})


@pytest.fixture(params=["local", pytest.param("slurm", marks=pytest.mark.slurm)])
def anywhere(request, tmp_path):
    """A project that runs on this machine, and then one that runs on SLURM."""
    if request.param == "local":
        return Project(tmp_path / "local")
    project = request.getfixturevalue("on_slurm")
    project.options += ["--retries", "0"]
    return project
