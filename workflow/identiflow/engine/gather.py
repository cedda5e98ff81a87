"""The gather: sets a step's shards into one NetCDF dataset, a piece at a time."""

import json
import math
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from identiflow import __version__
from identiflow.engine import files, shards
from identiflow.engine.context import Context
from identiflow.engine.step import Labels, Layout, Variable
from identiflow.engine.tasks import steps_of

IN_MEMORY = 4_000_000
"""A variable with more numbers than this is chunked, and written as its shards are read."""
CHUNK = 250_000
MISSING = {float: np.nan, int: -1, bool: False, str: ""}


def gather(plan: Path, step_name: str, per_job: int, own_jobs: bool = True) -> None:
    """`own_jobs` says whether each shard came from a job of its own, for the record of costs."""
    context = Context.of(plan)
    stage, folder, batch = context.plan.stage, context.folder, f"{step_name}-{context.plan.key}"
    step = steps_of(stage)[step_name]
    layout = step.layout(context)
    paths = [folder / name for name in context.plan.shards(step_name, per_job)]
    headers = [shards.header(path) for path in paths]
    provenance = _provenance(context, step_name, headers)
    with files.replacing(folder / context.plan.dataset(step_name)) as partial:
        with netCDF4.Dataset(partial, "w") as file:
            file.setncatts(provenance)
            _fill(file, layout, paths, headers)
        if step.publish:
            import xarray

            published = step.publish(context, xarray.load_dataset(partial))
            published.attrs.update(provenance)
            published.to_netcdf(partial)
        cost = {
            "format": files.FORMAT,
            "tasks": layout.size,
            "jobs": len(headers) if own_jobs else int(step_name == next(iter(context.plan.steps))),
            "working": sum(header.working for header in headers),
            "starting": sum(header.starting for header in headers) * own_jobs,
        }
        files.write(folder / "costs" / stage / f"{step_name}.json", json.dumps(cost))
    shutil.rmtree(folder / "checkpoints" / stage / batch, ignore_errors=True)
    # Snakemake removes the shards themselves. These are what killed or repacked jobs left.
    for leftover in set((folder / "shards" / stage / batch).glob("*")) - set(paths):
        leftover.unlink(missing_ok=True)
    for log in (folder / "logs" / stage / batch).glob("*"):
        if log.stat().st_size <= len(files.FINISHED):
            log.unlink()


def _provenance(context: Context, step: str, headers: list[shards.Header]) -> dict[str, Any]:
    plan = context.plan
    failures: Counter[str] = Counter()
    for header in headers:
        failures.update(header.failures)
    return {
        "format": files.FORMAT,
        "study": plan.study,
        "description": context.study.description,
        "stage": plan.stage,
        "step": step,
        "key": plan.key,
        "upstream": json.dumps(plan.upstream),
        "settings": json.dumps(plan.settings),
        "seed": str(plan.seed),
        "failed_calls": json.dumps(failures, sort_keys=True),
        "software": f"identiflow {__version__}, numpy {np.__version__}",
    }


def _fill(file: Any, layout: Layout, paths: list[Path], headers: list[shards.Header]) -> None:
    for dim, labels in (layout.table | layout.coords).items():
        file.createDimension(dim, len(labels))
        _coordinate(file, dim, dim, labels)
    for name, (dim, labels) in layout.labels.items():
        _coordinate(file, name, dim, labels)
    for variable in layout.variables.values():
        for dim in variable.dims:
            if dim not in file.dimensions:
                file.createDimension(dim, max([1, *(h.sizes.get(dim, 0) for h in headers)]))
    stored = {name: _create(file, name, v, layout) for name, v in layout.variables.items()}
    held = {
        name: _missing(stored[name].shape, variable)
        for name, variable in layout.variables.items()
        if variable.kind is str or stored[name].size <= IN_MEMORY
    }
    for path in paths:
        for task, record in shards.records(path):
            index: Any = np.unravel_index(task, layout.shape)
            for name, variable in layout.variables.items():
                if name in held:
                    slot = held[name][(*index, ...)]
                else:
                    slot = _missing(stored[name].shape[len(index) :], variable)
                if name in record:
                    filled: Any = (..., *map(slice, record[name].shape))
                    slot[filled] = record[name]
                if name not in held:
                    stored[name][index] = slot
    for name, values in held.items():
        if values.size:
            stored[name][...] = values


def _missing(shape: tuple[int, ...], variable: Variable) -> np.ndarray:
    return np.full(shape, MISSING[variable.kind], object if variable.kind is str else variable.kind)


def _coordinate(file: Any, name: str, dim: str, labels: Labels) -> None:
    values = np.asarray(labels)
    text = values.dtype.kind == "U"
    variable = file.createVariable(name, str if text else values.dtype, (dim,))
    variable[:] = values.astype(object) if text else values


def _create(file: Any, name: str, variable: Variable, layout: Layout) -> Any:
    dims = (*layout.table, *variable.dims)
    chunks = [len(file.dimensions[dim]) for dim in dims]
    large = variable.kind is not str and math.prod(chunks) > IN_MEMORY
    for axis in range(len(chunks)):
        chunks[axis] = max(min(chunks[axis], CHUNK // max(math.prod(chunks[axis + 1 :]), 1)), 1)
    kind = {float: "f8", int: "i8", bool: "i1", str: str}[variable.kind]
    stored = file.createVariable(name, kind, dims, chunksizes=chunks if large else None)
    stored.long_name = variable.description
    if variable.kind is bool:
        stored.setncattr("dtype", "bool")  # xarray's convention
    elif variable.kind is not str:
        stored.units = variable.units
    if labels := [label for label, (dim, _) in layout.labels.items() if dim in dims]:
        stored.coordinates = " ".join(labels)
    return stored
