"""`scorecard apply`: score a new sheet with a saved card, and test the card on it."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scorecard_app.commands.answers import with_option
from scorecard_app.commands.reading_options import (
    add_column_arguments,
    add_file_arguments,
    dictionary_from,
    file_reading,
    naming_options,
    stop_at,
    with_columns,
)
from scorecard_app.errors import InputError
from scorecard_app.sheets.decisions import Reading
from scorecard_app.words import count

if TYPE_CHECKING:
    from scorecard_app.cards.applying.request import Request
    from scorecard_app.cards.scorecard import Scorecard
    from scorecard_app.evaluation.external import ExternalTest
    from scorecard_app.sheets.formats.source import Source


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("card", metavar="CARD.json", help="a saved card")
    parser.add_argument("file", metavar="FILE", help="the patients to score")
    parser.add_argument("--overwrite", action="store_true", help="also replace files that another program wrote")
    parser.add_argument("--out", required=True, metavar="SCORED.xlsx|.csv", help="the rows, with their scores added")
    parser.add_argument("--map", **many, metavar="ITEM=COLUMN", help="the sheet's column for one of the card's")
    parser.add_argument(
        "--confirm", **many, metavar="COLUMN", help="score this column as typed, however unlikely its values are"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    group = parser.add_argument_group("testing the card on these patients")
    group.add_argument("--outcome", metavar="COLUMN", help="the column with their outcomes")
    group.add_argument("--event", metavar="VALUE", help="its value for the event, if not the card's")
    group.add_argument("--follow-up", metavar="COLUMN", help="the follow-up time, if named otherwise than on the card")
    group.add_argument("--follow-up-from", metavar="COLUMN", help="where --follow-up is a date: the date of the start")
    group.add_argument("--prevalence", type=float, metavar="RATE", help="the true event rate of a case-control sample")
    group.add_argument("--training", metavar="FILE", help="the card's own data or study, whose patients are left out")
    group.add_argument("--cohort-name", metavar="TEXT", help="what the card calls these patients")
    group.add_argument("--compare-card", **many, metavar="CARD.json", help="an existing card to set beside this one")
    group.add_argument("--compare-column", **many, metavar="COLUMN", help="an existing score to set beside the card")
    group.add_argument("--recalibrate", action="store_true", help="fit the risks to them, with the points unchanged")
    group.add_argument(
        "--save-card",
        **many,
        metavar="PATH",
        help="the card with the test added, by suffix: .json .pdf .xlsx .html",
    )
    add_file_arguments(parser)
    group = parser.add_argument_group("matching the sheet to the card (each may be given several times)")
    add_column_arguments(group, ("unit", "convert", "merge", "missing", "real", "blank"))


def run(arguments: Namespace) -> None:
    """Write the scored sheet, and print what was found."""
    import numpy as np

    from scorecard_app.cards.applying.scores import chosen_patients, open_new_sheet, score_sheet
    from scorecard_app.files import save_file
    from scorecard_app.reports.card.scored_sheet import scored_sheet
    from scorecard_app.reports.card.text import printable
    from scorecard_app.reports.exports import export_card

    _check(arguments)
    request, test = _request(arguments), None
    with naming_options():
        source = open_new_sheet(request)
        request = _with_decisions(request, arguments, source)
        source = chosen_patients(request, source)
        scores = score_sheet(request, source)
        stop_at(scores.notes)
        if arguments.outcome:
            from scorecard_app.evaluation.external import examine_sheet

            test = examine_sheet(request, source, scores)
    card = test.card if test else request.card
    if test and arguments.recalibrate:
        if test.recalibrated is None:
            raise InputError(test.obstacle)
        card = test.recalibrated
        scores = score_sheet(replace(request, card=card), source)
    save_file(
        arguments.out, scored_sheet(card, source, scores, Path(arguments.out).suffix), overwrite=arguments.overwrite
    )
    for path in arguments.save_card:
        export_card(card, path, overwrite=arguments.overwrite)

    warnings = [with_option(note) for note in scores.notes if note.asks]
    notes = [*warnings, *(str(note) for note in scores.notes if not note.asks), *(test.notes if test else ())]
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
        _print_test(test, card, saved=bool(arguments.save_card), training=bool(arguments.training))
    elif card.outcome.column in source.names:
        print(f'To test the card on these patients, add --outcome "{card.outcome.column}".')


def _request(arguments: Namespace) -> "Request":
    from scorecard_app.cards.applying.request import Request
    from scorecard_app.cards.scorecard import load_card

    card, training, training_reading = load_card(arguments.card), arguments.training, Reading()
    if training and Path(training).suffix.lower() == ".scorecard":
        from scorecard_app.study import load_study

        study = load_study(training)
        training, training_reading = study.find_data(Path(training).parent), study.data_version.reading
        if training is None:
            raise InputError(f"The study's data file, {study.data_name}, was not found. Give it with --training.")
    return Request(
        card,
        Path(arguments.file),
        file_reading(arguments),
        dict(_pair(text, card) for text in arguments.map),
        dictionary=dictionary_from(arguments),
        outcome=arguments.outcome,
        event=arguments.event,
        follow_up=arguments.follow_up,
        start=arguments.follow_up_from,
        prevalence=arguments.prevalence,
        cohort_name=arguments.cohort_name or "",
        training=Path(training) if training else None,
        training_reading=training_reading,
        compare_cards=tuple(map(load_card, arguments.compare_card)),
        compare_columns=tuple(arguments.compare_column),
    )


def _with_decisions(request: "Request", arguments: Namespace, source: "Source") -> "Request":
    """The options may name a column as the sheet does, or as the card does."""
    from scorecard_app.cards.applying.columns import match_columns
    from scorecard_app.sheets.columns.frame import place_of

    names, columns = source.names, match_columns(request.card.parts, source, request.mapping)
    aliases = {each.label: name for name, each in zip(names, source.variables, strict=True) if each.label}
    aliases |= {own: name or own for own, name in columns.items()}
    confirmed = (
        name if name in names else aliases.get(name) or names[place_of(names, name)] for name in arguments.confirm
    )
    reading = with_columns(request.reading, arguments, names, aliases)
    return replace(request, reading=reading, confirmed=tuple(confirmed))


def _check(arguments: Namespace) -> None:
    """Refuse what would fail at the end, before any work is done."""
    from scorecard_app.reports.exports import SHEET_FORMATS, check_export

    testing = ("event", "follow_up", "prevalence", "training", "cohort_name", "compare_card", "compare_column")
    for option in (*testing, "follow_up_from", "recalibrate", "save_card"):
        if getattr(arguments, option) and not arguments.outcome:
            raise InputError(f"--{option.replace('_', '-')} needs the patients' outcomes. Add --outcome COLUMN.")
    data = [arguments.file, *filter(None, [arguments.training])]
    check_export(arguments.out, [*data, arguments.card], SHEET_FORMATS, overwrite=arguments.overwrite)
    for path in arguments.save_card:
        check_export(path, data, overwrite=arguments.overwrite)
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


def _print_test(test: "ExternalTest", card: "Scorecard", *, saved: bool, training: bool) -> None:
    from scorecard_app.reports.accuracy.text import accuracy_text
    from scorecard_app.reports.card.text import card_text

    print(f"\n{accuracy_text(test.card, test.validation)}")
    if card is test.recalibrated:
        print(f"\n{card_text(card)}")
    elif test.recalibrated:
        print("\nTo fit the risks to these patients, with the points unchanged, add --recalibrate.")
    if test.validation.kind == "external" and test.validation.overlap is None and not training:
        print("To rule out overlap, add --training with the file that the card was made from.")
    if not saved and test.validation.kind == "external":
        print("To keep this result on the card, add --save-card CARD.json.")
