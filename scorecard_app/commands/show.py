"""`scorecard show`: print or export a saved card or study, without its data."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.commands import export_options
from scorecard_app.errors import InputError

if TYPE_CHECKING:
    from scorecard_app.study import Build


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    parser.add_argument("file", metavar="CARD.json|STUDY.scorecard", help="a saved card or study")
    parser.add_argument(
        "--card", type=int, metavar="N", help="only this card of a study (default: print all, export the one on screen)"
    )
    export_options.add_arguments(parser.add_argument_group("what to write"))


def run(arguments: Namespace) -> None:
    """Save what is asked for, and print the cards."""
    from scorecard_app.cards.scorecard import load_card
    from scorecard_app.study import STUDY_SUFFIX, Build, DataVersion, load_study

    path = Path(arguments.file)
    study = load_study(path) if path.suffix.lower() == STUDY_SUFFIX else None
    builds = study.builds if study else (Build(card=load_card(path), data_version=DataVersion()),)
    listed = dict(enumerate(builds, 1))
    chosen = (study and study.build) or (builds[-1] if builds else None)
    if arguments.card is not None:
        if arguments.card not in listed:
            raise InputError(f"{path} has no card {arguments.card}: it holds {len(builds)}. Count them from 1.")
        chosen = listed[arguments.card]
        listed = {arguments.card: chosen}
    if arguments.out or export_options.needs_validation(arguments):
        if chosen is None:
            raise InputError(f"{path} holds no card yet. Open it in the window, and press Build.")
        tests = chosen.tests
        if export_options.needs_validation(arguments) and not tests:
            raise InputError(
                "A report needs the validation's full results, which this card lacks. A study keeps them once its "
                "card is validated; a card file never does. Give such a study, or use `scorecard build --report`."
            )
        data = study.find_data(path.parent) if study else None
        protect = [path, data] if data else [path]
        export_options.check_targets(arguments, protect)
        export_options.save(arguments, chosen.card, tests, protect, study.chosen_among(chosen) if study else 1)
    if arguments.json:
        print(json.dumps({"cards": [build.card.to_dict() for build in listed.values()]}, indent=2))
    else:
        texts = [_text(build, f"Card {index} of {len(builds)}" * bool(study)) for index, build in listed.items()]
        print("\n\n".join(texts) or "The study holds no card yet.")


def _text(build: "Build", place: str) -> str:
    from scorecard_app.reports.accuracy.text import accuracy_text
    from scorecard_app.reports.card.text import card_text, printable

    heading = [printable(f"{place}: {build.name}")] if place else []
    results = [accuracy_text(build.card, each) for each in build.tests]
    return "\n\n".join([*heading, card_text(build.card), *results])
