"""An outcome with grades in order, such as the modified Rankin scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorecard_app.outcomes.concordance import Pairs
from scorecard_app.outcomes.tables import AssumptionTest, GradeTable, counts_by, saved
from scorecard_app.outcomes.target import Endpoint, Target
from solvers.arrays import Floats, Integers
from solvers.regression.ordinal import ProportionalOdds


def splits_of(grades: int, main: int) -> list[int]:
    """The first grade of each endpoint's event: the main split, and then the others from the best grade on."""
    return [main, *(each for each in range(1, grades) if each != main)]


@dataclass(frozen=True, eq=False)
class Ordered(Target):
    """Each patient's place among the `names`, which run from the best grade to the worst."""

    grades: Integers
    names: tuple[str, ...]
    split: int
    """The main endpoint is this grade or worse."""

    def take(self, rows: Integers) -> "Ordered":
        return Ordered(self.grades[rows], self.names, self.split)

    def strata(self) -> Integers:
        return len(self.names) - 1 - self.grades

    @cached_property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return tuple(
            Endpoint(self.names[each] + " or worse" * (each < len(self.names) - 1), self.grades >= each, self._ones)
            for each in splits_of(len(self.names), self.split)
        )

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.grades))

    @cached_property
    def likelihood(self) -> ProportionalOdds:
        return ProportionalOdds(self.grades)

    @property
    def breadths(self) -> tuple[float, ...]:
        return tuple(-each for each in splits_of(len(self.names), self.split))

    @property
    def ratio_name(self) -> str:
        return "Common odds ratio"

    def pairs(self, metric: str) -> tuple[Pairs, ...]:
        """The generalised C: every two patients with different grades."""
        return (Pairs(self.strata(), self._ones, self._ones),) if metric == "c_index" else ()

    def tabulate(self, classes: Integers, size: int) -> GradeTable:
        return GradeTable(grades=self.names, counts=saved(counts_by(classes, size, self.grades, len(self.names))))

    def test_assumption(self, scores: Floats) -> AssumptionTest | None:
        """The likelihood-ratio test of one slope against a slope for each split."""
        logits, twice = self.likelihood.logits, np.tile(scores - scores.mean(), 2)
        common, apart = logits.fit(twice[None]), logits.fit(logits.splits * twice)
        if len(logits.splits) < 2 or not (common.converged and apart.converged):
            return None
        gain = 2 * (logits.loss(common.eta) - logits.loss(apart.eta))
        return AssumptionTest("proportional odds", max(gain, 0.0), len(logits.splits) - 1)
