"""One sheet's cells exactly as the file holds them, and the limits on their number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells import Cells, Objects
from solvers.arrays import Integers
from solvers.control import Control

MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 60_000_000
MOST_FILE_BYTES = 1 << 30
MOST_UNPACKED_BYTES = 4 << 30
_BLOCK_ROWS = 20_000
Area = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, each as row and column."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Row 0 and column 0 are the file's cell A1."""

    columns: tuple[Cells, ...]
    name: str = ""
    """The sheet's name. Delimited text has none."""
    hidden: frozenset[int] | None = frozenset()
    """The hidden rows, or None where the format does not tell."""
    uncomputed: dict[int, int] = field(default_factory=dict)
    """By column: how many formulas have no stored result."""
    merged: tuple[Area, ...] = ()
    delimiter: str = ""
    encoding: str = ""
    widths: Integers | None = None
    """In delimited text: how many fields each row has."""

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def row(self, at: int) -> list[object]:
        """One row's cells. An empty cell is an empty string."""
        return [column.distinct[column.codes[at]] for column in self.columns]

    def block(self, start: int = 0, stop: int | None = None) -> Objects:
        """The cells of those rows, as an array of rows."""
        return np.stack([column.distinct[column.codes[start:stop]] for column in self.columns], axis=1)


def letter(column: int) -> str:
    """The spreadsheet's name for the column at that place, such as A for 0."""
    return (letter(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"Its cells reach row {rows:,} and column {letter(columns - 1)} ({columns:,} columns). The limits are "
            f"{MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. "
            "Delete stray cells far from the table, or save only the rows and columns that you need."
        )


def gather(rows: Iterable[Sequence[object]], control: Control, total: int = 0) -> tuple[tuple[Cells, ...], Integers]:
    """The columns, and each row's length. Taking a block at a time keeps one copy of each repeated cell."""
    source, parts, widths = iter(rows), list[list[Cells]](), [np.empty(0, dtype=np.intp)]
    done = 0
    while block := list(islice(source, _BLOCK_ROWS)):
        lengths = np.fromiter(map(len, block), dtype=np.intp, count=len(block))
        width = max(int(lengths.max()), len(parts), 1)
        check_size(done + len(block), width)
        for at in np.flatnonzero(lengths < width).tolist():
            block[at] = [*block[at], *[""] * (width - len(block[at]))]
        cells = np.array(block, dtype=object)
        parts += [[Cells.of(np.full(done, "", dtype=object))] for _ in range(width - len(parts))]
        for at, part in enumerate(parts):
            found = Cells.of(cells[:, at])
            part.append(Cells(found.codes.astype(np.int16), found.distinct))
        widths.append(lengths)
        done += len(block)
        control.report("Reading rows", done=done, total=total)
    return tuple(_joined(parts.pop(0)) for _ in range(len(parts))), np.concatenate(widths)


def _joined(parts: list[Cells]) -> Cells:
    merged = Cells.of(np.concatenate([part.distinct for part in parts]))
    starts = np.cumsum([0, *(len(part.distinct) for part in parts[:-1])])
    codes = [merged.codes[start:][part.codes] for start, part in zip(starts, parts, strict=True)]
    return Cells(np.concatenate(codes, dtype=np.int32), merged.distinct)
