"""What the user sees of an unexpected error."""

import platform
import traceback

from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QVBoxLayout, QWidget

from scorecard_app import __version__
from scorecard_app.errors import InputError
from scorecard_app.window.widgets.basics import Dialog, button, named, plain_label, row, show_problem
from scorecard_app.workers import WorkerDied


def show_error(parent: QWidget, error: BaseException) -> None:
    """Show a problem with the input as its message, and any other error as a fault with details to copy."""
    if isinstance(error, InputError | WorkerDied):
        show_problem(parent, str(error))
    elif not any(dialog.isVisible() for dialog in parent.findChildren(FaultDialog)):
        FaultDialog(fault_details(error), parent).open()


def fault_details(error: BaseException) -> str:
    """The error's kind and where it arose. Its message is left out, since it could quote a patient's value."""
    frames = "".join(traceback.format_tb(error.__traceback__)) + getattr(error, "frames", "")
    versions = f"Scorecard {__version__}, Python {platform.python_version()}, {platform.platform()}"
    return f"{versions}\n{type(error).__name__}\n{frames}"


class FaultDialog(Dialog):
    """Says that something went wrong, and offers the details for a bug report."""

    def __init__(self, details: str, parent: QWidget) -> None:
        super().__init__("Something went wrong", QSize(640, 380), parent)
        self.details = named(QPlainTextEdit(details, readOnly=True), "Details of the error")
        self.finished.connect(self.deleteLater)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("That step failed through a fault in this program.", "heading"))
        layout.addWidget(
            plain_label(
                "Your study is still open, and you can save it. "
                "The details below hold no patient data, so you can copy them into a bug report."
            )
        )
        layout.addWidget(self.details)
        copy = button("Copy details", lambda: QGuiApplication.clipboard().setText(details))
        layout.addLayout(row(copy, None, button("Close", self.accept, "primary")))
