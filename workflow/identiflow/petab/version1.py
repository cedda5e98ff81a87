"""Reads and checks the tables of PEtab version 1.

The petab library is not used here, as loading it takes longer than fitting a small problem.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

import casadi as ca
import pandas as pd

from identiflow.errors import suggestion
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
from identiflow.petab.priors import usual_range
from identiflow.petab.tables import (
    OVERRIDE_COLUMNS,
    Columns,
    blaming,
    cell,
    read_measurements,
    read_table,
    texts,
)

CONDITION_COLUMNS = ("simulationConditionId", "preequilibrationConditionId")
PARAMETERS = Columns(
    "parameterId parameterScale lowerBound upperBound estimate",
    "nominalValue objectivePriorType objectivePriorParameters",
)
OBSERVABLES = Columns(
    "observableId observableFormula noiseFormula", "observableTransformation noiseDistribution"
)
MEASUREMENTS = Columns(
    "observableId simulationConditionId time measurement",
    "preequilibrationConditionId observableParameters noiseParameters",
)
SCALES = ("lin", "log", "log10")
DEFAULT_PRIOR = "parameterScaleUniform"
PRIORS = (
    *("uniform", "normal", "laplace", "logNormal", "logLaplace"),
    *(DEFAULT_PRIOR, "parameterScaleNormal", "parameterScaleLaplace"),
)

Row = Mapping[str, Any]


def read_version_1(files: Files) -> Contents:
    value, paths = cache(_value), files.tables
    table = read_table(paths["parameter"], PARAMETERS)
    with blaming(paths["parameter"]):
        parameters = {name: _parameter(name, row) for name, row in _rows(table, "parameterId")}
    observable_table = read_table(paths["observable"], OBSERVABLES)
    with blaming(paths["observable"]):
        rows = _rows(observable_table, "observableId")
        observables = {name: _observable(name, row) for name, row in rows}
    condition_table = read_table(paths["condition"], Columns("conditionId"))
    with blaming(paths["condition"]):
        targets = condition_table.drop(columns="conditionName", errors="ignore")
        conditions = {
            name: {target: value(text) for target in row if (text := cell(row, target))}
            for name, row in _rows(targets, "conditionId")
        }
    measurements = read_measurements(paths["measurement"], MEASUREMENTS)
    with blaming(paths["measurement"]):
        measured = _measured(measurements, observables, value)
        for name, before in measured:
            _one_of(name, conditions, "the condition")
            _one_of(before or name, conditions, "the pre-equilibration condition")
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


def _rows(table: pd.DataFrame, key: str) -> list[tuple[str, Row]]:
    """Each row under its id."""
    ids = table[key].astype(str)
    for name in ids[~ids.str.fullmatch("[A-Za-z_][A-Za-z0-9_]*")]:
        raise ValueError(f"{name!r} cannot be a {key}: use letters, digits and _")
    for name in ids[ids.duplicated()]:
        raise ValueError(f"the {key} '{name}' is given twice")
    return list(table.set_index(ids).drop(columns=key).to_dict("index").items())


def _one_of(word: str, choices: Collection[str], what: str) -> str:
    if word not in choices:
        raise ValueError(f"{what} {word!r} is unknown; {suggestion(word, list(choices))}")
    return word


def _value(text: str) -> ca.SX:
    """A cell that holds a number or a name."""
    try:
        return ca.SX(float(text))
    except ValueError:
        if not text.isidentifier():
            raise ValueError(f"{text!r} is no number and no parameter") from None
        return symbol(text)


def _parameter(name: str, row: Row) -> ParameterRow:
    lower, upper, nominal, estimate = (
        float(row.get(column, math.nan))
        for column in ("lowerBound", "upperBound", "nominalValue", "estimate")
    )
    if estimate not in (0, 1):
        raise ValueError(f"`estimate` of {name} must be 0 or 1")
    if estimate and not lower <= upper:
        raise ValueError(f"{name} needs a lowerBound, and an upperBound that is no lower")
    prior, numbers = _prior(name, row, "objective")
    if not numbers and prior != DEFAULT_PRIOR:
        raise ValueError(f"the {prior} prior of {name} needs two objectivePriorParameters")
    scale = _one_of(cell(row, "parameterScale"), SCALES, f"for {name}, the parameterScale")
    usual = usual_range(*_prior(name, row, "initialization"), scale)
    return ParameterRow(lower, upper, nominal, bool(estimate), scale, prior, numbers, usual)


def _prior(name: str, row: Row, use: str) -> tuple[str, tuple[float, ...]]:
    prior = _one_of(cell(row, f"{use}PriorType") or DEFAULT_PRIOR, PRIORS, "the prior")
    numbers = tuple(map(float, _listed(cell(row, f"{use}PriorParameters"))))
    if len(numbers) not in (0, 2):
        raise ValueError(f"the {prior} prior of {name} needs two {use}PriorParameters")
    return prior, numbers


def _observable(name: str, row: Row) -> Observable:
    formulas, placeholders = [], []
    for kind in ("observable", "noise"):
        text = cell(row, f"{kind}Formula")
        formulas.append(parse(text, symbol, f"the {kind}Formula of {name}"))
        found = set(re.findall(rf"\b{kind}Parameter[0-9]+_{name}\b", text))
        numbered = [f"{kind}Parameter{number}_{name}" for number in range(1, len(found) + 1)]
        if found != set(numbered):
            raise ValueError(f"the placeholders of {name} must be numbered from 1, without a gap")
        placeholders += numbered
    transformation = cell(row, "observableTransformation") or "lin"
    distribution = cell(row, "noiseDistribution") or "normal"
    return Observable(
        formulas[0],
        formulas[1],
        tuple(placeholders),
        _one_of(transformation, SCALES, "the observableTransformation"),
        _one_of(distribution, ("normal", "laplace"), "the noiseDistribution"),
        (cell(row, "observableFormula"), cell(row, "noiseFormula")),
    )


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(";")] if text else []


def _measured(
    table: pd.DataFrame, observables: Mapping[str, Observable], value: Callable[[str], ca.SX]
) -> dict[tuple[str, ...], list[Measurement]]:
    """The measurements of each condition and pre-equilibration."""

    @cache
    def overrides(name: str, *cells: str) -> Overrides:
        placeholders = observables[_one_of(name, observables, "the observable")].placeholders
        for kind, text in zip(("observable", "noise"), cells, strict=True):
            needed = sum(placeholder.startswith(kind) for placeholder in placeholders)
            if len(_listed(text)) != needed:
                raise ValueError(f"{name} takes {needed} {kind}Parameters, but a row has '{text}'")
        return Overrides(name, tuple(value(part) for text in cells for part in _listed(text)))

    measured: dict[tuple[str, ...], list[Measurement]] = defaultdict(list)
    for pair, (name, *cells), time, number in zip(
        texts(table, *CONDITION_COLUMNS),
        texts(table, *OVERRIDE_COLUMNS),
        table["time"],
        table["measurement"],
        strict=True,
    ):
        measured[pair].append(Measurement(overrides(name, *cells), time, number))
        if number <= 0 and observables[name].transformation != "lin":
            raise ValueError(f"{name} is on a log scale, so it cannot be measured as {number:g}")
    return measured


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
    if "priorType" in parameters.dropna(axis="columns", how="all"):
        return ("The column priorType is not part of PEtab v1; use objectivePriorType.",)
    return ()
