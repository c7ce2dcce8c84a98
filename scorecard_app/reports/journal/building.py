"""The methods' account of how the card was made, written from what ran."""

from collections.abc import Iterator

from scorecard_app.cards.scorecard import SolverStatus
from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.names import REGRESSIONS
from scorecard_app.methods.registry import METHODS, NORMS, describe_levels
from scorecard_app.reports.journal.draft import Draft
from scorecard_app.words import count, listing, number, percent
from solvers.control import relative_gap

_SOURCES = {"Cox": "cox", "Fine–Gray": "fine", "Proportional-odds": "mccullagh"}


def regression_name(draft: Draft) -> str:
    """Such as "logistic" or "Cox", as it stands within a sentence."""
    name = REGRESSIONS[draft.validation.ratio_name or "Odds ratio"]
    return name if name in ("Cox", "Fine–Gray") else name.lower()


def building_sentences(draft: Draft) -> Iterator[str]:
    """From the candidate predictors to the points."""
    card, settings = draft.card, draft.card.settings
    if card.origin.independent or settings is None:
        yield "The items, cut-offs and points of the score (the card) were entered as they stood, and not fitted."
        return
    source = _SOURCES.get(REGRESSIONS[draft.validation.ratio_name or "Odds ratio"])
    yield (
        f"We first fitted an additive {regression_name(draft)} model{draft.cite('hastie', *filter(None, [source]))} to "
        "all the candidate predictors, with a penalised linear spline for each continuous one and penalised "
        "indicators for each categorical one."
    )
    yield "Follow-up was cut at the longest horizon for this." * (draft.kind == "timed")
    yield (
        f"For the points score (the card), we chose at most {count(settings.max_items, 'item')} that best reproduced "
        "this model's predictions."
    )
    if METHODS[settings.method].banded:
        yield from _bands(settings)
    else:
        yield from _separation(draft, settings, card.search or SolverStatus())
    yield from _choices(draft, settings)
    if not card.origin.testable:
        yield "The card was then edited by hand, with the results in view."
    if draft.chosen_among > 1:
        yield f"This card was chosen among {draft.chosen_among} that were tried on the same patients."


def _bands(settings: Settings) -> Iterator[str]:
    if settings.checklist:
        yield "Each item was made a single condition worth one point, chosen against that model's predicted risks."
    else:
        yield (
            f"Each item was given at most {count(settings.max_cuts, 'round cut-off')}, and points "
            f"({describe_levels(settings.allowed_points)}) that rose, fell or turned once. Cut-offs and points were "
            "fitted by dynamic programming to that model's predicted risks, and not to the outcomes themselves."
        )
    yield "No reweighting or resampling for class imbalance was used."


def _separation(draft: Draft, settings: Settings, search: SolverStatus) -> Iterator[str]:
    levels, published = describe_levels(settings.allowed_points), settings.as_published
    yield "Continuous items were cut into equal, round steps, and categorical ones coded as indicators."
    if settings.method == "plane":
        yield (
            f"We sought the plane that minimised the sum of the {NORMS[settings.norm]}-norm distances of the "
            f"misclassified patients{draft.cite('audet')}, on the items' measured values, "
            f"{'scaled to their range' if published else 'standardised'}."
        )
        if search.margin or not published:
            clearance = "a clearance" if search.margin is None else f"a clearance of {search.margin:.3g}"
            yield (
                f"Unlike the published method, it also charged for patients who lay within {clearance} on "
                "their own side."
            )
        yield f"Its weights were scaled and rounded to points ({levels}) for each step."
    else:
        yield from _svm(draft, settings, search, levels)
    if settings.miss_cost:
        yield (
            f"An error in a patient with the event weighed {number(settings.miss_cost)} times one in a "
            "patient without it."
        )
    else:
        yield (
            "Every patient's error weighed the same."
            if published
            else "Class weights gave the patients with and without the event equal weight in all."
        )
    if draft.validation.endpoint:
        weighted = ", with inverse probability of censoring weights" * (draft.kind == "timed")
        yield f"The classes were those of the main outcome (“{draft.validation.endpoint}”){weighted}."
    yield search.solved_by.replace("Solved", "The problem was solved", 1)
    if search.proven:
        yield f"The solution was proven optimal, as the best {search.subject}."
    elif search.objective is not None or search.cut_short:
        gap = relative_gap(search.objective, search.bound)
        remark = "" if gap is None else f" (optimality gap {percent(gap, 1)})"
        yield (
            f"{'The search was cut short, and the' if search.cut_short else 'The'} solution was not proven "
            f"optimal{remark}."
        )


def _svm(draft: Draft, settings: Settings, search: SolverStatus, levels: str) -> Iterator[str]:
    hinge = settings.method == "dilsvm"
    name = f"DILSVM{draft.cite('carrizosa', 'jarray')}" if hinge else f"SVM-DISC{draft.cite('jarray')}"
    margin = search.margin if search.margin is not None else 1.0 if settings.as_published else None if hinge else 0.0
    if hinge:
        chosen = ", the best of several by training AUC" * (not settings.as_published)
        loss = f"the hinge loss (margin {number(margin)}{chosen})" if margin else "the hinge loss"
    else:
        loss = (
            f"the number of patients misclassified or within a margin of {number(margin)}"
            if margin
            else "the number of misclassified patients (margin 0)"
        )
    yield (
        f"Each step or indicator was given one of the weights {levels} by a support vector machine with discrete "
        f"weights, {name}, whose objective is half the sum of the squared weights plus C times {loss}."
    )
    cost = search.cost or (None if settings.tune_cost else settings.cost)
    tuned = ["tuned by inner cross-validation"] * settings.tune_cost
    yield f"C was {', '.join([*([f'{cost:.3g}'] if cost else []), *tuned])}."
    if settings.method != "milp":
        rounding = "rounded at random" if settings.randomised else "rounded"
        improved = ", and then improved by local search" * (not settings.as_published)
        yield f"The weights of the linear relaxation were {rounding}{improved}."


def _choices(draft: Draft, settings: Settings) -> Iterator[str]:
    choices = {
        "The card had to include": settings.require,
        "We fixed beforehand the direction of": settings.directions,
        "We supplied the cut-offs of": settings.cuts,
        "We supplied the order of the categories of": settings.orders,
        "We fixed beforehand the bands and points of": settings.locked_columns,
    }
    for opening, columns in choices.items():
        yield f"{opening} {listing(map(draft.validation.cohort.label, columns))}." * bool(columns)


def risk_sentences(draft: Draft) -> Iterator[str]:
    """From totals to risks, risk groups and ratios."""
    card, validation = draft.card, draft.validation
    if card.risks is not None:
        yield {
            "binary": "Totals were turned into risks by logistic regression on the total.",
            "timed": "At each horizon, totals were turned into risks by logistic regression on the total and its "
            "penalised square, with inverse probability of censoring weights estimated within fifths of the total.",
            "ordered": "For each grade or worse, totals were turned into risks by logistic regression on the total "
            "and its penalised square, and the risks were kept from crossing.",
        }[draft.kind]
        yield "The slope was shrunk for the effective number of parameters fitted." * card.origin.repeatable
        yield (
            "Each risk's 95% confidence interval (CI) allows for the uncertainty of that curve, and for the scatter "
            f"of true risks about it, by the method of moments{draft.cite('dersimonian')}."
        )
    if validation.prevalence_adjusted:
        yield (
            "The sample was case-control, so risks were corrected to an event rate of "
            f"{percent(validation.prevalence, 1)}."
        )
    if card.recalibrated_on:
        yield (
            f"The risks on the card were later recalibrated on {card.recalibrated_on}, with the points unchanged. "
            "The performance reported here was measured before that."
        )
    if len(starts := [each.start for each in card.grouping if each.start]) > 1:
        yield f"Risk groups started at {listing(each.describe() for each in starts)}."
    source = draft.cite("youden") if card.rule.kind == "youden" else ""
    yield f"The rule for the action threshold was {card.rule.describe()}{source}."
    if validation.ratios:
        yield (
            f"To describe the bands, we estimated their {validation.ratio_name.lower()}s in one unpenalised "
            f"{regression_name(draft)} model, with Wald intervals."
        )
    if draft.kind == "timed":
        competing = "Subdistribution" in validation.ratio_name
        how = (
            f"the Aalen–Johansen estimator{draft.cite('aalen')}"
            if competing
            else f"one minus the Kaplan–Meier estimator{draft.cite('kaplan')}"
        )
        yield f"Cumulative incidence in each risk group was drawn by {how}, over short intervals, with log-log CIs."
    if validation.assumption and draft.kind == "timed":
        yield (
            f"Proportional hazards for the total were checked by Grambsch and Therneau's test{draft.cite('grambsch')}."
        )
    elif validation.assumption:
        yield "Proportional odds for the total were checked by a likelihood-ratio test against a slope for each split."
