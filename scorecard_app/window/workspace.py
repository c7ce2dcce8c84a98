"""An open study on screen: options on the left, results on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QHBoxLayout, QMainWindow, QWidget

from scorecard_app.window.card.card_actions import CardActions
from scorecard_app.window.results.results_panel import Results
from scorecard_app.window.setup.side_panel import SidePanel
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.state.preferences import Preferences
from scorecard_app.window.state.session import Session


class Workspace(QWidget):
    """Gives the menus' actions their meaning, and enables each when it can be done."""

    def __init__(
        self, session: Session, actions: dict[str, QAction], preferences: Preferences, window: QMainWindow
    ) -> None:
        super().__init__()
        self.session, self._actions = session, actions
        self.builder = Builder(session)
        self.side = SidePanel(self.builder)
        # A widget that gets its parent late is styled again, with everything in it.
        self.results = Results(self.builder, actions, self)
        self.card_actions = CardActions(self.builder, preferences, window)
        self.results.accuracy.hide_small_counts(bool(preferences.small_counts))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.side)
        layout.addWidget(self.results, 1)
        self.results.scorecard.view.groups_requested.connect(actions["groups"].trigger)
        self.side.questions_requested.connect(actions["tab 0"].trigger)
        self.side.options.plan_button.setEnabled(False)
        actions["plan"].enabledChanged.connect(self.side.options.plan_button.setEnabled)
        session.opened.connect(self._reset)
        for name, (step, _) in self._steps().items():
            actions[name].triggered.connect(lambda *_, step=step: step())
        self.builder.changed.connect(self._enable)

    def _steps(self) -> dict[str, tuple[Callable[[], object], bool]]:
        """Each action's step, and whether it can be done now."""
        session, side, card, tabs = self.session, self.side, self.card_actions, self.results.tabs
        study, build = session.study, session.study.build
        # A dialog that opened during a reading would hand its result to other patients, or to another study.
        settled = not session.jobs.is_running(JobKind.READ)
        has_card, has_cohort = settled and build is not None, session.ready
        is_current = (
            has_cohort and build is not None and study.shown in study.current() and not build.card.recalibrated_on
        )
        return {
            "build": (side.build, side.build_button.isEnabled()),
            "stop": (self.builder.stop, side.stop_button.isEnabled()),
            "predictors": (side.choose_predictors, settled and side.choose.isEnabled()),
            "plan": (side.choose_plan, has_cohort),
            "try_all": (self.builder.try_all, has_cohort),
            "enter": (card.enter, has_cohort),
            "validate": (card.validate, is_current),
            "build_on": (card.build_on, has_cohort and has_card),
            "edit": (card.edit, has_card),
            "groups": (partial(card.edit, groups=True), has_card),
            "figures": (card.figures, has_card and build is not None and build.validation is not None),
            "apply": (card.apply, has_card),
            "export": (card.export, has_card),
            "export_pocket": (partial(card.export, pocket=True), has_card),
            "print": (card.print, has_card),
            "print_pocket": (partial(card.print, pocket=True), has_card),
            "report": (card.report, has_card and build is not None and build.validation is not None),
            **{
                f"tab {index}": (partial(tabs.setCurrentIndex, index), tabs.isTabEnabled(index))
                for index in range(tabs.count())
            },
        }

    def _reset(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        QTimer.singleShot(0, self, self._focus)

    def _focus(self) -> None:
        (self.results.tabs.tabBar() if self.session.sheet is None else self.side.outcome.column).setFocus()

    def _enable(self) -> None:
        for name, (_, possible) in self._steps().items():
            self._actions[name].setEnabled(possible)
