"""Score tests: whether a table holds any signal, and which columns of a very wide one get terms."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.bands.basis import Feature, SplineBasis

MAX_CURVES = 40
MAX_TERMS = 800
_ALONE, _TOGETHER = 0.04, 0.13
"""The levels of the two tests for a signal. The second has more power on clinical tables, so it gets more."""
_PRIOR_PRECISION = 50.0
"""Damping the joint test by this aims it at many small effects of columns that go together, as in Goeman's test."""
_CATEGORY_RATIO = 2.5
"""A little over Akaike's 2. Chance reaches it with one in 17 columns of 4 categories, and one in 250 of 12."""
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
    # Where some columns were dropped, those that are left were picked for their scores, so their sum proves nothing.
    picked = len(np.unique(owners)) < tried
    if not picked:
        lines = np.flatnonzero(~hinges)
        together = _deviates(information[lines][:, lines], scores[lines], np.zeros_like(lines), _PRIOR_PRECISION)
        if together[0] > NormalDist().inv_cdf(1 - _TOGETHER):
            return True
    alone = _deviates(np.where(owners[:, None] == owners, information, 0), scores, owners, _DAMPING)
    return bool(alone.max() > NormalDist().inv_cdf(1 - (_ALONE + picked * _TOGETHER) / tried))


def categories_differ(information: Floats, scores: Floats) -> bool:
    """Whether a column's score statistic is `_CATEGORY_RATIO` times what chance gives.

    Among many categories some always look risky, and banding them by their looks would hide how many were tried.
    """
    inverse = np.linalg.inv(information + _DAMPING * np.eye(len(scores)))
    return bool(scores @ inverse @ scores > _CATEGORY_RATIO * (len(scores) - _DAMPING * inverse.trace()))


def _deviates(information: Floats, scores: Floats, groups: Integers, damping: float) -> Floats:
    """Each group's damped score statistic as a normal deviate (Satterthwaite, then Wilson and Hilferty)."""
    inverse = np.linalg.inv(information + damping * np.eye(len(scores)))
    hat = np.eye(len(scores)) - damping * inverse
    statistic = np.maximum(np.bincount(groups, scores * (inverse @ scores)), 0)
    mean = np.maximum(np.bincount(groups, hat.diagonal()), 1e-9)
    spread = 2 / 9 * np.maximum(np.bincount(groups, (hat**2).sum(axis=1)), 1e-18) / mean**2
    return np.asarray((np.cbrt(statistic / mean) - 1 + spread) / np.sqrt(spread))
