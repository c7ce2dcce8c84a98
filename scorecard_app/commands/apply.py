"""`scorecard apply`: score a new sheet with a saved card, and test the card on it."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.commands.reading_options import add_file_arguments, file_reading, naming_options
from scorecard_app.errors import InputError
from scorecard_app.words import count

if TYPE_CHECKING:
    from scorecard_app.cards.scorecard import Scorecard
    from scorecard_app.evaluation.external import ExternalTest


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    parser.add_argument("card", metavar="CARD.json", help="a saved card")
    parser.add_argument("file", metavar="FILE", help="the patients to score")
    parser.add_argument("--overwrite", action="store_true", help="also replace files that another program wrote")
    parser.add_argument("--out", required=True, metavar="SCORED.xlsx|.csv", help="the rows, with their scores added")
    parser.add_argument(
        "--map", action="append", default=[], metavar="ITEM=COLUMN", help="the sheet's column for one of the card's"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    group = parser.add_argument_group("testing the card on these patients")
    group.add_argument("--outcome", metavar="COLUMN", help="the column with their outcomes")
    group.add_argument("--event", metavar="VALUE", help="its value for the event, if not the card's")
    group.add_argument("--follow-up", metavar="COLUMN", help="the follow-up time, if named otherwise than on the card")
    group.add_argument("--prevalence", type=float, metavar="RATE", help="the true event rate of a case-control sample")
    group.add_argument("--recalibrate", action="store_true", help="fit the risks to them, with the points unchanged")
    group.add_argument(
        "--save-card",
        action="append",
        default=[],
        metavar="PATH",
        help="the card with the test added, by suffix: .json .pdf .xlsx .html",
    )
    add_file_arguments(parser)


def run(arguments: Namespace) -> None:
    """Write the scored sheet, and print what was found."""
    import numpy as np

    from scorecard_app.cards.applying import score_sheet
    from scorecard_app.cards.request import Request
    from scorecard_app.cards.scorecard import load_card
    from scorecard_app.files import save_file
    from scorecard_app.reports.card.scored_sheet import scored_sheet
    from scorecard_app.reports.card.text import printable
    from scorecard_app.reports.exports import export_card
    from scorecard_app.sheets.formats.source import open_source

    _check(arguments)
    card, reading, test = load_card(arguments.card), file_reading(arguments), None
    mapping = dict(_pair(text, card) for text in arguments.map)
    with naming_options():
        source = open_source(arguments.file, reading, expected=[*card.columns, *mapping.values()])
        scores = score_sheet(card, source, mapping, decimal=reading.decimal)
        if arguments.outcome:
            from scorecard_app.evaluation.external import examine_sheet

            testing = (arguments.outcome, arguments.event, arguments.follow_up, arguments.prevalence)
            test = examine_sheet(Request(card, source.path, reading, mapping, *testing), source, scores)
            card = test.card
    if test and arguments.recalibrate:
        if test.recalibrated is None:
            raise InputError(test.obstacle)
        card = test.recalibrated
        scores = score_sheet(card, source, mapping, decimal=reading.decimal)
    save_file(
        arguments.out, scored_sheet(card, source, scores, Path(arguments.out).suffix), overwrite=arguments.overwrite
    )
    for path in arguments.save_card:
        export_card(card, path, overwrite=arguments.overwrite)

    notes = [*(str(note) for note in scores.notes), *(test.notes if test else ())]
    warnings = [str(note) for note in scores.notes if note.asks]
    patients, incomplete = len(scores.totals), int(np.count_nonzero(scores.unknown))
    if arguments.json:
        from scorecard_app.evaluation.evidence import validation_dict

        summary = {"patients": patients, "incomplete": incomplete, "notes": notes, "warnings": warnings}
        validation = test and validation_dict(test.validation)
        print(json.dumps({"card": card.to_dict(), **summary, "validation": validation}, indent=2))
        return
    print(f"Scored {count(patients, 'patient')}, {incomplete:,} with an item not known. Saved {arguments.out}.")
    for note in notes:
        print(printable(f"Warning: {note}" if note in warnings else note))
    if test:
        _print_test(test, card, saved=bool(arguments.save_card))
    elif card.outcome.column in source.names:
        print(f'To test the card on these patients, add --outcome "{card.outcome.column}".')


def _check(arguments: Namespace) -> None:
    """Refuse what would fail at the end, before any work is done."""
    from scorecard_app.reports.exports import SHEET_FORMATS, check_export

    for option in ("event", "follow_up", "prevalence", "recalibrate", "save_card"):
        if getattr(arguments, option) and not arguments.outcome:
            raise InputError(f"--{option.replace('_', '-')} needs the patients' outcomes. Add --outcome COLUMN.")
    check_export(arguments.out, [arguments.file, arguments.card], SHEET_FORMATS, overwrite=arguments.overwrite)
    for path in arguments.save_card:
        check_export(path, [arguments.file], overwrite=arguments.overwrite)
        if Path(path).resolve() == Path(arguments.out).resolve():
            raise InputError(f"{path} is named for both the scored sheet and the card. Give each its own name.")


def _pair(text: str, card: "Scorecard") -> tuple[str, str]:
    """Split ITEM=COLUMN, where either name may itself hold an equals sign."""
    for column in sorted(card.columns, key=len, reverse=True):
        if text.startswith(f"{column}="):
            return column, text[len(column) + 1 :]
    own, sign, theirs = text.partition("=")
    if not sign:
        raise InputError(f"--map takes the card's column, =, and the sheet's column, which “{text}” lacks.")
    return own, theirs


def _print_test(test: "ExternalTest", card: "Scorecard", *, saved: bool) -> None:
    from scorecard_app.reports.accuracy.text import accuracy_text
    from scorecard_app.reports.card.text import card_text

    print(f"\n{accuracy_text(test.card, test.validation)}")
    if card is test.recalibrated:
        print(f"\n{card_text(card)}")
    elif test.recalibrated:
        print("\nTo fit the risks to these patients, with the points unchanged, add --recalibrate.")
    if not saved and test.validation.kind == "external":
        print("To keep this result on the card, add --save-card CARD.json.")
