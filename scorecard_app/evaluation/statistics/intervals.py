"""95% intervals."""

import math
from collections.abc import Sequence

from scorecard_app.evaluation.results import Estimate
from solvers.regression.likelihood import Z95


def normal_interval(value: float, variance: float) -> Estimate:
    """The value, give or take 1.96 standard errors."""
    margin = Z95 * math.sqrt(max(variance, 0.0))
    return Estimate(float(value), float(value - margin), float(value + margin))


def log_interval(ratio: float, variance: float) -> Estimate:
    """An interval that is symmetric in the ratio's logarithm."""
    factor = math.exp(min(Z95 * math.sqrt(variance) / ratio, 50))
    return Estimate(float(ratio), float(ratio / factor), float(ratio * factor))


def wilson_interval(share: float, patients: float) -> Estimate:
    """Wilson's score interval for a share of that many patients."""
    share = min(max(float(share), 0.0), 1.0)
    extra = Z95**2 / float(patients)
    centre, margin = share + extra / 2, math.sqrt(extra * share * (1 - share) + extra**2 / 4)
    lower, upper = (centre - margin) / (1 + extra), (centre + margin) / (1 + extra)
    return Estimate(share, min(max(lower, 0.0), share), max(min(upper, 1.0), share))


def logit_interval(share: float, variance: float, patients: float) -> Estimate:
    """An interval that is symmetric in the log-odds. At 0 or 1, which have no variance, it is Wilson's."""
    if not 1e-9 < share < 1 - 1e-9:
        return wilson_interval(round(share), patients)
    factor = math.exp(min(Z95 * math.sqrt(variance) / (share * (1 - share)), 50))
    odds = float(share / (1 - share))
    return Estimate(float(share), odds / (odds + factor), odds / (odds + 1 / factor))


def weighted_sum(weights: Sequence[float], parts: Sequence[Estimate]) -> Estimate:
    """A sum of independent figures with positive weights, its interval recovered from theirs (MOVER)."""
    pairs = list(zip(weights, parts, strict=True))
    value = sum(weight * part.value for weight, part in pairs)
    below = math.hypot(*(weight * (part.value - part.lower) for weight, part in pairs))
    above = math.hypot(*(weight * (part.upper - part.value) for weight, part in pairs))
    return Estimate(value, value - below, value + above)


def _lowest_ratio(top: Estimate, bottom: Estimate) -> float:
    """The lower limit of the ratio of two independent shares, by MOVER (Donner and Zou)."""
    product, slack = top.value * bottom.value, top.lower * (2 * top.value - top.lower)
    root = math.sqrt(max(product**2 - slack * bottom.upper * (2 * bottom.value - bottom.upper), 0.0))
    return slack / (product + root) if slack > 0 else 0.0


def ratio_of(top: Estimate, bottom: Estimate) -> Estimate | None:
    """The ratio of two independent shares, such as a likelihood ratio, unless it has no upper limit."""
    if bottom.value < 1e-9 or not (inverse := _lowest_ratio(bottom, top)):
        return None
    return Estimate(top.value / bottom.value, _lowest_ratio(top, bottom), 1 / inverse)


def share_of(first: Estimate, second: Estimate, weight: float) -> Estimate:
    """weight × first ÷ (weight × first + (1 − weight) × second): a predictive value at a stated prevalence."""
    odds = weight / (1 - weight)
    low, high = odds * _lowest_ratio(first, second), _lowest_ratio(second, first) / odds
    value = odds * first.value / (odds * first.value + second.value)
    return Estimate(value, min(low / (1 + low), value), max(1 / (1 + high), value))


def complement(share: Estimate) -> Estimate:
    """One minus the share."""
    return Estimate(1 - share.value, 1 - share.upper, 1 - share.lower)
