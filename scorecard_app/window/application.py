"""Starting the window."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication

from scorecard_app.window.main_window import MainWindow


def run_window(file: str | None) -> int:
    """Show the window until it is closed."""
    application = QApplication(["Scorecard"])
    application.setApplicationName("Scorecard")
    window = open_window(Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)))
    # Unsaved work survives these in the recovery file, and the workers end when their pipes close.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_DFL)
    if file is not None:
        QTimer.singleShot(0, window, lambda: window.open_file(Path(file)))
    return application.exec()


def open_window(folder: Path) -> MainWindow:
    """Show the window, and make it the place where every error of this process is reported."""
    window = MainWindow(folder)
    sys.excepthook = lambda _kind, error, _traceback: window.show_error(error)
    # The window's thread gets Python's lock back sooner from a background thread that is busy in Python.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    window.show()
    QTimer.singleShot(0, window, window.preload)
    return window
