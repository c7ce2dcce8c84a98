"""Which of a cohort's columns become predictors, and what the user is told and asked about the others."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Endpoint, Target
from scorecard_app.outcomes.timed import EVENT
from scorecard_app.privacy import MIN_PATIENTS, holders
from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.spellings import key_of, yes_or_no
from scorecard_app.sheets.cohort import Patients, Predictor
from scorecard_app.sheets.cohorts import guards
from scorecard_app.sheets.cohorts.events import Events
from scorecard_app.sheets.cohorts.joint_leaks import joint_leak
from scorecard_app.sheets.cohorts.leaks import copies_time, leak
from scorecard_app.sheets.cohorts.reasons import LEAKS, TIMING, UNINFORMATIVE, Reason, wording
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.suspects import is_form_status, without_codes
from scorecard_app.sheets.notes import Answer, Note, quote
from scorecard_app.words import count
from solvers.arrays import Integers
from solvers.control import Control

_MANY_COLUMNS = 100
_REMEDIES = {
    "text": " If it holds categories, change its kind.",
    "date": " Compute an age or a number of days from it.",
}


@dataclass(eq=False)
class Screening:
    """Takes the columns one by one, each for the cohort's rows only."""

    events: Events
    rows: Integers
    target: Target
    patients: Patients | None
    patient_ids: Integers | None
    wanted: Collection[str]
    unwanted: Collection[str]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    questions: list[Note] = field(default_factory=list)
    unchecked: int = 0
    _predictors: dict[str, Predictor] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.outcome, times = self.events.outcome, self.events.times
        self.left_out = dict.fromkeys(self.outcome.columns[1:], Reason.FOLLOW_UP.value)
        self._times, self._endpoints = None if times is None else times[self.rows], self.target.endpoints
        self._censored = self.events.values[self.rows] == 0
        if times is not None:
            # A copy of the status differs from every endpoint, in the events after its horizon.
            status = self.events.values[self.rows]
            ever = [status == EVENT, *([status > 0] if (status > EVENT).any() else [])]
            self._endpoints += tuple(Endpoint("", each, np.ones(len(each))) for each in ever)
        self._answered = [(np.flatnonzero(each.weights), each) for each in self._endpoints if each.smaller_group]

    def add_all(self, columns: Sequence[Column], named: Mapping[str, Collection[str]], control: Control) -> None:
        """Judge the table's columns. In a wide table the likeliest go first, and those that time leaves over go out."""
        if len(columns) > _MANY_COLUMNS and math.isfinite(control.remaining):
            columns = sorted(columns, key=lambda each: (each.name not in self.wanted, -self._promise(each), each.name))
        for column in columns:
            if len(self._predictors) >= _MANY_COLUMNS and control.over and column.name not in self.wanted:
                self.left_out[column.name] = Reason.NO_TIME.value
                self.unchecked += 1
                continue
            # A copy, so that the sorted values that the guards need do not outlive them.
            whole = len(self.rows) == len(column.values)
            self.add(replace(column) if whole else column.take(self.rows), named.get(column.name, ()))

    def _promise(self, column: Column) -> float:
        """The squared correlation of the values, or of a category's codes, with the main endpoint, times a constant."""
        values = column.values[self.rows]
        known = ~np.isnan(values)
        values = values[known].clip(-1e100, 1e100)
        values -= values.sum() / max(len(values), 1)
        return float((values @ self.target.main.events[known]) ** 2 / (values @ values + 1e-300))

    def add(self, column: Column, named: Collection[str] = ()) -> None:
        """Judge one column. The `named` categories stay however rare they are."""
        name = column.name
        if name in self.unwanted:
            self.left_out[name] = Reason.EXCLUDED.value
            return
        column, coded = without_codes(column)
        never = guards.unusable(column)
        if self.patients is not None and name == self.patients.column:
            never = Reason.PERSONAL if never is Reason.PERSONAL else Reason.IDENTIFIER
        found = None if never in (Reason.EMPTY, Reason.SCORED, Reason.IDENTIFIER) else self._leak(column)
        if name in self.wanted:
            if never and never not in UNINFORMATIVE:
                raise InputError(f"“{name}” cannot be a predictor. {never.value}{_REMEDIES.get(column.kind, '')}")
            column.refuse_doubt()
            if found in LEAKS and not never:
                self.cautions.append(f"“{name}” was used although it seems to give the outcome away.")
            found = None
        elif not never and (found not in LEAKS or is_form_status(column)):
            found = guards.unsuitable(column) or found
        if not (never or found or column.doubt):
            column, rare = without_rare(column, self.patient_ids, named)
            if len(column.levels) > 1:
                self._predictors[name] = column.predictor()
                self.notes += [*coded, *(note.text for note in column.notes)]
                self.warnings += rare
                return
            never = Reason.RARE
        words = wording(column, never, found)
        self._leave_out(name, words, None if never else found)
        if not found and never in (None, *UNINFORMATIVE):
            self.questions += [note for note in column.notes if note.blocks]

    def finish(self) -> tuple[Predictor, ...]:
        """The predictors, less any few that together are the outcome."""
        judged = list(self._predictors.values())
        while names := next(filter(None, (joint_leak(judged, each) for each in self._endpoints)), None):
            unanswered = [name for name in names if name not in self.wanted]
            judged = [each for each in judged if each.name not in (unanswered or names)]
            # With nothing else to build on, the table can only be meant to show that rule.
            if not unanswered or len(unanswered) == len(self._predictors):
                self.cautions.append(f"{quote(names)} were used although together they give the outcome away.")
                continue
            for name in unanswered:
                del self._predictors[name]
                words = f"{Reason.JOINT_LEAK.value} The columns are {quote(names)}."
                self._leave_out(name, words, Reason.JOINT_LEAK)
        if not self._predictors:
            why = " ".join(f"“{name}”: {reason}" for name, reason in list(self.left_out.items())[:8])
            remedy = " If such a column is truly known beforehand, put it back (include it)." * bool(self.questions)
            raise InputError(f"No column is left to predict “{self.outcome.column}” from. {why}{remedy}".rstrip())
        return tuple(self._predictors.values())

    def _leak(self, column: Column) -> Reason | None:
        sources = column.reading.source.columns if column.reading.source else ()
        if self.outcome.column in sources:
            return Reason.LEAK_BY_VALUES
        if self._times is not None and (
            self.outcome.follow_up in sources or copies_time(column, self._times, self._censored)
        ):
            return Reason.LEAK_BY_TIME
        for rows, endpoint in self._answered:
            known = column if len(rows) == len(column.values) else column.take(rows)
            if found := leak(known, endpoint.events[rows]):
                return found
        return None

    def _leave_out(self, name: str, words: str, reason: Reason | None) -> None:
        self.left_out[name] = words
        self.notes.append(f"“{name}” is not used. {words}")
        if reason in (*LEAKS, *TIMING):
            answers = (Answer("No, leave it out", use=False), Answer("Yes, use it", use=True))
            text = f"“{name}” is left out. {words} Is it known at the moment when the score will be used?"
            self.questions.append(Note(text, name, "", answers, "use", asks=True, blocks=reason in TIMING))


def without_rare(column: Column, patient_ids: Integers | None, named: Collection[str]) -> tuple[Column, list[str]]:
    """A category that few patients hold could identify them on a card, so it counts as not known.

    The steps of a scale stay: they name nobody, and the rarest is often the gravest.
    """
    if column.kind != "category":
        return column, []
    reading = column.reading
    scale = {key_of(each) for each in (*named, *reading.order)}

    def is_private(text: str) -> bool:
        return key_of(text) not in scale and yes_or_no(key_of(text)) is None and not means("grade", text)

    places = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    rare = [place for place in _held_by_few(places, patient_ids) if is_private(column.labels[place])]
    if column.typed_at is not None and (reading.merged or reading.missing):
        # Nor may the card carry such a value among those that the user merged, or marked as missing.
        few = _held_by_few(column.typed_at.astype(np.intp), patient_ids)
        common = {key_of(text) for place, text in enumerate(column.typed.all()) if place not in few}
        private = {key_of(column.typed[place]) for place in few if is_private(column.typed[place])} - common
        merged = {old: new for old, new in reading.merged.items() if key_of(old) not in private}
        missing = tuple(text for text in reading.missing if key_of(text) not in private)
        column = replace(column, reading=msgspec.structs.replace(reading, merged=merged, missing=missing))
    if not rare:
        return column, []
    hidden = np.isin(places, rare)
    note = (
        f"“{column.name}” has {count(len(rare), 'value')} held by fewer than {MIN_PATIENTS} patients. So that no card "
        f"names these, {count(int(hidden.sum()), 'cell counts', 'cells count')} as not known. Merge values to use them."
    )
    return replace(column, values=np.where(hidden, np.nan, column.values)).take(np.arange(len(hidden))), [note]


def _held_by_few(places: Integers, patient_ids: Integers | None) -> list[int]:
    amounts = holders(places, patient_ids)
    return [int(place) for place in np.flatnonzero((amounts > 0) & (amounts < MIN_PATIENTS))]
