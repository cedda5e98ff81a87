"""What a job can see: its plan, the prepared study and the datasets that came before."""

import pickle
from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from identiflow.engine import files
from identiflow.engine.plan import Plan
from identiflow.errors import InputError
from identiflow.problem.problem import Problem
from identiflow.problem.study import Study

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Stored:
    """A dataset's variables as NumPy arrays, each read when first asked for.

    It spares each job the import of xarray. A variable in a group is named `group/name`.
    """

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self._arrays: dict[str, np.ndarray] = {}
        with self._open() as file:
            self.attrs: dict[str, Any] = dict(file.__dict__)
            self.names: list[str] = list(file.variables)
        if self.attrs.get("key") != key:
            raise InputError(f"{path} was not made under the current plan; delete it and run again")

    def _open(self) -> Any:
        import netCDF4

        return netCDF4.Dataset(self.path)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            with self._open() as file:
                variable = file[name]
                variable.set_auto_mask(False)
                flags = variable.__dict__.get("dtype") == "bool"
                self._arrays[name] = np.asarray(variable[...], dtype=bool if flags else None)
        return self._arrays[name]


class Context:
    def __init__(self, plan: Plan, folder: Path, study: Study | None = None) -> None:
        self.plan = plan
        self.folder = folder
        self.memory: dict[Hashable, Any] = {}
        if study is not None:
            self.study = study

    @classmethod
    def of(cls, plan: Path) -> "Context":
        return cls(Plan.read(plan), plan.parents[1])

    @cached_property
    def study(self) -> Study:
        prepared = self.folder / files.plan_name("prepare", self.plan.upstream["prepare"])
        study: Study = pickle.loads(prepared.read_bytes())
        return study

    @cached_property
    def curves(self) -> list[str]:
        return list(self.study.problems)

    def problem(self, curve: int) -> Problem:
        return self.study.problems[self.curves[curve]]

    def settings(self, kind: Callable[..., Result]) -> Result:
        """This stage's section of the config, as its class."""
        if kind not in self.memory:
            self.memory[kind] = kind(**self.plan.settings)
        settings: Result = self.memory[kind]
        return settings

    def ran(self, stage: str) -> bool:
        """Whether the study runs this earlier stage."""
        return stage in self.plan.upstream

    def plan_of(self, stage: str) -> Plan:
        if stage == self.plan.stage:
            return self.plan
        return Plan.read(self.folder / files.plan_name(stage, self.plan.upstream[stage]))

    def read(self, stage: str, step: str | None = None) -> Stored:
        """An earlier stage's dataset, or that of one step of this stage or an earlier one."""
        if (stage, step) not in self.memory:
            plan = self.plan_of(stage)
            path = self.folder / plan.dataset(step or list(plan.steps)[-1])
            self.memory[stage, step] = Stored(path, plan.key)
        stored: Stored = self.memory[stage, step]
        return stored


def remembered(
    function: Callable[Concatenate[Context, Arguments], Result],
) -> Callable[Concatenate[Context, Arguments], Result]:
    """Keeps a function's latest result, which the next tasks of a job mostly want again."""

    @wraps(function)
    def recall(context: Context, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if context.memory.get(function, (None,))[0] != (args, kwargs):
            context.memory[function] = ((args, kwargs), function(context, *args, **kwargs))
        result: Result = context.memory[function][1]
        return result

    return recall
