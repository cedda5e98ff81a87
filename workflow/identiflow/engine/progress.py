"""Shows how far each running step has come, and how long it may still take."""

import shutil
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TextIO

from identiflow.engine.journal import Journal

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_LINES = 15.0
"""In a log, where a line cannot be overwritten."""
LONG_STEP = 5.0
"""A log does not mention a step that takes fewer seconds than this."""


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@dataclass
class Count:
    total: int
    done: int = 0
    began: float = field(default_factory=lambda: time.monotonic())

    def time_left(self) -> str:
        spent = time.monotonic() - self.began
        if not self.done:
            return f"{duration(spent)} so far"
        return f"about {duration(spent * (self.total - self.done) / self.done)} left"


class Progress:
    """A `live` line overwrites itself, as suits a terminal or a notebook."""

    def __init__(self, journals: Mapping[str, Journal], stream: TextIO | None, live: bool) -> None:
        self.journals, self.stream, self.live = dict(journals), stream, live
        self.jobs = ""
        """How far the whole run has come. It stands before the steps in a live line."""
        self._steps: dict[tuple[str, str], Count] = {}
        self._shown, self._due, self._said = "", 0.0, set[str]()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._stopped.set()
        self._thread.join()
        self._overwrite("")

    def say(self, line: str) -> None:
        """A line that stays. It is never said twice."""
        if line not in self._said:
            self._said.add(line)
            self._overwrite("")
            print(line, file=self.stream, flush=True)

    def forget(self, study: str) -> None:
        """For a study that has failed, whose steps will not end."""
        self._steps = {key: count for key, count in self._steps.items() if key[0] != study}

    def _watch(self) -> None:
        while not self._stopped.wait(SECONDS_BETWEEN_LOOKS):
            self._look()
        self._look()

    def _look(self) -> None:
        latest = []
        for study, journal in self.journals.items():
            for entry in journal.unread():
                if "note" in entry:
                    self.say(entry["note"])
                if "done" in entry:
                    latest = [key := (study, entry["step"])]
                    count = self._steps.setdefault(key, Count(entry["total"]))
                    # Tasks that an earlier run had done say nothing of the pace.
                    count.total -= entry.get("kept", 0)
                    count.done += entry["done"]
        now, lines = time.monotonic(), []
        for key, count in list(self._steps.items()):
            line = f"{key[0]}: {key[1]}, {count.done:,} of {count.total:,} tasks"
            if count.done < count.total and (self.live or now > count.began + LONG_STEP):
                lines.append(f"{line}, {count.time_left()}")
            elif self.live and key in latest:
                lines.append(line)
        if self.live:
            self._overwrite(" | ".join(filter(None, [self.jobs, *lines])) or self._shown)
        elif lines and now > self._due:
            self._due = now + SECONDS_BETWEEN_LINES
            self.say("\n".join(lines))

    def _overwrite(self, line: str) -> None:
        line = line[: shutil.get_terminal_size((120, 1)).columns - 1]
        with self._lock:
            if line != self._shown:
                print(f"\r{line:<{len(self._shown)}}", end="\r", file=self.stream, flush=True)
                self._shown = line
