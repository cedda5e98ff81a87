"""Makes a model of `type: ode` anew, for other outputs, times and conditions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from identiflow.errors import InputError
from identiflow.models.ode.equations import Equations, read_equations
from identiflow.models.ode.settings import ConditionSettings, DoseSettings, OdeStudySettings
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.rebuild import Condition, Outputs, Rebuilder, unobserved
from identiflow.problem.study import Study

if TYPE_CHECKING:
    from identiflow.models.sbml.settings import SbmlStudySettings

DOSE_FACTORS = {"a fifth of the dose": 0.2, "five times the dose": 5}
"""Other doses that are proposed. They matter where a process saturates."""


class OdeRebuilder(Rebuilder):
    def __init__(self, study: Study, settings: "OdeStudySettings | SbmlStudySettings") -> None:
        super().__init__(study)
        self.settings, self.origin = settings, settings.model.start
        self.covariates = list(settings.data.covariates) if settings.data else []
        self._read: dict[str, Equations] = {}

    def equations(
        self, outputs: Mapping[str, str], conditions: Mapping[str, ConditionSettings]
    ) -> Mapping[str, Equations]:
        """Those of each condition, with these outputs."""
        assert isinstance(self.settings, OdeStudySettings)
        ode = self.settings.model.model_copy(update={"outputs": outputs})
        return read_equations(ode, conditions, self.settings.parameters, self.covariates)

    def states(self) -> list[str]:
        assert isinstance(self.settings, OdeStudySettings)
        return list(self.settings.model.equations)

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        written = self.settings.model.outputs
        names = {text: text if text in written else f"'{text}'" for text, _ in outputs}
        if (key := repr((names, condition))) not in self._read:
            asked = {name: text for text, name in names.items()}
            name, conditions = self._conditions(condition)
            self._read[key] = self.equations(asked | written, conditions)[name]
        read = self._read[key]
        system = read.system_for(curve, self.study.time_unit)
        if (first := min(times.min() for _, times in outputs)) < self.origin:
            raise InputError(f"time {first:g} comes before the model starts, at {self.origin:g}")
        formulas = [(read.outputs[names[text]], times) for text, times in outputs]
        model = system.model(formulas, self.study.problems[curve].names)
        return self.check(curve, unobserved(model, outputs))

    def _conditions(self, condition: Condition) -> tuple[str, dict[str, ConditionSettings]]:
        """The condition's name, and the study's conditions with it among them."""
        conditions = self.settings.conditions
        condition.check(list(conditions) or [UNCONDITIONED])
        name = condition.like or ("(new)" if conditions else UNCONDITIONED)
        if not condition.changes and (name in conditions or not conditions):
            return name, conditions
        base, changes = conditions.get(name, ConditionSettings()), condition.read(ConditionSettings)
        merged = {
            key: getattr(base, key) | value if isinstance(value, dict) else value
            for key, value in changes
            if value is not None
        }
        return name, conditions | {name: base.model_copy(update=merged)}

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        measured, written = self.measured(curve), self.settings.model.outputs
        seen = {one.output for one in measured}
        seen |= {written[name].strip() for name in seen}
        hidden = [name for name in dict.fromkeys([*written, *self.states()]) if name not in seen]
        found: dict[str, dict[str, Any]] = {
            f"measuring {name} too": {"outputs": [name]} for name in hidden
        }
        for name in self.settings.conditions:
            if all(one.condition != name for one in measured):
                found[f"an experiment under {name}"] = {"condition": name}
        first = measured[0].condition
        own = self.settings.conditions.get(first)
        doses = self.settings.model.doses if own is None or own.doses is None else own.doses
        listed = [dose for dose in doses if isinstance(dose, DoseSettings)]
        for words, factor in DOSE_FACTORS.items() if listed and listed == doses else ():
            scaled = [
                dose.model_dump(exclude_unset=True) | {"amount": f"{factor}*({dose.amount})"}
                for dose in listed
            ]
            found[f"an experiment at {words}"] = {"condition": {"like": first, "doses": scaled}}
        return found
