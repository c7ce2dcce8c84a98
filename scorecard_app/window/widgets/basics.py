"""Small widgets that every panel uses. None of them ever reads its text as markup."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from scorecard_app.window.widgets.navigation import WheelGuard, order_tab_stops

Widget = TypeVar("Widget", bound=QWidget)
SHEET_PATTERNS = "*.xlsx *.xlsm *.xls *.xlsb *.ods *.csv *.tsv *.txt *.sav *.zsav *.por *.dta *.sas7bdat *.xpt"
SHEET_FILES = f"Spreadsheets ({SHEET_PATTERNS});;All files (*)"


def plain_label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """A label. The roles in the style sheet are title, heading, lead, muted, info, good, warning and error."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    if wrap:
        # Otherwise one long name without spaces would widen the whole page.
        label.setMinimumWidth(40)
    return label


def breakable(text: str) -> str:
    """The text, with invisible places to wrap inside any word that is too long for a line."""
    return re.sub(r"\S{31,}", lambda word: re.sub(r"(_|[^_]{15})", "\\1\N{ZERO WIDTH SPACE}", word[0]), text)


def named(widget: Widget, name: str) -> Widget:
    """The widget, with the name by which a screen reader calls it."""
    widget.setAccessibleName(name)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    """Restyle a widget that is already shown."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        # A label takes up a new role's padding only on this event.
        QCoreApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))


def tooltip(text: str) -> str:
    """Text for `setToolTip`, which would otherwise guess whether it is HTML."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def literal(text: str) -> str:
    """A user's text for a button, tick box, tab or menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """A push button. The roles in the style sheet are primary and link, and choice and page (to be checked)."""
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: on_click())
    return widget


def row(*parts: QWidget | None, spacing: int = 8) -> QHBoxLayout:
    """Widgets side by side. None stands for a stretch."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return layout


def add_parts(layout: QBoxLayout, *parts: QWidget | QLayout) -> None:
    """Append widgets or layouts."""
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def ok_or_cancel(dialog: QDialog) -> QDialogButtonBox:
    """The two buttons that close a dialog."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def lay_out_titled(owner: QWidget, title: QLabel, action: QPushButton, body: QWidget, note: QLabel) -> None:
    """A table or a chart under its title and its button, and above its note."""
    heading = row(title, action)
    heading.setStretch(0, 1)
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    layout.addLayout(heading)
    layout.addWidget(body)
    layout.addWidget(note)
    layout.addStretch()


def clear_layout(layout: QLayout) -> None:
    """Remove and delete everything in a layout."""
    while (entry := layout.takeAt(0)) is not None:
        if (widget := entry.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := entry.layout()) is not None:
            clear_layout(inner)
            inner.deleteLater()


class Page(QScrollArea):
    """A column of widgets that scrolls when it is too long."""

    def __init__(self, parent: QWidget | None = None, *, margin: int = 16) -> None:
        super().__init__(parent)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        content = QWidget()
        content.setObjectName("page")
        outer = QVBoxLayout(content)
        outer.setContentsMargins(margin, margin, margin, margin)
        self.column = QVBoxLayout()
        self.column.setSpacing(12)
        outer.addLayout(self.column)
        outer.addStretch(1)
        self.setWidget(content)
        WheelGuard(content)

    def add(self, *parts: QWidget | QLayout) -> None:
        """Append widgets or layouts."""
        add_parts(self.column, *parts)

    def clear(self) -> None:
        """Delete everything on the page."""
        clear_layout(self.column)


def fit_screen(window: QWidget, size: QSize) -> None:
    """Give a window this size, or as much of it as the screen has beside the title bar."""
    window.resize(size.boundedTo((window.parentWidget() or window).screen().availableSize() - QSize(16, 40)))


class Dialog(QDialog):
    """A dialog that fits the screen, and whose tab order holds when its content is replaced."""

    def __init__(self, title: str, size: QSize | None, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        if size is not None:
            fit_screen(self, size)

    def fit_content(self) -> None:
        """From now on be just as large as what is shown, also when rows come and go."""
        if (layout := self.layout()) is not None:
            layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)


def open_dialog(dialog: QDialog, on_accept: Callable[[], object] | None = None) -> None:
    """Show a dialog over its window without blocking the caller, and delete it once it is closed."""
    if on_accept is not None:
        dialog.accepted.connect(on_accept)
    dialog.finished.connect(dialog.deleteLater)
    # PySide gives Qt's own print dialog only the form of `open` that takes a slot.
    QDialog.open(dialog)


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """A message box, not yet shown, that deletes itself when closed."""
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_problem(parent: QWidget | None, text: str) -> None:
    """Tell the user what went wrong, without blocking the caller."""
    box = message_box(parent, "Scorecard", text)
    box.setIcon(QMessageBox.Icon.Warning)
    box.open()


def ask_save_path(parent: QWidget, title: str, suggestion: str | Path, kinds: dict[str, str]) -> Path | None:
    """Ask where to save. `kinds` maps each suffix, such as ".pdf", to its description; the answer has one of them."""
    filters = {f"{description} (*{suffix})": suffix for suffix, description in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(filters))
    if not name:
        return None
    if Path(name).suffix.lower() in kinds:
        return Path(name)
    path = Path(name + filters.get(chosen, next(iter(kinds))))
    # The dialog asked about replacing the name as typed, not the name with its suffix.
    return ask_save_path(parent, title, path, kinds) if path.exists() else path
