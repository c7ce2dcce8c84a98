"""The work behind the dialog that applies a card. It runs in a worker, so the patients' rows never reach the window."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from scorecard_app.cards.request import Request
from scorecard_app.errors import InputError
from scorecard_app.sheets.notes import Answer, Note, OpenQuestion
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.evaluation.external import ExternalTest
    from scorecard_app.sheets.formats.source import Source

_MARKS = (Answer("Decimal point", {"decimal": "."}, True), Answer("Decimal comma", {"decimal": ","}, True))


@dataclass(frozen=True)
class Preview:
    """What applying the card would give. `patients` is 0 until every column is matched and every question answered."""

    checksum: str
    sheet: str
    sheet_names: tuple[str, ...]
    names: tuple[str, ...]
    columns: dict[str, str | None]
    outcome: str
    follow_up: str
    notes: tuple[Note, ...] = ()
    patients: int = 0
    incomplete: int = 0
    flagged: int = 0
    """Patients who have a risk, and whose total reaches the action threshold."""
    test: "ExternalTest | None" = None
    test_problem: str = ""


def preview(request: Request, *, control: Control) -> Preview:
    """Read the sheet, match its columns, score it, and test the card if it has outcomes."""
    import numpy as np

    from scorecard_app.cards.applying import score_sheet
    from scorecard_app.cards.matching import match_columns
    from scorecard_app.evaluation.external import examine_sheet
    from scorecard_app.sheets.columns.frame import find_name

    card, source, decimal = request.card, _source(request, control), request.reading.decimal

    def column(chosen: str | None, name: str, header: str) -> str:
        place = find_name(source.names, name, header) if chosen is None else find_name(source.names, chosen)
        return "" if place is None else source.names[place]

    columns = match_columns(card.parts, source.names, request.mapping)
    outcome = column(request.outcome, card.outcome.column, card.outcome.reading.header)
    follow_up = column(request.follow_up, card.outcome.follow_up, card.outcome.follow_up_reading.header)
    found = Preview(source.checksum, source.grid.name, source.sheet_names, source.names, columns, outcome, follow_up)
    if None in columns.values() or any(note.blocks for note in source.notes):
        return replace(found, notes=source.notes)
    try:
        scores = score_sheet(card, source, request.mapping, decimal=decimal)
    except InputError as error:
        answers = _MARKS if isinstance(error, OpenQuestion) else ()
        return replace(found, notes=(Note(str(error), answers=answers, asks=True, blocks=True), *source.notes))
    acting = ~np.isnan(scores.risks) & (scores.totals >= (card.threshold.total if card.threshold else np.inf))
    incomplete = int(np.count_nonzero(scores.unknown))
    found = replace(found, notes=scores.notes, patients=len(acting), incomplete=incomplete, flagged=int(acting.sum()))
    if not outcome:
        return found
    try:
        request = replace(request, outcome=outcome, follow_up=follow_up)
        return replace(found, test=examine_sheet(request, source, scores))
    except InputError as error:
        return replace(found, test_problem=str(error))


def scored_content(request: Request, checksum: str, suffix: str, *, control: Control) -> bytes:
    """The scored sheet, provided that the file is still the one that was previewed."""
    from scorecard_app.cards.applying import score_sheet
    from scorecard_app.reports.card.scored_sheet import scored_sheet

    source = _source(request, control)
    if source.checksum != checksum:
        raise InputError(f"“{request.path.name}” has changed since it was read. Close this window and apply it again.")
    scores = score_sheet(request.card, source, request.mapping, decimal=request.reading.decimal)
    return scored_sheet(request.card, source, scores, suffix)


def _source(request: Request, control: Control) -> "Source":
    from scorecard_app.sheets.formats.source import open_source

    return open_source(request.path, request.reading, expected=request.card.columns, control=control)
