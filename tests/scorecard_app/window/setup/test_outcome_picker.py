import numpy as np
import pytest

from scorecard_app.sheets.decisions import ColumnReading, Reading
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
    picker.answer.click()
    assert (picker.outcome.blank_is_no, picker.answer.isHidden()) == (True, True)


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
    picker.dialog.events.meanings["Moved"].setCurrentText("Leave these patients out")
    picker.dialog.accept()
    assert picker.status.text() == "20 of 40 patients (50.0%); 20 left out"


def test_a_threshold_is_kept_through_the_dialog(show):
    picker = show()
    choose(picker.column, "Lactate")
    picker.define.click()
    picker.dialog.events.threshold.setText("2")
    picker.dialog.events.comparison.setCurrentText("is over")
    picker.dialog.accept()
    assert (picker.outcome.describe(), picker.event_value.currentText()) == ("Lactate is over 2", "over 2")
    assert unchanged_by_the_dialog(picker)


def unchanged_by_the_dialog(picker):
    before = picker.outcome
    picker.define.click()
    picker.dialog.accept()
    return not picker.dialog.isVisible() and picker.outcome == before


@pytest.mark.parametrize(
    ("column", "kind"), [("Follow-up (days)", "timed"), ("Length of stay (days)", "binary"), ("Days ill", "binary")]
)
def test_a_follow_up_column_suggests_a_time_to_the_event(show, column, kind):
    picker = show(**{column: range(20, 1820, 30)})
    assert (picker.outcome.kind, picker.kind.currentData()) == (kind, kind)
    choose(picker.kind, "Yes or no")
    assert picker.outcome.describe() == "Died is Yes"


def test_two_dates_with_horizons_and_a_competing_event(show):
    day = np.timedelta64(1, "D")
    began = np.datetime64("2015-01-13") + np.arange(60) * 7 * day
    dates = {"Born": began - 20_000 * day, "Operated": began, "Last follow-up": began + np.arange(20, 1820, 30) * day}
    picker = show(
        Reading(columns={"Last follow-up": ColumnReading(label="Last seen")}),
        Died=["Alive", "Cancer", "Alive", "Other"],
        **{name: each.astype(str) for name, each in dates.items()},
    )
    assert picker.outcome is None
    picker.answer.click()
    dialog = picker.dialog
    choose(dialog.events.meanings["Cancer"], "The event")
    choose(dialog.events.meanings["Other"], "Rules the event out for good (competing)")
    dialog.follow_up.spans[0].setText("2 years")
    dialog.follow_up.spans[1].setText("6 months")
    dialog.accept()
    outcome = picker.outcome
    assert (outcome.start, outcome.follow_up, outcome.competing) == ("Operated", "Last follow-up", ("Other",))
    assert outcome.spans == ("2 years", "6 months")
    assert picker.status.text().startswith("15 events and 15 competing in 60 patients")
    assert unchanged_by_the_dialog(picker)


def test_the_order_of_grades_is_never_taken_unasked(show):
    picker = show(Rankin=[2, 0, 1, 3])
    choose(picker.column, "Rankin")
    assert (picker.outcome, picker.kind.currentData()) == (None, "ordered")
    picker.answer.click()
    choose(picker.event_value, "1 or worse")
    assert (picker.outcome.grades, picker.outcome.describe()) == (("0", "1", "2", "3"), "Rankin is 1 or worse")
    assert unchanged_by_the_dialog(picker)


def test_grades_in_words_are_put_in_order(show):
    picker = show(Went=["Home", "Died", "Care home"])
    choose(picker.column, "Went")
    picker.answer.click()
    picker.dialog.grades.reverse.click()
    picker.dialog.grades.grades.setCurrentRow(1)
    picker.dialog.grades.down.click()
    picker.dialog.accept()
    assert picker.outcome.grades == ("Home", "Care home", "Died")


def test_the_end_of_a_stay_is_not_taken_for_censoring(show):
    picker = show(**{"Length of stay (days)": range(1, 61)})
    picker.define.click()
    choose(picker.dialog.kind, "Time to an event (survival)")
    choose(picker.dialog.follow_up.follow_up, "Length of stay (days)")
    assert picker.dialog.tally.text().startswith("Say what each value means")
    choose(picker.dialog.events.meanings["No"], "Rules the event out for good (competing)")
    assert picker.dialog.decision().competing == ("No",)
