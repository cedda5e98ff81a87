"""What an ODE or Python study observes: each output's times and values under each condition."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from identiflow.arrays import Array
from identiflow.config.data import DataSettings
from identiflow.errors import InputError, suggestion
from identiflow.tables.sources import find_sources
from identiflow.tables.table import Table, read_table
from identiflow.tables.vocabulary import kind, time_unit, words

UNCONDITIONED = "data"
"""The name of the only experiment in a study without conditions."""
_SETTINGS = {"file", "sheet", "decimal", "time", "time_unit", "signal", "condition", "add_noise"}
_DAYS = ("day", "days")


@dataclass(frozen=True, eq=False)
class Observed:
    condition: str
    output: str
    times: Array
    """In order. Replicates repeat a time."""
    values: Array | None
    """None where they are to be simulated."""
    time_unit: str = ""


def observations(
    data: DataSettings, outputs: Sequence[str] | None, conditions: Sequence[str] = ()
) -> list[Observed]:
    """Everything observed, in the order of the conditions and then of the outputs.

    Without `outputs`, the measured columns name them.
    """
    names = conditions or [UNCONDITIONED]
    if data.times is not None:
        times = np.array(data.time_points())
        return [
            Observed(*pair, times, None, data.time_unit or "")
            for pair in product(names, outputs or [])
        ]
    for key in sorted(data.model_fields_set - _SETTINGS):
        raise InputError(f"data: `{key}` is not for this kind of model")

    found: dict[tuple[str, str], list[Array]] = defaultdict(list)
    units: dict[str, str] = {}
    for source in find_sources(data):
        table = read_table(source.path, data.sheet, data.decimal)
        time = data.time or _time_column(table)
        times = table.numbers(time)
        if unit := _unit(table.name(time)):
            units[unit] = table.source
        labels = _labels(table, data, conditions, source.path.stem)
        for output, column in _signals(table, data, outputs, time):
            if table.position(column) == table.position(time):
                raise InputError(f"{table.source}: '{table.name(time)}' is both time and signal")
            points = np.array([times, table.numbers(column)])
            present = ~np.isnan(points[1])
            for row in np.flatnonzero(present & np.isnan(times)).tolist():
                raise InputError(f"{table.where(row, time)}: a measurement has no time")
            for row in np.flatnonzero(present & (labels == "")).tolist():
                raise InputError(f"{table.where(row, column)}: a measurement has no condition")
            for condition in set(labels[present]):
                found[condition, output].append(points[:, present & (labels == condition)])
    if not found:
        raise InputError("the data hold no measurements")
    if len(units) > 1:
        stated = " and ".join(f"{unit} in {file}" for unit, file in units.items())
        raise InputError(f"the times are in {stated}; convert them all to the model's unit")
    observed, unit = [], data.time_unit or "".join(units)
    for pair in filter(
        found.__contains__, product(names, outputs or [*dict.fromkeys(o for _, o in found)])
    ):
        times, values = np.concatenate(found[pair], axis=1)
        order = np.argsort(times, kind="stable")
        observed.append(Observed(*pair, times[order], values[order], unit))
    return observed


def _named(table: Table, *names: str) -> str | None:
    """The first of these that is a column's name."""
    for name in names:
        try:
            table.position(name)
        except InputError:
            continue
        return name
    return None


def _time_column(table: Table) -> str:
    if name := _named(table, "time", "t", "times"):
        return name
    likely = [name for name in table.names if kind(name) == "time" or words(name) in _DAYS]
    if len(likely) == 1:
        return likely[0]
    raise InputError(f"{table.source}: name the column of times, as `time` under `data`")


def _unit(name: str) -> str | None:
    return "d" if {*_DAYS, "d"} & set(words(name).split()) else time_unit(name)


def _signals(
    table: Table, data: DataSettings, outputs: Sequence[str] | None, time: str | int
) -> list[tuple[str, str | int]]:
    """Outputs and their columns. A list of columns holds replicates of the only output."""
    signal = data.signal
    if outputs is None:
        others = [n for n in table.names if n != table.name(time) and table.is_numeric(n)]
        if isinstance(signal, dict):
            return list(signal.items())
        columns = others if signal is None else signal if isinstance(signal, list) else [signal]
        return [(table.name(column), column) for column in columns]
    if isinstance(signal, dict):
        for output in signal:
            if output not in outputs:
                hint = suggestion(output, list(outputs))
                raise InputError(f"data: the model has no output '{output}'; {hint}")
        return list(signal.items())
    if signal is not None:
        columns = signal if isinstance(signal, list) else [signal]
        if all(column in outputs for column in columns):
            return [(str(column), column) for column in columns]
        if len(outputs) == 1:
            return [(outputs[0], column) for column in columns]
    elif named := [
        (output, output)
        for output in outputs
        # Case tells apart outputs such as S and s, or T and the time t.
        if output in table.names
        or (
            _named(table, output)
            and table.name(output) not in outputs
            and table.position(output) != table.position(time)
        )
    ]:
        return list(named)
    elif len(outputs) == 1 and len(table.names) == 2:
        return [(outputs[0], 3 - table.position(time))]
    raise InputError(
        f"{table.source}: say which column holds what, as `signal: {{{outputs[0]}: column}}`"
    )


def _labels(table: Table, data: DataSettings, conditions: Sequence[str], stem: str) -> Array:
    """Each row's condition: from its column, or else from the file's name."""
    column = data.condition or _named(table, "condition")
    if column is not None and not conditions:
        if len(set(table.texts(column))) > 1:
            raise InputError(
                f"{table.source} has several conditions, but the study has no `conditions`"
            )
        column = None
    if column is None:
        if len(conditions) > 1 and stem not in conditions:
            raise InputError(
                f"{table.source}: name the column that holds each row's condition, as `condition` "
                "under `data`, or give each condition a file of its own name"
            )
        only = stem if stem in conditions else conditions[0] if conditions else UNCONDITIONED
        return np.full(len(table), only)
    texts = table.texts(column)
    # A dose may be written 1 in the config and 1.0 in the file.
    numbers = table.numbers_and_faults(column)[0] if table.is_numeric(column) else None
    by_number = {float(c): c for c in conditions if c.replace(".", "", 1).isdecimal()}
    for row, text in enumerate(texts):
        if text and text not in conditions:
            if numbers is None or numbers[row] not in by_number:
                hint = suggestion(text, list(conditions))
                raise InputError(f"{table.where(row, column)}: no condition '{text}'; {hint}")
            texts[row] = by_number[numbers[row]]
    return np.array(texts)
