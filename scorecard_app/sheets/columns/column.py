"""A column after reading: its values, and what was done to get them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from scorecard_app.sheets.cells.cells import Cells, Texts
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.cells.times import date_text, day_of
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import ColumnReading, Kind
from scorecard_app.sheets.notes import Change, Note
from solvers.arrays import Flags, Floats, Integers

NO_LIMITS = (-np.inf, np.inf)
_MAX_LEVELS = 16
_EXCEL_EPOCH = 25_569


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, days since 1970, or for categories and text positions in `labels`. NaN is missing."""

    name: str
    kind: Kind
    values: Floats
    labels: Texts = field(default_factory=Texts)
    unit: str = ""
    limits: tuple[float, float] = NO_LIMITS
    reading: ColumnReading = field(default_factory=ColumnReading)
    """The decisions that a card must carry to read such a column again."""
    assumed_no: bool = False
    """Blanks were read as no, and the user has not said that this is right."""
    blank_missing: bool = True
    """Whether a missing value may be a blank cell, as opposed to one that says "unknown"."""
    worded_missing: bool = False
    """Whether some missing values are cells that say "unknown" or the like."""
    notes: tuple[Note, ...] = ()
    changes: NDArray[np.uint8] | None = None
    """Each cell's `Change`, if any cell has one."""
    typed: Texts = field(default_factory=Texts)
    typed_at: NDArray[np.int32] | None = None
    """For each changed cell, where `typed` has what the file holds."""

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("ordered", "levels")}

    def __setstate__(self, state: dict[str, object]) -> None:
        # Running Python here lets the window's thread have a turn between the columns of a large sheet.
        vars(self).update(state)

    @property
    def header(self) -> str:
        """What the file calls this column."""
        return self.reading.header or self.name

    @property
    def label(self) -> str:
        """What cards, tables and plots call this column."""
        return self.reading.label or self.name

    @property
    def days(self) -> Floats:
        """The values as days since 1 January 1970. Numbers are taken for Excel's day numbers, or for 20240131."""
        if self.kind == "number":
            return days_in(self.values)
        return self.values if self.kind == "date" else np.full(len(self.values), np.nan)

    @property
    def few_whole_numbers(self) -> bool:
        """Whether the values are codes, counts or grades, which a card names one by one."""
        levels = self.levels
        if self.kind != "number" or not 2 <= len(levels) <= _MAX_LEVELS or (levels % 1).any():
            return False
        return bool(levels[-1] - levels[0] < _MAX_LEVELS or (len(levels) == 2 and len(self.ordered) >= 20))

    @property
    def doubt(self) -> str:
        """The open question that keeps this column from being used, if any."""
        return next((note.text for note in self.notes if note.blocks), "")

    def refuse_doubt(self) -> None:
        """Raise that question, if there is one."""
        for note in self.notes:
            if note.blocks:
                raise note.error()

    @cached_property
    def ordered(self) -> Floats:
        """The known values in rising order."""
        ordered = np.sort(self.values)
        return ordered[: np.searchsorted(ordered, np.nan)]

    @cached_property
    def levels(self) -> Floats:
        """Each known value once, in rising order."""
        ordered = self.ordered
        new = ordered[1:] != ordered[:-1]
        return ordered if new.all() else ordered[np.append(True, new)]

    def text(self, value: float) -> str:
        """A value as the user knows it."""
        if self.kind == "number" or np.isnan(value):
            return text_of(float(value))
        return date_text(value) if self.kind == "date" else self.labels[int(value)]

    def as_typed(self, row: int) -> str:
        """What the file holds in a cell that reading changed, and otherwise nothing."""
        return "" if self.typed_at is None or self.typed_at[row] < 0 else self.typed[int(self.typed_at[row])]

    def changed(self, change: Change) -> Flags:
        """The cells that this happened to."""
        return np.zeros(len(self.values), dtype=np.bool_) if self.changes is None else self.changes == change

    def predictor(self) -> Predictor:
        """The column as the methods see it."""
        # That high values were in another unit held for this file. In a new one it is asked again.
        factors = {unit: factor for unit, factor in self.reading.factors.items() if not unit.startswith(("<", ">"))}
        reading = msgspec.structs.replace(self.reading.for_scoring(), factors=factors)
        if self.kind != "number":
            return Predictor(self.name, self.values, tuple(self.labels.all()), reading=reading)
        yes_no = len(self.levels) == 2 and self.levels.tolist() == [0, 1]
        if self.few_whole_numbers and not yes_no:
            reading = msgspec.structs.replace(reading, levels=tuple(map(int, self.levels)))
        return Predictor(self.name, self.values, None, self.unit, yes_no, self.limits, reading)

    def take(self, rows: Integers) -> "Column":
        """The column for those rows, without the labels that none of them has."""
        values, labels = self.values[rows], self.labels
        if self.kind in ("category", "text"):
            places = np.where(np.isnan(values), len(labels), values).astype(np.intp)
            used = np.bincount(places, minlength=len(labels) + 1)[:-1] > 0
            if not used.all():
                values, labels = np.append(np.cumsum(used) - 1.0, np.nan)[places], labels.only(used)
        changes = None if self.changes is None else self.changes[rows]
        typed_at = None if self.typed_at is None else self.typed_at[rows]
        return replace(self, values=values, labels=labels, changes=changes, typed_at=typed_at)


def days_in(numbers: Floats) -> Floats:
    """The days that Excel's day numbers, or numbers such as 20240131, stand for. A year alone is no date."""
    days = np.where((numbers > 2_200) & (numbers < 80_000), numbers - _EXCEL_EPOCH, np.nan)
    written = (numbers > 18e6) & (numbers < 22e6)
    distinct, codes = np.unique(numbers[written], return_inverse=True)
    days[written] = np.array([(day_of(f"{each:.0f}") or [np.nan])[0] for each in distinct])[codes]
    return days


def with_changes(column: Column, cells: Cells, changes: NDArray[np.uint8]) -> Column:
    """The column, knowing what happened to each of its different cells."""
    if not changes.any():
        return column
    typed = Texts([_as_typed(cell) for cell in cells.distinct[changes > 0]])
    places = np.where(changes > 0, np.cumsum(changes > 0) - 1, -1).astype(np.int32)
    return replace(column, changes=changes[cells.codes], typed=typed, typed_at=places[cells.codes])


def _as_typed(cell: object) -> str:
    return (
        cell.replace("\0", "")
        if isinstance(cell, str)
        else str(cell).upper()
        if isinstance(cell, bool)
        else text_of(cell)
    )
