"""What the window shows before a file is open."""

import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from scorecard_app.bundled import EXAMPLES, resource
from scorecard_app.window.state.recovery import data_name
from scorecard_app.window.widgets.basics import button, clear_layout, literal, plain_label, row, tooltip

_WIDTH = 560


class StartPage(QScrollArea):
    """Open or drop a file, reopen a recent one, recover unsaved work, or try an example."""

    open_requested = Signal()
    file_chosen = Signal(object)
    recovery_chosen = Signal(object)
    recovery_discarded = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(56, 56))
        self.open_button = button("Open a spreadsheet or study…", self.open_requested.emit, "primary")
        self.examples = {
            name: button(example.title, partial(self.file_chosen.emit, example.path), "link")
            for name, example in EXAMPLES.items()
        }
        self.status = plain_label(role="info")
        self.status.hide()
        self._files = QVBoxLayout()
        self._files.setSpacing(4)
        sheet = QFrame()
        sheet.setProperty("role", "paper")
        sheet.setFixedWidth(_WIDTH + 72)
        column = QVBoxLayout(sheet)
        column.setContentsMargins(36, 32, 36, 32)
        column.setSpacing(14)
        title = plain_label("Build a scorecard from your own patients", "title", wrap=False)
        column.addLayout(row(icon, title, None, spacing=14))
        column.addWidget(
            plain_label(
                "Bring a spreadsheet of patients, with a column that says what happened to each. "
                "You get a few items with whole points, the risk for each total, and an honest check of its accuracy.",
                "lead",
            )
        )
        column.addLayout(row(self.open_button, None))
        column.addWidget(
            plain_label("Or drop a file here: Excel, CSV, REDCap, SPSS, Stata, SAS or OpenDocument.", "muted")
        )
        column.addLayout(row(plain_label("Try invented patients:", wrap=False), *self.examples.values(), None))
        column.addWidget(self.status)
        column.addLayout(self._files)
        column.addWidget(
            plain_label(
                "Your data stay on this computer. This is a research tool, not a certified medical device.", "muted"
            )
        )
        content = QWidget()
        QHBoxLayout(content).addWidget(sheet, alignment=Qt.AlignmentFlag.AlignCenter)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_status(self, text: str) -> None:
        """Say what is being opened, or nothing."""
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def show_files(self, recent: list[Path], recoverable: list[Path]) -> None:
        """List the recent files, and the work that a crash left unsaved."""
        clear_layout(self._files)
        for path in recoverable[:3]:
            when = datetime.datetime.fromtimestamp(path.stat().st_mtime)
            name = self.fontMetrics().elidedText(data_name(path), Qt.TextElideMode.ElideMiddle, _WIDTH // 2)
            notice = plain_label(f"Unsaved work from {when:%Y-%m-%d %H:%M} was kept:\n{name}", "warning")
            recover = button("Recover", partial(self.recovery_chosen.emit, path))
            line = row(notice, recover, button("Discard", partial(self.recovery_discarded.emit, path)))
            line.setStretch(0, 1)
            self._files.addLayout(line)
            self._files.addSpacing(6)
        if recent:
            self._files.addWidget(plain_label("Recent files", "heading"))
        for path in recent[:5]:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, _WIDTH - 20)
            link = button(literal(name), partial(self.file_chosen.emit, path), "link")
            link.setToolTip(tooltip(str(path)))
            self._files.addLayout(row(link, None))
