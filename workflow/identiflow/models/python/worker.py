"""The process in which a user's functions run, so that a crash or a hang costs one call."""

import importlib.util
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from identiflow.arrays import Array
from identiflow.models.python.watch import Watch

Function = tuple[Path, str] | bytes
"""A file and a name in it, or a function of the calling program, pickled."""

UNNAMED = "y"
"""The output of a function that returns a bare array."""


@dataclass(frozen=True, eq=False)
class Simulator:
    """What the worker is told once."""

    function: Function
    derivatives: Function | None
    parameters: tuple[str, ...]
    free: tuple[str, ...]
    times: Array
    timeout: float


class _Malformed(Exception):
    """Its message continues "the function ..."."""


def serve(pipe: Connection) -> None:
    """Answers each set of values with a dict of outputs, or with a text that says what failed.

    Each answer comes with what the model has newly read.
    """
    simulator: Simulator = pipe.recv()
    given = (simulator.function, simulator.derivatives)
    watch = Watch([one[0].parent for one in given if isinstance(one, tuple)])
    try:
        function = _load(simulator.function)
        derivatives = _load(simulator.derivatives) if simulator.derivatives else function
    except BaseException as error:
        pipe.send((f"could not be loaded: {_describe(error, simulator)}", {}))
        return
    pipe.send((None, watch.news()))
    while True:
        sensitive, rows = pipe.recv()
        for row in rows:
            # If the caller has been killed, nobody else would end a call that hangs.
            signal.setitimer(signal.ITIMER_REAL, min(2 * simulator.timeout, 1e8))
            values = dict(zip(simulator.parameters, row, strict=True))
            answer: dict[str, Array] | str
            try:
                result = (derivatives if sensitive else function)(values, simulator.times.copy())
                answer = (_slopes if sensitive else _outputs)(result, simulator)
            except _Malformed as error:
                answer = str(error)
            except BaseException as error:
                answer = f"raised {_describe(error, simulator)}"
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send((answer, watch.news()))


@cache
def _module(path: Path) -> Any:
    sys.path.insert(0, str(path.parent))
    name = f"_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load(function: Function) -> Callable[[dict[str, float], Array], Any]:
    if isinstance(function, bytes):
        return pickle.loads(function)
    return getattr(_module(function[0].resolve()), function[1])


def _outputs(result: Any, simulator: Simulator) -> dict[str, Array]:
    count = len(simulator.times)
    named = dict(result.items()) if hasattr(result, "columns") else result  # a data frame
    outputs = {}
    for name, given in named.items() if isinstance(named, Mapping) else [(UNNAMED, result)]:
        values = np.asarray(given)
        if values.dtype.kind not in "fiub":
            kind = type(given).__name__ if values.dtype == object else f"{values.dtype.name} values"
            raise _Malformed(f"returned {kind}, not real numbers")
        if values.size != count or max(values.shape, default=1) != count:
            raise _Malformed(
                f"returned the shape {values.shape} for {count} times; it must return one value "
                "for each time, or a dict with such an array for each output"
            )
        outputs[str(name)] = values.astype(float).ravel()
    if not outputs:
        raise _Malformed("returned no outputs")
    return outputs


def _slopes(result: Any, simulator: Simulator) -> dict[str, Array]:
    """For each output, an array (time, free parameter)."""
    for name in simulator.free:
        if not isinstance(result, Mapping) or name not in result:
            raise _Malformed(f"returned no dict with the derivative by '{name}'")
    columns = [_outputs(result[name], simulator) for name in simulator.free]
    return {
        output: np.column_stack([column[output] for column in columns]) for output in columns[0]
    }


def _describe(error: BaseException, simulator: Simulator) -> str:
    """Its type and the user's line come before the colon, and are the same from call to call."""
    frames = traceback.extract_tb(error.__traceback__)
    own = frames[1:2]
    if not isinstance(simulator.function, bytes):
        folder = simulator.function[0].resolve().parent
        own = [frame for frame in frames if Path(frame.filename).parent == folder]
    where = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
    return f"{type(error).__name__}{where}: {str(error)[:300]}"


if __name__ == "__main__":
    np.seterr(all="ignore")
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv.pop())))
