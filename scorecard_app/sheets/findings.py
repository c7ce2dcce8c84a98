"""What to report about a typed sheet, before any outcome is chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import is_missing, text_of
from scorecard_app.sheets.cells.units import converted
from scorecard_app.sheets.cohorts import guards
from scorecard_app.sheets.cohorts.events import outcome_values
from scorecard_app.sheets.cohorts.reasons import wording
from scorecard_app.sheets.cohorts.repeats import equal_rows
from scorecard_app.sheets.columns import suspects
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES, category_column
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.numbers import other_units
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count, listing, number, significant
from solvers.arrays import Flags

_BARS = 16


@dataclass(frozen=True)
class Summary:
    """A column at a glance."""

    missing: int
    spread: str
    bars: tuple[int, ...]
    """A histogram of numbers, or the counts of the commonest categories."""
    counts: dict[str, int]
    """How many patients have each value, if there are few values."""
    guard: str
    """Why the column is no predictor, whatever the outcome."""
    usable: bool
    """Whether the user could put it back."""


@dataclass(frozen=True)
class Originals:
    """What the user can decide about: a column's cells before merging and before any value is marked as missing."""

    values: dict[str, int]
    """Each value with its number of rows, if there are few."""
    missing_words: dict[str, int]
    units: tuple[str, ...]
    """Other units in the cells, or values such as >500 that seem to be in one, whose factors only the user knows."""


def originals_of(cells: Cells, column: Column) -> Originals:
    """The values, the words for missing, and the units that the cells hold."""
    if cells.is_prose:
        return Originals({}, {}, ())
    values: dict[str, int] = {}
    missing_words: Counter[str] = Counter()
    reading, unit = column.reading, column.unit
    if len(cells.distinct) <= (8 * MAX_CATEGORIES if column.kind == "category" else MAX_CATEGORIES // 2):
        labels = reading.value_labels if column.kind == "category" else {}
        as_typed = ColumnReading(match_case=reading.match_case, value_labels=labels)
        plain = category_column("", cells, as_typed, "category")
        amounts = np.bincount(plain.values[~np.isnan(plain.values)].astype(np.intp), minlength=len(plain.labels))
        values = dict(zip(plain.labels.all(), amounts.tolist(), strict=True))
    for index, key in cells.keys.items():
        if is_missing(key) and cells.words[index] not in values:
            missing_words[cells.words[index]] += int(cells.counts[index])
    units = tuple(each for each in other_units(cells, unit)[:6] if converted(1.0, each, unit) is None)
    units += tuple(each for each in reading.factors if each.startswith(("<", ">")))
    for note in (each for each in column.notes if each.decision == "mixed_units"):
        units += (note.values[0], note.values[0].replace(">", "<"))
    return Originals(values, dict(missing_words.most_common(MAX_CATEGORIES)), units)


def summarise(column: Column) -> Summary:
    """The column's missing values and spread."""
    ordered, values = column.ordered, outcome_values(column)
    amounts = np.diff(np.searchsorted(ordered, column.levels), append=len(ordered)).tolist() if values else []
    counts = dict(zip(values, amounts, strict=True))
    bars = amounts[:_BARS]
    if not len(ordered):
        spread = ""
    elif column.kind == "date":
        spread = f"{column.text(ordered[0])[:10]} to {column.text(ordered[-1])[:10]}"
    elif column.kind == "number" and len(column.levels) > 4:
        low, middle, high = (number(significant(ordered[index], 6)) for index in (0, (len(ordered) - 1) // 2, -1))
        spread = f"{low} to {high}, median {middle}"
        if len(column.levels) > _BARS:
            start, end = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
            edges = [start * (1 - share) + end * share for share in np.arange(1, _BARS) / _BARS]
            bars = np.diff(np.searchsorted(ordered, edges), prepend=0, append=len(ordered)).tolist()
    elif counts and column.kind != "text":
        spread = ", ".join(f"{value} ({amount:,})" for value, amount in counts.items())
    else:
        spread, bars = count(len(column.levels), "different value"), []
    never = guards.unusable(column)
    reason = wording(column, never or guards.unsuitable(column))
    return Summary(len(column.values) - len(ordered), spread, tuple(bars), counts, reason, not never)


def with_suspects(column: Column) -> Column:
    """The column with its doubtful numbers marked and asked about. None of them is changed."""
    if column.kind not in ("number", "category") or guards.is_identifier(column):
        return column
    name, reading, notes = column.name, column.reading, []
    codes = suspects.likely_codes(column)
    zeros = [0.0] if suspects.unlikely_zero(column) else []
    scales = suspects.two_scales(column)
    slips = [] if scales else suspects.outliers(column, codes + zeros).tolist()
    doubtful = np.zeros(len(column.values), dtype=np.bool_)
    for values, what in (
        (codes, "which is likely a missing code. Cards treat it as not known unless you say that it is real"),
        (zeros, "which may be a missing code. Nothing is changed unless you say so"),
        (slips, "far from the other values, and perhaps impossible. Nothing is changed unless you say so"),
    ):
        if values:
            among, texts = np.isin(column.values, values), tuple(map(column.text, values))
            doubtful |= among
            shown = listing(texts) if len(texts) < 5 else f"values from {texts[0]} to {texts[-1]}"
            answers = (
                Answer("Mark as missing", {"missing": (*reading.missing, *texts)}),
                Answer("The values are real", {"real": (*reading.real, *texts)}),
            )
            text, quoted = (what, f"The file has {shown}.") if values is slips else (f"with {shown}, {what}", "")
            text = f"“{name}” has {count(int(among.sum()), 'cell')} {text}."
            notes.append(Note(text, name, quoted, answers, "missing", asks=True, values=texts[:1]))
    if scales:
        notes.append(_two_units_note(column, *scales))
        doubtful |= min(column.values > scales[2], column.values < scales[2], key=np.count_nonzero)
    if not notes:
        return column
    changes = np.where(doubtful, np.uint8(Change.DOUBTFUL), np.uint8(0) if column.changes is None else column.changes)
    return replace(column, notes=(*column.notes, *notes), changes=changes)


def _two_units_note(column: Column, low: float, high: float, between: float) -> Note:
    lower, upper = (number(significant(middle, 2)) for middle in (low, high))
    text = (
        f"“{column.name}” has values around {lower} and around {upper}, and none between. Does it mix two units? "
        "It is left out until you say."
    )
    answers, cut = (
        [Answer("It has one unit", {"unit": column.unit}), Answer("Do not use it", use=False)],
        text_of(between),
    )
    # Groups 18 or 88 times apart need a substance's own factor, which only the user can give.
    power = 10 ** round(np.log10(high / low))
    if power >= 10 and 0.8 < high / low / power < 1.25 and (power != 100 or low < 1 or column.unit == "%"):
        answers[:0] = (
            Answer(f"Divide the high values by {power:,}", {"factors": {f">{cut}": 1 / power}}),
            Answer(f"Multiply the low values by {power:,}", {"factors": {f"<{cut}": power}}),
        )
    return Note(text, column.name, "", tuple(answers), "mixed_units", asks=True, values=(f">{cut}",))


def code_notes(columns: Sequence[Column], summaries: Sequence[Summary]) -> list[Note]:
    """Offers to read a few whole numbers as categories. As codes they may have no order, which no cell can show."""
    names = [
        column.name
        for column, summary in zip(columns, summaries, strict=True)
        if 2 < len(summary.counts) <= 10 and not (summary.guard or column.unit or column.reading.kind)
        if replace(column).few_whole_numbers
    ]
    text = "a few whole numbers, read as amounts or grades. If they are codes, read them as categories."
    if len(names) > 5:
        return [Note(f"{quote(names)} hold {text}")]
    answers = (Answer("Read as categories", {"kind": "category"}),)
    return [Note(f"“{name}” holds {text}", name, "", answers, "kind") for name in names]


def copied_rows(columns: Sequence[Column]) -> Flags:
    """The rows that equal an earlier row in every column."""
    rows, groups = equal_rows([column.values for column in columns])
    copies = np.zeros(len(columns[0].values), dtype=np.bool_)
    copies[rows[pd.Index(groups).duplicated()]] = True
    return copies


def repeat_notes(columns: Sequence[Column], patient: Column | None) -> list[Note]:
    """Patients who have several rows, and rows that are copies."""
    notes, copies = [], 0
    repeated = patient is not None and len(patient.levels) < len(patient.ordered)
    # With a few coarse columns and no identifier, different patients have equal rows by chance.
    chance = sum(np.log(max(len(column.levels), 1)) for column in columns) < 2 * np.log(len(columns[0].values)) + 5
    if repeated or (patient is None and not chance):
        copies = int(copied_rows(columns).sum())
    if patient is not None and repeated:
        values = np.unique(patient.ordered[1:][np.diff(patient.ordered) == 0])
        text = (
            f"By “{patient.name}”, {count(len(values), 'patient has', 'patients have')} several rows "
            "(repeated identifiers)."
        )
        notes.append(Note(text, patient.name, f"They are {quote(map(patient.text, values), 12)}."))
    if copies:
        answers = (Answer("Leave the copies out", {"drop_copies": True}, whole_file=True),)
        text = f"{count(copies, 'row is an exact duplicate', 'rows are exact duplicates')} of an earlier row, and kept."
        notes.append(Note(text, None, "", answers, "drop_copies", asks=not repeated))
    return notes
