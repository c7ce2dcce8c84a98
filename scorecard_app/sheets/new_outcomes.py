"""A new table's outcomes, by a card's definition."""

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Texts
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.cohorts.events import (
    Events,
    events_of,
    outcome_labels,
    outcome_values,
    places_among,
    resolve_outcome,
)
from scorecard_app.sheets.cohorts.follow_up import MAX_STUDY_YEARS, unit_in_name
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Reading
from scorecard_app.sheets.new_sheet import Found, NewColumn, NewTable, new_column, read_new_column, typed_column
from scorecard_app.sheets.notes import OpenQuestion, quote
from scorecard_app.words import count

_MAX_FOREIGN = 0.05
"""More patients than this with a code that the card does not know show that the others' codes may differ too."""


def read_new_events(table: NewTable, outcome: Outcome, given: Reading, event: str | None = None) -> Events:
    """The `outcome` names the table's columns. `event` is the table's own value for the event, if it has one."""
    column = new_column(table, outcome.column, given, outcome.reading.header)
    time, start = _follow_up(table, outcome, given) if outcome.follow_up else (None, None)
    if event is not None and outcome.grades:
        raise InputError("A graded outcome has no event value. Match each of the sheet's values to a grade instead.")
    if event is not None or (outcome.threshold is None and len(outcome_labels(outcome)[0]) < 2):
        own = replace(outcome, event=event or outcome.event, also=(), non_events=(), left_out=(), threshold=None)
        typed = typed_column(column, ColumnReading(), given)
        if None in places_among(outcome_values(typed), outcome.competing, typed.reading):
            text = f"“{column.name}” lacks the card's competing event, {quote(outcome.competing)}."
            raise OpenQuestion(f"{text} Name no event, and say what each value means.", "recode", column.name)
        own = resolve_outcome(replace(own, blank_is_no=column.own.blank_is_no), typed, time, start)
        return events_of(own, typed, time, start)
    found = read_statuses(column, outcome)
    labels = found.predictor.categories
    # Beside a yes and a no, another word is a third outcome. Among statuses or grades it is one of them, respelt.
    foreign = found.unreadable & (~np.isnan(found.typed) | (outcome.kind != "binary"))
    if labels and not column.own.merged and foreign.mean() > _MAX_FOREIGN:
        text = (
            f"“{column.name}” has {count(int(found.unreadable.sum()), 'cell')} with {quote(found.examples)}, where the "
            f"card's outcome has {quote(labels, 12)}. "
        ) + (
            "A test needs both outcomes. Say what each value means, or name the value for the event."
            if outcome.kind == "binary"
            else "To leave those patients out would distort the risks. Say what each value means."
        )
        raise OpenQuestion(text, "recode", column.name)
    values = found.predictor.values
    status = Column(column.name, "category" if labels else "number", values, Texts(labels or ()), blank_missing=False)
    return events_of(outcome, status, time, start, unknown_values=found.unreadable)


def read_statuses(column: NewColumn, outcome: Outcome) -> Found:
    """The column as the values that the outcome's definition knows, or as numbers if it has a threshold."""
    labels = None if outcome.threshold is not None else tuple(outcome_labels(outcome)[0])
    return read_new_column(column, replace(outcome.reading, blank_is_no=outcome.blank_is_no), labels, "")


def _follow_up(table: NewTable, outcome: Outcome, given: Reading) -> tuple[Column, Column | None]:
    """A length of time or two dates, whichever the card was made from."""
    column = new_column(table, outcome.follow_up, given, outcome.follow_up_reading.header)
    end = typed_column(column, ColumnReading(), given)
    if end.kind == "date" or _day_numbers(outcome, end):
        if not outcome.start:
            raise OpenQuestion(f"“{column.name}” holds dates. Which column says when follow-up began?", "start")
        start = typed_column(
            new_column(table, outcome.start, given, outcome.start_reading.header), ColumnReading(), given
        )
        if np.isnan(start.days).all():
            raise InputError(f"“{start.name}” does not hold dates, so it cannot be the start of the follow-up.")
        end.refuse_doubt()
        start.refuse_doubt()
        return end, start
    unit, told = outcome.time_unit, given.column(column.name).unit
    if unit and not column.unit:
        column = NewColumn(column.name, column.cells, replace(column.own, unit=unit_in_name(column.name)))
    found = read_new_column(column, outcome.follow_up_reading, None, unit)
    if found.unconverted and (unit or told):
        text = f"“{column.name}” is in {found.unconverted}. What factor gives the unit of the card's follow-up?"
        raise OpenQuestion(text, "convert", column.name, found.unconverted)
    values = found.predictor.values
    if not column.unit and np.fmax.reduce(values) * (conversion(unit, "years") or 0) > MAX_STUDY_YEARS:
        raise OpenQuestion(f"“{column.name}” is too long to be in {unit}. Which is its unit?", "unit", column.name)
    return Column(column.name, "number", values, unit=unit), None


def _day_numbers(outcome: Outcome, end: Column) -> bool:
    """Whether the numbers are too large to be days of follow-up, and so are a spreadsheet's numbers for dates."""
    too_long = len(end.ordered) > 0 and end.ordered[0] > 365 * MAX_STUDY_YEARS
    return bool(outcome.start and too_long and not np.isnan(end.days).all())
