"""Cumulative logits: P(grade ≥ g) = expit(intercept of g + η). Grades run from 0, the best."""

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.regression.likelihood import Likelihood, expit, logit
from solvers.regression.newton import Regression, newton


class CumulativeLogits(Likelihood):
    """Its η holds every patient's log-odds of their own grade or worse, and then those of the next grade or worse."""

    safe_move = 0.0

    def __init__(self, grades: Integers) -> None:
        grades, sizes = np.unique(grades, return_inverse=True, return_counts=True)[1:]
        self._best, self._worst = grades == 0, grades == len(sizes) - 1
        self.splits = (np.append(grades, grades + 1) == np.arange(1, len(sizes))[:, None]).astype(np.float64)
        """The design of the intercepts: a row for each split."""
        self.intercepts = logit(1 - sizes.cumsum()[:-1] / len(grades))
        """Those of the model without predictors."""

    def bounds(self, eta: Floats) -> tuple[Floats, Floats]:
        """Each patient's chance of their own grade or worse, and of a worse one."""
        own, following = expit(eta).reshape(2, -1)
        return np.where(self._best, 1, own), np.where(self._worst, 0, following)

    def loss(self, eta: Floats) -> float:
        shares = np.subtract(*self.bounds(eta))
        return float(-np.log(shares).sum()) if shares.min() > 0 else np.inf

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        bounds = np.array(self.bounds(eta))
        slopes = bounds * (1 - bounds) * [[1], [-1]] / np.maximum(bounds[0] - bounds[1], 1e-300)
        return slopes.ravel(), (slopes * (slopes - 1 + 2 * bounds)).ravel()

    def null(self) -> Floats:
        return np.asarray(self.intercepts @ self.splits)

    def equations(self, design: Floats, eta: Floats) -> tuple[Floats, Floats]:
        (slopes, weights), half = self.derivatives(eta), len(eta) // 2
        cross = (design[:, :half] * (slopes[:half] * slopes[half:])) @ design[:, half:].T
        return (design * weights) @ design.T + cross + cross.T, design @ slopes

    def fit(self, terms: Floats) -> Regression:
        """The intercepts, and then the coefficients of these terms, which have a column for each entry of η."""
        return newton(self, np.vstack([self.splits, terms]), np.append(self.intercepts, np.zeros(len(terms))))


class ProportionalOdds(Likelihood):
    """One η for each patient, with the splits' intercepts at their best for it."""

    own_baseline = True

    def __init__(self, grades: Integers) -> None:
        self.logits = CumulativeLogits(grades)
        self._last: tuple[Floats, Floats] | None = None

    def _profiled(self, eta: Floats) -> Floats:
        if self._last is None or not np.array_equal(self._last[0], eta):
            offset, logits = np.tile(eta - eta.mean(), 2), self.logits
            self._last = eta, newton(logits, logits.splits, logits.intercepts, offset=offset, tolerance=1e-4).eta
        return self._last[1]

    def loss(self, eta: Floats) -> float:
        return self.logits.loss(self._profiled(eta))

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        own, following = self.logits.bounds(self._profiled(eta))
        return 1 - own - following, own * (1 - own) + following * (1 - following)

    def null(self) -> Floats:
        """That of the split which is nearest to even."""
        return np.full(self.logits.splits.shape[1] // 2, -np.abs(self.logits.intercepts).min())

    def equations(self, design: Floats, eta: Floats) -> tuple[Floats, Floats]:
        size = len(design)
        whole, gradient = self.logits.equations(
            np.vstack([np.tile(design, 2), self.logits.splits]), self._profiled(eta)
        )
        shared = np.linalg.solve(whole[size:, size:], whole[size:, :size]).T
        return whole[:size, :size] - shared @ whole[size:, :size], gradient[:size] - shared @ gradient[size:]
