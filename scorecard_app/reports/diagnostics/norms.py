"""The three norms side by side, as figures and tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from scorecard_app.cards.items import Item
from scorecard_app.methods.registry import NORMS
from scorecard_app.reports.card.wording import item_title
from scorecard_app.reports.document.charts import GREY, MAIN, ORANGE, Chart
from scorecard_app.reports.document.table import NONE, Table
from scorecard_app.words import listing, number, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from scorecard_app.evaluation.norms import NormComparison, NormResult


def norm_charts(comparison: "NormComparison") -> tuple[Chart, Chart]:
    """The fit to all the patients, and the cross-validated accuracy, with errors weighed as the planes weigh them."""
    names = [NORMS[each.settings.norm] for each in comparison.results]
    share = _event_share(comparison)
    plain = comparison.results[0].settings.as_published and comparison.results[0].settings.miss_cost is None
    measure = "accuracy" if plain else "balanced accuracy" if share == 0.5 else "cost-weighted accuracy"
    weighing = "" if plain else f" The patients with the event count for {percent(share)}, as they do in the fit."

    def chart(title: str, which: str, caption: str) -> Chart:
        bars = [
            [share * getattr(cases, kind) / cases.patients + (1 - share) * getattr(others, kind) / others.patients
             for cases, others in (getattr(each, which) for each in comparison.results)]
            for kind in ("right", "on")
        ]  # fmt: skip
        return Chart(title, _draw_accuracy, (names, bars, max(share, 1 - share), measure), caption + weighing)

    return (
        chart("Fit to all the patients", "fitted", "From the training patients, and so flattering."),
        chart(f"{comparison.folds}-fold {measure}", "unseen", "From patients that each build did not see."),
    )


def _event_share(comparison: "NormComparison") -> float:
    """The share of the planes' loss that the patients with the event carry."""
    settings, (cases, others) = comparison.results[0].settings, comparison.results[0].fitted
    if settings.miss_cost is None and not settings.as_published:
        return 0.5
    weight = cases.patients * (settings.miss_cost or 1)
    return weight / (weight + others.patients)


def norm_table(comparison: "NormComparison") -> Table:
    """Each norm's figures."""
    labels = (
        "Own side, training patients",
        "On the plane, training patients",
        "Accuracy, unseen patients",
        "Balanced accuracy, unseen patients",
        "Sensitivity, unseen patients",
        "Specificity, unseen patients",
        "AUC of the plane, unseen patients",
        "AUC of the card, unseen patients",
        "Plane on all patients",
        "Folds cut short by the time limit",
    )
    columns = [_figures(each) for each in comparison.results]
    note = (
        f"Always guessing the commoner outcome is right for {percent(comparison.guessing, 1)}. A plane that weighs a "
        "rare outcome more can fall below that and still be of use, so read balanced accuracy too. A patient "
        "on the plane never counts as right. The best of three looks a little better than it is."
    )
    return Table("The norms side by side", ("", *NORMS.values()), tuple(zip(labels, *columns, strict=True)), note)


def norm_cards_table(comparison: "NormComparison") -> Table:
    """The three cards' points. They share their bands, so each band has one row."""
    cards = [{item.column: item for item in each.card.items} for each in comparison.results]
    rows = []
    for column in dict.fromkeys(name for card in cards for name in card):
        items = [card.get(column) for card in cards]
        fullest = max(filter(None, items), key=lambda item: len(item.band_points))
        for index, (wording, points) in enumerate(_bands(fullest, items)):
            rows.append(("" if index else item_title(fullest), wording, *points))
    note = "A dash means that the item is not on that norm’s card." if rows else "No norm gave a card with any items."
    return Table("Each norm’s card", ("Item", "Band", *NORMS.values()), tuple(rows), note, labels=2)


def _bands(fullest: Item, items: list[Item | None]) -> Iterator[tuple[str, tuple[str, ...]]]:
    def points(item: Item | None, band: int | None) -> str:
        if item is None:
            return NONE
        return number(item.unknown if band is None else item.band_points[min(band, len(item.band_points) - 1)])

    alike: dict[object, tuple[list[str], tuple[str, ...]]] = {}
    for index, wording in enumerate(fullest.categories or [band.wording for band in fullest.bands()]):
        cells = tuple(points(item, index) for item in items)
        alike.setdefault(cells if fullest.categories else index, ([], cells))[0].append(wording)
    for wordings, cells in alike.values():
        yield listing(wordings, "or"), cells
    yield "not known", tuple(points(item, None) for item in items)


def _figures(result: "NormResult") -> tuple[str, ...]:
    fitted, unseen = (with_event + without for with_event, without in (result.fitted, result.unseen))
    shares = [sides.right / sides.patients for sides in result.unseen]
    return (
        percent(fitted.right / fitted.patients, 1),
        f"{fitted.on:,}",
        *(percent(share, 1) for share in (unseen.right / unseen.patients, sum(shares) / 2, *shares)),
        f"{result.plane_auc:.3f}",
        f"{result.card_auc:.3f}",
        "proven best" if result.card.search and result.card.search.proven else "best found",
        str(result.folds_cut_short),
    )


def _draw_accuracy(
    figure: "Figure", names: list[str], shares: list[list[float]], guessing: float, measure: str
) -> None:
    axes = figure.subplots()
    right, on = 100 * np.array(shares)
    bars = axes.bar(names, right, 0.55, color=MAIN, label="Own side")
    if on.any():
        axes.bar(names, on, 0.55, bottom=right, color=GREY, label="On the plane")
    for bar, share in zip(bars, right, strict=True):
        axes.text(bar.get_center()[0], 4, f"{share:.1f}%", ha="center", color="white" if share > 14 else None)
    axes.axhline(100 * guessing, color=ORANGE, linestyle="--", label="Guessing")
    axes.set_ylim(0, 100)
    axes.set_ylabel(f"{measure.capitalize()} (%)")
    axes.grid(axis="x", visible=False)
    figure.legend(loc="outside upper right", ncols=3, columnspacing=1)
