"""The Fisher matrix: its ranks, eigenvalues and coefficients of variation."""

import math

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from identiflow.analyses.fisher.result import Fisher
from identiflow.report.blocks import Block, Caution, Folded, Picture, Section, Table
from identiflow.report.figures import BLUE, CLOUD, ORANGE, VERMILION, panels, shortened
from identiflow.report.views import CurveView
from identiflow.report.wording import (
    number,
)

MOST_ROWS = 16
"""A longer table is folded away."""
MOST_NAMED = 60
"""More parameters than this leave no room for all their names beside the matrix."""


def sections(view: CurveView) -> list[Section]:
    fisher = view[Fisher]
    if fisher.rank is None:
        text = "The model's sensitivities could not be computed at the estimate."
        return [Section("Fisher matrix", [text])]
    names = list(fisher.cv_percent)
    blocks: list[Block] = [
        f"The rank is {fisher.rank} of {len(names)}: that many combinations of the parameters "
        f"affect these data at all. The practical rank is {fisher.practical_rank}: that many are "
        "pinned to better than 100% at this noise. With unit-norm columns, the determinant is "
        f"{number(fisher.determinant, 2)}. All this describes only the estimate's close "
        "surroundings; where a profile disagrees, trust the profile."
    ]
    if fisher.rank_uncertain:
        blocks.append(Caution("Numerical error in the sensitivities could have changed the rank."))
    if misjudged := [
        name
        for name, percent in fisher.cv_percent.items()
        if view.of_interest(name) and view.grade(name) == "determined" and not percent < 100
    ]:
        blocks.append(f"Here it misjudges {view.named(misjudged)}, which the data do determine.")
    rows = [
        [
            view.titled(name),
            *(_percent(cv[name]) for cv in (fisher.cv_percent, fisher.single_cv_percent)),
        ]
        for name in names
    ]
    caption = (
        "The Cramér-Rao bound on each standard deviation, as a percentage of the estimate. If it "
        "is large in the first column alone, other parameters make up for this one. If it is above "
        "100% in both, the data hardly respond to it."
    )
    if not view.sound:
        caption += " Since the model does not fit, these are unreliable too."
    table = Table(["Parameter", "%CV", "%CV with all others known"], rows, caption)
    blocks.append(_picture(view, names))
    blocks.append(
        table if len(names) <= MOST_ROWS else Folded("Coefficients of variation", [table])
    )
    return [Section("Fisher matrix", blocks)]


def _percent(value: float) -> str:
    return number(math.inf if math.isnan(value) else value)


def _picture(view: CurveView, names: list[str]) -> Picture:
    size, stored = len(names), view.read("fisher")
    figure, (spectrum, pairs) = panels(
        2, columns=2, height=0.82 + 0.13 * np.clip(size, 17, MOST_NAMED)
    )
    values, places = np.maximum(stored["eigenvalues"].values[::-1], 1e-32), np.arange(1, size + 1)
    spectrum.set(yscale="log", xlabel="eigenvalue, in order", ylabel="size, with unit-norm columns")
    rank = view[Fisher].rank
    spectrum.plot(places[:rank], values[:rank], "o", color=BLUE, markersize=5)
    spectrum.plot(places[rank:], values[rank:], "x", color=VERMILION, markersize=5)
    spectrum.set_xticks(places[:: math.ceil(size / 12)])

    _, bottom, _, height = pairs.get_position().bounds
    pairs.set_position((0.68, bottom, 0.22, height))
    scale = LinearSegmentedColormap.from_list("alike", [ORANGE, "white", BLUE])
    mesh = pairs.pcolormesh(stored["matrix"].values, cmap=scale, vmin=-1, vmax=1)
    mesh.set_rasterized(size**2 > CLOUD)
    pairs.invert_yaxis()
    shown = places[:: math.ceil(size / MOST_NAMED)]
    pairs.set_yticks(
        shown - 0.5, [f"{shortened(view.called(names[i - 1]), 22)} ({i})" for i in shown]
    )
    shown = places[:: math.ceil(size / 10)]
    pairs.set_xticks(shown - 0.5, map(str, shown))
    pairs.set_xlabel("parameter")
    bar = figure.add_axes((0.915, bottom, 0.012, height))
    figure.colorbar(mesh, bar, ticks=[-1, 0, 1], label="likeness of effects")
    caption = (
        "Left: the eigenvalues; a cross is 0 to numerical accuracy. Right: the matrix itself. Near "
        "1 or −1, two parameters change the data in the same way, or in opposite ways."
    )
    return Picture("fisher", figure, caption)
