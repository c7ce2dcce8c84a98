"""How a table lies on paper, the same in PDF and in Word: its columns' widths, and where a page may end."""

import math
import re
from dataclasses import dataclass

import numpy as np

from scorecard_app.reports.document.table import INDENT, Table
from solvers.arrays import Floats

# Widths are in digits of DejaVu Sans, which is the widest font that a reader's program is likely to substitute.
_PAGE, _SPARE, _PADDING, _INDENT, _MAX_WORD = 92, 3, 1.6, 1.8, 26
_GLUE = "\N{NO-BREAK SPACE}"
_BOLD = 1.14
_NARROW = re.compile(r"[\s.,:;()/'fijlrt]")
_WHOLE_LINES = 24
"""A table of no more lines is never split."""
_HEAD_LINES, _TAIL_LINES = 8, 24
"""A split leaves at least so many on the first page, and on the last so many or two fifths of them all."""
_Cells = tuple[str, ...]


@dataclass(frozen=True)
class Row:
    """A row's cells, with a newline wherever a line must end. A row that only heads others has one cell."""

    cells: _Cells
    indented: bool
    marked: bool
    ends_page: bool
    """Whether a page may end after it."""


@dataclass(frozen=True)
class TableLayout:
    """The rows, and each column's share of the width."""

    header: _Cells
    rows: tuple[Row, ...]
    shares: tuple[float, ...]
    scale: float
    """What the type must shrink by, so that no word or number is broken."""


def lay_out_table(table: Table) -> TableLayout:
    """Columns are as wide as their text asks for, and those with the longest give way first."""
    header, labels = tuple(each.replace(" (n", "\n(n") for each in table.header), table.labels
    rows = [(row[0].removeprefix(INDENT), *row[1:labels], *map(_unbroken, row[labels:])) for row in table.rows]
    indents = [row[0].startswith(INDENT) for row in table.rows]
    least, most = _widths(header, rows, any(indents))
    if least.sum() > _PAGE - _SPARE:
        # Where any interval must drop to a second line, they all do.
        rows = [(*row[:labels], *(cell.replace(f"{_GLUE}(", "\n(") for cell in row[labels:])) for row in rows]
        least, most = _widths(header, rows, any(indents))
    widths = least + (most - least) * np.clip((_PAGE - least.sum()) / max((most - least).sum(), 1), 0, 1)
    rooms = widths * max(1, _PAGE / widths.sum()) - _PADDING
    lines = np.cumsum([max(map(_lines, row, rooms)) if any(row[1:]) else 1 for row in rows])
    laid = []
    for index, row in enumerate(rows):
        last = lines[-1] - min(_TAIL_LINES, 0.4 * lines[-1])
        free = bool(lines[-1] > _WHOLE_LINES and _HEAD_LINES <= lines[index] <= last)
        # Indented rows stay with their heading, unless there are very many of them.
        bound = indents[index + 1 : index + 2] == [True] and not all(indents[max(index - 7, 0) : index + 3])
        laid.append(Row(row if any(row[1:]) else row[:1], indents[index], index == table.marked, free and not bound))
    shares = tuple((widths / widths.sum()).tolist())
    return TableLayout(header, tuple(laid), shares, min(1.0, _PAGE / float(least.sum()) + 1e-9))


def _width(text: str) -> float:
    return len(text) - 0.45 * len(_NARROW.findall(text)) + 0.35 * len(re.findall("[%<>−+→≥=mwMW]", text))


def _lines(cell: str, room: float) -> int:
    return sum(max(1, math.ceil(_width(line) / room - 1e-6)) for line in cell.split("\n"))


def _widths(header: _Cells, rows: list[_Cells], indented: bool) -> tuple[Floats, Floats]:
    """What each column needs so that no word is broken, and so that its usual cell takes no further line."""
    least, most = [], []
    for name, *cells in zip(header, *(row for row in rows if any(row[1:])), strict=True):
        lines = [_width(line) for cell in (*cells, "") for line in cell.split("\n")]
        words = [_width(word) for cell in cells for word in re.split("[ \n]", cell)]
        least.append(min(max(*words, *(_BOLD * _width(word) for word in re.split("[ \n]", name)), 1), _MAX_WORD))
        most.append(max(least[-1], min(max(lines), 18 + 1.5 * float(np.mean(lines))), 0.6 * _width(name)))
    extra = _PADDING + _INDENT * indented * (np.arange(len(header)) == 0)
    return np.array(least) + extra, np.array(most) + extra


def _unbroken(cell: str) -> str:
    return cell.replace(" ", _GLUE) if len(cell) < 40 else cell
