"""Scoring a new sheet with a card, and testing the card on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.applying.request import Request, sources_of, with_sources
from scorecard_app.cards.items import Item
from scorecard_app.cards.patient import typed_number
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.files import refuse_overwrite, save_file
from scorecard_app.reports.accuracy.sentences import verdict
from scorecard_app.reports.accuracy.tables import comparison_table
from scorecard_app.reports.card.wording import item_title
from scorecard_app.reports.exports import SHEET_FORMATS
from scorecard_app.sheets.decisions import TIME_UNITS
from scorecard_app.sheets.notes import Answer, Note
from scorecard_app.window.card.item_match import ItemMatch, fill_names, name_box
from scorecard_app.window.data.filter_dialog import FilterDialog
from scorecard_app.window.state.apply_tasks import Preview, all_patients, preview, scored_content
from scorecard_app.window.state.jobs import JobKind, Jobs
from scorecard_app.window.widgets.basics import (
    SHEET_FILES,
    Dialog,
    Page,
    ask_save_path,
    breakable,
    button,
    literal,
    named,
    open_dialog,
    plain_label,
    row,
    set_role,
)
from scorecard_app.window.widgets.faults import show_error
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import count, listing, percent
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_TIME_UNITS = ("", *TIME_UNITS)


class ApplyDialog(Dialog):
    """Matches a sheet to the card, shows what scoring found, and saves the scored sheet.

    `protect` names other data files, and `others` are existing scores that a test can set beside the card.
    """

    card_tested = Signal(object, object)
    """The card with the test added, recalibrated if the user chose that, and the external `Validation`."""

    def __init__(
        self,
        request: Request,
        jobs: Jobs,
        parent: QWidget | None = None,
        *,
        protect: Iterable[str | Path] = (),
        others: Iterable[Scorecard] = (),
    ) -> None:
        super().__init__(f"Apply the card to {request.path.name}", QSize(1120, 660), parent)
        card, self._request, self._jobs, self._protect = request.card, request, jobs, [request.path, *protect]
        self.preview: Preview | None = None
        self._closing = False
        self.sheet = name_box("Sheet", lambda name: self._change(None, {"sheet": name}))
        self.patients = button("All patients…", self._choose_patients)
        self.matches = {part.column: ItemMatch(part.name) for part in with_sources(card.parts)}
        for column, match in self.matches.items():
            match.mapped.connect(partial(self._map, column))
            match.changed.connect(self._change)
            match.refused.connect(lambda text: self._tell(text, "error"))
        for part in with_sources(card.parts):
            if part.reading.source:
                self.matches[part.column].column.setPlaceholderText("Choose, or compute")
        self.outcome = ItemMatch("Outcome")
        self.outcome.mapped.connect(lambda name: self._ask(outcome=name))
        self.outcome.changed.connect(self._change)
        self.follow_up = name_box("Follow-up", lambda name: self._ask(follow_up=name))
        self.start = name_box("Start of the follow-up", lambda name: self._ask(start=name))
        self.time_unit = name_box("Unit of the follow-up", self._set_time_unit, "As stated")
        self.event_value = QLineEdit(placeholderText="As on the card")
        self.prevalence = QLineEdit(placeholderText="Only for a case-control sample")
        self.cohort_name = QLineEdit(placeholderText="As the card will print it")
        for field in (self.event_value, self.prevalence, self.cohort_name):
            field.editingFinished.connect(self._typed)
        self.training = button("", lambda: None)
        self.training.setMenu(menu := QMenu(self.training))
        menu.addAction("Choose the file…", self._choose_training)
        menu.addAction("Do not check for overlap", lambda: self._ask(training=None))
        self.compare = button("None", lambda: None)
        self.compare.setMenu(QMenu(self.compare))
        self._other_cards = tuple(others)
        self.results = Page(margin=14)
        self.results.column.setSpacing(8)
        self.results.setAccessibleName("Results")
        self.recalibrate = QCheckBox("&Recalibrate: fit the risks to these patients, with the points unchanged")
        self.message = plain_label(role="good")
        self.message.hide()
        self._busy = named(QProgressBar(maximum=0, textVisible=False), "Working")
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

    def _lay_out(self, card: Scorecard) -> None:
        form = self._form = QFormLayout()
        form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft)
        form.addRow("S&heet", self.sheet)
        form.addRow("&Patients", self.patients)
        form.addRow(plain_label("The card's items in this sheet", "heading"))
        for column, title in {part.column: item_title(part) for part in with_sources(card.parts)}.items():
            form.addRow(plain_label(breakable(title), wrap=len(title) > 24), self.matches[column])
        form.addRow(plain_label("Outcomes, to test the card", "heading"))
        form.addRow(plain_label(f"On the card: {card.outcome.describe()}", "muted"))
        form.addRow("&Outcome", self.outcome)
        self._test_rows = {
            **({} if card.outcome.grades else {"&Event value": self.event_value}),
            **(
                {"&Follow-up": self.follow_up, "Its &unit": self.time_unit, "Or its start &date": self.start}
                if card.outcome.follow_up
                else {}
            ),
            **({"&True event rate, %": self.prevalence} if card.outcome.kind == "binary" else {}),
            "&Name of this cohort": self.cohort_name,
            **({} if card.origin.independent else {"Tra&ining patients": self.training}),
            "E&xisting scores": self.compare,
        }
        for label, widget in self._test_rows.items():
            form.addRow(label, widget)
            form.setRowVisible(widget, False)
        form.setRowVisible(self.sheet, False)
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

    def _change(self, column: str | None, changes: dict[str, object]) -> None:
        """Another sheet or header has other columns, so the user's choices among the old ones lapse."""
        reading = self._request.reading.changed(column, changes)
        if column is None and changes.keys() & {"sheet", "header_row"}:
            reading = reading.changed(None, {"columns": {}, "filters": ()})
            self._ask(
                reading=reading, mapping={}, confirmed=(), outcome=None, follow_up=None, start=None, compare_columns=()
            )
        else:
            self._ask(reading=reading)

    def _answer(self, note: Note, answer: Answer) -> None:
        if answer.use and note.column:
            self._ask(confirmed=(*self._request.confirmed, note.column))
        else:
            self._change(None if answer.whole_file else note.column, answer.changes)

    def _set_time_unit(self, unit: str) -> None:
        self._change(self.follow_up.currentData() or "", {"unit": unit or None})

    def _choose_patients(self) -> None:
        def ask(sheet: "Sheet") -> None:
            dialog = FilterDialog(self, sheet, self._request.reading)
            open_dialog(dialog, lambda: self._ask(reading=dialog.decision()))
            self._enable()

        self._start(all_patients, ask)

    def _choose_training(self) -> None:
        folder = str(self._request.path.parent)
        if name := QFileDialog.getOpenFileName(self, "The file that the card was made from", folder, SHEET_FILES)[0]:
            self._ask(training=Path(name))

    def _offer_scores(self, names: Iterable[str]) -> None:
        """The study's entered scores, and any column of the sheet."""
        menu, request = self.compare.menu(), self._request
        menu.clear()
        offered = [(each.heading, each, "compare_cards") for each in self._other_cards]
        for text, score, field in (*offered, *((name, name, "compare_columns") for name in names)):
            now = getattr(request, field)
            toggled = tuple(each for each in now if each != score) if score in now else (*now, score)
            action = menu.addAction(literal(text), partial(self._ask, **{field: toggled}))
            action.setCheckable(True)
            action.setChecked(score in now)
        chosen = [*(each.heading for each in request.compare_cards), *request.compare_columns]
        self.compare.setText(_short(listing(chosen)) or "None")

    def _typed(self) -> None:
        text = self.prevalence.text().strip().removesuffix("%")
        rate = typed_number(text)
        if text and not 0 < (rate or 0) < 100:
            self._tell("Give the true event rate as a percentage between 0 and 100, or leave it empty.", "error")
        else:
            event, name = self.event_value.text().strip() or None, self.cohort_name.text().strip()
            self._ask(event=event, prevalence=rate and rate / 100, cohort_name=name)

    def _read(self) -> None:
        self.preview = None
        self.message.hide()
        self.results.clear()
        self.results.add(plain_label("Reading the sheet…", "muted"))
        self._start(preview, self._show)

    def _start(self, task: Callable[..., Any], done: Callable[[Any], None]) -> None:
        request, workers = self._request, self._jobs.workers
        self._jobs.start(
            JobKind.APPLY, lambda control: workers.run(task, request, control=control), done, on_error=self._failed
        )
        self._enable()

    def _show_choices(self, found: Preview) -> None:
        request, reading = self._request, self._request.reading
        fill_names(self.sheet, found.sheet_names, found.sheet)
        self._form.setRowVisible(self.sheet, len(found.sheet_names) > 1)
        self.patients.setText(_short(listing(each.describe() for each in reading.filters)) or "All patients…")
        for column, match in self.matches.items():
            name = found.columns[column]
            match.show_column(found.names, name, found.values.get(column), reading.column(name or ""))
        needed = set(_needed(request.card.parts, found))
        for column, match in self.matches.items():
            self._form.setRowVisible(match, column in needed)
        self.outcome.show_column(("", *found.names), found.outcome, found.statuses, reading.column(found.outcome))
        fill_names(self.follow_up, found.names, found.follow_up)
        fill_names(self.start, ("", *found.names), found.start, "None")
        fill_names(self.time_unit, _TIME_UNITS, reading.column(found.follow_up).unit or "", "As stated, or the card's")
        self.training.setText(_short(request.training.name) if request.training else "Not checked for overlap")
        self._offer_scores(name for name in found.names if name not in (found.outcome, found.follow_up))
        for widget in self._test_rows.values():
            self._form.setRowVisible(widget, bool(found.outcome))

    def _show(self, found: Preview) -> None:
        self.preview = found
        self._show_choices(found)
        self.results.clear()
        if not found.patients:
            self.results.add(plain_label("Not scored yet", "title"))
        else:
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
        answers = [button(literal(each.label), partial(self._answer, note, each), "link") for each in note.answers]
        for line in [answers] if sum(len(each.text()) for each in answers) < 70 else [[each] for each in answers]:
            self.results.add(*[row(*line, None)] * bool(line))

    def _show_test(self, found: Preview) -> None:
        if found.test_problem:
            text = f"The card was not tested. {found.test_problem.text}"
            self._show_note(replace(found.test_problem, text=text, blocks=False))
        if (test := found.test) is None:
            return
        if test.validation.kind == "external":
            self.results.add(plain_label("Test on these patients", "heading"))
            sentences = " ".join(verdict(test.card, test.validation))
            self.results.add(plain_label(sentences, "good" if test.validation.useful else "error"))
        for note in dict.fromkeys(filter(None, (*test.notes, test.obstacle))):
            self.results.add(plain_label(note, "info"))
        if test.validation.kind == "external":
            self.results.add(TableView(comparison_table(test.card, test.validation)))

    def _enable(self) -> None:
        busy = self._jobs.is_running(JobKind.APPLY, JobKind.SAVE)
        test = self.preview.test if self.preview else None
        self._busy.setVisible(busy)
        self.patients.setEnabled(not busy)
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


def _needed(parts: Iterable[Item], found: Preview) -> Iterator[str]:
    """Each part's column, and what it is computed from unless the sheet holds the result."""
    for part in parts:
        yield part.column
        if not found.columns[part.column]:
            yield from _needed(sources_of(part), found)


def _short(text: str) -> str:
    return literal(text if len(text) <= 40 else f"{text[:39]}…")
