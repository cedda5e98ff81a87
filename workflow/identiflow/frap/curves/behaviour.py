"""Sort a record's traces by what they do at the bleach."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from identiflow.errors import InputError
from identiflow.frap.curves.bleach import OBVIOUS, find_bleach
from identiflow.frap.curves.drops import falls, scatter
from identiflow.frap.curves.quality import require_length
from identiflow.frap.curves.records import Trace


@dataclass(frozen=True)
class Behaviour:
    deep: list[Trace]
    """Bleached at least half as deeply as the deepest."""
    shallow: list[Trace]
    """The other bright traces. A whole cell loses a little when part of it is bleached."""
    unbleached: list[Trace]
    """Those of `shallow` that do not drop at all."""
    dim: list[Trace]
    """The one, if any, that hardly changes and that no other goes below."""
    plain_pair: bool
    """Of two traces, whether the second is too dim for a reference or too steady for a cell."""


@dataclass(frozen=True)
class _Levels:
    high: float
    """Before the bleach or, if the record starts after it, at the end."""
    low: float
    """Just after the bleach."""
    late: float
    noise: float

    @property
    def drop(self) -> float:
        return self.high - self.low

    @property
    def bleached(self) -> bool:
        return self.drop > 4 * self.noise

    def depth(self, floor: float) -> float:
        return self.drop / (self.high - floor) if self.high > floor else 0


def observe(traces: list[Trace], backgrounds: list[Trace]) -> Behaviour:
    """`backgrounds` are those already known. Faulty traces of a wide table are in no class."""
    few = len(traces) <= 3
    for trace in traces if few else []:
        if trace.fault:
            raise InputError(trace.fault)
        require_length(len(trace.series()[0]), f"points in '{trace.name}'")
    readable = [trace for trace in traces if trace.readable]
    moment = _bleach_time(readable, strict=few)
    levels = {trace: _levels(trace, moment) for trace in readable}
    if len(levels) < 2 or not any(level.bleached for level in levels.values()):
        if few:
            raise InputError("it shows no bleach and no recovery in any column")
        return Behaviour([], [], [], [], False)

    dim = _dim(levels)
    known = [*dim, *(trace for trace in backgrounds if trace.readable)]
    floor = float(np.median(known[0].series()[1])) if known else 0
    depths = {trace: level.depth(floor) for trace, level in levels.items() if trace not in dim}
    main = max(depths, key=lambda trace: (levels[trace].bleached, depths[trace]))
    deep = {t for t in depths if depths[t] >= depths[main] / 2 and levels[t].bleached}
    shallow = [trace for trace in depths if trace not in deep]
    other = next(level for trace, level in levels.items() if trace is not main)
    if dim:
        plain_pair = other.high < 0.3 * levels[main].high
    else:
        recovers = other.bleached and other.late - other.low > other.drop / 2
        bright = other.high > 0.5 * levels[main].high
        plain_pair = bright and other.depth(0) < 0.35 * depths[main] and not recovers
    unbleached = [trace for trace in shallow if not levels[trace].bleached]
    return Behaviour(list(deep), shallow, unbleached, dim, plain_pair)


def _bleach_time(traces: list[Trace], strict: bool) -> float:
    """From the trace that falls furthest, or -inf if the record starts after the bleach."""
    for trace in sorted(traces, key=lambda trace: -falls(trace.series()[1]).max())[:3]:
        times, values = trace.series()
        try:
            if first := find_bleach(times, values).first:
                return float(times[first])
        except InputError:
            if strict:
                raise
        strict = False
    return -np.inf


def _levels(trace: Trace, moment: float) -> _Levels:
    """A trace with no obvious bleach of its own is measured where the others have theirs."""
    times, values = trace.series()
    noise = scatter(values)
    first = min(int(np.searchsorted(times, moment)), len(times) - 1)
    if falls(values).max() > OBVIOUS * noise:
        with suppress(InputError):
            first = find_bleach(times, values, moment).first or first
    late = float(values[-len(values) // 4 :].mean())
    high = float(np.median(values[max(0, first - 20) : first])) if first else late
    return _Levels(high, float(values[first]), late, noise)


def _dim(levels: dict[Trace, _Levels]) -> list[Trace]:
    dimmest = min(levels, key=lambda trace: levels[trace].high)
    level = levels[dimmest]
    others = [other for trace, other in levels.items() if trace is not dimmest]
    drop = max(other.drop for other in others)
    steady = not level.bleached or level.drop < 0.1 * min(drop, abs(level.high))
    below = all(level.high < other.low + 0.1 * other.drop for other in others)
    return [dimmest] if steady and below else []
