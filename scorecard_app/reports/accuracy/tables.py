"""The tables of a validation's accuracy, made once for the window, the report and the terminal."""

from collections.abc import Iterator

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Breakdown, Estimate, Estimates, Performance, Validation
from scorecard_app.evaluation.statistics.metrics import METRICS
from scorecard_app.reports.accuracy.sentences import (
    card_minus,
    counted,
    decimal,
    endpoint_name,
    endpoint_note,
    event_words,
    for_endpoint,
    main_metric,
    outcome_kind,
    p_value,
    prevalence_sentence,
    ratio_with_interval,
    share_with_interval,
    threshold_is_tested,
    with_interval,
)
from scorecard_app.reports.document.counts import count_text, event_cells, suppression_note
from scorecard_app.reports.document.table import INDENT, NONE, Table, heading_row
from scorecard_app.words import count, number, percent

BRACKETS = "95% confidence intervals are in brackets."
_MAX_COLUMNS = 20
_FOR_YES_NO = ("accuracy", "balanced_accuracy")
_AT_THRESHOLD = (*_FOR_YES_NO, "sensitivity", "specificity")
_CALIBRATION = ("slope", "intercept", "observed_expected")


def joined(*sentences: str) -> str:
    """A note of those sentences that are not empty."""
    return " ".join(filter(None, sentences))


def source_note(validation: Validation) -> str:
    """Which patients a table's figures come from."""
    return {
        "resampled": f"Validated by {validation.source}.",
        "external": f"Tested unchanged on {validation.source}.",
        "apparent": "These are training figures.",
    }[validation.kind]


def _places(name: str) -> int | None:
    return METRICS[name].decimals if name in METRICS else None


def _figure(name: str, estimates: Estimates) -> str:
    if name not in estimates:
        return NONE
    if name.endswith("_ratio"):
        return ratio_with_interval(estimates[name])
    places = _places(name)
    return with_interval(estimates[name], places) if places else share_with_interval(estimates[name])


def _metrics(validation: Validation) -> list[str]:
    """The figures that this outcome has. The share of right calls means little for one horizon or split of several."""
    return [
        key
        for key in METRICS
        if any(key in model.estimates for model in validation.models)
        and not (validation.endpoint and key in _FOR_YES_NO)
    ]


def _scope(card: Scorecard, validation: Validation) -> str:
    """What the figures of a timed or ordered outcome are about."""
    kind, event = outcome_kind(card, validation), event_words(card, validation)
    if kind == "binary":
        return ""
    weighted = ", weighted for censoring" * (kind == "timed")
    if main_metric(validation)[0] == "auc":
        return f"The figures are for {event}{weighted}."
    whole = "is Harrell's, over all the follow-up" if kind == "timed" else "is over all pairs with different grades"
    return f"The C-index {whole}. The other figures are for {event}{weighted}."


def comparison_table(card: Scorecard, validation: Validation) -> Table:
    """Every figure of every model with its interval."""
    models, keys = validation.models, _metrics(validation)

    def row(key: str, indent: str = "") -> tuple[str, ...]:
        return indent + METRICS[key].label, *(_figure(key, model.estimates) for model in models)

    rows = [row(key) for key in keys if key not in _AT_THRESHOLD]
    rows.append(heading_row("At the action threshold", len(models) + 1))
    rows += [row(key, INDENT) for key in keys if key in _AT_THRESHOLD]
    title = {"resampled": "in patients that the build did not see", "external": "in the test patients"}
    title_words = f"Performance {title.get(validation.kind, 'in the training patients')}"
    note = joined(BRACKETS, source_note(validation), *_comparison_notes(card, validation))
    return Table(title_words, ("Measure", *(model.name for model in models)), tuple(rows), note)


def _comparison_notes(card: Scorecard, validation: Validation) -> Iterator[str]:
    yield _scope(card, validation)
    if not validation.endpoint:
        guess = percent(validation.guessing_accuracy)
        yield f"Always guessing the commoner outcome would have an accuracy of {guess}."
    if validation.model("continuous"):
        yield "The two continuous models have no bands or points, and each has its own threshold, by the card's rule."
    for model in validation.models:
        if model.patients < validation.cohort.n_rows:
            yield f"{model.name} is known for {count(model.patients, counted(validation))}."
    if validation.kind == "external" and validation.risks_in_sample and card.risks is not None:
        yield "The risks were fitted to these patients, so Brier score and calibration are training figures."
    if validation.kind == "external" and not threshold_is_tested(card, validation):
        yield "The threshold was chosen on these patients, so the figures at it are training figures."
    if validation.kind != "resampled" and validation.model("existing"):
        yield "An existing score's risks, and its threshold unless it has its own, are fitted to these patients."
    if validation.prevalence_adjusted:
        yield prevalence_sentence(validation)


def difference_table(validation: Validation) -> Table | None:
    """The card minus each other model, on the same patients."""
    rows = []
    for model in validation.models[1:]:
        keys = [key for key in _metrics(validation) if key in model.differences and key not in _CALIBRATION]
        rows += [heading_row(f"{validation.card.name} minus {model.name}", 3)] * bool(keys)
        for key in keys:
            lead, places = card_minus(model, key), _places(key)
            scaled = lead if places else Estimate(100 * lead.value, 100 * lead.lower, 100 * lead.upper)
            label = INDENT + METRICS[key].label + ", percentage points" * (not places)
            rows.append((label, with_interval(scaled, places or 1, signed=True), p_value(lead.p_value, named=False)))
    note = (
        f"Differences are paired, on the patients who have both. {BRACKETS} A positive one favours the card, except "
        "for the Brier score. Each model has its own threshold. P values are two-sided, and not adjusted for the "
        "number of comparisons."
    )
    title = for_endpoint("Differences between the card and the other models", validation)
    return Table(title, ("Measure", "Difference", "P value"), tuple(rows), note) if rows else None


def training_table(validation: Validation) -> Table | None:
    """The training figure beside the validated one."""
    if validation.kind != "resampled":
        return None

    def pair(key: str, model: Performance) -> str:
        values = model.training.get(key), model.estimates[key].value if key in model.estimates else None
        return " → ".join(NONE if each is None else decimal(each, _places(key) or 2) for each in values)

    keys = [key for key in _metrics(validation) if key not in _AT_THRESHOLD]
    rows = tuple((METRICS[key].label, *(pair(key, model) for model in validation.models)) for key in keys)
    note = "The first figure comes from the patients that built the model, and flatters it. The second is validated."
    if validation.harrell_auc is not None:
        harrell = decimal(validation.harrell_auc, 3)
        note += f" The correction is the .632+ bootstrap. Harrell's correction gives the card an AUC of {harrell}."
    header = "Measure", *(model.name for model in validation.models)
    return Table(for_endpoint("Training → validated", validation), header, rows, note)


def endpoints(card: Scorecard, validation: Validation) -> list[Validation]:
    """The validation at each horizon from the nearest, or at each split from the best grade."""
    sign = -1 if outcome_kind(card, validation) == "ordered" else 1
    return sorted((validation, *validation.further), key=lambda each: sign * each.prevalence)


def endpoint_table(card: Scorecard, validation: Validation) -> Table | None:
    """The card at each horizon or split."""
    if not validation.further:
        return None
    step, ordered = "horizon" if outcome_kind(card, validation) == "timed" else "split", endpoints(card, validation)
    rows = [("Observed risk", *(percent(each.prevalence, 1) for each in ordered))]
    rows += [
        (METRICS[key].label, *(_figure(key, each.card.estimates) for each in ordered))
        for key in _metrics(validation.further[0])
    ]
    note = joined(
        BRACKETS,
        source_note(validation),
        (
            f"Sensitivity and specificity are at the action threshold, which was set for the main {step} "
            f"({endpoint_name(validation)})."
        ),
        "All the figures allow for censoring." * (step == "horizon"),
    )
    return Table(f"Performance at each {step}", ("Measure", *map(endpoint_name, ordered)), tuple(rows), note)


def threshold_table(card: Scorecard, validation: Validation, *, suppress_small: bool = False) -> Table:
    """Every threshold. Its rows are those of `validation.thresholds`.

    Its counts are running sums, whose differences would give small ones away, so `suppress_small` omits them all.
    """
    cohort, timed = validation.cohort, outcome_kind(card, validation) == "timed"
    cases = round(validation.prevalence * cohort.n_rows) if timed else cohort.events
    others, keys = (
        cohort.n_rows - cases,
        ("sensitivity", "specificity", "ppv", "npv", "positive_ratio", "negative_ratio"),
    )
    rows = []
    for row in validation.thresholds:
        found, cleared = (round(n * row.estimates[key].value) for n, key in zip((cases, others), keys, strict=False))
        counts = () if suppress_small else (found, others - cleared, cases - found, cleared)
        figures = (_figure(key, row.estimates) for key in keys)
        rows.append((f"≥{number(row.total)}", *figures, *(f"{each:,}" for each in counts)))
    header: tuple[str, ...] = "Total", "Sensitivity", "Specificity", "PPV", "NPV", "LR+", "LR−"
    notes = [BRACKETS, "PPV and NPV are the predictive values, and LR the likelihood ratios, of a flag and of none."]
    if not suppress_small:
        header += "TP", "FP", "FN", "TN"
        notes.append("TP, FP, FN and TN are the true and false positives and negatives.")
    why = ["are corrected for optimism"] * (validation.kind == "resampled") + ["allow for censoring"] * timed
    if why:
        implied = ", and the counts are those that they imply" * (not suppress_small)
        implied += f", of the {cases:,} events expected if nobody were censored" * (timed and bool(implied))
        notes.append(f"The figures {' and '.join(why)}{implied}.")
    notes += [source_note(validation) * (validation.kind != "resampled"), prevalence_sentence(validation)]
    totals = [row.total for row in validation.thresholds]
    marked = totals.index(card.threshold.total) if card.threshold and card.threshold.total in totals else None
    notes.append("The action threshold is highlighted." * (marked is not None))
    return Table(for_endpoint("Every threshold", validation), header, tuple(rows), joined(*notes), marked=marked)


def chosen_table(card: Scorecard, validation: Validation) -> Table | None:
    """How often each column became an item."""
    if not (shares := validation.selection_frequency):
        return None
    columns = [name for index, name in enumerate(shares) if index < _MAX_COLUMNS or name in card.columns]
    rows = tuple(
        (validation.cohort.label(name), "yes" if name in card.columns else "no", percent(shares[name]))
        for name in columns
    )
    note = (
        f"The share of the {validation.resample_stats.resamples} resamples whose card used each predictor. An item "
        "that was seldom chosen could easily have been another."
    )
    if rest := len(shares) - len(columns):
        note += f" Not listed: {count(rest, 'predictor')} chosen less often."
    return Table("How often each item was chosen", ("Predictor", "On this card", "Chosen"), rows, note)


def subgroup_table(validation: Validation, *breakdowns: Breakdown, suppress_small: bool = False) -> Table:
    """The card within each group of these columns."""
    key, label = main_metric(validation)
    keys, rows = (key, "observed_expected", "sensitivity", "specificity"), []
    for breakdown in breakdowns:
        rows.append(heading_row(validation.cohort.label(breakdown.column), 8))
        cells = event_cells(breakdown.groups, suppress_small)
        for group, (events, _, patients) in zip(breakdown.groups, cells, strict=True):
            shown = events[0].isdigit()
            rates = (
                percent(each, 1) if each is not None and shown else NONE for each in (group.observed, group.predicted)
            )
            figures = (_figure(name, group.estimates if shown else {}) for name in keys)
            rows.append((INDENT + group.name, f"{events} / {patients}", *rates, *figures))
    header = (
        "Subgroup",
        f"Events / {counted(validation)}s",
        "Observed risk",
        "Mean predicted risk",
        label,
        "Observed/ expected",
    )
    note = joined(
        BRACKETS,
        source_note(validation),
        endpoint_note(validation),
        "The risks are corrected to the true event rate." * validation.prevalence_adjusted,
        "Sensitivity and specificity are at the action threshold. A group that is too small has no figures.",
        suppression_note(rows),
    )
    return Table("Results by subgroup", (*header, "Sensitivity", "Specificity"), tuple(rows), note)


def completeness_table(validation: Validation, *, suppress_small: bool = False) -> Table | None:
    """The figures for the complete cases beside those for all, where over 5% of the patients lack an item."""
    if validation.completeness is None:
        return None
    groups, cohort = validation.completeness.groups, validation.cohort
    cells = event_cells(groups, suppress_small)
    found = validation.card.estimates, *(each.estimates for each in groups)
    sizes = (f"{events} / {patients}" for events, _, patients in cells)
    rows = [
        (f"Events / {counted(validation)}s", f"{count_text(cohort.events, suppress_small)} / {cohort.n_rows:,}", *sizes)
    ]
    rows += [
        (METRICS[key].label, *(_figure(key, each) for each in found))
        for key in _metrics(validation)
        if key not in _FOR_YES_NO
    ]
    why = "The card is the same in each column, and scores a missing value with its points for “not known”."
    note = joined(BRACKETS, source_note(validation), why, suppression_note(rows))
    header = "Measure", f"All {counted(validation)}s", *(each.name for each in groups)
    return Table(for_endpoint("Complete cases beside all patients", validation), header, tuple(rows), note)


def sample_size_table(validation: Validation) -> Table | None:
    """Riley's criteria, and the patients that each asks for."""
    size = validation.sample_size
    if size is None:
        return None
    needs = (
        ("To know the overall risk within 5 points in 100", size.for_overall_risk),
        ("To keep the shrinkage of effects under 10%", size.for_shrinkage),
        ("To keep the optimism in explained variation under 0.05", size.for_optimism),
        ("Needed: the largest of these", size.needed),
        ("In this cohort", validation.cohort.n_patients),
    )
    origin = f"from the validated {main_metric(validation)[1]} of the model with all predictors"
    outcome = "a time to event, with this follow-up" if validation.cohort.follow_up else "a yes/no outcome"
    if validation.endpoint and not validation.cohort.follow_up:
        outcome = f"the main split (“{validation.endpoint}”) as {outcome}"
    note = (
        f"By the criteria of Riley et al. (BMJ 2020;368:m441) for {outcome}: an overall risk of "
        f"{percent(size.prevalence, 1)}, {count(size.parameters, 'candidate parameter')} and a Cox-Snell R² of "
        f"{size.r_squared:.3f} ({'15% of its maximum, as no useful model was found' if size.assumed else origin}). "
        "Every cut-off and category that the build could have used counts, so fewer predictors or cut-offs, chosen "
        "on clinical grounds, need fewer patients."
    )
    return Table("Patients needed", ("Aim", "Patients"), tuple((aim, f"{n:,}") for aim, n in needs), note, marked=3)
