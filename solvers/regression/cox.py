"""Cox's partial likelihood, and Fine and Gray's for an event with competitors. Every sum is linear in the patients."""

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.regression.likelihood import Likelihood, logit


class Cox(Likelihood):
    """`steps` numbers the distinct times from 0. Tied events are treated by Efron's method, or else by Breslow's.

    Fine and Gray keep those with a `competing` event in the later risk sets, for as long as they would have been
    followed: `followed` is the chance of being uncensored just before each time.
    """

    own_baseline = True

    def __init__(
        self,
        steps: Integers,
        events: Flags,
        competing: Flags | None = None,
        followed: Floats | None = None,
        *,
        efron: bool = True,
    ) -> None:
        self._steps, self._events, self._size = steps, events, int(steps.max()) + 1
        ties = np.bincount(steps[events], minlength=self._size)
        self.event_steps = np.repeat(np.arange(self._size), ties)
        """The time of each term of the likelihood, in rising order."""
        places = np.arange(len(self.event_steps)) - (np.cumsum(ties) - ties)[self.event_steps]
        self._gone = efron * places / ties[self.event_steps]
        self._followed = np.ones(self._size) if followed is None else followed
        self._staying = None if competing is None or not competing.any() else competing / self._followed[steps]

    def _sums(self, values: Floats) -> Floats:
        """The values' sum over the risk set of each term."""
        sums = np.bincount(self._steps, values, self._size)[::-1].cumsum()[::-1]
        if self._staying is not None:
            staying = np.bincount(self._steps, values * self._staying, self._size)
            sums = sums + self._followed * (staying.cumsum() - staying)
        tied = np.bincount(self._steps, values * self._events, self._size)
        return np.asarray(sums[self.event_steps] - self._gone * tied[self.event_steps])

    def _exposures(self, amounts: Floats) -> Floats:
        """For each patient, the sum of the terms' amounts over the risk sets that they are in."""
        by_step = np.bincount(self.event_steps, amounts, self._size)
        gone = np.bincount(self.event_steps, amounts * self._gone, self._size)
        exposures = by_step.cumsum()[self._steps] - self._events * gone[self._steps]
        if self._staying is not None:
            later = by_step * self._followed
            exposures += self._staying * (later.sum() - later.cumsum())[self._steps]
        return np.asarray(exposures)

    def means(self, terms: Floats, eta: Floats) -> Floats:
        """Each term's mean in each risk set, weighted by the hazards."""
        hazards = _hazards(eta)
        return np.array([self._sums(hazards * each) for each in terms]) / self._sums(hazards)

    def loss(self, eta: Floats) -> float:
        hazards = _hazards(eta)
        return float(np.log(self._sums(hazards)).sum() - np.log(hazards[self._events]).sum())

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        hazards = _hazards(eta)
        expected = np.maximum(hazards * self._exposures(1 / self._sums(hazards)), 0)
        return self._events - expected, expected

    def null(self) -> Floats:
        return np.full(len(self._events), logit(min(float(self._events.mean()), 0.5)))

    def equations(self, design: Floats, eta: Floats) -> tuple[Floats, Floats]:
        (information, gradient), means = super().equations(design, eta), self.means(design, eta)
        return information - means @ means.T, gradient

    def covariance(self, design: Floats, eta: Floats, information: Floats) -> Floats:
        """With competing events the risk sets are weighted, so it is the sandwich estimate."""
        inverse = super().covariance(design, eta, information)
        if self._staying is None:
            return inverse
        hazards, means = _hazards(eta), self.means(design, eta)
        shares, ties = 1 / self._sums(hazards), np.maximum(np.bincount(self.event_steps, minlength=self._size), 1)
        scores = design * self.derivatives(eta)[0]
        for score, mean in zip(scores, means, strict=True):
            own = (np.bincount(self.event_steps, mean, self._size) / ties)[self._steps]
            score += hazards * self._exposures(mean * shares) - self._events * own
        return np.asarray(inverse @ scores @ scores.T @ inverse)


def _hazards(eta: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(eta - eta.max(), -200)))
