"""Finding a card's training patients in a new table."""

from contextlib import suppress

import numpy as np

from scorecard_app.cards.applying.columns import bare_name
from scorecard_app.cards.applying.matching import read_parts
from scorecard_app.cards.applying.request import Request
from scorecard_app.cards.applying.scores import scores_of
from scorecard_app.errors import InputError
from scorecard_app.evaluation.linkage import Linkage, link
from scorecard_app.sheets.cells.cells import Cells
from scorecard_app.sheets.cells.names import added_by_scoring
from scorecard_app.sheets.decisions import Reading
from scorecard_app.sheets.formats.source import Source
from scorecard_app.sheets.new_sheet import NewTable, names_of, new_column, size_of


def training_rows(request: Request, table: NewTable, training: NewTable) -> Linkage:
    """Compare the card's columns as it reads them, and every other column that the tables share by name."""
    card, given = (
        request.card,
        Reading(decimal=request.training_reading.decimal, day_first=request.training_reading.day_first),
    )
    try:
        old = read_parts(card.parts, training, {}, given, (*names_of(training), *card.columns))
    except InputError as error:
        raise InputError(f"The card was not made from these training data. {error}") from None
    if not card.origin.independent and (risks := card.first_risks or card.risks):
        rows = risks.positions(scores_of(card, old, size_of(training)).totals)
        lacking = np.array([row.patients for row in risks.rows]) - np.bincount(rows, minlength=len(risks.rows))
        if lacking.clip(min=0).sum() > 0.02 * risks.patients:
            name = f"“{training.path.name}”" if isinstance(training, Source) else "The training table"
            raise InputError(f"{name} lacks patients that the card was made from. Give the data of its build.")
    new = read_parts(card.parts, table, request.mapping, request.reading, (*names_of(table), *card.columns))
    columns = {
        first.column.name: (first.column.name, Cells.of(first.predictor.values), Cells.of(second.predictor.values))
        for first, second in zip(old, new, strict=True)
    }
    used = {each.column.name for each in new}
    theirs = {bare_name(name): name for name in names_of(table) if name not in used and not added_by_scoring(name)}
    theirs |= {bare_name(card.outcome.column): request.outcome} if request.outcome else {}
    for name in names_of(training):
        if name not in columns and (other := theirs.get(bare_name(name))):
            with suppress(InputError):  # A column of formulas without results has nothing to compare.
                columns[name] = name, new_column(training, name, given).cells, new_column(table, other, given).cells
    return link(list(columns.values()), size_of(table))
