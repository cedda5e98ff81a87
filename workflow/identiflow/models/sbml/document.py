"""Opens an SBML file, flattens its submodels, and refuses by name what is not an ODE."""

import math
import re
from pathlib import Path

import libsbml

from identiflow.errors import InputError
from identiflow.tables.vocabulary import SECONDS

_PACKAGE = re.compile(r"http://www\.sbml\.org/sbml/level3/version[0-9]+/(\w+)/version[0-9]+")
_HARMLESS = ("layout", "render", "groups", "l3v2extendedmath")
"""Packages that do not change the equations, or whose mathematics is read like the core's."""
_LOSSES = (libsbml.UnrecognizedElement, libsbml.InvalidMathElement)
"""After these errors libsbml reads on without a part of the model. Others change no equation."""


def read_document(path: Path) -> libsbml.SBMLDocument:
    """A document with one model, all of whose elements can be simulated."""
    if not path.is_file():
        raise InputError(f"cannot read the SBML model {path}: there is no such file")
    document = libsbml.readSBMLFromFile(str(path.resolve()))
    for error in _errors(document):
        of_xml = error.getCategory() == libsbml.LIBSBML_CAT_XML
        if error.isFatal() or of_xml or error.getErrorId() in _LOSSES:
            reason = error.getShortMessage()
            raise InputError(f"{path}, line {error.getLine()}, is not valid SBML: {reason}")
    if document.getModel() is None:
        raise InputError(f"{path} holds no SBML model")
    packages = _packages_used(document)
    if packages == ["comp"]:
        _flatten(document, path)
    found = [f"the SBML package '{name}'" for name in packages if name != "comp"]
    if found := found or _unsupported(document.getModel()):
        raise InputError(f"{path} uses {' and '.join(found)}, which identiflow does not support")
    return document


def time_unit(model: libsbml.Model) -> str:
    """The one that the model states, if any. Level 2 states it by redefining `time`."""
    name = model.getTimeUnits()
    if (definition := model.getUnitDefinition(name or "time")) is None:
        return "s" if name == "second" else ""
    seconds = math.prod(u.getMultiplier() * 10.0 ** u.getScale() for u in definition.units)
    return next((u for u, s in SECONDS.items() if math.isclose(s, seconds)), name)


def assumptions(model: libsbml.Model) -> list[str]:
    """Notes on what the file leaves open or asks for in vain."""
    computed = {rule.getVariable() for rule in model.getListOfRules()}
    computed |= {start.getSymbol() for start in model.getListOfInitialAssignments()}
    notes = []
    references = (each for r in model.reactions for each in (*r.reactants, *r.products))
    unstated = any(not (r.isSetStoichiometry() or r.getId() in computed) for r in references)
    if unstated and model.getLevel() > 2:  # the earlier levels have a default
        notes.append("Where the SBML gives no stoichiometry, it is taken to be 1.")
    if model.getNumConstraints():
        notes.append("The SBML's constraints do not change the solution, and are not checked.")
    return notes


def _errors(document: libsbml.SBMLDocument) -> list[libsbml.SBMLError]:
    logged = map(document.getError, range(document.getNumErrors()))
    return [error for error in logged if error.isError() or error.isFatal()]


def _packages_used(document: libsbml.SBMLDocument) -> list[str]:
    """Editors declare packages that the model does not use, so look for their elements."""
    spaces = document.getNamespaces()
    declared = {
        package[1]: spaces.getPrefix(i)
        for i in range(spaces.getLength())
        if (package := _PACKAGE.fullmatch(spaces.getURI(i))) and package[1] not in _HARMLESS
    }
    text = document.toSBML() if declared else ""
    return [name for name, prefix in declared.items() if f"<{prefix}:" in text]


def _flatten(document: libsbml.SBMLDocument, path: Path) -> None:
    options = libsbml.ConversionProperties()
    options.addOption("flatten comp", True)
    # Validation would also refuse faults that change no equation, such as those of units.
    options.addOption("performValidation", False)
    document.getErrorLog().clearLog()
    if document.convert(options) != libsbml.LIBSBML_OPERATION_SUCCESS:
        reason = " ".join(" ".join(e.getMessage() for e in _errors(document)[-1:]).split())
        for external in document.getPlugin("comp").getListOfExternalModelDefinitions():
            if not (path.parent / external.getSource().removeprefix("file:")).is_file():
                reason = f"There is no file {external.getSource()} beside it."
        raise InputError(f"{path}: the submodels of the package 'comp' cannot be joined. {reason}")


def _unsupported(model: libsbml.Model) -> list[str]:
    features = {
        "algebraic rules": any(r.isAlgebraic() and r.isSetMath() for r in model.getListOfRules()),
        "fast reactions": any(r.isSetFast() and r.getFast() for r in model.reactions),
        "reactions without a kinetic law": not all(
            r.isSetKineticLaw() and r.getKineticLaw().isSetMath() for r in model.reactions
        ),
    }
    return [name for name, used in features.items() if used]
