"""Every decision about one column: its name, kind and unit, its missing values, and which categories are merged."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import key_of, text_of
from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.window.data.columns import KINDS
from scorecard_app.window.data.dialog import DECIMALS, DataDialog, choice_box, required_number
from scorecard_app.window.widgets.basics import button, named, plain_label, row
from scorecard_app.words import listing

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

_BLANKS = {"Decide from the column": None, "Not known": False, "No": True}
_DATE_ORDERS = {"From the file": None, "Day first: 31/12/2024": True, "Month first: 12/31/2024": False}
_VALUE, _ROWS, _READ_AS, _MISSING = range(4)
_MAX_NUMBERS = 20


class ColumnDialog(DataDialog):
    """`decision()` is the whole `Reading`, with this column's part changed."""

    def __init__(self, parent: QWidget | None, sheet: "Sheet", reading: Reading, place: int) -> None:
        super().__init__(parent, "Column")
        self._reading, self._column, self._originals = reading, sheet.columns[place], sheet.originals[place]
        self._sheet, self._place = sheet, place
        self._other_names = {name for position, name in enumerate(sheet.names) if position != place}
        column, now = self._column, sheet.variable(place, reading)
        self.name, self.unit = QLineEdit(column.name), QLineEdit(column.unit)
        automatic = "Decide from the column" + ("" if now.kind else f" ({KINDS[column.kind].lower()})")
        self.kind = choice_box("Kind", {automatic: None} | {text: kind for kind, text in KINDS.items()}, now.kind)
        self.decimal = choice_box("Decimal mark", DECIMALS, now.decimal)
        self.day_first = choice_box("Dates", _DATE_ORDERS, now.day_first)
        self.blank = choice_box("A blank cell means", _BLANKS, now.blank_is_no)
        self.match_case = QCheckBox("Keep spellings apart, such as Aa and aa")
        self.match_case.setChecked(bool(column.reading.match_case))
        self.factors = {unit: QLineEdit() for unit in self._originals.units}
        self.values = self._value_table(now)
        listed = {key_of(self._cell(position, _VALUE).text()) for position in range(self.values.rowCount())}
        listed |= {key_of(code) for code, label in now.value_labels.items() if key_of(label) in listed}
        self.missing = QLineEdit("; ".join(text for text in now.missing if key_of(text) not in listed))
        self.missing.setPlaceholderText("such as 999; -99")
        self.merge = button("Merge the selected values", self.merge_selected)

        self._form = form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Kind", self.kind)
        form.addRow("Unit", self.unit)
        for unit, entry in self.factors.items():
            entry.setText(text_of(now.factors.get(unit, "")))
            entry.setAccessibleName(f"Factor for {unit}")
            form.addRow(plain_label(f"Multiply values {'in ' * (unit[0] not in '<>')}{unit} by", wrap=False), entry)
        form.addRow("Decimal mark", self.decimal)
        form.addRow("Dates", self.day_first)
        form.addRow("A blank cell means", self.blank)
        form.addRow("Also not known", self.missing)
        form.addRow("", self.match_case)
        self.add(plain_label(sheet.summaries[place].spread[:200], "muted"), form, self.values)
        self.add(row(self.merge, None, button("Undo all my changes to this column", self._reset, "link")))
        self.values.setVisible(self.values.rowCount() > 0)
        self._forget = False
        self.kind.currentIndexChanged.connect(self._show_kind)
        self._show_kind()
        self.setMinimumWidth(500)

    def _value_table(self, now: ColumnReading) -> QTableWidget:
        values, missing_words = self._originals.values, self._originals.missing_words
        if self._column.kind != "category" and len(values) > _MAX_NUMBERS:
            values = {}
        labelled = [now.value_labels.get(code, code) for code in now.missing]
        missing, real = ({key_of(text) for text in each} for each in ((*now.missing, *labelled), now.real))
        merged = {key_of(old): new for old, new in now.merged.items()} if not now.match_case else {}
        table = named(QTableWidget(len(values) + len(missing_words), 4), "The column's values")
        table.setHorizontalHeaderLabels(["In the file", "Rows", "Read as", "Not known"])
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        for part in (_VALUE, _READ_AS):
            table.horizontalHeader().setSectionResizeMode(part, QHeaderView.ResizeMode.Stretch)
        fixed = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        for position, (value, amount) in enumerate((values | missing_words).items()):
            key = key_of(value)
            texts = (value, f"{amount:,}", now.merged.get(value) or merged.get(key, value), "")
            cells = [QTableWidgetItem(text) for text in texts]
            for part, extra in enumerate((fixed, fixed, Qt.ItemFlag.ItemIsEditable, Qt.ItemFlag.ItemIsUserCheckable)):
                cells[part].setFlags(fixed | extra)
                table.setItem(position, part, cells[part])
            unknown = key in missing or (value in missing_words and key not in real)
            cells[_MISSING].setCheckState(Qt.CheckState.Checked if unknown else Qt.CheckState.Unchecked)
            cells[_MISSING].setData(Qt.ItemDataRole.AccessibleTextRole, f"{value} means not known")
        return table

    def _cell(self, position: int, part: int) -> QTableWidgetItem:
        cell = self.values.item(position, part)
        assert cell is not None
        return cell

    def _is(self, kind: str) -> bool:
        return bool((self.kind.currentData() or self._column.kind) == kind)

    def _show_kind(self) -> None:
        for entry in (self.unit, self.decimal, *self.factors.values()):
            self._form.setRowVisible(entry, self._is("number"))
        self._form.setRowVisible(self.day_first, self._is("date"))
        self._form.setRowVisible(self.match_case, self._is("category"))
        self.values.setColumnHidden(_READ_AS, not self._is("category"))
        self.merge.setVisible(self._is("category") and self.values.rowCount() > 1)

    def merge_selected(self) -> None:
        """Give the selected values, and any that are merged with them, one name."""
        chosen = [self._cell(index.row(), _READ_AS).text() for index in self.values.selectionModel().selectedRows()]
        names = list(dict.fromkeys(chosen))
        for position in range(self.values.rowCount()):
            if self._cell(position, _READ_AS).text() in names:
                self._cell(position, _READ_AS).setText(listing(names, "or"))

    def _reset(self) -> None:
        self._forget = True
        self.accept()

    def decision(self) -> Reading:
        """The reading with these choices."""
        header, name = self._column.header, text_of(self.name.text())
        names = {old: new for old, new in self._reading.names.items() if old != header}
        forget = self._forget
        if forget or not name:
            name = header
        if name in self._other_names:
            self._forget = False
            raise InputError(f"Another column is called “{name}”. Choose another name.")
        reading = self._reading if forget else self._sheet.with_variable(self._place, self._reading, self._own())
        columns = {old: each for old, each in reading.columns.items() if old != header or not forget}
        return replace(reading, columns=columns, names=names if name == header else {**names, header: name})

    def _own(self) -> ColumnReading:
        now, missing_words = self._sheet.variable(self._place, self._reading), self._originals.missing_words
        codes = {label: code for code, label in now.value_labels.items()}
        missing = [text for part in self.missing.text().split(";") if (text := text_of(part))]
        real, merged = [text for text in now.real if text not in missing_words], {}
        for position in range(self.values.rowCount()):
            value, new = self._cell(position, _VALUE).text(), text_of(self._cell(position, _READ_AS).text())
            if self._cell(position, _MISSING).checkState() == Qt.CheckState.Checked:
                missing += [codes.get(value, value)] * (value not in missing_words)
                continue
            real += [value] * (value in missing_words)
            if new and new != value and self._is("category"):
                merged[value] = new
        for new in merged.values():
            if merged.get(new, new) != new:
                raise InputError(f"“{new}” is both merged away and merged into. Give the group another name.")
        typed = {unit: entry.text() for unit, entry in self.factors.items() if entry.text().strip()}
        factors = {unit: required_number(text, f"the factor for {unit}") for unit, text in typed.items()}
        if not all(factor > 0 for factor in factors.values()):
            raise InputError("A factor must be above zero.")
        unit, cased = text_of(self.unit.text()), self.match_case.isChecked()
        return replace(
            now,
            kind=self.kind.currentData(),
            unit=now.unit if unit == self._column.unit else unit,
            decimal=self.decimal.currentData(),
            day_first=self.day_first.currentData(),
            missing=now.missing if set(missing) == set(now.missing) else tuple(missing),
            real=tuple(text for text in real if text not in missing),
            merged=merged,
            blank_is_no=self.blank.currentData(),
            match_case=now.match_case if cased == bool(self._column.reading.match_case) else cased,
            factors={unit: factor for unit, factor in now.factors.items() if unit not in self.factors} | factors,
        )
