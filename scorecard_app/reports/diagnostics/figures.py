"""Figures of what a solver did."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scorecard_app.methods.separating.diagnostics import Axis, Spread, View, Weight
from scorecard_app.reports.document.charts import EVENT, GREEN, GREY, MAIN, NO_EVENT, ORANGE, Chart, shortened
from scorecard_app.words import number
from solvers.control import Progress, relative_gap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GROUPS = ("With the event", "Without the event")


def search_charts(trace: Sequence[Progress]) -> tuple[Chart, ...]:
    """The objective and bound over time, and the gap between them where there is a bound."""
    moments = [each for each in trace if each.objective is not None]
    seconds = [each.seconds for each in moments]
    objectives, bounds = [each.objective for each in moments], [each.bound for each in moments]
    caption = "The objective is what the method makes as small as it can."
    if all(bound is None for bound in bounds):
        caption += " This method gives no bound, and so no proof."
        return (Chart("Objective over time", _draw_objective, (seconds, objectives, None), caption),)
    gaps = [relative_gap(each.objective, each.bound) for each in moments]
    return (
        Chart(
            "Objective and bound over time",
            _draw_objective,
            (seconds, objectives, bounds),
            f"{caption} No answer can go below the bound.",
        ),
        Chart(
            "Gap over time",
            _draw_gap,
            (seconds, gaps),
            "The most that a better answer could still save. At 0% the answer is proven best.",
        ),
    )


def spread_chart(title: str, spread: Spread, label: str, boundary: float, margin: float, caption: str) -> Chart:
    """Each outcome group's histogram, one above the axis and one below. A score of zero is drawn at `boundary`."""
    return Chart(title, _draw_spread, (spread, label, boundary, margin), caption)


def view_chart(title: str, view: View, caption: str) -> Chart:
    """The patients in two dimensions, under the boundaries."""
    if len(view.events) < view.patients:
        caption += f" {len(view.events):,} of the {view.patients:,} patients are drawn."
    return Chart(title, _draw_view, (view,), caption)


def weights_chart(title: str, weights: Sequence[Weight], before: str, caption: str) -> Chart:
    """Each weight before and after rounding. `before` names the unrounded ones."""
    return Chart(title, _draw_weights, (tuple(weights), before), caption)


def levels_chart(levels: Sequence[float], weights: Sequence[Weight]) -> Chart:
    """The histogram of the weights by level."""
    counts = [sum(each.points == level for each in weights) for level in levels]
    caption = "How many weights took each of the allowed points. An item whose weights are all 0 is left off the card."
    return Chart("Weights by level", _draw_levels, (tuple(levels), counts), caption)


def _time_axes(figure: "Figure", seconds: list[float]) -> "Axes":
    axes = figure.subplots()
    axes.set_xlabel("Seconds")
    axes.set_xlim(0, 1.03 * max([*seconds, 1e-3]))
    axes.locator_params(axis="x", nbins=5)
    return axes


def _staircase(axes: "Axes", seconds: list[float], values: Any, **style: Any) -> None:
    # The last point has a marker, so that a search which ends at once still shows.
    last = [len(seconds) - 1] if seconds else []
    axes.step(seconds, np.array(values, dtype=np.float64), where="post", markevery=last, clip_on=False, **style)


def _draw_objective(figure: "Figure", seconds: list[float], objectives: Any, bounds: Any) -> None:
    axes = _time_axes(figure, seconds)
    _staircase(axes, seconds, objectives, color=MAIN, marker="o", label="Best found")
    if bounds is not None:
        _staircase(axes, seconds, bounds, color=ORANGE, linestyle="--", marker="x", label="Bound")
    axes.set_ylabel("Objective")
    axes.ticklabel_format(axis="y", useOffset=False)
    figure.legend(loc="outside upper right", ncols=2)


def _draw_gap(figure: "Figure", seconds: list[float], gaps: Any) -> None:
    axes = _time_axes(figure, seconds)
    _staircase(axes, seconds, 100 * np.array(gaps, dtype=np.float64), color=GREEN, marker="o")
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.set_ylabel("Gap (%)")


def _draw_spread(figure: "Figure", spread: Spread, label: str, boundary: float, margin: float) -> None:
    axes = figure.subplots()
    middles, width = (spread.edges[1:] + spread.edges[:-1]) / 2, spread.edges[1] - spread.edges[0]
    for counts, side, colour, name in zip(
        (spread.events, spread.others), (1, -1), (EVENT, NO_EVENT), GROUPS, strict=True
    ):
        axes.bar(boundary + middles, side * 100 * counts / counts.sum(), 0.9 * width, color=colour, label=name)
    if margin > 0:
        axes.axvspan(boundary - margin, boundary + margin, color=GREY, alpha=0.2, linewidth=0, zorder=0)
    axes.axvline(boundary, color=axes.xaxis.label.get_color(), linewidth=1.2)
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}%")
    axes.set_xlabel(label)
    axes.set_ylabel("Share of the group")
    figure.legend(loc="outside upper right", ncols=2)


def _draw_view(figure: "Figure", view: View) -> None:
    axes = figure.subplots()
    size = 18 if len(view.events) < 400 else 9
    for group, colour, marker, name in ((False, NO_EVENT, "o", GROUPS[1]), (True, EVENT, "^", GROUPS[0])):
        chosen = view.events == group
        places = view.across.places[chosen], view.up.places[chosen]
        axes.scatter(
            *places, s=size * (1 + group / 2), color=colour, marker=marker, alpha=0.8, linewidths=0, label=name
        )
    styles = ((axes.xaxis.label.get_color(), "solid"), (GREEN, "dashed"))
    for (name, scores), (ink, dashes) in zip(view.boundaries.items(), styles, strict=False):
        crosses = scores.min() < 0 < scores.max()
        if crosses:
            axes.contour(view.across.grid, view.up.grid, scores, [0], colors=[ink], linestyles=dashes, linewidths=1.6)
        axes.plot([], [], color=ink, linestyle=dashes, label=name if crosses else f"{name} (out of sight)")
    _set_axis(axes, "x", view.across)
    _set_axis(axes, "y", view.up)
    figure.legend(
        loc="outside upper right", ncols=3 if len(view.boundaries) == 1 else 2, columnspacing=1, markerscale=1.8
    )


def _set_axis(axes: "Axes", side: str, axis: Axis) -> None:
    axes.set(
        **{
            f"{side}label": shortened(axis.label, 44 if side == "x" else 26),
            f"{side}lim": (axis.grid[0], axis.grid[-1]),
        }
    )
    if axis.ticks:
        crowded = side == "x" and len(axis.ticks) > 4
        getattr(axes, f"set_{side}ticks")(
            range(len(axis.ticks)), [shortened(tick, 16) for tick in axis.ticks], rotation=90 * crowded
        )


def _draw_weights(figure: "Figure", weights: tuple[Weight, ...], before: str) -> None:
    axes = figure.subplots()
    rows = np.arange(len(weights))
    unrounded, points = [each.unrounded for each in weights], [each.points for each in weights]
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(rows, unrounded, points, color=GREY, linewidth=1)
    axes.plot(points, rows, "s", color=MAIN, label="On the card")
    axes.plot(unrounded, rows, "o", color=ORANGE, markerfacecolor="none", markeredgewidth=1.5, label=before)
    labels = [shortened(each.label.replace(": ", ":\n", len(rows) <= 8)) for each in weights]
    axes.set_yticks(rows, labels, fontsize=8.5 if len(rows) <= 16 else 6)
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    axes.set_xlabel("Points")
    figure.legend(loc="outside upper right", ncols=2)


def _draw_levels(figure: "Figure", levels: tuple[float, ...], counts: list[int]) -> None:
    axes = figure.subplots()
    bars = axes.bar(range(len(levels)), counts, color=[GREY if level == 0 else MAIN for level in levels])
    axes.bar_label(bars, [str(count or "") for count in counts])
    named = range(0, len(levels), 1 + len(levels) // 12)
    axes.set_xticks(named, [number(levels[index]) for index in named])
    axes.set_ylim(0, 1.12 * max(*counts, 1))
    axes.locator_params(axis="y", integer=True)
    axes.grid(axis="x", visible=False)
    axes.set_xlabel("Points for a step or a category")
    axes.set_ylabel("Weights")
