"""Adds the doses of a text model to its equations."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import casadi as ca

from identiflow.errors import InputError, suggestion
from identiflow.models.ode.dose_table import ListedDose
from identiflow.models.ode.jumps import Dose
from identiflow.models.ode.settings import MAX_DOSES
from identiflow.models.ode.symbols import TIME, names_in, symbol
from identiflow.models.ode.system import System


def with_doses(
    system: System, listed: Sequence[ListedDose], parse: Callable[[str, str], ca.SX]
) -> System:
    """The system with these doses. `parse` takes a formula, and the start of any message."""
    if (count := sum(entry.dose.count for entry in listed)) > MAX_DOSES:
        raise InputError(f"there are {count:,} doses; the limit is {MAX_DOSES:,}")
    rates, initial, doses = dict(system.rates), dict(system.initial), []

    def read(text: str | None, default: float, what: str, least: float = -math.inf) -> ca.SX:
        formula = ca.SX(default) if text is None else parse(text, what)
        if not {TIME.name(), *system.rates}.isdisjoint(names_in([formula])):
            raise InputError(f"{what} depends on the time or a state; write that as an event")
        if formula.is_constant() and not least <= float(formula) < math.inf:
            needed = f"at least {least:g}" if least > -math.inf else "finite"
            raise InputError(f"{what} is {float(formula):g}, but must be {needed}")
        return formula

    for entry in listed:
        where, dose = entry.name, entry.dose
        if dose.state not in system.rates:
            hint = suggestion(dose.state, list(system.rates))
            raise InputError(f"{where}: there is no state '{dose.state}'; {hint}")
        amount = read(dose.amount, 0, f"the amount of {where}")
        first = read(dose.time, system.start, f"the time of {where}", least=system.start)
        every = read(dose.every, 0, f"the interval of {where}", least=0)
        duration = read(dose.duration, 0, f"the duration of {where}", least=0)
        if amount.is_zero():
            continue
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
