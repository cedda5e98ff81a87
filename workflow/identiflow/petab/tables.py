"""What the readers of both versions of PEtab do with a table."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError

from identiflow.errors import InputError

OVERRIDE_COLUMNS = ["observableId", "observableParameters", "noiseParameters"]


class Columns(NamedTuple):
    """Of one kind of table, as names with spaces between. The first identifies a row."""

    required: str
    optional: str = ""


def read_table(files: list[Path], columns: Columns) -> pd.DataFrame:
    """The rows of all the files, without the blanks and spaces that spreadsheets leave."""
    tables = []
    for file in files:
        with blaming([file]):
            tables.append(_read(file).dropna(how="all"))
            _check_columns(tables[-1], columns)
    return pd.concat(tables, ignore_index=True)


def _check_columns(table: pd.DataFrame, columns: Columns) -> None:
    """PEtab ignores a column that it does not know, so a misspelt one would go unnoticed."""
    required, optional = (names.split() for names in columns)
    spellings = {name.lower(): name for name in (*required, *optional)}
    for column in table.columns:
        if (meant := spellings.get(re.sub(r"[\W_]", "", column).lower(), column)) not in table:
            raise ValueError(f"the column '{column}' must be spelt '{meant}'")
    for name in required:
        if name not in table:
            raise ValueError(
                f"it has no column '{name}'; its first line must name them, with tabs between"
            )
    if table[required[0]].isna().any():
        raise ValueError(f"a row has no {required[0]}")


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


def read_measurements(files: list[Path], columns: Columns) -> pd.DataFrame:
    """The measurements in order of time, with every column that holds overrides."""
    table = read_table(files, columns)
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
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            reason = f"{' '.join(map(str, first['loc']))} {first['input']!r:.200}: {cause}".strip()
        raise InputError(f"{', '.join(map(str, files))} is not valid PEtab: {reason}") from None
