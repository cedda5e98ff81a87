"""Writes a study's summary and its page."""

import json
from pathlib import Path

from identiflow.engine import files
from identiflow.engine.context import Context
from identiflow.report.batch import write_batch
from identiflow.report.curve import curve_sections
from identiflow.report.page import write_page
from identiflow.stages.summary import summarise


def write_report(plan: Path) -> None:
    context = Context.of(plan)
    folder, summary = context.folder, summarise(context)
    files.write(folder / "summary.json", json.dumps(summary, indent=1, ensure_ascii=False))
    if "curves" in summary:
        write_batch(context, summary)
    else:
        sections = curve_sections(context, summary, 0)
        write_page(folder / "report.html", folder / "figures", summary, sections)
