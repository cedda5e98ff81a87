"""Reads the tables of PEtab version 1, which the petab library checks."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import casadi as ca
import pandas as pd
import petab.v1 as petab

from identiflow.models.ode.formula import parse
from identiflow.models.ode.system import symbol
from identiflow.models.sbml.document import read_document
from identiflow.petab.contents import (
    Contents,
    Measurement,
    Observable,
    Overrides,
    ParameterRow,
    Period,
    Protocol,
)
from identiflow.petab.files import Files
from identiflow.petab.tables import (
    OVERRIDE_COLUMNS,
    blaming,
    cell,
    distinct,
    read_measurements,
    read_table,
    texts,
)

CONDITION_COLUMNS = ("simulationConditionId", "preequilibrationConditionId")


def read_version_1(files: Files) -> Contents:
    @cache
    def value(text: str) -> ca.SX:
        """A cell that holds a number or a name."""
        return symbol(text) if petab.is_valid_identifier(text) and text != "inf" else _number(text)

    paths = files.tables
    with blaming(paths["parameter"]):
        table = petab.get_parameter_df(read_table(paths["parameter"]))
        petab.check_parameter_df(table)
        parameters = {name: _parameter(row) for name, row in table.to_dict("index").items()}
    observable_table, observables = _observables(paths["observable"])
    condition_table, conditions = _conditions(paths["condition"], value)

    measurements = read_measurements(paths["measurement"])
    with blaming(paths["measurement"]):
        checked = distinct(measurements)
        petab.check_measurement_df(checked, observable_table)
        petab.assert_measurement_conditions_present_in_condition_table(
            measurements, condition_table
        )
        overrides = {
            (name, *cells): Overrides(
                name, tuple(value(t.strip()) for text in cells if text for t in text.split(";"))
            )
            for name, *cells in texts(checked, *OVERRIDE_COLUMNS)
        }
    measured: dict[tuple[str, ...], list[Measurement]] = defaultdict(list)
    for pair, key, time, number in zip(
        texts(measurements, *CONDITION_COLUMNS),
        texts(measurements, *OVERRIDE_COLUMNS),
        measurements["time"],
        measurements["measurement"],
        strict=True,
    ):
        measured[pair].append(Measurement(overrides[key], time, number))

    return Contents(
        1,
        read_document(files.model),
        parameters,
        observables,
        _protocols(conditions, measured),
        list(conditions.values()),
        renamed={},
        notes=_notes(table),
    )


def _number(text: str) -> ca.SX:
    try:
        return ca.SX(float(text))
    except ValueError:
        raise ValueError(f"'{text}' is no number and no parameter") from None


def _parameter(row: Mapping[str, Any]) -> ParameterRow:
    numbers = cell(row, "objectivePriorParameters")
    return ParameterRow(
        float(row["lowerBound"]),
        float(row["upperBound"]),
        float(row.get("nominalValue", math.nan)),
        bool(int(row["estimate"])),
        row["parameterScale"],
        cell(row, "objectivePriorType") or ("parameterScaleUniform" if numbers else ""),
        tuple(map(float, numbers.split(";"))) if numbers else (),
    )


def _observables(paths: list[Path]) -> tuple[pd.DataFrame, dict[str, Observable]]:
    table, observables = read_table(paths), {}
    with blaming(paths):
        table = petab.get_observable_df(table)
        petab.assert_unique_observable_ids(table)
        petab.assert_noise_distributions_valid(table)
        for name, row in table.to_dict("index").items():
            formulas, placeholders = [], []
            for kind in ("observable", "noise"):
                text = cell(row, f"{kind}Formula")
                formulas.append(parse(text, symbol, f"the {kind}Formula of {name}"))
                placeholders += petab.get_formula_placeholders(text, name, kind)
            observables[name] = Observable(
                formulas[0],
                formulas[1],
                tuple(placeholders),
                cell(row, "observableTransformation") or "lin",
                cell(row, "noiseDistribution") or "normal",
            )
    return table, observables


def _conditions(
    paths: list[Path], value: Callable[[str], ca.SX]
) -> tuple[pd.DataFrame, dict[str, dict[str, ca.SX]]]:
    table = read_table(paths)
    with blaming(paths):
        table = petab.get_condition_df(table)
        petab.check_condition_df(table)
        targets = [column for column in table.columns if column != "conditionName"]
        rows = texts(table.reset_index(), "conditionId", *targets)
        return table, {
            name: {target: value(text) for target, text in zip(targets, cells, strict=True) if text}
            for name, *cells in rows
        }


def _protocols(
    conditions: Mapping[str, Mapping[str, ca.SX]],
    measured: Mapping[tuple[str, ...], list[Measurement]],
) -> list[Protocol]:
    """One for each condition and pre-equilibration, in the order of the condition table."""
    befores: dict[str, list[str]] = defaultdict(list)
    for name, before in sorted(measured):
        befores[name].append(before)
    protocols = []
    for name, changes in conditions.items():
        for before in befores[name]:
            rest = [Period(-math.inf, conditions[before])] if before else []
            label = f"{name} after {before}" if before and len(befores[name]) > 1 else name
            protocols.append(Protocol(label, (*rest, Period(0.0, changes)), measured[name, before]))
    return protocols


def _notes(parameters: pd.DataFrame) -> tuple[str, ...]:
    notes = {
        "initializationPriorParameters": (
            "Fits start anywhere within the bounds; initialization priors are not used."
        ),
        "priorType": "The column priorType is not part of PEtab v1; use objectivePriorType.",
    }
    filled = parameters.dropna(axis="columns", how="all")
    return tuple(note for column, note in notes.items() if column in filled)
