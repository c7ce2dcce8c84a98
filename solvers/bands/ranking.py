"""How well totals rank patients, judged by a smooth model's risks, and a search that counts it.

A sum of squares does not see that equal totals cannot be ranked, and sets great store by a few patients at very
high risk. So the last pass maximises a mix of the share of the variance that the card reproduces, and of

    ((the card's expected AUC − ½) / (the smooth model's expected AUC − ½))²

which is on the same scale.
"""

from collections.abc import Sequence

import numpy as np

from solvers.arrays import Floats, Integers
from solvers.bands.bins import Bins
from solvers.bands.combining import Menus
from solvers.bands.subsets import DIGITS
from solvers.control import Control

_RANK_SHARE = 0.8
_MAX_STEPS = 20
"""Points that need a finer grid than this give few equal totals, so they are left as they are."""


def expected_auc(totals: Floats, risks: Floats) -> float:
    """The AUC of the totals if each patient had the event with the given risk."""
    places = np.unique(totals, return_inverse=True)[1]
    return float(auc_of_counts(np.bincount(places, risks).astype(float), np.bincount(places, 1 - risks).astype(float)))


def rerank(
    menus: Menus,
    options: Sequence[Floats],
    all_bins: Sequence[Bins],
    risks: Floats,
    start: dict[int, int],
    most: int,
    control: Control,
) -> dict[int, int]:
    """Give each item in turn its best row of `options`, or none, and fill any free places."""
    steps = _on_grid(options)
    ordered = np.sort(risks)
    if steps is None or not start or (ceiling := float(auc_of_counts(ordered, 1 - ordered)) - 0.5) < 1e-6:
        return start
    picks, firsts, others = dict(start), np.cumsum([0, *menus.sizes]).tolist(), 1 - risks
    totals = np.sum([steps[index][row][all_bins[index].cells] for index, row in picks.items()], axis=0)
    # An item's last row leaves it off the card.
    masks = [
        (np.concatenate([each, np.zeros((1, each.shape[1]))]) == np.arange(each.max(initial=0) + 1)[:, None, None])
        * 1.0
        for each in steps
    ]

    def values(index: int, rest: Integers, rows: list[int]) -> Floats:
        """The objective, but for the prices of the other items' `rows`, with each of this item's tables."""
        width, cells, own = int(rest.max()) + 1, all_bins[index].size, slice(firsts[index], firsts[index + 1])
        places = all_bins[index].cells * width + rest
        counts = np.array([np.bincount(places, each, cells * width) for each in (risks, others)])
        by_step = masks[index][:, None] @ counts.reshape(2, cells, width)
        joined = np.zeros((2, menus.sizes[index] + 1, width + len(by_step) - 1))
        for step, part in enumerate(by_step):
            joined[..., step : step + width] += part
        ranking = (auc_of_counts(joined[0], joined[1]) - 0.5) / ceiling
        products = menus.gram[rows].sum(axis=0)
        pull, variance, prices = np.zeros((3, len(ranking)))
        pull[:-1], variance[:-1] = menus.pull[own], 2 * products[own] + menus.gram.diagonal()[own]
        prices[:-1], prices[-1] = menus.prices[own], np.inf if menus.kept[index] else 0
        pull += menus.pull[rows].sum()
        explained = pull * np.abs(pull) / (variance + products[rows].sum() + 1e-12)
        return np.asarray(_RANK_SHARE * ranking * np.abs(ranking) + (1 - _RANK_SHARE) * explained - prices)

    for index in sorted(range(len(options)), key=lambda index: index not in start):
        if control.over or not menus.sizes[index] or (index not in picks and len(picks) == most):
            continue
        rest = totals - steps[index][picks[index]][all_bins[index].cells] if index in picks else totals
        found = values(index, rest, [firsts[other] + row for other, row in picks.items() if other != index])
        best = int(found.round(DIGITS).argmax())
        if found[best] > found[picks.get(index, -1)] + 10.0**-DIGITS:
            picks.pop(index, None)
            totals = rest
            if best < menus.sizes[index]:
                picks[index], totals = best, rest + steps[index][best][all_bins[index].cells]
    return picks


def _on_grid(options: Sequence[Floats]) -> list[Integers] | None:
    """The tables as whole numbers of one common step, from 0 up, or None if they need too many steps."""
    whole = [np.rint((tables - tables.min(initial=np.inf)) * 1e6).astype(np.int64) for tables in options]
    every = np.concatenate([tables.ravel() for tables in whole])
    step = max(int(np.gcd.reduce(every)), 1)
    if every.max(initial=0) > _MAX_STEPS * step:
        return None
    return [(tables // step).astype(np.intp) for tables in whole]


def auc_of_counts(cases: Floats, controls: Floats) -> Floats:
    """The AUC from the cases and controls at each total, rising along the last axis. A tie counts as a half."""
    below = controls.cumsum(axis=-1)
    return np.asarray((cases * (below - controls / 2)).sum(axis=-1) / (cases.sum(axis=-1) * below[..., -1]))
