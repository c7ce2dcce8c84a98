"""Scoring a new sheet by a card's own reading decisions. Nothing is learnt from the new patients."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.applying.matching import Matched, notes_of, read_parts
from scorecard_app.cards.applying.request import Request, with_sources
from scorecard_app.cards.items import POINT_DECIMALS, Item, add_up
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.sheets.cells.names import ADDED_BY_SCORING, added_by_scoring
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.source import Source, open_source
from scorecard_app.sheets.notes import Note
from scorecard_app.sheets.reading import type_sheet
from scorecard_app.words import count
from solvers.arrays import Flags, Floats, Integers
from solvers.control import Control


@dataclass(frozen=True, eq=False)
class Scores:
    """One value for each patient of the sheet, and what the user should know about them."""

    totals: Floats
    risks: Floats
    """NaN where nothing is known of the patient, or the card has no risks."""
    unknown: Integers
    lowest: Floats
    highest: Floats
    """With `lowest`, the totals that the patient could have once every value is known."""
    nothing_known: Flags
    matched: tuple[Matched, ...]
    """The values as they were read, for each of the card's `parts`."""
    notes: tuple[Note, ...]
    """A note that `asks` is a warning, and one that `blocks` says that the totals must not be used."""


def open_new_sheet(request: Request, control: Control | None = None) -> Source:
    """The sheet with all its patients."""
    expected = [*(each.column for each in with_sources(request.card.parts)), *request.mapping.values()]
    return open_source(request.path, request.reading, expected=expected, dictionary=request.dictionary, control=control)


def chosen_patients(request: Request, source: Source) -> Source:
    """The sheet with the patients who meet the user's conditions, which are about its own values and not the card's."""
    return patients_where(source, replace(request.reading, columns={}))


def patients_where(source: Source, reading: Reading) -> Source:
    """The sheet with the patients that this reading keeps."""
    if not reading.filters and not reading.drop_copies:
        return source
    sheet = type_sheet(source, reading)
    kept = np.flatnonzero(np.isin(source.rows + 1, sheet.row_numbers))
    left_out = [Note(f"{reason}: {count(n, 'row')} not scored.") for reason, n in sheet.flow[len(source.flow) :]]
    cells, notes = tuple(each.take(kept) for each in source.cells), (*source.notes, *left_out)
    return dataclasses.replace(source, rows=source.rows[kept], cells=cells, notes=notes, flow=sheet.flow)


def score_sheet(request: Request, source: Source) -> Scores:
    """Score every patient. The caller stops at any note that `blocks`."""
    if question := next((note for note in source.notes if note.blocks), None):
        raise question.error()
    matched = read_parts(request.card.parts, source, request.mapping, request.reading, request.confirmed)
    return scores_of(request.card, matched, len(source.rows), [*source.notes, *_name_notes(source.names)])


def scores_of(card: Scorecard, matched: tuple[Matched, ...], n_rows: int, earlier: Iterable[Note] = ()) -> Scores:
    """The scores for values that have been read."""
    read = {id(part): each.predictor for part, each in zip(card.parts, matched, strict=True)}
    totals, unknown = add_up(card.items, lambda part: read[id(part)], n_rows)
    places = {id(part): part.positions(read[id(part)]) for part in card.parts}
    nothing = np.all([each < 0 for each in places.values()] or np.zeros((1, n_rows)), axis=0)

    def points(part: Item, side: int) -> Floats:
        return np.array([*part.band_points, sorted(part.possible_points())[side]])[places[id(part)]]

    lowest, highest = (
        sum((np.max([points(part, side) for part in item.parts], axis=0) for item in card.items), np.zeros(n_rows))
        for side in (0, -1)
    )
    notes = [*earlier, *notes_of(matched)]
    if card.risks is None:
        notes.append(Note("This card has points but no risks. Test it on patients with outcomes to get them."))
    elif nothing.any():
        notes.append(Note(f"No risk is given for {count(int(nothing.sum()), 'patient')} of whom nothing is known."))
    risks = np.where(nothing, np.nan, card.risks.at(totals) if card.risks else np.nan)
    ends = lowest.round(POINT_DECIMALS), highest.round(POINT_DECIMALS)
    return Scores(totals, risks, unknown, *ends, nothing, matched, tuple(notes))


def earlier_scores(names: Sequence[str]) -> list[int]:
    """The places of the columns that an earlier scoring added. A "Risk" that stands alone is the user's own."""
    bare = [name.partition(" (")[0] if added_by_scoring(name) else "" for name in names]
    starts = [place for place in range(len(names)) if tuple(bare[place : place + 3]) == ADDED_BY_SCORING[:3]]
    return sorted({place for start in starts for place in takewhile(bare.__getitem__, range(start, len(names)))})


def free_names(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """The names of the added columns, numbered where the user has a column of that name."""
    earlier = earlier_scores(names)
    taken = {name_key(name) for place, name in enumerate(names) if place not in earlier}
    options = (chain([name], (f"{name} ({again})" for again in range(2, len(taken) + 3))) for name in wanted)
    return [next(option for option in each if name_key(option) not in taken) for each in options]


def _name_notes(names: Sequence[str]) -> list[Note]:
    notes = [Note("The sheet was scored before. The new scores replace the earlier ones.")] * bool(
        earlier_scores(names)
    )
    for name, free in zip(ADDED_BY_SCORING[:2], free_names(names, ADDED_BY_SCORING[:2]), strict=True):
        if free != name:
            notes.append(Note(f"The sheet has its own “{name}”, so the card's is under “{free}”.", asks=True))
    return notes
