"""From the resamples' predictions to the aggregates that are shown and saved."""

import contextlib
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app import __version__
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.folds import Comparator, FoldResult
from scorecard_app.evaluation.resamples.grouping import Grouping
from scorecard_app.evaluation.resamples.resampling import Resampling, training_weight
from scorecard_app.evaluation.results import (
    Breakdown,
    CrossCount,
    Kind,
    Performance,
    ResampleStats,
    Role,
    Subgroup,
    Validation,
)
from scorecard_app.evaluation.statistics import metrics
from scorecard_app.evaluation.statistics.baseline import summarise_cohort
from scorecard_app.evaluation.statistics.metrics import Measure, Predictions
from scorecard_app.evaluation.statistics.sample_size import candidate_parameters, r_squared_from_auc, riley_sample_size
from scorecard_app.evaluation.statistics.thresholds import (
    NOBODY,
    at_rule,
    cross_count,
    portable_rule,
    rows_of,
    threshold_rows,
)
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags, Floats, Integers

_MAX_BARS = 40
_BUILT: tuple[tuple[Role, str], ...] = (
    ("card", "Card"),
    ("continuous", "Unrestricted weights"),
    ("smooth", "All columns, with curves"),
)


@dataclass(frozen=True, eq=False)
class ValidationData:
    """What a card is tested on, and beside. Without `resampling` the card is a fixed one."""

    events: Flags
    patient_ids: Integers
    prevalence: float | None
    comparators: tuple[Comparator, ...] = ()
    groups: tuple[Grouping, ...] = ()
    resampling: Resampling | None = None

    @property
    def rate(self) -> float:
        """The event rate for which the figures hold."""
        return self.prevalence or float(self.events.mean())

    def effective(self, members: Flags) -> tuple[float, float]:
        """What these rows, with and without the event, are worth if rows of one patient say the same."""
        cases, others = (np.bincount(self.patient_ids[members & group]) for group in (self.events, ~self.events))
        return float(cases.sum() ** 2 / max(cases @ cases, 1)), float(others.sum() ** 2 / max(others @ others, 1))

    def variance_inflation(self, ranks: Floats) -> float:
        return 1.0 if self.resampling is None else self.resampling.variance_inflation(ranks)


def stack(data: ValidationData, fold_results: Sequence[FoldResult], index: int, weight: float) -> Predictions:
    """One model's predictions. The last trial, on all the patients, gets that weight, and the others share the rest."""
    held_out = sum(len(fold_result.test) for fold_result in fold_results[:-1]) / len(data.events)
    shares = [(1 - weight) / (held_out or 1)] * (len(fold_results) - 1) + [weight]
    used = [fold_result for fold_result, share in zip(fold_results, shares, strict=True) if share]
    sizes = [len(fold_result.test) for fold_result in used]
    rows = np.concatenate([fold_result.test for fold_result in used])
    events = data.events[rows]
    weights = np.repeat([share for share in shares if share], sizes)
    if data.prevalence is not None:
        rate = np.average(events, weights=weights)
        weights = weights * np.where(events, data.prevalence / rate, (1 - data.prevalence) / (1 - rate))
    risks = [each for fold_result in used if (each := fold_result.models[index].risks) is not None]
    return Predictions(
        rows,
        data.patient_ids[rows],
        np.repeat(np.arange(len(used)), sizes),
        events,
        np.concatenate([fold_result.models[index].scores for fold_result in used]),
        np.concatenate(risks) if risks else None,
        weights,
        int(data.patient_ids.max()) + 1,
        stratified=data.prevalence is not None,
    )


def weight_of_training(data: ValidationData, fold_results: Sequence[FoldResult], index: int) -> float:
    """How much the figures on all the patients count in one model's estimates."""
    if data.resampling is None:
        return 1.0
    if data.resampling.plan.scheme != "bootstrap":
        return 0.0
    known = ~np.isnan(fold_results[-1].models[index].scores)
    training, held_out = (metrics.auc(stack(data, fold_results, index, weight).among(known)) for weight in (1, 0))
    return training_weight(training.value, held_out.value) if training and held_out else 0.0


def ranks_of(fold_results: Sequence[FoldResult], index: int) -> Floats:
    """One model's probe ranks, a row for each resample."""
    return np.array([fold_result.models[index].ranks for fold_result in fold_results[:-1] or fold_results])


def summarise(
    data: ValidationData,
    fold_results: Sequence[FoldResult],
    cohort: Cohort,
    card: Scorecard,
    *,
    kind: Kind,
    source: str,
    plan: Plan,
    acts_at: float | None,
    incomplete: int,
) -> Validation:
    """Everything that resampled and fixed cards have in common. The last trial is on all the patients."""
    top = min(0.95, max(1 - (1 - data.rate) ** 4, data.rate))
    grid = np.linspace(top / 100, top, 100).round(8)
    named = [
        *(_BUILT if data.resampling else _BUILT[:1]),
        *(("existing", comparator.name) for comparator in data.comparators),
    ]
    weights = [weight_of_training(data, fold_results, index) for index in range(len(named))]
    own = stack(data, fold_results, 0, weights[0])
    own_measures = metrics.measures(own)
    if "auc" not in own_measures:
        raise InputError("No test group had patients both with and without the event. Choose another validation.")
    card_rows = [
        rows_of(fold_result.models[0].threshold_table, fold_result.models[0].scores) for fold_result in fold_results
    ]
    held = [None] * (len(named) - len(data.comparators)) + [comparator.held_total for comparator in data.comparators]
    models = tuple(
        replace(
            _performance(data, fold_results, index, weights[index], own, own_measures, card_rows, grid),
            role=role,
            name=name,
            held_total=held[index],
        )
        for index, (role, name) in enumerate(named)
    )
    validation = Validation(
        kind=kind,
        source=source,
        plan=plan,
        cohort=summarise_cohort(cohort, int(data.patient_ids.max()) + 1, incomplete),
        prevalence=data.rate,
        prevalence_adjusted=data.prevalence is not None,
        models=models,
        risk_grid=tuple(grid.tolist()),
        totals=_totals(fold_results[-1].models[0].scores, data.events),
        breakdowns=tuple(_breakdown(data, fold_results, groups, own, card_rows) for groups in data.groups),
        seed=card.settings.seed if card.settings else 0,
        versions=_versions(card),
    )
    validation = replace(validation, thresholds=threshold_rows(validation, card.risks, acts_at))
    return at_rule(validation, portable_rule(card.rule, card.risks), NOBODY if acts_at is None else acts_at)


def summarise_resamples(
    data: ValidationData,
    fold_results: Sequence[FoldResult],
    cohort: Cohort,
    card: Scorecard,
    budget: float | None,
    *,
    control: object,
) -> Validation:
    """The validation of a built card. It takes `control` only to be a task for the workers."""
    assert data.resampling is not None
    assert card.settings is not None
    resampled, plan = fold_results[:-1], data.resampling.plan
    failures = [fold_result.failure for fold_result in resampled if fold_result.failure]
    if 2 * len(failures) > len(resampled):
        raise InputError(f"The card could not be rebuilt in most of the resamples. {failures[0]}")
    validation = summarise(
        data,
        fold_results,
        cohort,
        card,
        kind="resampled",
        source=data.resampling.describe(),
        plan=plan,
        acts_at=card.threshold.total if card.threshold else None,
        incomplete=int(np.count_nonzero(card.score(cohort)[1])),
    )
    rate = float(data.events.mean())
    r_squared = r_squared_from_auc(validation.auc.value, rate) if validation.useful else None
    chosen = Counter(dict.fromkeys(card.columns, 0))
    chosen.update(column for fold_result in resampled for column in fold_result.columns)
    optimism = float(np.mean([fold_result.optimism for fold_result in resampled if not fold_result.failure]))
    return replace(
        validation,
        selection_frequency={column: times / len(resampled) for column, times in chosen.most_common()},
        sample_size=riley_sample_size(rate, candidate_parameters(cohort, card.settings), r_squared),
        harrell_auc=validation.card.training["auc"] - optimism if plan.scheme == "bootstrap" else None,
        resample_stats=ResampleStats(
            resamples=len(resampled),
            proven=sum(bool(fold_result.search.proven) for fold_result in resampled),
            cut_short=sum(bool(fold_result.search.cut_short) for fold_result in resampled),
            failed=len(failures),
            time_budget=budget,
        ),
    )


def _performance(
    data: ValidationData,
    fold_results: Sequence[FoldResult],
    index: int,
    weight: float,
    card: Predictions,
    card_measures: dict[str, Measure],
    card_rows: Sequence[Integers],
    grid: Floats,
) -> Performance:
    known = ~np.isnan(fold_results[-1].models[index].scores)
    whole = bool(known.all())

    def predicted(weight: float) -> Predictions:
        predictions = stack(data, fold_results, index, weight)
        return predictions if whole else predictions.among(known)

    predictions = predicted(weight) if index else card
    found = metrics.measures(predictions) if index else card_measures
    beside = card_measures if whole else metrics.measures(card.among(known))
    effective = data.effective(known)
    ranks = ranks_of(fold_results, index)
    variance_inflation, paired_inflation = (
        data.variance_inflation(ranks),
        data.variance_inflation(ranks - ranks_of(fold_results, 0)),
    )
    training = metrics.measures(predicted(1)) if data.resampling else {}
    classes = (
        [
            rows_of(fold_result.models[index].threshold_table, fold_result.models[index].scores)
            for fold_result in fold_results
        ]
        if index
        else card_rows
    )
    return Performance(
        role="card",
        name="",
        patients=int(known.sum()),
        events=int(data.events[known].sum()),
        effective=effective,
        estimates={
            name: metrics.estimate(name, each, variance_inflation, min(effective)) for name, each in found.items()
        },
        training={name: each.value for name, each in training.items()},
        differences={
            name: metrics.difference(each, beside[name], paired_inflation)
            for name, each in found.items()
            if index and name in beside
        },
        roc=metrics.roc_curve(predictions),
        calibration=metrics.calibration_points(predictions, int(np.clip(min(effective) // 8, 3, 10))),
        net_benefit=metrics.net_benefit(predictions, grid),
        equation=fold_results[-1].models[index].equation,
        threshold_tables=tuple(fold_result.models[index].threshold_table for fold_result in fold_results),
        test_counts=_cross_counts(data, fold_results, classes, card_rows, known),
        training_weight=weight,
    )


def _cross_counts(
    data: ValidationData,
    fold_results: Sequence[FoldResult],
    classes: Sequence[Integers],
    card_rows: Sequence[Integers],
    known: Flags,
) -> tuple[CrossCount, ...]:
    counts = []
    for fold_result, own, rows in zip(fold_results, classes, card_rows, strict=True):
        keep = known[fold_result.test]
        width = len(fold_result.models[0].threshold_table.lows)
        counts.append(cross_count(own[keep], rows[keep], width, data.events[fold_result.test][keep]))
    return tuple(counts)


def _breakdown(
    data: ValidationData,
    fold_results: Sequence[FoldResult],
    groups: Grouping,
    card: Predictions,
    card_rows: Sequence[Integers],
) -> Breakdown:
    variance_inflation = data.variance_inflation(ranks_of(fold_results, 0))
    subgroups = []
    for index, name in enumerate(groups.names):
        members = groups.codes == index
        within, effective = card.among(members), data.effective(members)
        if not len(within.rows):
            within = stack(data, fold_results, 0, 1).among(members)
        auc = metrics.auc(within) if min(effective) >= 3 else None
        subgroups.append(
            Subgroup(
                name=name,
                patients=int(members.sum()),
                events=int(data.events[members].sum()),
                effective=effective,
                observed=float(np.average(within.events, weights=within.weights)),
                predicted=None if within.risks is None else float(np.average(within.risks, weights=within.weights)),
                estimates={"auc": metrics.estimate("auc", auc, variance_inflation, min(effective))} if auc else {},
            )
        )
    classes = [groups.codes[fold_result.test] for fold_result in fold_results]
    everyone = np.ones(len(data.events), dtype=bool)
    return Breakdown(groups.column, tuple(subgroups), _cross_counts(data, fold_results, classes, card_rows, everyone))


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
    if card.settings is not None and card.settings.in_force().engine == "cbc":
        from importlib import metadata

        # A bundled application holds the libraries without their metadata.
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions["PuLP"] = metadata.version("PuLP")
    return versions
