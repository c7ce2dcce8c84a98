"""No card, report or study names a value that fewer than five patients hold."""

import re

import msgspec
import numpy as np
import pandas as pd
import pytest

from scorecard_app import build_card, read_sheet, validate_card
from scorecard_app.methods.registry import METHODS
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Reading
from scorecard_app.sheets.preparing import cohort_of, prepare_cohort

RANDOM, DIED = np.random.default_rng(0), Outcome(column="Died")
EVENTS = np.arange(160) % 3 == 0
TABLE = pd.DataFrame(
    {
        "Diagnosis": np.where(RANDOM.random(160) < 0.2 + 0.5 * EVENTS, "Sepsis", RANDOM.choice(["Stroke", "UTI"], 160)),
        "Marker": RANDOM.normal(1000 + 250 * EVENTS, 200).round(),
        "Dose": np.zeros(160),
        "HIV": np.arange(160) == 3,
        "Died": EVENTS,
    }
)
TABLE.loc[[0, 3, 6, 9], ["Diagnosis", "Marker", "Dose"]] = [("Kuru", each, each) for each in (3317, 3423, 3531, 3649)]
TABLE.loc[12, "Diagnosis"] = "see Mrs Okafor"
PRIVATE = re.compile(r"Kuru|Okafor|(?<![\w.])3,?[3-6]\d\d(?!\w)")


@pytest.mark.parametrize("method", METHODS)
def test_a_card_and_its_validation_hold_no_rare_or_extreme_value(method):
    card = build_card(TABLE, "Died", method=method, quick=True, require=["Diagnosis", "Marker"])
    card, validation = validate_card(card, TABLE, folds=2, repeats=1, subgroup_column=["Diagnosis", "Marker"])
    assert not PRIVATE.findall(msgspec.json.encode((card, validation)).decode())
    assert [each.categories for each in validation.cohort.columns if each.name == "HIV"] == [()]


def test_patients_are_counted_and_not_their_rows():
    table = pd.concat([TABLE.assign(MRN=range(160))] * 2)
    assert prepare_cohort(table, DIED, rows="each").predictor("Diagnosis").categories == ("Sepsis", "Stroke", "UTI")


def test_the_rare_end_of_a_scale_stays():
    table = TABLE.assign(
        Killip=["IV", *RANDOM.choice(["I", "II"], 159)], Frailty=["bedbound", *["fit", "frail"] * 79, "fit"]
    )
    assert "IV" in prepare_cohort(table, DIED).predictor("Killip").categories
    card = build_card(table, "Died", orders={"Frailty": ["fit", "frail", "bedbound"]}, require=["Frailty"])
    assert "bedbound" in next(item for item in card.items if item.column == "Frailty").categories


def test_a_rare_value_that_was_merged_or_marked_is_not_carried(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    decisions = ColumnReading(merged={"Kuru": "Stroke", "UTI": "Sepsis"}, missing=("see Mrs Okafor",))
    sheet = read_sheet(tmp_path / "a.csv", Reading(columns={"Diagnosis": decisions}))
    reading = cohort_of(sheet.columns, DIED).predictor("Diagnosis").reading
    assert (reading.merged, reading.missing) == ({"UTI": "Sepsis"}, ())
