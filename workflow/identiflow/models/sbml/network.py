"""An SBML model as ODEs (SBML Level 3 Version 2, sections 4.6 to 4.11).

A species' name means its amount if it has only substance units, and otherwise its concentration.
That is also what is integrated, except in a compartment whose size changes. There it is the amount,
which neither growth nor a jump in size alters.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

import casadi as ca
import libsbml

from identiflow.errors import InputError
from identiflow.models.ode.system import TIME, names_in, symbol
from identiflow.models.sbml.mathml import translate


def state_name(identifier: str) -> str:
    """Kept apart from the parameter that may set the same quantity's starting value."""
    return f"{identifier}(t)"


def symbol_of(name: str) -> ca.SX:
    """The inverse of a symbol's `name()`."""
    return TIME if name == TIME.name() else symbol(name)


def substitute(formulas: list[ca.SX], meaning: Callable[[str], ca.SX]) -> list[ca.SX]:
    """The formulas with all their symbols replaced at once, each by the meaning of its name."""
    column = ca.vertcat(ca.SX(0, 1), *formulas)
    old = ca.symvar(column)
    if not old:
        return formulas
    new = ca.vertcat(*(meaning(each.name()) for each in old))
    return ca.vertsplit(ca.substitute(column, ca.vertcat(*old), new))


class Memo:
    """Formulas that are derived when first asked for, and may ask for one another."""

    def __init__(self, derive: Callable[[str], ca.SX]) -> None:
        self._derive = derive
        self._known: dict[str, ca.SX | None] = {}

    def __call__(self, name: str) -> ca.SX:
        if name not in self._known:
            self._known[name] = None
            try:
                self._known[name] = self._derive(name)
            except RecursionError:
                raise InputError("the SBML's formulas are nested too deeply") from None
        if (formula := self._known[name]) is None:
            raise InputError(f"in the SBML, '{name}' depends on itself")
        return formula


class Network:
    """A checked SBML model, in formulas of the time, its states, and a symbol for each constant.

    `varying` names what must be a state, because something outside the file changes it on the way.
    A reaction's local parameter goes by the name `reaction.parameter`, unless `renamed` maps that
    to another.
    """

    def __init__(
        self,
        document: libsbml.SBMLDocument,
        varying: Collection[str] = (),
        renamed: Mapping[str, str] = {},
    ) -> None:
        self.document = document  # which owns the memory of the model's elements
        self.renamed = renamed
        self.model = model = document.getModel()
        rules = [rule for rule in model.getListOfRules() if rule.isSetMath()]
        self.assigned = {r.getVariable(): r.getMath() for r in rules if r.isAssignment()}
        self.driven = {r.getVariable(): r.getMath() for r in rules if r.isRate()}
        starts = model.getListOfInitialAssignments()
        self.starts = {s.getSymbol(): s.getMath() for s in starts if s.isSetMath()}
        named = [*model.compartments, *model.species, *model.parameters, *model.reactions]
        self.elements = {element.getId(): element for element in named}
        _refuse_repeats([element.getId() for element in named], "defines")
        _refuse_repeats([r.getVariable() for r in rules], "has a rule for")
        _refuse_repeats([s.getSymbol() for s in starts], "has an initial assignment for")
        self._shares: dict[str, list[tuple[str, int, libsbml.SpeciesReference]]] = {}
        """For each species that reactions change: the reaction, a sign and the stoichiometry."""
        self._locals: dict[str, str] = {}
        for reaction in model.reactions:
            self._add_reaction(reaction, renamed)
        for name in renamed.keys() - self._locals.keys():
            raise InputError(f"the SBML has no reaction with the local parameter '{name}'")

        jumping = [
            a.getVariable() for event in model.events for a in event.getListOfEventAssignments()
        ]
        for name in (*self.assigned, *self.driven, *self.starts, *jumping):
            if name not in self.elements:
                raise InputError(f"the SBML sets '{name}', but does not define it")
        for name in filter(self.is_derived, (*self.driven, *jumping)):
            raise InputError(f"the SBML changes '{name}', which a formula of its own already sets")
        changing = dict.fromkeys([*self.driven, *jumping, *varying])
        self.diluted = {
            s.getId(): s.getCompartment()
            for s in model.species
            if (s.getCompartment() in changing or s.getCompartment() in self.assigned)
            and not (s.getHasOnlySubstanceUnits() or s.getId() in self.assigned)
        }
        """The concentrations in compartments whose size changes, with those compartments."""
        reacting = [s.getId() for s in model.species if s.getId() in self._shares]
        moving = dict.fromkeys([*reacting, *self.diluted, *changing])
        self.states = {state_name(name): name for name in moving if name not in self.assigned}
        """From the name of each state's symbol to its name in the SBML."""
        self.value = Memo(self._value)
        """What a name stands for over time. One that the SBML does not know is a constant."""
        self.stated = Memo(self._stated)
        """The file's own starting value of a name, in the others' starting values."""
        self._rate = Memo(self._derive_rate)

    def _add_reaction(self, reaction: libsbml.Reaction, renamed: Mapping[str, str]) -> None:
        law = reaction.getKineticLaw()
        for local in map(law.getParameter, range(law.getNumParameters())):
            name = f"{reaction.getId()}.{local.getId()}"
            self._locals[name] = renamed.get(name, name)
            self.elements[self._locals[name]] = local
        for sign, references in ((-1, reaction.reactants), (1, reaction.products)):
            for reference in references:
                species = self.model.getSpecies(reference.getSpecies())
                if species is None:
                    raise InputError(f"the SBML has no species '{reference.getSpecies()}'")
                if reference.isSetId():
                    self.elements[reference.getId()] = reference
                if not (species.getBoundaryCondition() or species.getConstant()):
                    share = (reaction.getId(), sign, reference)
                    self._shares.setdefault(species.getId(), []).append(share)

    def is_derived(self, name: str) -> bool:
        """Whether the name follows from others at all times, so that nothing can set it."""
        element = self.elements.get(name)
        if isinstance(element, libsbml.SpeciesReference) and element.isSetStoichiometryMath():
            return True
        return name in self.assigned or isinstance(element, libsbml.Reaction)

    def holds_amount(self, name: str) -> bool:
        """Whether the state is an amount, though its name means a concentration."""
        return name in self.diluted and name not in self.driven

    @cached_property
    def rates(self) -> dict[str, ca.SX]:
        return {state: self._rate(name) for state, name in self.states.items()}

    def formula(self, node: libsbml.ASTNode, reaction: str = "") -> ca.SX:
        """Some mathematics of the model, or of one reaction, whose local parameters come first."""

        def meaning(name: str) -> ca.SX:
            name = self._locals.get(f"{reaction}.{name}", name)
            if name not in self.elements:
                raise InputError(f"the SBML uses '{name}', but does not define it")
            return self.value(name)

        return translate(node, meaning, self._rate_of, self.model)

    def jump(self, values: Mapping[str, ca.SX], keep_amounts: bool) -> dict[str, ca.SX]:
        """The states' new values when these names get these values, all at once.

        When a compartment's size jumps, an SBML event keeps the amounts in it, and a PEtab
        condition the concentrations.
        """
        states = {state_name(name): value for name, value in values.items()}
        for name, compartment in self.diluted.items():
            size, concentration = self.value(compartment), values.get(name, self.value(name))
            resized = any(state in states for state in names_in([size]))
            if name not in values and not resized:
                continue
            (new_size,) = substitute([size], lambda n: states.get(n, symbol_of(n)))
            if self.holds_amount(name):
                states[state_name(name)] = concentration * (size if keep_amounts else new_size)
            elif keep_amounts and resized:
                states[state_name(name)] = concentration * size / new_size
        return states

    def _value(self, name: str) -> ca.SX:
        element = self.elements.get(name)
        if name in self.assigned:
            return self.formula(self.assigned[name])
        if isinstance(element, libsbml.Reaction):
            return self.formula(element.getKineticLaw().getMath(), name)
        if isinstance(element, libsbml.SpeciesReference) and element.isSetStoichiometryMath():
            return self._stoichiometry(element)
        if self.holds_amount(name):
            return symbol(state_name(name)) / self.value(self.diluted[name])
        return symbol_of(state_name(name) if state_name(name) in self.states else name)

    def _stated(self, name: str) -> ca.SX:
        element = self.elements.get(name)
        if name in self.starts:
            return self.formula(self.starts[name])
        if isinstance(element, libsbml.Compartment):
            return ca.SX(element.getSize() if element.isSetSize() else 1.0)
        if isinstance(element, libsbml.SpeciesReference):
            return _stated_stoichiometry(element)
        if isinstance(element, libsbml.Parameter) and element.isSetValue():
            return ca.SX(element.getValue())
        if isinstance(element, libsbml.Species):
            size, amount = self.value(element.getCompartment()), element.getHasOnlySubstanceUnits()
            if element.isSetInitialAmount():
                return ca.SX(element.getInitialAmount()) / (1 if amount else size)
            if element.isSetInitialConcentration():
                return ca.SX(element.getInitialConcentration()) * (size if amount else 1)
        raise InputError(f"'{name}' has no value, either in the SBML or among the parameters")

    def _derive_rate(self, name: str) -> ca.SX:
        if name in self.driven:
            return self.formula(self.driven[name])
        rate = ca.SX(0)
        if name not in self._shares:
            return rate
        for reaction, sign, reference in self._shares[name]:
            rate += sign * self._stoichiometry(reference) * self.value(reaction)
        species = self.elements[name]
        if factor := species.getConversionFactor() or self.model.getConversionFactor():
            rate *= self.value(factor)
        if species.getHasOnlySubstanceUnits() or self.holds_amount(name):
            return rate
        return rate / self.value(species.getCompartment())

    def _rate_of(self, formula: ca.SX) -> ca.SX:
        states = [name for name in names_in([formula]) if name in self.states]
        speeds = [self._rate(self.states[state]) for state in states]
        moving = ca.vertcat(TIME, *map(symbol, states))
        return ca.densify(ca.jtimes(formula, moving, ca.vertcat(ca.SX(1), *speeds)))

    def _stoichiometry(self, reference: libsbml.SpeciesReference) -> ca.SX:
        if reference.isSetStoichiometryMath() and reference.getStoichiometryMath().isSetMath():
            return self.formula(reference.getStoichiometryMath().getMath())
        if reference.isSetId():
            return self.value(reference.getId())
        return _stated_stoichiometry(reference)


def _refuse_repeats(names: list[str], what: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"the SBML {what} '{name}' more than once")


def _stated_stoichiometry(reference: libsbml.SpeciesReference) -> ca.SX:
    """libsbml keeps a rational one of Level 1 or 2 as a numerator and a denominator."""
    if reference.getLevel() > 2 and not reference.isSetStoichiometry():
        return ca.SX(1)
    return ca.SX(reference.getStoichiometry() / reference.getDenominator())
