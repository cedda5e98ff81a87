"""A Methods section for a paper, from what the study really did, with the papers that it cites."""

from collections.abc import Sequence

from identiflow.report.blocks import Block, Bullets, Equation, Saved, Section, Table, text_of
from identiflow.report.papers import PAPERS
from identiflow.report.provenance import software
from identiflow.report.views import StudyView


def methods_section(view: StudyView, accounts: Sequence[Sequence[Block]]) -> Section:
    """`accounts` are the analyses' own, in the order in which they ran."""
    model = view.advice.methods(view)
    given = [block for account in accounts for block in account if block]
    made = (
        f"All was computed with {software(view).partition(',')[0]} (seed "
        f"{view.context.plans.seed}), which builds on the methods of Eisenberg and Hayashi (2014) "
        "and Ciocanel et al. (2024)."
    )
    paragraph = " ".join([*(block for block in given if isinstance(block, str)), made])
    blocks = [*model, paragraph, *(block for block in given if not isinstance(block, str))]
    text = "\n\n".join(filter(None, map(_as_text, blocks)))
    cited = text.replace("(", "")
    references = sorted(
        full for name, full in (PAPERS | view.advice.papers).items() if name in cited
    )
    saved = Saved("methods.txt", "\n\n".join([text, "References", *references]) + "\n")
    return Section("Methods", [*blocks, "References:", Bullets(references), saved])


def _as_text(block: Block) -> str:
    if isinstance(block, Table):
        rows = ("\t".join(map(text_of, row)) for row in (block.header, *block.rows))
        return "\n".join([*rows, block.caption])
    if isinstance(block, Equation):
        return block.text
    return block if isinstance(block, str) else ""
