"""The open study and its data. The panels show this, and change it only through its methods."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from scorecard_app.bundled import example_named
from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.scorecard import load_card
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.study import Build, DataVersion, Study, load_study
from scorecard_app.window.state.jobs import JobKind, Jobs
from scorecard_app.window.state.tasks import read_file
from solvers.control import Control

if TYPE_CHECKING:
    from scorecard_app.sheets.reading import Sheet


class Session(QObject):
    """A step that fails leaves everything as it was."""

    opening = Signal()
    opened = Signal()
    """Another study took the place of the open one."""
    sheet_changed = Signal()
    changed = Signal()
    """Anything changed: the study, its data, the cohort or a notice."""

    def __init__(self, jobs: Jobs, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.study = Study(data_path="", data_version=DataVersion(), builds=())
        self.path: Path | None = None
        self.sheet: Sheet | None = None
        self.cohort: Cohort | None = None
        self.cohort_problem = ""
        self.notice = ""
        """What the user should know about a saved study's data file."""
        self.file_changed = False
        """Whether the data file has been written to since it was read."""
        self._stamp: tuple[int, int] | None = None
        self._cells = b""
        self._saved: Study | None = self.study
        self._study_stamp: tuple[int, int] | None = None

    @property
    def unsaved(self) -> bool:
        """Whether closing now would lose a card or a decision about the data."""
        chosen = self.study.settings != self.study.settings.for_columns({})
        started = (
            chosen or bool(self.study.builds) or self.study.data_version.reading != Reading() or self.path is not None
        )
        return started and self.study != self._saved

    @property
    def saved_elsewhere(self) -> bool:
        """Whether the study's file has been written to since this window last opened or saved it."""
        return self.path is not None and _stamp(self.path) not in (None, self._study_stamp)

    @property
    def ready(self) -> bool:
        """Whether there are patients to work on, who are not about to be replaced."""
        return self.cohort is not None and not self.jobs.is_running(JobKind.READ)

    @property
    def folder(self) -> Path:
        """Where to suggest opening and saving files."""
        known = self.path or (Path(self.study.data_path) if self.sheet is not None else None)
        return Path.home() if known is None or example_named(known.name) else known.absolute().parent

    def open_data(self, path: Path) -> None:
        """Start a new study on this spreadsheet, once it has been read."""

        def begin(sheet: "Sheet") -> None:
            outcome = Outcome(**example.outcome) if (example := example_named(path.name)) else None
            study = Study(
                data_path=str(path.absolute()),
                data_version=DataVersion(checksum=sheet.checksum, reading=sheet.reading, outcome=outcome),
                builds=(),
            )
            self._begin(study, None, sheet)

        self._read(path, Reading(), begin)

    def open_study(self, path: Path) -> None:
        """Show a saved study as soon as it is loaded, and then read its data if they can be found."""
        self.jobs.start(JobKind.READ, lambda _: load_study(path), partial(self._show_study, path, _stamp(path)))

    def recover(self, path: Path) -> None:
        """Show the copy of unsaved work. It is loaded at once, as its file is then taken over."""
        self._show_study(path, None, load_study(path), recovered=True)

    def _show_study(self, path: Path, stamp: tuple[int, int] | None, study: Study, *, recovered: bool = False) -> None:
        self._study_stamp = stamp
        self._begin(study, None if recovered else path, None, saved=not recovered)
        if (data := study.find_data(path.parent)) is not None:
            self.use_data(data)
        else:
            self._notify(f"The data file is no longer at {study.data_path}.")

    def open_card(self, path: Path) -> None:
        """Show a card file, as a study of one card without data."""
        card = load_card(path)
        data_version = DataVersion(outcome=card.outcome)
        study = Study(
            data_path=str(path.absolute()),
            data_version=data_version,
            builds=(Build(card=card, data_version=data_version),),
            shown=0,
        )
        self._begin(replace(study, settings=card.settings or study.settings), None, None)
        self._notify("A card file holds no data.")

    def use_data(self, path: Path) -> None:
        """Read this study's data again, perhaps from another place."""
        self._read(path, self.study.data_version.reading, self._use_sheet, self._unread)

    def decide(self, reading: Reading, dictionary: Path | None = None) -> None:
        """Read the cells that are loaded with other decisions, or with a code book."""
        if self.sheet is not None:
            self._read(self.sheet.path, reading, self._use_sheet, self._unread, self._cells, dictionary)

    def cancel_reading(self) -> None:
        """Give up reading. The Data tab goes back to showing the decisions that are in force."""
        if self.jobs.is_running(JobKind.READ):
            self.jobs.cancel(JobKind.READ)
            if self.sheet is not None:
                self.sheet_changed.emit()

    def check_file(self) -> None:
        """Notice if the data file has been saved again, as when the user comes back from correcting it in Excel."""
        if self.sheet is not None and _stamp(self.sheet.path) not in (None, self._stamp):
            self.file_changed = True
            self.changed.emit()

    def save(self, path: Path) -> None:
        """Write the study to its own file, or to one that the user chose."""
        self.study.save(path, overwrite=True)
        self.path, self._saved, self._study_stamp = path, self.study, _stamp(path)
        self.changed.emit()

    def set_study(self, study: Study) -> None:
        """Take a changed study, and work out the cohort again if the change bears on it."""
        study = replace(study, settings=reduce(Settings.without, study.plan.reserved, study.settings))
        earlier, self.study = self.study, study
        if study != earlier:
            if len(study.builds) > len(earlier.builds) and self.sheet is not None:
                self.notice = ""
            if _cohort_inputs(study) != _cohort_inputs(earlier):
                self._prepare()
            self.changed.emit()

    def change(self, **fields: Any) -> None:
        """Change these fields of the study."""
        self.set_study(replace(self.study, **fields))

    def set_outcome(self, outcome: Outcome | None) -> None:
        """Take the outcome. A column that now defines it can no longer be a predictor."""
        if self.sheet is not None:
            self.set_study(self.study.with_outcome(outcome, self.sheet.names))

    def patients(self) -> "tuple[Sheet, Outcome]":
        """The data and the outcome, or InputError with what is still needed."""
        if self.sheet is None:
            raise InputError("This needs the study's data. Choose File, then Locate the data.")
        if self.study.data_version.outcome is None:
            raise InputError("Choose the outcome, and which of its values is the event.")
        if blocking := [note for note in self.sheet.findings if note.blocks and note.column is None]:
            raise InputError(f"{blocking[0]} Answer this on the Data tab first.")
        return self.sheet, self.study.data_version.outcome

    def _read(
        self,
        path: Path,
        reading: Reading,
        on_sheet: "Callable[[Sheet], None]",
        on_error: Callable[[Exception], None] | None = None,
        kept: bytes = b"",
        dictionary: Path | None = None,
    ) -> None:
        def work(control: Control) -> "tuple[tuple[int, int] | None, tuple[Sheet, bytes]]":
            control.report(f"Reading {path.name}")
            return _stamp(path), self.jobs.workers.run(read_file, path, reading, kept, dictionary, control=control)

        def take(result: "tuple[tuple[int, int] | None, tuple[Sheet, bytes]]") -> None:
            stamp, (sheet, loaded) = result
            if loaded:
                self._stamp, self.file_changed, self._cells = stamp, False, loaded
            on_sheet(sheet)

        self.jobs.start(JobKind.READ, work, take, on_error=on_error)

    def _begin(self, study: Study, path: Path | None, sheet: "Sheet | None", *, saved: bool = True) -> None:
        self.jobs.cancel(*JobKind)
        self.study, self.path, self.sheet, self._saved = study, path, sheet, study if saved else None
        self.cohort, self.cohort_problem, self.notice, self.file_changed = None, "", "", False
        self.opening.emit()
        self.opened.emit()
        self._prepare()
        self.sheet_changed.emit()
        self.changed.emit()

    def _use_sheet(self, sheet: "Sheet") -> None:
        study, earlier, self.sheet = self.study, self.sheet, sheet
        place = str(sheet.path.absolute())
        if sheet.checksum != study.data_version.checksum:
            self.notice = f"{sheet.path.name} has changed since it was last read, so any earlier card is out of date."
        elif place != study.data_path:
            self.notice = f"The data file has moved to {place}. Its content is unchanged."
        elif earlier is None:
            self.notice = ""
        names = {name: name for name in sheet.names}
        if earlier is not None:
            by_header = {column.header: column.name for column in sheet.columns}
            names = {each.name: by_header[each.header] for each in earlier.columns if each.header in by_header}
        data_version = replace(study.data_version, checksum=sheet.checksum, reading=sheet.reading)
        self.study = replace(study, data_path=place, data_version=data_version).for_columns(names)
        self._prepare()
        self.sheet_changed.emit()
        self.changed.emit()

    def _unread(self, error: Exception) -> None:
        if self.sheet is None and isinstance(error, InputError):
            self._notify(str(error))
        else:
            self.sheet_changed.emit()
            self.jobs.failed.emit(error)

    def _notify(self, cause: str) -> None:
        self.notice = f"{cause} The cards can still be read, printed and applied."
        self.changed.emit()

    def _prepare(self) -> None:
        self.jobs.cancel(JobKind.COHORT)
        self.cohort, self.cohort_problem = None, ""
        sheet, outcome, settings = self.sheet, self.study.data_version.outcome, self.study.settings.for_guards()
        if sheet is None or outcome is None:
            return
        prepare = partial(cohort_for, sheet, outcome, settings)
        self.jobs.start(JobKind.COHORT, lambda _: prepare(), self._prepared, on_error=self._unprepared)

    def _prepared(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self.changed.emit()

    def _unprepared(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self.cohort_problem = str(error)
        self.changed.emit()


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


def _cohort_inputs(study: Study) -> tuple[object, ...]:
    return study.data_version, study.settings.for_guards()
