"""Cells that are more than they look: codes, ranges, dates, durations and percentages."""

import datetime
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, read_sheet
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.units import conversion
from scorecard_app.sheets.columns.categories import read_categories
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.sheets.preparing import prepare_cohort
from tests.sample_sheets import patients, write_workbook

SCORES = tuple(map(str, range(1, 9)))


def shown(sheet, amount):
    column = sheet.columns[1]
    return [column.text(value) for value in column.values[:amount]]


@pytest.mark.parametrize("gap", ["#BOŞ!", "#ДЕЛ/0!", "#¡VALOR!", "#N/D", "#NOM?", ".a", ".z", "NI", "NASK", "INV"])
def test_errors_and_missing_codes_are_gaps_however_many(gap, read_cells):
    sheet = read_cells(*SCORES, *[gap] * 12)
    assert (sheet.column("X").kind, len(sheet.column("X").ordered), sheet.questions) == ("number", 32, [])


def test_an_unknown_word_in_most_cells_is_asked_about(read_cells):
    column = read_cells(*SCORES, *["fout"] * 12).column("X")
    assert (column.kind, "no number" in column.doubt) == ("number", True)


@pytest.mark.parametrize("cells", [("MSK", "Cardiac", "OTH"), ("#NOF", "Fall", "Sepsis")])
def test_categories_that_look_like_codes_stay(cells, read_cells):
    assert shown(read_cells(*cells), 3) == list(cells)


@pytest.mark.parametrize(
    ("value", "blank"),
    [("Yes", "No"), ("x", "No"), ("Stroke", "No"), ("1", "0"), ("Negative", ""), ("-1", ""), ("37.5", "")],
)
def test_blank_means_no_only_beside_a_yes(value, blank, read_cells):
    assert shown(read_cells(value, "", name="Previous stroke"), 2) == [value, blank]


def test_an_outcome_of_one_word_or_blank_is_asked_about():
    table = patients(80).assign(Died=["Dead", None, None, None] * 20).rename(columns={"Died": "Fate"})
    with pytest.raises(InputError, match="Does an empty cell mean no"):
        prepare_cohort(table, Outcome(column="Fate", event="Dead"))
    assert prepare_cohort(table, Outcome(column="Fate", event="Dead", blank_is_no=True)).events.sum() == 20


@pytest.mark.parametrize(
    "order",
    [
        ("0-2", "3-5", "6-8", "12-14"),
        ("<5", "5 to 9", "10–19", "≥20"),
        ("[0-10)", "[10-20)", "[100-110)"),
        ("under 65", "65-74 years", "75+"),
        ("0", "1", "2", ">2"),
    ],
)
def test_ranges_keep_their_order(order, read_cells):
    predictor = read_cells(*order[::-1]).column("X").predictor()
    assert predictor.categories == predictor.reading.order == order


def test_ranges_that_became_dates_are_put_back(read_cells, tmp_path):
    sheet = read_cells("0-2", "05-Mar", "Oct-14", "15-19", "Jun-08")
    assert shown(sheet, 5) == ["0-2", "3-5", "10-14", "15-19", "6-8"]
    assert "ranges into dates" in sheet.questions[0].text
    cells = ["0-2", datetime.date(2024, 3, 5), datetime.date(2014, 10, 1)] * 5
    stored = read_sheet(write_workbook(tmp_path / "a.xlsx", [["n", "Nodes"], *enumerate(cells)]))
    assert shown(stored, 3) == ["0-2", "3-5", "10-14"]
    assert "ranges into dates" in read_cells("0-9", "05-Mar", "10-19").column("X").doubt


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("diag_1", ("250.01", "428", "414"), "category"),
        ("ICD9", ("2501", "4280", "4140"), "category"),
        ("X", ("250.01", "428", "414", "V45", "E885", *map(str, range(500, 540))), "category"),
        ("CPT code", ("47562", "44970", "27447"), "category"),
        ("CPT", ("5", "7", "12"), "number"),
        ("Age at diagnosis", ("25", "42", "41"), "number"),
        ("Number of ICD codes", ("2", "4", "7"), "number"),
    ],
)
def test_diagnosis_codes_are_categories(name, cells, kind, read_cells):
    assert read_cells(*cells, name=name).column(name).kind == kind


def test_a_few_whole_numbers_are_named_and_offered_as_categories(read_cells):
    sheet = read_cells("1", "2", "4")
    assert (sheet.column("X").predictor().reading.levels, sheet.questions) == ((1, 2, 4), [])
    assert [note.answers[0].changes for note in sheet.findings if note.column == "X"] == [{"kind": "category"}]


def test_a_new_cell_may_hold_the_code_or_the_label():
    reading = ColumnReading(value_labels={"1": "No", "2": "Yes", "9": "Refused"}, missing=("9",))
    values = read_categories(Cells.each([1.0, "2", "yes", "N", 9, "refused", 0]), reading, ("No", "Yes"))[0]
    np.testing.assert_array_equal(values, [0, 1, 1, 0, np.nan, np.nan, np.nan])


def test_labels_that_are_other_codes_stay_apart(read_cells):
    sheet = read_cells("1", "2", "3", value_labels={"1": "0", "2": "1", "3": "2"})
    assert shown(sheet, 3) == ["0 (code 1)", "1 (code 2)", "2 (code 3)"]


def test_a_code_without_a_label_is_asked_about(read_cells):
    sheet = read_cells(*["1", "2"] * 10, "0", value_labels={"1": "No", "2": "Yes"})
    assert sheet.column("X").labels.all() == ["0", "No", "Yes"]
    assert "no label" in sheet.questions[0].text


@pytest.mark.parametrize(
    ("name", "ages", "highest"),
    [
        ("Patient age", [*range(20, 90), 300, 300, 301.5], 89),
        ("Age (months)", [*range(20, 90), 300], 300),
        ("Age (j)", range(100, 900, 10), 890),
        ("Patient age", range(10, 200, 2), 198),
    ],
)
def test_an_ages_limit_depends_on_its_unit(name, ages, highest, read_cells):
    assert read_cells(*ages, name=name, times=1).column(name).ordered[-1] == highest
    table = pd.DataFrame({name: list(ages) * 2, "y": np.random.default_rng(0).integers(2, size=2 * len(ages))})
    assert np.nanmax(prepare_cohort(table, Outcome(column="y")).predictors[0].values) == highest


def test_j_is_days_and_its_capital_years():
    assert (conversion("j", "days"), conversion("J", "years")) == (1, 1)


def test_a_column_in_two_units_waits_for_an_answer():
    table = patients(200)
    table["Lactate"] *= np.where(np.arange(200) % 2, 1, 1000)
    assert "two units" in prepare_cohort(table, Outcome(column="Died")).left_out["Lactate"]
    assert prepare_cohort(table, Outcome(column="Died"), include=["Lactate"]).predictor("Lactate")


def test_two_units_are_settled_with_one_answer(read_cells):
    counts = list(range(150, 350, 5))
    cells = [*counts, *(1000 * each for each in counts)]
    (question,) = read_cells(*cells).questions
    sheet = read_cells(*cells, **question.answers[0].changes)
    assert (sheet.table["X"].tolist()[:80], sheet.questions, sheet.summaries[1].guard) == (counts * 2, [], "")
    assert sheet.column("X").predictor().reading.factors == {}


def test_a_month_is_its_first_day(read_cells):
    assert shown(read_cells("Jan-20", "Dec-21", "2022-03"), 3) == ["2020-01-01", "2021-12-01", "2022-03-01"]


def test_excels_day_numbers_under_a_dates_name_are_dates(read_cells):
    assert shown(read_cells("45292", "45400", name="Admission date"), 1) == ["2024-01-01"]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-05", "2024-03-25"),
        ("05/03/2024", "25/03/2024"),
        ("3/5/24", "3/25/24"),
        ("5.3.2024 00:00", "25.3.2024 12:00 am"),
        ("05MAR2024", "March 25, 2024"),
        ("5 Mar 2024", "45376"),
    ],
)
def test_dates_have_values(cells, read_cells):
    sheet = read_cells(*cells)
    assert sheet.table["X"].tolist()[:2] == [pd.Timestamp("2024-03-05"), pd.Timestamp("2024-03-25")]
    assert np.diff(sheet.column("X").days[:2]) == 20


def test_the_order_of_day_and_month_is_never_guessed(read_cells, read_text):
    sheet = read_cells("05/03/2024", "01/02/2024")
    assert (bool(sheet.column("X").doubt), sheet.questions, sheet.table["X"][0]) == (True, [], "05/03/2024")
    assert shown(read_cells("05/03/2024", day_first=False), 1) == ["2024-05-03"]
    assert shown(read_text("In,Out\n" + "03/25/2024,04/05/2024\n" * 5), 1) == ["2024-04-05"]
    with pytest.raises(InputError, match="day or the month"):
        sheet.column("X").refuse_doubt()


@pytest.mark.parametrize(
    ("name", "cells", "values", "unit"),
    [
        ("Operation duration", ("2:18", "0:45"), [138, 45], "min"),
        ("Operation (h)", ("2:30", "0:45:00"), [2.5, 0.75], "h"),
        ("X", ("26:00", "1:00"), [1560, 60], "min"),
        ("Exercise duration (mm:ss)", ("2:30", "0:45"), [2.5, 0.75], "min"),
        ("Gestation", ("38+0", "35w0d", "40"), [38, 35, 40], "weeks"),
    ],
)
def test_durations_are_numbers(name, cells, values, unit, read_cells):
    column = read_cells(*cells, name=name).column(name)
    assert (column.values[: len(values)].tolist(), column.unit) == (values, unit)


def test_times_of_day_and_gleason_sums_are_no_durations(read_cells):
    assert read_cells("08:15", "14:30", name="Arrival").column("Arrival").kind == "date"
    assert read_cells("3+4", "4+3").column("X").kind == "category"


def test_percent_and_duration_cells_are_read_as_shown(tmp_path):
    def formats(sheet):
        for row in sheet.iter_rows(min_row=2):
            row[0].number_format, row[1].number_format = "0.0%", '0"%"'

    rows = [["LVEF", "SpO2", "T"], *([share, 95, datetime.timedelta(hours=25)] for share in (0.45, 0.285, ">55%"))]
    sheet = read_sheet(write_workbook(tmp_path / "a.xlsx", rows, change=formats))
    assert sheet.table.to_numpy().tolist() == [[45, 95, 1500], [28.5, 95, 1500], [55, 95, 1500]]
    assert (sheet.column("LVEF").unit, sheet.questions) == ("%", [])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_percent_cells_in_other_workbooks(suffix, tmp_path):
    def formats(sheet):
        for row in sheet.iter_rows(min_row=2):
            row[1].number_format = "0%"

    path = write_workbook(tmp_path / "a.xlsx", [["Ratio", "LVEF"], [0.5, 0.45], [0.7, 0.6]], change=formats)
    profile = f"-env:UserInstallation={(tmp_path.parent / 'office').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, path], cwd=tmp_path, check=True)
    assert read_sheet(path.with_suffix(f".{suffix}")).table.to_numpy().tolist() == [[0.5, 45], [0.7, 60]]


def test_a_workbook_with_harmless_flaws_opens(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", [["Age", "Died"], [60, "No"], [70, "Yes"]])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(moved := tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name.removeprefix("xl/"), old.read(name).replace(b"xl/", b""))
        start = old.getinfo("xl/workbook.xml").header_offset
    data = bytearray(path.read_bytes())
    data[start + 10] ^= 1  # The time in the part's own header.
    path.write_bytes(data)
    assert len(read_sheet(path)) == len(read_sheet(moved)) == 2


def test_patients_are_preferred_to_a_larger_grid_of_categories(tmp_path):
    grid = [["Sex", "Stage", "Arm"], *([["F", "M"][at % 2], at % 4, "A"] for at in range(300))]
    path = write_workbook(
        tmp_path / "a.xlsx", categories=grid, participants=[["Age", "Died"], *([at, at % 2] for at in range(40))]
    )
    assert read_sheet(path).name == "participants"
