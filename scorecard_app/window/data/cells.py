"""The table as it was read, with the cells that reading changed or doubts marked."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from scorecard_app.sheets.notes import Change
from scorecard_app.window.widgets.basics import tooltip

if TYPE_CHECKING:
    from scorecard_app.sheets.columns.column import Column
    from scorecard_app.sheets.reading import Sheet

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
TOP = QModelIndex()
# See-through, so that they suit both themes.
REINTERPRETED, DOUBTFUL = QColor(40, 140, 220, 50), QColor(240, 170, 20, 90)
_MEANINGS = {
    Change.RESPELT: "Read as another spelling or category.",
    Change.MISSING: "Read as not known.",
    Change.FILLED: "Blank, read as no.",
    Change.LIMIT: "Beyond a laboratory limit, and read as the limit.",
    Change.CONVERTED: "Converted from another unit.",
    Change.DOUBTFUL: "Doubtful: see the questions.",
    Change.UNREADABLE: "Could not be read, so it is not known.",
    Change.IMPOSSIBLE: "Outside the possible range, so it is not known.",
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class CellsModel(QAbstractTableModel):
    """Looks each cell up when it is painted, so the number of rows costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self._marked = QFont()
        self._marked.setItalic(True)
        self._roles = {
            int(Role.DisplayRole): self._text,
            int(Role.TextAlignmentRole): lambda column, _: _RIGHT if column.kind == "number" else _LEFT,
            int(Role.BackgroundRole): self._background,
            int(Role.FontRole): lambda column, row: self._marked if _change(column, row) else None,
            int(Role.ToolTipRole): lambda column, row: tooltip(self._remark(column, row)),
            int(Role.AccessibleDescriptionRole): self._remark,
        }

    def show_sheet(self, sheet: "Sheet") -> None:
        """Show another sheet."""
        self.beginResetModel()
        self.sheet = sheet
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if self.sheet is None or parent.isValid() else len(self.sheet)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if self.sheet is None or parent.isValid() else len(self.sheet.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if (answer := self._roles.get(role)) is None or self.sheet is None:
            return None
        return answer(self.sheet.columns[index.column()], index.row())

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.sheet is None:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self.sheet.row_numbers[section]) if role == Role.DisplayRole else None
        column = self.sheet.columns[section]
        if role == Role.TextAlignmentRole:
            return _RIGHT if column.kind == "number" else _LEFT
        return column.name if role == Role.DisplayRole else tooltip(column.name) if role == Role.ToolTipRole else None

    @staticmethod
    def _text(column: "Column", row: int) -> str:
        return column.text(column.values[row])[:200]

    @staticmethod
    def _background(column: "Column", row: int) -> QColor | None:
        change = _change(column, row)
        return None if not change else DOUBTFUL if change >= Change.DOUBTFUL else REINTERPRETED

    @staticmethod
    def _remark(column: "Column", row: int) -> str:
        if not (change := _change(column, row)):
            return ""
        typed = column.as_typed(row)
        return _MEANINGS[Change(change)] + (f" The file has “{typed[:200]}”." if typed.strip() else "")


def _change(column: "Column", row: int) -> int:
    return 0 if column.changes is None else int(column.changes[row])


class CellsView(QTableView):
    """Rows carry their numbers in the file."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = CellsModel()
        self.setModel(self.cells)
        self.setAccessibleName("The patients as they were read")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        # Selecting a whole column would have Qt ask about every one of its rows.
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.verticalHeader().setDefaultAlignment(_RIGHT)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setResizeContentsPrecision(0)

    def show_sheet(self, sheet: "Sheet") -> None:
        """Show a sheet. Reading the same file anew keeps the place."""
        old = self.cells.sheet
        place = self.verticalScrollBar().value(), self.horizontalScrollBar().value()
        self.cells.show_sheet(sheet)
        metrics = self.fontMetrics()
        for position, column in enumerate(sheet.columns[:300]):
            texts = [column.name, *(column.text(value)[:40] for value in column.values[:6])]
            self.setColumnWidth(position, min(max(*map(metrics.horizontalAdvance, texts), 40) + 24, 240))
        same = old is not None and (old.path, old.name) == (sheet.path, sheet.name)
        self.updateGeometries()
        self.verticalScrollBar().setValue(place[0] if same else 0)
        self.horizontalScrollBar().setValue(place[1] if same else 0)

    def go_to(self, row: int, column: int) -> None:
        """Select a cell and bring it into view."""
        index = self.cells.index(row, column)
        self.setCurrentIndex(index)
        self.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)

    def next_marked(self, column: int) -> None:
        """Go to the column's next marked cell, starting again after the last."""
        changes = None if self.cells.sheet is None else self.cells.sheet.columns[column].changes
        if changes is None or not changes.any():
            return
        rows = (changes >= (Change.DOUBTFUL if changes.max() >= Change.DOUBTFUL else 1)).nonzero()[0]
        now = self.currentIndex()
        after = int(rows.searchsorted(now.row(), "right")) if now.column() == column else 0
        self.go_to(int(rows[after % len(rows)]), column)
