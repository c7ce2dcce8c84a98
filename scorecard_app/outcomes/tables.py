"""What happened to the patients of each class, as counts that can be saved and later joined into risk groups."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from solvers.arrays import Floats, Integers
from solvers.regression.likelihood import Z95

CountTable = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Incidence:
    """One group's cumulative incidence at each time, which without competing events is 1 − Kaplan-Meier."""

    times: Floats
    risks: Floats
    lower: Floats
    upper: Floats
    """With `lower`, the 95% log-log interval. All three are NaN once nobody is followed."""
    at_risk: Integers


class LifeTable(Struct, frozen=True, kw_only=True, tag="timed", tag_field="kind", forbid_unknown_fields=True):
    """For each class, the patients whose follow-up ended in each short interval. No patient's own time is kept.

    The intervals run up to and include each of `times`. A last one holds those followed for longer.
    """

    times: tuple[float, ...]
    events: CountTable
    competing: CountTable
    censored: CountTable
    reaching: CountTable
    """Those still followed at each time: the numbers at risk."""

    def incidence(self, classes: slice = slice(None)) -> Incidence:
        """The Aalen-Johansen estimate for these classes together. The censored count for half of their interval."""
        events, competing, censored, reaching = (
            np.array(each)[classes].sum(axis=0) for each in (self.events, self.competing, self.censored, self.reaching)
        )
        entering = (events + competing + censored)[::-1].cumsum()[::-1]
        # Those who are censored at an interval's very end were at risk throughout it.
        throughout = np.minimum(reaching - entering[1:], censored[:-1])
        exposed = np.maximum(entering[:-1] - (censored[:-1] - throughout) / 2, 0.5)
        hazards, others = events[:-1] / exposed, competing[:-1] / exposed
        free = np.cumprod(1 - hazards - others)
        before = np.append(1, free[:-1])
        risks = np.cumsum(before * hazards)
        later = np.tril(risks[:, None] - risks) / np.maximum(1 - hazards - others, 1e-12)
        own = np.tril(before - later)
        variances = (own**2 * hazards * (1 - hazards) + later**2 * others * (1 - others)) @ (1 / exposed)
        variances += 2 * (own * later * hazards * others) @ (1 / exposed)
        lower, upper = log_log_interval(risks, variances, survival=not np.any(self.competing))
        blank = np.where((reaching == 0) & (free > 1e-12), np.nan, 0)
        return Incidence(np.array(self.times), risks + blank, lower + blank, upper + blank, reaching)


class GradeTable(Struct, frozen=True, kw_only=True, tag="ordered", tag_field="kind", forbid_unknown_fields=True):
    """For each class, the patients with each grade, best first."""

    grades: tuple[str, ...]
    counts: CountTable


class AssumptionTest(Struct, frozen=True, forbid_unknown_fields=True):
    """A test of whether one ratio a point holds at all times, or at all splits. The card's risks do not rest on it."""

    assumption: str
    chi_squared: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        """The χ² tail, in the closed form that whole degrees of freedom allow."""
        half, odd = self.chi_squared / 2, self.degrees_of_freedom % 2
        powers = [step + odd / 2 for step in range(self.degrees_of_freedom // 2)]
        return odd * math.erfc(half**0.5) + math.exp(-half) * sum(half**each / math.gamma(each + 1) for each in powers)


def log_log_interval(risks: Floats, variances: Floats, *, survival: bool) -> tuple[Floats, Floats]:
    """The 95% interval that is symmetric in log(−log), of 1 − risk for a `survival` curve and else of the risk."""
    shares = np.clip(1 - risks if survival else risks, 1e-12, 1 - 1e-12)
    power = np.exp(np.minimum(Z95 * np.sqrt(np.maximum(variances, 0)) / (shares * -np.log(shares)), 50))
    low, high = shares**power, shares ** (1 / power)
    return (1 - high, 1 - low) if survival else (low, high)


def counts_by(classes: Integers, size: int, cells: Integers, width: int) -> Integers:
    """The patients in each of `size` classes and `width` cells."""
    return np.bincount(classes * width + cells, minlength=size * width).reshape(size, width)


def saved(counts: Integers) -> CountTable:
    """The counts as a file holds them."""
    return tuple(map(tuple, counts.tolist()))
