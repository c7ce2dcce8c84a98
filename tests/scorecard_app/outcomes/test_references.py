"""Values from R's survival, riskRegression, cmprsk and ordinal packages, for fixed scores on public cohorts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from scorecard_app.evaluation.statistics import metrics
from scorecard_app.outcomes.concordance import concordance
from scorecard_app.outcomes.ordered import Ordered
from scorecard_app.outcomes.tables import log_log_interval
from scorecard_app.outcomes.timed import EVENT, Horizon, Timed
from solvers.regression.likelihood import expit
from solvers.regression.newton import regress


def close(expected, tolerance=1.5e-6):
    return pytest.approx(expected, abs=tolerance)


def points(*parts):
    return np.sum([np.asarray(each, dtype=float) for each in parts], axis=0)


@pytest.fixture(scope="module")
def cohorts(shared):
    def read(name):
        return pd.read_csv(shared / "data" / f"{name}.csv")

    def timed(table, status, horizon):
        return Timed(table["time"].to_numpy(float), table[status].to_numpy(), (Horizon(horizon, ""),))

    def ordered(table):
        names, grades = np.unique(table["outcome"], return_inverse=True)
        return Ordered(grades, tuple(map(str, names)), 1)

    a, b, c = read("timed/gbsg2"), read("timed/mgus2"), read("mgus2_competing")
    d, e = read("ordered/nmes_health"), read("ordered/arthritis")
    breast = points(2 * (a.pnodes >= 4), a.pnodes >= 10, 2 * (a.progrec < 20), a.tsize > 20, a.tgrade == "III")
    death = points(b.age >= 60, b.age >= 70, 2 * (b.age >= 80), b.sex == "M", b.hgb < 12, b.creat >= 1.5)
    health = points(d.chronic.clip(upper=3), 2 * (d.adl == "limited"), d.hospital >= 1, d.school < 9)
    return {
        "gbsg2": (timed(a, "event", 1825), points(breast, a.horTh == "no")),
        "mgus2": (timed(b, "event", 120), death),
        "competing": (timed(c, "cause", 120), points(c.mspike >= 1.5, c.mspike >= 2, c.hgb < 12)),
        "nmes": (ordered(d), health),
        "arthritis": (ordered(e), points(5 - e.baseline, e.trt == 1, e.age >= 55)),
    }


def agreement(totals, pairs):
    rows = np.arange(len(totals))
    value, influence = concordance(totals, rows, 0 * rows, np.ones(len(rows)), pairs)
    return value, np.sqrt(influence @ influence)


@pytest.mark.parametrize(
    ("name", "low", "high", "expected"),
    [
        ("gbsg2", 0, 2, (0.327291, 0.035461, 0.263238, 0.402185)),
        ("gbsg2", 3, 4, (0.520477, 0.041158, 0.442672, 0.603072)),
        ("gbsg2", 5, 8, (0.731590, 0.038261, 0.654767, 0.803387)),
        ("gbsg2", 0, 8, (0.508355, 0.023004, 0.464186, 0.554203)),
        ("mgus2", 0, 2, (0.376398, 0.019433, 0.339627, 0.415761)),
        ("mgus2", 3, 4, (0.709580, 0.023229, 0.663512, 0.754281)),
        ("mgus2", 5, 7, (0.924414, 0.018151, 0.883775, 0.954894)),
        ("mgus2", 0, 7, (0.584354, 0.013960, 0.557139, 0.611819)),
        ("competing", 0, 0, (0.046957, 0.008007, 0.032985, 0.064446)),
        ("competing", 1, 1, (0.061068, 0.011658, 0.040921, 0.086677)),
        ("competing", 2, 3, (0.140845, 0.026766, 0.093453, 0.197725)),
        ("competing", 0, 3, (0.063722, 0.006797, 0.051282, 0.077933)),
    ],
)
def test_the_weighted_rate_is_kaplan_meier_or_aalen_johansen(cohorts, name, low, high, expected):
    whole, totals = cohorts[name]
    target = whole.take(np.flatnonzero((totals >= low) & (totals <= high)))
    endpoint = target.main
    influence = endpoint.weights * (endpoint.events - endpoint.rate) / len(endpoint.events)
    variance = np.sum((influence + endpoint.weighting_error(influence)) ** 2)
    interval = log_log_interval(np.array(endpoint.rate), variance, survival=name != "competing")
    assert (endpoint.rate, np.sqrt(variance), *interval) == close(expected)

    curve = whole.tabulate(totals.astype(int), 9).incidence(slice(low, high + 1))
    assert (curve.risks[-1], curve.lower[-1], curve.upper[-1]) == close(np.array(expected)[[0, 2, 3]], 0.0015)
    assert curve.at_risk[[0, -1]].tolist() == [len(target.times), (target.times >= curve.times[-1]).sum()]


@pytest.mark.parametrize(
    ("name", "cut", "uno", "expected"),
    [
        ("gbsg2", False, False, (0.691573, 0.015105)),
        ("gbsg2", True, False, (0.692166, 0.015222)),
        ("gbsg2", False, True, (0.682121, 0.017291)),
        ("gbsg2", True, True, (0.676102, 0.015253)),
        ("mgus2", False, False, (0.681680, 0.008983)),
        ("mgus2", True, False, (0.680486, 0.009500)),
        ("mgus2", False, True, (0.679878, 0.008099)),
        ("mgus2", True, True, (0.681437, 0.009237)),
    ],
)
def test_harrells_and_unos_c(cohorts, name, cut, uno, expected):
    target, totals = cohorts[name]
    assert agreement(totals, target.pairs_until(target.horizons[0].length if cut else np.inf, uno=uno)) == close(
        expected
    )


@pytest.mark.parametrize(
    ("name", "efron", "expected"),
    [
        ("gbsg2", True, (0.339942, 0.030325, -1788.104737, -1726.048420)),
        ("gbsg2", False, (0.339837, 0.030323, -1788.173113, -1726.150649)),
        ("mgus2", True, (0.410875, 0.020028, -6269.194745, -6068.517929)),
        ("mgus2", False, (0.408764, 0.020018, -6273.152144, -6074.308724)),
    ],
)
def test_cox(cohorts, name, efron, expected):
    target, totals = cohorts[name]
    cox = target.cox(efron=efron)
    (slope,), covariance = regress(cox, totals[None])
    assert (slope, np.sqrt(covariance[0, 0]), -cox.loss(0 * totals), -cox.loss(slope * totals)) == close(expected)


@pytest.mark.parametrize(
    ("name", "risks", "chi_squared", "p_value"),
    [
        ("gbsg2", (0.195723, 0.453341, 0.812603), 9.174316, 0.002454),
        ("mgus2", (0.238491, 0.607246, 0.959473), 10.781147, 0.001025),
    ],
)
def test_the_baseline_hazard_and_proportional_hazards(cohorts, name, risks, chi_squared, p_value):
    target, totals = cohorts[name]
    (slope,), _ = regress(target.cox(), totals[None])
    hazard = (1 / target.cox(target.horizons[0].length)._sums(np.exp(slope * totals))).sum()
    assert 1 - np.exp(-hazard * np.exp(slope * np.array([0, 3, 6]))) == close(risks)
    test = Timed(target.times, target.status, (Horizon(np.inf, ""),)).test_assumption(totals)
    assert (test.chi_squared, test.p_value) == close((chi_squared, p_value))


def test_cause_specific_and_fine_gray_slopes(cohorts):
    target, totals = cohorts["competing"]
    (slope,), covariance = regress(Timed(target.times, 1 * (target.status == EVENT), ()).cox(), totals[None])
    assert (slope, np.sqrt(covariance[0, 0])) == close((0.593870, 0.108572))
    (slope,), covariance = regress(target.cox(), totals[None])
    # cmprsk lets tied censorings leave the risk set first, and its variance allows for the estimated weights.
    assert (slope, np.sqrt(covariance[0, 0])) == close((0.445371, 0.107440), 3e-4)


@pytest.mark.parametrize(
    ("name", "intercept", "auc", "brier"),
    [
        ("gbsg2", -1.5, (0.725236, 0.026204), (0.212477, 0.008192)),
        ("mgus2", -1.5, (0.776612, 0.013225), (0.225163, 0.004504)),
        ("competing", -3, (0.605215, 0.031882), (0.058884, 0.005845)),
    ],
)
def test_auc_and_brier_score_with_censoring(cohorts, name, intercept, auc, brier):
    target, totals = cohorts[name]
    rows, risks, endpoint = np.arange(len(totals)), expit(intercept + 0.4 * totals), target.main
    predictions = metrics.Predictions(
        rows, rows, 0 * rows, endpoint.events, totals, risks, endpoint.weights, len(rows), cohort_endpoint=endpoint
    )
    for key, (value, error) in (("auc", auc), ("brier", brier)):
        found = metrics.measures(predictions)[key]
        assert found.value == close(value)
        assert np.sqrt(found.variance) == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize(
    ("name", "coefficients", "errors", "log_likelihood", "c_index", "chi_squared"),
    [
        (
            "nmes",
            (1.345105, -4.052981, 0.686755),
            (0.065838, 0.107630, 0.026028),
            -2395.816279,
            (0.774889, 0.007623),
            11.526940,
        ),
        (
            "arthritis",
            (-0.064678, -1.977105, -3.780678, -5.894150, 0.714002),
            (0.307826, 0.318323, 0.368235, 0.491388, 0.096332),
            -384.284030,
            (0.670226, 0.023904),
            3.665861,
        ),
    ],
)
def test_proportional_odds(cohorts, name, coefficients, errors, log_likelihood, c_index, chi_squared):
    target, totals = cohorts[name]
    fit = target.likelihood.logits.fit(np.tile(totals, 2)[None])
    assert fit.coefficients == close(coefficients)
    assert np.sqrt(np.linalg.inv(fit.information).diagonal()) == close(errors)
    (slope,), covariance = regress(target.likelihood, totals[None])
    assert (slope, np.sqrt(covariance[0, 0])) == close((coefficients[-1], errors[-1]))
    assert -target.likelihood.loss(slope * totals) == close(log_likelihood)
    assert agreement(totals, target.pairs("c_index")) == close(c_index)
    test = target.test_assumption(totals)
    assert (test.chi_squared, test.p_value) == close((chi_squared, chi2.sf(chi_squared, len(errors) - 2)))
