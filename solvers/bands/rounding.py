"""Cut-offs that a clinician would write. A unit ten times larger gives the same ones, ten times larger."""

import math
from itertools import pairwise

import numpy as np

from solvers.arrays import Floats

_SHARES = np.array([0.005, 0.015, 0.035, 0.07, *np.linspace(0.12, 0.88, 12), 0.93, 0.965, 0.985, 0.995])
_NOISE = 1e-13
"""Relative differences below this come from arithmetic, as in 2.3 × 100 = 229.99999999999997."""


def min_band_patients(patients: int) -> int:
    """The size of the smallest band that a card built on so many patients may have."""
    return max(min(10, patients // 4), math.isqrt(patients) // 2, 1)


def magnitude(value: float) -> int:
    """The power of ten of a positive number's first digit."""
    return math.floor(math.log10(value) + 1e-9)


def lowered(cuts: Floats) -> Floats:
    """The cut-offs moved down by a hair, so that a value which equals one but for arithmetic counts as equal."""
    return cuts - _NOISE * np.abs(cuts)


def roundest(low: float, high: float) -> float:
    """The roundest number with low < number <= high: a multiple of the largest step out of … 10, 5, 1, 0.5 …"""
    return _roundest(low, high)[0]


def _roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number, and its step."""
    low, high = low + _NOISE * abs(low), high + _NOISE * abs(high)
    if low < 0 <= high:
        return 0.0, math.inf
    if high > low:
        top = magnitude(high - low) + 1
        for power in range(top, max(top - 3, -300), -1):
            for digit in (5, 1):
                step = digit * 10.0**power
                first, last = math.floor(low / step) + 1, math.floor(high / step)
                if first <= last:
                    multiple = (first + last + 1) // 2 * digit
                    while multiple % 10 == 0:
                        multiple, power = multiple // 10, power + 1
                    return float(f"{multiple}e{power}"), (5 if multiple % 5 == 0 else 1) * 10.0**power
    return high, 0.0


def round_cuts(
    ordered: Floats, min_patients: int, limits: tuple[float, float] = (-math.inf, math.inf)
) -> tuple[Floats, Floats]:
    """The roundest number between each two neighbouring quantiles of the sorted, known values, and its step.

    Each has at least `min_patients` on both sides, lies within low < cut <= high of `limits`, and splits the values
    differently from the others.
    """
    count = len(ordered)
    if count < 2 * min_patients:
        return np.empty(0), np.empty(0)
    ranks = np.clip((_SHARES * count).astype(np.intp), min_patients - 1, count - min_patients)
    marks = ordered[[min_patients - 1, *ranks, count - min_patients]]
    # A value that many patients share, such as zero, is also set apart from its nearest neighbours.
    shared = marks[1:][(marks[1:] == marks[:-1])]
    starts, ends = np.searchsorted(ordered, shared), np.searchsorted(ordered, shared, side="right")
    common = ends - starts >= count / 8
    beside = ordered[
        np.clip(np.concatenate([starts[common] - 1, ends[common]]), min_patients - 1, count - min_patients)
    ]
    edges = sorted({min(max(mark, limits[0]), limits[1]) for mark in (*marks.tolist(), *beside.tolist())})
    found = [_roundest(low, high) for low, high in pairwise(edges) if high - low > 4 * _NOISE * abs(high)]
    cuts, steps = np.array(found).reshape(-1, 2).T
    return cuts, steps
