"""The tables of a validation, made once for the window, the report and the terminal."""

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.evaluation.results import Breakdown, Estimate, Estimates, Performance, Validation
from scorecard_app.evaluation.statistics.metrics import METRICS
from scorecard_app.reports.accuracy.sentences import (
    decimal,
    prevalence_sentence,
    share_with_interval,
    threshold_is_tested,
    with_interval,
)
from scorecard_app.reports.document.table import Table
from scorecard_app.words import count, number, percent

FIGURES = {key: metric.label for key, metric in METRICS.items()}
NONE = "–"
_PLACES = {key: metric.decimals for key, metric in METRICS.items() if metric.decimals}
_MAX_COLUMNS = 20
_MEANINGS = {
    "continuous": "“Unrestricted weights” is the same method on the same items, without bands or points.",
    "smooth": "“All columns, with curves” is a penalised logistic model.",
}


def _figure(name: str, estimates: Estimates, places: int = 1) -> str:
    if name not in estimates:
        return NONE
    estimate = estimates[name]
    return with_interval(estimate, _PLACES[name]) if name in _PLACES else share_with_interval(estimate, places)


def _value(name: str, value: float | None, places: int = 1) -> str:
    if value is None:
        return NONE
    return decimal(value, _PLACES[name]) if name in _PLACES else percent(value, places)


def _difference(name: str, model: Performance) -> str:
    if name not in model.differences:
        return NONE
    gap, scale = model.differences[name], 1 if name in _PLACES else 100
    return with_interval(
        Estimate(scale * gap.value, scale * gap.lower, scale * gap.upper), _PLACES.get(name, 1), signed=True
    )


def comparison_table(card: Scorecard, validation: Validation) -> Table:
    """Every figure of every model with its interval."""
    models, resampled = validation.models, validation.kind == "resampled"
    rows = [(label, *(_figure(name, model.estimates) for model in models)) for name, label in FIGURES.items()]
    guess = percent(max(validation.prevalence, 1 - validation.prevalence), 1)
    notes = [
        "95% intervals are in brackets.",
        f"Accuracy is taken at the action threshold; always guessing the commoner outcome would score {guess}.",
        *(_MEANINGS[model.role] for model in models if model.role in _MEANINGS),
        *(
            f"{model.name} is known for {count(model.patients, 'patient')}."
            for model in models
            if model.patients < validation.cohort.n_rows
        ),
    ]
    if validation.kind == "external" and validation.risks_in_sample and card.risks is not None:
        notes.append("The risks were fitted to these patients, so Brier score and calibration are training figures.")
    if validation.kind == "external" and not threshold_is_tested(card, validation):
        notes.append("The threshold was chosen on these patients, so the figures at it are training figures.")
    if not resampled and validation.model("existing"):
        notes.append(
            "An existing score's risks, and its threshold unless it has its own, are fitted to these patients."
        )
    if validation.prevalence_adjusted:
        notes.append(prevalence_sentence(validation))
    title = {"resampled": "In patients that the build did not see", "external": "In these patients"}
    header = ("", *(model.name for model in models))
    return Table(title.get(validation.kind, "Training figures"), header, tuple(rows), " ".join(notes))


def difference_table(validation: Validation) -> Table | None:
    """Each other model minus the card, on the same patients."""
    others = validation.models[1:]
    if not others:
        return None
    rows = tuple(
        (label if name in _PLACES else f"{label} (% points)", *(_difference(name, model) for model in others))
        for name, label in FIGURES.items()
    )
    note = (
        "Each model minus the card, paired patient by patient, with its 95% interval. An interval that includes 0 "
        "shows no clear difference. A lower Brier score is better."
    )
    return Table("Difference from the card", ("", *(model.name for model in others)), rows, note)


def training_table(validation: Validation) -> Table | None:
    """The training figure beside the validated one."""
    if validation.kind != "resampled":
        return None

    def pair(name: str, model: Performance) -> str:
        validated = model.estimates[name].value if name in model.estimates else None
        return f"{_value(name, model.training.get(name))} → {_value(name, validated)}"

    rows = tuple((label, *(pair(name, model) for model in validation.models)) for name, label in FIGURES.items())
    note = "The first figure comes from the patients that built the model, and flatters it. Report the second."
    if validation.harrell_auc is not None:
        harrell = decimal(validation.harrell_auc, 3)
        note += f" The correction is the .632+ bootstrap. Harrell's correction gives the card an AUC of {harrell}."
    return Table("Training → validated", ("", *(model.name for model in validation.models)), rows, note)


def threshold_table(card: Scorecard, validation: Validation) -> Table:
    """Every threshold. Its rows are those of `validation.thresholds`."""
    resampled = validation.kind == "resampled"
    rows = []
    for row in validation.thresholds:
        found = row.estimates
        cells = [f"{number(row.total)} or more", *(_figure(name, found, 0) for name in ("sensitivity", "specificity"))]
        cells += [_value(name, found[name].value if name in found else None, 0) for name in ("ppv", "npv", "flagged")]
        cells.append(f"{round(validation.cohort.events * (1 - found['sensitivity'].value)):,}")
        if resampled:
            cells.insert(1, f"{number(round(100 * row.rule.value, 6))}%")
            cells.append(" / ".join(percent(row.training[name]) for name in ("sensitivity", "specificity")))
        rows.append(tuple(cells))
    header = ["Total", "Sensitivity", "Specificity", "PPV", "NPV", "Flagged", "Missed"]
    note = (
        "PPV is the share of flagged patients who had the event, and NPV the share of the others who did not. "
        f"Missed counts events, of {validation.cohort.events:,}. {prevalence_sentence(validation)}"
    )
    if resampled:
        header = [header[0], "From risk", *header[1:], "Training"]
        note = (
            "Each resample builds its own card with its own totals, so a row is validated as the rule “act from "
            f"this risk”. Training gives this card's own sensitivity / specificity. {note}"
        )
    elif validation.kind == "apparent":
        note = f"These are training figures. {note}"
    totals = [row.total for row in validation.thresholds]
    marked = totals.index(card.threshold.total) if card.threshold and card.threshold.total in totals else None
    return Table("Every threshold", tuple(header), tuple(rows), note, marked=marked)


def chosen_table(card: Scorecard, validation: Validation) -> Table | None:
    """How often each column became an item."""
    if not validation.selection_frequency:
        return None
    columns = [
        name
        for index, name in enumerate(validation.selection_frequency)
        if index < _MAX_COLUMNS or name in card.columns
    ]
    rows = tuple(
        (name, "yes" if name in card.columns else "", percent(validation.selection_frequency[name])) for name in columns
    )
    note = (
        f"The share of the {validation.resample_stats.resamples} resamples whose card used each column. An item "
        "that was "
        "seldom chosen could easily have been another."
    )
    if rest := len(validation.selection_frequency) - len(columns):
        note += f" {count(rest, 'column')} chosen less often are not listed."
    return Table("How often each item was chosen", ("Column", "On this card", "Chosen"), rows, note)


def subgroup_table(validation: Validation, breakdown: Breakdown) -> Table:
    """The card within each group of one column."""
    rows = tuple(
        (
            group.name,
            f"{group.events:,} / {group.patients:,}",
            with_interval(group.estimates["auc"]) if "auc" in group.estimates else NONE,
            *(_figure(name, group.estimates, 0) for name in ("sensitivity", "specificity")),
            NONE if group.observed is None else percent(group.observed, 1),
            NONE if group.predicted is None else percent(group.predicted, 1),
        )
        for group in breakdown.groups
    )
    header = (breakdown.column, "Events / patients", "AUC", "Sensitivity", "Specificity", "Observed", "Predicted")
    note = "Observed is the group's event rate and Predicted its mean risk: they should be close."
    note += " Both are corrected to the true event rate." * validation.prevalence_adjusted
    note += " These are training figures." * (validation.kind == "apparent")
    return Table(f"Results by {breakdown.column}", header, rows, f"{note} Small groups give wide intervals.")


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
    origin = "15% of its maximum, as no useful card was found" if size.assumed else "from the card's validated AUC"
    note = (
        f"By Riley et al. (BMJ 2020;368:m441), for an event rate of {percent(size.prevalence, 1)}, "
        f"{count(size.parameters, 'candidate parameter')} and a Cox-Snell R² of {size.r_squared:.3f} ({origin}). "
        "Every cut-off and category that the build could have used counts, so fewer columns or cut-offs need fewer "
        "patients. Choose them on clinical grounds, and not from these results."
    )
    return Table("Patients needed", ("Aim", "Patients"), tuple((aim, f"{n:,}") for aim, n in needs), note, marked=3)
