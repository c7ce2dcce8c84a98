import numpy as np
import pytest

from scorecard_app.cards.known_scores import (
    KNOWN_SCORES,
    Match,
    entered_fields,
    likely_column,
    likely_match,
    meeting,
    runs_backwards,
)
from scorecard_app.errors import InputError
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.cohort import Predictor

QSOFA, CURB, WELLS = KNOWN_SCORES
MIND, CONFUSION, UREA, AGE, LIKELY, CANCER = (
    next(each for score in KNOWN_SCORES for each in score.criteria if each.name.startswith(name))
    for name in ("Glasgow", "Confusion", "Urea", "Age", "No other", "Active")
)


def column(name, *values, **facts):
    return Predictor(name, np.array(values, dtype=float), **facts)


@pytest.mark.parametrize("facts", [{"categories": ("No", "Yes")}, {"yes_no": True}], ids=["words", "0 and 1"])
@pytest.mark.parametrize(
    ("criterion", "same", "opposite"),
    [
        (
            LIKELY,
            ["PE most likely", "Alternative diagnosis less likely than PE", "PE more likely than other diagnoses"],
            ["Alternative diagnosis more likely", "other_dx_as_likely", "PE unlikely"],
        ),
        (
            MIND,
            ["Unconscious", "Altered consciousness", "Not alert", "GCS<15", "Abnormal mentation"],
            ["Conscious", "Alert", "Normal mentation", "GCS 15", "notConfused"],
        ),
        (CONFUSION, ["Confused", "Disoriented"], ["No confusion", "Oriented"]),
        (CANCER, ["Cancer"], ["Cancer-free", "no_malignancy"]),
        (AGE, ["Age over 65"], ["Age <65"]),
    ],
)
def test_a_column_of_the_opposite_meaning_counts_when_it_says_no(criterion, same, opposite, facts):
    for name in (*same, *opposite):
        found = likely_column(criterion, [column(name, 0, 1, **facts)])
        assert meeting(criterion, Match(found)).tolist() == ([0, 1] if name in same else [1, 0]), name


def test_avpu_is_no_glasgow_coma_scale():
    letters = column("AVPU", 0, 1, 2, 3, categories=("A", "P", "U", "V"))
    assert meeting(MIND, Match(letters)).tolist() == [0, 1, 1, 1]
    codes = column("AVPU", 1, 1, 2, 4)
    with pytest.raises(InputError, match="Type its cut-off"):
        entered_fields(QSOFA, {MIND: Match(codes)})
    assert meeting(MIND, Match(codes, cut=2, negated=True)).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("found", "cut"),
    [
        (column("Urea", 4, 7, 15), 7),
        (column("Urea", 6, 42, 90), None),
        (column("Urea", 6, 16, 40), None),
        (column("BUN", 9, 19, 50), 19.607),
        (column("Urea nitrogen", 9, 19, 50, unit="mg/dL"), 19.607),
    ],
)
def test_a_cut_off_is_offered_only_on_the_columns_own_scale(found, cut):
    assert likely_match(UREA, found).cut == cut


@pytest.mark.parametrize(("ages", "cause"), [((70, 80), "Every patient meets"), ((20, 40), "No patient meets")])
def test_an_item_that_all_or_none_meet_is_refused(ages, cause):
    with pytest.raises(InputError, match=cause):
        entered_fields(CURB, {AGE: Match(column("Age", *ages, np.nan))})


def test_a_risk_factor_that_protects_is_noticed():
    random = np.random.default_rng(0)
    met = random.integers(0, 2, 300).astype(float)
    endpoint = Binary(random.random(300) < 0.1 + 0.25 * met).main
    assert [runs_backwards(each, endpoint) for each in (met, 1 - met, random.permutation(met))] == [False, True, False]
