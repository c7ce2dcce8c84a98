import pytest

from scorecard_app.cards.patient import assess, typed_number
from tests.sample_cards import AGE, LACTATE, PRESSURE, card_of, groups_at

CARD = card_of(AGE, LACTATE, PRESSURE).regrouped(groups_at(5, action=5, advice=["Watch", "Call"]))


def test_nothing_known_gives_no_risk_and_no_advice():
    patient = assess(CARD, {})
    assert (patient.row, patient.act, patient.advice) == (None, None, "")


def test_advice_is_withheld_only_where_the_gaps_could_cross_the_threshold():
    open_case = assess(CARD, {(0, 0): 2})
    assert (open_case.total, open_case.lowest, open_case.highest, open_case.unknown) == (3, 3, 9, 2)
    assert (open_case.withheld, open_case.advice, open_case.act) == (True, "", None)
    assert open_case.row is not None
    assert assess(CARD, {(0, 0): 2, (1, 0): 1}).advice == "Call"
    assert assess(CARD, {(0, 0): 0, (1, 0): 1}).advice == "Watch"


def test_a_gap_cannot_matter_once_the_other_part_of_an_either_has_the_points():
    patient = assess(CARD, {(0, 0): 0, (1, 0): 0, (2, 0): 0})
    assert (patient.lowest, patient.highest) == (2, 2)


def test_advice_that_the_gaps_could_change_is_withheld_below_the_threshold_too():
    card = CARD.regrouped(groups_at(3, 5, action=5, advice=["Home", "Admit", "Admit"]))
    patient = assess(card, {(0, 0): 0, (1, 0): 1})
    assert (patient.act, patient.advice, patient.withheld) == (False, "", True)


@pytest.mark.parametrize(
    ("text", "value"),
    [(" 37.5 ", 37.5), ("37,5", 37.5), ("−2", -2), ("0,125", 0.125), ("1,200", None), ("nan", None), ("", None)],
)
def test_typed_numbers(text, value):
    assert typed_number(text) == value
