"""Which of a new table's columns holds each of a card's."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from scorecard_app.cards.applying.request import sources_of, with_sources
from scorecard_app.cards.items import Item
from scorecard_app.cards.limits import unit_of
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.cells.units import conversion, unit_in_header
from scorecard_app.sheets.columns.frame import find_name, place_of
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.new_sheet import NewTable, labels_of, names_of
from scorecard_app.sheets.notes import OpenQuestion, quote


def match_columns(parts: Sequence[Item], table: NewTable, mapping: Mapping[str, str]) -> dict[str, str | None]:
    """The table's column for each of the card's and of their sources: the user's choice, or by name, or None."""
    wanted = {each.column: each for each in (*with_sources(parts), *parts)}
    chosen, names, labels = dict[str, str](), names_of(table), labels_of(table)
    for own, theirs in mapping.items():
        found = find_column(list(wanted), [each.reading.label for each in wanted.values()], own)
        if found is None:
            raise InputError(f"The card has no column “{own}”. Its columns are {quote(wanted, 30)}.")
        chosen[found] = find_column(names, labels, theirs) or names[place_of(names, theirs)]
    return {
        name: chosen.get(name) or find_column(names, labels, name, each.reading, unit_of(each))
        for name, each in wanted.items()
    }


def find_column(
    names: Sequence[str], labels: Sequence[str], name: str, reading: ColumnReading | None = None, unit: str = ""
) -> str | None:
    """By name, and then by label. A unit may be added or dropped, but a column in another is never taken unasked."""
    header, label = (reading.header, reading.label) if reading else ("", "")
    if (place := find_name(names, name, header)) is not None:
        return names[place]
    for wanted in filter(None, (name, label)):
        for texts in (names, labels):
            alike = [place for place, text in enumerate(texts) if text and bare_name(text) == bare_name(wanted)]
            stated = unit_in_header(texts[alike[0]]) if len(alike) == 1 else None
            if stated is not None and (not stated or conversion(stated, unit or unit_in_header(wanted)) == 1):
                return names[alike[0]]
    return None


def bare_name(name: str) -> str:
    """The same for a name with and without its unit."""
    unit = unit_in_header(name)
    return name_key(name[: name.rindex(unit)].removesuffix(" in ").rstrip("([, ") if unit else name)


def absent_columns(parts: Sequence[Item], columns: Mapping[str, str | None]) -> list[str]:
    """The columns that the table neither holds nor can compute."""
    return [
        part.column
        for part in parts
        if columns[part.column] is None and (not sources_of(part) or absent_columns(sources_of(part), columns))
    ]


def refuse_absent(parts: Sequence[Item], names: Sequence[str], columns: Mapping[str, str | None]) -> None:
    """Raise the question about any column that scoring needs and does not find."""
    if not (absent := list(dict.fromkeys(absent_columns(parts, columns)))):
        return
    free = [name for name in names if name not in columns.values()]
    close = [match for own in absent for match in get_close_matches(own, free, 1)]
    hints = [f"It has {quote(close)}: check the meaning and the unit."] * bool(close)
    hints += [
        f"“{part.column}” can also be computed from {quote(each.column for each in sources_of(part))}."
        for part in parts
        if sources_of(part) and part.column in absent
    ]
    text = " ".join([f"The table lacks {quote(absent, 30)}, which the card needs.", *hints])
    raise OpenQuestion(f"{text} Add each column, or say which one holds it.", "map", None, *absent)
