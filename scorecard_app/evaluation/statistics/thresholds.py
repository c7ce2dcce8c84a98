"""Figures at an action threshold, from saved counts alone, so that a new rule is validated at once."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.risks import Risks, Rule
from scorecard_app.evaluation.results import (
    Breakdown,
    CrossCount,
    Estimates,
    Performance,
    ThresholdRow,
    Validation,
)
from scorecard_app.evaluation.statistics.intervals import (
    complement,
    normal_interval,
    share_of,
    weighted_sum,
    wilson_interval,
)
from scorecard_app.outcomes.target import Endpoint
from solvers.arrays import Flags, Floats, Integers

AT_THRESHOLD = ("sensitivity", "specificity", "accuracy", "balanced_accuracy", "ppv", "npv", "flagged")
NOBODY = 1e300
"""A total that flags nobody, and that JSON can hold."""


def cross_count(classes: Integers, card_rows: Integers, width: int, endpoint: Endpoint) -> CrossCount:
    """Count patients by class, by their row among the card's `width` rows, and by outcome."""
    counts = np.bincount((classes * width + card_rows) * 2 + endpoint.events, endpoint.weights)
    cells = np.flatnonzero(counts)
    return CrossCount(tuple(cells.tolist()), tuple(counts[cells].tolist()))


def rule_for_row(risks: Sequence[float], index: int) -> Rule:
    """The rule that acts from this row of a card, in terms that other cards share: a round risk below the row's."""
    if not index:
        return Rule("risk", 1e-6)
    low, high = risks[index - 1 : index + 1]
    middle = 1 / (1 + math.sqrt((1 - low) * (1 - high) / (low * high)))
    rounded = (round(middle, decimals) for decimals in range(2, 10))
    return Rule("risk", next((risk for risk in rounded if abs(risk - middle) < (high - low) / 5), high))


def portable_rule(rule: Rule, risks: Risks | None) -> Rule:
    """The rule for models whose totals mean something else than this card's."""
    if rule.kind != "total":
        return rule
    if risks is None:
        return Rule()
    rows = [index for index, row in enumerate(risks.rows) if row.high >= rule.value]
    return rule_for_row([row.risk for row in risks.rows], rows[0]) if rows else Rule("risk", 1.0)


class _Counts:
    """The cross counts of all the resamples, side by side."""

    def __init__(self, test_counts: Sequence[CrossCount], card: Performance) -> None:
        self.resamples = np.repeat(np.arange(len(test_counts)), [len(each.cells) for each in test_counts])
        cells, self.events = np.divmod(
            np.array([cell for each in test_counts for cell in each.cells], dtype=np.intp), 2
        )
        self.classes, self.card_rows = np.divmod(
            cells, np.array([len(each.lows) for each in card.threshold_tables])[self.resamples]
        )
        self.counts = np.array([count for each in test_counts for count in each.counts], dtype=np.float64)
        self.last = self.resamples == len(test_counts) - 1

    def shares(self, flagged: Flags, training_weight: float, members: Flags | bool = True) -> Floats:
        """The share flagged of the patients without the event, and of those with it. NaN for an empty group."""
        cells = self.events + 2 * self.last
        counts = self.counts * members
        found, sizes = (np.bincount(cells, each, 4).reshape(2, 2) for each in (counts * flagged, counts))
        weights = np.array([[1 - training_weight], [training_weight]]) * (sizes > 0)
        with np.errstate(invalid="ignore"):
            shares: Floats = (weights * found / np.maximum(sizes, 1e-300)).sum(axis=0) / weights.sum(axis=0)
        return shares


def _first_rows(model: Performance, rule: Rule, total: float | None, prevalence: float | None) -> Integers:
    """The lowest flagged row in each resample. On all the patients, a `total` overrides the rule."""
    *tables, whole = model.threshold_tables
    rule = rule if model.held_total is None else Rule("total", model.held_total)
    last = whole.first_row(rule if total is None else Rule("total", total), prevalence)
    return np.array([*(table.first_row(rule, prevalence) for table in tables), last])


def figures(shares: Floats, effective: tuple[float, float], prevalence: float, prevalence_adjusted: bool) -> Estimates:
    """Every figure at a threshold, from the shares flagged without and with the event."""
    cases, others = effective
    found: Estimates = {}
    if cases and not np.isnan(shares[1]):
        found["sensitivity"] = wilson_interval(shares[1], cases)
    if others and not np.isnan(shares[0]):
        found["specificity"] = wilson_interval(1 - shares[0], others)
    if len(found) < 2:
        return found
    sensitivity, specificity = found["sensitivity"], found["specificity"]
    mix = prevalence, 1 - prevalence
    found["balanced_accuracy"] = weighted_sum((0.5, 0.5), (sensitivity, specificity))
    found["accuracy"] = weighted_sum(mix, (sensitivity, specificity))
    found["flagged"] = weighted_sum(mix, (sensitivity, complement(specificity)))
    flagged = found["flagged"].value
    behind = {"accuracy": 1.0, "flagged": 1.0, "ppv": flagged, "npv": 1 - flagged}
    if flagged > 1e-12:
        found["ppv"] = share_of(sensitivity, complement(specificity), prevalence)
    if flagged < 1 - 1e-12:
        found["npv"] = share_of(specificity, complement(sensitivity), 1 - prevalence)
    if not prevalence_adjusted:
        for name in behind.keys() & found.keys():
            found[name] = wilson_interval(found[name].value, behind[name] * (cases + others))
    return found


def _differences(
    gains: Floats, discordant: Floats, effective: tuple[float, float], prevalence: float, prevalence_adjusted: bool
) -> Estimates:
    """Paired differences, from the gain in correct calls and the share of differing calls in each outcome group."""
    sizes = np.array(effective[::-1])
    # Half a patient in each cell keeps the interval open when two models seldom disagree (Agresti and Min).
    variances = ((discordant * sizes + 1) / (sizes + 2) - (gains * sizes / (sizes + 2)) ** 2) / (sizes + 2)
    mixes = {
        "sensitivity": (0, 1),
        "specificity": (1, 0),
        "balanced_accuracy": (0.5, 0.5),
        "accuracy": (1 - prevalence, prevalence),
    }
    from_rate = 0 if prevalence_adjusted else (gains[1] - gains[0]) ** 2 * prevalence * (1 - prevalence) / sizes.sum()
    return {
        name: normal_interval(float(gains @ mix), variances @ np.square(mix) + from_rate * (name == "accuracy"))
        for name, mix in mixes.items()
    }


def at_rule(validation: Validation, rule: Rule, total: float) -> Validation:
    """The validation with a portable rule applied in every resample, and the finished card acting at `total`."""
    card = validation.card
    card_firsts = _first_rows(card, rule, total, validation.stated_prevalence)
    models = []
    for model in validation.models:
        rate = (
            validation.prevalence if validation.prevalence_adjusted else model.events / model.patients,
            validation.prevalence_adjusted,
        )
        counts = _Counts(model.test_counts, card)
        firsts = card_firsts if model is card else _first_rows(model, rule, None, validation.stated_prevalence)
        flagged = counts.classes >= firsts[counts.resamples]
        shares = counts.shares(flagged, model.training_weight)
        estimates = _without(model.estimates) | figures(shares, model.effective, *rate)
        training = {name: value for name, value in model.training.items() if name not in AT_THRESHOLD}
        if validation.kind == "resampled":
            training |= _values(figures(counts.shares(flagged, 1), model.effective, *rate))
        differences = _without(model.differences)
        if model is not card:
            by_card = counts.card_rows >= card_firsts[counts.resamples]
            gains = (shares - counts.shares(by_card, card.training_weight)) * (-1, 1)
            discordant = np.maximum(counts.shares(flagged != by_card, model.training_weight), np.abs(gains))
            differences |= _differences(gains, discordant, model.effective, *rate)
        models.append(replace(model, estimates=estimates, training=training, differences=differences))
    breakdowns = tuple(_within_groups(each, card, card_firsts) for each in validation.breakdowns)
    return replace(validation, rule=rule, models=tuple(models), breakdowns=breakdowns)


def _within_groups(breakdown: Breakdown, card: Performance, firsts: Integers) -> Breakdown:
    counts = _Counts(breakdown.test_counts, card)
    flagged = counts.card_rows >= firsts[counts.resamples]
    groups = []
    for index, group in enumerate(breakdown.groups):
        found = figures(
            counts.shares(flagged, card.training_weight, counts.classes == index), group.effective, 0.5, True
        )
        kept = {name: found[name] for name in ("sensitivity", "specificity") if name in found}
        groups.append(replace(group, estimates=_without(group.estimates) | kept))
    return replace(breakdown, groups=tuple(groups))


def threshold_rows(validation: Validation, risks: Risks | None, acts_at: float | None) -> tuple[ThresholdRow, ...]:
    """Every total at which the finished card could act, short of flagging everyone."""
    card, rate = validation.card, (validation.prevalence, validation.prevalence_adjusted)
    threshold_table, counts = card.threshold_tables[-1], _Counts(card.test_counts, card)
    resampled = validation.kind == "resampled"
    printed = threshold_table.lows if risks is None else {acts_at, *(row.low for row in risks.rows[1:])}
    rows = []
    for index, total in enumerate(threshold_table.lows[1:], start=1):
        if total not in printed or (resampled and threshold_table.risks[index] == threshold_table.risks[index - 1]):
            continue
        rule = rule_for_row(threshold_table.risks, index) if resampled else Rule("total", total)
        flagged = counts.card_rows >= _first_rows(card, rule, total, validation.stated_prevalence)[counts.resamples]
        estimates = figures(counts.shares(flagged, card.training_weight), card.effective, *rate)
        training = _values(figures(counts.shares(flagged, 1), card.effective, *rate)) if resampled else {}
        rows.append(ThresholdRow(total=total, rule=rule, estimates=estimates, training=training))
    return tuple(rows)


def _without(estimates: Estimates) -> Estimates:
    return {name: each for name, each in estimates.items() if name not in AT_THRESHOLD}


def _values(estimates: Estimates) -> dict[str, float]:
    return {name: each.value for name, each in estimates.items()}
