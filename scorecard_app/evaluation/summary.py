"""From the resamples' predictions to the aggregates that are shown and saved."""

import contextlib
import dataclasses
import platform
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from scorecard_app import __version__
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import for_groups
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.folds import FoldResult, ValidationData
from scorecard_app.evaluation.resamples.grouping import Grouping
from scorecard_app.evaluation.resamples.model_folds import ModelFolds
from scorecard_app.evaluation.results import (
    Breakdown,
    CohortSummary,
    CrossCount,
    Performance,
    ResampleStats,
    Subgroup,
    Validation,
)
from scorecard_app.evaluation.statistics import curves, metrics
from scorecard_app.evaluation.statistics.baseline import summarise_cohort
from scorecard_app.evaluation.statistics.ratios import band_ratios
from scorecard_app.evaluation.statistics.sample_size import candidate_parameters, sample_size_for
from scorecard_app.evaluation.statistics.thresholds import cross_count, threshold_rows
from scorecard_app.outcomes.target import Endpoint
from solvers.arrays import Flags, Floats, Integers

_MAX_BARS = 40


def summarise(
    data: ValidationData,
    folds: Sequence[FoldResult],
    whole: FoldResult,
    card: Scorecard,
    acts_at: float | None,
    incomplete: Flags,
) -> Validation:
    """Everything that resampled and fixed cards have in common. `whole` is on all the patients."""
    cohort, n_patients = data.cohort, data.n_patients
    own = ModelFolds(data, [each.card for each in folds], whole.card)
    completeness = Grouping("Items", ("Every item known", "An item not known"), incomplete.astype(np.intp))
    if (main := _for_endpoint(own, folds, whole)) is None:
        raise InputError("No test group had patients both with and without the event. Choose another validation.")
    table, totals = whole.card.tables[0], whole.card.scores
    rows = threshold_rows(table, card.risks, acts_at)
    indices = range(1, len(whole.card.tables))
    further = filter(None, (_for_endpoint(dataclasses.replace(own, index=index), folds, whole) for index in indices))
    validation = replace(
        main,
        cohort=summarise_cohort(cohort, n_patients, int(incomplete.sum())),
        completeness=_breakdown(completeness, own) if 0.05 < incomplete.mean() < 1 else None,
        breakdowns=tuple(_breakdown(groups, own) for groups in data.groups),
        thresholds=rows,
        further=tuple(replace(each, thresholds=rows) for each in further),
        outcomes=cohort.target.tabulate(table.rows(totals), len(table.lows)),
        ratio_name=cohort.target.ratio_name,
        ratios=band_ratios(card, cohort, n_patients),
        assumption=cohort.target.test_assumption(totals) if np.ptp(totals) else None,
        seed=card.settings.seed if card.settings else 0,
        versions=_versions(card),
    )
    return for_groups(validation, card, acts_at)


def _for_endpoint(own: ModelFolds, folds: Sequence[FoldResult], whole: FoldResult) -> Validation | None:
    """The figures that need no threshold, unless no test group had both answers."""
    data, index, lows, rows = own.data, own.index, whole.card.tables[0].lows, own.table_rows[-1]
    if "auc" not in own.measures:
        return None
    others = [
        ModelFolds(data, [each.comparators[place] for each in folds], model, index)
        for place, model in enumerate(whole.comparators)
    ]
    endpoint = own.endpoint
    rate, known = data.prevalence or endpoint.rate, endpoint.weights > 0
    top = min(0.95, max(1 - (1 - rate) ** 4, rate))
    grid = np.linspace(top / 100, top, 100).round(8)
    patients, events = (np.bincount(each, minlength=len(lows)).tolist() for each in (rows, rows[endpoint.events]))
    return Validation(
        kind="resampled" if data.resampling else "apparent",
        source=data.resampling.describe() if data.resampling else "",
        plan=data.resampling.plan if data.resampling else Plan(),
        endpoint=endpoint.label,
        cohort=CohortSummary(n_rows=len(data.cohort), n_patients=data.n_patients, events=int(endpoint.events.sum())),
        prevalence=rate,
        prevalence_adjusted=data.prevalence is not None,
        models=tuple(_performance(model, own, grid) for model in (own, *others)),
        risk_grid=tuple(grid.tolist()),
        totals=_totals(whole.card.scores[known], endpoint.events[known]),
        row_counts=tuple(zip(lows, patients, events, strict=True)),
    )


def summarise_resamples(
    data: ValidationData,
    folds: Sequence[FoldResult],
    whole: FoldResult,
    card: Scorecard,
    budget: float | None,
    *,
    control: object,
) -> Validation:
    """The validation of a built card. It takes `control` only to be a task for the workers."""
    assert card.settings is not None
    failures = [each.failure for each in folds if each.failure]
    if 2 * len(failures) > len(folds):
        raise InputError(f"The card could not be rebuilt in most of the resamples. {failures[0]}")
    incomplete = card.score(data.cohort)[1] > 0
    validation = summarise(data, folds, whole, card, card.threshold.total if card.threshold else None, incomplete)
    # The candidates are all the columns, so the model of them all says what can be expected, whatever the card's size.
    smooth = (validation.model("smooth") or validation.card).discrimination
    size = sample_size_for(
        data.cohort.target,
        candidate_parameters(data.cohort, card.settings),
        smooth.value if smooth.lower > 0.5 else None,
    )
    chosen = Counter(dict.fromkeys(card.columns, 0))
    chosen.update(column for each in folds for column in each.columns)
    optimism = float(np.mean([each.optimism for each in folds if not each.failure]))
    return replace(
        validation,
        selection_frequency={column: times / len(folds) for column, times in chosen.most_common()},
        sample_size=size,
        harrell_auc=validation.card.training["auc"] - optimism if validation.plan.scheme == "bootstrap" else None,
        resample_stats=ResampleStats(
            resamples=len(folds),
            proven=sum(bool(each.search.proven) for each in folds),
            cut_short=sum(bool(each.search.cut_short) for each in folds),
            failed=len(failures),
            time_budget=budget,
        ),
    )


def _performance(model: ModelFolds, card: ModelFolds, grid: Floats) -> Performance:
    known, found, effective = model.known, model.measures, model.effective(model.known)
    beside = {} if model is card else card.measures if known.all() else metrics.measures(card.predictions.among(known))
    paired = model.data.variance_inflation(model.ranks - card.ranks)
    training = model.training if model.folds else {}
    benefit, margin = curves.net_benefit(model.predictions, grid)
    return Performance(
        role=model.whole.role,
        name=model.whole.name,
        patients=int(known.sum()),
        events=int(model.endpoint.events[known].sum()),
        effective=effective,
        estimates=model.estimates(found, known),
        training={key: each.value for key, each in training.items()},
        differences={
            key: metrics.difference(each, beside[key], paired) for key, each in found.items() if key in beside
        },
        roc=metrics.roc_curve(model.predictions),
        calibration=curves.calibration_points(model.predictions, int(np.clip(min(effective) // 8, 3, 10))),
        calibration_curve=curves.calibration_curve(model.predictions, min(effective), model.inflation)
        if model is card
        else (),
        net_benefit=benefit,
        net_benefit_margin=margin,
        equation=model.whole.equation,
        threshold_tables=tuple(run.tables[model.index] for run in model.runs),
        test_counts=_cross_counts(model.table_rows, card, known),
        training_weight=model.training_weight,
        held_total=model.whole.held_total,
    )


def _cross_counts(classes: Sequence[Integers], card: ModelFolds, members: Flags) -> tuple[CrossCount, ...]:
    events, weights = card.endpoint.events, card.endpoint.weights * members
    return tuple(
        cross_count(own, rows, len(run.tables[0].lows), Endpoint("", events[run.test], weights[run.test]))
        for run, own, rows in zip(card.runs, classes, card.table_rows, strict=True)
    )


def _breakdown(groups: Grouping, card: ModelFolds) -> Breakdown:
    """Sites differ in their follow-up, so each group has censoring weights of its own, or else no figures at all."""
    subgroups = []
    for index, name in enumerate(groups.names):
        members = groups.codes == index
        within, endpoint = card.within(members), card.data.cohort.target.take(np.flatnonzero(members)).main
        effective, events = card.effective(members), int(endpoint.events.sum())
        followed = abs(endpoint.weights.mean() - 1) < 1e-6 and len(within.rows) and within.weights.any()
        found = metrics.measures(within) if min(effective) >= 3 and followed else {}
        subgroups.append(
            Subgroup(
                name=name,
                patients=int(members.sum()),
                events=events,
                effective=effective,
                observed=within.endpoint.rate if followed else None,
                predicted=None
                if within.risks is None or not followed
                else float(np.average(within.risks, weights=within.weights)),
                estimates=card.estimates(found, members) if followed else {},
            )
        )
    counts = _cross_counts([groups.codes[run.test] for run in card.runs], card, card.known)
    return Breakdown(groups.column, tuple(subgroups), counts)


def _totals(totals: Floats, events: Flags) -> tuple[tuple[float, float, int, int], ...]:
    distinct, places = np.unique(totals, return_inverse=True)
    bars = np.arange(len(distinct))
    if len(distinct) > _MAX_BARS:
        bars = np.minimum((distinct - distinct[0]) / np.ptp(distinct) * _MAX_BARS, _MAX_BARS - 1).astype(np.intp)
    counts = np.bincount(2 * bars[places] + events, minlength=2 * bars[-1] + 2).reshape(-1, 2)
    return tuple(
        (float(distinct[bars == bar][0]), float(distinct[bars == bar][-1]), int(counts[bar, 0]), int(counts[bar, 1]))
        for bar in np.unique(bars)
    )


def _versions(card: Scorecard) -> dict[str, str]:
    versions = {"Scorecard": __version__, "Python": platform.python_version(), "NumPy": np.__version__}
    if card.settings is not None and card.settings.solver == "cbc":
        from importlib import metadata

        # A bundled application holds the libraries without their metadata.
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions["PuLP"] = metadata.version("PuLP")
    return versions
