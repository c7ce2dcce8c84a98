"""Score tests: whether a table holds any signal, and which columns of a very wide one get terms."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from solvers.arrays import Flags, Floats, Integers
from solvers.bands.basis import Feature, SplineBasis, basis_for
from solvers.control import Control

MAX_CURVES = 40
MAX_TERMS = 800
_FEW_TERMS = 160
_EFFORT = 2.5e8
"""A model is slow to fit beyond this product of the patients and the square of the terms, and beyond `_FEW_TERMS`."""
_FALSE_DISCOVERIES = 0.5
_TIME_SHARE = 0.5
"""Of the time that is left. Columns that have not been looked at by then play no part."""
_ALONE, _TOGETHER = 0.04, 0.13
"""The levels of the two tests for a signal. The second has more power on clinical tables, so it gets more."""
_PRIOR_PRECISION = 50.0
"""Damping the joint test by this aims it at many small effects of columns that go together, as in Goeman's test."""
_FREE_CONTRASTS, _CONTRAST_PRICE = 3, 3.0
"""Chance pays for the other contrasts in about one of 10 columns with 8 categories, and one of 80 with 12."""
_DAMPING = 2.0
"""Added to each term's information, because the χ² law fails for a term that rests on one or two events."""


def within_budget(
    columns: Sequence[Feature], residuals: Floats, control: Control
) -> tuple[dict[int, SplineBasis], dict[int, SplineBasis]]:
    """By place: the bases of the columns that enter the model, and those of all the columns that there was time for.

    In a wide table only the `MAX_CURVES` strongest keep their hinges. The weakest go once the model would be slow to
    fit, unless they seem to matter, and in any case beyond `MAX_TERMS`.
    """
    budget = min(max(math.sqrt(_EFFORT / len(residuals)), _FEW_TERMS), MAX_TERMS)
    in_time, offered, deviates = control.within(control.remaining * _TIME_SHARE), {}, {}
    for index, column in enumerate(columns):
        if column.needed or index < _FEW_TERMS or not in_time.over:
            offered[index] = basis_for(column)
            if len(columns) > budget:
                deviates[index] = _deviate(offered[index], column, residuals)
    curves, size = sum(bool(basis.knots) for basis in offered.values()), sum(basis.size for basis in offered.values())
    if curves <= MAX_CURVES and size <= budget:
        return offered, offered
    deviates = deviates or {index: _deviate(basis, columns[index], residuals) for index, basis in offered.items()}
    ranked = sorted(deviates, key=lambda index: (not columns[index].needed, -deviates[index]))
    shares = np.array([NormalDist().cdf(-deviates[index]) for index in ranked]) * len(ranked)
    # Benjamini and Hochberg's rule keeps the more columns, the more of them seem to matter.
    found = np.flatnonzero(shares <= _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1)).max(initial=-1)
    kept, curves, size = {}, 0, 0
    for rank, index in enumerate(ranked):
        curves += bool(offered[index].knots)
        basis = offered[index].straight() if curves > MAX_CURVES else offered[index]
        size += basis.size
        if size > (MAX_TERMS if rank <= found else budget) and not columns[index].needed:
            break
        kept[index] = basis
    return dict(sorted(kept.items())), offered


def overlooked(
    dropped: dict[int, SplineBasis], columns: Sequence[Feature], residuals: Floats, control: Control
) -> dict[int, SplineBasis]:
    """The dropped columns that stand out against a model's residuals, as height may once weight is known."""
    least = NormalDist().inv_cdf(1 - _ALONE / max(len(dropped), 1))
    lines = {index: basis.straight() for index, basis in dropped.items()}
    deviates = {index: _deviate(basis, columns[index], residuals) for index, basis in lines.items() if not control.over}
    ranked = sorted(deviates, key=lambda index: -deviates[index])
    return {index: lines[index] for index in ranked[:MAX_CURVES] if deviates[index] > least}


def _deviate(basis: SplineBasis, column: Feature, residuals: Floats) -> float:
    """The score statistic of one column's terms as a normal deviate (Wilson and Hilferty)."""
    size = basis.size
    if not size:
        return -math.inf
    rows = np.empty((size + 2, len(residuals)))
    basis.write(column.values, rows[:size])
    rows[size], rows[-1] = residuals, 1
    moments = rows[:-1] @ rows.T
    moments = moments[:, :-1] - moments[:, -1:] * moments[:, -1] / len(residuals)
    scores, information = moments[size, :size], moments[:size, :size]
    information.flat[:: size + 1] += 0.01
    explained = scores[0] ** 2 / information[0, 0] if size == 1 else scores @ np.linalg.solve(information, scores)
    freedom = size - (len(basis.indicators) > 1)
    statistic = max(float(explained), 0.0) * len(residuals) / max(float(moments[size, size]), 1e-12)
    return round((math.cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / math.sqrt(2 / (9 * freedom)), 6)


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
    """Whether a column's score statistic pays for its contrasts, beyond as many as a number's curve has.

    Among many categories some always look risky, and banding them by their looks would hide how many were tried.
    """
    inverse = np.linalg.inv(information + _DAMPING * np.eye(len(scores)))
    contrasts = len(scores) - _DAMPING * inverse.trace()
    return bool(scores @ inverse @ scores > _CONTRAST_PRICE * (contrasts - _FREE_CONTRASTS))


def _deviates(information: Floats, scores: Floats, groups: Integers, damping: float) -> Floats:
    """Each group's damped score statistic as a normal deviate (Satterthwaite, then Wilson and Hilferty)."""
    inverse = np.linalg.inv(information + damping * np.eye(len(scores)))
    hat = np.eye(len(scores)) - damping * inverse
    statistic = np.maximum(np.bincount(groups, scores * (inverse @ scores)), 0)
    mean = np.maximum(np.bincount(groups, hat.diagonal()), 1e-9)
    spread = 2 / 9 * np.maximum(np.bincount(groups, (hat**2).sum(axis=1)), 1e-18) / mean**2
    return np.asarray((np.cbrt(statistic / mean) - 1 + spread) / np.sqrt(spread))
