"""100 cells, each fitted with the one-site model and all its profiles, from files to report.

    python benchmarks/cells.py [--cells 100] [--shared]

The baseline is two minutes on two cores. With `--shared`, D is also fitted jointly. One more cell
is then added, and the study is run again. If Chromium is installed, its page is opened.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from identiflow.frap.solver.geometry import Circle
from identiflow.frap.solver.model import FrapModel
from identiflow.problem.noise.correlation import draw
from measure import IDENTIFLOW, ROOT, measure

sys.path.insert(0, str(ROOT / "tests"))
from browser import Browser

BASELINE = 120.0
CORES = 2
FRAME, BEFORE, AFTER = 0.25, 10, 200


def write_cells(folder: Path, count: int) -> None:
    """Raw traces with a reference, a soft bleach and correlated noise: two groups, on four days."""
    rng = np.random.default_rng(1)
    times = FRAME * np.arange(BEFORE + AFTER)
    model = FrapModel(
        times[:AFTER],
        kinetics="one_site",
        immobile=False,
        bleach=Circle(2),
        postbleach=None,
        domain=None,
        free_p=False,
        fading=False,
        whole_cell_normalised=True,
    )
    rows = ["file,group,day"]
    for cell in range(count):
        typical = {"D": 4, "beta1": 0.1 * (1 + cell % 2), "beta2": 0.1, "alpha": 0.6, "edge": 0.8}
        values = {name: value * rng.lognormal(0, 0.2) for name, value in typical.items()}
        curve = model.simulate(np.array([values.get(name, 1.0) for name in model.parameters]))
        level = np.append(np.ones(BEFORE), curve) + draw(np.full(len(times), 0.02), 0.4, rng)
        reference = 800 * np.exp(-times / 300)
        table = np.column_stack([times, 50 + reference * level, 50 + reference, 0 * times + 50])
        header = "time,bleach,reference,background"
        np.savetxt(folder / f"{cell}.csv", table, "%.6g", ",", header=header, comments="")
        rows.append(f"{cell}.csv,{('wild type', 'mutant')[cell % 2]},{cell // 2 % 4 + 1}")
    (folder / "samples.csv").write_text("\n".join(rows) + "\n")


def time_the_page(page: Path, chromium: str) -> None:
    """Until the page is drawn, and then until a cell's figures are. The baseline is two seconds."""
    drawn = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    with tempfile.TemporaryDirectory() as profile:
        browser = Browser(chromium, profile)
        browser.send("Performance.enable", timeDomain="threadTicks")
        began = time.perf_counter()
        browser.open(page)
        browser.run(drawn)
        opened = time.perf_counter()
        metrics = {m["name"]: m["value"] for m in browser.send("Performance.getMetrics")["metrics"]}
        browser.run(f"toggle(document.querySelector('[data-detail]')).then(() => {drawn})")
        print(
            f"The page, of {page.stat().st_size / 1e6:.1f} MB, opens in {opened - began:.2f} s "
            f"({metrics['TaskDuration']:.2f} s of CPU), and a cell in "
            f"{time.perf_counter() - opened:.2f} s"
        )
        browser.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100)
    parser.add_argument("--shared", action="store_true")
    options = parser.parse_args()
    study = {
        "model": {"type": "frap", "bleach": {"shape": "circle", "radius": 2}},
        "data": {"samples": "samples.csv"},
        "shared": ["D"] * options.shared,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cells(folder, options.cells + 1)
        rows = (folder / "samples.csv").read_text().splitlines(keepends=True)
        (folder / "samples.csv").write_text("".join(rows[:-1]))
        (folder / "cells.yaml").write_text(json.dumps({"studies": {"cells": study}}))
        command = [*IDENTIFLOW, "run", "cells.yaml", "--cores", str(CORES)]
        cost = measure(command, folder)
        (folder / "samples.csv").write_text("".join(rows))
        again = measure(command, folder)
        if chromium := shutil.which("chromium"):
            time_the_page(folder / "results/cells/report.html", chromium)
    print(
        f"{options.cells} cells: {cost.wall:.0f} s on {CORES} cores, {cost.wall / BASELINE:.2f} of "
        f"the baseline; {cost.cpu:.0f} s of CPU, {cost.cpu / CORES / BASELINE:.2f} of the "
        f"baseline's; {cost.megabytes:.0f} MB"
    )
    print(
        f"One cell more: {again.wall / cost.wall:.2f} of that time, {again.cpu / cost.cpu:.2f} of "
        "that CPU"
    )
    for run in (cost, again):
        print(*(line for line in run.said.splitlines() if line.startswith("Cost:")))


if __name__ == "__main__":
    main()
