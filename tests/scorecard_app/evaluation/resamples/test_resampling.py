"""Who trains and who tests, and how a column becomes groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scorecard_app.errors import InputError
from scorecard_app.evaluation.plan import Plan, check_plan
from scorecard_app.evaluation.resamples.grouping import grouping_of
from scorecard_app.evaluation.resamples.resampling import patient_ids_of, resampling_for, sized_plan
from scorecard_app.outcomes.binary import Binary
from tests.sample_validations import built, ward


@pytest.fixture(scope="module")
def study():
    return built(ward())


def grouped(values, **keywords):
    rows = np.arange(len(values))
    groups = grouping_of(pd.DataFrame({"Column": values}), "Column", rows, rows, **keywords)
    return dict(zip(groups.names, np.bincount(groups.codes).tolist(), strict=True))


def test_each_round_tests_everyone_once_in_stratified_folds(study):
    cohort = study[1]
    resampling = resampling_for(cohort, Plan(folds=5, repeats=2), 0, exact=False)
    tests = [resampling.split(at)[1] for at in range(10)]
    for folds in (tests[:5], tests[5:]):
        assert sorted(np.concatenate(folds)) == list(range(400))
        assert np.ptp([cohort.events[test].sum() for test in folds]) <= 1
    assert set(tests[0]) != set(tests[5])


@pytest.mark.parametrize("scheme", ["cross-validation", "bootstrap", "groups"])
def test_rows_of_one_patient_stay_together(study, scheme):
    table, cohort = study[0], replace(study[1], patient_ids=7 * (np.arange(400) // 2))
    sites = grouping_of(table, "Site", cohort.rows, patient_ids_of(cohort)) if scheme == "groups" else None
    resampling = resampling_for(cohort, Plan(scheme=scheme), 0, exact=True, sites=sites)
    for at in range(len(resampling)):
        train, test = resampling.split(at)
        assert len(train) > len(test) / 2 > 0
        assert not set(cohort.patient_ids[train]) & set(cohort.patient_ids[test])


def test_a_bootstrap_sample_keeps_the_size_of_each_outcome_group(study):
    cohort = study[1]
    train, test = resampling_for(cohort, Plan(scheme="bootstrap"), 0, exact=False).split(3)
    assert (len(train), cohort.events[train].sum()) == (400, cohort.events.sum())
    assert set(test) == set(range(400)) - set(train)


@pytest.mark.parametrize(
    ("rows", "fewest", "exact", "sized"),
    [
        (300, 80, False, (10, 3)),
        (60, 4, False, (4, 7)),
        (5000, 900, False, (5, 2)),
        (10**6, 10**5, False, (5, 1)),
        (300, 80, True, (5, 2)),
    ],
)
def test_the_default_is_sized_to_the_cohort(rows, fewest, exact, sized):
    plan = sized_plan(Plan(), rows, fewest, exact=exact)
    assert (plan.folds, plan.repeats) == sized


def test_two_events_are_too_few(study):
    with pytest.raises(InputError, match="only 2 patients"):
        resampling_for(replace(study[1], target=Binary(np.arange(400) < 2)), Plan(), 0, exact=False)


@pytest.mark.parametrize(
    "plan",
    [
        Plan(folds=1),
        Plan(repeats=0),
        Plan(scheme="groups"),
        Plan(scheme="bootstrap", repeats=5),
        Plan(time_budget=0),
        Plan(scheme="guess"),
    ],
)
def test_a_senseless_plan_is_refused(plan):
    with pytest.raises(InputError):
        check_plan(plan)


def test_small_groups_go_unnamed():
    assert grouped(["A"] * 20 + ["B"] * 10 + ["Dr Rare"] * 9 + [None] * 12) == {
        "A": 20,
        "B": 10,
        "Not known": 12,
        "Smaller groups together": 9,
    }


def test_a_column_of_names_gives_no_groups():
    with pytest.raises(InputError, match="does not divide"):
        grouped([f"Patient {at}" for at in range(100)])


def test_measurements_fall_into_quarters_and_site_numbers_do_not():
    values = np.repeat(np.arange(20.0, 100), 10)
    assert grouped(values) == {"under 40": 200, "40 to under 60": 200, "60 to under 80": 200, "80 or more": 200}
    assert len(grouped(values, sites=True)) == 80


@pytest.mark.parametrize(("days", "first"), [(1000, "2021"), (300, "2021Q1"), (90, "2021-01")])
def test_dates_fall_into_periods(days, first):
    assert next(iter(grouped(pd.date_range("2021-01-01", periods=days)))) == first
