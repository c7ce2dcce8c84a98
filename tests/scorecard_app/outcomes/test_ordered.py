"""A graded outcome, from a table to the card's risks and their validation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import somersd
from statsmodels.miscmodels.ordinal_model import OrderedModel

from scorecard_app import InputError, build_card, validate_card
from scorecard_app.cli import main
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.ordered import Ordered
from solvers.regression.newton import regress

GRADES = ["Home", "Rehabilitation", "Care home", "Died"]
CUTS = np.array([-0.7, 0.6, 2.0])


def discharged(size=600, seed=0):
    random = np.random.default_rng(seed)
    age, frail = random.normal(75, 9, size).round(), random.random(size) < 0.3
    eta = 0.1 * (age - 75) + 1.1 * (frail - 0.3)
    grades = np.digitize(eta + random.logistic(size=size), CUTS)
    return pd.DataFrame({"Age": age, "Frail": frail * 1, "Went": np.array(GRADES)[grades]}), grades, eta


def test_the_risk_of_each_grade_or_worse():
    table, _, eta = discharged(20_000)
    card = build_card(table, "Went", "care home", grades=GRADES)
    assert card.outcome.describe() == "Went is Care home or worse"
    assert [each.endpoint for each in card.all_risks] == ["Care home or worse", "Rehabilitation or worse", "Died"]
    fifths = np.array_split(np.argsort(card.total(table), kind="stable"), 5)
    for grade, cut in zip(GRADES[1:], CUTS, strict=True):
        errors = card.risk(table, grade=grade) - expit(eta - cut)
        assert [errors[each].mean() for each in fifths] == pytest.approx([0] * 5, abs=0.03)
    with pytest.raises(InputError, match="no risk of “Home” or worse"):
        card.risk(table, grade="Home")


@pytest.mark.parametrize("seed", range(12))
def test_the_risks_never_cross_even_in_a_small_cohort_with_thin_grades(seed):
    table, grades, _ = discharged(70, seed)
    grades = np.where(grades < 2, 0, 3)
    grades[:4] = 1, 1, 2, 2
    card = build_card(table.assign(Went=grades), "Went", 1 + seed % 3, grades=range(4), require=["Age"])
    risks = np.array([card.risk(table, grade=grade) for grade in (1, 2, 3)])
    assert (np.diff(risks, axis=0) <= 0).all()
    assert all(row.lower <= row.risk <= row.upper for each in card.all_risks for row in each.rows)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_validated_at_every_split(method):
    table, grades, _ = discharged()
    card, validation = validate_card(build_card(table, "Went", grades=GRADES, method=method), table, folds=3, repeats=1)
    assert validation.card.training["c_index"] == pytest.approx((somersd(grades, card.total(table)).statistic + 1) / 2)
    assert validation.useful
    for each in (validation, *validation.further):
        assert each.card.estimates["observed_expected"].value == pytest.approx(1, abs=0.05)
    assert len(validation.further) == validation.assumption.degrees_of_freedom == 2
    assert np.sum(validation.outcomes.counts, axis=0).tolist() == np.bincount(grades).tolist()


def test_proportional_odds_agree_with_statsmodels():
    table, grades, _ = discharged(300)
    terms = (table[["Age", "Frail"]] - [75, 0]).to_numpy(float)
    expected = OrderedModel(grades, terms, distr="logit").fit(method="newton", disp=False)
    slopes, covariance = regress(Ordered(grades, tuple(GRADES), 1).likelihood, terms.T)
    assert slopes == pytest.approx(expected.params[:2], rel=1e-4)
    assert np.sqrt(covariance.diagonal()) == pytest.approx(expected.bse[:2], rel=1e-3)


@pytest.mark.parametrize(
    ("event", "grades", "cause"),
    [
        (None, [*GRADES, "Hospice"], "No patient has “Hospice”"),
        (None, GRADES[:3], "also holds “Died”"),
        (None, [*GRADES, "home"], "listed twice"),
        (None, ["Home"], "2 to 10 grades"),
        ("Home", GRADES, "main split"),
    ],
)
def test_grades_that_do_not_fit_the_column_are_refused(event, grades, cause):
    with pytest.raises(InputError, match=cause):
        build_card(discharged(100)[0], "Went", event, grades=grades)


def test_the_command_line(tmp_path, capsys):
    discharged(300)[0].to_csv(path := tmp_path / "ward.csv", index=False)
    assert main(["build", str(path), "--outcome", "Went", "--grades", "|".join(GRADES), "--repeats", "1"]) == 0
    assert "C-index" in capsys.readouterr().out
