"""Testing a card on a new sheet that has outcomes, and fitting its risks to those patients."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.applying import Scores
from scorecard_app.cards.build import with_risks
from scorecard_app.cards.request import Request
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.resamples.folds import ValidationData
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate_totals
from scorecard_app.outcomes.binary import Binary
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.cohorts.events import outcome_labels, resolve_outcome
from scorecard_app.sheets.columns.frame import place_of
from scorecard_app.sheets.columns.kinds import read_column
from scorecard_app.sheets.decisions import ColumnReading, Outcome
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.new_sheet import patients_in, read_new_events
from scorecard_app.words import count

MIN_TO_RECALIBRATE = 10
"""Of patients with the event, and without it. With fewer, new risks would be worse than the old."""


@dataclass(frozen=True)
class ExternalTest:
    """The figures, the card with them added, and that card with risks from the new patients or else the reason."""

    validation: Validation
    card: Scorecard
    recalibrated: Scorecard | None
    obstacle: str
    notes: tuple[str, ...]


def examine_sheet(request: Request, source: Source, scores: Scores) -> ExternalTest:
    """Test the card as it stands. Recalibration comes after, so it never enters the figures."""
    check_settings(Settings(prevalence=request.prevalence))
    card, cohort = request.card, _cohort(request, source, scores)
    name = source.path.name + (f", {source.grid.name}" if len(source.sheet_names) > 1 else "")
    totals, events = scores.totals[cohort.rows], cohort.events
    data = ValidationData(cohort, request.prevalence)
    validation = replace(validate_totals(data, card, totals, scores.unknown[cohort.rows]), source=name)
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
    fitted = with_risks(held, totals, cohort.target, prevalence=request.prevalence)
    fitted = replace(fitted, recalibrated_on=name, first_risks=card.first_risks or card.risks)
    return ExternalTest(validation, tested, fitted, "", tuple(notes))


def _cohort(new: Request, source: Source, scores: Scores) -> Cohort:
    card, decimal = new.card, new.reading.decimal
    outcome, place = card.outcome, place_of(source.names, new.outcome or card.outcome.column)
    name = source.names[place]
    if new.event is not None or (outcome.threshold is None and len(outcome_labels(outcome)[0]) < 2):
        column = read_column(name, source.cells[place], ColumnReading())
        own = resolve_outcome(Outcome(column=column.name, event=new.event or outcome.event), column)
        timing = ("follow_up", "within", "time_unit", "follow_up_reading")
        outcome = replace(own, **{field: getattr(outcome, field) for field in timing})
    found = read_new_events(source, outcome, name, new.follow_up, decimal=decimal)
    rows = np.flatnonzero(~np.isnan(found.values))
    events = found.values[rows] == 1
    if events.all() or not events.any():
        raise InputError(
            f"In “{name}”, {count(int(events.sum()), 'patient')} had the event ({outcome.describe()}) and "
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
