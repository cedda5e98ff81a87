"""What a section is made of. Every text in these is plain text, which the page escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from identiflow.report.interval import Interval
from identiflow.report.wording import Kind, estimate_of, limits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    """A table's cell that is more than text."""

    text: str
    kind: Kind | None = None
    """Marks it in the colour and with the symbol of that verdict."""
    link: str = ""
    """The path of a file, relative to the page."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    name: str
    """It is also saved as figures/<name>.svg, so this is never a user's text."""
    figure: "Figure"
    caption: str
    """How to read it."""


@dataclass(frozen=True)
class Caution:
    """A paragraph that must not be missed."""

    text: str


@dataclass(frozen=True)
class Equation:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Cell]


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click."""

    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = str | Table | Picture | Caution | Equation | Bullets | Folded
"""A text is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    long: bool = False
    """Whether it is so long that it goes after the other analyses' sections."""


def brief(entry: Interval, reliable: bool = True) -> Cell:
    """An interval for a table, with its grade, and its estimate if that is determined."""
    text = limits(entry)
    if entry.grade == "determined":
        text = f"{estimate_of(entry)} ({text})"
    return Cell(text, entry.grade if reliable else "warning")
