"""An SBML model in lines of text, for a report's Methods."""

import math
from collections.abc import Collection, Iterable

import libsbml

from identiflow.models.sbml.network import Network


def written(network: Network, given: Collection[str]) -> list[str]:
    """The file's values of the `given` names are left out, since the study has its own."""
    model = network.model
    lines = [f"{one.getId()} = {_text(one.getMath())}" for one in model.function_definitions]
    for reaction in model.reactions:
        scheme = f"{_side(reaction.reactants)} → {_side(reaction.products)}"
        lines.append(
            f"{reaction.getId()}: {scheme}; rate {_text(reaction.getKineticLaw().getMath())}"
        )
    lines += [f"d{name}/dt = {_text(node)}" for name, node in network.driven.items()]
    lines += [f"{name} = {_text(node)}" for name, node in network.assigned.items()]
    lines += map(_event, model.events)
    for compartment in (one.getId() for one in model.compartments):
        if own := [_species(one) for one in model.species if one.getCompartment() == compartment]:
            lines.append(f"In {compartment}: {', '.join(own)}")
    moving, values = set(network.states.values()), []
    for name, element in network.elements.items():
        if name not in given and not network.is_derived(name):
            start = network.starts.get(name)
            if value := _text(start) if start else _stated(element):
                values.append(f"{name}{'(0)' * (name in moving)} = {value}")
    return [*lines, *["; ".join(values)] * bool(values)]


def _text(node: libsbml.ASTNode | None) -> str:
    return str(libsbml.formulaToL3String(node)) if node else "undefined"


def _side(references: Iterable[libsbml.SpeciesReference]) -> str:
    terms = []
    for one in references:
        count = one.getStoichiometry() / one.getDenominator()
        factor = "" if count == 1 or math.isnan(count) else f"{count:.15g}"
        if one.isSetStoichiometryMath():
            factor = f"({_text(one.getStoichiometryMath().getMath())})"
        terms.append(f"{one.getId() or factor} {one.getSpecies()}".lstrip())
    return " + ".join(terms) or "∅"


def _species(species: libsbml.Species) -> str:
    remarks = ["amount"] * species.getHasOnlySubstanceUnits()
    remarks += ["unchanged by reactions"] * (
        species.getBoundaryCondition() or species.getConstant()
    )
    if factor := species.getConversionFactor() or species.getModel().getConversionFactor():
        remarks.append(f"changes multiplied by {factor}")
    return str(species.getId()) + f" ({', '.join(remarks)})" * bool(remarks)


def _event(event: libsbml.Event) -> str:
    trigger = _text(event.getTrigger().getMath() if event.isSetTrigger() else None)
    delay = f", after {_text(event.getDelay().getMath())}" if event.isSetDelay() else ""
    changes = (
        f"{a.getVariable()} = {_text(a.getMath())}" for a in event.getListOfEventAssignments()
    )
    return f"When {trigger}{delay}: {'; '.join(changes)}"


def _stated(element: libsbml.SBase) -> str:
    """The number that the file gives it, as the formulas use it; or nothing."""
    if isinstance(element, libsbml.Species):
        amount, compartment = element.getHasOnlySubstanceUnits(), element.getCompartment()
        if element.isSetInitialAmount():
            value = element.getInitialAmount()
            return f"{value:.15g}" + f" / {compartment}" * bool(value and not amount)
        if element.isSetInitialConcentration():
            value = element.getInitialConcentration()
            return f"{value:.15g}" + f" * {compartment}" * bool(value and amount)
        return ""
    if isinstance(element, libsbml.Compartment):
        return f"{element.getSize():.15g}" if element.isSetSize() else "1"
    if isinstance(element, libsbml.SpeciesReference):
        return f"{element.getStoichiometry():.15g}" if element.isSetStoichiometry() else "1"
    return f"{element.getValue():.15g}" if element.isSetValue() else ""
