"""Decide which traces of a record are bleached regions, references and backgrounds.

The user's word comes first, then the columns' names, then what the traces do.
"""

from dataclasses import dataclass

import numpy as np

from identiflow.errors import InputError
from identiflow.frap.curves.behaviour import observe
from identiflow.frap.curves.drops import scatter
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
    found: tuple[str, ...] = ()

    def describe(self) -> str:
        helpers = [
            f"the {role} is '{trace.name}'" if trace else f"there is no {role}"
            for role, trace in zip(_HELPERS, (self.reference, self.background), strict=True)
        ]
        return f"The bleached region is '{self.signal.name}', {helpers[0]} and {helpers[1]}."


def assign_roles(table: Table, traces: list[Trace], settings: FrapData) -> list[Regions]:
    def given(role: str) -> list[Trace]:
        columns = map(table.position, settings.given(role))
        return [trace for column in columns for trace in traces if trace.column == column]

    signals, roles = given("signal"), {role: given(role) for role in _HELPERS}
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
        return [Regions(traces[0], None, None)]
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
    references, backgrounds = (_one_each(signals, roles[role], role) for role in _HELPERS)
    return [Regions(*cell, notes) for cell in zip(signals, references, backgrounds, strict=True)]


def as_settings(table: Table, cells: list[Regions]) -> dict[str, object]:
    """The settings that would give these roles; none if each cell has helpers of its own."""

    def named(column: int) -> str | int:
        name = table.name(column)
        return name if table.names.count(name) == 1 else column

    helpers = {role: {getattr(cell, role) for cell in cells} for role in _HELPERS}
    in_rows = cells[0].signal.name != table.name(cells[0].signal.column)
    if in_rows or any(len(traces) > 1 for traces in helpers.values()):
        return {}
    signals = [named(cell.signal.column) for cell in cells]
    time, *others = {cell.signal.clock.column for cell in cells}
    return {
        **({"time": named(time)} if time and not others else {}),
        "signal": signals if len(signals) > 1 else signals[0],
        **{role: named(trace.column) if trace else "none" for role, (trace,) in helpers.items()},
    }


def _quoted(traces: list[Trace]) -> str:
    more = f" and {len(traces) - 6} more" if len(traces) > 6 else ""
    return ", ".join(f"'{trace.name}'" for trace in traces[:6]) + more


def _intensities(traces: list[Trace]) -> list[Trace]:
    """Without the areas, extremes and sums that image software exports beside mean intensities."""
    kept = [trace for trace in traces if kind(trace.name) != "geometry" and not _is_constant(trace)]
    if any(words(trace.name).startswith("mean") for trace in kept):
        kept = [trace for trace in kept if words(trace.name).split(" ")[0] not in ("x", "y")]
    kept = [trace for trace in kept if kind(trace.name) != "sum"] or [
        trace for trace in kept if not words(trace.name).startswith("raw")
    ]
    cells = [trace for trace in kept if kind(trace.name) not in _HELPERS]
    summaries = {trace for trace in cells if kind(trace.name) == "average"}
    if len(cells) < len(summaries) + 2:
        return kept
    cells = [trace for trace in cells if trace not in summaries]
    summaries |= _summaries(cells)
    summaries |= _summaries([trace for trace in cells[::-1] if trace not in summaries])
    return [trace for trace in kept if trace not in summaries]


def _summaries(traces: list[Trace]) -> set[Trace]:
    """Those that are, whatever their names, the mean, SD or standard error of traces before them.

    That is of all the cells so far, or of those since the last summary. A cell differs from these
    by at least its own noise, and a summary only by rounding.
    """
    traces = [t for t in traces if t.readable and len(t.values) == len(traces[0].values)]
    found, sums = set(), np.zeros((2, 3, len(traces[0].values) if traces else 0))
    for trace, previous in zip(traces, [None, *traces], strict=False):
        count, total, squares = np.where(sums[:, :1] > 1, sums, np.nan).transpose(1, 0, 2)
        spread = np.sqrt(np.abs(squares - total**2 / count) / [count - 1, count])
        summaries = np.vstack([total / count, *spread, *spread / np.sqrt(count)])
        present = trace.series()[1]
        rounding = np.minimum(0.35 * scatter(present), np.tile(spread[0], (5, 1)) / 4)
        if np.any((np.abs(summaries - trace.values) < rounding).sum(axis=1) > 0.8 * len(present)):
            found.add(trace)
            continue
        if previous in found:
            sums[1] = 0
        sums += np.nan_to_num([np.isfinite(trace.values), trace.values, trace.values**2])
    return found


def _is_constant(trace: Trace) -> bool:
    values, unnamed = trace.series()[1], kind(trace.name) in ("other", "time")
    return unnamed and not trace.fault and not np.any(values != values[:1])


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
