"""The sample sheet: a row for each file or curve, with its group, day and bleach radius."""

import difflib
import math
import re
from pathlib import Path

from identiflow.errors import InputError
from identiflow.tables.sources import Source
from identiflow.tables.table import Table, read_tables

_COLUMNS = ("file", "curve", "group", "day", "radius")
_FILE_NAMES = frozenset({"file", "filename", "file name", "path"})
_SYNONYMS = dict.fromkeys(_FILE_NAMES, "file") | {"column": "curve"}


def read_samples(path: Path) -> list[Source]:
    tables = read_tables(path, landmarks=_FILE_NAMES)
    listing = (table for table in tables if _FILE_NAMES & {name.lower() for name in table.names})
    table = next(listing, tables[0])
    columns = _find_columns(table)
    texts = {key: table.texts(position) for key, position in columns.items()}
    radii = table.numbers(columns["radius"]) if "radius" in columns else [math.nan] * len(table)
    _refuse_two_spellings(table, texts.get("group", []))
    sources = []
    seen: dict[tuple[Path, str | None], int] = {}
    for row, radius in enumerate(radii):
        cells = {key: column[row] or None for key, column in texts.items()}
        for key in ("file", "group", "day"):
            if key in cells and cells[key] is None and (key == "file" or any(texts[key])):
                raise InputError(f"{table.where(row, columns[key])} is empty; fill in every row")
        if radius <= 0:
            raise InputError(f"{table.where(row, columns['radius'])}: a radius must be positive")
        written = Path(texts["file"][row].replace("\\", "/"))
        file = next((file for file in (path.parent / written, written) if file.exists()), None)
        if file is None:
            raise InputError(
                f"{table.where(row, columns['file'])}: there is no {written} beside the sheet or "
                "in the working directory"
            )
        curve = cells.get("curve")
        earlier = seen.setdefault((file.resolve(), curve), row)
        if earlier != row:
            raise InputError(
                f"{path}: lines {table.lines[earlier]} and {table.lines[row]} both list {written}; "
                "list it once, or name each row's curve in a column 'curve'"
            )
        size = None if math.isnan(radius) else float(radius)
        sources.append(Source(file, curve, cells.get("group"), cells.get("day"), size))
    return sources


def _refuse_two_spellings(table: Table, groups: list[str]) -> None:
    spellings: dict[str, str] = {}
    for line, group in zip(table.lines, groups, strict=False):
        first = spellings.setdefault("".join(group.casefold().split()), group)
        if first != group:
            raise InputError(
                f"{table.source}, line {line}: '{group}' and '{first}' would be two groups; "
                "spell them alike, or further apart"
            )


def _find_columns(table: Table) -> dict[str, int]:
    """Other columns are the user's notes, unless one looks like a slip for one of ours."""
    names = [re.sub(r"[ _]*[\[(]?[uµμ]m[\])]?$", "", name.lower()) for name in table.names]
    keys = [_SYNONYMS.get(name, name) for name in names]
    columns = {key: keys.index(key) + 1 for key in _COLUMNS if key in keys}
    for key in _COLUMNS:
        near = [] if key in columns else difflib.get_close_matches(key, keys, n=1, cutoff=0.75)
        if near:
            raise InputError(
                f"{table.source}: the column '{table.names[keys.index(near[0])]}' would be "
                f"ignored; did you mean '{key}'?"
            )
    if "file" not in columns:
        raise InputError(
            f"{table.source}: a sample sheet needs a column 'file', "
            f"but its columns are {', '.join(table.names[:20])}"
        )
    return columns
