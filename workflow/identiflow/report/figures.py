"""The one style of every figure, and a grid of panels that needs no layout engine.

Importing this sets matplotlib's style. No label is read as mathtext, so users' names are safe in
them: write Unicode for symbols. Never use pyplot, `tight_layout` or `bbox_inches`.
"""

import io
import math
import re
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import AutoLocator, FixedLocator, LogLocator, MaxNLocator, NullLocator

from identiflow.report.wording import digits_for, number

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY = "#cc79a7", "#56b4e9"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
INK, GREY, PALE = "#1f2933", "#6b7580", "#ccd2d8"
GRADES = {"determined": BLUE, "weak": ORANGE, "undetermined": VERMILION}

WIDTH = 10.0
"""Inches: the width of the page's text."""
NARROW = 5.0
"""The widest panel whose labels can be read on a phone."""
LEFT, RIGHT, BELOW, ABOVE = 0.72, 0.14, 0.52, 0.3
"""Inches around each panel, for its labels."""

DPI = 160
"""Of what is rasterised."""
CLOUD = 2000
"""More points than this are rasterised."""

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "identiflow",
        "font.size": 8.5,
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "text.color": INK,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.labelpad": 5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "lines.linewidth": 1.5,
        "lines.markersize": 3.5,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "image.cmap": "cividis",
    }
)


class Grid(Figure):
    """A figure of panels that can each be read alone, so a phone may show them one by one."""

    def __init__(self, count: int, columns: int, across: float, height: float) -> None:
        rows = math.ceil(count / columns)
        super().__init__((across * min(count, columns), rows * height), dpi=DPI)
        places = (divmod(index, columns) for index in range(count))
        self.tiles = [[column * across, row * height, across, height] for row, column in places]
        """Each panel's left, top, width and height in inches, from the top left corner."""

    def add_panel(self, index: int, left: float, below: float, right: float, above: float) -> Axes:
        """Axes that leave these margins, in inches, within that panel's tile."""
        start, top, width, height = self.tiles[index]
        size = tuple(self.get_size_inches())
        bottom = size[1] - top - height + below
        box = start + left, bottom, width - left - right, height - below - above
        return self.add_axes(tuple(np.divide(box, size * 2)))


def tiles(figure: Figure) -> list[list[float]]:
    """Those that a phone shows in its place. With none it shows the whole, which may scroll."""
    own = figure.tiles if isinstance(figure, Grid) else []
    return np.round(own, 4).tolist() if all(width <= NARROW for _, _, width, _ in own) else []


def entitle(axes: Axes, title: str, remark: str) -> None:
    """Puts a title above a small panel, and a remark under that. The panel gives up the room."""
    box = axes.get_position()
    axes.set_position((box.x0, box.y0, box.width, 0.9 * box.height))
    axes.set_title(shortened(title, 21), pad=15, fontweight="bold")
    axes.text(0, 1.03, remark, color=GREY, transform=axes.transAxes)


def legend_above(axes: Axes, columns: int) -> None:
    """Where it covers no data. The panel needs a margin above it."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderpad=0)


def panels(
    count: int, columns: int = 4, height: float = 2.1, width: float = WIDTH, above: float = ABOVE
) -> tuple[Grid, list[Axes]]:
    """A figure of `count` panels in rows `height` inches high. Each costs about 20 ms."""
    figure = Grid(count, columns, width / columns, height)
    return figure, [figure.add_panel(i, LEFT, BELOW, RIGHT, above) for i in range(count)]


def shortened(text: str, most: int = 30) -> str:
    """A long name without its middle, to fit a panel."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - (most + 1) // 2 :]}"


def svg(figure: Figure) -> str:
    """The same text for the same figure. Ticks left to matplotlib are made few and short."""
    for axes in figure.axes:
        inches = np.divide(axes.bbox.size, figure.dpi)
        _tick(axes.xaxis, int(np.clip(inches[0] / 0.5, 3, 8)))
        _tick(axes.yaxis, int(np.clip(inches[1] / 0.3, 3, 6)))
    text = io.StringIO()
    with warnings.catch_warnings():
        # The browser draws the text, in whichever font has the letters.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        FigureCanvasSVG(figure).print_svg(text, metadata={"Date": None, "Creator": None})
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text.getvalue())


def _tick(axis: Axis, most: int) -> None:
    if type(axis.get_major_locator()) not in (AutoLocator, LogLocator):
        return
    low, high = sorted(axis.get_view_interval())
    spread = axis.get_scale() == "log" and high > 5 * low
    ticks, labels = (_log_ticks if spread else _even_ticks)(low, high, most)
    if axis is axis.axes.xaxis and len(ticks) > 2 and len("".join(labels)) > 6 * most:
        ticks, labels = ticks[::2], labels[::2]
    names = dict(zip(ticks, labels, strict=True))
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(lambda value, _: names.get(value, ""))
    axis.set_minor_locator(NullLocator())


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leads in ((1, 2, 5), (1, 3)):
        ticks = [t for p in powers for lead in leads if low <= (t := lead * 10.0**p) <= high]
        if len(ticks) <= most + 1:
            return ticks, [number(tick) for tick in ticks]
    inside = [p for p in powers if low <= 10.0**p <= high]
    inside = [p for p in inside if p % math.ceil(len(inside) / (most + 1)) == 0]
    ticks = [10.0**p for p in inside]
    if max(map(abs, inside)) < 4:
        return ticks, [number(tick) for tick in ticks]
    return ticks, [f"10{str(p).translate(SUPERSCRIPTS)}" for p in inside]


def _even_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    for bins in (most, most + 1, most + 3):
        values = MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [v for v in values if low - 1e-9 * (high - low) <= v <= high]
        if len(ticks) > 2:
            break
    return ticks, [number(tick, digits_for(low, high) + 1) for tick in ticks]
