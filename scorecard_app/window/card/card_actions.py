"""What the user can do with the card on screen: print, export, edit, apply and build on it."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMainWindow

from scorecard_app.cards.applying.request import Request
from scorecard_app.cards.editing import scoring_of
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.errors import InputError
from scorecard_app.evaluation.overlap import LOCKED_HERE
from scorecard_app.files import refuse_overwrite
from scorecard_app.methods.registry import DEFAULT_METHOD, METHODS
from scorecard_app.reports.exports import CARD_FORMATS, REPORT_FORMATS
from scorecard_app.study import Build
from scorecard_app.window.card.apply_dialog import ApplyDialog
from scorecard_app.window.card.figures_dialog import FiguresDialog
from scorecard_app.window.card.printing import PrintDialog, local_paper
from scorecard_app.window.editor.dialog import EditorDialog
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.state.preferences import Preferences
from scorecard_app.window.state.tasks import write_card, write_figures, write_report
from scorecard_app.window.widgets.basics import SHEET_FILES, ask_save_path, open_dialog
from scorecard_app.window.widgets.chart_view import drawing_jobs
from solvers.control import Control


class CardActions:
    """An export holds the card with the settings that made it, whatever the panel shows by then."""

    def __init__(self, builder: Builder, preferences: Preferences, window: QMainWindow) -> None:
        self._builder, self._session, self._preferences, self._window = builder, builder.session, preferences, window

    def print(self, *, pocket: bool = False) -> None:
        """Open the print preview."""
        (index, build), session = self._shown(), self._session
        dialog = PrintDialog(build.card, self._paper(), self._window, pocket=pocket, protect=[session.study.data_path])

        def follow() -> None:
            dialog.show_card(session.study.builds[index].card, self._builder.is_validating(index))

        follow()
        self._builder.changed.connect(follow)
        dialog.finished.connect(
            lambda: self._builder.changed.disconnect(follow), Qt.ConnectionType.SingleShotConnection
        )
        open_dialog(dialog)

    def export(self, *, pocket: bool = False) -> None:
        """Save the card as a page, a card file, a workbook or a calculator."""
        card = self._shown()[1].card
        kinds = {".pdf": "Pocket card"} if pocket else CARD_FORMATS
        if path := self._ask_path("Export the card", "pocket card" if pocket else "card", kinds):
            self._write(path, write_card, card, path, pocket)

    def report(self) -> None:
        """Save the report."""
        build = self._shown()[1]
        if path := self._ask_path("Save the report", "report", REPORT_FORMATS):
            among, suppress = self._session.study.chosen_among(build), bool(self._preferences.small_counts)
            self._write(path, write_report, build, among, suppress, path)

    def figures(self) -> None:
        """Save every figure for print, with its numbers."""
        build = self._shown()[1]
        dialog = FiguresDialog(self._window, build.tests)

        def save() -> None:
            curves, formats = dialog.decision()
            if name := QFileDialog.getExistingDirectory(
                self._window, "Folder for the figures", str(self._session.folder)
            ):
                suppress = bool(self._preferences.small_counts)
                self._write(Path(name), write_figures, build, curves, formats, suppress, Path(name))

        open_dialog(dialog, save)

    def validate(self) -> None:
        """Validate the card on screen."""
        self._builder.validate(self._shown()[0])

    def edit(self, *, groups: bool = False) -> None:
        """Open the editor. Changed wording stays with the card; changed points make a new one."""
        index, build = self._shown()
        dialog = self._editor(build.card, with_data=self._session.study.has_patients_of(build))
        if groups:
            dialog.tabs.setCurrentWidget(dialog.wording)

        def take() -> None:
            edited, study = dialog.card, self._session.study
            if scoring_of(edited) != scoring_of(build.card):
                self._builder.add_card(edited)
            else:
                self._session.set_study(study.with_rewording(index, edited))

        open_dialog(dialog, take)

    def enter(self) -> None:
        """Enter an existing score, and set it beside the study's cards."""
        self._session.patients()
        dialog = self._editor(None, with_data=True)
        open_dialog(dialog, lambda: self._builder.add_card(dialog.card))

    def build_on(self) -> None:
        """Lock the items of the entered score on screen, and let the build add more."""
        card, settings = self._shown()[1].card, self._session.study.settings
        if not card.origin.independent:
            raise InputError(LOCKED_HERE)
        items = card.items
        if "locked" not in METHODS[settings.method].options:
            settings = replace(settings, method=DEFAULT_METHOD, levels=None).in_force()
        used = {part.column for item in items for part in item.parts}
        exclude = tuple(name for name in settings.exclude if name not in used)
        most = settings.max_items if settings.max_items > len(items) else len(items) + 2
        self._builder.build(replace(settings, locked=items, exclude=exclude, max_items=most))

    def apply(self) -> None:
        """Score a new sheet, and test the card on it if it has outcomes."""
        index, build = self._shown()
        folder = str(self._session.folder)
        name, _ = QFileDialog.getOpenFileName(self._window, "Apply the card to a new sheet", folder, SHEET_FILES)
        if not name:
            return
        study, card = self._session.study, build.card
        entered = (each.card for each in study.builds if each.card.origin.independent and each.card.items != card.items)
        # A card that was opened from its own file has no data behind it.
        from_data = build.data_version.checksum and not card.origin.independent
        request = Request(
            card,
            Path(name),
            training=study.find_data(self._session.folder) if from_data else None,
            training_reading=build.data_version.reading,
        )
        dialog = ApplyDialog(request, self._session.jobs, self._window, protect=[study.data_path], others=entered)
        dialog.card_tested.connect(partial(self._builder.add_test, index))
        open_dialog(dialog)

    def _editor(self, card: Scorecard | None, *, with_data: bool) -> EditorDialog:
        sheet, cohort = self._session.sheet, self._session.cohort
        if with_data and sheet is not None and cohort is not None:
            return EditorDialog(card, sheet.table, cohort, self._window)
        return EditorDialog(card, None, None, self._window)

    def _paper(self) -> str:
        return self._preferences.paper or local_paper()

    def _shown(self) -> tuple[int, Build]:
        study = self._session.study
        if study.shown is None:
            raise InputError("There is no card yet. Press Build first.")
        return study.shown, study.builds[study.shown]

    def _ask_path(self, title: str, noun: str, kinds: dict[str, str]) -> Path | None:
        # No suffix is suggested, so that the kind of file that the user picks decides it.
        name = re.sub(r"\W+", " ", f"{Path(self._session.study.data_name).stem} {noun}")
        path = ask_save_path(self._window, title, self._session.folder / name, kinds)
        if path is not None:
            refuse_overwrite(path, [self._session.study.data_path], overwrite=True)
        return path

    def _write(self, path: Path, task: Callable[..., None], *arguments: Any) -> None:
        """Files are written by the drawing process, so that they need not wait behind a validation."""
        jobs, status = drawing_jobs(), self._window.statusBar()
        arguments = (*arguments, self._paper(), self._session.study.data_path)

        def work(control: Control) -> None:
            jobs.workers.run(task, *arguments, control=control)

        def failed(error: Exception) -> None:
            status.clearMessage()
            self._session.jobs.failed.emit(error)

        status.showMessage(f"Saving {path.name}…")
        jobs.start(
            JobKind.SAVE, work, lambda _: status.showMessage(f"Saved {path}", 10_000), on_error=failed, subject=path
        )
