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
    add("--report", metavar="PATH.pdf", help="the full report, for a statistician or a journal")
    add("--json", action="store_true", help="print one JSON object in place of the text")
    add("--overwrite", action="store_true", help="also replace files that another program wrote")
    add("--pocket", action="store_true", help="make the PDF a pocket card")
    add("--paper", choices=("A4", "Letter"), type=str.capitalize, default="A4", help="default: A4")


def check_targets(arguments: Namespace, protect: Sequence[Path]) -> None:
    """Refuse now what would otherwise fail after a long build, or with some of the files written."""
    from scorecard_app.reports.exports import check_export

    if arguments.report and not arguments.report.lower().endswith(".pdf"):
        raise InputError(f"The report is a PDF, so it cannot be saved as {arguments.report}. End the name with .pdf.")
    if arguments.report and Path(arguments.report).resolve() in {Path(each).resolve() for each in arguments.out}:
        raise InputError(f"The card and the report would both be saved as {arguments.report}. Give each its own name.")
    for target in filter(None, [*arguments.out, arguments.report]):
        check_export(target, protect, overwrite=arguments.overwrite)
        if not Path(target).absolute().parent.is_dir():
            raise InputError(f"{target} cannot be saved, as its folder does not exist. Make it, or choose another.")


def save(
    arguments: Namespace,
    card: "Scorecard",
    tests: "Sequence[Validation]",
    protect: Sequence[Path],
    chosen_among: int = 1,
) -> None:
    """Write the card and the report, whose main results are the first of the `tests`."""
    from scorecard_app.files import save_file
    from scorecard_app.reports.exports import export_card

    for target in arguments.out:
        export_card(
            card, target, pocket=arguments.pocket, paper=arguments.paper, protect=protect, overwrite=arguments.overwrite
        )
    if arguments.report:
        from scorecard_app.reports.report import report_pdf

        report = report_pdf(card, tests[0], externals=tests[1:], chosen_among=chosen_among, paper=arguments.paper)
        save_file(arguments.report, report, protect=protect, overwrite=arguments.overwrite)
