"""The flow diagram: from the rows of the data file to the patients analysed, and their outcomes."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.outcomes.tables import GradeTable
from scorecard_app.reports.accuracy.tables import joined
from scorecard_app.reports.document.charts import GREY, Chart, shortened
from scorecard_app.reports.document.counts import count_cells, suppression_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINE, _PADDING, _ARROW = 0.145, 0.16, 0.26
"""In inches."""


def outcome_counts(card: Scorecard, validation: Validation) -> list[tuple[str, int]]:
    """The patients by what happened to them. The counts add up to those analysed."""
    cohort, within = validation.cohort, validation.endpoint
    if isinstance(table := validation.outcomes, GradeTable):
        names = (f"Grade {each}" if each.isdigit() else each for each in table.grades)
        return list(zip(names, np.sum(table.counts, axis=0).tolist(), strict=True))
    if cohort.follow_up is None:
        return [("With the event", cohort.events), ("Without the event", cohort.n_rows - cohort.events)]
    competing = cohort.follow_up.competing
    return [
        (f"Event {within}", cohort.events),
        *[(f"Competing event {within}", competing)] * bool(card.outcome.competing),
        (f"Censored {within}", cohort.censored),
        (
            f"Event-free at {within.removeprefix('within ')}",
            cohort.n_rows - cohort.events - competing - cohort.censored,
        ),
    ]


def flow_chart(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Chart:
    """Every row of the file is in one box."""
    cohort, outcomes = validation.cohort, outcome_counts(card, validation)
    *gone, _, rows = count_cells([[*(amount for _, amount in cohort.flow), cohort.n_rows]], False)[0]
    if suppress_small and cohort.flow:
        gone = count_cells([[amount for _, amount in cohort.flow]], True)[0][:-1]
        # The file's total would give a lone suppressed count away.
        rows = (
            "*"
            if sum(not each[0].isdigit() for each in gone) == 1 or len(gone) > 1 > sum(map(str.isdigit, gone))
            else rows
        )
    ends = count_cells([[amount for _, amount in outcomes]], suppress_small)[0]
    steps = [("Rows in the data file", rows), *((why, n) for (why, _), n in zip(cohort.flow, gone, strict=True))]
    analysed = f"Analysed: {cohort.n_rows:,} " + (
        f"rows of {cohort.n_patients:,} patients" if cohort.n_patients < cohort.n_rows else "patients"
    )
    side = [
        line
        for (why, _), n in zip(cohort.flow, gone, strict=True)
        for line in textwrap.wrap(f"• {why}: {n}", 42, subsequent_indent="   ", max_lines=4)
    ]
    width = min(26, 76 // len(outcomes) - 2)
    boxes = [
        [*textwrap.wrap(shortened(name, 50), max(width, 1)), f"n = {n}"]
        for (name, _), n in zip(outcomes, ends, strict=False)
    ]
    if max(len(word) for name, _ in outcomes for word in (*name.split(), f"n = {cohort.n_rows:,}")) > width:
        boxes = [[f"{shortened(name, 40)}: {n}" for (name, _), n in zip(outcomes, ends, strict=False)]]
    steps += [("Analysed", f"{cohort.n_rows:,}"), *((name, n) for (name, _), n in zip(outcomes, ends, strict=False))]
    arguments = (
        f"Rows in the data file: {rows}",
        ["Not used to build the card" if validation.held_out else "Excluded", *side] * bool(side),
        analysed,
        boxes,
    )
    caption = joined("No row was excluded." * (not side), suppression_note(steps))
    numbers = ("Step", "Rows"), *((step, n.replace(",", "")) for step, n in steps)
    return Chart(
        "Flow of patients", _draw, arguments, caption, (6.0, sum(_heights(arguments[1], boxes)) + 0.1), numbers
    )


def _heights(side: list[str], boxes: list[list[str]]) -> tuple[float, ...]:
    """Of the first box, the space beside the exclusions, the second box, the branches, and the outcomes."""
    one = _LINE + _PADDING
    return (
        one,
        _ARROW + _LINE * len(side) + _PADDING * bool(side),
        one,
        1.5 * _ARROW,
        _LINE * max(map(len, boxes)) + _PADDING,
    )


def _draw(figure: "Figure", first: str, side: list[str], analysed: str, boxes: list[list[str]]) -> None:
    from matplotlib.patches import Rectangle

    tops = np.cumsum([0, *_heights(side, boxes)]).tolist()
    axes = figure.add_subplot(xlim=(-0.005, 1.005), ylim=(tops[-1] + 0.02, -0.02))
    axes.axis("off")

    def box(lines: list[str], left: float, right: float, top: float, bottom: float, *, centred: bool = True) -> None:
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor=GREY))
        x, align = ((left + right) / 2, "center") if centred else (left + 0.012, "left")
        axes.text(x, (top + bottom) / 2, "\n".join(lines), ha=align, va="center", fontsize=8)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style: dict[str, Any] = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=style)

    for text, top in ((first, 0), (analysed, 2)):
        box([text], 0.23, 0.77, tops[top], tops[top + 1])
    arrow((0.5, tops[1]), (0.5, tops[2]))
    if side:
        box(side, 0.55, 1, tops[1] + _ARROW / 2, tops[2] - _ARROW / 2, centred=False)
        arrow((0.5, middle := (tops[1] + tops[2]) / 2), (0.55, middle))
    width, fork = (0.33 if len(boxes) == 2 else min(1 / len(boxes), 0.57)), tops[3] + _ARROW / 2
    centres = 0.5 + width * (np.arange(len(boxes)) - (len(boxes) - 1) / 2)
    axes.plot([0.5, 0.5, np.nan, centres[0], centres[-1]], [tops[3], fork, np.nan, fork, fork], color=GREY, linewidth=1)
    for centre, lines in zip(centres.tolist(), boxes, strict=True):
        arrow((centre, fork), (centre, tops[4]))
        box(lines, centre - 0.47 * width, centre + 0.47 * width, tops[4], tops[5])
