"""What a column's cells are read as."""

import datetime

import numpy as np
import pandas as pd
import pytest

from scorecard_app.commands.answers import option_for
from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.notes import Change
from scorecard_app.sheets.reading import read_sheet
from tests.sample_sheets import write_workbook


def first(sheet, amount):
    return [None if pd.isna(value) else value for value in sheet.table.iloc[:amount, 1]]


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (("2,4", "13", "-0,5"), (2.4, 13, -0.5), ""),
        (("0.900", "1.234"), (0.9, 1.234), ""),
        (("0,900", "1,234"), (0.9, 1.234), ""),
        (("1.234,5", "2.345", "12"), (1234.5, 2345, 12), ""),
        (("1,234.5", "2,345", "1,234,567"), (1234.5, 2345, 1234567), ""),
        (("1 234", "2'345", "3\u202f456,5"), (1234, 2345, 3456.5), ""),
        (("1,23,456", "2,345"), (123456, 2345), ""),
        (("2,4", "3.5"), (2.4, 3.5), ""),
        (("1.2e-3", "5E2", "−.5", "+3", "１２"), (0.0012, 500, -0.5, 3, 12), ""),
        (("067", "070", "102"), (67, 70, 102), ""),
        (("120 mmHg", "95mmHg", "80", "130 mm Hg"), (120, 95, 80, 130), "mmHg"),
        (("45%", "50 %"), (45, 50), "%"),
        (("12 mg/L", "30 mg/l", "4.5 mg/dL"), (12, 30, 45), "mg/L"),
        (("37 °C", "38 °C", "104 F"), (37, 38, 40), "°C"),
        (("6 months", "18 months", "2 years"), (6, 18, 24), "months"),
        (("7.5 H", "2.1 L", "4.4", "5.2*"), (7.5, 2.1, 4.4, 5.2), ""),
        (("<0.01", "0.05", "0.4"), (0.01, 0.05, 0.4), ""),
        (("1.5", "2.5", "n/a", "N.A.", "?", "-", "#DIV/0!", "Not done", " "), (1.5, 2.5, *[None] * 7), ""),
        (("1", ""), (1, 0), ""),
    ],
)
def test_numbers(read_cells, cells, numbers, unit):
    sheet = read_cells(*cells)
    assert first(sheet, len(cells)) == list(numbers)
    assert (sheet.columns[1].unit, sheet.columns[1].doubt) == (unit, "")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (("+", "-", "++", ""), ("+", "-", "++", None)),
        (("+", "−"), ("+", "−")),
        (("None", "I", "NA"), ("None", "I", None)),
        (("Yes", ""), ("Yes", "No")),
        (("Yes", "", "unknown"), ("Yes", "No", None)),
        (("Present", "-"), ("Present", "No")),
        (("No", ""), ("No", None)),
        (("Yes", "No", ""), ("Yes", "No", None)),
        (("y", "TRUE", "1", "no", "N", "0"), ("Yes", "Yes", "Yes", "No", "No", "No")),
        (("yes", "no"), ("yes", "no")),
        (("Y", "yes", "no", "Former"), ("Yes", "Yes", "No", "Former")),
        (("N", "S", "E", "W"), None),
        (("F", "M", "T"), None),
        (("M", "male", "F", "Female"), ("Male", "Male", "Female", "Female")),
        (("Upper", "Upper", "UPPER ", "upper.", "Ｕpper", "Lower"), ("Upper",) * 5 + ("Lower",)),
        (("AA", "Aa", "aa"), None),
        (("A+", "A-", "O+", "O-"), None),
        (("<40", "40-49", ">=50"), None),
        (("<65", ">=65"), None),
        (("0", "1", "2", ">2"), None),
        (("0", "1", "2", "3+"), None),
        (("1c", "2c", "3c"), None),
        (("1 mild", "2 moderate", "3 severe"), None),
        (("I21.0", "250.10", "250.1", "E11"), None),
    ],
)
def test_categories(read_cells, cells, labels):
    assert first(read_cells(*cells), len(cells)) == list(labels or cells)


@pytest.mark.parametrize("cells", [("1,234", "2,345", "950"), ("1.234", "2.345", "950")])
def test_numbers_that_fit_both_marks_are_asked_about(read_cells, cells):
    (question,) = read_cells(*cells).questions
    assert question.blocks
    assert "--decimal" in option_for(question)
    found = {tuple(first(read_cells(*cells, **answer.changes), 3)) for answer in question.answers}
    assert found == {(1.234, 2.345, 950), (1234, 2345, 950)}


def test_other_columns_settle_the_decimal_mark(read_text):
    assert read_text("A;B\n250.000;2,4\n310.000;1,1\n").table["A"].tolist() == [250_000, 310_000]
    assert read_text("A;B\n250.000;2.4\n310.000;1.1\n").table["A"].tolist() == [250, 310]
    assert read_text("A,B\n1.234,1\n2.345,0\n").table["A"].tolist() == [1.234, 2.345]
    assert read_text("A;B\n1,234;1\n2,345;0\n", decimal=",").table["A"].tolist() == [1.234, 2.345]


def test_a_leading_zero_is_a_decimal_whatever_the_user_says(read_cells):
    assert first(read_cells("0.900", "1.200", decimal=","), 2) == [0.9, 1200]


def test_units_with_no_exact_factor_are_asked_about(read_cells):
    cells = ("5.5 mmol/L", "6.1 mmol/L", "90 mg/dL")
    sheet = read_cells(*cells)
    assert first(sheet, 3) == [5.5, 6.1, None]
    assert "mg/dL" in sheet.columns[1].doubt
    answered = read_cells(*cells, factors={"mg/dl": 0.05})
    assert (first(answered, 3), answered.questions) == ([5.5, 6.1, 4.5], [])


@pytest.mark.parametrize("cells", [("12 mg/L", "14 mg/L", "4 mg/dL", "7"), ("45%", "50%", "0.55")])
def test_bare_numbers_among_two_scales_are_asked_about(read_cells, cells):
    assert "no unit" in read_cells(*cells).columns[1].doubt


def test_laboratory_limits_are_kept_and_marked(read_cells):
    column = read_cells("<5", "12", "80", "> 200").columns[1]
    assert column.limits == (5, 200)
    assert column.changes[:4].tolist() == [Change.LIMIT, 0, 0, Change.LIMIT]
    assert column.as_typed(3) == "> 200"


@pytest.mark.parametrize("slip", [datetime.date(2025, 5, 2), "02.05.2025", "2-May", 45779])
def test_dates_among_measurements_are_reported_and_never_numbers(tmp_path, slip):
    rows = [["Age", "Lactate"], [50, slip], *([50 + at, 1 + at / 10] for at in range(20))]
    sheet = read_sheet(write_workbook(tmp_path / "x.xlsx", rows))
    assert np.isnan(sheet.table["Lactate"][0])
    assert "1 cell with a date" in sheet.questions[0].text


def test_many_words_among_numbers_hold_the_column_back(read_cells):
    cells = (*(f"{at}.5" for at in range(14)), *["negative"] * 6)
    assert read_cells(*cells).columns[1].doubt
    assert not read_cells(*cells, drop_unreadable=True).questions


def test_decisions_change_the_column(read_cells):
    assert first(read_cells("1", "2", "3", kind="category"), 3) == ["1", "2", "3"]
    assert first(read_cells("1", "2", "999.0", missing=("999",)), 3) == [1, 2, None]
    assert first(read_cells("a", "b", "Unknown", real=("unknown",)), 3) == ["a", "b", "Unknown"]
    assert first(read_cells("Yes", "", blank_is_no=False), 2) == ["Yes", None]
    assert first(read_cells("yes", "no", "", blank_is_no=True), 3) == ["yes", "no", "no"]
    assert first(read_cells("I", "II", "III", merged={"ii": "Late", "III": "Late"}), 3) == ["I", "Late", "Late"]
    assert first(read_cells("Rh", "rh", "x", match_case=True), 3) == ["Rh", "rh", "x"]
    with pytest.raises(InputError, match="merged away and merged into"):
        read_cells("a", "b", "c", merged={"a": "b", "b": "c"})


@pytest.mark.parametrize("rows", [30, 1500])
def test_identifiers_stay_as_typed_and_dates_are_dates(tmp_path, rows):
    day = datetime.date(2024, 1, 1)
    body = [
        [f"{at:05}", f"K-{at}", day + datetime.timedelta(at), "n/a" if at == 3 else f"seen on day {at}"]
        for at in range(rows)
    ]
    sheet = read_sheet(write_workbook(tmp_path / "x.xlsx", [["ID", "Code", "Seen", "Story"], *body]), Reading())
    assert [column.kind for column in sheet.columns] == ["text", "text", "date", "text"]
    assert sheet.table.iloc[7].tolist() == ["00007", "K-7", pd.Timestamp(2024, 1, 8), "seen on day 7"]
    assert sheet.table["Story"].isna().sum() == 1


def test_values_around_zero_are_in_one_unit(read_cells):
    near, far = [0.01, 0.011, 0.012, 0.013, 0.014], [1 + at / 20 for at in range(20)]
    assert "two units" in read_cells(*near, *far).columns[1].doubt + str(read_cells(*near, *far).questions)
    assert not read_cells(*near, *far, *(-each for each in far)).questions
