"""Runs every benchmark, for docs/benchmarks.md. Run it on an otherwise idle machine.

The comparison with pyPESTO needs PEER_PYTHON and PETAB_PROBLEMS; see petab_peer.py. NIST's
regressions need NIST_DATA, the folder of their .dat files. The check of the PEtab problems needs
libRoadRunner too, and the SBML test suite needs SBML_CASES, the folder of its semantic cases.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

OWN = "frap_solver ode_solver chains combinations reading workflow cells interval_coverage"
OWN += " frap_truth percentages noise_coverage noise_time structure random_structure subjects"
OWN += " movie_speed movie_coverage predictions design movie_design advice"
PETAB = "Boehm Bruno Rahman Perelson Brannmark Weber Zheng"


def main() -> None:
    runs = [*([name] for name in OWN.split()), ["cells", "--cells", "500"]]
    peer, problems = os.environ.get("PEER_PYTHON"), os.environ.get("PETAB_PROBLEMS")
    if problems:
        runs.append(["optima", problems])
    if peer and problems:
        runs.append(["petab_peer", problems, "--python", peer, *PETAB.split()])
        runs.append(["ode_peer", problems, "--python", peer])
    else:
        print("Leaving out pyPESTO, as PEER_PYTHON and PETAB_PROBLEMS are not set.")
    if problems and find_spec("roadrunner"):
        runs.append(["petab_collection", problems])
    if cases := os.environ.get("SBML_CASES"):
        runs.append(["sbml_suite", cases])
    if nist := os.environ.get("NIST_DATA"):
        runs.append(["nist", nist])
    for name, *options in runs:
        print(f"\n== {name} ==", flush=True)
        command = [sys.executable, str(Path(__file__).with_name(f"{name}.py")), *options]
        subprocess.run(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, check=True)


if __name__ == "__main__":
    main()
