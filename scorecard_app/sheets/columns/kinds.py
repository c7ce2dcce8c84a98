"""Deciding what a column holds, from all its cells."""

import datetime
import re
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.names import names_identifier
from scorecard_app.sheets.cells.spellings import DASHES, is_date, is_missing, key_of, text_of, yes_or_no
from scorecard_app.sheets.cells.units import is_unit, unit_key
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES, category_column, text_column
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.numbers import number_column, numbers_among
from scorecard_app.sheets.decisions import ColumnReading, Kind, Mark
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count

_GRADE = re.compile(r"[0-9][a-z]")
_PADDED = re.compile(r"0[0-9]+|[0-9]{16,}")


def read_column(name: str, cells: Cells, reading: ColumnReading, unit: str = "", mark: Mark | None = None) -> Column:
    """The typed column. `unit` is what its header says, and `mark` the decimal mark of the rest of the file."""
    if cells.is_prose and reading.kind in (None, "text", "date") and not reading.merged:
        sample = cells.sample()
        dated = _kind(name, sample, ~sample.blank) == "date"
        column = text_column(name, cells, reading, reading.kind or ("date" if dated else "text"))
        return replace(column, notes=tuple(_missing_notes(column, cells)))
    missing, real = ({key_of(text_of(text)) for text in each} for each in (reading.missing, reading.real))
    known = np.ones(len(cells.distinct), dtype=np.bool_)
    known[
        [
            index
            for index, key in cells.keys.items()
            if not key or key in missing or (is_missing(key) and key not in real)
        ]
    ] = 0
    if missing:
        known &= ~np.isin(cells.numbers, numbers_among(reading.missing))
    kind = reading.kind or ("category" if reading.merged else _kind(name, cells, known))

    def read(reading: ColumnReading, kind: Kind) -> Column:
        if kind == "number":
            return number_column(name, cells, reading, unit, mark)
        return category_column(name, cells, reading, kind)

    column = read(reading, kind)
    empty = [index for index, key in cells.keys.items() if not key or key in DASHES]
    if reading.blank_is_no is None and empty and kind in ("number", "category") and _is_tick(column, cells, empty):
        kind = "number" if kind == "number" and (reading.kind or column.levels[0] == 1) else "category"
        column = replace(read(msgspec.structs.replace(reading, blank_is_no=True), kind), assumed_no=True)
    blank_missing = not column.reading.blank_is_no and bool(empty)
    worded_missing = column.changes is not None and bool(
        np.isin(column.changes, (Change.MISSING, Change.UNREADABLE)).any()
    )
    return replace(
        column,
        blank_missing=blank_missing,
        worded_missing=worded_missing,
        notes=(*column.notes, *_missing_notes(column, cells)),
    )


def _is_tick(column: Column, cells: Cells, empty: list[int]) -> bool:
    """Whether the column is one value or blank, as when a box is ticked or not."""
    if np.fmin.reduce(column.values) != np.fmax.reduce(column.values) or column.changed(Change.UNREADABLE).any():
        return False
    blanks = np.isin(cells.codes[np.isnan(column.values)], empty).any()
    return bool(blanks) and yes_or_no(key_of(column.text(column.levels[0]))) is not False


def _kind(name: str, cells: Cells, known: np.typing.NDArray[np.bool_]) -> Kind:
    total = int(cells.counts[known].sum())
    words = {index: key for index, key in cells.keys.items() if known[index]}
    if not words:
        return "number"
    different = int(known.sum())
    if any(map(_PADDED.fullmatch, words.values())) and (names_identifier(name) or different > max(0.9 * total, 20)):
        return "text"
    if different <= 40 and all(yes_or_no(key_of(text_of(cell))) is not None for cell in cells.distinct[known]):
        return "number" if all(key in "01" for key in words.values()) else "category"
    numeric = known & ~np.isnan(cells.numbers)
    quantities = {index: found for index, found in cells.quantities.items() if known[index]}
    suffixes = {unit_key(found.unit) for found in quantities.values() if found.unit and not is_unit(found.unit)}
    # One word after every number is a unit, however unusual. Several make labels, such as "1 mild" and "2 severe".
    own_unit = len(suffixes) == 1 and len(min(suffixes)) > 2 and len(quantities) > 3
    graded = different <= 12 and any(map(_GRADE.fullmatch, words.values()))
    limits = np.zeros_like(numeric)
    for index, found in quantities.items():
        if not found.unit or own_unit or (is_unit(found.unit) and not graded):
            (limits if found.limit else numeric)[index] = True
    varied = int(numeric.sum())
    # In 0, 1, 2, >2 the last is one more grade, and in <65, ≥65 both are. Elsewhere it is a laboratory's limit.
    ends = [found.with_point for found in quantities.values()]
    if varied and not np.isin([*cells.numbers[known & ~np.isnan(cells.numbers)][:20], *ends[:20]], range(11)).all():
        numeric |= limits
    numbers = int(cells.counts[numeric].sum())
    # A sample settles the share of dates where there are very many different cells.
    others = [index for index in words if not numeric[index]]
    sample = others if len(others) <= 2000 else sorted(others, key=words.__getitem__)[:: len(others) // 1000]
    dated = [index for index in sample if isinstance(cells.distinct[index], datetime.date) or is_date(words[index])]
    dates = (total - numbers) * cells.counts[dated].sum() / max(cells.counts[sample].sum(), 1)
    serials = cells.numbers[numeric]
    if dates > 0.8 * total or (dates and numbers + dates > 0.8 * total and (serials > 10_000).all()):
        return "date"
    if numbers + dates >= 0.97 * total or (2 * numbers + 2 * dates >= total and (varied > 10 or 2 * varied > numbers)):
        return "number"
    if varied > 20 and different - varied < 10:
        return "number"
    if different > 4:
        different = len({*words.values()}) + int((known & ~np.isnan(cells.numbers)).sum())
    wordy = different > 10 and np.mean([key.count(" ") for key in islice(words.values(), 2000)]) >= 5
    return "text" if wordy or (different > max(0.6 * total, 7)) or different > 20 * MAX_CATEGORIES else "category"


def _missing_notes(column: Column, cells: Cells) -> list[Note]:
    if column.changes is None:
        return []
    name, notes = column.name, []
    if n_missing := int((column.changes == Change.MISSING).sum()):
        among = np.zeros(len(cells.distinct), dtype=np.bool_)
        among[cells.codes[column.changes == Change.MISSING]] = True
        text = f"“{name}” has {count(n_missing, 'cell')} read as gaps: {quote(dict.fromkeys(cells.spelt(among)), 10)}."
        notes.append(Note(text, name, decision="real"))
    if filled := int((column.changes == Change.FILLED).sum()):
        reason = " holds one value or nothing, so it" if column.assumed_no else ""
        answers = (Answer("Blank means no", {"blank_is_no": True}),) * column.assumed_no
        answers += (Answer("Blank means not known", {"blank_is_no": False}),)
        text = f"“{name}”{reason} has {count(filled, 'blank cell')} read as no."
        notes.append(Note(text, name, "", answers, "blank"))
    return notes
