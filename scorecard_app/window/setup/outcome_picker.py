"""Choosing the outcome in the side panel."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from scorecard_app.errors import InputError
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import ColumnReading, Outcome, OutcomeKind
from scorecard_app.sheets.notes import OpenQuestion
from scorecard_app.sheets.suggesting import as_kind, likely_column, suggested
from scorecard_app.study import OUTCOME_COLUMNS
from scorecard_app.window.data.dialog import by_label, choice_box, fill_choices
from scorecard_app.window.setup.outcome_dialog import KINDS, OutcomeDialog, checked_outcome
from scorecard_app.window.setup.outcome_forms import split_choices
from scorecard_app.window.widgets.basics import add_parts, breakable, button, plain_label, row, set_role

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet


class OutcomePicker(QWidget):
    """A column, the kind of outcome, and its event or main split. Anything more is defined in a dialog."""

    changed = Signal()
    """The user has changed the outcome. `show_sheet` does not send this: read `outcome` after it."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._sheet: Sheet | None = None
        self._draft: Outcome | None = None
        self._outcome: Outcome | None = None
        self._kind: OutcomeKind = "binary"
        self._order_guessed = False
        self._repeated: Cohort | None = None
        self._answer: Callable[[], None] = self.open_dialog
        self.dialog: OutcomeDialog | None = None
        self.column, self.event_value = choice_box("Outcome column", {}), choice_box("Value that is the event", {})
        self.kind = choice_box("Kind of outcome", KINDS, self._kind)
        self.column.setPlaceholderText("Choose a column")
        self.column.activated.connect(self._choose_column)
        self.kind.activated.connect(self._choose_kind)
        self.event_value.activated.connect(self._choose_event)
        self._is = plain_label("is", wrap=False)
        self.status = plain_label("", "muted")
        self.answer = button("", lambda: self._answer())
        """Gives the likeliest answer to an open question."""
        self.define = button("Define…", self.open_dialog, "link")
        self.define.setAccessibleName("Define the outcome: its values, threshold, follow-up or grades")
        self.define.setToolTip(self.define.accessibleName())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(self.column)
        layout.addWidget(self.kind)
        line = row(self._is, self.event_value, self.define)
        line.setStretchFactor(self.event_value, 1)
        add_parts(layout, line, self.status, self.answer)
        self._show()

    @property
    def outcome(self) -> Outcome | None:
        """The complete outcome, or None while a question is open."""
        return self._outcome

    def show_sheet(self, sheet: "Sheet", outcome: Outcome | None) -> None:
        """Offer a sheet's columns. Without an outcome that fits it, propose the likeliest."""
        old, self._sheet, self._repeated = self._sheet, sheet, None
        again = old is not None and (old.path, old.name) == (sheet.path, sheet.name)
        if outcome is not None:
            self._kind, self._order_guessed = outcome.kind, False
        draft = outcome or (self._draft if again else None)
        if draft is not None:
            # A renamed column is still the outcome.
            new = {column.header: column.name for column in sheet.columns}
            renamed = {each.name: new.get(each.header, "") for each in old.columns} if old and again else {}
            names = {field: renamed.get(getattr(draft, field)) or getattr(draft, field) for field in OUTCOME_COLUMNS}
            draft = replace(draft, reading=ColumnReading(), **names)
        self._draft = draft
        if draft is None or draft.column not in sheet.names:
            likely = likely_column(sheet)
            self._suggest(None if likely is None else suggested(sheet, likely))
        offered = {
            label: each.name for label, each in by_label(sheet.columns).items() if each.kind in ("number", "category")
        }
        fill_choices(self.column, offered, None)
        self._show()

    def show_cohort(self, cohort: Cohort) -> None:
        """Count the patients as this cohort of the sheet does, where some have several rows."""
        repeated = cohort if cohort.patients and cohort.patients.describe() else None
        if repeated is not self._repeated:
            self._repeated = repeated
            self._show()

    def open_dialog(self) -> None:
        """Open the dialog for the chosen column."""
        if self._sheet is not None and self._draft is not None:
            dialog = self.dialog = OutcomeDialog(
                self, self._sheet, self._outcome or self._draft, self._kind, self._repeated
            )
            dialog.accepted.connect(lambda: self._settle(dialog.decision()))
            dialog.open()

    def _suggest(self, draft: Outcome | None, kind: OutcomeKind | None = None) -> None:
        self._draft, self._order_guessed = draft, draft is not None and bool(draft.grades)
        self._kind = kind or (draft.kind if draft else "binary")

    def _choose_column(self) -> None:
        assert self._sheet is not None
        self._suggest(suggested(self._sheet, self.column.currentData()))
        self._update()

    def _choose_kind(self) -> None:
        earlier, kind = self._outcome or self._draft, self.kind.currentData()
        if self._sheet is not None and earlier is not None and kind != self._kind:
            draft = as_kind(self._sheet, earlier.column, kind)
            if not (earlier.grades or draft.grades):
                kept = ("event", "also", "non_events", "left_out", "threshold", "comparison", "blank_is_no")
                draft = replace(draft, **{field: getattr(earlier, field) for field in kept})
                draft = replace(draft, non_events=()) if earlier.competing else draft
            self._suggest(draft, kind)
            self._update()

    def _choose_event(self) -> None:
        event = self.event_value.currentData()
        if self._draft is None or event is None:
            self.open_dialog()
            return
        others = {} if self._draft.grades else dict.fromkeys(("also", "non_events", "left_out", "competing"), ())
        self._draft = replace(self._draft, event=event, threshold=None, **others)
        self._update()

    def _settle(self, outcome: Outcome) -> None:
        self._draft, self._kind, self._order_guessed = outcome, outcome.kind, False
        self._update()

    def _update(self) -> None:
        before = self._outcome
        self._show()
        if self._outcome != before:
            self.changed.emit()

    def _show(self) -> None:
        sheet, draft, self._outcome = self._sheet, self._draft, None
        for part in (self.kind, self._is, self.event_value, self.define):
            part.setEnabled(draft is not None)
        self.answer.hide()
        self.kind.setCurrentIndex(self.kind.findData(self._kind))
        if sheet is None or draft is None:
            self.column.setCurrentIndex(-1)
            self.event_value.clear()
            self._say("Which column says what happened to each patient?" if sheet else "", "muted")
            return
        self.column.setCurrentIndex(self.column.findData(draft.column))
        self._check(sheet, draft)
        self.event_value.setPlaceholderText("Choose the main split" if draft.grades else "Choose the event")
        shown = self._outcome or draft
        values = sheet.value_counts(draft.column)
        choices: dict[str, object] = {**(split_choices(shown.grades) or {value: value for value in values})}
        plain = shown.threshold is None and not shown.also
        if not plain:
            untimed = replace(shown, within=None).describe()
            choices = {untimed.removeprefix(f"{shown.column} is "): None} | choices
        fill_choices(self.event_value, choices, next(iter(shown.event_values), "") if plain else None)

    def _check(self, sheet: "Sheet", draft: Outcome) -> None:
        column, order = sheet.column(draft.column), ", ".join(draft.grades)
        if self._kind != draft.kind:
            lacking = "follow-up time" if self._kind == "timed" else "2 to 10 grades"
            self._ask(f"This kind of outcome needs {lacking}.", "Define the outcome…", self.open_dialog)
        elif self._order_guessed and (column.kind == "number" or column.reading.order):
            question = f"Do the grades go from best to worst in this order: {order}? If not, press Define."
            self._ask(question, "Yes, from best to worst", partial(self._settle, draft))
        elif self._order_guessed:
            self._ask("Which grade is the best, and which the worst?", "Put the grades in order…", self.open_dialog)
        else:
            try:
                self._outcome, words = checked_outcome(sheet, draft, self._repeated)
                self._say(words + f". Best to worst: {order}" * bool(order), "muted")
            except OpenQuestion as question:
                if question.note.decision == "blank":
                    self._ask(
                        str(question), "Yes, empty means no", partial(self._settle, replace(draft, blank_is_no=True))
                    )
                elif question.note.decision == "event":
                    self._say(str(question), "warning")
                else:
                    self._ask(str(question), "Define the outcome…", self.open_dialog)
            except InputError as error:
                self._say(str(error), "error")

    def _ask(self, question: str, answer: str, step: Callable[[], None]) -> None:
        self._say(question, "warning")
        self._answer = step
        self.answer.setText(answer)
        self.answer.show()

    def _say(self, text: str, role: str) -> None:
        self.status.setText(breakable(text))
        set_role(self.status, role)
