"""A time to an event, where follow-up may end first through censoring or a competing event."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from scorecard_app.outcomes.censoring import Censoring
from scorecard_app.outcomes.concordance import Pairs
from scorecard_app.outcomes.tables import AssumptionTest, LifeTable, counts_by, saved
from scorecard_app.outcomes.target import Endpoint, Target
from solvers.arrays import Flags, Floats, Integers
from solvers.regression.cox import Cox
from solvers.regression.newton import regress

CENSORED, EVENT, COMPETING = 0, 1, 2
MIN_REACHING = 10
"""The patients who must be followed up to a horizon, since they stand in for all who were censored before it."""
_INTERVALS = 120


@dataclass(frozen=True)
class Horizon:
    """A time span in the unit of the follow-up, and as the user typed it."""

    length: float
    label: str


@dataclass(frozen=True, eq=False)
class Timed(Target):
    """Each patient's follow-up time, and how it ended. An event at the horizon itself is within it."""

    times: Floats
    status: Integers
    horizons: tuple[Horizon, ...]
    """The main one comes first."""

    def take(self, rows: Integers) -> "Timed":
        return Timed(self.times[rows], self.status[rows], self.horizons)

    def strata(self) -> Integers:
        return np.where(self.main.events, 0, np.where(self.main.weights > 0, 1, 2))

    @cached_property
    def _steps(self) -> tuple[Floats, Integers]:
        return np.unique(self.times, return_inverse=True)

    @cached_property
    def censoring(self) -> Censoring:
        return Censoring(self._steps[1], self.status == CENSORED, len(self._steps[0]))

    def _end(self, length: float) -> int:
        """Whoever is censored at this step or later, even at the horizon itself, was followed for long enough."""
        return int(self._steps[0].searchsorted(length))

    def _events(self, length: float) -> Flags:
        return np.asarray((self.status == EVENT) & (self.times <= length))

    def reach(self, length: float) -> tuple[int, float]:
        """The patients who are followed that long, and the chance of not being censored before then."""
        return int((self.times >= length).sum()), float(self.censoring.followed[self._end(length)])

    @cached_property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return tuple(
            Endpoint(
                f"within {each.label}",
                self._events(each.length),
                self.censoring.weights(self._end(each.length)),
                partial(self.censoring.weighting_error, self._end(each.length)),
            )
            for each in self.horizons
        )

    def endpoints_within(self, strata: Integers) -> tuple[Endpoint, ...]:
        """Each stratum then has its own Aalen-Johansen risk, even if sicker patients are censored sooner.

        One in which few reach the horizon joins the next. With everybody's weights its few would count for too little.
        """
        weights = np.array([each.weights for each in self.endpoints])
        for index, horizon in enumerate(self.horizons):
            reaching, end = np.bincount(strata, self.times >= horizon.length), int(strata.max()) + 1
            for start in reversed(range(end)):
                if not start or min(reaching[start:end].sum(), reaching[:start].sum()) >= MIN_REACHING:
                    own = self.take(rows := np.flatnonzero((strata >= start) & (strata < end)))
                    weights[index, rows], end = own.censoring.weights(own._end(horizon.length)), start
        return tuple(Endpoint(each.label, each.events, own) for each, own in zip(self.endpoints, weights, strict=True))

    @cached_property
    def likelihood(self) -> Cox:
        """Follow-up is cut at the longest horizon, since what acts only later is of no use to the card."""
        return self.cox(max(each.length for each in self.horizons))

    def cox(self, length: float = np.inf, *, efron: bool = True) -> Cox:
        """Cox's likelihood or, with competing events, Fine and Gray's, for the events up to that time."""
        competing, followed = self.status == COMPETING, self.censoring.followed[:-1]
        return Cox(self._steps[1], self._events(length), competing, followed, efron=efron and not competing.any())

    @property
    def breadths(self) -> tuple[float, ...]:
        return tuple(each.length for each in self.horizons)

    @property
    def ratio_name(self) -> str:
        return "Subdistribution hazard ratio" if (self.status == COMPETING).any() else "Hazard ratio"

    def pairs(self, metric: str) -> tuple[Pairs, ...]:
        """Harrell's C over all the follow-up, or Uno's up to the main horizon."""
        return self.pairs_until(np.inf, uno=False) if metric == "c_index" else self.pairs_until(self.horizons[0].length)

    def pairs_until(self, length: float, *, uno: bool = True) -> tuple[Pairs, ...]:
        """An event up to that time is paired with those who outlived it. A censoring at its own time does so.

        As Wolbers et al. define it, a patient with a competing event never has the event, and so outlives them all.
        """
        steps, events, competing = self._steps[1], self._events(length), self.status == COMPETING
        levels, ones = 2 * steps + (self.status != EVENT), np.ones(len(steps))
        if not uno:
            return (Pairs(np.where(competing, levels.max() + 1, levels), events * ones, ones),)
        weights = 1 / self.censoring.followed[steps]
        later = Pairs(levels, events * weights**2, ones)
        return (later, Pairs(-levels, events * weights, competing * weights)) if competing.any() else (later,)

    def tabulate(self, classes: Integers, size: int) -> LifeTable:
        lengths = [each.length for each in self.horizons]
        times = np.union1d((np.linspace(0, 1, _INTERVALS + 1) * max(lengths)).round(9)[:-1], lengths)
        cells, width = times.searchsorted(self.times), len(times) + 1
        censored, events, competing = (
            saved(counts_by(classes[self.status == each], size, cells[self.status == each], width))
            for each in (CENSORED, EVENT, COMPETING)
        )
        passed = counts_by(classes, size, times.searchsorted(self.times, "right"), width)
        reaching = saved(passed[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:])
        return LifeTable(
            times=tuple(times.tolist()), events=events, competing=competing, censored=censored, reaching=reaching
        )

    def test_assumption(self, scores: Floats) -> AssumptionTest | None:
        """Grambsch and Therneau's score test, for a log hazard ratio that is linear in the Kaplan-Meier curve."""
        cox, centred = self.likelihood, scores - scores.mean()
        if (fit := regress(cox, centred[None])) is None:
            return None
        means, squares = cox.means(np.stack([centred, centred**2]), fit[0][0] * centred)
        steps, events = self._steps[1], self._events(max(each.length for each in self.horizons))
        at_risk = np.bincount(steps)[::-1].cumsum()[::-1]
        clock = np.append(1.0, np.cumprod(1 - np.bincount(steps, events) / at_risk))
        variances, times = squares - means**2, clock[cox.event_steps]
        centre = np.average(times, weights=variances)
        score = (clock[steps[events]] - centre) @ centred[events] - (times - centre) @ means
        information = float(variances @ (times - centre) ** 2)
        return AssumptionTest("proportional hazards", float(score**2 / information), 1) if information > 1e-12 else None
