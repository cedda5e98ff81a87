"""What a task can see: its plan, the study, and the datasets that came before."""

from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from identiflow import catalogue
from identiflow.engine.plan import StudyPlan
from identiflow.engine.reuse import Reusable

if TYPE_CHECKING:
    from xarray import Dataset

    from identiflow.engine.step import Layout, Step
    from identiflow.engine.store import Store
    from identiflow.problem.problem import Problem
    from identiflow.problem.study import Study

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(
    function: Callable[Concatenate["Context", Arguments], Result],
) -> Callable[Concatenate["Context", Arguments], Result]:
    """Keeps a function's latest result, which the next tasks of a job mostly want again."""

    @wraps(function)
    def recall(context: "Context", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if context.memory.get(function, (None,))[0] != (args, kwargs):
            context.memory[function] = ((args, kwargs), function(context, *args, **kwargs))
        result: Result = context.memory[function][1]
        return result

    return recall


class Context:
    def __init__(self, plans: StudyPlan, stage: str, study: "Study", store: "Store") -> None:
        self.plans, self.plan, self.study, self.store = plans, plans.stages[stage], study, store
        self.curves = list(study.problems)
        self.memory: dict[Hashable, Any] = {}

    @cached_property
    def steps(self) -> "dict[str, Step]":
        return catalogue.analyses(self.plans.kind)[self.plan.stage].steps

    @cached_property
    def reusable(self) -> Reusable:
        return Reusable(self.store.path, self.plan, self.plans.curves)

    @remembered
    def layout(self, step: str) -> "Layout":
        return self.steps[step].layout(self)

    def problem(self, curve: int) -> "Problem":
        return self.study.problems[self.curves[curve]]

    @remembered
    def settings(self, kind: Callable[..., Result], stage: str | None = None) -> Result:
        """The section of the config for this stage, or for an earlier one, as its class."""
        return kind(**self.plans.stages[stage or self.plan.stage].settings)

    def ran(self, stage: str) -> bool:
        """Whether the study runs this earlier stage."""
        return stage in self.plan.upstream

    def read(self, stage: str, step: str | None = None) -> "Dataset":
        """An earlier stage's dataset, or that of an earlier step of this stage."""
        assert self.ran(stage) or stage == self.plan.stage, f"add {stage} to the analysis' `reads`"
        if step and stage != self.plan.stage:
            reused = catalogue.analyses(self.plans.kind)[stage].each_curve
            assert not reused, "a reused curve has no records in a stage's earlier steps"
        plan = self.plans.stages[stage]
        dataset: Dataset = self.store.read(plan, step or plan.last_step)
        return dataset

    def row(self, curve: int, stage: str, step: str | None = None) -> "Dataset":
        """One curve's part of such a dataset."""
        if self.memory.get((stage, step), (None,))[0] != curve:
            self.memory[stage, step] = curve, self.read(stage, step).isel(curve=curve)
        dataset: Dataset = self.memory[stage, step][1]
        return dataset
