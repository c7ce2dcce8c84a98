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
from scorecard_app.evaluation import metrics
from scorecard_app.evaluation.baseline import summarise_cohort
from scorecard_app.evaluation.groups import Groups
from scorecard_app.evaluation.metrics import Measure, Predictions
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resampling import Resampling, training_weight
from scorecard_app.evaluation.results import (
    Breakdown,
    CrossCount,
    Effort,
    Kind,
    Performance,
    Role,
    Subgroup,
    Validation,
)
from scorecard_app.evaluation.sample_size import candidate_parameters, r_squared_from_auc, riley_sample_size
from scorecard_app.evaluation.thresholds import NOBODY, at_rule, cross_count, portable_rule, rows_of, threshold_rows
from scorecard_app.evaluation.trials import Rival, Trial
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags, Floats, Integers

_MOST_BARS = 40
_BUILT: tuple[tuple[Role, str], ...] = (
    ("card", "Card"),
    ("continuous", "Unrestricted weights"),
    ("smooth", "All columns, with curves"),
)


@dataclass(frozen=True, eq=False)
class Setting:
    """What a card is tested on, and beside. Without `resampling` the card is a fixed one."""

    events: Flags
    people: Integers
    prevalence: float | None
    rivals: tuple[Rival, ...] = ()
    groups: tuple[Groups, ...] = ()
    resampling: Resampling | None = None

    @property
    def rate(self) -> float:
        """The event rate for which the figures hold."""
        return self.prevalence or float(self.events.mean())

    def effective(self, members: Flags) -> tuple[float, float]:
        """What these rows, with and without the event, are worth if rows of one patient say the same."""
        cases, others = (np.bincount(self.people[members & group]) for group in (self.events, ~self.events))
        return float(cases.sum() ** 2 / max(cases @ cases, 1)), float(others.sum() ** 2 / max(others @ others, 1))

    def widening(self, ranks: Floats) -> float:
        return 1.0 if self.resampling is None else self.resampling.widening(ranks)


def stack(setting: Setting, trials: Sequence[Trial], at: int, weight: float) -> Predictions:
    """One model's predictions. The last trial, on all the patients, gets that weight, and the others share the rest."""
    held_out = sum(len(trial.test) for trial in trials[:-1]) / len(setting.events)
    shares = [(1 - weight) / (held_out or 1)] * (len(trials) - 1) + [weight]
    used = [trial for trial, share in zip(trials, shares, strict=True) if share]
    sizes = [len(trial.test) for trial in used]
    rows = np.concatenate([trial.test for trial in used])
    events = setting.events[rows]
    weights = np.repeat([share for share in shares if share], sizes)
    if setting.prevalence is not None:
        rate = np.average(events, weights=weights)
        weights = weights * np.where(events, setting.prevalence / rate, (1 - setting.prevalence) / (1 - rate))
    risks = [each for trial in used if (each := trial.models[at].risks) is not None]
    return Predictions(
        rows,
        setting.people[rows],
        np.repeat(np.arange(len(used)), sizes),
        events,
        np.concatenate([trial.models[at].scores for trial in used]),
        np.concatenate(risks) if risks else None,
        weights,
        int(setting.people.max()) + 1,
        stratified=setting.prevalence is not None,
    )


def weight_of_training(setting: Setting, trials: Sequence[Trial], at: int) -> float:
    """How much the figures on all the patients count in one model's estimates."""
    if setting.resampling is None:
        return 1.0
    if setting.resampling.plan.scheme != "bootstrap":
        return 0.0
    known = ~np.isnan(trials[-1].models[at].scores)
    training, held_out = (metrics.auc(stack(setting, trials, at, weight).among(known)) for weight in (1, 0))
    return training_weight(training.value, held_out.value) if training and held_out else 0.0


def ranks_of(trials: Sequence[Trial], at: int) -> Floats:
    """One model's probe ranks, a row for each resample."""
    return np.array([trial.models[at].ranks for trial in trials[:-1] or trials])


def summarise(
    setting: Setting,
    trials: Sequence[Trial],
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
    top = min(0.95, max(1 - (1 - setting.rate) ** 4, setting.rate))
    grid = np.linspace(top / 100, top, 100).round(8)
    named = [*(_BUILT if setting.resampling else _BUILT[:1]), *(("existing", rival.name) for rival in setting.rivals)]
    weights = [weight_of_training(setting, trials, at) for at in range(len(named))]
    own = stack(setting, trials, 0, weights[0])
    own_measures = metrics.measures(own)
    if "auc" not in own_measures:
        raise InputError("No test group had patients both with and without the event. Choose another validation.")
    card_rows = [rows_of(trial.models[0].ladder, trial.models[0].scores) for trial in trials]
    held = [None] * (len(named) - len(setting.rivals)) + [rival.held_total for rival in setting.rivals]
    models = tuple(
        replace(
            _performance(setting, trials, at, weights[at], own, own_measures, card_rows, grid),
            role=role,
            name=name,
            held_total=held[at],
        )
        for at, (role, name) in enumerate(named)
    )
    validation = Validation(
        kind=kind,
        source=source,
        plan=plan,
        cohort=summarise_cohort(cohort, int(setting.people.max()) + 1, incomplete),
        prevalence=setting.rate,
        corrected=setting.prevalence is not None,
        models=models,
        risk_grid=tuple(grid.tolist()),
        totals=_totals(trials[-1].models[0].scores, setting.events),
        breakdowns=tuple(_breakdown(setting, trials, groups, own, card_rows) for groups in setting.groups),
        seed=card.settings.seed if card.settings else 0,
        versions=_versions(card),
    )
    validation = replace(validation, thresholds=threshold_rows(validation, card.risks, acts_at))
    return at_rule(validation, portable_rule(card.rule, card.risks), NOBODY if acts_at is None else acts_at)


def summarise_resamples(
    setting: Setting, trials: Sequence[Trial], cohort: Cohort, card: Scorecard, budget: float | None, *, control: object
) -> Validation:
    """The validation of a built card. It takes `control` only to be a task for the workers."""
    assert setting.resampling is not None
    assert card.settings is not None
    resampled, plan = trials[:-1], setting.resampling.plan
    failures = [trial.failure for trial in resampled if trial.failure]
    if 2 * len(failures) > len(resampled):
        raise InputError(f"The card could not be rebuilt in most of the resamples. {failures[0]}")
    validation = summarise(
        setting,
        trials,
        cohort,
        card,
        kind="resampled",
        source=setting.resampling.describe(),
        plan=plan,
        acts_at=card.threshold.total if card.threshold else None,
        incomplete=int(np.count_nonzero(card.score(cohort)[1])),
    )
    rate = float(setting.events.mean())
    r_squared = r_squared_from_auc(validation.auc.value, rate) if validation.useful else None
    chosen = Counter(dict.fromkeys(card.columns, 0))
    chosen.update(column for trial in resampled for column in trial.columns)
    optimism = float(np.mean([trial.optimism for trial in resampled if not trial.failure]))
    return replace(
        validation,
        chosen={column: times / len(resampled) for column, times in chosen.most_common()},
        sample_size=riley_sample_size(rate, candidate_parameters(cohort, card.settings), r_squared),
        harrell_auc=validation.card.training["auc"] - optimism if plan.scheme == "bootstrap" else None,
        effort=Effort(
            resamples=len(resampled),
            proven=sum(bool(trial.search.proven) for trial in resampled),
            cut_short=sum(bool(trial.search.cut_short) for trial in resampled),
            failed=len(failures),
            time_budget=budget,
        ),
    )


def _performance(
    setting: Setting,
    trials: Sequence[Trial],
    at: int,
    weight: float,
    card: Predictions,
    card_measures: dict[str, Measure],
    card_rows: Sequence[Integers],
    grid: Floats,
) -> Performance:
    known = ~np.isnan(trials[-1].models[at].scores)
    whole = bool(known.all())

    def predicted(weight: float) -> Predictions:
        predictions = stack(setting, trials, at, weight)
        return predictions if whole else predictions.among(known)

    predictions = predicted(weight) if at else card
    found = metrics.measures(predictions) if at else card_measures
    beside = card_measures if whole else metrics.measures(card.among(known))
    effective = setting.effective(known)
    ranks = ranks_of(trials, at)
    widening, paired_widening = setting.widening(ranks), setting.widening(ranks - ranks_of(trials, 0))
    training = metrics.measures(predicted(1)) if setting.resampling else {}
    classes = [rows_of(trial.models[at].ladder, trial.models[at].scores) for trial in trials] if at else card_rows
    return Performance(
        role="card",
        name="",
        patients=int(known.sum()),
        events=int(setting.events[known].sum()),
        effective=effective,
        estimates={name: metrics.estimate(name, each, widening, min(effective)) for name, each in found.items()},
        training={name: each.value for name, each in training.items()},
        differences={
            name: metrics.difference(each, beside[name], paired_widening)
            for name, each in found.items()
            if at and name in beside
        },
        roc=metrics.roc_curve(predictions),
        calibration=metrics.calibration_points(predictions, int(np.clip(min(effective) // 8, 3, 10))),
        net_benefit=metrics.net_benefit(predictions, grid),
        equation=trials[-1].models[at].equation,
        ladders=tuple(trial.models[at].ladder for trial in trials),
        tested=_cross_counts(setting, trials, classes, card_rows, known),
        training_weight=weight,
    )


def _cross_counts(
    setting: Setting, trials: Sequence[Trial], classes: Sequence[Integers], card_rows: Sequence[Integers], known: Flags
) -> tuple[CrossCount, ...]:
    counts = []
    for trial, own, rows in zip(trials, classes, card_rows, strict=True):
        keep = known[trial.test]
        width = len(trial.models[0].ladder.lows)
        counts.append(cross_count(own[keep], rows[keep], width, setting.events[trial.test][keep]))
    return tuple(counts)


def _breakdown(
    setting: Setting, trials: Sequence[Trial], groups: Groups, card: Predictions, card_rows: Sequence[Integers]
) -> Breakdown:
    widening = setting.widening(ranks_of(trials, 0))
    subgroups = []
    for at, name in enumerate(groups.names):
        members = groups.codes == at
        within, effective = card.among(members), setting.effective(members)
        if not len(within.rows):
            within = stack(setting, trials, 0, 1).among(members)
        auc = metrics.auc(within) if min(effective) >= 3 else None
        subgroups.append(
            Subgroup(
                name=name,
                patients=int(members.sum()),
                events=int(setting.events[members].sum()),
                effective=effective,
                observed=float(np.average(within.events, weights=within.weights)),
                predicted=None if within.risks is None else float(np.average(within.risks, weights=within.weights)),
                estimates={"auc": metrics.estimate("auc", auc, widening, min(effective))} if auc else {},
            )
        )
    classes = [groups.codes[trial.test] for trial in trials]
    everyone = np.ones(len(setting.events), dtype=bool)
    return Breakdown(groups.column, tuple(subgroups), _cross_counts(setting, trials, classes, card_rows, everyone))


def _totals(totals: Floats, events: Flags) -> tuple[tuple[float, float, int, int], ...]:
    distinct, places = np.unique(totals, return_inverse=True)
    bars = np.arange(len(distinct))
    if len(distinct) > _MOST_BARS:
        bars = np.minimum((distinct - distinct[0]) / np.ptp(distinct) * _MOST_BARS, _MOST_BARS - 1).astype(np.intp)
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
