"""Saves a system's equations in the form that the exact analysis of structure reads."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import casadi as ca

from identiflow.models.ode.source import Source
from identiflow.symbolic import Instruction, Jump, Program, Symbolic, Table

if TYPE_CHECKING:
    from identiflow.models.ode.system import System


def describe(system: System, outputs: Iterable[ca.SX]) -> Source:
    from identiflow.models.ode.system import TIME, symbol

    place = {state: i for i, state in enumerate(system.rates)}
    special = [(TIME, Instruction("time"))]
    special += [(symbol(state), Instruction("state", i)) for state, i in place.items()]
    for i, table in enumerate(system.tables):
        # The table's line is value + slope·(t − time), so its whole course can stand for `value`.
        leaves = Instruction("number"), Instruction("table", i), Instruction("number")
        special += zip(table.symbols, leaves, strict=True)

    jumping, jumps = list[ca.SX](), []
    every = [(change.time, change.assignments, False) for change in system.changes]
    every += [(dose.time, {dose.state: dose.amount}, True) for dose in system.doses]
    for time, values, adds in every:
        places = {place[state]: i for i, state in enumerate(values, len(jumping) + 1)}
        jumps.append(Jump(len(jumping), places, adds))
        jumping += [time, *values.values()]

    outline = Symbolic(
        Program(),
        tuple(place),
        start=system.start,
        tables=tuple(Table(table.times, table.values, table.linear) for table in system.tables),
        jumps=tuple(jumps),
        has_events=bool(system.events),
    )
    formulas = {
        "outputs": outputs,
        "initial": [system.initial[state] for state in place],
        "rates": system.rates.values(),
        "jumping": jumping,
    }
    columns = {name: ca.vertcat(ca.SX(0, 1), *own) for name, own in formulas.items()}
    return Source.of(outline, columns, special, system.earlier.source if system.earlier else None)
