"""The symbols that formulas are written in."""

import math
from collections.abc import Iterable, Mapping
from functools import cache

import casadi as ca

from identiflow.errors import InputError

TIME = ca.SX.sym("(time)")


@cache
def symbol(name: str) -> ca.SX:
    """The one symbol of a state or parameter."""
    return ca.SX.sym(name)


def column(formulas: Iterable[ca.SX | float]) -> ca.SX:
    return ca.vertcat(ca.SX(0, 1), *formulas)


def names_in(formulas: Iterable[ca.SX]) -> list[str]:
    return [s.name() for s in ca.symvar(column(formulas))]


def defined(formula: ca.SX, what: str) -> ca.SX:
    """The formula of something measured, unless no values of the parameters could make it fit."""
    if formula.is_constant() and not math.isfinite(value := float(formula)):
        kind = "undefined (NaN)" if math.isnan(value) else "infinite"
        raise InputError(f"{what} is {kind}, whatever the time and the parameters")
    return formula


def insert(formulas: ca.SX, numbers: Mapping[str, float]) -> ca.SX:
    """The formulas with these numbers in place of their symbols."""
    if not numbers:
        return formulas
    return ca.substitute(formulas, column(map(symbol, numbers)), ca.SX(ca.DM([*numbers.values()])))
