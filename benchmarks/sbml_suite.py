"""The semantic cases of the SBML test suite: how many are right, wrong, or refused, and why.

    python benchmarks/sbml_suite.py CASES

CASES holds one folder for each case, as `cases/semantic` of sbmlteam/sbml-test-suite does.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import libsbml
import numpy as np
import pandas as pd

from identiflow.errors import InputError
from identiflow.models import failures
from identiflow.models.ode.symbols import defined
from identiflow.models.sbml.document import read_document
from identiflow.models.sbml.events import read_events
from identiflow.models.sbml.network import Network
from identiflow.models.sbml.setting import Setting


def simulate(folder: Path, settings: dict[str, list[str]], times: np.ndarray) -> np.ndarray:
    """(variable, time), with each species as the amount or concentration that the case asks for."""
    network = Network(read_document(max(folder.glob("*-sbml-l*.xml"))))
    formulas = []
    for name in settings["variables"]:
        formula, species = network.value(name), network.elements[name]
        if isinstance(species, libsbml.Species):
            size = network.value(species.getCompartment())
            if name in settings["amount"] and not species.getHasOnlySubstanceUnits():
                formula = formula * size
            if name in settings["concentration"] and species.getHasOnlySubstanceUnits():
                formula = formula / size
        formulas.append(formula)
    setting = Setting(network, (), {})
    outputs = [(defined(formula, "an output"), times) for formula in setting.bind(formulas)]
    model = setting.system(read_events(network)).model(outputs, ())
    return model.simulate(np.zeros(0)).reshape(len(formulas), -1)


def outcome(folder: Path) -> str:
    lines = (folder / f"{folder.name}-settings.txt").read_text().splitlines()
    settings = {
        key: values.replace(",", " ").split()
        for key, _, values in (line.partition(":") for line in lines)
    }
    expected = pd.read_csv(folder / f"{folder.name}-results.csv", skipinitialspace=True)
    expected = expected.to_numpy(dtype=float).T
    failures.take()
    try:
        found = simulate(folder, settings, expected[0])
    except InputError as error:
        particulars = r"^\S+xml:? |(?<=events) \S+ and \S+|, which identiflow.*|\. .*"
        reason = re.sub(particulars, "", str(error))
        return f"refused: {reason}"
    for reason in failures.take():
        return f"no answer: {reason}"
    absolute, relative = float(settings["absolute"][0]), float(settings["relative"][0])
    return "right" if np.allclose(found, expected[1:], relative, absolute) else "WRONG"


def main(folder: Path) -> None:
    cases = defaultdict(list)
    for case in sorted(folder.glob("[0-9]*")):
        cases[outcome(case)].append(case.name)
    total = sum(map(len, cases.values()))
    for result, names in sorted(cases.items(), key=lambda item: -len(item[1])):
        print(f"{len(names):4} {len(names) / total:6.1%}  {result}  ({' '.join(names[:6])})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
