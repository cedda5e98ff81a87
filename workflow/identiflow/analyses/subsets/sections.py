"""The parameter graph, the sets to measure and the pairwise curves of subset profiling."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from identiflow.analyses.combinations.result import Combination, Combinations
from identiflow.analyses.structure.sampling import points_of
from identiflow.analyses.subsets.basis import label
from identiflow.analyses.subsets.result import NamedComponent, Relation, Subsets
from identiflow.report.blocks import Block, Caution, Folded, Picture, Section, Table
from identiflow.report.figures import BLUE, GREY, INK, ORANGE, PALE, WIDTH, panels, shortened
from identiflow.report.views import CurveView
from identiflow.report.wording import (
    counted,
    listed,
)

MOST_ROWS = 60
MOST_SUBSETS = 12
MOST_PANELS = 24
MOST_SETS = 8
COLOURS = {"structural": BLUE, "practical": ORANGE}

LOCAL = (
    "These results are local. They hold near the estimate, for these outputs, times and inputs. "
    "Distant values may fit as well, as when two rates can swap."
)
GRAPH = (
    "The parameter graph (Eisenberg and Hayashi's Figs. 2, 4 and 7). Lines join each combination "
    "to its parameters. Each shaded bar is a nearly full rank subset: the parameters with a dot "
    "can make up for each other, but not once any one of them is known."
)
CURVES = (
    "Each panel is the flat region of a profile within one subset, with all other parameters held "
    "at the estimate (the cross). A formula is the rational function of least BIC, and is shown "
    "only if it meets every point. Its numbers hold for this estimate alone."
)
REQUESTED = (
    "The further sets that the config asks for, with each point fitted from a random start. Where "
    "a set has more than one loose direction, its pairs scatter although every fit is as good "
    "(Eisenberg and Hayashi's Fig. 5)."
)


def sections(view: CurveView) -> list[Section]:
    found = view[Subsets]
    if found.generic_rank is None:
        return []
    blocks: list[Block] = []
    points = points_of(view)
    if components := found.components:
        blocks += [Picture("subsets_graph", _graph(view), GRAPH), _to_measure(components, points)]
        rows = [[label(c.basis, points), ", ".join(s)] for c in components for s in c.subsets]
        blocks.append(Folded("The subsets", [Table(["Kind", "Parameters"], rows)]))
    else:
        which = "that the data respond to " * bool(found.insensitive)
        blocks.append(
            f"Near the estimate, no parameters {which}make up for each other, so there are no "
            "combinations."
        )
    if found.insensitive:
        blocks.append(
            f"Insensitive, even with all others held: {listed(found.insensitive, 30)}. "
            f"These need other {points}, other outputs, or far less noise."
        )
    blocks += _cut_short(found)
    for requested, name, caption in ((False, "pairs", CURVES), (True, "requested", REQUESTED)):
        own = [r for r in found.relations if r.requested == requested]
        # Subsets that overlap repeat some of each other's curves.
        relations = list({(r.x, r.y, r.formula or r.profile): r for r in own}.values())
        if relations:
            figure = _curves(view, relations[:MOST_PANELS])
            more = f" The first {MOST_PANELS} are drawn." * (len(relations) > MOST_PANELS)
            blocks.append(Picture(f"subsets_{name}", figure, caption + more))
    if relations := found.relations:
        rows = [[", ".join(r.subset), label(r.basis, points), _equation(r)] for r in relations]
        blocks.append(Folded("The relations", [Table(["Subset", "Kind", "Relation"], rows)]))
    return [Section("Parameters that make up for each other", [Caution(LOCAL), *blocks])]


def _cut_short(found: Subsets) -> list[str]:
    notes = [
        f"The search among {listed(c.parameters)} stopped early, after {len(c.subsets)} "
        "subsets (`combinations.max_subsets`). The component and its rank are complete."
        for c in found.components
        if not c.all_subsets
    ]
    if left := found.unprofiled:
        notes.append(
            f"No slot was left to profile {counted(left, 'more subset')}; raise "
            "`combinations.profiles` to see the curves."
        )
    return notes


def _to_measure(components: Sequence[NamedComponent], points: str) -> Table:
    rows = []
    for c in components:
        sets = [f"{{{', '.join(names)}}}" for names in c.to_measure[:MOST_SETS]]
        more = len(c.to_measure) > MOST_SETS or not c.all_to_measure
        choices = " or ".join(sets + ["others"] * more) or "none found"
        size = len(c.parameters) - c.rank
        rows.append(
            [", ".join(c.parameters), label(c.basis, points), str(c.rank), str(size), choices]
        )
    return Table(
        ["Component", "Kind", "Rank", "To measure", "Any one of these sets"],
        rows,
        "The smallest sets that, measured some other way, would make the rest of a component "
        "identifiable. Those that pin the rest down most firmly come first.",
    )


def _graph(view: CurveView) -> Figure:
    """Parameters down the middle, subsets to their left and combinations to their right."""
    bands, top, formulas = [], 0.0, view.get(Combinations)
    for component in view[Subsets].components:
        if top < MOST_ROWS:
            members = set(component.parameters)
            own = [
                entry
                for entry in (formulas.found if formulas else [])
                if members & set(entry.parameters)
                and (
                    entry.basis == component.basis
                    or (component.basis == "noise" and members >= set(entry.parameters))
                )
            ]
            names = _chained(own, component.parameters)[:MOST_ROWS]
            bands.append((component, own, {name: top + i for i, name in enumerate(names)}))
            top += len(names) + 0.8
    figure = Figure((WIDTH, 0.3 * (top + 0.4)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, WIDTH), ylim=(top - 1, -1.4))
    axes.set_axis_off()
    for x, text, side in ((1.3, "Subsets", "left"), (4.5, "Parameters", "center")):
        axes.text(x, -1, text, color=GREY, ha=side, va="center")
    if any(own for _, own, _ in bands):
        axes.text(6.4, -1, "Combinations", color=GREY, va="center")
    for band in bands:
        _band(axes, *band)
    return figure


def _chained(combinations: Sequence[Combination], members: Sequence[str]) -> list[str]:
    """The parameters, ordered so that those of one combination are mostly neighbours."""
    waiting, names = [entry.parameters for entry in combinations], list[str]()

    def shared(name: str) -> int:
        return sum(name in others for others in waiting)

    while waiting:
        joined = (own for name in reversed(names) for own in waiting if name in own)
        own = next(joined, min(waiting, key=lambda own: sum(shared(name) - 1 for name in own)))
        waiting.remove(own)
        names += sorted((name for name in own if name not in names), key=shared)
    return list(dict.fromkeys([*names, *members]))


def _band(
    axes: Axes,
    component: NamedComponent,
    combinations: Sequence[Combination],
    rows: dict[str, float],
) -> None:
    colour, first, last = COLOURS[component.kind], min(rows.values()), max(rows.values())
    axes.axhline(first - 0.65, color=PALE, linewidth=0.8)
    kind = component.kind + "\n(numerical)" * (component.basis == "numerical")
    rank = f"rank {component.rank} of {len(component.parameters)}"
    axes.text(0.1, (first + last) / 2, f"{kind}\n{rank}", va="center")
    for column, subset in enumerate(component.subsets[:MOST_SUBSETS]):
        heights = [rows[name] for name in subset if name in rows]
        xs = [1.4 + 0.2 * column] * len(heights)
        axes.plot(xs, heights, color=colour, alpha=0.22, linewidth=11, solid_capstyle="round")
        axes.plot(xs, heights, "o", color=colour, markersize=5)
    drawn = [(e, [rows[n] for n in e.parameters if n in rows]) for e in combinations]
    drawn = sorted((pair for pair in drawn if pair[1]), key=lambda pair: np.mean(pair[1]))
    places = np.linspace(first - 0.5, last + 0.5, 2 * len(drawn) + 1)[1::2]
    for (entry, heights), y in zip(drawn, places, strict=True):
        for height in heights:
            axes.plot([4.5, 5.2, 6.4], [height, height, y], color=colour, linewidth=1)
        box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": colour}
        axes.text(6.4, y, shortened(entry.expression, 48), va="center", bbox=box)
    for name, y in rows.items():
        axes.plot([1.3, 4.5], [y, y], color=PALE, linewidth=0.6, linestyle=":", zorder=0)
        box = {"boxstyle": "round,pad=0.3", "facecolor": "#f1f3f5", "edgecolor": GREY}
        axes.text(4.5, y, shortened(name, 18), ha="center", va="center", bbox=box)


def _equation(relation: Relation) -> str:
    if relation.formula:
        return f"{relation.y} = {relation.formula}"
    return f"{relation.y} and {relation.x}: no formula"


def _curves(view: CurveView, relations: Sequence[Relation]) -> Figure:
    stored, names = view.read("subsets"), view.problem.names
    figure, grid = panels(len(relations))
    for axes, relation in zip(grid, relations, strict=True):
        columns = [names.index(relation.x), names.index(relation.y)]
        points = stored["path"].values[relation.profile][:, columns]
        points = points[np.isfinite(points).all(axis=1)]
        style = "o" if relation.requested else ".-"
        axes.plot(*points.T, style, color=COLOURS[relation.kind])
        axes.plot(*stored["estimate"].values[columns], "x", color=INK, markersize=7)
        labels = (shortened(view.axis_label(names[column]), 24) for column in columns)
        axes.set(**dict(zip(("xlabel", "ylabel"), labels, strict=True)))
        title = textwrap.fill(_equation(relation), 32, max_lines=2, placeholder=" …")
        axes.set_title(title, fontsize=7.5, x=-0.1)
    return figure
