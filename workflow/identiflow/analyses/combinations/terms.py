"""Formulas in a dataset, as coefficients and powers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from identiflow.arrays import stacked
from identiflow.engine.step import Variable
from identiflow.methods.combinations.formula import Formula, Sum

if TYPE_CHECKING:
    from xarray import Dataset

_EACH = ("combination", "term")
TERMS = {
    "numerator": Variable("each term's coefficient above the line", _EACH),
    "denominator": Variable("each term's coefficient below the line", _EACH),
    "powers": Variable("each term's power of each parameter", (*_EACH, "parameter")),
}


def terms_record(formulas: Sequence[Formula | None], parameters: int) -> dict[str, Any]:
    """None stands for a combination that is no ratio of sums of monomials, and has no terms."""
    if not any(formulas):
        return {}
    weights, powers = [], []
    for formula in formulas:
        if formula:
            sides = np.repeat(np.eye(2), [len(formula.top), len(formula.bottom)], axis=0)
            weights.append(formula.coefficients[:, None] * sides)
        else:
            weights.append(np.zeros((0, 2)))
        powers.append(formula.powers if formula else np.zeros((0, parameters)))
    table = stacked(weights, 2)
    return {
        "numerator": table[..., 0],
        "denominator": table[..., 1],
        "powers": stacked(powers, parameters),
    }


def stored_formula(stored: "Dataset", index: int) -> Formula | None:
    """From one curve's part of such a dataset."""
    top, bottom, powers = (stored[name].values[index] for name in TERMS)
    if not np.nan_to_num(top).any():
        return None
    return Formula(*(Sum(c[c != 0], powers[c != 0]) for c in np.nan_to_num([top, bottom])))
