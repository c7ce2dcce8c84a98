"""A new sheet read by a card's decisions. Each cell is read by itself: nothing is learnt from the other rows."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Texts
from scorecard_app.sheets.cells.names import names_identifier, names_whole_person
from scorecard_app.sheets.cells.units import conversion, is_unit, unit_key
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.cohorts import guards
from scorecard_app.sheets.cohorts.events import Events, events_of, outcome_labels
from scorecard_app.sheets.columns.categories import read_categories
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import place_of
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.columns.numbers import other_units, read_numbers, units_in
from scorecard_app.sheets.decisions import ColumnReading, Mark, Outcome
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.notes import Change, OpenQuestion
from solvers.arrays import Flags, Integers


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


def read_new_column(
    source: Source,
    name: str,
    reading: ColumnReading,
    categories: tuple[str, ...] | None,
    unit: str,
    *,
    decimal: Mark | None = None,
) -> Found:
    """The source's column `name`. `decimal` is the user's answer, where numbers fit both decimal marks."""
    place = place_of(source.names, name, reading.header)
    cells = source.cells[place]
    if note := source.uncomputed(place):
        raise InputError(note.text)
    units: list[str] = []
    limits = (-np.inf, np.inf)
    if categories is None:
        read = read_numbers(cells, replace(reading, decimal=decimal or _mark(source, place, reading)), unit)
        values, changes = read.for_scoring(), read.changes
        limits = read.limits()
        stated = [*(other_units(cells, unit) if unit else filter(is_unit, units_in(cells))), source.layout.units[place]]
        units = list({unit_key(each): each for each in stated if each and conversion(each, unit) != 1}.values())
    else:
        values, changes = read_categories(cells, reading, categories)
    unreadable = changes == Change.UNREADABLE
    return Found(
        Predictor(name, values[cells.codes], categories, unit, limits=limits, reading=reading),
        tuple(units),
        unreadable[cells.codes],
        tuple(cells.spelt(unreadable)[:6]),
        int(cells.counts[changes == Change.CONVERTED].sum()),
    )


def _mark(source: Source, place: int, reading: ColumnReading) -> Mark | None:
    """The mark on which the card and the file agree. So other rows can raise a question, but never change a total."""
    cells, name = source.cells[place], source.names[place]
    unsure = [index for index, found in cells.quantities.items() if found.with_point != found.with_comma]
    marks = {mark for mark in (reading.decimal, *(cells.marks or [source.mark])) if mark}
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
        if names_identifier(name) or names_whole_person(name)
    ]
    column = guards.patient_column(read_column(name, cells, ColumnReading()) for name, cells in named)
    return None if column is None else guards.patient_numbers(column)
