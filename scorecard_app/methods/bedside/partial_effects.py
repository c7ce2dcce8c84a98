"""Each item of a bedside card beside the smooth curve that it stands for. All of it is aggregates."""

from dataclasses import dataclass, replace

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.methods.selection import AdditiveModel
from scorecard_app.sheets.cohort import Cohort, Predictor

_GRID = 80


@dataclass(frozen=True)
class PartialEffect:
    """One column's smooth effect, in points, to draw over the item's own `band_points`."""

    item: Item
    values: tuple[float, ...]
    """For a number, an even grid over its usual range. Empty for a category or a yes/no column."""
    curve: tuple[float, ...]
    """The effect at each of `values`, or else for each of `band_points`. Its mean is that of the item's points."""
    patients: tuple[int, ...]
    """The patients with a known value behind each of `band_points`."""
    events: tuple[int, ...]


@dataclass(frozen=True)
class PartialEffects:
    """What the Diagnostics tab shows of a bedside card. The curves are those of its own items, fitted together."""

    items: tuple[PartialEffect, ...]
    log_odds_per_point: float
    timed: bool = False
    """Whether the model is one of hazards, so that the log-odds are log hazards."""


def partial_effects(items: tuple[Item, ...], cohort: Cohort, smooth: AdditiveModel, scale: float) -> PartialEffects:
    """The curves of the card's one-column items, at `scale` log-odds a point."""
    parts = [part for item in items for part in item.parts] if scale > 0 else []
    return PartialEffects(
        tuple(_curve(part, cohort.predictor(part.column), cohort, smooth, scale) for part in parts),
        scale,
        cohort.outcome.kind == "timed",
    )


def _curve(item: Item, predictor: Predictor, cohort: Cohort, smooth: AdditiveModel, scale: float) -> PartialEffect:
    positions = item.positions(predictor)
    known, bands = positions >= 0, len(item.band_points)
    grid = np.empty(0)
    if item.categories:
        drawn = replace(predictor, values=np.arange(bands, dtype=np.float64), categories=tuple(item.categories))
    elif item.yes_no:
        drawn = replace(predictor, values=np.array([0.0, 1.0]))
    else:
        ends = [*(smooth.additive.bases[smooth.places[item.column]].limits or (0.0, 1.0)), *item.cuts]
        grid = np.linspace(min(ends), max(ends), _GRID)
        drawn = replace(predictor, values=grid)
    apart = np.array(item.band_points)[positions[known]] - smooth.effect(predictor)[known] / scale
    return PartialEffect(
        item,
        tuple(grid.tolist()),
        tuple((smooth.effect(drawn) / scale + apart.sum() / max(len(apart), 1)).tolist()),
        tuple(np.bincount(positions[known], minlength=bands).tolist()),
        tuple(np.bincount(positions[known & cohort.events], minlength=bands).tolist()),
    )
