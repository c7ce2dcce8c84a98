"""The real window, for the tests that drive it."""

import sys

import pytest
from PySide6.QtWidgets import QDialog

from benchmarks.window.driver import Driver
from scorecard_app.window.main_window import MainWindow
from scorecard_app.window.widgets.faults import FaultDialog


def shown(folder):
    window = MainWindow(folder)
    window.resize(1366, 728)
    window.show()
    return window


def driving(window, monkeypatch):
    """A test fails if it leaves a message or a fault on screen that it did not look at."""
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _traceback: window.show_error(error))
    driver = Driver(window)
    yield driver
    faults = [each.details.toPlainText() for each in window.findChildren(FaultDialog) if each.isVisible()]
    unread = [box.text() for box in driver.messages()]
    for dialog in window.findChildren(QDialog):
        dialog.reject()
    assert faults + unread == []


@pytest.fixture(scope="module")
def lasting_window(tmp_path_factory):
    """One window serves a whole file of tests, since starting its processes takes seconds."""
    window = shown(tmp_path_factory.mktemp("home"))
    yield window
    window.shut_down()
    window.deleteLater()


@pytest.fixture
def user(lasting_window, monkeypatch):
    yield from driving(lasting_window, monkeypatch)


@pytest.fixture
def newcomer(tmp_path, monkeypatch):
    """A window of the test's own, whose temporary files go to tmp_path / "temp"."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    window = shown(tmp_path / "home")
    yield from driving(window, monkeypatch)
    window.shut_down()
    window.deleteLater()
