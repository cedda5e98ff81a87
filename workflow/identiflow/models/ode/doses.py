"""Reads the doses of a text model, from its list and from tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import casadi as ca
from pydantic import ValidationError

from identiflow.errors import InputError, suggestion
from identiflow.models.ode.jumps import Dose
from identiflow.models.ode.settings import MAX_DOSES, Doses, DoseSettings, DoseTable
from identiflow.models.ode.symbols import TIME, names_in, symbol
from identiflow.models.ode.system import System
from identiflow.tables.numerals import is_gap
from identiflow.tables.table import Table, read_table
from identiflow.tables.vocabulary import words

_HEADERS = {
    "time": ("time", "times", "t", "hour", "hours", "day", "days", "minute", "minutes"),
    "amount": ("amount", "amt", "dose"),
    "state": ("state", "compartment", "cmt"),
    "every": ("every", "interval"),
    "count": ("count",),
    "duration": ("duration", "dur"),
    "condition": ("condition",),
    "note": ("note", "notes", "comment", "comments"),
}
"""What each column may be called. Any other is refused, since it might change the doses."""


def listed_doses(
    given: Doses, condition: str, conditions: Sequence[str]
) -> dict[str, DoseSettings]:
    """The doses of one condition, each under the name that messages give it."""
    found: dict[str, DoseSettings] = {}
    for number, entry in enumerate(given, 1):
        if isinstance(entry, DoseTable):
            rows = _rows(entry, condition, conditions)
            found |= {f"dose {number} ({where})": dose for where, dose in rows.items()}
        else:
            found[f"dose {number}"] = entry
    if (count := sum(dose.count for dose in found.values())) > MAX_DOSES:
        raise InputError(f"there are {count:,} doses; the limit is {MAX_DOSES:,}")
    return found


def _columns(table: Table) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, name in enumerate(table.names, 1):
        plain = words(name.partition("(")[0].partition("[")[0]).strip()
        role = next((role for role, names in _HEADERS.items() if plain in names), None)
        if role is None:
            raise InputError(
                f"{table.source}: a table of doses has no use for the column '{name}'; its columns "
                f"are {', '.join(_HEADERS)}"
            )
        if columns.setdefault(role, position) != position:
            raise InputError(f"{table.source}: two columns give the doses' {role}")
    for role in ("time", "amount"):
        if role not in columns:
            raise InputError(f"{table.source}: a table of doses needs the column '{role}'")
    columns.pop("note", None)
    return columns


def _rows(given: DoseTable, condition: str, conditions: Sequence[str]) -> dict[str, DoseSettings]:
    table = read_table(given.file)
    if len(table) > MAX_DOSES * max(len(conditions), 1):
        raise InputError(f"{table.source} has {len(table):,} doses; the limit is {MAX_DOSES:,}")
    cells = {}
    for role, column in _columns(table).items():
        cells[role] = table.texts(column)
        if role not in ("state", "condition"):
            # A cell that is no number is a formula.
            for row, number in enumerate(table.numbers_and_faults(column)[0].tolist()):
                if not math.isnan(number):
                    cells[role][row] = repr(number)
    found = {}
    for row, line in enumerate(table.lines):
        where = f"{table.source}, line {line}"
        entry = {role: texts[row] for role, texts in cells.items() if not is_gap(texts[row])}
        if (own := entry.pop("condition", None)) is not None and own not in conditions:
            hint = suggestion(own, list(conditions))
            raise InputError(f"{where}: there is no condition '{own}'; {hint}")
        if own in (None, condition):
            found[where] = _row(entry, given, where)
    return found


def _row(entry: dict[str, str], given: DoseTable, where: str) -> DoseSettings:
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
        return DoseSettings.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join([where, *map(str, first["loc"]), reason])) from None


def with_doses(
    system: System, listed: Mapping[str, DoseSettings], parse: Callable[[str, str], ca.SX]
) -> System:
    """The system with these doses. `parse` takes a formula, and the start of any message."""
    rates, initial, doses = dict(system.rates), dict(system.initial), []

    def read(text: str | None, default: float, what: str, least: float = -math.inf) -> ca.SX:
        formula = ca.SX(default) if text is None else parse(text, what)
        if not {TIME.name(), *system.rates}.isdisjoint(names_in([formula])):
            raise InputError(f"{what} depends on the time or a state; write that as an event")
        if formula.is_constant() and not least <= float(formula) < math.inf:
            needed = f"at least {least:g}" if least > -math.inf else "finite"
            raise InputError(f"{what} is {float(formula):g}, but must be {needed}")
        return formula

    for where, dose in listed.items():
        if dose.state not in system.rates:
            hint = suggestion(dose.state, list(system.rates))
            raise InputError(f"{where}: there is no state '{dose.state}'; {hint}")
        amount = read(dose.amount, 0, f"the amount of {where}")
        first = read(dose.time, system.start, f"the time of {where}", least=system.start)
        every = read(dose.every, 0, f"the interval of {where}", least=0)
        duration = read(dose.duration, 0, f"the duration of {where}", least=0)
        if dose.count > 1 and every.is_zero():
            raise InputError(f"the interval of {where} is 0")
        times = [first + k * every for k in range(dose.count)]
        if duration.is_zero():
            doses += [Dose(dose.state, amount, time) for time in times]
            continue
        # The rate of infusion is a further state, which one dose raises and another lowers.
        pump, flow = f"(infusion into {dose.state})", amount / duration
        if pump not in rates:
            rates[pump] = initial[pump] = ca.SX(0)
            rates[dose.state] = rates[dose.state] + symbol(pump)
        for time in times:
            doses += [Dose(pump, flow, time), Dose(pump, -flow, time + duration)]
    return replace(system, rates=rates, initial=initial, doses=doses)
