"""The Diagnostics tab, driven as a user would."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.norms import compare_norms
from scorecard_app.methods.separating.diagnostics import MAX_MOMENTS
from scorecard_app.window.results.diagnostics_tab import DiagnosticsTab
from scorecard_app.window.widgets.chart_view import ChartView, end_drawing
from scorecard_app.window.widgets.table_view import TableView
from solvers.control import Control, Progress
from tests.sample_patients import built, ward_cohort


@pytest.fixture
def tab(qtbot):
    widget = DiagnosticsTab()
    qtbot.addWidget(widget)
    widget.resize(1000, 640)
    yield widget
    end_drawing()


def diagnostics(**settings):
    return built(**settings)[1].diagnostics(Control())


def titles(tab):
    return [tab.pages.tabText(at) for at in range(tab.pages.count())]


def turn_to(tab, title):
    tab.pages.setCurrentIndex(titles(tab).index(title))


@pytest.mark.parametrize(
    ("method", "pages"),
    [
        ("bedside", ["Curves and bands", "Patients in each band"]),
        ("rounding", ["Weights", "Patients", "Search"]),
        ("plane", ["Patients", "Furthest wrong", "Equation", "Rounding", "Search", "Compare norms"]),
    ],
)
def test_each_method_has_its_pages(tab, method, pages):
    tab.show_diagnostics(diagnostics(method=method))
    assert titles(tab) == pages
    for title in set(pages) - {"Compare norms"}:
        turn_to(tab, title)
        assert tab.page.findChildren(ChartView) or tab.page.findChildren(TableView)


def test_a_click_on_a_misplaced_patient_gives_the_position_in_the_table(tab, qtbot):
    found = diagnostics(method="plane")
    tab.row_numbers = np.arange(700) + 4
    tab.show_diagnostics(found)
    turn_to(tab, "Furthest wrong")
    grid = tab.page.findChild(TableView).grid
    assert grid.item(2, 0).text() == str(found.furthest[2].row + 4)
    with qtbot.waitSignal(tab.row_chosen) as chosen:
        qtbot.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=grid.visualItemRect(grid.item(2, 0)).center())
    assert chosen.args == [found.furthest[2].row]


def test_progress_is_shown_live_and_only_while_the_build_runs(tab, qtbot):
    tab.show_diagnostics(diagnostics(method="milp"))
    tab.show()
    tab.start_live()
    assert titles(tab) == []
    for step in range(1, 2001):
        tab.show_progress(Progress("Proving", step / 100, 8.0, 6.0 * step / 2000, step))
    assert [label.text() for label in tab.figures] == ["8", "6", "25.00%", "2,000", "20.0 s"]
    qtbot.waitUntil(lambda: len(tab.page.findChildren(ChartView)) == 2)
    view = tab.page.findChild(ChartView)
    seconds = view.chart.arguments[0]
    assert (seconds[0], seconds[-1]) == (0.01, 20)
    assert len(seconds) <= MAX_MOMENTS
    assert np.diff(seconds).max() < 1
    qtbot.waitUntil(lambda: view.canvas.picture is not None, timeout=60_000)

    tab.show_message("<b>The build failed</b>")
    tab.show_progress(Progress("Checking", 1, 3.0))
    assert tab.verdict.text() == "<b>The build failed</b>"
    assert tab.verdict.textFormat() == Qt.TextFormat.PlainText
    assert not tab.figures[0].isVisible()


def test_the_reader_stays_on_the_same_page_through_a_rebuild(tab):
    tab.show_diagnostics(diagnostics(method="plane"))
    turn_to(tab, "Search")
    tab.start_live()
    tab.show_diagnostics(diagnostics(method="milp"))
    assert tab.pages.tabText(tab.pages.currentIndex()) == "Search"


def test_norms_are_asked_for_then_shown_and_one_is_chosen(tab, qtbot):
    found = diagnostics(method="plane")
    tab.show_diagnostics(found)
    turn_to(tab, "Compare norms")
    with qtbot.waitSignal(tab.norms_requested):
        tab.page.buttons[0].click()
    tab.show_norms(compare_norms(ward_cohort(150), Settings(method="plane", max_items=2)))
    assert len(tab.page.findChildren(ChartView)) == 2
    with qtbot.waitSignal(tab.card_chosen) as chosen:
        tab.page.buttons[2].click()
    assert chosen.args == [Settings(method="plane", max_items=2, norm="linf")]

    tab.show_diagnostics(found)
    turn_to(tab, "Compare norms")
    assert [each.text() for each in tab.page.buttons] == ["Compare norms"]
