"""Decide which traces of a record are bleached regions, references and backgrounds.

The user's word comes first, then the columns' names, then what the traces do.
"""

from dataclasses import dataclass

import numpy as np

from identiflow.errors import InputError
from identiflow.frap.curves.behaviour import observe
from identiflow.frap.curves.records import Trace
from identiflow.frap.curves.settings import FrapData
from identiflow.tables.table import Table
from identiflow.tables.vocabulary import kind, mentions, words

_HELPERS = ("reference", "background")


@dataclass(frozen=True)
class Regions:
    """What one curve is made from."""

    signal: Trace
    reference: Trace | None
    background: Trace | None
    found: tuple[str, ...]


def assign_roles(table: Table, traces: list[Trace], settings: FrapData) -> list[Regions]:
    def given(column: object) -> list[Trace]:
        if not isinstance(column, str | int) or column in ("all", "none"):
            return []
        position = table.position(column)
        return [trace for trace in traces if trace.column == position]

    listed = settings.signal if isinstance(settings.signal, list) else [settings.signal]
    signals = [trace for column in listed for trace in given(column)]
    roles = {role: given(getattr(settings, role)) for role in _HELPERS}
    spoken_for = [*signals, *roles["reference"], *roles["background"]]
    taken = set(spoken_for)
    if len(taken) < len(spoken_for):
        raise InputError("signal, reference and background must be different columns")
    free = _intensities([trace for trace in traces if trace not in taken])
    open_roles = [role for role in _HELPERS if getattr(settings, role) is None]
    for role in open_roles:
        roles[role] = [trace for trace in free if kind(trace.name) == role]
    free = [trace for trace in free if kind(trace.name) not in _HELPERS]
    if not signals and settings.signal != "all":
        free = _raw_or_corrected(free, any(roles.values()))

    if not signals and not free and len(traces) == 1 and not taken:
        return [Regions(traces[0], None, None, (_describe(traces[0], None, None),))]
    if not signals and not free:
        raise InputError("no column is left for the bleached region; give signal (--signal)")
    if all(kind(trace.name) == "corrected" for trace in signals or free):
        if not signals and len(free) > 1 and any(mentions(t.name, "reference") for t in free):
            raise InputError(
                f"it is not clear whether the reference has been applied to {_quoted(free)}; give "
                "signal (--signal), and reference (--reference) if it has not"
            )
        roles |= {role: [] for role in open_roles}  # They have been applied once already.
        signals = signals or free
    elif settings.signal == "all":
        signals = free
    else:
        signals, inferred = _infer(signals, free, roles, settings)
        roles |= inferred

    used = {*signals, *roles["reference"], *roles["background"]}
    unused = [trace for trace in traces if trace not in used]
    notes = (f"Not used: {_quoted(unused)}.",) if unused else ()
    partners = [_one_each(signals, roles[role], role) for role in _HELPERS]
    return [
        Regions(signal, reference, background, (_describe(signal, reference, background), *notes))
        for signal, reference, background in zip(signals, *partners, strict=True)
    ]


def _quoted(traces: list[Trace]) -> str:
    more = f" and {len(traces) - 6} more" if len(traces) > 6 else ""
    return ", ".join(f"'{trace.name}'" for trace in traces[:6]) + more


def _describe(signal: Trace, reference: Trace | None, background: Trace | None) -> str:
    helpers = [
        f"the {role} is '{trace.name}'" if trace else f"there is no {role}"
        for role, trace in zip(_HELPERS, (reference, background), strict=True)
    ]
    return f"The bleached region is '{signal.name}', {helpers[0]} and {helpers[1]}."


def _intensities(traces: list[Trace]) -> list[Trace]:
    """Without the areas, extremes and sums that image software exports beside mean intensities."""
    kept = [trace for trace in traces if kind(trace.name) != "geometry" and not _is_constant(trace)]
    if any(words(trace.name).startswith("mean") for trace in kept):
        kept = [trace for trace in kept if words(trace.name).split(" ")[0] not in ("x", "y")]
    kept = [trace for trace in kept if kind(trace.name) != "sum"] or [
        trace for trace in kept if not words(trace.name).startswith("raw")
    ]
    cells = [trace for trace in kept if kind(trace.name) not in ("average", *_HELPERS)]
    if len(cells) > 1:  # The mean of the cells is not one more cell.
        kept = [trace for trace in kept if kind(trace.name) != "average"]
    return kept


def _is_constant(trace: Trace) -> bool:
    values = trace.series()[1]
    return (
        kind(trace.name) in ("other", "time")
        and not trace.fault
        and not np.any(values != values[:1])
    )


def _raw_or_corrected(traces: list[Trace], has_helpers: bool) -> list[Trace]:
    """A sheet may hold the steps of a normalisation beside the raw numbers."""
    raw = [trace for trace in traces if kind(trace.name) != "corrected"]
    if len(raw) in (0, len(traces)):
        return traces
    if not has_helpers:
        raise InputError(
            f"it holds both raw and corrected columns ({_quoted(traces)}); say which to fit with "
            "signal (--signal)"
        )
    return raw


def _one_each(signals: list[Trace], helpers: list[Trace], role: str) -> list[Trace | None]:
    if len(helpers) <= 1:
        return [helpers[0] if helpers else None] * len(signals)
    if len(helpers) != len(signals):
        raise InputError(
            f"{_quoted(helpers)} could each be the {role}; say which with {role} (--{role})"
        )

    def number(trace: Trace) -> tuple[str, ...]:
        return tuple(filter(str.isdecimal, words(trace.name).split()))

    numbered = {number(helper): helper for helper in helpers}
    if len(numbered) == len(helpers) and set(numbered) == set(map(number, signals)):
        return [numbered[number(signal)] for signal in signals]
    return list(helpers)


def _are_anonymous(traces: list[Trace]) -> bool:
    """`ROI2` or `column 2` may be any region. `wild type b` is more likely a cell."""
    return all(kind(trace.name) == "region" for trace in traces)


def _infer(
    signals: list[Trace], free: list[Trace], roles: dict[str, list[Trace]], settings: FrapData
) -> tuple[list[Trace], dict[str, list[Trace]]]:
    """The signals, and any reference and background, among traces whose names settle nothing."""
    wanted = [role for role in _HELPERS if not roles[role] and getattr(settings, role) is None]
    anonymous = _are_anonymous(free)
    named = [trace for trace in free if kind(trace.name) == "signal"]
    if signals and not (anonymous and wanted and 0 < len(free) <= 2):
        return signals, {}
    if not signals and (len(free) == 1 or {kind(t.name) for t in free} <= {"cell", "signal"}):
        return free, {}

    everyone = signals + free
    seen = observe(everyone, roles["background"])
    if not seen.deep:
        return signals or free, {}
    candidates = {
        "reference": [trace for trace in seen.shallow if trace in free],
        "background": [trace for trace in seen.dim if trace in free],
    }
    doubtful = [*candidates["reference"], *candidates["background"]]
    series = len({words(trace.name).rstrip("0123456789") for trace in free}) == 1
    many = len(everyone) > 3 or (series and not anonymous and len(seen.deep) > 1)
    many_cells = many and not seen.dim and not (anonymous and seen.unbleached)
    if not doubtful or (many_cells and not signals):
        return signals or free, {}

    cells = [trace for trace in everyone if trace not in doubtful]
    plain = (
        len(cells) == 1
        and len(candidates["reference"]) <= 1
        and (_are_anonymous(doubtful) or named == cells or len(doubtful) == 2)
        and (len(doubtful) == 2 or seen.plain_pair or (roles["background"] and not seen.dim))
    )
    # A column is never passed over for a role that another column has by its name.
    if plain and not any(candidates[role] and roles[role] for role in _HELPERS):
        return cells, {role: candidates[role] for role in wanted}
    if not wanted:
        return signals or free, {}
    raise InputError(
        f"there is little or no bleach in {_quoted(doubtful)}, which could be a reference, a "
        "background or a failed cell; give signal, reference and background (--signal, "
        "--reference, --background; 'none' where there is none), or signal 'all' if each column "
        "is a cell"
    )
