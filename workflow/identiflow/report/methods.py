"""A Methods section for a paper, from what the study really did, with the papers that it cites."""

from collections.abc import Mapping, Sequence

from identiflow.report.blocks import Block, Bullets, Equation, Saved, Section, Table, text_of
from identiflow.report.papers import PAPERS
from identiflow.report.provenance import software
from identiflow.report.views import StudyView

MOST_LINES = 60
"""Of equations on the page. The download has them all."""


def methods_section(view: StudyView, accounts: Mapping[str, Sequence[Block]]) -> Section:
    """`accounts` are the analyses' own, by stage and in the order in which they ran.

    The first paragraph is on the model, the second on its fit, and the third on what followed.
    """
    paragraphs: list[list[str]] = [[]]
    for stage, account in accounts.items():
        paragraphs[-1] += [block for block in account if isinstance(block, str) and block]
        if stage == "fit":
            paragraphs.append([])
    paragraphs[-1].append(
        f"All was computed with {software(view).partition(',')[0]} (seed "
        f"{view.context.plans.seed}), which builds on the methods of Eisenberg and Hayashi (2014) "
        "and Ciocanel et al. (2024)."
    )
    tables = (block for own in accounts.values() for block in own if not isinstance(block, str))
    blocks = [*view.advice.methods(view), *map(" ".join, paragraphs), *tables]
    text = "\n\n".join(filter(None, map(_as_text, blocks)))
    cited = text.replace("(", "")
    references = sorted(
        full for name, full in (PAPERS | view.advice.papers).items() if name in cited
    )
    saved = Saved("methods.txt", "\n\n".join([text, "References", *references]) + "\n")
    return Section("Methods", [*map(_cut_short, blocks), "References:", Bullets(references), saved])


def _cut_short(block: Block) -> Block:
    if not isinstance(block, Equation) or len(lines := block.text.split("\n")) <= MOST_LINES:
        return block
    rest = f"… and {len(lines) - MOST_LINES + 1:,} more lines, which methods.txt has"
    return Equation("\n".join([*lines[: MOST_LINES - 1], rest]))


def _as_text(block: Block) -> str:
    if isinstance(block, Table):
        rows = ("\t".join(map(text_of, row)) for row in (block.header, *block.rows))
        return "\n".join([*rows, block.caption])
    if isinstance(block, Equation):
        return block.text
    return block if isinstance(block, str) else ""
