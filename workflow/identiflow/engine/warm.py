"""On one machine, a job is forked from a warm process, which has the libraries loaded already.

Loading them takes longer than most jobs' work. The process that Snakemake starts only hands over
its arguments and its log, and waits for the status. If either of the two is killed, both end.
"""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from socketserver import BaseRequestHandler, ForkingMixIn, UnixStreamServer

from identiflow.engine.claim import end_after
from identiflow.engine.schedule import StudySchedule

ADDRESS = "IDENTIFLOW_WARM"
"""The environment variable that names the warm process's socket."""
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
FEWEST_JOBS = 3
"""With fewer, warming costs more than it saves."""
LONGEST_REQUEST = 65536


def suits(study: StudySchedule) -> bool:
    """The warm process has this Python, and a BLAS whose threads were fixed when it was loaded."""
    threads = {asked["threads"] for asked in study.resources.values()}
    return not study.environment and threads == {1} and study.jobs >= FEWEST_JOBS


@contextmanager
def warming(script: Path) -> Iterator[None]:
    """Runs the warm process. Jobs that come before it is ready wait at its socket."""
    with tempfile.TemporaryDirectory() as folder:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address := f"{folder}/jobs")
            listener.listen(socket.SOMAXCONN)
            command, variables = [sys.executable, str(script)], os.environ | ONE_THREAD
            process = subprocess.Popen(command, stdin=listener.fileno(), env=variables)
        os.environ[ADDRESS] = address
        try:
            yield
        finally:
            del os.environ[ADDRESS]
            process.terminate()
            process.wait()


def hand_over(arguments: Sequence[str]) -> None:
    """Has the job done, and ends as that does. It returns if no warm process takes the job."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS])
            socket.send_fds(connection, [json.dumps(arguments).encode()], [sys.stderr.fileno()])
            if not connection.recv(1):
                return
        except (KeyError, OSError):
            return
        if not (status := connection.makefile().read()):
            signal.raise_signal(signal.SIGKILL)
        sys.exit(json.loads(status))


def serve(warm_up: Callable[[], None], job: Callable[..., None]) -> None:
    """The warm process. Its standard input is the listening socket."""
    parent = os.getppid()

    class Job(BaseRequestHandler):
        def handle(self) -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            arguments, (log,), _, _ = socket.recv_fds(self.request, LONGEST_REQUEST, 1)
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log, stream.fileno())
            self.request.sendall(b"+")
            end_after(lambda: self.request.recv(1))
            status = None
            try:
                job(*json.loads(arguments))
            except SystemExit as stop:
                status = stop.code
            gc.collect()  # ends any worker of a Python model, as no exit handler will run
            sys.stdout.flush()
            self.request.sendall(json.dumps(status).encode())

    class Server(ForkingMixIn, UnixStreamServer):
        max_children = sys.maxsize  # Snakemake counts the jobs

        def service_actions(self) -> None:
            super().service_actions()
            if os.getppid() != parent:
                sys.exit()

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Server("", Job, bind_and_activate=False) as server:
        server.socket = socket.socket(fileno=sys.stdin.fileno())
        warm_up()
        gc.freeze()
        server.serve_forever()
