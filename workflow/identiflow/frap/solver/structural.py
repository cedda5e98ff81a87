"""Structural identifiability by differential algebra (Ciocanel et al. 2024, section 5.1)."""

import itertools
from dataclasses import dataclass
from typing import Literal

import sympy

from identiflow.frap.solver.kinetics import KINETICS

CAVEAT = (
    "This needs the total concentration z(x, t) and its derivatives in space. A FRAP curve is only "
    "the mean of z over the bleached region, so this does not show that a curve determines the "
    "parameters."
)


@dataclass(frozen=True)
class InputOutput:
    """The equation that the total concentration obeys, and what its coefficients determine."""

    equation: str
    coefficients: tuple[str, ...]
    """Those of the equation made monic in its highest mixed derivative, as the paper does."""
    identifiable: Literal["globally", "up to relabelling sites", "not"]
    caveat: str = CAVEAT


def input_output(kinetics: str) -> InputOutput:
    """Eliminate the unobserved states from eq. 1, and invert the map to the coefficients."""
    description = KINETICS[kinetics]
    sites = [sympy.symbols(list(site)) for site in description.sites]
    parameters = sympy.symbols(description.parameters)
    dt, dx = sympy.symbols("dt dx")
    rates = sympy.zeros(1 + len(sites))
    rates[0, 0] = parameters[0] * dx**2 - sum(binding for _, binding in sites)
    for i, (unbinding, binding) in enumerate(sites, 1):
        rates[0, i], rates[i, 0], rates[i, i] = unbinding, binding, -unbinding
    if description.carried:
        carried = int(description.carried == "bound")
        rates[carried, carried] -= parameters[-1] * dx
    # The derivatives commute, so by Cayley and Hamilton every state, and hence their sum z, is
    # annihilated by the characteristic polynomial. For one site this is eq. 26.
    terms = sympy.Poly(-(dt * sympy.eye(rates.rows) - rates).det(), dt, dx).terms()
    text = " + ".join(f"{_factor(c)}z_{'t' * i}{'x' * j}" for (i, j), c in terms)
    leading = next(c for (_, j), c in terms if j > 1)
    monic = [sympy.factor(c / leading) for _, c in terms]

    # The coefficients as they stand are polynomials, and determine the same as the monic ones.
    others = sympy.symbols([f"other_{name}" for name in description.parameters])
    swap = dict(zip(parameters, others, strict=True))
    same = [c.xreplace(swap) - c for _, c in terms if c.free_symbols]
    solutions = {
        tuple(sympy.cancel(solution.get(other, other)) for other in others)
        for solution in sympy.solve(same, others, dict=True)
    }
    relabelled = {
        (parameters[0], *itertools.chain(*order)) for order in itertools.permutations(sites)
    }
    return InputOutput(
        equation="0 = " + text.replace("+ -", "- "),
        coefficients=tuple(str(c) for c in monic),
        identifiable=(
            "globally"
            if solutions == {tuple(parameters)}
            else "up to relabelling sites"
            if solutions <= relabelled
            else "not"
        ),
    )


def _factor(coefficient: sympy.Expr) -> str:
    """A coefficient as it is written before a derivative."""
    if coefficient.could_extract_minus_sign():
        return "-" + _factor(-coefficient)
    factored = sympy.factor(coefficient)
    return "" if factored == 1 else f"({factored})*" if factored.is_Add else f"{factored}*"
