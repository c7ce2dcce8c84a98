"""What a sheet's columns usually hold, by which its rows are judged."""

import datetime
from collections.abc import Iterable

import numpy as np

from scorecard_app.sheets.cells.cells import Cells, Parsed
from scorecard_app.sheets.cells.spellings import is_date, is_missing, key_of, name_key, quantity, text_of, yes_or_no
from scorecard_app.sheets.cells.units import is_unit
from scorecard_app.sheets.formats.grid import Grid
from scorecard_app.words import listing
from solvers.arrays import Integers

HEAD_ROWS = 60
"""How many filled rows are searched for the header."""


class Shape:
    """What each column usually holds, to tell a patient's row from any other."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.filled: Integers = np.zeros(len(grid), dtype=np.intp)
        for column in grid.columns:
            self.filled += ~column.blank[column.codes]
        self.rows = np.flatnonzero(self.filled)
        later = self.rows[min((len(self.rows) + 1) // 2, HEAD_ROWS) :]
        sample = later[:: max(len(later) // 40, 1)]
        self.measured = [self._mostly_numbers(column, sample) for column in grid.columns]

    @staticmethod
    def _mostly_numbers(column: Cells, sample: Integers) -> bool:
        if isinstance(column.distinct, Parsed):
            return True
        cells = [
            cell for cell in column.distinct[column.codes[sample]] if (key := name_key(cell)) and not is_missing(key)
        ]
        return 2 * sum(map(is_measure, cells)) >= max(len(cells), 1)

    def texts(self, row: int) -> list[str]:
        """The row's cells as tidy text."""
        return [text_of(cell) for cell in self.grid.row(row)]

    def labels(self, row: int) -> list[int]:
        """The columns in which this row has a word that patients do not have."""
        found = []
        for index, column in enumerate(self.grid.columns):
            code = column.codes[row]
            cell = column.distinct[code]
            if column.blank[code] or is_measure(cell) or is_missing(key := name_key(cell)):
                continue
            rare = max(1 + (len(self.rows) > 10), len(self.rows) // 15)
            if self.measured[index] or (column.counts[code] <= rare and (len(key) < 2 or yes_or_no(key) is None)):
                found.append(index)
        return found

    def is_heading(self, row: int) -> bool:
        """Whether the row has words over columns of numbers, and nothing that a patient would have."""
        labels, texts = self.labels(row), self.texts(row)
        plain = [
            index for index, text in enumerate(texts) if text and index not in labels and not is_missing(key_of(text))
        ]
        return any(self.measured[index] for index in labels) and all(is_unit(texts[index]) for index in plain)


def is_measure(cell: object) -> bool:
    """Whether the cell is a number or a date, stored or typed."""
    if isinstance(cell, str):
        found = quantity(text := text_of(cell))
        return is_date(text.casefold()) or (found is not None and (not found.unit or is_unit(found.unit)))
    return isinstance(cell, int | float | datetime.date | datetime.time | datetime.timedelta)


def row_list(rows: Iterable[int], most: int = 8) -> str:
    """Such as "rows 1 and 2", numbered as the spreadsheet does."""
    places = np.fromiter(rows, dtype=np.intp)
    shown = [str(row + 1) for row in places[:most]] + [f"{len(places) - most:,} more"] * (len(places) > most)
    return f"{'row' if len(places) == 1 else 'rows'} {listing(shown)}"
