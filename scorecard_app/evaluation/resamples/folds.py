"""One fold: the whole build on its training patients, and each model's predictions for the others."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.risk_fitting import fit_curves, fit_risks
from scorecard_app.cards.risks import MAX_ROWS, ThresholdTable, threshold_table_of
from scorecard_app.cards.scorecard import Scorecard, SolverStatus
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.names import CARD, model_name
from scorecard_app.evaluation.resamples.grouping import Grouping
from scorecard_app.evaluation.resamples.parallel import TimeShare
from scorecard_app.evaluation.resamples.resampling import Resampling, patient_ids_of, probe_ranks
from scorecard_app.evaluation.results import Equation, ModelRole
from scorecard_app.methods.fit import Fit
from scorecard_app.outcomes.roc import Roc
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags, Floats, Integers
from solvers.control import Control

_PICKS = np.arange(4 * MAX_ROWS)
_CARD_SHARE = 0.75
"""Of a resample's time, what the card may take. The rest is kept for the model with unrestricted weights."""
_BUILT: tuple[ModelRole, ...] = ("card", "continuous", "smooth")


@dataclass(frozen=True, eq=False)
class Scorer:
    """The card, or a model beside it: a score for each row of the cohort, rising with the risk, or NaN if not known."""

    role: ModelRole
    scores: Floats
    title: str = ""
    held_total: float | None = None
    """An existing score's own threshold."""
    parameters: float = 0.0
    """How many numbers were fitted to make the score."""
    own_log_odds: bool = False
    """Whether the score is the log-odds already."""
    terms: tuple[tuple[str, float], ...] | None = None


@dataclass(frozen=True, eq=False)
class ValidationData:
    """What a card is tested on, and beside. Without `resampling` the card is a fixed one."""

    cohort: Cohort
    prevalence: float | None = None
    comparators: tuple[Scorer, ...] = ()
    groups: tuple[Grouping, ...] = ()
    resampling: Resampling | None = None

    @cached_property
    def patient_ids(self) -> Integers:
        return patient_ids_of(self.cohort)

    @cached_property
    def n_patients(self) -> int:
        return int(self.patient_ids.max()) + 1

    def variance_inflation(self, ranks: Floats) -> float:
        return 1.0 if self.resampling is None else self.resampling.variance_inflation(ranks)


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's predictions for a fold's `test` rows, with risks (if it has any) and thresholds for each endpoint."""

    role: ModelRole
    name: str
    test: Integers
    scores: Floats
    ranks: Floats
    risks: tuple[Floats, ...] = ()
    tables: tuple[ThresholdTable, ...] = ()
    held_total: float | None = None
    equation: Equation | None = None


@dataclass(frozen=True, eq=False)
class FoldResult:
    """The card's predictions, and those of the models beside it."""

    card: Scored
    comparators: tuple[Scored, ...] = ()
    columns: tuple[str, ...] = ()
    search: SolverStatus = field(default_factory=SolverStatus)
    failure: str = ""
    optimism: float = 0.0
    """In a bootstrap sample, the card's AUC there less its AUC on all the patients."""


def build_on(cohort: Cohort, train: Integers, settings: Settings, control: Control) -> tuple[Scorecard, Fit]:
    """The build on some rows. It raises InputError if they cannot give a card."""
    if not (training := cohort.take(train)).target.main.smaller_group:
        raise InputError("Its training patients all had the same outcome.")
    return fit_card(training, settings, control)


def run_fold(
    data: ValidationData, finished: Scorecard, fold: int | None, time_share: TimeShare, *, control: Control
) -> FoldResult:
    """Build and test in one fold. With none, test the finished card and its comparators on all the patients."""
    cohort, settings, everyone = data.cohort, finished.settings, np.arange(len(data.cohort))
    assert settings is not None
    assert data.resampling is not None
    train, test = (everyone, everyone) if fold is None else data.resampling.split(fold)
    seconds = time_share.seconds
    control = control.within(seconds, quiet=True)
    existing = tuple(scored(each, data, train, test) for each in data.comparators)
    try:
        card, fit = build_on(cohort, train, settings, control.within(seconds * _CARD_SHARE))
        continuous = fit.continuous(control.within(settings.time_limit))
    except InputError as error:
        if fold is None:
            raise
        own, *others = (scored(Scorer(role, np.zeros(len(cohort))), data, everyone, test) for role in _BUILT)
        return FoldResult(own, (*others, *existing), failure=str(error))
    card = finished if fold is None else card
    totals, terms = card.total(cohort), (continuous.equation(), fit.smooth.equation()) if fold is None else (None, None)
    named = partial(model_name, method=settings.method, ratio_name=cohort.target.ratio_name)
    models = (
        Scorer("continuous", continuous.score(cohort), named("continuous"), parameters=fit.parameters, terms=terms[0]),
        Scorer(
            "smooth",
            fit.smooth.score(cohort),
            named("smooth"),
            parameters=fit.smooth.edf,
            own_log_odds=not cohort.target.likelihood.own_baseline,
            terms=terms[1],
        ),
    )
    optimism = 0.0
    if data.resampling.plan.scheme == "bootstrap":
        optimism = Roc(totals[train], cohort.target.take(train).main).auc - Roc(totals, cohort.target.main).auc
    comparators = (*(scored(each, data, train, test) for each in models), *existing)
    return FoldResult(scored_card(card, totals, test), comparators, card.columns, fit.search, optimism=optimism)


def scored_card(card: Scorecard | None, totals: Floats, test: Integers) -> Scored:
    """A card's totals, with its own risks and rows."""
    tables = card.all_risks if card else ()
    risks, rows = tuple(each.at(totals[test]) for each in tables), tuple(map(threshold_table_of, tables))
    return Scored("card", CARD, test, totals[test], probe_ranks(totals), risks, rows)


def scored(model: Scorer, data: ValidationData, train: Integers, test: Integers) -> Scored:
    """Give a score risks and thresholds on the training patients, just as a card's totals get them."""
    scores, known = model.scores, ~np.isnan(model.scores)
    if not (target := data.cohort.target.take(rows := train[known[train]])).main.smaller_group:
        target = data.cohort.target.take(rows := np.flatnonzero(known))
    lows = _even_rows(scores[rows], target.main.events, model.held_total)
    places = np.searchsorted(lows[1:], scores[rows], side="right")
    patients = np.bincount(places, minlength=len(lows))
    means = np.where(patients, np.bincount(places, scores[rows], len(lows)) / np.maximum(patients, 1), lows)
    curves = fit_curves(means, places, target, model.parameters, data.prevalence)
    if model.own_log_odds:
        curves = [replace(each, intercept=0.0, slope=1.0) for each in curves]
    pairs = zip(curves, target.endpoints, strict=True)
    tables = tuple(_table(lows, np.maximum.accumulate(curve.at(means)).round(6), places, each) for curve, each in pairs)
    risks, main, name = tuple(each.at(scores[test]) for each in curves), curves[0], model.title
    equation = (
        None if model.terms is None else Equation(model.terms, main.intercept + main.shift, main.slope, main.bend)
    )
    return Scored(model.role, name, test, scores[test], probe_ranks(scores), risks, tables, model.held_total, equation)


def fixed_card(card: Scorecard, totals: Floats, cohort: Cohort, acts_at: float | None) -> Scored:
    """A card as it stands. Its tables have every total, so that they serve any threshold that the card gets later."""
    lows = _even_rows(totals, cohort.events, acts_at)
    if card.risks is not None:
        lows = np.union1d(totals, [*(row.low for row in card.risks.rows), *([] if acts_at is None else [acts_at])])
    all_risks = card.all_risks or fit_risks(totals, cohort.target, lows)
    places = np.searchsorted(lows[1:], totals, side="right")
    pairs = zip(all_risks, cohort.target.endpoints, strict=False)
    tables = tuple(_table(lows, risks.at(lows), places, endpoint) for risks, endpoint in pairs)
    return replace(scored_card(card, totals, np.arange(len(totals))), tables=tables)


def _table(lows: Floats, risks: Floats, places: Integers, endpoint: Endpoint) -> ThresholdTable:
    others, cases = endpoint.counts(places, len(lows))
    return ThresholdTable(*(tuple(each.tolist()) for each in (lows, risks, others + cases, cases)))


def _even_rows(scores: Floats, events: Flags, held: float | None) -> Floats:
    """The lowest score of each row: every score if they are few, or else even steps along the ROC curve."""
    groups = np.sort(scores[events]), np.sort(scores[~events])
    picks = np.sort(np.concatenate([group[len(group) * _PICKS // len(_PICKS)] for group in groups]))
    if np.count_nonzero(picks[1:] != picks[:-1]) >= MAX_ROWS or len(lows := np.unique(scores)) > MAX_ROWS:
        lows = picks[:: len(picks) // MAX_ROWS]
    return np.union1d(lows, [] if held is None else [held])
