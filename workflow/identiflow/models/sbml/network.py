"""An SBML model as ODEs (SBML Level 3 Version 2, sections 4.6 to 4.11).

A species is integrated in the units that its name has in formulas: as an amount if it has only
substance units, and otherwise as a concentration.
"""

import math
from collections.abc import Collection, Mapping
from pathlib import Path

import casadi as ca
import libsbml

from identiflow.errors import InputError
from identiflow.models.ode.system import TIME, symbol
from identiflow.models.sbml.mathml import translate
from identiflow.tables.vocabulary import SECONDS


def state_name(identifier: str) -> str:
    """Kept apart from the parameter that may set the same quantity's starting value."""
    return f"(state {identifier})"


class Network:
    """A checked SBML model. `varying` names what the conditions set."""

    def __init__(self, path: Path, varying: Collection[str]) -> None:
        self.document = libsbml.readSBMLFromFile(str(path))
        self.model = model = self.document.getModel()
        for error in map(self.document.getError, range(self.document.getNumErrors())):
            if error.isFatal() or (
                error.isError() and error.getCategory() == libsbml.LIBSBML_CAT_XML
            ):
                reason = error.getShortMessage()
                raise InputError(f"{path}, line {error.getLine()}, is not valid SBML: {reason}")
        if model is None:
            raise InputError(f"{path} holds no SBML model")
        if found := self._unsupported():
            raise InputError(
                f"{path} uses {' and '.join(found)}, which identiflow does not support"
            )

        rules = [rule for rule in model.getListOfRules() if rule.isSetMath()]
        self.assigned = {r.getVariable(): r.getMath() for r in rules if r.isAssignment()}
        self.driven = {r.getVariable(): r.getMath() for r in rules if r.isRate()}
        starts = model.getListOfInitialAssignments()
        self.starts = {s.getSymbol(): s.getMath() for s in starts if s.isSetMath()}
        self.elements = {
            element.getId(): element
            for kind in (model.compartments, model.species, model.parameters, model.reactions)
            for element in kind
        }
        self.shares: dict[str, list[tuple[str, int, libsbml.SpeciesReference]]] = {}
        """For each species that reactions change: the reaction, a sign and the stoichiometry."""
        for reaction in model.reactions:
            for sign, references in ((-1, reaction.reactants), (1, reaction.products)):
                for reference in references:
                    species = model.getSpecies(reference.getSpecies())
                    if species is None:
                        raise InputError(f"{path} has no species '{reference.getSpecies()}'")
                    if reference.isSetId():
                        self.elements[reference.getId()] = reference
                    if not (species.getBoundaryCondition() or species.getConstant()):
                        share = (reaction.getId(), sign, reference)
                        self.shares.setdefault(species.getId(), []).append(share)
        # Whatever a condition sets is a state too, so that it outlasts a pre-equilibration.
        ruled = self.assigned | self.driven
        moving = [
            s.getId()
            for s in model.species
            if s.getId() in self.shares or s.getId() in varying or s.getCompartment() in ruled
        ]
        self.states = [s for s in dict.fromkeys([*moving, *self.driven]) if s not in self.assigned]
        for name in self.assigned.keys() & varying:
            raise InputError(f"a condition sets '{name}', which an assignment rule already sets")

    def time_unit(self) -> str:
        """The one that the model states, if any. Level 2 states it by redefining `time`."""
        name = self.model.getTimeUnits()
        if (definition := self.model.getUnitDefinition(name or "time")) is None:
            return "s" if name == "second" else ""
        seconds = math.prod(u.getMultiplier() * 10.0 ** u.getScale() for u in definition.units)
        return next((u for u, s in SECONDS.items() if math.isclose(s, seconds)), name)

    def _unsupported(self) -> list[str]:
        model, document = self.model, self.document
        plugins = map(document.getPlugin, range(document.getNumPlugins()))
        packages = [p.getPackageName() for p in plugins if document.getLevel() > 2]
        features = {
            "events": model.getNumEvents(),
            "algebraic rules": any(rule.isAlgebraic() for rule in model.getListOfRules()),
            "fast reactions": any(r.isSetFast() and r.getFast() for r in model.reactions),
            "reactions without a kinetic law": not all(
                r.isSetKineticLaw() and r.getKineticLaw().isSetMath() for r in model.reactions
            ),
            **{
                f"the SBML package '{name}'": name not in ("layout", "render", "groups")
                for name in packages
                if name != "l3v2extendedmath"
            },
        }
        return [name for name, used in features.items() if used]


class Setting:
    """The network under one condition. `given` replaces constants and starting values."""

    def __init__(self, network: Network, given: Mapping[str, ca.SX]) -> None:
        self._network, self._given = network, given
        self._states = {name: symbol(state_name(name)) for name in network.states}
        self._known: dict[tuple[str, bool], ca.SX | None] = {}

    def knows(self, name: str) -> bool:
        return name in self._given or name in self._network.elements

    def value(self, name: str, start: bool = False) -> ca.SX:
        """What a name stands for over time, or at the `start`."""
        if (name, start) not in self._known:
            self._known[name, start] = None
            self._known[name, start] = self._derive(name, start)
        if (value := self._known[name, start]) is None:
            raise InputError(f"in the SBML, '{name}' depends on itself")
        return value

    def rates(self) -> dict[str, ca.SX]:
        network = self._network
        rates, diluted = {}, {}
        for name in self._states:
            if name in network.driven:
                rates[name] = self._formula(network.driven[name])
                continue
            species = network.elements[name]
            rates[name] = ca.SX(0)
            for reaction, sign, reference in network.shares.get(name, []):
                rates[name] += sign * self._stoichiometry(reference) * self.value(reaction)
            if factor := species.getConversionFactor() or network.model.getConversionFactor():
                rates[name] *= self.value(factor)
            if not species.getHasOnlySubstanceUnits():
                rates[name] /= self._size(species)
                if species.getCompartment() in network.assigned | network.driven:
                    diluted[name] = self._size(species)
        moving = ca.vertcat(TIME, *self._states.values())
        speeds = ca.vertcat(1, *rates.values())
        for name, size in diluted.items():
            if ca.depends_on(size, ca.vertcat(*(self._states[other] for other in diluted))):
                raise InputError(
                    "an SBML compartment whose size follows from a concentration in a changing "
                    "compartment is not supported"
                )
            rates[name] -= self._states[name] * ca.jtimes(size, moving, speeds) / size
        return rates

    def _derive(self, name: str, start: bool) -> ca.SX:
        network = self._network
        element = network.elements.get(name)
        if name in network.assigned:
            return self._formula(network.assigned[name], start)
        if isinstance(element, libsbml.Reaction):
            return self._formula(element.getKineticLaw().getMath(), start, element.getKineticLaw())
        if not start:
            return self._states[name] if name in self._states else self.value(name, True)
        if name in self._given:
            return self._given[name]
        if name in network.starts:
            return self._formula(network.starts[name], True)
        if isinstance(element, libsbml.Species):
            amount = element.getHasOnlySubstanceUnits()
            if element.isSetInitialAmount():
                return ca.SX(element.getInitialAmount()) / (
                    1 if amount else self._size(element, True)
                )
            number = self._number(
                name, element.getInitialConcentration(), element.isSetInitialConcentration()
            )
            return number * (self._size(element, True) if amount else 1)
        if isinstance(element, libsbml.Compartment):
            return ca.SX(element.getSize() if element.isSetSize() else 1.0)
        if isinstance(element, libsbml.SpeciesReference):
            return self._number(name, element.getStoichiometry())
        if element is None:
            raise InputError(f"the SBML uses '{name}', but does not define it")
        return self._number(name, element.getValue(), element.isSetValue())

    @staticmethod
    def _number(name: str, number: float, is_set: bool = True) -> ca.SX:
        if not is_set or math.isnan(number):
            raise InputError(f"neither the SBML nor a table gives '{name}' a value")
        return ca.SX(number)

    def _size(self, species: libsbml.Species, start: bool = False) -> ca.SX:
        return self.value(species.getCompartment(), start)

    def _stoichiometry(self, reference: libsbml.SpeciesReference) -> ca.SX:
        if reference.isSetStoichiometryMath():
            return self._formula(reference.getStoichiometryMath().getMath())
        if reference.isSetId():
            return self.value(reference.getId())
        return self._number(
            f"the stoichiometry of {reference.getSpecies()}", reference.getStoichiometry()
        )

    def _formula(
        self, node: libsbml.ASTNode, start: bool = False, law: libsbml.KineticLaw | None = None
    ) -> ca.SX:
        def meaning(name: str) -> ca.SX:
            if law and (local := law.getParameter(name)):
                return self._number(name, local.getValue(), local.isSetValue())
            return self.value(name, start)

        formula = translate(node, meaning, self._network.model)
        return ca.substitute(formula, TIME, ca.SX(0)) if start else formula
