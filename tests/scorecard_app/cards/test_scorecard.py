import json
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace

from scorecard_app import InputError, load_card
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from tests.sample_cards import ward_card, ward_patients

FORMAT_1 = Path(__file__).parents[2] / "formats" / "card-1.json"


def test_a_file_of_format_1_still_opens_and_scores():
    card = load_card(FORMAT_1)
    table = pd.DataFrame(
        {"age ": [75, None, 30], "Smoker": ["yes", "Vapes", "No"], "Systolic": [90] * 3, "Diastolic": [60, 61, None]}
    )
    assert [each.tolist() for each in card.score(table)] == [[6, 1, 0], [0, 2, 1]]
    assert card.risk(table).tolist() == [0.36, 0.08, 0.08]
    assert (card.group_at(2).advice, card.group_at(3).advice) == ("", "Senior review.")


def test_a_saved_card_comes_back_the_same(tmp_path):
    ward_card().save(tmp_path / "card.json")
    assert load_card(tmp_path / "card.json") == ward_card()


def test_one_patient_alone_gets_the_same_total_as_among_many():
    card, table = ward_card(), ward_patients(40)
    assert [card.total(table.iloc[[at]])[0] for at in range(40)] == card.total(table).tolist()


def test_missing_columns_are_refused_by_name():
    with pytest.raises(InputError, match="“Age” and “Diastolic”"):
        ward_card().total(ward_patients(5).drop(columns=["Age", "Diastolic"]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "newer version"),
        ({"items": [{"column": "Age", "cuts": [2, 1], "points": [0, 1, 2], "unknown": 0}]}, "rising order"),
        ({"outcome": 3}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_gets_a_clear_message(tmp_path, change, cause):
    (tmp_path / "card.json").write_text(json.dumps(json.loads(FORMAT_1.read_bytes()) | change))
    with pytest.raises(InputError, match=cause):
        load_card(tmp_path / "card.json")


@pytest.mark.parametrize(("event", "title"), [("Yes", "Died"), (1, "Died"), (0, "Died is 0"), ("ICU", "Died is ICU")])
def test_the_default_title_drops_a_plain_yes(event, title):
    assert ward_card(outcome=Outcome(column="Died", event=event), title="").heading == f"Risk score: {title}"


def test_a_timed_cards_title_names_the_event_and_the_span_alone():
    outcome = Outcome(column="Status", event="Relapse", follow_up="Days", within="5 years", competing=("Died",))
    assert ward_card(outcome=outcome, title="").heading == "Risk score: Relapse within 5 years"
    labelled = replace(outcome, reading=ColumnReading(label="Vital status"))
    assert ward_card(outcome=labelled, title="").heading == "Risk score: Relapse within 5 years"


def test_a_script_hears_of_values_that_the_card_cannot_score(caplog):
    card, table = ward_card(), ward_patients(40)
    card.total(table)
    assert caplog.messages == []
    card.total(table.assign(Smoker=[None, "Vapes", 2, "Yes"] * 10))
    assert caplog.messages == [
        "“Smoker” has 20 cells with a category that the card does not have, scored as not known."
    ]


@pytest.mark.parametrize("patient", [{"Age": [70]}, pd.Series({"Age": 70})], ids=["dict", "Series"])
def test_scoring_anything_but_a_table_names_the_remedy(patient):
    with pytest.raises(InputError, match="must be a pandas DataFrame"):
        ward_card().total(patient)
