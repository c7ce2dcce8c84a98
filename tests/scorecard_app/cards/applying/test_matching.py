"""A file and its DataFrame get the same totals, whatever pandas has done to the table."""

import pickle

import numpy as np
import pandas as pd
import pytest

from scorecard_app import build_card, load_card, read_sheet
from scorecard_app.cards.applying.request import Request
from scorecard_app.cards.applying.scores import score_sheet
from scorecard_app.cards.items import Item, item_for
from scorecard_app.errors import InputError
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.columns import lost_facts
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.formats.source import open_source
from tests.sample_cards import card_of, ward_patients

CARD = card_of(
    Item(column="Weight", cuts=(2,), points=(0, 1), unknown=0, unit="kg"),
    Item(column="Urea", cuts=(7,), points=(0, 2), unknown=0, unit="mmol/L"),
    Item(column="Fits", categories={"No": 0, "Yes": 8}, unknown=4, reading=ColumnReading(blank_is_no=True)),
)


@pytest.fixture(autouse=True)
def _no_sheet_read_yet(monkeypatch):
    monkeypatch.setattr(lost_facts, "_READ", {})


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
    scores = score_sheet(Request(CARD, path), open_source(path))
    totals, unknown = CARD.score(OPERATIONS[operation](read_sheet(path).table))
    assert totals.tolist() == scores.totals.tolist() == [8, 3, 6]
    assert unknown.tolist() == scores.unknown.tolist() == [0, 0, 1]


def test_a_merge_that_loses_the_names_facts_is_refused(tmp_path, monkeypatch):
    """With pyarrow installed, pandas turns the names into plain text."""
    monkeypatch.setattr(lost_facts, "_names_keep_facts", lambda _table: False)
    for typed, lost in (
        ("g,mmol/L,\na,9,5,Yes\nb,25,8,No", "Weight” is in g"),
        ("kg,,\na,3,5,Yes\nb,1,8,\nc,3,8,unknown", "Fits"),
    ):
        (path := tmp_path / "new.csv").write_text(f"ID,Weight,Urea,Fits\n,{typed}\n")
        merged = WARDS.merge(read_sheet(path).table).rename(columns=str)
        with pytest.raises(InputError, match=f"{lost}.*merge or concatenation"):
            CARD.total(merged)
    assert CARD.total(merged, confirm=["Fits"]).tolist() == [9, 2, 3]


def test_rows_from_sheets_in_different_units_are_not_scored_in_one(tmp_path):
    tables = []
    for unit, weights in (("g", (900, 2500)), ("kg", (1.5, 3)), ("g", (800, 2600))):
        rows = "".join(f"{each},5,Yes\n" for each in weights)
        (path := tmp_path / "new.csv").write_text(f"Weight,Urea,Fits\n{unit},mmol/L,\n{rows}")
        tables.append(read_sheet(path).table)
    with pytest.raises(InputError, match=r"“Weight” is in k?g"):
        CARD.total(pd.concat(tables[:2]))
    assert CARD.total(pd.concat(tables[::2])).tolist() == [8, 9, 8, 9]


def test_cells_in_two_units_are_not_scored_as_one():
    card = card_of(Item(column="Marker", cuts=(7,), points=(0, 1), unknown=0))
    with pytest.raises(InputError, match="has values in mmol/L and mg/dL"):
        card.total(pd.DataFrame({"Marker": ["5 mmol/L", "6 mmol/L", "14 mg/dL"]}))


def test_a_tables_own_names_can_be_saved_on_a_card(tmp_path):
    ward_patients(100).to_csv(tmp_path / "ward.csv", index=False)
    table = read_sheet(tmp_path / "ward.csv").table
    card = build_card(table, table.columns[-1], require=[table.columns[1]])
    card.save(tmp_path / "card.json")
    assert load_card(tmp_path / "card.json") == card


@pytest.mark.parametrize(
    ("cells", "from_file", "from_table"),
    [
        (["<7", "6", "8", "12"], [0, 0, 2, 2], [0, 0, 2, 2]),
        (["<7", "7", "8", "12"], [0, 2, 2, 2], [None, None, 2, 2]),
    ],
)
def test_a_result_beyond_a_limit_is_never_on_the_wrong_side(tmp_path, cells, from_file, from_table):
    card = card_of(CARD.items[1])
    (path := tmp_path / "new.csv").write_text("\n".join(["Urea", *cells, *map(str, range(11, 19))]))
    scores = score_sheet(Request(card, path), open_source(path))
    for found, expected in (
        ((scores.totals, scores.unknown), from_file),
        (card.score(read_sheet(path).table), from_table),
    ):
        assert [None if unknown else total for total, unknown in zip(*found, strict=True)][:4] == expected


def scored(item, cells, **keywords):
    totals, unknown = card_of(item).score(pd.DataFrame({item.column: cells}), **keywords)
    return [None if missing else total for total, missing in zip(totals.tolist(), unknown, strict=True)]


BANDS = Item(column="Age", cuts=(65, 75), points=(0, 1, 3), unknown=1)
RANGES = Item(column="Age", categories={"<65": 0, "65-74": 1, "75+": 3}, unknown=1)
WORDS = Item(column="Age", categories={"Young": 0, "Old": 2}, unknown=0)


def test_numbers_go_into_ranges_and_ranges_into_bands():
    assert scored(RANGES, [64.9, 65, 74, 75, 101, None, 999]) == [0, 1, 1, 3, 3, None, None]
    assert scored(RANGES, [700, 800, 1000], units={"Age": "months"}) == [0, 1, 3]
    assert scored(BANDS, ["18-64", "65 to under 75", "75+", "60-69", "under 50", "<70"]) == [0, 1, 3, None, 0, None]
    assert scored(WORDS, [64, 65, None], recode={"Age": {"<65": "Young", ">=65": "Old"}}) == [0, 2, None]
    with pytest.raises(InputError, match="coded otherwise"):
        scored(RANGES, [1, 2, 3])


@pytest.mark.parametrize(
    "item",
    [
        Item(column="Fits", categories={"No": 0, "Yes": 2}, unknown=0),
        Item(column="Fits", cuts=(1,), points=(0, 2), yes_no=True, unknown=0),
    ],
)
def test_one_for_no_and_two_for_yes_is_not_scored_until_it_is_recoded(item):
    cells = [1] * 40 + [2]
    with pytest.raises(InputError, match=r"coded otherwise.*recode="):
        scored(item, cells)
    assert scored(item, cells, recode={"Fits": {1: "No", 2: "Yes"}}) == [0] * 40 + [2]
    with pytest.raises(InputError, match="meaning is not stated"):
        scored(item, cells, recode={"Fits": {2: "Yes"}})
    assert scored(item, [0, 1, 9]) == [0, 2, None]


@pytest.fixture(scope="module")
def built():
    table = ward_patients()
    return build_card(table, "Died", require=["Age", "Lactate", "Temperature", "Systolic"]), ward_patients(200, seed=4)


def test_an_impossible_value_scores_as_not_known_until_it_is_confirmed(built, caplog):
    card, table = built
    wrong, blank = table.copy(), table.copy()
    for row, (name, value) in enumerate({"Age": 999, "Systolic": -80, "Temperature": 98.6, "Lactate": 60}.items()):
        wrong.loc[row, name], blank.loc[row, name] = value, np.nan
    wrong.loc[5, "Lactate"] = blank.loc[5, "Lactate"] = 15
    np.testing.assert_equal(card.score(wrong), card.score(blank))
    assert len(caplog.messages) == 4
    unknown = card.score(wrong, confirm=["Lactate"])[1]
    assert unknown[[3, 5]].tolist() == [0, 0]


@pytest.mark.parametrize("patients", [4, 200])
@pytest.mark.parametrize(
    ("name", "scale", "offset", "unit"),
    [
        ("Temperature", 1.8, 32, "°F"),
        ("Lactate", 9.008, 0, "mg/dL"),
        ("Age", 12, 0, "months"),
        ("Systolic", 1 / 8, 0, 8),
    ],
)
def test_a_column_in_another_unit_is_not_scored_until_it_is_converted(built, name, scale, offset, unit, patients):
    card, table = built[0], built[1][:patients]
    other = table.assign(**{name: table[name] * scale + offset})
    with pytest.raises(InputError, match=f"“{name}” may be in another unit"):
        card.risk(other)
    assert card.risk(other, units={name: unit}).tolist() == card.risk(table).tolist()


def test_a_sicker_ward_is_no_other_unit(built):
    card, table = built
    sicker = table.assign(
        Lactate=table["Lactate"] * 2, Systolic=table["Systolic"] - 25, Age=table["Age"].clip(lower=70)
    )
    assert card.risk(sicker).mean() > card.risk(table).mean()


def test_blanks_alone_give_no_risk():
    table = pd.DataFrame({"Weight": [None, 3], "Urea": [None, None], "Fits": [None, None]})
    assert np.isnan(CARD.risk(table)).tolist() == [True, False]


def test_a_skewed_marker_on_another_scale_is_noticed_inside_its_range():
    values = np.random.default_rng(0).lognormal(3, 1.3, 1100)
    item = item_for(Predictor("Marker", values[:1000]), (0, 1), [20])
    assert None not in scored(item, values[1000:])
    with pytest.raises(InputError, match="may be in another unit"):
        scored(item, values[1000:] / 10)
