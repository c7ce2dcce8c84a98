"""What every figure shares: its colours, its style and the way it is rendered.

A chart is a description that can be pickled. Matplotlib is imported only where one is rendered, which for the
window is a separate process, so figure modules import it for type checking alone.
"""

import csv
import io
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from scorecard_app.own_files import CREATOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart. Lines differ in dashes too, for print.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY = "#8A949E"
MAIN = "C0"
"""The style's first colour: blue, and a lighter one on dark paper."""
EVENT, NO_EVENT = VERMILION, BLUE
_OTHER_SCRIPTS = (
    *("Microsoft YaHei", "Microsoft JhengHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    *("PingFang SC", "Hiragino Sans GB", "Apple SD Gothic Neo", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Noto Sans Thai", "Noto Sans Devanagari"),
)
"""Fonts that come with Windows, macOS and Linux, for Chinese, Japanese, Korean, Thai and Indian scripts."""


ChartNumbers = tuple[tuple[str | float, ...], ...]


@dataclass(frozen=True, eq=False)
class Chart:
    """`draw(figure, *arguments)` is a module-level function that fills an empty figure."""

    title: str
    draw: Callable[..., None]
    arguments: tuple[Any, ...]
    caption: str = ""
    """How to read the figure, in plain words."""
    inches: tuple[float, float] = (5.5, 3.6)
    """Its size in print."""
    numbers: ChartNumbers = ()
    """What it shows, under a header row. A number that is NaN is left blank."""
    letter: str = ""
    """Its place among a figure's panels."""

    def csv(self) -> bytes:
        """The `numbers`, for a spreadsheet or a plotting program."""
        csv.writer(stream := io.StringIO()).writerows(map(_cell, row) for row in self.numbers)
        return stream.getvalue().encode("utf-8-sig")


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such a cell as a formula. The apostrophe is its own sign for text.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + value
    return "" if math.isnan(value) else f"{round(value, 8):.9g}"


@dataclass(frozen=True)
class Picture:
    """A rendered chart, with where its first axes lie (left, bottom, right, top, as shares) and their x limits."""

    content: bytes
    frame: tuple[float, float, float, float]
    x_limits: tuple[float, float]


def render(
    chart: Chart,
    inches: tuple[float, float] = (5.5, 4.0),
    dpi: float = 200,
    file_type: str = "png",
    dark: bool = False,
    control: object = None,
) -> Picture:
    """Draw the chart as PNG, SVG or PDF. It takes `control` only to be a task for the workers."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_style(dark)), warnings.catch_warnings():
        # A name in a script that the font lacks, or too long for the frame, must not stop the figure.
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied|Matplotlib currently")
        figure = Figure(figsize=inches, dpi=dpi, layout="constrained")
        chart.draw(figure, *chart.arguments)
        if chart.letter:
            figure.text(0.01, 0.995, chart.letter, fontsize=11, fontweight="bold", va="top")
        stream = io.BytesIO()
        quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if file_type == "png" else {}
        figure.savefig(stream, format=file_type, metadata={"Software" if quick else "Creator": CREATOR}, **quick)
    return Picture(stream.getvalue(), *_first_axes(figure))


def _first_axes(figure: "Figure") -> tuple[tuple[float, float, float, float], tuple[float, float]]:
    box = figure.axes[0].get_position()
    return (box.x0, box.y0, box.x1, box.y1), figure.axes[0].get_xlim()


@cache
def _font_families() -> list[str]:
    """Matplotlib's own font, and then the computer's fonts for the scripts that it lacks."""
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]


def _style(dark: bool) -> dict[Any, Any]:
    from matplotlib import cycler  # type: ignore[attr-defined]

    paper, ink, rule = ("#23282E", "#E6EAEE", "#3A424B") if dark else ("#FFFFFF", "#1C2630", "#E3E8EC")
    return {
        "font.family": _font_families(),
        "text.parse_math": False,
        "axes.formatter.use_mathtext": False,
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler(color=["#5AAEF0" if dark else BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY]),
        "grid.color": rule,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "svg.hashsalt": "scorecard",
        **dict.fromkeys(("figure.facecolor", "axes.facecolor", "savefig.facecolor"), paper),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), ink),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    }


def shortened(label: str, most: int = 34) -> str:
    """The label without the middle of any long line, since labels often differ only at their ends."""
    lines = label.split("\n", 1)
    return "\n".join(line if len(line) <= most else f"{line[: most // 2 - 1]}…{line[-(most // 2) :]}" for line in lines)
