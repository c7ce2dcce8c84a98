"""The options that say how a sheet is read and what the outcome is. They answer the Data tab's questions."""

import re
from argparse import ArgumentParser, Namespace, _ArgumentGroup
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from msgspec.structs import replace

from scorecard_app.commands.answers import option_for, with_option
from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import name_key, plain_quantity
from scorecard_app.sheets.cells.variable_text import property_changes
from scorecard_app.sheets.decisions import FUNCTIONS, Comparison, Kind, Mark, Outcome, Reading, Rows
from scorecard_app.sheets.notes import Note, OpenQuestion, quote
from scorecard_app.words import listing

if TYPE_CHECKING:
    from scorecard_app.sheets.cohort import Cohort
    from scorecard_app.sheets.preparing import Choices
    from scorecard_app.sheets.reading import Sheet
    from solvers.control import Control

_MARKS: dict[str, Mark] = {"point": ".", ".": ".", "comma": ",", ",": ","}
_DATE_ORDERS = {"dmy": True, "mdy": False}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_COLUMN_OPTIONS = {
    "kind": ("COLUMN=KIND", "read the column as number, category, date or text"),
    "label": ("COLUMN=LABEL", "what cards, tables and plots call the column"),
    "values": ("COLUMN=CODE=LABEL|...", 'what its codes stand for, as in "Sex=1=Male|2=Female"'),
    "range": ("COLUMN=LOW..HIGH", "its possible values; others count as not known"),
    "unit": ("COLUMN=UNIT", "the column's unit"),
    "convert": ("COLUMN=UNIT*FACTOR", "multiply the cells that are typed in that unit, or with >N those above N"),
    "missing": ("COLUMN=VALUE", "a value that means not known, such as 999"),
    "real": ("COLUMN=VALUE", "a value that looks like a gap or a missing code, and is meant"),
    "blank": ("COLUMN=no|missing", "what an empty cell means"),
    "merge": ("COLUMN=OLD->NEW", "read one value as another"),
    "rename": ("COLUMN=NAME", "call the column otherwise"),
    "match-case": ("COLUMN", "keep spellings such as Aa and aa apart"),
    "unreadable-as-missing": ("COLUMN", "accept that cells which are not numbers are gaps"),
}


def add_file_arguments(parser: ArgumentParser) -> None:
    """The options about the file as a whole, which every command that reads a sheet takes."""
    group = parser.add_argument_group("finding the table (decided from the file unless given)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet that holds the patients")
    group.add_argument("--header-row", type=int, metavar="N", help="the row of column names, or 0 if there is none")
    group.add_argument("--first-row", type=int, metavar="N", help="the first patient's row")
    group.add_argument("--last-row", type=int, metavar="N", help="the last patient's row")
    group.add_argument("--visible-only", action="store_true", help="leave out rows that are hidden or filtered")
    group.add_argument("--delimiter", metavar="MARK", help="of a text file: comma, semicolon, tab or a character")
    group.add_argument("--encoding", metavar="NAME", help="of a text file that is not Unicode or Windows-1252")
    group.add_argument(
        "--dictionary", metavar="FILE|none", help="a code book or REDCap data dictionary that describes the columns"
    )
    group.add_argument(
        "--date-order", action="append", default=[], metavar="[COLUMN=]dmy|mdy", help="for dates such as 01/02/2024"
    )
    group.add_argument(
        "--decimal", action="append", default=[], metavar="[COLUMN=]point|comma", help="for numbers such as 1,234"
    )


def add_arguments(parser: ArgumentParser) -> None:
    """Every option about the outcome, the file, its columns and its patients."""
    many: dict[str, Any] = {"action": "append", "default": []}
    group = parser.add_argument_group("the outcome")
    group.add_argument("--outcome", metavar="COLUMN", help="the column to predict")
    group.add_argument("--event", **many, metavar="VALUE", help="a value that is the event; not needed for yes/no")
    group.add_argument("--non-event", **many, metavar="VALUE", help="a value that counts as no event")
    group.add_argument("--leave-out", **many, metavar="VALUE", help="a value whose patients are left out")
    group.add_argument("--event-if", metavar="TEST", help='the event is a number beyond a threshold, such as ">=2"')
    group.add_argument("--follow-up", metavar="COLUMN", help="the time to the event, or else to the last contact")
    group.add_argument("--follow-up-from", metavar="COLUMN", help="where --follow-up is a date: the date of the start")
    group.add_argument(
        "--within", **many, metavar="TIME", help='up to three, such as "5 years"; the first is the main one'
    )
    group.add_argument("--competing", **many, metavar="VALUE", help="a value that rules the event out for good")
    group.add_argument("--grades", metavar="A|B|C", help="an outcome's grades, best first; --event is the main split")
    add_file_arguments(parser)
    group = parser.add_argument_group("columns and patients (each may be given several times)")
    group.add_argument("--exclude", **many, metavar="COLUMN", help="do not use this column")
    group.add_argument("--include", **many, metavar="COLUMN", help="put back a column that a guard left out")
    group.add_argument(
        "--compute", **many, metavar="NAME=FUNCTION(COLUMN,…)", help=f"add a column, by {listing(FUNCTIONS, 'or')}"
    )
    group.add_argument("--patient", metavar="COLUMN", help='what identifies a patient, or "" if nothing does')
    group.add_argument("--rows", choices=get_args(Rows), help="which of a patient's rows count")
    add_column_arguments(group, _COLUMN_OPTIONS)


def add_column_arguments(group: _ArgumentGroup, options: Iterable[str]) -> None:
    """Some of the options about one column, and those that choose patients. `with_columns` reads them."""
    many: dict[str, Any] = {"action": "append", "default": []}
    for name in options:
        shape, meaning = _COLUMN_OPTIONS[name]
        group.add_argument(f"--{name}", **many, metavar=shape, help=meaning)
    group.add_argument(
        "--where", **many, metavar="TEST", help='keep only patients with "Age>=65", "Site=A|B", "Site!=C" or "CRP=*"'
    )
    group.add_argument("--drop-copies", action="store_true", help="leave out exact copies of an earlier row")


def file_reading(arguments: Namespace) -> Reading:
    """The decisions that `add_file_arguments` took."""
    marks = [_choice("--decimal", text, _MARKS) for text in arguments.decimal if "=" not in text]
    orders = [_choice("--date-order", text, _DATE_ORDERS) for text in arguments.date_order if "=" not in text]
    return Reading(
        day_first=orders[-1] if orders else None,
        code_book={} if arguments.dictionary == "none" else None,
        sheet=arguments.sheet,
        header_row=arguments.header_row,
        first_row=arguments.first_row,
        last_row=arguments.last_row,
        visible_only=arguments.visible_only,
        delimiter=_DELIMITERS.get(arguments.delimiter, arguments.delimiter),
        encoding=arguments.encoding,
        decimal=marks[-1] if marks else None,
    )


def dictionary_from(arguments: Namespace) -> Path | None:
    """The code book that the options name."""
    return None if arguments.dictionary in (None, "none") else Path(arguments.dictionary)


@contextmanager
def naming_options() -> Iterator[None]:
    """Adds to a question the option that answers it."""
    try:
        yield
    except OpenQuestion as question:
        raise InputError(with_option(question.note)) from None


def open_sheet(path: str | Path, arguments: Namespace, control: "Control | None" = None) -> "Sheet":
    """The sheet, read as the options say. Its questions may still be open."""
    from scorecard_app.sheets.formats.source import open_source
    from scorecard_app.sheets.reading import type_sheet

    reading = file_reading(arguments)
    expected = [name for name in (arguments.outcome, arguments.follow_up) if name]
    with naming_options():
        source = open_source(
            path, reading, expected=expected, dictionary=dictionary_from(arguments), control=control, verbatim=False
        )
        labels = {each.label: name for name, each in zip(source.names, source.variables, strict=True) if each.label}
        return type_sheet(source, with_columns(reading, arguments, source.names, labels), control)


def outcome_from(arguments: Namespace) -> Outcome:
    """The outcome as the options define it."""
    if not arguments.outcome:
        raise InputError("Name the column to predict with --outcome COLUMN.")
    event, *also = arguments.event or [None]
    outcome = Outcome(
        column=arguments.outcome,
        event=event,
        also=tuple(also),
        non_events=tuple(arguments.non_event),
        left_out=tuple(arguments.leave_out),
        follow_up=arguments.follow_up or "",
        start=arguments.follow_up_from or "",
        within=tuple(arguments.within) or None,
        competing=tuple(arguments.competing),
        grades=tuple(each.strip() for each in arguments.grades.split("|")) if arguments.grades else (),
    )
    if arguments.event_if is not None:
        test = re.fullmatch(r"\s*([<>]=?)(.*)", arguments.event_if)
        if test is None or arguments.event:
            raise InputError('--event-if takes a test such as ">=2" or "<60", and replaces --event.')
        outcome = replace(outcome, comparison=cast(Comparison, test[1]), threshold=_number("--event-if", test[2]))
    return outcome


def choices_from(arguments: Namespace) -> "Choices":
    """What the options say of columns and rows."""
    return cast("Choices", {name: getattr(arguments, name) for name in ("exclude", "include", "patient", "rows")})


def read_cohort(
    path: str | Path, arguments: Namespace, choices: "Choices | None" = None, *, control: "Control | None" = None
) -> "tuple[Sheet, Cohort]":
    """The sheet and its guarded cohort. Stops, naming the option, at each question that bears on the card."""
    from scorecard_app.sheets.preparing import cohort_of

    if not arguments.outcome:
        sheet = open_sheet(path, arguments, control)
        raise InputError(
            f"Name the column to predict with --outcome. “{sheet.path.name}” has {quote(sheet.names, 30)}."
        )
    outcome = outcome_from(arguments)
    sheet = open_sheet(path, arguments, control)
    try:
        stop_at([note for note in sheet.findings if note.column is None])
        with naming_options():
            cohort = cohort_of(sheet.columns, outcome, flow=sheet.flow, **(choices or choices_from(arguments)))
        stop_at(cohort.questions)
    except InputError as error:
        raise InputError(f"{sheet.path.name}: {error}") from None
    return sheet, cohort


def all_notes(sheet: "Sheet", cohort: "Cohort | None" = None) -> list[str]:
    """What a command prints about the data, with the option that changes each doubtful decision."""
    # An outcome's definition has already said what its codes mean.
    defined = cohort.outcome.columns if cohort else ()
    findings = [note for note in sheet.findings if note.asks or note.decision != "kind" or note.column not in defined]
    notes = [f"{note} ({option_for(note)})" if note.answers and note.decision else str(note) for note in findings]
    said = {note.text for note in sheet.findings}
    if cohort is not None:
        options = {
            note.column: f' (--include "{note.column}" puts it back)' for note in cohort.questions if not note.blocks
        }
        for text in cohort.notes:
            hint = next((hint for name, hint in options.items() if text.startswith(f"“{name}” is not used.")), "")
            notes += [] if any(each in text for each in said) else [text + hint]
    return notes


def stop_at(notes: Sequence[Note]) -> None:
    """Raise if any of the notes leaves only a guess. All such questions are listed at once."""
    if asked := [with_option(note) for note in notes if note.blocks]:
        raise InputError("\n".join(asked))


def with_columns(
    reading: Reading, arguments: Namespace, headers: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Reading:
    """The reading with the options about columns and patients. They may also name a column by one of its `aliases`."""
    from scorecard_app.sheets.cohorts.filters import parse_filter, split_at_sign

    known = {name_key(name): header for name, header in (aliases or {}).items()}
    known |= {name_key(header): header for header in headers} | {header: header for header in headers}
    names = {}
    for text in getattr(arguments, "rename", ()):
        header, _, name = split_at_sign(text, known)
        names[header] = name
    known |= {name_key(name): header for header, name in names.items()}
    if formulas := getattr(arguments, "compute", ()):
        from scorecard_app.sheets.columns.computed import parse_formulas

        spelt = {
            **(aliases or {}),
            **{name: header for header, name in names.items()},
            **{each: each for each in headers},
        }
        computed = parse_formulas(formulas, spelt)
        reading = replace(reading, columns=reading.columns | computed)
        known |= {name_key(name): name for name in computed}
    for option in ("decimal", "date-order", *_COLUMN_OPTIONS):
        for text in getattr(arguments, option.replace("-", "_"), ()):
            if option != "rename" and (option not in ("decimal", "date-order") or "=" in text):
                bare = option in ("match-case", "unreadable-as-missing")
                header, _, value = split_at_sign(f"{text}=" if bare else text, known)
                reading = reading.changed(header, _changes(option, value, reading, header))
                if option == "label":
                    known.setdefault(name_key(value), header)
    filters = tuple(parse_filter(text, known) for text in arguments.where)
    return replace(reading, names=names, filters=filters, drop_copies=arguments.drop_copies)


def _changes(option: str, value: str, reading: Reading, header: str) -> dict[str, object]:
    now = reading.column(header)
    match option:
        case "decimal":
            return {"decimal": _choice("--decimal", value, _MARKS)}
        case "kind":
            return {"kind": _choice("--kind", value, {kind: kind for kind in get_args(Kind)})}
        case "blank":
            return {"blank_is_no": _choice("--blank", value, {"no": True, "missing": False})}
        case "missing" | "real":
            return {option: (*getattr(now, option), value)}
        case "convert":
            unit, _, factor = value.rpartition("*")
            if not unit or not (amount := _number("--convert", factor)) > 0:
                raise InputError('--convert takes a unit and a factor above zero, as in "Glucose=mg/dL*0.0555".')
            return {"factors": {**now.factors, unit.strip(): amount}}
        case "merge":
            old, _, new = (part.strip() for part in value.rpartition("->"))
            if not old or not new:
                raise InputError('--merge takes a category and its new name, as in "Smoker=Former->No".')
            return {"merged": {**now.merged, old: new}}
        case "date-order":
            return {"day_first": _choice("--date-order", value, _DATE_ORDERS)}
        case "unit" | "label" | "range":
            return property_changes(option, value)
        case "values":
            return property_changes("value_labels", value)
    return {"match_case" if option == "match-case" else "drop_unreadable": True}


def _choice(option: str, text: str, choices: dict[str, Any]) -> Any:
    if text.casefold() not in choices:
        raise InputError(f"{option} takes {' or '.join(filter(str.isalpha, choices))}, not “{text}”.")
    return choices[text.casefold()]


def _number(option: str, text: str) -> float:
    if (found := plain_quantity(text)) is None:
        raise InputError(f"{option} needs a number with a decimal point and no separators, not “{text}”.")
    return found
