"""Figures at an action threshold, from saved counts alone, so that a new rule is validated at once.

Each resample's card has thresholds of its own, so its held-out sensitivity is not that of the finished card's. The
figure for the finished card is therefore its training figure, less the optimism that the same rule shows in resamples.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import astuple, replace

from scorecard_app.cards.groups import GroupFigures
from scorecard_app.cards.risks import Risks, Rule, ThresholdTable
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
    ratio_of,
    share_of,
    weighted_sum,
    wilson_interval,
)
from scorecard_app.evaluation.statistics.metrics import ROC_POINTS
from scorecard_app.outcomes.target import Endpoint
from solvers.arrays import Flags, Floats, Integers

AT_THRESHOLD = (
    "sensitivity",
    "specificity",
    "accuracy",
    "balanced_accuracy",
    "ppv",
    "npv",
    "flagged",
    "positive_ratio",
    "negative_ratio",
)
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
        cells, self.events = np.divmod(np.concatenate([each.cells for each in test_counts]).astype(np.intp), 2)
        widths = np.array([len(each.lows) for each in card.threshold_tables])
        self.classes, self.card_rows = np.divmod(cells, widths[self.resamples])
        self.counts = np.concatenate([each.counts for each in test_counts]).astype(np.float64)
        self.whole = self.resamples == len(test_counts) - 1

    def shares(self, flagged: Flags, members: Flags) -> Floats:
        """The share flagged of the members without the event, and of those with it. NaN for an empty group."""
        found, sizes = (np.bincount(self.events, self.counts * each, 2) for each in (members & flagged, members))
        return np.asarray(np.divide(found, sizes, out=np.full(2, np.nan), where=sizes > 0))


class _Flagging:
    """Whom one model flags, given its first flagged row in each resample and, last, on all the patients."""

    def __init__(self, model: Performance, validation: Validation) -> None:
        self.model, self.counts = model, _Counts(model.test_counts, validation.card)
        whole = self.counts.whole
        observed = float(np.average(self.counts.events[whole], weights=self.counts.counts[whole]))
        self.rate = (
            validation.prevalence if validation.prevalence_adjusted else observed,
            validation.prevalence_adjusted,
        )
        self._trained = [np.pad(table.flagged(), ((0, 0), (0, 1))) for table in model.threshold_tables[:-1]]

    def flagged(self, firsts: Integers) -> Flags:
        return self.counts.classes >= firsts[self.counts.resamples]

    def training(self, firsts: Integers) -> Floats:
        return self.counts.shares(self.flagged(firsts), self.counts.whole)

    def validated(self, firsts: Integers) -> Floats:
        training, counts = self.training(firsts), self.counts
        if not self._trained or not 0 < firsts[-1] < len(self.model.threshold_tables[-1].lows):
            return training
        # Each resample's training share stands in for each of its test patients, so that both means weigh it alike.
        trained = np.array([shares[:, first] for shares, first in zip(self._trained, firsts, strict=False)])
        expected = np.vstack([trained, training])[counts.resamples, counts.events]
        held_out, weights = self.flagged(firsts), counts.counts * ~counts.whole
        sums, sizes = (np.bincount(counts.events, weights * each, 2) for each in (expected - held_out, 1))
        # A bootstrap sample fits its own patients about twice as much too well, unless it merely learns them by heart.
        factor = 1 - self.model.training_weight * 0.5 / 0.368
        false_alarms, found = factor * sums / np.maximum(sizes, 1e-300)
        # Resamples that did better on new patients were lucky. To follow them could leave a group with no events.
        return np.asarray(np.clip(training - [min(false_alarms, 0), max(found, 0)], 0, 1))

    def figures(self, shares: Floats) -> Estimates:
        return figures(shares, _effective(self.model), *self.rate)


def _effective(model: Performance) -> tuple[float, float]:
    """The optimism has an error of its own, which falls as resamples are added. Its size comes from simulation."""
    (cases, others), resamples = model.effective, len(model.threshold_tables) - 1
    extra = (0.2 + 8 / resamples) / (cases + others) if resamples else 0.0
    return cases / (1 + cases * extra), others / (1 + others * extra)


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
    ratios = ratio_of(sensitivity, complement(specificity)), ratio_of(complement(sensitivity), specificity)
    found |= {name: each for name, each in zip(("positive_ratio", "negative_ratio"), ratios, strict=True) if each}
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


def at_rules(validation: Validation, rules: Mapping[float, Rule], acts_at: float | None, rule: Rule) -> Validation:
    """The validation of a card that acts at that total, by that portable `rule`.

    `rules` has those of any other totals that start a risk group. Every endpoint keeps the main one's thresholds.
    """
    card, prevalence, acts_at = validation.card, validation.stated_prevalence, NOBODY if acts_at is None else acts_at
    firsts = [_first_rows(model, rule, acts_at if model is card else None, prevalence) for model in validation.models]
    if validation.kind == "resampled":
        # A row has the rule that picked it, so that picking it again by hand does not shed that rule's optimism.
        rules = {**rules, acts_at: rule}
        table = card.threshold_tables[-1]
        usual = {total: rule_for_row(table.risks, index) for index, total in enumerate(table.lows)}
        thresholds = tuple(replace(row, rule=rules.get(row.total, usual[row.total])) for row in validation.thresholds)
        validation = validation.marked(thresholds=thresholds)
    rows = {row.total: _first_rows(card, row.rule, row.total, prevalence) for row in validation.thresholds}
    further = tuple(_at_rows(each, firsts, rows, acts_at) for each in validation.further)
    return replace(_at_rows(validation, firsts, rows, acts_at), rule=rule, further=further)


def _at_rows(validation: Validation, firsts: list[Integers], rows: dict[float, Integers], acts_at: float) -> Validation:
    resampled, (card, *others) = validation.kind == "resampled", (_Flagging(m, validation) for m in validation.models)
    own, own_training = card.validated(firsts[0]), card.training(firsts[0])
    models = [_with_figures(card, firsts[0], own, resampled)]
    for other, first in zip(others, firsts[1:], strict=True):
        shares, counts = other.validated(first), other.counts
        by_card = counts.card_rows >= firsts[0][counts.resamples]
        gains = (shares - counts.shares(by_card, counts.whole) - (own - own_training)) * (-1, 1)
        discordant = counts.shares(other.flagged(first) != by_card, ~counts.whole if resampled else counts.whole)
        differences = _differences(gains, np.fmax(discordant, np.abs(gains)), other.model.effective, *other.rate)
        model = _with_figures(other, first, shares, resampled)
        models.append(replace(model, differences=_without(model.differences) | differences))
    validated, trained = (
        np.array([shares(each) for each in rows.values()]).reshape(-1, 2) for shares in (card.validated, card.training)
    )
    # Half of the patients between two thresholds stay there, however the two corrections differ.
    by_row = (_in_order(validated - trained / 2, [*rows], acts_at) + trained / 2).clip(0, 1)
    thresholds = tuple(
        replace(row, estimates=card.figures(shares), training=_values(card.figures(training)) if resampled else {})
        for row, shares, training in zip(validation.thresholds, by_row, trained, strict=True)
    )
    if resampled and len(by_row):
        # The curve is that of the printed thresholds, so that each of them lies on it.
        curve = np.interp(np.linspace(0, 1, ROC_POINTS) + 1e-12, *np.vstack([[0, 0], by_row[::-1], [1, 1]]).T)
        models[0] = replace(models[0], roc=tuple(curve.round(4).tolist()))
    # Each subgroup keeps the same share of its correct calls as the whole cohort does.
    correct, in_training = np.abs(np.array([own, own_training]) - [1, 0])
    kept = np.divide(correct, in_training, out=np.ones(2), where=in_training > 0)
    breakdowns = tuple(_within_groups(each, card.model, firsts[0], kept) for each in validation.breakdowns)
    completeness = validation.completeness and _within_groups(validation.completeness, card.model, firsts[0], kept)
    return replace(
        validation, models=tuple(models), thresholds=thresholds, breakdowns=breakdowns, completeness=completeness
    )


def group_figures(validation: Validation, starts: Sequence[float]) -> tuple[GroupFigures | None, ...]:
    """The figures of the risk groups with these first totals, from those at their thresholds."""
    flagged = {
        row.total: np.array([1 - row.estimates["specificity"].value, row.estimates["sensitivity"].value])
        for row in validation.thresholds
    }
    above, found = [np.ones(2), *map(flagged.get, starts[1:]), np.zeros(2)], list[GroupFigures | None]()
    (cases, others), prevalence = _effective(validation.card), validation.prevalence
    for low, high, (start, end) in zip(above, above[1:], pairwise([-math.inf, *starts[1:], math.inf]), strict=False):
        counts = np.sum([(0, 0), *(row[1:] for row in validation.row_counts if start <= row[0] < end)], axis=0)
        if low is None or high is None or not counts[0] or not (low - high).max() > 1e-9:
            found.append(None)
            continue
        of_others, of_cases = wilson_interval(low[0] - high[0], others), wilson_interval(low[1] - high[1], cases)
        risk, ratio = share_of(of_cases, of_others, prevalence), ratio_of(of_cases, of_others)
        if not validation.prevalence_adjusted:
            risk = wilson_interval(risk.value, cases * of_cases.value + others * of_others.value)
        ratios = (
            dict(zip(("likelihood_ratio", "ratio_lower", "ratio_upper"), astuple(ratio), strict=True)) if ratio else {}
        )
        patients, events = map(int, counts)
        found.append(
            GroupFigures(
                patients=patients, events=events, risk=risk.value, lower=risk.lower, upper=risk.upper, **ratios
            )
        )
    return tuple(found)


def _in_order(shares: Floats, totals: list[float], acts_at: float) -> Floats:
    """A higher threshold never flags more. The action threshold's figures stay, and the others yield to them."""
    anchor = totals.index(acts_at) if acts_at in totals else 0
    shares[anchor:] = np.minimum.accumulate(shares[anchor:])
    shares[anchor::-1] = np.maximum.accumulate(shares[anchor::-1])
    return shares


def _with_figures(flagging: _Flagging, firsts: Integers, shares: Floats, resampled: bool) -> Performance:
    model = flagging.model
    training = {name: value for name, value in model.training.items() if name not in AT_THRESHOLD}
    if resampled:
        training |= _values(flagging.figures(flagging.training(firsts)))
    return replace(model, estimates=_without(model.estimates) | flagging.figures(shares), training=training)


def _within_groups(breakdown: Breakdown, card: Performance, firsts: Integers, kept: Floats) -> Breakdown:
    counts, groups = _Counts(breakdown.test_counts, card), []
    for index, group in enumerate(breakdown.groups):
        shares = counts.shares(counts.card_rows >= firsts[-1], counts.whole & (counts.classes == index))
        found = figures(np.abs(np.abs(shares - [1, 0]) * kept - [1, 0]), group.effective, 0.5, True)
        pair = {name: found[name] for name in ("sensitivity", "specificity") if name in found}
        # A group that was never tested, or not followed for long enough, has no figures.
        groups.append(group if group.observed is None else replace(group, estimates=_without(group.estimates) | pair))
    return replace(breakdown, groups=tuple(groups))


def threshold_rows(table: ThresholdTable, risks: Risks | None, acts_at: float | None) -> tuple[ThresholdRow, ...]:
    """Every total at which the finished card could act, short of flagging everyone. `at_rules` adds their figures."""
    printed = table.lows if risks is None else {acts_at, *(row.low for row in risks.rows[1:])}
    return tuple(ThresholdRow(total=total, rule=Rule("total", total)) for total in table.lows[1:] if total in printed)


def _without(estimates: Estimates) -> Estimates:
    return {name: each for name, each in estimates.items() if name not in AT_THRESHOLD}


def _values(estimates: Estimates) -> dict[str, float]:
    return {name: each.value for name, each in estimates.items()}
