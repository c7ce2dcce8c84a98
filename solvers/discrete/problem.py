"""The discrete-weight SVM as data, and the one place that scores weights.

With s = +1 for events and −1 otherwise, and patient weights c:

    minimise  ½‖w‖² + C Σ cᵢ · loss(sᵢ (w·xᵢ + b))    with every wⱼ among its levels

For SVM-DISC the loss is 1 below the margin and 0 from it on. With margin 0 it is the true error, where a score of
exactly 0 predicts no event. For DILSVM the loss is the hinge, max(0, margin − ·).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Flags, Floats, Integers, checked_problem

Levels = ArrayLike | Sequence[ArrayLike]

MAX_VALUE = 1e12
MAX_COLUMNS = 1000
MAX_CHOICES = 20_000


@dataclass(frozen=True)
class SvmProblem:
    """Distinct signed rows, each with the cost C·Σc of the patients that it stands for."""

    rows: Floats
    signs: Floats
    costs: Floats
    levels: tuple[Floats, ...]
    margin: float
    hinge: bool = False

    @cached_property
    def level_table(self) -> Floats:
        """Each column's levels as a row, in rising order. Short rows repeat their last level."""
        table = np.empty((len(self.levels), max(map(len, self.levels))))
        for row, levels in zip(table, self.levels, strict=True):
            row[: len(levels)], row[len(levels) :] = levels, levels[-1]
        return table

    @cached_property
    def smallest(self) -> Floats:
        """The weights of least penalty, which are all zero if the levels allow."""
        return self.nearest(np.zeros(len(self.levels)))

    @cached_property
    def tolerance(self) -> float:
        """Totals closer than this differ by rounding error alone, and count as equal."""
        return 1e-13 * float(np.abs(self.rows).max(axis=0) @ np.abs(self.level_table).max(axis=1) + self.margin or 1.0)

    @cached_property
    def shifts(self) -> Floats:
        """Taking these off the totals leaves a plain threshold: events must lie above it and the others below."""
        if self.hinge:
            return self.signs * self.margin
        return self.signs * max(self.margin - self.tolerance, self.tolerance)

    @cached_property
    def signed_rows(self) -> Floats:
        """Centred rows with a 1 for the intercept, times their signs: the hinges of a convex solver."""
        centred = self.rows - self.costs @ self.rows / self.costs.sum()
        centred[:, (self.rows == self.rows[0]).all(axis=0)] = 0
        return np.column_stack([centred * self.signs[:, None], self.signs])

    @cached_property
    def non_event_cost(self) -> float:
        """The cost of getting every non-event wrong."""
        return float(self.costs[self.signs < 0].sum())

    @cached_property
    def floor(self) -> float:
        """A loss that no weights avoid: of two like patients with unlike outcomes, one is wrong."""
        _, kinds = distinct(self.rows)
        cheaper = np.minimum(*(np.bincount(kinds, self.costs * (self.signs == sign)) for sign in (1, -1)))
        return float(cheaper.sum()) * (2 * self.margin if self.hinge else 1)

    def nearest(self, weights: Floats) -> Floats:
        """The nearest level to each weight, or the smaller in size at a tie."""
        table = self.level_table
        distance = np.abs(weights[..., None] - table) + 1e-9 * np.abs(table)
        levels: Floats = table[np.arange(len(table)), distance.argmin(axis=-1)]
        return levels

    def places(self, weights: Floats) -> Integers:
        """Where each weight stands among its levels."""
        return np.asarray((self.level_table < weights[:, None]).sum(axis=1))

    def objectives(self, candidates: Floats) -> Floats:
        """The objective of each row of weights, at its best intercept."""
        keys = candidates @ self.rows.T - self.shifts
        order = keys.argsort(axis=1)
        if self.hinge:
            each = np.arange(len(keys))
            thresholds = keys[each, order[each, self._balance(order)]]
            losses = np.maximum(0, self.signs * (thresholds[:, None] - keys)) @ self.costs
        else:
            losses = self.non_event_cost + (self.signs * self.costs)[order].cumsum(axis=1).min(axis=1, initial=0)
        values: Floats = 0.5 * (candidates**2).sum(axis=1) + np.maximum(losses, 0)
        return values

    def best_intercept(self, weights: Floats) -> float:
        """The intercept of least loss, midway between the patients that hem it in."""
        totals = self.rows @ weights
        keys = totals - self.shifts
        order = keys.argsort()
        if self.hinge:
            place = int(self._balance(order))
            flat = self.costs[order[: place + 1]].sum() <= self.non_event_cost * (1 + 1e-12)
            return 0.0 - float(keys[order[place : place + 1 + flat]].mean())
        losses = np.append(0.0, (self.signs * self.costs)[order].cumsum())
        below = int(losses.argmin())
        if below == 0:
            return float(self.margin + 1 - totals.min())
        if below == len(order):
            return float(-self.margin - 1 - totals.max())
        return 0.0 - float(totals[order[below - 1 : below + 1]].mean())

    def objective(self, weights: Floats, intercept: float) -> float:
        """The objective of one classifier, straight from the definition."""
        scores = self.rows @ weights + intercept
        if self.hinge:
            losses = np.maximum(0, self.margin - self.signs * scores)
        else:
            losses = self.short_of_margin(scores, self.signs > 0).astype(np.float64)
        return float(0.5 * weights @ weights + self.costs @ losses)

    def short_of_margin(self, scores: Floats, events: Flags) -> Flags:
        """Which patients are wrong or inside the margin."""
        short: Flags = ((scores > 0) != events) | (np.abs(scores) < self.margin - self.tolerance)
        return short

    def _balance(self, order: Integers) -> Integers:
        """Where in the sorted order the hinge loss stops falling, which is a weighted quantile."""
        places: Integers = (self.costs[order].cumsum(axis=-1) >= self.non_event_cost * (1 - 1e-12)).argmax(axis=-1)
        return places


def costed_patients(
    X: ArrayLike, y: ArrayLike, C: float, sample_weight: ArrayLike | None, miss_cost: float
) -> tuple[Floats, Flags, Floats]:
    """The checked rows, their classes, and what getting each one wrong costs."""
    rows, events, weights = checked_problem(X, y, sample_weight)
    check_number("C", C)
    check_number("miss_cost", miss_cost)
    if max(rows.max(), -rows.min()) > MAX_VALUE or rows.shape[1] > MAX_COLUMNS:
        raise ValueError(f"X may have {MAX_COLUMNS:,} columns and values up to {MAX_VALUE:g}. Drop or rescale some.")
    if float(C) * max(1.0, float(miss_cost)) * float(weights.max()) > MAX_VALUE:
        raise ValueError(f"C times a patient's weight may be at most {MAX_VALUE:g}. Lower them.")
    return rows, events, weights * np.where(events, float(C) * float(miss_cost), float(C))


def merged_rows(rows: Floats, events: Flags, costs: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct rows of each class, with their signs and summed costs. Rows that cost nothing are left out."""
    if not costs.all():
        rows, events, costs = rows[costs > 0], events[costs > 0], costs[costs > 0]
    signs = np.where(events, 1.0, -1.0)
    examples, kinds = distinct(np.column_stack([rows, signs]))
    return rows[examples], signs[examples], np.bincount(kinds, costs).astype(np.float64)


def distinct(rows: Floats) -> tuple[Integers, Integers]:
    """Where to find one row of each kind, and every row's kind."""
    # Sorting one number a row is many times faster than sorting rows. The check below catches a chance collision.
    mix = np.sin(np.arange(1.0, rows.shape[1] + 1) ** 2)
    _, kinds = np.unique(np.einsum("ij,j->i", rows, mix), return_inverse=True)
    examples = np.empty(kinds.max() + 1, dtype=np.intp)
    examples[kinds] = np.arange(len(rows))
    if len(examples) < len(rows) and not np.array_equal(rows[examples[kinds]], rows):
        _, examples, kinds = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return examples, kinds.ravel()


def checked_levels(levels: Levels, columns: int) -> tuple[Floats, ...]:
    """Each column's distinct levels in rising order, from one list for all columns or one list a column."""
    fault = f"levels must be a list of numbers, such as (-2, -1, 0, 1, 2), or one such list a column ({columns} here)."
    if not isinstance(levels, Iterable) or isinstance(levels, str | bytes):
        raise ValueError(fault)
    given: list[object] = list(levels)
    shared = all(isinstance(level, Real) for level in given)
    checked = []
    for each in [given] if shared else given:
        values = list(each) if isinstance(each, Iterable) else []
        if not values or not all(isinstance(value, Real) for value in values):
            raise ValueError(fault)
        checked.append(np.unique(np.array(values, dtype=np.float64)) + 0.0)
        if not (np.abs(checked[-1]) <= MAX_VALUE).all():
            raise ValueError(f"levels must be finite numbers no larger than {MAX_VALUE:g}.")
    if not shared and len(checked) != columns:
        raise ValueError(fault)
    checked *= columns if shared else 1
    if columns * max(map(len, checked)) > MAX_CHOICES:
        raise ValueError(f"Columns times levels may be at most {MAX_CHOICES:,}. Use fewer of either.")
    return tuple(checked)


def check_number(name: str, value: object, *, zero_allowed: bool = False) -> None:
    """Raise ValueError unless a setting is a finite number above zero."""
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf and (zero_allowed or value != 0)):
        raise ValueError(f"{name} must be a finite number {'from' if zero_allowed else 'above'} 0, not {value!r}.")


def better(objective: float | Floats, than: float) -> Flags:
    """Whether an objective is lower by more than rounding error."""
    return np.asarray(objective < than * (1 - 1e-11))
