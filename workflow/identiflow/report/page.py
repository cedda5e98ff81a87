"""Sets an answer and its sections into one HTML file that needs no other."""

import base64
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from identiflow.engine import files
from identiflow.report.blocks import Picture, Section
from identiflow.report.verdicts import answer
from identiflow.report.wording import Summary, sound


def write_page(path: Path, figures: Path, summary: Summary, sections: Sequence[Section]) -> None:
    """Each picture is embedded in the page, and also saved in the folder `figures`."""

    def saved(picture: Picture) -> tuple[str, str]:
        from identiflow.report.figures import svg

        content, file = svg(picture.figure).encode(), figures / f"{picture.name}.svg"
        files.write(file, content)
        return base64.b64encode(content).decode(), os.path.relpath(file, path.parent)

    page = _template().render(
        summary=summary,
        sound=sound(summary),
        answer=answer(summary),
        sections=sections,
        saved=saved,
    )
    files.write(path, page)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html")
