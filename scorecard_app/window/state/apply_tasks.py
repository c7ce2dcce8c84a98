"""The work behind the dialog that applies a card. It runs in a worker, so the patients' rows never reach the window."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from scorecard_app.cards.applying.request import Request, with_sources
from scorecard_app.cards.items import Item
from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.notes import Answer, Note, OpenQuestion
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.cards.applying.matching import Matched
    from scorecard_app.evaluation.external import ExternalTest
    from scorecard_app.sheets.cells.cells import Cells
    from scorecard_app.sheets.formats.source import Source
    from scorecard_app.sheets.reading import Sheet
    from solvers.arrays import Floats

_ANSWERS = {
    "decimal": (Answer("Decimal point", {"decimal": "."}, True), Answer("Decimal comma", {"decimal": ","}, True)),
    "date_order": (Answer("Day first", {"day_first": True}, True), Answer("Month first", {"day_first": False}, True)),
}
_MAX_CODES = 15


@dataclass(frozen=True)
class ColumnPreview:
    """How a column can be matched to its item: by its unit, code by code, or by a range for each category."""

    kind: Literal["unit", "codes", "ranges"]
    choices: tuple[str, ...]
    """The units that can be converted, or the card's values."""
    in_doubt: bool
    unit: str = ""
    meanings: dict[str, str] = field(default_factory=dict)
    """For each value in the sheet, the card's value that it is read as, or nothing."""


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
    start: str
    statuses: ColumnPreview | None = None
    values: dict[str, ColumnPreview] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    patients: int = 0
    incomplete: int = 0
    flagged: int = 0
    """Patients who have a risk, and whose total reaches the action threshold."""
    test: "ExternalTest | None" = None
    test_problem: Note | None = None


def preview(request: Request, *, control: Control) -> Preview:
    """Read the sheet, match its columns, score it, and test the card if it has outcomes."""
    import numpy as np

    from scorecard_app.cards.applying.columns import find_column, match_columns
    from scorecard_app.cards.applying.scores import chosen_patients, open_new_sheet, score_sheet
    from scorecard_app.evaluation.external import examine_sheet
    from scorecard_app.sheets.new_sheet import labels_of

    card, source = request.card, open_new_sheet(request, control)

    def column(chosen: str | None, name: str, reading: ColumnReading) -> str:
        if chosen is not None:
            return chosen if chosen in source.names else ""
        return (name and find_column(source.names, labels_of(source), name, reading)) or ""

    columns = match_columns(card.parts, source, request.mapping)
    outcome = column(request.outcome, card.outcome.column, card.outcome.reading)
    follow_up = column(request.follow_up, card.outcome.follow_up, card.outcome.follow_up_reading)
    start = column(request.start, card.outcome.start, card.outcome.start_reading)
    about = source.checksum, source.grid.name, source.sheet_names, source.names
    found = Preview(*about, columns, outcome, follow_up, start)
    if any(note.blocks for note in source.notes):
        return replace(found, notes=source.notes)
    try:
        source = chosen_patients(request, source)
        scores = score_sheet(request, source)
    except InputError as error:
        return replace(found, notes=(_question(error), *source.notes))
    values = {part.column: _column_preview(part, each) for part, each in zip(card.parts, scores.matched, strict=True)}
    for source_item in with_sources(card.parts):
        if source_item.unit and source_item.column not in values and (name := columns[source_item.column]):
            unit = request.reading.column(name).unit or source_item.unit
            values[source_item.column] = ColumnPreview("unit", (source_item.unit,), False, unit)
    if questions := tuple(note for note in scores.notes if note.blocks):
        return replace(found, values=values, notes=questions)
    acting = ~np.isnan(scores.risks) & (scores.totals >= (card.threshold.total if card.threshold else np.inf))
    found = replace(found, patients=len(acting), incomplete=int(np.count_nonzero(scores.unknown)))
    found = replace(found, values=values, notes=scores.notes, flagged=int(acting.sum()))
    if not outcome:
        return found
    request = replace(request, outcome=outcome, follow_up=follow_up, start=start)
    try:
        found = replace(found, statuses=_status_preview(request, source))
        return replace(found, test=examine_sheet(request, source, scores))
    except InputError as error:
        question = _question(error)
        statuses = found.statuses and replace(found.statuses, in_doubt="" in found.statuses.meanings.values())
        return replace(found, statuses=statuses, test_problem=question)


def _status_preview(request: Request, source: "Source") -> ColumnPreview | None:
    from scorecard_app.sheets.new_outcomes import read_statuses
    from scorecard_app.sheets.new_sheet import new_column

    column = new_column(source, request.outcome or "", request.reading)
    predictor = read_statuses(column, request.card.outcome).predictor
    if predictor.categories is None or request.event:
        return None
    return _codes(column.cells, predictor.values, dict(enumerate(predictor.categories)), in_doubt=False)


def _codes(cells: "Cells", values: "Floats", names: dict[float, str], *, in_doubt: bool) -> ColumnPreview:
    import numpy as np

    from scorecard_app.sheets.cells.spellings import text_of

    read = np.empty(len(cells.distinct))
    read[cells.codes] = values
    commonest = np.argsort(cells.blank * len(values) - cells.counts)[: min(3 * _MAX_CODES, int((~cells.blank).sum()))]
    meanings = {text_of(cells.distinct[index]): names.get(read[index], "") for index in commonest}
    return ColumnPreview("codes", tuple(names.values()), in_doubt, meanings=dict(sorted(meanings.items())))


def _question(error: InputError) -> Note:
    if isinstance(error, OpenQuestion):
        return replace(error.note, answers=_ANSWERS.get(error.note.decision or "", ()))
    return Note(str(error), asks=True, blocks=True)


def _column_preview(part: Item, matched: "Matched") -> ColumnPreview:
    import numpy as np

    from scorecard_app.cards.applying.doubts import meanings_of
    from scorecard_app.cards.limits import limits_of, unit_of

    column, in_doubt = matched.column, any(note.blocks for note in matched.notes)
    if not (choices := tuple(meanings_of(part))):
        units = (unit_of(part), *(each.unit for each in limits_of(part).conversions), column.unit or unit_of(part))
        return ColumnPreview("unit", tuple(dict.fromkeys(units)), in_doubt, column.unit or unit_of(part))
    cells, values = column.cells, matched.predictor.values
    # Where the coding is in question, no code starts with a meaning that the user might overlook.
    values = np.full(len(values), np.nan) if in_doubt and not column.own.merged else values
    in_doubt = in_doubt or bool(2 * np.isnan(values[~cells.blank[cells.codes]]).sum() > len(values))
    if np.count_nonzero(~np.isnan(cells.numbers)) > _MAX_CODES:
        return ColumnPreview("ranges", choices, in_doubt)
    codes = range(len(part.categories)) or part.reading.levels or (0, 1)
    return _codes(cells, values, dict(zip(codes, part.categories or choices, strict=True)), in_doubt=in_doubt)


def all_patients(request: Request, *, control: Control) -> "Sheet":
    """The typed sheet, from whose columns and values the user chooses patients."""
    import msgspec

    from scorecard_app.cards.applying.scores import open_new_sheet
    from scorecard_app.sheets.reading import type_sheet

    reading = msgspec.structs.replace(request.reading, columns={}, filters=(), drop_copies=False)
    return type_sheet(open_new_sheet(request, control), reading, control)


def scored_content(request: Request, checksum: str, suffix: str, *, control: Control) -> bytes:
    """The scored sheet, provided that the file is still the one that was previewed."""
    from scorecard_app.cards.applying.scores import chosen_patients, open_new_sheet, score_sheet
    from scorecard_app.reports.card.scored_sheet import scored_sheet

    source = chosen_patients(request, open_new_sheet(request, control))
    if source.checksum != checksum:
        raise InputError(f"“{request.path.name}” has changed since it was read. Close this window and apply it again.")
    return scored_sheet(request.card, source, score_sheet(request, source), suffix)
