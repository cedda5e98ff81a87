"""Lists the doses of a text model, from its config and from tables."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from identiflow.errors import InputError, suggestion
from identiflow.models.ode.settings import MAX_DOSES, Doses, DoseSettings, DoseTable
from identiflow.problem.columns import stated_unit, subject_column
from identiflow.tables.numerals import is_gap
from identiflow.tables.table import Table, choose_table, read_tables
from identiflow.tables.vocabulary import words

MAX_ROWS = 10 * MAX_DOSES
"""In one table, for all conditions and subjects together."""

_HEADERS = {
    "time": ("time", "times", "t", "dose time"),
    "amount": ("amount", "amt", "dose"),
    "state": ("state", "compartment", "cmt"),
    "every": ("every", "interval", "ii"),
    "count": ("count",),
    "addl": ("addl",),
    "rate": ("rate",),
    "duration": ("duration", "dur"),
    "condition": ("condition",),
    "note": ("note", "notes", "comment", "comments", "remark", "remarks"),
}
"""What each column may be called. Any other is refused, since it might change the doses."""
_TIMES = ("time", "every", "duration")


@dataclass(frozen=True)
class ListedDose:
    dose: DoseSettings
    name: str
    """What messages call it."""
    condition: str | None = None
    subject: str | None = None
    """None means every subject, as it means every condition."""
    time_units: frozenset[str] = frozenset()
    """Those that the headers of its table state."""


def listed_doses(given: Doses, conditions: Sequence[str]) -> list[ListedDose]:
    found: list[ListedDose] = []
    for number, entry in enumerate(given, 1):
        if isinstance(entry, DoseTable):
            found += _rows(entry, conditions)
        else:
            found.append(ListedDose(entry, f"dose {number}"))
    return found


def _role(header: str) -> str | None:
    """A unit may follow the name, as in `time (h)` and `dose_mg`, or stand alone, as `hours`."""
    plain = words(header.partition("(")[0].partition("[")[0])
    stem, _, last = plain.rpartition(" ")
    is_time_unit = bool(stated_unit(last))
    if is_time_unit or last in ("g", "mg", "ug", "µg", "μg", "ng", "mol", "mmol", "umol", "nmol"):
        plain = stem or ("time" if is_time_unit else "")
    return next((role for role, names in _HEADERS.items() if plain in names), None)


def _columns(table: Table) -> dict[str, int]:
    subject = subject_column(table, ())
    columns: dict[str, int] = {}
    for position, name in enumerate(table.names, 1):
        if (role := "subject" if position == subject else _role(name)) is None:
            raise InputError(
                f"{table.source}: a table of doses has no use for the column '{name}'; its columns "
                f"are subject, {', '.join(_HEADERS)}"
            )
        if columns.setdefault(role, position) != position and role != "note":
            raise InputError(f"{table.source}: two columns give the doses' {role}")
    for role in ("time", "amount"):
        if role not in columns:
            raise InputError(f"{table.source}: a table of doses needs the column '{role}'")
    columns.pop("note", None)
    return columns


def _cells(table: Table, column: int) -> list[str]:
    """Numbers in plain spelling, and formulas, which are the cells that name a parameter."""
    cells = table.texts(column)
    numbers, faults = table.numbers_and_faults(column)
    for row, number in enumerate(numbers.tolist()):
        if not math.isnan(number):
            cells[row] = repr(number)
        elif row in faults and not any(map(str.isalpha, cells[row])):
            raise InputError(faults[row])
    return cells


def _rows(given: DoseTable, conditions: Sequence[str]) -> Iterator[ListedDose]:
    table = choose_table(read_tables(given.file, landmarks=_HEADERS["amount"]), None)
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.source} has {len(table):,} doses; the limit is {MAX_ROWS:,}")
    columns = _columns(table)
    cells = {
        role: table.texts(j) if role in ("state", "condition", "subject") else _cells(table, j)
        for role, j in columns.items()
    }
    stated = (stated_unit(table.name(j)) for role, j in columns.items() if role in _TIMES)
    units = frozenset(filter(None, stated))
    if "rate" in columns:
        per = table.name(columns["rate"]).partition("/")[2]
        units |= frozenset(filter(None, [stated_unit(per.strip(")] "))]))
    if len(units) > 1:
        raise InputError(f"{table.source} has times in {' and in '.join(sorted(units))}; use one")
    for row, line in enumerate(table.lines):
        where = f"{table.source}, line {line}"
        entry = {role: texts[row] for role, texts in cells.items() if not is_gap(texts[row])}
        # A label such as `none` or `NA` is a name here, and a blank might mean "as above".
        labels = {role: cells[role][row] for role in ("condition", "subject") if role in cells}
        for role in (role for role, label in labels.items() if not label):
            raise InputError(f"{where}: the dose has no {role}; list one for all beside the table")
        if "condition" in labels and labels["condition"] not in conditions:
            hint = suggestion(labels["condition"], list(conditions))
            raise InputError(f"{where}: there is no condition '{labels['condition']}'; {hint}")
        dose = _dose({role: entry[role] for role in entry if role not in labels}, given, where)
        yield ListedDose(dose, f"the dose in {where}", **labels, time_units=units)


def _dose(entry: dict[str, str], given: DoseTable, where: str) -> DoseSettings:
    if given.state:
        entry.setdefault("state", given.state)
    for role in ("time", "amount", "state"):
        if role not in entry:
            hint = "; give it in a column, or as `state` beside `file`" if role == "state" else ""
            raise InputError(f"{where}: the dose has no {role}{hint}")
    if given.lag != "0":
        entry["time"] = f"({entry['time']}) + ({given.lag})"
    if given.fraction != "1":
        entry["amount"] = f"({entry['amount']}) * ({given.fraction})"
    try:
        return DoseSettings.model_validate(_from_nonmem(entry, where))
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join([where, *map(str, first["loc"]), reason])) from None


def _from_nonmem(entry: dict[str, str], where: str) -> dict[str, str]:
    """NONMEM's records give a rate and the number of additional doses, and write 0 for none."""
    optional = ("rate", "duration", "every")
    entry = {role: text for role, text in entry.items() if text != "0.0" or role not in optional}
    for theirs, ours in (("rate", "duration"), ("addl", "count")):
        if theirs in entry and ours in entry:
            raise InputError(f"{where}: give the dose either `{theirs}` or `{ours}`")
    if rate := entry.pop("rate", None):
        if rate.startswith("-"):
            raise InputError(f"{where}: to estimate a rate, write its parameter's name in the cell")
        entry["duration"] = f"({entry['amount']}) / ({rate})"
    if more := entry.pop("addl", None):
        if not (whole := re.fullmatch(r"(\d+)\.0", more)):
            raise InputError(f"{where}: addl, the number of further doses, cannot be {more}")
        entry["count"] = str(int(whole[1]) + 1)
    return entry
