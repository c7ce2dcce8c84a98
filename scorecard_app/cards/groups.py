"""Risk groups: ranges of totals, each with a name and advice. An action threshold is the case of two."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.risks import Risks, Rule, Share, choose_threshold
from scorecard_app.errors import InputError
from solvers.arrays import Floats
from solvers.regression.likelihood import Z95, expit, logit

GROUP_NAMES = {
    2: ("Lower risk", "Higher risk"),
    3: ("Low risk", "Intermediate risk", "High risk"),
    4: ("Low risk", "Intermediate risk", "High risk", "Very high risk"),
    5: ("Very low risk", "Low risk", "Intermediate risk", "High risk", "Very high risk"),
}
MAX_GROUPS = max(GROUP_NAMES)


class GroupRule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A group as the user asked for it. It outlasts a change of the points or the risks, even while it is empty."""

    start: Rule | None = None
    """How its first total is chosen. The lowest group has none."""
    name: str = ""
    advice: str = ""
    action: bool = False
    """Whether its start is the action threshold."""


class RiskGroup(Struct, frozen=True, kw_only=True):
    """The totals from `from_total` up to the next group's. It has no figures if it splits a row of the risk table."""

    name: str = ""
    from_total: float
    advice: str = ""
    acts: bool = False
    """Whether it lies at or above the action threshold."""
    patients: int | None = None
    events: int | None = None
    risk: Share | None = None
    lower: Share | None = None
    upper: Share | None = None
    sensitivity: Share | None = None
    specificity: Share | None = None
    """With `sensitivity`, of calling this group and all above it positive, in the patients behind the risk table."""


class GroupFigures(Struct, frozen=True, kw_only=True):
    """What a test found in one of a card's groups, with 95% intervals."""

    patients: int
    events: int
    risk: Share
    lower: Share
    upper: Share
    likelihood_ratio: float | None = None
    ratio_lower: float | None = None
    ratio_upper: float | None = None


def parse_start(start: str | float) -> Rule:
    """A group's start: a risk such as 0.05 or "5%", or the likes of "total=3" and "sensitivity=95%"."""
    pattern = r"(?:(total|risk|sensitivity|specificity) *[=: ] *)?([-+]?(?:\d+\.?\d*|\.\d+)(?:e-\d+)?) *(%?)"
    found = re.fullmatch(pattern, str(start).strip().lower().replace("−", "-"))
    kind: Any = found and (found[1] or "risk")
    value = round(float(found[2]) / (100 if found[3] else 1), 12) if found else math.nan
    if not found or (bool(found[3]) if kind == "total" else not found[1] and not 0 < value < 1):
        raise InputError(
            f"A risk group cannot start at “{start}”. Give a risk (0.05 or 5%), a total (total=3), "
            "or a target (sensitivity=95% to rule out, specificity=95% to rule in)."
        )
    return Rule(kind, value)


def group_rules(starts: Sequence[Rule], action: Rule | None = None) -> tuple[GroupRule, ...]:
    """Groups with the usual names. The action threshold is the start `action`, or else that of the highest group."""
    acting = starts.index(action) + 1 if action in starts else len(starts)
    return tuple(
        GroupRule(start=start, name=name, action=index == acting)
        for index, (start, name) in enumerate(zip((None, *starts), GROUP_NAMES[len(starts) + 1], strict=True))
    )


def starts_of(rules: Iterable[GroupRule]) -> list[tuple[Rule, bool]]:
    """The groups without their words: each start, and whether it is the action threshold."""
    return [(each.start, each.action) for each in rules if each.start]


def with_action(rules: Sequence[GroupRule], start: Rule) -> tuple[GroupRule, ...]:
    """The groups with another rule for the action threshold. Its group takes its name and advice along."""
    if not any(each.action for each in rules):
        return (*rules, GroupRule(start=start, action=True, advice=rules[-1].advice))
    return tuple(replace(each, start=start) if each.action else each for each in rules)


def with_group_added(risks: Risks | None, rules: Sequence[GroupRule]) -> tuple[GroupRule, ...]:
    """One more group, which takes the upper half of the group that spans the most rows of the risk table."""
    starts = first_totals(rules, risks)
    lows = np.array([row.low for row in risks.rows] if risks else [])
    spans = [lows[(lows >= start) & (lows < end)] for start, end in zip(starts, _ends(starts), strict=True)]
    index = max(reversed(range(len(rules))), key=lambda each: len(spans[each]))
    total = spans[index][len(spans[index]) // 2] if risks else starts[np.isfinite(starts)].max(initial=0) + 1
    return _renamed(rules, [*rules[: index + 1], GroupRule(start=Rule("total", float(total))), *rules[index + 1 :]])


def with_group_removed(index: int, rules: Sequence[GroupRule]) -> tuple[GroupRule, ...]:
    """The groups with this one joined to the one below. If it held the action threshold, the highest now does."""
    kept = [*rules[:index], *rules[index + 1 :]]
    kept[-1] = replace(kept[-1], action=kept[-1].action or rules[index].action)
    return _renamed(rules, kept)


def _renamed(earlier: Sequence[GroupRule], rules: Sequence[GroupRule]) -> tuple[GroupRule, ...]:
    """The usual names follow the number of groups. The user's own stay."""
    if tuple(each.name for each in earlier) != GROUP_NAMES.get(len(earlier)):
        return tuple(rules)
    return tuple(replace(each, name=name) for each, name in zip(rules, GROUP_NAMES[len(rules)], strict=True))


def with_words_of(earlier: Sequence[GroupRule], rules: Sequence[GroupRule]) -> tuple[GroupRule, ...]:
    """The groups with the names and advice of earlier ones.

    If their number has changed, advice stays on its side of the action threshold. A group that was split passes its
    advice to each part, and its name to the outer one. Groups that were joined take the words of the higher risk.
    """
    if len(rules) == len(earlier):
        pairs = zip(rules, earlier, strict=True)
        return tuple(replace(each, name=was.name or each.name, advice=was.advice) for each, was in pairs)

    def sides(groups: Sequence[GroupRule]) -> tuple[Sequence[GroupRule], Sequence[GroupRule]]:
        first = next((index for index, each in enumerate(groups) if each.action), len(groups))
        return groups[:first], groups[first:]

    usual, worded = GROUP_NAMES.get(len(earlier), ()), list[GroupRule]()
    for new, old, outer in zip(sides(rules), sides(earlier), (min, max), strict=True):
        sources = [math.ceil((index + 1) * len(old) / len(new)) - 1 for index in range(len(new))]
        for index, (each, source) in enumerate(zip(new, sources, strict=True)):
            was = old[source] if old else each
            heir = outer(place for place, other in enumerate(sources) if other == source)
            named = index == heir and was.name not in ("", *usual, *(other.name for other in rules))
            worded.append(replace(each, name=was.name if named else each.name, advice=was.advice))
    return tuple(worded)


def check_starts(starts: Sequence[Rule]) -> None:
    """Raise InputError for starts of groups, lowest first, that make no sense for any card."""
    for index, rule in enumerate(starts):
        if not math.isfinite(rule.value) or (
            rule.kind in ("sensitivity", "specificity", "risk") and not 0 < rule.value <= 1
        ):
            raise InputError(f"The threshold's {rule.kind} must lie between 0 and 1 (0.95 is 95%), not {rule.value}.")
        sign = -1 if rule.kind in ("sensitivity", "cost") else 1
        for lower in starts[:index]:
            if lower.kind == rule.kind and sign * lower.value >= sign * rule.value:
                raise InputError(
                    f"A group that starts at {rule.describe()} cannot lie above one that starts at {lower.describe()}. "
                    "Give each group its own start, from the lowest risk to the highest."
                )


def first_totals(rules: Sequence[GroupRule], risks: Risks | None) -> Floats:
    """Where each group starts. It is empty if that is infinite, or if a later one starts no higher."""
    starts = np.array([_first_total(each, risks) for each in rules])
    for index, each in enumerate(rules):
        # Where rules cross, the action threshold stays and the others give way.
        if each.action and math.isfinite(starts[index]):
            starts[index:] = starts[index:].clip(min=starts[index])
    return starts


def _ends(starts: Floats) -> Floats:
    return np.minimum.accumulate(np.append(starts[1:], math.inf)[::-1])[::-1]


def with_rows_from(risks: Risks, boundaries: Sequence[float], totals: Floats, possible: Floats) -> Risks:
    """The table with an end row split at each boundary that lies beyond all the patients' `totals`.

    Both halves keep the row's risk. Otherwise a group that was set by its total would start at the row's instead.
    """
    rows = list(risks.rows)
    for boundary in boundaries:
        above = boundary > totals.max()
        for index, row in enumerate(rows):
            if row.low < boundary <= row.high and (above or boundary <= totals.min()):
                empty = replace(row, patients=0, events=0, weighted=None)
                lower, upper = (row, empty) if above else (empty, row)
                last, first = possible[possible < boundary][-1], possible[possible >= boundary][0]
                rows[index : index + 1] = replace(lower, high=float(last)), replace(upper, low=float(first))
                break
    return replace(risks, rows=tuple(rows))


def risk_groups(rules: Sequence[GroupRule], risks: Risks | None, possible: Floats) -> tuple[RiskGroup, ...]:
    """The groups that hold any of the `possible` totals, with their figures."""
    return groups_from(rules, first_totals(rules, risks), risks, possible)


def groups_from(
    rules: Sequence[GroupRule], starts: Floats, risks: Risks | None, possible: Floats
) -> tuple[RiskGroup, ...]:
    """The same, for groups whose first totals are given."""
    threshold = next((start for each, start in zip(rules, starts, strict=True) if each.action), math.inf)
    groups = []
    for each, start, end in zip(rules, starts.tolist(), _ends(starts), strict=True):
        if ((possible >= start) & (possible < end)).any():
            first = max(start, float(possible[0]))
            group = RiskGroup(name=each.name, from_total=first, advice=each.advice, acts=bool(start >= threshold))
            groups.append(_with_figures(group, end, risks) if risks else group)
    return tuple(groups)


def _first_total(group: GroupRule, risks: Risks | None) -> float:
    if group.start is None:
        return -math.inf
    if group.start.kind == "total" and not (group.action and risks):
        return group.start.value
    threshold = risks and choose_threshold(risks, group.start)
    return threshold.total if threshold else math.inf


def _with_figures(group: RiskGroup, end: float, risks: Risks) -> RiskGroup:
    """The group's risk is the mean over its patients of the risks that the card prints, so the two tables agree."""
    rows = [row for row in risks.rows if row.high >= group.from_total and row.low < end]
    if not rows or rows[0].low < group.from_total:
        return group
    if threshold := choose_threshold(risks, Rule("total", group.from_total)):
        group = replace(group, sensitivity=threshold.sensitivity, specificity=threshold.specificity)
    patients, events = np.array([row.counts for row in rows]).T
    if rows[-1].high >= end or not patients.any():
        return group
    # In a case-control sample, each patient stands for as many of the population as the stated event rate implies.
    everyone, all_events = np.sum([row.counts for row in risks.rows], axis=0).tolist()
    weights = events * risks.prevalence / max(all_events, 1)
    weights += (patients - events) * (1 - risks.prevalence) / max(everyone - all_events, 1)
    seen = {"patients": sum(row.patients for row in rows), "events": sum(row.events for row in rows)}
    means = np.average([(row.risk, row.lower, row.upper) for row in rows], axis=0, weights=weights).clip(0, 1)
    risk, lower, upper = means.tolist()
    if len(rows) > 1 and 0 < min(risk, risks.prevalence) <= max(risk, risks.prevalence) < 1 and risks.events:
        # The rows' errors partly cancel, so Woolf's standard error for the group's own counts is used. Where the
        # observed log-odds lie further than that from the printed ones, that side is widened by the excess.
        cases, others = events.sum() + 0.5, (patients - events).sum() + 0.5
        odds = math.log(cases / others) + logit(risks.prevalence) - logit(all_events / everyone)
        error, misfit = math.sqrt(1 / (seen["events"] + 0.5) + 1 / others), float(odds - logit(risk))
        margin = Z95 * error
        excess = math.copysign(max(abs(misfit) - error, 0), misfit)
        lower, upper = expit(logit(risk) + np.array([min(excess, 0) - margin, max(excess, 0) + margin])).tolist()
    shares = {"risk": round(risk, 8), "lower": round(lower, 8), "upper": round(upper, 8)}
    return replace(group, **seen, **shares)
