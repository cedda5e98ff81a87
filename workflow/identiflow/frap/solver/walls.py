"""What a box's walls, or a shift, do to a hole: compiled formulas for its rectangular stand-in.

The stand-in is the region blurred by exp(-x²/w²), and diffusion adds 4τ to w². It is a product of
two strips, for each of which the mean over the region is known in closed form.
"""

import math

import numpy as np

from identiflow.arrays import Array
from identiflow.frap.solver.kernel import entry, part

# exp(-REACH²) is too small to matter, so a blur ends this many widths from its edge.
REACH = 5.0
_MODES = int(8 * REACH / math.pi)
"""The cosine modes that outlast a blur of a quarter of the box."""
_ROOT_PI = math.sqrt(math.pi)


@part
def _spill(x: float) -> float:
    """The integral of erfc from |x| to infinity."""
    x = abs(x)
    return math.exp(-x * x) / _ROOT_PI - x * math.erfc(x) if x < REACH else 0.0


@part
def overlap(half: float, width: float, shift: float) -> float:
    """The mean, over a strip, of the same strip blurred by `width` and moved by `shift`."""
    x = 2 * half / width
    if shift == 0:
        return math.erf(x) + math.expm1(-x * x) / (_ROOT_PI * x)
    d = abs(shift) / width
    return max(1 - d / x, 0.0) + (_spill(d + x) - 2 * _spill(d) + _spill(d - x)) / (2 * x)


@part
def stand_in_blur(a: float, b: float, depletion: Array, taus: Array) -> float:
    """The blur that leaves as much of a rectangle of half-sides a and b inside it as the hole has.

    The hole's volume shows in its depletion at the last τ. The blur is found by secants, on a
    function that is nearly straight.
    """
    wanted = math.sqrt(math.pi * taus[-1] * depletion[-1] / (a * b * depletion[0]))
    if not wanted > 1 + 1e-6:
        return 1e-6
    old, old_miss, width = 0.0, 1 - wanted, (wanted - 1) * min(a, b)
    for _ in range(20):
        miss = 1 / math.sqrt(overlap(a, width, 0.0) * overlap(b, width, 0.0)) - wanted
        if abs(miss) < 1e-15 * wanted or miss == old_miss:
            break
        old, old_miss, width = width, miss, width - miss * (width - old) / (miss - old_miss)
    return width


@part
def with_walls(
    out: Array, half: float, widths: Array, side: float, near: float, unbounded: Array
) -> None:
    """`overlap` for each width, between two walls, the nearer at `near` from the strip's middle.

    Mirror images give it early on, and the first cosine modes give it later.
    """
    first, strengths = math.pi / side, np.empty(_MODES)
    for m in range(_MODES):
        k = (m + 1) * first
        strengths[m] = 2 * (math.cos(k * near) * math.sin(k * half) / (k * half)) ** 2
    for j in range(len(widths)):
        width = widths[j]
        if width < side / 4:
            total = unbounded[j]
            for shift, images in ((2 * near, 1), (2 * (side - near), 1), (2 * side, 2)):
                if shift - 2 * half < REACH * width:
                    total += images * overlap(half, width, shift)
        else:
            total = 1.0
            if first * width < 2 * REACH:
                # Mode m has decayed by the first one's factor to the power m².
                slowest = math.exp(-((first * width / 2) ** 2))
                decay, ratio = 1.0, slowest
                for m in range(min(int(2 * REACH / (first * width)), _MODES)):
                    decay, ratio = decay * ratio, ratio * slowest * slowest
                    total += strengths[m] * decay
            total *= 2 * half / side
        out[j] = total


@entry
def moved(
    depletion: Array, grid: Array, halves: Array, angle: float, taus: Array, shifts: Array
) -> Array:
    """Each set's depletion, given on a grid of τ, at its own τ and shifts along `angle`."""
    a, b = halves[0], halves[1]
    out, ratio = np.empty(taus.shape), np.empty(len(grid))
    along, across = math.cos(angle), math.sin(angle)
    for n in range(len(out)):
        blur = stand_in_blur(a, b, depletion[n], grid)
        for j in range(len(grid)):
            width = math.sqrt(blur**2 + 4 * grid[j])
            ratio[j] = depletion[n, j] / (overlap(a, width, 0.0) * overlap(b, width, 0.0))
        for i in range(len(out[n])):
            tau, shift = taus[n, i], shifts[n, i]
            # The hole's ratio to its stand-in hardly changes, so a straight line interpolates it.
            j, above = 0, len(grid) - 1
            while above - j > 1:
                middle = (j + above) // 2
                j, above = (middle, above) if grid[middle] <= tau else (j, middle)
            share = min((tau - grid[j]) / (grid[j + 1] - grid[j]), 1.0)
            width = math.sqrt(blur**2 + 4 * tau)
            inside = overlap(a, width, shift * along) * overlap(b, width, shift * across)
            out[n, i] = inside * (ratio[j] + share * (ratio[j + 1] - ratio[j]))
    return out
