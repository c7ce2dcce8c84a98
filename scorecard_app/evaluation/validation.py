"""How accurate a card is in patients that did not shape it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.risks import choose_threshold
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.overlap import same_patients, shaped_by
from scorecard_app.evaluation.plan import Plan, check_plan
from scorecard_app.evaluation.resamples.folds import (
    Comparator,
    FoldResult,
    fixed_card,
    plain_auc,
    run_fold,
    scored_model,
)
from scorecard_app.evaluation.resamples.grouping import column_of, grouping_of
from scorecard_app.evaluation.resamples.parallel import run_all, run_one, time_budget
from scorecard_app.evaluation.resamples.resampling import MIN_PER_OUTCOME, patient_ids_of, resampling_for, sized_plan
from scorecard_app.evaluation.results import Kind, Validation
from scorecard_app.evaluation.statistics.thresholds import risks_of
from scorecard_app.evaluation.summary import ValidationData, summarise, summarise_resamples
from scorecard_app.methods.registry import METHODS
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.control import Control, core_count

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Validation", "pool_pays", "validate", "validate_external"]

_POOL_SECONDS = 0.6
"""About what it costs to start the workers and import NumPy and the solvers in them."""


def validate(
    table: "pd.DataFrame",
    cohort: Cohort,
    card: Scorecard,
    plan: Plan | None = None,
    *,
    control: Control | None = None,
    workers: Workers | None = None,
    comparators: Sequence[Scorecard] = (),
) -> Validation:
    """Check a card on the study's own patients, beside any entered `comparators`. It raises Stopped after Stop.

    A built card's whole build is repeated in resamples. An entered score is tested as it stands, and an edited
    card gets training figures only, because no resample can repeat the editing.
    """
    plan, control = plan or Plan(), control or Control()
    settings = card.settings
    if card.origin != "built" or settings is None:
        kind: Kind = "external" if card.origin == "entered" else "apparent"
        prevalence = settings.prevalence if settings else _stated_prevalence(card, cohort)
        arguments = (
            _needed(table, plan, (card, *comparators)),
            cohort,
            card,
            plan,
            comparators,
            kind,
            "this study",
            prevalence,
        )
        return run_one(_test_fixed, *arguments, control=control, workers=workers)
    data = validation_data(table, cohort, settings, plan, comparators, control=control, workers=workers)
    resampling = data.resampling
    assert resampling is not None
    budget = time_budget(plan, settings, len(resampling))
    orders = [(cohort, settings, resampling, data.comparators, which) for which in (card, *range(len(resampling)))]
    finished, *fold_results = run_all(run_fold, orders, "Checking", budget, control=control, workers=workers)
    return run_one(
        summarise_resamples, data, [*fold_results, finished], cohort, card, budget, control=control, workers=workers
    )


def validate_external(
    table: "pd.DataFrame",
    cohort: Cohort,
    card: Scorecard,
    plan: Plan | None = None,
    *,
    source: str = "a new sheet",
    prevalence: float | None = None,
    control: Control | None = None,
    workers: Workers | None = None,
    comparators: Sequence[Scorecard] = (),
) -> Validation:
    """Test a card, unchanged, on another sheet. `prevalence` is that population's, if the sheet is case-control.

    If the sheet turns out to hold mostly the patients that the card was fitted to, the result is marked "apparent".
    """
    plan = plan or Plan()
    arguments = (
        _needed(table, plan, (card, *comparators)),
        cohort,
        card,
        plan,
        comparators,
        "external",
        source,
        prevalence,
    )
    return run_one(_test_fixed, *arguments, control=control or Control(), workers=workers)


def pool_pays(cohort: Cohort, card: Scorecard, plan: Plan, build_seconds: float) -> bool:
    """Whether starting worker processes will save time, given how long the card took to build."""
    if card.origin != "built" or card.settings is None:
        return False
    fewest = max(1, int(min(cohort.events.sum(), (~cohort.events).sum())))
    sized = sized_plan(plan, len(cohort), fewest, exact=METHODS[card.settings.method].exact)
    builds = 1 + (sized.folds or 1) * (sized.repeats or 1)
    return builds * build_seconds * (1 - 1 / min(core_count(), builds)) > _POOL_SECONDS


def validation_data(
    table: "pd.DataFrame",
    cohort: Cohort,
    settings: Settings,
    plan: Plan,
    comparators: Sequence[Scorecard] = (),
    *,
    control: Control,
    workers: Workers | None,
) -> ValidationData:
    """The resamples, groups and existing scores for a built card."""
    needed = _needed(table, plan, comparators)
    # A worker would have to import pandas to read the table, and the usual plan reads none of it.
    if needed.shape[1] == 0:
        return _set_up(needed, cohort, settings, plan, comparators, control=control)
    return run_one(_set_up, needed, cohort, settings, plan, comparators, control=control, workers=workers)


def _needed(table: "pd.DataFrame", plan: Plan, cards: Sequence[Scorecard]) -> "pd.DataFrame":
    check_plan(plan)
    names = [plan.subgroup_column, plan.score_column, plan.group_column if plan.scheme == "groups" else None]
    names += [name for card in cards for part in card.parts for name in (part.column, part.reading.header)]
    keys = {name_key(name) for name in names if name}
    return table.loc[:, [name_key(str(column)) in keys for column in table.columns]]


def _set_up(
    table: "pd.DataFrame",
    cohort: Cohort,
    settings: Settings,
    plan: Plan,
    comparators: Sequence[Scorecard],
    *,
    control: Control,
) -> ValidationData:
    data = _fixed_data(table, cohort, plan, comparators, settings.prevalence)
    sites = data.groups[0] if plan.scheme == "groups" else None
    resampling = resampling_for(cohort, plan, settings.seed, exact=METHODS[settings.method].exact, sites=sites)
    return ValidationData(data.events, data.patient_ids, data.prevalence, data.comparators, data.groups, resampling)


def _fixed_data(
    table: "pd.DataFrame", cohort: Cohort, plan: Plan, comparators: Sequence[Scorecard], prevalence: float | None
) -> ValidationData:
    patient_ids = patient_ids_of(cohort)
    site = plan.group_column if plan.scheme == "groups" else None
    columns = [column for column in dict.fromkeys((site, plan.subgroup_column)) if column is not None]
    groups = tuple(grouping_of(table, column, cohort.rows, patient_ids, sites=column == site) for column in columns)
    scores = [
        Comparator(card.title or "Existing score", card.total(table)[cohort.rows], _own_total(card))
        for card in comparators
    ]
    if plan.score_column is not None:
        scores.append(_score_column(table, cohort, plan.score_column))
    return ValidationData(cohort.events, patient_ids, prevalence, tuple(scores), groups)


def _own_total(card: Scorecard) -> float | None:
    """The threshold that came with a score, as opposed to one that a rule found in the data."""
    if card.rule.kind != "total":
        return None
    return float(card.threshold.total if card.threshold else card.rule.value)


def _score_column(table: "pd.DataFrame", cohort: Cohort, column: str) -> Comparator:
    import pandas as pd

    values = column_of(table, column).iloc[cohort.rows]
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(f"“{column}” does not hold numbers, so it cannot be compared as a score. Choose another.")
    scores = values.to_numpy(dtype=np.float64, na_value=np.nan)
    known = np.isfinite(scores)
    if np.bincount(cohort.events[known], minlength=2).min() < MIN_PER_OUTCOME:
        raise InputError(f"“{column}” is known for too few patients of one outcome to be compared. Choose another.")
    scores = np.where(known, scores, np.nan)
    if plain_auc(scores[known], cohort.events[known]) < 0.5:
        return Comparator(f"{column} (lower is worse)", -scores)
    return Comparator(column, scores)


def _stated_prevalence(card: Scorecard, cohort: Cohort) -> float | None:
    """The rate to which an entered score's risks were corrected, if they were fitted to these patients."""
    risks = card.risks
    if risks is None or (risks.patients, risks.events) != (len(cohort), cohort.events.sum()):
        return None
    return None if abs(risks.prevalence - cohort.events.mean()) < 1e-9 else risks.prevalence


def _test_fixed(
    table: "pd.DataFrame",
    cohort: Cohort,
    card: Scorecard,
    plan: Plan,
    comparators: Sequence[Scorecard],
    kind: Kind,
    source: str,
    prevalence: float | None,
    *,
    control: Control,
) -> Validation:
    events, everyone = cohort.events, np.arange(len(cohort))
    if events.all() or not events.any():
        raise InputError("All these patients had the same outcome, so they cannot test the card. Check the outcome.")
    data = _fixed_data(table, cohort, plan, comparators, prevalence)
    totals, unknown = card.score(table)
    totals, unknown = totals[cohort.rows], unknown[cohort.rows]
    acts_at = card.threshold.total if card.threshold else _own_total(card)
    scored = fixed_card(card, totals, events, acts_at)
    if card.risks is None and acts_at is None:
        threshold = choose_threshold(risks_of(scored.threshold_table, data.rate), card.rule)
        acts_at = threshold.total if threshold else None
    risks_in_sample = card.risks is None or same_patients(card.risks, totals, events)
    if shaped_by(card, totals, events):
        kind = "apparent"
    others = (
        scored_model(comparator.scores, events, everyone, everyone, prevalence, held_total=comparator.held_total)
        for comparator in data.comparators
    )
    fold_results = [FoldResult(everyone, (scored, *others))]
    incomplete = int(np.count_nonzero(unknown))
    validation = summarise(
        data, fold_results, cohort, card, kind=kind, source=source, plan=plan, acts_at=acts_at, incomplete=incomplete
    )
    return replace(validation, risks_in_sample=risks_in_sample)
