"""The manuscript's methods, written from what was done."""

from collections.abc import Iterator

from scorecard_app.reports.accuracy import tables
from scorecard_app.reports.accuracy.sentences import overlap_sentence, resample_sentences
from scorecard_app.reports.journal.building import building_sentences, regression_name, risk_sentences
from scorecard_app.reports.journal.cohort import left_out_table
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.words import count, listing


def write_methods(draft: Draft) -> None:
    """The whole section."""
    card, validation = draft.card, draft.validation
    draft.heading("Methods", 1)
    draft.heading("Participants and outcome")
    draft.ask(
        "give the design, the source and dates of the data, the setting, who was eligible, any treatment given, and "
        "the ethical approval. Say how and when outcome and predictors were measured, and whether blind to each other."
    )
    draft.say(*_outcome(draft))
    draft.heading("Predictors and missing values")
    draft.say(*_predictors(draft))
    if validation.sample_size is not None:
        draft.heading("Sample size")
        draft.say(
            f"We used all the eligible records. By the criteria of Riley et al.{draft.cite('riley')}, with "
            f"{count(validation.sample_size.parameters, 'candidate parameter')}, {validation.sample_size.needed:,} "
            f"patients were needed{draft.see('size', extra=[tables.sample_size_table(validation)])}, and "
            f"{validation.cohort.n_patients:,} were available. This was calculated after the analysis."
        )
    draft.heading("Building the card")
    draft.say(*building_sentences(draft))
    draft.say(*risk_sentences(draft))
    draft.heading("Validation")
    draft.say(*_testing(draft))
    draft.heading("Measures of performance")
    draft.say(*_measures(draft))
    draft.say(*_intervals(draft))
    draft.heading("Software and reporting")
    draft.say(
        f"We used {listing(f'{name} {version}' for name, version in validation.versions.items())}"
        + f", with the random seed {validation.seed}" * card.origin.repeatable
        + ".",
        f"The card dates from {card.date}." * bool(card.date),
        f"The supplement lists the items of TRIPOD+AI{draft.cite('tripod')}.",
        "Counts from 1 to 4 are suppressed." * draft.suppress_small,
    )


def outcome_words(draft: Draft) -> str:
    """The user's words for the outcome, or else its definition."""
    card = draft.card
    span = f" ({card.time_span})" if card.time_span else ""
    return (card.outcome_wording or f"“{card.outcome.describe()}”") + span


def _outcome(draft: Draft) -> Iterator[str]:
    card, outcome, cohort = draft.card, draft.card.outcome, draft.validation.cohort
    yield f"The card is meant for: {card.population.rstrip('.')}." * bool(card.population)
    defined = f", defined as “{outcome.describe()}”" * bool(card.outcome_wording)
    yield f"The {'main ' * bool(draft.validation.further)}outcome was {outcome_words(draft)}{defined}."
    if cohort.follow_up:
        _, *others = cohort.follow_up.horizons
        yield (
            "It was analysed as a time to event, with follow-up from "
            f"“{outcome.follow_up_reading.label or outcome.follow_up}”, and patients were "
            "censored at their last contact."
        )
        yield f"Risks were also estimated at {listing(others)}." * bool(others)
        yield "Risks are cumulative incidences, which allow for the competing event." * bool(outcome.competing)
        yield f"Median follow-up was estimated by the reverse Kaplan–Meier method{draft.cite('schemper')}."
    elif draft.kind == "ordered":
        yield (
            f"It was analysed as an ordered outcome with {len(outcome.grades)} grades, from best to worst: "
            f"{', '.join(outcome.grades)}."
        )
    if cohort.n_patients < cohort.n_rows:
        yield f"The {cohort.n_rows:,} rows came from {cohort.n_patients:,} patients, and each counted as an episode."


def _predictors(draft: Draft) -> Iterator[str]:
    card, cohort = draft.card, draft.validation.cohort
    if draft.validation.kind == "resampled":
        yield (
            f"There {'was' if len(cohort.columns) == 1 else 'were'} "
            f"{count(len(cohort.columns), 'candidate predictor')}."
        )
        if unused := draft.see("predictors", extra=[left_out_table(cohort)]):
            yield f"The file's other variables were not candidates{unused}."
    yield f"Groups of patients were compared by standardised mean differences{draft.cite('austin')}."
    if not any(any(column.missing) for column in cohort.columns) and not cohort.incomplete:
        yield "No value of a predictor was missing."
        return
    yield "No patient was excluded for a missing predictor: a missing value scored the card's points for “not known”."
    if card.origin.repeatable:
        yield "These were the points of the median's band, or of the commonest category, in the training patients."
    if fitted := [part.name for part in card.parts if part.unknown_fitted]:
        yield f"For {listing(fitted)}, they were instead fitted to the outcomes of the patients without a value."
    if draft.validation.completeness:
        yield "Performance is also given for the complete cases."


def _testing(draft: Draft) -> Iterator[str]:
    card, validation = draft.card, draft.validation
    if validation.kind == "external":
        yield f"The card was applied unchanged in {validation.source}."
    elif validation.kind == "apparent":
        yield "The card was applied to the patients that shaped it, so all its figures there are training figures."
    else:
        scheme = validation.plan.scheme
        yield (
            "The card was validated internally by "
            f"{validation.source}{', stratified by outcome' * (scheme != 'groups')}."
        )
        yield (
            "Every step was repeated in each resample: the handling of missing values, the choice of items and "
            "cut-offs, any tuning, the points, the risks and the thresholds."
        )
        if scheme == "bootstrap":
            yield (
                f"Training and out-of-bag figures were combined by the .632+ rule{draft.cite('efron')}, with its "
                "weight taken from the AUC."
            )
        yield "Rows of one patient were kept together." * (validation.cohort.n_patients < validation.cohort.n_rows)
        yield (
            "Discrimination was calculated within each resample and averaged, so that different cards' totals were "
            "never pooled. Sensitivity and specificity are those of the final card's own thresholds in all the "
            "patients, less the optimism that the same rule showed in the resamples. The risk groups' validated "
            "risks and likelihood ratios follow from them."
        )
        if (same := validation.model("continuous")) and (whole := validation.model("smooth")):
            yield (
                f"On the same resamples, we compared the card with a model of its items without bands or points "
                f"(“{same.name}”), and with the additive {regression_name(draft)} model (“{whole.name}”)."
            )
        yield from resample_sentences(card, validation)
        yield (
            f"We called a card useful only if the 99% CI of its {'C-index' if validation.endpoint else 'AUC'} "
            "lay above 0.5."
        )
    for test in draft.externals:
        if test is validation.held_out:
            yield (
                f"The {test.source} were kept apart from the start, as a non-random split. "
                "They had no part in building the card, which was then tested on them unchanged."
            )
        else:
            yield f"The finished card was applied, unchanged, to {test.source}. {overlap_sentence(card, test)}".rstrip()
    if scores := dict.fromkeys(model.name for test in draft.tests for model in test.models if model.role == "existing"):
        yield f"It was compared with {listing(scores)}, on the patients who had both."
    if columns := dict.fromkeys(test.cohort.label(each.column) for test in draft.tests for each in test.breakdowns):
        yield f"Performance was also examined within the groups of {listing(columns)}."


def _measures(draft: Draft) -> Iterator[str]:
    area = "the area under the receiver operating characteristic (ROC) curve (AUC)"
    if draft.kind == "timed":
        yield (
            f"Discrimination was measured by Harrell's C-index over all the follow-up{draft.cite('harrell')}, by Uno's "
            f"C up to the main horizon{draft.cite('uno')}, and at each horizon by {area}."
        )
        if draft.card.outcome.competing:
            yield (
                f"In these, a patient with a competing event counted as never having the event{draft.cite('wolbers')}."
            )
        yield (
            "All the measures at a horizon used inverse probability of censoring weights, from the Kaplan–Meier "
            f"estimate of censoring{draft.cite('graf')}."
        )
    elif draft.kind == "ordered":
        yield (
            "Discrimination was measured by the C-index over all pairs of patients with different "
            f"grades{draft.cite('harrell')}, and at each split by {area}. The other measures are for one "
            "split at a time."
        )
    else:
        yield f"Discrimination was measured by {area}."
    found = draft.validation.card
    if found.calibration:
        ratio = "the ratio of observed to expected risk, " * ("observed_expected" in found.estimates)
        curve = ", with a restricted cubic spline in the predicted log-odds" * bool(found.calibration_curve)
        yield (
            f"Calibration was assessed by {ratio}the calibration slope and intercept, and a "
            f"plot{curve}{draft.cite('calibration')}."
        )
        scaled = (
            "; the scaled Brier score is the share of that error which is removed, against giving everyone the "
            "overall risk"
        )
        yield f"The Brier score is the mean squared error of the risks{scaled * ('scaled_brier' in found.estimates)}."
        yield f"Clinical usefulness was assessed by net benefit, against treating all or none{draft.cite('vickers')}."


def _intervals(draft: Draft) -> Iterator[str]:
    validation = draft.validation
    yield (
        f"All intervals are 95% CIs. The variance of the AUC was DeLong's{draft.cite('delong')}, and those of "
        f"{'the C-index, ' * bool(validation.endpoint)}the Brier scores and the measures of calibration came from each "
        "patient's influence on them (the infinitesimal "
        f"jackknife){', including, at a horizon, that through the censoring weights' * (draft.kind == 'timed')}."
    )
    yield (
        "CIs were symmetric on the logit scale for discrimination and the Brier score, on the log scale for "
        "observed/expected, and otherwise on the measure's own scale. The bands of curves are pointwise."
    )
    ratios = "likelihood ratios" + " and predictive values" * validation.prevalence_adjusted
    yield (
        f"Proportions have Wilson's intervals{draft.cite('wilson')}, and those of {ratios} were recovered from "
        f"them{draft.cite('zou')}."
    )
    if validation.kind == "resampled":
        yield (
            "In the internal validation, each patient counted once however often they were tested. The variances of "
            "discrimination, calibration and the Brier scores were multiplied by a factor from 1 to 2 that grows with "
            "the disagreement between the resamples' cards, and the CIs at a threshold were widened for the "
            "error of the optimism."
        )
    if any(len(test.models) > 1 for test in draft.tests):
        yield (
            "Differences between models were paired, with Agresti and Min's intervals at a "
            f"threshold{draft.cite('agresti')}, and P values are from two-sided Wald tests."
        )
