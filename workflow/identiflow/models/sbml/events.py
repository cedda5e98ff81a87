"""SBML's events (Level 3 Version 2, section 4.12), as the solver's own."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import casadi as ca
import libsbml

from identiflow.errors import InputError
from identiflow.models.ode.jumps import Event
from identiflow.models.ode.system import TIME, names_in, symbol
from identiflow.models.sbml.network import Network


def read_events(network: Network) -> list[Event]:
    """In the order of the file. One without a trigger never fires."""
    events = {
        given.getId() or f"number {number}": _event(network, given, number)
        for number, given in enumerate(network.model.events, 1)
        if _has_math(given.getTrigger())
    }
    for (a, first), (b, second) in combinations(events.items(), 2):
        if _race(first, second):
            raise InputError(
                f"the SBML events {a} and {b} have the same trigger and priority, and so act on "
                "each other in random order; random events are not supported"
            )
    return list(events.values())


def bind_event(event: Event, bind: Callable[[list[ca.SX], list[str]], list[ca.SX]]) -> Event:
    """The event with `bind` applied to each formula, sparing the names of its captured values."""

    def bound(formula: ca.SX) -> ca.SX:
        return bind([formula], list(event.captured))[0]

    return replace(
        event,
        trigger=bound(event.trigger),
        assignments={state: bound(value) for state, value in event.assignments.items()},
        captured={name: bound(value) for name, value in event.captured.items()},
        delay=None if event.delay is None else bound(event.delay),
        priority=None if event.priority is None else bound(event.priority),
    )


def _has_math(element: libsbml.SBase | None) -> bool:
    return element is not None and element.isSetMath()


def _event(network: Network, given: libsbml.Event, number: int) -> Event:
    values = {
        assignment.getVariable(): network.formula(assignment.getMath())
        for assignment in given.getListOfEventAssignments()
        if assignment.isSetMath()
    }
    captured = {}
    if given.getUseValuesFromTriggerTime():
        captured = {f"(event {number} {name})": value for name, value in values.items()}
        values = dict(zip(values, map(symbol, captured), strict=True))
    trigger, delay, priority = given.getTrigger(), given.getDelay(), given.getPriority()
    return Event(
        _trigger(network, trigger.getMath()),
        network.jump(values, keep_amounts=True),
        captured=captured,
        delay=network.formula(delay.getMath()) if _has_math(delay) else None,
        priority=network.formula(priority.getMath()) if _has_math(priority) else None,
        initial_value=trigger.getInitialValue(),
        persistent=trigger.getPersistent(),
    )


def _trigger(network: Network, node: libsbml.ASTNode) -> ca.SX:
    """`time == 5` turns true just when `time >= 5` does, and a solver can only find the second."""
    trigger = network.formula(node)
    if trigger.op() == ca.OP_EQ:
        for clock, moment in ((trigger.dep(0), trigger.dep(1)), (trigger.dep(1), trigger.dep(0))):
            moves = {TIME.name(), *network.states} & {*names_in([moment])}
            if ca.is_equal(clock, TIME) and not moves:
                return moment <= TIME
    return trigger


def _race(a: Event, b: Event) -> bool:
    """Whether SBML leaves to chance which comes first, and the outcome depends on it."""
    if a.priority is None or b.priority is None:
        return False
    if any(str(x) != str(y) for x, y in zip(_timing(a), _timing(b), strict=True)):
        return False
    return _disturbs(a, b) or _disturbs(b, a)


def _timing(event: Event) -> tuple[ca.SX | None, ...]:
    return event.trigger, event.delay, event.priority


def _disturbs(first: Event, second: Event) -> bool:
    read = [*second.assignments.values()]
    if not second.persistent:
        read.append(second.trigger)
    return bool(first.assignments.keys() & {*second.assignments, *names_in(read)})
