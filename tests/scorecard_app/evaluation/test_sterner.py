"""Risk groups, subgroups, periods and complete cases in a validation."""

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from scorecard_app import build_card, validate_card
from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.evaluation.evidence import with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.grouping import grouping_of
from scorecard_app.evaluation.resamples.resampling import patient_ids_of, resampling_for
from scorecard_app.reports.card.wording import card_status
from tests.sample_validations import validate_external


def clinic(size=900, seed=0):
    random = np.random.default_rng(seed)
    age, urea = random.normal(65, 12, size).round(), random.lognormal(1.8, 0.5, size).round(1)
    died = random.random(size) < 1 / (1 + np.exp(1.2 - 0.07 * (age - 65) - 1.5 * np.log(urea / 6)))
    others = {"Sex": random.choice(["F", "M"], size), "Year": random.integers(2016, 2021, size)}
    return pd.DataFrame(
        {"Age": age, "Urea": np.where(random.random(size) < 0.15, np.nan, urea), **others, "Died": died * 1}
    )


def external(card, table, **plan):
    return validate_external(table, cohort_for(table, card.outcome, card.settings), card, Plan(**plan))


@pytest.fixture(scope="module")
def card():
    return build_card(clinic(), "Died", risk_groups=[0.1, 0.4], exclude=["Year"])


def test_risk_groups_in_new_patients_are_their_counts(card):
    table = clinic(700, 1)
    died, places = table["Died"] == 1, np.digitize(card.total(table), [each.from_total for each in card.groups[1:]])
    for index, found in enumerate(external(card, table).groups):
        members = places == index
        assert (found.patients, found.events) == (members.sum(), died[members].sum())
        assert found.lower < found.risk == pytest.approx(died[members].mean())
        assert found.ratio_lower < found.likelihood_ratio == pytest.approx(members[died].mean() / members[~died].mean())


def test_validated_risk_groups_agree_with_the_thresholds(card):
    validated, validation = validate_card(card, clinic(), repeats=1)
    low, middle, high = validated.validation.groups
    assert low.risk < middle.risk < high.risk == pytest.approx(validation.card.estimates["ppv"].value)
    assert high.likelihood_ratio == pytest.approx(validation.card.estimates["positive_ratio"].value)
    assert [each.patients for each in (low, middle, high)] == [each.patients for each in card.groups]


def test_several_subgroups_scores_and_complete_cases(card):
    table = clinic(700, 1).assign(Old=lambda rows: rows["Age"] // 10, Older=lambda rows: rows["Age"] // 20)
    validation = external(card, table, subgroup_column=("Sex", "Year"), score_column=("Old", "Older"))
    assert [each.column for each in validation.breakdowns] == ["Sex", "Year"]
    assert [each.name for each in validation.models[1:]] == ["Old", "Older"]
    chosen = (
        (validation.breakdowns[0].groups[0], table["Sex"] == "F"),
        (validation.completeness.groups[0], table["Urea"].notna()),
    )
    for group, members in chosen:
        rows = table[members]
        assert group.estimates["auc"].value == pytest.approx(roc_auc_score(rows["Died"], card.total(rows)))
        assert group.estimates["observed_expected"].value == pytest.approx(rows["Died"].mean() / card.risk(rows).mean())
        flagged = card.total(rows) >= card.threshold.total
        assert group.estimates["sensitivity"].value == pytest.approx(flagged[rows["Died"] == 1].mean())
    assert external(card, table.dropna()).completeness is None


@pytest.mark.parametrize("column", ["Year", "Admitted", "Wave"])
def test_no_period_is_tested_by_a_card_that_saw_its_future(card, column):
    table = clinic()
    table = table.assign(Admitted=pd.to_datetime(table["Year"].astype(str)), Wave=table["Year"] - 2015)
    cohort = cohort_for(table, card.outcome, card.settings)
    sites = grouping_of(table, column, cohort.rows, patient_ids_of(cohort), sites=True)
    resampling = resampling_for(cohort, Plan(scheme="groups", group_column=column), 0, exact=False, sites=sites)
    years = [[set(table["Year"].iloc[rows]) for rows in resampling.split(fold)] for fold in range(len(resampling))]
    assert years == [[set(range(2016, year)), {year}] for year in range(2017, 2021)]


def test_periods_are_validated_and_named(card):
    validation = validate_card(card, clinic(), scheme="groups", group_column="Year")[1]
    assert "built on the earlier ones" in validation.source
    assert [bool(group.estimates.get("auc")) for group in validation.breakdowns[0].groups] == [False, *[True] * 4]


def test_each_site_has_censoring_weights_of_its_own():
    random, table = np.random.default_rng(0), clinic(1500).drop(columns="Year")
    site = random.choice(["Long", "New", "Short"], 1500)
    lost = random.uniform(0, np.select([site == "Long", site == "Short"], [4000, 1300], 600))
    times = random.exponential(1500 / np.exp(0.05 * (table["Age"] - 65)))
    table = table.assign(Site=site, Days=np.ceil(np.minimum(times, lost)), Died=(times < lost) * 1)
    card = replace(build_card(table, "Died", follow_up="Days", within=1000, exclude=["Site"]), origin=Origin.ENTERED)
    long, new, short = external(card, table, subgroup_column="Site").breakdowns[0].groups
    for group in (long, short):
        rows = table[site == group.name]
        assert group.observed == pytest.approx(1 - KaplanMeierFitter().fit(rows["Days"], rows["Died"]).predict(1000))
    assert (new.observed, "observed_expected" in new.estimates, "specificity" in new.estimates) == (None, False, False)


def test_the_patients_needed_do_not_depend_on_the_cards_size():
    cards = (build_card(clinic(), "Died", max_items=size) for size in (1, 5))
    small, large = (validate_card(each, clinic(), repeats=1)[1].sample_size for each in cards)
    assert small == large


def test_the_held_out_patients_test_the_finished_card():
    table = clinic()
    card, validation = validate_card(build_card(table, "Died", test_where="Year>=2019"), table, repeats=1)
    later, (test,) = table[table["Year"] >= 2019], card.external
    assert (validation.cohort.n_rows, test.patients) == (len(table) - len(later), len(later))
    assert test.auc == validation.held_out.auc.value == pytest.approx(roc_auc_score(later["Died"], card.total(later)))
    assert card_status(card) == "Validated in this cohort · tested on patients where Year is 2019 or more"
    card = with_rule(card, validation, Rule("sensitivity", 0.95))[0]
    flagged = card.total(later) >= card.threshold.total
    assert [each.sensitivity for each in card.external] == [pytest.approx(flagged[later["Died"] == 1].mean())]


@pytest.mark.parametrize("seed", range(6))
def test_validation_never_makes_a_group_look_safer_than_its_own_patients_were(seed):
    table = clinic(200, seed)
    groups = validate_card(build_card(table, "Died", risk_groups=[0.08, 0.2, 0.5]), table, repeats=1)[1].groups
    assert groups[0].risk >= groups[0].events / groups[0].patients - 1e-9
    assert all(each.risk > 0 for each in groups if each.events)


def test_a_timed_card_without_items_is_exactly_as_good_as_chance():
    random = np.random.default_rng(3)
    table = pd.DataFrame(
        {"X": random.normal(size=150), "Days": random.integers(1, 900, 150), "Died": np.arange(150) % 2}
    )
    card, validation = validate_card(build_card(table, "Died", follow_up="Days"), table, folds=3, repeats=1)
    assert (card.items, validation.discrimination.lower) == ((), 0.5)
    assert "no better than chance" in card.validation.cautions[0]
