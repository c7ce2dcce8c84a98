"""A table of results that can be copied into Word or Excel."""

import csv
import html
import io
import re

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from scorecard_app.reports.document.table import Table
from scorecard_app.window.widgets.basics import button, lay_out_titled, plain_label, tooltip

_MAX_WIDTH = 340
_HEADER_LETTERS = 130


class TableView(QWidget):
    """Shows a `Table` at its full height, under its title. A click or Enter on a row emits `row_clicked`."""

    row_clicked = Signal(int)

    def __init__(self, table: Table, parent: QWidget | None = None, *, clickable: bool = False) -> None:
        super().__init__(parent)
        self._title = plain_label(role="heading")
        self._note = plain_label(role="muted")
        self.grid = QTableWidget()
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.grid.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        modes = QAbstractItemView.SelectionMode
        self.grid.setSelectionMode(modes.SingleSelection if clickable else modes.NoSelection)
        self.grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.grid.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.grid.setTabKeyNavigation(False)
        self.grid.setShowGrid(False)
        self.grid.setAlternatingRowColors(True)
        self.grid.verticalHeader().hide()
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.grid.horizontalHeader().setSectionsClickable(False)
        self.grid.installEventFilter(self)
        if clickable:
            self.grid.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.grid.cellClicked.connect(self._clicked)
        only_here = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence.StandardKey.Copy, self.grid, self.copy).setContext(only_here)
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            QShortcut(QKeySequence(key), self.grid, self._entered).setContext(only_here)
        self._copy = button("Copy", self.copy, "link")
        self._copy.setToolTip(tooltip("Copy this table, to paste into Word or Excel"))
        lay_out_titled(self, self._title, self._copy, self.grid, self._note)
        self.show_table(table)

    def show_table(self, table: Table) -> None:
        """Replace the content."""
        self.table = table
        self._title.setText(table.title)
        self._note.setText(table.note)
        self._note.setVisible(bool(table.note))
        self._copy.setAccessibleName(f"Copy the table {table.title}")
        self.grid.setAccessibleName(table.title)
        self.grid.clear()
        self.grid.setColumnCount(len(table.header))
        self.grid.setRowCount(len(table.rows))
        for column, text in enumerate(table.header):
            self.grid.setHorizontalHeaderItem(column, self._cell(text, column))
        for index, texts in enumerate(table.rows):
            for column, text in enumerate(texts):
                cell = self._cell(text, column)
                if index == table.marked:
                    font = self.grid.font()
                    font.setBold(True)
                    cell.setFont(font)
                    tint = self.palette().highlight().color()
                    tint.setAlpha(50)
                    cell.setBackground(tint)
                self.grid.setItem(index, column, cell)
        self._fit()

    def least_width(self) -> int:
        """The width that shows every cell, with the headings in two lines."""
        width = sum(self._widths(0))
        self._fit()
        return width

    def copy(self) -> None:
        """Put the table on the clipboard, as HTML for Word and as tab-separated text for Excel."""
        lines = [[_never_formula(text) for text in line] for line in (self.table.header, *self.table.rows)]
        text = io.StringIO()
        csv.writer(text, dialect="excel-tab").writerows(lines)
        markup = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in line) + "</tr>" for line in lines)
        content = QMimeData()
        content.setText(text.getvalue())
        content.setHtml(f'<meta charset="utf-8"><table border="1" cellspacing="0" cellpadding="3">{markup}</table>')
        QGuiApplication.clipboard().setMimeData(content)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _clicked(self, index: int, _: int) -> None:
        self.row_clicked.emit(index)

    def _entered(self) -> None:
        if self.grid.currentRow() >= 0:
            self.row_clicked.emit(self.grid.currentRow())

    def _cell(self, text: str, column: int) -> QTableWidgetItem:
        cell = QTableWidgetItem(text)
        side = Qt.AlignmentFlag.AlignLeft if column < self.table.labels else Qt.AlignmentFlag.AlignRight
        cell.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        return cell

    def _widths(self, letters: int) -> list[int]:
        """Break the headings that exceed their share of so many letters, and give the width of each column."""
        grid, widths = self.grid, []
        for index, text in enumerate(self.table.header):
            if cell := grid.horizontalHeaderItem(index):
                cell.setText(_in_two_lines(text) if len(text) * len(self.table.header) > letters else text)
            needed = max(grid.sizeHintForColumn(index), grid.horizontalHeader().sectionSizeHint(index))
            widths.append(min(needed + 4, _MAX_WIDTH))
        return widths

    def _fit(self) -> None:
        """Share the width among the columns, letting headings and labels wrap, and take the height of all rows."""
        grid, header = self.grid, self.grid.horizontalHeader()
        columns = range(grid.columnCount())
        widths = self._widths(_HEADER_LETTERS)
        if sum(widths) > (room := grid.width() - 2 * grid.frameWidth()):
            widths = self._widths(0)
        spare = room - sum(widths)
        for index in columns:
            if spare >= 0:
                widths[index] += spare // len(widths) + (index < spare % len(widths))
            elif index < self.table.labels:
                given_up = max(0, min(-spare, widths[index] - max(header.sectionSizeHint(index), 150)))
                widths[index] -= given_up
                spare += given_up
            grid.setColumnWidth(index, widths[index])
        for index in range(grid.rowCount()):
            grid.setRowHeight(index, grid.sizeHintForRow(index) + 8)
        bar = grid.horizontalScrollBar().sizeHint().height() if spare < 0 else 0
        grid.setFixedHeight(header.sizeHint().height() + grid.verticalHeader().length() + 2 * grid.frameWidth() + bar)


def _in_two_lines(heading: str) -> str:
    """The heading, broken at the space nearest its middle."""
    spaces = [found.start() for found in re.finditer(r"(?<![=<>]) (?![=<>])", heading)]
    if not spaces:
        return heading
    place = min(spaces, key=lambda each: abs(each - len(heading) / 2))
    return f"{heading[:place]}\n{heading[place + 1 :]}"


def _never_formula(text: str) -> str:
    """Excel takes pasted text that starts with one of these for a formula, unless a space comes first."""
    return f"\N{NO-BREAK SPACE}{text}" if re.match(r"[=@]|[-+](?![\d.]+%?$)", text) else text
