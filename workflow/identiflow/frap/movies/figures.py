"""A movie's frames with what was found in them, and its data, fit and residuals as images."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from identiflow.arrays import Array
from identiflow.frap.movies.movie import Extent, Movie, Survey
from identiflow.report.blocks import Block, Picture
from identiflow.report.figures import (
    BLUE,
    GREEN,
    ORANGE,
    PALE,
    SKY,
    VERMILION,
    WIDTH,
    legend_above,
    panels,
    shortened,
)

MOMENTS = 5
SHEET_COLUMNS, MOST_SHOWN = 6, 120
STRONG = 4.0
"""Residuals of this many SDs get the deepest colour."""


def survey_picture(survey: Survey) -> Picture:
    figure, (*frames, drift) = panels(4, columns=4, height=2.6)
    for axes, image, title in zip(frames, survey.images, survey.titles, strict=True):
        _frame(axes, survey, image)
        axes.set(title=title, xlabel="x (µm)")
    frames[0].set_ylabel("y (µm)")
    drift.plot(survey.times, survey.shifts[:, 1], color=BLUE, label="x", linewidth=1)
    drift.plot(survey.times, survey.shifts[:, 0], color=VERMILION, label="y", linewidth=1)
    drift.set(xlabel="time (s)", ylabel="drift (µm)")
    legend_above(drift, 2)
    caption = (
        "The frames, with the drift undone. The blue outline should follow the bleached cell in "
        "all three, and the orange one its spot. If not, give an `outline` (--outline) or "
        "`prebleach_frames` (--prebleach-frames)."
    )
    if survey.open_edge.size:
        caption += " Molecules may cross the green edge of the fitted region."
    return Picture("frames", figure, caption)


def contact_sheet(movies: Sequence[Movie]) -> list[Block]:
    """The first frame after the bleach of each of many movies."""
    shown = movies[:MOST_SHOWN]
    rows = math.ceil(len(shown) / SHEET_COLUMNS)
    figure = Figure((WIDTH, 1.7 * rows))
    spacing = {"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 1 - 0.15 / rows, "hspace": 0.2}
    grid = figure.add_gridspec(rows, SHEET_COLUMNS, wspace=0.05, **spacing)
    for place, movie in enumerate(shown):
        axes = figure.add_subplot(grid[place])
        _frame(axes, movie.survey, movie.survey.images[1])
        axes.set(title=shortened(movie.curve.name, 20), xticks=[], yticks=[], frame_on=False)
    caption = (
        "The first frame after each bleach. The blue outline should follow the bleached cell, and "
        "the orange one its spot. If not, give that movie an `outline`, or `exclude` it."
    )
    if len(movies) > len(shown):
        caption += f" These are the first {len(shown)} movies."
    return [Picture("frames", figure, caption)]


def _frame(axes: Axes, survey: Survey, image: NDArray[np.uint8]) -> None:
    extent = survey.extent
    axes.imshow(image, "gray", extent=extent, vmin=0, vmax=255, interpolation="none")
    for mask, colour in (survey.cell, SKY), (survey.spot, ORANGE):
        if mask.any() and not mask.all():
            axes.contour(mask, [0.5], colors=colour, linewidths=1, extent=extent, origin="upper")
    axes.plot(*survey.open_edge.T, ".", color=GREEN, markersize=1.5)
    axes.set(xlim=extent[:2], ylim=extent[2:])


def fit_pictures(movie: Movie, fitted: Array) -> list[Picture]:
    """For the fitted (mode, point) courses."""
    courses, canvas = movie.courses, movie.canvas
    shapes, before = canvas.shapes.astype(float), courses.times < 0
    level = fitted[0]

    def relative(images: Array) -> Array:
        """Without the cell's own texture, and with a mean of 1 in each image."""
        images = images / level[:, None, None]
        return (1 + images - images[before].mean(axis=0))[~before]

    sd = courses.sd / courses.widening
    noise = np.sqrt(np.tensordot(sd.T**2, shapes**2, 1))
    rows = {
        "data": relative(canvas.observed.astype(float)),
        "fit": relative(np.tensordot(fitted.T, shapes, 1)),
        "residuals": (np.tensordot((courses.observed - fitted).T, shapes, 1) / noise)[~before],
    }
    low, high = np.nanmin(rows["fit"]), np.nanmax(rows["fit"])
    plain = {"cmap": "cividis", "vmin": low, "vmax": high + (high - low) / 10}
    styles = [plain, plain, {"cmap": "RdBu_r", "vmin": -STRONG, "vmax": STRONG}]
    times = courses.times[~before]
    explained = (
        "Residuals are data minus fit in the fitted modes, over the noise's SD. They should be "
        "faint blotches that change from one time to the next; a blotch that lasts is a misfit."
    )
    return [
        Picture(
            "fit",
            _images(rows, styles, times, canvas.extent),
            f"The intensity over that before the bleach, scaled to a mean of 1. {explained}",
        ),
        Picture(
            "kymographs",
            _kymographs(rows, styles, times, canvas.extent, canvas.centre),
            "The same along a line through the spot, against time. Later frames are averaged in "
            "growing numbers, so time runs faster towards the bottom.",
        ),
    ]


def _images(rows: dict[str, Array], styles: list[dict], times: Array, extent: Extent) -> Figure:
    moments = np.unique((np.linspace(0, 1, MOMENTS) ** 1.5 * (len(times) - 1)).round().astype(int))
    aspect = abs((extent[2] - extent[3]) / (extent[1] - extent[0]))
    height = float(np.clip(aspect * WIDTH / (MOMENTS + 0.8), 0.9, 1.8))
    figure = Figure((WIDTH, 3 * height + 0.4))
    spacing = {"left": 0.03, "right": 0.92, "bottom": 0.02, "top": 1 - 0.3 / (3 * height + 0.4)}
    grid = figure.subplots(3, len(moments), gridspec_kw=spacing | {"wspace": 0.04, "hspace": 0.08})
    for line, (name, images), style in zip(grid, rows.items(), styles, strict=True):
        for axes, moment in zip(line, moments, strict=True):
            shown = axes.imshow(images[moment], extent=extent, interpolation="none", **style)
            axes.set(xticks=[], yticks=[], frame_on=False)
            if name == "data":
                axes.set_title(f"{times[moment]:.3g} s")
        line[0].set_ylabel(name)
        bottom, top = line[-1].get_position(original=True).intervaly
        figure.colorbar(shown, figure.add_axes((0.93, bottom + 0.02, 0.012, top - bottom - 0.04)))
    return figure


def _kymographs(
    rows: dict[str, Array],
    styles: list[dict],
    times: Array,
    extent: Extent,
    centre: tuple[int, int],
) -> Figure:
    figure, every = panels(3, columns=3, height=2.6)
    inside = np.isfinite(rows["fit"][0])
    along_x = inside[centre[0]].sum() >= inside[:, centre[1]].sum()
    ends = extent[:2] if along_x else extent[:1:-1]
    for axes, (name, images), style in zip(every, rows.items(), styles, strict=True):
        line = images[:, centre[0]] if along_x else images[:, :, centre[1]]
        box = (*ends, len(times) - 0.5, -0.5)
        axes.imshow(line, extent=box, aspect="auto", interpolation="none", **style)
        _label(axes, name, "x (µm)" if along_x else "y (µm)", times)
    every[0].set_ylabel("time (s)")
    return figure


def _label(axes: Axes, title: str, across: str, times: Array) -> None:
    ticks = np.unique(np.linspace(0, len(times) - 1, 5).round().astype(int))
    axes.set_yticks(ticks, [f"{time:.3g}" for time in times[ticks]])
    axes.set(title=title, xlabel=across, facecolor=PALE)
    axes.grid(False)
