"""From an outcome's definition to what each patient had."""

import dataclasses
import operator
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.outcomes.binary import Binary
from scorecard_app.outcomes.ordered import Ordered, splits_of
from scorecard_app.outcomes.target import Target
from scorecard_app.outcomes.timed import COMPETING, EVENT, Timed
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.spellings import NO, key_of, text_of, yes_or_no
from scorecard_app.sheets.cohorts.follow_up import (
    check_reach,
    horizon_of,
    horizons_of,
    round_span,
    times_of,
    with_follow_up,
)
from scorecard_app.sheets.columns.categories import MAX_CATEGORIES, read_categories, yes_no_words
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.numbers import as_codes
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.sheets.notes import Change, OpenQuestion, quote
from scorecard_app.words import count, listing, percent
from solvers.arrays import Flags, Floats, Integers

COMPARE = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
NO_OUTCOME = "No outcome recorded"
SET_ASIDE = "Outcome neither the event nor its absence"
NO_TIME = "No follow-up time recorded"
NEGATIVE_TIME = "Follow-up ends before it starts"
MAX_GRADES = 10
_MAX_IMBALANCE = 0.1
"""To lose this much more of one outcome than of the other moves a risk by up to 3 points."""


@dataclasses.dataclass(frozen=True, eq=False)
class Events:
    """Each row's status or grade, which is NaN if it is left out, and its follow-up time if the outcome has one."""

    outcome: Outcome
    values: Floats
    times: Floats | None
    flow: tuple[tuple[str, int], ...]
    cautions: tuple[str, ...] = ()

    @property
    def rows(self) -> Integers:
        """Those that have an outcome."""
        return np.flatnonzero(~np.isnan(self.values))

    def target(self, rows: Integers | None = None) -> Target:
        """The outcomes of some of the `rows`, or of them all."""
        outcome, rows = self.outcome, self.rows if rows is None else rows
        status = self.values[rows].astype(np.intp)
        if self.times is not None:
            return Timed(self.times[rows], status, horizons_of(outcome))
        if outcome.grades:
            return Ordered(status, outcome.grades, outcome.grades.index(outcome.event_values[0]))
        return Binary(status == EVENT)


def outcome_values(column: Column) -> list[str]:
    """The values of a column that has few enough to choose among, and otherwise none."""
    if column.kind == "date" or len(column.levels) > MAX_CATEGORIES:
        return []
    return [column.text(level) for level in column.levels]


def places_among(values: Sequence[str], wanted: Sequence[str], reading: ColumnReading) -> list[int | None]:
    """Where each wanted value stands among a column's values, in any spelling."""
    spelling = ColumnReading(merged=reading.merged, match_case=reading.match_case, value_labels=reading.value_labels)
    places = read_categories(Cells.each(wanted), spelling, values)[0]
    return [None if np.isnan(place) else int(place) for place in places]


def resolve_outcome(
    outcome: Outcome, column: Column, follow_up: Column | None = None, start: Column | None = None
) -> Outcome:
    """The definition in full, fit to be applied to any sheet. Raises OpenQuestion where that would take a guess."""
    if follow_up is None and (outcome.spans or outcome.competing or outcome.start):
        raise OpenQuestion("A time span, a start date or a competing event needs a follow-up column too.", "follow_up")
    outcome = _with_status(outcome, column)
    if follow_up is None:
        return outcome
    if outcome.grades:
        raise InputError("An outcome has either grades or a follow-up time. Drop one of the two.")
    outcome = with_follow_up(outcome, follow_up, start)
    if not outcome.spans:
        target = events_of(outcome, column, follow_up, start).target()
        assert isinstance(target, Timed)
        outcome = replace(outcome, within=(round_span(outcome, target),))
    return outcome


def _with_status(outcome: Outcome, column: Column) -> Outcome:
    name = column.name
    column.refuse_doubt()
    if not len(column.ordered):
        raise InputError(f"The outcome “{name}” is empty for every patient. Choose another column.")
    one_or_blank = len(column.levels) == 1 and column.blank_missing and len(column.ordered) < len(column.values)
    if (column.assumed_no or (one_or_blank and _may_be_event(column))) and outcome.blank_is_no is None:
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
    if outcome.grades:
        return _with_grades(outcome, column)
    if outcome.threshold is None:
        return _with_values(outcome, column)
    if as_codes(column).kind != "number" or not np.isfinite(outcome.threshold):
        raise InputError(f"A threshold needs a number, and a column of numbers. Choose values of “{name}” instead.")
    return replace(outcome, event=None, also=(), non_events=(), left_out=(), competing=())


def _with_grades(outcome: Outcome, column: Column) -> Outcome:
    name, values, wanted = column.name, outcome_values(column), outcome.grades
    if not 2 <= len(wanted) <= MAX_GRADES or outcome.threshold is not None or outcome.also:
        raise InputError(f"A graded outcome has 2 to {MAX_GRADES} grades, and at most one of them as its main split.")
    grades, left_out = _found(values, wanted, column), _found(values, outcome.left_out, column, needed=False)
    if len({*grades, *left_out}) < len(wanted) + len(left_out):
        raise InputError(f"A value of “{name}” is listed twice. List each grade once, from the best to the worst.")
    if rest := [value for value in values if value not in (*grades, *left_out)]:
        question = (
            f"The outcome “{name}” also holds {quote(rest, 12)}. Is each a grade, or are those patients left out?"
        )
        raise OpenQuestion(question, "grades")
    outcome = replace(outcome, grades=tuple(grades), left_out=tuple(left_out), non_events=())
    if outcome.event is None:
        sizes = np.array([np.count_nonzero(column.values == column.levels[values.index(each)]) for each in grades])
        return replace(outcome, event=grades[1 + int(np.abs(sizes.cumsum()[:-1] / sizes.sum() - 0.5).argmin())])
    if (split := _found(values, outcome.event_values, column)[0]) not in grades[1:]:
        raise InputError(f"The main split is a grade or worse, so it is one of {quote(grades[1:], 12)}.")
    return replace(outcome, event=split)


def _found(values: Sequence[str], wanted: Sequence[str], column: Column, *, needed: bool = True) -> list[str]:
    """The wanted values as the column spells them, each once."""
    places = places_among(values, wanted, column.reading)
    if needed and (absent := [value for value, place in zip(wanted, places, strict=True) if place is None]):
        raise InputError(f"No patient has {quote(absent)} in “{column.name}”. Its values are {quote(values, 12)}.")
    return list(dict.fromkeys(values[place] for place in places if place is not None))


def _may_be_event(column: Column) -> bool:
    return column.reading.blank_is_no is None and yes_or_no(key_of(column.text(column.levels[0]))) is not False


def _with_values(outcome: Outcome, column: Column) -> Outcome:
    name, values = column.name, outcome_values(column)
    if not values:
        if column.kind == "number":
            question = f"The outcome “{name}” is a measurement. Beyond which number does it count as the event?"
            raise OpenQuestion(question, "threshold")
        raise InputError(f"“{name}” holds dates or too many different values to be a yes/no outcome.")
    # With a follow-up time, everyone may have the event in the end.
    if (
        len(values) == 1
        and not outcome.follow_up
        and not (outcome.blank_is_no and len(column.ordered) < len(column.values))
    ):
        raise InputError(
            f"The outcome “{name}” has only one value, {quote(values)}. "
            "A score needs patients with the event and patients without it."
        )
    words = yes_no_words([key_of(value) for value in values])
    wanted = outcome.event_values or tuple(value for value in values if words.get(key_of(value)))
    # Under a name such as "Alive" or "Censored", it is the yes that goes on being followed.
    if not wanted or (outcome.follow_up and not outcome.event_values and means("event_free", name, column.label)):
        raise OpenQuestion(f"The outcome “{name}” holds {quote(values, 12)}. Which is the event?", "event")
    events, competing = (_found(values, each, column) for each in (wanted, outcome.competing))
    non_events, left_out = (
        _found(values, each, column, needed=False) for each in (outcome.non_events, outcome.left_out)
    )
    groups = events, competing, non_events, left_out
    if twice := [value for value in values if sum(value in group for group in groups) > 1]:
        raise InputError(f"In the outcome “{name}”, {quote(twice)} is given two meanings. Choose one.")
    answer = words.get(key_of(events[0]))
    rest = [value for value in values if not any(value in group for group in groups)]
    opposite = [value for value in rest if answer is not None and words.get(key_of(value)) is (not answer)]
    rest = [value for value in rest if value not in opposite]
    unstated = [*rest, *opposite] if outcome.follow_up and not (non_events or competing) else []
    if len(unstated) == 1 and (means("competing", *unstated) or means("stay", outcome.follow_up)):
        # To censor those who went home alive would give the risk of patients who could never leave.
        raise OpenQuestion(
            f"When “{outcome.follow_up}” ends with {quote(unstated)} in “{name}”, can the event still happen? If not, "
            "as after a death, or after discharge for a death in hospital, that is a competing event. If it can, it "
            "counts as no event so far.",
            "competing",
        )
    if len(rest) == 1 and not (non_events or opposite):
        non_events, rest = rest, []
    if rest:
        raise OpenQuestion(
            f"Besides the event {quote(events)}, the outcome “{name}” holds {quote(rest, 12)}. "
            "Does each count as the event, as no event, "
            + "as a competing event, " * bool(outcome.follow_up)
            + "or are those patients left out?",
            "competing" if outcome.follow_up else "other_outcomes",
        )
    event: str | float = events[0]
    if column.kind == "number":
        event = int(float(event)) if float(event).is_integer() else float(event)
    if opposite and (non_events or competing or len(events) > 1):
        non_events += opposite
    outcome = replace(outcome, competing=tuple(competing))
    return replace(outcome, event=event, also=tuple(events[1:]), non_events=tuple(non_events), left_out=tuple(left_out))


def events_of(
    outcome: Outcome,
    column: Column,
    follow_up: Column | None = None,
    start: Column | None = None,
    *,
    unknown_values: Flags | None = None,
) -> Events:
    """Apply a resolved definition. `unknown_values` marks the rows with a value that it does not cover."""
    missing = np.isnan(column.values)
    if outcome.threshold is not None:
        values = np.where(missing, np.nan, COMPARE[outcome.comparison](as_codes(column).values, outcome.threshold))
    else:
        values = np.full(len(missing), np.nan)
        meanings = _meanings_of(outcome, [column.text(level) for level in column.levels])
        for level, meaning in zip(column.levels, meanings, strict=True):
            np.putmask(values, column.values == level, meaning)
    if outcome.blank_is_no and column.blank_missing:
        blank = _meanings_of(outcome, [NO])[0] if outcome.threshold is None else 0.0
        values[missing & ~column.changed(Change.MISSING) & ~column.changed(Change.UNREADABLE)] = blank
    unknown = np.isnan(values)
    if unknown_values is not None:
        missing &= ~unknown_values
    flow = {NO_OUTCOME: int((unknown & missing).sum()), SET_ASIDE: int((unknown & ~missing).sum())}
    times = None
    if follow_up is not None:
        times = times_of(outcome, follow_up, start)
        flow |= {NO_TIME: int((~unknown & np.isnan(times)).sum()), NEGATIVE_TIME: int((~unknown & (times < 0)).sum())}
        if 2 * flow[NEGATIVE_TIME] > (~unknown).sum() or not (~unknown & (times >= 0)).any():
            raise InputError(
                f"In “{follow_up.name}”, most patients' follow-up is empty or ends before it starts. "
                "Check the column, and that the start and the end are not swapped."
            )
        _check_untimed(follow_up.name, values[~unknown] == EVENT, np.isnan(times[~unknown]))
        values[~(times >= 0)] = np.nan
    found = Events(outcome, values, times, tuple((reason, amount) for reason, amount in flow.items() if amount))
    if not outcome.grades and flow[NO_OUTCOME] > (values == 0).sum() > 0:
        caution = (
            f"{count(flow[NO_OUTCOME], 'row has', 'rows have')} no outcome, which is more than those without the "
            "event. They are left out: if an empty cell means no event, the risks are far too high."
        )
        found = dataclasses.replace(found, cautions=(caution,))
    check_reach(outcome, found.target())
    return found


def _check_untimed(name: str, events: Flags, untimed: Flags) -> None:
    """Refuse to leave out patients without a time if their outcomes differ, as when only deaths have a date."""
    if events.all() or not events.any() or not untimed.any():
        return
    shares, overall = [float(untimed[each].mean()) for each in (events, ~events)], untimed.mean()
    error = np.sqrt(overall * (1 - overall) / (len(events) * events.var()))
    if abs(shares[0] - shares[1]) > max(_MAX_IMBALANCE, 3 * error):
        raise InputError(
            f"“{name}” is empty for {percent(shares[0])} of the patients with the event and {percent(shares[1])} of "
            f"the others. Leaving them out would make every risk too {'low' if shares[0] > shares[1] else 'high'}. "
            "Give each patient the time or date of the event, or else of the last contact. To leave them out all the "
            f"same, keep only the patients whose “{name}” is known."
        )


def endpoint_index(outcome: Outcome, within: float | str | None = None, grade: object = None) -> int:
    """The place among a card's endpoints of that horizon, or of that grade or worse. With neither, the main one's."""
    if within is not None:
        lengths = [each.length for each in horizons_of(outcome)]
        wanted = horizon_of(outcome, within).length if lengths else np.nan
        # A year is 365 days as well as 365.25.
        if not len(close := np.flatnonzero(np.isclose(lengths, wanted, rtol=1e-3))):
            spans = listing(map(outcome.span_words, outcome.spans)) or "no time span"
            raise InputError(f"The card has no risk within {within}: it has risks for {spans}.")
        return int(close[0])
    if grade is None:
        return 0
    if not outcome.grades or not (place := places_among(outcome.grades, [text_of(grade)], outcome.reading)[0]):
        grades = quote(outcome.grades[1:], 12) or "no grade"
        raise InputError(f"The card has no risk of “{grade}” or worse: it has risks for {grades}.")
    return splits_of(len(outcome.grades), outcome.grades.index(outcome.event_values[0])).index(place)


def outcome_labels(outcome: Outcome) -> tuple[list[str], list[float]]:
    """Every value that a resolved definition knows, and its status or grade. It is NaN for those left out."""
    if outcome.grades:
        return [*outcome.grades, *outcome.left_out], [*range(len(outcome.grades)), *[np.nan] * len(outcome.left_out)]
    events, non_events = list(outcome.event_values), list(outcome.non_events)
    answer = yes_or_no(key_of(text_of(events[0]))) if events else None
    if not non_events and answer is not None:
        opposite = ("0" if answer else "1") if events[0].isdigit() else (NO if answer else "Yes")
        non_events = [opposite] * (opposite not in outcome.competing)
    if outcome.blank_is_no and places_among([*events, *non_events, *outcome.left_out], [NO], outcome.reading) == [None]:
        non_events.append(NO)
    groups = (events, 1.0), (non_events, 0.0), (outcome.left_out, np.nan), (outcome.competing, COMPETING)
    return [value for values, _ in groups for value in values], [meaning for values, meaning in groups for _ in values]


def _meanings_of(outcome: Outcome, values: Sequence[str]) -> Floats:
    labels, meanings = outcome_labels(outcome)
    return np.array(
        [np.nan if index is None else meanings[index] for index in places_among(labels, values, outcome.reading)]
    )
