"""Turns SBML's mathematics into formulas."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import casadi as ca
import libsbml

from identiflow.errors import InputError
from identiflow.models.ode.functions import COMPARISONS, FUNCTIONS, both, either, piecewise
from identiflow.models.ode.system import TIME

_CONSTANTS: dict[int, ca.SX | float] = {
    libsbml.AST_NAME_TIME: TIME,
    libsbml.AST_NAME_AVOGADRO: 6.02214179e23,  # the value that SBML fixes
    libsbml.AST_CONSTANT_E: math.e,
    libsbml.AST_CONSTANT_PI: math.pi,
    libsbml.AST_CONSTANT_TRUE: 1.0,
    libsbml.AST_CONSTANT_FALSE: 0.0,
}

_STIRLING_FROM = 16
"""From here on, four terms of Stirling's series give the log of a factorial to 1e-14."""


def _chained(sign: str) -> Callable[..., ca.SX]:
    return lambda *terms: both(*(COMPARISONS[sign](a, b) for a, b in pairwise(terms)))


def _quotient(a: ca.SX, b: ca.SX) -> ca.SX:
    return ca.if_else(a / b < 0, -ca.floor(-a / b), ca.floor(a / b))


def _factorial(n: ca.SX) -> ca.SX:
    if n.is_constant() and float(n) in range(171):  # any larger one overflows
        return ca.SX(float(math.factorial(int(float(n)))))
    x = n + _STIRLING_FROM
    series = 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5) - 1 / (1680 * x**7)
    larger = ca.exp(x * ca.log(x) - x + series) * ca.sqrt(2 * math.pi * x)
    return larger / math.prod(n + k for k in range(1, _STIRLING_FROM + 1))


def _arccosh(x: ca.SX) -> ca.SX:
    return ca.log(x + ca.sqrt(x * x - 1))


def _arctanh(x: ca.SX) -> ca.SX:
    return ca.log((1 + x) / (1 - x)) / 2


_PLAIN = "exp ln abs floor min max sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh"
NAMED_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: FUNCTIONS[name] for name in _PLAIN.split()},
    "factorial": _factorial,
    "arccosh": _arccosh,
    "arctanh": _arctanh,
    "sec": lambda x: 1 / ca.cos(x),
    "csc": lambda x: 1 / ca.sin(x),
    "cot": lambda x: 1 / ca.tan(x),
    "sech": lambda x: 1 / ca.cosh(x),
    "csch": lambda x: 1 / ca.sinh(x),
    "coth": lambda x: 1 / ca.tanh(x),
    "arcsec": lambda x: ca.acos(1 / x),
    "arccsc": lambda x: ca.asin(1 / x),
    "arccot": lambda x: ca.atan(1 / x),
    "arcsech": lambda x: _arccosh(1 / x),
    "arccsch": lambda x: FUNCTIONS["arcsinh"](1 / x),
    "arccoth": lambda x: _arctanh(1 / x),
}
"""By their names in MathML."""

_OPERATIONS: dict[int, Callable[..., ca.SX]] = {
    libsbml.AST_PLUS: lambda *terms: reduce(ca.plus, terms) if terms else ca.SX(0),
    libsbml.AST_TIMES: lambda *terms: reduce(ca.times, terms) if terms else ca.SX(1),
    libsbml.AST_MINUS: lambda a, b=None: -a if b is None else a - b,
    libsbml.AST_DIVIDE: lambda a, b: a / b,
    libsbml.AST_POWER: FUNCTIONS["pow"],
    libsbml.AST_FUNCTION_POWER: FUNCTIONS["pow"],
    libsbml.AST_FUNCTION_ROOT: lambda degree, x: x ** (1 / degree),
    libsbml.AST_FUNCTION_LOG: lambda base, x: FUNCTIONS["log"](x, base),
    libsbml.AST_FUNCTION_CEILING: FUNCTIONS["ceil"],
    libsbml.AST_FUNCTION_QUOTIENT: _quotient,
    libsbml.AST_FUNCTION_REM: lambda a, b: a - b * _quotient(a, b),
    libsbml.AST_FUNCTION_PIECEWISE: piecewise,
    libsbml.AST_LOGICAL_AND: both,
    libsbml.AST_LOGICAL_OR: either,
    libsbml.AST_LOGICAL_NOT: ca.logic_not,
    libsbml.AST_LOGICAL_IMPLIES: lambda a, b: either(ca.SX(ca.logic_not(a)), b),
    libsbml.AST_LOGICAL_XOR: lambda *terms: reduce(COMPARISONS["!="], map(both, terms), ca.SX(0)),
    libsbml.AST_RELATIONAL_LT: _chained("<"),
    libsbml.AST_RELATIONAL_LEQ: _chained("<="),
    libsbml.AST_RELATIONAL_GT: _chained(">"),
    libsbml.AST_RELATIONAL_GEQ: _chained(">="),
    libsbml.AST_RELATIONAL_EQ: _chained("=="),
    libsbml.AST_RELATIONAL_NEQ: _chained("!="),
    **{
        getattr(libsbml, f"AST_FUNCTION_{name.upper()}"): function
        for name, function in NAMED_FUNCTIONS.items()
    },
}


def translate(
    node: libsbml.ASTNode,
    meaning: Callable[[str], ca.SX],
    rate_of: Callable[[ca.SX], ca.SX],
    model: libsbml.Model,
    calling: tuple[str, ...] = (),
) -> ca.SX:
    """The formula of a node.

    `meaning` gives that of a name, `rate_of` a formula's rate of change, and `model` defines the
    functions. `calling` names those within which the node lies.
    """
    kind = node.getType()
    if kind == libsbml.AST_NAME:
        return meaning(node.getName())
    if kind in _CONSTANTS:
        return ca.SX(_CONSTANTS[kind])
    if node.isNumber():
        return ca.SX(node.getValue())
    if kind == libsbml.AST_FUNCTION_DELAY:
        raise InputError("the SBML function 'delay' is not supported: it makes delay equations")
    terms = [translate(child, meaning, rate_of, model, calling) for child in _operands(node)]
    try:
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](*terms)
        if kind == libsbml.AST_FUNCTION_RATE_OF:
            return rate_of(*terms)
        if not (name := node.getName()):
            raise InputError("the SBML has a formula with an element that is not valid MathML")
        if kind == libsbml.AST_FUNCTION and (function := model.getFunctionDefinition(name)):
            names = [function.getArgument(i).getName() for i in range(function.getNumArguments())]
            if len(names) == len(terms) and function.getBody() and name not in calling:
                bound = dict(zip(names, terms, strict=True)).__getitem__
                return translate(function.getBody(), bound, rate_of, model, (*calling, name))
            raise TypeError
        if kind == libsbml.AST_FUNCTION and not terms:
            return meaning(name)  # Some published files wrap a lone name in <apply>.
    except (TypeError, KeyError):
        raise InputError(f"the SBML has a malformed {libsbml.formulaToL3String(node)}") from None
    raise InputError(f"the SBML function '{name}' is not supported")


def _operands(node: libsbml.ASTNode) -> list[libsbml.ASTNode]:
    """A node's children. libsbml nests a long sum to the left, deeper than Python may recurse."""
    kind = node.getType()
    later: list[libsbml.ASTNode] = []
    while True:
        children = [node.getChild(i) for i in range(node.getNumChildren())]
        if not (kind == libsbml.AST_PLUS and children and children[0].getType() == kind):
            return children + later
        node, later = children[0], children[1:] + later
