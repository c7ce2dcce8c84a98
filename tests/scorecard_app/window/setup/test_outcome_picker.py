import numpy as np
import pytest

from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.reading import read_sheet
from scorecard_app.window.setup.outcome_picker import OutcomePicker
from tests.sample_sheets import patients, rows_of, write_text

TABLE = patients(60)


@pytest.fixture
def show(qtbot, tmp_path):
    picker = OutcomePicker()
    qtbot.addWidget(picker)

    def show(reading=None, outcome=None, **columns):
        cycled = {name: np.resize(np.array(values, dtype=object), 60) for name, values in columns.items()}
        picker.show_sheet(read_sheet(write_text(tmp_path / "a.csv", rows_of(TABLE.assign(**cycled))), reading), outcome)
        return picker

    return show


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def test_a_likely_outcome_is_proposed_and_followed_through_a_renaming(show):
    picker = show(Ventilated=["No", "Yes"])
    assert picker.outcome.describe() == "Died is Yes"
    assert picker.status.text().startswith(f"{(TABLE['Died'] == 'Yes').sum()} of 60 patients")
    assert picker.minimumSizeHint().width() <= 280
    choose(picker.column, "Smoker")
    assert show(Reading(names={"Smoker": "Smokes"}), picker.outcome).outcome.describe() == "Smokes is Yes"


def test_an_ambiguous_event_is_never_guessed(show, qtbot):
    picker = show(Died=[1, 2, 2])
    assert (picker.outcome, picker.event_value.currentIndex()) == (None, -1)
    for value, events in (("1", 20), ("2", 40)):
        with qtbot.waitSignal(picker.changed, timeout=0):
            choose(picker.event_value, value)
        assert picker.status.text().startswith(f"{events} of 60")


def test_blank_means_no_only_once_confirmed(show):
    picker = show(Died=["Yes", None, None])
    assert picker.outcome is None
    picker.blank_is_no.click()
    assert (picker.outcome.blank_is_no, picker.blank_is_no.isHidden()) == (True, True)


def test_one_value_is_refused_with_the_reason(show):
    picker = show(Died=["No"])
    choose(picker.column, "Died")
    assert picker.outcome is None
    assert "only one value" in picker.status.text()


def test_a_third_value_is_decided_in_the_dialog(show):
    picker = show(Died=["Yes", "No", "Moved"])
    assert picker.outcome is None
    picker.define.click()
    picker.dialog.accept()
    assert picker.outcome is None
    picker.dialog.meanings["Moved"].setCurrentText("Leave these patients out")
    picker.dialog.accept()
    assert picker.status.text() == "20 of 40 patients (50.0%); 20 left out"


def test_a_threshold_within_a_time_span(show):
    picker = show(Days=[10, 40, 50])
    choose(picker.column, "Lactate")
    picker.define.click()
    dialog = picker.dialog
    dialog.threshold.setText("2")
    dialog.comparison.setCurrentText("is over")
    dialog.timed.setChecked(True)
    dialog.follow_up.setCurrentText("Days")
    dialog.within.setText("30")
    dialog.time_unit.setText("days")
    dialog.accept()
    assert picker.outcome.describe() == "Lactate is over 2 within 30 days"
    assert picker.event_value.currentText() == "over 2"
    before = picker.outcome
    picker.define.click()
    picker.dialog.accept()
    assert picker.outcome == before
