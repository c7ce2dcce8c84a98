"""The figures of a validation, made once for the window and the report."""

from typing import TYPE_CHECKING, Any

import numpy as np

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import CalibrationPoint, Numbers, SizePath, Validation
from scorecard_app.reports.document.charts import (
    BLUE,
    EVENT,
    GREEN,
    GREY,
    NO_EVENT,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Chart,
    shortened,
)
from scorecard_app.words import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LINES = (
    (BLUE, "-", "o"),
    (ORANGE, "--", "s"),
    (GREEN, ":", "^"),
    (PURPLE, "-.", "D"),
    (SKY, (0, (5, 1, 1, 1, 1, 1)), "v"),
)
_FROM = {
    "resampled": "Patients that the build did not see",
    "external": "These patients",
    "apparent": "Training patients",
}
_Curves = list[tuple[int, str, Numbers]]


def accuracy_charts(card: Scorecard, validation: Validation) -> tuple[Chart, ...]:
    """ROC curves, calibration, the totals of each outcome group, and the decision curve."""
    charts = roc_chart(validation), calibration_chart(validation), totals_chart(card, validation)
    return tuple(filter(None, (*charts, decision_chart(validation))))


def roc_chart(validation: Validation) -> Chart:
    """Every model's ROC curve, and the card's action threshold."""
    curves = [
        (index, f"{shortened(model.name, 24)} {model.estimates['auc'].value:.2f}", model.roc)
        for index, model in enumerate(validation.models)
        if "auc" in model.estimates
    ]
    found = validation.card.estimates
    point = (1 - found["specificity"].value, found["sensitivity"].value) if found["flagged"].value else None
    caption = f"{_FROM[validation.kind]}. The nearer a curve is to the top left, the better; the diagonal is chance."
    return Chart(
        "ROC curves, with AUC", _draw_roc, (curves, point), caption + " The dot is the threshold." * bool(point)
    )


def calibration_chart(validation: Validation) -> Chart | None:
    """Observed against predicted risk."""
    if not validation.card.calibration:
        return None
    models = [
        (index, model.name, model.calibration)
        for index, model in enumerate(validation.models)
        if model.role != "existing"
    ]
    source = _FROM["apparent" if validation.risks_in_sample else validation.kind]
    caption = f"{source}, grouped by risk, with 95% intervals. On the diagonal, risks are right; above it, too low."
    return Chart("Calibration", _draw_calibration, (models,), caption)


def totals_chart(card: Scorecard, validation: Validation) -> Chart:
    """The finished card's totals in each outcome group."""
    source = _FROM["external" if validation.kind == "external" else "apparent"]
    caption = f"{source}. The less the two groups overlap, the better the card tells them apart."
    threshold = card.threshold.total if card.threshold else None
    return Chart("Totals in each outcome group", _draw_totals, (validation.totals, threshold), caption)


def decision_chart(validation: Validation) -> Chart | None:
    """Net benefit against treating all or none."""
    if not validation.card.net_benefit:
        return None
    # Net benefit depends on who is counted, so a score that some patients lack cannot share the plot.
    curves = [
        (index, shortened(model.name, 24), model.net_benefit)
        for index, model in enumerate(validation.models)
        if model.patients == validation.card.patients
    ]
    source = _FROM["apparent" if validation.risks_in_sample else validation.kind]
    caption = f"{source}. The card helps at those risks where it lies above both treating all and treating none."
    return Chart("Decision curve", _draw_decision, (curves, validation.risk_grid, validation.prevalence), caption)


def size_path_chart(curve: SizePath, current: int | None = None) -> Chart:
    """Validated AUC against the most items allowed, with `current` ringed."""
    caption = (
        f"By {curve.source}, with 95% intervals. Prefer the fewest items at which the curve levels off: "
        "its very highest point is partly luck."
    )
    return Chart("Accuracy against the number of items", _draw_size_path, (curve, current), caption)


def _line(index: int) -> dict[str, Any]:
    colour, dashes, _ = _LINES[index and 1 + (index - 1) % (len(_LINES) - 1)]
    return {"color": colour, "linestyle": dashes, "linewidth": 1.4 if index else 2.2, "zorder": 3 if index else 4}


def _legend(axes: "Axes", lines: list[Any], labels: list[str], place: Any) -> None:
    # Handles are given outright, because Matplotlib would skip a name that starts with an underscore.
    axes.legend(
        lines, labels, loc=place, fontsize=8, labelspacing=0.3, borderaxespad=0.2, frameon=True, edgecolor="none"
    )


def _draw_roc(figure: "Figure", curves: _Curves, point: tuple[float, float] | None) -> None:
    axes = figure.add_subplot(xlim=(-1, 101), ylim=(-1, 101), xlabel="100 − specificity (%)", ylabel="Sensitivity (%)")
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.8)
    lines = [
        axes.plot([0, *np.linspace(0, 100, len(curve))], 100 * np.array([0, *curve]), **_line(index))[0]
        for index, _, curve in curves
    ]
    if point is not None:
        axes.plot(100 * point[0], 100 * point[1], "o", color=VERMILION, markersize=6, zorder=5)
    _legend(axes, lines, [label for _, label, _ in curves], "lower right")


def _draw_calibration(figure: "Figure", models: list[tuple[int, str, tuple[CalibrationPoint, ...]]]) -> None:
    axes = figure.add_subplot(xlabel="Predicted risk (%)", ylabel="Observed (%)")
    lines: list[Any] = []
    top = 0.0
    for index, _, points in models:
        rows = [(each.predicted, each.observed.value, each.observed.lower, each.observed.upper) for each in points]
        predicted, observed, lower, upper = 100 * np.array(rows).T
        style: dict[str, Any] = _line(index) | {
            "linewidth": 0.9 if index else 1.4,
            "marker": _LINES[index][2],
            "markersize": 3 if index else 4.5,
        }
        lines += axes.plot(predicted, observed, **style)
        if not index:
            axes.vlines(predicted, lower, upper, color=BLUE, linewidth=1)
        top = max(top, predicted.max(), (observed if index else upper).max())
    top = min(101, 1.06 * top)
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.8)
    axes.set(xlim=(0, top), ylim=(0, top))
    _legend(axes, lines, [name for _, name, _ in models], "best" if len(models) == 1 else "upper left")


def _draw_totals(figure: "Figure", bars: tuple[tuple[float, float, int, int], ...], threshold: float | None) -> None:
    axes = figure.add_subplot(xlabel="Total points", ylabel="Share of the group (%)")
    lows, highs, others, cases = np.array(bars, dtype=np.float64).T
    middles = (lows + highs) / 2
    step = float(np.median(np.diff(middles))) if len(bars) > 1 else 1.0
    parts: list[Any] = [
        axes.bar(middles + side * step, 100 * counts / counts.sum(), 0.42 * step, linewidth=0, **style)
        for side, counts, style in (
            (-0.21, others, {"color": NO_EVENT, "alpha": 0.55}),
            (0.21, cases, {"color": EVENT}),
        )
    ]
    labels = [f"No event ({others.sum():,.0f})", f"Event ({cases.sum():,.0f})"]
    if threshold is not None:
        parts.append(axes.axvline(threshold - step / 2, color=GREY, linestyle="--", linewidth=1.2))
        labels.append(f"Act at {number(threshold)} or more")
    if (middles % 1 == 0).all():
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_ylim(0, 1.35 * axes.get_ylim()[1])
    axes.xaxis.grid(False)
    _legend(axes, parts, labels, "upper right")


def _draw_decision(figure: "Figure", curves: _Curves, grid: Numbers, prevalence: float) -> None:
    axes = figure.add_subplot(xlabel="Risk at which you would act (%)", ylabel="Net benefit per 100 patients")
    risks = np.array(grid)
    lines = [axes.plot(100 * risks, 100 * np.array(curve), **_line(index))[0] for index, _, curve in curves]
    lines += axes.plot(
        100 * risks, 100 * (prevalence - (1 - prevalence) * risks / (1 - risks)), color=GREY, linewidth=1
    )
    lines.append(axes.axhline(0, color=GREY, linewidth=1, linestyle="--"))
    axes.set(xlim=(0, 100 * risks[-1]), ylim=(-15 * prevalence, 125 * prevalence))
    _legend(axes, lines, [*(label for _, label, _ in curves), "Treat all", "Treat none"], "upper right")


def _draw_size_path(figure: "Figure", curve: SizePath, current: int | None) -> None:
    axes = figure.add_subplot(xlabel="Most items allowed", ylabel="AUC")
    rows = [(each.max_items, each.auc.value, each.auc.lower, each.auc.upper, each.training) for each in curve.points]
    items, auc, lower, upper, training = np.array(rows).T
    axes.fill_between(items, lower, upper, color=BLUE, alpha=0.15, linewidth=0)
    lines = axes.plot(items, auc, "o-", color=BLUE, linewidth=2) + axes.plot(items, training, "--", color=GREY)
    ringed = items == current
    axes.plot(items[ringed], auc[ringed], "o", color=VERMILION, fillstyle="none", markersize=13, markeredgewidth=1.6)
    axes.set(xticks=items, xlim=(items[0] - 0.5, items[-1] + 0.5))
    _legend(axes, lines, ["Validated", "Training"], "lower right")
