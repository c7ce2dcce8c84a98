"""The clinician's choices about each predictor."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.cards.settings import Settings, parse_numbers
from scorecard_app.errors import InputError
from scorecard_app.methods.choices import check_choices
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.window.widgets.basics import Dialog, breakable, button, named, ok_or_cancel, plain_label, row
from scorecard_app.words import number

_USES = {"": "May be chosen", "require": "Must be on the card", "exclude": "Left out"}
_DIRECTIONS = {"": "As the data show", "rising": "Higher values, more points", "falling": "Higher values, fewer points"}


class ChoicesDialog(Dialog):
    """Require or leave out a column, fix its direction, cut-offs or order, or let its missing values score.

    `cohort` holds every column that may be used, including those that `settings` leaves out.
    """

    def __init__(self, cohort: Cohort, settings: Settings, parent: QWidget | None = None) -> None:
        super().__init__("Predictors", QSize(760, 460), parent)
        self.settings = settings
        self._cohort = cohort
        self._shown = -1
        self.columns = named(QListWidget(), "Predictors")
        self.columns.addItems([self._summary(predictor.name) for predictor in cohort.predictors])
        self.columns.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._name = plain_label(role="heading")
        self.use, self.direction = QComboBox(), QComboBox()
        for box, options in ((self.use, _USES), (self.direction, _DIRECTIONS)):
            for key, text in options.items():
                box.addItem(text, key)
        self.cuts = QLineEdit(placeholderText="Found by the build, or type 65, 75")
        self.graded = QCheckBox("These values are &grades, lowest first")
        self.grades = named(QListWidget(), "Grades, lowest first")
        self.grades.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self._movers = QWidget()
        self._movers.setLayout(
            row(button("Move up", lambda: self._move(-1)), button("Move down", lambda: self._move(1)), None)
        )
        self.missing = QCheckBox("A &missing value earns points of its own")
        self.problem = plain_label(role="error")
        self.problem.hide()
        self._lay_out()
        self.graded.toggled.connect(self._enable)
        self.use.currentIndexChanged.connect(self._enable)
        self.columns.currentRowChanged.connect(self._turn_to)
        self.columns.setCurrentRow(0)

    def _lay_out(self) -> None:
        form = self._form = QFormLayout()
        form.addRow(self._name)
        form.addRow("&Use", self.use)
        form.addRow("&Direction", self.direction)
        form.addRow("Cut-o&ffs", self.cuts)
        for part in (self.graded, self.grades, self._movers, self.missing):
            form.addRow(part)
        form.addRow(plain_label("Take care: that a test was ordered often gives the outcome away.", "muted"))
        sides = QHBoxLayout()
        sides.setSpacing(16)
        sides.addWidget(self.columns, 1)
        sides.addLayout(form, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Columns that were set aside, such as identifiers, are on the Data tab.", "muted"))
        layout.addLayout(sides, 1)
        layout.addWidget(self.problem)
        layout.addWidget(ok_or_cancel(self))

    def accept(self) -> None:
        if self._keep():
            used = tuple(each for each in self._cohort.predictors if each.name not in self.settings.exclude)
            try:
                check_choices(replace(self._cohort, predictors=used), self.settings)
            except InputError as error:
                self._complain(error)
            else:
                super().accept()

    def _turn_to(self, index: int) -> None:
        if index == self._shown or index < 0:
            return
        if not self._keep():
            self.columns.setCurrentRow(self._shown)
            return
        self._shown = index
        predictor, settings = self._cohort.predictors[index], self.settings
        name, is_category = predictor.name, predictor.categories is not None
        self._name.setText(breakable(name))
        self.use.setCurrentIndex(self.use.findData(self._use_of(name)))
        self.direction.setCurrentIndex(self.direction.findData(settings.directions.get(name, "")))
        self.cuts.setText(", ".join(map(number, settings.cuts.get(name, ()))))
        self.graded.setChecked(name in settings.orders)
        self.grades.clear()
        self.grades.addItems(list(settings.orders.get(name) or predictor.categories or ()))
        self.missing.setChecked(name in settings.score_gaps)
        self._form.setRowVisible(self.cuts, predictor.measured)
        for part in (self.graded, self.grades, self._movers):
            self._form.setRowVisible(part, is_category)
        self._enable()

    def _enable(self) -> None:
        used = self.use.currentData() != "exclude"
        is_number = self._cohort.predictors[self._shown].categories is None
        for part in (self.cuts, self.graded, self.missing):
            part.setEnabled(used)
        for each in (self.grades, self._movers):
            each.setEnabled(used and self.graded.isChecked())
        self.direction.setEnabled(used and (is_number or self.graded.isChecked()))

    def _keep(self) -> bool:
        """Take the form into the settings, or say why not."""
        if self._shown < 0:
            return True
        name, use = self._cohort.predictors[self._shown].name, self.use.currentData()
        try:
            cuts = tuple(sorted(set(parse_numbers(self.cuts.text(), "cut-offs"))))
        except InputError as error:
            self._complain(error)
            return False
        grades = tuple(self.grades.item(index).text() for index in range(self.grades.count()))
        self.settings = self.settings.with_choices(
            name,
            require=use == "require",
            exclude=use == "exclude",
            score_gaps=self.missing.isEnabled() and self.missing.isChecked(),
            directions=self.direction.isEnabled() and self.direction.currentData(),
            cuts=self.cuts.isEnabled() and cuts,
            orders=self.grades.isEnabled() and grades,
        )
        self.columns.item(self._shown).setText(self._summary(name))
        self.problem.hide()
        return True

    def _complain(self, error: InputError) -> None:
        self.problem.setText(str(error))
        self.problem.show()

    def _move(self, step: int) -> None:
        index = self.grades.currentRow()
        if index >= 0 and 0 <= index + step < self.grades.count():
            self.grades.insertItem(index + step, self.grades.takeItem(index))
            self.grades.setCurrentRow(index + step)

    def _use_of(self, name: str) -> str:
        return "exclude" if name in self.settings.exclude else "require" if name in self.settings.require else ""

    def _summary(self, name: str) -> str:
        settings = self.settings
        marks = [
            {"exclude": "left out", "require": "required", "": ""}[self._use_of(name)],
            settings.directions.get(name, ""),
            "cut-offs given" * (name in settings.cuts),
            "graded" * (name in settings.orders),
            "gaps score" * (name in settings.score_gaps),
        ]
        label = self._cohort.predictor(name).label
        return f"{label}  ·  {', '.join(filter(None, marks))}" if any(marks) else label
