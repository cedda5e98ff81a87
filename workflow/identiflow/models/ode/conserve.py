"""Keeps conserved totals from drifting on the way to a steady state.

The rounding errors of fast reactions add up in a total, since nothing damps them there. So for each
law the rate with the largest fluxes, and hence the largest errors, is worked out from the others.
"""

from identiflow.arrays import Array, Indices
from identiflow.models.ode.interpreter import helper
from identiflow.models.ode.lanes import load, store, zeros

CANCELLED = 1e-12
"""A coefficient that elimination shrinks by this factor is 0 but for rounding."""


@helper
def choose_dependent(laws: Array, fluxes: Array, dependent: Indices, shares: Array) -> None:
    """Picks each law's `dependent` state, by Gauss-Jordan elimination on the weighted laws.

    `shares` (law, state) get the laws in which that state has the share 1, and the others none.
    """
    count, n = laws.shape
    for law in range(count):
        for i in range(n):
            shares[law, i] = laws[law, i]
    for law in range(count):
        pivot, heaviest = 0, -1.0
        for i in range(n):
            weight = abs(shares[law, i]) * (fluxes[i] + 1e-200)
            if shares[law, i] and not weight <= heaviest:
                pivot, heaviest = i, weight
        dependent[law], own = pivot, shares[law, pivot]
        for i in range(n):
            shares[law, i] /= own
        for other in range(count):
            factor = shares[other, pivot]
            for i in range(n if factor and other != law else 0):
                left = shares[other, i] - factor * shares[law, i]
                shares[other, i] = left if abs(left) > CANCELLED * abs(shares[other, i]) else 0.0


@helper
def conserve(dependent: Indices, shares: Array, rates: Array) -> None:
    """Sets the dependent rows of a block of rates so that each total's rate is 0."""
    for law in range(len(dependent)):
        rate = zeros(rates)
        for i in range(len(rates)):
            if shares[law, i] and i != dependent[law]:
                rate = rate - load(rates, i) * shares[law, i]
        store(rates, dependent[law], rate)
