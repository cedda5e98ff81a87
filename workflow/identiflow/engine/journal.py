"""What a study's jobs tell the run that started them: progress, costs and what they moved."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Journal:
    """A file with a line of JSON for each entry. Without a path, entries are dropped."""

    path: Path | None = None
    _read: int = field(default=0, init=False)

    def add(self, **entry: Any) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry) + "\n")

    def unread(self) -> list[dict[str, Any]]:
        """The whole entries that were added since the last call."""
        if not (self.path and self.path.exists()):
            return []
        with self.path.open("rb") as file:
            file.seek(self._read)
            *lines, unfinished = file.read().split(b"\n")
            self._read = file.tell() - len(unfinished)
        # A full disk can cut an entry short, and the next then continues its line.
        return [json.loads(line) for line in lines if line.count(b"{") == 1]
