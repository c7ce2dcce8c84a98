"""How a table lies on paper, the same in PDF and in Word: its columns' widths, and where a page may end."""

import math
import re
from dataclasses import dataclass

import numpy as np

from scorecard_app.reports.document.table import INDENT, Table
from solvers.arrays import Floats

_CHARACTERS = 104
"""As many as fit across the page in a wide font, with the cells' padding."""
_LONGEST_WORD, _PADDING, _BOLD = 26, 2.2, 1.15
_WHOLE_LINES = 24
"""A table of no more lines is never split."""
_HEAD_LINES, _TAIL_LINES = 8, 24
"""A split leaves at least so many on the first page, and on the last so many or two fifths of them all."""


@dataclass(frozen=True)
class Row:
    """A row's cells. One that only heads others spans the table."""

    cells: tuple[str, ...]
    indented: bool
    marked: bool
    ends_page: bool
    """Whether a page may end after it."""


@dataclass(frozen=True)
class TableLayout:
    """The rows, and each column's share of the width."""

    shares: tuple[float, ...]
    rows: tuple[Row, ...]


def lay_out_table(table: Table) -> TableLayout:
    """Columns are as wide as their text asks for, and those with the longest give way first."""
    rows = [
        (row[0].removeprefix(INDENT), *row[1 : table.labels], *map(_unbroken, row[table.labels :]))
        for row in table.rows
    ]
    least, most = _widths(table, rows)
    if most.sum() > _CHARACTERS and table.labels < len(table.header):
        # Where some intervals would drop to a second line, they all do.
        rows = [(*row[: table.labels], *(cell.replace(" (", "\n(") for cell in row[table.labels :])) for row in rows]
        least, most = _widths(table, rows)
    spare = np.clip((_CHARACTERS - least.sum()) / max((most - least).sum(), 1), 0, 1)
    shares = (widths := least + spare * (most - least)) / widths.sum()
    room = np.maximum(shares * _CHARACTERS - 2, 1)
    lines = np.cumsum([max(1, math.ceil(max([len(cell) for cell in row] / room)) * any(row[1:])) for row in rows])
    laid, indents = [], [row[0].startswith(INDENT) for row in table.rows]
    for index, row in enumerate(rows):
        free = lines[-1] > _WHOLE_LINES and _HEAD_LINES <= lines[index] <= lines[-1] - min(_TAIL_LINES, 0.4 * lines[-1])
        # Indented rows stay with their heading, unless there are very many of them.
        bound = indents[index + 1 : index + 2] == [True] and not all(indents[max(index - 7, 0) : index + 3])
        laid.append(Row(row if any(row[1:]) else row[:1], indents[index], index == table.marked, free and not bound))
    return TableLayout(tuple(shares.tolist()), tuple(laid))


def _widths(table: Table, rows: list[tuple[str, ...]]) -> tuple[Floats, Floats]:
    """In characters, what each column needs so that no word is broken, and so that its usual cell is one line."""
    least, most = [], []
    for header, *cells in zip(table.header, *(row for row in rows if any(row[1:])), strict=True):
        lines = [len(line) for cell in cells for line in cell.split("\n")] or [0]
        words = max(len(word) for cell in (*cells, "") for word in re.split("[ \n]", cell))
        least.append(min(max(words, _BOLD * max(map(len, header.split(" ")))), _LONGEST_WORD) + _PADDING)
        most.append(max(least[-1], min(max(lines), 20 + 1.5 * np.mean(lines)) + _PADDING, 0.6 * len(header)))
    most[0] += 3 * any(row[0].startswith(INDENT) for row in table.rows)
    return np.array(least), np.array(most)


def _unbroken(cell: str) -> str:
    """A figure may part from its interval, but neither is broken."""
    return re.sub(r" (?!\()", "\N{NO-BREAK SPACE}", cell) if len(cell) < 40 else cell
