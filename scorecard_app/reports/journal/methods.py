"""The report's methods and limitations, written from what was actually done."""

from collections.abc import Iterator, Sequence

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.evidence import chance_warning, size_warning
from scorecard_app.evaluation.results import Validation
from scorecard_app.methods.registry import METHODS, NORMS, describe_levels
from scorecard_app.reports.accuracy.sentences import prevalence_sentence, resample_sentences, target_warning
from scorecard_app.words import count, listing, number, percent

_STABLE = 0.6


def methods_paragraphs(card: Scorecard, validation: Validation, chosen_among: int = 1) -> tuple[str, ...]:
    """How the card was made, and how it was tested."""
    paragraphs = _making(card, validation, chosen_among), _testing(card, validation), _measuring(validation)
    return tuple(" ".join(filter(None, sentences)) for sentences in paragraphs)


def _making(card: Scorecard, validation: Validation, chosen_among: int) -> Iterator[str]:
    cohort, settings = validation.cohort, card.settings
    span = f" ({card.time_span})" if card.time_span else ""
    yield f"The outcome was “{card.outcome.describe()}”{span}, which {cohort.events:,} of {cohort.n_rows:,} had."
    if card.origin.independent or settings is None:
        yield "The score's items, cut-offs and points were entered by the user."
    else:
        yield from _build(settings, len(cohort.columns) if validation.kind == "resampled" else None)
        if not card.origin.testable:
            yield "The user then edited the card by hand, with the results in view."
        elif card.search is not None:
            yield f"The result is the {card.search.describe().lower()}."
    if card.risks is not None:
        shrunk = ", its slope shrunk for the number of parameters fitted" * card.origin.repeatable
        yield f"Totals were turned into risks by logistic regression on the total{shrunk}."
        yield "Their intervals allow for the scatter of true risks about that line, as well as for its uncertainty."
    if card.recalibrated_on:
        yield (
            f"The risks on the card were then recalibrated on {card.recalibrated_on}, with the points unchanged. "
            "The results below were obtained before that."
        )
    yield f"The rule for the action threshold was {card.rule.describe()}."
    if chosen_among > 1:
        yield f"This card was chosen among {chosen_among} that were tried on the same patients."


def _build(settings: Settings, candidates: int | None) -> Iterator[str]:
    method = METHODS[settings.method]
    columns = "the candidate columns" if candidates is None else count(candidates, "candidate column")
    yield (
        f"An additive logistic model with penalised curves was fitted to {columns}, and at most "
        f"{count(settings.max_items, 'item')} were chosen to reproduce its predictions best."
    )
    levels = describe_levels(settings.allowed_points)
    if "max_cuts" in method.options:
        yield (
            f"Each item got at most {count(settings.max_cuts, 'round cut-off')}, and points ({levels}) that follow "
            "that model's predicted risks, rising, falling or turning once."
        )
    else:
        norm = f", under the {NORMS[settings.norm]} norm" if "norm" in method.options else ""
        tuned = "tuned by inner cross-validation" if settings.tune_cost else f"= {number(settings.cost)}"
        cost = f", with C {tuned}" if "cost" in method.options else ""
        yield f"Numbers were cut into equal, round steps, and each step or category got a weight ({levels})."
        yield f"The method was “{method.published}”{norm}{cost}."
    if others := settings.describe()[2:]:
        yield f"Other settings: {'; '.join(others)}."


def _testing(card: Scorecard, validation: Validation) -> Iterator[str]:
    if validation.kind == "external":
        yield f"The card was applied unchanged to {validation.source}."
    elif validation.kind == "apparent":
        yield "The card was applied to the patients that shaped it, so all its figures are training figures."
    else:
        stratified = "" if validation.plan.scheme == "groups" else ", stratified by outcome"
        yield f"The card was validated internally by {validation.source}{stratified}."
        yield (
            "Every step was repeated in each resample: filling gaps, choosing items and cut-offs, any tuning, points, "
            "risks and the action threshold."
        )
        if validation.plan.scheme == "bootstrap":
            yield "Training and out-of-bag figures were combined by the .632+ rule, with its weight taken from the AUC."
        if validation.cohort.n_patients < validation.cohort.n_rows:
            yield "Rows of one patient were kept together."
        yield (
            "On the same resamples, the card was compared with the same method with unrestricted weights on the same "
            "items, and with the additive model on all columns."
        )
        yield from resample_sentences(card, validation)
    if comparators := [model.name for model in validation.models if model.role == "existing"]:
        yield f"It was also compared with {listing(comparators)}, on the patients who had both."


def _measuring(validation: Validation) -> Iterator[str]:
    if validation.kind == "resampled":
        yield "The AUC was calculated within each resample and averaged: different cards' totals were never pooled."
    yield (
        "Intervals are 95%. Those of the AUC (DeLong's method), the Brier score and the calibration slope and "
        "intercept come from each patient's influence on the figure"
        + ", widened for the instability of the build" * (validation.kind == "resampled")
        + "; those of shares are Wilson's. Differences between models are paired."
    )
    yield "Clinical use was assessed by net benefit, against treating all or none."
    if validation.sample_size is not None:
        yield "A card was called useful only if the 99% interval of its AUC lay above 0.5."
        yield "The sample size needed was calculated by the criteria of Riley et al. (BMJ 2020;368:m441)."
    yield prevalence_sentence(validation)


def limitations(
    card: Scorecard, validation: Validation, externals: Sequence[Validation] = (), chosen_among: int = 1
) -> tuple[str, ...]:
    """What a reader should bear in mind, as far as the program can know it."""
    return tuple(dict.fromkeys(filter(None, _limitations(card, validation, externals, chosen_among))))


def _limitations(
    card: Scorecard, validation: Validation, externals: Sequence[Validation], chosen_among: int
) -> Iterator[str]:
    cohort, tests = validation.cohort, (validation, *externals)
    yield from (chance_warning(validation), size_warning(validation), target_warning(card, validation), *card.cautions)
    for test in externals:
        yield from (f"On {test.source}: {each}" for each in (chance_warning(test), size_warning(test)) if each)
    if validation.kind == "apparent":
        yield "The card was not validated in this cohort: its training figures are likely to flatter it."
    if not card.external and not any(test.kind == "external" for test in tests):
        yield "The card has not been validated externally. It may do worse in other places, periods or patients."
    if chosen_among > 1:
        yield (
            f"The card was chosen among {chosen_among}. Validation does not repeat that choice, so the best figure of "
            "several is somewhat optimistic."
        )
    if validation.kind == "resampled":
        yield (
            "Resampling tests the way in which the card was built, and not this very card. Columns, settings or a "
            "threshold that were chosen after seeing results are outside that test."
        )
    if shaky := [name for name in card.columns if validation.selection_frequency.get(name, 1) < _STABLE]:
        yield f"The items are unstable: under {percent(_STABLE)} of the resamples chose {listing(shaky, 'or')}."
    slope = validation.card.estimates.get("slope")
    if validation.useful and slope is not None and not slope.lower <= 1 <= slope.upper:
        yield f"The calibration slope differs from 1: the risks are too {'extreme' if slope.value < 1 else 'cautious'}."
    if cohort.incomplete:
        yield (
            f"{percent(cohort.incomplete / cohort.n_rows, 1)} of the patients lacked an item. Gaps got one fixed "
            "value, as they will at the bedside; there was no multiple imputation."
        )
    if card.recalibrated_on:
        yield f"The recalibrated risks have not been tested in patients other than those of {card.recalibrated_on}."
    if validation.prevalence_adjusted:
        yield "The risks rest on the stated event rate, and on cases and controls that are typical of their groups."
    if not validation.breakdowns:
        yield "Accuracy was not examined within subgroups, such as sex, age or ethnic group."
    yield "The outcome is treated as yes or no, without a model of censoring or competing risks."
    yield "Points show association, and not cause: changing an item need not change the risk."
