"""Discrimination and calibration, each with every patient's influence on it, from which the intervals come."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorecard_app.evaluation.results import CalibrationPoint, Estimate, Numbers
from scorecard_app.evaluation.statistics.intervals import logit_interval, normal_interval, wilson_interval
from solvers.arrays import Flags, Floats, Integers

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
    """Equal within a resample and outcome. They add up to about 1 for each row of the cohort."""
    population: int
    """The number of people in the cohort."""
    stratified: bool = False
    """Whether the event rate was stated, and so is no source of error."""

    def among(self, members: Flags) -> "Predictions":
        """The predictions for some rows of the cohort."""
        keep = np.flatnonzero(members[self.rows])
        arrays = ("rows", "patient_ids", "resamples", "events", "scores", "risks", "weights")
        return replace(self, **{name: values[keep] for name in arrays if (values := getattr(self, name)) is not None})

    @cached_property
    def ranking(self) -> "Ranking":
        return _rank(self)


@dataclass(frozen=True, eq=False)
class Measure:
    """A figure, and each person's share of its sampling error. The squares of these add up to its variance."""

    value: float
    influence: Floats

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Tied scores gathered into steps, within each resample. Scores of different resamples are never compared."""

    steps: Integers
    """The step of each prediction."""
    starts: Integers
    """Each resample's first step, and then the number of steps."""
    shares: Floats
    """Each step's share of its resample's patients without the event (row 0) and with it (row 1)."""
    below: Floats
    """The same for all the lower steps together."""
    weights: Floats
    """Each resample's weight, which is 0 if it lacks an outcome group."""
    sizes: Floats


def _rank(predictions: Predictions) -> Ranking:
    order = np.argsort(predictions.scores)
    order = order[np.argsort(predictions.resamples[order].astype(np.int16), kind="stable")]
    scores, resamples = predictions.scores[order], predictions.resamples[order]
    fresh = np.append(True, (scores[1:] != scores[:-1]) | (resamples[1:] != resamples[:-1]))
    steps = np.empty(len(order), dtype=np.intp)
    steps[order] = np.cumsum(fresh) - 1
    owners = resamples[fresh]
    starts = np.searchsorted(owners, np.arange(owners[-1] + 2))
    counts = _by_outcome(steps, predictions.events, len(owners))
    sizes = _by_outcome(predictions.resamples, predictions.events, len(starts) - 1)
    below = np.cumsum(counts, axis=1) - counts - (np.cumsum(sizes, axis=1) - sizes)[:, owners]
    mass = np.bincount(predictions.resamples, predictions.weights)
    # A resample's AUC is about as precise as the harmonic mean of its two groups.
    weights = mass * sizes.prod(axis=0) / np.maximum(sizes.sum(axis=0), 1) ** 2
    divisors = np.maximum(sizes, 1)[:, owners]
    return Ranking(steps, starts, counts / divisors, below / divisors, weights / (weights.sum() or 1), sizes)


def _by_outcome(classes: Integers, events: Flags, size: int) -> Floats:
    return np.bincount(classes + size * events, minlength=2 * size).reshape(2, size).astype(np.float64)


def auc(predictions: Predictions) -> Measure | None:
    """The mean of the resamples' AUCs, with ties counted as a half. Its variance is DeLong's."""
    ranking, events = predictions.ranking, predictions.events
    if not ranking.weights.any():
        return None
    outcome = events.astype(np.intp)
    midway = ranking.below + ranking.shares / 2
    placements = np.stack([1 - midway[1], midway[0]])[outcome, ranking.steps]
    weights = (ranking.weights / np.maximum(ranking.sizes, 1))[outcome, predictions.resamples]
    value = float(weights @ (placements * events))
    patients = _by_outcome(predictions.rows, events, predictions.rows.max() + 1).astype(bool).sum(axis=1)
    unbiased = np.sqrt(patients / np.maximum(patients - 1, 1))[outcome]
    return Measure(value, _by_person(predictions, weights * unbiased * (placements - value)))


def roc_curve(predictions: Predictions) -> Numbers:
    """The resamples' ROC curves, averaged at each false-alarm rate."""
    ranking = predictions.ranking
    grid, curve = np.linspace(0, 1, ROC_POINTS), np.zeros(ROC_POINTS)
    for index in np.flatnonzero(ranking.weights):
        flagged = 1 - ranking.below[:, ranking.starts[index] : ranking.starts[index + 1]][:, ::-1]
        curve += ranking.weights[index] * np.interp(grid + 1e-12, np.append(0, flagged[0]), np.append(0, flagged[1]))
    return tuple(curve.round(4).tolist())


def measures(predictions: Predictions) -> dict[str, Measure]:
    """The figures that need no threshold."""
    found = {"auc": auc(predictions)}
    if predictions.risks is not None:
        risks = np.clip(predictions.risks, _RISK_FLOOR, 1 - _RISK_FLOOR)
        log_odds = np.log(risks / (1 - risks))
        errors = (predictions.risks - predictions.events) ** 2
        brier = float(np.average(errors, weights=predictions.weights))
        found["brier"] = _measure(predictions, brier, (errors - brier) / predictions.weights.sum())
        found["intercept"] = _recalibrate(predictions, log_odds, np.ones((1, len(risks))))
        # Cards without items differ a little in risk from one resample to the next, which is no slope.
        varied = (np.diff(predictions.resamples) == 0) & (np.abs(np.diff(log_odds)) > 1e-9)
        if varied.any():
            design = np.stack([np.ones(len(risks)), log_odds - log_odds.mean()])
            if excess := _recalibrate(predictions, log_odds, design):
                found["slope"] = replace(excess, value=1 + excess.value)
    return {name: measure for name, measure in found.items() if measure is not None}


def _recalibrate(predictions: Predictions, offset: Floats, design: Floats) -> Measure | None:
    """The last coefficient of a logistic regression with an offset, or None where it has no finite value."""
    weights, events = predictions.weights, predictions.events
    line = np.zeros(len(design))
    reach = np.abs(design).max(axis=1)
    previous, limit = line, 4.0
    for _ in range(60):
        risks = 0.5 + 0.5 * np.tanh((offset + line @ design) / 2)
        residuals = events - risks
        information = (design * (weights * risks * (1 - risks))) @ design.T
        if not np.linalg.det(information) > 1e-30:
            return None
        inverse = np.linalg.inv(information)
        step = inverse @ (design @ (weights * residuals))
        if (size := np.abs(step) @ reach) < 1e-4:
            return _measure(predictions, float((line + step)[-1]), (inverse[-1] @ design) * residuals)
        # Newton's steps overshoot when the risks are far off, so they are capped, and more so after turning back.
        if (step * reach) @ (previous * reach) < 0:
            limit /= 2
        elif size > limit:
            limit *= 1.2
        previous = step * min(1.0, limit / size)
        line = line + previous
    return None


def _measure(predictions: Predictions, value: float, effects: Floats) -> Measure:
    weights = predictions.weights
    if predictions.stratified:
        outcome = predictions.events.astype(np.intp)
        means = np.bincount(outcome, weights * effects) / np.maximum(np.bincount(outcome, weights), 1e-300)
        effects = effects - means[outcome]
    return Measure(value, _by_person(predictions, weights * effects))


def _by_person(predictions: Predictions, amounts: Floats) -> Floats:
    return np.asarray(np.bincount(predictions.patient_ids, amounts, predictions.population), dtype=np.float64)


def estimate(name: str, measure: Measure, variance_inflation: float, fewest: float) -> Estimate:
    """The figure with its interval. `fewest` is the smaller outcome group."""
    if name in ("auc", "brier"):
        return logit_interval(measure.value, variance_inflation * measure.variance, fewest)
    return normal_interval(measure.value, variance_inflation * measure.variance)


def difference(first: Measure, second: Measure, variance_inflation: float) -> Estimate:
    """The first minus the second, measured on the same patients."""
    paired = Measure(first.value - second.value, first.influence - second.influence)
    return normal_interval(paired.value, variance_inflation * paired.variance)


def calibration_points(predictions: Predictions, groups: int) -> tuple[CalibrationPoint, ...]:
    """Observed against predicted risk, in up to that many groups of similar size. Equal risks stay together."""
    if predictions.risks is None:
        return ()
    risks, weights = predictions.risks, predictions.weights
    edges = np.sort(risks)[len(risks) * np.arange(1, groups) // groups]
    classes = np.searchsorted(np.unique(edges), risks, side="right")
    mass, predicted = np.bincount(classes, weights), np.bincount(classes, weights * risks)
    cases = np.bincount(classes, weights * predictions.events)
    squares = np.bincount(classes, weights * np.bincount(predictions.patient_ids, weights)[predictions.patient_ids])
    return tuple(
        CalibrationPoint(
            float(predicted[index] / mass[index]),
            wilson_interval(cases[index] / mass[index], mass[index] ** 2 / squares[index]),
        )
        for index in np.flatnonzero(mass)
    )


def net_benefit(predictions: Predictions, grid: Floats) -> Numbers:
    """True alarms a patient, less false alarms weighted by the odds of each risk at which one might act."""
    if predictions.risks is None:
        return ()
    cells = 2 * np.searchsorted(grid, predictions.risks, side="right") + predictions.events
    mass = np.bincount(cells, predictions.weights, 2 * len(grid) + 2).reshape(-1, 2) / predictions.weights.sum()
    false_alarms, found = np.cumsum(mass[::-1], axis=0)[::-1][1:].T
    return tuple((found - false_alarms * grid / (1 - grid)).round(7).tolist())
