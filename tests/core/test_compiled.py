"""Machine code is shared by all who can run it, and by no one else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import identiflow

PACKAGE = Path(identiflow.__file__).parent
KERNEL = """
from identiflow.compiled import compiled
from identiflow.factor import FACTOR

@compiled()
def scaled(x):
    return FACTOR * x
"""
CALL = """
from identiflow.kernel import scaled
print(scaled(1), len(scaled.stats.cache_hits), scaled.stats.cache_path)
"""


def install(folder, factor):
    package = folder / "identiflow"
    package.mkdir(parents=True)
    shutil.copy(PACKAGE / "compiled.py", package)
    for name, text in {"__init__": "", "kernel": KERNEL, "factor": f"FACTOR = {factor}"}.items():
        (package / f"{name}.py").write_text(text)
    return folder


def start(folder, cache, **variables):
    variables |= {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-c", CALL], env=os.environ | variables, stdout=subprocess.PIPE, text=True
    )


def finish(process):
    value, hits, path = process.communicate()[0].split(maxsplit=2)
    return int(value), bool(int(hits)), Path(path.strip())


def test_only_the_same_processor_and_sources_share_machine_code(tmp_path):
    cache, first = tmp_path / "cache", install(tmp_path / "first", 2)
    at_once = [start(first, cache), start(first, cache, NUMBA_CPU_NAME="generic")]
    native, generic = map(finish, at_once)
    assert native[:2] == generic[:2] == (2, False)
    assert native[2] != generic[2] and cache in native[2].parents
    assert finish(start(install(tmp_path / "copy", 2), cache)) == (2, True, native[2])
    assert finish(start(install(tmp_path / "edited", 3), cache))[:2] == (3, False)


def test_a_node_that_cannot_write_to_the_cache_still_runs(tmp_path):
    (tmp_path / "file").touch()
    value, _, path = finish(start(install(tmp_path / "first", 2), tmp_path / "file" / "cache"))
    assert value == 2 and tmp_path / "first" in path.parents


def test_no_function_uses_numbas_own_cache():
    users = [path.name for path in PACKAGE.rglob("*.py") if "cache=True" in path.read_text()]
    assert users == ["compiled.py"]
