"""The Data tab's dialogs for computed columns and for patients with several rows."""

import pytest
from PySide6.QtCore import Qt

from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.settings import Settings
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.reading import read_sheet
from scorecard_app.window.data.data_tab import DataTab

TEXT = "MRN,Weight,Height,Cough,Fever,Site,Died\n" + "".join(
    f"{at // 2},{60 + at % 31},{160 + at % 23},{at % 2},{at % 3 > 0:d},{'ABC'[at % 3]},{at // 2 % 2}\n"
    for at in range(60)
)


@pytest.fixture
def tab(qtbot, tmp_path):
    (path := tmp_path / "a.csv").write_text(TEXT)
    qtbot.addWidget(tab := DataTab())

    def show(reading):
        tab.shown = read_sheet(path, reading)
        tab.show_sheet(tab.shown, reading, Settings(), cohort_for(tab.shown, Outcome(column="Died"), Settings()))

    tab.reading_changed.connect(show)
    show(Reading())
    return tab


def compute(tab, function):
    tab.compute_button.click()
    tab.dialog.function.setCurrentIndex(tab.dialog.function.findData(function))
    return tab.dialog


def test_columns_are_added_and_removed(tab):
    dialog = compute(tab, "bmi")
    assert "Known in 60 of 60 rows" in dialog.preview.text()
    dialog.accept()
    dialog = compute(tab, "count")
    for place in (0, 1):
        dialog.ticks.item(place).setCheckState(Qt.CheckState.Checked)
    dialog.name.setText("bmi")
    dialog.accept()
    assert "already" in dialog.problem.text()
    dialog.name.setText("Signs")
    dialog.accept()
    dialog = compute(tab, "group")
    dialog.sources[0].setCurrentIndex(dialog.sources[0].findData("Site"))
    for place in (0, 1):
        dialog.groups.item(place, 1).setText("Near")
    dialog.accept()
    assert tab.shown.table.iloc[1, -3:].tolist() == [pytest.approx(61 / 1.61**2), 2, "Near"]
    compute(tab, "years").removers["Signs"].click()
    tab.dialog.accept()
    assert tab.shown.names[-3:] == ["Died", "BMI", "Site group"]


def test_the_rule_for_rows_is_shown_and_chosen(tab, qtbot):
    assert "60 rows of 30 patients" in tab.summary.text()
    tab.patients_action.trigger()
    assert "(MRN)" in tab.dialog.column.currentText()
    tab.dialog.rules["last"].click()
    with qtbot.waitSignal(tab.patients_changed) as chosen:
        tab.dialog.accept()
    assert chosen.args == [(None, "last")]
