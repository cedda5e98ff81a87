"""Reads the tables of PEtab version 2, through the petab library's own classes and checks."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any

import casadi as ca
import sympy
from petab.v2 import core, lint
from petab.v2.models.sbml_model import SbmlModel

from identiflow.errors import InputError
from identiflow.models.ode.functions import COMPARISONS, FUNCTIONS, both, either, piecewise
from identiflow.models.ode.system import TIME, symbol
from identiflow.models.sbml.document import read_document
from identiflow.models.sbml.mathml import NAMED_FUNCTIONS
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
    Columns,
    blaming,
    read_measurements,
    read_table,
    texts,
)

UNCHANGED = "model"
"""The name of the experiment whose measurements name none, and so use the model as it is."""

_TABLES = {
    "parameter": core.ParameterTable,
    "observable": core.ObservableTable,
    "condition": core.ConditionTable,
    "experiment": core.ExperimentTable,
    "mapping": core.MappingTable,
}
_COLUMNS = {
    "parameter": Columns(
        "parameterId estimate",
        "lowerBound upperBound nominalValue priorDistribution priorParameters",
    ),
    "observable": Columns(
        "observableId observableFormula noiseFormula",
        "noiseDistribution observablePlaceholders noisePlaceholders",
    ),
    "measurement": Columns(
        "observableId time measurement", "experimentId observableParameters noiseParameters"
    ),
    "condition": Columns("conditionId targetId targetValue"),
    "experiment": Columns("experimentId time conditionId"),
    "mapping": Columns("petabEntityId", "modelEntityId"),
}
_OWN_CHECKS = (lint.CheckModel, lint.CheckAllParametersPresentInParameterTable)
"""These would refuse a fault in the SBML's units, or a mapped local parameter. The study checks
the model and the parameters' names itself."""

_OPERATIONS: dict[str, Callable[..., ca.SX]] = {
    **{name.replace("arc", "a"): function for name, function in NAMED_FUNCTIONS.items()},
    **{name: FUNCTIONS[name] for name in ("log", "sign", "pow")},
    "add": lambda *terms: reduce(ca.plus, terms),
    "mul": lambda *terms: reduce(ca.times, terms),
    "and": both,
    "or": either,
    "not": ca.logic_not,
    "ite": FUNCTIONS["if"],
}
"""By the names of SymPy's classes, in lower case."""


def read_version_2(path: Path, files: Files) -> Contents:
    measurements = read_measurements(files.tables["measurement"], _COLUMNS["measurement"])
    # The library takes milliseconds over a row, so it gets one of each kind: the lowest, which is
    # the one that a log scale could refuse.
    kinds = measurements.columns.intersection([*OVERRIDE_COLUMNS, "experimentId"])
    checked = measurements.sort_values("measurement").drop_duplicates(kinds).reset_index(drop=True)
    tables: dict[str, Any] = {}
    for kind in _TABLES.keys() & files.tables:
        table = read_table(files.tables[kind], _COLUMNS[kind])
        with blaming(files.tables[kind]):
            tables[f"{kind}_tables"] = [_TABLES[kind].from_df(table)]
    with blaming(files.tables["measurement"]):
        tables["measurement_tables"] = [
            core.MeasurementTable.from_df(checked.drop(columns="modelId", errors="ignore"))
        ]
    document = read_document(files.model)
    with blaming([path]):
        model = SbmlModel(document.getModel(), sbml_document=document, model_id="model")
        problem = core.Problem(models=[model], **tables)
        tasks = [task for task in problem.validation_tasks if not isinstance(task, _OWN_CHECKS)]
        # By default the library only warns of measurements whose experiment is not defined.
        problem.assert_valid(validation_tasks=[*tasks, lint.CheckMeasuredExperimentsDefined()])

    formula = cache(_formula)
    overrides = {
        key: Overrides(key[0], tuple(map(formula, m.observable_parameters + m.noise_parameters)))
        for key, m in zip(texts(checked, *OVERRIDE_COLUMNS), problem.measurements, strict=True)
    }
    measured: dict[str, list[Measurement]] = defaultdict(list)
    for (experiment,), key, time, number in zip(
        texts(measurements, "experimentId"),
        texts(measurements, *OVERRIDE_COLUMNS),
        measurements["time"],
        measurements["measurement"],
        strict=True,
    ):
        measured[experiment].append(Measurement(overrides[key], time, number))

    conditions: dict[str, dict[str, ca.SX]] = {}
    for condition in problem.conditions:
        conditions[condition.id] = {c.target_id: formula(c.target_value) for c in condition.changes}
        if len(conditions[condition.id]) < len(condition.changes):
            raise InputError(f"{path}: condition '{condition.id}' sets the same target twice")
    protocols = [
        Protocol(experiment.id, _periods(experiment, conditions), measured[experiment.id])
        for experiment in problem.experiments
        if experiment.id in measured
    ]
    if "" in measured:
        taken = any(protocol.name == UNCHANGED for protocol in protocols)
        name = f"({UNCHANGED})" if taken else UNCHANGED
        protocols.insert(0, Protocol(name, (Period(0.0, {}),), measured[""]))
    return Contents(
        2,
        document,
        {parameter.id: _parameter(parameter) for parameter in problem.parameters},
        {observable.id: _observable(observable) for observable in problem.observables},
        protocols,
        list(conditions.values()),
        {m.model_id: m.petab_id for m in problem.mappings if m.model_id not in (None, m.petab_id)},
    )


def _periods(
    experiment: core.Experiment, conditions: Mapping[str, Mapping[str, ca.SX]]
) -> tuple[Period, ...]:
    periods = [
        Period(
            float(period.time),
            {n: value for name in period.condition_ids for n, value in conditions[name].items()},
        )
        for period in experiment.sorted_periods
    ]
    if periods[-1].time == -math.inf:
        periods.append(Period(0.0, {}))
    return tuple(periods)


def _parameter(given: core.Parameter) -> ParameterRow:
    lower, upper, nominal = (
        math.nan if number is None else number
        for number in (given.lb, given.ub, given.nominal_value)
    )
    prior = given.prior_distribution or ""
    return ParameterRow(
        lower, upper, nominal, given.estimate, "", prior, (*given.prior_parameters,)
    )


def _observable(given: core.Observable) -> Observable:
    if given.formula is None or given.noise_formula is None:
        raise InputError(f"observable {given.id} needs an observableFormula and a noiseFormula")
    transformation, _, distribution = given.noise_distribution.value.rpartition("-")
    return Observable(
        _formula(given.formula),
        _formula(given.noise_formula),
        tuple(map(str, given.observable_placeholders + given.noise_placeholders)),
        transformation or "lin",
        distribution,
        (str(given.formula), str(given.noise_formula)),
    )


def _formula(expression: sympy.Basic) -> ca.SX:
    if isinstance(expression, sympy.Symbol):
        return TIME if expression.name == "time" else symbol(expression.name)
    if isinstance(expression, sympy.logic.boolalg.BooleanAtom):
        return ca.SX(float(bool(expression)))
    if expression.is_number and expression.is_extended_real:
        return ca.SX(float(expression))
    if isinstance(expression, sympy.Piecewise):
        return piecewise(*(_formula(term) for piece in expression.args for term in piece))
    terms = map(_formula, expression.args)
    if expression.is_Relational:
        return COMPARISONS[expression.rel_op](*terms)
    if (operation := _OPERATIONS.get(type(expression).__name__.lower())) is None:
        raise InputError(f"'{expression}' in a PEtab table cannot be computed")
    return operation(*terms)
