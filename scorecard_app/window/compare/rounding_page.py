"""The page that shows what whole points cost: each card beside its continuous model."""

from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.level_path import LevelPoint, level_path
from scorecard_app.evaluation.plan import Plan
from scorecard_app.reports.accuracy.comparison import card_name
from scorecard_app.reports.accuracy.rounding import level_path_chart, paired_chart
from scorecard_app.study import DataVersion
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.basics import Page, button, plain_label, row
from scorecard_app.window.widgets.chart_view import ChartView
from solvers.control import Control


class RoundingPage(Page):
    """The curve is for the method in the side panel, and stays until the patients or the validation change."""

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self._builder, self._session = builder, builder.session
        self.pairs: ChartView | None = None
        self.curve: ChartView | None = None
        self._path: tuple[tuple[DataVersion, Plan], Settings, tuple[LevelPoint, ...]] | None = None
        self._shown: object = None

    def refresh(self) -> None:
        """Show the study as it now is."""
        study = self._session.study
        if self._path and self._path[0] != (study.data_version, study.plan):
            self._path = None
        validations = {
            card_name(study, index): validation
            for index in study.current(Origin.BUILT)
            if index in study.listed
            and (validation := study.builds[index].validation)
            and not (study.builds[index].card.recalibrated_on or study.builds[index].card.censored_left_out)
        }
        if (shown := (validations, self._path)) != self._shown:
            self._shown = shown
            self.clear()
            self.pairs = self.curve = None
            if validations:
                self.pairs = ChartView(paired_chart(validations), height=70 + 28 * max(len(validations), 2))
            self.add(self.pairs or plain_label("Press Build, or Try all methods, to see what points cost.", "info"))
            if self._path:
                self.curve = ChartView(level_path_chart(*self._path[1:]), height=210)
                self.add(self.curve)
            self.add_curve = button("", self._find_curve)
            self.add(row(self.add_curve, None))
        drawn = self._path is not None and self._path[1] == study.settings
        self.add_curve.setText(f"Add the curve against the number of weight levels: {study.settings.method_name}")
        self.add_curve.setVisible(not drawn)
        self.add_curve.setEnabled(
            self._session.ready and not self._session.jobs.is_running(JobKind.COMPARE, subject=self)
        )

    def _find_curve(self) -> None:
        (sheet, outcome), study, jobs = self._session.patients(), self._session.study, self._session.jobs

        def work(control: Control) -> tuple[LevelPoint, ...]:
            cohort = cohort_for(sheet, outcome, study.settings)
            return level_path(sheet.table, cohort, study.settings, study.plan, control=control, workers=jobs.workers)

        def keep(points: tuple[LevelPoint, ...]) -> None:
            self._path = (study.data_version, study.plan), study.settings, points

        jobs.start(JobKind.COMPARE, work, keep, subject=self)
