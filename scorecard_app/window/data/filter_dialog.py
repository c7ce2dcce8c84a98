"""Keeping "only patients where…"."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QPushButton, QVBoxLayout, QWidget

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.decisions import Filter, Reading
from scorecard_app.window.data.dialog import DataDialog, by_label, choice_box, fill_choices, required_number
from scorecard_app.window.widgets.basics import button, literal, named, plain_label, row
from scorecard_app.words import listing

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

COMPARISON_WORDS = {"is at least": ">=", "is over": ">", "is at most": "<=", "is under": "<"}
DATE_WORDS = {"is on or after": ">=", "is after": ">", "is on or before": "<=", "is before": "<"}
_MEMBERSHIP = {"is": "is", "is not": "is not"}


class Condition(QWidget):
    """One line: a column, a test, and values to tick or a number to type."""

    def __init__(self, sheet: "Sheet", condition: Filter | None) -> None:
        super().__init__()
        self._sheet = sheet
        self._columns = {column.header: column for column in sheet.columns}
        # A condition on an identifier or on one day would put a patient's details into the study file.
        offered = {label: each.header for label, each in by_label(sheet.columns).items() if each.kind != "text"}
        self.column = choice_box("Column", offered, condition.column if condition else None)
        self.column.setPlaceholderText("Choose a column")
        self.test = choice_box("Test", COMPARISON_WORDS)
        self.number = named(QLineEdit(), "Value")
        self.values = named(QPushButton(), "Values")
        self.values.setAutoDefault(False)
        self.menu = QMenu(self.values)
        self.values.setMenu(self.menu)
        for entry in (self.number, self.values):
            entry.setFixedWidth(190)
        self.remove = button("Remove", self.hide, "link")
        self.setLayout(row(self.column, self.test, self.number, self.values, None, self.remove))
        self.column.currentIndexChanged.connect(lambda: self._show_column(None))
        self.test.currentIndexChanged.connect(self._show_test)
        self._show_column(condition)

    def _show_column(self, condition: Filter | None) -> None:
        column = self._columns.get(self.column.currentData())
        values = self._sheet.choices.get(column.header, ()) if column else ()
        numeric = column is not None and column.kind == "number"
        tests = _MEMBERSHIP | COMPARISON_WORDS if len(values) in range(1, 6) else COMPARISON_WORDS | _MEMBERSHIP
        dated = self._dated()
        tests = (DATE_WORDS if dated else tests if numeric else _MEMBERSHIP) | {"is known": "known"}
        self.number.setPlaceholderText("Such as 2020-07-01" * dated)
        self.menu.clear()
        for value in values:
            action = self.menu.addAction(literal(value))
            action.setData(value)
            action.setCheckable(True)
            action.setChecked(condition is not None and value in condition.values)
            action.toggled.connect(self._show_test)
        self.number.setText("" if condition is None else "; ".join(condition.values) or text_of(condition.limit))
        fill_choices(self.test, tests, condition.test if condition else next(iter(tests.values())))
        self._show_test()

    def _dated(self) -> bool:
        column = self._columns.get(self.column.currentData())
        return column is not None and column.kind == "date"

    def _ticked(self) -> tuple[str, ...]:
        return tuple(action.data() for action in self.menu.actions() if action.isChecked())

    def _ticking(self) -> bool:
        return self.test.currentData() in _MEMBERSHIP and not self.menu.isEmpty()

    def _show_test(self) -> None:
        self.values.setVisible(self._ticking())
        self.values.setText(literal(listing(self._ticked(), "or")[:24]) or "Choose values")
        self.number.setVisible(not self._ticking() and self.test.currentData() != "known")

    def condition(self) -> Filter:
        """The line as data."""
        header, test, name = self.column.currentData(), self.test.currentData(), self.column.currentText()
        if test == "known":
            return Filter(column=header, test=test)
        if self._dated():
            from scorecard_app.sheets.cohorts.filters import date_filter

            return date_filter(header, test, self.number.text().strip())
        if test not in _MEMBERSHIP:
            return Filter(column=header, test=test, limit=required_number(self.number.text(), f"“{name}”"))
        values = self._ticked() if self._ticking() else tuple(filter(None, map(text_of, self.number.text().split(";"))))
        if not values:
            raise InputError(f"Choose at least one value of “{name}”.")
        return Filter(column=header, test=test, values=values)


class FilterDialog(DataDialog):
    """A patient must meet every condition."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", reading: Reading) -> None:
        super().__init__(parent, "Only patients where…")
        self._sheet, self._reading = sheet, reading
        self.conditions: list[Condition] = []
        self._lines = QVBoxLayout()
        self.visible_only = QCheckBox("Only the rows that are visible in the spreadsheet")
        self.visible_only.setChecked(reading.visible_only)
        self.visible_only.setEnabled(bool(sheet.sheet_names))
        self.drop_copies = QCheckBox("Leave out exact copies of an earlier row")
        self.drop_copies.setChecked(reading.drop_copies)
        more = button("Add a condition", partial(self.add_condition, None), "link")
        self.add(plain_label("Keep the patients who meet all of these conditions."), self._lines, row(more, None))
        self.add(self.visible_only, self.drop_copies)
        self.body.addStretch()
        for condition in reading.filters or (None,):
            self.add_condition(condition)
        self.setMinimumWidth(620)

    def add_condition(self, condition: Filter | None) -> None:
        """One more line, filled in or empty."""
        self.conditions.append(Condition(self._sheet, condition))
        self._lines.addWidget(self.conditions[-1])
        self.conditions[-1].show()

    def decision(self) -> Reading:
        """The reading with these conditions."""
        lines = [line for line in self.conditions if not line.isHidden() and line.column.currentIndex() >= 0]
        return replace(
            self._reading,
            filters=tuple(line.condition() for line in lines),
            visible_only=self.visible_only.isChecked(),
            drop_copies=self.drop_copies.isChecked(),
        )
