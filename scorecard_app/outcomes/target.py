"""What the patients had, whatever the kind of outcome, and the yes/no questions that it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from scorecard_app.outcomes.concordance import Pairs
from scorecard_app.outcomes.tables import AssumptionTest, GradeTable, LifeTable
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Endpoint:
    """A yes/no question. A patient whose answer is not known weighs 0, and others weigh more in their stead."""

    label: str
    events: Flags
    weights: Floats
    weighting_error: Callable[[Floats], Floats] | None = None
    """Where the weights are estimates: from each patient's influence on a figure, what they add through the weights."""

    @property
    def rate(self) -> float:
        """The share of the patients who have the event."""
        return float(self.weights @ self.events / self.weights.sum())

    @cached_property
    def unweighted(self) -> bool:
        """Whether every patient's answer is known, and counts once."""
        return bool((self.weights == 1).all())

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

    bend_prior: ClassVar[float] = 0.15
    """How far an endpoint's log-odds may be expected to bend, for a score's standard deviation squared.

    The score is linear for the outcome as a whole, which need not make it so at any one horizon or split.
    """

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
    def breadths(self) -> tuple[float, ...]:
        """A number for each endpoint. Whoever has the event of one has that of every broader one."""
        return (0,)

    @property
    def ratio_name(self) -> str:
        """What the exponential of a regression coefficient is called."""
        return "Odds ratio"

    def endpoints_within(self, strata: Integers) -> tuple[Endpoint, ...]:
        """The endpoints, where a patient whose answer is not known is stood in for by others of their stratum."""
        return self.endpoints

    def pairs(self, metric: str) -> tuple[Pairs, ...]:
        """The pairs of patients behind the concordance of that name. A yes/no outcome has only its AUC."""
        return ()

    def tabulate(self, classes: Integers, size: int) -> LifeTable | GradeTable | None:
        """What happened in each class, where the endpoints' counts do not say it all."""
        return None

    def test_assumption(self, scores: Floats) -> AssumptionTest | None:
        """The test of the assumption behind `likelihood`, if it has one and these scores allow it."""
        return None

    @property
    def main(self) -> Endpoint:
        """The endpoint for which the threshold and the risk groups are set."""
        return self.endpoints[0]
