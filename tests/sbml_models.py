"""A small SBML model that tests change, alone or in a PEtab problem."""

import libsbml
import numpy as np
import yaml

from identiflow import load_problem

TIMES = np.array([1.0, 2.0])
PARAMETERS = "parameterId parameterScale lowerBound upperBound nominalValue estimate"


def put(element, formula):
    element.setMath(libsbml.parseL3Formula(formula))


def named(element, name, **attributes):
    element.setId(name)
    for key, value in attributes.items():
        getattr(element, f"set{key}")(value)
    return element


class Decay:
    """A starts at 3 and decays at the rate k = 9 in a cell of size 2, until a test changes that."""

    def __init__(self, folder, level=(3, 1)):
        self.folder, self.document = folder, libsbml.SBMLDocument(*level)
        self.model = model = named(self.document.createModel(), "decaying")
        self.cell = named(model.createCompartment(), "cell", Size=2.0, Constant=False)
        self.species = self.add_species("A", 3.0)
        self.parameter("k", 9.0)
        self.reaction = self.add_reaction("decay", "cell * k * A", self.species)
        self.reactant, self.law = self.reaction.getReactant(0), self.reaction.getKineticLaw()

    def add_species(self, name, concentration):
        flags = {"BoundaryCondition": False, "Constant": False, "HasOnlySubstanceUnits": False}
        species = named(self.model.createSpecies(), name, Compartment="cell", **flags)
        species.setInitialConcentration(concentration)
        return species

    def add_reaction(self, name, law, reactant, product=None):
        reaction = named(self.model.createReaction(), name, Reversible=False, Fast=False)
        reaction.addReactant(reactant, 1.0)
        if product:
            reaction.addProduct(product, 1.0)
        put(reaction.createKineticLaw(), law)
        return reaction

    def parameter(self, name, value):
        named(self.model.createParameter(), name, Value=value, Constant=False)

    def rule(self, kind, variable, formula):
        rule = getattr(self.model, f"create{kind}Rule")()
        rule.setVariable(variable)
        put(rule, formula)

    def initial_assignment(self, name, formula):
        assignment = self.model.createInitialAssignment()
        assignment.setSymbol(name)
        put(assignment, formula)

    def event(self, when, delay=None, priority=None, at_trigger=True, persistent=True, **values):
        event = self.model.createEvent()
        event.setUseValuesFromTriggerTime(at_trigger)
        trigger = event.createTrigger()
        trigger.setInitialValue(False)
        trigger.setPersistent(persistent)
        put(trigger, when)
        if delay:
            put(event.createDelay(), delay)
        if priority:
            put(event.createPriority(), priority)
        for name, formula in values.items():
            assignment = event.createEventAssignment()
            assignment.setVariable(name)
            put(assignment, formula)

    def write_model(self, name="model.xml"):
        libsbml.writeSBMLToFile(self.document, str(self.folder / name))
        return str(self.folder / name)

    def load(self, study):
        (self.folder / "config.yaml").write_text(yaml.safe_dump({"studies": {"s": study}}))
        return load_problem(self.folder / "config.yaml", "s")


class Version1(Decay):
    """With k = 0.5, and A measured at TIMES. In a table, a space is a tab and ~ an empty cell."""

    def __init__(self, folder, level=(3, 1)):
        super().__init__(folder, level)
        self.top = {}
        self.tables = {
            "parameter": [PARAMETERS, "k log10 0.01 100 0.5 1"],
            "condition": ["conditionId", "c"],
            "observable": ["observableId observableFormula noiseFormula", "y A 1"],
            "measurement": ["observableId simulationConditionId time measurement"],
        }
        self.tables["measurement"] += [f"y c {time} 1" for time in TIMES]

    def add_columns(self, kind, head, cells):
        """Gives every row of a table the same further cells."""
        first, *rows = self.tables[kind]
        self.tables[kind] = [f"{first} {head}", *(f"{row} {cells}" for row in rows)]

    def index(self):
        files = {f"{kind}_files": [f"{kind}.tsv"] for kind in self.tables if kind != "parameter"}
        problems = [files | {"sbml_files": ["model.xml"]}]
        return {"format_version": 1, "parameter_file": "parameter.tsv", "problems": problems}

    def write(self):
        self.write_model()
        for kind, lines in self.tables.items():
            text = "\n".join(lines).replace(" ", "\t").replace("~", "")
            (self.folder / f"{kind}.tsv").write_text(text + "\n", encoding="utf-8")
        (self.folder / "problem.yaml").write_text(yaml.safe_dump(self.index() | self.top))
        return self.folder / "problem.yaml"

    def study(self, **settings):
        return {"petab": str(self.write()), **settings}

    def problem(self, **settings):
        return self.load(self.study(**settings))


class Version2(Version1):
    def __init__(self, folder):
        super().__init__(folder)
        del self.tables["condition"]
        self.tables["parameter"] = [
            "parameterId lowerBound upperBound nominalValue estimate",
            "k 0.01 100 0.5 true",
        ]
        self.tables["measurement"] = ["observableId experimentId time measurement"]
        self.tables["measurement"] += [f"y ~ {time} 1" for time in TIMES]

    def experiment(self, conditions, periods, times):
        self.tables["condition"] = ["conditionId targetId targetValue", *conditions]
        self.tables["experiment"] = ["experimentId time conditionId", *(f"e {p}" for p in periods)]
        self.tables["measurement"][1:] = [f"y e {time} 1" for time in times]

    def index(self):
        files = {f"{kind}_files": [f"{kind}.tsv"] for kind in self.tables}
        models = {"m": {"location": "model.xml", "language": "sbml"}}
        return {"format_version": "2.0.0", "model_files": models} | files
