"""FRAP movies by finite differences, sharing no code with the product.

The equations are stepped in time on a grid twice as fine as the pixels. The camera then sees the
solution blurred, shifted by the drift, faded, and as counts of photons over an offset.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import tifffile
from scipy import ndimage, sparse, special
from scipy.sparse.linalg import splu

FINE = 2
LAYERS = 4
"""In the upper half of a cell with depth, which the lower half mirrors."""


def ellipse(x, y, a, b):
    return (x / a) ** 2 + (y / b) ** 2 < 1


def nucleus(x, y):
    return 1.0 * (ellipse(x, y, 9, 6.5) & ~ellipse(x + 3.5, y - 1, 1.8, 1.5))


def soft(distance):
    """A scanned region's dose, against the distance outside it."""
    return special.erfc(distance / 0.4) / 2


def spot(x, y):
    return soft(np.hypot(x - 3, y + 1.5) - 2)


def even(x, y):
    return np.ones_like(x)


def mottled(x, y):
    return (1 + 0.03 * x + 0.2 * np.sin(0.7 * x + 1) * np.cos(0.6 * y)) * (
        1 - 0.5 * np.exp(-((x - 5) ** 2 + (y - 2) ** 2) / 2)
    )


@dataclass(frozen=True, eq=False)
class Case:
    """Lengths are in µm from the middle of the field, and times in seconds."""

    thickness: Callable = nucleus
    """The room that molecules have at each place, which is 0 outside the cell."""
    dose: Callable = spot
    lighting: Callable = even
    sites: Callable = even
    """The density of binding sites, by which `on` is multiplied."""
    field: tuple = (68, 88)
    view: tuple = (slice(None), slice(None))
    pixel: float = 0.25
    D: float = 4.0
    off: float = 0.08
    on: float = 0.06
    immobile: float = 0.0
    flow: float = 0.0
    exchange: float = 0.0
    """The permeability of the edge to unbleached molecules from outside, in µm/s."""
    reversible: tuple = (0.0, 0.0)
    """The share of bleached molecules that light up again, and the rate at which they do."""
    depth: float = 0.0
    """If not 0, the cell is this deep, and only a thin section through its middle is seen."""
    cone: float = 0.5
    """How much the bleach is blurred for each µm from that section."""
    bleach_rate: float = 4.0
    bleach_time: float = 0.5
    before: int = 10
    after: int = 120
    interval: float = 0.5
    blur: float = 0.2
    fading: float = 0.002
    blinding: float = 0.0
    """The share of its gain that the detector lacks after the bleach, for about two frames."""
    drift: tuple = (1.8, -2.4)
    """In pixels down and to the right, over the whole movie."""
    photons: float = 25.0
    offset: float = 100.0
    gain: float = 1.0
    read_noise: float = 0.0
    """In photons."""

    def but(self, **changes):
        return replace(self, **changes)


CASES = {
    "spot in a nucleus": Case(),
    "strip in an elongated cell": Case(
        thickness=lambda x, y: 1.0 * ellipse(x, y - 0.008 * x**2 + 0.6, 16, 3.8),
        dose=lambda x, y: soft(abs(x - 4) - 1.5),
        field=(48, 144),
    ),
    "half-bleach": Case(dose=lambda x, y: soft(0.3 * y - x)),
    "partial view": Case(
        thickness=lambda x, y: 1.0 * ellipse(x, y, 16, 9),
        dose=lambda x, y: soft(np.hypot(x - 7, y + 1.5) - 2),
        field=(84, 144),
        view=(slice(0, 68), slice(68, 144)),
    ),
    "membrane": Case(
        thickness=lambda x, y: 1.0 * ellipse(x, y, 17, 17),
        dose=lambda x, y: soft(np.hypot(x - 0.5, y + 0.5) - 2),
        field=(88, 88),
        view=(slice(22, 66), slice(22, 66)),
        pixel=0.4,
        photons=64,
        drift=(1.1, -1.5),
    ),
}


def solve(case):
    """The light from each fine cell of the grid in each frame, before the camera."""
    h = case.pixel / FINE
    y, x = (np.indices(np.multiply(case.field, FINE)) + 0.5) * h
    y, x = y - y.mean(), x - x.mean()
    layers = LAYERS if case.depth else 1
    layer = case.depth / 2 / layers or 1.0
    room = np.repeat(case.thickness(x, y)[..., None], layers, axis=2)
    inside = room > 0
    n = inside.sum()
    number = np.cumsum(inside).reshape(inside.shape) - 1
    spread = sparse.csr_array((n, n))
    for a, b, step, speed in (
        (np.s_[:-1], np.s_[1:], h, 0),
        (np.s_[:, :-1], np.s_[:, 1:], h, case.flow),
        (np.s_[..., :-1], np.s_[..., 1:], layer, 0),
    ):
        both = inside[a] & inside[b]
        i, j, face = number[a][both], number[b][both], np.minimum(room[a], room[b])[both]
        forth, back = (face * (case.D / step**2 + sign * speed / 2 / h) for sign in (1, -1))
        entries = np.r_[-forth, forth, -back, back], (np.r_[i, j, j, i], np.r_[i, i, j, j])
        spread += sparse.csr_array(entries, shape=(n, n))
    spread = sparse.diags_array(1 / room[inside]) @ spread
    on = case.on * (case.sites(x, y)[..., None] * inside)[inside]
    blurs = case.cone * layer / h * np.arange(layers)
    dose = np.stack([ndimage.gaussian_filter(case.dose(x, y), blur) for blur in blurs], axis=2)
    dose = case.bleach_rate * dose[inside]

    def stepper(span, steps, loss):
        """Alexander's L-stable method of second order."""
        g = (1 - 0.5**0.5) * span / steps
        keep = 1 / (1 + g * (case.off + loss))
        diagonal = 1 + g * (on + loss) - g * g * on * case.off * keep
        lu = splu((sparse.diags_array(diagonal) - g * spread).tocsc(), permc_spec="MMD_AT_PLUS_A")

        def implicit(state):
            free = lu.solve(state[0] + g * case.off * keep * state[1])
            return np.array([free, keep * (state[1] + g * on * free)])

        def advance(state):
            for _ in range(steps):
                state = implicit(state + (1 + 2**0.5) * (implicit(state) - state))
            return state

        return advance

    state = np.array([np.full(n, case.off), on]) / (case.on + case.off)
    unbleached = (1 - case.immobile) * state.sum(axis=0) + case.immobile
    # From here on the state is what the bleach took, which leaves through the edge.
    state = state - stepper(case.bleach_time, 20, dose)(state)
    within = ndimage.binary_erosion(ndimage.binary_fill_holes(inside[..., 0]))
    leak = case.exchange / h * (inside & ~within[..., None])[inside]
    early, late = stepper(case.interval, 16, leak), stepper(case.interval, 2, leak)
    stuck = case.immobile * (1 - np.exp(-dose * case.bleach_time))
    light = np.zeros((case.before + case.after, *room.shape), np.float32)
    light[: case.before, inside] = unbleached
    for frame in range(case.after):
        share, rate = case.reversible
        dark = 1 + share * np.expm1(-rate * frame * case.interval)
        lost = (1 - case.immobile) * state.sum(axis=0) + stuck
        light[case.before + frame, inside] = unbleached - dark * lost
        state = (early if frame < 8 else late)(state)
    return light[..., 0] * (room[..., 0] * case.lighting(x, y)).astype(np.float32)


def expected(case, light=None):
    """The mean number of photons in each pixel of each frame."""
    light = solve(case) if light is None else light
    frames = []
    for index, image in enumerate(light):
        along = index / len(light)
        shift = FINE * np.multiply(case.drift, along + 0.1 * np.sin([5 * along, 8 * along]))
        spectrum = np.fft.rfft2(image)
        options = {"n": image.shape[1]}
        spectrum = ndimage.fourier_gaussian(spectrum, FINE * case.blur / case.pixel, **options)
        image = np.fft.irfft2(ndimage.fourier_shift(spectrum, shift, **options), image.shape)
        pixels = image.reshape(case.field[0], FINE, case.field[1], FINE).mean(axis=(1, 3))
        gain = 1 - case.blinding * np.exp((case.before - index) / 2) * (index >= case.before)
        frames.append(pixels[case.view].clip(0) * case.photons * gain / np.exp(case.fading * index))
    return np.array(frames)


def record(case, photons, rng):
    """What the camera stores. Stray light adds half a photon to each pixel."""
    counts = rng.poisson(photons + 0.5)
    if case.read_noise:
        counts = rng.normal(counts, case.read_noise)
    return (case.gain * counts + case.offset).round().clip(0).astype(np.uint16)


def save(path, case, frames, **options):
    """As ImageJ would, with the pixel size and the frame interval."""
    metadata = {"axes": "TYX", "unit": "um", "finterval": case.interval}
    resolution = (1 / case.pixel,) * 2
    tifffile.imwrite(path, frames, imagej=True, resolution=resolution, metadata=metadata, **options)
    return path


EXAMPLE = Case(field=(36, 46), pixel=0.5, before=5, after=70, photons=160, offset=10, drift=(1, -1))

if __name__ == "__main__":  # python tests/finite_movies.py config/movie.tif
    counts = record(EXAMPLE, expected(EXAMPLE), np.random.default_rng(0))
    save(sys.argv[1], EXAMPLE, counts.astype(np.uint8), compression="zlib")
