"""Discrimination and observed/expected in each subgroup and site, as a forest plot."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import astuple

from scorecard_app.evaluation.results import Estimates, Validation
from scorecard_app.reports.accuracy.sentences import counted, endpoint_name, main_metric
from scorecard_app.reports.accuracy.tables import source_note
from scorecard_app.reports.document.charts import GREY, MAIN, Chart, shortened
from scorecard_app.reports.document.counts import event_cells
from solvers.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLANK = (np.nan,) * 3
_RATIO_TICKS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10)


def forest_chart(validation: Validation, *, suppress_small: bool = False) -> Chart | None:
    """All the patients, and then each group under its column's name."""
    if not validation.breakdowns:
        return None
    cohort, (key, label) = validation.cohort, main_metric(validation)

    def figures(estimates: Estimates) -> list[float]:
        return [
            end
            for name in (key, "observed_expected")
            for end in (astuple(estimates[name]) if name in estimates else _BLANK)
        ]

    rows: list[tuple[str, str, str, list[float]]] = [
        (
            f"All {counted(validation)}s",
            "",
            f"{cohort.events:,} / {cohort.n_rows:,}",
            figures(validation.card.estimates),
        )
    ]
    for breakdown in validation.breakdowns:
        rows.append((column := cohort.label(breakdown.column), "", "", figures({})))
        cells = event_cells(breakdown.groups, suppress_small)
        rows += [
            (column, group.name, f"{events} / {patients}", figures(group.estimates if events[0].isdigit() else {}))
            for group, (events, _, patients) in zip(breakdown.groups, cells, strict=True)
        ]
    names = [shortened(group or column, 30) + f" ({size})" * bool(size) for column, group, size, _ in rows]
    ratio = f"Observed/expected\n{shortened(endpoint_name(validation))}".strip()
    # The same for every outcome, as a saved CSV is known again by its header.
    header = (
        "Column",
        "Group",
        "Events / size",
        *(f"{a}{b}" for a in ("Discrimination", "O/E") for b in ("", " lower", " upper")),
        "Measure",
    )
    numbers: list[tuple[str | float, ...]] = [header]
    for column, group, size, ends in rows:
        if size:
            numbers.append((column, group, size, *ends, label))
    caption = (
        f"Lines are 95% confidence intervals, and events / {counted(validation)}s are in brackets. The dashed "
        "lines are the figure "
        f"for all patients, and a ratio of 1. A group that is too small has no figures. {source_note(validation)}"
    )
    arguments = names, [not row[1] for row in rows], np.array([row[3] for row in rows]), (label, ratio)
    inches = 6.2, min(0.9 + 0.2 * max(len(rows), 4), 7.8)
    return Chart("Performance by subgroup", _draw, arguments, caption, inches, tuple(numbers))


def _draw(figure: "Figure", names: list[str], bold: list[bool], figures: Floats, labels: tuple[str, str]) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    places, panels = np.arange(len(names)), figures.T.reshape(2, 3, -1)
    for axes, (value, lower, upper), label, line in zip((left, right), panels, labels, (figures[0, 0], 1), strict=True):
        axes.axvline(line, color=GREY, linestyle="--", linewidth=0.9)
        axes.hlines(places, lower, upper, color=MAIN, linewidth=1.3)
        axes.plot(value[1:], places[1:], "s", value[:1], places[:1], "D", color=MAIN, markersize=4.5)
        axes.set_xlabel(label)
        axes.yaxis.grid(False)
        axes.tick_params(axis="y", length=0)
    reach = float(np.clip(np.nanmax(np.abs(np.log(panels[1].clip(1e-3))), initial=0) * 1.1, 0.12, np.log(10.5)))
    right.set(xscale="log", xlim=np.exp([-reach, reach]))
    ticks = [each for each in _RATIO_TICKS if abs(np.log(each)) <= reach]
    outer = len(ticks) // 2
    ticks = ticks[outer % (step := max(1, (outer + 1) // 2 + (outer > 3))) :: step] if outer > 2 else ticks
    right.set_xticks(ticks, [f"{each:g}" for each in ticks])
    right.minorticks_off()
    left.locator_params(axis="x", nbins=5)
    left.set_yticks(places, names, fontsize=min(8.0, 60 * (figure.get_figheight() - 0.6) / len(names)))
    left.set_ylim(len(names) - 0.4, -0.6)
    for text, heading in zip(left.get_yticklabels(), bold, strict=True):
        text.set_fontweight("bold" if heading else "normal")
