"""The half-time and the mobile fraction, beside the curve that gives them."""

from identiflow.engine.context import Context
from identiflow.frap.analyses.recovery.steps import problem_of
from identiflow.report.blocks import Block, Caution, Cell, Picture, Section, Table
from identiflow.report.cells import RECOVERY, brief, heading
from identiflow.report.figures import BLUE, GREY, VERMILION, panels
from identiflow.report.wording import Summary

MEANING = (
    "The half-time and the mobile fraction come from an empirical curve: two exponential phases "
    "and the long tail of diffusion. It describes the data and assumes no mechanism. The "
    "half-time is when half of the recovery is done, counted from the first post-bleach frame; "
    "it changes with the size of the spot. The mobile fraction is the share of the bleached signal "
    "that returns. A second phase much slower than the record is long counts as immobile."
)


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    recovery, problem = summary["recovery"], problem_of(context, curve)
    rows: list[list[str | Cell]] = [
        [heading(summary, name), brief(entry, not recovery["misfit"])]
        for name in RECOVERY
        if (entry := recovery[name])
    ]
    blocks: list[Block] = [MEANING, Table(["Quantity", "Estimate (95% interval)"], rows)]
    blocks += [
        Caution(f"The empirical curve misses these data. {text}") for text in recovery["misfit"]
    ]
    if recovery["spot_size_known"]:  # otherwise the study's own fit is this one
        figure, (axes,) = panels(1, columns=2, height=2.6)
        times, half = problem.experiments[0].series[0].times, recovery["half_time"]
        axes.plot(times, problem.observed, ".", color=GREY, rasterized=len(times) > 2000)
        axes.plot(times, problem.simulate(recovery["parameters"]), color=BLUE)
        if half and half["upper"] is not None and half["value"] < times[-1]:
            axes.axvline(half["value"], color=VERMILION, linewidth=1)
        axes.set(xlabel="time since the first post-bleach frame (s)", ylabel="intensity")
        blocks.append(Picture("recovery", figure, "The fit, with a line at the half-time."))
    return [Section("Half-time and mobile fraction", blocks)]


def study_sections(context: Context, summary: Summary) -> list[Section]:
    return [Section("Half-time and mobile fraction", [MEANING])]
