"""The validated AUC for each number of items, to show how many are worth their trouble."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.choices import required_columns
from scorecard_app.cards.settings import MOST_ITEMS, Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation import metrics
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resampling import Resampling, probe_ranks
from scorecard_app.evaluation.results import ItemCurve, ItemPoint, Ladder
from scorecard_app.evaluation.summary import Setting, ranks_of, stack, weight_of_training
from scorecard_app.evaluation.tasks import run_all, run_one, time_budget
from scorecard_app.evaluation.trials import Scored, Slot, Trial, build_on
from scorecard_app.evaluation.validation import setting_for
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.control import Control

if TYPE_CHECKING:
    import pandas as pd

_USUAL_MOST = 10
_BUILDS = 10


def item_curve(
    table: "pd.DataFrame",
    cohort: Cohort,
    settings: Settings,
    plan: Plan | None = None,
    *,
    most: int | None = None,
    control: Control | None = None,
    workers: Workers | None = None,
) -> ItemCurve:
    """Validate the whole build with at most 1, 2, … `most` items. It raises Stopped after Stop.

    It uses the first resamples of the plan: about ten for cross-validation, unless the plan says how many.
    """
    plan, control = replace(plan or Plan(), subgroup_column=None, score_column=None), control or Control()
    setting = setting_for(table, cohort, settings, plan, control=control, workers=workers)
    assert setting.resampling is not None
    sized = setting.resampling.plan
    if plan.repeats is None and plan.scheme != "groups":
        repeats = 30 if plan.scheme == "bootstrap" else max(1, _BUILDS // (sized.folds or 1))
        sized = replace(sized, repeats=min(repeats, sized.repeats or 1))
    resampling = setting.resampling.with_plan(sized)
    fewest = max(1, len(required_columns(settings)) + len(settings.locked))
    most = min(most or max(_USUAL_MOST, settings.max_items), len(cohort.predictors), MOST_ITEMS)
    limits = range(fewest, max(most, fewest) + 1)
    resamples = (*range(len(resampling)), None)
    orders = [(cohort, replace(settings, max_items=limit), resampling, at) for limit in limits for at in resamples]
    budget = time_budget(plan, settings, len(orders))
    trials = run_all(_build, orders, "Trying each number of items", budget, control=control, workers=workers)
    by_limit = {limit: trials[at * len(resamples) : (at + 1) * len(resamples)] for at, limit in enumerate(limits)}
    setting = Setting(setting.events, setting.people, None, resampling=resampling)
    return run_one(_curve, setting, by_limit, control=control, workers=workers)


def _build(
    cohort: Cohort, settings: Settings, resampling: Resampling, index: int | None, slot: Slot, *, control: Control
) -> Trial:
    everyone = np.arange(len(cohort))
    train, test = (everyone, everyone) if index is None else resampling.split(index)
    try:
        card = build_on(cohort, train, settings, control.within(slot.seconds, quiet=True))[0]
        totals, columns = card.total(cohort), card.columns
    except InputError:
        if index is None:
            raise
        totals, columns = np.zeros(len(cohort)), ()
    return Trial(test, (Scored(totals[test], None, Ladder((), (), (), ()), probe_ranks(totals)),), columns)


def _curve(setting: Setting, by_limit: dict[int, list[Trial]], *, control: Control) -> ItemCurve:
    assert setting.resampling is not None
    fewest = min(setting.effective(np.ones(len(setting.events), dtype=bool)))
    points = []
    for limit, trials in by_limit.items():
        weights = weight_of_training(setting, trials, 0), 1
        validated, training = (metrics.auc(stack(setting, trials, 0, weight)) for weight in weights)
        if validated is None or training is None:
            raise InputError("No test group had patients both with and without the event. Choose another validation.")
        auc = metrics.estimate("auc", validated, setting.widening(ranks_of(trials, 0)), fewest)
        points.append(ItemPoint(limit, auc, training.value, trials[-1].columns))
    return ItemCurve(setting.resampling.describe(), tuple(points))
