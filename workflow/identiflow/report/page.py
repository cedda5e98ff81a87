"""Sets an answer and its sections into one HTML file that needs no other."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from identiflow.engine import files
from identiflow.report import layout
from identiflow.report.blocks import Picture, Section, Table
from identiflow.report.charts import packed
from identiflow.report.figures import NARROW, svg, tiles
from identiflow.report.spreadsheet import table_csv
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
    tables: Counter[str] = Counter()

    def saved(picture: Picture) -> str:
        content = svg(picture.figure)
        if not alone:
            files.write(path.parent / f"figures/{picture.name}.svg", content.encode())
        return _address("image/svg+xml", content)

    def download(table: Table, section: Section) -> tuple[str, str]:
        """The file's name and text. Excel needs the byte order mark to read it as UTF-8."""
        name = _file_name(section.title)
        tables[name] += 1
        name += f"-{tables[name]}" * (tables[name] > 1)
        name, content = table.whole or (f"{name}.csv", table_csv(table))
        return name, f"\ufeff{content}"

    page = _template().render(
        title=title, view=view, answer=answer, sections=sections, saved=saved, download=download
    )
    files.write(path, page)


def _address(kind: str, content: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.encode()).decode()}"


def _file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(layout=layout, address=_address, narrow=NARROW)
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        svg=svg,
        packed=packed,
        tiles=tiles,
        unbroken=layout.unbroken,
        prose=layout.prose,
    )
    return environment.get_template("page.html")
