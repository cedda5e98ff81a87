"""Calls a user's functions in a worker process, and replaces the worker when it is lost."""

import os
import select
import signal
import subprocess
import sys
import weakref
from contextlib import suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from identiflow.arrays import Array
from identiflow.models import opened
from identiflow.models.python import worker
from identiflow.models.python.worker import Simulator

LOADING = 120.0
"""Seconds that importing the user's file may take, unless a call may take longer."""


class _Lost(Exception):
    pass


class _Worker:
    def __init__(self, folder: Path) -> None:
        self.pipe, theirs = Pipe()
        # -B: bytecode is judged fresh by the second, so a quick edit could go unnoticed.
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-P", "-m", worker.__name__, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            process_group=0,
            cwd=folder,
            # A job may have found the library by its own path, without an installation.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        theirs.close()
        self._poll = select.poll()
        self._poll.register(self.pipe, select.POLLIN)
        self.end = weakref.finalize(self, _end, self.process, os.getpid())

    def answer(self, timeout: float) -> Any:
        if not self._poll.poll(min(1000 * timeout, 2e9)):
            raise _Lost(f"took longer than its timeout of {timeout:.3g} s")
        answer, read = self.pipe.recv()
        opened.read.update(read)
        return answer


def _end(process: "subprocess.Popen[bytes]", owner: int) -> None:
    """Ends the worker and whatever it has started."""
    if os.getpid() == owner:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Runner:
    """Starts its worker on first use, in each process that unpickles it."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self._folder = Path.cwd()  # the model's paths start here; a pickle must not keep it
        self._workers: dict[int, _Worker] = {}

    def __reduce__(self) -> tuple[type["Runner"], tuple[Simulator]]:
        return Runner, (self.simulator,)

    def call(self, rows: Array, sensitive: bool = False) -> list[dict[str, Array] | str]:
        """For each row of values, the outputs or their derivatives, or else what went wrong."""
        answers: list[dict[str, Array] | str] = []
        while len(answers) < len(rows):
            # Taken out while in use, so that an interrupted call leaves no stale answers behind.
            current = self._workers.pop(os.getpid(), None)
            try:
                current = current or self._start()
                batch = rows[len(answers) :][:256].tolist()
                current.pipe.send((sensitive, batch))
                for _ in batch:
                    answers.append(current.answer(self.simulator.timeout))
                self._workers[os.getpid()] = current
            except (_Lost, EOFError, ConnectionError) as error:
                reason = str(error) if isinstance(error, _Lost) else "crashed Python"
                if current is None:
                    return answers + [reason] * (len(rows) - len(answers))
                current.end()
                answers.append(reason)
        return answers

    def _start(self) -> _Worker:
        started = _Worker(self._folder)
        started.pipe.send(self.simulator)
        if failure := started.answer(max(LOADING, self.simulator.timeout)):
            raise _Lost(failure)
        return started
