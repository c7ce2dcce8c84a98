"""From an outcome's definition to each patient's yes or no."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.spellings import NO, key_of, text_of, yes_or_no
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES, read_categories, yes_no_words
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.sheets.notes import Change, OpenQuestion, quote
from scorecard_app.words import count, percent
from solvers.arrays import Flags, Floats

COMPARE = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
NO_OUTCOME = "No outcome recorded"
SET_ASIDE = "Outcome neither the event nor its absence"
NO_TIME = "No follow-up time recorded"
LOST = "Lost to follow-up before the end of the time span"


@dataclass(frozen=True, eq=False)
class Events:
    """1 for the event, 0 for none, and NaN for a patient who is left out."""

    values: Floats
    flow: tuple[tuple[str, int], ...]
    cautions: tuple[str, ...] = ()


def outcome_values(column: Column) -> list[str]:
    """The values of a column that has few enough to choose among, and otherwise none."""
    if column.kind == "date" or len(column.levels) > MAX_CATEGORIES:
        return []
    return [column.text(level) for level in column.levels]


def places_among(values: Sequence[str], wanted: Sequence[str], reading: ColumnReading) -> list[int | None]:
    """Where each wanted value stands among a column's values, in any spelling."""
    cells = Cells(np.arange(len(wanted)), np.array(wanted, dtype=object))
    places = read_categories(cells, ColumnReading(merged=reading.merged, match_case=reading.match_case), values)[0]
    return [None if np.isnan(place) else int(place) for place in places]


def resolve_outcome(outcome: Outcome, column: Column, follow_up: Column | None = None) -> Outcome:
    """The definition in full, fit to be applied to any sheet. Raises OpenQuestion where that would take a guess."""
    name = column.name
    if column.doubt:
        raise next(note for note in column.notes if note.blocks).error()
    if not len(column.ordered):
        raise InputError(f"The outcome “{name}” is empty for every patient. Choose another column.")
    if column.assumed_no and outcome.blank_is_no is None:
        question = f"The outcome “{name}” holds one value or nothing. Does an empty cell mean no?"
        raise OpenQuestion(question, "blank", name)
    if column.assumed_no and not outcome.blank_is_no:
        raise InputError(f"Without its empty cells, the outcome “{name}” has only one value. It needs two.")
    if outcome.blank_is_no and column.blank_missing and column.worded_missing and column.changes is None:
        raise InputError(
            f"This table no longer tells the empty cells of “{name}” from those that say “unknown”. "
            "Say that blank means no when the sheet is read."
        )
    blank_is_no = outcome.blank_is_no or column.reading.blank_is_no or None
    outcome = replace(outcome, column=name, blank_is_no=blank_is_no)
    if outcome.reading != column.reading:  # An untouched default stays out of the card file.
        outcome = replace(outcome, reading=column.reading)
    if (follow_up is None) != (outcome.within is None):
        raise InputError("An event within a time span needs both a follow-up column and the length of the span.")
    if follow_up is not None:
        outcome = _with_follow_up(outcome, follow_up)
    if outcome.threshold is None:
        return _with_values(outcome, column)
    if column.kind != "number" or not np.isfinite(outcome.threshold):
        raise InputError(f"A threshold needs a number, and a column of numbers. Choose values of “{name}” instead.")
    return replace(outcome, event=None, also=(), non_events=(), left_out=())


def _with_follow_up(outcome: Outcome, follow_up: Column) -> Outcome:
    if follow_up.doubt:
        raise next(note for note in follow_up.notes if note.blocks).error()
    if follow_up.kind != "number" or follow_up.name == outcome.column:
        raise InputError(f"“{follow_up.name}” cannot be the follow-up: that is a column of its own, of days or years.")
    if not 0 < (outcome.within or 0) < np.inf:
        raise InputError("The outcome's time span must be a number above zero.")
    unit = outcome.time_unit or follow_up.unit
    if follow_up.unit and conversion(unit, follow_up.unit) != 1:
        raise InputError(f"“{follow_up.name}” is in {follow_up.unit}, so give the time span in {follow_up.unit} too.")
    return replace(outcome, follow_up=follow_up.name, follow_up_reading=follow_up.reading, time_unit=unit)


def _with_values(outcome: Outcome, column: Column) -> Outcome:
    name, values = column.name, outcome_values(column)
    if not values:
        if column.kind == "number":
            question = f"The outcome “{name}” is a measurement. Beyond which number does it count as the event?"
            raise OpenQuestion(question, "threshold")
        raise InputError(f"“{name}” holds dates or too many different values to be a yes/no outcome.")
    if len(values) == 1 and not (outcome.blank_is_no and len(column.ordered) < len(column.values)):
        raise InputError(
            f"The outcome “{name}” has only one value, {quote(values)}. "
            "A score needs patients with the event and patients without it."
        )
    words = yes_no_words([key_of(value) for value in values])
    wanted = outcome.event_values or tuple(value for value in values if words.get(key_of(value)))
    if not wanted:
        raise OpenQuestion(f"The outcome “{name}” holds {quote(values, 12)}. Which is the event?", "event")
    groups = []
    for group in (wanted, outcome.non_events, outcome.left_out):
        places = places_among(values, group, column.reading)
        absent = [value for value, place in zip(group, places, strict=True) if place is None]
        if group is wanted and absent:
            raise InputError(f"No patient has {quote(absent)} in “{name}”. Its values are {quote(values, 12)}.")
        groups.append(list(dict.fromkeys(values[place] for place in places if place is not None)))
    events, non_events, left_out = groups
    if twice := [value for value in values if sum(value in group for group in groups) > 1]:
        raise InputError(f"In the outcome “{name}”, {quote(twice)} is given two meanings. Choose one.")
    answer = words.get(key_of(events[0]))
    rest = [value for value in values if not any(value in group for group in groups)]
    opposite = [value for value in rest if answer is not None and words.get(key_of(value)) is (not answer)]
    rest = [value for value in rest if value not in opposite]
    if len(rest) == 1 and not (non_events or opposite):
        non_events, rest = rest, []
    if rest:
        raise OpenQuestion(
            f"Besides the event {quote(events)}, the outcome “{name}” holds {quote(rest, 12)}. "
            "Does each count as the event, as no event, or are those patients left out?",
            "other_outcomes",
        )
    event: str | float = events[0]
    if column.kind == "number":
        event = int(float(event)) if float(event).is_integer() else float(event)
    if opposite and (non_events or len(events) > 1):
        non_events += opposite
    return replace(outcome, event=event, also=tuple(events[1:]), non_events=tuple(non_events), left_out=tuple(left_out))


def events_of(
    outcome: Outcome, column: Column, follow_up: Column | None = None, *, unknown_values: Flags | None = None
) -> Events:
    """Apply a resolved definition. `unknown_values` marks the gaps that stand for values which it does not cover."""
    missing = np.isnan(column.values)
    if outcome.threshold is not None:
        values = np.where(missing, np.nan, COMPARE[outcome.comparison](column.values, outcome.threshold))
    else:
        values = np.full(len(missing), np.nan)
        for level, meaning in zip(column.levels, _meanings(outcome, column), strict=True):
            np.putmask(values, column.values == level, meaning)
    if outcome.blank_is_no and column.blank_missing:
        blank = _meanings_of(outcome, [NO])[0] if outcome.threshold is None else 0.0
        values[missing & ~column.changed(Change.MISSING) & ~column.changed(Change.UNREADABLE)] = blank
    unknown = np.isnan(values)
    if unknown_values is not None:
        missing &= ~unknown_values
    flow = {NO_OUTCOME: int((unknown & missing).sum()), SET_ASIDE: int((unknown & ~missing).sum())}
    cautions = []
    if follow_up is not None and outcome.within is not None:
        time = follow_up.values
        untimed, lost = ~unknown & ~(time >= 0), (values == 0) & (time >= 0) & (time < outcome.within)
        values[~unknown & (time > outcome.within)] = 0.0
        values[untimed | lost] = np.nan
        flow |= {NO_TIME: int(untimed.sum()), LOST: int(lost.sum())}
        if 10 * (gone := flow[NO_TIME] + flow[LOST]) > (followed := int((~unknown).sum())):
            cautions.append(
                f"{count(gone, 'patient')} ({percent(gone / followed)}) were lost to follow-up before the end of the "
                "time span and left out, so the risks may be too high."
            )
    return Events(values, tuple((reason, amount) for reason, amount in flow.items() if amount), tuple(cautions))


def _meanings(outcome: Outcome, column: Column) -> Floats:
    return _meanings_of(outcome, [column.text(level) for level in column.levels])


def outcome_labels(outcome: Outcome) -> tuple[list[str], list[float]]:
    """Every value that a resolved definition knows, and whether it is the event (1), none (0) or left out."""
    events, non_events = list(outcome.event_values), list(outcome.non_events)
    answer = yes_or_no(key_of(text_of(events[0]))) if events else None
    if not non_events and answer is not None:
        non_events = [("0" if answer else "1") if events[0].isdigit() else (NO if answer else "Yes")]
    if outcome.blank_is_no and places_among([*events, *non_events, *outcome.left_out], [NO], outcome.reading) == [None]:
        non_events.append(NO)
    meanings = [1.0] * len(events) + [0.0] * len(non_events) + [np.nan] * len(outcome.left_out)
    return [*events, *non_events, *outcome.left_out], meanings


def _meanings_of(outcome: Outcome, values: Sequence[str]) -> Floats:
    labels, meanings = outcome_labels(outcome)
    return np.array(
        [np.nan if index is None else meanings[index] for index in places_among(labels, values, outcome.reading)]
    )
