"""Saving a card in the format that a file's name asks for."""

from collections.abc import Collection, Iterable
from pathlib import Path

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.files import refuse_overwrite, save_file
from scorecard_app.words import listing

CARD_FORMATS = {
    ".pdf": "Printable page",
    ".json": "Card file",
    ".xlsx": "Excel workbook that scores a patient",
    ".html": "Calculator for a phone or browser",
}
SHEET_FORMATS = {".xlsx": "Excel workbook", ".csv": "Comma-separated text"}
"""For a scored sheet."""
REPORT_FORMATS = {".docx": "Word manuscript", ".pdf": "PDF"}
FIGURE_FORMATS = ("pdf", "svg", "png")


def check_export(
    path: str | Path,
    protect: Iterable[str | Path] = (),
    formats: Collection[str] = CARD_FORMATS,
    *,
    overwrite: bool = False,
) -> None:
    """Raise InputError for a name that cannot be saved under, so that a caller can ask before a long job."""
    refuse_overwrite(Path(path), protect, overwrite=True)
    if Path(path).suffix.lower() not in formats:
        raise InputError(f"{path} is not a kind of file that can be saved. End the name with {listing(formats, 'or')}.")
    refuse_overwrite(Path(path), overwrite=overwrite)


def export_card(
    card: Scorecard,
    path: str | Path,
    *,
    pocket: bool = False,
    paper: str = "A4",
    protect: Iterable[str | Path] = (),
    overwrite: bool = False,
) -> None:
    """Save the card. `pocket` and `paper` apply to a PDF; `protect` names the user's data files.

    A file that another program wrote is replaced only with `overwrite`.
    """
    check_export(path, protect, overwrite=overwrite)
    suffix = Path(path).suffix.lower()
    if suffix == ".pdf":
        from scorecard_app.reports.card.page import card_pdf

        content = card_pdf(card, pocket=pocket, paper=paper)
    elif suffix == ".xlsx":
        from scorecard_app.reports.card.workbook import card_workbook

        content = card_workbook(card)
    elif suffix == ".html":
        from scorecard_app.reports.card.calculator import card_calculator

        content = card_calculator(card)
    else:
        content = card.to_json()
    save_file(path, content, overwrite=overwrite)
