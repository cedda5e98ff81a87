"""Builds the study of a model of `type: python`."""

import ast
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np

from identiflow.arrays import Array
from identiflow.errors import InputError, Shortage, suggestion
from identiflow.models import failures
from identiflow.models.python.differences import Differences
from identiflow.models.python.model import PythonModel
from identiflow.models.python.runner import Runner
from identiflow.models.python.settings import PythonSettings, PythonStudySettings, locate, name_of
from identiflow.models.python.worker import UNNAMED, Function, Simulator
from identiflow.problem.declare import declare
from identiflow.problem.observations import Observed, observations
from identiflow.problem.parameters import Parameter
from identiflow.problem.study import Study
from identiflow.problem.subjects import study_of

FIRST_CALL = 3600.0
"""Seconds allowed for the call that sets the timeout of the others."""


def build(settings: PythonStudySettings, rng: np.random.Generator) -> Study:
    python, parameters = _checked(settings)
    data = settings.data
    observed = observations(
        data, [UNNAMED] if data.times is not None else None, sd_columns=settings.sd_columns
    )
    times = np.unique(np.concatenate([o.times for o in observed]))
    values = _values(parameters, observed[0])
    simulator = Simulator(
        _find(python.function),
        _find(python.sensitivities) if python.sensitivities else None,
        _names(settings),
        tuple(p.name for p in parameters if not p.fixed),
        times,
        python.timeout or FIRST_CALL,
    )
    outputs, seconds = _try_out(python, simulator, values)
    if data.times is not None:
        observed = observations(data, outputs)
    # One measured column needs no name when the function has only one output.
    alone = len(outputs) == 1 and len({o.output for o in observed}) == 1
    for o in observed:
        if not alone and o.output not in outputs:
            raise InputError(
                f"{name_of(python.function)} has no output '{o.output}'; "
                f"{suggestion(o.output, outputs)} "
                "(`signal: {output: column}` under `data` pairs them)"
            )
    runner = Runner(replace(simulator, timeout=python.timeout or max(10.0, 30 * seconds)))

    def model_for(_: str, own: Sequence[Observed]) -> PythonModel:
        picks = [(outputs[0] if alone else o.output, np.searchsorted(times, o.times)) for o in own]
        model = PythonModel(runner, tuple(picks), _differences(parameters))
        values = _values(parameters, own[0])
        if np.isnan(model.simulate(values)).any():
            raise InputError(
                f"{name_of(python.function)} returned NaN or infinity at the parameters' values"
            )
        model = model.calibrated(values)
        failures.take()
        return model

    description = f"The function {name_of(python.function)}"
    return study_of(settings, parameters, observed, model_for, description, rng)


def outline(settings: PythonStudySettings, rng: np.random.Generator) -> Study:
    """A study with the same parameters as `build` gives, for which no code of the user's is run."""
    _, parameters = _checked(settings)
    simulated = settings.data.times is not None
    observed = observations(
        settings.data,
        settings.noise_outputs or [UNNAMED] if simulated else None,
        sd_columns=settings.sd_columns,
    )

    def model_for(_: str, own: Sequence[Observed]) -> _Blank:
        return _Blank(_names(settings), sum(len(o.times) for o in own))

    return study_of(settings, parameters, observed, model_for, "An outline", rng)


def _names(settings: PythonStudySettings) -> tuple[str, ...]:
    """The function is given the covariates along with the parameters."""
    return (*settings.parameters, *settings.data.covariates)


def _values(parameters: Sequence[Parameter], observed: Observed) -> Array:
    covariates = () if observed.covariates is None else observed.covariates[0]
    return np.array([*(p.value for p in parameters), *covariates])


@dataclass(frozen=True)
class _Blank:
    parameters: tuple[str, ...]
    count: int
    accuracy: float = 1.0

    def sharpened(self) -> "_Blank":
        return self

    def simulate(self, values: Array) -> Array:
        return np.ones((*values.shape[:-1], self.count))

    def sensitivities(self, values: Array) -> tuple[Array, Array]:
        return np.ones(self.count), np.zeros((self.count, len(values)))


def _checked(settings: PythonStudySettings) -> tuple[PythonSettings, list[Parameter]]:
    python = settings.model
    for function in filter(None, (python.function, python.sensitivities)):
        _find(function)
    parameters = [declare(name, given) for name, given in settings.parameters.items()]
    if all(p.fixed for p in parameters):
        raise InputError(
            "list the function's parameters under `parameters`, at least one not fixed"
        )
    return python, parameters


def _find(function: str | Callable[..., Any]) -> Function:
    """The file and name, once the file's text shows that it may define that name."""
    if callable(function):
        try:
            return bytes(cloudpickle.dumps(function))
        except Exception as error:
            raise InputError(f"{name_of(function)} cannot be sent to a worker: {error}") from None
    path, name = locate(function)
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes(), str(path))))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None
    defined = [node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    bound = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    bound |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    if not {name, "*"} & {*defined, *bound}:
        hint = f"; {suggestion(name, defined)}" if defined else ""
        raise InputError(f"{path} has no function '{name}'{hint}")
    return path, name


def _try_out(
    python: PythonSettings, simulator: Simulator, values: Array
) -> tuple[list[str], float]:
    """The names of the outputs, and the seconds that a fresh worker takes to give them."""
    runner, began = Runner(simulator), time.monotonic()
    outputs: list[str] = []
    for sensitive, function in enumerate(filter(None, (python.function, python.sensitivities))):
        (answer,) = runner.call(values[None], bool(sensitive))
        if isinstance(answer, str):
            lacking = answer.startswith(("crashed", "raised MemoryError", "took longer"))
            fault = Shortage if lacking else InputError
            raise fault(f"{name_of(function)}, called at the parameters' values, {answer}")
        outputs = outputs or list(answer)
    return outputs, time.monotonic() - began


def _differences(parameters: Sequence[Parameter]) -> Differences:
    free = [p for p in parameters if not p.fixed]
    lower, upper = np.array([p.extremes for p in free]).T
    # A value on a linear scale may pass through 0, where its own size says nothing.
    least = [
        0.0 if p.scale == "log" else abs(p.value) or min(1.0, (p.upper - p.lower) / 10)
        for p in free
    ]
    return Differences(
        np.flatnonzero([not p.fixed for p in parameters]), lower, upper, np.array(least)
    )
