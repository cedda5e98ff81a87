"""What the readers of both versions of PEtab do with a table."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from identiflow.errors import InputError

OVERRIDE_COLUMNS = ["observableId", "observableParameters", "noiseParameters"]


def read_table(files: list[Path]) -> pd.DataFrame:
    """The rows of all the files, without the blanks and spaces that spreadsheets leave."""
    with blaming(files):
        table = pd.concat(map(_read, files), ignore_index=True)
    return table.dropna(how="all").reset_index(drop=True)


def _read(file: Path) -> pd.DataFrame:
    table = pd.read_csv(
        file,
        sep="\t",
        index_col=False,
        skipinitialspace=True,
        float_precision="round_trip",
        # Any other encoding can only show in names and comments, which are not used.
        encoding_errors="replace",
    ).rename(columns=str.strip)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].map(lambda v: v.strip() if isinstance(v, str) else v)
    return table.loc[:, ~table.columns.str.startswith("Unnamed: ")]


def read_measurements(files: list[Path]) -> pd.DataFrame:
    """The measurements in order of time, with every column that holds overrides."""
    table = read_table(files)
    with blaming(files):
        table = table.astype({"time": float, "measurement": float})
        if table.empty:
            raise ValueError("it has no measurements")
        for row in table[table["time"].isna() | ~np.isfinite(table["measurement"])].itertuples():
            raise ValueError(
                f"a measurement of {row.observableId} lacks its time or a finite value"
            )
    table = table.reindex(columns=table.columns.union(OVERRIDE_COLUMNS, sort=False))
    return table.sort_values("time", kind="stable")


def distinct(measurements: pd.DataFrame, *others: str) -> pd.DataFrame:
    """One row for each set of overrides: the petab library takes milliseconds to check a row.

    It is the row with the lowest value, which is the one that a log scale could refuse.
    """
    columns = [*OVERRIDE_COLUMNS, *(column for column in others if column in measurements)]
    return measurements.sort_values("measurement").drop_duplicates(columns).reset_index(drop=True)


def texts(table: pd.DataFrame, *columns: str) -> list[tuple[str, ...]]:
    """For each row, its cells in these columns as text."""
    cells = table.reindex(columns=columns).astype(object).fillna("").map(str)
    return list(cells.itertuples(index=False, name=None))


def cell(row: Mapping[str, Any], column: str) -> str:
    """A cell as text, which is empty if the cell or its column is."""
    value = row.get(column)
    return "" if pd.isna(value) else str(value)


@contextmanager
def blaming(files: list[Path]) -> Iterator[None]:
    """Turns the complaints of pandas and of the petab library into one that names the files."""
    try:
        # The library warns of its own use of pandas, which is nothing that a user can mend.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (AssertionError, AttributeError, KeyError, TypeError, ValueError) as error:
        reason = " ".join(str(error).split())[:500]
        if isinstance(error, KeyError) and " " not in reason:
            reason = f"it has no column {reason}"
        raise InputError(f"{', '.join(map(str, files))} is not valid PEtab: {reason}") from None
