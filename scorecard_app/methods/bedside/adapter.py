"""The bedside card: bands and points that copy the smooth model."""

import math
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from scorecard_app.cards.items import Item, item_for
from scorecard_app.cards.scorecard import SolverStatus
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.bedside.partial_effects import partial_effects
from scorecard_app.methods.choices import bins_of, direction_of, required_columns
from scorecard_app.methods.fit import Fit
from scorecard_app.methods.selection import AdditiveModel, choose_items, fit_smooth, offered
from scorecard_app.sheets.cohort import Cohort, Predictor
from solvers.arrays import Floats
from solvers.bands.bins import Bins, fixed_bins
from solvers.bands.checklist import fit_checklist
from solvers.bands.menus import Rules
from solvers.bands.points import Candidate, Points, fit_points
from solvers.bands.rounding import min_band_patients
from solvers.bands.subsets import prices_for, reserves
from solvers.control import Control

_RESERVES = 3
"""Columns beyond the chosen ones that the search may bring in, since banding costs some columns more than others."""
_CHECKLIST_RESERVES = 6
_WIDE = 100


def fit(cohort: Cohort, settings: Settings, control: Control) -> Fit:
    """Build the card. Stop and the time limit shorten the search, and still leave a card."""
    control.report("Fitting the smooth model")
    smooth = fit_smooth(cohort, settings, control)
    levels = usable_levels(settings)
    rules = Rules(levels - levels[0], settings.max_cuts, min_band_patients(len(cohort)))
    chosen = choose_items(smooth, settings, control=control)
    locked = [_locked(item, cohort, smooth) for item in settings.locked]
    predictors, candidates = _candidates(smooth, settings, chosen, rules.min_patients)
    points = Points({}, 0.0, np.zeros(len(cohort)))
    if locked or candidates:
        control.report("Fitting bands and points")
        prices = prices_for(float(smooth.additive.covariance.sum()), smooth.additive.tried, settings.max_items)
        search = fit_checklist if settings.checklist else partial(fit_points, first=len(locked) + len(chosen))
        points = search(
            [*locked, *candidates], smooth.log_odds, rules, prices, most=settings.max_items, control=control
        )
    added = [
        _item(predictor, candidate.bins, levels[rules.heights.searchsorted(table)], settings)
        for index, (predictor, candidate) in enumerate(zip(predictors, candidates, strict=True), len(locked))
        if index in points.tables
        for table in _lines(points.tables[index], settings)
    ]
    items = (*settings.locked, *sorted(added, key=lambda item: (-max(item.possible_points()), item.column)))
    columns = {part.column for item in items for part in item.parts}
    narrowed = replace(cohort, predictors=tuple(each for each in cohort.predictors if each.name in columns))
    on_card = msgspec.structs.replace(settings, require=tuple(columns))
    return Fit(
        items=items,
        search=SolverStatus(cut_short=not (points.finished and smooth.additive.finished)),
        parameters=_effective_parameters(points, cohort, smooth),
        smooth=smooth,
        continuous=lambda control: fit_smooth(narrowed, on_card, control),
        diagnostics=lambda control: partial_effects(
            items, narrowed, fit_smooth(narrowed, on_card, control), points.scale
        ),
        cautions=tuple({_against_the_data(item): None for item in added if _disagrees(item, smooth, settings)}),
    )


def usable_levels(settings: Settings) -> Floats:
    """The points of an item's lowest-risk band, then the levels above it.

    That band scores 0, or the lowest level where 0 is not a level or is the highest one.
    """
    levels = np.array(settings.allowed_points, dtype=np.float64)
    return levels[levels >= 0] if 0 in levels[:-1] else levels


def _lines(table: Floats, settings: Settings) -> list[Floats]:
    """A column's points as the card's items. A checklist has one for each of the column's ticks."""
    return [(table > count).astype(np.float64) for count in range(int(table.max()))] if settings.checklist else [table]


def _effective_parameters(points: Points, cohort: Cohort, smooth: AdditiveModel) -> float:
    """The number of parameters by which the risks are shrunk.

    The card's log-odds times the smooth model's residuals would shrink them just as far as that model is shrunk.
    The choice of items, bands and points then flatters the card about as much again, and more in a very wide table.
    """
    residuals = cohort.target.likelihood.derivatives(smooth.log_odds)[0]
    picking = len(points.tables) * math.log(max(smooth.additive.tried / _WIDE, 1))
    return max(0.0, 2 * float((points.log_odds - points.log_odds.mean()) @ residuals)) + picking


def _disagrees(item: Item, smooth: AdditiveModel, settings: Settings) -> bool:
    """Whether a required item's points go up where its smooth effect goes down."""
    if item.column not in settings.require or item.column not in settings.directions:
        return False
    predictor = smooth.predictors[smooth.places[item.column]]
    points = item.score(lambda part: predictor)[0]
    return bool((points - points.mean()) @ smooth.effect(predictor) < 0)


def _against_the_data(item: Item) -> str:
    return (
        f"“{item.name}” earns points in the direction that was asked for. In these patients the risk ran the other way."
    )


def _candidates(
    smooth: AdditiveModel, settings: Settings, chosen: tuple[str, ...], min_patients: int
) -> tuple[list[Predictor], list[Candidate]]:
    """The chosen columns, then the reserves."""
    places = [smooth.places[name] for name in chosen]
    taken = [*places, *(smooth.places[name] for name in settings.locked_columns)]
    spare = _CHECKLIST_RESERVES if settings.checklist else _RESERVES
    places += reserves(smooth.additive.covariance, taken, offered(smooth, settings), spare)
    required = required_columns(settings)
    predictors = [smooth.predictors[index] for index in places]
    candidates = []
    for predictor in predictors:
        bins, needed = bins_of(predictor, settings, min_patients), predictor.name in required
        if needed and not bins.can_score(min_patients):
            # Only a resample gets here: the whole cohort had enough patients on both sides.
            bins = bins_of(predictor, settings, 1)
        candidates.append(Candidate(bins, smooth.effect(predictor), direction_of(predictor, settings), needed))
    return predictors, candidates


def _locked(item: Item, cohort: Cohort, smooth: AdditiveModel) -> Candidate:
    points = item.score(lambda part: cohort.predictor(part.column))[0]
    bins, table = fixed_bins(points)
    return Candidate(bins, points, fixed=table)


def _item(predictor: Predictor, bins: Bins, points: Floats, settings: Settings) -> Item:
    unknown = float(points[-1]) if bins.missing_cell else None
    if predictor.categories is not None:
        item = item_for(predictor, points[bins.places], unknown=unknown)
        if not bins.ordered:
            return item
        # A grade that no patient has is still printed, with the points of its neighbour.
        plain = {each: each for each in item.categories.values()}
        grades = zip(predictor.categories, points[bins.places].tolist(), strict=True)
        return msgspec.structs.replace(item, categories={name: plain[each] for name, each in grades})
    points = points[: len(bins.counts)]
    # The user's own cut-offs are all printed, even one with the same points on both sides, but not in a tick.
    printed = (points[1:] != points[:-1]) | (predictor.name in settings.cuts and not settings.checklist)
    return item_for(predictor, points[np.append(True, printed)], bins.cuts[printed], unknown=unknown)
