"""Charts of curves, with intervals where they have them. The numbers behind each are its CSV."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from scorecard_app.reports.document.charts import (
    GREEN,
    GREY,
    MAIN,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Chart,
    ChartNumbers,
    shortened,
)
from solvers.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LINES = (
    (MAIN, "-", "o"),
    (ORANGE, "--", "s"),
    (GREEN, ":", "^"),
    (PURPLE, "-.", "D"),
    (VERMILION, (0, (7, 2)), "v"),
    (SKY, (0, (5, 1, 1, 1, 1, 1)), "P"),
    ("#6B4C2A", (0, (2, 3)), "X"),
)


@dataclass(frozen=True, eq=False)
class Curve:
    """`style` numbers a colour with its own dashes, so that curves differ in grey too. Style 0 is the boldest."""

    name: str
    x: Floats
    y: Floats
    style: int = 0
    mark: Literal["line", "steps", "points", "dot", "reference"] = "line"
    interval: tuple[Floats, Floats] | None = None
    remark: str = ""
    """What the legend adds to the name."""


@dataclass(frozen=True)
class Frame:
    """The axes' labels and limits, and where a legend inside them hides least."""

    x_label: str
    y_label: str
    x_limits: tuple[float, float]
    y_limits: tuple[float, float]
    corner: str = "lower right"
    diagonal: bool = False


def curve_chart(title: str, caption: str, frame: Frame, curves: list[Curve]) -> Chart:
    """On paper the plot is square, with its legend below."""
    inches = 3.5, 3.5 + 0.155 * len(curves)
    return Chart(title, _draw, (frame, curves), caption, inches, curve_numbers(frame, curves))


def curve_numbers(frame: Frame, curves: list[Curve]) -> ChartNumbers:
    """A header, and a row for each point."""
    rows: list[tuple[str | float, ...]] = [("Curve", frame.x_label, frame.y_label, "Lower 95%", "Upper 95%")]
    for curve in curves:
        points = np.column_stack([curve.x, curve.y, *(curve.interval or np.full((2, len(curve.x)), np.nan))])
        rows += [(curve.name, *point) for point in points.tolist()]
    return tuple(rows)


def _draw(figure: "Figure", frame: Frame, curves: list[Curve]) -> None:
    axes = figure.add_subplot()
    handles = draw_curves(axes, frame, curves)
    labels = [f"{shortened(each.name, 42)} {each.remark}".strip() for each in curves]
    add_legend(figure, axes, handles, labels, frame.corner)


def add_legend(figure: "Figure", axes: "Axes", handles: list[Any], labels: list[str], corner: Any) -> None:
    """In an upright figure the plot becomes square, with the legend below it. In any other, the legend is inside."""
    if figure.get_figheight() > figure.get_figwidth():
        # The plot is placed outright, so that panels with legends of different lengths line up.
        figure.set_layout_engine("none")
        width, height = figure.get_size_inches()
        side = min(width - 0.68, height - 0.62 - 0.15 * len(labels))
        axes.set_position((0.56 / width, 1 - (side + 0.16) / height, side / width, side / height))
        below = (0.5, 1 - (side + 0.58) / height)
        figure.legend(handles, labels, loc="upper center", bbox_to_anchor=below, **LEGEND | {"frameon": False})
    else:
        axes.legend(handles, labels, loc=corner, **LEGEND)


LEGEND: dict[str, Any] = {
    "fontsize": 7.5,
    "labelspacing": 0.3,
    "borderaxespad": 0.2,
    "handlelength": 2.8,
    "frameon": True,
    "edgecolor": "none",
}


def draw_curves(axes: "Axes", frame: Frame, curves: list[Curve]) -> list["Artist"]:
    """Draw them, and give each one's handle: without it, a legend skips a name that starts with an underscore."""
    axes.set(xlabel=frame.x_label, ylabel=frame.y_label, xlim=frame.x_limits, ylim=frame.y_limits)
    if frame.diagonal:
        axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.8)
    handles: list[Artist] = []
    for curve in curves:
        colour, dashes, marker = _LINES[curve.style and 1 + (curve.style - 1) % (len(_LINES) - 1)]
        line = {"color": colour, "linestyle": dashes, "linewidth": 1.3 if curve.style else 2.0}
        style: dict[str, Any] = {
            "line": line,
            "steps": line | {"drawstyle": "steps-post", "linewidth": 1.6},
            "points": {"color": colour, "linestyle": "none", "marker": marker, "markersize": 3.5},
            "dot": {"color": VERMILION, "linestyle": "none", "marker": "o", "markeredgecolor": "white", "ms": 8},
            "reference": line | {"color": GREY, "linewidth": 1.0},
        }[curve.mark]  # type: ignore[assignment]
        handles += axes.plot(curve.x, curve.y, zorder=5 if curve.mark == "dot" else 3 if curve.style else 4, **style)
        if curve.interval and curve.mark == "points":
            axes.vlines(curve.x, *curve.interval, color=colour, linewidth=0.8)
        elif curve.interval:
            step: Any = "post" if curve.mark == "steps" else None
            axes.fill_between(curve.x, *curve.interval, color=colour, alpha=0.16, linewidth=0, step=step)
    return handles
