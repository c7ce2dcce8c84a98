"""The smooth model of a cohort, and the choice of items from it. Every method starts here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.choices import (
    arranged,
    direction_of,
    feature_of,
    order_of,
    required_columns,
    with_categories,
)
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.words import number
from solvers.arrays import Floats
from solvers.bands.additive import AdditiveFit, fit_additive
from solvers.bands.basis import SplineBasis
from solvers.bands.shapes import one_way_share
from solvers.bands.stepwise import nearly_separates, stepwise_subset
from solvers.bands.subsets import best_subset
from solvers.control import Control

_AGREEING = 0.25
"""A column is offered only if so much of its effect runs in the direction that the user fixed."""
_SAMPLED = 40


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """The penalised logistic, Cox or proportional-odds model with curves. Its score is the linear predictor."""

    predictors: tuple[Predictor, ...]
    """The columns that it was fitted to, by name, each as `choices.arranged` gives it."""
    additive: AdditiveFit

    @cached_property
    def places(self) -> dict[str, int]:
        """Each column's place in `predictors`."""
        return {predictor.name: index for index, predictor in enumerate(self.predictors)}

    @property
    def parameters(self) -> int:
        """The candidate parameters: every line, hinge and category beyond a column's first."""
        return self.additive.candidates

    @property
    def edf(self) -> float:
        """The effective number of parameters."""
        return float(self.additive.edf.sum())

    @property
    def log_odds(self) -> Floats:
        """The score of the patients that it was fitted to."""
        return self.additive.log_odds

    def effect(self, predictor: Predictor) -> Floats:
        """What each of the predictor's values adds to the log-odds."""
        index = self.places[predictor.name]
        return self.additive.effect(index, with_categories(predictor, self.predictors[index].categories).values)

    def score(self, cohort: Cohort) -> Floats:
        """Each patient's log-odds."""
        log_odds = np.full(len(cohort), self.additive.intercept)
        for name in self.places:
            log_odds += self.effect(cohort.predictor(name))
        return log_odds

    def equation(self) -> tuple[tuple[str, float], ...]:
        """Terms in words, each with its weight. A column's first term also says how it is read."""
        terms = [("Intercept", self.additive.intercept)]
        for predictor, basis, weights in zip(self.predictors, self.additive.bases, self.additive.weights, strict=True):
            if basis.limits is not None:
                terms[0] = ("Intercept", terms[0][1] - float(weights[0]) * basis.scaled(basis.fill) / basis.spread)
            terms += _terms(predictor, basis, weights.tolist())
        return tuple(terms)


def fit_smooth(cohort: Cohort, settings: Settings, control: Control | None = None) -> AdditiveModel:
    """Fit the additive logistic model to all the cohort's columns that are not excluded."""
    # Ties go to the first column, so the columns are taken by name and not as the table has them.
    by_name = sorted(cohort.predictors, key=lambda each: each.label)
    predictors = tuple(arranged(each, settings) for each in by_name if each.name not in settings.exclude)
    features = [feature_of(each, settings) for each in predictors]
    additive = fit_additive(features, cohort.target.likelihood, control, passed_over=cohort.unchecked)
    return AdditiveModel(tuple(predictors[index] for index in additive.columns), additive)


def choose_items(
    smooth: AdditiveModel, settings: Settings, *, monotone: bool = False, control: Control | None = None
) -> tuple[str, ...]:
    """The required columns, then those that best reproduce the model and add enough. Locked ones are not listed.

    With `monotone`, a curve that turns counts only for the part of it that runs one way.
    """
    covariance = smooth.additive.covariance
    if monotone:
        # The rest of each effect stays in the model's sum, but as a column that cannot be chosen.
        shares = np.array([max(_one_way(smooth, each, settings)) for each in smooth.predictors])
        parts = np.hstack([np.diag(shares), np.diag(1 - shares)])
        apart = np.diag(covariance.diagonal() * shares * (1 - shares))
        covariance = parts.T @ covariance @ parts + np.kron([[1, -1], [-1, 1]], apart)
    locked = [smooth.places[name] for name in settings.locked_columns]
    forced = [*locked, *(smooth.places[name] for name in required_columns(settings))]
    size = settings.max_items - len(settings.locked) + len(locked)
    allowed, tried = offered(smooth, settings), smooth.additive.tried
    chosen = best_subset(covariance, size, forced, allowed, tried)
    if allowed and not monotone and nearly_separates(smooth.log_odds, len(smooth.predictors)):
        effects = np.array([smooth.effect(each) for each in smooth.predictors])
        chosen = stepwise_subset(effects, smooth.log_odds, chosen, size, forced, allowed, tried, control or Control())
    return tuple(smooth.predictors[index].name for index in chosen[len(locked) :])


def offered(smooth: AdditiveModel, settings: Settings) -> list[int]:
    """The places of the columns that a build may add of its own accord: none, if the table looks like noise."""
    if not smooth.additive.signal:
        return []
    taken = {*settings.require, *settings.locked_columns}
    return [
        index
        for index, each in enumerate(smooth.predictors)
        if each.name not in taken
        and index not in smooth.additive.by_chance
        and (not (way := direction_of(each, settings)) or _one_way(smooth, each, settings)[way < 0] >= _AGREEING)
    ]


def _one_way(smooth: AdditiveModel, predictor: Predictor, settings: Settings) -> tuple[float, float]:
    """The shares of a column's effect that its best rising and its best falling curve reproduce."""
    if predictor.name in settings.score_gaps or (predictor.categories and not order_of(predictor, settings)):
        return 1.0, 1.0
    known = np.sort(predictor.values[~np.isnan(predictor.values)])
    if not len(known):
        return 0.0, 0.0
    sample = known[np.linspace(0, len(known) - 1, _SAMPLED).astype(np.intp)]
    curve = smooth.additive.effect(smooth.places[predictor.name], sample)
    return one_way_share(curve), one_way_share(-curve)


def _terms(predictor: Predictor, basis: SplineBasis, weights: list[float]) -> Iterator[tuple[str, float]]:
    name, categories = predictor.label, predictor.categories or ()
    if not basis.size:
        return
    missing = f"a gap counts as {categories[int(basis.fill)] if categories else number(basis.fill)}"
    if basis.limits is not None:
        if categories:
            reading = ", ".join(f"{category} = {place}" for place, category in enumerate(categories)) + "; "
        else:
            reading = f"in {predictor.unit}; " if predictor.unit else ""
        reading += f"held within {number(basis.limits[0])} and {number(basis.limits[1])}; {missing}"
        yield f"{_scaled(name, basis)} [{reading}]", weights[0] / basis.spread
        for knot, weight in zip(basis.knots, weights[1:], strict=False):
            place = _scaled(number(knot), basis)
            yield f"max(0, {_scaled(name, basis)} − {f'({place})' if knot < 0 else place})", weight / basis.spread
    for row, (code, weight) in enumerate(zip(basis.indicators, weights, strict=False)):
        yield f"{name} is {categories[code]}" + ("" if row else f" [1 if so, else 0; {missing}]"), weight
    if basis.missing_term:
        yield f"{name} is not known", weights[-1]


def _scaled(text: str, basis: SplineBasis) -> str:
    if basis.shift is None:
        return text
    return f"ln({text} + {number(basis.shift)})" if basis.shift else f"ln({text})"
