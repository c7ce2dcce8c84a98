"""A table of finished text, which the window shows and the report prints."""

from dataclasses import dataclass

INDENT = "\N{NO-BREAK SPACE}" * 4
"""What starts a row that belongs to the one above it."""
NONE = "–"


@dataclass(frozen=True)
class Table:
    """Plain text in every cell. The first `labels` columns are set left, and the others right."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    labels: int = 1
    marked: int | None = None
    """A row to stand out, such as that of the action threshold."""


def heading_row(text: str, width: int) -> tuple[str, ...]:
    """A row that only names the indented ones below it."""
    return (text, *[""] * (width - 1))
