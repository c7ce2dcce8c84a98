"""Each finding as a journal words it, for the results and the summary. `see` points at a table or figure."""

from collections.abc import Iterator

from scorecard_app.cards.items import possible_totals
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.evidence import chance_warning
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import sentences, tables
from scorecard_app.reports.accuracy.card_tables import group_risk, group_spans
from scorecard_app.reports.accuracy.outcome_figures import in_horizon_unit
from scorecard_app.reports.accuracy.sentences import card_minus, main_metric, share_with_interval, with_interval
from scorecard_app.reports.card.risk_wording import unmet_target
from scorecard_app.reports.document.counts import count_text, event_cells
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.words import count, listing, number, percent, sample_size, significant

CI = "95% CI "
_NAMED_ITEMS = 10


def cohort_sentences(draft: Draft, validation: Validation, see: str = "") -> Iterator[str]:
    """How many patients there were, and what happened to them."""
    cohort = validation.cohort
    events = count_text(cohort.events, draft.suppress_small)
    analysed = sample_size(cohort.n_rows, cohort.n_patients if cohort.n_patients < cohort.n_rows else None)
    event = sentences.event_words(draft.card, validation)
    if not (follow_up := cohort.follow_up):
        yield (f"We analysed {analysed}, and {events} ({percent(cohort.events / cohort.n_rows, 1)}) had {event}{see}.")
        return
    factor, unit = in_horizon_unit(draft.card, follow_up)
    median = (
        f", with a median follow-up of {number(significant(factor * follow_up.median, 3))} {unit}"
        if follow_up.median
        else ""
    )
    yield f"We analysed {analysed}{median}{see}."
    yield f"Of them, {events} had {event}, a cumulative incidence of {percent(validation.prevalence, 1)}."
    if see and not draft.suppress_small:
        competing = f"{follow_up.competing:,} had a competing event and " * bool(follow_up.competing)
        yield (
            f"Before then, {competing}{cohort.censored:,} were censored. Over all the follow-up, {follow_up.events:,} "
            "had the event."
        )


def missing_sentence(draft: Draft, validation: Validation) -> str:
    """How many lacked an item."""
    cohort = validation.cohort
    if not cohort.incomplete:
        return "Every item of the card was known for everyone." * bool(draft.card.items)
    lacking = count_text(cohort.incomplete, draft.suppress_small)
    share = f" ({percent(cohort.incomplete / cohort.n_rows, 1)})" * lacking[0].isdigit()
    return (
        f"At least one of the card's items was missing for {lacking} "
        f"{sentences.counted(validation)}{'s' * (lacking != '1')}{share}."
    )


def card_sentence(card: Scorecard, see: str = "") -> str:
    """The items and the range of the total."""
    if not card.items:
        return "No predictor earned any points, so the card has no items."
    totals = possible_totals(card.items)
    names = f" ({listing(item.name for item in card.items)})" * (len(card.items) <= _NAMED_ITEMS)
    return (
        f"The card has {count(len(card.items), 'item')}{names}, and its total runs from {number(totals[0])} to "
        f"{number(totals[-1])}{see}."
    )


def group_sentence(draft: Draft, validation: Validation, see: str = "") -> str:
    """The risk that the validation found in each group."""
    sizes = event_cells(validation.groups, draft.suppress_small)
    found = [
        (group, name, totals)
        for group, (name, totals, *_), (events, *_) in zip(
            validation.groups, group_spans(draft.card), sizes, strict=False
        )
        if group and events[0].isdigit()
    ]
    risks = (
        f"{group_risk(group, CI * (not index))} in “{name}” (total {totals})"
        for index, (group, name, totals) in enumerate(found)
    )
    which = "validated" if validation.kind == "resampled" else "observed"
    of = f" of {sentences.event_words(draft.card, validation)}" * bool(validation.endpoint)
    return (
        f"The {which} risk{of} was {listing(risks)}{see}."
        if found
        else f"The patients' outcomes are shown{see}." * bool(see)
    )


def discrimination_sentence(validation: Validation, see: str = "") -> str:
    """The headline figure, and the AUC at the main horizon or split."""
    where = {"resampled": "In internal validation", "external": f"In {validation.source}"}
    key, label = main_metric(validation)
    sentence = (
        f"{where.get(validation.kind, 'In the training patients')}, the {label} was "
        f"{with_interval(validation.discrimination, words=CI)}"
    )
    if key != "auc":
        which = (
            validation.endpoint.replace("within", "at", 1)
            if validation.cohort.follow_up
            else f"for “{validation.endpoint}”"
        )
        sentence += f", and the AUC {which} was {with_interval(validation.auc)}"
    return tables.joined(f"{sentence}{see}.", chance_warning(validation))


def threshold_sentence(card: Scorecard, validation: Validation, see: str = "") -> str:
    """What the action threshold finds."""
    found = validation.card.estimates
    # An entered score may have a threshold before it has any risks.
    entered = card.rule.value if card.risks is None and card.rule.kind == "total" else None
    if (total := card.threshold.total if card.threshold else entered) is None or unmet_target(card):
        return (
            unmet_target(card) or "The card has no action threshold."
        ) + f" Every possible one is tabulated{see}." * bool(see)
    labels = {"sensitivity": "sensitivity", "specificity": "specificity"}
    labels |= {"ppv": "a positive predictive value of", "npv": "a negative predictive value of"} if see else {}
    rates = listing(f"{label} {share_with_interval(found[key])}" for key, label in labels.items() if key in found)
    training = ", as training figures" * (not sentences.threshold_is_tested(card, validation))
    return f"A total of {number(total)} or more had {rates}{training}{see}."


def comparison_sentences(validation: Validation, *roles: str) -> Iterator[str]:
    """The card against each model in these roles."""
    key, label = main_metric(validation)
    for model in validation.models:
        if model.role in roles and key in model.differences:
            lead, some = (
                card_minus(model, key),
                f" in the {count(model.patients, sentences.counted(validation))} with both",
            )
            yield (
                f"Against “{model.name}” ({label} "
                f"{model.estimates[key].value:.2f}){some * (model.patients < validation.cohort.n_rows)}, "
                f"the card's {label} differed by {with_interval(lead, 3, signed=True)[:-1]}; "
                f"{sentences.p_value(lead.p_value)})."
            )


def benefit_sentence(validation: Validation, see: str) -> str:
    """The longest run of threshold risks over which the card beats both treating all and treating none."""
    if not validation.card.net_benefit:
        return f"The totals of the patients with and without the event are drawn{see}." * bool(see)
    rate, runs = validation.prevalence, list[list[float]]([[]])
    for risk, benefit in zip(validation.risk_grid, validation.card.net_benefit, strict=True):
        if benefit > max(0, rate - (1 - rate) * risk / (1 - risk)) + rate / 100:
            runs[-1].append(risk)
        else:
            runs.append([])
    if len(run := max(runs, key=len)) < 2 or not validation.useful:
        return f"The card showed no net benefit over treating all or none{see}."
    end = f"{'at least ' * (run[-1] == validation.risk_grid[-1])}{percent(run[-1])}"
    return (
        f"Its estimated net benefit exceeded that of treating all or none at threshold risks from {percent(run[0])} "
        f"to {end}{see}."
    )
