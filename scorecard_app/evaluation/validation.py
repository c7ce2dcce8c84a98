"""How accurate a card is in patients that did not shape it."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.risks import choose_threshold
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import RESERVED, Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.overlap import same_patients, shaped_by
from scorecard_app.evaluation.plan import Plan, check_plan
from scorecard_app.evaluation.resamples.folds import FoldResult, Scorer, ValidationData, fixed_card, run_fold, scored
from scorecard_app.evaluation.resamples.grouping import Grouping, column_of, grouping_of
from scorecard_app.evaluation.resamples.near_copies import with_near_copies
from scorecard_app.evaluation.resamples.parallel import run_all, run_one, time_budget
from scorecard_app.evaluation.resamples.resampling import MIN_PER_OUTCOME, patient_ids_of, resampling_for, sized_plan
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.summary import summarise, summarise_resamples
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.roc import Roc
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.workers import Workers
from solvers.arrays import Floats, Integers
from solvers.control import Control, core_count

if TYPE_CHECKING:
    import pandas as pd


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
    if not card.origin.repeatable or settings is None:
        prevalence = settings.prevalence if settings else _stated_prevalence(card, cohort)
        data = validation_data(table, cohort, plan, prevalence, comparators, control=control, workers=workers)
        found = _fixed(table, data, card, control, workers)
        return found.marked(kind="external" if card.origin.independent else "apparent", source="this study", plan=plan)

    reserved = set(map(name_key, plan.reserved))
    reserved |= {name_key(each.name) for each in cohort.predictors if name_key(each.reading.label) in reserved}
    if used := [name for name in card.columns if name_key(name) in reserved]:
        raise InputError(f"{RESERVED.format(used[0])} Leave it out (exclude it), and build the card again.")
    others = tuple(each for each in cohort.predictors if name_key(each.name) not in reserved)
    cohort = dataclasses.replace(cohort, predictors=others or cohort.predictors)
    data = resampled_data(table, cohort, settings, plan, comparators, control=control, workers=workers)
    assert data.resampling is not None
    budget = time_budget(plan, settings, len(data.resampling))
    orders = [(data, card, fold) for fold in (None, *range(len(data.resampling)))]
    whole, *folds = run_all(run_fold, orders, "Checking", budget, control=control, workers=workers)
    validation = run_one(summarise_resamples, data, folds, whole, card, budget, control=control, workers=workers)
    if (kept := cohort.held_out) is None:
        return validation
    # The test patients may all be of one subgroup, as when the same column picks them.
    plan = Plan(score_column=plan.score_column)
    data = validation_data(table, kept.cohort, plan, settings.prevalence, comparators, control=control, workers=workers)
    test = _fixed(table, data, card, control, workers)
    test = test.marked(kind="external", risks_in_sample=False, source=kept.description, plan=plan)
    return replace(validation, held_out=test)


def pool_pays(cohort: Cohort, card: Scorecard, plan: Plan, build_seconds: float) -> bool:
    """Whether starting worker processes will save time, given how long the card took to build."""
    if not card.origin.repeatable or card.settings is None:
        return False
    fewest = max(1, cohort.target.main.smaller_group)
    sized = sized_plan(plan, len(cohort), fewest, exact=METHODS[card.settings.method].exact)
    builds = 1 + (sized.folds or 1) * (sized.repeats or 1)
    return builds * build_seconds * (1 - 1 / min(core_count(), builds)) > _POOL_SECONDS


def resampled_data(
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
    # Sites are left out whole, and a patient is taken to stay at one.
    cohort = cohort if plan.scheme == "groups" else with_near_copies(cohort)
    data = validation_data(table, cohort, plan, settings.prevalence, comparators, control=control, workers=workers)
    sites, exact = data.groups[0] if plan.scheme == "groups" else None, METHODS[settings.method].exact
    return dataclasses.replace(data, resampling=resampling_for(cohort, plan, settings.seed, exact=exact, sites=sites))


def validation_data(
    table: "pd.DataFrame",
    cohort: Cohort,
    plan: Plan,
    prevalence: float | None,
    comparators: Sequence[Scorecard],
    *,
    control: Control,
    workers: Workers | None,
) -> ValidationData:
    """The cohort with the groups and the existing scores that the plan asks for."""
    check_plan(plan)
    names = [*plan.subgroup_columns, *plan.score_columns, plan.group_column if plan.scheme == "groups" else None]
    # A worker would have to import pandas to read the table, and the usual plan reads none of it.
    if not any(names) and not comparators:
        return ValidationData(cohort, prevalence)
    needed = _needed(table, comparators, names)
    scores, groups = run_one(_read_plan, needed, cohort, plan, comparators, control=control, workers=workers)
    return ValidationData(cohort, prevalence, scores, groups)


def _needed(table: "pd.DataFrame", cards: Sequence[Scorecard], names: Sequence[str | None] = ()) -> "pd.DataFrame":
    from scorecard_app.cards.applying.columns import match_columns
    from scorecard_app.sheets.columns.frame import labels_of

    names = [*names, *(name for card in cards for name in match_columns(card.parts, table, {}).values())]
    keys, labels = {name_key(name) for name in names if name}, labels_of(table)
    return table.loc[:, [bool(keys & {name_key(str(each)), name_key(labels[str(each)])}) for each in table.columns]]


def _read_plan(
    table: "pd.DataFrame", cohort: Cohort, plan: Plan, comparators: Sequence[Scorecard], *, control: Control
) -> tuple[tuple[Scorer, ...], tuple[Grouping, ...]]:
    site = plan.group_column if plan.scheme == "groups" else None
    columns = plan.grouping_columns
    groups = [grouping_of(table, each, cohort.rows, patient_ids_of(cohort), sites=each == site) for each in columns]
    scores = [card_scorer(card, card.total(table)[cohort.rows]) for card in comparators]
    scores += [_score_column(table, cohort, column) for column in plan.score_columns]
    return tuple(scores), tuple(groups)


def card_scorer(card: Scorecard, totals: Floats) -> Scorer:
    """An existing card to set beside the one under test, given its totals for the cohort."""
    return Scorer("existing", totals, card.title or "Existing score", _own_total(card))


def _own_total(card: Scorecard) -> float | None:
    """The threshold that came with a score, as opposed to one that a rule found in the data."""
    if card.rule.kind != "total":
        return None
    return float(card.threshold.total if card.threshold else card.rule.value)


def _score_column(table: "pd.DataFrame", cohort: Cohort, column: str) -> Scorer:
    import pandas as pd

    from scorecard_app.sheets.columns.frame import labels_of

    values = column_of(table, column).iloc[cohort.rows]
    if not pd.api.types.is_numeric_dtype(values):
        raise InputError(f"“{column}” does not hold numbers, so it cannot be compared as a score. Choose another.")
    return column_scorer(labels_of(table)[str(values.name)], values.to_numpy(dtype=np.float64, na_value=np.nan), cohort)


def column_scorer(column: str, scores: Floats, cohort: Cohort) -> Scorer:
    """A recorded score to set beside the card, turned so that it rises with the risk."""
    known = np.isfinite(scores)
    if (endpoint := cohort.target.take(np.flatnonzero(known)).main).smaller_group < MIN_PER_OUTCOME:
        raise InputError(f"“{column}” is known for too few patients of one outcome to be compared. Choose another.")
    scores = np.where(known, scores, np.nan)
    if Roc(scores[known], endpoint).auc < 0.5:
        return Scorer("existing", -scores, f"{column} (lower is worse)")
    return Scorer("existing", scores, column)


def _stated_prevalence(card: Scorecard, cohort: Cohort) -> float | None:
    """The rate to which an entered score's risks were corrected, if they were fitted to these patients."""
    risks = card.risks
    if risks is None or (risks.patients, risks.events) != (len(cohort), cohort.events.sum()):
        return None
    return None if abs(risks.prevalence - cohort.target.main.rate) < 1e-9 else risks.prevalence


def _fixed(
    table: "pd.DataFrame", data: ValidationData, card: Scorecard, control: Control, workers: Workers | None
) -> Validation:
    return run_one(_test_fixed, _needed(table, [card]), data, card, control=control, workers=workers)


def _test_fixed(table: "pd.DataFrame", data: ValidationData, card: Scorecard, *, control: Control) -> Validation:
    totals, unknown = card.score(table)
    return validate_totals(data, card, totals[data.cohort.rows], unknown[data.cohort.rows])


def validate_totals(data: ValidationData, card: Scorecard, totals: Floats, unknown: Integers) -> Validation:
    """Test a card as it stands, given each patient's total and number of unknown items."""
    cohort, everyone = data.cohort, np.arange(len(data.cohort))
    if not cohort.target.main.smaller_group:
        raise InputError("All these patients had the same outcome, so they cannot test the card. Check the outcome.")
    acts_at = card.threshold.total if card.threshold else _own_total(card)
    own = fixed_card(card, totals, cohort, acts_at)
    if card.risks is None and acts_at is None:
        threshold = choose_threshold(own.tables[0], card.rule, data.prevalence)
        acts_at = threshold.total if threshold else None
    whole = FoldResult(own, tuple(scored(each, data, everyone, everyone) for each in data.comparators))
    return summarise(data, (), whole, card, acts_at, unknown > 0).marked(
        kind="apparent" if shaped_by(card, totals, cohort.events) else "external",
        overlap=0,
        risks_in_sample=card.risks is None or same_patients(card.risks, totals, cohort.events),
    )
