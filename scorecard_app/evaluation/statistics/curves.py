"""Calibration and net benefit across the range of risks."""

import numpy as np

from scorecard_app.evaluation.results import CalibrationPoint, Estimate, Numbers
from scorecard_app.evaluation.statistics.intervals import wilson_interval
from scorecard_app.evaluation.statistics.metrics import Predictions
from solvers.arrays import Floats
from solvers.regression.likelihood import Z95, Logistic, expit
from solvers.regression.newton import newton

_CURVE_POINTS = 40
_MIN_FOR_CURVE = 20
"""The patients with the event, and without it, that a smooth curve needs."""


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


def calibration_curve(predictions: Predictions, fewest: float, inflation: float) -> tuple[CalibrationPoint, ...]:
    """A restricted cubic spline in the log-odds, over the central 98% of the risks, with a sandwich band.

    It has Harrell's three knots, or four where the smaller outcome group has 100 patients.
    """
    if predictions.risks is None or fewest < _MIN_FOR_CURVE:
        return ()
    log_odds, weights = predictions.log_odds, predictions.weights
    shares = (0.05, 0.35, 0.65, 0.95) if fewest >= 100 else (0.1, 0.5, 0.9)
    low, *knots, high = np.quantile(log_odds, [0.01, *shares, 0.99]).tolist()
    if high - low < 0.05 or len(np.unique(log_odds[:: max(1, len(log_odds) // 5000)])) <= len(shares):
        return ()
    design, likelihood = _spline(log_odds, np.unique(knots)), Logistic(weights * predictions.events, weights)
    if not (fit := newton(likelihood, design, np.zeros(len(design)), offset=log_odds, tolerance=1e-4)).converged:
        return ()
    residuals = likelihood.derivatives(fit.eta)[0]
    influence = np.linalg.solve(fit.information, [predictions.by_patient(row * residuals) for row in design])
    grid = np.linspace(low, high, _CURVE_POINTS)
    terms = _spline(grid, np.unique(knots))
    margins = Z95 * np.sqrt(inflation * ((influence @ influence.T @ terms) * terms).sum(axis=0))
    fitted = grid + fit.coefficients @ terms
    points = expit(np.column_stack([grid, fitted, fitted - margins, fitted + margins])).round(6).tolist()
    return tuple(CalibrationPoint(predicted, Estimate(*observed)) for predicted, *observed in points)


def _spline(values: Floats, knots: Floats) -> Floats:
    cubes = np.maximum(values - knots[:, None], 0) ** 3
    bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(values)), values, bends[:-1] - bends[-1:]])


def net_benefit(predictions: Predictions, grid: Floats) -> tuple[Numbers, Numbers]:
    """True alarms a patient, less false alarms weighted by the odds of each risk at which one might act.

    With it comes the margin of its interval, for which all the predictions of one patient count as one.
    """
    if predictions.risks is None:
        return (), ()
    cells, odds = 2 * np.searchsorted(grid, predictions.risks, side="right") + predictions.events, grid / (1 - grid)

    def flagged(amounts: Floats) -> Floats:
        mass = np.bincount(cells, amounts, 2 * len(grid) + 2).reshape(-1, 2)
        return np.cumsum(mass[::-1], axis=0)[::-1][1:].T.astype(np.float64)

    weights = predictions.weights / predictions.weights.sum()
    squares = weights * np.bincount(predictions.patient_ids, weights)[predictions.patient_ids]
    (false_alarms, found), (false_squares, found_squares) = flagged(weights), flagged(squares)
    benefit = found - false_alarms * odds
    variances = (
        found_squares * (1 - 2 * benefit) + false_squares * odds * (odds + 2 * benefit) + benefit**2 * squares.sum()
    )
    return tuple(benefit.round(7).tolist()), tuple((Z95 * np.sqrt(variances.clip(min=0))).round(6).tolist())
