"""Which columns become predictors, and what is said of doubtful values."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app.errors import InputError
from scorecard_app.sheets.cohorts.reasons import Reason
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Reading
from scorecard_app.sheets.preparing import cohort_of, prepare_cohort
from scorecard_app.sheets.reading import read_sheet
from tests.sample_sheets import patients, rows_of, write_text

DIED, ROWS = Outcome(column="Died"), 300
TABLE = patients(ROWS)
EVENTS = (TABLE["Died"] == "Yes").to_numpy()
RANDOM = np.random.default_rng(1)
NOISE, CHANCE = RANDOM.normal(size=ROWS), RANDOM.random(ROWS)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x", RANDOM.permutation(ROWS) + 1, Reason.IDENTIFIER),
        ("x", RANDOM.integers(10**9, 9 * 10**9, ROWS), Reason.IDENTIFIER),
        ("HospitalNo", RANDOM.integers(100, 90_000, ROWS), Reason.IDENTIFIER),
        ("x", [f"AB{at * 7}" for at in range(ROWS)], Reason.IDENTIFIER),
        ("Surname", RANDOM.choice(["Alpha", "Beta", "Gamma"], ROWS), Reason.PERSONAL),
        ("x", pd.date_range("2024-01-01", periods=ROWS), Reason.DATES),
        ("x", [f"{at % 28 + 1}/03/2024" for at in range(ROWS)], Reason.DATES),
        ("x", RANDOM.integers(45_000, 45_400, ROWS), Reason.DATES),
        ("Birth date", RANDOM.integers(9_000, 30_000, ROWS), Reason.DATES),
        ("x", [f"felt unwell for {at % 40} days and then came in" for at in range(ROWS)], Reason.FREE_TEXT),
        ("Comments", np.where(CHANCE < 0.05, "rang the family", "seen"), Reason.FREE_TEXT),
        ("BP", [f"{100 + at % 70}/{60 + at % 31}" for at in range(ROWS)], Reason.PAIRS),
        ("x", [f"code {'abcdefgh'[at % 8]}{at % 9}" for at in range(ROWS)], Reason.TOO_MANY),
        ("x", 7, Reason.CONSTANT),
        ("x", None, Reason.EMPTY),
        ("Risk", CHANCE, Reason.SCORED),
        ("Total points (2)", RANDOM.integers(9, size=ROWS), Reason.SCORED),
        ("Length of stay (days)", RANDOM.integers(30, size=ROWS), Reason.LATER),
        ("followUpMonths", RANDOM.integers(30, size=ROWS), Reason.LATER),
        ("time", RANDOM.integers(200, size=ROWS), Reason.LATER),
        ("x", np.where(EVENTS, NOISE, np.nan), Reason.LEAK_BY_MISSING),
        ("x", np.where(EVENTS, np.nan, NOISE), Reason.LEAK_BY_MISSING),
        ("x", np.where(EVENTS & (CHANCE < 0.6), RANDOM.choice(["heart", "lung"], ROWS), None), Reason.LEAK_BY_MISSING),
        ("x", np.where(EVENTS, 3, RANDOM.choice([1, 2, 4, 5], ROWS)), Reason.LEAK_BY_VALUES),
        ("x", EVENTS ^ (np.arange(ROWS) % 100 == 0), Reason.LEAK_BY_VALUES),
        ("x", 10 * EVENTS + NOISE, Reason.LEAK_BY_VALUES),
        ("x", NOISE - 10 * EVENTS, Reason.LEAK_BY_VALUES),
        ("Died in theatre", EVENTS & (CHANCE < 0.5), Reason.LEAK_BY_VALUES),
        ("x", NOISE, None),
        ("x", 2.5 * EVENTS + NOISE, None),
        ("x", EVENTS ^ (CHANCE < 0.1), None),
        ("x", np.where(CHANCE < 0.2 + 0.5 * EVENTS, NOISE, np.nan), None),
        ("x", np.where(CHANCE < 0.3, "Yes", None), None),
        ("x", np.where(CHANCE < 0.3, 1, np.nan), None),
        ("Platelets", RANDOM.choice(np.arange(150_000, 450_000), ROWS, replace=False), None),
        ("PT", RANDOM.integers(10, 50, ROWS), None),
        ("ID consult", CHANCE < 0.3, None),
        ("5-FU dose", RANDOM.integers(300, 900, ROWS), None),
        ("Days in hospital before surgery", RANDOM.integers(9, size=ROWS), None),
        ("Time to treatment", RANDOM.integers(90, size=ROWS), None),
    ],
)
def test_guards(name, values, reason):
    assert prepare_cohort(TABLE.assign(**{name: values}), DIED).left_out.get(name) == (reason and reason.value)


def test_a_leak_can_be_put_back_and_the_card_then_says_so(caplog):
    table = TABLE.assign(x=10 * EVENTS + NOISE)
    assert [note.column for note in prepare_cohort(table, DIED).questions] == ["x"]
    assert "“x” is left out" in caplog.text
    cohort = prepare_cohort(table, DIED, include=["x"])
    assert cohort.predictor("x")
    assert "give the outcome away" in cohort.cautions[0]
    with pytest.raises(InputError, match=r"No column is left.*separates the two groups.*put it back"):
        prepare_cohort(table[["x", "Died"]], DIED)


def test_a_tiny_table_may_separate_by_luck():
    table = pd.DataFrame({"x": [1.5, 2, 3, 4, 5, 6], "Died": [0, 0, 0, 1, 1, 1]})
    assert not prepare_cohort(table, DIED).left_out


@pytest.mark.parametrize(
    ("table", "choices", "words"),
    [
        (TABLE, {"exclude": ["Lactat"]}, "Did you mean “Lactate”"),
        (TABLE, {"include": ["Height"]}, "no column “Height”"),
        (TABLE, {"include": ["Died"]}, "defines the outcome"),
        (TABLE, {"include": ["Patient ID"]}, "cannot be a predictor"),
        (TABLE.assign(Risk=CHANCE), {"include": ["Risk"]}, "added by applying a card"),
        (TABLE.drop(columns="Died"), {}, "no column “Died”"),
        (TABLE.rename(columns={"Age": "Sex"}), {}, "several columns named “Sex”"),
        (TABLE[:0], {}, "no patients"),
        (TABLE.to_numpy(), {}, "must be a pandas DataFrame"),
    ],
)
def test_bad_choices_are_refused(table, choices, words):
    with pytest.raises(InputError, match=words):
        prepare_cohort(table, DIED, **choices)


def described(cohort, order=slice(None)):
    return {
        each.name: (each.categories, each.reading, each.unit, np.nan_to_num(each.values[order], nan=-1).tolist())
        for each in cohort.predictors
    }


def test_order_and_storage_do_not_matter():
    table = TABLE.assign(Grade=np.where(CHANCE < 0.1, None, TABLE["Grade"]), Side=["left", "LEFT", "Right"] * 100)
    expected, order = prepare_cohort(table, DIED), RANDOM.permutation(ROWS)
    assert described(prepare_cohort(table.iloc[order, ::-1], DIED)) == described(expected, order)
    kinds = {"Age": "Int16", "Lactate": "float32", "Sex": "category", "Grade": "string", "Smoker": object}
    for other in (table.astype(kinds), table.astype(object), table.convert_dtypes(), table.astype(str)):
        assert described(prepare_cohort(other.set_axis([0] * ROWS), DIED)) == described(expected)
    numbered = prepare_cohort(table.set_axis(range(8), axis=1), Outcome(column="6"))
    assert numbered.events.tolist() == expected.events.tolist()


def test_the_table_carries_its_reading(tmp_path):
    table = TABLE.astype({"Age": int}).assign(
        CRP=np.where(CHANCE < 0.1, "<5", [f"{6 + at % 90} mg/L" for at in range(ROWS)]),
        Site=RANDOM.choice([1, 2, 3, 9], ROWS),
        Stroke=RANDOM.choice(["x", "", "unknown"], ROWS),
        Count=RANDOM.choice(["1,200", "2,300", "950"], ROWS),
    )
    reading = Reading(columns={"Site": ColumnReading(merged={"3": "2"}, missing=("9",))}, names={"Site": "Centre"})
    sheet = read_sheet(write_text(tmp_path / "a.csv", rows_of(table.drop(columns="Lactate")), ";"), reading)
    cohort = prepare_cohort(sheet.table.copy().drop(columns="Sex"), DIED)
    assert described(cohort) == described(cohort_of(sheet.columns, DIED, exclude=["Sex"]))
    assert (cohort.predictor("CRP").unit, cohort.predictor("CRP").limits) == ("mg/L", (5, np.inf))
    assert cohort.predictor("Centre").categories == ("1", "2")
    assert cohort.predictor("Centre").reading == ColumnReading(header="Site", merged={"3": "2"}, missing=("9",))
    assert "decimal" in cohort.left_out["Count"]
    with pytest.raises(InputError, match="decimal"):
        prepare_cohort(sheet.table, DIED, include=["Count"])


@pytest.mark.parametrize("name", ["Patient ID", "Hospital number", "MRN", "Name"])
def test_one_patients_rows_share_a_number(name):
    labels = [f"{'abcdefghij'[at // 20]}{'abcdefghijklmnopqrst'[at % 20]} x" for at in np.arange(ROWS) * 2 // 3]
    table = TABLE.drop(columns="Patient ID").assign(**{name: labels, "Visit ID": range(ROWS)})
    table = table.drop(columns="Visit ID") if name == "Name" else table
    cohort = prepare_cohort(table, DIED, exclude=[name])
    assert pd.factorize(cohort.patient_ids)[0].tolist() == pd.factorize(np.array(labels))[0].tolist()
    assert labels[0] not in repr((cohort.notes, cohort.left_out, cohort.cautions))


MEASURED = [str(60 + at * 7 % 90) for at in range(60)]


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("X", [*MEASURED, "999"], "1 cell with 999, which is likely a missing code"),
        ("X", [*MEASURED, "-99", "-99"], "2 cells with -99"),
        ("X", [*MEASURED, "-1", "-1"], "2 cells with -1"),
        ("X", [*map(str, range(50, 2000, 37)), "999", "999", "999"], "3 cells with 999"),
        ("X", ["0", "1"] * 9 + ["9"], "1 cell with 9"),
        ("X", ["1", "2"] * 9 + ["8", "9", "9"], "3 cells with 8 and 9"),
        ("X", ["Yes", "No"] * 9 + ["9"], "1 cell with 9"),
        ("Systolic BP", [*MEASURED, "0"], "1 cell with 0, which may be a missing code"),
        ("X", [*MEASURED, "1200"], "perhaps impossible"),
        ("X", [f"{36 + at / 10}" for at in range(40)] + ["3.7"], "perhaps impossible"),
        ("Patient age", [*map(str, range(20, 100)), "50", "123"], "perhaps impossible"),
        ("X", [f"{0.6 + at / 20:.2f}" for at in range(30)] + MEASURED, "mix two units"),
        ("X", [*map(str, range(40, 97)), "99", "99"], None),
        ("X", [*map(str, range(10))], None),
        ("X", ["-1", "0", "1", "2"], None),
        ("X", [f"{at / 2}" for at in range(-18, 19)], None),
        ("Cigarettes", [*MEASURED, *["0"] * 20], None),
        ("X", [f"{value:.1f}" for value in np.exp(2 + 1.2 * NOISE)], None),
    ],
)
def test_doubtful_values_are_reported_and_left_in_the_table(read_cells, name, cells, words):
    sheet = read_cells(*cells, times=1, name=name)
    questions = [note.text for note in sheet.questions if note.column == name]
    assert len(questions) == (words is not None)
    assert all(words in text for text in questions)
    assert sheet.table[name].notna().all()


def test_a_likely_code_is_not_known_to_the_card_until_the_user_calls_it_real(tmp_path):
    path = write_text(tmp_path / "a.csv", rows_of(TABLE.assign(Age=np.where(CHANCE < 0.05, 999, TABLE["Age"]))))
    age = prepare_cohort(read_sheet(path).table, DIED).predictor("Age")
    assert (np.nanmax(age.values) < 100, age.reading.missing) == (True, ("999",))
    meant = read_sheet(path, Reading(columns={"Age": ColumnReading(real=("999",))}))
    assert prepare_cohort(meant.table, DIED).predictor("Age").values.max() == 999
