"""From totals to risks and the action threshold."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from scorecard_app.cards import risk_fitting
from scorecard_app.cards.risks import MAX_ROWS, Rule, choose_threshold
from scorecard_app.outcomes.binary import Binary


def fit_risks(totals, events, possible, **options):
    return risk_fitting.fit_risks(totals, Binary(events), possible, **options)[0]


def sample(patients=6000, top=10, seed=0):
    random = np.random.default_rng(seed)
    totals = random.integers(top + 1, size=patients) * 1.0
    return totals, random.logistic(size=patients) < 4 * totals / top - 3, np.arange(top + 1.0)


def test_risks_and_intervals_agree_with_statsmodels():
    totals, events, possible = sample()
    risks = fit_risks(totals, events, possible)
    oracle = sm.GLM(events * 1.0, sm.add_constant(totals), sm.families.Binomial()).fit()
    assert (risks.intercept, risks.slope) == pytest.approx(oracle.params, rel=1e-3)
    line = oracle.get_prediction(sm.add_constant(possible), which="linear")
    patients, cases = np.bincount(totals.astype(int)), np.bincount(totals.astype(int), events)
    weights = patients * expit(line.predicted) * expit(-line.predicted)
    misfit = ((cases - patients * expit(line.predicted)) ** 2 / weights).sum() - (len(possible) - 2)
    scatter = 0.15**2 + max(misfit, 0) / (weights.sum() - (weights**2).sum() / weights.sum())
    expected = expit(line.predicted[:, None] + np.outer(np.sqrt(line.se**2 + scatter), [0, -1.96, 1.96]))
    assert np.array([(row.risk, row.lower, row.upper) for row in risks.rows]) == pytest.approx(expected, abs=1e-3)


def test_parameters_shrink_the_slope_and_keep_the_event_rate():
    totals, events, possible = sample(400)
    chi_squared = sm.Logit(events * 1.0, sm.add_constant(totals)).fit(disp=0).llr
    plain, shrunk = (fit_risks(totals, events, possible, parameters=each) for each in (0, 20))
    assert shrunk.slope / plain.slope == pytest.approx(chi_squared / (chi_squared + 20), rel=0.01)
    assert shrunk.at(totals).mean() == pytest.approx(events.mean(), abs=1e-6)


def test_a_stated_prevalence_undoes_case_control_sampling():
    totals, events, possible = sample(40_000)
    kept = events | (np.arange(len(events)) % 4 == 0)
    corrected = fit_risks(totals[kept], events[kept], possible, prevalence=events.mean())
    assert corrected.at(possible) == pytest.approx(fit_risks(totals, events, possible).at(possible), abs=0.015)
    assert corrected.prevalence == events.mean()


@given(st.integers(0, 999), st.integers(4, 1500), st.sampled_from([0, 1, 12, 900]), st.sampled_from([-1, 0, 1, 99]))
def test_the_table_is_sound_for_any_totals(seed, patients, top, strength):
    random = np.random.default_rng(seed)
    totals, possible = random.integers(top + 1, size=patients) / 2, np.arange(-1, top + 3) / 2
    events = random.logistic(size=patients) < strength * (totals - top / 4)
    events[:2] = True, False
    risks = fit_risks(totals, events, possible, parameters=seed % 3)
    assert len(risks.rows) <= MAX_ROWS
    assert (np.diff(risks.at(possible)) >= 0).all()
    assert [row.patients for row in risks.rows] == np.bincount(risks.positions(totals)).tolist()
    assert [row.events for row in risks.rows] == np.bincount(risks.positions(totals), events).tolist()
    assert all(0 < row.risk < 1 and row.lower <= row.risk <= row.upper for row in risks.rows)
    assert all(row.patients >= min(5, patients) for row in risks.rows)
    assert all(
        risks.rows[at].low <= total <= risks.rows[at].high
        for total, at in zip(possible, risks.positions(possible), strict=True)
    )


def test_separated_groups_claim_no_more_than_their_numbers_can_show():
    totals = np.repeat([0.0, 1, 2, 3], [150, 100, 50, 100])
    rows = fit_risks(totals, totals >= 2, np.arange(4.0)).rows
    assert (rows[0].risk, rows[0].upper) == pytest.approx((0.5 / 250.5, 3 / 253), abs=1e-8)
    assert (rows[-1].risk, rows[-1].lower) == pytest.approx((150 / 150.5, 150 / 153), abs=1e-8)


def test_a_row_starts_at_the_users_total_even_where_totals_are_thin():
    totals, events, possible = sample(60, 40)
    for total in (7.0, 20.0, 33.0):
        risks = fit_risks(totals, events, possible, boundaries=[total])
        assert choose_threshold(risks, Rule("total", total)).total == total


def test_each_rule_picks_the_total_that_a_direct_search_does():
    totals, events, possible = sample()
    risks, flagged = fit_risks(totals, events, possible), totals >= possible[:, None]
    found, spared = flagged[:, events].mean(axis=1), (~flagged[:, ~events]).mean(axis=1)
    errors = 4 * (~flagged[:, events]).sum(axis=1) + flagged[:, ~events].sum(axis=1)
    expected = {
        Rule(): (found + spared).argmax(),
        Rule("cost", 4): errors.argmin(),
        Rule("sensitivity", 0.9): np.flatnonzero(found >= 0.9)[-1],
        Rule("risk", 0.3): np.flatnonzero(risks.at(possible) >= 0.3)[0],
    }
    for rule, at in expected.items():
        threshold = choose_threshold(risks, rule)
        assert (threshold.total, threshold.sensitivity, threshold.specificity) == pytest.approx(
            (at, found[at], spared[at])
        )


def test_there_is_no_threshold_that_flags_nobody_or_tells_nobody_apart():
    totals, events, possible = sample()
    assert choose_threshold(fit_risks(totals, events, possible), Rule("risk", 0.99)) is None
    assert choose_threshold(fit_risks(0 * totals, events, possible[:1]), Rule()) is None


def test_intervals_hold_the_truth_in_a_large_cohort_whose_risks_leave_the_line():
    truth = np.array([0.04, 0.05, 0.14, 0.15, 0.36, 0.40, 0.62])
    totals = np.repeat(np.arange(7.0), 10_000)
    events = np.random.default_rng(0).random(len(totals)) < truth[totals.astype(int)]
    rows = fit_risks(totals, events, np.arange(7.0)).rows
    assert all(row.lower <= risk <= row.upper for row, risk in zip(rows, truth, strict=True))
    assert all(row.upper - row.lower < 0.3 for row in rows)
