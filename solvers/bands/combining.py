"""Pick at most one table from each item's menu, by steepest ascent from several starts at once.

    maximise  p·|p| / v − Σ prices    where p = Σ pull[m] and v = Σ Σ gram[m, m′] over the picked tables m

p²/v is the share of the smooth model's variance that the totals reproduce at their best scale. A move puts any
table into one of the card's places, so it can change an item's bands or points, or add, drop or replace an item.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats
from solvers.bands.subsets import DIGITS


@dataclass(frozen=True, eq=False)
class Menus:
    """The tables of all items in one row, `sizes[j]` of them for item j. A `kept` item never leaves the card."""

    sizes: Sequence[int]
    kept: Sequence[bool]
    gram: Floats
    pull: Floats
    prices: Floats


def combine(menus: Menus, starts: Sequence[dict[int, int]], most: int) -> tuple[dict[int, int], float, float]:
    """The best card found, as each item's row in its menu; the sum of its prices; and its p²/v."""
    items, empty = len(menus.sizes), len(menus.pull)
    # One more table, of no item and with no points, stands for an empty place.
    owners = np.repeat(np.arange(items + 1), [*menus.sizes, 1])
    firsts = np.cumsum([0, *menus.sizes]).tolist()
    gram = np.zeros((empty + 1, empty + 1))
    gram[:empty, :empty] = menus.gram
    pull, prices, own = np.append(menus.pull, 0), np.append(menus.prices, 0), gram.diagonal().copy()
    own_floor = own + 1e-12 * own.max() + 1e-300
    kept = np.array([*menus.kept, False])
    places = min(most, items)
    cards = [
        (*(firsts[index] + row for index, row in start.items()), *[empty] * (places - len(start))) for start in starts
    ]

    seen: set[frozenset[int]] = set()
    best, best_value = cards[0], -np.inf
    while fresh := {key: card for card in cards if (key := frozenset(card)) not in seen}:
        seen.update(fresh)
        cards = list(fresh.values())
        picks = np.array(cards)
        each = np.arange(len(picks))[:, None]
        rows = gram[picks]
        products = rows.sum(axis=1)
        theirs = products[each, picks]
        # Entry [card, place, table] of these is about the card with that table in that place.
        variance = products[:, None] - rows
        variance *= 2
        variance += (theirs.sum(axis=1, keepdims=True) - 2 * theirs + own[picks])[..., None]
        variance += own_floor
        values = _without(pull[picks])[..., None] + pull
        values *= np.abs(values)
        values /= variance
        values -= _without(prices[picks])[..., None]
        holders = owners[picks]
        barred = np.zeros((*picks.shape, items + 1))
        barred[each, :, holders] = -np.inf
        barred[..., items] = 0
        barred[kept[holders]] = -np.inf
        barred[each, np.arange(places), holders] = 0
        values += np.repeat(barred, [*menus.sizes, 1], axis=2) - prices

        present = values[each[:, 0], 0, picks[:, 0]].tolist()
        values = values.reshape(len(picks), -1)
        highest = values.max(axis=1)
        moves = (values >= highest[:, None] - 10.0**-DIGITS).argmax(axis=1).tolist()
        moved = []
        for card, value, reachable, move in zip(cards, present, highest.tolist(), moves, strict=True):
            if reachable > value + 10.0 ** (1 - DIGITS):
                place, table = divmod(move, empty + 1)
                moved.append((*card[:place], table, *card[place + 1 :]))
            elif value > best_value + 10.0**-DIGITS:
                best, best_value = card, value
        cards = moved
    found = {int(owners[table]): table - firsts[owners[table]] for table in sorted(best) if table != empty}
    cost = float(prices[list(best)].sum())
    return found, cost, best_value + cost


def _without(values: Floats) -> Floats:
    """Each card's sum over all its places but one."""
    return np.asarray(values.sum(axis=1, keepdims=True) - values)
