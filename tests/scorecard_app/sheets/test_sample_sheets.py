"""The public sample sheets and clinical tables."""

import pandas as pd
import pytest

from scorecard_app import build_card, read_sheet
from scorecard_app.errors import InputError
from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.sheets.preparing import prepare_cohort

DIED = Outcome(column="Died")


@pytest.fixture(scope="module")
def reference(shared):
    return read_sheet(shared / "sheets/same/clean.xlsx").table


@pytest.fixture
def special(shared):
    return lambda name, reading=None: read_sheet(next((shared / "sheets/special").glob(f"{name}.*")), reading)


def test_the_reference_table(reference):
    assert reference.isna().sum().tolist() == [0, 0, 0, 3, 5, 4, 2, 2, 0]
    assert reference.sum(numeric_only=True).tolist() == pytest.approx([8088, 14534, 275, 8693])
    assert reference["NYHA class"].value_counts().to_dict() == {"I": 26, "II": 40, "III": 11, "IV": 6, "None": 35}


def test_every_quirk_gives_the_reference_table_and_card(shared, reference):
    def items(table):
        return [item | {"unit": ""} for item in build_card(table, "Died").to_dict()["items"]]

    paths, expected = sorted((shared / "sheets/same").iterdir()), items(reference)
    assert len(paths) >= 30
    for path in paths:
        sheet = read_sheet(path)
        pd.testing.assert_frame_equal(sheet.table, reference, obj=path.name)
        assert (sheet.questions, items(sheet.table)) == ([], expected), path.name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lab_limits", "“CRP” has 11 cells beyond a laboratory limit"),
        ("duplicate_headers", "repeats the name “Lactate”"),
        ("formulas_not_cached", "“Lactate” has 115 formulas"),
        ("duplicate_ids", "6 patients have several rows"),
        ("decimals_became_dates", "“Lactate” has 19 cells with a date"),
        ("mixed_units", "in mg/dL, beside mg/L"),
    ],
)
def test_what_is_reported(special, name, words):
    assert words in " ".join(special(name).notes)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("html_table", "web page"),
        ("password", "password"),
        ("truncated", "damaged or incomplete"),
        ("outcome_three_values", "holds “Transferred”"),
        ("outcome_one_value", "only one value"),
        ("outcome_yes_or_blank", "empty cell mean no"),
        ("outcome_coded_1_2", "Which is the event"),
    ],
)
def test_what_is_refused_or_asked(special, name, words):
    with pytest.raises(InputError, match=words):
        prepare_cohort(special(name).table, DIED)


def test_answers_give_the_reference(special, reference):
    reading = Reading()
    for question in special("missing_codes").questions:
        reading = reading.changed(question.column, question.answers[0].changes)
    assert special("missing_codes", reading).table.equals(reference)
    assert special("mixed_units").table.equals(reference)
    assert special("outcome_yes_or_blank", Reading().changed("Died", {"blank_is_no": True})).table.equals(reference)


def test_the_guards_on_the_special_sheets(special):
    left_out = prepare_cohort(special("outcome_leak").table, DIED).left_out
    assert Reason.LEAK_BY_MISSING.value in left_out["Date of death"]
    assert left_out["Discharged to"] == Reason.LEAK_BY_VALUES.value
    assert "Unreliable" in prepare_cohort(special("few_events").table, DIED).cautions[0]
    assert len(prepare_cohort(special("duplicate_ids").table, DIED)) == 120
    assert prepare_cohort(special("lab_limits").table, DIED).predictor("CRP").limits == (5, 200)
    assert special("markup_labels").names[1:4] == ["=1+1", "<b>x</b>", "$x^2$"]


def test_honest_clinical_columns_pass_the_guards_unchanged(shared):
    for path in sorted((shared / "data/clinical").glob("*.csv")):
        cohort = prepare_cohort(pd.read_csv(path), Outcome(column="outcome"))
        assert cohort.left_out == {}, path.name
        if path.name in ("early_diabetes.csv", "indian_liver.csv"):
            # These have rows that are copies, in the age and in every symptom or laboratory value.
            copies = pd.read_csv(path).drop(columns="outcome").duplicated().sum()
            assert 0.9 * copies < len(cohort) - len(set(cohort.patient_ids)) <= copies
        else:
            assert cohort.patient_ids is None, path.name
            rare = path.name in ("heart_cleveland.csv", "thoracic_surgery.csv")
            assert ["held by fewer than 5" in note for note in cohort.notes] == [True] * rare, path.name
