"""The separating plane, from a cohort to a card's items."""

import math

import numpy as np

from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.methods.fit import Fit
from scorecard_app.methods.separating.design import Design, design_for, patient_weights
from scorecard_app.methods.separating.diagnostics import roc_summary, solver_trace
from scorecard_app.methods.separating.linear import fit_without_items, range_scaled, standardised
from scorecard_app.methods.separating.plane_diagnostics import ON_PLANE, plane_diagnostics
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.words import count, percent
from solvers.arrays import Floats
from solvers.bands.subsets import DIGITS
from solvers.cbc import CbcError
from solvers.control import Control
from solvers.plane.solve import separating_plane

SUBJECT = "plane before rounding"
_ORDERS = {"l1": 1.0, "l2": 2.0, "linf": math.inf}
_CROWDED = 0.25
"""With a larger share of the patients on it, a plane is no fit at all."""
_CHANCE = 0.55
"""Nor is it one if its card has a lower AUC than this, as when it follows a few outliers."""
_SCALES = 40
_SLACK = 0.005
"""The share of the distances' variance that may be given up for smaller points."""


def fit(cohort: Cohort, settings: Settings, control: Control) -> Fit:
    """Choose the items, find the plane through their measured values, and round it to points."""
    return fit_design(design_for(cohort, settings, control), settings, control)


def fit_design(design: Design, settings: Settings, control: Control) -> Fit:
    """The plane and its card for items that are already chosen. The choice does not depend on the norm."""
    if not design.steps:
        return fit_without_items(design)
    events = design.cohort.events
    weights = patient_weights(design.cohort.target.main, settings)
    scaled = range_scaled(design) if settings.as_published else standardised(design, weights)
    per_step = scaled.per_step()
    # Without a clearance, patients on the plane cost nothing, and the best plane holds nearly all of them.
    clearance = 0.0 if settings.as_published else len(per_step) ** (1 / _ORDERS[settings.norm] - 1 / 2)
    try:
        plane = separating_plane(
            scaled.rows,
            events,
            settings.norm,
            clearance,
            "search" if settings.quick else "cbc" if settings.solver == "cbc" else "auto",
            sample_weight=weights,
            signs=np.sign(per_step) * [sign for each in design.steps for sign in each.signs],
            seed=settings.seed,
            control=control,
        )
    except CbcError as error:
        raise InputError(str(error)) from error
    solver_run = solver_trace(plane, SUBJECT, design, control, exact=not settings.quick, margin=clearance)
    model = scaled.model(plane.weights, -plane.threshold)
    distances = scaled.rows @ plane.weights - plane.threshold
    points, scale = rounded(design, plane.weights * per_step, distances, weights)
    cautions = _cautions(design, distances, points, settings)
    unrounded = scale * plane.weights * per_step
    return Fit(
        items=design.items(points),
        search=solver_run.search,
        parameters=design.parameters,
        smooth=design.smooth,
        continuous=lambda _: model,
        diagnostics=lambda _: plane_diagnostics(
            design, settings, scaled, plane, clearance, solver_run, cautions, unrounded, points
        ),
        cautions=(*cautions, *design.turns(points)),
    )


def rounded(design: Design, per_step: Floats, distances: Floats, weights: Floats) -> tuple[Floats, float]:
    """The smallest allowed points whose totals follow the distances nearly as well as any, and their scale.

    The plane's weights per step are rounded at many scales. Each result is polished a weight at a time, for the
    highest correlation with the distances. Polishing against the outcomes would give every norm the same card.
    """
    centred = design.counts - np.average(design.counts, axis=0, weights=weights)
    covariance, pull = (centred.T * weights) @ centred, (weights * distances) @ centred
    variance = weights @ (distances - np.average(distances, weights=weights)) ** 2 + 1e-300
    levels = [np.array(sorted(each, key=abs), dtype=np.float64) for each in design.levels]
    sizes = np.abs(np.concatenate(levels))
    scales = np.geomspace(0.6 * sizes[sizes > 0].min(), 2 * sizes.max(), _SCALES) / (np.abs(per_step).max() or 1.0)
    wanted = np.outer(scales, per_step).round(DIGITS)
    candidates = np.column_stack(
        [each[np.abs(wanted[:, [index]] - each).argmin(axis=1)] for index, each in enumerate(levels)]
    )

    def explained(products: Floats, squares: Floats) -> Floats:
        return np.asarray(products * np.abs(products) / (variance * np.maximum(squares, 1e-12))).round(DIGITS)

    unpolished, moved = candidates.copy(), True
    while moved:
        moved = False
        for index, each in enumerate(levels):
            moves, crossed = each - candidates[:, [index]], candidates @ covariance
            squares = (crossed * candidates).sum(axis=1, keepdims=True)
            squares = squares + moves * (2 * crossed[:, [index]] + moves * covariance[index, index])
            shares = explained((candidates @ pull)[:, None] + moves * pull[index], squares)
            better = shares.max(axis=1) > shares[moves == 0] + 1e-6
            candidates[better, index] = each[shares.argmax(axis=1)[better]]
            moved |= bool(better.any())
    # Polishing tends to enlarge the points, so the plain roundings stay in the running.
    candidates = np.vstack([candidates, unpolished])
    shares = explained(candidates @ pull, ((candidates @ covariance) * candidates).sum(axis=1))
    good = np.flatnonzero(shares >= shares.max() - _SLACK)
    points = candidates[good[np.lexsort((-shares[good], np.abs(candidates[good]).sum(axis=1)))[0]]]
    return points, float(points @ covariance @ per_step / (per_step @ covariance @ per_step + 1e-300))


def _cautions(design: Design, distances: Floats, points: Floats, settings: Settings) -> tuple[str, ...]:
    on_plane = int((np.abs(distances) <= ON_PLANE).sum())
    remedy = "Turn off “As published”." if settings.as_published else "Try another norm, or another method."
    if on_plane > _CROWDED * len(distances):
        return (
            f"This plane is not a good fit: it passes through {count(on_plane, 'patient')} of {len(distances):,} "
            f"({percent(on_plane / len(distances))}), who cost it nothing but are not told apart. {remedy}",
        )
    if distances.min() > -ON_PLANE or distances.max() < ON_PLANE:
        return (
            "This plane is not a good fit: no patient lies on one of its sides. "
            + ("Give the two outcomes a more even cost." if settings.miss_cost else remedy),
        )
    if not points.any():
        return ("Every weight was rounded to zero, since none of the allowed points follows the plane. Allow others.",)
    if roc_summary(design.counts @ points, design.cohort.target.main).auc < _CHANCE:
        return (
            "This plane is not a good fit: its card ranks even the training patients by little more than chance. "
            + remedy,
        )
    return ()
