"""A weighted sum of squares over all patients, as a quadratic in the values of the items' cells."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from solvers.arrays import Floats
from solvers.bands.bins import Bins

_DAMPING = 5.0
"""Added to each cell's weight, so that a cell of a few patients keeps near its smooth curve."""


class Squares:
    """Σᵢ wᵢ (log-oddsᵢ − a − Σ v[cells of patient i])², at its best a, is variance − 2 pull·v + v·gram·v."""

    def __init__(self, all_bins: Sequence[Bins], log_odds: Floats, weights: Floats) -> None:
        self._all_bins = all_bins
        self.patient_weights = weights = weights + 1e-9
        self.spans = [slice(*ends) for ends in pairwise(accumulate((each.size for each in all_bins), initial=0))]
        centred = log_odds - log_odds @ weights / weights.sum()
        pulls = weights * centred
        self.variance = max(float(pulls @ centred), 1e-12)
        self.pull = np.concatenate([np.bincount(each.cells, pulls, each.size) for each in all_bins])
        self.weights = np.concatenate([np.bincount(each.cells, weights, each.size) for each in all_bins]) + 1e-12
        gram = np.zeros((len(self.pull), len(self.pull)))
        widest = max(each.size for each in all_bins)
        for index, bins in enumerate(all_bins):
            rows = bins.cells * widest
            for other, span in zip(all_bins[:index], self.spans, strict=False):
                both = np.bincount(rows + other.cells, weights, bins.size * widest)
                gram[self.spans[index], span] = both.reshape(-1, widest)[:, : other.size]
        self.gram = gram + gram.T + np.diag(self.weights) - np.outer(self.weights, self.weights / weights.sum())

    def curves(self, effects: Sequence[Floats], first: int) -> list[Floats]:
        """The mean of each effect by cell. The `first` are stretched to stand in for the columns left out."""
        curves = np.zeros((len(effects), len(self.pull)))
        for bins, effect, curve, span in zip(self._all_bins, effects, curves, self.spans, strict=True):
            curve[span] = np.bincount(bins.cells, effect * self.patient_weights, bins.size)
        curves /= self.weights
        gram = curves[:first] @ self.gram @ curves[:first].T
        ridge = np.diag(1e-3 * gram.diagonal() + 1e-12 * self.variance)
        curves[:first] *= np.linalg.solve(gram + ridge, curves[:first] @ self.pull)[:, None]
        return [curve[span] for curve, span in zip(curves, self.spans, strict=True)]

    def targets(self, curves: Sequence[Floats], used: Iterable[int]) -> list[Floats]:
        """Each curve, plus the mean in each of its cells of what the `used` curves leave unexplained."""
        values = np.zeros(len(self.pull))
        for index in used:
            values[self.spans[index]] = curves[index]
        left = (self.pull - self.gram @ values) / (self.weights + _DAMPING)
        return [curve + left[span] for curve, span in zip(curves, self.spans, strict=True)]
