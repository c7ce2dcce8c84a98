"""Round, equal steps for a number, and groups for a category, chosen to follow a smooth model's log-odds."""

import math
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.bands.rounding import lowered, magnitude, round_cuts
from solvers.bands.subsets import DIGITS

MAX_BANDS = 7
# Each width of a step, and where its cut-offs may start, in hundredths of a power of ten: 40, 50, 60 or 45, 55, 65.
_LATTICES = ((100, 0), (200, 0), (250, 0), (500, 0), (100, 50), (200, 100))
_REACH = 24
"""No cut-off lies more than so many steps from the median."""
_CUT_PRICE = 0.002
"""The share of the log-odds' variance that one more band must explain to be worth printing."""
_SCALES = 48


@dataclass(frozen=True, eq=False)
class Grids:
    """Candidate sets of cut-offs for one number, each with the moments of its count of steps."""

    cuts: Floats
    """A row for each set, filled up with infinity."""
    covariance: Floats
    """Of the count with the target."""
    variance: Floats

    @property
    def steepest(self) -> float:
        """The target's rise over one step, in the set with the fewest cut-offs that explains most."""
        best = np.lexsort((-(self.covariance**2 / self.variance).round(DIGITS), np.isfinite(self.cuts).sum(axis=1)))[0]
        return float(abs(self.covariance[best]) / self.variance[best])

    def gains(self, slopes: Floats) -> Floats:
        """What each set explains, less its price, if a step is worth the nearest of each row of these slopes."""
        size = np.abs(self.covariance)[:, None, None]
        gains = (2 * size * slopes - self.variance[:, None, None] * slopes**2).max(axis=2)
        prices = _CUT_PRICE * np.isfinite(self.cuts).sum(axis=1, keepdims=True)
        return np.asarray(gains - prices).round(DIGITS)


def equal_steps(known: Floats, min_patients: int, limits: tuple[float, float]) -> Floats:
    """Every run of round, equally spaced cut-offs that leaves `min_patients` of these sorted values in each band."""
    single = round_cuts(known, min_patients, limits)
    lone = single[0][np.argsort(-single[1], kind="stable")]
    runs = [np.column_stack([lone, np.full((len(lone), MAX_BANDS - 2), np.inf)])]
    if not len(lone):
        return runs[0]
    low, high, median = known[min_patients - 1], known[-min_patients], known[len(known) // 2]
    # Steps must be wide enough for a full set of bands to span the central 80% of the values.
    central = known[len(known) * 9 // 10] - known[len(known) // 10] or high - low
    precision = _precision(known)
    places = np.arange(-_REACH, _REACH)[:, None] + np.arange(MAX_BANDS - 1)
    too_long = np.arange(MAX_BANDS - 1) >= np.arange(2, MAX_BANDS)[:, None, None]
    for power in range(magnitude(central) - 1, magnitude(central) - 5, -1):
        for width, start in _LATTICES:
            step = width * 10.0**power
            too_fine = math.gcd(width, start) % 10 ** max(precision - power, 0)
            if too_fine or not central / MAX_BANDS < step * (1 + 1e-9) < high - low:
                continue
            multiples = (places + np.floor(median / step + 1e-9)) * width + start
            # Whole numbers divided by a power of ten are the numbers that one would type.
            cuts = multiples * 10.0**power if power >= 0 else multiples / 10.0**-power
            cuts = cuts[(cuts[:, 0] > max(low, limits[0])) & (cuts[:, 1] <= high * (1 + np.sign(high) * 1e-12))]
            runs.append(np.where(too_long, np.inf, cuts).reshape(-1, MAX_BANDS - 1))
    cuts = np.vstack(runs)
    used = np.isfinite(cuts)
    above = len(known) - np.searchsorted(known, lowered(np.where(used, cuts, 0)))
    sizes = -np.diff(above * used, axis=1, append=0)
    fitting = ((sizes >= min_patients) & (cuts <= limits[1]) | ~used).all(axis=1) & (
        len(known) - above[:, 0] >= min_patients
    )
    return np.asarray(cuts[fitting])


def grids_for(cuts: Floats, values: Floats, target: Floats, weights: Floats) -> Grids:
    """The moments of each row of cut-offs, among patients with these values. Their weights add up to 1 or less."""
    marks, places = np.unique(cuts, return_inverse=True)
    cells = np.searchsorted(marks, values, side="right")
    centred = target - np.average(target, weights=weights)
    mass, pull = (
        np.bincount(cells, each, len(marks) + 1)[::-1].cumsum()[::-1][1:][places.reshape(cuts.shape)]
        for each in (weights, weights * centred)
    )
    variance = mass @ (2 * np.arange(cuts.shape[1]) + 1) - mass.sum(axis=1) ** 2 / weights.sum()
    return Grids(cuts, pull.sum(axis=1), np.maximum(variance, 1e-12))


def choose_grids(numbers: list[Grids], groups: list[tuple[Floats, Floats]], sizes: Floats) -> list[int]:
    """The set of cut-offs for each number under which the allowed `sizes` of points can best follow the target.

    One point is worth the same log-odds on every item, so with few levels a weak item needs wide steps. The worth of
    a point is chosen together with the steps. Each of `groups` is a category's mean targets, and their weights.
    """
    slopes = [each.steepest for each in numbers]
    steepest = max([*slopes, *(np.ptp(means) for means, _ in groups), 1e-9])
    slopes_at = np.outer(steepest * np.geomspace(1.5 / sizes[sizes > 0].min(), 0.3 / sizes.max(), _SCALES), sizes)
    gains = [each.gains(slopes_at) for each in numbers]
    totals = sum((each.max(axis=0) for each in gains), np.zeros(_SCALES))
    for means, weights in groups:
        contrasts = means - means.min()
        misses = contrasts[:, None, None] - slopes_at
        misses = np.take_along_axis(misses, np.abs(misses).argmin(axis=2, keepdims=True), axis=2)[:, :, 0]
        misses[contrasts.argmin()] = 0
        totals -= weights @ (misses - np.average(misses, axis=0, weights=weights)) ** 2
    best = totals.round(DIGITS).argmax()
    return [int(each[:, best].argmax()) for each in gains]


def joined(patients: Floats, weights: Floats, means: Floats, min_patients: int, most: int) -> Integers:
    """The group of each band, after joining neighbours, the most alike first, until they are few and none is thin."""
    starts = np.arange(len(patients))
    while len(starts) > 1:
        sizes, masses = np.add.reduceat(patients, starts), np.add.reduceat(weights, starts) + 1e-12
        gaps = np.diff(np.add.reduceat(weights * means, starts) / masses)
        losses = (gaps**2 / (1 / masses[1:] + 1 / masses[:-1])).round(DIGITS)
        thin = np.minimum(sizes[1:], sizes[:-1]) < min_patients
        if not thin.any() and len(starts) <= most:
            break
        starts = np.delete(starts, 1 + np.argmin(np.where(thin | ~thin.any(), losses, np.inf)))
    return np.searchsorted(starts, np.arange(len(patients)), side="right") - 1


def _precision(known: Floats) -> int:
    """The largest power of ten of which nearly all the values are multiples."""
    sample = known[:: 1 + len(known) // 500]
    sample = sample[sample != 0] if sample.any() else known[[0, -1]]
    top = magnitude(np.abs(sample).max())
    for power in range(top, top - 12, -1):
        scaled = sample / 10.0**power
        if np.mean(np.abs(scaled - scaled.round()) < 1e-9 * np.abs(scaled)) >= 0.9:
            return power
    return top - 12
