"""One sheet's cells exactly as the file holds them, and the limits on their number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells, Objects
from solvers.arrays import Floats, Integers
from solvers.control import Control

MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 60_000_000
MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 4 << 30
_BLOCK_ROWS = 5_000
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
    widths: Integers | None = None
    """In delimited text: how many fields each row has."""
    percent: dict[int, list[int]] = field(default_factory=dict)
    """By column: the rows whose cells are formatted as percentages, and so show 0.45 as 45%."""
    regular: bool = False
    """The format has one row of names and then only patients."""

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def row(self, index: int) -> list[object]:
        """One row's cells. An empty cell is an empty string."""
        return [column.distinct[column.codes[index]] for column in self.columns]

    def block(self, start: int = 0, stop: int | None = None) -> Objects:
        """The cells of those rows, as an array of rows."""
        return np.stack([column.distinct[column.codes[start:stop]] for column in self.columns], axis=1)


def letter(column: int) -> str:
    """The spreadsheet's name for the column at that place, such as A for 0."""
    return (letter(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"Its cells reach row {rows:,} and column {letter(columns - 1)} ({columns:,} columns). The limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Delete stray cells far from the table, or save only the rows and columns that you need."
        )


def gather(rows: Iterable[Sequence[object]], control: Control, total: int = 0) -> tuple[tuple[Cells, ...], Integers]:
    """The columns, and each row's length. Taking a block at a time keeps one copy of each repeated cell."""
    source, parts, widths = iter(rows), list[list[_Part]](), [np.empty(0, dtype=np.intp)]
    done = 0
    while block := list(islice(source, _BLOCK_ROWS)):
        lengths = np.fromiter(map(len, block), dtype=np.intp, count=len(block))
        width = max(int(lengths.max()), len(parts), 1)
        check_size(done + len(block), width)
        for index in np.flatnonzero(lengths < width).tolist():
            block[index] = [*block[index], *[""] * (width - len(block[index]))]
        cells = np.array(block, dtype=object)
        parts += [[_part(np.full(done, "", dtype=object))] for _ in range(width - len(parts))]
        for index, part in enumerate(parts):
            part.append(_part(cells[:, index]))
        widths.append(lengths)
        done += len(block)
        control.report("Reading rows", done=done, total=total)
    return tuple(_joined(parts.pop(0)) for _ in range(len(parts))), np.concatenate(widths)


class _Part(NamedTuple):
    """A block of a column. Its different cells are the `numbers` and then the `others`."""

    codes: NDArray[np.int16]
    numbers: Floats
    others: Objects


def _part(values: Objects) -> _Part:
    """Numbers leave their Python objects, which take four times the memory and are slow to compare."""
    found = Cells.of(values)
    numeric = np.fromiter(map(isinstance, found.distinct, repeat(float)), dtype=np.bool_)
    places = np.where(numeric, np.cumsum(numeric), numeric.sum() + np.cumsum(~numeric)) - 1
    return _Part(places.astype(np.int16)[found.codes], found.distinct[numeric].astype(float), found.distinct[~numeric])


def _joined(parts: list[_Part]) -> Cells:
    number_codes, numbers = pd.factorize(np.concatenate([part.numbers for part in parts]))
    others = Cells.of(np.concatenate([part.others for part in parts]))
    by_number = np.split(number_codes, np.cumsum([len(part.numbers) for part in parts[:-1]], dtype=np.intp))
    by_other = np.split(
        others.codes + len(numbers), np.cumsum([len(part.others) for part in parts[:-1]], dtype=np.intp)
    )
    codes = [np.concatenate(pair)[part.codes] for part, *pair in zip(parts, by_number, by_other, strict=True)]
    return Cells(np.concatenate(codes, dtype=np.int32), np.concatenate([numbers.astype(object), others.distinct]))
