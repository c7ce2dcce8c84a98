"""What a reader should bear in mind, as far as the program can know it."""

from collections.abc import Iterator

from scorecard_app.evaluation.evidence import chance_warning, size_warning
from scorecard_app.reports.accuracy.sentences import calibration_faults, counted, overlap_sentence, target_warning
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.words import listing, percent

_STABLE = 0.6


def limitations(draft: Draft) -> tuple[str, ...]:
    """Each once, the gravest first."""
    return tuple(dict.fromkeys(filter(None, _limitations(draft))))


def _limitations(draft: Draft) -> Iterator[str]:
    card, validation, cohort = draft.card, draft.validation, draft.validation.cohort
    yield from (chance_warning(validation), size_warning(validation), target_warning(card, validation), *card.cautions)
    for test in draft.externals:
        yield from (
            f"In {test.source}: {each}"
            for each in (chance_warning(test), size_warning(test), "" if test.overlap else overlap_sentence(card, test))
            if each
        )
    if validation.kind == "apparent":
        yield "The card was not validated in this cohort: its training figures are likely to flatter it."
    if not draft.externally_tested and not any(
        test.overlap is not None and not test.held_out for test in card.external
    ):
        yield "The card has not been validated externally. It may do worse in other places, periods or patients."
    if draft.chosen_among > 1:
        yield (
            f"The card was chosen among {draft.chosen_among}. Validation does not repeat that choice, so the best "
            "figure of several is somewhat optimistic."
        )
    if validation.kind == "resampled":
        yield (
            "Resampling tests the way in which the card was built, and not this very card. Predictors, settings or a "
            "threshold that were chosen after seeing results are outside that test."
        )
    if shaky := [cohort.label(name) for name in card.columns if validation.selection_frequency.get(name, 1) < _STABLE]:
        yield f"The items are unstable: under {percent(_STABLE)} of the resamples chose {listing(shaky, 'or')}."
    for test in draft.tests:
        if test.useful and test.kind != "apparent" and (faults := calibration_faults(test)):
            where = "In internal validation" if test.kind == "resampled" else f"In {test.source}"
            yield f"{where}, the risks were {' and '.join(faults)}."
    if cohort.incomplete:
        share = "Some" if draft.suppress_small else percent(cohort.incomplete / cohort.n_rows, 1)
        yield (
            f"{share} of the {counted(validation)}s lacked an item. A missing value got fixed points, as it will "
            "at the bedside; "
            "there was no multiple imputation."
        )
    if card.recalibrated_on:
        yield f"The recalibrated risks have not been tested in patients other than those of {card.recalibrated_on}."
    if validation.prevalence_adjusted:
        yield "The risks rest on the stated event rate, and on cases and controls that are typical of their groups."
    if not any(test.breakdowns for test in draft.tests):
        yield "Performance was not examined within subgroups, such as sex, age or ethnic group."
    if card.censored_left_out:
        yield "Patients who were censored before the horizon were left out, so the risks may be too high."
    elif draft.kind == "binary":
        yield "The outcome was taken as yes or no, which assumes that everyone was followed for long enough to know it."
    elif draft.kind == "timed" and cohort.censored:
        yield "The analysis assumes that those who were censored had the same outlook as those who were still followed."
        if not card.outcome.competing:
            yield "No competing event was modelled. If other events ended follow-up for good, the risks are too high."
    yield "Points show association, and not cause: changing an item need not change the risk."
