"""Checks on a normalised curve: what rules a fit out, and what casts doubt on one."""

import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError
from identiflow.frap.curves.bleach import CLEAR, OBVIOUS
from identiflow.frap.curves.curve import Curve
from identiflow.frap.curves.drops import bleach_scores, falls, scatter, without_spikes

MIN_POINTS = 5


def check(curve: Curve, expect_bleach: bool) -> list[str]:
    """Warnings, or InputError for a curve that cannot be fitted.

    `expect_bleach` says that the record ought to show its bleach, as a raw export does.
    """
    values = curve.intensity
    require_length(len(values), "post-bleach points")
    warnings = _check_bleach(curve) if len(curve.prebleach) else _check_start(values, expect_bleach)
    noise = scatter(values)
    recovery = values[-len(values) // 5 :].mean() - values[0]
    if recovery <= 5 * noise:
        return warnings
    if _late_rise(curve.times, values, noise) > 0.1 * recovery:
        warnings.append(
            "The record is short: the curve is still rising at its end, so its plateau and any "
            "immobile fraction are extrapolated."
        )
    if values[1] - values[0] > 0.5 * recovery + 2 * noise:
        warnings.append(
            "Over half of the recovery falls between the first two frames, so its speed is barely "
            "resolved."
        )
    strays = np.abs(values - without_spikes(values)) > max(recovery / 2, OBVIOUS * noise)
    if strays.any():
        warnings.append(
            f"The frame {curve.times[strays][0]:g} s after the bleach lies far from both of its "
            "neighbours; if it is a lost frame, empty its cell."
        )
    return warnings


def require_length(count: int, what: str) -> None:
    if count < MIN_POINTS:
        raise InputError(f"the record is too short: {count} {what}, and a fit needs {MIN_POINTS}")


def _check_bleach(curve: Curve) -> list[str]:
    values = np.concatenate([curve.prebleach, curve.intensity])
    first = len(curve.prebleach)
    if falls(values)[first] > OBVIOUS * scatter(values):
        return []
    score = bleach_scores(values, [first])[0]
    dips = curve.intensity[0] < curve.prebleach.mean()
    if score < -CLEAR and not dips:
        raise InputError(
            "it leaps up at the bleach instead of dropping: this is photo-activation, "
            "not a recovery"
        )
    if score > CLEAR:
        return []
    # Two and a half standard errors, since here nothing was searched for.
    if score < 2.5**2 and not (dips and _rises(curve.intensity, 4)) and not _has_trough(curve):
        raise InputError("it shows no bleach: there is no drop clear of the noise")
    return ["The bleach is shallow beside the noise."]


def _has_trough(curve: Curve) -> bool:
    """Whether the first frames lie below both the pre-bleach level and the end, unlike fading."""
    values, noise = curve.intensity, scatter(curve.intensity)
    return any(
        curve.prebleach.mean() - values[:width].mean()
        > 2.5 * noise * (1 / width + 1 / len(curve.prebleach)) ** 0.5
        and values[:width].mean() < values[len(values) // 2 :].mean()
        for width in (1, max(1, len(values) // 5))
    )


def _check_start(values: Array, expect_bleach: bool) -> list[str]:
    if _rises(values, 4):
        missing = "No bleach was found, so the record is taken to start just after one."
        return [missing] if expect_bleach else []
    if expect_bleach:
        raise InputError("it shows no bleach, and no recovery clear of the noise")
    if values[0] - values[-len(values) // 5 :].mean() > OBVIOUS * scatter(values):
        raise InputError(
            "it shows no bleach and only falls, as in fading or photo-activation: not a recovery"
        )
    return ["It shows no bleach and no recovery clear of the noise."]


def _rises(values: Array, errors: float) -> bool:
    """Whether some later stretch lies this many standard errors above the start."""
    noise, count = scatter(values), max(1, len(values) // 5)
    later = max(part.mean() for part in np.array_split(values[1:], 4))
    return any(
        later - values[:width].mean() > errors * noise * (1 / width + 1 / count) ** 0.5
        for width in (1, count)
    )


def _late_rise(times: Array, values: Array, noise: float) -> float:
    """The least that the curve rises over the last third of its time."""
    late = times >= min(times[-1] * 2 / 3, times[-3])
    centred = times[late] - times[late].mean()
    slope = centred @ values[late] / (centred @ centred)
    return float((slope - 2 * noise / np.linalg.norm(centred)) * times[-1] / 3)
