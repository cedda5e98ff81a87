"""Each kind of study, small and large, through `identiflow.run`, `identiflow run` and `snakemake`.

    python benchmarks/interfaces.py [subjects cascade ...]

Each time is that of a whole process on two cores, from an empty folder to the report. The
baseline is Python's, which starts no job. Movies and many cells have scripts of their own.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from measure import IDENTIFLOW, ROOT, SNAKEMAKE, measure

IN_PYTHON = "import identiflow; identiflow.run('c.yaml', 2, False)['s'].report('report.html')"
COMMANDS = {
    "Python": [sys.executable, "-c", IN_PYTHON],
    "identiflow": [*IDENTIFLOW, "run", "c.yaml", "-c2"],
    "snakemake": [*SNAKEMAKE, "-s", str(ROOT / "Snakefile"), "-c2", "--configfile", "c.yaml"],
}


def formula(folder: Path, points: int) -> dict:
    """A melting curve with sloping baselines, whose noise the data choose."""
    rng, celsius = np.random.default_rng(0), np.linspace(20, 90, points)
    signal = 1 + 0.004 * celsius + 2 / (1 + np.exp((55 - celsius) / 3))
    table = {"celsius": celsius, "y": signal * rng.lognormal(0, 0.01, points)}
    pd.DataFrame(table).to_csv(folder / "d.csv", index=False)
    melting = "base + drift*celsius + rise/(1 + exp((Tm - celsius)/width))"
    return {
        "model": {"type": "formula", "variable": "celsius", "outputs": {"y": melting}},
        "parameters": {"base": 1, "drift": 0.01, "rise": 1, "Tm": 50, "width": 5},
        "derived": {"onset": "Tm - 2.2*width"},
        "data": {"file": "d.csv"},
    }


def subjects(folder: Path, count: int) -> dict:
    """Three doses by mouth for each of `count` patients, in two arms."""
    rng, hours, rows = np.random.default_rng(0), np.array([0.5, 1, 2, 4, 7, 13, 20, 26, 36]), []
    for patient in range(count):
        ka, ke, volume = np.array([1.4, 0.12 * (1 + patient % 2), 30]) * rng.lognormal(0, 0.2, 3)
        since = np.maximum(hours[:, None] - [0, 12, 24], 0)
        level = 200 / volume * ka / (ka - ke) * (np.exp(-ke * since) - np.exp(-ka * since)).sum(1)
        level *= rng.lognormal(0, 0.08, len(hours))
        rows += [(patient, "AB"[patient % 2], *pair) for pair in zip(hours, level, strict=True)]
    table = pd.DataFrame(rows, columns=["patient", "arm", "hours", "conc"])
    table.to_csv(folder / "d.csv", index=False)
    return {
        "model": {
            "type": "ode",
            "equations": {"gut": "-ka*gut", "blood": "ka*gut - CL/V*blood"},
            "initial": {"gut": 0, "blood": 0},
            "outputs": {"conc": "blood/V"},
            "doses": [{"state": "gut", "amount": 200, "every": 12, "count": 3}],
        },
        "parameters": {"ka": {"bounds": [0.5, 20]}, "CL": 3, "V": 20},
        "data": {"file": "d.csv", "curve": "patient", "group": "arm"},
        "analyses": ["profile"],
    }


def cascade(_folder: Path, tiers: int) -> dict:
    """A kinase cascade with every other tier seen: its structure, predictions and design."""
    above = ["exp(-t/5)", *(f"x{i}" for i in range(tiers - 1))]
    rates = {f"x{i}": f"on{i}*{above[i]}*(1 - x{i}) - off{i}*x{i}" for i in range(tiers)}
    parameters = {f"on{i}": 1 + 0.3 * (i % 3) for i in range(tiers)}
    parameters |= {f"off{i}": 0.2 + 0.1 * (i % 4) for i in range(tiers)}
    return {
        "model": {
            "type": "ode",
            "equations": rates,
            "initial": dict.fromkeys(rates, 0),
            "outputs": {f"y{i}": f"x{i}" for i in range(1, tiers, 2)},
        },
        "parameters": parameters,
        "data": {"times": [1, 2, 4, 6, 9, 12, 16, 24]},
        "noise": {"sigma": 0.02},
        "analyses": ["profile", "structure", "predict", "design"],
        "predict": {"of": ["x0"], "times": [3, 30], "features": ["peak"]},
        "design": {"for": ["on0", "off0"]},
    }


STUDIES = {formula: (30, 5000), subjects: (4, 60), cascade: (2, 6)}


def main() -> None:
    for make, sizes in STUDIES.items():
        for size in sizes if make.__name__ in sys.argv[1:] or not sys.argv[1:] else ():
            with tempfile.TemporaryDirectory() as name:
                folder, costs = Path(name), {}
                (folder / "c.yaml").write_text(json.dumps({"studies": {"s": make(folder, size)}}))
                for interface, command in COMMANDS.items():
                    shutil.rmtree(folder / "results", ignore_errors=True)
                    costs[interface] = measure(command, folder)
            each = (
                f"{interface} {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU "
                f"({cost.cpu / costs['Python'].cpu:.1f} times)"
                for interface, cost in costs.items()
            )
            print(f"{make.__name__} of {size:,}: {'; '.join(each)}", flush=True)


if __name__ == "__main__":
    main()
