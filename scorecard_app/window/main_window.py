"""The window: its start page, and the opening, saving and closing of studies."""

import gc
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow, QMessageBox, QStackedWidget

from scorecard_app.bundled import EXAMPLES, example_named, resource
from scorecard_app.study import STUDY_SUFFIX
from scorecard_app.window.help_dialog import show_about, show_guide
from scorecard_app.window.menus import make_menus
from scorecard_app.window.start_page import StartPage
from scorecard_app.window.state.jobs import JobKind, Jobs
from scorecard_app.window.state.preferences import Preferences
from scorecard_app.window.state.recovery import Recovery
from scorecard_app.window.state.session import Session
from scorecard_app.window.state.tasks import PRELOAD
from scorecard_app.window.widgets.basics import (
    SHEET_FILES,
    SHEET_PATTERNS,
    ask_save_path,
    fit_screen,
    literal,
    message_box,
)
from scorecard_app.window.widgets.chart_view import drawing_jobs, end_drawing
from scorecard_app.window.widgets.faults import show_error
from scorecard_app.window.widgets.navigation import order_tab_stops
from scorecard_app.window.widgets.theme import apply_theme
from scorecard_app.words import progress_words
from scorecard_app.workers import Workers
from solvers.control import Progress, core_count

if TYPE_CHECKING:
    from scorecard_app.window.workspace import Workspace

_MAX_WORKERS = 16
_OPENABLE = f"Spreadsheets, studies and cards ({SHEET_PATTERNS} *{STUDY_SUFFIX} *.json);;All files (*)"


class MainWindow(QMainWindow):
    """`folder` is where the preferences and the copy of unsaved work are kept."""

    _imported = Signal()

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.preferences, self.recovery = Preferences(folder), Recovery(folder)
        self.jobs = Jobs(Workers(min(core_count(), _MAX_WORKERS), preload=PRELOAD), self)
        self.session = Session(self.jobs, self)
        self.steps, self.submenus = make_menus(self.menuBar())
        self.start = StartPage()
        self.workspace: Workspace | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self._autosave = QTimer(self, singleShot=True, interval=1000)
        self._leaving = self._ended = False
        self._workspace_made = threading.Event()
        self.setCentralWidget(self._pages)
        self.setAcceptDrops(True)
        self.setWindowTitle("Scorecard")
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.statusBar().setSizeGripEnabled(False)
        self._apply_theme()
        if not self.restoreGeometry(self.preferences.geometry):
            fit_screen(self, QSize(1360, 860))
        self._connect()
        self._show_files()

    def _connect(self) -> None:
        session = self.session
        always: dict[str, Callable[[], object]] = {
            "open": self.choose_file,
            "quit": self.close,
            "help": partial(show_guide, self),
            "about": partial(show_about, self),
        }
        with_study = {"save": self.save, "save_as": self.save_as, "reload": self._reload, "locate": self._locate}
        for name, action in self.steps.items():
            action.setEnabled(name in always)
        for name, step in (always | with_study).items():
            self.steps[name].triggered.connect(lambda *_, step=step: step())
        for name in ("theme", "paper", "small_counts"):
            for choice in self.submenus[name].actions():
                choice.setChecked(choice.data() == getattr(self.preferences, name))
            self.submenus[name].triggered.connect(partial(self._prefer, name))
        self.submenus["recent"].triggered.connect(lambda action: self.open_file(Path(action.data())))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.start.open_requested.connect(self.choose_file)
        self.submenus["example"].triggered.connect(lambda action: self.open_file(EXAMPLES[action.data()].path))
        self.start.file_chosen.connect(self.open_file)
        self.start.recovery_chosen.connect(self._recover)
        self.start.recovery_discarded.connect(self._discard)
        self.jobs.failed.connect(self.show_error)
        self.jobs.progressed.connect(self._show_reading)
        self.jobs.changed.connect(self._end_reading)
        self._imported.connect(self._make_workspace)
        session.opening.connect(self._show_workspace)
        session.opened.connect(self._remember)
        session.changed.connect(self._show_title)
        self._autosave.timeout.connect(lambda: self.recovery.keep(session.study if session.unsaved else None))

    def preload(self) -> None:
        """Load what the first file will need, while the user is still choosing it."""

        def load() -> None:
            import_module("scorecard_app.window.workspace")
            # Modules last for good, and each full collection that looked through them would stall the window.
            gc.freeze()
            if not self._ended:
                self._imported.emit()
            # Importing meanwhile would keep taking Python's lock from the window's thread, and the workers its core.
            self._workspace_made.wait(2)
            self.jobs.workers.warm()
            import_module("scorecard_app.sheets.reading")
            import_module("scorecard_app.sheets.preparing")
            import_module("scorecard_app.sheets.cells.names").names_outcome("any column")
            import_module("scorecard_app.reports.document.pages").template("card.html")
            gc.freeze()

        threading.Thread(target=load, daemon=True).start()

    def show_error(self, error: BaseException) -> None:
        """Tell the user. The study stays as it is."""
        show_error(self, error)

    def choose_file(self) -> None:
        """Ask for a file, and open it."""
        name, _ = QFileDialog.getOpenFileName(self, "Open", str(self.session.folder), _OPENABLE)
        if name:
            self.open_file(Path(name))

    def open_file(self, path: Path) -> None:
        """Open a spreadsheet, a study or a card. The work on screen goes only once that has succeeded."""
        openers = {STUDY_SUFFIX: self.session.open_study, ".json": self.session.open_card}
        self._after_saving(partial(openers.get(path.suffix.lower(), self.session.open_data), path))

    def save(self) -> bool:
        """Save the study, and say whether that was done."""
        if self.session.path is None:
            return self.save_as()
        if self.session.saved_elsewhere:
            self._ask_about_other_version(self.session.path)
            return False
        return self._save_to(self.session.path)

    def save_as(self) -> bool:
        """Ask for a name, save the study, and say whether that was done."""
        name = self.session.path or self.session.folder / f"{Path(self.session.study.data_name).stem}{STUDY_SUFFIX}"
        if self.session.saved_elsewhere:
            name = name.with_stem(f"{name.stem} (copy)")
        path = ask_save_path(self, "Save the study", name, {STUDY_SUFFIX: "Study"})
        return path is not None and self._save_to(path)

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.check_file()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if files := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            event.acceptProposedAction()
            self.open_file(Path(files[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.unsaved and not self._leaving:
            event.ignore()
            self._after_saving(self._leave)
        elif drawing_jobs().is_running(JobKind.SAVE):
            event.ignore()
            QTimer.singleShot(50, self, self.close)
        else:
            self.shut_down()
            event.accept()

    def shut_down(self) -> None:
        """End all work and every process, without asking."""
        if self._ended:
            return
        self._leaving = self._ended = True
        self._autosave.stop()
        self.preferences.set("geometry", self.saveGeometry())
        self.hide()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.jobs.close()
        end_drawing()
        self.recovery.close()

    def _leave(self) -> None:
        self._leaving = True
        self.close()

    def _after_saving(self, step: Callable[[], object]) -> None:
        """Take a step that would lose unsaved work, after asking about it."""
        if not self.session.unsaved:
            step()
            return
        buttons = QMessageBox.StandardButton
        box = message_box(self, "Unsaved work", "This study has unsaved work. Save it first?")
        box.setIcon(QMessageBox.Icon.Question)
        box.setStandardButtons(buttons.Save | buttons.Discard | buttons.Cancel)
        box.setDefaultButton(buttons.Save)

        def answered(answer: int) -> None:
            if answer == buttons.Discard.value or (answer == buttons.Save.value and self.save()):
                step()

        box.finished.connect(answered)
        box.open()

    def _ask_about_other_version(self, path: Path) -> None:
        text = f"{path.name} was saved by another window or person after you opened it. Replacing it loses that work."
        box = message_box(self, "The study has changed", text)
        box.setIcon(QMessageBox.Icon.Warning)
        copy = box.addButton("Save mine as a &copy…", QMessageBox.ButtonRole.AcceptRole)
        copy.clicked.connect(lambda: self.save_as())
        box.addButton("&Replace it", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(
            lambda: self._save_to(path)
        )
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(copy)
        box.open()

    def _save_to(self, path: Path) -> bool:
        self.session.save(path)
        self._remember()
        self.statusBar().showMessage(f"Saved {path}", 10_000)
        return True

    def _reload(self) -> None:
        self.session.use_data(Path(self.session.study.data_path))

    def _locate(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Locate the study's data", str(self.session.folder), SHEET_FILES)
        if name:
            self.session.use_data(Path(name))

    def _recover(self, path: Path) -> None:
        self.session.recover(path)
        self.recovery.take_over(path)

    def _discard(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._show_files()

    def _make_workspace(self) -> None:
        """Make the workspace behind the start page. Styling it takes another turn of the event loop."""
        if self.workspace is None and not self._ended:
            from scorecard_app.window.workspace import Workspace

            self.workspace = Workspace(self.session, self.steps, self.preferences, self)
            QTimer.singleShot(10, self, self._add_workspace)

    def _add_workspace(self) -> None:
        if self.workspace is not None and self._pages.count() == 1:
            self._pages.addWidget(self.workspace)
            self.workspace.ensurePolished()
            self._workspace_made.set()

    def _show_workspace(self) -> None:
        if self._pages.currentWidget() is self.start:
            self._make_workspace()
            self._add_workspace()
            self._pages.setCurrentIndex(1)
            for name in ("save", "save_as", "reload", "locate"):
                self.steps[name].setEnabled(True)
            drawing_jobs().workers.warm()

    def _remember(self) -> None:
        path = self.session.path or (self.session.sheet and self.session.sheet.path)
        if path and not example_named(path.name):
            self.preferences.remember(path)
            self._show_files()

    def _show_files(self) -> None:
        recent, menu = self.preferences.recent, self.submenus["recent"]
        if self._pages.currentWidget() is self.start:
            self.start.show_files(recent, self.recovery.orphaned())
        for action in menu.actions():
            menu.removeAction(action)
            action.deleteLater()
        for path in recent:
            menu.addAction(literal(str(path))).setData(str(path))
        menu.setEnabled(bool(recent))

    def _show_title(self) -> None:
        name = self.session.path.name if self.session.path else self.session.study.data_name
        self.setWindowTitle(f"{name}[*] – Scorecard")
        self.setWindowModified(self.session.unsaved)
        if not self._autosave.isActive() and not self._leaving:
            self._autosave.start()

    def _show_reading(self, kind: JobKind, progress: Progress) -> None:
        if kind is JobKind.READ:
            self.start.show_status(f"{progress_words(progress)}…")

    def _end_reading(self) -> None:
        reading = self.jobs.is_running(JobKind.READ)
        self.setCursor(Qt.CursorShape.BusyCursor if reading else Qt.CursorShape.ArrowCursor)
        if not reading:
            self.start.show_status("")

    def _prefer(self, name: str, choice: QAction) -> None:
        self.preferences.set(name, choice.data())
        if name == "theme":
            self._apply_theme()
        elif name == "small_counts" and self.workspace is not None:
            self.workspace.results.accuracy.hide_small_counts(bool(choice.data()))

    def _apply_theme(self) -> None:
        apply_theme(cast(QApplication, QApplication.instance()), self.preferences.theme)
