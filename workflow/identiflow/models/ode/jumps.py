"""What makes states jump, in symbols. An output at the time of a jump sees the states after it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import casadi as ca

from identiflow.errors import InputError
from identiflow.models.ode.record import nodes

Rewrite = Callable[[ca.SX], ca.SX]


@dataclass(frozen=True, eq=False)
class Dose:
    """An amount added to a state. The amount and the time are formulas in the parameters alone."""

    state: str
    amount: ca.SX
    time: ca.SX


@dataclass(frozen=True, eq=False)
class Change:
    """New values for some states at a fixed time, before any event at that time."""

    time: float
    assignments: Mapping[str, ca.SX]
    """All are computed from the states just before."""

    @property
    def formulas(self) -> list[ca.SX]:
        return list(self.assignments.values())

    def rewritten(self, rewrite: Rewrite) -> "Change":
        return replace(self, assignments=_each(rewrite, self.assignments))


@dataclass(frozen=True, eq=False)
class Event:
    """New values for some states, whenever a condition turns true (SBML Level 3, section 4.12)."""

    trigger: ca.SX
    assignments: Mapping[str, ca.SX]
    """All are computed from the states just before the event is executed."""
    captured: Mapping[str, ca.SX] = field(default_factory=dict)
    """Computed when the trigger turns true. The assignments may use these names as symbols."""
    delay: ca.SX | None = None
    priority: ca.SX | None = None
    """Of the events that are due, the highest goes first; among equals, the first triggered."""
    initial_value: bool = True
    """The trigger's value before the start. If false, the event can fire at the start."""
    persistent: bool = True
    """Whether it is still executed if its trigger has turned false again."""

    @property
    def formulas(self) -> list[ca.SX]:
        optional = [formula for formula in (self.delay, self.priority) if formula is not None]
        return [self.trigger, *self.assignments.values(), *self.captured.values(), *optional]

    def rewritten(self, rewrite: Rewrite) -> "Event":
        return replace(
            self,
            trigger=rewrite(self.trigger),
            assignments=_each(rewrite, self.assignments),
            captured=_each(rewrite, self.captured),
            delay=None if self.delay is None else rewrite(self.delay),
            priority=None if self.priority is None else rewrite(self.priority),
        )


def _each(rewrite: Rewrite, formulas: Mapping[str, ca.SX]) -> dict[str, ca.SX]:
    return {name: rewrite(formula) for name, formula in formulas.items()}


def check_trigger(trigger: ca.SX, flowing: ca.SX) -> None:
    """Refuses a trigger whose change the solver could not find. `flowing` change between jumps."""

    def flows(formula: ca.SX) -> bool:
        return bool(ca.sparsify(ca.jacobian(formula, flowing)).nnz())

    if flows(trigger):
        raise InputError("an event's condition must be a comparison, such as x > 1")
    if any(flows(node.dep(0) - node.dep(1)) for node in nodes(trigger, [ca.OP_EQ])):
        raise InputError(
            "an event's condition tests the time or a state for equality, which holds for no "
            "length of time; use >= or <="
        )
