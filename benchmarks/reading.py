"""CPU time from files to checked, normalised curves, beside pandas merely loading the files."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from identiflow.frap.curves.read import read_curves
from identiflow.frap.curves.settings import FrapData

TIMES = 0.1 * np.arange(300)


def regions(rng: np.random.Generator) -> list[np.ndarray]:
    spot = np.where(TIMES < 2, 1, 0.9 - 0.5 * np.exp(-np.abs(TIMES - 2) / 3))
    return [level + rng.normal(0, 10, len(TIMES)) for level in (100 + 1000 * spot, 1000, 100)]


def write(folder: Path, layout: str, cells: int) -> None:
    rng = np.random.default_rng(0)
    columns = ["Axis [s]", "ROI1", "ROI2", "ROI3"]
    tables = {
        f"cell {k}": pd.DataFrame(dict(zip(columns, [TIMES, *regions(rng)], strict=True)))
        for k in range(cells)
    }
    if layout == "wide":
        spots = {name: table["ROI1"] for name, table in tables.items()}
        tables = {"wide": pd.DataFrame({"time": TIMES, **spots})}
    elif layout == "long":
        tables = {"long": pd.concat(table.assign(cell=name) for name, table in tables.items())}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, float_format="%.3f")


def cpu(work: Callable[[Path], object], folder: Path) -> float:
    start = time.process_time()
    work(folder)
    return time.process_time() - start


def main() -> None:
    for layout in ("folder", "wide", "long"):
        for cells in (50, 500):
            with tempfile.TemporaryDirectory() as name:
                write(folder := Path(name), layout, cells)
                ours = cpu(lambda path: read_curves(FrapData(file=path)), folder)
                theirs = cpu(lambda path: list(map(pd.read_csv, path.iterdir())), folder)
            print(
                f"{layout:6} {cells:3} cells of {len(TIMES)} frames: {ours:.2f} s, "
                f"{1000 * ours / cells:.1f} ms a cell, {ours / theirs:.1f} times pandas.read_csv"
            )


if __name__ == "__main__":
    main()
