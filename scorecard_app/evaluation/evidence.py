"""What a validation puts on the card, and what it gives to scripts."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from scorecard_app.cards.groups import GroupRule, check_starts, first_totals, with_action
from scorecard_app.cards.risks import Rule, choose_threshold
from scorecard_app.cards.scorecard import Evidence, Scorecard
from scorecard_app.evaluation.results import Performance, Subgroup, Validation
from scorecard_app.evaluation.statistics.thresholds import at_rules, group_figures, portable_rule
from scorecard_app.words import listing, percent

MIN_FOR_EXTERNAL = 100
"""The customary least number of patients, both with and without the event, for an external test."""


def chance_warning(validation: Validation) -> str:
    """The sentence for a card that is not shown to be better than chance, or else nothing."""
    if validation.useful:
        return ""
    if validation.kind == "resampled":
        how = "too close to chance to rely on" if validation.discrimination.lower > 0.5 else "no better than chance"
        return f"No useful card was found: in patients that the build did not see, it was {how}."
    return "In these patients the card was no better than chance."


def size_warning(validation: Validation) -> str:
    """The sentence for too few patients, or else nothing."""
    cohort = validation.cohort
    if validation.sample_size is not None and validation.too_small:
        return (
            f"The cohort is too small: it has {cohort.n_patients:,} patients, and about "
            f"{validation.sample_size.needed:,} are needed to choose reliably among these columns."
        )
    fewest = min(cohort.events, cohort.n_rows - cohort.events)
    if validation.kind == "external" and fewest < MIN_FOR_EXTERNAL:
        return (
            f"This test is small: its smaller outcome group has {fewest:,} of the {MIN_FOR_EXTERNAL} patients "
            "that are usually asked for."
        )
    return ""


def unknown_warning(card: Scorecard, validation: Validation) -> str:
    """The sentence for items that most patients of an external test lacked, or else nothing."""
    names, cohort = {part.column: part.name for part in card.parts}, validation.cohort
    lacking = [
        f"{names[each.name]} was not known for {percent(sum(each.missing) / cohort.n_rows)}"
        for each in cohort.columns
        if validation.kind == "external" and each.name in names and 2 * sum(each.missing) > cohort.n_rows
    ]
    return f"The test on {validation.source} is of only part of the card: {listing(lacking)}." if lacking else ""


def with_evidence(card: Scorecard, validation: Validation) -> Scorecard:
    """The card with this result as its validation, or among its external tests. Training figures are no evidence."""
    if validation.kind == "apparent":
        return card if card.origin.repeatable else replace(card, validation=None)
    estimates = validation.card.estimates
    chosen_here = validation.risks_in_sample and card.rule.kind != "total"
    at_threshold = card.threshold is not None and not chosen_here
    calibration = {} if validation.risks_in_sample else {name: each.value for name, each in estimates.items()}
    n_patients = validation.cohort.n_patients if validation.cohort.n_patients < validation.cohort.n_rows else None
    if validation.kind == "resampled" and card.risks is not None:
        n_patients = card.risks.n_patients
    evidence = Evidence(
        source=validation.source,
        patients=validation.cohort.n_rows,
        n_patients=n_patients,
        events=validation.cohort.events,
        auc=validation.auc.value,
        lower=validation.auc.lower,
        upper=validation.auc.upper,
        sensitivity=estimates["sensitivity"].value if at_threshold else None,
        specificity=estimates["specificity"].value if at_threshold else None,
        c_index=msgspec.structs.astuple(estimates["c_index"]) if "c_index" in estimates else None,
        groups=validation.groups if at_threshold else (),
        observed_expected=calibration.get("observed_expected"),
        slope=calibration.get("slope"),
        overlap=validation.overlap,
        useful=validation.useful,
        cautions=tuple(
            filter(None, (chance_warning(validation), size_warning(validation), unknown_warning(card, validation)))
        ),
    )
    if validation.kind == "resampled":
        card = replace(card, validation=evidence)
        if validation.held_out is None:
            return card
        (test,) = with_evidence(replace(card, external=()), validation.held_out).external
        return replace(
            card, external=(replace(test, held_out=True), *(each for each in card.external if not each.held_out))
        )
    tests = {(each.source, each.patients, each.events): each for each in (*card.external, evidence)}
    return replace(card, external=tuple(tests.values()))


def for_groups(validation: Validation, card: Scorecard, acts_at: float | None) -> Validation:
    """The validation with the rule of each of the card's risk groups applied in every resample."""
    starts = zip(first_totals(card.grouping, card.risks).tolist(), card.grouping, strict=True)
    own = {row.total: row.rule for row in validation.thresholds if validation.kind == "resampled"}

    def portable(rule: Rule, total: float | None) -> Rule:
        return own[total] if rule.kind == "total" and total in own else portable_rule(rule, card.risks)

    rules = {total: portable(each.start, total) for total, each in starts if each.start}
    validation = replace(validation, held_out=validation.held_out and for_groups(validation.held_out, card, acts_at))
    validation = at_rules(validation, rules, acts_at, portable(card.rule, acts_at))
    firsts = [group.from_total for group in card.groups]
    if len(firsts) < 2 or not validation.row_counts:
        return validation.marked(groups=())
    further = tuple(replace(each, groups=group_figures(each, firsts)) for each in validation.further)
    return replace(validation, groups=group_figures(validation, firsts), further=further)


def with_rule(card: Scorecard, validation: Validation, rule: Rule) -> tuple[Scorecard, Validation]:
    """Change how the action threshold is chosen, as `with_groups` does."""
    check_starts([rule])
    return with_groups(card, validation, with_action(card.grouping, rule))


def with_groups(card: Scorecard, validation: Validation, rules: Sequence[GroupRule]) -> tuple[Scorecard, Validation]:
    """Change the risk groups, and validate their rules in every resample. It needs no data.

    The card's other external tests lose their figures at the thresholds, until they too are passed through here.
    """
    earlier, card = card, card.regrouped(rules)
    threshold = choose_threshold(card.risks or validation.card.threshold_tables[-1], card.rule, validation.prevalence)
    if threshold != earlier.threshold:
        stale = {"sensitivity": None, "specificity": None}
        card = replace(
            card,
            validation=card.validation and replace(card.validation, **stale),
            external=tuple(replace(each, **stale) for each in card.external),
        )
    card = replace(card, settings=card.settings and card.settings.grouped_by(card.grouping))
    validation = for_groups(validation, card, threshold.total if threshold else None)
    return with_evidence(card, validation), validation


def validation_dict(validation: Validation) -> dict[str, Any]:
    """The figures as fractions, for `--json`: an object for the card and for each comparator, and how they arose."""
    size = validation.sample_size
    return {
        **{model.role: _model_dict(model) for model in validation.models if model.role != "existing"},
        "existing": [_model_dict(model) for model in validation.models if model.role == "existing"],
        "kind": validation.kind,
        "endpoint": validation.endpoint,
        "further": {
            each.endpoint: {model.role: _model_dict(model) for model in each.models if model.role != "existing"}
            for each in validation.further
        },
        "groups": msgspec.to_builtins(validation.groups),
        "complete_cases": validation.completeness and _subgroup_dict(validation.completeness.groups[0]),
        "held_out": validation.held_out and validation_dict(validation.held_out),
        "ratio_name": validation.ratio_name,
        "ratios": msgspec.to_builtins(validation.ratios),
        "assumption": (test := validation.assumption) and {**msgspec.to_builtins(test), "p_value": test.p_value},
        "source": validation.source,
        "overlap": validation.overlap,
        "useful": validation.useful,
        "prevalence": validation.prevalence,
        "guessing_accuracy": validation.guessing_accuracy,
        "rule": msgspec.to_builtins(validation.rule),
        "chosen": validation.selection_frequency,
        "sample_size": size and {**msgspec.to_builtins(size), "needed": size.needed, "too_small": validation.too_small},
        "subgroups": {
            column: {group.name: _subgroup_dict(group) for group in breakdown.groups}
            for column, breakdown in zip(validation.plan.grouping_columns, validation.breakdowns, strict=False)
        },
        **msgspec.to_builtins(validation.resample_stats),
    }


def _subgroup_dict(group: Subgroup) -> dict[str, Any]:
    values = {name: each.value for name, each in group.estimates.items()}
    intervals = {name: [each.lower, each.upper] for name, each in group.estimates.items()}
    return {"patients": group.patients, "events": group.events, **values, "intervals": intervals}


def _model_dict(model: Performance) -> dict[str, Any]:
    return {
        **{name: each.value for name, each in model.estimates.items()},
        "name": model.name,
        "patients": model.patients,
        "events": model.events,
        "intervals": {name: [each.lower, each.upper] for name, each in model.estimates.items()},
        "training": model.training,
        "minus_card": {
            name: msgspec.structs.asdict(each) | {"p_value": each.p_value} for name, each in model.differences.items()
        },
    }
