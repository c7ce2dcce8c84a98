"""The manuscript as PDF or Word, and its figures as files for print."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.evaluation.results import Validation
from scorecard_app.files import refuse_overwrite, save_file
from scorecard_app.reports.document.charts import render
from scorecard_app.reports.document.paged import to_pdf
from scorecard_app.reports.document.parts import PRINT_DPI, Document
from scorecard_app.reports.exports import FIGURE_FORMATS, REPORT_FORMATS, check_export
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.reports.journal.figure_files import chosen_models, named_charts
from scorecard_app.reports.journal.manuscript import manuscript
from scorecard_app.words import listing


def _tests(validation: Validation, externals: Sequence[Validation]) -> tuple[Validation, ...]:
    return (validation, *filter(None, [validation.held_out]), *externals)


def report_document(
    card: Scorecard,
    validation: Validation,
    externals: Sequence[Validation] = (),
    chosen_among: int = 1,
    suppress_small: bool = False,
) -> Document:
    """Everything that the report says, in order."""
    return manuscript(Draft(card, validation, _tests(validation, externals)[1:], chosen_among, suppress_small))


def report_pdf(
    card: Scorecard,
    validation: Validation,
    *,
    externals: Sequence[Validation] = (),
    chosen_among: int = 1,
    paper: str = "A4",
    suppress_small: bool = False,
    control: object = None,
) -> bytes:
    """The report as a PDF. It takes `control` only to be a task for the workers."""
    return to_pdf(report_document(card, validation, externals, chosen_among, suppress_small), paper=paper)


def save_report(
    path: str | Path,
    card: Scorecard,
    validation: Validation,
    *,
    externals: Sequence[Validation] = (),
    chosen_among: int = 1,
    paper: str = "A4",
    suppress_small: bool = False,
    protect: Sequence[str | Path] = (),
    overwrite: bool = False,
) -> None:
    """Save the report as PDF or Word, by the name's suffix. `suppress_small` hides counts from 1 to 4."""
    from scorecard_app.reports.document.word import to_docx

    check_export(path, protect, REPORT_FORMATS, overwrite=overwrite)
    write = to_docx if Path(path).suffix.lower() == ".docx" else to_pdf
    document = report_document(card, validation, externals, chosen_among, suppress_small)
    save_file(path, write(document, paper=paper), overwrite=overwrite)


def save_figures(
    folder: str | Path,
    card: Scorecard,
    validation: Validation,
    *,
    externals: Sequence[Validation] = (),
    curves: Sequence[str] | None = None,
    formats: Iterable[str] = ("pdf", "png"),
    suppress_small: bool = False,
    protect: Sequence[str | Path] = (),
    overwrite: bool = False,
) -> list[Path]:
    """Save every figure in each of the `formats`, with its numbers as CSV, and list the files.

    `curves` names the models to draw beside the card. No file is written unless all may be.
    """
    folder, tests, formats = Path(folder), _tests(validation, externals), dict.fromkeys(formats)
    if unknown := [each for each in formats if each not in FIGURE_FORMATS]:
        raise InputError(f"Figures cannot be saved as “{unknown[0]}”. Choose {listing(FIGURE_FORMATS, 'or')}.")
    files = {}
    for name, chart in named_charts(
        card, tests, None if curves is None else chosen_models(tests, curves), suppress_small
    ):
        files[folder / f"{name}.csv"] = chart.csv()
        files |= {folder / f"{name}.{each}": render(chart, chart.inches, PRINT_DPI, each).content for each in formats}
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} could not be made: {error.strerror}. Choose another.") from error
    for path, content in files.items():
        refuse_overwrite(path, protect, overwrite=overwrite, content=content)
    for path, content in files.items():
        save_file(path, content, overwrite=True)
    return list(files)
