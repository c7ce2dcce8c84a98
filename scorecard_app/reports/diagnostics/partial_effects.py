"""A bedside card's bands, drawn over the smooth curves that they stand for."""

from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.methods.bedside.partial_effects import PartialEffect, PartialEffects
from scorecard_app.reports.card.wording import item_title
from scorecard_app.reports.document.charts import MAIN, ORANGE, Chart, shortened
from scorecard_app.reports.document.table import NONE, Table
from scorecard_app.words import number, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NAMED = 14


def curve_chart(curve: PartialEffect) -> Chart:
    """One item's points beside its smooth effect."""
    return Chart(item_title(curve.item), _draw_number if curve.values else _draw_categories, (curve,))


def bands_table(curves: PartialEffects) -> Table:
    """The patients and events behind each printed band."""
    rows = []
    for curve in curves.items:
        item = curve.item
        for index, band in enumerate(item.bands()):
            within = (
                np.equal(item.band_points, band.points) if item.categories else np.arange(len(item.points)) == index
            )
            patients, events = (int(np.array(each)[within].sum()) for each in (curve.patients, curve.events))
            rate = percent(events / patients, 1) if patients else NONE
            title = "" if index else item_title(item)
            rows.append((title, band.wording, number(band.points), f"{patients:,}", f"{events:,}", rate))
    note = (
        "From the training patients whose value is known. Points allow for the other items, so they need not follow "
        "these rates exactly."
    )
    header = ("Item", "Band", "Points", "Patients", "Events", "Event rate")
    return Table("Patients in each band", header, tuple(rows), note, labels=2)


def _draw_number(figure: "Figure", curve: PartialEffect) -> None:
    axes, item = figure.subplots(), curve.item
    room = 0.04 * (curve.values[-1] - curve.values[0])
    edges = [curve.values[0] - room, *item.cuts, curve.values[-1] + room]
    axes.stairs(item.points, edges, baseline=None, color=MAIN, linewidth=2.2, label="On the card")
    axes.plot(curve.values, curve.curve, color=ORANGE, linestyle="--", label="Smooth model")
    axes.set(xlim=(edges[0], edges[-1]), xlabel=shortened(item_title(item), 44), ylabel="Points")
    axes.locator_params(axis="x", nbins=6)
    figure.legend(loc="outside upper right", ncols=2)


def _draw_categories(figure: "Figure", curve: PartialEffect) -> None:
    axes, item = figure.subplots(), curve.item
    names = list(item.categories) or [band.wording for band in item.bands()]
    commonest = np.sort(np.argsort(np.negative(curve.patients), kind="stable")[:_MAX_NAMED])
    shown = sorted(commonest.tolist(), key=lambda index: item.band_points[index])
    rows = range(len(shown))
    axes.plot([item.band_points[index] for index in shown], rows, "s", color=MAIN, label="On the card")
    smooth = [curve.curve[index] for index in shown]
    axes.plot(smooth, rows, "o", color=ORANGE, markerfacecolor="none", markeredgewidth=1.5, label="Smooth model")
    axes.set_yticks(rows, [shortened(names[index], 22) for index in shown], fontsize=8.5 if len(shown) <= 8 else 6.5)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.set_xlabel("Points" if len(shown) == len(names) else f"Points (the {len(shown)} commonest of {len(names)})")
    figure.legend(loc="outside upper right", ncols=2)
