"""The Diagnostics tab: what the solver is doing, and then what it did."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QTabBar, QVBoxLayout, QWidget

from scorecard_app.methods.diagnostics import Diagnostics
from scorecard_app.methods.separating.diagnostics import MAX_MOMENTS
from scorecard_app.methods.separating.plane_diagnostics import PlaneDiagnostics
from scorecard_app.reports.diagnostics.figures import search_charts
from scorecard_app.reports.diagnostics.pages import FIGURES, DiagnosticPage, Findings, findings_of, search_figures
from scorecard_app.reports.document.charts import Chart
from scorecard_app.window.results.norms_page import NormsPage
from scorecard_app.window.widgets.basics import Page, clear_layout, named, plain_label, set_role, tooltip
from scorecard_app.window.widgets.chart_view import ChartView
from scorecard_app.window.widgets.table_view import TableView
from solvers.arrays import Integers
from solvers.control import Progress

if TYPE_CHECKING:
    from scorecard_app.evaluation.norms import NormComparison

NORMS_PAGE = "Compare norms"
_MEANINGS = (
    "What the method makes as small as it can: the cost of the best answer so far",
    "No answer can have a lower objective than this",
    "The most that a better answer could still save. At 0% the answer is proven best",
    "How many partial or trial answers the search has examined",
    "The solver’s own time",
)
_REDRAW_MILLISECONDS = 700
"""Drawing takes a core from the solver, so the live charts change less often than the live figures."""


class DiagnosticsTab(QWidget):
    """`row_chosen` gives a patient's position in the table, and `card_chosen` the Settings of one norm's card."""

    row_chosen = Signal(int)
    norms_requested = Signal()
    card_chosen = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.row_numbers: Integers | None = None
        """The row in the user's file of each position in the table. Set it before `show_diagnostics`."""
        self.verdict = plain_label()
        self.figures = [plain_label(role="lead", wrap=False) for _ in FIGURES]
        self.pages = named(QTabBar(expanding=False, drawBase=False), "Pages of the diagnostics")
        self.pages.currentChanged.connect(self._open)
        self.page: Page | None = None
        self._sections: dict[str, DiagnosticPage] = {}
        self._comparison: NormComparison | None = None
        self._trace: list[Progress] | None = None
        self._live: list[ChartView] = []
        self._last_read = ""
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MILLISECONDS)
        self._redraw.timeout.connect(self._draw_live)

        self._panel = QFrame()
        self._panel.setProperty("role", "panel")
        tiles = QHBoxLayout(self._panel)
        tiles.setContentsMargins(12, 5, 12, 5)
        for name, meaning, value in zip(FIGURES, _MEANINGS, self.figures, strict=True):
            value.setAccessibleDescription(f"{name}. {meaning}")
            for label in (plain_label(name, "muted", wrap=False), value):
                label.setToolTip(tooltip(meaning))
                tiles.addWidget(label, stretch=int(label is value))
        head = QVBoxLayout()
        head.setContentsMargins(16, 12, 16, 0)
        head.setSpacing(6)
        for part in (self.verdict, self._panel, self.pages):
            head.addWidget(part)
        self._body = QVBoxLayout()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(head)
        layout.addLayout(self._body, 1)
        self.show_message("Build a card to see what the solver did.")

    def show_message(self, text: str) -> None:
        """Show this text in place of everything else."""
        self._show(Findings(text, "info"))

    def start_live(self) -> None:
        """Forget the last build, and follow a new one through `show_progress`."""
        self._show(Findings("Building…", "info"))
        self._trace = []

    def show_progress(self, progress: Progress) -> None:
        """Take one report of the build that `start_live` began. Any other is ignored."""
        if self._trace is None:
            return
        self.verdict.setText(f"{progress.stage}…")
        if progress.objective is None:
            return
        self._set_figures(search_figures(progress))
        if len(self._trace) >= MAX_MOMENTS:
            # One report stays in each equal stretch of time, however unevenly they came.
            stretch = 2 * progress.seconds / MAX_MOMENTS or 1.0
            kept = {int(each.seconds / stretch): each for each in self._trace[1:]}
            self._trace[1:] = kept.values()
        self._trace.append(progress)
        if not self._redraw.isActive():
            self._redraw.start()

    def show_diagnostics(self, diagnostics: Diagnostics) -> None:
        """Show what `Fit.diagnostics` returned. Any earlier comparison of the norms is dropped."""
        self._show(findings_of(diagnostics, self.row_numbers), norms=isinstance(diagnostics, PlaneDiagnostics))

    def show_norms(self, comparison: "NormComparison") -> None:
        """Open the comparison that `norms_requested` asked for."""
        self._comparison = comparison
        titles = [self.pages.tabText(index) for index in range(self.pages.count())]
        self._set_pages(list(dict.fromkeys([*titles, NORMS_PAGE])), NORMS_PAGE)

    def _show(self, findings: Findings, *, norms: bool = False) -> None:
        self._redraw.stop()
        self._trace = self._comparison = None
        self._sections = {section.title: section for section in findings.sections}
        self.verdict.setText(findings.verdict)
        set_role(self.verdict, findings.tone)
        self._set_figures(findings.figures)
        self._set_pages([*self._sections, *[NORMS_PAGE] * norms], self._last_read)

    def _set_figures(self, values: tuple[str, ...]) -> None:
        self._panel.setVisible(bool(values))
        for label, value in zip(self.figures, values, strict=False):
            label.setText(value)

    def _set_pages(self, titles: list[str], wanted: str) -> None:
        self.pages.blockSignals(True)
        while self.pages.count():
            self.pages.removeTab(0)
        for title in titles:
            self.pages.addTab(title)
        self.pages.setCurrentIndex(titles.index(wanted) if wanted in titles else 0)
        self.pages.blockSignals(False)
        self.pages.setVisible(bool(titles))
        self._open()

    def _open(self) -> None:
        """Build the current page alone, so that no step holds up the window."""
        clear_layout(self._body)
        self._live = []
        title = self.pages.tabText(self.pages.currentIndex())
        if title == NORMS_PAGE:
            self.page = norms = NormsPage(self._comparison)
            norms.requested.connect(self.norms_requested)
            norms.card_chosen.connect(self.card_chosen)
        else:
            self.page = self._section_page(self._sections[title]) if title else Page()
            # After a rebuild the reader is still on the same page, where the new method has it.
            self._last_read = title or self._last_read
        self.page.setAccessibleName(title or "Diagnostics")
        self._body.addWidget(self.page)

    def _section_page(self, section: DiagnosticPage) -> Page:
        page = Page()
        height = 340 if len(section.rows) == 1 else 250 if len(section.rows[0]) < 3 else 205
        for parts in section.rows:
            views: list[QWidget] = []
            for part in parts:
                if isinstance(part, Chart):
                    views.append(ChartView(part, height=height))
                    continue
                views.append(table := TableView(part, clickable=bool(section.table_rows)))
                if section.table_rows:
                    table.row_clicked.connect(lambda index: self.row_chosen.emit(section.table_rows[index]))
            page.add(_side_by_side(views, len(section.rows[0]) if isinstance(parts[0], Chart) else len(parts)))
        return page

    def _draw_live(self) -> None:
        assert self.page is not None
        charts = search_charts(self._trace or ())
        if len(charts) != len(self._live):
            self.page.clear()
            self._live = [ChartView(chart, height=340) for chart in charts]
            self.page.add(_side_by_side(self._live, len(charts)))
        for view, chart in zip(self._live, charts, strict=True):
            view.show_chart(chart)


def _side_by_side(views: Sequence[QWidget], columns: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    for column in range(columns):
        grid.setColumnStretch(column, 1)
    for column, view in enumerate(views):
        grid.addWidget(view, 0, column)
    return grid
