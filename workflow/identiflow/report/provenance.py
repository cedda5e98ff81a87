"""The sections that end every page: the data, the Methods, and how it was all made."""

import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from identiflow.problem.study import Origin
from identiflow.report.blocks import Block, Bullets, Caution, Folded, Section, Table
from identiflow.report.notes import merged
from identiflow.report.views import CurveView, View
from identiflow.report.wording import counted, listed

MOST_ROWS = 20
MOST_NAMED = 30
MOST_FILES = 4


def closing_sections(view: View, methods: Section) -> list[Section]:
    study, sections = view.study, view.advice.sections(view)
    blocks: list[Block] = [Bullets(study.notes)] if study.notes else []
    shown = [view.name] if isinstance(view, CurveView) else list(study.problems)
    if origins := {name: study.origin(name) for name in shown if study.origin(name).source}:
        blocks += _files(origins)
    if study.set_aside and len(shown) == len(study.problems):
        rows = [[curve.name, curve.reason] for curve in study.set_aside]
        blocks += [
            Caution(f"Set aside, and not fitted: {counted(len(rows), 'curve')}."),
            Table(["Curve", "Reason"], rows),
        ]
    if blocks:
        sections.append(Section("Data and notes", blocks))
    return [*sections, methods, _provenance(view)]


def software(view: View) -> str:
    """As `identiflow 1.0, numpy 2.0`."""
    return str(
        view.context.read("fit" if view.context.ran("fit") else "structure").attrs["software"]
    )


def _files(origins: Mapping[str, Origin]) -> list[Block]:
    curves = list(origins.values())
    sources = [PurePath(source) for source in dict.fromkeys(curve.source for curve in curves)]
    read = f"The data were read from {listed(map(str, sources), MOST_FILES)}."
    if len(sources) > MOST_FILES and len({source.parent for source in sources}) == 1:
        read = f"The data were read from {len(sources):,} files in {sources[0].parent}/."
    if len(curves) == 1:
        return [read, Bullets(curves[0].found), *map(Caution, curves[0].warnings)]
    blocks: list[Block] = [read]
    for title, sentences in (
        ("What casts doubt on a fit", [curve.warnings for curve in curves]),
        ("What was found in the files", [curve.found for curve in curves]),
    ):
        rows = [
            [sentence, "all" if len(names) == len(curves) else listed(names, MOST_NAMED)]
            for sentence, names in merged(dict(zip(origins, sentences, strict=True))).items()
        ]
        if rows:
            table = Table([title, "Curves"], rows)
            blocks.append(table if len(rows) <= MOST_ROWS else Folded(title, [table]))
    return blocks


def _provenance(view: View) -> Section:
    context = view.context
    made = f"Made with {software(view)}, from seed {context.plans.seed}."
    blocks: list[Block] = [f"{made} No call of the model failed."]
    if failures := view.failed_calls:
        rows = [[f"{count:,}", reason] for reason, count in failures.items()]
        caption = "Each cost one point. Failures far from the best fit are usual, and do no harm."
        if len(rows) > MOST_ROWS:
            caption += f" All {len(rows):,} reasons are in summary.json."
        blocks = [made, Table(["Failed calls", "Reason"], rows[:MOST_ROWS], caption)]
    stages = [
        [f"{stage}.nc", key, _settings(context.plans.stages[stage].settings)]
        for stage, key in context.plan.upstream.items()
        if stage != "prepare"
    ]
    caption = "A key is a digest of all the settings, files and code that its dataset depends on."
    blocks.append(
        Folded("Datasets and settings", [Table(["Dataset", "Key", "Settings"], stages, caption)])
    )
    return Section("How this was made", blocks)


def _settings(settings: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
        if value is not None
    )
