"""A PEtab problem's tables, read and checked by the petab library."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import petab.v1 as petab
from petab.v1.models.sbml_model import SbmlModel

from identiflow.errors import InputError
from identiflow.models.sbml.network import Network
from identiflow.petab.files import files_by_kind


@dataclass(frozen=True)
class Tables:
    network: Network
    parameters: pd.DataFrame
    conditions: pd.DataFrame
    observables: pd.DataFrame
    measurements: pd.DataFrame


def read_petab(path: Path) -> Tables:
    files = files_by_kind(path)

    def read(kind: str, reader: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
        with _blaming(files[kind]):
            table = pd.concat(map(reader, files[kind]), ignore_index=kind == "measurement_files")
        # Spreadsheets save rows and columns that hold nothing but tabs.
        blank = table.isna().all(axis=1) & (table.index.isna() | (kind == "measurement_files"))
        return table.loc[~blank, ~table.columns.astype(str).str.startswith("Unnamed: ")]

    parameters = read("parameter_file", petab.get_parameter_df)
    conditions = read("condition_files", petab.get_condition_df)
    observables = read("observable_files", petab.get_observable_df)
    measurements = read("measurement_files", petab.get_measurement_df)
    network = Network(files["sbml_files"][0], set(conditions.columns))
    model = SbmlModel(network.model, sbml_document=network.document)
    if measurements.empty:
        raise InputError(f"{path} has no measurements")
    with _blaming(files["observable_files"]):
        petab.check_observable_df(observables)
    with _blaming(files["condition_files"]):
        petab.check_condition_df(conditions, model, observables)
    with _blaming(files["measurement_files"]):
        measurements = measurements.astype({"time": float, "measurement": float})
        petab.check_measurement_df(measurements, observables)
        petab.assert_measurement_conditions_present_in_condition_table(measurements, conditions)
    with _blaming(files["parameter_file"]):
        petab.check_parameter_df(parameters)
    return Tables(network, parameters, conditions, observables, measurements)


@contextmanager
def _blaming(files: list[Path]) -> Iterator[None]:
    try:
        # The library warns of its own use of pandas, which is nothing that a user can mend.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (AssertionError, KeyError, TypeError, ValueError, NotImplementedError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{', '.join(map(str, files))} is not valid PEtab: {reason}") from None


def cell(row: Mapping[str, Any], column: str) -> str:
    """A cell as text, which is empty if the cell or its column is."""
    value = row.get(column)
    return "" if pd.isna(value) else str(value).strip()
