"""How a long task keeps its progress, without knowing where."""

from typing import Any


class Checkpoint:
    """Keeps nothing. The task runner passes one that outlives its job."""

    def load(self, *records: type) -> Any:
        """The state that was last saved, or None. `records` are the dataclasses that it holds."""
        return None

    def save(self, state: Any) -> None:
        """Offers lists, numbers, arrays and dataclasses to go on from. It may be called often."""
