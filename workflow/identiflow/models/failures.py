"""A tally of this process's failed model calls, which the task runner passes to the report."""

from collections import Counter

tally: Counter[str] = Counter()


def record(reason: str) -> None:
    tally[reason] += 1


def take() -> Counter[str]:
    """The failures since the last call, by reason."""
    taken = tally.copy()
    tally.clear()
    return taken
