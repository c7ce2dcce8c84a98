"""Discrimination and calibration, each with every patient's influence on it, from which the intervals come."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from scorecard_app.evaluation.results import Estimate, Numbers
from scorecard_app.evaluation.statistics.intervals import log_interval, logit_interval, normal_interval
from scorecard_app.outcomes.concordance import concordance
from scorecard_app.outcomes.roc import Roc
from scorecard_app.outcomes.target import Endpoint, Target
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Logistic, expit, logit
from solvers.regression.newton import newton

ROC_POINTS = 201
_RISK_FLOOR = 1e-6


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's predictions, stacked over the resamples: a line for each time that a patient was tested."""

    rows: Integers
    """Positions in the cohort."""
    patient_ids: Integers
    resamples: Integers
    events: Flags
    scores: Floats
    risks: Floats | None
    weights: Floats
    """They add up to about 1 for each row of the cohort."""
    population: int
    """The number of patients in the cohort."""
    stratified: bool = False
    """Whether the event rate was stated, and so is no source of error."""
    cohort_endpoint: Endpoint | None = None
    target: Target | None = None
    """The cohort's outcomes, where concordance is wanted."""
    shares: Floats | None = None
    """With `target`, the weights before any allowance for censoring."""

    def among(self, members: Flags) -> "Predictions":
        """The predictions for some rows of the cohort."""
        keep = np.flatnonzero(members[self.rows])
        arrays = ("rows", "patient_ids", "resamples", "events", "scores", "risks", "weights", "shares")
        return replace(self, **{name: values[keep] for name in arrays if (values := getattr(self, name)) is not None})

    def by_patient(self, amounts: Floats, *, weighted: bool = True) -> Floats:
        """Each patient's influence. Through estimated censoring weights, a censored patient has one too."""
        influence = np.bincount(self.patient_ids, amounts, self.population).astype(np.float64)
        if weighted and (endpoint := self.cohort_endpoint) and endpoint.weighting_error:
            errors = endpoint.weighting_error(np.bincount(self.rows, amounts, len(endpoint.events)).astype(np.float64))
            owners = np.full(len(errors), self.population)
            owners[self.rows] = self.patient_ids
            influence += np.bincount(owners, errors, self.population + 1)[:-1]
        return influence

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint("", self.events, self.weights)

    @cached_property
    def roc(self) -> Roc:
        return Roc(self.scores, self.endpoint, self.resamples)

    @cached_property
    def log_odds(self) -> Floats:
        assert self.risks is not None
        return logit(np.clip(self.risks, _RISK_FLOOR, 1 - _RISK_FLOOR))


@dataclass(frozen=True, eq=False)
class Measure:
    """A figure, and each patient's share of its sampling error. The squares of these add up to its variance."""

    value: float
    influence: Floats

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence)


def auc(predictions: Predictions) -> Measure | None:
    """The mean of the resamples' AUCs. Its variance is DeLong's."""
    if not (roc := predictions.roc).shares.any():
        return None
    patients = np.count_nonzero(predictions.endpoint.counts(predictions.rows), axis=1)
    unbiased = np.sqrt(patients / np.maximum(patients - 1, 1))[predictions.events.astype(np.intp)]
    return Measure(roc.auc, predictions.by_patient(unbiased * roc.influence))


def discrimination(predictions: Predictions) -> Measure | None:
    """The headline figure: the C-index over the whole outcome, which for a yes/no one is the AUC."""
    return _concordance("c_index", predictions) or auc(predictions)


def roc_curve(predictions: Predictions) -> Numbers:
    """The resamples' ROC curves, averaged at each false-alarm rate."""
    return tuple(predictions.roc.curve(np.linspace(0, 1, ROC_POINTS)).round(4).tolist())


def _concordance(metric: str, predictions: Predictions) -> Measure | None:
    if predictions.target is None or predictions.shares is None or not (pairs := predictions.target.pairs(metric)):
        return None
    found = concordance(predictions.scores, predictions.rows, predictions.resamples, predictions.shares, pairs)
    return found and Measure(found[0], predictions.by_patient(found[1], weighted=False))


def _observed_expected(predictions: Predictions) -> Measure | None:
    assert predictions.risks is not None
    observed, expected = (float(predictions.weights @ each) for each in (predictions.events, predictions.risks))
    ratio = observed / expected
    return _measure(predictions, ratio, (predictions.events - ratio * predictions.risks) / expected) if ratio else None


def _brier(predictions: Predictions) -> Measure:
    assert predictions.risks is not None
    errors = (predictions.risks - predictions.events) ** 2
    brier = float(np.average(errors, weights=predictions.weights))
    return _measure(predictions, brier, (errors - brier) / predictions.weights.sum())


def _scaled_brier(predictions: Predictions) -> Measure | None:
    """The share of the Brier score of the overall risk that the model removes."""
    assert predictions.risks is not None
    errors, spread = ((each - predictions.events) ** 2 for each in (predictions.risks, predictions.endpoint.rate))
    if not (whole := float(predictions.weights @ spread)) > 1e-9:
        return None
    left = float(predictions.weights @ errors) / whole
    return _measure(predictions, 1 - left, (left * spread - errors) / whole)


def _intercept(predictions: Predictions) -> Measure | None:
    return _recalibrate(predictions, np.ones((1, len(predictions.rows))))


def _slope(predictions: Predictions) -> Measure | None:
    log_odds = predictions.log_odds
    # Cards without items differ a little in risk from one resample to the next, which is no slope.
    if not ((np.diff(predictions.resamples) == 0) & (np.abs(np.diff(log_odds)) > 1e-9)).any():
        return None
    excess = _recalibrate(predictions, np.stack([np.ones(len(log_odds)), log_odds - log_odds.mean()]))
    return excess and replace(excess, value=1 + excess.value)


@dataclass(frozen=True)
class Metric:
    """A figure of accuracy. One without `compute` belongs to a threshold, and comes from the saved counts."""

    label: str
    decimals: int | None = None
    """None for a percentage."""
    compute: Callable[[Predictions], Measure | None] | None = None
    interval: Literal["logit", "log", "normal"] = "normal"
    needs_risks: bool = True


METRICS = {
    "c_index": Metric("C-index", 3, partial(_concordance, "c_index"), "logit", needs_risks=False),
    "uno_c": Metric("Uno's C", 3, partial(_concordance, "uno_c"), "logit", needs_risks=False),
    "auc": Metric("AUC", 3, auc, "logit", needs_risks=False),
    "accuracy": Metric("Accuracy"),
    "balanced_accuracy": Metric("Balanced accuracy"),
    "sensitivity": Metric("Sensitivity"),
    "specificity": Metric("Specificity"),
    "brier": Metric("Brier score", 3, _brier, "logit"),
    "scaled_brier": Metric("Scaled Brier score", 3, _scaled_brier),
    "slope": Metric("Calibration slope", 2, _slope),
    "intercept": Metric("Calibration intercept", 2, _intercept),
    "observed_expected": Metric("Observed/expected", 2, _observed_expected, "log"),
}


def measures(predictions: Predictions) -> dict[str, Measure]:
    """The figures that need no threshold, as far as these predictions give them."""
    possible = {key: each for key, each in METRICS.items() if predictions.risks is not None or not each.needs_risks}
    return {key: found for key, each in possible.items() if each.compute and (found := each.compute(predictions))}


def _recalibrate(predictions: Predictions, design: Floats) -> Measure | None:
    """The last coefficient of a logistic regression with the log-odds as offset, or None if it has no finite value."""
    likelihood = Logistic(predictions.weights * predictions.events, predictions.weights)
    fit = newton(likelihood, design, np.zeros(len(design)), offset=predictions.log_odds, tolerance=1e-4)
    if not fit.converged:
        return None
    effects = (np.linalg.inv(fit.information)[-1] @ design) * (predictions.events - expit(fit.eta))
    return _measure(predictions, float(fit.coefficients[-1]), effects)


def _measure(predictions: Predictions, value: float, effects: Floats) -> Measure:
    weights = predictions.weights
    if predictions.stratified:
        outcome = predictions.events.astype(np.intp)
        means = np.bincount(outcome, weights * effects) / np.maximum(np.bincount(outcome, weights), 1e-300)
        effects = effects - means[outcome]
    return Measure(value, predictions.by_patient(weights * effects))


def estimate(name: str, value: float, variance: float, fewest: float) -> Estimate:
    """The figure with its interval. `fewest` is the smaller outcome group."""
    if METRICS[name].interval == "logit":
        return logit_interval(value, variance, fewest)
    if METRICS[name].interval == "log":
        return log_interval(value, variance)
    return normal_interval(value, variance)


def difference(first: Measure, second: Measure, variance_inflation: float) -> Estimate:
    """The first minus the second, measured on the same patients."""
    paired = Measure(first.value - second.value, first.influence - second.influence)
    return normal_interval(paired.value, variance_inflation * paired.variance)
