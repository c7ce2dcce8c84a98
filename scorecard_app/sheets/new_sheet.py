"""A new sheet or DataFrame, read by a card's decisions. Each cell is read by itself, with no regard to other rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells, Texts
from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.units import conversion, converted, is_unit, unit_in_header, unit_key
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.cohorts.events import Events, events_of, outcome_labels
from scorecard_app.sheets.cohorts.patients import named_identifier, patient_numbers
from scorecard_app.sheets.columns.categories import read_categories
from scorecard_app.sheets.columns.column import NO_LIMITS, Column
from scorecard_app.sheets.columns.frame import cells_of, facts_of, place_of, stored_numbers
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.numbers import numbers_among, other_units, read_numbers, units_in
from scorecard_app.sheets.decisions import ColumnReading, Mark, Outcome
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.notes import Change, OpenQuestion
from solvers.arrays import Flags, Floats, Integers

NewTable = Source | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Found:
    """A card's column in a new sheet."""

    predictor: Predictor
    """Its `limits` are those that the new sheet shows."""
    units: tuple[str, ...]
    """The units that the header or the cells state, other than the card's."""
    unreadable: Flags
    """The patients whose cell is neither a gap nor readable: an unseen category, a word, a date, another unit."""
    examples: tuple[str, ...]
    """The commonest of those cells, for the screen only."""
    converted: int = 0
    """How many cells carried a unit with an exact factor to the card's, and were converted."""


def names_of(table: NewTable) -> tuple[str, ...]:
    """The columns' names."""
    return table.names if isinstance(table, Source) else tuple(map(str, table.columns))


def read_new_column(
    table: NewTable,
    name: str,
    reading: ColumnReading,
    categories: tuple[str, ...] | None,
    unit: str,
    *,
    decimal: Mark | None = None,
) -> Found:
    """The table's column `name`. `decimal` is the user's answer, where numbers fit both decimal marks."""
    place, limits, units = place_of(names_of(table), name, reading.header), NO_LIMITS, []
    if isinstance(table, Source):
        if note := table.uncomputed(place):
            raise InputError(note.text)
        cells, stated, mark = table.cells[place], table.layout.units[place], table.mark
    else:
        series, facts = table.iloc[:, place], facts_of(table).columns.get(names_of(table)[place])
        stated = facts.unit if facts else unit_in_header(str(series.name))
        if facts and not facts.blank_missing:
            # Reading has filled the blanks already, so the gaps that remain are cells that say "unknown".
            reading = replace(reading, blank_is_no=False)
        if categories is None and (values := stored_numbers(series)) is not None:
            values[np.isnan(values)] = 0.0 if reading.blank_is_no else np.nan
            values[np.isin(values, numbers_among(reading.missing))] = np.nan
            if facts:
                # The table holds <5 as 5, and so cannot tell it from a measured 5.
                low, high = -np.inf if facts.low is None else facts.low, np.inf if facts.high is None else facts.high
                limits = np.nextafter(low, np.inf), np.nextafter(high, -np.inf)
            changed = _convert(values, ~np.isnan(values), stated, unit, reading)
            others = (stated,) if stated and not changed.any() and conversion(stated, unit) != 1 else ()
            predictor = Predictor(name, values, None, unit, limits=limits, reading=reading)
            return Found(predictor, others, np.zeros(len(values), dtype=np.bool_), (), int(changed.sum()))
        cells = cells_of(series)
        mark = None if reading.decimal or any("," in text for text in cells.words.values()) else "."
    if categories is None:
        read = read_numbers(cells, replace(reading, decimal=decimal or _mark(cells, name, reading, mark)), unit)
        bare = ~np.isnan(read.values)
        bare[[index for index, found in cells.quantities.items() if found.unit]] = False
        changed = _convert(read.values, bare, stated, unit, reading)
        read.changes[changed] = Change.CONVERTED
        values, changes, limits = read.for_scoring(), read.changes, read.limits()
        units = other_units(cells, unit) if unit else list(filter(is_unit, units_in(cells)))
        units += [stated] if stated and not changed.any() and conversion(stated, unit) != 1 else []
    else:
        values, changes = read_categories(cells, reading, categories)
    unreadable = changes == Change.UNREADABLE
    return Found(
        Predictor(name, values[cells.codes], categories, unit, limits=limits, reading=reading),
        tuple({unit_key(each): each for each in units}.values()),
        unreadable[cells.codes],
        tuple(cells.spelt(unreadable)[:6]),
        int(cells.counts[changes == Change.CONVERTED].sum()),
    )


def _convert(values: Floats, among: Flags, stated: str, unit: str, reading: ColumnReading) -> Flags:
    """Put numbers from the column's stated unit into the card's, in place, and say which were."""
    factor = {unit_key(each): factor for each, factor in reading.factors.items()}.get(unit_key(stated))
    if not stated or not unit or conversion(stated, unit) == 1 or not (factor or converted(1.0, stated, unit)):
        return np.zeros_like(among)
    distinct, codes = np.unique(values[among], return_inverse=True)
    results = [float(f"{each * factor:.12g}") if factor else converted(each, stated, unit) for each in distinct]
    values[among] = np.array(results, dtype=np.float64)[codes]
    return among


def _mark(cells: Cells, name: str, reading: ColumnReading, file_mark: Mark | None) -> Mark | None:
    """The mark on which the card and the file agree. So other rows can raise a question, but never change a total."""
    unsure = [index for index, found in cells.quantities.items() if found.with_point != found.with_comma]
    marks = {mark for mark in (reading.decimal, *(cells.marks or [file_mark])) if mark}
    if unsure and len(marks) != 1:
        raise OpenQuestion(
            f"In “{name}”, numbers such as “{cells.words[unsure[0]]}” fit both a decimal point and a decimal comma. "
            "Say which the file uses.",
            "decimal",
        )
    return min(marks, default=None)


def read_new_events(
    source: Source,
    outcome: Outcome,
    column: str | None = None,
    follow_up: str | None = None,
    *,
    decimal: Mark | None = None,
) -> Events:
    """Each patient's outcome by a card's definition, from its own columns or the ones named here."""
    name = column or outcome.column
    reading = replace(outcome.reading, blank_is_no=outcome.blank_is_no)
    labels = None if outcome.threshold is not None else tuple(outcome_labels(outcome)[0])
    if labels is not None and len(labels) < 2:
        raise InputError(f"The card does not say which values of “{name}” mean no event. Define its outcome anew.")
    found = read_new_column(source, name, reading, labels, "", decimal=decimal)
    status = Column(
        name, "category" if labels else "number", found.predictor.values, Texts(labels or ()), blank_missing=False
    )
    time = None
    if outcome.follow_up:
        name = follow_up or outcome.follow_up
        times = read_new_column(source, name, outcome.follow_up_reading, None, outcome.time_unit, decimal=decimal)
        if outcome.time_unit and times.units and not times.converted:
            raise InputError(f"“{name}” is in {times.units[0]}, but the card's time span is in {outcome.time_unit}.")
        time = Column(name, "number", times.predictor.values)
    return events_of(outcome, status, time, unknown_values=found.unreadable)


def patients_in(source: Source) -> Integers | None:
    """Equal for the rows of one patient, where an identifier shows that some have several."""
    named = [
        (name, cells)
        for name, cells in zip(source.names, source.cells, strict=True)
        if means("identifier", name) or means("whole_person", name)
    ]
    column = named_identifier([read_column(name, cells, ColumnReading()) for name, cells in named])
    return None if column is None or len(column.levels) == len(column.ordered) else patient_numbers(column)
