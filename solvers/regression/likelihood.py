"""What Newton's method needs to know about a kind of outcome, and the logistic case."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solvers.arrays import Floats

Z95 = 1.959963984540054
"""A 95% interval reaches this many standard errors to each side."""


class Likelihood(ABC):
    """The likelihood of the patients' outcomes, given each one's linear predictor η."""

    own_baseline: ClassVar[bool] = False
    """Whether it fits a baseline hazard or thresholds for itself, so that a constant added to η changes nothing."""
    safe_move: ClassVar[float] = 0.5
    """No curvature doubles while η moves less than this, so such a Newton step is sure to lower the loss."""

    @abstractmethod
    def loss(self, eta: Floats) -> float:
        """Minus the log-likelihood."""

    @abstractmethod
    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        """For each patient, the log-likelihood's slope in η, and their weight in the information."""

    @abstractmethod
    def null(self) -> Floats:
        """The η that gives every patient the same risk, on the scale of log-odds."""

    def equations(self, design: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The information and the gradient for the coefficients of a design, which has one row a term."""
        residuals, weights = self.derivatives(eta)
        return (design * weights) @ design.T, design @ residuals

    def covariance(self, design: Floats, eta: Floats, information: Floats) -> Floats:
        """That of the coefficients which give this η, and maximise the likelihood."""
        return np.asarray(np.linalg.inv(information), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Logistic(Likelihood):
    """So many `cases` among so many `patients`. Neither need be whole, so risks and weights serve too."""

    cases: Floats
    patients: Floats | float = 1.0

    def loss(self, eta: Floats) -> float:
        return float((self.patients * (np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta))))).sum() - self.cases @ eta)

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        risks = expit(eta)
        expected = self.patients * risks
        return self.cases - expected, expected * (1 - risks)

    def null(self) -> Floats:
        return np.full(len(self.cases), np.log(self.cases.sum() / (self.patients - self.cases).sum()))


def expit(log_odds: Floats) -> Floats:
    """Risks from log-odds."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -700))))


def logit(risks: Floats | float) -> Floats:
    """Log-odds from risks."""
    return np.asarray(np.log(risks / (1 - risks)))
