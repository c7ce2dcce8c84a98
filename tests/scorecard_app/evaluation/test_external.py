"""External tests of every kind of card, from Python."""

import numpy as np
import pandas as pd
import pytest

from scorecard_app import InputError, build_card, validate_externally
from tests.sample_cards import ward_patients


def followed(patients, seed, hazard=1.0, longest=3000):
    """Half are censored, and some die of another cause (status 2)."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.normal(50, 10, patients).round(2) for name in ("A", "B", "C")})
    rate = hazard * np.exp(0.07 * (table["A"] - 50) + 0.04 * (table["B"] - 50)) / 2500
    times = [random.uniform(1, longest, patients), random.exponential(1 / rate), random.exponential(9000, patients)]
    return table.assign(Days=np.min(times, axis=0).round() + 1, Status=np.argmin(times, axis=0)), rate


def incidence(rate, days):
    return rate / (rate + 1 / 9000) * -np.expm1(-(rate + 1 / 9000) * days)


@pytest.fixture(scope="module")
def timed():
    table = followed(4000, 0)[0]
    return build_card(table, "Status", event=1, follow_up="Days", within=["5 years", "1 year"], competing=[2]), table


def test_a_well_calibrated_timed_card_passes_and_recalibration_keeps_it_so(timed):
    (card, training), (table, rate) = timed, followed(4000, 1)
    fitted, test = validate_externally(card, table, training=training, recalibrate=True)
    assert (test.kind, test.useful, test.overlap, test.cohort.n_rows) == ("external", True, 0, 4000)
    (evidence,) = fitted.external
    assert (evidence.observed_expected, evidence.slope) == pytest.approx((1, 1), abs=0.1)
    for each in (card, fitted):
        for span, days in (("5 years", 1826), ("1 year", 365)):
            errors = pd.Series(each.risk(table, within=span) - incidence(rate, days))
            assert errors.groupby(pd.qcut(card.total(table), 4, duplicates="drop")).mean().abs().max() < 0.04


def test_recalibration_follows_a_higher_hazard(timed):
    table, rate = followed(4000, 2, hazard=2)
    fitted, test = validate_externally(timed[0], table, recalibrate=True)
    assert (test.overlap, fitted.external[0].observed_expected > 1.25) == (None, True)
    assert fitted.risk(table).mean() == pytest.approx(incidence(rate, 1826).mean(), abs=0.025)


def test_follow_up_in_months_or_as_dates_and_other_status_codes_give_the_same_test(timed):
    card, table = timed[0], followed(800, 3)[0]
    expected = validate_externally(card, table)[1].card.estimates["observed_expected"].value
    months, start = table.assign(Days=table["Days"] / 30.4375), pd.Timestamp("2015-01-20")
    words = {0: "alive", 1: "relapse", 2: "died"}
    for other, keywords in (
        (months, {"units": {"Days": "months"}}),
        (months.rename(columns={"Days": "fu_months"}), {"follow_up": "fu_months"}),
        (
            table.assign(In=start, Out=start + pd.to_timedelta(table["Days"], "D")),
            {"follow_up": "Out", "follow_up_from": "In"},
        ),
        (table.assign(Status=table["Status"].map(words)), {"recode": {"Status": {v: k for k, v in words.items()}}}),
    ):
        found = validate_externally(card, other, **keywords)[1]
        assert found.card.estimates["observed_expected"].value == pytest.approx(expected)
    with pytest.raises(InputError, match="Too few patients are followed"):
        validate_externally(card, months)
    with pytest.raises(InputError, match="Say what each value means"):
        validate_externally(card, table.assign(Status=table["Status"] + 1))


def test_a_further_horizon_that_nobody_reaches_is_left_untested(timed):
    card = build_card(timed[1], "Status", event=1, follow_up="Days", within=["1 year", "5 years"], competing=[2])
    table = followed(800, 4, longest=900)[0]
    tested, test = validate_externally(card, table)
    assert (test.further, tested.further_risks) == ((), card.further_risks)
    with pytest.raises(InputError, match="risks within 5 years"):
        validate_externally(card, table, recalibrate=True)


def test_an_ordered_card_is_tested_and_recalibrated_at_every_split():
    def graded(seed, shift):
        table = followed(2500, seed)[0][["A", "B", "C"]]
        latent = shift + 0.1 * (table["A"] - 50) + np.random.default_rng(seed + 9).logistic(size=len(table))
        return table.assign(Grade=np.digitize(latent, [-0.5, 1, 2.5]))

    card, table = build_card(graded(0, 0), "Grade", grades=[0, 1, 2, 3]), graded(1, 1)
    fitted, test = validate_externally(card, table, recalibrate=True, cohort_name="North")
    assert (test.useful, len(test.further), fitted.recalibrated_on) == (True, 2, "North")
    for grade in (1, 2, 3):
        observed = (table["Grade"] >= grade).mean()
        assert card.risk(table, grade=grade).mean() < observed - 0.05
        assert fitted.risk(table, grade=grade).mean() == pytest.approx(observed, abs=0.02)


def test_the_training_patients_are_no_test():
    table = ward_patients()
    card = build_card(table, "Died")
    with pytest.raises(InputError, match="match the training data"):
        validate_externally(card, table[table["Smoker"] == "No"], training=table)


def test_a_patient_with_several_rows_counts_once_and_is_left_out_whole():
    training, new = ward_patients(), ward_patients(300, seed=1).assign(**{"Patient ID": range(600, 900)})
    training["Patient ID"] = range(600)
    first = pd.concat([training[:100], new])
    later = first.assign(Lactate=first["Lactate"] + 1, Systolic=first["Systolic"] - 9, Temperature=37.0, Diastolic=70)
    card = build_card(training, "Died")
    test = validate_externally(card, pd.concat([later, first]), training=training)[1]
    assert (test.overlap, test.cohort.n_rows) == (100, 300)
