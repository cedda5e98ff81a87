"""Makes a model of `type: sbml` anew, for other outputs, times and conditions."""

from collections.abc import Mapping

from identiflow.models.ode.equations import Equations
from identiflow.models.ode.rebuild import OdeRebuilder
from identiflow.models.ode.settings import ConditionSettings
from identiflow.models.sbml.equations import read_equations
from identiflow.models.sbml.settings import SbmlStudySettings
from identiflow.models.sbml.study import network_of
from identiflow.problem.study import Study


class SbmlRebuilder(OdeRebuilder):
    def __init__(self, study: Study, settings: SbmlStudySettings) -> None:
        super().__init__(study, settings)
        self._model, self._network = settings.model, network_of(settings)
        first = next(iter(study.problems.values()))
        self._symbols = [*(p.name for p in first.parameters), *self.covariates]

    def equations(
        self, outputs: Mapping[str, str], conditions: Mapping[str, ConditionSettings]
    ) -> Mapping[str, Equations]:
        model = self._model.model_copy(update={"outputs": outputs})
        return read_equations(self._network, model, conditions, self._symbols).equations

    def states(self) -> list[str]:
        return list(self._network.states.values())
