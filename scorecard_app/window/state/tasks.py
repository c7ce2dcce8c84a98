"""What the window hands to the worker processes. This file imports no Qt, so that they need not load it."""

import pickle
from pathlib import Path
from typing import TYPE_CHECKING

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import Reading
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.methods.diagnostics import Diagnostics
    from scorecard_app.sheets.reading import Sheet
    from scorecard_app.study import Build

PRELOAD = ("scorecard_app.sheets.reading", "scorecard_app.methods.bedside.adapter", "scorecard_app.evaluation.summary")


def read_file(
    path: Path, reading: Reading, kept: bytes, dictionary: Path | None, *, control: Control
) -> "tuple[Sheet, bytes]":
    """The sheet, and the file's cells if they had to be loaded. Given back as `kept`, they spare loading it again.

    They travel pickled, so that the window need not unpack what it never looks at.
    """
    from scorecard_app.sheets.formats.contents import load_file
    from scorecard_app.sheets.formats.source import find_table
    from scorecard_app.sheets.reading import type_sheet

    contents, loaded = pickle.loads(kept) if kept else None, b""
    if contents is None or not contents.serves(reading):
        contents = load_file(path, reading, control=control, verbatim=False)
        loaded = pickle.dumps(contents, pickle.HIGHEST_PROTOCOL)
    return type_sheet(find_table(contents, reading, dictionary=dictionary), reading, control), loaded


def build_and_diagnose(cohort: Cohort, settings: Settings, *, control: Control) -> "tuple[Scorecard, Diagnostics]":
    """A card, and what the Diagnostics tab shows of its build."""
    card, fit = fit_card(cohort, settings, control)
    return card, fit.diagnostics(control.within(settings.time_limit, quiet=True))


def write_card(card: Scorecard, path: Path, pocket: bool, paper: str, data: str, *, control: Control) -> None:
    """Export the card."""
    from scorecard_app.reports.exports import export_card

    export_card(card, path, pocket=pocket, paper=paper, protect=[data], overwrite=True)


def write_report(
    build: "Build", among: int, suppress_small: bool, path: Path, paper: str, data: str, *, control: Control
) -> None:
    """Save the report of a validated build."""
    from scorecard_app.reports.report import save_report

    assert build.validation is not None
    save_report(
        path,
        build.card,
        build.validation,
        externals=build.externals,
        chosen_among=among,
        paper=paper,
        suppress_small=suppress_small,
        protect=[data],
        overwrite=True,
    )


def write_figures(
    build: "Build",
    curves: list[str],
    formats: list[str],
    suppress_small: bool,
    folder: Path,
    _paper: str,
    data: str,
    *,
    control: Control,
) -> None:
    """Save every figure of a validated build. The user was asked about no file, so none of theirs is replaced."""
    from scorecard_app.reports.report import save_figures

    assert build.validation is not None
    save_figures(
        folder,
        build.card,
        build.validation,
        externals=build.externals,
        curves=curves,
        formats=formats,
        suppress_small=suppress_small,
        protect=[data],
    )
