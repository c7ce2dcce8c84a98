"""Building on some patients, and testing on the others."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, build_card
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.preparing import prepare_cohort

DIED = Outcome(column="Died")


def years(size=600):
    random = np.random.default_rng(0)
    age, admitted = random.normal(65, 12, size).round(), pd.date_range("2016-01-01", "2021-12-31", size).normalize()
    died = random.random(size) < 1 / (1 + np.exp(1 - 0.08 * (age - 65) - 0.3 * (admitted.year - 2018)))
    others = {"Site": random.choice(["North", "South", "West"], size), "Days": random.integers(1, 3000, size)}
    return pd.DataFrame({"Age": age, "Year": admitted.year, "Admitted": admitted, **others, "Died": died * 1})


@pytest.mark.parametrize(
    ("text", "column", "kept"),
    [
        ("Year>=2020", "Year", "Year < 2020"),
        ("admitted >= 2020-01-01", "Admitted", "Year < 2020"),
        ("Site=north|West", "Site", "Site == 'South'"),
    ],
)
@pytest.mark.parametrize("timing", [{}, {"follow_up": "Days"}])
def test_the_test_patients_shape_nothing(text, column, kept, timing):
    table = years().drop(columns=[] if timing else ["Days"])
    card = build_card(table, "Died", test_where=text, **timing)
    alone = build_card(table.query(kept), "Died", exclude=[column], **timing)
    assert (card.items, card.risks, card.outcome) == (alone.items, alone.risks, alone.outcome)


def test_the_flow_and_the_description():
    cohort = prepare_cohort(table := years(), DIED, test_where="Admitted>=2020-01-01")
    assert cohort.held_out.description == "patients where Admitted is on or after 2020-01-01"
    assert cohort.held_out.cohort.rows.tolist() == table.index[table["Year"] >= 2020].tolist()
    assert dict(cohort.flow) == {"Kept for the test": 600 - len(cohort)}


def test_no_patient_is_on_both_sides():
    table = years().assign(Patient=[f"P{each}" for each in np.random.default_rng(0).integers(0, 300, 600)])
    cohort = prepare_cohort(table, DIED, test_where="Year>=2020", patient="Patient", rows="each")
    assert not set(table["Patient"][cohort.rows]) & set(table["Patient"][cohort.held_out.cohort.rows])
    assert len(cohort) + sum(amount for _, amount in cohort.flow) == 600


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"test_where": "Year>=2030"}, "no patient to test"),
        ({"test_where": "Year>=2000"}, "no patient to build"),
        ({"test_where": "Died=1"}, "no column “Died”"),
        ({"test_where": "Year>=soon"}, "needs a number"),
        ({"test_where": "Admitted>=2020"}, "does not hold numbers"),
        ({"test_where": "Year>=2020", "require": ["Year"]}, "cannot also be an item"),
    ],
)
def test_what_cannot_be_a_test_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        build_card(years(), "Died", **options)


def test_later_patients_must_be_followed_long_enough():
    table = years()
    table["Days"] = np.where(table["Year"] >= 2020, table["Days"] // 10, table["Days"])
    with pytest.raises(InputError, match=r"cannot test the card\. Too few patients are followed"):
        build_card(table, "Died", follow_up="Days", within=1000, test_where="Year>=2020")
