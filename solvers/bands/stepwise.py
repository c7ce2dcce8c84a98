"""The choice of columns where the smooth model nearly separates the outcomes.

The weights risk × (1 − risk) then ignore most patients, although a few columns alone would misjudge many of them.
So this beam search refits each set by logistic regression on the model's risks, and compares true divergences.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solvers.arrays import Floats
from solvers.bands.subsets import prices_for
from solvers.control import Control
from solvers.regression.likelihood import Logistic, expit
from solvers.regression.newton import newton

_SEPARATED = 0.6
"""The share of the outcome's variance that a model must explain to count as nearly separating."""
_MAX_CELLS = 5_000_000
_BEAM = 4
_TRIED = 4


@dataclass(frozen=True, eq=False)
class _Set:
    columns: tuple[int, ...]
    weights: Floats
    loss: float
    risks: Floats


def nearly_separates(log_odds: Floats, columns: int) -> bool:
    """Whether `stepwise_subset` is needed, and the table small enough for it."""
    risks = expit(log_odds)
    return len(risks) * columns <= _MAX_CELLS and bool(risks.var() > _SEPARATED * risks.mean() * (1 - risks.mean()))


def stepwise_subset(
    effects: Floats,
    log_odds: Floats,
    start: Sequence[int],
    size: int,
    forced: Sequence[int],
    allowed: Sequence[int],
    tried: int,
    control: Control,
) -> list[int]:
    """The best set found of at most `size` columns, or `start` if none is better. `effects` has one row a column."""
    risks = expit(log_odds)
    rows = effects - effects.mean(axis=1, keepdims=True)
    rows = np.vstack([rows / np.maximum(rows.std(axis=1, keepdims=True), 1e-9), np.ones(len(risks))])
    likelihood = Logistic(risks)
    flat = likelihood.null()[:1]
    gain = likelihood.loss(likelihood.null()) - likelihood.loss(log_odds)
    price = gain * prices_for(2 * gain, tried, size).item

    def value(each: _Set) -> float:
        return round((each.loss + price * len(each.columns)) / gain, 7)

    beam = [_refit(rows, risks, tuple(forced), flat)]
    best = min(_refit(rows, risks, tuple(start), flat), beam[0], key=value)
    for _ in range(size - len(forced)):
        found: dict[frozenset[int], _Set] = {}
        for parent in beam:
            for column in _promising(rows, risks, parent, allowed):
                if (key := frozenset((*parent.columns, column))) not in found and not control.over:
                    found[key] = _refit(rows, risks, (*parent.columns, column), parent.weights)
        before, beam = beam[0], sorted(found.values(), key=value)[:_BEAM]
        if not beam or value(beam[0]) >= value(before):
            break
        best = min([best, *beam], key=value)
    return list(best.columns)


def _promising(rows: Floats, risks: Floats, parent: _Set, allowed: Sequence[int]) -> list[int]:
    """The columns with the highest score statistics beside the parent's."""
    curvature, own = parent.risks * (1 - parent.risks), [-1, *parent.columns]
    cross = (rows[own] * curvature) @ rows.T
    known = (cross * np.linalg.solve(cross[:, own] + 1e-6 * np.eye(len(own)), cross)).sum(axis=0)
    scores = (rows @ (risks - parent.risks)) ** 2 / (np.maximum(rows**2 @ curvature - known, 0) + 0.1)
    others = [column for column in allowed if column not in parent.columns]
    return [others[index] for index in np.argsort(-scores[others].round(6), kind="stable")[:_TRIED]]


def _refit(rows: Floats, risks: Floats, columns: tuple[int, ...], start: Floats) -> _Set:
    """Newton's method from the weights of the intercept and the first columns."""
    design, weights = rows[[-1, *columns]], np.append(start, np.zeros(len(columns) + 1 - len(start)))
    fit = newton(Logistic(risks), design, weights, precision=1e-3 * np.eye(len(weights)), min_gain=0.005, max_steps=15)
    return _Set(columns, fit.coefficients, Logistic(risks).loss(fit.eta), expit(fit.eta))
