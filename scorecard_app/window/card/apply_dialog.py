"""Scoring a new sheet with a card, and testing the card on it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.patient import typed_number
from scorecard_app.cards.request import Request
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.files import refuse_overwrite, save_file
from scorecard_app.reports.accuracy.sentences import verdict
from scorecard_app.reports.accuracy.tables import comparison_table
from scorecard_app.reports.card.wording import item_title
from scorecard_app.reports.exports import SHEET_FORMATS
from scorecard_app.sheets.notes import Note
from scorecard_app.window.state.apply_tasks import Preview, preview, scored_content
from scorecard_app.window.state.jobs import JobKind, Jobs
from scorecard_app.window.widgets.basics import (
    Dialog,
    Page,
    ask_save_path,
    breakable,
    button,
    literal,
    plain_label,
    row,
    set_role,
)
from scorecard_app.window.widgets.faults import show_error
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import count, listing, percent
from solvers.control import Control


class ApplyDialog(Dialog):
    """Matches columns, shows what scoring found, and saves the scored sheet. `protect` names other data files."""

    card_tested = Signal(object, object)
    """The card with the test added, recalibrated if the user chose that, and the external `Validation`."""

    def __init__(
        self,
        card: Scorecard,
        path: str | Path,
        jobs: Jobs,
        parent: QWidget | None = None,
        *,
        protect: Iterable[str | Path] = (),
    ) -> None:
        super().__init__(f"Apply the card to {Path(path).name}", QSize(980, 600), parent)
        self._request, self._jobs, self._protect = Request(card, Path(path)), jobs, [path, *protect]
        self.preview: Preview | None = None
        self._closing = False
        self.sheet = self._choice("Sheet", lambda name: self._answer({"sheet": name}))
        self.columns = {
            part.column: self._choice(f"Column for {part.name}", partial(self._map, part.column)) for part in card.parts
        }
        self.outcome = self._choice("Outcome", lambda name: self._ask(outcome=name))
        self.follow_up = self._choice("Follow-up", lambda name: self._ask(follow_up=name))
        self.event_value = QLineEdit(placeholderText="As on the card")
        self.prevalence = QLineEdit(placeholderText="Only for a case-control sample")
        for field in (self.event_value, self.prevalence):
            field.editingFinished.connect(self._typed)
        self.results = Page(margin=14)
        self.results.column.setSpacing(8)
        self.results.setAccessibleName("Results")
        self.recalibrate = QCheckBox("&Recalibrate: fit the risks to these patients, with the points unchanged")
        self.message = plain_label(role="good")
        self.message.hide()
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._busy.setAccessibleName("Working")
        self.save = button("&Save the scored sheet…", self._ask_target, "primary")
        self.keep = button("&Add the test to the card", self._keep_test)
        self._lay_out(card)
        self.finished.connect(lambda: jobs.cancel(JobKind.APPLY, JobKind.SAVE))
        self._read()

    def save_as(self, target: Path) -> None:
        """Write the scored sheet in the background."""
        assert self.preview is not None
        request, checksum, jobs = replace(self._request, card=self._card()), self.preview.checksum, self._jobs

        def work(control: Control) -> None:
            refuse_overwrite(target, self._protect, overwrite=True)
            # Written from here, because a worker that is stopped could leave half a file of patients behind.
            save_file(
                target,
                jobs.workers.run(scored_content, request, checksum, target.suffix, control=control),
                overwrite=True,
            )

        jobs.start(JobKind.SAVE, work, lambda _: self._saved(target), on_error=self._failed)
        self._enable()

    def reject(self) -> None:
        if self._jobs.is_running(JobKind.SAVE) and not self._closing:
            self._closing = True
            self._tell("This window will close once the sheet is saved. Close it again to give up saving.", "warning")
        else:
            super().reject()

    def _saved(self, target: Path) -> None:
        self._tell(f"Saved {target}", "good")
        if self._closing:
            self.reject()

    def _choice(self, name: str, chosen: Callable[[str], object]) -> QComboBox:
        box = QComboBox(placeholderText="Choose a column", minimumContentsLength=18)
        box.setAccessibleName(name)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda index: chosen(box.itemData(index)))
        return box

    def _lay_out(self, card: Scorecard) -> None:
        form = self._form = QFormLayout()
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        form.addRow("S&heet", self.sheet)
        form.addRow(plain_label("The card's items in this sheet", "heading"))
        for column, title in {part.column: item_title(part) for part in card.parts}.items():
            form.addRow(plain_label(breakable(title), wrap=len(title) > 30), self.columns[column])
        form.addRow(plain_label(" "))
        form.addRow(plain_label("Outcomes, to test the card", "heading"))
        form.addRow(plain_label(f"On the card: {card.outcome.describe()}", "muted"))
        form.addRow("&Outcome", self.outcome)
        form.addRow("&Event value", self.event_value)
        form.addRow("&Follow-up", self.follow_up)
        form.addRow("&True event rate, %", self.prevalence)
        form.setRowVisible(self.sheet, False)
        form.setRowVisible(self.follow_up, bool(card.outcome.follow_up))
        choices = Page(margin=14)
        choices.setObjectName("side")
        choices.add(form)
        halves = QHBoxLayout()
        halves.addWidget(choices, 5)
        halves.addWidget(self.results, 6)
        layout = QVBoxLayout(self)
        layout.addLayout(halves, 1)
        for widget in (self._busy, self.message, self.recalibrate):
            layout.addWidget(widget)
        layout.addLayout(row(self.save, self.keep, None, button("Close", self.reject)))

    def _ask(self, **choices: Any) -> None:
        if (request := replace(self._request, **choices)) != self._request:
            self._request = request
            self._read()

    def _map(self, column: str, name: str) -> None:
        self._ask(mapping={**self._request.mapping, column: name})

    def _answer(self, changes: dict[str, object]) -> None:
        """Another sheet or header has other columns, so the user's choices among the old ones lapse."""
        reading = self._request.reading.changed(None, changes)
        if changes.keys() & {"sheet", "header_row"}:
            self._ask(reading=reading, mapping={}, outcome=None, follow_up=None)
        else:
            self._ask(reading=reading)

    def _typed(self) -> None:
        text = self.prevalence.text().strip().removesuffix("%")
        rate = typed_number(text)
        if text and not 0 < (rate or 0) < 100:
            self._tell("Give the true event rate as a percentage between 0 and 100, or leave it empty.", "error")
        else:
            self._ask(event=self.event_value.text().strip() or None, prevalence=rate and rate / 100)

    def _read(self) -> None:
        self.preview = None
        self.message.hide()
        self.results.clear()
        self.results.add(plain_label("Reading the sheet…", "muted"))
        request, workers = self._request, self._jobs.workers
        self._jobs.start(
            JobKind.APPLY,
            lambda control: workers.run(preview, request, control=control),
            self._show,
            on_error=self._failed,
        )
        self._enable()

    def _show(self, found: Preview) -> None:
        self.preview = found
        _fill(self.sheet, found.sheet_names, found.sheet)
        self._form.setRowVisible(self.sheet, len(found.sheet_names) > 1)
        for column, box in self.columns.items():
            _fill(box, found.names, found.columns[column])
        _fill(self.outcome, ("", *found.names), found.outcome)
        _fill(self.follow_up, found.names, found.follow_up)
        self.results.clear()
        if absent := [f"“{column}”" for column, name in found.columns.items() if name is None]:
            text = f"No column is named {listing(absent, 'or')}. Choose where this sheet has it, in the same unit."
            self.results.add(plain_label(text, "error"))
        elif found.patients:
            self.results.add(plain_label(f"{count(found.patients, 'patient')} scored", "title"))
            sentences = [f"{found.incomplete:,} with an item that is not known."]
            if self._request.card.threshold:
                sentences.append(
                    f"{found.flagged:,} ({percent(found.flagged / found.patients)}) at or above the action threshold."
                )
            self.results.add(plain_label(" ".join(sentences)))
        for note in found.notes:
            if note.asks:
                self._show_note(note)
        self._show_test(found)
        for note in found.notes:
            if not note.asks:
                self._show_note(note)
        self._enable()

    def _show_note(self, note: Note) -> None:
        self.results.add(
            plain_label(breakable(str(note)), "error" if note.blocks else "warning" if note.asks else "muted")
        )
        answers = [button(literal(each.label), partial(self._answer, each.changes), "link") for each in note.answers]
        if answers:
            self.results.add(row(*answers, None))

    def _show_test(self, found: Preview) -> None:
        if found.test_problem:
            self.results.add(plain_label(f"The card was not tested. {found.test_problem}", "warning"))
        if (test := found.test) is None:
            return
        if test.validation.kind == "external":
            self.results.add(plain_label("External test", "heading"))
            sentences = " ".join(verdict(test.card, test.validation))
            self.results.add(plain_label(sentences, "good" if test.validation.useful else "error"))
            self.results.add(TableView(comparison_table(test.card, test.validation)))
        for note in dict.fromkeys(filter(None, (*test.notes, test.obstacle))):
            self.results.add(plain_label(note, "info"))

    def _enable(self) -> None:
        busy = self._jobs.is_running(JobKind.APPLY, JobKind.SAVE)
        test = self.preview.test if self.preview else None
        self._busy.setVisible(busy)
        self.save.setEnabled(not busy and self.preview is not None and self.preview.patients > 0)
        self.keep.setEnabled(not busy and test is not None and test.validation.kind == "external")
        self.recalibrate.setEnabled(not busy and test is not None and test.recalibrated is not None)

    def _card(self) -> Scorecard:
        """The card with the test, and with the risks that the user has chosen."""
        test = self.preview.test if self.preview else None
        if test is None:
            return self._request.card
        return test.recalibrated if test.recalibrated and self.recalibrate.isChecked() else test.card

    def _ask_target(self) -> None:
        path = self._request.path
        suggestion = path.with_name(f"{path.stem} scored{'.csv' if path.suffix.lower() == '.csv' else '.xlsx'}")
        if target := ask_save_path(self, "Save the scored sheet", suggestion, SHEET_FORMATS):
            self.save_as(target)

    def _keep_test(self) -> None:
        if self.preview and self.preview.test:
            self.card_tested.emit(self._card(), self.preview.test.validation)
            self._tell("The test is now on the card. Its figures are on the Accuracy tab.", "good")

    def _tell(self, text: str, role: str) -> None:
        self.message.setText(text)
        set_role(self.message, role)
        self.message.show()
        self._enable()

    def _failed(self, error: Exception) -> None:
        self._closing = False
        if self.preview is None:
            self.results.clear()
        if isinstance(error, InputError):
            self._tell(str(error), "error")
        else:
            self._enable()
            show_error(self, error)


def _fill(box: QComboBox, names: Iterable[str], chosen: str | None) -> None:
    box.clear()
    for name in names:
        box.addItem(name or "None: only score", name)
    box.setCurrentIndex(-1 if chosen is None else box.findData(chosen))
