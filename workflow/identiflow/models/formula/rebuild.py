"""Makes a model of `type: formula` anew, for other outputs, points and conditions."""

from dataclasses import replace
from typing import Any

import casadi as ca
import numpy as np

from identiflow.errors import InputError
from identiflow.models.formula.model import FormulaModel
from identiflow.models.formula.program import Program
from identiflow.models.formula.settings import FormulaCondition, FormulaStudySettings
from identiflow.models.formula.study import formulas
from identiflow.problem.columns import UNCONDITIONED
from identiflow.problem.experiment import Experiment
from identiflow.problem.rebuild import Condition, Outputs, Rebuilder, unobserved
from identiflow.problem.study import Study


class FormulaRebuilder(Rebuilder):
    def __init__(self, study: Study, settings: FormulaStudySettings) -> None:
        super().__init__(study)
        self._settings = settings
        self._covariates = list(settings.data.covariates) if settings.data else []

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        problem, written = self.study.problems[curve], self._formulas(outputs, condition)
        alike = min(problem.experiments, key=lambda e: e.name != condition.like).model
        assert isinstance(alike, FormulaModel)
        used = {symbol.name() for formula in written for symbol in ca.symvar(formula)}
        levels = np.hstack([variables for _, variables in alike.outputs])[1:]
        for name, row in zip(self._covariates, levels, strict=True):
            if name in used and np.ptp(row):
                raise InputError(
                    f"the covariate {name} varies in the data; give it one value under the "
                    "`parameters` of a condition"
                )
        taken = tuple(name for name in self._settings.parameters if name in used)
        inputs = [*taken, self._settings.model.variable, *self._covariates]
        free = [name for name in taken if name in problem.names]
        parts = tuple(
            (Program.of(formula, inputs, free), np.vstack([at, levels[:, :1].repeat(len(at), 1)]))
            for formula, (_, at) in zip(written, outputs, strict=True)
        )
        return unobserved(replace(alike, parameters=taken, outputs=parts), outputs)

    def _formulas(self, outputs: Outputs, condition: Condition) -> list[ca.SX]:
        settings, model = self._settings, self._settings.model
        condition.check(list(settings.conditions) or [UNCONDITIONED])
        name = condition.like or "(new)"
        base = settings.conditions.get(name, FormulaCondition()).parameters
        own = FormulaCondition(parameters=base | condition.read(FormulaCondition).parameters)
        names = {text: text if text in model.outputs else f"'{text}'" for text, _ in outputs}
        asked = {name: text for text, name in names.items()} | model.outputs
        changed = {"model": model.model_copy(update={"outputs": asked}), "conditions": {name: own}}
        known = [*self._covariates, *settings.parameters]
        found = formulas(settings.model_copy(update=changed), name, known)
        return [found[names[text]] for text, _ in outputs]

    def proposals(self, curve: str) -> dict[str, dict[str, Any]]:
        conditions, outputs, _ = zip(*self.measured(curve), strict=True)
        found: dict[str, dict[str, Any]] = {}
        for name in self._settings.model.outputs:
            if name not in outputs:
                found[f"measuring {name} too"] = {"outputs": [name]}
        for name in self._settings.conditions:
            if name not in conditions:
                found[f"an experiment under {name}"] = {"condition": name}
        return found
