"""What a pixel without any of the cell's fluorescence reads."""

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.images import scatter, smooth
from identiflow.frap.movies.outline import RIM

FAINT = 0.4
"""A place with less than this share of the cell's brightness, or of its noise's variance."""
FLAT = 1.0, 5.0
"""Background has this many times as many pixels as a like span of middling brightnesses does: the
first if it is faint, and otherwise the second."""
NOISE_FRAMES = 30


def find_background(frames: Array, image: Array, loss: Array) -> Mask:
    """The pixels outside any cell, if the view shows some.

    `frames` follow the bleach, `image` is the mean of those before it, and `loss` is what it took.
    """
    soft = smooth(image, 1.5)
    variance = np.mean(np.diff(frames[:NOISE_FRAMES], axis=0) ** 2, axis=0)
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


def background_course(frames: Array, before: int, background: Mask) -> Array:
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


def offset_from_noise(frames: Array, darkest: float) -> float:
    """Where the line of noise variance against brightness reaches 0, or else 0.

    Read noise makes it too low. No offset lies above the `darkest` part of the movie.
    """
    frames = frames[:NOISE_FRAMES]
    changes = np.diff(frames, axis=0)
    means = smooth((frames[1:] + frames[:-1]) / 2, 1.5).ravel().astype(float)
    squares = (changes - smooth(changes, 1.5)).ravel() ** 2
    if not (np.ptp(squares) and np.corrcoef(means, squares)[0, 1] > 5 / np.sqrt(len(means))):
        return 0.0
    slope, intercept = np.polyfit(means, squares, 1)
    return float(np.clip(-intercept / slope, 0, max(0, darkest)))
