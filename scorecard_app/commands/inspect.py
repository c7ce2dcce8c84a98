"""`scorecard inspect`: how a sheet is read, without building anything."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from scorecard_app.commands import reading_options
from scorecard_app.commands.answers import option_for
from scorecard_app.errors import InputError
from scorecard_app.reports.document.table import Table
from scorecard_app.words import count

if TYPE_CHECKING:
    from scorecard_app.sheets.cohort import Cohort
    from scorecard_app.sheets.reading import Sheet


def add_arguments(parser: ArgumentParser) -> None:
    """The file, and the same reading options as `build`."""
    parser.add_argument("file", metavar="FILE", help="a workbook, delimited text, or an SPSS, Stata or SAS file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    reading_options.add_arguments(parser)


def run(arguments: Namespace) -> None:
    """Print the columns, notes and questions. With an outcome, also what the guards make of it."""
    from scorecard_app.sheets.notes import OpenQuestion
    from scorecard_app.sheets.preparing import cohort_of

    sheet = reading_options.open_sheet(arguments.file, arguments)
    cohort, questions = None, sheet.questions
    if arguments.outcome:
        outcome = reading_options.outcome_from(arguments)
        try:
            cohort = cohort_of(sheet.columns, outcome, **reading_options.choices_from(arguments), flow=sheet.flow)
            questions += [note for note in cohort.questions if note not in questions]
        except OpenQuestion as question:
            questions.append(question.note)
        except InputError as error:
            raise InputError(f"{sheet.path.name}: {error}") from None
    found = _description(sheet, cohort)
    found["questions"] = [
        {"column": note.column, "question": str(note), "option": option_for(note), "stops_build": note.blocks}
        for note in questions
    ]
    print(json.dumps(found, indent=2, ensure_ascii=False) if arguments.json else _text(found))


def _description(sheet: "Sheet", cohort: "Cohort | None") -> dict[str, Any]:
    columns = [
        {
            "name": column.name,
            "label": column.reading.label,
            "kind": column.kind,
            "unit": column.unit,
            "missing": summary.missing,
            "values": summary.spread,
            "value_labels": column.reading.value_labels,
            "missing_codes": column.reading.missing,
            "order": column.reading.order,
            "range": [column.reading.minimum, column.reading.maximum],
            "left_out": (summary.guard if cohort is None else cohort.left_out.get(column.name)) or None,
        }
        for column, summary in zip(sheet.columns, sheet.summaries, strict=True)
    ]
    outcome = None
    if cohort is not None:
        outcome = {"definition": cohort.outcome.describe(), "patients": len(cohort), "events": int(cohort.events.sum())}
    return {
        "file": sheet.path.name,
        "sheet": sheet.name or None,
        "sheets": list(sheet.sheet_names),
        "header_row": sheet.header_row,
        "rows": len(sheet),
        "columns": columns,
        "outcome": outcome,
        "notes": [*reading_options.all_notes(sheet, cohort), *(cohort.cautions if cohort else ())],
    }


def _text(found: dict[str, Any]) -> str:
    from scorecard_app.reports.card.text import table_text

    place = [found["file"], *([f"sheet “{found['sheet']}”"] if found["sheet"] else [])]
    place.append(f"header in row {found['header_row']}" if found["header_row"] else "no header")
    title = f"{', '.join(place)}: {count(found['rows'], 'row')}, {count(len(found['columns']), 'column')}"
    rows = tuple(
        (
            ": ".join(filter(None, (each["name"], each["label"]))),
            each["kind"],
            each["unit"],
            textwrap.shorten(each["values"], 60),
            f"{each['missing']:,}",
        )
        for each in found["columns"]
    )
    parts = [title, table_text(Table(title, ("Column", "Kind", "Unit", "Values", "Gaps"), rows, labels=4)).rstrip()]
    if outcome := found["outcome"]:
        parts.append(f"{outcome['definition']}: {outcome['events']:,} of {count(outcome['patients'], 'patient')}")
    asked = [each["question"] for each in found["questions"]]
    unused = {each["name"]: each["left_out"] for each in found["columns"] if each["left_out"]}
    covered = (*asked, *(f"“{name}” is not used." for name in unused))
    for heading, lines in {
        "Not used as predictors": [f"{name}: {reason}" for name, reason in unused.items()],
        "Notes": [note for note in found["notes"] if not note.startswith(covered)],
        "Questions": [
            each["question"] + (each["option"] and f" Answer with {each['option']}.") for each in found["questions"]
        ],
    }.items():
        if lines:
            parts.append("\n".join([heading, *(f"- {line}" for line in lines)]))
    return "\n\n".join(parts)
