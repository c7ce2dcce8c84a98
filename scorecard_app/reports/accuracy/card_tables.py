"""The card as a journal sets it: its points beside their ratios, and its risk groups."""

import math
from itertools import pairwise

from scorecard_app.cards.groups import GroupFigures
from scorecard_app.cards.items import Item, possible_totals
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Estimate, Validation
from scorecard_app.reports.accuracy.sentences import (
    counted,
    endpoint_name,
    endpoint_note,
    for_endpoint,
    outcome_kind,
    ratio_with_interval,
)
from scorecard_app.reports.accuracy.tables import BRACKETS, joined, source_note
from scorecard_app.reports.card.wording import PHRASES, item_title
from scorecard_app.reports.document.counts import SUPPRESSION_NOTE, event_cells, suppression_note
from scorecard_app.reports.document.table import INDENT, NONE, Table, heading_row
from scorecard_app.words import number, number_range, percent, risk_percent

_Rows = list[tuple[str, ...]]


def points_table(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Table | None:
    """Every band of the card with its points and, where the validation has them, its patients and adjusted ratio."""
    if not card.items:
        return None
    header = ("Item", "Points", *(f"Events / {counted(validation)}s", validation.ratio_name) * bool(validation.ratios))
    rows: _Rows = []
    for item in card.items:
        rows += [heading_row(f"{item_title(item)}: {PHRASES['either']}", len(header))] * bool(item.either)
        for part in item.parts:
            rows.append(heading_row(INDENT * bool(item.either) + item_title(part), len(header)))
            rows += [row[: len(header)] for row in _band_rows(part, validation, suppress_small)]
    note = "The total is the sum of the points."
    if validation.ratios:
        chosen = "The bands were chosen on these patients, which the intervals do not allow for."
        note = joined(
            note,
            f"Each {validation.ratio_name.lower()} is adjusted for the other items, and {BRACKETS}",
            chosen * (validation.kind != "external"),
            endpoint_note(validation),
            "Patients without a value are counted in a band with the same points, unless “not known” has a count."
            * bool(validation.cohort.incomplete),
            suppression_note(rows),
        )
    title = "The card's points" + f", with {validation.ratio_name.lower()}s" * bool(validation.ratios)
    return Table(title, header, tuple(rows), note)


def _band_rows(part: Item, validation: Validation, suppress: bool) -> _Rows:
    ratios = [each for each in validation.ratios if each.item == part.name]
    counts = event_cells(ratios, suppress)
    figures = {
        each.band: (
            f"{events} / {patients}",
            "1 (reference)" if each.reference else ratio_with_interval(each.ratio, 3) if each.ratio else NONE,
        )
        for each, (events, _, patients) in zip(ratios, counts, strict=True)
    }
    bands = [*((band.wording, band.points) for band in part.bands()), (PHRASES["not_known"], part.unknown)]
    return [(INDENT + name, number(points), *figures.get(name, (NONE, NONE))) for name, points in bands]


def group_spans(card: Scorecard) -> list[tuple[str, str, float, float]]:
    """Each risk group's name, its totals in words, and the totals from which and below which it runs."""
    totals, spans = possible_totals(card.items), []
    edges = pairwise([-math.inf, *(each.from_total for each in card.groups[1:]), math.inf])
    for index, (group, (start, end)) in enumerate(zip(card.groups, edges, strict=False), 1):
        within = totals[(totals >= start) & (totals < end)]
        words = number_range(*within[:1], *within[-1:])
        spans.append((group.name or f"Group {index}", words, start, end))
    return spans


def group_table(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Table | None:
    """Each risk group's patients, the risk that the card gives them, and the risk that the validation found."""
    if len(validation.groups) != len(card.groups) or not any(validation.groups):
        return None
    printed = card.risks is not None and card.risks.endpoint == validation.endpoint and not card.recalibrated_on
    rows: _Rows = []
    for group, (name, totals, *_), found, (events, _, patients) in zip(
        card.groups, group_spans(card), validation.groups, event_cells(validation.groups, suppress_small), strict=True
    ):
        share = f" ({percent(found.patients / validation.cohort.n_rows)})" if found and patients[0].isdigit() else ""
        stated = [NONE if group.risk is None else risk_percent(group.risk)] * printed
        rows.append((name, totals, patients + share, events, *stated, *_found(found if events[0].isdigit() else None)))
    resampled = validation.kind == "resampled"
    header = "Group", "Total", f"{counted(validation).capitalize()}s", "Events", *["Risk on the card"] * printed
    note = joined(
        BRACKETS,
        source_note(validation),
        "The validated risk is the observed one, corrected for optimism." * resampled,
        "Risks allow for censoring, and the counts of events do not." * (outcome_kind(card, validation) == "timed"),
        "Risks are cumulative incidences." * bool(outcome_kind(card, validation) == "timed" and card.outcome.competing),
        "Risks are corrected to the true event rate." * validation.prevalence_adjusted,
        suppression_note(rows),
    )
    risk = "Validated risk" if resampled else "Observed risk"
    return Table(for_endpoint("Risk groups", validation), (*header, risk, "Likelihood ratio"), tuple(rows), note, 2)


def further_group_table(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Table | None:
    """The same groups at the other horizons or splits."""
    rows, table = _Rows(), None
    for each in validation.further:
        if found := group_table(card, each, suppress_small=suppress_small):
            table = found
            rows += [
                heading_row(endpoint_name(each), len(found.header)),
                *((INDENT + name, *cells) for name, *cells in found.rows),
            ]
    steps = "horizons" if outcome_kind(card, validation) == "timed" else "splits"
    return table and Table(
        f"Risk groups at the other {steps}",
        table.header,
        tuple(rows),
        table.note.removesuffix(SUPPRESSION_NOTE) + suppression_note(rows),
        2,
    )


def group_risk(found: GroupFigures, words: str = "") -> str:
    """Such as "12% (9.1 to 15%)", rounded as the card rounds it."""
    risk, lower, upper = (
        risk_percent(each) if 0 < each < 1 else percent(each) for each in (found.risk, found.lower, found.upper)
    )
    return f"{risk} ({words}{lower.removesuffix('%')} to {upper if words else upper.removesuffix('%')})"


def _found(found: GroupFigures | None) -> tuple[str, str]:
    if found is None:
        return NONE, NONE
    if found.likelihood_ratio is None or found.ratio_lower is None or found.ratio_upper is None:
        return group_risk(found), NONE
    return group_risk(found), ratio_with_interval(
        Estimate(found.likelihood_ratio, found.ratio_lower, found.ratio_upper)
    )
