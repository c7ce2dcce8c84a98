"""Works the real window as a user does. The tests, the benchmarks and the screenshots all use it."""

import time
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.chart_view import drawing_jobs


class Driver:
    """Each step returns once the window is idle again, unless it says otherwise."""

    def __init__(self, window):
        self.window, self.session = window, window.session

    @property
    def side(self):
        return self.window.workspace.side

    @property
    def results(self):
        return self.window.workspace.results

    @property
    def build(self):
        return self.session.study.build

    def wait(self, condition, seconds=180):
        # QTest.qWait would hold Python's lock, and starve the jobs' threads.
        deadline = time.monotonic() + seconds
        while True:
            QApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if condition():
                return
            assert time.monotonic() < deadline, f"still busy with {self.window.jobs.running}"
            time.sleep(0.003)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end)

    def idle(self):
        self.wait(lambda: not self.window.jobs.running)

    def drawn(self):
        """Wait until every chart in view has its picture."""
        for _ in range(2):
            self.pause(0.12)
            self.wait(lambda: not drawing_jobs().running)

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton)

    def trigger(self, name):
        assert self.window.steps[name].isEnabled(), name
        self.window.steps[name].trigger()

    def messages(self):
        return [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]

    def dismiss(self):
        """Close the one message on screen, and return its text."""
        (box,) = self.messages()
        text = box.text()
        box.reject()
        return text

    def answer(self, choice):
        (box,) = self.messages()
        self.click(box.button(getattr(QMessageBox.StandardButton, choice)))

    def dialog(self, kind):
        (found,) = [each for each in self.window.findChildren(kind) if each.isVisible()]
        return found

    def open(self, path, *, wait=True):
        """Open a file through the File menu, discarding any unsaved work."""
        with mock.patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")):
            self.trigger("open")
        if [box for box in self.messages() if box.windowTitle() == "Unsaved work"]:
            self.answer("Discard")
        if wait:
            self.idle()

    def choose(self, method, norm=None):
        options = self.side.options
        options.method.setCurrentIndex(options.method.findData(method))
        if norm is not None:
            self.click(options.norms[norm])

    def press_build(self, *, wait=True):
        self.click(self.side.build_button)
        if wait:
            self.idle()

    def show(self, tab):
        self.results.tabs.setCurrentWidget(getattr(self.results, tab))
        return getattr(self.results, tab)

    def save(self, action, path):
        """Run an action that asks where to save."""
        with mock.patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
            self.trigger(action)
        self.wait(lambda: not drawing_jobs().is_running(JobKind.SAVE))
        return Path(path)

    def picture(self, path, widget=None):
        self.drawn()
        assert (widget or self.window).grab().save(str(path))
