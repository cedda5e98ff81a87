"""One likelihood, and one with its gradient and Fisher matrix, beside AMICI in the same run.

    python -m venv peer && peer/bin/pip install 'pypesto[amici,petab]'
    python benchmarks/ode_peer.py PROBLEMS --python peer/bin/python --compiled amici Boehm Zheng

PROBLEMS holds one folder for each PEtab problem; without names, all are run. AMICI is called
through pyPESTO at its defaults, and compiles each model. With `--compiled`, it keeps them in that
folder for later runs. Times are the least CPU time of several calls at the nominal values.

A call that fails stops early, so it is not timed. Where AMICI keeps failing at its defaults, it
gets a looser absolute tolerance and more steps, and the problem is marked with a star.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SECONDS = 0.3
"""A call is repeated for this long."""
PATIENCE = 3.0
"""Seconds of calls that fail, after which no more are tried."""
CALLS = itertools.count(1)
RELAXED_TOLERANCE, RELAXED_STEPS = 1e-10, 10**6
"""In place of AMICI's 1e-16 and 10,000."""


def milliseconds(call: Callable[[np.ndarray], float], x: np.ndarray, inward: np.ndarray) -> float:
    """The call gives the objective. NaN if it keeps failing.

    Each call gets a point of its own, so that no tool can answer from memory.
    """
    times: list[float] = []
    failed: list[float] = []
    while sum(times) < SECONDS and sum(failed) < PATIENCE:
        nearby = x + 1e-12 * next(CALLS) * inward * np.abs(x)
        began = time.process_time()
        (times if math.isfinite(call(nearby)) else failed).append(time.process_time() - began)
    return 1e3 * min(times, default=math.nan)


def run_amici(problem_file: str) -> None:
    """Runs in the peer's interpreter."""
    import pypesto.petab

    importer = pypesto.petab.PetabImporter.from_yaml(problem_file)
    problem = importer.create_problem()
    x = np.nan_to_num(importer.petab_problem.x_nominal_free_scaled, neginf=-300)
    inward = np.sign(problem.lb + problem.ub - 2 * x)
    objective = problem.objective
    # A problem with priors adds them to the objective that holds the solver.
    solver = getattr(objective, "_objectives", [objective])[0].amici_solver
    found = {"relaxed": 0.0}
    for key, call in {"value": objective, "slopes": lambda x: objective(x, (0, 1, 2))[0]}.items():
        found[key] = milliseconds(call, x, inward)
        if math.isnan(found[key]):
            solver.set_absolute_tolerance(RELAXED_TOLERANCE)
            solver.set_max_steps(RELAXED_STEPS)
            found |= {"relaxed": 1.0, key: milliseconds(call, x, inward)}
    print(json.dumps(found | {"objective": float(objective(x))}))


def peer(problem: Path, python: str, compiled: Path) -> dict[str, float] | None:
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
    command = [python, "-P", str(Path(__file__).resolve()), "--as-peer", str(problem)]
    done = subprocess.run(
        command, cwd=compiled, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    if done.returncode:
        print(f"AMICI failed on {problem.stem}:\n{done.stderr[-500:]}", file=sys.stderr)
        return None
    return json.loads(done.stdout.splitlines()[-1])


def ours(problem_file: Path) -> dict[str, float]:
    import identiflow

    with tempfile.TemporaryDirectory() as name:
        config = Path(name, "config.yaml")
        config.write_text(json.dumps({"studies": {"study": {"petab": str(problem_file)}}}))
        problem = identiflow.load_problem(config, "study")
    x = problem.start
    inward = np.sign(problem.lower + problem.upper - 2 * x)
    return {
        "objective": float(problem.objective(x)),
        "value": milliseconds(lambda x: float(problem.objective(x)), x, inward),
        "slopes": milliseconds(lambda x: problem.linearise(x).value, x, inward),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--python", default=os.environ.get("PYPESTO_PYTHON"), help="the peer's")
    parser.add_argument("--compiled", type=Path)
    options = parser.parse_intermixed_args()
    if not options.python:
        parser.error("give pyPESTO's interpreter as --python or PYPESTO_PYTHON")
    scratch = tempfile.TemporaryDirectory()
    compiled = options.compiled or Path(scratch.name)
    compiled.mkdir(parents=True, exist_ok=True)
    print(f"{'':<16}{'objective':>30}{'likelihood, ms':>30}{'with gradient and Fisher':>30}")
    print(f"{'':<16}{'ours':>15}{'AMICI':>15}" + f"{'ours':>10}{'AMICI':>10}{'ratio':>10}" * 2)
    for name in options.names or [""]:
        problems = sorted(options.folder.resolve().glob(f"{name}*/*.yaml"))
        if not problems:
            parser.error(f"{options.folder} has no problem {name}")
        for problem in problems:
            theirs = peer(problem, str(Path(options.python).absolute()), compiled)
            if theirs is None:
                continue
            own = ours(problem)
            line = f"{problem.parent.name.split('_')[0] + '*' * bool(theirs['relaxed']):<16}"
            line += f"{own['objective']:>15.4f}{theirs['objective']:>15.4f}"
            for key in ("value", "slopes"):
                line += f"{own[key]:>10.2f}{theirs[key]:>10.2f}{theirs[key] / own[key]:>10.1f}"
            print(line, flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as-peer"]:
        run_amici(sys.argv[2])
    else:
        main()
