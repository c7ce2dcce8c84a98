"""What Newton's method needs to know about a kind of outcome, and the binomial cases."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solvers.arrays import Floats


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

    def covariance(self, design: Floats, eta: Floats) -> Floats:
        """That of the coefficients which give this η, and maximise the likelihood."""
        return np.asarray(np.linalg.inv(self.equations(design, eta)[0]), dtype=np.float64)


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

    @staticmethod
    def risk(eta: Floats) -> Floats:
        """The inverse of the link."""
        return expit(eta)

    @staticmethod
    def link(risks: Floats | float) -> Floats:
        """η from risks."""
        return logit(risks)


class LogLog(Logistic):
    """The same counts under the complementary log-log link, on which proportional hazards give a straight line."""

    safe_move = 0.0

    def loss(self, eta: Floats) -> float:
        hazards = np.exp(eta.clip(-30, 30))
        return float((self.patients - self.cases) @ hazards - self.cases @ np.log(-np.expm1(-hazards)))

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        hazards = np.exp(eta.clip(-30, 30))
        risks = -np.expm1(-hazards)
        return (self.cases / risks - self.patients) * hazards, self.patients * hazards**2 * np.exp(-hazards) / risks

    def null(self) -> Floats:
        return self.link(expit(super().null()))

    @staticmethod
    def risk(eta: Floats) -> Floats:
        return np.asarray(-np.expm1(-np.exp(np.minimum(eta, 30))))

    @staticmethod
    def link(risks: Floats | float) -> Floats:
        return np.asarray(np.log(-np.log1p(-risks)))


def expit(log_odds: Floats) -> Floats:
    """Risks from log-odds."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -700))))


def logit(risks: Floats | float) -> Floats:
    """Log-odds from risks."""
    return np.asarray(np.log(risks / (1 - risks)))
