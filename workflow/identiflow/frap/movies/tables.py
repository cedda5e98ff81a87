"""The spots' ordinary curves and their conventional numbers, as tables beside the report."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from identiflow.engine import files
from identiflow.frap.movies.study import movies_of
from identiflow.report.spreadsheet import as_cell
from identiflow.report.views import StudyView


def write_spot_tables(view: StudyView, folder: Path) -> None:
    points: list[Sequence[object]] = [("curve", "time", "intensity")]
    for curve in (movie.curve for movie in movies_of(view.study)):
        times = np.r_[curve.prebleach_times, curve.times].tolist()
        values = np.r_[curve.prebleach, curve.intensity].tolist()
        points += [(as_cell(curve.name), *row) for row in zip(times, values, strict=True)]
    _write(folder / "spot_curve.csv", points)
    numbers: list[Sequence[object]] = [("curve", "quantity", "value", "lower", "upper", "unit")]
    numbers += [
        (as_cell(name), quantity, found.value, found.lower, found.upper, view.unit(quantity))
        for name, one in view.curves.items()
        for quantity, found in one.intervals.items()
        if quantity in view.measures
    ]
    _write(folder / "spot_numbers.csv", numbers)


def _write(path: Path, rows: list[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    files.write(path, text.getvalue())
