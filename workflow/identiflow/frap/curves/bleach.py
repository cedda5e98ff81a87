"""Find the bleach in one region's trace. Times and values here have no gaps."""

from dataclasses import dataclass

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.frap.curves.drops import WINDOW, bleach_scores, falls, scatter, without_spikes

OBVIOUS = 12
"""A fall of this many standard deviations of the noise needs no further test."""
CLEAR = 20
"""The score that establishes a bleach, after paying for the search."""
DOUBTFUL = 13
"""Between this and CLEAR, neither a bleach nor its absence is assumed."""

_OVERRIDE = "give the number of rows before the bleach as prebleach_frames (--prebleach-frames)"
MOST_NORMALISED = 5
"""A trace whose pre-bleach level is higher than this was not normalised to 1."""
PERCENT_SCATTER = 3
"""A trace whose pre-bleach level is this close to 100 was normalised to a percentage."""


@dataclass(frozen=True)
class Bleach:
    before: int
    """How many frames are pre-bleach."""
    first: int
    """The first post-bleach frame: later than `before` if frames were taken while bleaching."""
    evidence: str


def find_bleach(times: Array, values: Array, hint: float | None = None) -> Bleach:
    """`hint` is the time at which the table's other cells were bleached.

    A record that starts after its bleach gives frame 0. InputError says why a record is neither.
    """
    noise = scatter(values)
    smooth = without_spikes(values)
    fall = falls(smooth)
    frames = [int(k) for k in np.argsort(-fall[:-2])[:12] if _is_low(smooth, k, fall[k])][:6]
    obvious = [frame for frame in frames if fall[frame] > OBVIOUS * noise]
    if times[0] < 0 <= times[-1]:
        first = int(np.searchsorted(times, 0))
        # Some labs give time 0 to the last frame before the bleach.
        if frames and first < frames[0] <= first + 2:
            late = fall[frames[0]]
            if late > 6 * noise and values[:first].mean() - values[first] < late / 4:
                return _around(smooth, frames[0], "the drop that follows time 0")
        return Bleach(first, first, "the negative times before it")

    marks = dict.fromkeys(_pauses(times), "a drop after a longer time step")
    if hint is not None and times[0] < hint <= times[-1]:
        marks.setdefault(int(np.searchsorted(times, hint)), "a drop shared with the other cells")
    raw = falls(values) if marks else fall
    dipping = [frame for frame in marks if _is_low(values, frame, raw[frame])]
    for frame in sorted(dipping, key=lambda frame: -raw[frame]):
        if raw[frame] > max(5 * noise, fall[obvious[0]] / 4 if obvious else 0):
            return _around(values, frame, marks[frame])

    frames += [k for k in marks if k not in frames and values[:k].mean() > values[k:][:5].mean()]
    if frames and not obvious:
        # A frame with no marked dip pays for having been searched out, the more the later it comes.
        prior = [8 if frame in dipping else -2 * np.log(frame) for frame in frames]
        scores = bleach_scores(smooth, frames) + prior
        best = frames[int(scores.argmax())]
        if scores.max() > CLEAR or (best in marks and scores.max() > DOUBTFUL):
            obvious = [best]
        elif scores.max() > DOUBTFUL:
            raise InputError(
                f"its drop at {times[best]:g} s could be the bleach or noise; {_OVERRIDE}: "
                "0 if the record starts after the bleach"
            )
    if not obvious:
        _refuse_activation(times, smooth)
        return Bleach(0, 0, "")
    frame = obvious[0]
    for other in frames:
        share = 0.1 if other < frame else 0.5  # Lost frames can dip far deeper than the bleach.
        if abs(other - frame) > WINDOW and fall[other] > max(share * fall[frame], OBVIOUS * noise):
            one, two = times[sorted([frame, other])]
            raise InputError(f"it drops both at {one:g} s and at {two:g} s; {_OVERRIDE}")
    return _around(smooth, frame, marks.get(frame, "the one drop that stands clear of the noise"))


def is_raw(level: float) -> bool:
    """Whether a trace with this pre-bleach level is in the detector's counts, not normalised."""
    return bool(level > MOST_NORMALISED and abs(level - 100) > PERCENT_SCATTER)


def _is_low(values: Array, frame: int, fall: float) -> bool:
    """A dip in the middle of a recovery does not go below where the record began."""
    return bool(fall > 0 and values[: min(frame, 3)].mean() - values[frame] > fall / 3)


def _pauses(times: Array) -> list[int]:
    """Frames that follow a step longer than those on either side, as bleaching takes time."""
    steps = np.diff(times)
    beside = np.maximum(np.append(0, steps[:-1]), np.append(steps[1:], np.inf))
    return [int(frame) + 1 for frame in np.flatnonzero(steps > 1.4 * beside)[:5]]


def _around(values: Array, frame: int, evidence: str) -> Bleach:
    """Step over frames taken while bleaching, which are part way down, flooded or dark."""
    level = np.median(values[max(0, frame - 2 * WINDOW) : frame])
    margin = max(6 * scatter(values), 0.15 * (level - values[frame]))
    before = first = frame
    while first + 3 < len(values) and values[first + 1] < values[first] - margin:
        first += 1
    while before > max(2, frame - WINDOW) and abs(values[before - 1] - level) > margin:
        before -= 1
    return Bleach(before, first + _dark_frames(values[first:], level, margin), evidence)


def _dark_frames(values: Array, level: float, margin: float) -> int:
    """With the detector shut, a trace lies on a floor and then leaps to where recovery starts."""
    count = int(np.argmax(np.abs(values - values[0]) > margin / 3))
    if not 0 < count < min(2 * WINDOW, len(values) - 3):
        return 0
    leap, after = np.diff(values[count - 1 : count + 2])
    # One low frame may be a fast recovery, unless it is exactly 0 in a trace of raw counts.
    floor = count > 1 or (values[0] == 0 and is_raw(level))
    steady = leap > 10 * np.ptp(values[:count])
    return count if floor and steady and leap > max(margin, 1.5 * after) else 0


def _refuse_activation(times: Array, values: Array) -> None:
    """A recovery is steepest at its start. A later leap, from a level or to a peak, is not one."""
    steps = np.diff(values)
    frame = int(steps.argmax()) + 1
    leap, noise = steps[frame - 1], scatter(values)
    if frame < 2 or leap < OBVIOUS * noise or leap < 3 * np.abs(steps[: frame - 1]).max():
        return
    decay = values[frame] - values[frame:].min()
    if decay > max(0.2 * leap, 5 * noise) or np.ptp(values[:frame]) < 0.1 * leap:
        raise InputError(
            f"it leaps up at {times[frame]:g} s instead of dropping: this is photo-activation, "
            "not a recovery"
        )
