"""Copies and empty outcomes must not change the event rate unseen."""

import pandas as pd

from scorecard_app import build_card
from scorecard_app.cards.settings import Settings
from tests.sample_cards import ward_patients

TABLE = ward_patients(500)
DIED = TABLE["Died"] == "Yes"


def test_events_that_were_repeated_to_balance_a_table_count_once():
    table = TABLE.assign(Marker=TABLE.index * 37 % 211 / 10)
    balanced = pd.concat([table, table[DIED], table[DIED]], ignore_index=True)
    risks = build_card(balanced, "Died").risks
    assert (risks.patients, risks.events) == (500, DIED.sum())
    assert build_card(balanced, "Died", rows="each").risks.events == 3 * DIED.sum()


def test_a_card_says_when_empty_outcomes_outnumber_the_noes():
    card = build_card(TABLE.assign(Died=TABLE["Died"].where(DIED | (TABLE.index % 4 == 0))), "Died")
    assert any("far too high" in each for each in card.cautions)


def test_the_column_that_picks_the_test_patients_follows_a_renaming():
    settings = Settings(test_where="Year of entry >= 2020")
    assert settings.for_columns({"Year": "Y", "Year of entry": "Entry"}).test_where == "Entry >= 2020"
