"""What the user asks of a new sheet. The command line and the window both fill this in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.cards.items import Item
from scorecard_app.sheets.decisions import ColumnReading, Reading

if TYPE_CHECKING:
    from scorecard_app.cards.scorecard import Scorecard


@dataclass(frozen=True)
class Request:
    """The user's choices. An `outcome` or `follow_up` of None is looked for by name, and an empty outcome is none."""

    card: "Scorecard"
    path: Path
    reading: Reading = field(default_factory=Reading)
    mapping: dict[str, str] = field(default_factory=dict)
    confirmed: tuple[str, ...] = ()
    """The sheet's columns whose values are right as typed, however unlikely."""
    dictionary: Path | None = None
    outcome: str | None = None
    event: str | None = None
    """This sheet's own value for the event, in place of the card's definition."""
    follow_up: str | None = None
    start: str | None = None
    """The column with the date on which follow-up began, where `follow_up` holds dates."""
    prevalence: float | None = None
    """The true event rate, where the sheet is a case-control sample."""
    cohort_name: str = ""
    """What the card calls these patients, in place of the file's name."""
    training: Path | None = None
    training_reading: Reading = field(default_factory=Reading)
    """The file that the card was made from, so that its patients can be left out of a test."""
    compare_cards: "tuple[Scorecard, ...]" = ()
    compare_columns: tuple[str, ...] = ()
    """Existing scores to set beside the card in a test."""


def by_factor(factor: float, unit: str = "") -> dict[str, object]:
    """The decisions by which a column's numbers are multiplied."""
    unit = unit or "the sheet's unit"
    return {"unit": unit, "factors": {unit: factor}}


def sources_of(part: Item) -> list[Item]:
    """What a computed item is computed from. Each is an item without points, so that it is matched like any other."""
    if (formula := part.reading.source) is None:
        return []
    readings = formula.readings or [ColumnReading()] * len(formula.columns)
    return [
        Item(column=name, points=(0,), unknown=0, unit=reading.unit or "", reading=reading)
        for name, reading in zip(formula.columns, readings, strict=True)
    ]


def with_sources(parts: Iterable[Item]) -> Iterator[Item]:
    """Each part, followed by whatever it is computed from."""
    for part in parts:
        yield part
        yield from with_sources(sources_of(part))
