"""The compiled evaluation of curves in a closed cell. Its symbols are those of `kernel.py`.

A unit hole in pool j, the free one or a site's, recovers with the transform κ_j Φ(h) / s, where κ
is 1 for the free pool and a / (s + a) for a site. What is left of it, as a mean over the region, is

    free: κ_j (1 - Φ) / h,        site i: (b_i · free + [i = j]) / (s + a_i).

Each pulse of the bleach makes such a hole in each pool, in proportion to the mean that the earlier
pulses have left there.

Rows that repeat the first row's inputs copy its results, which makes finite differences cheap.
"""

import math

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.frap.solver.geometry import MAX_ESTIMATED_ALPHA
from identiflow.frap.solver.kernel import entry, interpolate, part, resolvent, starting_shares
from identiflow.frap.solver.walls import overlap, stand_in_blur, with_walls

_SLACK = 1 + 1e-5
"""A finite difference may step this far past the end of a table."""


@part
def _as_first(rows: Array, row: int, start: int, stop: int) -> bool:
    same = row > 0
    for j in range(start, stop):
        same &= rows[row, j] == rows[0, j]
    return same


@entry
def depletions(shapes: Array, least_edge: float, levels: Array, table: Array) -> Array:
    """The table's entries for each row of alpha and edge."""
    size = table.shape[3]
    out, entries = np.empty((len(shapes), size)), np.empty((3, size))
    for n in range(len(shapes)):
        alpha, edge, same = shapes[n, 0], shapes[n, 1] / least_edge, _as_first(shapes, n, 0, 2)
        valid = 0 <= alpha <= MAX_ESTIMATED_ALPHA * _SLACK
        valid &= 1 / _SLACK <= edge <= (1 << len(table)) * _SLACK
        if valid and not same:
            interpolate(entries, alpha, edge, levels, table, not levels.size)
        for j in range(size):
            out[n, j] = out[0, j] if same else entries[0, j] if valid else np.nan
    return out


@entry
def confine(halves: Array, taus: Array, depletion: Array, outlines: Array) -> tuple[Array, Array]:
    """The share of each hole that has recovered at each τ, and the share that never does.

    The open plane's curve is multiplied by what the walls do to a stand-in for the hole, blurred
    so that it has the same share of its volume inside the region.
    """
    sets, size = depletion.shape
    recovery, lasting = np.empty((sets, size)), np.empty(sets)
    # Along their first axis, these hold what the first row has and what the present one has.
    widths, unbounded, walled = np.empty((2, size)), np.empty((2, 2, size)), np.empty((2, 2, size))
    for n in range(sets):
        same_hole = _as_first(depletion, n, 0, size)
        own = 0 if same_hole or n == 0 else 1
        if not same_hole:
            blur = stand_in_blur(halves[0], halves[1], depletion[n], taus)
            for j in range(size):
                width = widths[own, j] = math.sqrt(blur**2 + 4 * taus[j])
                along = unbounded[own, 0, j] = overlap(halves[0], width, 0.0)
                square = halves[0] == halves[1]
                unbounded[own, 1, j] = along if square else overlap(halves[1], width, 0.0)
        same_box = same_hole and _as_first(outlines, n, 0, 2)
        x = 0 if n == 0 or (same_box and _as_first(outlines, n, 2, 3)) else 1
        y = 0 if n == 0 or (same_box and _as_first(outlines, n, 3, 4)) else 1
        for axis, row in enumerate((x, y)):
            if row or n == 0:
                half = halves[axis]
                times = outlines[n, 0] ** (1 - outlines[n, 1] if axis else outlines[n, 1])
                near = half * times ** (1 - math.sqrt(outlines[n, 2 + axis]))
                plain = unbounded[own, axis]
                with_walls(walled[row, axis], half, widths[own], 2 * half * times, near, plain)
        lasting[n] = 1 / (outlines[n, 0] * walled[x, 0, 0] * walled[y, 1, 0])
        for j in range(size):
            factor = walled[x, 0, j] * walled[y, 1, j]
            recovery[n, j] = depletion[n, j] * factor / unbounded[own, 0, j] / unbounded[own, 1, j]
        start = recovery[n, 0]
        for j in range(size):
            recovery[n, j] = 1 - recovery[n, j] / start if start else 0.0
    return recovery, lasting


@part
def _pulses(holes: Array, shares: Array, taken: float, left: Array, inverses: Array) -> None:
    """Fills holes (pulse, pool) from `left` (pool, pool of the hole, node), a transform times s.

    Each pulse takes the share `taken`. Row n of `inverses` inverts at the time of n pulses. Both
    come as real numbers, with the two parts of each node side by side.
    """
    pulses, pools = holes.shape
    for pulse in range(pulses):
        for i in range(pools):
            holes[pulse, i] = taken * shares[i]
    after = np.empty((pulses, pools, pools))
    for pulse in range(1, pulses):
        for i in range(pools):
            for j in range(pools):
                total = 0.0
                for k in range(left.shape[2]):
                    total += inverses[pulse, k] * left[i, j, k]
                after[pulse, i, j] = total
                for earlier in range(pulse):
                    holes[pulse, i] -= taken * holes[earlier, j] * after[pulse - earlier, i, j]


@part
def _schedule(aged: Array, inverses: Array, step: float, delay: float, contour: Array) -> None:
    """Fills `aged` with exp(s · each pulse's age at the first frame), and `inverses` as above."""
    s, factor, last = contour[0], contour[1], len(aged) - 1
    for k in range(len(s)):
        half = np.exp(s[k] * (step / 2))
        aged[last, k] = half * np.exp(s[k] * delay) if delay else half
        inverses[0, k] = factor[k].conjugate()
        for lag in range(1, len(aged)):
            aged[last - lag, k] = aged[last - lag + 1, k] * (half * half)
            inverses[lag, k] = inverses[lag - 1, k] * (half * half).conjugate()


@part
def _over(top: complex, bottom: complex) -> complex:
    return top * bottom.conjugate() * (1 / (bottom.real**2 + bottom.imag**2))


@part
def _exchange(h: Array, poles: Array, kappa: Array, values: Array, s: Array) -> None:
    """Fills h, with its real and then its imaginary parts, and each pool's 1 / (s + a) and κ."""
    nodes = len(s)
    for k in range(nodes):
        h[k], h[nodes + k], kappa[0, k] = s[k].real, s[k].imag, 1.0
    for i in range(1, len(poles)):
        a, b = values[2 * i - 1], values[2 * i]
        for k in range(nodes):
            pole = poles[i, k] = _over(1 + 0j, s[k] + a)
            kappa[i, k], held = a * pole, b * s[k] * pole
            h[k] += held.real
            h[nodes + k] += held.imag


@part
def _remains(
    left: Array, phi: Array, h: Array, poles: Array, kappa: Array, values: Array, s: Array
) -> None:
    """Fills `left` (pool, pool of the hole, node) with s times the transforms of the heading."""
    nodes, pools = len(s), len(poles)
    for k in range(nodes):
        unfilled = complex(1 - phi[k], -phi[nodes + k])
        left[0, 0, k] = _over(s[k] * unfilled, complex(h[k], h[nodes + k]))
    for j in range(pools):
        for k in range(nodes if j else 0):
            left[0, j, k] = kappa[j, k] * left[0, 0, k]
        for i in range(1, pools):
            b, own = values[2 * i], 1.0 if i == j else 0.0
            for k in range(nodes):
                left[i, j, k] = (b * left[0, j, k] + own * s[k]) * poles[i, k]


@entry
def transforms(
    layout: Indices,
    area: float,
    q: Array,
    contour: Array,
    sets: Array,
    wq: Array,
    depletion: Array,
    lasting: Array,
) -> Array:
    """For each set: the real and the imaginary part of s R(s) at each node, then the level that
    the recovery R starts from, and the whole cell's loss.

    `layout` holds the numbers of sites and pulses, whether to normalise by the whole cell, and the
    positions of `p`, `immobile` and `duration`, or -1. `delay` follows `duration`.
    """
    sites, pulses, normalise, p, immobile, duration = layout
    s = contour[0]
    nodes, pools, pulses = len(s), 1 + sites, pulses if duration >= 0 else 1
    out = np.zeros((len(sets), nodes + 1), np.complex128)
    # Along their first axis, these hold what the first row has and what the present one has.
    h, phi = np.empty((2, 2 * nodes)), np.empty((2, 2 * nodes))
    kappa = np.empty((2, pools, nodes), np.complex128)
    left = np.empty((2, pools, pools, nodes), np.complex128)
    aged = np.empty((2, pulses, nodes), np.complex128)
    poles, inverses, hole = np.empty_like(kappa), np.empty_like(aged), np.empty_like(s)
    flat_left, flat_aged = left.view(np.float64), aged.view(np.float64)
    flat_inverses, flat_hole = inverses.view(np.float64), hole.view(np.float64)
    bound, shares = np.empty((sites, 1 + sets.shape[1])), np.empty(pools)
    holes = np.empty((pulses, pools))
    for n in range(len(sets)):
        values, depth = sets[n], depletion[n, 0]
        rates = int(n > 0 and not _as_first(sets, n, 1, 1 + 2 * sites))
        motion = int(
            n > 0 and not (_as_first(sets, n, 0, 1 + 2 * sites) and _as_first(wq, n, 0, len(q)))
        )
        timing = int(n > 0 and duration >= 0 and not _as_first(sets, n, duration, duration + 2))
        if rates or n == 0:
            _exchange(h[rates], poles[rates], kappa[rates], values, s)
        if motion or n == 0:
            valid = True
            for j in range(1 + 2 * sites):
                valid &= values[j] >= 0
            resolvent(phi[motion], h[rates], values[0] / area if valid else np.nan, q, wq[n])
            _remains(left[motion], phi[motion], h[rates], poles[rates], kappa[rates], values, s)
        if timing or n == 0:
            step, delay = (values[duration], values[duration + 1]) if duration >= 0 else (0.0, 0.0)
            _schedule(aged[timing], inverses[timing], step / pulses, delay, contour)

        shares[0] = starting_shares(bound, values, sites, p)
        for i in range(sites):
            shares[1 + i] = bound[i, 0]
        taken = 1 - max(1 - depth, 0.0) ** (1 / pulses) if pulses > 1 else depth
        _pulses(holes, shares, taken, flat_left[motion], flat_inverses[timing])

        still = values[immobile] if immobile >= 0 else 0.0
        made = still * depth + (1 - still) * holes.sum()
        gain = 1 / (1 - normalise * made * lasting[n])
        for j in range(pools):
            for k in range(2 * nodes):
                flat_hole[k] = 0.0
            for pulse in range(pulses):
                size = gain * (1 - still) * holes[pulse, j]
                for k in range(2 * nodes):
                    flat_hole[k] += size * flat_aged[timing, pulse, k]
            for k in range(nodes):
                filled = complex(phi[motion, k], phi[motion, nodes + k])
                out[n, k] += hole[k] * kappa[rates, j, k] * filled
        out[n, nodes] = complex(gain * (1 - made), made * lasting[n])
    return out.view(np.float64)
