"""The page that asks how many items a card needs, and which others would do."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QVBoxLayout

from scorecard_app.cards.alternatives import Alternative, alternatives
from scorecard_app.cards.build import cohort_for
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.results import SizePath
from scorecard_app.evaluation.size_path import size_path
from scorecard_app.reports.accuracy.figures import size_path_chart
from scorecard_app.reports.document.table import Table
from scorecard_app.study import DataVersion
from scorecard_app.window.state.builder import Builder
from scorecard_app.window.state.jobs import JobKind
from scorecard_app.window.widgets.basics import Page, button, clear_layout, plain_label, row
from scorecard_app.window.widgets.chart_view import ChartView
from scorecard_app.window.widgets.table_view import TableView
from scorecard_app.words import listing
from solvers.control import Control


class ItemsPage(Page):
    """An answer is dropped as soon as the patients that it was worked out on change."""

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self._builder, self._session = builder, builder.session
        self.how_many = button("How many items?", self._find_curve)
        self.others = button("Other items", self._find_alternatives)
        self._aid = QVBoxLayout()
        self._aid_version: DataVersion | None = None
        self.curve: ChartView | None = None
        for choice, text in (
            (self.how_many, "Plots the validated AUC against the number of items."),
            (self.others, "Finds up to five nearly-as-good cards, for when a test is costly or slow."),
        ):
            choice.setMinimumWidth(self.how_many.sizeHint().width() + 12)
            self.add(line := row(choice, plain_label(text, "muted")))
            line.setStretch(1, 1)
        self.add(self._aid)

    def refresh(self) -> None:
        """Show the study as it now is."""
        for each in (self.how_many, self.others):
            each.setEnabled(self._session.ready)
        if self._aid_version != self._session.study.data_version:
            self._clear_aid()

    def _clear_aid(self) -> None:
        clear_layout(self._aid)
        self.curve, self._aid_version = None, self._session.study.data_version

    def _find_curve(self) -> None:
        (sheet, outcome), study = self._session.patients(), self._session.study

        def work(control: Control) -> SizePath:
            control.report("Trying each number of items")
            cohort, workers = cohort_for(sheet, outcome, study.settings), self._session.jobs.workers
            return size_path(sheet.table, cohort, study.settings, study.plan, control=control, workers=workers)

        self._session.jobs.start(
            JobKind.COMPARE, work, partial(self._show_curve, study.data_version, study.settings), subject=self
        )

    def _show_curve(self, data_version: DataVersion, settings: Settings, curve: SizePath) -> None:
        if data_version != self._session.study.data_version:
            return
        self._clear_aid()

        def pick(items: float) -> None:
            self._builder.build(replace(settings, max_items=curve.nearest(items).max_items), reveal=False)

        name, size, *others = settings.describe()
        chosen = (name, size.partition(", ")[2], *others)
        self.curve = ChartView(size_path_chart(curve), height=320)
        self.curve.clicked.connect(pick)
        self._aid.addWidget(self.curve)
        self._aid.addWidget(plain_label(f"Click a point to build that card. {'; '.join(chosen)}.", "muted"))

    def _find_alternatives(self) -> None:
        (sheet, outcome), study = self._session.patients(), self._session.study
        build = study.build
        if build is None or build.settings is None or study.shown not in study.current():
            raise InputError("Build a card first. The other cards are then sought beside it.")
        card, settings = build.card, build.settings

        def work(control: Control) -> tuple[Alternative, ...]:
            control.report("Looking for cards with other items")
            cohort = cohort_for(sheet, outcome, settings)
            return tuple(self._session.jobs.workers.run(alternatives, cohort, settings, card, control=control))

        self._session.jobs.start(
            JobKind.COMPARE,
            work,
            partial(self._show_alternatives, study.data_version, (study.shown or 0) + 1),
            subject=self,
        )

    def _show_alternatives(self, data_version: DataVersion, number: int, found: tuple[Alternative, ...]) -> None:
        if data_version != self._session.study.data_version:
            return
        self._clear_aid()
        if not found:
            self._aid.addWidget(plain_label(f"No card with other items comes close to card {number}.", "info"))
            return
        table = Table(
            f"Nearly as good as card {number}",
            ("Without", "With instead"),
            tuple((listing(each.dropped), listing(each.added) or "nothing") for each in found),
            "Each is added to the study's cards, and validated. Click one to show it.",
            labels=2,
        )
        view = TableView(table, clickable=True)
        view.row_clicked.connect(lambda index: self._builder.build(found[index].settings, reveal=False))
        self._aid.addWidget(view)
        self._builder.build_later(each.settings for each in found)
