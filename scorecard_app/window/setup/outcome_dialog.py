"""Defining an outcome: a set of values, a number beyond a threshold, or either within a time span."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QRadioButton, QWidget

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import key_of, text_of, yes_or_no
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.window.data.dialog import DataDialog, choice_box, required_number
from scorecard_app.window.data.filter_dialog import COMPARISON_WORDS
from scorecard_app.window.widgets.basics import Page, plain_label, row, set_role
from scorecard_app.words import count, percent

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

EVENT, NO_EVENT, LEAVE_OUT = "event", "no event", "leave out"
_MEANINGS = {"The event": EVENT, "No event": NO_EVENT, "Leave these patients out": LEAVE_OUT}


def checked_outcome(sheet: "Sheet", outcome: Outcome) -> tuple[Outcome, str]:
    """The outcome in full, and how many patients have it in words. Raises InputError if it is not complete."""
    from scorecard_app.sheets.preparing import find_events

    outcome, found = find_events(sheet.columns, outcome)
    events, gone = int((found.values == 1).sum()), sum(amount for _, amount in found.flow)
    patients = len(sheet) - gone
    words = f"{events:,} of {count(patients, 'patient')} ({percent(events / patients, 1)})"
    return outcome, words + (f"; {gone:,} left out" if gone else "")


class OutcomeDialog(DataDialog):
    """For one column. No value has a meaning until the user, or the words yes and no, give it one."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", outcome: Outcome) -> None:
        super().__init__(parent, "Define the outcome")
        self._sheet, self._column = sheet, sheet.column(outcome.column)
        counts = sheet.summaries[sheet.names.index(self._column.name)].counts
        numeric = self._column.kind == "number"
        self.by_values, self.by_threshold = QRadioButton("The event is one of some values"), QRadioButton("The number")
        self.meanings: dict[str, QComboBox] = {}
        self._page = Page(margin=8)
        form = QFormLayout()
        for value, amount in counts.items():
            box = self.meanings[value] = choice_box(f"What {value} means", _MEANINGS, _meaning(outcome, value))
            box.setPlaceholderText("Choose")
            box.currentIndexChanged.connect(self._count)
            form.addRow(plain_label(f"{value[:40]} ({amount:,})", wrap=False), box)
        self._page.add(form)
        self._page.setFixedHeight(min(len(counts), 7) * (self.fontMetrics().height() + 16) + 20)
        self.comparison = choice_box("Comparison", COMPARISON_WORDS, outcome.comparison)
        self.threshold = _entry("Threshold", outcome.threshold)
        self.blank = QCheckBox("An empty cell means no event")
        self.blank.setChecked(bool(outcome.blank_is_no))
        self.timed = QCheckBox("Count only events within")
        self.within = _entry("Time span", next((each for each in outcome.spans if not isinstance(each, str)), None))
        self.time_unit = QLineEdit(outcome.time_unit)
        self.time_unit.setAccessibleName("Unit of the follow-up time")
        self.time_unit.setPlaceholderText("unit")
        times = {each.name: each.name for each in sheet.columns if each.kind == "number" and each is not self._column}
        self.follow_up = choice_box("Follow-up column", times, outcome.follow_up)
        self.follow_up.setPlaceholderText("Follow-up column")
        self.timed.setChecked(bool(outcome.follow_up))
        self.timed.setEnabled(bool(times))
        self.tally = plain_label("", "info")

        self.add(plain_label(self._column.name, "heading"))
        if counts:
            self.add(*[self.by_values] * numeric, self._page)
        if numeric:
            self.add(row(self.by_threshold, self.comparison, self.threshold, plain_label(self._column.unit), None))
        if self._column.assumed_no or (self._column.blank_missing and len(self._column.ordered) < len(sheet)):
            self.add(self.blank)
        self.add(row(self.timed, self.within, self.time_unit, plain_label("by", wrap=False), self.follow_up))
        rule = (
            "The follow-up column holds the time to the event, or else to the last contact. "
            "Later events count as no event. Patients who were lost earlier are left out."
        )
        self.add(plain_label(rule, "muted"), self.tally)
        self.body.addStretch()
        measured = outcome.threshold is not None or not counts or (len(counts) > 6 and outcome.event is None)
        (self.by_threshold if numeric and measured else self.by_values).setChecked(True)
        for tick in (self.by_threshold, self.blank, self.timed):
            tick.toggled.connect(self._count)
        for entry in (self.threshold, self.within, self.time_unit):
            entry.textEdited.connect(self._count)
        self.comparison.currentIndexChanged.connect(self._count)
        self.follow_up.currentIndexChanged.connect(self._take_unit)
        self._count()
        self.setMinimumWidth(600)

    def _take_unit(self) -> None:
        self.time_unit.setText(self._sheet.column(self.follow_up.currentData()).unit or self.time_unit.text())
        self._count()

    def _count(self) -> None:
        self._page.setEnabled(not self.by_threshold.isChecked())
        for part in (self.comparison, self.threshold):
            part.setEnabled(self.by_threshold.isChecked())
        for entry in (self.within, self.time_unit, self.follow_up):
            entry.setEnabled(self.timed.isChecked())
        self.problem.hide()
        try:
            outcome, words = checked_outcome(self._sheet, self._draft())
            self.tally.setText(f"{outcome.describe()}: {words}")
            set_role(self.tally, "info")
        except InputError as error:
            self.tally.setText(str(error))
            set_role(self.tally, "warning")

    def _draft(self) -> Outcome:
        outcome = Outcome(column=self._column.name, blank_is_no=self.blank.isChecked() or None)
        if self.by_threshold.isChecked():
            threshold = required_number(self.threshold.text(), "the threshold")
            outcome = replace(outcome, threshold=threshold, comparison=self.comparison.currentData())
        else:
            meaning = {value: box.currentData() for value, box in self.meanings.items()}
            events, non_events, left_out, open_ = (
                tuple(value for value in meaning if meaning[value] == each) for each in (*_MEANINGS.values(), None)
            )
            if self.meanings and (open_ or not events):
                raise InputError("Say what each value means. At least one must be the event.")
            outcome = replace(outcome, event=next(iter(events), None), also=events[1:])
            outcome = replace(outcome, non_events=non_events, left_out=left_out)
        if not self.timed.isChecked():
            return outcome
        if self.follow_up.currentIndex() < 0:
            raise InputError("Choose the column that holds the follow-up time.")
        within, unit = required_number(self.within.text(), "the time span"), text_of(self.time_unit.text())
        return replace(outcome, follow_up=self.follow_up.currentData(), within=within, time_unit=unit)

    def decision(self) -> Outcome:
        """The complete outcome."""
        return checked_outcome(self._sheet, self._draft())[0]


def _meaning(outcome: Outcome, value: str) -> str | None:
    groups = {EVENT: outcome.event_values, NO_EVENT: outcome.non_events, LEAVE_OUT: outcome.left_out}
    if given := next((meaning for meaning, values in groups.items() if value in values), None):
        return given
    answer = yes_or_no(key_of(value))
    if outcome.event is None:
        return None if answer is None or len(value) < 2 else EVENT if answer else NO_EVENT
    event = yes_or_no(key_of(outcome.event_values[0]))
    return NO_EVENT if answer is not None and event is (not answer) else None


def _entry(name: str, value: float | None) -> QLineEdit:
    entry = QLineEdit(text_of(value))
    entry.setAccessibleName(name)
    entry.setFixedWidth(70)
    return entry
