"""Defining an outcome of any kind."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from scorecard_app.errors import InputError
from scorecard_app.outcomes.timed import COMPETING, EVENT
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import Outcome, OutcomeKind
from scorecard_app.sheets.suggesting import as_kind
from scorecard_app.window.data.dialog import DataDialog, choice_box
from scorecard_app.window.setup.outcome_forms import EventForm, FollowUpForm, GradesForm
from scorecard_app.window.widgets.basics import breakable, plain_label, set_role
from scorecard_app.words import count, listing, percent

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

KINDS = {"Yes or no": "binary", "Time to an event (survival)": "timed", "Grades, from best to worst": "ordered"}


def checked_outcome(sheet: "Sheet", outcome: Outcome, repeated: Cohort | None = None) -> tuple[Outcome, str]:
    """The outcome in full, and how many patients have it in words. Raises InputError if it is not complete.

    `repeated` is a cohort of this sheet in which some patients have several rows, and says which of them count.
    """
    from scorecard_app.sheets.preparing import find_events

    outcome, found = find_events(sheet.columns, outcome)
    rows, noun, gone = found.rows, "row" if repeated else "patient", len(sheet) - len(found.rows)
    if (
        repeated
        and repeated.patients
        and repeated.patients.rows != "each"
        and repeated.outcome.describe() == outcome.describe()
    ):
        counted = np.zeros(len(sheet), dtype=np.bool_)
        for each in (repeated, *([repeated.held_out.cohort] if repeated.held_out else [])):
            counted[each.rows] = True
        rows, noun = rows[counted[rows]], "patient"
        gone = repeated.patients.n_patients - len(rows)
    main, patients = found.target(rows).main, count(len(rows), noun)
    words = f"{int(main.events.sum()):,} of {patients} ({percent(main.rate, 1)})"
    if outcome.follow_up:
        events, competing = (int((found.values[rows] == status).sum()) for status in (EVENT, COMPETING))
        first, *others = map(outcome.span_words, outcome.spans)
        words = f"{count(events, 'event')}{f' and {competing:,} competing' * bool(competing)} in "
        words += f"{patients}, timed by “{sheet.column(outcome.follow_up).label}”. "
        words += f"Risk within {first}: {percent(main.rate, 1)} ({count(int(main.events.sum()), 'event')}"
        words += f"; the card adds {listing(others)}" * bool(others) + ")"
    return outcome, words + f"; {gone:,} left out" * bool(gone)


class OutcomeDialog(DataDialog):
    """For one column. It shows the forms of the chosen kind, and counts the events as they change."""

    def __init__(
        self,
        parent: QWidget | None,
        sheet: "Sheet",
        outcome: Outcome,
        kind: OutcomeKind,
        repeated: Cohort | None = None,
    ) -> None:
        super().__init__(parent, "Define the outcome")
        self._sheet, self._column, self._repeated = sheet, outcome.column, repeated
        self.kind = choice_box("Kind of outcome", KINDS, kind)
        self.events = EventForm(sheet, outcome)
        timed = outcome if outcome.follow_up else as_kind(sheet, outcome.column, "timed")
        graded = outcome if outcome.grades else as_kind(sheet, outcome.column, "ordered")
        self.follow_up, self.grades = FollowUpForm(sheet, timed), GradesForm(sheet, graded)
        self._forms: dict[OutcomeKind, tuple[EventForm | FollowUpForm | GradesForm, ...]] = {
            "binary": (self.events,),
            "timed": (self.events, self.follow_up),
            "ordered": (self.grades,),
        }
        self.tally = plain_label("", "info")
        self.tally.setFixedWidth(600)
        self.add(plain_label(breakable(sheet.column(outcome.column).label), "heading"), self.kind)
        for form in (self.events, self.follow_up, self.grades):
            self.add(form)
            form.changed.connect(self._count)
        self.follow_up.follow_up.activated.connect(self._follow_up_chosen)
        self.add(self.tally)
        self.kind.currentIndexChanged.connect(self._show_kind)
        self._show_kind()
        self.fit_content()

    def decision(self) -> Outcome:
        """The complete outcome."""
        return self._checked()[0]

    def accept(self) -> None:
        self._count()
        if self.tally.property("role") == "info":
            super().accept()
        else:
            set_role(self.tally, "error")

    def _checked(self) -> tuple[Outcome, str]:
        outcome = Outcome(column=self._column)
        for form in self._forms[self.kind.currentData()]:
            outcome = form.added_to(outcome)
        return checked_outcome(self._sheet, outcome, self._repeated)

    def _follow_up_chosen(self) -> None:
        """Who ends a stay without the event may not be censored at all, so the user says what that value means."""
        from scorecard_app.sheets.cells.names import means

        if means("stay", self.follow_up.follow_up.currentText()):
            for box in self.events.meanings.values():
                if box.currentData() == "non_events":
                    box.setCurrentIndex(-1)
            self._count()

    def _show_kind(self) -> None:
        for form in (self.events, self.follow_up, self.grades):
            form.setVisible(form in self._forms[self.kind.currentData()])
        self.events.offer(timed=self.kind.currentData() == "timed")
        self._count()

    def _count(self) -> None:
        self.follow_up.show_what_applies()
        try:
            outcome, words = self._checked()
            self.tally.setText(f"{outcome.describe()}: {words}")
            set_role(self.tally, "info")
        except InputError as error:
            self.tally.setText(str(error))
            set_role(self.tally, "warning")
