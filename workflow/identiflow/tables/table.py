"""A table of named columns, from a file as it was saved."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse, zip_longest
from pathlib import Path

import numpy as np

from identiflow.arrays import Array
from identiflow.config.base import suggestion
from identiflow.errors import InputError
from identiflow.tables.grids import Grid, read_grids
from identiflow.tables.headers import Block, find_blocks
from identiflow.tables.numerals import evident_mark, is_gap, is_number, to_number


@dataclass(frozen=True, eq=False)
class Table:
    """A column is asked for by its name or by its number, counted from 1."""

    source: str
    """The file, as messages name it."""
    title: str
    """The name of its sheet or block, if it has one."""
    names: tuple[str, ...]
    """`column 3` where the file gives none."""
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Each row's line in the file."""
    separator: str | None = None
    decimal: str | None = None
    _numbers: dict[int, tuple[Array, dict[int, str]]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def position(self, column: str | int) -> int:
        """The column's number. Case and a unit in brackets may be left out of its name."""
        if isinstance(column, str):
            matches = self._positions.get(column) or self._positions.get(column.strip().casefold())
            if matches and len(matches) > 1:
                raise InputError(
                    f"{self.source}: columns {matches[0]} and {matches[1]} are both called "
                    f"'{column}'; give the number of the one that you mean"
                )
            if matches:
                return matches[0]
            if not column.isdecimal():
                hint = suggestion(column, list(self.names))
                raise InputError(f"{self.source} has no column '{column}'; {hint}")
        if not 1 <= int(column) <= len(self.names):
            raise InputError(f"{self.source} has no column {column}, only {len(self.names)}")
        return int(column)

    def name(self, column: str | int) -> str:
        return self.names[self.position(column) - 1]

    def texts(self, column: str | int) -> list[str]:
        return list(self.columns[self.position(column) - 1])

    def numbers(self, column: str | int) -> Array:
        """Finite numbers, with NaN for gaps."""
        numbers, faults = self.numbers_and_faults(column)
        for fault in faults.values():
            raise InputError(fault)
        return numbers.copy()

    def numbers_and_faults(self, column: str | int) -> tuple[Array, dict[int, str]]:
        """For callers that can do without some rows: a message for each that is not a number."""
        position = self.position(column)
        if position not in self._numbers:
            self._numbers[position] = self._parse(position)
        return self._numbers[position]

    def is_numeric(self, column: str | int) -> bool:
        """Whether most of its values are numbers."""
        cells = self.columns[self.position(column) - 1]
        stride = max(1, len(cells) // 8)
        sample = list(filterfalse(is_gap, cells[::stride])) or list(filterfalse(is_gap, cells))
        return sum(map(is_number, sample)) > len(sample) / 2

    def where(self, row: int, column: str | int) -> str:
        """The start of a message about one cell. Rows are counted from 0."""
        return f"{self.source}, line {self.lines[row]}, column '{self.name(column)}'"

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for position, name in enumerate(self.names, 1):
            exact.setdefault(name, []).append(position)
            for key in {name, re.sub(r"\s*[\[(][^\[(]*[\])]$", "", name)}:
                loose.setdefault(key.casefold(), []).append(position)
        return loose | exact

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in "".join(cells) for cells in self.columns)

    @cached_property
    def _common_mark(self) -> str | None:
        return evident_mark(chain.from_iterable(self.columns))

    def _parse(self, position: int) -> tuple[Array, dict[int, str]]:
        cells = self.columns[position - 1]
        mark = self._mark(position)
        text = "\n".join([cell or "nan" for cell in cells])
        if "_" not in text and (mark == "." or "." not in text):
            with suppress(ValueError):
                numbers = np.array(text.replace(mark, ".").split("\n"), dtype=float)
                if len(numbers) == len(cells) and not np.isinf(numbers).any():
                    return numbers, {}
        numbers, faults = np.full(len(cells), np.nan), {}
        for row, cell in enumerate(cells):
            try:
                numbers[row] = to_number(cell, mark)
            except ValueError:
                mismarked = is_number(cell) and not is_number(cell, mark)
                other = f" with the decimal mark '{mark}'" if mismarked else ""
                faults[row] = (
                    f"{self.where(row, position)}: '{cell[:40]}' is not a number{other}; "
                    "correct it or leave the cell empty"
                )
        return numbers, faults

    def _mark(self, position: int) -> str:
        """The column's decimal mark, from its own numbers or else from the rest of the table."""
        cells = self.columns[position - 1]
        if self.separator is None and "," not in "".join(cells):
            return "."  # A workbook's numbers have no spelling.
        if self.decimal is None and self.separator != ";" and not self._has_commas:
            return "."
        mark = self.decimal or evident_mark(cells)
        if mark:
            return mark
        marked = (i for i, cell in enumerate(cells) if "." in cell or "," in cell)
        row = next((i for i in marked if is_number(cells[i])), None)
        if row is None:
            return "."
        written = "," if "," in cells[row] else "."
        # Beside 998, a value such as 1,002 may well be a thousand and two.
        has_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
        if self._common_mark == written:
            return written
        if self._common_mark is not None and has_hundreds:
            return self._common_mark
        if self._common_mark is None:
            if written == "." and not (has_hundreds and self.separator == ";"):
                return "."
            if self.separator == ";" and not has_hundreds:
                return ","
        elif written == ",":
            return "."
        raise InputError(
            f"{self.where(row, position)}: in '{cells[row]}' the '{written}' could mark decimals "
            "or thousands; give decimal (--decimal) as '.' or ','"
        )


def read_table(path: Path | str, sheet: str | None = None, decimal: str | None = None) -> Table:
    """The file's one table, or the one that `sheet` names or numbers."""
    return choose_table(read_tables(path, decimal), sheet)


def read_tables(
    path: Path | str, decimal: str | None = None, landmarks: Collection[str] = ()
) -> list[Table]:
    """Every sheet or block of a file, but for sheets of notes beside sheets of numbers.

    `landmarks` are column names, in lower case, that mark the header of a table of mostly text.
    """
    blocks = [
        (grid, block) for grid in read_grids(Path(path)) for block in find_blocks(grid, landmarks)
    ]
    blocks = [(grid, block) for grid, block in blocks if block.rows]
    if not blocks:
        raise InputError(f"{path} has no rows of data")
    blocks = [(grid, block) for grid, block in blocks if block.has_numbers] or blocks
    return [_table(str(path), grid, block, decimal) for grid, block in blocks]


def choose_table(tables: list[Table], sheet: str | None) -> Table:
    titles = [table.title or str(number) for number, table in enumerate(tables, 1)]
    if len(tables) == 1 and (sheet is None or not tables[0].title):
        return tables[0]
    if sheet is None:
        raise InputError(
            f"{tables[0].source} holds {len(tables)} tables ({', '.join(titles[:10])}); "
            "give sheet (--sheet) as a name or a number"
        )
    if titles.count(sheet) == 1:
        return tables[titles.index(sheet)]
    if sheet.isdecimal() and 1 <= int(sheet) <= len(tables):
        return tables[int(sheet) - 1]
    raise InputError(f"{tables[0].source} has no one sheet '{sheet}'; {suggestion(sheet, titles)}")


def _table(source: str, grid: Grid, block: Block, decimal: str | None) -> Table:
    header = block.header
    columns = list(zip_longest(*(row.cells for row in block.rows), fillvalue=""))
    if header and grid.separator is not None:
        counted = columns[0] == tuple(str(row + 1) for row in range(len(block.rows)))
        if counted and len(columns) == len(header) + 1 and all(columns[-1]):
            header = ["", *header]  # R writes no name above its row numbers.
        for line, cells in block.rows:
            if len(cells) > len(header) and any(map(is_number, cells[len(header) :])):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} values stand under {len(header)} column "
                    "names; if a name or number holds the separator, put it in quotes"
                )
    columns += [("",) * len(block.rows)] * (len(header) - len(columns))
    # Empty margins are no columns, so that numbering starts where the eye starts it.
    named = list(zip_longest(header, columns, fillvalue=""))
    used = [j for j, (name, cells) in enumerate(named) if name or any(cells)]
    named = named[used[0] : used[-1] + 1]
    return Table(
        source=source,
        title=block.title,
        names=tuple(name or f"column {j}" for j, (name, _) in enumerate(named, 1)),
        columns=[cells for _, cells in named],
        lines=[row.line for row in block.rows],
        separator=grid.separator,
        decimal=decimal,
    )
