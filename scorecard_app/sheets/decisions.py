"""How a sheet is to be read. These are plain data: studies and cards carry them."""

from msgspec import Struct


class ColumnReading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How one column's cells become values. A card applies it again to every new sheet."""


class Reading(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's decisions about a file. Whatever is left unset is decided from the file."""

    sheet: str | None = None
    columns: dict[str, ColumnReading] = {}


class Outcome(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which patients had the event."""

    column: str
    event: str | float | None = None

    def describe(self) -> str:
        """The definition in words, as a card prints it."""
        return f"{self.column} is {self.event}"
