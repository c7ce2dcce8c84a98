"""What the patients had, whatever the kind of outcome, and the yes/no questions that it answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Endpoint:
    """A yes/no question. A patient whose answer is not known weighs 0, and others weigh more in their stead."""

    label: str
    events: Flags
    weights: Floats

    @property
    def rate(self) -> float:
        """The share of the patients who have the event."""
        return float(self.weights @ self.events / self.weights.sum())

    def counts(self, classes: Integers, size: int = 0) -> Floats:
        """The weight in each class of the patients without the event (row 0) and with it (row 1)."""
        size = size or int(classes.max(initial=-1)) + 1
        return np.bincount(classes + size * self.events, self.weights, 2 * size).reshape(2, size).astype(np.float64)

    @property
    def smaller_group(self) -> int:
        """The number of patients who are known to have the rarer answer."""
        return int(np.bincount(self.events[self.weights > 0], minlength=2).min())


class Target(ABC):
    """The outcomes of a cohort's rows."""

    @abstractmethod
    def take(self, rows: Integers) -> Self:
        """The outcomes of those rows, as if there were no others."""

    @abstractmethod
    def strata(self) -> Integers:
        """Classes that every fold should hold in the same shares. The worst outcome is 0."""

    @property
    @abstractmethod
    def endpoints(self) -> tuple[Endpoint, ...]:
        """The questions for which a card gives risks. The main one comes first."""

    @property
    @abstractmethod
    def likelihood(self) -> Likelihood:
        """What a regression on these outcomes maximises."""

    @property
    def main(self) -> Endpoint:
        """The endpoint for which the threshold and the risk groups are set."""
        return self.endpoints[0]
