"""The right of the window: the five tabs, above a line that says when what they show is out of date."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.norms import NormComparison, compare_norms
from scorecard_app.sheets.decisions import Rows
from scorecard_app.study import DataVersion
from scorecard_app.window.card.scorecard_tab import ScorecardTab
from scorecard_app.window.compare.compare_tab import CompareTab
from scorecard_app.window.data.data_tab import DataTab
from scorecard_app.window.results.accuracy_tab import AccuracyTab
from scorecard_app.window.results.diagnostics_tab import DiagnosticsTab
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.basics import button, named, plain_label, row
from solvers.control import Control, Progress


class Results(QWidget):
    """A tab is brought up to date only while it is in front, and only if what it shows has changed."""

    def __init__(self, builder: Builder, actions: dict[str, QAction], parent: QWidget) -> None:
        super().__init__(parent)
        self._builder, self._session = builder, builder.session
        self.banner = plain_label(role="warning")
        self.rebuild = button("Build it again", lambda: builder.build(self._shown_settings()), "primary")
        self.data, self.scorecard = DataTab(), ScorecardTab(actions)
        self.accuracy, self.diagnostics, self.compare = AccuracyTab(), DiagnosticsTab(), CompareTab(builder)
        self.tabs = named(QTabWidget(self), "Results")
        self.tabs.tabBar().setAccessibleName("Results")
        self._shows = {
            self.data: ("Data", self._show_data),
            self.scorecard: ("Scorecard", self._show_card),
            self.accuracy: ("Accuracy", self._show_accuracy),
            self.diagnostics: ("Diagnostics", self._show_diagnostics),
            self.compare: ("Compare", self.compare.refresh),
        }
        for tab, (title, _) in self._shows.items():
            self.tabs.addTab(tab, title)
        self._showing: dict[QWidget, tuple[object, ...]] = {}
        self._norms: tuple[DataVersion, Settings, NormComparison] | None = None
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.tabs)
        # Below the tabs, so that nothing moves from under the pointer when it appears.
        layout.addLayout(line := row(self.banner, self.rebuild))
        line.setStretch(0, 1)
        self._connect()
        self.accuracy.action_wanted.connect(lambda name: actions[name].trigger())
        self.compare.entry_requested.connect(actions["enter"].trigger)

    def _connect(self) -> None:
        session, builder = self._session, self._builder
        builder.changed.connect(self.refresh)
        self.tabs.currentChanged.connect(self.refresh)
        session.opened.connect(self._reset)
        session.sheet_changed.connect(self._forget_data)
        session.jobs.progressed.connect(self._show_progress)
        builder.started.connect(self._start_live)
        builder.built.connect(self._reveal_card)
        self.data.reading_changed.connect(session.decide)
        self.data.code_book_chosen.connect(session.decide)
        self.data.use_changed.connect(self._use)
        self.data.patients_changed.connect(self._count_patients)
        self.scorecard.view.item_refused.connect(self._build_without)
        self.accuracy.rule_chosen.connect(lambda rule: session.set_study(session.study.with_rule(rule)))
        self.accuracy.prevalence_chosen.connect(self._correct_to)
        self.diagnostics.row_chosen.connect(self._find_row)
        self.diagnostics.norms_requested.connect(self._compare_norms)
        self.diagnostics.card_chosen.connect(builder.build)

    def refresh(self) -> None:
        """Bring the banner and the tab in front up to date."""
        session, build = self._session, self._session.study.build
        change = session.study.outdated(build) if build else ""
        remedy = "A new one is being built." if session.jobs.is_running(JobKind.BUILD) else "Press Build for a new one."
        sentences = [session.notice, f"Out of date. {change} since this card was made. {remedy}" if change else ""]
        biased = build is not None and build.card.censored_left_out
        if biased:
            needs = "" if session.sheet else " To build it again, choose File, then Locate the data."
            sentences.append(
                f"This card’s risks may be too high, as an earlier version left out censored patients.{needs}"
            )
        self.rebuild.setVisible(biased and session.ready and build is not None and build.settings is not None)
        if session.file_changed:
            sentences = [
                f"Out of date. {session.study.data_name} has been saved since it was read. "
                "To use the changes, choose File, then Read the data again (F5)."
            ]
        self.banner.setText(" ".join(filter(None, sentences)))
        self.banner.setVisible(bool(self.banner.text()))
        self.tabs.setTabEnabled(0, session.sheet is not None)
        self._shows[self.tabs.currentWidget()][1]()

    def _is_new(self, tab: QWidget, *content: object) -> bool:
        earlier = self._showing.get(tab, ())
        self._showing[tab] = content
        return len(earlier) != len(content) or any(a is not b and a != b for a, b in zip(earlier, content, strict=True))

    def _show_data(self) -> None:
        session, study = self._session, self._session.study
        # While the cohort is worked out, the ticks stay as they are and do not flicker.
        waiting = session.jobs.is_running(JobKind.COHORT) and self.data in self._showing
        choices = study.settings.for_guards()
        if (
            session.sheet is not None
            and not waiting
            and self._is_new(self.data, session.sheet, choices, session.cohort)
        ):
            self.data.show_sheet(session.sheet, study.data_version.reading, study.settings, session.cohort)

    def _show_card(self) -> None:
        study = self._session.study
        self.scorecard.show_build(study.build, self._builder.is_validating(study.shown))

    def _show_accuracy(self) -> None:
        study = self._session.study
        build, checking = study.build, self._builder.is_validating(study.shown)
        # While a card is checked by a new plan, the figures of the old one must not pass for the answer.
        superseded = build is not None and checking and build.plan != study.plan
        if build is not None and not superseded and (tests := build.tests):
            if self._is_new(self.accuracy, build.card, tests):
                self.accuracy.show_validation(build.card, tests[0], tests[1:])
            return
        if build is None:
            message = "Build a card to see how accurate it is."
        elif checking:
            message = "The card is being checked on patients that its build did not see…"
        elif reason := self._builder.problems.get(study.shown or 0):
            message = f"This card could not be validated. {reason}"
        elif build.card.validation or build.card.external:
            message = "A card file holds only the figures that are printed on the card. Its study holds the rest."
        else:
            message = "This card is not validated. Press Validate on the Scorecard tab."
        if self._is_new(self.accuracy, message):
            self.accuracy.show_message(message)

    def _show_diagnostics(self) -> None:
        session, study = self._session, self._session.study
        found = None if study.shown is None else self._builder.diagnostics.get(study.shown)
        # Diagnostics point to rows of the table, so they go when the patients change.
        current = study.shown in study.current()
        if session.jobs.is_running(JobKind.BUILD) or not self._is_new(
            self.diagnostics, study.shown, id(found), current
        ):
            return
        if not current or found is None or session.sheet is None:
            self.diagnostics.show_message("Press Build to see what the solver does with these patients and settings.")
            return
        self.diagnostics.row_numbers = session.sheet.row_numbers
        self.diagnostics.show_diagnostics(found)
        if self._norms is not None and self._norms[:2] == self._norms_question():
            self.diagnostics.show_norms(self._norms[2])

    def _reset(self) -> None:
        self._showing, self._norms = {}, None
        self.scorecard.forget()
        self.tabs.setTabEnabled(0, True)
        self.tabs.setCurrentWidget(self.scorecard if self._session.study.builds else self.data)

    def _forget_data(self) -> None:
        self._showing.pop(self.data, None)
        self.refresh()

    def _start_live(self) -> None:
        self._showing.pop(self.diagnostics, None)
        self.diagnostics.start_live()

    def _show_progress(self, kind: JobKind, progress: Progress) -> None:
        if kind is JobKind.BUILD:
            self.diagnostics.show_progress(progress)

    def _reveal_card(self) -> None:
        if self.tabs.currentWidget() not in (self.diagnostics, self.accuracy):
            self.tabs.setCurrentWidget(self.scorecard)

    def _use(self, column: str, used: bool) -> None:
        settings, ticked = self._session.study.settings, self.data.settings_with(column, used)
        choices = {name: column in getattr(ticked, name) for name in ("exclude", "include", "require")}
        self._session.change(settings=settings.with_choices(column, **choices))

    def _count_patients(self, choice: "tuple[str | None, Rows | None]") -> None:
        settings = self._session.study.settings
        settings = settings.with_choices(choice[0], include=False, require=False) if choice[0] else settings
        self._session.change(settings=replace(settings, patient=choice[0], rows=choice[1]))

    def _build_without(self, column: str) -> None:
        self._builder.build(self._shown_settings().without(column))

    def _correct_to(self, prevalence: float | None) -> None:
        self._builder.build(replace(self._shown_settings(), prevalence=prevalence))

    def _shown_settings(self) -> Settings:
        build = self._session.study.build
        if build is None or build.settings is None:
            raise InputError("This means building the card again, which cannot be done for an edited or entered one.")
        return build.settings

    def _find_row(self, position: int) -> None:
        self.tabs.setCurrentWidget(self.data)
        self.data.show_row(position)

    def _norms_question(self) -> tuple[DataVersion, Settings]:
        return self._session.study.data_version, replace(self._shown_settings(), norm="l2", engine="auto")

    def _compare_norms(self) -> None:
        (sheet, outcome), (data_version, settings) = self._session.patients(), self._norms_question()

        def work(control: Control) -> NormComparison:
            control.report("Comparing the norms")
            cohort = cohort_for(sheet, outcome, settings)
            return compare_norms(cohort, settings, control=control, workers=self._session.jobs.workers)

        self._session.jobs.start(JobKind.NORMS, work, partial(self._keep_norms, data_version, settings))

    def _keep_norms(self, data_version: DataVersion, settings: Settings, comparison: NormComparison) -> None:
        self._norms = data_version, settings, comparison
        self._showing.pop(self.diagnostics, None)
        self.refresh()
