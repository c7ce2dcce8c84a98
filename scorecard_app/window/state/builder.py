"""Makes the study's cards in the background, and validates each in turn."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from scorecard_app.cards.build import cohort_for, with_population
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate
from scorecard_app.methods.diagnostics import Diagnostics
from scorecard_app.methods.registry import METHODS
from scorecard_app.study import Build, DataVersion
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.state.session import Session
from scorecard_app.window.state.tasks import build_and_diagnose
from solvers.control import Control

_STOP_SECONDS = 20.0
"""How long a stopped build may take to hand over its best card. It needs far less, except on a million rows."""
_KINDS = (JobKind.BUILD, JobKind.QUEUED_BUILD, JobKind.VALIDATE)


class Builder(QObject):
    """One card is built or validated at a time. What the user asks for goes before what is waiting."""

    changed = Signal()
    """The session, the jobs or the queue changed. The panels redraw on this alone."""
    started = Signal()
    """A build that the user is waiting for began."""
    built = Signal()
    """Its card is ready, and should be brought to the front."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.jobs = session, session.jobs
        self.diagnostics: dict[int, Diagnostics] = {}
        self.problems: dict[int, str] = {}
        """Why a card could not be validated."""
        self._to_build: list[Settings] = []
        self._to_validate: list[int] = []
        self._stopped = self._reveal = False
        session.opened.connect(self._forget)
        session.changed.connect(self.changed)
        self.jobs.changed.connect(self._next)

    def is_validating(self, index: int | None) -> bool:
        """Whether this card is being validated, or is waiting for that."""
        return index in self._to_validate

    def build(self, settings: Settings, *, reveal: bool = True) -> None:
        """Build with these settings, and make that the card on screen. An earlier card is never replaced."""
        self.session.patients()
        self.session.change(settings=settings)
        self._stopped, self._reveal = False, reveal
        index = self.session.study.find(settings)
        if index is not None and index in self.diagnostics:
            self.jobs.cancel(JobKind.BUILD)
            self._present(index)
        else:
            self._start_build(settings, JobKind.BUILD)
            self.jobs.cancel(JobKind.VALIDATE, JobKind.QUEUED_BUILD)
            self.started.emit()

    def try_all(self) -> None:
        """Build and validate a card by every method, each with its own points."""
        self.session.patients()
        settings = self.session.study.settings
        methods = [name for name, method in METHODS.items() if "locked" in method.options or not settings.locked]
        self.build_later(
            settings if name == settings.method else replace(settings, method=name, levels=None) for name in methods
        )

    def build_later(self, several: Iterable[Settings]) -> None:
        """Add these cards to the study in the background, leaving the one on screen."""
        self._stopped = False
        for settings in (each.in_force() for each in several):
            if (index := self.session.study.find(settings)) is None:
                self._to_build.append(settings)
            elif self.session.study.builds[index].validation is None and index not in self._to_validate:
                self._to_validate.append(index)
        self._next()

    def validate(self, index: int) -> None:
        """Validate this card next, by the study's plan."""
        if self.session.study.builds[index].card.recalibrated_on:
            return
        self._stopped = False
        self.problems.pop(index, None)
        self._to_validate = [index, *(each for each in self._to_validate if each != index)]
        self.jobs.cancel(JobKind.VALIDATE)
        self._next()

    def stop(self) -> None:
        """End all work. A build hands over its best card so far, which stays unvalidated until the user asks."""
        self._stopped = True
        self._to_build, self._to_validate = [], []
        self.session.cancel_reading()
        self.jobs.cancel(*set(JobKind) - {JobKind.BUILD, JobKind.COHORT})
        self.jobs.stop()
        self.changed.emit()

    def add_card(self, card: Scorecard) -> None:
        """Keep an edited or entered card beside the others, and show it."""
        study = self.session.study
        added = study.with_build(Build(card=card, data_version=study.data_version))
        self.session.set_study(added.showing(len(study.builds)))
        self.built.emit()
        if card.origin.independent and (built := study.current(Origin.BUILT)):
            self.validate(study.shown if study.shown in built else built[-1])
        self.validate(len(study.builds))

    def add_test(self, index: int, card: Scorecard, test: Validation) -> None:
        """Keep an external test, and show the card if it was recalibrated."""
        earlier = self.session.study
        self.session.set_study(earlier.with_test(index, card, test))
        if self.session.study.shown != earlier.shown:
            self.built.emit()

    def _forget(self) -> None:
        self.diagnostics, self.problems, self._to_build, self._to_validate = {}, {}, [], []
        self.jobs.cancel(*_KINDS)

    def _next(self) -> None:
        study = self.session.study
        if not self.jobs.is_running(*_KINDS, JobKind.READ) and self.session.sheet is not None:
            self._to_validate = [index for index in self._to_validate if index in study.current()]
            if self._to_validate:
                self._start_validation(self._to_validate[0])
            elif self._to_build and study.data_version.outcome is not None:
                self._start_build(self._to_build[0], JobKind.QUEUED_BUILD)
        self.changed.emit()

    def _start_build(self, settings: Settings, kind: JobKind) -> None:
        (sheet, outcome), awaited = self.session.patients(), kind is JobKind.BUILD

        def work(control: Control) -> tuple[Scorecard, Diagnostics]:
            control.report(f"Building: {settings.method_name}")
            cohort = cohort_for(sheet, outcome, settings)
            card, diagnostics = self.jobs.workers.run(
                build_and_diagnose, cohort, settings, control=control, grace=_STOP_SECONDS if awaited else 0.5
            )
            return with_population(card, sheet), diagnostics

        def failed(error: Exception) -> None:
            self._to_build = [each for each in self._to_build if each != settings]
            self.jobs.failed.emit(error)

        self.jobs.start(kind, work, partial(self._keep, self.session.study.data_version, awaited), on_error=failed)

    def _keep(self, data_version: DataVersion, awaited: bool, result: tuple[Scorecard, Diagnostics]) -> None:
        card, diagnostics = result
        self._to_build = [each for each in self._to_build if each != card.settings]
        study, index = self.session.study.with_card(card, data_version)
        self.diagnostics[index] = diagnostics
        self.session.set_study(study)
        if awaited or study.shown is None:
            self._present(index, awaited)
        elif study.builds[index].validation is None:
            self._to_validate.append(index)

    def _present(self, index: int, awaited: bool = True) -> None:
        self.session.set_study(replace(self.session.study.with_fields(index, hidden=False), shown=index))
        if self.session.study.builds[index].plan != self.session.study.plan and not self._stopped:
            self.validate(index)
        if awaited and self._reveal:
            self.built.emit()

    def _start_validation(self, index: int) -> None:
        (sheet, outcome), study = self.session.patients(), self.session.study
        card, plan = study.builds[index].card, study.plan
        build = study.builds[index]
        settings = build.settings or replace(study.patients_of(build).for_guards(), exclude=())
        others = [] if card.origin.independent else study.current(Origin.ENTERED)
        comparators = tuple(study.builds[each].card for each in others)

        def work(control: Control) -> Validation:
            control.report("Checking")
            cohort = cohort_for(sheet, outcome, settings)
            return validate(
                sheet.table, cohort, card, plan, control=control, workers=self.jobs.workers, comparators=comparators
            )

        def keep(validation: Validation) -> None:
            self._to_validate.remove(index)
            self.session.set_study(self.session.study.with_validation(index, plan, validation, card.rule))

        self.jobs.start(JobKind.VALIDATE, work, keep, on_error=partial(self._failed, index))

    def _failed(self, index: int, error: Exception) -> None:
        self._to_validate.remove(index)
        self.problems[index] = str(error) if isinstance(error, InputError) else "It ended with an error."
        # Earlier figures come back on screen, where they could pass for those that were just asked for.
        if self.session.study.builds[index].validation is not None or not isinstance(error, InputError):
            self.jobs.failed.emit(error)
