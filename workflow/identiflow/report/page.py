"""Sets an answer and its sections into one HTML file that needs no other."""

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from identiflow.engine import files
from identiflow.report.blocks import Picture, Section
from identiflow.report.figures import svg
from identiflow.report.verdicts import Group
from identiflow.report.views import View


def write_page(
    path: Path,
    title: str,
    view: View,
    answer: list[Group],
    sections: Sequence[Section],
    alone: bool,
) -> None:
    """Each picture is embedded in the page and, unless that stands `alone`, saved beside it."""

    def saved(picture: Picture) -> tuple[str, str]:
        content, file = svg(picture.figure).encode(), f"figures/{picture.name}.svg"
        if not alone:
            files.write(path.parent / file, content)
        return base64.b64encode(content).decode(), "" if alone else file

    page = _template().render(title=title, view=view, answer=answer, sections=sections, saved=saved)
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
