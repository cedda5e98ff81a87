"""Why a job failed, from Snakemake's event and the job's own log."""

import re
from dataclasses import dataclass
from pathlib import Path

from identiflow.engine import files

_STATES = {
    "TIMEOUT": "a job ran out of time; raise `runtime` under `resources`, or pack fewer tasks",
    "OUT_OF_MEMORY": "a job ran out of memory; raise `mem_mb` under `resources`",
    "CANCELLED": "a job was cancelled",
    "NODE_FAIL": "a job's node failed",
}


@dataclass(frozen=True)
class Failure:
    study: str
    cause: str
    log: Path | None
    curable: bool
    """Whether more time, more memory or another node may help."""

    @classmethod
    def of(cls, logs: list[Path], message: str) -> "Failure":
        """`logs` are the job's own and then SLURM's, and `message` is the executor's."""
        study, written = logs[0].relative_to(files.RESULTS).parts[0], [*filter(_last_line, logs)]
        own = _last_line(logs[0])
        if own.startswith(files.FAULT):
            return cls(study, own.removeprefix(files.FAULT), logs[0], curable=False)
        try:
            files.check_room(files.RESULTS)  # on a full disk, not even the log can be written
        except OSError as error:
            return cls(study, str(error), None, curable=False)
        if refusal := re.search(r"error message was '(.*?)'\.\n", message, re.DOTALL):
            return cls(study, f"SLURM refused a job: {' '.join(refusal[1].split())}", None, True)
        if "status is" not in message and message:
            return cls(study, " ".join(message.partition("For further")[0].split()), None, True)
        stated = next((text for state, text in _STATES.items() if f"'{state}" in message), "")
        cause = stated or own or "a job was killed, as the system does for want of memory"
        return cls(study, cause, written[0] if written else logs[0], curable=True)


def _last_line(log: Path) -> str:
    text = log.read_text(errors="replace") if log.is_file() else ""
    return text.strip().rpartition("\n")[2]
