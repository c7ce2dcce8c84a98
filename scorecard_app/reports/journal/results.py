"""The manuscript's results, with each table and figure where the text first needs it."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Validation
from scorecard_app.reports.accuracy import figures, sentences, tables
from scorecard_app.reports.accuracy.card_tables import further_group_table, group_table, points_table
from scorecard_app.reports.accuracy.forest import forest_chart
from scorecard_app.reports.accuracy.outcome_figures import outcome_chart, totals_chart
from scorecard_app.reports.accuracy.sentences import main_metric, with_interval
from scorecard_app.reports.card.risk_wording import group_notes, risk_table, unmet_target
from scorecard_app.reports.document.counts import suppression_note
from scorecard_app.reports.document.table import Table
from scorecard_app.reports.journal import findings
from scorecard_app.reports.journal.cohort import baseline_table, cohorts_table
from scorecard_app.reports.journal.draft import Draft, panels
from scorecard_app.reports.journal.equations import equation_table, risk_equation_table
from scorecard_app.reports.journal.flow import flow_chart
from scorecard_app.words import percent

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
    draft.say(
        *findings.cohort_sentences(draft, validation, draft.see("participants", *exhibits)),
        findings.missing_sentence(draft, validation),
    )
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
        draft.say(
            *findings.cohort_sentences(draft, test, draft.see("cohorts", beside, extra=titled)),
            findings.missing_sentence(draft, test),
        )
        _write_performance(draft, test)
        _write_groups(draft, test)


def _card(draft: Draft) -> Iterator[str]:
    card, validation = draft.card, draft.validation
    yield findings.card_sentence(
        card, draft.see("card", points_table(card, validation, suppress_small=draft.suppress_small))
    )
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
    draft.say(findings.group_sentence(draft, validation, see), *(group_notes(card) + advice) * first)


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
        findings.discrimination_sentence(validation, main),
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
        *findings.comparison_sentences(validation, "continuous", "smooth", "existing"),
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
        findings.threshold_sentence(card, validation, see("thresholds", extra=[thresholds])),
        sentences.target_warning(card, validation) * (not unmet_target(card)),
        findings.benefit_sentence(validation, draft.see("performance", use)),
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
