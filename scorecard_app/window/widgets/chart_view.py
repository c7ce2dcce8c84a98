"""Charts on screen. They are drawn in a process of their own, so that Matplotlib never holds up the window."""

from functools import cache, partial

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from scorecard_app.errors import InputError
from scorecard_app.files import save_file
from scorecard_app.reports.document.charts import Chart, Picture, render
from scorecard_app.window.state.jobs import JobKind, Jobs
from scorecard_app.window.widgets.basics import ask_save_path, button, lay_out_titled, plain_label, show_problem
from scorecard_app.workers import Workers
from solvers.control import Control

_SCREEN_DPI = 104
_LEGEND_WIDTH = 400
"""The width in pixels that the longest legend needs."""


@cache
def drawing_jobs() -> Jobs:
    """The jobs of the drawing process."""
    jobs = Jobs(Workers(1, preload=("matplotlib.figure", "matplotlib.backends.backend_agg")))
    jobs.failed.connect(_raise)
    return jobs


def end_drawing() -> None:
    """End the drawing process. The next chart starts another."""
    drawing_jobs().close()
    drawing_jobs.cache_clear()


def _raise(error: Exception) -> None:
    raise error


def _draw(
    chart: Chart, inches: tuple[float, float], dpi: float, file_type: str, dark: bool, control: Control
) -> Picture:
    # A drawing that is no longer wanted still finishes, since that is quicker than starting a new process.
    return drawing_jobs().workers.run(render, chart, inches, dpi, file_type, dark, control=control, grace=20)


class ChartView(QWidget):
    """A chart under its title, with its caption and a Save button. `clicked` gives the x value under the pointer."""

    clicked = Signal(float)

    def __init__(self, chart: Chart, parent: QWidget | None = None, *, height: int = 280) -> None:
        super().__init__(parent)
        self._title = plain_label(role="heading")
        self._caption = plain_label(role="muted")
        self._save = button("Save…", self.save, "link")
        self.canvas = _Canvas(chart, height)
        self.canvas.clicked.connect(self.clicked)
        lay_out_titled(self, self._title, self._save, self.canvas, self._caption)
        self.show_chart(chart)

    def show_chart(self, chart: Chart) -> None:
        """Replace the chart. The earlier picture stays until the new one is ready, so live charts do not flicker."""
        self.chart = self.canvas.chart = chart
        self._title.setText(chart.title)
        self._caption.setText(chart.caption)
        self._caption.setVisible(bool(chart.caption))
        self._save.setAccessibleName(f"Save the figure {chart.title}")
        self.canvas.setAccessibleName(chart.title)
        self.canvas.setAccessibleDescription(chart.caption)
        self.canvas.redraw()

    def save(self) -> None:
        """Ask for a file, and save the chart there at print quality."""
        chart, window = self.chart, self.window()
        kinds = {".png": "PNG picture", ".pdf": "PDF drawing", ".svg": "SVG drawing"}
        path = ask_save_path(
            self, "Save the figure", "figure", kinds | ({".csv": "Its numbers"} if chart.numbers else {})
        )
        if path is None:
            return

        def work(control: Control) -> bytes:
            kind = path.suffix[1:].lower()
            return chart.csv() if kind == "csv" else _draw(chart, chart.inches, 300, kind, False, control).content

        def write(content: bytes) -> None:
            try:
                save_file(path, content, overwrite=True)
            except InputError as error:
                show_problem(window, str(error))

        drawing_jobs().start(JobKind.SAVE, work, write, subject=path)


def chart_grid(charts: list[Chart] | tuple[Chart, ...], *, columns: int = 2, height: int = 280) -> QGridLayout:
    """Charts side by side, in columns of equal width."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    grid.setVerticalSpacing(14)
    for index, chart in enumerate(charts):
        grid.addWidget(ChartView(chart, height=height), index // columns, index % columns)
    for column in range(columns):
        grid.setColumnStretch(column, 1)
    return grid


class _Canvas(QWidget):
    clicked = Signal(float)

    def __init__(self, chart: Chart, height: int) -> None:
        super().__init__()
        self.chart = chart
        self.picture: Picture | None = None
        self._pixmap = QPixmap()
        self._asked: tuple[Chart, QSize, bool] | None = None
        subject = id(self)
        self.setFixedHeight(height)
        self.setMinimumWidth(160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._debounce = QTimer(self, singleShot=True, interval=40)
        self._debounce.timeout.connect(self._request)
        self.destroyed.connect(lambda: drawing_jobs().cancel(JobKind.DRAW, subject=subject))

    def redraw(self) -> None:
        if not self._debounce.isActive():
            self._debounce.start()

    def _request(self) -> None:
        dark = self.palette().window().color().lightness() < 128
        wanted = (self.chart, self.size(), dark)
        if not self.isVisible() or wanted == self._asked or drawing_jobs().is_running(JobKind.DRAW, subject=id(self)):
            return
        self._asked = wanted
        # In a narrow window the whole chart shrinks, since its legend would otherwise be cut off.
        dpi = _SCREEN_DPI * min(1, self.width() / min(1.55 * self.height(), _LEGEND_WIDTH))
        inches = (self.width() / dpi, self.height() / dpi)
        work = partial(_draw, self.chart, inches, dpi * self.devicePixelRatioF(), "png", dark)
        drawing_jobs().start(JobKind.DRAW, work, self._drawn, subject=id(self))

    def _drawn(self, picture: Picture) -> None:
        self.picture = picture
        self._pixmap.loadFromData(picture.content)
        self.update()
        self._request()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._pixmap.isNull():
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
            else:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawPixmap(self.rect(), self._pixmap)

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._debounce.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.picture is not None:
            left, _, right, _ = self.picture.frame
            share = (event.position().x() / self.width() - left) / (right - left)
            low, high = self.picture.x_limits
            if 0 <= share <= 1:
                self.clicked.emit(low + share * (high - low))
