"""Cells read as dates, whose values are days since 1 January 1970."""

import numpy as np
from msgspec.structs import replace

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import is_missing, name_key
from scorecard_app.sheets.cells.times import day_of
from scorecard_app.sheets.columns.column import Column, days_in, with_changes
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count
from solvers.arrays import Flags, Floats


def date_column(name: str, cells: Cells, reading: ColumnReading) -> Column:
    """The column as days. Its `reading` has the order of day and month, if its cells prove one."""
    days, missing, day_first, unsure = _read(cells, reading)
    unreadable = np.isnan(days) & ~missing & ~cells.blank
    notes = [_order_question(name, unsure)] if unsure else []
    if unreadable.any():
        text = f"“{name}” has {count(int(cells.counts[unreadable].sum()), 'cell')} with no date, read as gaps."
        notes.append(Note(text, name, f"The file has {quote(cells.spelt(unreadable), 4)}."))
    changes = (unreadable * Change.UNREADABLE + (missing & ~cells.blank) * Change.MISSING).astype(np.uint8)
    column = Column(name, "date", days[cells.codes], reading=replace(reading, day_first=day_first), notes=tuple(notes))
    return with_changes(column, cells, changes)


def _read(cells: Cells, reading: ColumnReading) -> tuple[Floats, Flags, bool | None, str]:
    """The days, the cells that say "not known", whether the day comes first, and a cell that leaves this open."""
    keys, codes = list(map(str.casefold, cells.texts)), set(map(name_key, reading.missing))
    missing = np.array([key in codes or is_missing(key) for key in keys], dtype=np.bool_)
    both = np.array([day_of(key) or (np.nan, np.nan) for key in keys]).reshape(-1, 2)
    stored = ~np.isnan(cells.numbers)
    both[stored] = days_in(cells.numbers[stored])[:, None]
    both[missing] = np.nan
    # A cell such as 25/03/2024 has no date under the other order.
    proofs = (np.isnan(both[:, ::-1]) & ~np.isnan(both)).any(axis=0).tolist()
    day_first = proofs[0] if sum(proofs) == 1 and reading.day_first is None else reading.day_first
    open_cells = np.flatnonzero((np.abs(both[:, 0] - both[:, 1]) > 0) & (day_first is None))
    days = np.where(np.isnan(both[:, 0]), both[:, 1], both[:, 0]) if day_first is None else both[:, int(not day_first)]
    return days, missing, day_first, keys[open_cells[0]] if len(open_cells) else ""


def _order_question(name: str, example: str) -> Note:
    """It holds up only what needs these dates, so it is not among the sheet's questions."""
    answers = (Answer("Day first", {"day_first": True}), Answer("Month first", {"day_first": False}))
    text = f"The dates in “{name}” do not show whether the day or the month comes first."
    return Note(text, name, f"The file has “{example}”.", answers, "date_order", blocks=True)
