import math

import numpy as np
import pytest
from msgspec.structs import replace

from scorecard_app.cards.items import Item, add_up, item_for, possible_totals
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import ColumnReading
from tests.sample_cards import AGE, PRESSURE, SMOKER


def points(item, **columns):
    def read(part):
        return Predictor(part.column, np.array(columns[part.column], dtype=float))

    return [each.tolist() for each in item.score(read)]


def test_a_value_on_a_cut_belongs_above_unless_the_cut_is_over():
    assert points(AGE, Age=[64.9, 65, 75, math.nan, math.inf]) == [[0, 1, 3, 1, 1], [False] * 3 + [True] * 2]
    urea = Item(column="Urea", cuts=(7,), over=(7,), points=(0, 1), unknown=0)
    assert points(urea, Urea=[7, 7.01])[0] == [0, 1]


def test_the_wording_settles_every_edge():
    item = Item(column="x", cuts=(-1, 0.5, 2, 3, 4), over=(-1, 0.5, 4), points=(0,) * 6, unknown=0)
    assert [band.wording for band in item.bands()] == [
        "−1 or less",
        "over −1 up to 0.5",
        "over 0.5 to under 2",
        "2 to under 3",
        "3 up to 4",
        "over 4",
    ]


@pytest.mark.parametrize(
    ("values", "cuts", "reading", "expected"),
    [
        ([0] * 50 + [*range(30)], (1, 4, 10), {}, ["0", "1 to 3", "4 to 9", "10 or more"]),
        (range(20, 95), (50, 65, 66), {}, ["under 50", "50 to 64", "65", "66 or more"]),
        ([0.5, *range(20)], (4, 10), {}, ["under 4", "4 to under 10", "10 or more"]),
        (range(20), (4.5, 10), {}, ["under 4.5", "4.5 to under 10", "10 or more"]),
        ([1, 2], (2,), {"levels": (1, 2)}, ["1", "2"]),
        ([3, 4, 5, 6], (5,), {"levels": (3, 4, 5, 6)}, ["4 or less", "5 or more"]),
        ([1, 2, 3], (2, 3), {"levels": (1, 2, 3), "value_labels": {"1": "Mild"}}, ["1 (Mild)", "2", "3 or more"]),
        ([0, 1], (1,), {}, ["No", "Yes"]),
    ],
)
def test_bands_read_as_clinicians_write_them(values, cuts, reading, expected):
    column = Predictor("x", np.array(values, float), yes_no=set(values) == {0, 1}, reading=ColumnReading(**reading))
    assert [band.wording for band in item_for(column, range(len(cuts) + 1), cuts).bands()] == expected


def test_the_users_own_wording_is_printed_and_changes_no_points():
    item = replace(SMOKER, wording=("Never", "", "Current"))
    assert [(band.wording, band.points) for band in item.bands()] == [("Never or Former", 0), ("Current", 1)]
    assert item.positions(Predictor("Smoker", np.zeros(1), ("Yes",))).tolist() == [2]
    with pytest.raises(ValueError, match="same wording"):
        Item(column="x", categories={"a": 0, "b": 1}, unknown=0, wording=("b", ""))


def test_either_of_scores_its_highest_part_once():
    found = points(PRESSURE, Systolic=[89, 90, 80, math.nan], Diastolic=[61, 61, 60, 50])
    assert found == [[2, 0, 2, 2], [False, False, False, True]]


def test_a_yes_no_item_knows_only_zero_and_one():
    item = Item(column="x", cuts=(1,), points=(0, 2), yes_no=True, unknown=1)
    assert points(item, x=[0, 1, 2, 0.5])[0] == [0, 2, 1, 1]


def test_categories_are_found_by_name_and_merged_values_are_printed():
    read = Predictor("Smoker", np.array([0, 1, 2, math.nan]), ("Yes", "Vapes", "No"))
    assert SMOKER.positions(read).tolist() == [2, -1, 0, -1]
    item = Item(column="x", categories={"I": 0, "III": 2}, unknown=0, reading=ColumnReading(merged={"IV": "III"}))
    assert [band.wording for band in item.bands()] == ["I", "III or IV"]


def test_totals_of_tenths_are_exact():
    items = [Item(column="x", cuts=(0,), points=(0, each), unknown=0) for each in (0.1, 0.2)]
    assert add_up(items, lambda _: Predictor("x", np.ones(1)), 1)[0].tolist() == [0.3]
    assert possible_totals(items).tolist() == [0, 0.1, 0.2, 0.3]


def test_a_gap_scores_as_the_median_or_the_commonest_category():
    assert item_for(Predictor("x", np.array([1, 5, 6, 7, 99, math.nan])), (0, 2, 4), (5, 50)).unknown == 2
    item = item_for(Predictor("x", np.array([0.0, 1, 1]), ("a", "b", "unseen")), (0, 3, 5))
    assert (item.unknown, item.categories) == (3, {"a": 0, "b": 3})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs points"),
        ({"cuts": (1, 2), "points": (0, 1)}, "one more band"),
        ({"cuts": (2, 2), "points": (0, 1, 2)}, "rising order"),
        ({"cuts": (math.nan,), "points": (0, 1)}, "finite"),
        ({"cuts": (1,), "points": (0, 1 / 3)}, "decimals"),
        ({"cuts": (1,), "points": (0, 1), "over": (2,)}, "not one of its cut-offs"),
        ({"either": (PRESSURE,)}, "parts of its own"),
    ],
)
def test_an_item_that_makes_no_sense_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Item(column="x", unknown=0, **fields)
