"""Sparse LU factors of four complex matrices with one pattern, all worked on at once."""

from identiflow.arrays import Array
from identiflow.models.ode.interpreter import helper
from identiflow.models.ode.lanes import Lanes, complex_inverse, complex_product, load, store
from identiflow.models.ode.pattern import DIAGONAL, END, FIRST, UPPER
from identiflow.models.ode.tape import Registers


@helper
def factorise(rows: Registers, entries: Registers, shift: Lanes, lu: Array, line: Array) -> None:
    """Turns the entries of A in `lu` into the factors of A + shift, with the diagonal inverted.

    `line` is a block to work in.
    """
    for i in range(len(rows)):
        for entry in range(rows[i, FIRST], rows[i, END]):
            store(line, entries[entry, 0], load(lu, entry))
        store(line, i, load(line, i) + shift)
        for entry in range(rows[i, FIRST], rows[i, DIAGONAL]):
            k = entries[entry, 0]
            pivot = rows[k, DIAGONAL]
            factor = complex_product(load(line, k), load(lu, pivot))
            store(lu, entry, factor)
            for other in range(rows[k, UPPER], rows[k, END]):
                j = entries[other, 0]
                store(line, j, load(line, j) - complex_product(factor, load(lu, other)))
        store(lu, rows[i, DIAGONAL], complex_inverse(load(line, i)))
        for entry in range(rows[i, UPPER], rows[i, END]):
            store(lu, entry, load(line, entries[entry, 0]))


@helper
def solve(rows: Registers, entries: Registers, lu: Array, block: Array) -> None:
    """Replaces each column of the block by its solution."""
    for i in range(len(rows)):
        value = load(block, i)
        for entry in range(rows[i, FIRST], rows[i, DIAGONAL]):
            value = value - complex_product(load(lu, entry), load(block, entries[entry, 0]))
        store(block, i, value)
    for i in range(len(rows) - 1, -1, -1):
        value = load(block, i)
        for entry in range(rows[i, UPPER], rows[i, END]):
            value = value - complex_product(load(lu, entry), load(block, entries[entry, 0]))
        store(block, i, complex_product(load(lu, rows[i, DIAGONAL]), value))
