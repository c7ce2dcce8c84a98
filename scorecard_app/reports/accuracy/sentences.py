"""A validation in plain words, the same in the window, the report and the terminal."""

import math

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.evidence import chance_warning, size_warning
from scorecard_app.evaluation.results import Estimate, Performance, Validation
from scorecard_app.evaluation.statistics.metrics import METRICS
from scorecard_app.methods.registry import METHODS
from scorecard_app.reports.card.risk_wording import ratio_text, unmet_target
from scorecard_app.sheets.decisions import OutcomeKind
from scorecard_app.words import count, number, percent
from solvers.regression.likelihood import Z95

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.6, "only weakly"), (0.0, "very weakly"))


def decimal(value: float, places: int = 2, *, signed: bool = False) -> str:
    """The value to so many places, with a true minus sign, and no sign at all on a zero."""
    rounded = round(value, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}".replace("-", "−")


def with_interval(estimate: Estimate, places: int = 2, *, signed: bool = False, words: str = "") -> str:
    """Such as "0.81 (0.78 to 0.84)". A difference gets another decimal where a limit would hide its side of 0."""
    places += signed and any(each and not round(each, places) for each in (estimate.lower, estimate.upper))
    lower, upper = (decimal(each, places, signed=signed) for each in (estimate.lower, estimate.upper))
    return f"{decimal(estimate.value, places, signed=signed)} ({words}{lower} to {upper})"


def share_with_interval(estimate: Estimate, places: int = 0, *, words: str = "") -> str:
    """Such as "81% (78 to 84)", with a decimal where whole numbers would say only "<1" or ">99"."""
    places = max(places, int(0 < estimate.value < 0.01 or 0.99 < estimate.value < 1))
    lower, upper = (percent(each, places).removesuffix("%") for each in (estimate.lower, estimate.upper))
    return f"{percent(estimate.value, places)} ({words}{lower} to {upper}{'%' if words else ''})"


def ratio_with_interval(estimate: Estimate, digits: int = 2) -> str:
    """An odds, hazard or likelihood ratio, rounded as the card rounds it."""
    value, lower, upper = (ratio_text(each, digits) for each in (estimate.value, estimate.lower, estimate.upper))
    return f"{value} ({lower} to {upper})"


def p_value(value: float, *, named: bool = True) -> str:
    """Such as "P = 0.034" or "P < 0.001", or the same without the P."""
    sign, text = ("<", "0.001") if value < 0.001 else ("=", f"{value:.{3 if value < 0.0995 else 2}f}")
    sign, text = (">", "0.99") if value > 0.99 else (sign, text)
    return f"P {sign} {text}" if named else f"{sign.strip('=')}{text}"


def card_minus(model: Performance, metric: str) -> Estimate:
    """The card's figure less that model's, on the same patients. Every difference is given this way round."""
    lead = model.differences[metric]
    return Estimate(-lead.value, -lead.upper, -lead.lower)


def main_metric(validation: Validation) -> tuple[str, str]:
    """The key and the label of the headline figure: the C-index or, for a yes/no question, the AUC."""
    key = "c_index" if "c_index" in validation.card.estimates else "auc"
    return key, METRICS[key].label


def outcome_kind(card: Scorecard, validation: Validation) -> OutcomeKind:
    """How the outcome was analysed. Release 0.1.0 took a time to event as yes or no."""
    return card.outcome.kind if validation.endpoint else "binary"


def counted(validation: Validation) -> str:
    """What the counts are of: "patient", or "row" where a patient may have several."""
    return "row" if validation.cohort.n_patients < validation.cohort.n_rows else "patient"


def event_words(card: Scorecard, validation: Validation) -> str:
    """Such as "the event", "the event within 5 years" or "the grade “Care home or worse”"."""
    if outcome_kind(card, validation) == "ordered":
        return f"the grade “{validation.endpoint}”"
    return f"the event {validation.endpoint}".rstrip()


def endpoint_note(validation: Validation) -> str:
    """What counts as an event in a table about the main horizon or split."""
    if validation.cohort.follow_up:
        return f"Events are those {validation.endpoint}."
    return f"The event is the grade “{validation.endpoint}”." * bool(validation.endpoint)


def endpoint_name(validation: Validation) -> str:
    """The horizon or the split, where it stands alone: a grade that is a number is called a grade."""
    return "grade " * validation.endpoint[:1].isdigit() + validation.endpoint


def for_endpoint(title: str, validation: Validation) -> str:
    """A table's or figure's title, with the horizon or the split that it is about."""
    return f"{title} ({endpoint_name(validation)})" if validation.endpoint else title


def headline(validation: Validation) -> str:
    """Which patients the figures come from."""
    source = validation.source
    return {
        "resampled": f"Validated by {source}",
        "external": f"Tested unchanged on {source}",
        "apparent": "Training figures only: not validated",
    }[validation.kind]


def verdict(card: Scorecard, validation: Validation) -> tuple[str, ...]:
    """How good the card is, how right its risks are, what rounding cost, and whether there were enough patients."""
    calibration = calibration_sentence(card, validation)
    return tuple(
        filter(None, (_how_good(card, validation), calibration, _rounding_cost(validation), _enough(validation)))
    )


def _how_good(card: Scorecard, validation: Validation) -> str:
    found = f"{main_metric(validation)[1]} {with_interval(validation.discrimination, words='95% interval ')}"
    if not validation.useful:
        return f"{chance_warning(validation).removesuffix('.')}, with {found}."
    grade = next(words for least, words in _GRADES if round(validation.discrimination.value, 2) >= least)
    if validation.kind == "apparent":
        why = "the card was fitted to them" if card.origin.testable else "the card was edited after seeing them"
        return f"In these patients the card has {found}. That is a training figure, and flatters it, because {why}."
    who = "patients that the build did not see" if validation.kind == "resampled" else "these patients"
    does = {
        "binary": f"tells the two outcomes apart {grade}",
        "timed": f"ranks patients by their time to the event {grade}",
        "ordered": f"tells worse grades from better ones {grade}",
    }[outcome_kind(card, validation)]
    if validation.endpoint and main_metric(validation)[0] == "auc":
        does = f"predicts {event_words(card, validation)} {grade}"
    return f"In {who}, the {card.origin.noun} {does}: {found}."


def calibration_faults(validation: Validation) -> list[str]:
    """How the risks are shown to be wrong: on average, or in their spread."""
    ratio, slope = (validation.card.estimates.get(each) for each in ("observed_expected", "slope"))
    faults = []
    if ratio and not ratio.lower <= 1 <= ratio.upper:
        faults.append(f"too {'low' if ratio.value > 1 else 'high'} on average")
    if slope and not slope.lower <= 1 <= slope.upper:
        faults.append("too extreme" if slope.value < 1 else "too close to the average")
    return faults


def calibration_sentence(card: Scorecard, validation: Validation, interval: str = "") -> str:
    """Whether the risks agree with what happened. Risks that were fitted to these very patients always do."""
    estimates, labels = validation.card.estimates, {"observed_expected": "observed/expected", "slope": "slope"}
    found = [
        f"{label} {with_interval(estimates[key], words=interval)}" for key, label in labels.items() if key in estimates
    ]
    if not found or not validation.useful or validation.risks_in_sample or validation.kind == "apparent":
        return ""
    risks = f"The risks of {event_words(card, validation)}" if validation.endpoint else "The risks"
    faults = " and ".join(calibration_faults(validation))
    return f"{risks} {f'were {faults}' if faults else 'showed no clear miscalibration'}: {', '.join(found)}."


def _rounding_cost(validation: Validation) -> str:
    model, (key, label) = validation.model("continuous"), main_metric(validation)
    if model is None or key not in model.differences:
        return ""
    if not validation.useful:
        smooth = validation.model("smooth")
        if smooth is not None and smooth.discrimination.lower > 0.5:
            return f"A model on all the predictors may do better: {label} {with_interval(smooth.discrimination)}."
        return "A continuous model on all the predictors was not shown to do better than chance either."
    lead = card_minus(model, key)
    opening = "made no clear difference" if lead.lower < 0 else "cost nothing"
    return (
        f"Rounding to points {f'cost {decimal(-lead.value, 3)} of {label}' if lead.upper < 0 else opening}: "
        f"a continuous model of the same items reaches {decimal(model.discrimination.value)}, and the card minus that "
        f"model is {with_interval(lead, 3, signed=True)}."
    )


def assumption_sentence(validation: Validation) -> str:
    """The check of proportional hazards or odds, and what follows from it."""
    if (test := validation.assumption) is None:
        return ""
    result = f"χ² = {test.chi_squared:.1f}, {test.degrees_of_freedom} df, {p_value(test.p_value)}"
    if test.p_value >= 0.05:
        return f"There was no clear evidence against {test.assumption} for the total ({result})."
    step, steps = ("horizon", "follow-up") if "hazards" in test.assumption else ("split", "the splits")
    return (
        f"There was evidence against {test.assumption} for the total ({result}), so the ratios are averages over "
        f"{steps}. The risks do not rest on that assumption, since each {step} has its own."
    )


def _enough(validation: Validation) -> str:
    size = validation.sample_size
    if size is None or validation.too_small:
        return size_warning(validation)
    n_patients = validation.cohort.n_patients
    return f"The cohort is big enough: it has {n_patients:,} patients, and about {size.needed:,} are needed."


def comparator_sentences(validation: Validation) -> tuple[str, ...]:
    """How the card compares with each existing score, on the same patients."""
    return tuple(_comparator(validation, model) for model in validation.models if model.role == "existing")


def _comparator(validation: Validation, model: Performance) -> str:
    key, label = main_metric(validation)
    if key not in model.differences:
        return f"{model.name} is known for too few patients to compare."
    ahead = card_minus(model, key)
    how = "better than" if ahead.lower > 0 else "worse than" if ahead.upper < 0 else "not clearly different from"
    some = model.patients < validation.cohort.n_rows
    who = f"On the {count(model.patients, counted(validation))} with both" if some else "On the same patients"
    unfair = " The card's figure is a training one, so this favours the card." * (validation.kind == "apparent")
    return (
        f"{who}, the card is {how} {model.name} ({label} {decimal(model.estimates[key].value)}): "
        f"the card minus that score is {with_interval(ahead, 3, signed=True)}, {p_value(ahead.p_value)}.{unfair}"
    )


def overlap_sentence(card: Scorecard, validation: Validation) -> str:
    """What is known of patients who are both in a test and in the training data."""
    if validation.kind != "external" or card.origin.independent:
        return ""
    if validation.overlap is None:
        return "Overlap with the training patients was not checked, so this may not be an external test."
    return f"It left out {count(validation.overlap, 'row')} that matched the training data." * bool(validation.overlap)


def resample_sentences(card: Scorecard, validation: Validation) -> tuple[str, ...]:
    """The time budget, how many resamples were proven, and any that were cut short or failed."""
    resample_stats, sentences = validation.resample_stats, []
    if validation.kind != "resampled" or card.settings is None:
        return ()
    builds = f"of the {resample_stats.resamples} resamples"
    if resample_stats.time_budget is not None:
        sentences.append(f"The resamples shared a time budget of {number(resample_stats.time_budget)} seconds.")
    if METHODS[card.settings.method].exact:
        sentences.append(f"The search proved its answer best in {resample_stats.proven} {builds}.")
    if resample_stats.cut_short:
        sentences.append(
            f"Time ran out in {resample_stats.cut_short} {builds}, which used the best card found by then."
        )
    if resample_stats.failed:
        sentences.append(
            f"No card could be built in {resample_stats.failed} {builds}, which count as no better than chance."
        )
    return tuple(sentences)


def threshold_is_tested(card: Scorecard, validation: Validation) -> bool:
    """Whether the figures at the threshold come from patients that had no part in choosing it."""
    return validation.kind != "apparent" and not (validation.risks_in_sample and card.rule.kind != "total")


def threshold_sentences(card: Scorecard, validation: Validation) -> tuple[str, ...]:
    """The action threshold, and what it finds and misses."""
    rule, estimates = card.rule, validation.card.estimates
    if card.threshold is None and not estimates["flagged"].value:
        return (f"No total meets the rule ({rule.describe()}), so the card flags nobody.",)
    if unmet_target(card):
        return ("The card has no threshold that meets its rule, short of flagging every patient.",)
    sensitivity, events, kind = estimates["sensitivity"], validation.cohort.events, outcome_kind(card, validation)
    if card.threshold is None:
        opening = f"The card has no action threshold. Its rule is {rule.describe()}."
    else:
        why = "" if rule.kind == "total" else f" (the rule: {rule.describe()})"
        opening = f"The card acts at a total of {number(card.threshold.total)} or more{why}."
    where = "In these patients" if threshold_is_tested(card, validation) else "As a training figure"
    if validation.kind == "resampled":
        # Release 0.1.0 saved the figures of the threshold's rule, which are not those of its total.
        where = "Corrected for optimism" if card.provenance.program else "Chosen afresh in each resample"
    found = (
        f"{where}, that has sensitivity "
        f"{share_with_interval(sensitivity, words='95% interval ')} and specificity "
        f"{share_with_interval(estimates['specificity'])}"
        f"{f' for {event_words(card, validation)}' * (kind != 'binary')}. "
        f"It flags {percent(estimates['flagged'].value)} of {counted(validation)}s"
    )
    if kind == "timed":
        return opening, f"{found}. These figures allow for censoring."
    missed = (events - round(events * each) for each in (sensitivity.value, sensitivity.upper, sensitivity.lower))
    among = count(events, "event") if kind == "binary" else f"{events:,} with that outcome"
    return opening, "{}, and misses {:,} ({:,} to {:,}) of the {}.".format(found, *missed, among)


def target_warning(card: Scorecard, validation: Validation) -> str:
    """Why a sensitivity target is not shown to be met, or nothing if it is, or if none was set."""
    target, sensitivity = card.rule.value, validation.card.estimates["sensitivity"]
    if impossible := unmet_target(card):
        return impossible
    if card.rule.kind != "sensitivity" or sensitivity.lower >= target:
        return ""
    if target == 1:
        return "No number of patients can show that a card misses no event at all."
    wanted = f"{number(round(100 * target, 6))}%"
    # With no event missed, Wilson's lower limit is events / (events + z²).
    needed = math.ceil(Z95**2 * target / (1 - target))
    if (events := round(validation.card.effective[0])) < needed:
        return (
            f"There are too few events to show a sensitivity of {wanted}: that takes at least {needed:,} even if "
            f"none is missed, and these patients have {events:,}."
        )
    if sensitivity.value < target:
        return f"The target of {wanted} was not reached: the sensitivity was {percent(sensitivity.value, 1)}."
    return f"The target of {wanted} is not certain: the sensitivity could be as low as {percent(sensitivity.lower, 1)}."


def prevalence_sentence(validation: Validation) -> str:
    """The event rate for which risks, predictive values and net benefit hold."""
    rate, cohort = percent(validation.prevalence, 1), validation.cohort
    if validation.prevalence_adjusted:
        return (
            f"Risks, predictive values and net benefit are corrected to a true event rate of {rate} "
            f"({percent(cohort.events / cohort.n_rows, 1)} in this sample)."
        )
    return f"Predictive values and net benefit hold for these patients' overall risk of {rate}."
