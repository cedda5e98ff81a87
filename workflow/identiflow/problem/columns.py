"""Which columns of a table hold the times, the outputs, the conditions and the subjects."""

from collections.abc import Collection, Sequence

import numpy as np

from identiflow.arrays import Array
from identiflow.config.data import DataSettings
from identiflow.errors import InputError, suggestion
from identiflow.tables.dates import has_dates
from identiflow.tables.table import Table
from identiflow.tables.vocabulary import kind, time_unit, words

UNCONDITIONED = "data"
"""The name of the only experiment in a study without conditions."""
EACH_FILE, EACH_COLUMN = "file", "column"
"""What `curve` may say in place of a column's name."""

_MOST_NAMED = 12
"""Of a table's columns, in a message."""
_DAYS = ("day", "days")
_SUBJECTS = (
    *("subject", "subject id", "subj", "patient", "patient id", "participant", "individual"),
    *("donor", "animal", "mouse", "rat", "id", "curve", "replicate", "rep"),
)


def named(table: Table, *names: str) -> str | None:
    """The first of these that is a column's name."""
    for name in names:
        try:
            table.position(name)
        except InputError:
            continue
        return name
    return None


def time_column(table: Table, variable: str | None) -> str:
    """The column of times or, for a model over another `variable`, of that."""
    if variable:
        if name := named(table, variable):
            return name
        raise InputError(
            f"{table.source} has no column '{variable}'; name the one that holds it, as `time` "
            "under `data`"
        )
    if name := named(table, "time", "t", "times"):
        return name
    likely = [name for name in table.names if kind(name) == "time" or words(name) in _DAYS]
    likely = likely or [name for j, name in enumerate(table.names, 1) if has_dates(table, j)]
    if len(likely) == 1:
        return likely[0]
    raise InputError(
        f"{table.source}: name the column of times, as `time` under `data`; {_columns_of(table)}"
    )


def _columns_of(table: Table) -> str:
    more = ", ..." if len(table.names) > _MOST_NAMED else ""
    return f"its columns are {', '.join(table.names[:_MOST_NAMED])}{more}"


def stated_unit(name: str) -> str | None:
    """The unit that the name of a column of times states."""
    return "d" if {*_DAYS, "d"} & set(words(name).split()) else time_unit(name)


def curve_columns(table: Table, data: DataSettings) -> list[int]:
    """The columns that `curve` names."""
    given = [c for c in data.curve or [] if c not in (EACH_FILE, EACH_COLUMN) or named(table, c)]
    return [table.position(column) for column in given]


def subject_column(table: Table, taken: Collection[int]) -> int | None:
    """A column that, by its name, tells subjects or replicates apart."""
    others = {words(name): j for j, name in enumerate(table.names, 1) if j not in taken}
    return next((others[name] for name in _SUBJECTS if name in others), None)


def signal_columns(
    table: Table, data: DataSettings, outputs: Sequence[str] | None, taken: Collection[int]
) -> list[tuple[str, str | int]]:
    """Outputs and their columns. A list of columns holds replicates of the only output.

    `taken` are the columns that have another role.
    """
    signal = data.signal
    others = [j for j in range(1, len(table.names) + 1) if j not in taken]
    numeric = [j for j in others if table.is_numeric(j)]
    if isinstance(signal, dict):
        for output in signal:
            if outputs is not None and output not in outputs:
                hint = suggestion(output, list(outputs))
                raise InputError(f"data: the model has no output '{output}'; {hint}")
        return list(signal.items())
    listed: Sequence[str | int] = []
    if signal == "all" and not named(table, "all"):
        listed = numeric
    elif signal is not None:
        listed = signal if isinstance(signal, list) else [signal]
    elif EACH_COLUMN in (data.curve or []) and not named(table, EACH_COLUMN):
        listed = numeric
    if outputs is None:
        return [(table.name(column), column) for column in listed or numeric]
    if listed:
        if all(column in outputs for column in listed):
            return [(str(column), column) for column in listed]
        if len(outputs) == 1:
            return [(outputs[0], column) for column in listed]
    elif matched := [
        (output, output)
        for output in outputs
        # Case tells apart outputs such as S and s, or T and the time t.
        if output in table.names
        or (
            named(table, output)
            and table.name(output) not in outputs
            and table.position(output) not in taken
        )
    ]:
        return list(matched)
    elif len(outputs) == 1 and len(others) == 1:
        return [(outputs[0], others[0])]
    several = (
        ", or write `signal: all` if they are replicates and `curve: column` if they are subjects"
    )
    raise InputError(
        f"{table.source}: say which column holds what, as `signal: {{{outputs[0]}: column}}` under "
        f"`data`{several if len(outputs) == 1 else ''}; {_columns_of(table)}"
    )


def condition_column(table: Table, data: DataSettings, conditions: Sequence[str]) -> int | None:
    """The column that names each row's condition, if the study has conditions."""
    column = data.condition or named(table, "condition")
    if column is None:
        return None
    position = table.position(column)
    if conditions:
        return position
    sorts_subjects = position in curve_columns(table, data) or (
        data.group is not None and position == table.position(data.group)
    )
    if len(set(table.texts(column))) > 1 and not sorts_subjects:
        raise InputError(
            f"{table.source} has several conditions, but the study has no `conditions`; if they "
            f"are subjects, give `curve: {table.name(column)}` under `data`"
        )
    return None


def row_conditions(table: Table, column: int | None, conditions: Sequence[str], stem: str) -> Array:
    """Each row's condition: from its column, or else from the file's name."""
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
