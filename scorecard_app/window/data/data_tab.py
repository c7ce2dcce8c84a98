"""The Data tab: the sheet as it was read, and every decision open to change."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFileDialog, QLabel, QMenu, QSplitter, QVBoxLayout, QWidget

from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.variable_text import Property, property_changes
from scorecard_app.sheets.cohort import FURTHER_ROW, Cohort
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.notes import Answer, Note
from scorecard_app.window.data.cells import DOUBTFUL, REINTERPRETED, CellsView
from scorecard_app.window.data.column_dialog import ColumnDialog
from scorecard_app.window.data.columns import ColumnsView, Use
from scorecard_app.window.data.compute_dialog import ComputeDialog
from scorecard_app.window.data.dialog import DataDialog, choice_box, fill_choices
from scorecard_app.window.data.filter_dialog import FilterDialog
from scorecard_app.window.data.layout_dialog import LayoutDialog
from scorecard_app.window.data.notes import NotesPanel
from scorecard_app.window.data.patients_dialog import PatientsDialog
from scorecard_app.window.widgets.basics import SHEET_FILES, add_parts, button, plain_label, row
from scorecard_app.words import count

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet


class DataTab(QWidget):
    """It changes nothing itself: it says what the user wants, and is then shown the result."""

    reading_changed = Signal(object)
    """The `Reading` with which the file should be read again."""
    code_book_chosen = Signal(object, object)
    """The `Reading`, and the path of a code book to add to it."""
    patients_changed = Signal(object)
    """The settings `patient` and `rows`, as a pair."""
    use_changed = Signal(str, bool)
    """A column's name, and whether it is to be a predictor. `settings_with` turns this into settings."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._sheet: Sheet | None = None
        self._reading, self._settings = Reading(), Settings()
        self._cohort: Cohort | None = None
        self._guarded: set[str] = set()
        self.dialog: DataDialog | None = None

        self.sheets = choice_box("Sheet", {})
        self.sheets.setMinimumContentsLength(12)
        self.sheets.activated.connect(lambda: self._choose_sheet(self.sheets.currentData()))
        self._sheet_label = plain_label("Sheet", wrap=False)
        self.summary = plain_label("", "heading")
        self.filter_button = button("Only patients where…", self.edit_filters)
        self.compute_button = button("Computed columns…", self.edit_computed)
        self.compute_button.setToolTip("An age from dates, BMI, a ratio, a difference, a count of ticks, or groups")
        self.reading_button = button("Code book and rows", lambda: None)
        self.reading_button.setMenu(menu := QMenu(self.reading_button))
        self.code_book_action = menu.addAction("Code book or REDCap data dictionary…", self.choose_code_book)
        self.patients_action = menu.addAction("Several rows a patient…", self.edit_patients)
        self.layout_action = menu.addAction("Header and rows…", self.edit_layout)
        self.problem = plain_label("", "error")
        self.problem.hide()
        self.columns, self.notes, self.cells = ColumnsView(), NotesPanel(), CellsView()
        self.column_button = button("Change this column…", lambda: self.edit_column(self.columns.currentIndex().row()))
        self.column_button.setEnabled(False)

        top = row(self._sheet_label, self.sheets, self.summary)
        top.setStretchFactor(self.summary, 1)
        self.notes.setMinimumWidth(290)
        lower = QWidget()
        inner = QVBoxLayout(lower)
        inner.setContentsMargins(0, 0, 0, 0)
        keys = (_key("reinterpreted", REINTERPRETED), _key("doubtful", DOUBTFUL))
        hint = plain_label("Or double-click a label, unit or code above to edit it.", "muted")
        for key in keys:
            key.setToolTip("Point at a marked cell to see what the file has.")
        between = row(self.column_button, hint, *keys)
        between.setStretchFactor(hint, 1)
        inner.addLayout(between)
        inner.addWidget(_splitter(Qt.Orientation.Horizontal, self.cells, self.notes, (600, 370)), 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 10, 12, 12)
        add_parts(layout, top, row(self.compute_button, self.filter_button, self.reading_button, None), self.problem)
        self._halves = _splitter(Qt.Orientation.Vertical, self.columns, lower, (300, 280))
        layout.addWidget(self._halves, 1)

        self.columns.columns.edited.connect(self._edit)
        self.columns.columns.ticked.connect(self.use_changed)
        self.columns.doubleClicked.connect(self._open_unless_editable)
        self.columns.selectionModel().currentRowChanged.connect(self._follow)
        self.cells.horizontalHeader().sectionClicked.connect(self.columns.selectRow)
        self.cells.horizontalHeader().sectionDoubleClicked.connect(self.edit_column)
        self.notes.answered.connect(self._answer)
        self.notes.cells_wanted.connect(lambda name: self.cells.next_marked(self._place(name)))
        self.notes.column_wanted.connect(lambda name: self.edit_column(self._place(name)))

    def show_sheet(self, sheet: "Sheet", reading: Reading, settings: Settings, cohort: Cohort | None) -> None:
        """Show a sheet. With a cohort, the guards that depend on the outcome are shown too."""
        if sheet is not self._sheet:
            self.cells.show_sheet(sheet)
            if self._sheet is None or self._sheet.path != sheet.path:
                # A few columns leave more room for the questions.
                share = min(len(sheet.columns) + 2, 11)
                self._halves.setSizes([100 * share, 100 * (24 - share)])
            fill_choices(self.sheets, {name: name for name in sheet.sheet_names}, sheet.name)
            for part in (self.sheets, self._sheet_label):
                part.setVisible(len(sheet.sheet_names) > 1)
        self._sheet, self._reading, self._settings, self._cohort = sheet, reading, settings, cohort
        parts = [count(len(sheet), "row"), count(len(sheet.columns), "column")]
        parts.append(f"header in row {sheet.header_row}" if sheet.header_row else "no header")
        if gone := sum(amount for _, amount in sheet.flow):
            parts[0] = f"{len(sheet):,} of {count(len(sheet) + gone, 'row')}"
        if cohort is not None and cohort.patients is not None and cohort.patients.describe():
            parts[0] += f" of {count(cohort.patients.n_patients, 'patient')}"
        self.summary.setText(" · ".join(parts))
        self.columns.show_sheet(sheet, self._uses(sheet, settings, cohort))
        self.column_button.setEnabled(self.columns.currentIndex().isValid())
        marked = {column.name for column in sheet.columns if column.changes is not None}
        self.notes.show_notes(_notes(sheet, settings, cohort), marked)

    def show_row(self, position: int) -> None:
        """Bring the table's row at that position into view."""
        self.cells.go_to(position, 0)
        self.cells.setFocus()

    def settings_with(self, name: str, used: bool) -> Settings:
        """The settings last shown, after `use_changed`. Only a column that a guard has left out is forced back in."""
        now = self._settings
        exclude, include, require = (
            tuple(n for n in each if n != name) for each in (now.exclude, now.include, now.require)
        )
        if not used:
            return replace(now, exclude=(*exclude, name), include=include, require=require)
        return replace(now, exclude=exclude, include=(*include, name) if name in self._guarded else now.include)

    def edit_column(self, place: int) -> None:
        """Open the dialog for the column at that place."""
        if self._sheet is not None and place >= 0:
            self._open(ColumnDialog(self, self._sheet, self._reading, place))

    def edit_layout(self) -> None:
        """Open the dialog for the header and rows."""
        if self._sheet is not None:
            self._open(LayoutDialog(self, self._sheet, self._reading))

    def edit_filters(self) -> None:
        """Open the dialog for choosing patients."""
        if self._sheet is not None:
            self._open(FilterDialog(self, self._sheet, self._reading))

    def edit_computed(self) -> None:
        """Open the dialog for computed columns."""
        if self._sheet is not None:
            self._open(ComputeDialog(self, self._sheet, self._reading))

    def edit_patients(self) -> None:
        """Open the dialog for patients with several rows."""
        if self._sheet is not None:
            dialog = self.dialog = PatientsDialog(self, self._sheet, self._settings, self._cohort)
            dialog.accepted.connect(lambda: self.patients_changed.emit(dialog.decision()))
            dialog.open()

    def choose_code_book(self) -> None:
        """Ask for a file that describes the columns."""
        if self._sheet is not None:
            name, _ = QFileDialog.getOpenFileName(self, "Open a code book", str(self._sheet.path.parent), SHEET_FILES)
            if name:
                self.code_book_chosen.emit(self._reading, Path(name))

    def _open_unless_editable(self, index: QModelIndex) -> None:
        if not index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.edit_column(index.row())

    def _edit(self, place: int, part: "Property | Literal['kind']", text: str) -> None:
        assert self._sheet is not None
        try:
            changes = {"kind": text} if part == "kind" else property_changes(part, text)
        except InputError as error:
            self.problem.setText(f"{self._sheet.names[place]}: “{text}” was not understood. {error}")
            self.problem.show()
            return
        variable = replace(self._sheet.variable(place, self._reading), **changes)
        self._propose(self._sheet.with_variable(place, self._reading, variable))

    def _open(self, dialog: DataDialog) -> None:
        self.dialog = dialog
        dialog.accepted.connect(lambda: self._propose(dialog.decision()))
        dialog.open()

    def _propose(self, reading: object) -> None:
        self.problem.hide()
        if isinstance(reading, Reading) and reading != self._reading:
            # A second entry may come before the first has been read.
            self._reading = reading
            self.reading_changed.emit(reading)

    def _uses(self, sheet: "Sheet", settings: Settings, cohort: Cohort | None) -> list[Use]:
        uses = []
        if self.columns.columns.sheet is not sheet:
            self._guarded = set()
        for column, summary in zip(sheet.columns, sheet.summaries, strict=True):
            name, free = column.name, summary.usable and not column.doubt
            if cohort is not None and name in (cohort.outcome.column, cohort.outcome.follow_up):
                uses.append(Use(False, cohort.left_out.get(name) or f"The outcome: {summary.spread[:200]}", False))
                continue
            forced = free and name in (*settings.include, *settings.require)
            reason = "" if forced else summary.guard if cohort is None else cohort.left_out.get(name, "")
            if name in settings.exclude:
                reason = summary.guard
            if reason or forced:
                self._guarded.add(name)
            elif cohort is not None and name not in settings.exclude:
                self._guarded.discard(name)
            uses.append(Use(not reason and name not in settings.exclude, reason, free))
        return uses

    def _place(self, name: str) -> int:
        return -1 if self._sheet is None else self._sheet.names.index(name)

    def _follow(self, current: QModelIndex) -> None:
        self.column_button.setEnabled(current.isValid())
        if current.isValid():
            self.cells.scrollTo(self.cells.cells.index(max(self.cells.rowAt(0), 0), current.row()))

    def _choose_sheet(self, name: str) -> None:
        if self._sheet is not None and name == self._sheet.name:
            self._propose(replace(self._reading, sheet=name))
        else:
            # Rows and columns were decided for the other sheet.
            self._propose(Reading(sheet=name))

    def _answer(self, note: Note, answer: Answer) -> None:
        if answer.use is not None:
            self.use_changed.emit(note.column, answer.use)
        elif "sheet" in answer.changes:
            self._choose_sheet(str(answer.changes["sheet"]))
        elif self._sheet is not None:
            header = None if answer.whole_file else self._sheet.column(note.column or "").header
            self._propose(self._reading.changed(header, answer.changes))


def _notes(sheet: "Sheet", settings: Settings, cohort: Cohort | None) -> list[Note]:
    """A question about a column that is not used can wait, and so is shown as a note."""
    idle = set(settings.exclude) | {
        column.name
        for column, summary in zip(sheet.columns, sheet.summaries, strict=True)
        if summary.guard not in ("", column.doubt) and column.kind == "number" and column.name not in settings.include
    }
    idle -= {note.column or "" for note in sheet.findings if note.decision == "mixed_units"} - set(settings.exclude)
    notes = [
        dataclasses.replace(note, asks=False, blocks=False) if note.column in idle and note.answers else note
        for note in sheet.findings
    ]
    if cohort is not None:
        said = {note.text for note in notes}
        notes += [note for note in cohort.questions if note.text not in said]
        notes += [
            Note(f"{reason}: {count(amount, 'row')} left out.")
            for reason, amount in cohort.flow
            if (reason, amount) not in sheet.flow and reason != FURTHER_ROW
        ]
        notes += [Note(text) for text in cohort.warnings]
        notes += [Note(caution) for caution in cohort.cautions]
    return notes


def _splitter(orientation: Qt.Orientation, first: QWidget, second: QWidget, sizes: tuple[int, int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.addWidget(first)
    splitter.addWidget(second)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    splitter.setStyleSheet("QSplitter::handle { background: transparent; }")
    splitter.setSizes(list(sizes))
    return splitter


def _key(text: str, colour: QColor) -> QLabel:
    label = plain_label(text, wrap=False)
    label.setStyleSheet(f"background: {colour.name(QColor.NameFormat.HexArgb)}; font-style: italic; padding: 2px 6px;")
    return label
