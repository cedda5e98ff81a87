"""Smoothing, moving and measuring images."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from identiflow.arrays import Array, Indices, Mask

FRAMES_AT_ONCE = 16


def smooth(images: Array, width: float) -> Array:
    """A Gaussian blur over the last two axes, as two matrix products, which suits many frames."""
    down, across = (_blur(n, width).astype(images.dtype) for n in images.shape[-2:])
    return down @ images @ across.T


def noise_left(shape: tuple[int, ...], width: float) -> Array:
    """The share of the pixels' SD that `smooth` leaves. It is up to twice as large in a corner."""
    down, across = (np.linalg.norm(_blur(length, width), axis=1) for length in shape)
    return np.outer(down, across)


@lru_cache(maxsize=16)
def _blur(length: int, width: float) -> Array:
    return ndimage.gaussian_filter1d(np.eye(length), width, axis=0)


def smooth_within(image: Array, weight: Array | Mask, width: float) -> Array:
    """The weighted mean around each pixel. Far from any weight, it is the overall mean."""
    far = 1e-6 * np.mean(weight)
    mean = np.sum(image * weight) / np.sum(weight)
    total = smooth(weight.astype(float), width) + far
    return (smooth(image * weight, width) + far * mean) / total


def moved_back(frames: Array, shifts: Array) -> Array:
    """Each frame with its (down, right) shift undone, by cubic convolution (Keys 1981).

    Linear interpolation would blur each frame by a different amount, which looks like diffusion.
    """
    moved = np.empty_like(frames)
    for start in range(0, len(frames), FRAMES_AT_ONCE):
        part = slice(start, start + FRAMES_AT_ONCE)
        moved[part] = _moved_back(frames[part], shifts[part])
    return moved


def _moved_back(frames: Array, shifts: Array) -> Array:
    matrices = []
    for length, shift in zip(frames.shape[1:], shifts.T, strict=True):
        whole = np.floor(shift).astype(int)
        f = shift - whole
        taps = [
            -f * (1 - f) ** 2,
            2 - 5 * f**2 + 3 * f**3,
            f + 4 * f**2 - 3 * f**3,
            -f * f * (1 - f),
        ]
        matrix = np.zeros((len(frames), length, length), frames.dtype)
        which, to = np.ogrid[: len(frames), :length]
        for step, tap in enumerate(taps, -1):
            source = np.clip(to + whole[:, None] + step, 0, length - 1)
            matrix[which, to, source] += tap[:, None] / 2
        matrices.append(matrix)
    return matrices[0] @ frames @ matrices[1].mT


def part_at(mask: Mask, place: tuple[int, int]) -> Mask:
    """The connected part of the mask that is nearest to a place."""
    labels = ndimage.label(mask)[0]
    rows, columns = np.nonzero(mask)
    nearest = np.argmin(np.hypot(rows - place[0], columns - place[1]))
    return labels == labels[rows[nearest], columns[nearest]]


def scatter(values: Array) -> float:
    """The SD of values around 0, from their median size, so that a few large ones do not count."""
    return float(np.median(np.abs(values))) / 0.6745


def peak(image: Array) -> tuple[int, int]:
    row, column = np.unravel_index(np.argmax(image), image.shape)
    return int(row), int(column)


def in_blocks(frames: Indices, count: int, early: bool = False) -> list[Indices]:
    """At most so many runs of frames: of equal length, or with `early` growing with time."""
    ends = np.linspace(0, 1, count + 1)[1:-1] ** (2.5 if early else 1)
    return [
        part for part in np.split(frames, (ends * len(frames)).round().astype(int)) if part.size
    ]
