"""What each name in a formula means."""

import re
from collections.abc import Collection, Mapping

import casadi as ca

from identiflow.errors import InputError, suggestion
from identiflow.models.ode.formula import parse

CONSTANTS = {"pi": ca.SX(ca.pi), "π": ca.SX(ca.pi)}


class Scope:
    """Symbols, and named formulas that may use those and each other in any order."""

    def __init__(self, symbols: Mapping[str, ca.SX], texts: Mapping[str, str]) -> None:
        self._symbols, self._texts = symbols, texts
        self._read: dict[str, ca.SX] = {}
        self._open: list[str] = []
        self.asked: set[str] = set()
        """The names that the formulas have used."""

    def parse(self, text: str, where: str) -> ca.SX:
        """`where` starts any message."""
        return parse(text, lambda name: self._meaning(name, where), where)

    def _meaning(self, name: str, where: str) -> ca.SX:
        self.asked.add(name)
        # In a condition's `k: 2*k`, the inner k is the study's parameter.
        if name not in self._texts or (name in self._symbols and self._open[-1:] == [name]):
            known = CONSTANTS | dict(self._symbols)
            if name not in known:
                hint = suggestion(name, [*self._symbols, *self._texts])
                raise InputError(
                    f"{where} uses '{name}', which is not under `parameters`. To estimate it, list "
                    f"it there with a first guess, as in `{name}: 1`; otherwise, {hint}"
                )
            return known[name]
        if name in self._open:
            raise InputError(f"'{name}' depends on itself: {' → '.join([*self._open, name])}")
        if name not in self._read:
            self._open.append(name)
            self._read[name] = self.parse(self._texts[name], f"the formula of {name}")
            self._open.pop()
        return self._read[name]


def refuse_clashes(sections: Mapping[str, Collection[str]]) -> dict[str, str]:
    """From the names of each kind of thing, such as `a parameter`. Gives each name's kind."""
    kinds: dict[str, str] = {}
    for kind, names in sections.items():
        for name in names:
            if not name.isidentifier():
                rate = re.fullmatch(r"d(\w+)/dt|(\w+)'", name)
                hint = f"write just '{rate[1] or rate[2]}'" if rate else "use letters, digits and _"
                raise InputError(f"'{name}' cannot name {kind}: {hint}")
            if name in kinds:
                raise InputError(f"'{name}' is both {kinds[name]} and {kind}")
            kinds[name] = kind
    return kinds
