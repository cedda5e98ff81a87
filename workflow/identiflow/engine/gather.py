"""The gather: sets a step's records into one xarray dataset, out of core where it is large."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np

from identiflow.engine.shards import Batch
from identiflow.engine.step import Layout, Variable

IN_MEMORY = 4_000_000
"""A variable with more numbers than this is a dask array, whose chunks are read from the shards."""
CHUNK = 500_000
MISSING = {float: np.nan, int: -1, bool: False, str: ""}

Described = tuple[tuple[str, ...], Any, dict[str, str]]
"""A variable as xarray takes it: its dimensions, values and attributes."""


@dataclass(frozen=True)
class Gathered:
    variables: dict[str, Described]
    coords: dict[str, Described]
    attrs: dict[str, Any]
    publish: Callable[[Any], Any] | None = None

    def dataset(self) -> Any:
        import xarray

        dataset = xarray.Dataset(self.variables, self.coords)
        dataset = self.publish(dataset) if self.publish else dataset
        dataset.attrs.update(self.attrs)
        return dataset

    def to_netcdf(self, path: Path) -> None:
        """A small dataset is written directly, as importing xarray takes longer than its gather."""
        if self.publish or not all(isinstance(v[1], np.ndarray) for v in self.variables.values()):
            import dask

            with dask.config.set(scheduler="synchronous"):  # netcdf-c is not thread-safe
                self.dataset().to_netcdf(path)
            return
        import netCDF4

        labels = {name: dims[0] for name, (dims, *_) in self.coords.items() if dims != (name,)}
        with netCDF4.Dataset(path, "w") as file:
            file.setncatts(self.attrs)
            for name, (dims, values, attrs) in (self.coords | self.variables).items():
                for dim, size in zip(dims, values.shape, strict=True):
                    if dim not in file.dimensions:
                        file.createDimension(dim, size)
                kind: Any = {"O": str, "U": str, "b": "i1"}.get(values.dtype.kind, values.dtype)
                stored = file.createVariable(name, kind, dims)
                # These two attributes are how xarray marks truth values and further coordinates.
                stored.setncatts(attrs | ({"dtype": "bool"} if values.dtype == bool else {}))
                if name in self.variables and (own := [n for n in labels if labels[n] in dims]):
                    stored.coordinates = " ".join(own)
                if values.size:
                    stored[...] = values.astype(object) if kind is str else values


def gather(
    layout: Layout, batches: Sequence[Batch], out_of_core: bool
) -> tuple[dict[str, Described], dict[str, Described]]:
    """The dataset's variables and coordinates, from batches that hold every task, in order."""
    coords: dict[str, Described] = {
        name: ((dim,), np.asarray(labels), {})
        for name, (dim, labels) in (
            {dim: (dim, labels) for dim, labels in (layout.table | layout.coords).items()}
            | layout.labels
        ).items()
    }

    def length(dim: str) -> int:
        if dim in layout.coords:
            return len(layout.coords[dim])
        return max(1, *(batch.header.sizes.get(dim, 0) for batch in batches))

    source = _Source(
        layout, batches, {n: (*map(length, v.dims),) for n, v in layout.variables.items()}
    )
    values = {
        name: source.lazily(name)
        for name, variable in layout.variables.items()
        if out_of_core
        and variable.kind is not str
        and layout.size * math.prod(source.shapes[name]) > IN_MEMORY
    }
    whole = [(0, size) for size in layout.shape]
    values |= source.block([name for name in layout.variables if name not in values], whole)
    variables = {
        name: ((*layout.table, *variable.dims), values[name], _attrs(variable))
        for name, variable in layout.variables.items()
    }
    return variables, coords


def _attrs(variable: Variable) -> dict[str, str]:
    units = {"units": variable.units} if variable.kind in (float, int) else {}
    return {"long_name": variable.description} | units


@dataclass(frozen=True)
class _Source:
    layout: Layout
    batches: Sequence[Batch]
    shapes: dict[str, tuple[int, ...]]
    """Of each variable's place for one task."""

    def block(self, names: list[str], spans: Sequence[tuple[int, int]]) -> dict[str, np.ndarray]:
        """These variables, for the tasks within a span along each dimension of the table."""
        shape, arrays = [stop - first for first, stop in spans], dict[str, np.ndarray]()
        for name in names:
            kind = self.layout.variables[name].kind
            arrays[name] = np.full(
                (*shape, *self.shapes[name]), MISSING[kind], object if kind is str else kind
            )
        mesh = np.ix_(*(np.arange(*span) for span in spans))
        tasks = np.ravel_multi_index(mesh, self.layout.shape).ravel().tolist()
        stops = [batch.header.stop for batch in self.batches]
        by_batch = groupby(tasks, lambda task: bisect_right(stops, task))
        records = (record for i, own in by_batch for record in self.batches[i].records(own))
        for index, record in zip(product(*map(range, shape)), records, strict=True):
            for name in record.keys() & arrays.keys():
                place: Any = (*index, ..., *map(slice, record[name].shape))
                arrays[name][place] = record[name]
        return arrays

    def lazily(self, name: str) -> Any:
        import dask.array

        table, shape = self.layout.shape, (*self.layout.shape, *self.shapes[name])
        chunks = list(shape)
        for axis in range(len(table)):
            chunks[axis] = max(min(shape[axis], CHUNK // math.prod(shape[axis + 1 :])), 1)

        def chunk(block_info: Any) -> np.ndarray:
            return self.block([name], block_info[None]["array-location"][: len(table)])[name]

        empty: np.ndarray = np.empty((0,) * len(shape), self.layout.variables[name].kind)
        sizes = dask.array.core.normalize_chunks(tuple(chunks), shape)
        return dask.array.map_blocks(chunk, name=name, chunks=sizes, dtype=empty.dtype, meta=empty)
