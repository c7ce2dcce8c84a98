"""One resample: the whole build on its training patients, and each model's predictions for the others."""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.risks import MAX_ROWS, fit_risks
from scorecard_app.cards.scorecard import Scorecard, SolverStatus
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.resamples.resampling import Resampling, probe_ranks
from scorecard_app.evaluation.results import Equation, ThresholdTable
from scorecard_app.evaluation.statistics.thresholds import threshold_table_of
from scorecard_app.methods.fit import Fit
from scorecard_app.sheets.cohort import Cohort
from solvers.arrays import Flags, Floats, Integers
from solvers.bands.additive import expit
from solvers.control import Control

_PICKS = np.arange(4 * MAX_ROWS)
_CARD_SHARE = 0.75
"""Of a resample's time, what the card may take. The rest is kept for the model with unrestricted weights."""


@dataclass(frozen=True, eq=False)
class Comparator:
    """An existing score: one number for each row of the cohort, rising with the risk, and NaN where not known."""

    name: str
    scores: Floats
    held_total: float | None = None


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's scores and risks for a resample's test patients."""

    scores: Floats
    risks: Floats | None
    threshold_table: ThresholdTable
    ranks: Floats
    equation: Equation | None = None


@dataclass(frozen=True, eq=False)
class FoldResult:
    """`models` holds the card, the two comparators where the card was built here, and then the rivals."""

    test: Integers
    models: tuple[Scored, ...]
    columns: tuple[str, ...] = ()
    search: SolverStatus = field(default_factory=SolverStatus)
    failure: str = ""
    optimism: float = 0.0
    """In a bootstrap sample, the card's AUC there less its AUC on all the patients."""


@dataclass(frozen=True)
class TimeShare:
    """A task's share of a time budget: what is left of it, divided among the turns that remain."""

    deadline: float = math.inf
    """On the wall clock, which all the processes share."""
    turns: int = 1

    @property
    def seconds(self) -> float:
        return max(0.0, self.deadline - time.time()) / self.turns


def build_on(cohort: Cohort, train: Integers, settings: Settings, control: Control) -> tuple[Scorecard, Fit]:
    """The build on some rows. It raises InputError if they cannot give a card."""
    events = cohort.events[train]
    if events.all() or not events.any():
        raise InputError("Its training patients all had the same outcome.")
    return fit_card(cohort.take(train), settings, control)


def run_fold(
    cohort: Cohort,
    settings: Settings,
    resampling: Resampling,
    comparators: tuple[Comparator, ...],
    which: int | Scorecard,
    time_share: TimeShare,
    *,
    control: Control,
) -> FoldResult:
    """Build and test in the resample of that number. Given the finished card instead, use all patients for both."""
    finished = which if isinstance(which, Scorecard) else None
    everyone = np.arange(len(cohort))
    train, test = (everyone, everyone) if isinstance(which, Scorecard) else resampling.split(which)
    events, prevalence = cohort.events, settings.prevalence
    seconds = time_share.seconds
    control = control.within(seconds, quiet=True)
    others = tuple(
        scored_model(comparator.scores, events, train, test, prevalence, held_total=comparator.held_total)
        for comparator in comparators
    )
    try:
        card, fit = build_on(cohort, train, settings, control.within(seconds * _CARD_SHARE))
        continuous = fit.continuous(control.within(settings.time_limit))
    except InputError as error:
        if finished is not None:
            raise
        guess = scored_model(np.zeros(len(cohort)), events, everyone, test, prevalence)
        return FoldResult(test, (guess, guess, guess, *others), failure=str(error))
    card = finished or card
    assert card.risks is not None
    totals = card.total(cohort)
    terms = (continuous.equation(), fit.smooth.equation()) if finished else (None, None)
    models = (
        Scored(totals[test], card.risks.at(totals[test]), threshold_table_of(card.risks), probe_ranks(totals)),
        scored_model(continuous.score(cohort), events, train, test, prevalence, fit.parameters, terms[0]),
        scored_model(fit.smooth.score(cohort), events, train, test, prevalence, None, terms[1]),
    )
    optimism = 0.0
    if resampling.plan.scheme == "bootstrap":
        optimism = plain_auc(totals[train], events[train]) - plain_auc(totals, events)
    return FoldResult(test, (*models, *others), card.columns, fit.search, optimism=optimism)


def scored_model(
    scores: Floats,
    events: Flags,
    train: Integers,
    test: Integers,
    prevalence: float | None,
    parameters: float | None = 0.0,
    terms: tuple[tuple[str, float], ...] | None = None,
    held_total: float | None = None,
) -> Scored:
    """Give a score risks and thresholds on the training patients, just as a card's totals get them.

    `parameters` is how many numbers were fitted to make the score, or None if it is the log-odds already.
    """
    known = ~np.isnan(scores)
    rows = train[known[train]]
    if events[rows].all() or not events[rows].any():
        rows = np.flatnonzero(known)
    values, outcomes = scores[rows], events[rows]
    lows = _even_rows(values, outcomes)
    if held_total is not None:
        lows = np.union1d(lows, [held_total])
    places = np.searchsorted(lows[1:], values, side="right")
    patients = np.bincount(places, minlength=len(lows))
    means = np.where(patients, np.bincount(places, values, len(lows)) / np.maximum(patients, 1), lows)
    if parameters is None:
        rate = outcomes.mean()
        intercept, slope = (
            0.0 if prevalence is None else math.log(prevalence * (1 - rate) / (1 - prevalence) / rate),
            1.0,
        )
    else:
        curve = fit_risks(means[places], outcomes, means, parameters=parameters, prevalence=prevalence)
        intercept, slope = curve.intercept, curve.slope
    threshold_table = ThresholdTable(
        tuple(lows.tolist()),
        tuple(np.maximum.accumulate(expit(intercept + slope * means)).round(6).tolist()),
        tuple(patients.tolist()),
        tuple(np.bincount(places[outcomes], minlength=len(lows)).tolist()),
    )
    equation = (
        None if terms is None else Equation(tuple((term, float(weight)) for term, weight in terms), intercept, slope)
    )
    return Scored(scores[test], expit(intercept + slope * scores[test]), threshold_table, probe_ranks(scores), equation)


def fixed_card(card: Scorecard, totals: Floats, events: Flags, acts_at: float | None) -> Scored:
    """A card as it stands. Its ladder has every total, so that it serves any threshold that the card gets later."""
    lows = _even_rows(totals, events)
    if card.risks is not None:
        lows = np.union1d(totals, [row.low for row in card.risks.rows])
    if acts_at is not None:
        lows = np.union1d(lows, [acts_at])
    risks = fit_risks(totals, events, lows) if card.risks is None else card.risks
    places = np.searchsorted(lows[1:], totals, side="right")
    patients, cases = (tuple(np.bincount(each, minlength=len(lows)).tolist()) for each in (places, places[events]))
    threshold_table = ThresholdTable(tuple(lows.tolist()), tuple(risks.at(lows).tolist()), patients, cases)
    return Scored(totals, None if card.risks is None else risks.at(totals), threshold_table, probe_ranks(totals))


def _even_rows(scores: Floats, events: Flags) -> Floats:
    """The lowest score of each row: every score if they are few, or else even steps along the ROC curve."""
    groups = np.sort(scores[events]), np.sort(scores[~events])
    picks = np.sort(np.concatenate([group[len(group) * _PICKS // len(_PICKS)] for group in groups]))
    if np.count_nonzero(picks[1:] != picks[:-1]) < MAX_ROWS and len(distinct := np.unique(scores)) <= MAX_ROWS:
        return distinct
    return np.unique(picks[:: len(picks) // MAX_ROWS])


def plain_auc(scores: Floats, events: Flags) -> float:
    """The AUC of one set of scores, with ties counted as a half."""
    others, cases = np.sort(scores[~events]), scores[events]
    return float((np.searchsorted(others, cases) + np.searchsorted(others, cases, "right")).mean() / (2 * len(others)))
