"""Python's garbage collector, set for a process of our own that imports much and lives briefly."""

import atexit
import gc

NEW_OBJECTS = 10_000
"""How many are made between collections. At Python's 700, every import is searched many times."""


def collect_seldom() -> None:
    gc.set_threshold(NEW_OBJECTS)
    atexit.register(gc.freeze)  # or the exit would search all the libraries once more
