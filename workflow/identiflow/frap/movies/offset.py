"""What a pixel without any of the cell's fluorescence reads."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Mask
from identiflow.errors import InputError
from identiflow.frap.movies.images import peak, scatter, smooth
from identiflow.frap.movies.outline import RIM

FAINT = 0.4
"""A place with less than this share of the cell's brightness, or of its noise's variance."""
FLAT = 1.0, 5.0
"""Background has this many times as many pixels as a like span of middling brightnesses does: the
first if it is faint, and otherwise the second."""
NOISE_FRAMES = 30


@dataclass(frozen=True, eq=False)
class Offset:
    levels: Array
    """In each frame."""
    doubt: float
    """How much of that may be fluorescence, as it is where cytoplasm surrounds a nucleus."""
    background: bool
    """Whether the view shows anything outside the cell."""
    source: str


def find_offset(frames: Array, before: int, loss: Array, given: float | None) -> Offset:
    """The first `before` frames are unbleached, and `loss` is what the bleach took."""
    soft, after = smooth(frames[:before].mean(axis=0), 1.5), frames[before : before + NOISE_FRAMES]
    outside = _background(after, soft, loss)
    if given is not None:
        if given >= soft[peak(loss)]:
            raise InputError(f"the `offset` of {given:g} is above the cell's own brightness")
        return Offset(np.full(len(frames), given), 0.0, bool(outside.any()), "as given")
    dark = _from_noise(after, (soft - loss).min())
    if not outside.any():
        source = "from the noise, since no background is in view"
        return Offset(np.full(len(frames), dark), 0.0, False, source)
    levels = _course(frames, before, outside)
    return Offset(levels, max(0.0, levels[0] - dark), True, "from the background")


def _background(frames: Array, soft: Array, loss: Array) -> Mask:
    """The pixels outside any cell, from frames after the bleach and a blurred image before it."""
    variance = np.mean(np.diff(frames, axis=0) ** 2, axis=0)
    level, darkest = np.median(soft[loss >= loss.max() / 2]), np.percentile(soft, 2)
    height = (soft - darkest) / max(level - darkest, 1e-12)
    dark = height <= RIM
    quiet = np.median(variance[dark]) < FAINT * np.median(variance[soft >= level])
    faint = darkest < FAINT * level or quiet
    # Background is a plain that ends at an edge, whereas a dim part of the cell is a slope.
    flatness = dark.sum() / max(np.sum((height > 2 * RIM) & (height < 6 * RIM)) / 4, 1)
    # A bleach cannot take a pixel far below the background.
    if flatness > FLAT[0 if faint else 1] and level - darkest > loss.max() / 3:
        return dark & ~ndimage.binary_fill_holes(~dark)
    return np.zeros_like(dark)


def _course(frames: Array, before: int, background: Mask) -> Array:
    """The background's level in each frame. If it is dim cytoplasm, it fades as the cell does."""
    last = smooth(frames[-max(1, len(frames) // 10) :].mean(axis=0), 1.5)
    # Drift may bring a cell into pixels that were dark.
    gain = last - smooth(frames[:before].mean(axis=0), 1.5)
    usual = np.median(gain[background])
    steady = background & (np.abs(gain - usual) <= 3 * scatter(gain[background] - usual))
    clear = ndimage.binary_erosion(steady, iterations=2, border_value=1)
    levels = frames[:, clear if clear.sum() > steady.sum() / 10 else steady].mean(axis=1)
    steps = np.arange(len(frames))
    return np.polynomial.Polynomial.fit(steps, levels.astype(float), 2)(steps)


def _from_noise(frames: Array, darkest: float) -> float:
    """Where the line of noise variance against brightness reaches 0, or else 0.

    Read noise makes it too low. No offset lies above the `darkest` part of the movie.
    """
    changes = np.diff(frames, axis=0)
    means = smooth((frames[1:] + frames[:-1]) / 2, 1.5).ravel().astype(float)
    squares = (changes - smooth(changes, 1.5)).ravel() ** 2
    (of_means, joint), (_, of_squares) = np.cov(means, squares)
    if not joint > 5 * np.sqrt(of_means * of_squares / len(means)):
        return 0.0
    return float(np.clip(means.mean() - squares.mean() * of_means / joint, 0, max(0, darkest)))
