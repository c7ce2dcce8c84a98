"""Who was still being followed when: the reverse Kaplan-Meier estimate, and the weights that follow from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solvers.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class Censoring:
    """`steps` numbers the distinct times from 0. At a tied time, events leave the risk set before the censored do."""

    steps: Integers
    censored: Flags
    size: int

    @cached_property
    def _counts(self) -> tuple[Floats, Floats]:
        """At each time, those censored, and those followed for longer."""
        ending = np.bincount(self.steps, minlength=self.size).astype(np.float64)
        return np.bincount(self.steps, self.censored, self.size).astype(np.float64), len(self.steps) - ending.cumsum()

    @cached_property
    def followed(self) -> Floats:
        """The chance of being uncensored just before each time and, last, after them all."""
        lost, staying = self._counts
        return np.append(1.0, np.cumprod(1 - lost / np.maximum(lost + staying, 1)))

    def weights(self, end: int) -> Floats:
        """The inverse probability of censoring weights, for an outcome that is known by the time numbered `end`."""
        known = ~self.censored | (self.steps >= end)
        return np.asarray(known / np.maximum(self.followed[np.minimum(self.steps, end)], 1e-300))

    def weighting_error(self, end: int, influence: Floats) -> Floats:
        """What each patient adds to a weighted figure's error by their part in the estimate of those weights."""
        lost, staying = self._counts
        beyond = influence.sum() - np.bincount(self.steps, influence, self.size).cumsum()
        passed_on = np.where(np.arange(self.size) < end, beyond / np.maximum(staying, 1), 0)
        expected = passed_on * lost / np.maximum(lost + staying, 1)
        before = (expected.cumsum() - expected)[self.steps]
        return np.asarray(self.censored * (passed_on - expected)[self.steps] - before)
