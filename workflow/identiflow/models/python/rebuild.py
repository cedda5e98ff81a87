"""Makes a model of `type: python` anew, for other outputs and times, or with some values set."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from identiflow.config.base import Number, Settings
from identiflow.errors import InputError, suggestion
from identiflow.models.python.model import PythonModel
from identiflow.models.python.runner import Runner
from identiflow.problem.experiment import Experiment
from identiflow.problem.rebuild import Condition, Outputs, Rebuilder, unobserved
from identiflow.problem.study import Study

SAME_CURVE = 0.01
"""Further times may change the function's values at the data's by this share of the largest, as
a loose solver's choice of steps does."""


class PythonCondition(Settings):
    parameters: dict[str, Number] = Field(default_factory=dict)


class PythonRebuilder(Rebuilder):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        # Many functions start from the first time that they are given.
        each = (one.times for curve in study.problems for one in self.measured(curve))
        self.origin = min(float(times.min()) for times in each)

    def predicted(self, curve: str, outputs: Outputs, condition: Condition) -> Experiment:
        problem = self.study.problems[curve]
        condition.check([experiment.name for experiment in problem.experiments])
        own, start = problem.each(problem.start)[0]
        model, values = own.model, condition.read(PythonCondition).parameters
        assert isinstance(model, PythonModel)
        for name in values.keys() - model.parameters:
            hint = suggestion(name, list(model.parameters))
            raise InputError(f"the function takes no parameter '{name}'; {hint}")
        simulator = model.runner.simulator
        times = np.unique(np.concatenate([simulator.times, *(at for _, at in outputs)]))
        runner = Runner(replace(simulator, times=times))
        (answer,) = runner.call(start[None, : len(model.parameters)])
        if isinstance(answer, str):
            raise InputError(f"given further times, the function {answer}")
        places = np.searchsorted(times, simulator.times)
        before = own.outputs(start)
        after = np.concatenate([answer[name][places[at]] for name, at in model.picks])
        if np.abs(after - before).max() > SAME_CURVE * np.abs(before).max():
            raise InputError(
                "further times change the function's values at the data's, so it cannot predict "
                "them; if it starts from its first time, ask for none earlier than the data's"
            )
        returned = {s.name: name for s, (name, _) in zip(own.series, model.picks, strict=True)}
        picks = tuple((returned.get(n, n), np.searchsorted(times, at)) for n, at in outputs)
        for name, _ in picks:
            if name not in answer:
                raise InputError(
                    f"the function returns no '{name}', and a Python model takes no formulas; "
                    + suggestion(name, list(answer))
                )
        return unobserved(replace(model, runner=runner, picks=picks), outputs, values)
