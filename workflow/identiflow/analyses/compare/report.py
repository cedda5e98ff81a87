"""Which variant of the model the data choose, if any."""

import math
from collections import Counter

from identiflow.analyses.compare.result import Comparison
from identiflow.methods.selection import MARGIN
from identiflow.report.blocks import Block, Cell, Section, Table
from identiflow.report.views import Reporter, StudyView, View
from identiflow.report.wording import (
    Finding,
    listed,
)

HOW_TO_READ = (
    "Δ is how far a model lies behind the best; lower is better. A model stands if either "
    "criterion puts it within 6 of the best, unless it only extends a standing model and does no "
    "better. A choice names the simplest account of the data: a process too fast or too slight to "
    "see is not ruled out."
)
MANY = (
    " The criteria are summed over the curves, and the margin of 6 widens as far as the curves "
    "disagree. The last column counts the curves that choose a model by themselves."
)


def findings(view: View) -> list[Finding]:
    compare = view[Comparison]
    standing, own = compare.contenders, compare.fitted
    variants = {variant.name: variant for variant in view.study.variants}
    if not own:
        return [Finding("found", "There is no other model to compare this one with.", aside=True)]
    if not standing:
        return [Finding("found", "There are too few points to compare models.")]
    if compare.choice:
        text = f"AICc and BIC choose {variants[standing[0]].words}."
    else:
        text = (
            f"the data cannot choose between {listed(variants[name].words for name in standing)}."
        )
    found = [Finding("found", text, view.advice.variants.capitalize())]
    if doubted := [name for name in compare.unconfirmed if name not in (own, *standing)]:
        text = f"The search did not confirm the best fit of {listed(doubted)}, which may do better."
        found.append(Finding("found", text))
    if compare.disfavoured:
        if variants[own].whole:
            text = f"The data favour {standing[0]} over this model, so do not quote its intervals."
            found.append(Finding("warning", text))
        text = (
            f"The intervals here are for {variants[own].words}, which is not what the data favour: "
            f"run again with {variants[standing[0]].request}."
        )
        found.append(Finding("next", text))
    return found


def sections(view: View) -> list[Section]:
    compare, curves = view[Comparison], view.curves if isinstance(view, StudyView) else {}
    words = {variant.name: variant.words for variant in view.study.variants}
    if not compare.fitted:
        return []
    choices = Counter(one[Comparison].choice for one in curves.values())
    each: dict[str, View] = {**curves} or {"": view}
    rows: list[list[str | Cell]] = []
    for name, model in compare.models.items():
        standing = "chosen" if compare.choice else "stands"
        missed = [label for label, one in each.items() if _misses(one, name)]
        misfits = f"{len(missed)} of {len(curves)} ({listed(missed, 4)})" if curves else "yes"
        rows.append(
            [
                words[name],
                Cell(standing, "determined") if name in compare.contenders else "rejected",
                str(model.free // (len(curves) or 1)),
                f"{model.nll:,.2f}",
                *map(_tenths, (model.delta_aicc, model.delta_bic)),
                Cell(misfits, "warning") if missed else "no",
                *[str(choices[name])] * bool(curves),
            ]
        )
    header = ["Model", "Verdict", "Parameters", "−log L", "ΔAICc", "ΔBIC", "Misfit"]
    blocks: list[Block] = [
        Table(header + ["Chosen by"] * bool(curves), rows, HOW_TO_READ + MANY * bool(curves))
    ]
    blocks += view.advice.on_variants(list(compare.models))
    return [Section(f"Which {view.advice.variants}?", blocks)]


def _misses(curve: View, model: str) -> bool:
    """The study's own model has had the fuller tests of its fit, whose verdict holds everywhere."""
    comparison = curve[Comparison]
    if model == comparison.fitted:
        return not curve.sound
    return model in comparison.models and bool(comparison.models[model].misfits)


def _tenths(value: float) -> str:
    return f"{value:,.1f}" if math.isfinite(value) else "–"


def methods(view: StudyView) -> list[str]:
    if not view[Comparison].fitted:
        return []
    words = [one.words for one in view.study.variants if one.name in view[Comparison].models]
    summed = ", summed over the curves" * (len(view.curves) > 1)
    return [
        f"Models ({'; '.join(words)}) were compared by AICc (Hurvich and Tsai 1989) and BIC "
        f"(Schwarz 1978){summed}. One was rejected if both put it clearly behind the best, by at "
        f"least {MARGIN:g}, or if it only extended a simpler one and did no better."
    ]


REPORT = Reporter(
    60, Comparison.read, findings, sections, Comparison.read, findings, sections, methods=methods
)
