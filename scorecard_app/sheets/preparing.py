"""From any table and an outcome to the guarded cohort."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from scorecard_app.errors import InputError
from scorecard_app.outcomes.target import Endpoint
from scorecard_app.sheets.cohort import Cohort, Predictor
from scorecard_app.sheets.cohorts import guards, repeats
from scorecard_app.sheets.cohorts.events import Events, events_of, resolve_outcome
from scorecard_app.sheets.cohorts.reasons import UNINFORMATIVE, Reason, wording
from scorecard_app.sheets.columns.column import Column
from scorecard_app.sheets.columns.frame import column_of, facts_of, place_of
from scorecard_app.sheets.columns.suspects import likely_codes
from scorecard_app.sheets.decisions import Outcome
from scorecard_app.sheets.notes import Answer, Note, quote
from scorecard_app.words import count, listing
from solvers.arrays import Integers

FEW_EVENTS = 20
_REMEDIES = {"text": " If it holds categories, change its kind.", "date": " Use an age or a number of days instead."}


def prepare_cohort(
    table: pd.DataFrame, outcome: Outcome, *, exclude: Iterable[str] = (), include: Iterable[str] = ()
) -> Cohort:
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
    columns = [
        column_of(series, name, facts.columns.get(name)) for name, (_, series) in zip(names, table.items(), strict=True)
    ]
    flow = facts.flow if facts.rows == len(table) else ()
    cohort = cohort_of(columns, outcome, exclude=exclude, include=include, flow=flow)
    # A script that builds a card never sees the cohort, and must still hear of a column that it might expect.
    for question in cohort.questions:
        logging.getLogger(__name__).warning("%s", question.text)
    return cohort


def cohort_of(
    columns: Sequence[Column],
    outcome: Outcome,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    flow: tuple[tuple[str, int], ...] = (),
) -> Cohort:
    """`prepare_cohort` for columns that are typed already, such as a `Sheet`'s."""
    names = [column.name for column in columns]
    unwanted, wanted = ({names[place_of(names, str(name))] for name in each} for each in (exclude, include))
    if both := unwanted & wanted:
        raise InputError(f"{quote(sorted(both))} cannot be both left out and used. Drop one of the two choices.")
    outcome, found = find_events(columns, outcome)
    rows, target = found.rows, found.target()
    events = target.main.events
    cautions = found.cautions
    if taken := wanted & set(outcome.columns):
        raise InputError(f"{quote(sorted(taken))} defines the outcome, so it cannot also predict it.")

    notes = [f"{reason}: {count(amount, 'row')} left out." for reason, amount in found.flow]
    predictors, identifiers, keys, questions = [], [], [], []
    left_out = dict.fromkeys(outcome.columns[1:], Reason.FOLLOW_UP.value)
    for whole in columns:
        name = whole.name
        if name == outcome.column or name in left_out:
            continue
        # A copy, so that the sorted values that the guards need do not outlive them.
        column = replace(whole) if len(rows) == len(whole.values) else whole.take(rows)
        unnamed_key = False
        if guards.patient_rank(column):
            identifiers.append(column)
        elif unnamed_key := repeats.acts_as_patient(column, events):
            keys.append(column)
        if name in unwanted:
            left_out[name] = Reason.EXCLUDED.value
            continue
        column, coded = _without_codes(column)
        never = guards.unusable(column)
        leak = None if never in (Reason.EMPTY, Reason.SCORED) else guards.leak(column, events)
        if name in wanted:
            if never and never not in UNINFORMATIVE:
                raise InputError(f"“{name}” cannot be a predictor. {never.value}{_REMEDIES.get(column.kind, '')}")
            if column.doubt:
                raise next(note for note in column.notes if note.blocks).error()
            reasons = [never]
            if leak and not never:
                cautions += (f"“{name}” was used although it seems to give the outcome away.",)
        elif unnamed_key:
            reasons = [Reason.IDENTIFIER]
        else:
            reasons = [never, leak] if never or leak else [guards.unsuitable(column)]
        if words := wording(column, *reasons):
            left_out[name] = words
            notes.append(f"“{name}” is not used. {words}")
            if all(reason in (None, *UNINFORMATIVE) for reason in reasons):
                questions += [note for note in column.notes if note.blocks]
            elif not never and reasons[-1] in (leak, Reason.LATER):
                questions.append(_question(name, words, blocks=not leak))
        else:
            column, remarks = _without_remarks(column)
            predictors.append(column.predictor())
            notes += [*coded, *remarks, *(note.text for note in column.notes)]
    if not predictors:
        why = " ".join(f"“{name}”: {reason}" for name, reason in list(left_out.items())[:8])
        remedy = " If such a column is truly known beforehand, put it back (include it)." if questions else ""
        raise InputError(f"No column is left to predict “{outcome.column}” from. {why}{remedy}".rstrip())

    patients, repeated = _patients([guards.patient_column(identifiers), *keys], predictors)
    notes += repeated
    flow += found.flow
    return Cohort(
        tuple(predictors),
        target,
        outcome,
        rows,
        patients,
        left_out,
        flow,
        tuple(notes),
        cautions,
        tuple(questions),
    )


def _patients(keys: Sequence[Column | None], predictors: Sequence[Predictor]) -> tuple[Integers | None, list[str]]:
    """Equal for the rows of one patient, or None if nobody has two, and the notes that say how that is known."""
    patients, notes = None, []
    for key in keys:
        if key is not None and (patients := guards.patient_numbers(key)) is not None:
            repeated = count(int((np.bincount(patients) > 1).sum()), "patient has", "patients have")
            notes.append(f"By “{key.name}”, {repeated} several rows. These stay together in validation.")
            break
    originals = repeats.originals([predictor.values for predictor in predictors])
    if originals is None or (patients is not None and (patients == patients[originals]).all()):
        return patients, notes
    copies = count(int((originals != np.arange(len(originals))).sum()), "row repeats", "rows repeat")
    notes.append(f"{copies} an earlier row in every predictor. Such rows count as one patient's in validation.")
    return originals if patients is None else repeats.joined(patients, originals), notes


def find_events(columns: Sequence[Column], outcome: Outcome) -> tuple[Outcome, Events]:
    """The outcome in full, and each row's result. Raises InputError unless both kinds of patient occur."""
    names = [column.name for column in columns]
    status = columns[place_of(names, outcome.column, outcome.reading.header)]
    if outcome.threshold is not None:
        status = _without_codes(status)[0]
    timing = ((outcome.follow_up, outcome.follow_up_reading), (outcome.start, outcome.start_reading))
    follow_up, start = (
        _without_codes(columns[place_of(names, name, reading.header)])[0] if name else None for name, reading in timing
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
    if fewer < FEW_EVENTS:
        return (f"Unreliable: built on only {amount}, which is too few for a dependable score.",)
    return ()


def _without_codes(column: Column) -> tuple[Column, list[str]]:
    """Until the user says that 999 is a real value, the safer reading is that it is not."""
    codes = likely_codes(column)
    if not codes:
        return column, []
    coded, texts = np.isin(column.values, codes), [column.text(code) for code in codes]
    reading = msgspec.structs.replace(column.reading, missing=(*column.reading.missing, *texts))
    note = (
        f"In “{column.name}”, {listing(texts)} is taken for a missing code: "
        f"{count(int(coded.sum()), 'cell')} treated as not known."
    )
    column = replace(column, values=np.where(coded, np.nan, column.values), reading=reading)
    return column if column.kind == "number" else column.take(np.arange(len(coded))), [note]


def _without_remarks(column: Column) -> tuple[Column, list[str]]:
    """A remark typed among categories would be printed on the card, and may name a patient."""
    remarks = guards.stray_remarks(column)
    if not remarks:
        return column, []
    note = f"“{column.name}” has {count(len(remarks), 'cell')} with a remark for a category, treated as not known."
    values = np.where(np.isin(column.values, remarks), np.nan, column.values)
    return replace(column, values=values).take(np.arange(len(values))), [note]


def _question(name: str, reason: str, *, blocks: bool) -> Note:
    answers = (Answer("No, leave it out", use=False), Answer("Yes, use it", use=True))
    text = f"“{name}” is left out. {reason} Is it known at the moment when the score will be used?"
    return Note(text, name, "", answers, "use", asks=True, blocks=blocks)
