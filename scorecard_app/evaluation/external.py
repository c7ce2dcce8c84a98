"""Testing a card on a new table that has outcomes, and fitting its risks to those patients."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.applying.columns import find_column
from scorecard_app.cards.applying.matching import notes_of, read_parts
from scorecard_app.cards.applying.request import Request
from scorecard_app.cards.applying.scores import Scores, open_new_sheet, patients_where, scores_of
from scorecard_app.cards.build import with_risks
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence
from scorecard_app.evaluation.linkage import Linkage
from scorecard_app.evaluation.resamples.folds import Scorer, ValidationData
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.training_rows import training_rows
from scorecard_app.evaluation.validation import card_scorer, column_scorer, validate_totals
from scorecard_app.sheets.cells.names import added_by_scoring
from scorecard_app.sheets.cohort import FURTHER_ROW, Cohort, Patients
from scorecard_app.sheets.cohorts.events import Events
from scorecard_app.sheets.cohorts.follow_up import check_reach
from scorecard_app.sheets.cohorts.patients import closing_rows, find_patients, patient_numbers
from scorecard_app.sheets.decisions import ColumnReading, Reading
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.new_outcomes import read_new_events
from scorecard_app.sheets.new_sheet import NewTable, labels_of, names_of, new_column, read_new_column, typed_column
from scorecard_app.words import count, legible, listing
from solvers.arrays import Flags, Integers

MIN_TO_RECALIBRATE = 10
"""Of patients with the event, and without it. With fewer, new risks would be worse than the old."""
IN_TRAINING = "Among the patients that the card was made from"
_SAME = (
    "Many of these are the patients that the card was fitted to, so they cannot test or recalibrate it. "
    "Use a sheet that holds only other patients."
)


@dataclass(frozen=True)
class ExternalTest:
    """The figures, the card with them added, and that card with risks from the new patients or else the reason."""

    validation: Validation
    card: Scorecard
    recalibrated: Scorecard | None
    obstacle: str
    notes: tuple[str, ...]


def examine_sheet(request: Request, table: NewTable, scores: Scores, training: NewTable | None = None) -> ExternalTest:
    """Test the card as it stands, on the patients who are not among `training`, or else in the request's file of them.

    Recalibration comes after, so it never enters the figures.
    """
    check_settings(Settings(prevalence=request.prevalence))
    card, notes = request.card, list[str]()
    tested, events = _reached(request, table)
    if training is None and request.training:
        study = Request(card, request.training, request.training_reading)
        training = patients_where(open_new_sheet(study), study.reading)
    elif training is None and isinstance(table, Source) and not (card.origin.independent or request.reading.filters):
        training = table if table.checksum == card.provenance.data_checksum and len(table.sheet_names) < 2 else None
    found = Linkage(np.zeros(len(scores.totals), dtype=np.bool_), card.origin.independent)
    if training is not None:
        found = training_rows(request, table, training)
    events, patients, rows, patient_ids, matched = _patients(card, table, events, found.matched)
    shared, others = int(matched[rows].sum()), ~matched[rows]
    same = found.inseparable or (
        shared > 0 and not (others.any() and events.target(rows[others]).main.smaller_group > 1)
    )
    flow = [
        *(table.flow if isinstance(table, Source) else ()),
        *events.flow,
        (FURTHER_ROW, len(events.rows) - len(rows)),
    ]
    flow.append((IN_TRAINING, 0 if same else shared))
    cohort = _cohort(card, scores, events, rows)
    cohort = dataclasses.replace(
        cohort, patient_ids=patient_ids, patients=patients, flow=tuple(each for each in flow if each[1])
    )
    cohort = cohort if same or not shared else cohort.take(np.flatnonzero(others))
    totals, name = scores.totals[cohort.rows], legible(request.cohort_name or _name(table))
    data = ValidationData(cohort, request.prevalence, _comparators(request, table, cohort, len(scores.totals), notes))
    validation = validate_totals(data, tested, totals, scores.unknown[cohort.rows])
    validation = validation.marked(source=name, overlap=shared if found.decisive else None)
    notes += [*(f"{reason}: {count(n, 'row')} left out of the test." for reason, n in cohort.flow), *cohort.cautions]
    if same or validation.kind == "apparent":
        reason = (
            f"{count(shared, 'row matches', 'rows match')} the training data. {_SAME}" if same and shared else _SAME
        )
        return ExternalTest(validation.marked(kind="apparent"), card, None, reason, (*notes, reason))
    if not found.decisive:
        cause = "A card holds no patients" if training is None else "The columns in common cannot tell patients apart"
        notes.append(f"{cause}, so overlap with the training patients was not checked. The card will say so.")
    elif training is not None and not shared:
        notes.append("No row matches the training data.")
    kept = with_evidence(card, validation)
    if unreached := [each.endpoint for each in card.further_risks if each not in tested.further_risks]:
        reason = f"Too few patients are followed for long enough to test or refit the risks {listing(unreached)}."
        return ExternalTest(validation, kept, None, reason, (*notes, reason))
    if cohort.target.main.smaller_group < MIN_TO_RECALIBRATE:
        reason = f"New risks need at least {MIN_TO_RECALIBRATE} patients with the event, and as many without it."
        return ExternalTest(validation, kept, None, reason, tuple(notes))
    # The advice and the earlier tests are tied to the groups' totals, so those stay where they are.
    held = replace(kept, group_rules=()) if card.risks and card.groups else kept
    fitted = with_risks(held, totals, cohort.target, prevalence=request.prevalence, n_patients=cohort.n_patients)
    fitted = replace(fitted, recalibrated_on=name, first_risks=card.first_risks or card.risks)
    return ExternalTest(validation, kept, fitted, "", tuple(notes))


def _name(table: NewTable) -> str:
    if not isinstance(table, Source):
        return "a new table"
    return table.path.name + (f", {table.grid.name}" if len(table.sheet_names) > 1 else "")


def _reached(request: Request, table: NewTable) -> tuple[Scorecard, Events]:
    """The outcomes, and the card without any further horizon that this table's follow-up does not reach."""
    card, own = request.card, request.card.outcome
    names = {"column": request.outcome, "follow_up": own.follow_up and request.follow_up, "start": request.start}
    readings, found = (own.reading, own.follow_up_reading, own.start_reading), {}
    for (field, name), reading in zip(names.items(), readings, strict=True):
        if wanted := name or getattr(own, field):
            found[field] = find_column(names_of(table), labels_of(table), wanted, None if name else reading) or wanted
    outcome = replace(own, **found)
    spans, kept = outcome.spans, list[int]()
    events = read_new_events(table, replace(outcome, within=spans[:1] or None), request.reading, request.event)
    for index, span in enumerate(spans[1:]):
        further = dataclasses.replace(events, outcome=replace(events.outcome, within=(span,)))
        with suppress(InputError):
            check_reach(further.outcome, further.target())
            kept += [index] * (index < len(card.further_risks))
    if not spans:
        return card, events
    within, risks = (
        (spans[0], *(spans[1:][index] for index in kept)),
        tuple(card.further_risks[index] for index in kept),
    )
    card = replace(card, outcome=replace(own, within=within), further_risks=risks)
    return card, dataclasses.replace(events, outcome=replace(events.outcome, within=within))


def _cohort(card: Scorecard, scores: Scores, events: Events, rows: Integers) -> Cohort:
    if not len(rows) or not (target := events.target(rows)).main.smaller_group:
        had = int(events.target(rows).main.events.sum()) if len(rows) else 0
        raise InputError(
            f"In “{events.outcome.column}”, {count(had, 'patient')} had the event ({events.outcome.describe()}) and "
            f"{len(rows) - had:,} did not. A test needs both: check the column, or name its value for the event."
        )
    predictors = {}
    for part, each in zip(card.parts, scores.matched, strict=True):
        values = np.where(part.positions(each.predictor) < 0, np.nan, each.predictor.values)[rows]
        predictors[part.column] = dataclasses.replace(
            each.predictor, name=part.column, values=values, yes_no=part.yes_no
        )
    return Cohort(tuple(predictors.values()), target, events.outcome, rows, cautions=events.cautions)


def _patients(
    card: Scorecard, table: NewTable, events: Events, matched: Flags
) -> tuple[Events, Patients | None, Integers, Integers | None, Flags]:
    """The rows that count, by the card's own rule. A patient who counts once is a training patient if any row is."""
    settings, given = card.settings or Settings(), Reading()
    names = [name for name in names_of(table) if name not in events.outcome.columns and not added_by_scoring(name)]
    usable = [name for name in names if not (isinstance(table, Source) and table.uncomputed(table.names.index(name)))]
    columns = [typed_column(new_column(table, name, given), ColumnReading(), given) for name in usable]
    named = settings.patient if settings.patient in ("", *usable) else None
    patients, rows, numbers = find_patients(columns, events.values, named, settings.rows, predictors=card.columns)
    if patients and events.times is not None and settings.rows != "each":
        closing = closing_rows(columns[usable.index(patients.column)], events.values, events.times)
        if closing is not None:
            events = dataclasses.replace(events, values=events.values[closing], times=events.times[closing])
            patients, rows, numbers = find_patients(columns, events.values, patients.column, settings.rows)
    if patients and patients.rows != "each":
        identifiers = patient_numbers(columns[usable.index(patients.column)])
        matched = np.isin(identifiers, identifiers[matched])
    return events, patients, rows, numbers, matched


def _comparators(
    request: Request, table: NewTable, cohort: Cohort, n_rows: int, notes: list[str]
) -> tuple[Scorer, ...]:
    """The existing scores, read with the same decisions as the card. Their warnings are added to `notes`."""
    scorers = []
    for other in request.compare_cards:
        mapping = {own: name for own, name in request.mapping.items() if own in other.columns}
        matched = read_parts(other.parts, table, mapping, request.reading, request.confirmed)
        for note in notes_of(matched):
            if note.blocks:
                raise dataclasses.replace(note, text=f"For “{other.heading}”: {note.text}").error()
            notes += [f"For “{other.heading}”: {note.text}"] * note.asks
        scorers.append(card_scorer(other, scores_of(other, matched, n_rows).totals[cohort.rows]))
    for name in request.compare_columns:
        found = read_new_column(new_column(table, name, request.reading), ColumnReading(), None, "")
        label = labels_of(table)[names_of(table).index(found.predictor.name)] or found.predictor.name
        scorers.append(column_scorer(label, found.predictor.values[cohort.rows], cohort))
    return tuple(scorers)
