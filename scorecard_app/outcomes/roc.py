"""How well scores rank the patients of a weighted endpoint: the ROC curve and the area under it."""

import numpy as np

from scorecard_app.outcomes.target import Endpoint
from solvers.arrays import Floats, Integers


class Roc:
    """Tied scores gathered into steps, within each resample. Scores of different resamples are never compared."""

    def __init__(self, scores: Floats, endpoint: Endpoint, resamples: Integers | None = None) -> None:
        resamples = np.zeros(len(scores), dtype=np.intp) if resamples is None else resamples
        order = np.argsort(scores)
        order = order[np.argsort(resamples[order].astype(np.int16), kind="stable")]
        ordered, owners = scores[order], resamples[order]
        fresh = np.append(True, (ordered[1:] != ordered[:-1]) | (owners[1:] != owners[:-1]))
        steps, owners, outcome = np.empty(len(order), dtype=np.intp), owners[fresh], endpoint.events.astype(np.intp)
        steps[order] = np.cumsum(fresh) - 1
        counts, masses = endpoint.counts(steps), endpoint.counts(resamples)
        divisors = np.maximum(masses, 1e-300)
        self._starts = np.searchsorted(owners, np.arange(owners[-1] + 2))
        below = np.cumsum(counts, axis=1) - counts - (np.cumsum(masses, axis=1) - masses)[:, owners]
        self._below = (below / divisors[:, owners]).clip(0, 1)
        # A resample's AUC is about as precise as the harmonic mean of its two groups.
        sizes = Endpoint("", endpoint.events, np.sign(endpoint.weights)).counts(resamples)
        shares = masses.sum(axis=0) * sizes.prod(axis=0) / np.maximum(sizes.sum(axis=0), 1) ** 2
        self.shares: Floats = shares / (shares.sum() or 1)
        """Each resample's weight, which is 0 if it lacks an outcome group."""
        midway = self._below + counts / divisors[:, owners] / 2
        placements = np.stack([1 - midway[1], midway[0]])[outcome, steps]
        weights = endpoint.weights * (self.shares / divisors)[outcome, resamples]
        self.auc = round(float(weights @ (placements * outcome)), 12)
        """The mean of the resamples' AUCs, with ties counted as a half."""
        self.influence: Floats = weights * (placements - self.auc)
        """Each prediction's share of the AUC's sampling error, as in DeLong's variance."""

    def points(self, resample: int = 0) -> Floats:
        """The false-alarm rate (row 0) and the sensitivity (row 1) at each threshold, from the highest down."""
        flagged = 1 - self._below[:, self._starts[resample] : self._starts[resample + 1]][:, ::-1]
        return np.hstack([np.zeros((2, 1)), flagged])

    def curve(self, rates: Floats) -> Floats:
        """The resamples' sensitivities, averaged at each of these false-alarm rates."""
        used = np.flatnonzero(self.shares).tolist()
        return sum((self.shares[each] * np.interp(rates + 1e-12, *self.points(each)) for each in used), 0 * rates)
