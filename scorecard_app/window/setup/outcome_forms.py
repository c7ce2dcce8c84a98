"""The parts of the outcome's dialog. Each adds what it shows to a definition, or raises InputError."""

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import key_of, text_of, yes_or_no
from scorecard_app.sheets.decisions import TIME_UNITS, Outcome
from scorecard_app.window.data.dialog import by_label, choice_box, fill_choices, required_number
from scorecard_app.window.data.filter_dialog import COMPARISON_WORDS
from scorecard_app.window.widgets.basics import Page, button, named, plain_label, row

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_MEANINGS = {"The event": "also", "No event": "non_events", "Leave these patients out": "left_out"}
_TIMED_MEANINGS = {
    "The event": "also",
    "No event when last seen (censored)": "non_events",
    "Rules the event out for good (competing)": "competing",
    "Leave these patients out": "left_out",
}
"""Each with the field of `Outcome` that lists such values."""
_STILL_FOLLOWED = re.compile(r"^(?:alive|censored|lost|ongoing|event.free|no event)\b", re.IGNORECASE)
_VALUE = Qt.ItemDataRole.UserRole


class EventForm(QWidget):
    """What each value means, or a threshold. No value has a meaning until the user, or its own words, give it one."""

    changed = Signal()

    def __init__(self, sheet: "Sheet", outcome: Outcome) -> None:
        super().__init__()
        column, counts = sheet.column(outcome.column), sheet.value_counts(outcome.column)
        self.by_values, self.by_threshold = QRadioButton("The event is one of some values"), QRadioButton("The number")
        self.meanings: dict[str, QComboBox] = {}
        self._page, form = Page(margin=8), QFormLayout()
        for value, amount in counts.items():
            box = self.meanings[value] = choice_box(f"What {value} means", _TIMED_MEANINGS, _meaning(outcome, value))
            box.setPlaceholderText("Choose")
            box.activated.connect(self.changed)
            form.addRow(plain_label(f"{value[:40]} ({amount:,})", wrap=False), box)
        self._page.add(form)
        form.setVerticalSpacing(6)
        self._page.setFixedHeight(min(len(counts), 5) * (self.fontMetrics().height() + 17) + 20)
        self.comparison = choice_box("Comparison", COMPARISON_WORDS, outcome.comparison)
        self.threshold = named(QLineEdit(text_of(outcome.threshold)), "Threshold")
        self.threshold.setFixedWidth(70)
        self.blank = QCheckBox("An empty cell means no event")
        self.blank.setChecked(bool(outcome.blank_is_no))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        numeric = column.kind == "number"
        for part in (*[self.by_values] * numeric, self._page) if counts else ():
            layout.addWidget(part)
        if numeric:
            layout.addLayout(row(self.by_threshold, self.comparison, self.threshold, plain_label(column.unit), None))
        if column.assumed_no or (column.blank_missing and len(column.ordered) < len(sheet)):
            layout.addWidget(self.blank)
        measured = outcome.threshold is not None or not counts or (len(counts) > 6 and outcome.event is None)
        (self.by_threshold if numeric and measured else self.by_values).setChecked(True)
        for signal in (
            self.by_threshold.toggled,
            self.blank.toggled,
            self.threshold.textEdited,
            self.comparison.activated,
        ):
            signal.connect(self.changed)

    def offer(self, *, timed: bool) -> None:
        """Word the meanings for that kind of outcome."""
        for box in self.meanings.values():
            fill_choices(box, _TIMED_MEANINGS if timed else _MEANINGS, box.currentData())

    def added_to(self, outcome: Outcome) -> Outcome:
        """The definition with the event."""
        measured = self.by_threshold.isChecked()
        self._page.setEnabled(not measured)
        for part in (self.comparison, self.threshold):
            part.setEnabled(measured)
        outcome = replace(outcome, blank_is_no=self.blank.isChecked() or None)
        if measured:
            threshold = required_number(self.threshold.text(), "the threshold")
            return replace(outcome, threshold=threshold, comparison=self.comparison.currentData())
        chosen = {value: box.currentData() for value, box in self.meanings.items()}
        values = {field: tuple(each for each in chosen if chosen[each] == field) for field in _TIMED_MEANINGS.values()}
        events = values.pop("also")
        if chosen and (None in chosen.values() or not events):
            raise InputError("Say what each value means. At least one must be the event.")
        return replace(outcome, event=next(iter(events), None), also=events[1:], **values)


def _meaning(outcome: Outcome, value: str) -> str | None:
    if value in outcome.event_values and not outcome.grades:
        return "also"
    if given := next((field for field in _TIMED_MEANINGS.values() if value in getattr(outcome, field)), None):
        return given
    if _STILL_FOLLOWED.match(value):
        return "non_events"
    answer = yes_or_no(key_of(value))
    if outcome.event is None:
        return None if answer is None or len(value) < 2 else "also" if answer else "non_events"
    event = yes_or_no(key_of(outcome.event_values[0]))
    return "non_events" if answer is not None and event is (not answer) else None


class FollowUpForm(QWidget):
    """How long each patient was followed, and by when the card gives risks."""

    changed = Signal()

    def __init__(self, sheet: "Sheet", outcome: Outcome) -> None:
        super().__init__()
        others = [(label, each) for label, each in by_label(sheet.columns).items() if each.name != outcome.column]
        self._dates = {label: each.name for label, each in others if each.kind == "date"}
        times = {label: each.name for label, each in others if each.kind in ("number", "date")}
        self.follow_up = choice_box("Time or date of the event or of the last contact", times, outcome.follow_up)
        self.start = choice_box("Date when follow-up began", self._dates, outcome.start)
        units = {"As the column suggests": ""} | {unit: unit for unit in (*TIME_UNITS, outcome.time_unit) if unit}
        self.unit = choice_box("Unit of the follow-up time", units, outcome.time_unit)
        self.spans = [named(QLineEdit(), name) for name in ("Main time span", "Second time span", "Third time span")]
        for entry, hint in zip(self.spans, ("such as 5 years", "another, if wanted", "and a third"), strict=True):
            entry.setPlaceholderText(hint)
            entry.editingFinished.connect(self.changed)
        for entry, span in zip(self.spans, outcome.spans, strict=False):
            entry.setText(text_of(span))
        for box in (self.follow_up, self.start, self.unit):
            box.setPlaceholderText("Choose a column")
            box.activated.connect(self.changed)
        self.follow_up.activated.connect(lambda: self.unit.setCurrentIndex(0))
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("Event or &last contact", self.follow_up)
        self._form.addRow("Follow-up &began", self.start)
        self._form.addRow("Its &unit", self.unit)
        self._form.addRow("Give the risk within", row(*self.spans))
        text = (
            "Every patient counts for as long as they were followed. The threshold and the risk groups go by the "
            "first time span. With none, a round one is chosen."
        )
        self._form.addRow(plain_label(text, "muted"))
        self.show_what_applies()

    def show_what_applies(self) -> None:
        """A date needs a start, and a number a unit."""
        dated = self.follow_up.currentData() in self._dates.values()
        self._form.setRowVisible(self.start, dated)
        self._form.setRowVisible(self.unit, not dated)

    def added_to(self, outcome: Outcome) -> Outcome:
        """The definition with the follow-up."""
        if self.follow_up.currentIndex() < 0:
            raise InputError("Choose the column with the time or the date of the event, or else of the last contact.")
        dated = self.follow_up.currentData() in self._dates.values()
        return replace(
            outcome,
            follow_up=self.follow_up.currentData(),
            start=(self.start.currentData() or "") if dated else "",
            time_unit="" if dated else self.unit.currentData(),
            within=tuple(filter(None, (entry.text().strip() for entry in self.spans))) or None,
        )


class GradesForm(QWidget):
    """The order of the grades, and the main split."""

    changed = Signal()

    def __init__(self, sheet: "Sheet", outcome: Outcome) -> None:
        super().__init__()
        counts = sheet.value_counts(outcome.column)
        self.grades = named(QListWidget(), "Grades, from best to worst")
        self.grades.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        for value in dict.fromkeys((*(each for each in outcome.grades if each in counts), *counts)):
            entry = QListWidgetItem(f"{value} ({counts[value]:,})", self.grades)
            entry.setData(_VALUE, value)
            entry.setCheckState(Qt.CheckState.Unchecked if value in outcome.left_out else Qt.CheckState.Checked)
        self.grades.setFixedHeight(min(max(len(counts), 5), 10) * (self.fontMetrics().height() + 4) + 12)
        self.grades.setCurrentRow(0)
        self.up, self.down = button("Move u&p", lambda: self._move(-1)), button("Move &down", lambda: self._move(1))
        self.reverse = button("&Reverse", self._reverse)
        self.split = choice_box("Main split", {})
        self._offer_splits(next(iter(outcome.event_values), None))
        self.split.activated.connect(self.changed)
        self.grades.itemChanged.connect(self._reordered)
        self.grades.model().rowsMoved.connect(self._reordered)
        buttons, beside, layout = QVBoxLayout(), QHBoxLayout(), QFormLayout(self)
        for each in (self.up, self.down, self.reverse):
            buttons.addWidget(each)
        buttons.addStretch()
        beside.addWidget(self.grades)
        beside.addLayout(buttons)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(plain_label("Put the best grade at the top. Untick a value to leave its patients out."))
        layout.addRow(beside)
        layout.addRow("Main &split", self.split)
        text = "The card gives the risk of each grade or worse. The threshold and the risk groups go by the main split."
        layout.addRow(plain_label(text, "muted"))

    def added_to(self, outcome: Outcome) -> Outcome:
        """The definition with the grades."""
        if len(grades := self._values(Qt.CheckState.Checked)) < 2:
            raise InputError("A graded outcome needs a column with 2 to 10 values.")
        left_out = self._values(Qt.CheckState.Unchecked)
        return replace(outcome, grades=grades, left_out=left_out, event=self.split.currentData())

    def _values(self, state: Qt.CheckState) -> tuple[str, ...]:
        entries = map(self.grades.item, range(self.grades.count()))
        return tuple(entry.data(_VALUE) for entry in entries if entry.checkState() == state)

    def _move(self, step: int) -> None:
        if 0 <= (place := self.grades.currentRow() + step) < self.grades.count():
            self.grades.insertItem(place, self.grades.takeItem(place - step))
            self.grades.setCurrentRow(place)
            self._reordered()

    def _reverse(self) -> None:
        for place in range(1, self.grades.count()):
            self.grades.insertItem(0, self.grades.takeItem(place))
        self._offer_splits(None)
        self.changed.emit()

    def _reordered(self) -> None:
        self._offer_splits(self.split.currentData())
        self.changed.emit()

    def _offer_splits(self, chosen: str | None) -> None:
        splits = split_choices(self._values(Qt.CheckState.Checked))
        fill_choices(self.split, {"The most even one": None} | splits, chosen if chosen in splits.values() else None)


def split_choices(grades: tuple[str, ...]) -> dict[str, str]:
    """Each possible split in words, with its grade."""
    return {grade + " or worse" * (grade != grades[-1]): grade for grade in grades[1:]}
