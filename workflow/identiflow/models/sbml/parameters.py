"""Which of an SBML file's parameters a study has, what they are called, and where they start."""

import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

import casadi as ca
import libsbml

from identiflow.config.parameters import ParameterSettings
from identiflow.errors import InputError
from identiflow.models.sbml.network import Network, state_name
from identiflow.models.sbml.setting import Setting
from identiflow.problem.declare import declare
from identiflow.problem.parameters import Parameter


def local_names(document: libsbml.SBMLDocument, mentioned: Collection[str]) -> dict[str, str]:
    """From `reaction.k` to `reaction_k`, or to a plain `k` if nothing else is called that."""
    elements = Network(document).elements
    uses = Counter(name.rpartition(".")[2] for name in elements)
    names: dict[str, str] = {}
    for local in (name for name in elements if "." in name):
        short, long = local.partition(".")[2], local.replace(".", "_")
        while long in uses or long in names.values():
            long += "_"
        names[local] = short if uses[short] == 1 and long not in mentioned else long
    return names


def constants(network: Network) -> list[str]:
    """The file's parameters that nothing in it computes or changes."""
    return [
        name
        for name, element in network.elements.items()
        if isinstance(element, libsbml.Parameter)
        and not (network.is_derived(name) or name in network.starts)
        and state_name(name) not in network.states
    ]


def stated_value(network: Network, name: str) -> float:
    """The file's own starting value of a name, or NaN if it gives none."""
    with suppress(InputError):
        return float(Setting(network, (), {}).start(name))
    return math.nan


def formulas_of(
    network: Network, names: Collection[str], symbols: Collection[str]
) -> dict[str, ca.SX]:
    """Those of the `names` that the file has, in the `symbols`, the states and the time."""
    setting = Setting(network, symbols, {})
    known = [name for name in dict.fromkeys(names) if name in network.elements]
    return dict(zip(known, setting.bind([network.value(name) for name in known]), strict=True))


def declare_over_file(network: Network, name: str, given: ParameterSettings) -> Parameter:
    """The file's value serves if the config gives none, unless it lies beyond the given bounds."""
    if given.value is None:
        value = stated_value(network, name)
        lower, upper = given.bounds or (-math.inf, math.inf)
        if math.isfinite(value) and lower <= value <= upper:
            given = given.model_copy(update={"value": value})
    return declare(name, given)
