"""Where the table lies in the file: its sheet, header and rows, and how text is split."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QFormLayout,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.window.data.dialog import DECIMALS, DataDialog, choice_box
from scorecard_app.window.widgets.basics import fit_screen, named, plain_label, row

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_DELIMITERS = {"From the file": None, "Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|", "Space": " "}


class LayoutDialog(DataDialog):
    """Shows the top of the file as it stands. Clicking a row makes it the header."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", reading: Reading) -> None:
        from scorecard_app.sheets.formats.delimited import ALPHABETS

        super().__init__(parent, "Header and rows")
        self._reading = reading
        self.top = named(QTableWidget(len(sheet.top), len(sheet.top[0])), "The first rows of the file")
        self.top.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.top.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.top.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.top.setTabKeyNavigation(False)
        self.top.setWordWrap(False)
        self.top.horizontalHeader().hide()
        self.top.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        for index, texts in enumerate(sheet.top):
            for place, text in enumerate(texts):
                self.top.setItem(index, place, QTableWidgetItem(text))
        if sheet.header_row:
            self.top.selectRow(sheet.header_row - 1)
        self.header = _row_box("Header row", reading.header_row, sheet.header_row)
        self.first = _row_box("First patient's row", reading.first_row, int(sheet.row_numbers[0]))
        self.last = _row_box("Last patient's row", reading.last_row, int(sheet.row_numbers[-1]))
        self.no_header = QCheckBox("There is no header")
        self.no_header.toggled.connect(self.header.setDisabled)
        self.no_header.setChecked(reading.header_row == 0)
        self.top.cellClicked.connect(lambda index, _: self.header.setValue(index + 1))
        self.decimal = choice_box("Decimal mark", DECIMALS, reading.decimal)
        self.delimiter = choice_box("Delimiter", _DELIMITERS, reading.delimiter)
        self.encoding = choice_box("Alphabet", {"Unicode, or as found": None, **ALPHABETS}, reading.encoding)
        form = QFormLayout()
        form.addRow("Header row", row(self.header, self.no_header, None))
        form.addRow("Patients from row", row(self.first, plain_label("to", wrap=False), self.last, None))
        form.addRow("Decimal mark", self.decimal)
        if not sheet.sheet_names:
            form.addRow("Delimiter", self.delimiter)
            form.addRow("Alphabet", self.encoding)
        self.add(plain_label("The file starts like this. Click the row that holds the column names."), self.top, form)
        fit_screen(self, QSize(720, 500))

    def decision(self) -> Reading:
        """The reading with these choices. Another header gives other columns, so conditions on the old ones go."""
        first, last = self.first.value() or None, self.last.value() or None
        header = 0 if self.no_header.isChecked() else self.header.value() or None
        if last is not None and (last < (first or 0) or last <= (header or 0)):
            raise InputError("The last patient's row must come after the header and the first patient's row.")
        old = self._reading
        new = replace(old, header_row=header, first_row=first, last_row=last, decimal=self.decimal.currentData())
        new = replace(new, delimiter=self.delimiter.currentData(), encoding=self.encoding.currentData())
        same = (new.header_row, new.delimiter) == (old.header_row, old.delimiter)
        return new if same else replace(new, filters=())


def _row_box(name: str, chosen: int | None, found: int | None) -> QSpinBox:
    box = named(QSpinBox(), name)
    box.setRange(0, 99_999_999)
    box.setSpecialValueText(f"Automatic ({found})" if found and chosen is None else "Automatic")
    box.setValue(chosen or 0)
    return box
