"""What a section is made of. Every text in these is plain text, which the page escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from identiflow.report.charts import Detail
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
    entry: Interval | None = None
    """The interval that it stands for, which the table's download gives in full."""
    unit: str = ""
    """Of that interval."""
    order: float | None = None
    """What it is sorted by, if not by its text."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    details: Sequence[Detail] = ()
    """What each row opens into. With these, the rows can be sorted and searched too."""
    whole: tuple[str, str] | None = None
    """The name and the text of a fuller CSV file, to download in place of what is shown."""

    def __post_init__(self) -> None:
        """Leaves out the columns that have nothing in them."""
        kept = [i for i in range(len(self.header)) if any(row[i] != "" for row in self.rows)]
        if kept and len(kept) < len(self.header):
            object.__setattr__(self, "header", [self.header[i] for i in kept])
            object.__setattr__(self, "rows", [[row[i] for i in kept] for row in self.rows])


@dataclass(frozen=True)
class Picture:
    name: str
    """It is also saved as figures/<name>.svg, so this is never a user's text."""
    figure: "Figure"
    caption: str
    """How to read it."""
    narrow: "Figure | None" = None
    """The same for a phone, if it is one wide panel."""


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


@dataclass(frozen=True)
class Saved:
    """A link that downloads this text as a file."""

    name: str
    text: str


Block: TypeAlias = str | Table | Picture | Caution | Equation | Bullets | Folded | Saved
"""A text is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    long: bool = False
    """Whether it is so long that it goes after the other analyses' sections."""


def text_of(cell: str | Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def brief(entry: Interval, reliable: bool = True, unit: str = "") -> Cell:
    """An interval for a table, with its grade, and its estimate if that is determined.

    The unit is for the download. On the page it belongs in the row's or the column's heading.
    """
    text = limits(entry)
    if entry.grade == "determined":
        text = f"{estimate_of(entry)} ({text})"
    ends = [end for end in (entry.lower, entry.upper) if end is not None]
    order = entry.value if len(ends) == 2 else next(iter(ends), None)
    return Cell(text, entry.grade if reliable else "warning", entry=entry, unit=unit, order=order)
