"""The separating plane under each of the three norms: its fit to all the patients, and its 10-fold accuracy."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.build import card_from
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.near_copies import with_near_copies
from scorecard_app.evaluation.resamples.parallel import TimeShare, run_all, time_budget
from scorecard_app.evaluation.resamples.resampling import Resampling, resampling_for
from scorecard_app.methods.registry import NORMS
from scorecard_app.methods.separating.design import design_for
from scorecard_app.methods.separating.diagnostics import Sides, sides_of
from scorecard_app.methods.separating.plane import fit_design
from scorecard_app.methods.separating.plane_diagnostics import ON_PLANE
from scorecard_app.outcomes.roc import Roc
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.control import Control

FOLDS = 10


@dataclass(frozen=True)
class NormResult:
    """One norm. Each pair of `Sides` holds the patients with the event, and then the others."""

    settings: Settings
    card: Scorecard
    cautions: tuple[str, ...]
    """What the method says of its card, such as that the plane is no good fit."""
    fitted: tuple[Sides, Sides]
    """All the patients, against the plane that was fitted to them."""
    unseen: tuple[Sides, Sides]
    """Each patient against the plane of the fold that left them out."""
    plane_auc: float
    card_auc: float
    """Like `plane_auc`, the mean over the folds of the AUC in the patients left out."""
    folds_cut_short: int


@dataclass(frozen=True)
class NormComparison:
    """The norms share their folds, and within a fold their items and bands."""

    results: tuple[NormResult, ...]
    folds: int
    guessing: float
    """The accuracy of always guessing the commoner outcome."""


@dataclass(frozen=True)
class _Tested:
    card: Scorecard
    sides: tuple[Sides, Sides]
    aucs: tuple[float, float] | None
    cut_short: bool
    cautions: tuple[str, ...]


def compare_norms(
    cohort: Cohort, settings: Settings, *, control: Control | None = None, workers: Workers | None = None
) -> NormComparison:
    """Build the plane under L1, L2 and L∞, on all the patients and in each fold. It raises Stopped after Stop.

    Every step of the build is repeated in each fold. A cohort with fewer than ten in an outcome group gets fewer folds.
    """
    variants = tuple(
        replace(settings, method="plane", norm=norm, engine=settings.engine if norm == "linf" else "auto")
        for norm in NORMS
    )
    check_settings(variants[0])
    plan, cohort = Plan(folds=FOLDS, repeats=1), with_near_copies(cohort)
    resampling = resampling_for(cohort, plan, settings.seed, exact=True)
    # The whole cohort goes last, where it inherits the time that the folds did not need.
    orders = [(cohort, variants, resampling, fold) for fold in (*range(len(resampling)), None)]
    budget = time_budget(plan, variants[0], len(orders) * len(variants))
    *folds, whole = run_all(
        _try_norms, orders, "Comparing the norms", budget, control=control or Control(), workers=workers
    )
    results = tuple(
        _summed(each, whole[index], [fold[index] for fold in folds if fold]) for index, each in enumerate(variants)
    )
    rate = float(cohort.events.mean())
    return NormComparison(results, len(resampling), max(rate, 1 - rate))


def _try_norms(
    cohort: Cohort,
    variants: tuple[Settings, ...],
    resampling: Resampling,
    fold: int | None,
    time_share: TimeShare,
    *,
    control: Control,
) -> list[_Tested]:
    control = control.within(time_share.seconds, quiet=True)
    train, test = (cohort, cohort) if fold is None else map(cohort.take, resampling.split(fold))
    if train.events.all() or not train.events.any():
        return []
    design = design_for(train, variants[0], control)
    tested = []
    for index, settings in enumerate(variants):
        fit = fit_design(design, settings, control.within(control.remaining / (len(variants) - index)))
        card, distances = card_from(fit, train, settings), fit.continuous(control).score(test)
        aucs = None
        if test.events.any() and not test.events.all():
            aucs = Roc(distances.round(9), test.target.main).auc, Roc(card.total(test), test.target.main).auc
        sides = sides_of(distances, test.events, 0, ON_PLANE)
        tested.append(_Tested(card, sides, aucs, fit.search.cut_short, fit.cautions))
    return tested


def _summed(settings: Settings, whole: _Tested, folds: list[_Tested]) -> NormResult:
    with_event, without = (sum((fold.sides[group] for fold in folds), Sides(0, 0, 0, 0)) for group in (0, 1))
    plane_auc, card_auc = np.mean([fold.aucs for fold in folds if fold.aucs] or [(0.5, 0.5)], axis=0).tolist()
    cut_short = sum(fold.cut_short for fold in folds)
    return NormResult(
        settings, whole.card, whole.cautions, whole.sides, (with_event, without), plane_auc, card_auc, cut_short
    )
