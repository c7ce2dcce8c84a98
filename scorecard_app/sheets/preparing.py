"""From any table and an outcome to the guarded cohort."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Endpoint, Target
from scorecard_app.sheets.cohort import FURTHER_ROW, Cohort, Predictor
from scorecard_app.sheets.cohorts import repeats
from scorecard_app.sheets.cohorts.events import Events, events_of, resolve_outcome
from scorecard_app.sheets.cohorts.held_out import split_rows
from scorecard_app.sheets.cohorts.links import first_linked
from scorecard_app.sheets.cohorts.patients import closing_rows, find_patients
from scorecard_app.sheets.cohorts.screening import Screening
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.computed import headers_of, parse_formulas, with_computed
from scorecard_app.sheets.columns.frame import cells_of, column_of, facts_of, place_among
from scorecard_app.sheets.columns.suspects import without_codes
from scorecard_app.sheets.decisions import Outcome, Reading, Rows
from scorecard_app.sheets.formats.repeating import carried_rows
from scorecard_app.sheets.notes import quote
from scorecard_app.words import count
from solvers.arrays import Integers
from solvers.control import Control
from solvers.regression.likelihood import logit

MIN_EVENTS = 20
_COPY = "A copy of an earlier row, where such copies would change every risk"
_MAX_SHIFT = 0.25
"""In log-odds: about 5 points of a middling risk."""


class Choices(TypedDict, total=False):
    """The user's choices about columns and rows, as the fields of `Settings` with these names."""

    exclude: Iterable[str]
    include: Iterable[str]
    compute: Iterable[str]
    patient: str | None
    rows: Rows | None
    test_where: str | None
    named: Mapping[str, Collection[str]]
    """By column: categories that the user's own choices name, and that stay however rare they are."""
    control: Control | None
    """Once it is over, the least promising columns of a wide table are left out unchecked."""


def prepare_cohort(table: pd.DataFrame, outcome: Outcome, **choices: Unpack[Choices]) -> Cohort:
    """The patients with a known outcome, and the columns that pass the guards or that `include` puts back."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a pandas DataFrame, not {type(table).__name__}.")
    names = [str(label) for label in table.columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The table has several columns named “{twice}”. Give each its own name.")
    if table.empty:
        raise InputError("The table has no patients.")
    facts = facts_of(table)
    origins, notes = ({}, []) if facts.columns else carried_rows(names, lambda place: cells_of(table.iloc[:, place]))
    columns = [
        column_of(series.iloc[origins[place]] if place in origins else series, name, facts.columns.get(name))
        for place, (name, (_, series)) in enumerate(zip(names, table.items(), strict=True))
    ]
    cohort = cohort_of(columns, outcome, flow=facts.flow if facts.rows == len(table) else (), **choices)
    # A script that builds a card never sees the cohort, and must still hear of a column or row that it might expect.
    for text in (*(note.text for note in (*notes, *cohort.questions)), *cohort.warnings):
        logging.getLogger(__name__).warning("%s", text)
    return cohort


def cohort_of(
    columns: Sequence[Column], outcome: Outcome, *, flow: tuple[tuple[str, int], ...] = (), **choices: Unpack[Choices]
) -> Cohort:
    """`prepare_cohort` for columns that are typed already, such as a `Sheet`'s."""
    if unknown := choices.keys() - Choices.__optional_keys__:
        raise TypeError(f"There is no choice {min(unknown)!r}.")
    done = {column.header for column in columns if column.reading.source}
    texts = [text for text in choices.get("compute", ()) if text.partition("=")[0].strip() not in done]
    formulas = parse_formulas(texts, headers_of(columns)) if texts else {}
    columns = [*columns, *(column for column, _ in with_computed(columns, Reading(columns=formulas)))]
    unwanted, wanted = (
        {columns[place_among(columns, str(name))].name for name in each}
        for each in (choices.get("exclude", ()), choices.get("include", ()))
    )
    if both := unwanted & wanted:
        raise InputError(f"{quote(sorted(both))} cannot be both left out and used. Drop one of the two choices.")
    asked, (outcome, found) = outcome, find_events(columns, outcome)
    if taken := wanted & set(outcome.columns):
        raise InputError(f"{quote(sorted(taken))} defines the outcome, so it cannot also predict it.")

    others = [column for column in columns if column.name not in outcome.columns]
    patient, rule = choices.get("patient"), choices.get("rows")
    patients, rows, patient_ids = find_patients(others, found.values, patient, rule, predictors=sorted(wanted))
    closing = None
    if patients and found.times is not None and rule != "each" and patients.n_patients < patients.n_rows:
        closing = closing_rows(others[place_among(others, patients.column)], found.values, found.times)
    if patients and closing is not None:
        columns = [each.take(closing) if each.name in outcome.columns else each for each in columns]
        outcome, found = find_events(columns, asked)
        patients, rows, patient_ids = find_patients(others, found.values, patients.column, rule)
    lost, split = [(FURTHER_ROW, len(found.rows) - len(rows))], None
    if text := choices.get("test_where"):
        split = split_rows(others, text, rows, patient_ids)
        if split.column in wanted:
            raise InputError(f"“{split.column}” picks the test patients, so it cannot also be an item.")
        lost += split.flow
        unwanted, rows, patient_ids = {*unwanted, split.column}, split.train, split.train_ids
    if len(rows) < len(found.rows):
        # Even a default horizon or split comes from the rows that build the card.
        outcome, own = find_events([column.take(rows) for column in columns if column not in others], asked)
        flow_of_rows = (*found.flow, *(each for each in lost if each[1]))
        found = replace(found, outcome=outcome, cautions=own.cautions, flow=flow_of_rows)
    target = found.target(rows)

    screening = Screening(found, rows, target, patients, patient_ids, wanted, unwanted)
    screening.add_all(others, choices.get("named", {}), choices.get("control") or Control())
    predictors = screening.finish()
    identified = patient_ids is not None
    patient_ids, copies = _with_copies(patient_ids, predictors)
    if patient_ids is not None and not identified and rule != "each" and _copies_shift_risk(patient_ids, target):
        kept = np.unique(patient_ids, return_index=True)[1]
        found = replace(found, flow=(*found.flow, (_COPY, len(rows) - len(kept))))
        predictors = tuple(replace(each, values=each.values[kept]) for each in predictors)
        rows, target, patient_ids, copies = rows[kept], target.take(kept), None, ""
    notes = [f"{reason}: {count(amount, 'row')} left out." for reason, amount in found.flow if reason != FURTHER_ROW]
    if closing is not None:
        notes.append(f"“{outcome.follow_up}” runs on from visit to visit, so a patient's outcome is that at its end.")
    stated = outcome.start or asked.time_unit or any(each.unit for each in columns if each.name == outcome.follow_up)
    if outcome.time_unit and not stated:
        notes.append(f"“{outcome.follow_up}” states no unit, and is read in {outcome.time_unit}.")
    warnings = tuple(filter(None, (patients.describe() if patients else "", *screening.warnings, copies)))
    return Cohort(
        predictors,
        target,
        outcome,
        rows,
        patient_ids,
        screening.left_out,
        (*flow, *found.flow),
        (*notes, *screening.notes, *warnings),
        (*found.cautions, *screening.cautions),
        tuple(screening.questions),
        patients,
        warnings,
        split.held_out(others, predictors, found) if split else None,
        unchecked=screening.unchecked,
        labels={each.name: each.reading.label for each in columns if each.reading.label},
    )


def _with_copies(patient_ids: Integers | None, predictors: Sequence[Predictor]) -> tuple[Integers | None, str]:
    """The patients' numbers, made equal for rows that are copies, and the note that says so."""
    # One patient's rows may well be equal, and a computed column is equal wherever its sources are.
    rows = np.arange(len(predictors[0].values))
    firsts = rows if patient_ids is None else np.sort(np.unique(patient_ids, return_index=True)[1])
    columns = [each.values for each in predictors if not each.reading.source] or [predictors[0].values]
    if (found := repeats.originals([each[firsts] for each in columns] if len(firsts) < len(rows) else columns)) is None:
        return patient_ids, ""
    originals = rows.copy()
    originals[firsts] = firsts[found]
    copies = count(int((originals != rows).sum()), "row repeats", "rows repeat")
    note = f"{copies} an earlier row in every predictor. Such rows count as one patient's in validation."
    if patient_ids is None:
        return originals, note
    _, starts, patients = np.unique(patient_ids, return_index=True, return_inverse=True)
    return first_linked(np.tile(rows, 2), np.concatenate([starts[patients], originals]), len(rows)), note


def _copies_shift_risk(originals: Integers, target: Target) -> bool:
    """Whether copies share their outcome and favour one, as when rare events were repeated to balance a table."""
    firsts, strata = originals == np.arange(len(originals)), target.strata()
    own = target.take(np.flatnonzero(firsts)).main
    if (strata != strata[originals]).any() or own.smaller_group < 2:
        return False
    return bool(abs(logit(target.main.rate) - logit(own.rate)) > _MAX_SHIFT)


def find_events(columns: Sequence[Column], outcome: Outcome) -> tuple[Outcome, Events]:
    """The outcome in full, and each row's result. Raises InputError unless both kinds of patient occur."""
    status = columns[place_among(columns, outcome.column, outcome.reading.header)]
    if outcome.threshold is not None:
        status = without_codes(status)[0]
    timing = ((outcome.follow_up, outcome.follow_up_reading), (outcome.start, outcome.start_reading))
    follow_up, start = (
        without_codes(columns[place_among(columns, name, reading.header)])[0] if name else None
        for name, reading in timing
    )
    outcome = resolve_outcome(outcome, status, follow_up, start)
    found = events_of(outcome, status, follow_up, start)
    main, *further = found.target().endpoints
    few = _few_events(outcome.describe(), main)
    for each in further:
        if not each.smaller_group:
            _few_events(f"{outcome.column} {each.label}", each)
    return outcome, replace(found, cautions=(*few, *found.cautions))


def _few_events(definition: str, endpoint: Endpoint) -> tuple[str, ...]:
    others, hits = np.bincount(endpoint.events[endpoint.weights > 0], minlength=2).tolist()
    fewer, which = min((hits, "with"), (others, "without"))
    amount = f"{count(fewer, 'patient')} {which} the event"
    if fewer < 2:
        raise InputError(
            f"For “{definition}” there {'is only' if fewer else 'are'} {amount}, of {hits + others:,}. "
            "A score needs patients of both kinds: check the outcome's definition."
        )
    if fewer < MIN_EVENTS:
        return (f"Unreliable: built on only {amount}, which is too few for a dependable score.",)
    return ()
