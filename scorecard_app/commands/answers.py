"""The options that answer a note or a question."""

from scorecard_app.sheets.notes import Decision, Note
from scorecard_app.words import listing

_OPTIONS: dict[Decision, str] = {
    "sheet": "--sheet NAME",
    "header_row": "--header-row N (0 for none)",
    "first_row": "--first-row N",
    "last_row": "--last-row {N}",
    "encoding": "--encoding NAME",
    "visible_only": "--visible-only",
    "drop_copies": "--drop-copies",
    "decimal": '--decimal "{of}point" or --decimal "{of}comma"',
    "unit": '--unit "{of}{UNIT}"',
    "mixed_units": '--convert "{of}{VALUE}*FACTOR", --unit "{of}UNIT" or --exclude "{column}"',
    "date_order": '--date-order "{of}dmy" or --date-order "{of}mdy"',
    "kind": '--kind "{of}category"',
    "range": '--range "{of}LOW..HIGH"',
    "labels": '--values "{of}CODE=LABEL|CODE=LABEL"',
    "dictionary": "--dictionary FILE, or --dictionary none",
    "convert": '--convert "{of}{UNIT}*FACTOR" or --unreadable-as-missing "{column}"',
    "unreadable": '--unreadable-as-missing "{column}" or --kind "{of}category"',
    "missing": '--missing "{of}{VALUE}" or --real "{of}{VALUE}"',
    "real": '--real "{of}VALUE"',
    "blank": '--blank "{of}no" or --blank "{of}missing"',
    "match_case": '--match-case "{column}"',
    "use": '--exclude "{column}" or --include "{column}"',
    "exclude": '--exclude "{column}"',
    "map": '--map "{VALUE}=COLUMN"',
    "confirm": '--real "{of}VALUE" or --confirm "{column}" if they are right',
    "new_unit": '--unit "{of}UNIT", --convert "{of}UNIT*FACTOR" or --confirm "{column}"',
    "recode": '--merge "{of}VALUE->MEANING", once for each value',
    "event": "--event VALUE",
    "other_outcomes": "--event VALUE, --non-event VALUE or --leave-out VALUE, once for each value",
    "competing": "--event VALUE, --non-event VALUE, --competing VALUE or --leave-out VALUE, once for each value",
    "grades": '--grades "BEST|...|WORST" or --leave-out VALUE',
    "follow_up": "--follow-up COLUMN",
    "start": "--follow-up-from COLUMN",
    "threshold": '--event-if ">=NUMBER"',
}


def option_for(note: Note) -> str:
    """Such as `--unit "Urea=mmol/L"`. A word in capitals stays where the note has no value for it."""
    if note.decision is None:
        return ""
    column = {"column": note.column, "of": f"{note.column}=" if note.column else ""}
    return listing(
        _OPTIONS[note.decision].format(**column, **{word: value or word for word in ("N", "UNIT", "VALUE")})
        for value in note.values or [""]
    )


def with_option(note: Note) -> str:
    """The question, and how to answer it."""
    return f"{note} Answer with {option_for(note)}." if note.decision else str(note)
