"""The joint fits' intervals and profiles."""

from identiflow.analyses.intervals.panels import HOW_TO_READ, profile_panel
from identiflow.analyses.joint.findings import trusted
from identiflow.engine.context import Context
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table
from identiflow.report.cells import brief, heading
from identiflow.report.figures import panels, shortened
from identiflow.report.wording import Summary, listed, number

MOST_PANELS = 24


def study_sections(context: Context, summary: Summary) -> list[Section]:
    stored, groups = context.read("joint"), summary["joint"]["groups"]
    shared, names = listed(summary["joint"]["shared"]), list(stored["quantity"])
    rows: list[list[str | Cell]] = [
        [heading(summary, name)]
        + [brief(group["profile"][name], trusted(summary, group)) for group in groups.values()]
        for name in names
    ]
    rows.append(["χ² of sharing", *(_sharing(group["sharing"]) for group in groups.values())])
    rows.append(["Threshold", *(number(group["threshold"]) for group in groups.values())])
    caption = (
        "Estimates with 95% intervals. χ² is twice the log-likelihood that sharing costs; if the "
        "cells do share these values, it is about its degrees of freedom, or less. The threshold "
        "is the rise in −log L at a limit. It exceeds 1.92 where cells leave parameters of their "
        "own undetermined, since those bias a joint fit; the profiles are scaled down to match."
    )
    shown = [(g, q) for g in range(len(groups)) for q in range(len(names))][:MOST_PANELS]
    figure, axes = panels(len(shown))
    for panel, at in zip(axes, shown, strict=True):
        (label, group), name = list(groups.items())[at[0]], names[at[1]]
        entry = group["profile"][name]
        profile_panel(panel, stored, at, entry, heading(summary, name), trusted(summary, group))
        if len(groups) > 1 or group["sharing"]["rejected"]:
            panel.set_title(shortened(label, 24))
    blocks: list[Block] = [
        f"Within each group, the curves were fitted together with {shared} in common. Every other "
        "parameter is each curve's own.",
        Caution(
            "These intervals assume that the cells have the very same value. They leave out the "
            "spread between cells and between days, so do not compare groups by them."
        ),
        Table(["Quantity", *groups], rows, caption),
        Picture("joint", figure, HOW_TO_READ),
    ]
    return [Section("Joint fit", blocks)]


def _sharing(test: Summary) -> Cell:
    text = f"{number(test['statistic'])} on {test['degrees_of_freedom']}"
    return Cell(f"{text}: not shared", "warning") if test["rejected"] else Cell(text)
