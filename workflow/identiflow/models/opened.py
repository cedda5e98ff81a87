"""What a user's model has read in this process, which the engine watches for changes."""

LIBRARY = "library:"
"""Comes before the name of an installed library, to tell it from a file's path."""

read: dict[str, str] = {}
"""The digest of each file by its path, and the version of each library."""
