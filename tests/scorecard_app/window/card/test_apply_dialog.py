import pandas as pd
import pytest
from PySide6.QtWidgets import QLabel, QPushButton

from scorecard_app import build_card
from scorecard_app.cards.applying.request import Request
from scorecard_app.sheets.decisions import Filter, Reading
from scorecard_app.window.card.apply_dialog import ApplyDialog
from scorecard_app.window.data.filter_dialog import FilterDialog
from scorecard_app.window.state.jobs import Jobs
from scorecard_app.workers import Workers
from tests.sample_cards import ward_card, ward_patients


@pytest.fixture(scope="module")
def jobs():
    jobs = Jobs(Workers(1))
    yield jobs
    jobs.close()


@pytest.fixture
def settle(qtbot, jobs):
    def wait():
        qtbot.waitUntil(lambda: not jobs.running, timeout=60_000)
        # New labels are shown on the event loop's next turn.
        qtbot.wait(1)

    return wait


@pytest.fixture
def opened(qtbot, jobs, settle):
    def dialog_for(path, card=None, **options):
        dialog = ApplyDialog(Request(card or ward_card(), path), jobs, **options)
        qtbot.addWidget(dialog)
        dialog.show()
        settle()
        return dialog

    return dialog_for


def pick(box, text):
    assert box.findText(text) >= 0
    box.activated.emit(box.findText(text))


def press(dialog, text):
    next(each for each in dialog.findChildren(QPushButton) if each.text() == text and not each.isHidden()).click()


def shown(dialog):
    return " ".join(label.text() for label in dialog.findChildren(QLabel) if not label.isHidden())


def test_mapping_testing_recalibrating_and_saving(opened, settle, qtbot, tmp_path):
    table = ward_patients(seed=3)
    table.rename(columns={"Age": "Alter"}).to_csv(tmp_path / "new.csv", index=False)
    dialog = opened(tmp_path / "new.csv")
    assert "lacks “Age”" in shown(dialog)
    assert not dialog.save.isEnabled()
    pick(dialog.matches["Age"].column, "Alter")
    settle()
    assert "600 patients scored" in shown(dialog)
    assert "AUC" in shown(dialog)
    dialog.recalibrate.click()
    with qtbot.waitSignal(dialog.card_tested) as signal:
        dialog.keep.click()
    card, validation = signal.args
    assert (card.recalibrated_on, card.external[0].auc) == ("new.csv", validation.auc.value)
    dialog.save_as(tmp_path / "scored.csv")
    settle()
    assert pd.read_csv(tmp_path / "scored.csv")["Risk"].tolist() == pytest.approx(card.risk(table))
    dialog.outcome.column.activated.emit(0)
    settle()
    assert (dialog.save.isEnabled(), dialog.keep.isEnabled()) == (True, False)


def test_data_files_are_protected_and_a_changed_one_is_not_scored(opened, settle, tmp_path):
    for name in ("new.csv", "study.csv"):
        ward_patients(30).to_csv(tmp_path / name, index=False)
    dialog = opened(tmp_path / "new.csv", protect=[tmp_path / "study.csv"])
    for name in ("new.csv", "study.csv"):
        dialog.save_as(tmp_path / name)
        settle()
        assert f"{name} is your data file" in dialog.message.text()
    ward_patients(31).to_csv(tmp_path / "new.csv", index=False)
    dialog.save_as(tmp_path / "scored.csv")
    settle()
    assert "has changed" in dialog.message.text()
    assert not (tmp_path / "scored.csv").exists()


def test_a_question_about_the_sheet_is_answered_in_the_dialog(opened, settle, tmp_path):
    (tmp_path / "new.csv").write_text("Age;Lactate;Temperature;Smoker;Systolic;Diastolic\n70;2,500;37;No;120;80\n")
    dialog = opened(tmp_path / "new.csv")
    assert not dialog.save.isEnabled()
    next(each for each in dialog.findChildren(QPushButton) if each.text() == "Decimal comma").click()
    settle()
    assert "1 patient scored" in shown(dialog)


def test_a_file_that_cannot_be_read_says_why(opened, tmp_path):
    dialog = opened(tmp_path / "absent.csv")
    assert "was not found" in dialog.message.text()
    assert not dialog.save.isEnabled()


def test_units_codes_and_patients_are_matched_in_the_dialog(opened, settle, tmp_path):
    table = ward_patients(80, seed=3)
    codes = table["Smoker"].map({"No": 1, "Former": 2, "Yes": 3})
    table.assign(Temperature=table["Temperature"] * 1.8 + 32, Smoker=codes, Age=table["Age"] * 4).to_csv(
        tmp_path / "new.csv", index=False
    )
    dialog = opened(tmp_path / "new.csv")
    assert not dialog.save.isEnabled()
    assert [name for name, match in dialog.matches.items() if match.details.isVisible()] == [
        "Age",
        "Temperature",
        "Smoker",
    ]
    press(dialog, "They are in °F")
    settle()
    factor = dialog.matches["Age"].fields["factor"]
    factor.insert("0,25")
    factor.editingFinished.emit()
    settle()
    for code, meaning in (("1", "No"), ("2", "Former"), ("3", "Yes")):
        pick(dialog.matches["Smoker"].fields[code], meaning)
        settle()
    dialog.patients.click()
    settle()
    choosing = dialog.findChild(FilterDialog)
    choosing.conditions[0].column.setCurrentText("Systolic")
    choosing.conditions[0].number.setText("100")
    choosing.accept()
    settle()
    dialog.save_as(tmp_path / "scored.csv")
    settle()
    expected = pd.Series(ward_card().total(table)).where(table["Systolic"] >= 100)
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "scored.csv")["Total points"], expected, check_names=False)


def test_a_studys_own_patients_are_left_out_and_the_cohort_is_named(jobs, settle, qtbot, tmp_path):
    table = ward_patients(900)
    table.to_csv(path := tmp_path / "all.csv", index=False)
    own, reading = table["Smoker"] == "No", Reading(filters=(Filter(column="Smoker", values=("No",)),))
    request = Request(build_card(table[own], "Died"), path, training=path, training_reading=reading)
    qtbot.addWidget(dialog := ApplyDialog(request, jobs, others=[ward_card()]))
    settle()
    dialog.cohort_name.setText("Smokers")
    dialog.cohort_name.editingFinished.emit()
    settle()
    dialog.compare.menu().actions()[0].trigger()
    settle()
    test = dialog.preview.test.validation
    assert (test.source, test.overlap, test.cohort.n_rows) == ("Smokers", own.sum(), (~own).sum())
    assert test.models[1].name == ward_card().title
