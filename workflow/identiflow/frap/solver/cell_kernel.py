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
def depletions(shapes: Array, levels: Array, table: Array) -> Array:
    """The table's entries for each row of alpha and edge, the latter in units of its least."""
    size = table.shape[3]
    out, entries = np.empty((len(shapes), size)), np.empty((3, size))
    for n in range(len(shapes)):
        alpha, edge, same = shapes[n, 0], shapes[n, 1], _as_first(shapes, n, 0, 2)
        valid = 0 <= alpha <= MAX_ESTIMATED_ALPHA * _SLACK
        valid &= 1 / _SLACK <= edge <= (1 << len(table)) * _SLACK
        if valid and not same:
            interpolate(entries, alpha, edge, levels, table, not levels.size)
        for j in range(size):
            out[n, j] = out[0, j] if same else entries[0, j] if valid else np.nan
    return out


@entry
def confine(depletion: Array, outlines: Array, halves: Array, taus: Array) -> tuple[Array, Array]:
    """The share of each hole that has recovered at each τ, and the share that never does.

    The open plane's curve is multiplied by what the walls do to a stand-in for the hole, blurred
    so that it has the same share of its volume inside the region.
    """
    sets, size = depletion.shape
    recovery, lasting = np.empty((sets, size)), np.empty(sets)
    unbounded, factors = np.empty((sets, 2, size)), np.empty((sets, 2, size))
    blurs = np.empty(sets)
    for n in range(sets):
        same_hole = _as_first(depletion, n, 0, size)
        source = 0 if same_hole else n
        if not same_hole:
            blurs[n] = stand_in_blur(halves[0], halves[1], depletion[n], taus)
        lasting[n] = 1 / outlines[n, 0]
        for axis in range(2):
            half, share = halves[axis], outlines[n, 1] if axis == 0 else 1 - outlines[n, 1]
            times = outlines[n, 0] ** share
            near = half * times ** (1 - math.sqrt(outlines[n, 2 + axis]))
            same = same_hole and _as_first(outlines, n, 0, 2)
            same &= outlines[n, 2 + axis] == outlines[0, 2 + axis]
            for j in range(size):
                width = math.sqrt(blurs[source] ** 2 + 4 * taus[j])
                if not same_hole:
                    repeats = axis == 1 and half == halves[0]
                    unbounded[n, axis, j] = (
                        unbounded[n, 0, j] if repeats else overlap(half, width, 0.0)
                    )
                if same:
                    factors[n, axis, j] = factors[0, axis, j]
                else:
                    plain = unbounded[source, axis, j]
                    walled = with_walls(half, width, 2 * half * times, near, plain)
                    factors[n, axis, j] = walled / plain
            lasting[n] /= factors[n, axis, 0] * unbounded[source, axis, 0]
        start = depletion[n, 0] * factors[n, 0, 0] * factors[n, 1, 0]
        for j in range(size):
            left = depletion[n, j] * factors[n, 0, j] * factors[n, 1, j]
            recovery[n, j] = 1 - left / start if start else 0.0
    return recovery, lasting


@part
def _pulses(
    holes: Array, shares: Array, taken: float, left: Array, factor: Array, advance: Array
) -> None:
    """Fills holes (pulse, pool) from `left` (pool, pool of the hole, node), a transform times s.

    Each pulse takes the share `taken`, and `advance` is exp(s · the time between two).
    """
    pulses, pools = holes.shape
    after = np.zeros((pulses, pools, pools))
    for k in range(len(factor)):
        term = factor[k]
        for lag in range(1, pulses):
            term *= advance[k]
            for i in range(pools):
                for j in range(pools):
                    after[lag, i, j] += (term * left[i, j, k]).real
    for pulse in range(pulses):
        for i in range(pools):
            there = shares[i]
            for earlier in range(pulse):
                for j in range(pools):
                    there -= holes[earlier, j] * after[pulse - earlier, i, j]
            holes[pulse, i] = taken * there


@part
def _over(top: complex, bottom: complex) -> complex:
    return top * bottom.conjugate() * (1 / (bottom.real**2 + bottom.imag**2))


@entry
def transforms(
    sets: Array,
    layout: Indices,
    area: float,
    q: Array,
    weights: Array,
    depths: Array,
    lasting: Array,
    contour: Array,
) -> Array:
    """For each set: s R(s) as real and then imaginary parts, the level that the recovery R starts
    from, and the whole cell's loss.

    `layout` holds the numbers of sites and pulses, whether to normalise by the whole cell, and the
    positions of `p`, `immobile` and `duration`, or -1. `delay` follows `duration`.
    """
    sites, pulses, normalise, p, immobile, duration = layout
    s, factor = contour[0], contour[1]
    nodes, pools = len(s), 1 + sites
    pulses = pulses if duration >= 0 else 1
    out = np.empty((len(sets), 2 * nodes + 2))
    h, phi, wq = np.empty(2 * nodes), np.empty(2 * nodes), np.empty(len(q))
    kappa = np.empty((pools, nodes), np.complex128)
    poles = np.empty((pools, nodes), np.complex128)
    left = np.empty((pools, pools, nodes), np.complex128)
    advance, last = np.empty((2, nodes), np.complex128), np.empty((2, nodes), np.complex128)
    bound, shares = np.empty((sites, 1 + sets.shape[1])), np.empty(pools)
    holes = np.empty((pulses, pools))
    for n in range(len(sets)):
        values, valid = sets[n], True
        for j in range(1 + 2 * sites):
            valid &= values[j] >= 0
        shares[0] = starting_shares(bound, values, sites, p)
        for i in range(sites):
            shares[1 + i] = bound[i, 0]
        for k in range(nodes):
            total, kappa[0, k] = s[k], 1.0
            for i in range(1, pools):
                poles[i, k] = _over(1 + 0j, s[k] + values[2 * i - 1])
                kappa[i, k] = values[2 * i - 1] * poles[i, k]
                total += values[2 * i] * s[k] * poles[i, k]
            h[k], h[nodes + k] = total.real, total.imag
        for j in range(len(q)):
            wq[j] = weights[n, j] * q[j]
        resolvent(phi, h, values[0] / area if valid else np.nan, q, wq)

        timing = 0 if n == 0 or duration < 0 or _as_first(sets, n, duration, duration + 2) else 1
        step = values[duration] / pulses if duration >= 0 else 0.0
        age = values[duration + 1] + step / 2 if duration >= 0 else 0.0
        for k in range(nodes):
            if n == 0 or timing:
                advance[timing, k], last[timing, k] = np.exp(s[k] * step), np.exp(s[k] * age)
            free = _over(s[k] * complex(1 - phi[k], -phi[nodes + k]), complex(h[k], h[nodes + k]))
            for j in range(pools):
                left[0, j, k] = kappa[j, k] * free
                for i in range(1, pools):
                    own = s[k] if i == j else 0j
                    left[i, j, k] = (values[2 * i] * left[0, j, k] + own) * poles[i, k]
        taken = 1 - max(1 - depths[n], 0.0) ** (1 / pulses) if pulses > 1 else depths[n]
        _pulses(holes, shares, taken, left, factor, advance[timing])

        still = values[immobile] if immobile >= 0 else 0.0
        made = still * depths[n]
        for pulse in range(pulses):
            for j in range(pools):
                made += (1 - still) * holes[pulse, j]
        gain = 1 / (1 - normalise * made * lasting[n])
        for k in range(nodes):
            total = 0j
            for pulse in range(pulses):
                total *= advance[timing, k]
                for j in range(pools):
                    total += holes[pulse, j] * kappa[j, k]
            total *= gain * (1 - still) * last[timing, k] * complex(phi[k], phi[nodes + k])
            out[n, k], out[n, nodes + k] = total.real, total.imag
        out[n, -2], out[n, -1] = gain * (1 - made), made * lasting[n]
    return out
