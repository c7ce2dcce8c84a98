"""Every figure against scikit-learn, statsmodels or a worked example, on totals with many ties."""

import numpy as np
import patsy
import pytest
import scipy.stats
import statsmodels.api as sm
from sklearn import metrics as oracle
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from scorecard_app.evaluation.resamples.resampling import training_weight
from scorecard_app.evaluation.statistics import curves, metrics
from scorecard_app.evaluation.statistics.intervals import (
    logit_interval,
    normal_interval,
    share_of,
    weighted_sum,
    wilson_interval,
)
from scorecard_app.evaluation.statistics.thresholds import figures
from scorecard_app.outcomes.binary import Binary
from scorecard_app.outcomes.roc import Roc


def predictions(events, scores, risks=None, *, resamples=None, rows=None, patient_ids=None, weights=None):
    rows = np.arange(len(events)) if rows is None else rows
    patient_ids = rows if patient_ids is None else patient_ids
    return metrics.Predictions(
        rows,
        patient_ids,
        np.zeros(len(events), dtype=int) if resamples is None else resamples,
        np.asarray(events, dtype=bool),
        np.asarray(scores, dtype=float),
        risks,
        np.ones(len(events)) if weights is None else weights,
        patient_ids.max() + 1,
    )


@pytest.fixture(params=range(3))
def tied(request):
    random = np.random.default_rng(request.param)
    totals = random.integers(0, 7, 240) / 2
    events = random.random(240) < 1 / (1 + np.exp(2 - totals))
    return events, totals, 1 / (1 + np.exp(3.4 - 1.5 * totals))


def placements(events, scores):
    wins = (scores[events][:, None] > scores[~events]) + 0.5 * (scores[events][:, None] == scores[~events])
    return wins.mean(axis=1), wins.mean(axis=0)


def delong(cases, others):
    return cases.var(ddof=1) / len(cases) + others.var(ddof=1) / len(others)


def test_auc_and_its_variance_are_delongs(tied):
    events, totals, _ = tied
    found = metrics.auc(predictions(events, totals))
    assert found.value == pytest.approx(oracle.roc_auc_score(events, totals))
    assert Roc(totals, Binary(events).main).auc == pytest.approx(found.value)
    assert found.variance == pytest.approx(delong(*placements(events, totals)))


def test_the_paired_difference_is_delongs(tied):
    events, totals, _ = tied
    other = (totals + np.random.default_rng(9).normal(size=len(totals))).round()
    gap = metrics.difference(*(metrics.auc(predictions(events, each)) for each in (totals, other)), 1.0)
    paired = [a - b for a, b in zip(placements(events, totals), placements(events, other), strict=True)]
    assert gap.value == pytest.approx(paired[0].mean())
    assert gap.upper - gap.value == pytest.approx(1.959964 * delong(*paired) ** 0.5)


def test_totals_of_different_resamples_are_never_compared(tied):
    events, totals, _ = tied
    keep = np.concatenate([np.flatnonzero(events)[:60], np.flatnonzero(~events)[:120]])
    events, totals, folds = events[keep], totals[keep], np.arange(180) % 3
    found = metrics.auc(predictions(events, totals * (1 + folds) + 100 * folds, resamples=folds))
    assert found.value == pytest.approx(
        np.mean([oracle.roc_auc_score(events[folds == k], totals[folds == k]) for k in range(3)])
    )


@pytest.mark.parametrize("repeated", ["resample", "row"])
def test_testing_a_patient_again_does_not_narrow_the_interval(tied, repeated):
    events, totals, risks = tied
    once = metrics.measures(predictions(events, totals, risks))
    same, arrays = np.tile(np.arange(240), 3), [np.tile(each, 3) for each in tied]
    if repeated == "resample":
        again = predictions(*arrays, rows=same, resamples=np.repeat(np.arange(3), 240), weights=np.full(720, 1 / 3))
    else:
        again = predictions(*arrays, patient_ids=same)
    for name, measure in metrics.measures(again).items():
        assert measure.value == pytest.approx(once[name].value)
        assert measure.variance == pytest.approx(once[name].variance, rel=0.02)


def test_the_roc_curve_joins_tied_totals_by_straight_lines(tied):
    events, totals, _ = tied
    false_alarms, found, _ = oracle.roc_curve(events, totals)
    expected = np.interp(np.linspace(0, 1, metrics.ROC_POINTS), false_alarms, found)
    assert metrics.roc_curve(predictions(events, totals)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("shift", [0, -7])
def test_brier_slope_and_intercept(tied, shift):
    events, totals, risks = tied
    log_odds = np.log(risks / (1 - risks)) + shift
    risks = 1 / (1 + np.exp(-log_odds))
    found = metrics.measures(predictions(events, totals, risks))
    assert found["brier"].value == pytest.approx(oracle.brier_score_loss(events, risks))
    line = sm.GLM(events, sm.add_constant(log_odds), sm.families.Binomial()).fit(cov_type="HC0")
    level = sm.GLM(events, np.ones(240), sm.families.Binomial(), offset=log_odds).fit(cov_type="HC0")
    for name, fitted in (("slope", line), ("intercept", level)):
        assert found[name].value == pytest.approx(fitted.params[-1], abs=1e-6)
        assert found[name].variance ** 0.5 == pytest.approx(fitted.bse[-1], rel=1e-3)


def test_weights_correct_to_another_event_rate(tied):
    events, totals, risks = tied
    weights = np.where(events, 0.1, 1.0)
    found = metrics.measures(predictions(events, totals, risks, weights=weights))
    line = sm.GLM(events, sm.add_constant(np.log(risks / (1 - risks))), sm.families.Binomial(), var_weights=weights)
    assert found["brier"].value == pytest.approx(oracle.brier_score_loss(events, risks, sample_weight=weights))
    assert found["slope"].value == pytest.approx(line.fit().params[1], abs=1e-6)
    assert found["auc"].value == pytest.approx(oracle.roc_auc_score(events, totals))


@pytest.mark.parametrize("risks", [[0.3] * 6, [0.1, 0.2, 0.3, 0.6, 0.7, 0.8]])
def test_one_risk_for_all_or_perfect_separation_gives_no_slope(risks):
    assert "slope" not in metrics.measures(predictions([0, 0, 0, 1, 1, 1], risks, np.array(risks)))


def test_net_benefit_worked_example():
    risks = np.array([0.1, 0.1, 0.2, 0.2, 0.2, 0.5, 0.5, 0.5, 0.5, 0.9])
    found = curves.net_benefit(predictions([0, 1, 0, 0, 1, 0, 0, 1, 1, 1], risks, risks), np.array([0.2, 0.5, 0.95]))[0]
    assert found == pytest.approx([0.4 - 0.4 * 0.25, 0.3 - 0.2, 0])


def test_calibration_keeps_equal_risks_together(tied):
    events, totals, risks = tied
    points = curves.calibration_points(predictions(events, totals, risks), 50)
    assert [point.predicted for point in points] == pytest.approx(np.unique(risks))
    for point, total in zip(points, np.unique(totals), strict=True):
        group = events[totals == total]
        assert point.observed.value == pytest.approx(group.mean())
        assert point.observed.upper == pytest.approx(proportion_confint(group.sum(), len(group), method="wilson")[1])


def test_figures_at_a_threshold(tied):
    events, totals, _ = tied
    flagged = totals >= 1.5
    shares = np.array([flagged[~events].mean(), flagged[events].mean()])
    found = figures(shares, (events.sum(), (~events).sum()), events.mean(), False)
    assert found["balanced_accuracy"].value == pytest.approx(oracle.balanced_accuracy_score(events, flagged))
    assert found["accuracy"].value == pytest.approx(oracle.accuracy_score(events, flagged))
    groups = {
        "sensitivity": flagged[events],
        "specificity": ~flagged[~events],
        "ppv": events[flagged],
        "npv": ~events[~flagged],
        "accuracy": flagged == events,
        "flagged": flagged,
    }
    for name, right in groups.items():
        assert found[name].value == pytest.approx(right.mean())
        expected = proportion_confint(right.sum(), len(right), method="wilson")
        assert (found[name].lower, found[name].upper) == pytest.approx(expected)


def test_predictive_values_at_a_stated_prevalence_follow_bayes():
    found = figures(np.array([0.2, 0.9]), (100, 100), 0.01, True)
    assert found["ppv"].value == pytest.approx(0.009 / (0.009 + 0.198))
    assert found["npv"].value == pytest.approx(0.792 / (0.792 + 0.001))
    assert found["accuracy"].value == pytest.approx(0.801)


def test_combined_intervals_cover():
    random = np.random.default_rng(0)
    draws = [
        (wilson_interval(a / 40, 40), wilson_interval(b / 80, 80))
        for a, b in random.binomial((40, 80), (0.9, 0.15), (2000, 2))
    ]
    truths = {
        0.045 / (0.045 + 0.1425): [share_of(*pair, 0.05) for pair in draws],
        0.525: [weighted_sum((0.5, 0.5), pair) for pair in draws],
    }
    for truth, intervals in truths.items():
        assert 0.93 < np.mean([each.lower <= truth <= each.upper for each in intervals]) < 0.975


def test_a_perfect_auc_still_has_an_interval():
    assert 0.6 < logit_interval(1.0, 0.0, 10).lower < 0.8


@pytest.mark.parametrize(
    ("training", "held_out", "weight"), [(0.8, 0.8, 0.368), (0.9, 0.5, 0), (0.9, 0.4, 0), (0.9, 0.7, 0.2255)]
)
def test_the_632_plus_weight(training, held_out, weight):
    assert training_weight(training, held_out) == pytest.approx(weight, abs=1e-4)


def jackknife_variance(statistic, size):
    left_out = np.array([statistic(np.delete(np.arange(size), row)) for row in range(size)])
    return (size - 1) * left_out.var(axis=0)


def miscalibrated(size):
    random = np.random.default_rng(size)
    risks = random.uniform(0.05, 0.8, size)
    return random.random(size) < risks**1.5, risks


def test_observed_expected_scaled_brier_and_net_benefit_have_the_jackknifes_variance():
    (events, risks), grid = miscalibrated(300), np.array([0.1, 0.4])

    def by_hand(rows):
        y, p = events[rows], risks[rows]
        benefits = [np.mean((p >= each) * (y - ~y * each / (1 - each))) for each in grid]
        return [y.mean() / p.mean(), oracle.r2_score(y, p), *benefits]

    found = metrics.measures(given := predictions(events, risks, risks))
    benefits, margins = curves.net_benefit(given, grid)
    ratio, scaled = found["observed_expected"], found["scaled_brier"]
    assert [ratio.value, scaled.value, *benefits] == pytest.approx(by_hand(np.arange(300)), abs=1e-6)
    variances = [ratio.variance, scaled.variance, *(np.array(margins) / 1.96) ** 2]
    assert variances == pytest.approx(jackknife_variance(by_hand, 300), rel=0.04)


def test_the_calibration_curve_is_a_natural_spline_with_a_sandwich_band():
    events, risks = miscalibrated(800)
    log_odds = np.log(risks / (1 - risks))
    knots = np.quantile(log_odds, [0.05, 0.35, 0.65, 0.95])
    spline = "cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1]) - 1"
    design = patsy.dmatrix(spline, {"x": log_odds, "knots": knots})
    fit = sm.GLM(events * 1.0, design, sm.families.Binomial()).fit(cov_type="HC0")
    curve = curves.calibration_curve(predictions(events, risks, risks), 200, 1.0)
    grid = np.array([np.log(each.predicted / (1 - each.predicted)) for each in curve])
    expected = fit.get_prediction(patsy.dmatrix(design.design_info, {"x": grid, "knots": knots})).summary_frame()
    found = [(each.observed.value, each.observed.lower, each.observed.upper) for each in curve]
    assert np.array(found) == pytest.approx(expected[["mean", "mean_ci_lower", "mean_ci_upper"]].to_numpy(), abs=1e-4)


def test_likelihood_ratios_agree_with_the_score_interval():
    found = figures(np.array([40 / 300, 70 / 100]), (100, 300), 0.25, False)
    for name, counts in (("positive_ratio", (70, 100, 40, 300)), ("negative_ratio", (30, 100, 260, 300))):
        limits = confint_proportions_2indep(*counts, compare="ratio", method="score", correction=False)
        assert found[name].value == pytest.approx(counts[0] * 3 / counts[2])
        assert (found[name].lower, found[name].upper) == pytest.approx(limits, rel=0.01)
    assert "positive_ratio" not in figures(np.array([0, 0.5]), (100, 300), 0.25, False)


def test_a_differences_p_value():
    assert normal_interval(0.03, 0.0125**2).p_value == pytest.approx(2 * scipy.stats.norm.sf(2.4))
