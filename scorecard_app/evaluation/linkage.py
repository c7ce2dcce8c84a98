"""Which rows of a new table are rows of the training table, although reordered, renumbered or corrected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.names import means
from scorecard_app.sheets.cells.spellings import is_missing, text_of, yes_or_no
from solvers.arrays import Flags

Hashes = NDArray[np.uint64]
_MAX_CHANCE = 0.1
"""A key that more than this share of other patients would match by chance cannot tell patients apart."""
_ALPHA = 1e-4


@dataclass(frozen=True, eq=False)
class Linkage:
    """The new rows that are training rows."""

    matched: Flags
    decisive: bool
    """Whether the columns tell patients apart, so that the other rows are other patients."""
    inseparable: bool = False
    """They do not, and yet far more rows match than chance would give."""


@dataclass(frozen=True, eq=False)
class _Pair:
    old: Hashes
    new: Hashes
    collision: float
    """The chance that two training rows have the same value."""


def link(columns: Sequence[tuple[str, Cells, Cells]], n_rows: int) -> Linkage:
    """Compare the shared columns, each given as its name, its training cells and its new cells."""
    matched, decisive = np.zeros(n_rows, dtype=np.bool_), False
    values, identifiers = list[_Pair](), list[_Pair]()
    for place, (name, old, new) in enumerate(columns):
        pair = _pair(place, old, new)
        shared = _among(pair.new, pair.old) & (pair.new != 0)
        if means("identifier", name) or _is_serial(old):
            identifiers.append(pair)
            # Two sheets that are each numbered from 1 share numbers without sharing patients.
            if (means("patient", name) or means("record", name)) and (chance := _density(old)) <= _MAX_CHANCE:
                matched |= shared & _beyond_chance(shared, chance)
        else:
            values.append(pair)
    if not values:
        return Linkage(matched, False)
    for identifier in identifiers:
        found, tells = _by_identifier(identifier, values)
        matched, decisive = matched | found, decisive or tells
    old_key, new_key = _key(values)
    exact, chance = _among(new_key, old_key), float(pd.Series(old_key).duplicated(keep=False).mean())
    if chance > _MAX_CHANCE:
        rest = exact[~matched]
        return Linkage(
            matched, decisive, _beyond_chance(rest, chance + 3 * np.sqrt(2 * chance * (1 - chance) / len(old_key)))
        )
    matched |= exact
    once = ~pd.Series(old_key).duplicated().to_numpy()
    # A column in another unit or coding has few values in common, and one corrected cell spoils an exact match.
    familiar = [pair for pair in values if _among(pair.new, pair.old).mean() > 0.5]
    for pairs in [values] + [familiar] * (0 < len(familiar) < len(values)):
        old_key, new_key = _key(pairs)
        collision = np.prod([pair.collision for pair in pairs])
        for left in (_Pair(old_key * 0, new_key * 0, 1.0), *pairs):
            keys, rows = (old_key - left.old)[once], np.flatnonzero(~matched)
            if (near := _among((new_key - left.new)[rows], keys)).any():
                # Columns are never quite independent, which the factor allows for.
                floor = min(1 / len(keys), 30 * len(keys) * collision / left.collision)
                chance = pd.Series(keys).duplicated(keep=False).mean() + floor
                matched[rows] = near & (chance <= _MAX_CHANCE and _beyond_chance(near, chance))
    return Linkage(matched, True)


def _pair(place: int, old: Cells, new: Cells) -> _Pair:
    """Each column has its own odd multiplier, so that a sum of hashes is a key for the row."""
    salt = pd.util.hash_array(np.array([place]))[0] | np.uint64(1)
    first, second = (_hashes(cells)[cells.codes] * salt for cells in (old, new))
    return _Pair(first, second, float((pd.Series(first).value_counts(normalize=True) ** 2).sum()))


def _hashes(cells: Cells) -> Hashes:
    """Equal for spellings of one value, and 0 for a missing one."""
    numbers, words = cells.numbers.copy(), {}
    for index, key in cells.keys.items():
        if found := cells.quantities.get(index):
            numbers[index] = found.with_point
        elif (answer := yes_or_no(key)) is not None:
            numbers[index] = answer
        if key and not is_missing(key) and (np.isnan(numbers[index]) or abs(numbers[index]) > 1e15):
            words[index] = key
    # Sixteen bits of a fraction outlast a passage through single precision or through text.
    fraction, exponent = np.frexp(numbers)
    numbers = np.where(numbers == np.round(numbers), numbers, np.ldexp(np.round(fraction * 2**16), exponent - 16))
    hashes = np.where(np.isnan(numbers), np.uint64(0), pd.util.hash_array(numbers + 0.0) + np.uint64(1))
    hashes[list(words)] = pd.util.hash_array(np.array(list(words.values()), dtype=object))
    return hashes


def _key(pairs: Sequence[_Pair]) -> tuple[Hashes, Hashes]:
    return np.sum([pair.old for pair in pairs], axis=0), np.sum([pair.new for pair in pairs], axis=0)


def _among(values: Hashes, others: Hashes) -> Flags:
    return pd.Series(values).isin(others).to_numpy(copy=True)


def _beyond_chance(hits: Flags, chance: float) -> bool:
    return bool(hits.any() and binomial_tail(int(hits.sum()), len(hits), chance) < _ALPHA)


def binomial_tail(least: int, trials: int, chance: float) -> float:
    """The probability of at least that many successes, which is one or more."""
    if not 0 < chance < 1:
        return float(chance > 0)
    successes = np.arange(1, trials + 1)
    logs = np.cumsum(np.log((trials - successes + 1) / successes * chance / (1 - chance))) + trials * np.log1p(-chance)
    return float(np.exp(logs[least - 1 :]).sum())


def _is_serial(cells: Cells) -> bool:
    """Whether every row has a label of its own, and the labels count upwards."""
    return len(cells.distinct) == len(cells.codes) > 20 and not (cells.numbers % 1 > 0).any() and _density(cells) == 1


def _density(cells: Cells) -> float:
    """The share of the possible identifiers that are in use, judged by the steps between their numbers."""
    digits = (re.sub(r"[^0-9]", "", text_of(cell))[-15:] for cell in cells.distinct)
    steps = np.diff(np.unique([int(each) for each in digits if each]))
    return 1 / float(np.median(steps)) if len(steps) else 1.0


def _by_identifier(identifier: _Pair, values: Sequence[_Pair]) -> tuple[Flags, bool]:
    """The rows whose values agree with the training row of their identifier, and whether that could be seen."""
    known, first = np.unique(identifier.old, return_index=True)
    places = pd.Index(known).get_indexer(pd.Index(identifier.new))
    rows, matched, tells = np.flatnonzero(places >= 0), np.zeros(len(places), dtype=np.bool_), False
    if not len(rows):
        return matched, False
    weights = -np.log([pair.collision for pair in values]) + 1e-9

    def agreement(partners: NDArray[np.intp]) -> NDArray[np.float64]:
        same = (weight * (pair.old[partners] == pair.new[rows]) for weight, pair in zip(weights, values, strict=True))
        return sum(same, np.zeros(len(rows))) / float(weights.sum())

    own, random = agreement(first[places[rows]]), np.random.default_rng(0)
    others = np.concatenate([agreement(random.choice(first, len(rows))) for _ in range(1 + 2000 // len(rows))])
    for least, most in ((0.999, _MAX_CHANCE), (0.6, _MAX_CHANCE / 10)):
        if (chance := (np.count_nonzero(others >= least) + 1) / len(others)) <= most:
            matched[rows] |= (own >= least) & _beyond_chance(own >= least, chance)
            tells = True
    return matched, tells
