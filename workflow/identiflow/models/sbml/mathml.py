"""Turns SBML's mathematics into formulas."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise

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


def _chained(sign: str) -> Callable[..., ca.SX]:
    return lambda *terms: both(*(COMPARISONS[sign](a, b) for a, b in pairwise(terms)))


def _quotient(a: ca.SX, b: ca.SX) -> ca.SX:
    return ca.if_else(a / b < 0, -ca.floor(-a / b), ca.floor(a / b))


_PLAIN = "exp ln abs floor min max sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh"
_OPERATIONS: dict[int, Callable[..., ca.SX]] = {
    libsbml.AST_PLUS: lambda *terms: sum(terms, ca.SX(0)),
    libsbml.AST_TIMES: lambda *terms: math.prod(terms, start=ca.SX(1)),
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
    libsbml.AST_LOGICAL_XOR: lambda *terms: reduce(COMPARISONS["!="], terms, ca.SX(0)),
    libsbml.AST_RELATIONAL_LT: _chained("<"),
    libsbml.AST_RELATIONAL_LEQ: _chained("<="),
    libsbml.AST_RELATIONAL_GT: _chained(">"),
    libsbml.AST_RELATIONAL_GEQ: _chained(">="),
    libsbml.AST_RELATIONAL_EQ: _chained("=="),
    libsbml.AST_RELATIONAL_NEQ: _chained("!="),
    **{
        getattr(libsbml, f"AST_FUNCTION_{name.upper()}"): FUNCTIONS[name] for name in _PLAIN.split()
    },
}


def translate(
    node: libsbml.ASTNode, meaning: Callable[[str], ca.SX], model: libsbml.Model
) -> ca.SX:
    """The formula of a node. `meaning` gives that of a name, and `model` defines the functions."""
    kind = node.getType()
    if kind in _CONSTANTS:
        return ca.SX(_CONSTANTS[kind])
    if node.isNumber():
        return ca.SX(node.getValue())
    if kind == libsbml.AST_NAME:
        return meaning(node.getName())
    terms = [translate(node.getChild(i), meaning, model) for i in range(node.getNumChildren())]
    name = {libsbml.AST_FUNCTION_DELAY: "delay"}.get(kind) or node.getName()
    try:
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](*terms)
        if kind == libsbml.AST_FUNCTION and (function := model.getFunctionDefinition(name)):
            names = [function.getArgument(i).getName() for i in range(function.getNumArguments())]
            if len(names) == len(terms) and function.getBody():
                bound = dict(zip(names, terms, strict=True))
                return translate(function.getBody(), bound.__getitem__, model)
            raise TypeError
    except (TypeError, KeyError):
        raise InputError(f"the SBML has a malformed {libsbml.formulaToL3String(node)}") from None
    raise InputError(f"the SBML function '{name}' is not supported")
