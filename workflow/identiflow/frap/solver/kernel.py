"""The compiled evaluation of FRAP curves and their derivatives.

Let site i have unbinding rate a, binding rate b, and the share c of the molecules at the start.
By eq. 1, the Laplace transform R(s) of the recovery since the bleach satisfies

    s R(s) = P(s) Φ(h(s)),        Φ(h) = Σ w D q / (D q + h),
    P(s) = p + Σ c a / (s + a),   h(s) = s + Σ b s / (s + a).

No eigenvalues appear, so zero and coinciding rates need no special care.
"""

import math
from typing import Any

import numpy as np

from identiflow.arrays import Array, Indices
from identiflow.compiled import compiled, compiled_helper

# `layout` holds the number of sites, whether to normalise by the whole domain, and the positions of
# these parameters, or -1. D is first, the rates follow it, and `edge` follows `alpha`.
OPTIONAL = ("p", "immobile", "C0", "depth", "alpha", "fading")


_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
    "no_cfunc_wrapper": True,
}
entry, part = compiled(**_OPTIONS), compiled_helper(**_OPTIONS)
"""The decorators of a function that Python calls, and of one that only compiled code does."""


@part
def _combine(out: Array, factors: Array, rows: Array, start: int, stop: int) -> None:
    """out[start:stop] = factors @ rows[:, start:stop], for a multiple of four rows."""
    first, last = np.uint64(start), np.uint64(stop)
    for j in range(first, last):
        out[j] = 0.0
    for i in range(0, len(rows), 4):
        a, b, c, d = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(first, last):
            out[j] += a * rows[i, j] + b * rows[i + 1, j] + c * rows[i + 2, j] + d * rows[i + 3, j]


@part
def interpolate(
    out: Array, alpha: float, edge: float, levels: Array, table: Array, derive: bool
) -> None:
    """The table's entries, then their derivatives by alpha and edge, as the rows of `out`.

    `edge` is in units of the least one in the table.
    """
    octaves, terms, count, size = table.shape
    position = math.log2(edge)
    octave = max(0, min(int(position), octaves - 1))
    x = 2 * (position - octave) - 1
    work = np.empty((4, max(size, count)))
    for k in range(count):
        work[0, k] = -math.expm1(-4 * alpha * levels[k])
        work[1, k] = 4 * levels[k] * math.exp(-4 * alpha * levels[k]) if derive else 0.0
    for j in range(size):
        out[0, j] = out[1, j] = out[2, j] = 0.0
    term, previous, slope, previous_slope = 1.0, x, 0.0, 1.0
    for n in range(terms):
        for row in range(1 + derive):
            _combine(work[2 + row], work[row], table[octave, n], np.intp(0), size)
            for j in range(size):
                out[row, j] += term * work[2 + row, j]
        if derive:
            by_edge = slope * 2 / (math.log(2) * edge)
            for j in range(size):
                out[2, j] += by_edge * work[2, j]
        slope, previous_slope = 2 * term + 2 * x * slope - previous_slope, slope
        term, previous = 2 * x * term - previous, term


@part
def starting_shares(out: Array, values: Array, sites: int, p: int) -> float:
    """The free share. out[site] gets the site's share c, and then its derivatives.

    The floors on the rates give the limits at zero: a site that nothing enters or leaves is empty.
    """
    free, bound = (1.0, 1.0) if p < 0 else (0.0, 1 - values[p])
    for i in range(sites):
        out[i, 0] = max(values[2 + 2 * i], 1e-120) / max(values[1 + 2 * i], 1e-60)
    total = 1.0
    for i in range(sites):
        others = free
        for j in range(sites):
            others += out[j, 0] if j != i else 0.0
        total = others + out[i, 0]
        for j in range(sites):
            by_ratio = bound * ((others if j == i else -out[i, 0]) / total) / total
            out[i, 3 + 2 * j] = by_ratio / max(values[1 + 2 * j], 1e-60)
            out[i, 2 + 2 * j] = -out[i, 3 + 2 * j] * out[j, 0]
        if p >= 0:
            out[i, 1 + p] = -out[i, 0] / total
        out[i, 1] = bound * out[i, 0] / total
    for i in range(sites):
        out[i, 0], out[i, 1] = out[i, 1], 0.0
    return 1 / total if p < 0 else values[p]


@part
def resolvent(out: Array, h: Array, diffusion: float, q: Array, wq: Array) -> None:
    """Φ = Σ w D q / (D q + h) at each node. Complex rows hold real and then imaginary parts."""
    nodes = len(h) // 2
    for k in range(nodes):
        real, imaginary = h[k], h[nodes + k]
        first = second = 0.0
        for j in range(len(q)):
            x = diffusion * q[j] + real
            term = wq[j] / (x * x + imaginary * imaginary)
            first += term * x
            second += term
        out[k], out[nodes + k] = diffusion * first, -diffusion * imaginary * second


@part
def _squared_resolvent(h: complex, diffusion: float, q: Array, wq: Array) -> complex:
    """Σ w q / (D q + h)², which is ∂Φ/∂D over h, and -∂Φ/∂h over D."""
    first = second = 0.0
    for j in range(len(q)):
        x = diffusion * q[j] + h.real
        size = x * x + h.imag * h.imag
        term = wq[j] / (size * size)
        first += term * (x * x - h.imag * h.imag)
        second += term * x
    return complex(first, -2 * h.imag * second)


@entry
def evaluate(
    sets: Array,
    curves: Array,
    jacobian: Array,
    layout: Indices,
    most_alpha: float,
    least_edge: float,
    area: float,
    q: Array,
    levels: Array,
    table: Array,
    s: Array,
    matrix: Array,
    spans: Indices,
    series: Array,
) -> None:
    """Fill curves (set, time) and, unless it is empty, the one set's jacobian (time, parameter).

    `area` is the square of the unit of length of q.
    """
    sites, normalise, p, immobile, c0, depth, alpha, fading = layout
    derive = len(jacobian) > 0
    count, times, nodes, size = sets.shape[1], curves.shape[1], s.shape[1], table.shape[3]
    # Row 0 of `transform` and `recovery` is the value, and row 1 + n the derivative by parameter n.
    rows = 1 + count if derive else 1
    transform, recovery = np.empty((rows, 2 * nodes)), np.empty((rows, times))
    entries, shares = np.empty((3, size)), np.empty((sites, 1 + count))
    work = np.empty((4, max(2 * nodes, matrix.shape[1])))
    h, kept, phi, reduced = work[0, : 2 * nodes], work[1], work[2], work[3]
    for j in range(size):
        entries[0, j] = table[0, 0, 0, j]

    for index in range(len(sets)):
        values = sets[index]
        valid = True
        for n in range(1 + 2 * sites):
            valid &= values[n] >= 0
        if alpha >= 0:
            edge = values[alpha + 1] / least_edge
            valid &= 0 <= values[alpha] <= most_alpha * (1 + 1e-9)
            valid &= 1 - 1e-9 <= edge <= (1 << len(table)) * (1 + 1e-9)
            if valid:
                interpolate(entries, values[alpha], edge, levels, table, derive)
                for j in range(size):
                    entries[2, j] /= least_edge
        elif depth >= 0:
            for j in range(size):
                entries[0, j], entries[1, j] = values[depth] * table[0, 0, 0, j], table[0, 0, 0, j]
        diffusion = values[0] / area if valid else np.nan

        free = starting_shares(shares, values, sites, p)
        for k in range(nodes):
            h[k], h[nodes + k], kept[k], kept[nodes + k] = s[0, k], s[1, k], free, 0.0
        for i in range(sites):
            a, b, c = values[1 + 2 * i], values[2 + 2 * i], shares[i, 0]
            for k in range(nodes):
                x, y = s[0, k], s[1, k]
                inverse = 1 / ((x + a) * (x + a) + y * y)
                real, imaginary = (x * (x + a) + y * y) * inverse, y * a * inverse
                h[k] += b * real
                h[nodes + k] += b * imaginary
                kept[k] += c * a * (x + a) * inverse
                kept[nodes + k] -= c * imaginary

        # The curve is linear in the weights, so their derivatives go the same way as they do.
        shape = max(alpha, depth)
        varied = (2 if alpha >= 0 else 1 if depth >= 0 else 0) if derive else 0
        for n in range(varied, -1, -1):
            row = shape + n if n else 0
            resolvent(phi, h, diffusion, q, entries[n])
            for k in range(nodes):
                transform[row, k] = kept[k] * phi[k] - kept[nodes + k] * phi[nodes + k]
                transform[row, nodes + k] = kept[k] * phi[nodes + k] + kept[nodes + k] * phi[k]

        kinetic = 1 + 2 * sites + (p >= 0)
        for k in range(nodes if derive else 0):
            node, h_k = complex(s[0, k], s[1, k]), complex(h[k], h[nodes + k])
            phi_k = complex(phi[k], phi[nodes + k])
            slope = complex(kept[k], kept[nodes + k]) * _squared_resolvent(
                h_k, diffusion, q, entries[0]
            )
            for n in range(kinetic):
                change = slope * h_k * (1 / area) if n == 0 else 0j
                for i in range(sites if n else 0):
                    pole = node + values[1 + 2 * i]
                    pole = pole.conjugate() * (1 / (pole.real**2 + pole.imag**2))
                    factor = -shares[i, 1 + n] * phi_k
                    if n == 1 + 2 * i:
                        factor += pole * (shares[i, 0] * phi_k + values[n + 1] * diffusion * slope)
                    elif n == 2 + 2 * i:
                        factor -= diffusion * slope
                    change += factor * node * pole
                transform[1 + n, k], transform[1 + n, nodes + k] = change.real, change.imag

        for row in range(rows):
            if row <= kinetic or shape < row <= shape + varied:
                _combine(reduced, transform[row], matrix, np.intp(0), matrix.shape[1])
                for t in range(spans[0]):
                    recovery[row, t] = reduced[t]
                for n in range(len(spans) - 1):
                    terms = reduced[spans[0] + n * len(series) :]
                    _combine(recovery[row], terms, series, spans[n], spans[n + 1])

        mobile = 1 - values[immobile] if immobile >= 0 else 1.0
        left = 1 - entries[0, size - 2] if valid else np.nan
        whole = 1 - normalise * entries[0, size - 1]
        fade = math.exp(-values[fading]) if fading >= 0 else 1.0
        gain = 1 / whole
        for t in range(times):
            unit = gain * (left + mobile * recovery[0, t])
            curve = curves[index, t] = values[c0] * unit
            if derive:
                scale = values[c0] * gain
                for n in range(kinetic):
                    jacobian[t, n] = scale * mobile * recovery[1 + n, t]
                for n in range(varied):
                    own = mobile * recovery[1 + shape + n, t] - entries[1 + n, size - 2]
                    lost = normalise * entries[1 + n, size - 1] / whole
                    jacobian[t, shape + n] = scale * own + curve * lost
                jacobian[t, c0] = unit
                if immobile >= 0:
                    jacobian[t, immobile] = -scale * recovery[0, t]
                if fading >= 0:
                    jacobian[t, fading] = -t * curve
            gain *= fade
