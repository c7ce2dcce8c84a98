"""A study's cards beside one another."""

from collections.abc import Sequence

from scorecard_app.reports.accuracy.sentences import with_interval
from scorecard_app.reports.document.table import Table
from scorecard_app.study import Build, Study
from scorecard_app.words import listing, percent


def summary_table(study: Study, checking: Sequence[int] = ()) -> Table:
    """One row for each card that is not hidden. `checking` are those whose validation is under way."""
    rows = []
    for index in study.listed:
        build = study.builds[index]
        bands = sum(len(part.bands()) for item in build.card.items for part in item.parts)
        size = (str(len(build.card.items)), str(bands))
        rows.append(("", card_name(study, index), _source(study, build, index in checking), *size, *_figures(build)))
    cards = (study.builds[index].card for index in study.listed)
    measures = dict.fromkeys(
        "AUC" if each.outcome.kind == "binary" or each.censored_left_out else "C-index" for each in cards
    )
    return Table(
        title="Cards in this study: click one to show it, and tick those to draw below",
        header=(
            "Draw",
            "Card",
            "Figures from",
            "Items",
            "Bands",
            f"{listing(measures, 'or')} (95% interval)",
            "Sensitivity",
            "Specificity",
            "Brier",
        ),
        rows=tuple(rows),
        note="The best-looking of many cards is partly lucky, so prefer the simpler one when the intervals overlap. "
        "The report says among how many a card was chosen, hidden ones included.",
        labels=3,
        marked=study.listed.index(study.shown) if study.shown in study.listed else None,
    )


def differing_settings(builds: Sequence[Build]) -> list[tuple[str, ...]]:
    """For each build, the phrases about its making that do not hold for all the others. Its name is not repeated."""
    phrases = [
        (
            f"Outcome: {each.card.outcome.describe()}",
            *(each.settings.describe() if each.settings else ()),
        )
        for each in builds
    ]
    # An edited or entered card has no settings, which is no reason to repeat all those of the others.
    built = [own for own, each in zip(phrases, builds, strict=True) if each.settings]
    shared = {phrase for own in phrases for phrase in own[:1] if all(phrase in other for other in phrases)}
    shared |= {phrase for own in built for phrase in own[1:] if all(phrase in other for other in built)}
    return [
        tuple(phrase for phrase in own if phrase not in shared and phrase != each.name)
        for own, each in zip(phrases, builds, strict=True)
    ]


def card_name(study: Study, index: int) -> str:
    """Its number and its name."""
    return f"{index + 1}. {study.builds[index].name}"


def _source(study: Study, build: Build, checking: bool) -> str:
    if checking or build.validation is None:
        return "being checked…" if checking else "the card file" if build.card.validation else "not validated"
    source = {"resampled": "unseen patients", "external": "an external test", "apparent": "training patients"}
    remarks = ["no better than chance"] * (not build.validation.useful)
    remarks += ["failed an external test"] * any(not test.useful for test in build.externals)
    remarks += ["an AUC without the censored patients"] * build.card.censored_left_out
    remarks += ["other data or outcome"] * (build.data_version != study.data_version)
    return "; ".join((source[build.validation.kind], *remarks))


def _figures(build: Build) -> tuple[str, ...]:
    if build.validation is None:
        return ("",) * 4
    auc, estimates = build.validation.discrimination, build.validation.card.estimates
    rates = (percent(estimates[name].value) if name in estimates else "" for name in ("sensitivity", "specificity"))
    brier = f"{estimates['brier'].value:.3f}" if "brier" in estimates else ""
    return with_interval(auc, 3), *rates, brier
