"""The validated AUC for each number of items, to show how many are worth their trouble."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.settings import MAX_ITEMS, Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.folds import FoldResult, ValidationData, build_on, scored_card
from scorecard_app.evaluation.resamples.model_folds import ModelFolds
from scorecard_app.evaluation.resamples.parallel import TimeShare, run_all, run_one, time_budget
from scorecard_app.evaluation.resamples.resampling import Resampling
from scorecard_app.evaluation.results import SizePath, SizePoint
from scorecard_app.evaluation.statistics import metrics
from scorecard_app.evaluation.validation import resampled_data
from scorecard_app.methods.choices import required_columns
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.control import Control

if TYPE_CHECKING:
    import pandas as pd

_USUAL_MAX = 10
_BUILDS = 10


def size_path(
    table: "pd.DataFrame",
    cohort: Cohort,
    settings: Settings,
    plan: Plan | None = None,
    *,
    most: int | None = None,
    control: Control | None = None,
    workers: Workers | None = None,
) -> SizePath:
    """Validate the whole build with at most 1, 2, … `most` items. It raises Stopped after Stop.

    It uses the first resamples of the plan: about ten for cross-validation, unless the plan says how many.
    """
    plan, control = replace(plan or Plan(), subgroup_column=None, score_column=None), control or Control()
    data = resampled_data(table, cohort, settings, plan, control=control, workers=workers)
    assert data.resampling is not None
    sized = data.resampling.plan
    if plan.repeats is None and plan.scheme != "groups":
        repeats = 30 if plan.scheme == "bootstrap" else max(1, _BUILDS // (sized.folds or 1))
        sized = replace(sized, repeats=min(repeats, sized.repeats or 1))
    resampling = dataclasses.replace(data.resampling, plan=sized)
    fewest = max(1, len(required_columns(settings)) + len(settings.locked))
    most = min(most or max(_USUAL_MAX, settings.max_items), len(cohort.predictors), MAX_ITEMS)
    limits = range(fewest, max(most, fewest) + 1)
    resamples = (*range(len(resampling)), None)
    orders = [
        (cohort, replace(settings, max_items=limit), resampling, position) for limit in limits for position in resamples
    ]
    budget = time_budget(plan, settings, len(orders))
    fold_results = run_all(_build, orders, "Trying each number of items", budget, control=control, workers=workers)
    by_limit = {
        limit: fold_results[position * len(resamples) : (position + 1) * len(resamples)]
        for position, limit in enumerate(limits)
    }
    data = ValidationData(cohort, resampling=resampling)
    return run_one(_curve, data, by_limit, control=control, workers=workers)


def _build(
    cohort: Cohort,
    settings: Settings,
    resampling: Resampling,
    index: int | None,
    time_share: TimeShare,
    *,
    control: Control,
) -> FoldResult:
    everyone = np.arange(len(cohort))
    train, test = (everyone, everyone) if index is None else resampling.split(index)
    try:
        card = build_on(cohort, train, settings, control.within(time_share.seconds, quiet=True))[0]
        totals, columns = card.total(cohort), card.columns
    except InputError:
        if index is None:
            raise
        totals, columns = np.zeros(len(cohort)), ()
    return FoldResult(scored_card(None, totals, test), columns=columns)


def _curve(data: ValidationData, by_limit: dict[int, list[FoldResult]], *, control: Control) -> SizePath:
    assert data.resampling is not None
    points = []
    for limit, (*folds, whole) in by_limit.items():
        model = ModelFolds(data, [each.card for each in folds], whole.card)
        validated, training = (metrics.discrimination(each) for each in (model.predictions, model.stacked(1)))
        if validated is None or training is None:
            raise InputError("No test group had patients both with and without the event. Choose another validation.")
        auc = model.estimates({"auc": validated}, model.known)["auc"]
        points.append(SizePoint(limit, auc, training.value, whole.columns))
    return SizePath(data.resampling.describe(), tuple(points))
