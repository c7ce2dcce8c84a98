"""The variable view: for each column a tick to use it, what it means, and its missing values and spread."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QAbstractItemModel, QAbstractTableModel, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from scorecard_app.sheets.cells.variable_text import Property, list_text, property_text
from scorecard_app.window.data.cells import TOP, Index, Role
from scorecard_app.window.data.dialog import choice_box
from scorecard_app.window.widgets.basics import named, tooltip

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text"}
_HEADERS = ("Use", "Label", "Kind", "Unit", "Value labels", "Missing codes", "Order", "Range", "Gaps", "Spread", "")
_NAME, _LABEL, _KIND, _UNIT, _VALUES, _MISSING, _ORDER, _RANGE, _GAPS, _BARS, _WORDS = range(len(_HEADERS))
_PROPERTIES: dict[int, tuple[Property, str]] = {
    _LABEL: ("label", "What the card calls this column"),
    _UNIT: ("unit", "Such as mmol/L"),
    _VALUES: ("value_labels", "Such as 1 = Yes; 2 = No"),
    _MISSING: ("missing", "Values that mean not known, such as 999; -99"),
    _ORDER: ("order", "The categories from lowest to highest, such as Mild; Moderate; Severe"),
    _RANGE: ("range", "The possible values, such as 0 to 120. Others count as not known"),
}
_KINDS_WITH = {_UNIT: ("number",), _RANGE: ("number",), _ORDER: ("category",), _VALUES: ("number", "category")}
_MAX_SUGGESTED = 12


@dataclass(frozen=True)
class Use:
    """Whether a column is a predictor, why not, and whether the user may change that."""

    used: bool
    reason: str
    free: bool


class ColumnsModel(QAbstractTableModel):
    """One row for each column of the sheet."""

    ticked = Signal(str, bool)
    edited = Signal(int, str, str)
    """A column's place, a `Property` or "kind", and what was entered for it."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.uses: list[Use] = []

    def show_sheet(self, sheet: "Sheet", uses: list[Use]) -> None:
        """Show these columns. While they stay the same ones, so do the selection and an open editor."""
        if self.sheet is not None and (sheet.path, sheet.names) == (self.sheet.path, self.sheet.names):
            self.sheet, self.uses = sheet, uses
            self.dataChanged.emit(self.index(0, 0), self.index(len(uses) - 1, _WORDS))
            return
        self.beginResetModel()
        self.sheet, self.uses = sheet, uses
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.uses)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(_HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole and section in _PROPERTIES:
            return _PROPERTIES[section][1]
        return _HEADERS[section] if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags, part = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable, index.column()
        if part == _NAME and self.uses[index.row()].free:
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        if self.sheet is not None and (part == _KIND or part in _PROPERTIES):
            fits = self.sheet.columns[index.row()].kind in _KINDS_WITH.get(part, KINDS)
            return flags | Qt.ItemFlag.ItemIsEditable if fits or self._text(self.sheet, index) else flags
        return flags

    def _text(self, sheet: "Sheet", index: Index) -> str:
        column, summary, part = sheet.columns[index.row()], sheet.summaries[index.row()], index.column()
        if part in _PROPERTIES:
            return property_text(replace(column.reading, unit=column.unit), _PROPERTIES[part][0])
        missing, words = f"{summary.missing:,}" if summary.missing else "", self.uses[index.row()].reason
        texts = {_NAME: column.name, _KIND: KINDS[column.kind], _GAPS: missing, _BARS: ""}
        return texts.get(part, words or summary.spread)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if self.sheet is None:
            return None
        position, part = index.row(), index.column()
        column, summary, use = self.sheet.columns[position], self.sheet.summaries[position], self.uses[position]
        if role == Role.DisplayRole:
            return self._text(self.sheet, index)[:200]
        if role == Role.EditRole:
            # The column's own values spare typing them.
            values = list(summary.counts) if len(summary.counts) <= _MAX_SUGGESTED else []
            by_code = list(column.reading.value_labels.values())
            values.sort(key=lambda value: by_code.index(value) if value in by_code else len(by_code))
            suggested = {_VALUES: [f"{value} = " for value in values], _ORDER: values}.get(part, [])
            return self._text(self.sheet, index) or list_text(suggested)
        if role == Role.ToolTipRole and part in _PROPERTIES:
            return tooltip(self._text(self.sheet, index)[:600] or _PROPERTIES[part][1])
        if role == Role.CheckStateRole and part == _NAME:
            return Qt.CheckState.Checked if use.used else Qt.CheckState.Unchecked
        if role == Role.ForegroundRole and not use.used:
            return QApplication.palette().placeholderText()
        if role == Role.TextAlignmentRole and part == _GAPS:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role in (Role.ToolTipRole, Role.AccessibleDescriptionRole):
            words = "\n".join(filter(None, (column.name, summary.spread[:600], use.reason)))
            return tooltip(words) if role == Role.ToolTipRole else words
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if role == Role.EditRole:
            self.edited.emit(index.row(), "kind" if index.column() == _KIND else _PROPERTIES[index.column()][0], value)
            return True
        if self.sheet is None or role != Role.CheckStateRole or not self.uses[index.row()].free:
            return False
        used = Qt.CheckState(value) == Qt.CheckState.Checked
        self.uses[index.row()] = Use(used, "", True)
        self.dataChanged.emit(index, self.index(index.row(), _WORDS))
        self.ticked.emit(self.sheet.columns[index.row()].name, used)
        return True


class _Editors(QStyledItemDelegate):
    """An entry counts once it was typed in or confirmed with Enter, so that merely looking changes nothing."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        if index.column() == _KIND:
            box = choice_box("Kind", {text: kind for kind, text in KINDS.items()})
            box.setParent(parent)
            box.activated.connect(lambda: self.commitData.emit(box))
            box.activated.connect(lambda: self.closeEditor.emit(box))
            return box
        entry = named(QLineEdit(parent), _HEADERS[index.column()])
        entry.setPlaceholderText(_PROPERTIES[index.column()][1])
        entry.returnPressed.connect(lambda: entry.setModified(True))
        return entry

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        area, room = option.rect.adjusted(0, -2, 0, 2), editor.parentWidget()
        wide = editor.sizeHint().width() if index.column() in (_KIND, _UNIT) else 30 * editor.fontMetrics().height()
        area.setWidth(max(area.width(), min(wide, room.width() - area.left() if room else wide)))
        editor.setGeometry(area)

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QComboBox):
            editor.setCurrentText(index.data())
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QComboBox) and editor.currentText() != index.data():
            model.setData(index, editor.currentData())
        elif isinstance(editor, QLineEdit) and editor.isModified() and editor.text() != index.data():
            model.setData(index, editor.text())


class _Bars(QStyledItemDelegate):
    def __init__(self, columns: ColumnsModel) -> None:
        super().__init__(columns)
        self._columns = columns

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        bars = () if self._columns.sheet is None else self._columns.sheet.summaries[index.row()].bars
        area = QRectF(option.rect).adjusted(8, 5, -4, -5)
        role = QPalette.ColorRole.Highlight if self._columns.uses[index.row()].used else QPalette.ColorRole.Mid
        colour = option.palette.color(
            QPalette.ColorRole.HighlightedText if option.state & QStyle.StateFlag.State_Selected else role
        )
        step = min(area.width() / max(len(bars), 1), 12)
        for position, amount in enumerate(bars):
            height = max(area.height() * amount / max(bars), 1) if amount else 0
            painter.fillRect(QRectF(area.left() + position * step, area.bottom() - height, step - 1, height), colour)


class ColumnsView(QTableView):
    """Space ticks the current column. Typing or a double click edits a cell, and elsewhere opens the column."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = ColumnsModel()
        self.setModel(self.columns)
        self.setItemDelegate(_Editors(self))
        triggers = QAbstractItemView.EditTrigger
        self.setEditTriggers(
            triggers.DoubleClicked | triggers.SelectedClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed
        )
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setItemDelegateForColumn(_BARS, _Bars(self.columns))
        self.setAccessibleName("Variables, each with a tick to use it")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    def show_sheet(self, sheet: "Sheet", uses: list[Use]) -> None:
        """Show the columns, keeping the place in the list."""
        fresh, current = sheet is not self.columns.sheet, self.currentIndex().row()
        scrolled = self.verticalScrollBar().value()
        self.columns.show_sheet(sheet, uses)
        if not fresh:
            return
        width = self.fontMetrics().horizontalAdvance
        for part in range(_BARS):
            texts = [self.columns.index(position, part).data()[:40] for position in range(min(len(uses), 100))]
            most = width("n" * (17 if part in (_NAME, _LABEL) else 11))
            needed = max(min(max(map(width, texts)), most), width(_HEADERS[part]))
            self.setColumnWidth(part, needed + (40 if part == _NAME else 16))
        self.setColumnWidth(_BARS, 76)
        self.setColumnWidth(_WORDS, width("n" * 16))
        if 0 <= current < len(uses) and not self.currentIndex().isValid():
            self.selectRow(current)
            self.verticalScrollBar().setValue(scrolled)
