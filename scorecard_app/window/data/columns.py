"""The list of columns: a tick to use each, and its kind, unit, gaps and spread."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from scorecard_app.window.data.cells import TOP, Index, Role
from scorecard_app.window.widgets.basics import tooltip

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet

KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text"}
_HEADERS = ("Use", "Kind", "Unit", "Gaps", "Spread", "")
_NAME, _KIND, _UNIT, _GAPS, _BARS, _WORDS = range(len(_HEADERS))


@dataclass(frozen=True)
class Use:
    """Whether a column is a predictor, why not, and whether the user may change that."""

    used: bool
    reason: str
    free: bool


class ColumnsModel(QAbstractTableModel):
    """One row for each column of the sheet."""

    ticked = Signal(str, bool)

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.uses: list[Use] = []

    def show_sheet(self, sheet: "Sheet", uses: list[Use]) -> None:
        """Show these columns. New ticks for the same sheet leave the selection alone."""
        if sheet is self.sheet:
            self.uses = uses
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
        return _HEADERS[section] if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        free = index.column() == _NAME and self.uses[index.row()].free
        return flags | Qt.ItemFlag.ItemIsUserCheckable if free else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if self.sheet is None:
            return None
        position, part = index.row(), index.column()
        column, summary, use = self.sheet.columns[position], self.sheet.summaries[position], self.uses[position]
        if role == Role.DisplayRole:
            missing = f"{summary.missing:,}" if summary.missing else ""
            return (column.name, KINDS[column.kind], column.unit, missing, "", use.reason or summary.spread[:200])[part]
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
        if self.sheet is None or role != Role.CheckStateRole or not self.uses[index.row()].free:
            return False
        used = Qt.CheckState(value) == Qt.CheckState.Checked
        self.uses[index.row()] = Use(used, "", True)
        self.dataChanged.emit(index, self.index(index.row(), _WORDS))
        self.ticked.emit(self.sheet.columns[index.row()].name, used)
        return True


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
    """Space ticks the current column, and Enter or a double click opens it."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = ColumnsModel()
        self.setModel(self.columns)
        self.setItemDelegateForColumn(_BARS, _Bars(self.columns))
        self.setAccessibleName("Columns, each with a tick to use it")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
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
        fresh, current, scrolled = (
            sheet is not self.columns.sheet,
            self.currentIndex().row(),
            self.verticalScrollBar().value(),
        )
        self.columns.show_sheet(sheet, uses)
        if not fresh:
            return
        width = self.fontMetrics().horizontalAdvance
        self.setColumnWidth(_NAME, min(max(width(name[:40]) for name in sheet.names[:300]) + 40, 210))
        self.setColumnWidth(_KIND, width("Category") + 14)
        self.setColumnWidth(_UNIT, min(max(width(each.unit or "Unit") for each in sheet.columns[:300]) + 14, 90))
        self.setColumnWidth(_GAPS, max(width("Gaps"), width(f"{max(each.missing for each in sheet.summaries):,}")) + 14)
        self.setColumnWidth(_BARS, 76)
        if 0 <= current < len(uses):
            self.selectRow(current)
            self.verticalScrollBar().setValue(scrolled)
