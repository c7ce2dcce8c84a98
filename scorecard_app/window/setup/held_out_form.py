"""Keeping later years or other hospitals for a test."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from scorecard_app.errors import InputError
from scorecard_app.window.data.dialog import choice_box, fill_choices
from scorecard_app.window.data.filter_dialog import COMPARISON_WORDS, DATE_WORDS
from scorecard_app.window.widgets.basics import plain_label, row
from scorecard_app.words import count

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_MEMBERSHIP = {"is": "=", "is not": "!="}
_ABOUT = "Later years, or other hospitals. These patients shape nothing, and the finished card is tested on them."


class HeldOutForm(QWidget):
    """Edits `Settings.test_where`. Columns are given as label and name."""

    def __init__(self, sheet: "Sheet", columns: Mapping[str, str], condition: str | None) -> None:
        super().__init__()
        self._sheet = sheet
        parts = re.fullmatch(r"(.*?)\s*(!=|[<>]=?|=)=?\s*([^<>=]*)", condition or "")
        name, sign, value = parts.groups() if parts else (None, "=", "")
        self.column = choice_box(
            "Column that picks the test patients", {"(Nobody)": None} | dict(columns), columns.get(name or "", name)
        )
        self.sign = choice_box("Comparison", _MEMBERSHIP, sign)
        self.value = choice_box("Value, number or date", {})
        self.value.setEditable(True)
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.tally = plain_label(role="muted")
        self.tally.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.addWidget(plain_label("Keep for a test the patients where", "heading"))
        layout.addLayout(row(self.column, self.sign, self.value))
        layout.addWidget(self.tally)
        self._offer_values()
        self.sign.setCurrentIndex(self.sign.findData(sign))
        self.value.setCurrentText(value)
        self.column.currentIndexChanged.connect(self._offer_values)
        self.sign.currentIndexChanged.connect(self._count)
        self.value.currentTextChanged.connect(self._count)
        self._count()

    def condition(self) -> str | None:
        """The condition as `--test-where` takes it. Raises InputError unless it leaves patients on both sides."""
        if self.column.currentData() is None:
            return None
        self._test_size()
        return self._text()

    def _text(self) -> str:
        return f"{self.column.currentData()}{self.sign.currentData()}{self.value.currentText().strip()}"

    def _test_size(self) -> int:
        from scorecard_app.sheets.cohorts.held_out import split_rows

        if not self.value.currentText().strip():
            raise InputError("Give a value (several as A|B), a number, or a date such as 2020-07-01.")
        return len(split_rows(self._sheet.columns, self._text(), np.arange(len(self._sheet)), None).test)

    def _offer_values(self) -> None:
        name = self.column.currentData()
        self.value.clear()
        if name is not None:
            self.value.addItems(list(self._sheet.value_counts(name)))
            kind = self._sheet.column(name).kind
            signs = _MEMBERSHIP | (DATE_WORDS if kind == "date" else COMPARISON_WORDS)
            fill_choices(self.sign, signs, "=" if kind == "category" else ">=")
        for part in (self.sign, self.value):
            part.setEnabled(name is not None)
        self._count()

    def _count(self) -> None:
        try:
            kept = (
                ""
                if self.column.currentData() is None
                else f"{count(self._test_size(), 'row')} of {len(self._sheet):,}. "
            )
            self.tally.setText(kept + _ABOUT)
        except InputError as error:
            self.tally.setText(str(error))
