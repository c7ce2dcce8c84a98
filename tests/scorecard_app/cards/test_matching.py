"""A file and its DataFrame get the same totals, whatever pandas has done to the table."""

import pickle

import pandas as pd
import pytest

from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.cards.applying import score_sheet
from scorecard_app.cards.items import Item
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.formats.source import open_source
from tests.sample_cards import card_of, ward_patients

CARD = card_of(
    Item(column="Weight", cuts=(2,), points=(0, 1), unknown=0, unit="kg"),
    Item(column="Urea", cuts=(7,), points=(0, 2), unknown=0, unit="mmol/L"),
    Item(column="Fits", categories={"No": 0, "Yes": 8}, unknown=4, reading=ColumnReading(blank_is_no=True)),
)
WARDS = pd.DataFrame({"ID": ["a", "b", "c"], "Ward": [7, 7, 9]})
OPERATIONS = {
    "as read": lambda table: table,
    "merge": lambda table: table.merge(WARDS),
    "merged into": lambda table: WARDS.merge(table),
    "concat": lambda table: pd.concat([WARDS[["Ward"]], table], axis=1),
    "group": lambda table: table.merge(WARDS).groupby("ID").first(),
    "rebuilt": lambda table: pd.DataFrame(dict(table)),
    "pickle": lambda table: pickle.loads(pickle.dumps(table.merge(WARDS))),
}


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(
    "typed",
    [
        "ID,Weight,Urea (mmol/L),Fits\na,900 g,5,Yes\nb,2500 g,8,\nc,1999 g,7,unknown\n",
        "ID,Weight,Urea,Fits\n,g,mmol/L,\na,900,5,Yes\nb,2500,8,No\nc,1999,7,unknown\n",
    ],
    ids=["units in cells", "row of units"],
)
def test_a_table_scores_as_its_file(tmp_path, typed, operation):
    (path := tmp_path / "new.csv").write_text(typed)
    scores = score_sheet(CARD, open_source(path))
    totals, unknown = CARD.score(OPERATIONS[operation](read_sheet(path).table))
    assert totals.tolist() == scores.totals.tolist() == [8, 3, 6]
    assert unknown.tolist() == scores.unknown.tolist() == [0, 0, 1]


def test_a_tables_own_names_can_be_saved_on_a_card(tmp_path):
    ward_patients(100).to_csv(tmp_path / "ward.csv", index=False)
    table = read_sheet(tmp_path / "ward.csv").table
    card = build_card(table, table.columns[-1], require=[table.columns[1]])
    card.save(tmp_path / "card.json")
    assert load_card(tmp_path / "card.json") == card
