"""Records the formulas of one condition on tapes that agree in the order of their registers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import casadi as ca
import numpy as np

from identiflow.models.ode.agenda import Assignment, Jumps, RecordedEvent
from identiflow.models.ode.jumps import Change, Dose, Event
from identiflow.models.ode.record import record
from identiflow.models.ode.symbols import TIME, column, symbol
from identiflow.models.ode.tape import Tape

_NOW = "(time of the jump)"


@dataclass(frozen=True)
class Recorder:
    states: Sequence[str]
    parameters: Sequence[str]
    free: Collection[str]
    terms: Sequence[ca.SX]

    @property
    def inputs(self) -> list[ca.SX]:
        """The symbols, in the order of their registers."""
        return [TIME, *map(symbol, [*self.states, *self.parameters]), *self.terms]

    def tape(self, formulas: Iterable[ca.SX], switched: bool = False) -> Tape:
        first = 1 + len(self.states)
        free = [i for i, name in enumerate(self.parameters, first) if name in self.free]
        parameters = range(first, first + len(self.parameters))
        return record(column(formulas), self.inputs, parameters, free, switched)

    def jumps(
        self, doses: Sequence[Dose], changes: Sequence[Change], events: Sequence[Event]
    ) -> Jumps:
        schedule = [*(dose.time for dose in doses), *(dose.amount for dose in doses)]
        in_order = sorted(changes, key=lambda change: change.time)
        return Jumps(
            np.array([self.states.index(dose.state) for dose in doses], dtype=np.intp),
            replace(self, states=()).tape(schedule),
            tuple((float(c.time), self._assignment(c.assignments, ())) for c in in_order),
            tuple(map(self._event, events)),
            self.tape(event.trigger for event in events),
        )

    def _event(self, event: Event) -> RecordedEvent:
        capture = None
        if event.captured or event.delay is not None:
            delay = ca.SX(0) if event.delay is None else event.delay
            capture = self._at_jump([delay, *event.captured.values()], ())
        return RecordedEvent(
            self._assignment(event.assignments, list(event.captured)),
            capture,
            None if event.priority is None else self.tape([event.priority]),
            event.initial_value,
            event.persistent,
        )

    def _assignment(self, values: Mapping[str, ca.SX], captured: Sequence[str]) -> Assignment:
        targets = np.array([self.states.index(state) for state in values], dtype=np.intp)
        return Assignment(targets, self._at_jump(values.values(), captured))

    def _at_jump(self, formulas: Iterable[ca.SX], captured: Sequence[str]) -> Tape:
        """The time of a jump has sensitivities, so it is recorded as one more state."""
        timed = ca.substitute(column(formulas), TIME, symbol(_NOW))
        return replace(self, states=[*self.states, _NOW, *captured]).tape([timed])
