"""The window by keyboard and wheel, to a screen reader, and on a small screen."""

import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QAccessible, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QScrollArea

from scorecard_app.bundled import EXAMPLE
from scorecard_app.window.widgets.basics import breakable

TABS = ("data", "scorecard", "accuracy", "diagnostics", "compare")


@pytest.fixture
def built(user):
    if user.window.workspace is None or user.build is None:
        user.open(EXAMPLE)
        user.press_build()
    user.window.resize(1366, 728)
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    return user


def tab_stops(first):
    first.setFocus()
    stops = [first]
    for _ in range(150):
        QTest.keyClick(stops[-1], Qt.Key.Key_Tab)
        if QApplication.focusWidget() is first:
            return stops
        stops.append(QApplication.focusWidget())
    pytest.fail("The Tab key never comes back")


def test_tab_goes_through_the_options_then_the_card_then_its_buttons(built):
    tab = built.show("scorecard")
    expected = [
        built.side.build_button,
        built.results.tabs.tabBar(),
        *(picker.field for picker in tab.view.pickers.values() if picker.field.isVisible()),
        tab.view.clear_button,
        tab.buttons["print"],
    ]
    assert [stop for stop in tab_stops(built.side.outcome.column) if stop in expected] == expected


@pytest.mark.parametrize("tab", TABS)
def test_every_tab_stop_has_a_name(built, tab):
    built.show(tab)
    built.pause(0.05)
    for stop in tab_stops(built.side.outcome.column):
        assert stop.accessibleName() or QAccessible.queryAccessibleInterface(stop).text(QAccessible.Text.Name), stop


def test_the_wheel_changes_no_setting(built):
    study, options = built.session.study, built.side.options
    for box in (options.method, options.levels, options.max_items, built.side.outcome.column):
        keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(box, QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), *keys, False))
    assert built.session.study == study


def test_no_box_takes_a_dropped_file_for_text(built):
    built.show("scorecard")
    assert not [box for box in built.window.findChildren(QLineEdit) if box.isVisible() and box.acceptDrops()]


def test_a_screen_of_960_by_540_holds_the_window_and_leaves_the_bands_readable(built):
    for tab in TABS:
        built.show(tab)
    view = built.show("scorecard").view
    built.window.resize(944, 500)
    built.pause(0.1)
    assert built.window.size() == QSize(944, 500)
    assert min(band.width() for picker in view.pickers.values() for band in picker.buttons) > 70
    assert view.risk_table.isVisible()
    assert not any(page.horizontalScrollBar().isVisible() for page in view.findChildren(QScrollArea))


@pytest.mark.parametrize("action", ["edit", "print", "help"])
def test_dialogs_fit_the_screen(built, action):
    built.trigger(action)
    dialog = built.dialog(QDialog)
    assert dialog.size().boundedTo(dialog.screen().availableSize()) == dialog.size()


def test_only_overlong_words_get_places_to_wrap():
    name = "systolic_blood_pressure_at_first_contact"
    assert breakable("heart_rate at rest") == "heart_rate at rest"
    assert breakable(name).split("\N{ZERO WIDTH SPACE}")[:2] == ["systolic_", "blood_"]
    assert breakable(name).replace("\N{ZERO WIDTH SPACE}", "") == name
