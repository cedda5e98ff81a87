"""The compiled loops: arithmetic modulo a prime, Taylor series, and null spaces."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from identiflow.arrays import Indices, Mask
from identiflow.compiled import compiled

Residues = NDArray[np.int64]

MOST_TERMS = 256
"""Up to this many products of 50 bits, a float's error in their sum leaves 63 bits enough."""

LEAF, STATE, ADD, SUB, MUL, CHAIN, RAISE, ROOT, SCRAMBLE, SIN, COS = range(11)
"""A row of code holds one of these, three operands, and whether the node varies in time.

    STATE     a is its rate, and c its starting value
    CHAIN     f(a), where b is f′(a), and c is the starting value
    RAISE...  f(a) of a constant, where b is f′(a), and c is an exponent or a salt
"""


@njit
def _times(a: int, b: int, prime: int) -> int:
    """A float gives the quotient to within 1, and the overflows of the integers cancel."""
    rest = a * b - np.int64(float(a) * float(b) * (1.0 / prime) + 0.5) * prime
    return int(rest + prime if rest < 0 else rest)


@njit
def _plus(a: int, b: int, prime: int) -> int:
    return a + b - prime if a + b >= prime else a + b


@njit
def _power(base: int, exponent: int, prime: int) -> int:
    result = 1
    while exponent:
        if exponent & 1:
            result = _times(result, base, prime)
        base, exponent = _times(base, base, prime), exponent >> 1
    return result


@njit(inline="always")
def _convolve(left: Residues, a: int, right: Residues, b: int, k: int, prime: int) -> int:
    """Coefficient k of the product of two series."""
    whole, rough = 0, 0.0
    for j in range(k + 1):
        whole += left[a, j] * right[b, k - j]
        rough += float(left[a, j]) * float(right[b, k - j])
    return int((whole - np.int64(rough / prime) * prime) % prime)


@njit
def _function(operation: int, argument: int, extra: int, salt: int, prime: int) -> int:
    """A function of a constant, or -1 if it has no value modulo this prime."""
    if operation in (RAISE, ROOT):
        exists = operation == RAISE or _power(argument, prime // 2, prime) == 1
        return _power(argument, extra, prime) if argument and exists else -1
    # The value of exp or log is unrelated to its argument, but the same for the same argument.
    mixed = argument
    for _ in range(3):
        mixed = _power(_plus(mixed, (salt + extra) % prime, prime), 65537, prime)
    square = _times(mixed, mixed, prime)
    if operation == SCRAMBLE:
        return square
    top = _plus(mixed, mixed, prime) if operation == SIN else (1 - square) % prime
    return _times(top, _power(square + 1, prime - 2, prime), prime)


@compiled()
def expand(code: Indices, series: Residues, inverses: Residues, salt: int, prime: int) -> bool:
    """Fills in each node's Taylor series from those of the leaves. False if one has no value."""
    for k in range(series.shape[1]):
        for node in range(len(code)):
            operation, a, b, c = code[node, 0], code[node, 1], code[node, 2], code[node, 3]
            if operation == LEAF or (k and not code[node, 4]):
                continue
            if operation == ADD:
                value = _plus(series[a, k], series[b, k], prime)
            elif operation == SUB:
                value = _plus(series[a, k], prime - series[b, k], prime)
            elif operation == MUL:
                value = _convolve(series, a, series, b, k, prime)
            elif operation > CHAIN:
                value = _function(operation, series[a, 0], c, salt, prime)
                if value < 0:
                    return False
            elif k == 0:
                value = series[c, 0]
            elif operation == STATE:
                value = _times(series[a, k - 1], inverses[k], prime)
            else:
                value = 0
                for j in range(1, k + 1):
                    term = _times(_times(series[a, j], j, prime), series[b, k - j], prime)
                    value = _plus(value, term, prime)
                value = _times(value, inverses[k], prime)
            series[node, k] = value
    return True


@compiled()
def differentiate(
    code: Indices,
    series: Residues,
    inverses: Residues,
    needed: Mask,
    leaves: Indices,
    results: Indices,
    prime: int,
) -> Residues:
    """The derivatives of the results' series by each of these leaves: (order, result, leaf)."""
    found = np.zeros((series.shape[1], len(results), len(leaves)), np.int64)
    slopes, reached = np.zeros(series.shape, np.int64), np.zeros(len(code), np.bool_)
    for column in range(len(leaves)):
        slopes[leaves[column], 0], reached[leaves[column]] = 1, True
        for k in range(series.shape[1]):
            for node in range(len(code)):
                operation, a, b, c = code[node, 0], code[node, 1], code[node, 2], code[node, 3]
                if operation == LEAF or not needed[node] or (k and not code[node, 4]):
                    continue
                value = 0
                if operation == STATE:
                    value = _times(slopes[a, k - 1], inverses[k], prime) if k else slopes[c, 0]
                elif not (reached[a] or reached[b]):
                    continue
                elif operation == ADD:
                    value = _plus(slopes[a, k], slopes[b, k], prime)
                elif operation == SUB:
                    value = _plus(slopes[a, k], prime - slopes[b, k], prime)
                elif operation == MUL and not code[a, 4]:
                    value = _times(series[a, 0], slopes[b, k], prime)
                    value = _plus(value, _times(slopes[a, 0], series[b, k], prime), prime)
                else:
                    if reached[a]:
                        value = _convolve(slopes, a, series, b, k, prime)
                    if operation == MUL and reached[b]:
                        value = _plus(value, _convolve(slopes, b, series, a, k, prime), prime)
                if value:
                    slopes[node, k], reached[node] = value, True
            for row in range(len(results)):
                found[k, row, column] = slopes[results[row], k]
        for node in range(len(code)):
            if reached[node]:
                reached[node] = False
                for k in range(series.shape[1]):
                    slopes[node, k] = 0
    return found


@compiled()
def eliminate(matrix: Residues, prime: int) -> tuple[Residues, int]:
    """The reduced basis of the null space in rows, and the last row that raised the rank.

    Each basis vector ends in a 1, in a column where the others are 0.
    """
    width = matrix.shape[1]
    pivots, rank, last = np.zeros(width, np.intp), 0, -1
    # The vector of each free column, by its entries in the pivot columns.
    entries, free = np.zeros((width, min(width, len(matrix))), np.int64), np.ones(width, np.bool_)
    gathered = np.zeros((1, MOST_TERMS), np.int64)
    misses = np.zeros(width, np.int64)
    for row in range(len(matrix)):
        if rank == width:
            break
        for column in range(width):
            misses[column] = matrix[row, column]
        for low in range(0, rank, MOST_TERMS):
            top = min(MOST_TERMS, rank - low) - 1
            for j in range(top + 1):
                gathered[0, top - j] = matrix[row, pivots[low + j]]
            block = entries[:, low:]
            for column in range(width):
                if free[column]:
                    part = _convolve(block, column, gathered, 0, top, prime)
                    misses[column] = _plus(misses[column], part, prime)
        pivot, inverse = -1, 0
        for column in range(width):
            if not (free[column] and misses[column]):
                continue
            if pivot < 0:
                pivot, inverse = column, _power(misses[column], prime - 2, prime)
                continue
            factor = prime - _times(misses[column], inverse, prime)
            for j in range(rank):
                change = _times(factor, entries[pivot, j], prime)
                entries[column, j] = _plus(entries[column, j], change, prime)
            entries[column, rank] = factor
        if pivot >= 0:
            free[pivot], pivots[rank], rank, last = False, pivot, rank + 1, row
    basis, filled = np.zeros((width - rank, width), np.int64), 0
    for column in range(width):
        if free[column]:
            for j in range(rank):
                basis[filled, pivots[j]] = entries[column, j]
            basis[filled, column] = 1
            filled += 1
    return basis, last


@compiled()
def multiply(left: Residues, right: Residues, prime: int) -> Residues:
    """The matrix product."""
    product = np.zeros((len(left), right.shape[1]), np.int64)
    for i in range(len(left)):
        for k in range(len(right)):
            if left[i, k]:
                for j in range(right.shape[1]):
                    term = _times(left[i, k], right[k, j], prime)
                    product[i, j] = _plus(product[i, j], term, prime)
    return product
