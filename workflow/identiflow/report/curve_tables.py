"""curves.csv and curves.nc: every cell's results in one place."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import netCDF4
import numpy as np

from identiflow.arrays import Array
from identiflow.engine import files
from identiflow.engine.context import Context
from identiflow.frap.curves.curve import Curve
from identiflow.problem.study import frap_study
from identiflow.report.cells import entries, unit
from identiflow.report.spreadsheet import as_cell
from identiflow.report.wording import Summary

FACTS = {
    "group": "the cell's group",
    "day": "the day on which it was measured",
    "file": "where it was read from",
    "status": "fitted, or misfit if the study's model does not fit it",
    "notes": "what casts doubt on its fit",
    "kinetics": "the models that its data leave standing",
}
RESULTS = {
    "value": "the estimate, which means little unless the verdict is identifiable",
    "lower": "lower 95% limit; NaN where open",
    "upper": "upper 95% limit; NaN where open",
    "verdict": "identifiable, practically_unidentifiable, flat or failed; empty if not profiled",
}


def write_tables(context: Context, summary: Summary, fitted: Sequence[Array]) -> None:
    """`fitted` holds each curve's best fit at its times."""
    curves = frap_study(context.study).curves
    facts = [_facts(curve, summary["curves"][curve.name]) for curve in curves]
    results = [_results(summary["curves"][curve.name]) for curve in curves]
    names = list(dict.fromkeys(name for found in results for name in found))
    files.write(context.folder / "curves.csv", _csv(summary, facts, results, names))

    def padded(rows: Sequence[Array]) -> Array:
        longest = max(map(len, rows))
        return np.array([np.pad(r, (0, longest - len(r)), constant_values=np.nan) for r in rows])

    by_curve, by_quantity, by_frame = ("curve",), ("curve", "quantity"), ("curve", "frame")
    variables: dict[str, tuple[tuple[str, ...], str, Any]] = {
        "curve": (by_curve, "the cell's name", context.curves),
        "quantity": (("quantity",), "a parameter, or what follows from some", names),
        "quantity_unit": (("quantity",), "its unit", [unit(summary, name) for name in names]),
        **{key: (by_curve, text, [row[key] for row in facts]) for key, text in FACTS.items()},
        "time": (by_frame, "seconds since the bleach", padded([c.times for c in curves])),
        "intensity": (by_frame, "the normalised data", padded([c.intensity for c in curves])),
        "fitted": (by_frame, "the study's model at its best fit", padded(fitted)),
    }
    for key, text in RESULTS.items():
        table = [[found.get(name, {}).get(key) for name in names] for found in results]
        texts = [[cell or "" for cell in row] for row in table]
        variables[key] = by_quantity, text, texts if key == "verdict" else np.array(table, float)
    with files.replacing(context.folder / "curves.nc") as path, netCDF4.Dataset(path, "w") as file:
        file.setncatts({key: summary[key] for key in ("format", "study", "description")})
        for name, (dims, text, values) in variables.items():
            _store(file, name, dims, text, np.asarray(values))


def _facts(curve: Curve, found: Summary) -> dict[str, str]:
    misfit = found["fit"]["misfit"]
    rough = ["Its half-time is rough."] * bool(found.get("recovery", {}).get("misfit"))
    return {
        "curve": curve.name,
        "group": curve.group or "",
        "day": curve.day or "",
        "file": curve.source,
        "status": "misfit" if misfit else "fitted",
        "notes": " ".join([*misfit, *rough, *curve.warnings]),
        "kinetics": " or ".join(found.get("compare", {}).get("contenders", [])),
    }


def _results(found: Summary) -> dict[str, Summary]:
    profiled, fit = entries(found), found["fit"]
    known = {*profiled, *fit["fixed"], *found.get("profile", ())}
    return profiled | {n: {"value": v} for n, v in fit["parameters"].items() if n not in known}


def _csv(
    summary: Summary,
    facts: list[dict[str, str]],
    results: list[dict[str, Summary]],
    names: list[str],
) -> str:
    def column(name: str, key: str) -> str:
        return name if key == "value" else f"{name}_{key}"

    rows: list[dict[str, Any]] = [
        row
        | {column(name, key): entry.get(key) for name, entry in found.items() for key in RESULTS}
        for row, found in zip(facts, results, strict=True)
    ]
    rows += [
        {"curve": cell["name"], "group": cell["group"], "day": cell["day"]}
        | {"status": "set aside", "notes": cell["reason"]}
        for cell in summary["set_aside"]
    ]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, ["curve", *FACTS, *(column(n, k) for n in names for k in RESULTS)]
    )
    writer.writeheader()
    for row in rows:
        writer.writerow({key: as_cell(v) if isinstance(v, str) else v for key, v in row.items()})
    return text.getvalue()


def _store(file: Any, name: str, dims: tuple[str, ...], text: str, values: np.ndarray) -> None:
    for dim, size in zip(dims, values.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, size)
    words = values.dtype.kind == "U"
    variable = file.createVariable(name, str if words else "f8", dims)
    variable.long_name = text
    if len(dims) > 1 and "quantity" in dims:
        variable.coordinates = "quantity_unit"
    variable[...] = values.astype(object) if words else values
