"""Choosing the outcome in the side panel."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.sheets.notes import OpenQuestion
from scorecard_app.window.data.dialog import choice_box, fill_choices
from scorecard_app.window.setup.outcome_dialog import OutcomeDialog, checked_outcome
from scorecard_app.window.widgets.basics import button, plain_label, row, set_role

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet


class OutcomePicker(QWidget):
    """A column and its event value. Anything more is defined in a dialog."""

    changed = Signal()
    """The user has changed the outcome. `show_sheet` does not send this: read `outcome` after it."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._sheet: Sheet | None = None
        self._draft: Outcome | None = None
        self._outcome: Outcome | None = None
        self.dialog: OutcomeDialog | None = None
        self.column, self.event_value = choice_box("Outcome column", {}), choice_box("Value that is the event", {})
        self.column.setPlaceholderText("Choose a column")
        self.event_value.setPlaceholderText("Choose the event")
        self.column.activated.connect(lambda: self._change(Outcome(column=self.column.currentData())))
        self.event_value.activated.connect(self._choose_event)
        self._is = plain_label("is", wrap=False)
        self.status = plain_label("", "muted")
        self.blank_is_no = button("Yes, empty means no", self._confirm_blank)
        self.define = button("Define…", self.open_dialog, "link")
        self.define.setAccessibleName("Define the outcome by several values, a threshold or a time span")
        self.define.setToolTip(self.define.accessibleName())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(self.column)
        line = row(self._is, self.event_value, self.define)
        line.setStretchFactor(self.event_value, 1)
        layout.addLayout(line)
        layout.addWidget(self.status)
        layout.addWidget(self.blank_is_no)
        self._show()

    @property
    def outcome(self) -> Outcome | None:
        """The complete outcome, or None while a question is open."""
        return self._outcome

    def show_sheet(self, sheet: "Sheet", outcome: Outcome | None) -> None:
        """Offer a sheet's columns. Without an outcome that fits it, propose the likeliest."""
        old, self._sheet = self._sheet, sheet
        again = old is not None and (old.path, old.name) == (sheet.path, sheet.name)
        draft = outcome or (self._draft if again else None)
        if draft is not None:
            # A renamed column is still the outcome.
            new = {column.header: column.name for column in sheet.columns}
            renamed = {each.name: new.get(each.header, "") for each in old.columns} if old and again else {}
            column, follow_up = (renamed.get(name) or name for name in (draft.column, draft.follow_up))
            draft = replace(draft, column=column, follow_up=follow_up, reading=ColumnReading())
        if draft is None or draft.column not in sheet.names:
            likely = sheet.likely_outcome()
            draft = None if likely is None else Outcome(column=likely)
        self._draft = draft
        offered = [each.name for each in sheet.columns if each.kind in ("number", "category")]
        fill_choices(self.column, {name: name for name in offered}, None)
        self._show()

    def open_dialog(self) -> None:
        """Open the dialog for the chosen column."""
        if self._sheet is not None and self._draft is not None:
            dialog = self.dialog = OutcomeDialog(self, self._sheet, self._outcome or self._draft)
            dialog.accepted.connect(lambda: self._change(dialog.decision()))
            dialog.open()

    def _choose_event(self) -> None:
        if self._draft is None or self.event_value.currentData() is None:
            self.open_dialog()
        else:
            event = self.event_value.currentData()
            self._change(replace(self._draft, event=event, also=(), non_events=(), left_out=(), threshold=None))

    def _confirm_blank(self) -> None:
        if self._draft is not None:
            self._change(replace(self._draft, blank_is_no=True))

    def _change(self, draft: Outcome) -> None:
        before, self._draft = self._outcome, draft
        self._show()
        if self._outcome != before:
            self.changed.emit()

    def _show(self) -> None:
        sheet, draft, self._outcome = self._sheet, self._draft, None
        for part in (self._is, self.event_value, self.define):
            part.setEnabled(draft is not None)
        self.blank_is_no.hide()
        if sheet is None or draft is None:
            self.event_value.clear()
            self._say("Which column says what happened to each patient?" if sheet else "", "muted")
            return
        self.column.setCurrentIndex(self.column.findData(draft.column))
        try:
            self._outcome, words = checked_outcome(sheet, draft)
            self._say(words, "muted")
        except OpenQuestion as question:
            blank = sheet.column(draft.column).assumed_no and draft.blank_is_no is None
            self.blank_is_no.setVisible(blank)
            simple = blank or question.note.decision == "event"
            self._say(str(question) + ("" if simple else " Press Define."), "warning")
        except InputError as error:
            self._say(str(error), "error")
        shown = self._outcome or draft
        choices: dict[str, object] = {value: value for value in sheet.summaries[sheet.names.index(draft.column)].counts}
        plain = shown.threshold is None and not shown.also
        if not plain:
            untimed = replace(shown, within=None).describe()
            choices = {untimed.removeprefix(f"{shown.column} is "): None} | choices
        fill_choices(self.event_value, choices, next(iter(shown.event_values), "") if plain else None)
        if self._outcome is not None and shown.within is not None:
            self._say(f"{shown.describe()}: {self.status.text()}", "muted")

    def _say(self, text: str, role: str) -> None:
        self.status.setText(text)
        set_role(self.status, role)
