"""The kinetic models side by side."""

from collections import Counter

from identiflow.analyses.compare.findings import in_words
from identiflow.engine.context import Context
from identiflow.report.blocks import Block, Cell, Section, Table
from identiflow.report.wording import Summary

HOW_TO_READ = (
    "Δ is how far a model lies behind the best; lower is better. A model stands if either "
    "criterion puts it within 6 of the best, unless it only extends a standing model and does no "
    "better. A choice names the simplest account of the data: binding too fast or too slight to "
    "see is not ruled out."
)
MANY = (
    " The criteria are summed over the curves, and the margin of 6 widens as far as the curves "
    "disagree. The last column counts the curves that choose a model by themselves."
)


def sections(context: Context, summary: Summary, curve: int = 0) -> list[Section]:
    compare, curves = summary["compare"], summary.get("curves")
    if not compare["fitted"]:
        return []
    choices = Counter(one["compare"]["choice"] for one in (curves or {}).values())
    rows: list[list[str | Cell]] = []
    for name, model in compare["models"].items():
        standing = "chosen" if compare["choice"] else "stands"
        misfits = f"{model['misfits']} of {len(curves)}" if curves else "yes"
        rows.append(
            [
                in_words(name),
                Cell(standing, "determined") if name in compare["contenders"] else "",
                str(model["free"] // len(curves or "1")),
                *(_tenths(model[key]) for key in ("nll", "delta_aicc", "delta_bic")),
                Cell(misfits, "warning") if model["misfits"] else "no",
                *[str(choices[name])] * bool(curves),
            ]
        )
    header = ["Model", "Verdict", "Parameters", "−log L", "ΔAICc", "ΔBIC", "Misfit"]
    blocks: list[Block] = [
        Table(header + ["Chosen by"] * bool(curves), rows, HOW_TO_READ + MANY * bool(curves))
    ]
    if any("+" in name for name in compare["models"]):
        blocks.append(
            "Here each model must also match the pre-bleach level. Without a reference region, the "
            "light that the bleach took from the whole cell looks like an immobile fraction."
        )
    else:
        blocks.append("An immobile fraction cannot be tested without pre-bleach frames.")
    return [Section("Which kinetics?", blocks)]


def study_sections(context: Context, summary: Summary) -> list[Section]:
    return sections(context, summary)


def _tenths(value: float | None) -> str:
    return "–" if value is None else f"{value:,.1f}"
