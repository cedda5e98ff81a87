"""A finished study's datasets, for users."""

from pathlib import Path

import xarray

from identiflow.catalogue import STAGES
from identiflow.engine import files
from identiflow.errors import InputError

LAZY_BYTES = 50_000_000


def open_results(path: Path | str) -> dict[str, xarray.Dataset | xarray.DataTree]:
    """The datasets in a study's folder, such as `results/cells`, by the name of their stage.

    Args:
        path: The study's folder.

    Returns:
        A Dataset for each stage, or a DataTree where it has groups, as `mcmc` has for ArviZ. A
        small one is read whole, and its file closed. A large one is read lazily, in dask chunks.

    Example:
        >>> identiflow.open_results("results/set2")["profile"].lower.sel(quantity="D")
    """
    paths = {name: Path(path) / f"{name}.nc" for name in (*STAGES, "curves")}
    found = {name: open_dataset(file, chunks={}) for name, file in paths.items() if file.exists()}
    if not found:
        raise InputError(f"'{path}' holds no results; give a study's folder, as results/<study>")
    return found


def open_dataset(path: Path, chunks: dict[str, int] | None) -> xarray.Dataset | xarray.DataTree:
    lazy = path.stat().st_size > LAZY_BYTES
    tree = xarray.open_datatree(
        path, engine="netcdf4", chunks=chunks if lazy else None, decode_timedelta=False
    )
    if not lazy:
        tree.load().close()
    if tree.attrs.get("format") != files.FORMAT:
        raise InputError(
            f"{path} has format {tree.attrs.get('format')}, but this identiflow reads format "
            f"{files.FORMAT}; open it with the release that wrote it, or a later one"
        )
    return tree if tree.children else tree.to_dataset()
