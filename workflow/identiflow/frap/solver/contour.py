"""One fixed linear map from a Laplace transform to a curve at given times.

Every pole of the FRAP model lies on the negative real axis, whatever its parameters. So one
hyperbola around that axis inverts them all, by the trapezoid rule (Weideman and Trefethen 2007,
Math. Comp. 76, 1341).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from identiflow.arrays import Array, Indices

# The three errors of their section 4 are each exp(-_DIGITS), with exp(s t) at most exp(_GROWTH).
_DIGITS, _GROWTH = 29.0, 4.0
# Over a fourfold span of time, any such curve is a Chebyshev series in log t with this many terms.
_SPAN, _TERMS = 4.0, 16


class Inversion(NamedTuple):
    """How to get f(t) from s F(s).

    `s` is the real and imaginary parts of the nodes. `matrix` takes those of s F(s), end to end, to
    f at the times before spans[0], and then to the coefficients of a series for the times from each
    entry of `spans` to the next. `series` (term, time) holds the terms of those series.
    """

    s: Array
    matrix: Array
    spans: Indices
    series: Array


def hyperbola(first: float, last: float, digits: float = _DIGITS) -> tuple[Array, Array]:
    """Nodes s and factors, with f(t) = Re Σ factor exp(s t) s F(s) from `first` to `last`."""
    step = math.pi**2 / (2 * digits + _GROWTH)
    angle = (digits + _GROWTH) * step / (2 * math.pi)
    mu = _GROWTH / last
    reach = math.acosh((1 + digits / (mu * first)) / math.sin(angle))
    u = step * (np.arange(8 * math.ceil(reach / step / 8)) + 0.5)
    s = mu * (1 + np.sin(1j * u - angle))
    return s, step / np.pi * mu * np.cos(1j * u - angle) / s


def inversion(times: Array) -> Inversion:
    """The map for increasing times from 0 onward. It gives f(0) = 0."""
    positive = times[times > 0] if times[-1] > 0 else np.ones(1)
    s, factor = hyperbola(positive[0], positive[-1])

    def rule(at: Array) -> Array:
        terms = factor[:, None] * np.exp(np.outer(s, at)) * (at > 0)
        return np.vstack([terms.real, -terms.imag])

    nodes = chebyshev.chebpts1(_TERMS)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, _TERMS - 1)).T
    blocks: list[Array] = []
    spans, series = [len(times)], np.zeros((_TERMS, len(times)))
    while stop := spans[0]:
        last = times[stop - 1]
        start = int(np.searchsorted(times, last / _SPAN, side="right"))
        if stop - start < 2 * _TERMS or times[start] == last:
            break
        half = math.log(last / times[start]) / 2
        blocks.insert(0, rule(last * np.exp(half * (nodes - 1))) @ to_series)
        local = 1 + np.log(times[start:stop] / last) / half
        series[:, start:stop] = chebyshev.chebvander(local, _TERMS - 1).T
        spans.insert(0, start)
    matrix = np.hstack([rule(times[: spans[0]]), *blocks])
    return Inversion(np.array([s.real, s.imag]), matrix, np.array(spans, dtype=np.intp), series)
