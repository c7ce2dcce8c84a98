"""Testing a card on a new sheet that has outcomes, and fitting its risks to those patients."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from scorecard_app.cards.applying import Scores
from scorecard_app.cards.build import with_risks
from scorecard_app.cards.items import Item
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate_external
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.cohorts.events import outcome_labels, resolve_outcome
from scorecard_app.sheets.columns.frame import place_of
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.decisions import ColumnReading, Mark, Outcome
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.new_sheet import patients_in, read_new_events
from scorecard_app.words import count
from solvers.control import Control

MIN_TO_RECALIBRATE = 10
"""Of patients with the event, and without it. With fewer, new risks would be worse than the old."""


@dataclass(frozen=True)
class NewOutcome:
    """Where a new sheet has the outcome. The card's definition holds, unless `event` names this sheet's own value."""

    column: str
    event: str | None = None
    follow_up: str | None = None
    prevalence: float | None = None
    """The true event rate, where the sheet is a case-control sample."""


@dataclass(frozen=True)
class ExternalTest:
    """The figures, the card with them added, and that card with risks from the new patients or else the reason."""

    validation: Validation
    card: Scorecard
    recalibrated: Scorecard | None
    obstacle: str
    notes: tuple[str, ...]


def examine_sheet(
    card: Scorecard,
    source: Source,
    scores: Scores,
    outcome: NewOutcome,
    *,
    decimal: Mark | None = None,
    control: Control | None = None,
) -> ExternalTest:
    """Test the card as it stands. Recalibration comes after, so it never enters the figures."""
    check_settings(Settings(prevalence=outcome.prevalence))
    cohort = _cohort(card, source, scores, outcome, decimal)
    plain, table = _as_read(card, scores)
    name = source.path.name + (f", {source.grid.name}" if len(source.sheet_names) > 1 else "")
    validation = validate_external(table, cohort, plain, source=name, prevalence=outcome.prevalence, control=control)
    totals, events = scores.totals[cohort.rows], cohort.events
    notes = [
        *(f"{reason}: {count(rows, 'row')} left out of the test." for reason, rows in cohort.flow),
        *cohort.cautions,
    ]
    if validation.kind == "apparent":
        reason = (
            "Judging by their totals and outcomes, most or all of these are the patients that the card was fitted to, "
            "so they cannot test or recalibrate it. Use a sheet that holds only other patients."
        )
        return ExternalTest(validation, card, None, reason, (*notes, reason))
    if not card.origin.independent:
        notes.append(
            "This is an external test only if none of these patients was used to make the card. "
            "A card holds no patients, so a partial overlap can go unnoticed."
        )
    tested = with_evidence(card, validation)
    if min(events.sum(), (~events).sum()) < MIN_TO_RECALIBRATE:
        reason = f"New risks need at least {MIN_TO_RECALIBRATE} patients with the event, and as many without it."
        return ExternalTest(validation, tested, None, reason, tuple(notes))
    # The advice and the earlier tests are tied to the groups' totals, so those stay where they are.
    held = replace(tested, group_rules=()) if card.risks and card.groups else tested
    fitted = with_risks(held, totals, cohort.target, prevalence=outcome.prevalence)
    fitted = replace(fitted, recalibrated_on=name, first_risks=card.first_risks or card.risks)
    return ExternalTest(validation, tested, fitted, "", tuple(notes))


def _cohort(card: Scorecard, source: Source, scores: Scores, new: NewOutcome, decimal: Mark | None) -> Cohort:
    outcome, place = card.outcome, place_of(source.names, new.column)
    if new.event is not None or (outcome.threshold is None and len(outcome_labels(outcome)[0]) < 2):
        column = read_column(source.names[place], source.cells[place], ColumnReading())
        own = resolve_outcome(Outcome(column=column.name, event=new.event or outcome.event), column)
        timing = ("follow_up", "within", "time_unit", "follow_up_reading")
        outcome = replace(own, **{field: getattr(outcome, field) for field in timing})
    found = read_new_events(source, outcome, source.names[place], new.follow_up, decimal=decimal)
    rows = np.flatnonzero(~np.isnan(found.values))
    events = found.values[rows] == 1
    if events.all() or not events.any():
        raise InputError(
            f"In “{new.column}”, {count(int(events.sum()), 'patient')} had the event ({outcome.describe()}) and "
            f"{int((~events).sum()):,} did not. A test needs both: check the column, or name its value for the event."
        )
    predictors = {}
    for part, read in zip(card.parts, scores.predictors, strict=True):
        values = np.where(part.positions(read) < 0, np.nan, read.values)[rows]
        predictors[part.column] = dataclasses.replace(read, name=part.column, values=values, yes_no=part.yes_no)
    patients = patients_in(source)
    return Cohort(
        tuple(predictors.values()),
        Binary(events),
        outcome,
        rows,
        None if patients is None else patients[rows],
        flow=(*source.flow, *found.flow),
        cautions=found.cautions,
    )


def _as_read(card: Scorecard, scores: Scores) -> tuple[Scorecard, pd.DataFrame]:
    """A table of each part's values as they were read, and a card that scores them without reading them again."""
    columns: dict[str, object] = {}
    predictors = iter(scores.predictors)

    def plain(part: Item) -> Item:
        read, name = next(predictors), str(len(columns))
        if read.categories is None:
            columns[name] = read.values
            return replace(part, column=name, reading=ColumnReading())
        places = np.nan_to_num(read.values, nan=-1).astype(np.intp)
        columns[name] = pd.Categorical.from_codes(places, pd.Index(read.categories))
        return replace(part, column=name, reading=ColumnReading(match_case=True))

    items = [
        replace(item, either=tuple(map(plain, item.either))) if item.either else plain(item) for item in card.items
    ]
    return replace(card, items=tuple(items)), pd.DataFrame(columns, index=range(len(scores.totals)))
