"""A new sheet or DataFrame, read by a card's decisions. Each cell is read by itself, with no regard to other rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import key_of, text_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion, converted, is_unit, unit_in_header, unit_key
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.columns.categories import read_categories
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import ColumnFacts, cells_of, facts_of, place_of, stored_numbers
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.numbers import ReadNumbers, numbers_among, other_units, read_numbers, units_in
from scorecard_app.sheets.columns.ranges import in_range
from scorecard_app.sheets.decisions import ColumnReading, Mark, Reading
from scorecard_app.sheets.formats.repeating import carried_rows
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.notes import Change, OpenQuestion
from scorecard_app.words import significant
from solvers.arrays import Flags, Floats

NewTable = Source | pd.DataFrame


@dataclass(frozen=True, eq=False)
class NewColumn:
    """A column as the new table has it, with what the file and the user say of it in `own`."""

    name: str
    content: "Cells | pd.Series[Any]"
    own: ColumnReading
    file_mark: Mark | None = None
    facts: ColumnFacts | None = None

    @cached_property
    def cells(self) -> Cells:
        return self.content if isinstance(self.content, Cells) else cells_of(self.content)

    @cached_property
    def unit(self) -> str:
        """The unit of the numbers that carry none. A factor for one unit implies it, unless some cells name theirs."""
        if self.own.unit or len(self.own.factors) != 1 or units_in(self.cells):
            return self.own.unit or ""
        return min(self.own.factors)


@dataclass(frozen=True, eq=False)
class Found:
    """A card's column in a new table. The flags and `typed` have one value for each patient."""

    predictor: Predictor
    typed: Floats
    """The plain numbers, before they were read as categories."""
    unreadable: Flags
    """The cell is neither missing nor readable: an unseen category, a word, a date, another unit."""
    filled: Flags
    """The cell was blank, and read as no."""
    beyond: NDArray[np.int8]
    """−1 or 1 where the result lies beyond a laboratory's limit, and −2 or 2 where it may also lie on it."""
    examples: tuple[str, ...] = ()
    """The commonest unreadable cells, for the screen only."""
    units: tuple[str, ...] = ()
    """The units that cells carry, other than the card's."""
    unconverted: str = ""
    """The column's unit, if it is not the card's and no factor leads there."""
    converted: int = 0


def names_of(table: NewTable) -> tuple[str, ...]:
    """The columns' names."""
    return table.names if isinstance(table, Source) else tuple(map(str, table.columns))


def labels_of(table: NewTable) -> list[str]:
    """Each column's label from a code book, or nothing."""
    if isinstance(table, Source):
        return [each.label for each in table.variables]
    facts = facts_of(table).columns
    return [facts[name].reading.label if name in facts else "" for name in names_of(table)]


def size_of(table: NewTable) -> int:
    """The number of patients' rows."""
    return len(table.rows if isinstance(table, Source) else table)


def new_column(table: NewTable, name: str, given: Reading, header: str = "") -> NewColumn:
    """The column of that name, or else that header. `given` holds the user's decisions about this table."""
    place = place_of(names := names_of(table), name, header)
    own = given.column(name := names[place])
    own = replace(own, decimal=own.decimal or given.decimal)
    if isinstance(table, Source):
        if note := table.uncomputed(place):
            raise InputError(note.text)
        declared = replace(table.variables[place], unit=table.variables[place].unit or table.layout.units[place])
        return NewColumn(name, table.cells[place], own.over(declared), table.mark)
    facts = facts_of(table).columns.get(name)
    labels, unit = (facts.reading.value_labels, facts.unit) if facts else ({}, unit_in_header(name))
    carried = {} if facts else carried_rows(names, lambda each: cells_of(table.iloc[:, each]), name)[0]
    series = table.iloc[:, place].iloc[carried.get(place, slice(None))]
    return NewColumn(name, series, own.over(ColumnReading(unit=unit, value_labels=labels)), facts=facts)


def read_new_column(column: NewColumn, reading: ColumnReading, categories: tuple[str, ...] | None, unit: str) -> Found:
    """The column as a card's `reading` has it: as these categories, or else as numbers in this unit."""
    own, facts = column.own, column.facts
    blank_is_no = reading.blank_is_no if own.blank_is_no is None else own.blank_is_no
    used = replace(
        reading,
        # The file's own labels say what its codes mean, whatever the same codes meant to the card.
        missing=(*(code for code in reading.missing if code not in (*own.real, *own.value_labels)), *own.missing),
        factors=reading.factors | own.factors,
        value_labels={} if own.value_labels else reading.value_labels,
        # Where reading has filled the blanks already, the missing values that remain are cells that say "unknown".
        blank_is_no=blank_is_no and (facts is None or facts.blank_missing),
        # The possible range is in the card's unit, so it is applied after any conversion.
        minimum=None,
        maximum=None,
    )
    stored = None if isinstance(column.content, Cells) or categories or own.merged else stored_numbers(column.content)
    cells = None if stored is not None else _recoded(column, used, categories)
    units, in_unit = list[str](), True
    if cells is not None and categories is not None:
        values, changes = read_categories(cells, used, categories)
        read = ReadNumbers(values, changes, np.zeros(len(values), dtype=np.int8))
    else:
        if cells is None:
            read = _stored(np.asarray(stored), used, facts)
            bare = ~np.isnan(read.values)
        else:
            read = read_numbers(cells, replace(used, decimal=own.decimal or _mark(column, reading)), unit)
            bare = ~np.isnan(read.values)
            bare[[index for index, found in cells.quantities.items() if found.unit] + list(cells.spans)] = False
            units = other_units(cells, unit) if unit else list(filter(is_unit, units_in(cells)))
        changed = _convert(read.values, bare, column.unit, unit, used)
        read.changes[changed] = Change.CONVERTED
        in_unit = bool(changed.any() or not bare.any() or conversion(column.unit, unit) == 1)
    codes = slice(None) if cells is None else cells.codes
    values, changes = read.for_scoring()[codes] if read.beyond.any() else read.values[codes], read.changes[codes]
    filled = changes == Change.FILLED
    if facts and facts.reading.blank_is_no:
        nos = [index for index, each in enumerate(categories or ["0"]) if yes_or_no(key_of(each)) is False]
        filled = np.isin(values, nos)
    return Found(
        Predictor(column.name, values, categories, unit, reading=reading),
        values if cells is None else cells.numbers[codes],
        changes == Change.UNREADABLE,
        filled,
        read.beyond[codes],
        () if cells is None else tuple(cells.spelt(read.changes == Change.UNREADABLE)),
        tuple(units),
        "" if in_unit else column.unit,
        int(np.count_nonzero(changes == Change.CONVERTED)),
    )


def _stored(values: Floats, reading: ColumnReading, facts: ColumnFacts | None) -> ReadNumbers:
    """`read_numbers` for a column that a table holds as numbers, without looking for its different cells."""
    changes, beyond = np.zeros(len(values), dtype=np.uint8), np.zeros(len(values), dtype=np.int8)
    if reading.blank_is_no:
        blank = np.isnan(values)
        values[blank], changes[blank] = 0.0, Change.FILLED
    if reading.missing:
        values[np.isin(values, numbers_among(reading.missing))] = np.nan
    # A typed table holds <5 as 5.
    for side, limit in ((-1, facts.low), (1, facts.high)) if facts else ():
        if facts and limit is not None:
            beyond[values == limit] = side * (1 + facts.measured_at_limit)
    return ReadNumbers(values, changes, beyond)


def _recoded(column: NewColumn, reading: ColumnReading, categories: tuple[str, ...] | None) -> Cells:
    """The cells in the card's terms: by the user's list of values and ranges, and by the file's own value labels."""
    cells, own = column.cells, column.own
    labels = list(own.value_labels.values())
    if categories is None:
        named = all(yes_or_no(key_of(label)) is not None for label in labels)
    else:
        bare = replace(reading, blank_is_no=False)
        named = not np.isnan(read_categories(Cells.of(np.array(labels, dtype=object)), bare, categories)[0]).all()
    pairs = own.value_labels.items() if named else ((label, code) for code, label in own.value_labels.items())
    recoding = {key_of(text_of(old)): new for old, new in (*pairs, *own.merged.items())}
    if not recoding:
        return cells
    missing = {key_of(text_of(code)) for code in own.missing}
    keys = [key_of(text_of(cell)) for cell in cells.distinct]
    distinct = cells.distinct.copy()
    inside = np.array([in_range(old, cells.numbers) for old in own.merged], dtype=np.bool_).reshape(-1, len(keys))
    for new, rows in zip(own.merged.values(), inside & (inside.sum(axis=0) == 1), strict=True):
        distinct[rows] = new
    for index, key in enumerate(keys):
        distinct[index] = "unknown" if key in missing else recoding.get(key, distinct[index])
    return Cells(cells.codes, distinct)


def _convert(values: Floats, among: Flags, stated: str, unit: str, reading: ColumnReading) -> Flags:
    """Put numbers from the column's stated unit into the card's, in place, and say which were."""
    factor = {unit_key(each): factor for each, factor in reading.factors.items()}.get(unit_key(stated))
    if not stated or not (factor or (conversion(stated, unit) != 1 and converted(1.0, stated, unit))):
        return np.zeros_like(among)
    distinct, codes = np.unique(values[among], return_inverse=True)
    results = [significant(each * factor) if factor else converted(each, stated, unit) for each in distinct]
    values[among] = np.array(results, dtype=np.float64)[codes]
    return among


def _mark(column: NewColumn, reading: ColumnReading) -> Mark | None:
    """The mark on which the card and the file agree. So other rows can raise a question, but never change a total."""
    cells, name, file_mark = column.cells, column.name, column.file_mark
    if not isinstance(column.content, Cells) and not reading.decimal:
        file_mark = None if any("," in text for text in cells.words.values()) else "."
    unsure = [index for index, found in cells.quantities.items() if found.with_point != found.with_comma]
    marks = {mark for mark in (reading.decimal, *(cells.marks or [file_mark])) if mark}
    if unsure and len(marks) != 1:
        raise OpenQuestion(
            f"In “{name}”, numbers such as “{cells.words[unsure[0]]}” fit both a decimal point and a decimal comma. "
            "Say which the file uses.",
            "decimal",
        )
    return min(marks, default=None)


def typed_column(column: NewColumn, reading: ColumnReading, given: Reading) -> Column:
    """The column typed from its own cells, for dates and other values that no item scores directly."""
    day_first = given.day_first if column.own.day_first is None else column.own.day_first
    own = replace(column.own, day_first=day_first).over(replace(reading, header="", source=None, day_first=None))
    return read_column(column.name, column.cells, own, column.unit, column.file_mark)
