"""Newton's method with step halving: maximise log-likelihood(η) − ½ θ·precision·θ, where η is linear in θ."""

from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats
from solvers.regression.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Regression:
    """Where Newton's method ended. The information is that before the last step, and includes the precision."""

    coefficients: Floats
    eta: Floats
    information: Floats
    converged: bool


def newton(
    likelihood: Likelihood,
    design: Floats,
    start: Floats,
    *,
    offset: Floats | float = 0.0,
    precision: Floats | None = None,
    tolerance: float = 1e-6,
    min_gain: float = 0.0,
    max_steps: int = 60,
) -> Regression:
    """Fit η = offset + θ·design. It ends once η moves less than `tolerance`, or `min_gain` of the loss is not in reach.

    It does not converge where a coefficient has no finite value, as when a term separates the outcomes.
    """
    precision = np.zeros((len(start), len(start))) if precision is None else precision
    coefficients, eta = start, offset + start @ design
    for _ in range(max_steps):
        information, gradient = likelihood.equations(design, eta)
        information, gradient = information + precision, gradient - precision @ coefficients
        if not np.linalg.slogdet(information)[1] > -70:
            break
        step = np.asarray(np.linalg.solve(information, gradient), dtype=np.float64)
        if min_gain and step @ gradient < min_gain * likelihood.loss(eta):
            return Regression(coefficients, eta, information, True)
        move = step @ design
        coefficients, eta = damped_step(likelihood, coefficients, eta, step, move, precision)
        if np.abs(move).max() < tolerance:
            return Regression(coefficients, eta, information, True)
    return Regression(coefficients, eta, information, False)


def regress(likelihood: Likelihood, terms: Floats, ridge: float = 0.0) -> tuple[Floats, Floats] | None:
    """The terms' coefficients by maximum likelihood, and their covariance. None if one has no finite value."""
    design = terms if likelihood.own_baseline else np.vstack([terms, np.ones(terms.shape[1])])
    start, precision = np.zeros(len(design)), ridge * np.eye(len(design))
    fit = newton(likelihood, design, start, offset=likelihood.null(), precision=precision, tolerance=1e-6, max_steps=30)
    own = slice(len(terms))
    return (
        (fit.coefficients[own], likelihood.covariance(design, fit.eta, fit.information)[own, own])
        if fit.converged
        else None
    )


def damped_step(
    likelihood: Likelihood, coefficients: Floats, eta: Floats, step: Floats, move: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """The coefficients and η after a step that would `move` η, halved for as long as it overshoots."""

    def objective(share: float) -> float:
        moved = coefficients + share * step
        return likelihood.loss(eta + share * move) + float(moved @ precision @ moved) / 2

    share, reach = 1.0, float(np.abs(move).max())
    before = objective(0) if reach > likelihood.safe_move else 0.0
    while share * reach > likelihood.safe_move and not objective(share) <= before + 1e-6:
        share /= 2
    return coefficients + share * step, eta + share * move
