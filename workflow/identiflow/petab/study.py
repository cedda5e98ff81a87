"""Builds the study of a PEtab problem, with one experiment for each condition."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import casadi as ca
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError, suggestion
from identiflow.models.ode.formula import parse
from identiflow.models.ode.model import InitialValueProblem
from identiflow.models.ode.system import TIME, System, names_in, symbol
from identiflow.models.sbml.network import Setting, state_name
from identiflow.petab.parameters import read_parameter
from identiflow.petab.settings import PetabStudySettings
from identiflow.petab.tables import Tables, cell, read_petab
from identiflow.problem.declare import refuse_unknown
from identiflow.problem.experiment import Experiment, Series
from identiflow.problem.noise import Noise
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study

Row = Mapping[str, Any]

_BUILT_IN = {"time": TIME, "t": TIME, "pi": ca.SX(math.pi), "true": ca.SX(1), "false": ca.SX(0)}
_PLACEHOLDER = re.compile(r"(observable|noise)Parameter([0-9]+)_\w+")


def build(settings: PetabStudySettings, rng: np.random.Generator) -> Study:
    tables = read_petab(settings.petab)
    rows = tables.parameters.to_dict("index")
    refuse_unknown(settings.parameters, list(rows))
    _refuse_strays(tables)
    parameters = [read_parameter(n, row, settings.parameters.get(n)) for n, row in rows.items()]
    free = {p.name for p in parameters if not p.fixed}
    if not free:
        raise InputError("no parameter is estimated, which leaves nothing to determine")

    measured: dict[tuple[str, str], list[Row]] = defaultdict(list)
    times = tables.measurements["time"].to_numpy(dtype=float)
    for row in (
        tables.measurements.assign(time=times).sort_values("time", kind="stable").to_dict("records")
    ):
        key = cell(row, "simulationConditionId"), cell(row, "preequilibrationConditionId")
        measured[key].append(row)
    horizon = float(times.max(where=np.isfinite(times), initial=0))

    @cache
    def equilibrium(name: str) -> InitialValueProblem:
        return _Condition(tables, name).system(None).equilibrium(free, horizon)

    experiments, predictive = [], set()
    order = list(tables.conditions.index)
    for name, before in sorted(measured, key=lambda key: (order.index(key[0]), key[1])):
        condition = _Condition(tables, name)
        system = condition.system(equilibrium(before) if before else None)
        label = (
            f"{name} after {before}"
            if sum(key[0] == name for key in measured) > 1 and before
            else name
        )
        experiments.append(condition.experiment(label, system, measured[name, before], free))
        predictive |= condition.predictive
    used = {slot for experiment in experiments for slot in experiment.slots}
    parameters = [
        replace(p, role="noise") if p.name in used - predictive else p for p in parameters
    ]

    notes = []
    if idle := [name for name in rows if name in free - used]:
        notes.append(f"No measurement depends on {', '.join(idle)}.")
    if any(cell(row, "initializationPriorParameters") for row in rows.values()):
        notes.append("Fits start anywhere within the bounds; initialization priors are not used.")
    if any(cell(row, "priorType") for row in rows.values()):
        notes.append("The column priorType is not part of PEtab v1; use objectivePriorType.")
    if tables.network.model.getNumConstraints():
        notes.append("The SBML's constraints do not change the solution, and are not checked.")
    count = len(experiments)
    description = (
        f"The PEtab problem {settings.petab.stem}: {len(tables.network.states)} states, and "
        f"{len(times):,} measurements in {count} condition{'s' * (count > 1)}."
    )
    # Published models often declare a unit that their data do not use, so say whose it is.
    unit = tables.network.time_unit() and f"{tables.network.time_unit()}, as the SBML declares"
    problem = Problem(parameters, experiments)
    return Study({"data": problem}, description, notes=tuple(notes), time_unit=unit)


def _refuse_strays(tables: Tables) -> None:
    """A misspelt parameter would leave the SBML's own value in force, unnoticed."""
    network = tables.network
    texts = [
        str(text)
        for table in (tables.conditions, tables.observables, tables.measurements)
        for text in set(table.to_numpy().ravel())
    ]
    known = {*network.elements, *re.findall(r"\w+", " ".join(texts))}
    for name in tables.parameters.index:
        if name not in known:
            hint = suggestion(name, list(network.elements))
            raise InputError(f"parameter '{name}' is in neither the SBML nor another table; {hint}")
        if name in network.assigned or name in tables.conditions.columns:
            raise InputError(f"parameter '{name}' is also set by an assignment rule or a condition")


class _Condition:
    """One row of the condition table."""

    def __init__(self, tables: Tables, name: str) -> None:
        self._tables = tables
        given = {parameter: symbol(parameter) for parameter in tables.parameters.index}
        self._plain = Setting(tables.network, given)
        row = tables.conditions.loc[name].drop("conditionName", errors="ignore")
        self._set = {key: self._override(cell(row, key)) for key in row.index if cell(row, key)}
        self._setting = Setting(tables.network, given | self._set)
        self._observables = tables.observables.to_dict("index")
        self._formulas: dict[tuple[str, ...], ca.SX] = {}
        self.predictive: set[str] = set()
        """The names that predictions depend on, as opposed to their noise alone."""

    def system(self, earlier: InitialValueProblem | None) -> System:
        rates = {state_name(name): rate for name, rate in self._setting.rates().items()}
        initial = {
            state_name(name): self._setting.value(name, start=not earlier or name in self._set)
            for name in self._tables.network.states
        }
        self.predictive |= {*names_in([*rates.values(), *initial.values()])}
        self.predictive |= {*earlier.parameters} if earlier else set()
        return System(rates, initial, earlier=earlier)

    def experiment(
        self, name: str, system: System, rows: list[Row], free: Collection[str]
    ) -> Experiment:
        outputs: list[tuple[ca.SX, Array]] = []

        def add(formulas: list[ca.SX], times: Array) -> slice:
            outputs.extend(zip(formulas, times[:, None], strict=True))
            return slice(len(outputs) - len(times), len(outputs))

        series = []
        for observable, definition in self._observables.items():
            if not (own := [row for row in rows if row["observableId"] == observable]):
                continue
            if (family := cell(definition, "noiseDistribution") or "normal") != "normal":
                raise InputError(f"observable {observable}: {family} noise is not supported")
            times = np.array([row["time"] for row in own])
            observed = np.array([row["measurement"] for row in own], dtype=float)
            if np.isnan(times).any() or not np.isfinite(observed).all():
                raise InputError(f"a measurement of {observable} lacks its time or a finite value")
            means = [self._formula(observable, "observableFormula", row) for row in own]
            self.predictive.update(names_in(means))
            offset = 0.0
            if (scale := cell(definition, "observableTransformation") or "lin") != "lin":
                unit = math.log(10) if scale == "log10" else 1.0
                logs = {mean.element_hash(): ca.log(mean) / unit for mean in means}
                means = [logs[mean.element_hash()] for mean in means]
                offset, observed = float(np.log(observed * unit).sum()), np.log(observed) / unit
            predicted = add(means, times)

            sds = [self._formula(observable, "noiseFormula", row) for row in own]
            sigma: Array | str | slice
            if all(sd.is_constant() for sd in sds):
                sigma = np.array([float(sd) for sd in sds])
                if not (sigma > 0).all():
                    raise InputError(f"the noise of {observable} in {name} must be positive")
            elif (
                all(ca.is_equal(sd, sds[0]) for sd in sds)
                and sds[0].is_symbolic()
                and sds[0].name() in self._tables.parameters.index
            ):
                sigma = sds[0].name()
            else:
                sigma = add(sds, times)
            series.append(Series(observable, predicted, times, observed, Noise(sigma), offset))
        return Experiment(name, system.model(outputs, free), tuple(series))

    def _override(self, text: str) -> ca.SX:
        """A cell that holds a number or a parameter."""
        if self._plain.knows(text):
            return self._plain.value(text, start=True)
        try:
            return ca.SX(float(text))
        except ValueError:
            raise InputError(f"'{text}' in a PEtab table is no number and no parameter") from None

    def _formula(
        self, observable: str, column: str, row: Row, within: tuple[str, ...] = ()
    ) -> ca.SX:
        """A formula of the observable table, with one measurement's values in its placeholders."""
        fills = {"observable": cell(row, "observableParameters"), "noise": ""}
        if column == "noiseFormula":
            fills["noise"] = cell(row, "noiseParameters")
        where = f"the {column} of {observable}"

        def meaning(name: str) -> ca.SX:
            if placeholder := _PLACEHOLDER.fullmatch(name):
                texts = fills[placeholder[1]].split(";")[int(placeholder[2]) - 1 :]
                if not (texts and texts[0]):
                    raise InputError(f"{where} uses {name}, which a measurement leaves empty")
                text = texts[0].strip()
                return (
                    self._setting.value(text) if self._setting.knows(text) else self._override(text)
                )
            if self._setting.knows(name):
                return self._setting.value(name)
            if name in self._observables and name not in within:
                return self._formula(name, "observableFormula", row, (*within, name))
            if name in _BUILT_IN:
                return _BUILT_IN[name]
            raise InputError(f"{where} uses '{name}', which neither the SBML nor a table defines")

        key = (observable, column, *fills.values())
        if key not in self._formulas:
            self._formulas[key] = parse(cell(self._observables[observable], column), meaning, where)
        return self._formulas[key]
