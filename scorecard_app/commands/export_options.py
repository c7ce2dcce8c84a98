"""The options that say which files a command writes."""

from argparse import Namespace, _ArgumentGroup
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.errors import InputError

if TYPE_CHECKING:
    from scorecard_app.cards.scorecard import Scorecard
    from scorecard_app.evaluation.results import Validation


def add_arguments(group: _ArgumentGroup) -> None:
    """The options for `check_targets` and `save`."""
    add = group.add_argument
    add("--out", action="append", default=[], metavar="PATH", help="the card, by suffix: .pdf .json .xlsx .html")
    add("--report", metavar="PATH", help="the manuscript for a journal, by suffix: .docx .pdf")
    add("--figures", metavar="FOLDER", help="every figure for print, with its numbers as CSV")
    add("--figure-format", action="append", choices=("pdf", "svg", "png"), help="default: pdf, and png at 300 dpi")
    add(
        "--curve",
        action="append",
        metavar="MODEL",
        help=(
            "draw only these beside the card: a model's name, same-items, all-predictors or existing; or card, for none"
        ),
    )
    add("--suppress-small", action="store_true", help="hide counts from 1 to 4 in the report and the figures")
    add("--json", action="store_true", help="print one JSON object in place of the text")
    add("--overwrite", action="store_true", help="also replace files that another program wrote")
    add("--pocket", action="store_true", help="make the PDF a pocket card")
    add("--paper", choices=("A4", "Letter"), type=str.capitalize, default="A4", help="default: A4")


def needs_validation(arguments: Namespace) -> bool:
    """Whether any of the files is about the validation."""
    return bool(arguments.report or arguments.figures)


def check_targets(arguments: Namespace, protect: Sequence[Path]) -> None:
    """Refuse now what would otherwise fail after a long build, or with some of the files written."""
    from scorecard_app.reports.exports import CARD_FORMATS, REPORT_FORMATS, check_export

    if (arguments.curve or arguments.figure_format) and not arguments.figures:
        raise InputError("--curve and --figure-format are about the saved figures. Add --figures FOLDER.")
    if arguments.suppress_small and not needs_validation(arguments):
        raise InputError("--suppress-small applies to the report and its figures. Add --report or --figures.")
    if (
        arguments.figures
        and (folder := Path(arguments.figures).absolute())
        and not (folder if folder.exists() else folder.parent).is_dir()
    ):
        raise InputError(
            f"{arguments.figures} is no folder, and cannot be made one. Choose a name in a folder that exists."
        )
    if arguments.report and Path(arguments.report).resolve() in {Path(each).resolve() for each in arguments.out}:
        raise InputError(f"The card and the report would both be saved as {arguments.report}. Give each its own name.")
    for target in filter(None, [*arguments.out, arguments.report]):
        check_export(
            target, protect, CARD_FORMATS if target in arguments.out else REPORT_FORMATS, overwrite=arguments.overwrite
        )
        if not Path(target).absolute().parent.is_dir():
            raise InputError(f"{target} cannot be saved, as its folder does not exist. Make it, or choose another.")


def save(
    arguments: Namespace,
    card: "Scorecard",
    tests: "Sequence[Validation]",
    protect: Sequence[Path],
    chosen_among: int = 1,
) -> None:
    """Write the card, the report and the figures, whose main results are the first of the `tests`."""
    from scorecard_app.reports.exports import export_card

    for target in arguments.out:
        export_card(
            card, target, pocket=arguments.pocket, paper=arguments.paper, protect=protect, overwrite=arguments.overwrite
        )
    if not needs_validation(arguments):
        return
    from scorecard_app.reports.report import save_figures, save_report

    options = {
        "externals": tests[1:],
        "suppress_small": arguments.suppress_small,
        "protect": protect,
        "overwrite": arguments.overwrite,
    }
    if arguments.report:
        save_report(arguments.report, card, tests[0], chosen_among=chosen_among, paper=arguments.paper, **options)
    if arguments.figures:
        formats = arguments.figure_format or ("pdf", "png")
        save_figures(arguments.figures, card, tests[0], curves=arguments.curve, formats=formats, **options)
