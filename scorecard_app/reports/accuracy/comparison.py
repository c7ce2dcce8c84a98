"""A study's cards beside one another."""

from collections.abc import Sequence

from scorecard_app.cards.items import Item
from scorecard_app.reports.document.table import Table
from scorecard_app.study import Build, Study
from scorecard_app.words import number, percent

_MAX_SIDE_BY_SIDE = 8


def summary_table(study: Study, checking: Sequence[int] = ()) -> Table:
    """One row for each card, the latest last. `checking` are those whose validation is under way."""
    rows = []
    for index, build in enumerate(study.builds):
        bands = sum(len(part.bands()) for item in build.card.items for part in item.parts)
        size = (str(len(build.card.items)), str(bands))
        rows.append((_title(study, index), _standing(study, build, index in checking), *size, *_figures(build)))
    return Table(
        title="Cards in this study",
        header=("Card", "Figures from", "Items", "Bands", "AUC (95% interval)", "Sensitivity", "Specificity", "Brier"),
        rows=tuple(rows),
        note="Click a card to show it. The best-looking of many cards is partly lucky, so prefer the simpler one when "
        "the intervals overlap. The report says among how many a card was chosen.",
        labels=2,
        marked=study.shown,
    )


def side_by_side(study: Study) -> Table:
    """The settings and items of the card on screen and of the latest others, one card a column."""
    latest = [*([] if study.shown is None else [study.shown]), *reversed(range(len(study.builds)))]
    places = sorted(list(dict.fromkeys(latest))[:_MAX_SIDE_BY_SIDE])
    cards = [study.builds[index].card for index in places]
    items = [{item.name: item for item in card.items} for card in cards]
    rows = [
        ("Outcome", *(card.outcome.describe() for card in cards)),
        ("Settings", *("\n".join(card.settings.describe()) if card.settings else "" for card in cards)),
        *(
            (name, *(_bands(each[name]) if name in each else "" for each in items))
            for name in dict.fromkeys(name for each in items for name in each)
        ),
        ("Act at", *(f"{number(card.threshold.total)} or more" if card.threshold else "" for card in cards)),
    ]
    header = ("", *(f"Card {index + 1}" for index in places))
    note = "Click an earlier card above to bring it into this table." if len(places) < len(study.builds) else ""
    return Table("Side by side", header, tuple(rows), note, labels=len(header))


def _title(study: Study, index: int) -> str:
    return f"{index + 1}. {study.builds[index].name}"


def _standing(study: Study, build: Build, checking: bool) -> str:
    if checking or build.validation is None:
        return "being checked…" if checking else "the card file" if build.card.validation else "not validated"
    source = {"resampled": "unseen patients", "external": "an external test", "apparent": "training patients"}
    remarks = ["no better than chance"] * (not build.validation.useful)
    remarks += ["failed an external test"] * any(not test.useful for test in build.externals)
    remarks += ["other data or outcome"] * (build.data_version != study.data_version)
    return "; ".join((source[build.validation.kind], *remarks))


def _figures(build: Build) -> tuple[str, ...]:
    if build.validation is None:
        return ("",) * 4
    auc, estimates = build.validation.auc, build.validation.card.estimates
    rates = (percent(estimates[name].value) if name in estimates else "" for name in ("sensitivity", "specificity"))
    brier = f"{estimates['brier'].value:.3f}" if "brier" in estimates else ""
    return f"{auc.value:.3f} ({auc.lower:.3f} to {auc.upper:.3f})", *rates, brier


def _bands(item: Item) -> str:
    return "\n".join(
        f"{part.name + ' ' if item.either else ''}{band.wording}: {number(band.points)}"
        for part in item.parts
        for band in part.bands()
    )
