"""The left of the window: the outcome, the options, Build and Stop."""

import contextlib
import dataclasses
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QVBoxLayout

from scorecard_app.bundled import example_named
from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.reports.diagnostics.pages import search_figures
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.window.data.dialog import by_label
from scorecard_app.window.setup.choices_dialog import ChoicesDialog
from scorecard_app.window.setup.held_out_form import HeldOutForm
from scorecard_app.window.setup.options_form import OptionsForm
from scorecard_app.window.setup.outcome_picker import OutcomePicker
from scorecard_app.window.setup.validation_dialog import ValidationDialog
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.basics import Page, add_parts, button, named, open_dialog, plain_label, row, tooltip
from scorecard_app.words import count, listing, percent, progress_words
from solvers.control import Progress

_WIDTH = 336
_TAKE_BACK = {"locked": "Unlock", "test_where": "Reset", "rule": "Reset", "risk_groups": "Reset", "prevalence": "Reset"}
"""Settings that are chosen elsewhere and shape every later build, each with the button that takes it back."""


class SidePanel(QFrame):
    """Whatever is changed here goes straight into the study."""

    questions_requested = Signal()

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self._builder, self._session = builder, builder.session
        self.setObjectName("side")
        self.setFixedWidth(round(_WIDTH * max(1, self.fontMetrics().height() / 17)))
        self.file = plain_label(role="heading", wrap=False)
        self.patients = plain_label(role="muted")
        self.outcome = OutcomePicker()
        self.problem = plain_label(role="error")
        self.predictors = plain_label()
        self.choose = button("Choose…", self.choose_predictors)
        self.choose.setAccessibleName("Choose the predictors")
        self.questions = button("", self.questions_requested.emit, "link")
        self.standing = {
            name: (plain_label(role="info"), button(text, partial(self._take_back, name), "link"))
            for name, text in _TAKE_BACK.items()
        }
        self.options = OptionsForm()
        self.build_button = button("Build", self.build, "primary")
        self.stop_button = button("Stop", builder.stop)
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.status = plain_label(role="muted", wrap=False)
        self.figures = plain_label(role="muted", wrap=False)
        self._settings = Settings()
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        page = Page(margin=12)
        page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        page.column.setSpacing(8)
        predictors, standing = row(self.predictors, self.choose), [row(*parts) for parts in self.standing.values()]
        for line in (predictors, *standing):
            line.setStretch(0, 1)
        page.add(
            self.file, self.patients, _rule(), plain_label("Outcome", "heading"), self.outcome, self.problem, _rule()
        )
        page.add(predictors, row(self.questions, None), _rule(), self.options, *standing)
        foot = QVBoxLayout()
        foot.setContentsMargins(12, 8, 12, 0)
        foot.setSpacing(4)
        buttons = row(self.build_button, self.stop_button)
        buttons.setStretch(0, 2)
        buttons.setStretch(1, 1)
        add_parts(foot, buttons, self.bar, self.status, self.figures)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(page, 1)
        layout.addLayout(foot)

    def _connect(self) -> None:
        session = self._session
        session.opened.connect(self._show_settings)
        session.sheet_changed.connect(self._show_sheet)
        self._builder.changed.connect(self._refresh)
        session.jobs.progressed.connect(self._show_progress)
        self.outcome.changed.connect(self._take_outcome)
        self.options.changed.connect(self._take_options)
        self.options.validation_requested.connect(self.choose_plan)

    def build(self) -> None:
        """Build with what the panel shows."""
        if self._session.sheet is not None and self.outcome.outcome is None:
            raise InputError(f"The outcome is not settled yet. {self.outcome.status.text()}")
        self._session.check_file()
        self._builder.build(self.options.applied_to(self._session.study.settings))

    def choose_predictors(self) -> None:
        """Open the choices about each predictor."""
        (sheet, outcome), settings = self._session.patients(), self._session.study.settings

        def ask(cohort: Cohort) -> None:
            dialog = ChoicesDialog(cohort, self._session.study.settings, self)
            open_dialog(dialog, lambda: self._session.change(settings=dialog.settings))

        everything = replace(settings.for_guards(), exclude=())
        self._session.jobs.start(JobKind.PREDICTORS, lambda _: cohort_for(sheet, outcome, everything), ask)

    def choose_plan(self) -> None:
        """Open the plan of validation, and check the card on screen by it."""
        session = self._session
        sheet, outcome = session.patients()
        # An identifier is no subgroup, and a condition on it would put a patient's details into the study file.
        hidden = {
            *outcome.columns,
            *filter(None, [session.cohort and session.cohort.patients and session.cohort.patients.column]),
        }
        others = {label: each for label, each in by_label(sheet.columns).items() if each.name not in hidden}
        numbers = {label: each.name for label, each in others.items() if each.kind == "number"}
        names = {label: each.name for label, each in others.items() if each.kind != "text"}
        held_out = HeldOutForm(sheet, names, session.study.settings.test_where)
        dialog = ValidationDialog(self, session.study.plan, names, numbers, held_out)

        def take() -> None:
            earlier = session.study.settings
            session.change(plan=dialog.decision(), settings=replace(earlier, test_where=held_out.condition()))
            study = session.study
            if study.settings != earlier and study.build and study.build.settings:
                self._builder.build(study.settings, reveal=False)
            elif study.shown is not None and study.builds[study.shown].plan != study.plan:
                self._builder.validate(study.shown)

        open_dialog(dialog, take)

    def _take_outcome(self) -> None:
        self._session.set_outcome(self.outcome.outcome)

    def _take_options(self) -> None:
        # The form shows the problem itself, and Build repeats it.
        with contextlib.suppress(InputError):
            self._settings = self.options.applied_to(self._session.study.settings)
            self._session.change(settings=self._settings)

    def _take_back(self, name: str) -> None:
        settings = self._session.study.settings
        names = (name, *["rule"] * (name == "risk_groups" and _among_groups(settings)))
        self._session.change(settings=replace(settings, **{each: getattr(Settings(), each) for each in names}))

    def _show_settings(self) -> None:
        self._settings = self._session.study.settings
        self.options.show_settings(self._settings)

    def _show_sheet(self) -> None:
        sheet, study = self._session.sheet, self._session.study
        name = "Example cohort" if example_named(study.data_name) else study.data_name
        self.file.setText(self.file.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, self.width() - 60))
        self.file.setToolTip(tooltip(study.data_path))
        self.outcome.setVisible(sheet is not None)
        if sheet is not None:
            self.outcome.show_sheet(sheet, study.data_version.outcome)
            self._take_outcome()
        self._show_cohort()

    def _refresh(self) -> None:
        self._show_study()
        self._show_jobs()
        # While the cohort is worked out, the counts stay as they are and do not flicker.
        if not self._session.jobs.is_running(JobKind.COHORT):
            self._show_cohort()

    def _show_cohort(self) -> None:
        session, cohort = self._session, self._session.cohort
        self.patients.setText(self._size())
        if cohort is not None:
            self.outcome.show_cohort(cohort)
        self.problem.setText(session.cohort_problem)
        self.problem.setVisible(bool(session.cohort_problem))
        used = f"{count(len(cohort.predictors), 'predictor')}, {len(cohort.left_out):,} left out" if cohort else ""
        self.predictors.setText(used or "Predictors")
        notes = (*(cohort.questions if cohort else ()), *(session.sheet.questions if session.sheet else ()))
        asked = {(note.column, note.text) for note in notes}
        self.questions.setText(f"See {count(len(asked), 'question')} about the data")
        self.questions.setVisible(bool(asked))

    def _size(self) -> str:
        """Rows are called patients only once the cohort has shown that no patient has several."""
        sheet, cohort = self._session.sheet, self._session.cohort
        if sheet is None:
            return "The data are not open."
        size = count(len(sheet), "row")
        if example_named(self._session.study.data_name):
            size = count(len(sheet), "invented patient")
        elif cohort and cohort.patients and cohort.patients.describe():
            size += f" of {count(cohort.patients.n_patients, 'patient')}"
        elif cohort:
            size = count(len(sheet), "patient")
        return f"{size} · {count(len(sheet.columns), 'column')}"

    def _show_study(self) -> None:
        settings = self._session.study.settings
        if settings != self._settings:
            self._show_settings()
        held_out = self._session.cohort and self._session.cohort.held_out
        kept = f"{len(held_out.cohort):,} {held_out.description}" if held_out else settings.test_where
        sentences = {
            "locked": f"Locked: {listing(item.name for item in settings.locked)}",
            "test_where": f"Kept for a test: {kept}",
            "rule": f"Every build acts at {settings.threshold_rule.describe()}",
            "risk_groups": f"Risk groups start at {listing(each.describe() for each in settings.risk_groups)}",
            "prevalence": f"Risks are corrected to a true event rate of {percent(settings.prevalence or 0, 1)}",
        }
        for name, (label, undo) in self.standing.items():
            label.setText(sentences[name])
            undo.setAccessibleDescription(sentences[name])
            for part in (label, undo):
                part.setVisible(bool(getattr(settings, name)) and not (name == "rule" and _among_groups(settings)))

    def _show_jobs(self) -> None:
        running = set(self._session.jobs.running) - {JobKind.COHORT, JobKind.PREDICTORS}
        self.build_button.setEnabled(self._session.sheet is not None and JobKind.READ not in running)
        self.choose.setEnabled(self.build_button.isEnabled() and self._session.study.data_version.outcome is not None)
        self.stop_button.setEnabled(bool(running))
        if not running and self.status.text():
            self.status.setText("")
            # Resetting the bar paints at once whatever else is waiting to be painted, so it gets a turn of its own.
            QTimer.singleShot(0, self, self._empty_bar)
        if JobKind.BUILD not in running:
            self.figures.setText("")

    def _empty_bar(self) -> None:
        if not self.status.text():
            self.bar.setRange(0, 1)
            self.bar.reset()

    def _show_progress(self, kind: JobKind, progress: Progress) -> None:
        running = self._session.jobs.running
        if kind is (JobKind.BUILD if JobKind.BUILD in running else running[-1]):
            self.bar.setRange(0, progress.total)
            self.bar.setValue(progress.done)
            words = progress_words(dataclasses.replace(progress, bound=None))
            self.status.setText(self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, self.bar.width()))
            if kind is JobKind.BUILD and progress.objective is not None:
                objective, bound, gap, *_ = search_figures(progress, digits=4)
                self.figures.setText(f"Objective {objective} · bound {bound} · gap {gap}")


def _among_groups(settings: Settings) -> bool:
    """Whether the action threshold is only the start of a risk group, and so is shown and reset with them."""
    return settings.rule in settings.risk_groups


def _rule() -> QFrame:
    line = QFrame()
    line.setProperty("role", "rule")
    return line
