"""A PEtab problem's model, observables and conditions in lines of text, for a report's Methods."""

import math
import re
from collections import defaultdict

from identiflow.models.sbml import written as sbml
from identiflow.models.sbml.network import Network
from identiflow.petab.contents import Contents, Overrides, Period

MOST_VALUES = 4


def written(contents: Contents, network: Network) -> list[str]:
    lines = sbml.written(network, contents.parameters)
    fillings: dict[str, dict[Overrides, None]] = defaultdict(dict)
    for measurement in (m for protocol in contents.protocols for m in protocol.measurements):
        fillings[measurement.overrides.observable][measurement.overrides] = None
    for name, own in fillings.items():
        observable = contents.observables[name]
        formula, noise = observable.texts
        scale = f" in its {observable.transformation}" * (observable.transformation != "lin")
        line, varying = f"{name} = {formula}; noise{scale} {noise}", ""
        for i, placeholder in enumerate(observable.placeholders):
            values = list(dict.fromkeys(str(overrides.values[i]) for overrides in own))
            if len(values) == 1:
                line = re.sub(rf"\b{re.escape(placeholder)}\b", values[0], line)
            else:
                each = " or ".join(values) if len(values) <= MOST_VALUES else "each point's own"
                varying += f"; {placeholder} = {each}"
        lines.append(line + varying)
    for protocol in contents.protocols:
        if any(period.changes or period.time for period in protocol.periods):
            lines.append(f"In {protocol.name}: {'; then '.join(map(_period, protocol.periods))}")
    return lines


def _period(period: Period) -> str:
    changes = ", ".join(f"{name} = {value}" for name, value in period.changes.items())
    when = "to a steady state" if period.time == -math.inf else f"from time {period.time:g}"
    return f"{changes or 'no change'} {when}"
