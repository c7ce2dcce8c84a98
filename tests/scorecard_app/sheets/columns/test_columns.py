"""Reading a column by a card's decisions, from a table or from a new sheet."""

import datetime

import numpy as np
import pandas as pd
import pytest

from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.sheets.formats.source import open_source
from scorecard_app.sheets.new_sheet import new_column, read_new_column
from scorecard_app.sheets.notes import OpenQuestion
from tests.sample_sheets import write_text, write_workbook

NAN, PLAIN = np.nan, ColumnReading()


def read(table, name, reading, categories, unit, **given):
    return read_new_column(new_column(table, name, Reading(**given), reading.header), reading, categories, unit)


def read_predictor(*arguments):
    return read(*arguments).predictor


@pytest.mark.parametrize(
    ("cells", "reading", "categories", "expected"),
    [
        ([" yes", "N", 1, False, "maybe", "n/a", None], PLAIN, ("No", "Yes"), [1, 0, 1, 0, NAN, NAN, NAN]),
        (["Yes", None, "-", "unknown"], ColumnReading(blank_is_no=True), ("No", "Yes"), [1, 0, 0, NAN]),
        (["X", None], ColumnReading(blank_is_no=True), ("No", "x"), [1, 0]),
        (["iii", "Late", "I", "V"], ColumnReading(merged={"III": "Late"}), ("I", "Late"), [1, 1, 0, NAN]),
        ([1.0, "2", 9, "Yes"], ColumnReading(missing=("9",)), ("1", "2", "9"), [0, 1, NAN, NAN]),
        (["-", "+", "Unknown"], PLAIN, ("+", "-", "Unknown"), [1, 0, 2]),
        (["m", "F", "x"], PLAIN, ("Female", "Male"), [1, 0, NAN]),
        (["Aa", "aa", "aA"], ColumnReading(match_case=True), ("Aa", "aa"), [0, 1, NAN]),
        ([2, "2,4", "3 mg/L", "3 mg/dL", "3 mmol/L", "high"], PLAIN, None, [2, 2.4, 3, 30, NAN, NAN]),
        ([999, "999.0", "999 mg/L", 99], ColumnReading(missing=("999",)), None, [NAN, NAN, NAN, 99]),
        (["3 mmol/L"], ColumnReading(factors={"mmol/l": 2}), None, [6]),
        (["1,234", "1.234"], ColumnReading(decimal=","), None, [1.234, 1234]),
        (["Yes", "no", 1, None], ColumnReading(blank_is_no=True), None, [1, 0, 1, 0]),
        ([datetime.date(2025, 5, 2)], PLAIN, None, [NAN]),
    ],
)
def test_each_cell_reads_the_same_alone_and_among_many(tmp_path, cells, reading, categories, expected):
    table = pd.DataFrame({"X": pd.Series(cells, dtype=object)})
    for rows in (slice(None), *(slice(at, at + 1) for at in range(len(cells)))):
        for frame in (table[rows], table[rows].infer_objects()):
            np.testing.assert_equal(read_predictor(frame, "X", reading, categories, "mg/L").values, expected[rows])
        path = write_text(tmp_path / "new.csv", [["Age", "X"], *([60, cell] for cell in cells[rows])], ";")
        found = read(open_source(path, expected=["X"]), "X", reading, categories, "mg/L")
        np.testing.assert_equal(found.predictor.values, expected[rows])


def test_a_typed_table_is_not_read_twice(read_cells):
    sheet = read_cells("Yes", "", "unknown")
    for table in (sheet.table[:3], sheet.table.copy().iloc[[0, 1, 2]]):
        found = read_predictor(table, "X", sheet.columns[1].reading, ("No", "Yes"), "")
        np.testing.assert_equal(found.values, [1, 0, NAN])
    all_blank = read_cells("").table
    assert read_predictor(all_blank, "X", sheet.columns[1].reading, ("No", "Yes"), "").values[0] == 0


def test_values_fall_on_the_right_side_of_a_cut_off():
    below, above = read_predictor(pd.DataFrame({"X": ["<5", ">200"]}), "X", PLAIN, None, "").values
    assert below < 5 < 200 < above
    single = pd.DataFrame({"X": np.array([0.7, np.inf], dtype=np.float32)})
    np.testing.assert_equal(read_predictor(single, "X", PLAIN, None, "").values, [0.7, NAN])


def test_the_users_table_is_left_alone():
    table = pd.DataFrame({"X": [999.0, NAN]})
    read_predictor(table, "X", ColumnReading(missing=("999",), blank_is_no=True), None, "")
    np.testing.assert_equal(table["X"].to_numpy(), [999, NAN])


def test_a_column_is_found_by_name_then_by_its_old_header():
    table, renamed = pd.DataFrame({"sbp ": [120], "Age": [1]}), ColumnReading(header="SBP")
    assert read_predictor(table, "Pressure", renamed, None, "").values == [120]
    assert read_predictor(table.assign(Pressure=90), "Pressure", renamed, None, "").values == [90]
    with pytest.raises(InputError, match="no column “Pressure”"):
        read_predictor(table, "Pressure", PLAIN, None, "")


def test_a_new_sheet_keeps_its_cells_and_tells_what_it_could_not_read(tmp_path):
    rows = [
        ["Ward 7", "", ""],
        ["ID", "CRP (mg/dL)", "Flag"],
        ["007", 3.5, True],
        ["008", "clotted", 1],
        ["007", "n/a", 0],
    ]
    source = open_source(write_workbook(tmp_path / "new.xlsx", rows))
    assert source.grid.block().tolist() == rows
    assert [type(cell) for cell in source.grid.block()[2:, 2]] == [bool, float, float]
    assert source.rows.tolist() == [2, 3, 4]
    found = read(source, "CRP (mg/dL)", PLAIN, None, "mg/L")
    assert (found.unreadable.tolist(), found.examples) == ([False, True, False], ("clotted",))
    assert (found.predictor.values[0], found.units) == (35, ())
    assert read(source, "CRP (mg/dL)", PLAIN, None, "mmol/L").unconverted == "mg/dL"


@pytest.mark.parametrize(("cells", "reading"), [(["1,234"], PLAIN), (["1,234", "2,4"], ColumnReading(decimal="."))])
def test_a_doubtful_decimal_mark_in_a_new_sheet_is_asked_about(tmp_path, cells, reading):
    source = open_source(write_text(tmp_path / "new.csv", [["Age", "X"], *([60, cell] for cell in cells)], ";"))
    with pytest.raises(OpenQuestion, match="decimal"):
        read(source, "X", reading, None, "")
    assert read(source, "X", reading, None, "", decimal=",").predictor.values[0] == 1.234


def test_a_typed_table_in_another_unit_is_converted_or_warned_of(read_cells):
    table = read_cells("0.07 mg/dL", "3 mg/dL", "n/a").table[:3]
    np.testing.assert_equal(read_predictor(table, "X", PLAIN, None, "mg/L").values, [0.7, 30, NAN])
    assert read(table, "X", PLAIN, None, "mmol/L").unconverted == "mg/dL"
