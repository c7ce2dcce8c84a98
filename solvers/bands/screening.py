"""Score tests: whether a table holds any signal, and which columns of a very wide one get terms."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.bands.basis import Feature, SplineBasis

MAX_CURVES = 40
MAX_TERMS = 800
_FALSE_ALARMS = 0.1
"""The level of each of the two tests for a signal."""
_DAMPING = 2.0
"""Added to each term's information, because the χ² law fails for a term that rests on one or two events."""


def within_budget(bases: Sequence[SplineBasis], columns: Sequence[Feature], residuals: Floats) -> list[SplineBasis]:
    """The bases, where only the `MAX_CURVES` strongest keep their hinges and the weakest beyond `MAX_TERMS` go."""
    if sum(bool(basis.knots) for basis in bases) <= MAX_CURVES and sum(basis.size for basis in bases) <= MAX_TERMS:
        return list(bases)
    residuals = residuals / residuals.std()
    strengths = np.zeros(len(bases))
    for index, (basis, column) in enumerate(zip(bases, columns, strict=True)):
        terms = basis.terms(column.values)
        terms -= terms.mean(axis=1, keepdims=True)
        scores = terms @ residuals
        strengths[index] = scores @ np.linalg.solve(terms @ terms.T + 0.01 * np.eye(basis.size), scores) - basis.size
    kept, curves, size = list(bases), 0, 0
    for index in np.argsort(-strengths.round(6), kind="stable").tolist():
        curves += bool(kept[index].knots)
        if curves > MAX_CURVES:
            kept[index] = kept[index].straight()
        size += kept[index].size
        if size > MAX_TERMS:
            kept[index] = SplineBasis(kept[index].fill)
    return kept


def has_signal(information: Floats, scores: Floats, owners: Integers, hinges: Flags, *, tried: int) -> bool:
    """Whether one column stands out among the `tried`, or all the lines and indicators do together."""
    if not len(scores):
        return False
    within = np.where(owners[:, None] == owners, information, 0)
    if _deviates(within, scores, owners).max() > NormalDist().inv_cdf(1 - _FALSE_ALARMS / tried):
        return True
    if len(np.unique(owners)) < tried:
        # The columns that are left were picked for their scores, so their sum proves nothing.
        return False
    together = _deviates(information[~hinges][:, ~hinges], scores[~hinges], np.zeros_like(owners[~hinges]))
    return bool(together[0] > NormalDist().inv_cdf(1 - _FALSE_ALARMS))


def _deviates(information: Floats, scores: Floats, groups: Integers) -> Floats:
    """Each group's damped score statistic as a normal deviate (Satterthwaite, then Wilson and Hilferty)."""
    inverse = np.linalg.inv(information + _DAMPING * np.eye(len(scores)))
    hat = np.eye(len(scores)) - _DAMPING * inverse
    statistic = np.maximum(np.bincount(groups, scores * (inverse @ scores)), 0)
    mean = np.maximum(np.bincount(groups, hat.diagonal()), 1e-9)
    spread = 2 / 9 * np.maximum(np.bincount(groups, (hat**2).sum(axis=1)), 1e-18) / mean**2
    return np.asarray((np.cbrt(statistic / mean) - 1 + spread) / np.sqrt(spread))
