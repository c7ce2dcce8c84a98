import json

import numpy as np
import pandas as pd
import pytest

from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.cli import main
from scorecard_app.sheets.decisions import ColumnReading, Reading
from tests.sample_patients import GRADES, ward


def read(folder, name, cells, reading=None):
    pd.DataFrame({name: cells, "Died": np.arange(len(cells)) % 2}).to_csv(folder / "ward.csv", index=False)
    return read_sheet(folder / "ward.csv", reading)


@pytest.mark.parametrize(
    ("name", "stray", "unit", "value"), [("Age", "6 months", "years", 0.5), ("Weight", "850 g", "kg", 0.85)]
)
def test_a_unit_on_a_few_cells_is_not_taken_for_the_columns(tmp_path, name, stray, unit, value):
    cells = [stray, *range(1, 17)]
    [question] = read(tmp_path, name, cells).questions
    assert question.blocks
    assert "Which unit" in question.text
    answered = read(tmp_path, name, cells, Reading(columns={name: ColumnReading(unit=unit)}))
    assert answered.table[name].tolist() == [value, *range(1, 17)]
    assert not answered.questions


def test_a_unit_that_fits_the_other_cells_gets_only_a_note(tmp_path):
    sheet = read(tmp_path, "Age", ["60 years", *range(40, 80)])
    assert not sheet.questions
    assert "All are read as years" in sheet.notes[0]


def test_a_card_with_no_unit_warns_of_cells_that_have_one(tmp_path, capsys):
    item = {"column": "Age", "cuts": [5], "points": [0, 1], "unknown": 0}
    card = {"format": 1, "outcome": {"column": "Died", "event": True}, "items": [item]}
    (tmp_path / "card.json").write_text(json.dumps(card))
    read(tmp_path, "Age", ["6 months", 3, 8, 9])
    paths = [str(tmp_path / name) for name in ("card.json", "ward.csv", "out.csv")]
    assert main(["apply", *paths[:2], "--out", paths[2], "--outcome", "Died", "--json"]) == 0
    assert "in months, and the card states no unit" in json.loads(capsys.readouterr().out)["warnings"][0]
    assert load_card(paths[0]).heading == "Risk score: Died"


@pytest.mark.parametrize("typed", ['="{}.5"', "{}·5"])
def test_guarded_numbers_and_raised_points_are_numbers(tmp_path, typed):
    sheet = read(tmp_path, "Urea", [typed.format(at) for at in range(1, 30)])
    assert sheet.table["Urea"].tolist() == [at + 0.5 for at in range(1, 30)]


def test_a_category_is_printed_once_five_patients_have_it():
    table = ward()
    table.loc[:10, "Grade"] = ["see letter about Mr Example", "as 4711093", *["palliative"] * 4, *["moribund"] * 5]
    card = build_card(table, "Died", require=["Grade"])
    assert next(item.categories.keys() for item in card.items if item.column == "Grade") == {*GRADES, "moribund"}


def test_an_unordered_categorical_of_codes_is_a_category():
    table = ward()
    table["Grade"] = table["Grade"].map(dict(zip(GRADES, (3, 1, 4, 2), strict=True))).astype("category")
    card = build_card(table, "Died", require=["Grade"])
    assert next(item.categories.keys() for item in card.items if item.column == "Grade") == {"1", "2", "3", "4"}
