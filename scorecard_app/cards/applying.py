"""Scoring a new sheet by a card's own reading decisions. Nothing is learnt from the new patients."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scorecard_app.cards.items import add_up
from scorecard_app.cards.matching import read_parts
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import Mark
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.notes import Note
from scorecard_app.words import count
from solvers.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Scores:
    """One value for each patient of the sheet, and what the user should know about them."""

    totals: Floats
    risks: Floats
    """NaN where nothing is known of the patient, or the card has no risks."""
    unknown: Integers
    predictors: tuple[Predictor, ...]
    """The values as they were read, for each of the card's `parts`."""
    notes: tuple[Note, ...]
    """A note that `asks` is a warning: the totals may be wrong."""


def score_sheet(
    card: Scorecard, source: Source, mapping: Mapping[str, str] | None = None, *, decimal: Mark | None = None
) -> Scores:
    """Score every patient. `mapping` goes from the card's columns to the sheet's, where their names differ."""
    if question := next((note for note in source.notes if note.blocks), None):
        raise question.error()
    predictors, found = read_parts(card.parts, source, mapping or {}, decimal)
    read, notes = dict(zip(map(id, card.parts), predictors, strict=True)), [*source.notes, *found]
    totals, unknown = add_up(card.items, lambda part: read[id(part)], len(source.rows))
    risks = card.risks_given(lambda part: read[id(part)], totals, unknown)
    if card.risks is None:
        notes.append(Note("This card has points but no risks. Test it on patients with outcomes to get them."))
    elif nothing := int(np.isnan(risks).sum()):
        notes.append(Note(f"No risk is given for {count(nothing, 'patient')} of whom nothing is known."))
    return Scores(totals, risks, unknown, predictors, tuple(notes))
