"""Deciding what a column holds, from all its cells."""

import datetime
import re
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.names import means, names_identifier
from scorecard_app.sheets.cells.spellings import DASHES, REDCAP_CODES, is_date, is_missing, key_of, text_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion, is_unit, unit_key
from scorecard_app.sheets.columns.categories import (
    MAX_CATEGORIES,
    category_column,
    labels_by_code,
    missing_keys,
    text_column,
)
from scorecard_app.sheets.columns.column import Column, days_in
from scorecard_app.sheets.columns.dates import date_column
from scorecard_app.sheets.columns.numbers import number_column, numbers_among
from scorecard_app.sheets.columns.ranges import dated_ranges, range_order
from scorecard_app.sheets.columns.suspects import ceiling_of
from scorecard_app.sheets.decisions import ColumnReading, Kind, Mark
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count, listing
from solvers.arrays import Flags

_GRADE = re.compile(r"[0-9][a-z]")
_PADDED = re.compile(r"0[0-9]+|[0-9]{16,}")
_PAIR = re.compile(r"[1-9]\d{1,2} ?/ ?[1-9]\d{1,2}(?: ?mmhg)?")
_ICD_9 = re.compile(r"(?:v\d\d|e\d{3})(?:\.?\d\d?)?")
_CODES = re.compile(
    r"(?<![a-z])(?:icd|drg|opcs|snomed)(?![a-z])|(?<![a-z])code$"
    r"|^(?:(?:main|primary|principal|secondary|admission|admitting|discharge|final).?)?(?:diag|diagnos[ie]s|dx).?\d*$"
)
_COUNT = re.compile(r"(?<![a-z])(?:n|no|num|number|count|weight|age|years?|days?|time|score|shocks?)(?![a-z])")
_DURATION = re.compile(r"durat|dauer|dur[eé]e|length|elapsed|delay|wait|time (?:to|in|on)\b|(?<![a-z])to(?![a-z])")
_NO_ANSWER = re.compile(r"refus|declin|n[o'’]t (?:know|app|ask|ans)|no (?:answer|response)|missing|unknown|unable")
_TICKS = {"x", "+", "√", "☑", "☒", "✗", "positive", "pos", "present", "ticked", "selected"}


def read_column(name: str, cells: Cells, reading: ColumnReading, unit: str = "", mark: Mark | None = None) -> Column:
    """The typed column. `unit` is what its header says, and `mark` the decimal mark of the rest of the file."""
    if cells.is_prose and reading.kind in (None, "text", "date") and not reading.merged:
        sample = cells.sample()
        kind = reading.kind or _kind(name, sample, ~sample.blank, unit)
        if kind != "number" or not sample.spans:
            column = (date_column if kind == "date" else text_column)(name, cells, reading)
            return replace(column, notes=(*column.notes, *_missing_notes(column, cells)))
    reading = _with_redcap_codes(cells, reading)
    known = _known(cells, reading)
    reading, notes = _with_ranges_restored(name, cells, known, reading)
    kind = (
        reading.kind or _declared_kind(name, cells, known, reading) or _kind(reading.label or name, cells, known, unit)
    )
    if kind == "number" and reading.value_labels:
        codes = [code for code, label in labels_by_code(reading).items() if _says_no_answer(key_of(label))]
        reading = reading.over(ColumnReading(missing=tuple(codes))) if codes else reading

    def read(kind: Kind, **changes: object) -> Column:
        changed = msgspec.structs.replace(reading, **changes)
        if kind == "number":
            return number_column(name, cells, changed, unit, mark)
        return date_column(name, cells, changed) if kind == "date" else category_column(name, cells, changed, kind)

    column = read(kind)
    if kind == "number" and reading.maximum is None and (ceiling := ceiling_of(column)):
        column = read(kind, maximum=ceiling)
    empty = [index for index, key in cells.keys.items() if not key or key in DASHES]
    if reading.blank_is_no is None and empty and kind in ("number", "category") and _is_tick(column, cells, empty):
        if _says_yes(key_of(column.text(column.levels[0])), column):
            kind = "number" if kind == "number" and (reading.kind or column.levels[0] == 1) else "category"
            column = replace(read(kind, blank_is_no=True), assumed_no=True)
        else:
            text = f"“{name}” holds one value or nothing. That value is no yes, so blank cells are read as gaps."
            notes.append(Note(text, name, "", (Answer("Blank means no", {"blank_is_no": True}),), "blank"))
    worded_missing = column.changes is not None and bool(
        np.isin(column.changes, (Change.MISSING, Change.UNREADABLE, Change.IMPOSSIBLE)).any()
    )
    return replace(
        column,
        blank_missing=not column.reading.blank_is_no and bool(empty),
        worded_missing=worded_missing,
        notes=(*notes, *column.notes, *_missing_notes(column, cells)),
    )


def names_codes(name: str) -> bool:
    """Such as "ICD-9" or "Main diagnosis", but not "Age at diagnosis" or "Number of ICD codes"."""
    return bool(_CODES.search(name.casefold())) and not _COUNT.search(name.casefold())


def _known(cells: Cells, reading: ColumnReading) -> Flags:
    """Which different cells are not missing."""
    missing, real = missing_keys(reading), {key_of(text_of(text)) for text in reading.real}
    known = ~np.isin(cells.numbers, numbers_among(reading.missing))
    for index, key in cells.keys.items():
        known[index] = key and key not in missing and (key in real or not is_missing(key))
    return known


def _with_redcap_codes(cells: Cells, reading: ColumnReading) -> ColumnReading:
    """A code such as NI is missing beside numbers, beside yes and no, and beside another of REDCap's codes."""
    meant = {*labels_by_code(reading), *(key_of(text_of(text)) for text in reading.real)}
    found = {cells.words[index] for index, key in cells.keys.items() if key in REDCAP_CODES and key not in meant}
    if not found:
        return reading
    words = {key for index, key in cells.keys.items() if index not in cells.quantities} - REDCAP_CODES
    others = {key for key in words if key and not is_missing(key)}
    answers = all(yes_or_no(key) is not None for key in others) and (others or len(cells.words) < len(cells.distinct))
    if answers or words & {"asku", "nask", "navu"} or reading.value_labels:
        return msgspec.structs.replace(reading, missing=tuple(dict.fromkeys((*reading.missing, *sorted(found)))))
    return reading


def _with_ranges_restored(
    name: str, cells: Cells, known: Flags, reading: ColumnReading
) -> tuple[ColumnReading, list[Note]]:
    """Excel turns 3-5 into 5 March. The ranges are put back where they then fit together."""
    if reading.kind not in (None, "category") or reading.value_labels or len(cells.distinct) > MAX_CATEGORIES:
        return reading, []
    texts = [text_of(cell) for cell in cells.distinct[known]]
    if not (dated := dated_ranges(texts)):
        return reading, []
    text = f"In “{name}”, Excel has turned ranges into dates."
    if not range_order({dated.get(each, each) for each in texts}):
        text += " Retype them as text, or give each its range as a value label."
        return reading, [Note(text, name, f"The file has {quote(dated)}.", (), "labels", asks=True, blocks=True)]
    shown = listing(f"“{old}” as {new}" for old, new in sorted(dated.items()))
    note = Note(text, name, f"Read: {shown}.", (Answer("That is right", {"value_labels": dated}),), "labels", asks=True)
    return msgspec.structs.replace(reading, value_labels=dated), [note]


def _declared_kind(name: str, cells: Cells, known: Flags, reading: ColumnReading) -> Kind | None:
    """The kind that merges, an order, labels or the name imply. A scale labelled at its ends stays a number."""
    if reading.merged or reading.order:
        return "category"
    if by_code := labels_by_code(reading):
        meant = {key for code, label in by_code.items() for key in (code, key_of(label))}
        silent = {code for code, label in by_code.items() if _says_no_answer(key_of(label))}
        keys = np.array([key_of(text_of(cell)) for cell in cells.distinct[known]], dtype=object)
        answered = np.array([key not in silent for key in keys], dtype=np.bool_)
        labelled = np.array([key in meant or key.lstrip("0") in meant for key in keys[answered]], dtype=np.bool_)
        counts = cells.counts[known][answered]
        most = len(by_code) > 1 and 2 * labelled.sum() >= len(labelled) and counts[labelled].sum() >= 0.9 * counts.sum()
        if labelled.any() and (labelled.all() or most):
            return "category"
    if (
        means("date", name, reading.label)
        and len(numbers := cells.numbers[known])
        and (days_in(numbers) > -22_000).all()
    ):
        return "date"
    icd_9 = sum(bool(_ICD_9.fullmatch(key)) for key in cells.keys.values()) > 1
    if (icd_9 or names_codes(name) or names_codes(reading.label)) and not names_identifier(name):
        numbers = cells.numbers[known]
        if len(numbers) > 2 and np.fmax.reduce(numbers, initial=0) > 1:
            return "category" if 2 * len(numbers) <= len(cells.codes) or len(numbers) <= MAX_CATEGORIES else "text"
    return None


def _says_no_answer(key: str) -> bool:
    return is_missing(key) or bool(_NO_ANSWER.search(key))


def _says_yes(key: str, column: Column) -> bool:
    """A yes, a tick, or the finding itself, as "Diabetes" typed under "History of diabetes"."""
    named = (
        len(key) > 2 and not key[0].isdigit() and any(key in name.casefold() for name in (column.name, column.label))
    )
    return bool(yes_or_no(key)) or key in _TICKS or (named and not key.startswith(("no", "neg", "absent")))


def _is_tick(column: Column, cells: Cells, empty: list[int]) -> bool:
    """Whether the column is one value or blank, as when a box is ticked or not."""
    if np.fmin.reduce(column.values) != np.fmax.reduce(column.values) or column.changed(Change.UNREADABLE).any():
        return False
    blanks = np.isin(cells.codes[np.isnan(column.values)], empty).any()
    return bool(blanks) and yes_or_no(key_of(column.text(column.levels[0]))) is not False


def _kind(name: str, cells: Cells, known: Flags, unit: str) -> Kind:
    words = {index: key for index, key in cells.keys.items() if known[index]}
    if not words:
        return "number"
    total = int(cells.counts[known].sum())
    different = int(known.sum())
    if any(map(_PADDED.fullmatch, words.values())) and (names_identifier(name) or different > max(0.9 * total, 20)):
        return "text"
    if different <= 40 and all(yes_or_no(key_of(text_of(cell))) is not None for cell in cells.distinct[known]):
        return "number" if all(key in "01" for key in words.values()) else "category"
    numeric = known & ~np.isnan(cells.numbers)
    if 2 * sum(cells.counts[index] for index, key in words.items() if _PAIR.fullmatch(key)) > total and different > 7:
        return "text"
    if _holds_spans(name, cells, unit):
        numeric[list(cells.spans)] = True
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
    # However often it occurs, one word among many different numbers is an error or a missing value, and no category.
    lone_word = different - varied == 1 and not any(map(str.isdigit, words[others[0]])) and words[others[0]] != "none"
    if (varied > 20 and different - varied < 10) or (varied > 5 and lone_word):
        return "number"
    if different > 4:
        different = len({*words.values()}) + int((known & ~np.isnan(cells.numbers)).sum())
    wordy = different > 10 and np.mean([key.count(" ") for key in islice(words.values(), 2000)]) >= 5
    return "text" if wordy or (different > max(0.6 * total, 7)) or different > 20 * MAX_CATEGORIES else "category"


def _holds_spans(name: str, cells: Cells, unit: str) -> bool:
    """Whether cells such as 2:18 are lengths of time, and not times of day."""
    return any(
        span.unit == "weeks" or span.with_point > 24 * 60 or isinstance(cells.distinct[index], datetime.timedelta)
        for index, span in cells.spans.items()
    ) or bool(cells.spans and (conversion(unit, "min") or _DURATION.search(name.casefold())))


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
