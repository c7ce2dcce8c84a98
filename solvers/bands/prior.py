"""The normal prior on the additive model's weights, set by marginal likelihood.

There is one variance for all lines and indicators and one for all hinges. Each column scales both by a factor of
its own, which is drawn towards 1, so a strong column is shrunk less and may bend more. Columns that go together,
such as signs of one illness, may also be expected to act alike.
"""

from statistics import NormalDist

import numpy as np

from solvers.arrays import Flags, Floats, Integers

_FIRST_VARIANCES = np.array([0.1, 0.04])
_FIRST_WEIGHT = 3.0
"""The first guesses count as this many parameters, which keeps a variance from collapsing to zero."""
_POOLING = 3.0
"""The degrees of freedom of the Student law that the columns' factors amount to."""
_LIKENESS = 0.7
"""The share of a line's prior variance that it has in common with the lines that resemble it."""


class Prior:
    """The first weight is the intercept, which is free. `owners` and `hinges` describe the others.

    The `dropped` columns were weaker than these. They still count, or the rest would be shrunk as if all were typical.
    """

    def __init__(self, information: Floats, owners: Integers, hinges: Flags, columns: int, dropped: int) -> None:
        self._owners, self._kinds = owners, hinges.astype(np.intp)
        self._variances, self._factors = _FIRST_VARIANCES, np.ones(columns)
        self._alike = _alike(information, owners, hinges)
        self._tunings, self._dropped = 0, dropped
        self._dropped_square = _mean_square_below(dropped / max(dropped + columns, 1))
        self.edf = np.zeros(columns)
        """Each column's effective number of parameters."""

    def tune(self, information: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """The precision matrix, and the best weights under it, for the log-likelihood pull·θ − ½ θ·information·θ."""
        self._tunings += 1
        for _ in range(3 if self._tunings <= 2 else 1):
            self._mackay_step(information, pull)
        roots = np.sqrt(self._precisions())
        precision = self._alike * np.outer(roots, roots)
        return precision, np.asarray(np.linalg.solve(information + precision, pull), dtype=np.float64)

    def evidence(self, column: int) -> tuple[Floats, Floats]:
        """The information and the scores of one column's terms at zero, with the other columns allowed for."""
        own = 1 + np.flatnonzero(self._owners == column)
        precisions, weights, covariance = self._posterior
        inverse = np.linalg.inv(covariance[np.ix_(own, own)])
        return inverse - np.diag(precisions[own]), inverse @ weights[own]

    def _precisions(self) -> Floats:
        return np.concatenate([[1e-9], 1 / (self._variances[self._kinds] * self._factors[self._owners])])

    def _mackay_step(self, information: Floats, pull: Floats) -> None:
        """Move each variance to the mean square of its weights, which are here taken as independent."""
        owners, kinds, columns = self._owners, self._kinds, len(self._factors)
        factors = self._factors[owners]
        precisions = self._precisions()
        inverse = np.linalg.inv(information + np.diag(precisions))
        weights = inverse @ pull
        self._posterior = precisions, weights, inverse
        edf, squares = (1 - precisions * inverse.diagonal())[1:], weights[1:] ** 2
        sums = np.bincount(kinds, squares / factors, 2) + _FIRST_WEIGHT * _FIRST_VARIANCES
        counts = np.bincount(kinds, edf, 2) + _FIRST_WEIGHT
        if self._dropped:
            # Each is taken as a line, with the information of the intercept and the score of a weaker noise column.
            share = 1 - 1 / (1 + information[0, 0] * self._variances[0])
            sums[0] += self._dropped * self._dropped_square * share**2 / information[0, 0]
            counts[0] += self._dropped * share
        self._variances = sums / counts
        self.edf = np.bincount(owners, edf, columns).astype(np.float64)
        sizes = np.bincount(owners, squares / self._variances[kinds], columns)
        self._factors = (_POOLING + sizes) / (_POOLING + self.edf)


def _mean_square_below(share: float) -> float:
    """The mean square of this share of normal deviates, those that are nearest to zero."""
    edge = NormalDist().inv_cdf(0.5 + min(share, 1 - 1e-9) / 2)
    return 1 - 2 * edge * NormalDist().pdf(edge) / share if share else 0.0


def _alike(information: Floats, owners: Integers, hinges: Flags) -> Floats:
    """The inverse of a prior correlation under which two lines are as alike as their correlations with all lines."""
    lines = np.flatnonzero(~hinges)
    block = np.ix_(lines + 1, lines + 1)
    deviations = np.sqrt(np.maximum(information[block].diagonal(), 1e-12))
    profiles = information[block] / np.outer(deviations, deviations) * (owners[lines, None] != owners[lines])
    np.fill_diagonal(profiles, 1)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    inverse = np.eye(len(information))
    inverse[block] = np.linalg.inv(_LIKENESS * profiles @ profiles.T + (1 - _LIKENESS) * np.eye(len(lines)))
    return inverse
