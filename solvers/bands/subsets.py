"""The few columns whose effects best reproduce the sum of all the effects.

    minimise  Σᵢ wᵢ (Σⱼ fⱼ(xᵢⱼ) − a − Σ_{j in S} bⱼ fⱼ(xᵢⱼ))² + price · |S|    over a, b and sets S of limited size

Only the effects' covariance is needed, so the search costs the same for any number of patients.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats
from solvers.bands.bins import Bins

_BEAM = 8
_TWINS = 0.85
"""Two effects whose squared correlation is above this are one item measured twice."""
_MIN_SHARE = 0.004
_MIN_GAIN = 0.7
"""An item must reproduce that share of the model's sum of squares, and lower its deviance by this much."""
_CUT_PRICE = 0.0005
_AWKWARD_PRICE = 0.01
"""The shares that a cut-off must reproduce, and that the least round one must add."""
_FEW_COLUMNS = 30
_SHORT_CARD = 5
_MIN_THRIFT = 0.025
DIGITS = 9
"""Shares of the variance are compared to this many decimals, so that arithmetic noise never breaks a tie."""


@dataclass(frozen=True)
class Prices:
    """The shares of a model's weighted sum of squares that the parts of a card must reproduce to be worth printing."""

    item: float
    cut: float
    awkward: float

    def of(self, tables: Floats, bins: Bins) -> Floats:
        """The price of each of an item's tables of points, which are one a row."""
        known = tables[:, : len(bins.counts)] if bins.ordered else np.sort(tables[:, : len(bins.counts)])
        return np.asarray(self.item + (known[:, 1:] != known[:, :-1]) @ (self.cut + self.awkward * bins.awkward[1:]))


def prices_for(variance: float, columns: int, most: int) -> Prices:
    """The prices on a card of at `most` so many items. Who allows a long card wants accuracy, so they fall.

    The best of very many `columns` gains more by chance, so beyond `_FEW_COLUMNS` an item's price goes up.
    """
    thrift = max(min(_SHORT_CARD / most, 1) ** 4, _MIN_THRIFT)
    least = thrift * _MIN_GAIN + 1.5 * math.log(max(columns / _FEW_COLUMNS, 1))
    item = max(thrift * _MIN_SHARE, least / max(variance, 1e-12))
    return Prices(item, thrift**0.5 * _CUT_PRICE, thrift**0.5 * _AWKWARD_PRICE)


def best_subset(covariance: Floats, size: int, forced: Sequence[int], allowed: Sequence[int], tried: int) -> list[int]:
    """Beam search for at most `size` of the columns `tried`: the `forced`, and the `allowed` that earn their price."""
    variance = float(covariance.sum())
    if variance <= 1e-12:
        return list(forced)
    beam = _Beam(covariance / variance)
    for column in forced:
        beam.extend([0], [column])
    best, best_value = beam.sets[0], beam.explained[0]
    price, barred = prices_for(variance, tried, size).item, np.full(len(covariance), -np.inf)
    barred[list(allowed)] = 0
    for added in range(1, size - len(forced) + 1):
        values = (beam.explained[:, None] + beam.gains() + barred).round(DIGITS)
        found: dict[frozenset[int], tuple[int, int]] = {}
        for place in np.argsort(-values, axis=None, kind="stable").tolist():
            parent, column = divmod(place, len(covariance))
            if len(found) == _BEAM or values[parent, column] == -np.inf:
                break
            if column not in beam.sets[parent]:
                found.setdefault(frozenset((*beam.sets[parent], column)), (parent, column))
        if not found:
            break
        beam.extend([parent for parent, _ in found.values()], [column for _, column in found.values()])
        if (value := beam.explained[0] - added * price) > best_value:
            best, best_value = beam.sets[0], value
    return list(best)


def reserves(covariance: Floats, chosen: Sequence[int], allowed: Sequence[int], count: int) -> list[int]:
    """The columns that would do most in place of one of the `chosen`, best first. None is another's twin."""
    others = [column for column in allowed if column not in chosen and covariance[column, column] > 1e-12]
    if not others or not chosen:
        return []
    beam = _Beam(covariance / max(covariance.sum(), 1e-12))
    rests = [[*chosen[:index], *chosen[index + 1 :]] for index in range(len(chosen))]
    for depth, columns in enumerate(zip(*rests, strict=True)):
        beam.extend(list(range(len(rests))) if depth else [0] * len(rests), list(columns))
    values = (beam.explained[:, None] + beam.gains()).max(axis=0)[others].round(DIGITS)
    found = list(chosen)
    for index in np.argsort(-values, kind="stable").tolist():
        if len(found) == len(chosen) + count:
            break
        column = others[index]
        if (covariance[column, found] ** 2 <= _TWINS * covariance[column, column] * covariance[found, found]).all():
            found.append(column)
    return found[len(chosen) :]


class _Beam:
    """Several sets of columns, each with the partial Cholesky factor that makes one more column cheap to try."""

    def __init__(self, covariance: Floats) -> None:
        self._covariance = covariance
        self._floor = 1e-6 * covariance.diagonal() + 1e-14
        self._factors = np.zeros((1, 0, len(covariance)))
        self._left, self._pull = covariance.diagonal()[None], covariance.sum(axis=1)[None]
        self.sets: list[tuple[int, ...]] = [()]
        self.explained = np.zeros(1)

    def gains(self) -> Floats:
        """What each column would add to each set."""
        return np.asarray(self._pull**2 / (self._left + self._floor))

    def extend(self, parents: list[int], columns: list[int]) -> None:
        """Replace the sets by these, each a present set with one more column."""
        factors = self._factors[parents]
        root = np.sqrt(self._left[parents, columns] + self._floor[columns])
        known = (factors[np.arange(len(parents)), :, columns][:, None] @ factors)[:, 0]
        row, pull = (self._covariance[columns] - known) / root[:, None], self._pull[parents, columns] / root
        self._factors = np.concatenate([factors, row[:, None]], axis=1)
        self._left, self._pull = np.maximum(self._left[parents] - row**2, 0), self._pull[parents] - row * pull[:, None]
        self.explained = self.explained[parents] + pull**2
        self.sets = [(*self.sets[parent], column) for parent, column in zip(parents, columns, strict=True)]
