"""`scorecard build`: from a spreadsheet to a validated card."""

import json
import time
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.bundled import EXAMPLES
from scorecard_app.commands import build_options, export_options, reading_options
from scorecard_app.commands.terminal import terminal_progress
from scorecard_app.errors import InputError

if TYPE_CHECKING:
    from scorecard_app.cards.scorecard import Scorecard
    from scorecard_app.evaluation.results import Validation
    from scorecard_app.sheets.cohort import Cohort
    from scorecard_app.sheets.reading import Sheet


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    parser.usage = "scorecard build (FILE --outcome COLUMN | --example [KIND]) [options]"
    parser.add_argument("file", nargs="?", metavar="FILE", help="a workbook or delimited text, one row a patient")
    parser.add_argument(
        "--example",
        nargs="?",
        const="yes-no",
        choices=EXAMPLES,
        help="use an invented cohort with that kind of outcome",
    )
    group = parser.add_argument_group("what to write")
    export_options.add_arguments(group)
    add = group.add_argument
    add("--title", default="", metavar="TEXT", help="the card's title")
    add("--population", default="", metavar="TEXT", help="who the card is for")
    add("--outcome-wording", default="", metavar="TEXT", help="the card's words for the outcome")
    add("--time-span", default="", metavar="TEXT", help="the outcome's time span")
    reading_options.add_arguments(parser)
    build_options.add_arguments(parser)


def run(arguments: Namespace) -> None:
    """Build, validate, save and print."""
    from msgspec.structs import replace

    from scorecard_app.cards.build import choices_of, fit_card, with_population
    from scorecard_app.cards.editing import WORDING
    from scorecard_app.cards.scorecard import load_card
    from scorecard_app.evaluation.evidence import with_evidence
    from scorecard_app.evaluation.validation import pool_pays, validate
    from scorecard_app.methods.choices import check_choices
    from scorecard_app.workers import Workers

    path = _data_file(arguments)
    settings, plan = build_options.settings_of(arguments), build_options.plan_of(arguments)
    settings = settings.reserving(plan.reserved)
    advice = {name.strip(): text.strip() for name, _, text in (each.partition("=") for each in arguments.group)}
    if advice and len(advice) != len(settings.grouping):
        raise InputError(
            f"Give --group once for each of the {len(settings.grouping)} risk groups, each with its own name."
        )
    comparators = [load_card(each) for each in arguments.compare_card]
    if export_options.needs_validation(arguments) and arguments.no_validation:
        raise InputError("The report and its figures are about the validation, so they cannot go with --no-validation.")
    export_options.check_targets(arguments, [path])
    with terminal_progress() as control, ExitStack() as stack:
        sheet, cohort = reading_options.read_cohort(path, arguments, choices_of(settings), control=control)
        settings = settings.by_name({column.name: column.label for column in sheet.columns})
        check_choices(cohort, settings)
        notes = [
            *build_options.unused_options(settings),
            *_in_sample_warnings(arguments.compare_card, comparators, sheet, cohort),
        ]
        started = time.monotonic()
        card = fit_card(cohort, settings, control)[0]
        seconds = time.monotonic() - started
        card = replace(card, **{name: getattr(arguments, name) for name in WORDING})
        card = card.with_advice(advice) if advice else card
        card = with_population(card, sheet)
        validation = None
        if not arguments.no_validation:
            workers = stack.enter_context(Workers()) if pool_pays(cohort, card, plan, seconds) else None
            try:
                validation = validate(
                    sheet.table, cohort, card, plan, control=control, workers=workers, comparators=comparators
                )
            except InputError as error:
                raise InputError(f"{error} With --no-validation the card is built unchecked.") from None
            card = with_evidence(card, validation)
        export_options.save(arguments, card, [validation] if validation else [], [path])
    _print(card, validation, [*notes, *reading_options.all_notes(sheet, cohort)], arguments.json)


def _data_file(arguments: Namespace) -> Path:
    if (arguments.example is None) == (arguments.file is None):
        raise InputError("Give either a spreadsheet with --outcome COLUMN, or --example.")
    if arguments.example:
        example = EXAMPLES[arguments.example]
        for field, value in ({} if arguments.outcome else example.outcome).items():
            option = "outcome" if field == "column" else field
            usual = "|".join(value) if field == "grades" else [value] if field == "event" else value
            setattr(arguments, option, getattr(arguments, option) or usual)
        return example.path
    return Path(arguments.file)


def _in_sample_warnings(
    paths: list[str], comparators: "list[Scorecard]", sheet: "Sheet", cohort: "Cohort"
) -> list[str]:
    """A note for each compared card that these patients shaped."""
    from scorecard_app.evaluation.overlap import shaped_by

    return [
        f"{path} was fitted to these same patients, so its figures are training ones and flatter it."
        for path, comparator in zip(paths, comparators, strict=True)
        if shaped_by(comparator, comparator.total(sheet.table)[cohort.rows], cohort.events)
    ]


def _print(card: "Scorecard", validation: "Validation | None", notes: list[str], as_json: bool) -> None:
    if as_json:
        from scorecard_app.evaluation.evidence import validation_dict

        figures = validation and validation_dict(validation)
        print(json.dumps({"card": card.to_dict(), "notes": notes, "validation": figures}, indent=2, allow_nan=False))
        return
    from scorecard_app.reports.accuracy.text import accuracy_text
    from scorecard_app.reports.card.text import card_text, printable

    print(card_text(card))
    if validation is not None:
        print(f"\n{accuracy_text(card, validation)}")
    if notes:
        print("\nNotes", *(printable(f"- {note}") for note in notes), sep="\n")
