"""A validation in plain words, the same in the window, the report and the terminal."""

import math

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.evidence import chance_warning, size_warning
from scorecard_app.evaluation.results import Estimate, Performance, Validation
from scorecard_app.evaluation.statistics.intervals import Z95
from scorecard_app.methods.registry import METHODS
from scorecard_app.words import count, number, percent

_NOTICEABLE = 0.03
_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.6, "only weakly"), (0.0, "very weakly"))


def decimal(value: float, places: int = 2, *, signed: bool = False) -> str:
    """The value to so many places, with a true minus sign, and no sign at all on a zero."""
    rounded = round(value, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}".replace("-", "−")


def with_interval(estimate: Estimate, places: int = 2, *, signed: bool = False, words: str = "") -> str:
    """Such as "0.81 (0.78 to 0.84)"."""
    lower, upper = (decimal(each, places, signed=signed) for each in (estimate.lower, estimate.upper))
    return f"{decimal(estimate.value, places, signed=signed)} ({words}{lower} to {upper})"


def share_with_interval(estimate: Estimate, places: int = 0, *, words: str = "") -> str:
    """Such as "81% (78 to 84)", with a decimal where whole numbers would say only "<1" or ">99"."""
    places = max(places, int(0 < estimate.value < 0.01 or 0.99 < estimate.value < 1))
    lower, upper = (percent(each, places).removesuffix("%") for each in (estimate.lower, estimate.upper))
    return f"{percent(estimate.value, places)} ({words}{lower} to {upper}{'%' if words else ''})"


def headline(validation: Validation) -> str:
    """Which patients the figures come from."""
    source = validation.source
    return {
        "resampled": f"Validated by {source}",
        "external": f"Tested unchanged on {source}",
        "apparent": "Training figures only: not validated",
    }[validation.kind]


def verdict(card: Scorecard, validation: Validation) -> tuple[str, ...]:
    """How good the card is, what rounding to points cost, and whether there were enough patients."""
    sentences = _how_good(card, validation), _rounding_cost(validation), _enough(validation)
    return tuple(filter(None, sentences))


def _how_good(card: Scorecard, validation: Validation) -> str:
    auc = f"AUC {with_interval(validation.auc, words='95% interval ')}"
    if not validation.useful:
        return f"{chance_warning(validation).removesuffix('.')}, with {auc}."
    grade = next(words for least, words in _GRADES if round(validation.auc.value, 2) >= least)
    if validation.kind == "apparent":
        why = "the card was fitted to them" if card.origin.testable else "the card was edited after seeing them"
        return f"In these patients the card has {auc}. That is a training figure, and flatters it, because {why}."
    who = "patients that the build did not see" if validation.kind == "resampled" else "these patients"
    name = card.origin.noun
    return f"In {who}, the {name} tells the two outcomes apart {grade}: {auc}."


def _rounding_cost(validation: Validation) -> str:
    model = validation.model("continuous")
    if model is None or "auc" not in model.differences:
        return ""
    if not validation.useful:
        smooth = validation.model("smooth")
        if smooth is not None and smooth.estimates["auc"].lower > 0.5:
            return f"A model on all the columns may do better: AUC {with_interval(smooth.estimates['auc'])}."
        return "A model with unrestricted weights on all the columns was not shown to do better than chance either."
    lost = model.differences["auc"]
    opening = "cost" if lost.lower > 0 else "made no clear difference" if lost.upper > 0 else "cost nothing"
    amount = f" {decimal(lost.value, 3)} of AUC" if lost.lower > 0 else ""
    return (
        f"Rounding to points {opening}{amount}: with unrestricted weights the same items reach "
        f"{decimal(model.estimates['auc'].value)}, a difference of {with_interval(lost, 3, signed=True)}."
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
    if "auc" not in model.differences:
        return f"{model.name} is known for too few patients to compare."
    lead = model.differences["auc"]
    ahead = Estimate(-lead.value, -lead.upper, -lead.lower)
    how = "better than" if ahead.lower > 0 else "worse than" if ahead.upper < 0 else "not clearly different from"
    some = model.patients < validation.cohort.n_rows
    who = f"On the {model.patients:,} patients who have both" if some else "On the same patients"
    unfair = " The card's figure is a training one, so this favours the card." * (validation.kind == "apparent")
    return (
        f"{who}, the card is {how} {model.name} (AUC {decimal(model.estimates['auc'].value)}): "
        f"the card's AUC minus that score's is {with_interval(ahead, 3, signed=True)}.{unfair}"
    )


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
    """The action threshold, what its rule finds and misses, and whether a sensitivity target is shown to be met."""
    rule, estimates = card.rule, validation.card.estimates
    if card.threshold is None and not estimates["flagged"].value:
        return (f"No total meets the rule ({rule.describe()}), so the card flags nobody.",)
    sensitivity, events = estimates["sensitivity"], validation.cohort.events
    if card.threshold is None:
        opening = f"The card has no action threshold. Its rule is {rule.describe()}."
    else:
        why = "" if rule.kind == "total" else f" (the rule: {rule.describe()})"
        opening = f"The card acts at a total of {number(card.threshold.total)} or more{why}."
    if validation.kind == "resampled":
        same = f", as {validation.rule.describe()}," if rule.kind == "total" else ""
        where = f"Applied afresh in each resample{same} that rule"
    else:
        where = "In these patients it" if threshold_is_tested(card, validation) else "As a training figure, it"
    missed = (round(events * (1 - each)) for each in (sensitivity.value, sensitivity.upper, sensitivity.lower))
    found = (
        f"{where} has sensitivity {share_with_interval(sensitivity, words='95% interval ')} and specificity "
        f"{share_with_interval(estimates['specificity'])}. It flags {percent(estimates['flagged'].value)} of "
        "patients, and misses {:,} ({:,} to {:,}) of the ".format(*missed)
        + f"{count(events, 'event')}."
    )
    return opening, found, *_own_step(card, validation)


def _own_step(card: Scorecard, validation: Validation) -> tuple[str, ...]:
    """Totals come in steps, so the finished card can sit well to one side of what its rule gives on average."""
    names = "sensitivity", "specificity"
    for row in validation.thresholds:
        apart = max(abs(row.estimates[name].value - validation.card.estimates[name].value) for name in names)
        if card.threshold and row.total == card.threshold.total and apart >= _NOTICEABLE:
            own = " and ".join(f"{name} {percent(row.estimates[name].value)}" for name in names)
            return (f"Totals come in steps, and at this card's own step expect nearer {own}.",)
    return ()


def target_warning(card: Scorecard, validation: Validation) -> str:
    """Why a sensitivity target is not shown to be met, or nothing if it is, or if none was set."""
    target, sensitivity = card.rule.value, validation.card.estimates["sensitivity"]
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
            f"Risks, accuracy, predictive values and net benefit are corrected to a true event rate of {rate} "
            f"({percent(cohort.events / cohort.n_rows, 1)} in this sample)."
        )
    return f"Accuracy, predictive values and net benefit hold for these patients' event rate of {rate}."
