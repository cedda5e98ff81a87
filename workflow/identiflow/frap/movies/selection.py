"""The settings that pick one run of images out of a microscope's file."""

from typing import Annotated

from pydantic import BeforeValidator

from identiflow.config.base import Count, Settings
from identiflow.config.data import listed

SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".stk", ".lsm", ".czi", ".lif", ".nd2")
"""Of the files that are read as movies."""


class Selection(Settings):
    """Which images of a file are meant. Each key is asked for if the file leaves a choice."""

    channel: Count | None = None
    """The channel that was bleached, counting from 1."""
    plane: Count | None = None
    """The plane of a z-stack, counting from 1."""
    series: Annotated[list[Count], BeforeValidator(listed)] | None = None
    """The file's series or position, counting from 1; or a list of those that follow one another,
    beginning before the bleach."""
