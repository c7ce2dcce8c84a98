"""The manuscript's results, with each table and figure where the text first needs it."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from scorecard_app.cards.items import possible_totals
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.evidence import chance_warning
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import figures, sentences, tables
from scorecard_app.reports.accuracy.card_tables import (
    further_group_table,
    group_risk,
    group_spans,
    group_table,
    points_table,
)
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.outcome_figures import in_horizon_unit, outcome_chart, totals_chart
from scorecard_app.reports.accuracy.sentences import card_minus, main_metric, share_with_interval, with_interval
from scorecard_app.reports.card.risk_wording import group_notes, risk_table, unmet_target
from scorecard_app.reports.document.counts import count_cells, count_text, suppression_note
from scorecard_app.reports.document.table import Table
from scorecard_app.reports.journal.cohort import baseline_table, cohorts_table
from scorecard_app.reports.journal.draft import Draft, panels
from scorecard_app.reports.journal.equations import equation_table, risk_equation_table
from scorecard_app.reports.journal.flow import flow_chart
from scorecard_app.words import count, listing, number, percent

CI = "95% CI "
_NAMED_ITEMS = 10
_MODELS_ACROSS = 4
"""The other models that fit beside the card in one table."""


def write_results(draft: Draft) -> None:
    """The whole section."""
    card, validation, suppress = draft.card, draft.validation, draft.suppress_small
    draft.heading("Results", 1)
    draft.heading("Participants")
    exhibits = (
        flow_chart(card, validation, suppress_small=suppress),
        baseline_table(card, validation, suppress_small=suppress),
    )
    draft.say(*cohort_sentences(draft, validation, draft.see("participants", *exhibits)), _missing(draft, validation))
    draft.heading("The card")
    draft.say(*_card(draft))
    _write_groups(draft, validation)
    draft.heading(
        {"resampled": "Internal validation", "external": "Performance"}.get(validation.kind, "Apparent performance")
    )
    _write_performance(draft, validation)
    for test in draft.externals:
        draft.heading(sentences.headline(test) + f" ({test.source})" * (test.kind == "apparent"))
        beside = cohorts_table(card, validation, test, suppress_small=suppress)
        flow = None if test is validation.held_out else flow_chart(card, test, suppress_small=suppress)
        more = flow, baseline_table(card, test, suppress_small=suppress)
        titled = [each and replace(each, title=f"{each.title}: {test.source}") for each in more]
        draft.say(*cohort_sentences(draft, test, draft.see("cohorts", beside, extra=titled)), _missing(draft, test))
        _write_performance(draft, test)
        _write_groups(draft, test)


def cohort_sentences(draft: Draft, validation: Validation, see: str = "") -> Iterator[str]:
    """How many patients there were, and what happened to them."""
    cohort = validation.cohort
    events, analysed = count_text(cohort.events, draft.suppress_small), count(cohort.n_rows, "patient")
    if cohort.n_patients < cohort.n_rows:
        analysed = f"{cohort.n_rows:,} rows of {cohort.n_patients:,} patients"
    event = sentences.event_words(draft.card, validation)
    if not (follow_up := cohort.follow_up):
        yield (f"We analysed {analysed}, and {events} ({percent(cohort.events / cohort.n_rows, 1)}) had {event}{see}.")
        return
    factor, unit = in_horizon_unit(draft.card, follow_up)
    median = (
        f", with a median follow-up of {number(float(f'{factor * follow_up.median:.3g}'))} {unit}"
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


def _missing(draft: Draft, validation: Validation) -> str:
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


def _card(draft: Draft) -> Iterator[str]:
    card, validation = draft.card, draft.validation
    yield card_sentence(card, draft.see("card", points_table(card, validation, suppress_small=draft.suppress_small)))
    if risks := _risk_table(card, draft.suppress_small):
        yield f"Each total has a risk{draft.see('card', risks, extra=[risk_equation_table(card)])}."
    yield sentences.assumption_sentence(validation)
    if (chosen := tables.chosen_table(card, validation)) and card.items:
        shares = dict.fromkeys(
            percent(each(validation.selection_frequency[name] for name in card.columns)) for each in (min, max)
        )
        yield (
            f"Its items were chosen in {' to '.join(shares)} of the resamples{draft.see('stability', extra=[chosen])}."
        )


def _risk_table(card: Scorecard, suppress: bool) -> Table | None:
    if (table := risk_table(card, suppress_small=suppress)) is None:
        return None
    marked = "The action threshold is highlighted." * (table.marked is not None)
    return replace(table, note=tables.joined(table.note, marked, suppression_note(table.rows)))


def group_sentence(draft: Draft, validation: Validation, see: str = "") -> str:
    """The risk that the validation found in each group."""
    sizes = count_cells(
        [(each.events, each.patients - each.events) if each else (0, 0) for each in validation.groups] or [(0, 0)],
        draft.suppress_small,
    )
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


def _write_groups(draft: Draft, validation: Validation) -> None:
    card, suppress, first = draft.card, draft.suppress_small, validation is draft.validation
    table, chart = (
        group_table(card, validation, suppress_small=suppress),
        outcome_chart(card, validation, suppress_small=suppress),
    )
    if first and (table or chart):
        draft.heading("Risk groups")
    further = [further_group_table(card, validation, suppress_small=suppress)] * first
    see = draft.see("groups", table, chart, extra=further)
    advice = [
        f"Advice for “{each.name}”: {each.advice.rstrip('.')}." for each in card.groups if each.name and each.advice
    ]
    draft.say(group_sentence(draft, validation, see), *(group_notes(card) + advice) * first)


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


def _write_performance(draft: Draft, validation: Validation) -> None:
    card, suppress, (own, *others) = draft.card, draft.suppress_small, validation.models

    def see(topic: str, *main: Table | None, extra: list[Table | None]) -> str:
        suffix = f": {validation.source}" * (validation is not draft.validation)
        return draft.see(topic, *main, extra=[replace(each, title=each.title + suffix) for each in extra if each])

    batches = [
        msgspec.structs.replace(validation, models=(own, *others[start : start + _MODELS_ACROSS]))
        for start in range(0, max(len(others), 1), _MODELS_ACROSS)
    ]
    plots = panels(
        "Discrimination and calibration", figures.roc_chart(card, validation), figures.calibration_chart(validation)
    )
    main = draft.see("performance", *(tables.comparison_table(card, each) for each in batches), plots)
    training = see("training", extra=[tables.training_table(each) for each in batches])
    draft.say(
        discrimination_sentence(validation, main),
        sentences.calibration_sentence(card, validation),
        (
            f"Before validation, the {main_metric(validation)[1]} was "
            f"{own.training.get(main_metric(validation)[0], 0):.2f}{training}."
        )
        * bool(training),
    )
    differences = see(
        "comparators",
        extra=[
            tables.difference_table(validation),
            *(equation_table(each, sentences.event_words(card, validation)) for each in others),
        ],
    )
    draft.say(
        *comparison_sentences(validation, "continuous", "smooth", "existing"),
        (
            "The supplement has the other "
            f"differences{', and the models in full' * any(each.equation for each in others)}{differences}."
        )
        * bool(differences),
    )
    thresholds = tables.threshold_table(card, validation, suppress_small=suppress) if validation.thresholds else None
    use = panels(
        "Clinical usefulness",
        figures.decision_chart(validation),
        totals_chart(card, validation, suppress_small=suppress),
    )
    draft.say(
        threshold_sentence(card, validation, see("thresholds", extra=[thresholds])),
        sentences.target_warning(card, validation) * (not unmet_target(card)),
        _benefit(validation, draft.see("performance", use)),
    )
    if table := tables.endpoint_table(card, validation):
        step = "horizon" if draft.kind == "timed" else "split"
        ends = (f"{each(test.auc.value for test in (validation, *validation.further)):.2f}" for each in (min, max))
        decisions = [figures.decision_chart(each) for each in validation.further if step == "horizon"]
        more = [panels("Decision curves at the other horizons", *decisions)]
        plots = panels(f"Discrimination and calibration at each {step}", *figures.endpoint_charts(card, validation))
        draft.say(
            f"Across the {step}s, the AUC was "
            f"{' to '.join(dict.fromkeys(ends))}{draft.see('performance', table, plots, extra=more)}."
        )
    key, label = main_metric(validation)
    said = []
    if validation.breakdowns:
        table = tables.subgroup_table(validation, *validation.breakdowns, suppress_small=suppress)
        values = [
            group.estimates[key].value
            for each in validation.breakdowns
            for group in each.groups
            if key in group.estimates
        ]
        found = (
            f"The {label} ranged from {min(values):.2f} to {max(values):.2f} across the subgroups"
            if values
            else "The subgroups were too small to judge"
        )
        said.append(
            f"{found}{draft.see('subgroups', forest_chart(validation, suppress_small=suppress), extra=[table])}."
        )
    if validation.completeness and key in (complete := validation.completeness.groups[0]).estimates:
        beside = see("missing", extra=[tables.completeness_table(validation, suppress_small=suppress)])
        said.append(f"In the complete cases, the {label} was {with_interval(complete.estimates[key])}{beside}.")
    draft.say(*said)


def _benefit(validation: Validation, see: str) -> str:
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
