"""Makes the study's cards in the background, and validates each in turn."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from scorecard_app.cards.build import cohort_for, with_population
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence, with_rule
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.results import Validation
from scorecard_app.evaluation.validation import validate
from scorecard_app.methods.registry import METHODS
from scorecard_app.study import Build, DataVersion
from scorecard_app.window.state.session import Session
from scorecard_app.window.state.tasks import build_and_diagnose
from solvers.control import Control

_PATIENCE = 20.0
"""Seconds that a stopped build may take to hand over its best card. It needs far less, except on a million rows."""


class Builder(QObject):
    """One card is built or validated at a time. What the user asks for goes before what is waiting."""

    started = Signal()
    """A build that the user is waiting for began."""
    built = Signal()
    """Its card is ready, and should be brought to the front."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.jobs = session, session.jobs
        self.diagnostics: dict[int, Any] = {}
        self.unchecked: dict[int, str] = {}
        """Why a card could not be validated."""
        self._to_build: list[Settings] = []
        self._to_check: list[int] = []
        self._stopped = self._reveal = False
        session.opened.connect(self._forget)
        self.jobs.changed.connect(self._next)

    def is_checking(self, index: int | None) -> bool:
        """Whether this card is being validated, or is waiting for that."""
        return index in self._to_check

    def build(self, settings: Settings, *, reveal: bool = True) -> None:
        """Build with these settings, and make that the card on screen. An earlier card is never replaced."""
        self.session.patients()
        self.session.change(settings=settings)
        self._stopped, self._reveal = False, reveal
        index = self.session.study.find(settings)
        if index is not None and index in self.diagnostics:
            self.jobs.cancel("build")
            self._present(index)
        else:
            self._start_build(settings, "build")
            self.jobs.cancel("check", "extra build")
            self.started.emit()

    def try_all(self) -> None:
        """Build and validate a card by every method, each with its own points."""
        self.session.patients()
        settings = self.session.study.settings
        methods = [name for name, method in METHODS.items() if "locked" in method.options or not settings.locked]
        self.build_later(
            settings if name == settings.method else replace(settings, method=name, levels=None, engine="auto")
            for name in methods
        )

    def build_later(self, several: Iterable[Settings]) -> None:
        """Add these cards to the study in the background, leaving the one on screen."""
        self._stopped = False
        for settings in (each.in_force() for each in several):
            if (index := self.session.study.find(settings)) is None:
                self._to_build.append(settings)
            elif self.session.study.builds[index].validation is None and index not in self._to_check:
                self._to_check.append(index)
        self._next()

    def check(self, index: int) -> None:
        """Validate this card next, by the study's plan."""
        if self.session.study.builds[index].card.recalibrated_on:
            return
        self._stopped = False
        self.unchecked.pop(index, None)
        self._to_check = [index, *(each for each in self._to_check if each != index)]
        self.jobs.cancel("check")
        self._next()
        self.session.study_changed.emit()

    def stop(self) -> None:
        """End all work. A build hands over its best card so far, which stays unvalidated until the user asks."""
        self._stopped = True
        self._to_build, self._to_check = [], []
        was_reading = "reading" in self.jobs.lanes
        self.jobs.cancel(*(lane for lane in self.jobs.lanes if lane not in ("build", "cohort")))
        self.jobs.stop()
        if was_reading and self.session.sheet is not None:
            # The Data tab goes back to showing the decisions that are in force.
            self.session.sheet_changed.emit()
        self.session.study_changed.emit()

    def show(self, index: int) -> None:
        """Put an earlier card on screen, with the settings that made it."""
        study = self.session.study
        build = study.builds[index]
        own = build.card.settings if build.card.origin == "built" and build.data_version == study.data_version else None
        self.session.change(shown=index, settings=own or study.settings)

    def add_card(self, card: Scorecard) -> None:
        """Keep an edited or entered card beside the others, and show it."""
        study = self.session.study
        built = [
            index
            for index, each in enumerate(study.builds)
            if each.card.origin == "built" and each.data_version == study.data_version
        ]
        self.add_build(Build(card=card, data_version=study.data_version))
        if card.origin == "entered" and built:
            self.check(study.shown if study.shown in built else built[-1])
        self.check(len(study.builds))

    def add_build(self, build: Build) -> None:
        """Keep a build beside the others, and show it."""
        study = self.session.study
        self.session.set_study(replace(study.with_build(build), shown=len(study.builds)))
        self.built.emit()

    def update(self, index: int, **fields: Any) -> None:
        """Change these fields of one build."""
        study = self.session.study
        self.session.set_study(study.with_build(replace(study.builds[index], **fields), index))

    def add_test(self, index: int, card: Scorecard, test: Validation) -> None:
        """Put an external test on a card, beside every earlier one. If `card` is recalibrated, it is kept as well."""
        build = self.session.study.builds[index]
        others = (each for each in build.externals if _tested_on(each) != _tested_on(test))
        build = replace(build, card=with_evidence(build.card, test), externals=(*others, test))
        self.session.set_study(self.session.study.with_build(build, index))
        if card.risks != build.card.risks:
            copy = replace(build, card=replace(card, validation=build.card.validation, external=build.card.external))
            if copy not in self.session.study.builds:
                self.add_build(copy)

    def set_rule(self, rule: Rule) -> None:
        """Change how the shown card's action threshold is chosen, and keep that rule for later builds."""
        study = self.session.study
        if study.build is None or study.build.validation is None:
            raise InputError("The threshold is chosen on the study's own patients. Validate the card on them first.")
        if study.build.card.recalibrated_on:
            raise InputError(
                "This card's risks come from other patients, so these figures cannot set its threshold. "
                "Choose the threshold on the original card, and then recalibrate that."
            )
        card, validation = with_rule(study.build.card, study.build.validation, rule)
        externals = []
        for external in study.build.externals:
            card, external = with_rule(card, external, rule)
            externals.append(external)
        build = replace(study.build, card=card, validation=validation, externals=tuple(externals))
        settings = replace(study.settings, rule=rule) if card.origin == "built" else study.settings
        self.session.set_study(replace(study.with_build(build, study.shown), settings=settings))

    def _forget(self) -> None:
        self.diagnostics, self.unchecked, self._to_build, self._to_check = {}, {}, [], []
        self.jobs.cancel("build", "extra build", "check")

    def _next(self) -> None:
        study = self.session.study
        if {"build", "extra build", "check", "reading"} & set(self.jobs.lanes) or self.session.sheet is None:
            return
        waiting = self._to_check
        self._to_check = [index for index in waiting if study.builds[index].data_version == study.data_version]
        if self._to_check:
            self._start_check(self._to_check[0])
        elif self._to_build and study.data_version.outcome is not None:
            self._start_build(self._to_build[0], "extra build")
        if waiting != self._to_check:
            self.session.study_changed.emit()

    def _start_build(self, settings: Settings, lane: str) -> None:
        sheet, outcome = self.session.patients()

        def work(control: Control) -> tuple[Scorecard, Any]:
            control.report(f"Building: {settings.method_name}")
            cohort = cohort_for(sheet, outcome, settings)
            patience = _PATIENCE if lane == "build" else 0.5
            card, diagnostics = self.jobs.workers.run(
                build_and_diagnose, cohort, settings, control=control, grace=patience
            )
            return with_population(card, sheet), diagnostics

        def failed(error: Exception) -> None:
            self._to_build = [each for each in self._to_build if each != settings]
            self.jobs.failed.emit(error)

        self.jobs.start(
            lane, work, partial(self._keep, self.session.study.data_version, lane == "build"), on_error=failed
        )

    def _keep(self, data_version: DataVersion, awaited: bool, result: tuple[Scorecard, Any]) -> None:
        card, diagnostics = result
        study = self.session.study
        self._to_build = [each for each in self._to_build if each != card.settings]
        index = study.find(card.settings) if card.settings and data_version == study.data_version else None
        if index is None or study.builds[index].card.items != card.items:
            if (earlier := study.build) and earlier.card.origin != "entered" and earlier.data_version == data_version:
                card = replace(
                    card, **{name: getattr(earlier.card, name) for name in ("title", "population", "time_span")}
                )
            index = len(study.builds)
            self.session.set_study(study.with_build(Build(card=card, data_version=data_version)))
        self.diagnostics[index] = diagnostics
        if awaited or study.shown is None:
            self._present(index, awaited)
        elif self.session.study.builds[index].validation is None:
            self._to_check.append(index)

    def _present(self, index: int, awaited: bool = True) -> None:
        self.session.change(shown=index)
        if self.session.study.builds[index].plan != self.session.study.plan and not self._stopped:
            self.check(index)
        self.session.study_changed.emit()
        if awaited and self._reveal:
            self.built.emit()

    def _start_check(self, index: int) -> None:
        sheet, outcome = self.session.patients()
        study = self.session.study
        card, plan = study.builds[index].card, study.plan
        settings = (
            card.settings if card.origin == "built" and card.settings else Settings(include=study.settings.include)
        )
        comparators = () if card.origin == "entered" else study.entered_scores()

        def work(control: Control) -> Validation:
            control.report("Checking")
            cohort = cohort_for(sheet, outcome, settings)
            return validate(
                sheet.table, cohort, card, plan, control=control, workers=self.jobs.workers, comparators=comparators
            )

        self.jobs.start(
            "check", work, partial(self._checked, index, plan, card.rule), on_error=partial(self._failed, index)
        )

    def _checked(self, index: int, plan: Plan, rule: Rule, validation: Validation) -> None:
        self._to_check.remove(index)
        card = self.session.study.builds[index].card
        if card.rule != rule:
            card, validation = with_rule(card, validation, card.rule)
        self.update(index, card=with_evidence(card, validation), validation=validation, plan=plan)
        self.session.study_changed.emit()

    def _failed(self, index: int, error: Exception) -> None:
        self._to_check.remove(index)
        self.unchecked[index] = str(error) if isinstance(error, InputError) else "It ended with an error."
        self.session.study_changed.emit()
        # Earlier figures come back on screen, where they could pass for those that were just asked for.
        if self.session.study.builds[index].validation is not None or not isinstance(error, InputError):
            self.jobs.failed.emit(error)


def _tested_on(test: Validation) -> tuple[str, int, int]:
    return test.source, test.cohort.n_rows, test.cohort.events
