"""How far the cell has moved in each frame.

A frame is the pre-bleach image, moved, times what the bleach has left. Plain registration would
take the recovery for movement. So what is left is measured in each frame, and the shift is found
from the rest, by the gradient method of Lucas and Kanade (1981).
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, optimize

from identiflow.arrays import Array, Mask
from identiflow.frap.movies.bleach import Spot
from identiflow.frap.movies.images import in_blocks, moved_back, scatter, smooth
from identiflow.frap.movies.outline import Outline

REACH = 2.0
"""In pixels: the blur with which what the bleach has left is measured, clear of the rim."""
PRECISION = 0.05
"""In pixels. Noisier shifts are averaged over neighbouring frames."""
VAGUEST = 0.7
"""In pixels. Features that place a frame less well than this may be noise."""
SURELY_FURTHER = 8.0
"""A loss of log-likelihood that noise alone does not reach in a thousand movies."""
BLOCKS = 24


@dataclass(frozen=True, eq=False)
class Drift:
    shifts: Array
    """(frame, 2): pixels down and to the right of the pre-bleach image."""
    blind: Array
    """(2, direction): unit vectors along which the cell shows no features to follow."""


def find_drift(frames: Array, before: int, outline: Outline, noise: float) -> Drift:
    """`frames` are less their offset, the first `before` of them are unbleached, and `noise` is
    the SD of one of the cell's pixels in one frame."""
    cell, frames = outline.cell, frames - np.float32(outline.surround)
    image = frames[:before].mean(axis=0).astype(float)
    gradient = np.array(np.gradient(smooth(image, 1.0)))
    # A blur of one pixel and a central difference leave this share of a pixel's noise.
    error = 0.16 * noise / np.sqrt(before)
    steep = np.hypot(*gradient) > max(5 * error, 0.02 * np.median(image[cell]))
    shifts = np.zeros((len(frames), 2))
    inner = ndimage.binary_erosion(outline.body, iterations=2, border_value=1)
    inner = inner if inner.sum() > outline.body.sum() / 4 else outline.body
    light = smooth(inner * image, REACH)
    used = ndimage.binary_dilation(steep & cell) & (light > 1e-3 * light.max())
    used[:3] = used[-3:] = used[:, :3] = used[:, -3:] = False
    if not used.any():
        return Drift(shifts, np.eye(2))
    light = light.clip(1e-3 * light.max())
    # Σ gradient·(frame − image·left) is linear in the frame, since what is left is.
    probes = used * gradient - inner * smooth(used * gradient * image / light, REACH)
    probes = probes.reshape(2, -1)
    response = probes @ gradient.reshape(2, -1).T
    strengths, directions = np.linalg.eigh((response + response.T) / 2)
    seen = strengths > max(2 * used.sum() * error**2, 0.01 * strengths[-1], (noise / VAGUEST) ** 2)
    axes, blind = directions[:, seen], directions[:, ~seen]
    if not seen.any():
        return Drift(shifts, blind)
    probes = axes.T @ probes
    # A probe answers to a shift as far as the bleach has left light where it looks.
    sharp = np.gradient(smooth(image, 0.5))
    answers = probes[:, None] * (axes.T @ np.reshape(sharp, (2, -1)))

    def slope_at(aligned: Array) -> Array:
        left = (smooth(inner * aligned, REACH) / light).clip(0.1, 2)
        return -np.linalg.pinv(answers @ left.ravel())

    def step(aligned: Array, inverse_slopes: Array) -> Array:
        """Newton's step towards the shift at which no probe sees anything."""
        seen = aligned.reshape(len(aligned), -1) @ probes.T.astype(frames.dtype)
        return np.clip((inverse_slopes @ seen[..., None])[..., 0], -1, 1) @ axes.T

    # Blocks of frames are followed one after another, so that a long drift never gets out of reach.
    parts = [np.arange(before), *in_blocks(np.arange(before, len(frames)), BLOCKS)]
    shift, slopes = np.zeros((1, 2)), np.zeros((len(frames), len(probes), len(probes)))
    for part in parts:
        mean = frames[part].mean(axis=0, keepdims=True)
        for _ in range(8):
            aligned = moved_back(mean, shift)
            slope = slope_at(aligned[0])
            shift = shift + (move := step(aligned, slope))
            if np.abs(move).max() < 0.2:
                break
        shifts[part], slopes[part] = shift, slope
    unsure = noise / np.sqrt(strengths[seen].min())
    for _ in range(6):
        move = step(moved_back(frames, shifts), slopes)
        shifts += move
        if np.abs(move).max() < max(6 * unsure, 0.02):
            break
    if unsure > 2 * PRECISION:
        width = min((unsure / PRECISION) ** 2 / 3.5, len(frames) / 8)
        line = np.polynomial.polynomial.polyfit(np.arange(len(frames)), shifts, 1)
        trend = line[0] + np.outer(np.arange(len(frames)), line[1])
        shifts = trend + ndimage.gaussian_filter1d(shifts - trend, width, axis=0)
    return Drift(shifts - shifts[:before].mean(axis=0), blind)


def follow_hole(frames: Array, times: Array, spot: Spot, cell: Mask, blind: Array) -> Array | None:
    """The steady drift along featureless directions that keeps the hole's deepest point still.

    Along such a direction diffusion has no reason to move the hole. A flow would pass for drift.
    None if it surely travels further than its radius, as it then fades before it can be followed.
    """
    after = np.nonzero(times >= 0)[0]
    parts = in_blocks(after, BLOCKS, early=True)
    before = frames[times < 0].mean(axis=0)
    means = np.array([frames[part].mean(axis=0) for part in parts])
    levels = np.median(means[:, cell], axis=1) / np.median(before[cell])
    reach = min(spot.radius, min(cell.shape) / 8)
    if blind.shape[1] == 2:  # its noise would be a pattern that never moves
        before = smooth(before, 2 * reach)
    holes = smooth(before - means / levels[:, None, None], reach)
    when = np.array([times[part].mean() for part in parts]) / times[-1]
    centre = np.array(ndimage.center_of_mass(spot.mask))
    # A Gaussian blur of width σ leaves 1/(4πσ²) of the noise's variance.
    variance = scatter(np.diff(frames[-8:], axis=0)[:, cell]) ** 2 / (8 * np.pi * reach**2)
    variance = max(variance, (1e-3 * holes.max()) ** 2)
    weights = np.array([len(part) for part in parts]) * holes[:, spot.mask].mean(axis=1).clip(0)
    splines = ndimage.spline_filter(holes, mode="nearest")

    def cost(values: Array) -> float:
        """Minus the log-likelihood of a matched filter, with a prior of one radius on the drift."""
        start, travel = values.reshape(2, -1) @ blind.T
        places = np.c_[np.arange(len(parts)), centre + start + np.outer(when, travel)].T
        depths = ndimage.map_coordinates(splines, places, mode="nearest", prefilter=False)
        return float(values @ values / (2 * reach**2) - weights @ depths / variance)

    count = 2 * blind.shape[1]
    options = {"initial_simplex": np.vstack([np.zeros(count), np.eye(count)]), "xatol": 0.01}
    bounds = [(-2 * reach, 2 * reach)] * count
    found = optimize.minimize(
        cost, np.zeros(count), (), "Nelder-Mead", bounds=bounds, options=options
    )
    place, travel = found.x.reshape(2, -1)
    travel = travel * spot.radius / max(spot.radius, float(np.linalg.norm(travel)))
    if cost(np.r_[place, travel]) - found.fun > SURELY_FURTHER:
        return None
    start = times[times < 0].mean()
    return np.outer((times - start) / times[-1], travel @ blind.T)
