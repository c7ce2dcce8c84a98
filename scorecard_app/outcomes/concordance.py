"""Concordance over pairs of patients with different outcomes, in n log n time and without a matrix of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Pairs:
    """Patient i should score above patient j where i's `level` is the lower. That pair weighs `worse`ᵢ × `better`ⱼ."""

    levels: Integers
    worse: Floats
    better: Floats


def concordance(
    scores: Floats, rows: Integers, resamples: Integers, weights: Floats, all_pairs: Sequence[Pairs]
) -> tuple[float, Floats] | None:
    """The share of the pairs that the scores put in order, with ties as a half, and each prediction's influence on it.

    A prediction is for one of the `rows`, and is paired only within its resample. Resamples count by their
    predictions' `weights`. The influences are the infinitesimal jackknife's. None if there is no pair.
    """
    ranks = _ranks(scores, resamples)
    agreeing, paired = np.zeros((2, len(scores)))
    for pairs in all_pairs:
        worse, better, levels = pairs.worse[rows], pairs.better[rows], pairs.levels[rows] - pairs.levels.min()
        keys = resamples * (span := int(levels.max()) + 1) + levels
        order = np.argsort(keys)
        ordered, own = keys[order], resamples[order] * span
        as_worse = worse, better, ordered.searchsorted(ordered, "right"), ordered.searchsorted(own + span), ranks
        as_better = better, worse, ordered.searchsorted(own), ordered.searchsorted(ordered), ranks.max() - ranks
        for weight, others, starts, ends, facing in (as_worse, as_better):
            asking = np.flatnonzero(weight[order])
            lower, everyone = _lower(facing[order], others[order], starts[asking], ends[asking], facing[order][asking])
            agreeing[order[asking]] += weight[order[asking]] * lower
            paired[order[asking]] += weight[order[asking]] * everyone
    # Every pair is counted from both of its ends.
    totals = np.bincount(resamples, paired) / 2
    sizes = np.bincount(resamples)
    shares = np.bincount(resamples, weights) * totals / np.maximum(sizes, 1) ** 2
    if not shares.sum() > 0:
        return None
    scale = (shares / shares.sum() / np.maximum(totals, 1e-300))[resamples]
    value = round(float(scale @ agreeing / 2), 12)
    return value, scale * (agreeing - value * paired)


def _ranks(scores: Floats, resamples: Integers) -> Integers:
    """Each score's place among the distinct scores of its resample."""
    distinct, ranks = np.unique(scores, return_inverse=True)
    cells, places = np.unique(resamples * len(distinct) + ranks, return_inverse=True)
    return np.asarray(places - cells.searchsorted(np.arange(resamples.max() + 1) * len(distinct))[resamples])


def _lower(
    ranks: Integers, weights: Floats, starts: Integers, ends: Integers, asked: Integers
) -> tuple[Floats, Floats]:
    """In each range of places, the weight of the ranks below the one `asked` and half that of its equals; and all.

    It is a wavelet matrix: one pass for each bit of the ranks sends every range to the part that shares that bit.
    """

    def within(amounts: Floats) -> Floats:
        sums = np.concatenate([[0.0], amounts.cumsum()])
        return np.asarray(sums[ends] - sums[starts])

    lower, everyone = np.zeros(len(asked)), within(weights)
    for bit in reversed(range(int(ranks.max()).bit_length())):
        clear, above = (ranks >> bit & 1) == 0, (asked >> bit & 1) == 1
        lower += above * within(weights * clear)
        before = np.concatenate([[0], clear.cumsum()])
        starts, ends = (np.where(above, before[-1] + each - before[each], before[each]) for each in (starts, ends))
        order = np.concatenate([np.flatnonzero(clear), np.flatnonzero(~clear)])
        ranks, weights = ranks[order], weights[order]
    return lower + within(weights) / 2, everyone
