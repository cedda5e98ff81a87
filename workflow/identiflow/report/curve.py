"""The page of one curve, or of a study's one set of data."""

from identiflow.engine.context import Context
from identiflow.report.blocks import Section
from identiflow.report.modules import functions
from identiflow.report.provenance import closing_sections
from identiflow.report.wording import Summary


def curve_sections(context: Context, summary: Summary, curve: int) -> list[Section]:
    """`summary` has this curve's keys at its top, and no `curves`."""
    makers = functions("sections", "sections", context.plan.upstream)
    sections = [section for make in makers for section in make(context, summary, curve)]
    return sections + closing_sections(context, summary, curve)
