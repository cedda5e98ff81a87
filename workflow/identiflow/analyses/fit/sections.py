"""The best fit beside the data, and how surely it was found."""

import numpy as np
from matplotlib.figure import Figure

from identiflow.analyses.estimate import Best, estimate
from identiflow.analyses.fit.series import Trace, arrange, fit_figure
from identiflow.engine.context import Context
from identiflow.frap.curves.curve import Curve
from identiflow.problem.parameters import Parameter
from identiflow.problem.study import FrapStudy
from identiflow.report.blocks import Block, Caution, Folded, Picture, Section, Table
from identiflow.report.figures import GREY
from identiflow.report.wording import Summary, counted, number, titled

SHOWN, MOST_PANELS = 8, 40
"""The panels that fit worst are in view, and the next ones folded away."""


def sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    fit, best = summary["fit"], estimate(context, curve)
    blocks: list[Block] = [Caution(" ".join(fit["misfit"]))] if fit["misfit"] else []
    blocks += _pictures(context, best, curve)
    text = (
        f"{fit['reached']} of {counted(fit['starts'], 'start')} reached the best fit, whose −log L "
        f"is {fit['nll']:.3f}."
    )
    if best.beat_the_fits:
        text += " A profile found it, and it is better than any start's."
    if best.problem.exact:
        text += " These data have no noise, so the estimate is the set of values that made them."
    simulated = summary["simulated"]
    header = [
        "Parameter",
        "Estimate",
        "Simulated at" if simulated else "Given value",
        "Bounds",
        "Unit",
        "Scale",
    ]
    rows = [_row(summary, parameter) for parameter in best.problem.parameters]
    table = Folded("Every parameter's estimate and bounds", [Table(header, rows)])
    return [Section("Fit", [*blocks, text, table])]


def _pictures(context: Context, best: Best, curve: int) -> list[Block]:
    study, panels = context.study, arrange(best.problem, best.x)
    order = np.argsort([-panel.worst for panel in panels], kind="stable")
    shown, rest = ([panels[i] for i in sorted(p)] for p in np.split(order[:MOST_PANELS], [SHOWN]))
    conditions = [experiment.name for experiment in best.problem.experiments]
    figure = fit_figure(shown, study.time_unit, conditions)
    caption = (
        f"Points are the {'simulated ' * study.simulated}data, and lines join the best fit's "
        "values at the same times. Beneath are the residuals (data minus fit) over the noise's "
        "SD: they should scatter about 0 with no trend, and 19 in 20 should lie in the grey band."
    )
    if any(s.noise.correlation for e in best.problem.experiments for s in e.series):
        caption += " The noise may be correlated in time, which allows for short runs on one side."
    if any(panel.by_condition for panel in panels):
        caption += " Where each condition has one time, a dash is the fit."
    if isinstance(study, FrapStudy):
        caption += _around_the_bleach(figure, study.curves[curve], shown[0].traces[0])
    if not rest:
        return [Picture("fit", figure, caption)]
    caption += f" These are the {SHOWN} panels of {len(panels)} that fit worst."
    more = Picture("fit-more", fit_figure(rest, study.time_unit, conditions), "As above.")
    return [Picture("fit", figure, caption), Folded(counted(len(rest), "more panel"), [more])]


def _around_the_bleach(figure: Figure, curve: Curve, fitted: Trace) -> str:
    """Adds a FRAP curve's pre-bleach frames, and returns what the caption should say of them."""
    above, below = figure.axes
    below.set_xlabel("time since the first post-bleach frame (s)")
    if not curve.prebleach.size:
        return ""
    above.set_ylabel("intensity / pre-bleach mean")
    if fitted.times[0] < 0:
        return " The frames before the bleach are fitted too."
    above.plot(curve.prebleach_times, curve.prebleach, ".", color=GREY)
    start, stop = above.get_xlim()
    for axes in (above, below):
        axes.set_xlim(max(start + curve.prebleach_times[0], -stop / 4), stop)
    return " Grey points come before the bleach, and only set the scale."


def _row(summary: Summary, p: Parameter) -> list[str]:
    value = summary["fit"]["parameters"][p.name]
    on_bound = not p.fixed and np.isclose(value, [p.lower, p.upper], rtol=1e-9, atol=0).any()
    return [
        titled(summary, p.name),
        "fixed" if p.fixed else number(value, 4) + " (on its bound)" * bool(on_bound),
        number(p.value, 4),
        "" if p.fixed else f"{number(p.lower)} to {number(p.upper)}",
        p.unit,
        "" if p.fixed else p.scale + (f", with a {p.prior.family} prior" if p.prior else ""),
    ]
