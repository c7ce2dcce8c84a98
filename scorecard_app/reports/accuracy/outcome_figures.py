"""What happened to the patients, by the card's total or risk group: bars, incidence curves and stacked grades."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import FollowUp, Validation
from scorecard_app.outcomes.tables import GradeTable, LifeTable
from scorecard_app.reports.accuracy.card_tables import group_spans
from scorecard_app.reports.accuracy.sentences import for_endpoint
from scorecard_app.reports.document.charts import EVENT, GREY, NO_EVENT, Chart, ChartNumbers, shortened
from scorecard_app.reports.document.counts import SMALL, count_cells, suppression_note
from scorecard_app.reports.document.curves import LEGEND, Curve, Frame, add_legend, curve_numbers, draw_curves
from scorecard_app.words import number, number_range
from solvers.arrays import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PALE = "#D5E9F6"
"""Far enough from the events' colour to differ in grey."""
_MAX_BARS = 20
_MIN_IN_BAR = 10


def _whose(validation: Validation) -> str:
    return (
        "From the test patients."
        if validation.kind == "external"
        else "From the training patients, not corrected for optimism."
    )


def totals_chart(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Chart | None:
    """The finished card's totals with and without the event. It has no bar to show if one would be suppressed."""
    if suppress_small and any(0 < each < SMALL for bar in validation.totals for each in bar[2:]):
        return None
    caption = "The less the two groups overlap, the better the card tells them apart. "
    if card.outcome.kind == "timed":
        caption += "Patients who were censored before the horizon are left out. "
    arguments = validation.totals, card.threshold.total if card.threshold else None
    numbers: ChartNumbers = (
        ("From total", "To total", "Patients without the event", "Patients with the event"),
        *validation.totals,
    )
    title = for_endpoint("Totals by outcome", validation)
    return Chart(title, _draw_totals, arguments, caption + _whose(validation), (3.5, 3.9), numbers)


def _draw_totals(figure: "Figure", bars: tuple[tuple[float, float, int, int], ...], threshold: float | None) -> None:
    axes = figure.add_subplot(xlabel="Total points", ylabel="Share of the group (%)")
    lows, highs, others, cases = np.array(bars, dtype=np.float64).T
    middles = (lows + highs) / 2
    step = float(np.median(np.diff(middles))) if len(bars) > 1 else 1.0
    parts: list[Any] = [
        axes.bar(
            middles + side * step, 100 * counts / counts.sum(), 0.42 * step, linewidth=0.7, color=fill, edgecolor=edge
        )
        for side, counts, fill, edge in ((-0.21, others, _PALE, NO_EVENT), (0.21, cases, EVENT, EVENT))
    ]
    labels = [f"No event ({others.sum():,.0f})", f"Event ({cases.sum():,.0f})"]
    if threshold is not None:
        parts.append(axes.axvline(threshold - step / 2, color=GREY, linestyle="--", linewidth=1.2))
        labels.append(f"Act at {number(threshold)} or more")
    if (middles % 1 == 0).all():
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_ylim(0, (1 if figure.get_figheight() > figure.get_figwidth() else 1.35) * axes.get_ylim()[1])
    axes.xaxis.grid(False)
    add_legend(figure, axes, parts, labels, "upper right")


def outcome_chart(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Chart | None:
    """For a timed outcome, its incidence in each risk group. For an ordered one, the grades at each total."""
    if isinstance(validation.outcomes, LifeTable) and validation.cohort.follow_up:
        return _incidence_chart(card, validation, validation.outcomes, validation.cohort.follow_up, suppress_small)
    if isinstance(validation.outcomes, GradeTable):
        return _grades_chart(card, validation, validation.outcomes, suppress_small)
    return None


def in_horizon_unit(card: Scorecard, follow_up: FollowUp) -> tuple[float, str]:
    """The factor from the follow-up's own unit to that in which the longest horizon was typed, and that unit."""
    label, length = max(follow_up.horizons.items(), key=lambda each: each[1])
    if typed := re.fullmatch(r"(\d+\.?\d*) *([^\W\d].*)", label):
        return float(typed[1]) / length, typed[2] + "s" * (typed[2] in ("day", "week", "month", "year", "hour"))
    return 1.0, card.outcome.time_unit or f"units of {card.outcome.follow_up_reading.label or card.outcome.follow_up}"


def _incidence_chart(
    card: Scorecard, validation: Validation, table: LifeTable, follow_up: FollowUp, suppress: bool
) -> Chart:
    lows, (factor, unit) = np.array(validation.card.threshold_tables[-1].lows), in_horizon_unit(card, follow_up)
    times, spans = factor * np.array(table.times), group_spans(card) or [("All patients", "", -np.inf, np.inf)]
    places, curves, at_risk = _tick_places(times), [], []
    for style, (name, totals, start, end) in enumerate(spans):
        rows = slice(*lows.searchsorted([start, end]).tolist())
        found = table.incidence(rows) if rows.start < rows.stop else None
        if found and found.at_risk[0] >= (SMALL if suppress else 1):
            risks, lower, upper = (100 * each for each in (found.risks, found.lower, found.upper))
            remark = f"(total {totals})" if totals else ""
            curves.append(Curve(name, times, risks, len(spans) - 1 - style, "steps", (lower, upper), remark))
            at_risk.append([count_cells([[each]], suppress)[0][0] for each in found.at_risk[places].tolist()])
    top = min(
        101, 1.08 * max(np.nanmax(each.interval[1] * (each.y > 0), initial=1) for each in curves if each.interval)
    )
    frame = Frame(f"Time ({unit})", "Cumulative incidence (%)", (0, times[-1]), (0, top), "upper left")
    how = "Aalen–Johansen estimates, with competing events" if np.any(table.competing) else "One minus Kaplan–Meier"
    caption = f"{how}, with 95% confidence bands. {_whose(validation)} {suppression_note(at_risk)}".rstrip()
    numbers = curve_numbers(frame, curves) + tuple(
        (f"At risk: {curve.name}", float(time), text.replace(",", ""), "", "")
        for curve, row in zip(curves, at_risk, strict=True)
        for time, text in zip(times[places], row, strict=True)
    )
    arguments, inches = (frame, curves[::-1], times[places], at_risk[::-1]), (5.6, 3.3 + 0.18 * len(curves))
    return Chart("Cumulative incidence by risk group", _draw_incidence, arguments, caption, inches, numbers)


def _tick_places(times: Floats) -> Integers:
    """Evenly spaced times that the life table holds, as round as they can be."""
    options = [np.linspace(0, times[-1], steps + 1) for steps in (5, 6, 4, 3, 2, 1)]
    held = [each for each in options if np.isclose(each[:, None], times, rtol=1e-7).any(axis=1).all()]
    ticks = min(held, key=lambda each: (len(each) < 4, each[1] % 1 > 1e-9, len(f"{each[1]:.6g}".strip("0."))))
    return np.asarray(np.abs(ticks[:, None] - times).argmin(axis=1))


def _draw_incidence(
    figure: "Figure", frame: Frame, curves: list[Curve], ticks: Floats, at_risk: list[list[str]]
) -> None:
    rows = 0.19 * (len(curves) + 1)
    axes, table = figure.subplots(2, height_ratios=(max(figure.get_figheight() - rows - 0.6, 1), rows))
    labels = [f"{shortened(each.name, 28)} {each.remark}" for each in curves]
    axes.legend(draw_curves(axes, frame, curves), labels, loc="upper left", **LEGEND)
    axes.set_xticks(ticks, [f"{each:.4g}" for each in ticks])
    table.set(xlim=frame.x_limits, ylim=(len(curves) + 0.5, -0.5))
    table.axis("off")
    beside: dict[str, Any] = {"xytext": (-20, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
    table.annotate("Number at risk", (0, 0), fontsize=8, fontweight="bold", **beside)
    for row, (curve, counts) in enumerate(zip(curves, at_risk, strict=True), 1):
        table.annotate(shortened(curve.name, 22), (0, row), fontsize=8, **beside)
        for tick, text in zip(ticks, counts, strict=True):
            table.text(tick, row, text, fontsize=8, ha="center", va="center")


def _grades_chart(card: Scorecard, validation: Validation, table: GradeTable, suppress: bool) -> Chart | None:
    """Neighbouring totals share a bar until it has enough patients, and with `suppress` no small count."""
    lows, counts = validation.card.threshold_tables[-1].lows, np.array(table.counts)
    fewest = max(_MIN_IN_BAR, counts.sum() / _MAX_BARS * (len(lows) > _MAX_BARS))

    def enough(bar: Integers) -> bool:
        return bool(bar.sum() >= fewest) and not (suppress and ((bar > 0) & (bar < SMALL)).any())

    starts = [0]
    for row in range(1, len(lows)):
        starts += [row] * (enough(counts[starts[-1] : row].sum(axis=0)) and enough(counts[row:].sum(axis=0)))
    if not enough((bars := np.add.reduceat(counts, starts))[0]):
        return None
    highs = {row.low: row.high for row in card.risks.rows} if card.risks and validation.kind == "resampled" else {}
    lasts = [highs.get(lows[each - 1], lows[each - 1]) for each in (*starts[1:], len(lows))]
    names = [number_range(lows[first], last) for first, last in zip(starts, lasts, strict=True)]
    numbers = ("Total", *table.grades), *((name, *bar) for name, bar in zip(names, bars.tolist(), strict=True))
    caption = f"Darker is worse. Totals that few patients had share a bar. {_whose(validation)}"
    inches = 5.6, 1.3 + 0.2 * max(len(bars), 5)
    return Chart("Grades by total", _draw_grades, (names, table.grades, bars), caption, inches, numbers)


def _draw_grades(figure: "Figure", names: list[str], grades: tuple[str, ...], bars: Integers) -> None:
    from matplotlib import colormaps

    axes = figure.add_subplot(xlabel="Share of the patients (%)", ylabel="Total points (patients)", xlim=(0, 100))
    shares, places = 100 * bars / bars.sum(axis=1, keepdims=True), np.arange(len(names))
    colours = colormaps["Blues"](np.linspace(0.12, 0.98, len(grades)))
    parts: list[Any] = [
        axes.barh(places, share, 0.82, left=end - share, color=colour, edgecolor=GREY, linewidth=0.4)
        for share, end, colour in zip(shares.T, shares.cumsum(axis=1).T, colours, strict=True)
    ]
    axes.set_yticks(places, [f"{name} ({size:,})" for name, size in zip(names, bars.sum(axis=1), strict=True)])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(False)
    labels = [shortened(each, 32) for each in grades]
    across = min(max(1, int(figure.get_figwidth() / (0.75 + 0.065 * max(map(len, labels))))), len(grades))
    # Matplotlib fills a legend by columns, and the grades should read along its rows.
    order = sorted(range(len(grades)), key=lambda index: index % across)
    handles, texts = [parts[each] for each in order], [labels[each] for each in order]
    figure.legend(handles, texts, loc="outside upper center", ncols=across, **LEGEND)
