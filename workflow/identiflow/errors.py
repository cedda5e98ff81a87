"""The one exception that is shown to users without a traceback."""

import difflib


class InputError(ValueError):
    """Something in a config, data file or model that its author can fix.

    The message names the cause and, where there is one, the setting that settles it.
    """


class Shortage(InputError):
    """A failure that more time or memory may cure."""


def suggestion(word: str, known: list[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    lowered = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), lowered, n=1)
    if nearest:
        return f"did you mean '{lowered[nearest[0]]}'?"
    return f"the known ones are {', '.join(known[:20])}{', ...' if len(known) > 20 else ''}"
