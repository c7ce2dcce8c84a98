"""From a cohort to the matrix that the papers' methods weigh, and from their weights back to items."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.choices import arranged
from scorecard_app.methods.selection import AdditiveModel, choose_items, fit_smooth
from scorecard_app.methods.separating.step_grids import choose_grids
from scorecard_app.methods.separating.steps import ChosenColumn, Steps, lean_of
from scorecard_app.outcomes.binary import Binary
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Floats, Integers
from solvers.control import Control
from solvers.regression.likelihood import expit

_TURN = 0.5
"""The rise in log-odds, at both ends of a number's range, from which a card must say that it scores only one."""


@dataclass(frozen=True, eq=False)
class Design:
    """The chosen items, and the patients in an order that does not depend on the table's."""

    cohort: Cohort
    steps: tuple[Steps, ...]
    smooth: AdditiveModel

    @cached_property
    def counts(self) -> Floats:
        """A row for each patient and a column for each weight."""
        return np.hstack([np.empty((len(self.cohort), 0)), *(each.columns(self.cohort) for each in self.steps)])

    @property
    def labels(self) -> list[str]:
        return [label for each in self.steps for label in each.labels]

    @property
    def levels(self) -> list[tuple[float, ...]]:
        return [levels for each in self.steps for levels in each.levels]

    @property
    def parameters(self) -> int:
        """One for each weight, and one for the place of each number's bands."""
        return sum(len(each.labels) + (each.span is not None) for each in self.steps)

    def shares(self, weights: Floats) -> Iterator[tuple[Steps, Floats]]:
        """Each item with its own part of all the weights."""
        ends = np.cumsum([len(each.labels) for each in self.steps], dtype=np.intp)
        return zip(self.steps, np.split(weights, ends), strict=False)

    def items(self, weights: Floats) -> tuple[Item, ...]:
        """The card's items. Those whose weights are all zero are left off."""
        return tuple(steps.scored(own) for steps, own in self.shares(weights) if own.any())

    def turns(self, weights: Floats) -> tuple[str, ...]:
        """A caution for each number on the card whose risk also rises at the end that scores least."""
        cautions = []
        for steps, own in self.shares(weights):
            if steps.span is not None and own[0]:
                item = steps.scored(own)
                predictor = self.cohort.predictor(item.column)
                marks = np.nanquantile(predictor.values, np.linspace(0.02, 0.98, 25))
                rising = item.points[-1] > item.points[0]
                curve = self.smooth.effect(replace(predictor, values=marks if rising else marks[::-1]))
                if min(curve[0], curve[-1]) - curve.min() > _TURN:
                    cautions.append(
                        f"Risk rises at both ends of {item.name}, but {'low' if rising else 'high'} values earn "
                        "nothing extra, since this method’s points run one way. The bedside card can score both."
                    )
        return tuple(cautions)

    def only(self, columns: Iterable[str]) -> "Design":
        """The same for some of the items."""
        wanted = set(columns)
        kept = tuple(each for each in self.steps if each.item.column in wanted)
        predictors = tuple(self.cohort.predictor(each.item.column) for each in kept)
        return Design(replace(self.cohort, predictors=predictors), kept, self.smooth)


def patient_weights(endpoint: Endpoint, settings: Settings) -> Floats:
    """What each patient's error costs, averaging 1. By default the two outcome groups weigh the same in all."""
    balancing = (
        1.0 if settings.as_published else (endpoint.weights @ ~endpoint.events) / (endpoint.weights @ endpoint.events)
    )
    weights = endpoint.weights * np.where(endpoint.events, settings.miss_cost or balancing, 1.0)
    return np.asarray(weights / weights.mean())


def design_for(cohort: Cohort, settings: Settings, control: Control) -> Design:
    """Choose the items from the smooth model, and give each the steps or indicators that best follow it."""
    control.report("Choosing the items")
    smooth = fit_smooth(cohort, settings, control)
    # In a resample, even a required column can be wholly missing.
    names = [
        name
        for name in choose_items(smooth, settings, monotone=True)
        if not np.isnan(cohort.predictor(name).values[cohort.target.main.weights > 0]).all()
    ]
    # These methods answer the main endpoint's question, in which a patient who was censored too soon has no part.
    main, predictors = cohort.target.main, tuple(arranged(cohort.predictor(name), settings) for name in names)
    chosen = replace(
        cohort, predictors=predictors, target=Binary(main.events, None if main.unweighted else main.weights)
    )
    order = _fixed_order(chosen)
    order = order[main.weights[order] > 0]
    chosen, log_odds = chosen.take(order), smooth.log_odds[order]
    if not names:
        return Design(chosen, (), smooth)
    weights = expit(log_odds) * expit(-log_odds) + 1e-9
    weights /= weights.sum()
    columns = [
        ChosenColumn(predictor, target, weights, settings)
        for predictor, target in zip(chosen.predictors, _targets(smooth, chosen, log_odds, weights), strict=True)
    ]
    grids = {column: grids for column in columns if (grids := column.grids()) is not None}
    groups = {column: column.groups() for column in columns if column.predictor.categories is not None}
    lean = lean_of(settings)
    sizes = np.array([lean * level for level in settings.allowed_points if lean * level >= 0])
    summaries = [column.means(group[column.places()]) for column, group in groups.items()]
    picks = dict(zip(grids, choose_grids(list(grids.values()), summaries, sizes), strict=True))
    steps = []
    for column in columns:
        if column in groups:
            steps.append(column.category_steps(groups[column]))
        else:
            cuts = grids[column].cuts[picks[column]] if column in grids else np.empty(0)
            steps.append(column.number_steps(cuts[np.isfinite(cuts)]))
    return Design(chosen, tuple(steps), smooth).only([each.item.column for each in steps if each.labels])


def _fixed_order(cohort: Cohort) -> Integers:
    """An order that depends on the patients' values alone. Sorting a hash of each is far quicker than sorting rows."""
    hashes = cohort.events.astype(np.uint64)
    for predictor in cohort.predictors:
        hashes = (hashes ^ predictor.values.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return np.argsort(hashes)


def _targets(smooth: AdditiveModel, chosen: Cohort, log_odds: Floats, weights: Floats) -> Floats:
    """For each item, the part of the log-odds that the other items leave unexplained, per standard deviation."""
    effects = np.array([*map(smooth.effect, chosen.predictors), log_odds])
    effects -= (effects @ weights)[:, None]
    moments = (effects * weights) @ effects.T
    ridge = np.diag(1e-6 * moments.diagonal()[:-1] + 1e-14)
    parts = np.linalg.solve(moments[:-1, :-1] + ridge, moments[:-1, -1])[:, None] * effects[:-1]
    return np.asarray((parts + effects[-1] - parts.sum(axis=0)) / np.sqrt(moments[-1, -1] + 1e-14))
