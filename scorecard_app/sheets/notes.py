"""What reading has to tell the user, and to ask."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import islice
from typing import Literal

from scorecard_app.errors import InputError
from scorecard_app.words import listing

Decision = Literal[
    "sheet", "header_row", "first_row", "last_row", "encoding", "visible_only", "drop_copies", "decimal", "unit",
    "date_order", "kind", "range", "labels", "dictionary",
    "mixed_units", "convert", "unreadable", "missing", "real", "blank", "match_case", "use", "exclude", "map",
    "event", "other_outcomes", "competing", "grades", "start", "follow_up", "threshold",
    "confirm", "new_unit", "recode",
]  # fmt: skip
"""What the user can decide to settle a note. Each interface words it in its own way."""


class Change(IntEnum):
    """What reading did to a cell."""

    NONE = 0
    RESPELT = 1
    MISSING = 2
    FILLED = 3
    LIMIT = 4
    CONVERTED = 5
    DOUBTFUL = 6
    UNREADABLE = 7
    IMPOSSIBLE = 8


@dataclass(frozen=True)
class Answer:
    """One way to settle a note: new values for fields of its column's `ColumnReading`, or of the `Reading`."""

    label: str
    changes: dict[str, object] = field(default_factory=dict)
    whole_file: bool = False
    use: bool | None = None
    """Instead of changing the reading: use the column as a predictor, or do not."""


@dataclass(frozen=True)
class Note:
    """Something that was decided or noticed. `str()` gives it in full, for the screen."""

    text: str
    """Names no patient, so it may be saved or printed."""
    column: str | None = None
    quoted: str = ""
    """The cells concerned. These may identify a patient, and belong on the screen only."""
    answers: tuple[Answer, ...] = ()
    decision: Decision | None = None
    asks: bool = False
    """A question: the user should look at it."""
    blocks: bool = False
    """A question without whose answer the column, or with no column the sheet, could only be guessed at."""
    values: tuple[str, ...] = ()
    """What the decision is about, such as the unit or the missing code."""

    def __str__(self) -> str:
        return f"{self.text} {self.quoted}".rstrip()

    def error(self) -> "OpenQuestion":
        """To raise where the question cannot wait."""
        error = OpenQuestion(self.text, self.decision, self.column, *self.values)
        error.note = replace(error.note, quoted=self.quoted)
        return error


class OpenQuestion(InputError):
    """Going on would take a guess."""

    def __init__(self, text: str, decision: Decision | None = None, column: str | None = None, *values: str) -> None:
        super().__init__(text)
        self.note = Note(text, column, decision=decision, asks=True, blocks=True, values=values)


def quote(values: Iterable[object], most: int = 6) -> str:
    """Such as “a”, “b” and others. Long values are cut."""
    texts = [str(value) for value in islice(values, most + 1)]
    shown = [f"“{text if len(text) <= 60 else text[:57] + '…'}”" for text in texts[:most]]
    return listing(shown + ["others"] * (len(texts) > most))
