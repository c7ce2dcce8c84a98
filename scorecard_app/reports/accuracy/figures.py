"""The curves of a validation, made once for the window and the report: ROC, calibration and net benefit."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import CalibrationPoint, Performance, SizePath, Validation
from scorecard_app.reports.accuracy.outcome_figures import totals_chart
from scorecard_app.reports.accuracy.sentences import decimal, endpoint_name, for_endpoint
from scorecard_app.reports.accuracy.tables import endpoints
from scorecard_app.reports.document.charts import GREY, MAIN, VERMILION, Chart
from scorecard_app.reports.document.curves import LEGEND, Curve, Frame, curve_chart
from scorecard_app.words import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = Collection[str] | None
"""The models to draw, by name. None draws the usual ones."""
_FROM = {
    "resampled": "From patients that the build did not see.",
    "external": "From the test patients.",
    "apparent": "From the training patients.",
}
_ROC = Frame("100 − specificity (%)", "Sensitivity (%)", (-1, 101), (-1, 101), diagonal=True)
_DIAGONAL = "On the diagonal, risks are right; above it, too low."


def accuracy_charts(
    card: Scorecard, validation: Validation, curves: Names = None, *, suppress_small: bool = False
) -> tuple[Chart, ...]:
    """ROC curves, calibration, the totals by outcome, and the decision curve."""
    totals = totals_chart(card, validation, suppress_small=suppress_small)
    charts = roc_chart(card, validation, curves), calibration_chart(validation, curves), totals
    return tuple(filter(None, (*charts, decision_chart(validation, curves))))


def _models(validation: Validation, curves: Names) -> Iterator[tuple[int, Performance]]:
    """The card, and each chosen model with the place that gives it the same line in every figure."""
    return ((i, each) for i, each in enumerate(validation.models) if not i or curves is None or each.name in curves)


def _source(validation: Validation, *, risks: bool = False) -> str:
    return _FROM["apparent" if risks and validation.risks_in_sample else validation.kind]


def _roc(validation: Validation, model: Performance, name: str, style: int) -> Curve:
    """The resampled card's curve joins the printed thresholds, so that each of them lies on it."""
    points = np.array([[0, *np.linspace(0, 1, len(model.roc))], [0, *model.roc]])
    if model.role == "card" and validation.kind == "resampled":
        rows = [
            (1 - row.estimates["specificity"].value, row.estimates["sensitivity"].value)
            for row in validation.thresholds
        ]
        points = np.array([(0, 0), *rows[::-1], (1, 1)]).T
    return Curve(name, 100 * points[0], 100 * points[1], style, remark=f"({decimal(model.estimates['auc'].value)})")


def roc_chart(card: Scorecard, validation: Validation, curves: Names = None) -> Chart:
    """The models' ROC curves, and the card's action threshold."""
    lines = [_roc(validation, each, each.name, i) for i, each in _models(validation, curves) if "auc" in each.estimates]
    for row in validation.thresholds:
        if card.threshold and row.total == card.threshold.total:
            point = 100 * np.array([[1 - row.estimates["specificity"].value], [row.estimates["sensitivity"].value]])
            lines.append(Curve(f"Action threshold: {number(row.total)} or more", point[0], point[1], mark="dot"))
    caption = f"The AUC is in brackets, and the diagonal is chance. {_source(validation)}"
    return curve_chart(for_endpoint("ROC curves", validation), caption, _ROC, lines)


def _calibration(name: str, points: tuple[CalibrationPoint, ...], style: int, *, line: bool, band: bool) -> Curve:
    rows = [(each.predicted, each.observed.value, each.observed.lower, each.observed.upper) for each in points]
    predicted, observed, lower, upper = 100 * np.array(rows).T
    return Curve(name, predicted, observed, style, "line" if line else "points", (lower, upper) if band else None)


def _calibration_chart(title: str, caption: str, lines: list[Curve]) -> Chart:
    highest = (each.interval[1] if each.interval and each.mark == "points" else each.y for each in lines)
    top = min(101, 1.06 * float(max(*map(max, highest), *(each.x.max() for each in lines))))
    frame = Frame("Predicted risk (%)", "Observed risk (%)", (0, top), (0, top), "upper left", diagonal=True)
    return curve_chart(title, caption, frame, lines)


def calibration_chart(validation: Validation, curves: Names = None) -> Chart | None:
    """Observed against predicted risk: the card's groups and smooth curve, and any model that is asked for by name."""
    card = validation.card
    if not card.calibration:
        return None
    lines = [_calibration(f"{card.name}, by groups of risk", card.calibration, 0, line=False, band=True)]
    caption = "Points are groups of patients, with 95% confidence intervals"
    if card.calibration_curve:
        lines.append(_calibration(f"{card.name}, smoothed", card.calibration_curve, 0, line=True, band=True))
        caption += ", and the curve is a spline with its 95% band"
    lines += [
        _calibration(each.name, each.calibration, index, line=True, band=False)
        for index, each in _models(validation, curves or ())
        if index and each.calibration
    ]
    caption += f". {_DIAGONAL} {_source(validation, risks=True)}"
    return _calibration_chart(for_endpoint("Calibration", validation), caption, lines)


def decision_chart(validation: Validation, curves: Names = None) -> Chart | None:
    """Net benefit against treating all or none."""
    card, risks, rate = validation.card, np.array(validation.risk_grid), validation.prevalence
    if not card.net_benefit:
        return None
    lines = []
    for index, model in _models(validation, curves):
        # Net benefit depends on who is counted, so a score that some patients lack cannot share the plot.
        if model.patients == card.patients and model.net_benefit:
            benefit, margin = 100 * np.array(model.net_benefit), 100 * np.array(model.net_benefit_margin)
            band = (benefit - margin, benefit + margin) if len(margin) and not index else None
            lines.append(Curve(model.name, 100 * risks, benefit, index, interval=band))
    lines.append(Curve("Treat all", 100 * risks, 100 * (rate - (1 - rate) * risks / (1 - risks)), mark="reference"))
    lines.append(Curve("Treat none", 100 * risks, 0 * risks, 4, "reference"))
    limits = (0, 100 * risks[-1]), (-15 * rate, 125 * rate)
    frame = Frame("Threshold risk (%)", "Net benefit per 100 patients", *limits, "upper right")
    caption = "The card helps those who would act at a risk where it lies above both treating all and treating none. "
    caption += "The band is its 95% confidence interval. " * bool(card.net_benefit_margin)
    return curve_chart(
        for_endpoint("Decision curve", validation), caption + _source(validation, risks=True), frame, lines
    )


def endpoint_charts(card: Scorecard, validation: Validation) -> tuple[Chart, ...]:
    """The card's ROC and calibration curves, with a line for each horizon or split."""
    if not validation.further:
        return ()
    ordered = endpoints(card, validation)
    styles = [0 if each is validation else index for index, each in enumerate(ordered, 1)]
    pairs = list(zip(ordered, styles, strict=True))
    roc = [_roc(each, each.card, endpoint_name(each), style) for each, style in pairs]
    charts = [curve_chart("ROC curves", f"The AUC is in brackets. {_source(validation)}", _ROC, roc)]
    if calibration := [
        _calibration(
            endpoint_name(each), each.card.calibration_curve or each.card.calibration, style, line=True, band=False
        )
        for each, style in pairs
        if each.card.calibration
    ]:
        charts.append(_calibration_chart("Calibration", f"{_DIAGONAL} {_source(validation, risks=True)}", calibration))
    return tuple(charts)


def size_path_chart(curve: SizePath, current: int | None = None) -> Chart:
    """Validated AUC against the most items allowed, with `current` ringed."""
    caption = (
        f"By {curve.source}, with 95% intervals. Prefer the fewest items at which the curve levels off: "
        "its very highest point is partly luck."
    )
    return Chart("Accuracy against the number of items", _draw_size_path, (curve, current), caption)


def _draw_size_path(figure: "Figure", curve: SizePath, current: int | None) -> None:
    axes = figure.add_subplot(xlabel="Most items allowed", ylabel="AUC")
    rows = [(each.max_items, each.auc.value, each.auc.lower, each.auc.upper, each.training) for each in curve.points]
    items, auc, lower, upper, training = np.array(rows).T
    axes.fill_between(items, lower, upper, color=MAIN, alpha=0.15, linewidth=0)
    lines = axes.plot(items, auc, "o-", color=MAIN, linewidth=2) + axes.plot(items, training, "--", color=GREY)
    ringed = items == current
    axes.plot(items[ringed], auc[ringed], "o", color=VERMILION, fillstyle="none", markersize=13, markeredgewidth=1.6)
    axes.set(xticks=items, xlim=(items[0] - 0.5, items[-1] + 0.5))
    axes.legend(lines, ["Validated", "Training"], loc="lower right", **LEGEND)
