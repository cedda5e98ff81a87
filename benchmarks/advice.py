"""What the quick advice adds to a default run, each in a fresh process.

The whole run includes start-up and the report's page, but not Snakemake.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import yaml

from cells import write_cells
from design import CASES
from measure import ROOT
from stages import run

sys.path.insert(0, str(ROOT / "tests"))
import finite_movies
from frap_cells import WITHOUT_BINDING

CELLS = 12


def studies(folder: Path) -> dict[str, dict]:
    rng, examples = np.random.default_rng(0), (ROOT / "config/config.yaml").read_text()
    found = yaml.safe_load(examples.replace("config/", f"{ROOT}/config/"))["studies"]
    found = {name: {**one, "analyses": None} for name, one in found.items()}
    for case in ("absorption", "saturation"):
        _, model, parameters, times, noise = CASES[case]
        data = {"times": times, "add_noise": True}
        found[case] = {"model": model, "parameters": parameters, "data": data, "noise": noise}
    dim = finite_movies.EXAMPLE.but(photons=6)
    counts = finite_movies.record(dim, finite_movies.expected(dim), rng)
    found["movie"]["data"] = {"file": finite_movies.save(folder / "dim.tif", dim, counts)}
    free = WITHOUT_BINDING["round"]
    found["no_binding"] = {
        "model": free.settings,
        "data": {"file": free.write(folder / "free.csv", rng)},
    }
    write_cells(folder, CELLS)
    files = [folder / f"{cell}.csv" for cell in range(CELLS)]
    return found | {"cells": {"model": found["cell"]["model"], "data": {"file": files}}}


def cost(name: str, study: dict, page: Path) -> None:
    results, seconds = run(study)
    results.report(page)
    own = seconds.pop("advice")
    computing, whole = sum(seconds.values()), time.process_time() - own
    print(
        f"{name}: {own:.2f} s adds {own / whole:.0%} to the whole run of {whole:.1f} s, and "
        f"{own / computing:.0%} to its {computing:.2f} s of computing",
        *(line for line in results.summary["answer"] if "would" in line),
        sep="\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("petab", nargs="*", type=Path, help="YAML files of PEtab problems")
    problems = {path.stem: {"petab": path} for path in parser.parse_args().petab}
    with tempfile.TemporaryDirectory() as folder:
        for name, study in (studies(Path(folder)) | problems).items():
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
                fresh.submit(cost, name, study, Path(folder) / "report.html").result()


if __name__ == "__main__":
    main()
