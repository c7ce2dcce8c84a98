"""What a card says of its risks and its risk groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

from scorecard_app.cards.groups import GroupFigures, RiskGroup, first_totals
from scorecard_app.cards.items import possible_totals
from scorecard_app.cards.risks import Risks
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.reports.document.counts import event_cells
from scorecard_app.reports.document.table import Table
from scorecard_app.words import count, number_range, percent, risk_percent, sample_size
from solvers.regression.likelihood import logit


@dataclass(frozen=True)
class GroupWording:
    """A risk group as printed. One that has no name is only a range of totals with advice."""

    name: str
    totals: str
    advice: str
    acts: bool
    figures: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return f"{self.name}: total {self.totals}" if self.name else f"Total {self.totals}"


def risk_title(risks: Risks) -> str:
    """Such as "Risk", "Risk within 5 years" or "Risk of Care home or worse"."""
    if not risks.endpoint or _is_horizon(risks):
        return f"Risk {risks.endpoint}".rstrip()
    return f"Risk of {'grade ' * risks.endpoint[0].isdigit()}{risks.endpoint}"


def printed_risks(card: Scorecard) -> list[Risks]:
    """The card's endpoints: horizons from the nearest, and grades from the best."""
    return sorted(card.all_risks, key=lambda each: each.prevalence if _is_horizon(each) else -each.prevalence)


def risk_table(card: Scorecard, *, suppress_small: bool = False) -> Table | None:
    """The risk of each total. With several endpoints, each has a column in which the interval follows in brackets."""
    if (main := card.risks) is None:
        return None
    acting = [index for index, row in enumerate(main.rows) if card.threshold and row.high >= card.threshold.total]
    patients, events = sample_size(main.patients, main.n_patients), count(main.events, "event")
    starts = [sum(row.high < group.from_total for row in main.rows) for group in card.groups]
    counts = event_cells(main.rows, suppress_small, starts)
    counted = "rows" if main.n_patients else "patients"
    if main.endpoint:
        tables = printed_risks(card)
        header = tuple(each.endpoint for each in tables)
        cells = [[f"{risk_percent(row.risk)} ({row.interval})" for row in each.rows] for each in tables]
        header += (counted.capitalize(), "Events")
        cells += [[each[-1] for each in counts], [each[0] for each in counts]]
        note = f"Risks with 95% intervals, from {patients} whose overall r{risk_title(main)[1:]} was "
        note += f"{percent(main.prevalence, 1)}. The {events} and the groups are for that outcome."
        if any(row.weighted for row in main.rows):
            note += " The risks allow for patients whose follow-up ended early, and the count of events does not."
    else:
        header = ("Risk", "95% interval", f"Events / {counted}")
        cells = [[risk_percent(row.risk) for row in main.rows], [row.interval for row in main.rows]]
        cells.append([f"{each[0]} / {each[-1]}" for each in counts])
        note = f"The risks assume an event rate of {percent(main.prevalence, 1)}"
        if abs(main.prevalence - (observed := main.events / max(main.patients, 1))) > 1e-9:
            note += f", as stated for the population ({percent(observed, 1)} in this sample)"
        note += f". They rest on {patients} with {events}."
    return Table(
        title="Risk for each total",
        header=("Total", *header),
        rows=tuple(zip((row.totals for row in main.rows), *cells, strict=True)),
        note=note,
        marked=acting[0] if acting else None,
    )


def narrow_risk_table(card: Scorecard) -> Table | None:
    """For the side of a window: with several endpoints, their risks alone."""
    table = risk_table(card)
    if table is None or not card.further_risks:
        return table
    tables = printed_risks(card)
    header = ("Total", *(each.endpoint.removeprefix("within ") for each in tables))
    rows = zip(*(each.rows for each in tables), strict=True)
    cells = tuple((same[0].totals, *(risk_percent(each.risk) for each in same)) for same in rows)
    return replace(table, header=header, rows=cells, note="")


def group_wordings(card: Scorecard) -> tuple[GroupWording, ...]:
    """The groups, lowest first."""
    named = len(card.groups) > 1 and any(each.name for each in card.groups)
    groups = card.groups if named else [next(same) for _, same in groupby(card.groups, lambda each: each.advice)]
    totals, wordings = possible_totals(card.items), []
    for index, group in enumerate(groups):
        end = groups[index + 1].from_total if index + 1 < len(groups) else math.inf
        within = totals[(totals >= group.from_total) & (totals < end)]
        if len(within) and (named or group.advice):
            span = number_range(within[0], within[-1])
            figures = tuple(_figures(card, index)) if named else ()
            wordings.append(GroupWording(group.name * named, span, group.advice, named and group.acts, figures))
    return tuple(wordings)


def unmet_target(card: Scorecard) -> str:
    """The sentence for an action threshold whose target no useful total meets, or else nothing."""
    rule = card.rule
    if card.risks is None or not card.items or rule.kind not in ("sensitivity", "specificity"):
        return ""
    if card.threshold and card.threshold.specificity > 0:
        return ""
    flagging = "every patient" if card.threshold else "nobody"
    return f"The target of {rule.describe()} cannot be met: only flagging {flagging} reaches it."


def group_notes(card: Scorecard) -> list[str]:
    """Which of the groups that the user asked for hold no total."""
    rules, present = card.grouping, {each.name for each in card.groups}
    if card.risks is None or not card.items:
        return []
    notes = []
    for index, (rule, start) in enumerate(zip(rules, first_totals(rules, card.risks), strict=True)):
        if rule.name and rule.name not in present:
            if rule.start and math.isinf(start):
                why = f"no total reaches {rule.start.describe()}"
            elif index == 0 and rules[1].start:
                why = f"with {rules[1].start.describe()} as the next group's start, no total is left below it"
            else:
                why = "no total lies between the groups on either side of it"
            notes.append(f"There is no group “{rule.name}”: {why}.")
    return notes


def _figures(card: Scorecard, index: int) -> list[str]:
    group, risks = card.groups[index], card.risks
    tests = [("Validated", card.validation if card.origin.testable else None)]
    tests += [("In the latest test", each) for each in card.external[-1:]]
    tested = [
        f"{label}: {_risk(found, 'risk', _observed)}{_tested_ratio(found)}."
        for label, test in tests
        if test and len(test.groups) == len(card.groups) and (found := test.groups[index])
    ]
    if risks is None or group.risk is None:
        return tested
    seen = (
        f"{count(group.patients or 0, 'row' if risks.n_patients else 'patient')}, {count(group.events or 0, 'event')}"
    )
    own = f"{_risk(group, risk_title(risks) + ':' * bool(risks.endpoint))}; {seen}"
    if not tested and 0 < risks.prevalence < 1 and 0 < group.risk < 1:
        own += f"; likelihood ratio {ratio_text(math.exp(logit(group.risk) - logit(risks.prevalence)))}"
    return [f"{own} (training figures).", *tested]


def _observed(rate: float) -> str:
    """No event among a few patients is 0%, which "<0.1%" would pass off as a precise finding."""
    return risk_percent(rate) if 0 < rate < 1 else percent(rate)


def _risk(found: RiskGroup | GroupFigures, title: str, written: Callable[[float], str] = risk_percent) -> str:
    risk, lower, upper = (written(each or 0) for each in (found.risk, found.lower, found.upper))
    return f"{title} {risk} ({lower.removesuffix('%')} to {upper})"


def _tested_ratio(found: GroupFigures) -> str:
    if found.likelihood_ratio is None:
        return ""
    ends = [ratio_text(each) for each in (found.ratio_lower, found.ratio_upper) if each is not None]
    return f"; likelihood ratio {ratio_text(found.likelihood_ratio)}" + f" ({' to '.join(ends)})" * (len(ends) == 2)


def ratio_text(ratio: float, digits: int = 2) -> str:
    """With fewer decimals as it grows. From 1 to 10 it has so many `digits`."""
    places = 2 if ratio < 0.995 else max(0, digits - 1 - (ratio >= 9.95))
    return "<0.01" if 0 < ratio < 0.005 else f"{ratio:,.{places}f}"


def _is_horizon(risks: Risks) -> bool:
    return risks.endpoint.startswith("within ")
