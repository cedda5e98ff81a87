"""Makes a model of `type: python` anew, for other outputs and times, or with some values set."""

import timeit
from dataclasses import replace

import numpy as np
from pydantic import Field

from identiflow.arrays import Array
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
SLOW = 0.01
"""In seconds for each call. The quick advice makes a few thousand."""


class PythonCondition(Settings):
    parameters: dict[str, Number] = Field(default_factory=dict)


class PythonRebuilder(Rebuilder):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        # Many functions start from the first time that they are given.
        each = (one.times for curve in study.problems for one in self.measured(curve))
        self.origin = min(float(times.min()) for times in each)
        self._runners: list[Runner] = []

    def is_slow(self) -> bool:
        problem = next(iter(self.study.problems.values()))
        own, start = problem.each(problem.start)[0]
        calls = (timeit.timeit(lambda: own.outputs(start), number=1) for _ in range(3))
        return all(seconds > SLOW for seconds in calls)

    def _runner(self, present: Runner, wanted: Array) -> Runner:
        """One with these times and the present ones. Each has a process to start, so it is kept."""
        times = np.union1d(present.simulator.times, wanted)
        for runner in (present, *self._runners):
            if np.array_equal(runner.simulator.times, times):
                return runner
        self._runners = [*self._runners[-2:], Runner(replace(present.simulator, times=times))]
        return self._runners[-1]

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
        runner = self._runner(model.runner, np.concatenate([at for _, at in outputs]))
        times = runner.simulator.times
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
        asked = [(returned.get(name, name), at) for name, at in outputs]

        def picked(names: Outputs) -> PythonModel:
            picks = tuple((name, np.searchsorted(times, at)) for name, at in names)
            return replace(model, runner=runner, picks=picks)

        if all(name in answer for name, _ in asked):
            return unobserved(picked(asked), outputs, values)
        from identiflow.models.python.formulas import Formula, InFormulas

        formulas = [Formula.of(text, at, model.parameters, answer) for text, at in asked]
        used = picked([(name, one.times) for one in formulas for name in one.uses])
        return unobserved(InFormulas(used, formulas), outputs, values)
