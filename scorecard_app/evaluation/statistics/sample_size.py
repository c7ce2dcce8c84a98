"""The patients needed to develop a model, by the criteria of Riley et al. (BMJ 2020;368:m441)."""

import math
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.settings import Settings
from scorecard_app.evaluation.results import SampleSize
from scorecard_app.methods.registry import METHODS
from scorecard_app.outcomes.target import Target
from scorecard_app.outcomes.timed import EVENT, Timed
from scorecard_app.sheets.cohort import Cohort

CUSTOMARY_SHARE = 0.15
"""The share of the largest possible R² to assume when nothing better is known."""


def sample_size_for(target: Target, parameters: int, concordance: float | None) -> SampleSize:
    """For a model with that C-index or AUC. A graded outcome is judged by its main split, which asks for more."""
    if not isinstance(target, Timed):
        rate = target.main.rate
        return riley_sample_size(rate, parameters, concordance and r_squared_from_auc(concordance, rate))
    end = max(each.length for each in target.horizons)
    events, follow_up = (
        float(np.mean((target.status == EVENT) & (target.times <= end))),
        target.times.clip(max=end).mean(),
    )
    r_squared = concordance and r_squared_from_c_index(concordance, events)
    size = riley_survival(events / follow_up, follow_up, target.horizons[0].length, parameters, r_squared)
    return replace(size, prevalence=target.main.rate)


def riley_survival(
    rate: float, follow_up: float, horizon: float, parameters: int, r_squared: float | None = None
) -> SampleSize:
    """The same criteria for a time to event, from the events in a unit of time and the mean follow-up."""
    events, hazard = rate * follow_up, rate * horizon
    for_overall_risk = (1.96 / 0.05 * hazard * math.exp(-hazard)) ** 2 / events
    largest = 1 - math.exp(2 * (events * math.log(events) - events))
    return _criteria(1 - math.exp(-hazard), parameters, r_squared, largest, for_overall_risk)


def r_squared_from_c_index(c_index: float, events: float) -> float:
    """The Cox-Snell R² where that share of the patients have an event, by way of Royston's D (Riley et al. 2019)."""
    separation = 5.5 * (c_index - 0.5) + 10.26 * (c_index - 0.5) ** 3
    return min(1 - (1 + separation**2 * math.pi / 8) ** -events, 0.85)


def riley_sample_size(prevalence: float, parameters: int, r_squared: float | None = None) -> SampleSize:
    """Enough patients for the overall risk within 0.05, shrinkage under 10%, and optimism in R² under 0.05."""
    for_overall_risk = (1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)
    return _criteria(prevalence, parameters, r_squared, largest_r_squared(prevalence), for_overall_risk)


def _criteria(
    prevalence: float, parameters: int, r_squared: float | None, largest: float, overall: float
) -> SampleSize:
    expected = CUSTOMARY_SHARE * largest if r_squared is None else r_squared
    if not 0 < expected < largest:
        raise ValueError(f"At this prevalence, Cox-Snell R² must lie between 0 and {largest:.3f}, not {expected}.")

    def patients(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - expected / shrinkage)))

    return SampleSize(
        prevalence=prevalence,
        parameters=parameters,
        r_squared=expected,
        for_overall_risk=math.ceil(overall),
        for_shrinkage=patients(0.9),
        for_optimism=patients(expected / (expected + 0.05 * largest)),
        assumed=r_squared is None,
    )


def largest_r_squared(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return 1 - math.exp(2 * (prevalence * math.log(prevalence) + (1 - prevalence) * math.log(1 - prevalence)))


def r_squared_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a model with that AUC whose log-odds are normal, with equal variance, in both groups."""
    distance = math.sqrt(2) * NormalDist().inv_cdf(min(auc, 0.999))
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    centre = math.log(prevalence / (1 - prevalence)) + distance * nodes
    losses = prevalence * np.logaddexp(0, -centre - distance**2 / 2)
    losses += (1 - prevalence) * np.logaddexp(0, centre - distance**2 / 2)
    return 1 - (1 - largest_r_squared(prevalence)) * math.exp(2 * float(weights @ losses / weights.sum()))


def candidate_parameters(cohort: Cohort, settings: Settings) -> int:
    """The numbers that the build was free to fit, over every column that it could have chosen."""
    locked = settings.locked_columns
    bands = "max_cuts" in METHODS[settings.method].options
    total = 0
    for predictor in cohort.predictors:
        if predictor.name in locked:
            continue
        missing = np.isnan(predictor.values)
        steps = max(len(np.unique(predictor.values[~missing])) - 1, 0)
        if predictor.categories is None:
            cuts = len(settings.cuts.get(predictor.name, ())) or settings.max_cuts
            steps = min(steps, cuts if bands else 1)
        total += steps + int(predictor.name in settings.score_gaps and missing.any())
    return max(total, 1)
