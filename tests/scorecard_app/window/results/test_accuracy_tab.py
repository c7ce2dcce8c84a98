"""The Accuracy tab and the validation's options."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from scorecard_app.cards.risks import Rule
from scorecard_app.evaluation.evidence import with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.reports.accuracy.card_tables import group_table, points_table
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.sentences import verdict
from scorecard_app.reports.accuracy.tables import threshold_table
from scorecard_app.reports.journal.cohort import baseline_table
from scorecard_app.window.results.accuracy_tab import AccuracyTab
from scorecard_app.window.setup.validation_dialog import ValidationDialog
from scorecard_app.window.widgets.chart_view import ChartView
from scorecard_app.window.widgets.table_view import TableView
from tests.sample_validations import full_study


@pytest.fixture
def tab(qtbot):
    tab = AccuracyTab()
    qtbot.addWidget(tab)
    tab.resize(1000, 640)
    tab.show_validation(*full_study()[:2])
    return tab


def shown(tab, kind):
    return [each for each in tab.findChildren(kind) if each.isVisibleTo(tab)]


def titles(tab):
    return [view.table.title for view in shown(tab, TableView)]


def test_it_opens_with_one_verdict_and_a_picture_and_keeps_the_tables_behind(tab, qtbot):
    tab.show()
    first, *others = verdict(*full_study()[:2])
    assert shown(tab, QLabel)[0].text() == first
    assert (len(shown(tab, ChartView)), titles(tab)) == (2, [])
    tab.show_page("Tables")
    qtbot.waitUntil(lambda: len(titles(tab)) >= 3)
    assert set(others) <= {label.text() for label in shown(tab, QLabel)}
    assert shown(tab, TableView)[0].table.header[1:3] == tuple(model.name for model in full_study()[1].models[:2])


def test_a_message_replaces_the_results(tab):
    tab.show_message("<b>Stopped</b>")
    assert [label.text() for label in shown(tab, QLabel)] == ["<b>Stopped</b>"]


def test_the_other_pages(tab, qtbot):
    tab.show_page("Figures")
    assert len(tab.pages.page.findChildren(ChartView)) == 4
    tab.show()
    card, validation, _ = full_study()
    expected = {"Patients": baseline_table, "Items": points_table, "Groups": group_table}
    for page, table in expected.items():
        tab.show_page(page)
        qtbot.waitUntil(lambda: bool(titles(tab)))
        assert shown(tab, TableView)[0].table == table(card, validation)
    tab.show_page("Subgroups")
    qtbot.waitUntil(lambda: bool(titles(tab)))
    assert shown(tab, ChartView)[0].chart.title == forest_chart(validation).title


def test_a_click_on_a_row_chooses_its_rule_and_the_mark_follows(tab, qtbot):
    card, validation, _ = full_study()
    tab.rule_chosen.connect(lambda rule: tab.show_validation(*with_rule(card, validation, rule)))
    tab.show_page("Threshold")
    tab.show()
    view = tab.threshold.table
    assert view.table.marked != 1
    qtbot.mouseClick(
        view.grid.viewport(), Qt.MouseButton.LeftButton, pos=view.grid.visualItemRect(view.grid.item(1, 0)).center()
    )
    assert view.table.marked == 1
    assert tab.threshold.kind.currentData() == "risk"


def test_asking_for_a_sensitivity_and_stating_a_prevalence(tab, qtbot):
    tab.show_page("Threshold")
    page = tab.threshold
    page.kind.setCurrentIndex(page.kind.findData("sensitivity"))
    with qtbot.waitSignal(tab.rule_chosen) as chosen:
        page.use_rule.click()
    assert chosen.args == [Rule("sensitivity", 0.95)]
    for ticked, expected in ((True, 0.025), (False, None)):
        page.case_control.setChecked(ticked)
        page.prevalence.setValue(2.5)
        with qtbot.waitSignal(tab.prevalence_chosen) as stated:
            page.use_prevalence.click()
        assert stated.args == [expected]


def test_a_new_external_test_comes_to_the_front_and_cannot_set_the_threshold(tab, qtbot):
    card, validation, external = full_study()
    tab.show_page("Threshold")
    tab.show_validation(card, validation, [external])
    assert tab.sources.currentText() == "Tested unchanged on north.xlsx"
    assert f"of the {external.cohort.events} events" in tab.threshold.result.text()
    with qtbot.assertNotEmitted(tab.rule_chosen):
        tab.threshold.table.row_clicked.emit(0)


@pytest.mark.parametrize(
    "plan",
    [
        Plan(),
        Plan(folds=5, repeats=1, subgroup_column="Sex", time_budget=90),
        Plan(scheme="bootstrap", repeats=500, score_column="None"),
        Plan(scheme="groups", group_column="Site"),
        Plan(subgroup_column=("Sex", "Site"), score_column=("Site", "None")),
    ],
)
def test_the_dialog_gives_back_its_plan(qtbot, plan):
    dialog = ValidationDialog(None, plan, *[{"Sex": "Sex", "Hospital": "Site", "None": "None"}] * 2)
    qtbot.addWidget(dialog)
    assert dialog.decision() == plan


def test_the_dialog_asks_for_the_site_column(qtbot):
    dialog = ValidationDialog(None, Plan(scheme="groups", group_column="Gone"), {"Site": "Site"}, {})
    qtbot.addWidget(dialog)
    dialog.accept()
    assert not dialog.result()
    assert "choose the column" in dialog.problem.text()


def test_small_counts_can_be_hidden_on_screen_as_in_the_report(tab):
    card, validation = full_study()[:2]
    plain, hidden = (threshold_table(card, validation, suppress_small=each).rows for each in (False, True))
    tab.show_page("Threshold")
    assert tab.threshold.table.table.rows == plain != hidden
    tab.hide_small_counts(True)
    assert tab.threshold.table.table.rows == hidden
