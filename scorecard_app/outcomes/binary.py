"""A yes/no outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorecard_app.outcomes.target import Endpoint, Target
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Logistic


@dataclass(frozen=True, eq=False)
class Binary(Target):
    """Whether each patient had the event."""

    events: Flags
    weights: Floats | None = None

    bend_prior = 0.0

    def take(self, rows: Integers) -> "Binary":
        return Binary(self.events[rows], None if self.weights is None else self.weights[rows])

    def strata(self) -> Integers:
        return (~self.events).astype(np.intp)

    @cached_property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return (Endpoint("", self.events, np.ones(len(self.events)) if self.weights is None else self.weights),)

    @cached_property
    def likelihood(self) -> Logistic:
        if not self.main.smaller_group:
            raise ValueError("The outcomes must hold both classes.")
        return Logistic(self.main.weights * self.events, 1.0 if self.weights is None else self.weights)
