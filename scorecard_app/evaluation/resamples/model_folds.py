"""One model's predictions for one endpoint, gathered from all the folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorecard_app.evaluation.resamples.folds import Scored, ValidationData
from scorecard_app.evaluation.resamples.resampling import training_weight
from scorecard_app.evaluation.results import Estimates
from scorecard_app.evaluation.statistics import metrics
from scorecard_app.evaluation.statistics.metrics import Measure, Predictions
from scorecard_app.outcomes.target import Endpoint
from solvers.arrays import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class ModelFolds:
    """`whole` is the finished model on all the patients. A fixed card has no other folds."""

    data: ValidationData
    folds: Sequence[Scored]
    whole: Scored
    index: int = 0
    """The endpoint's place among the target's."""

    @property
    def endpoint(self) -> Endpoint:
        return self.data.cohort.target.endpoints[self.index]

    @property
    def runs(self) -> tuple[Scored, ...]:
        """The folds and then the whole, in the order in which their tables and counts are saved."""
        return (*self.folds, self.whole)

    @cached_property
    def known(self) -> Flags:
        """The rows that have a score."""
        return ~np.isnan(self.whole.scores)

    @cached_property
    def ranks(self) -> Floats:
        """The probe ranks, a row for each fold."""
        return np.array([each.ranks for each in self.folds or [self.whole]])

    @cached_property
    def table_rows(self) -> list[Integers]:
        """For each of the `runs`, each test patient's row in its threshold table."""
        return [run.tables[self.index].rows(run.scores) for run in self.runs]

    @cached_property
    def training_weight(self) -> float:
        """How much the figures on all the patients count in the estimates."""
        if self.data.resampling is None or self.data.resampling.plan.scheme != "bootstrap":
            return float(self.data.resampling is None)
        training, held_out = (metrics.auc(self.stacked(weight)) for weight in (1, 0))
        return training_weight(training.value, held_out.value) if training and held_out else 0.0

    @cached_property
    def predictions(self) -> Predictions:
        return self.stacked(self.training_weight)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return metrics.measures(self.predictions)

    @cached_property
    def training(self) -> dict[str, Measure]:
        return metrics.measures(self.stacked(1))

    @cached_property
    def inflation(self) -> float:
        return self.data.variance_inflation(self.ranks)

    def within(self, members: Flags) -> Predictions:
        """The predictions for those rows, with censoring weights estimated among them alone."""
        found = self.predictions.among(members)
        if self.endpoint.unweighted or found.shares is None:
            return found
        weights = np.zeros(len(members))
        weights[members] = self.data.cohort.target.take(np.flatnonzero(members)).endpoints[self.index].weights
        return replace(found, weights=found.shares * weights[found.rows], cohort_endpoint=None)

    def stacked(self, weight: float) -> Predictions:
        """The predictions, where those on all the patients have that weight and the folds share the rest."""
        data, endpoint = self.data, self.endpoint
        held_out = sum(len(each.test) for each in self.folds) / len(data.cohort)
        shares = [(1 - weight) / (held_out or 1)] * len(self.folds) + [weight]
        used = [run for run, share in zip(self.runs, shares, strict=True) if share]
        sizes, rows = [len(run.test) for run in used], np.concatenate([run.test for run in used])
        plain = np.repeat([share for share in shares if share], sizes).astype(np.float64)
        events, weights = endpoint.events[rows], plain * endpoint.weights[rows]
        if data.prevalence is not None:
            rate = np.average(events, weights=weights)
            weights = weights * np.where(events, data.prevalence / rate, (1 - data.prevalence) / (1 - rate))
        predictions = Predictions(
            rows,
            data.patient_ids[rows],
            np.repeat(np.arange(len(used)), sizes),
            events,
            np.concatenate([run.scores for run in used]),
            np.concatenate([run.risks[self.index] for run in used]) if self.whole.risks else None,
            weights,
            data.n_patients,
            stratified=data.prevalence is not None,
            cohort_endpoint=endpoint,
            target=None if self.index else data.cohort.target,
            shares=plain,
        )
        return predictions if self.known.all() else predictions.among(self.known)

    def effective(self, members: Flags) -> tuple[float, float]:
        """What these rows, with and without the event, are worth as independent patients (Kish)."""
        endpoint = self.endpoint
        counts = Endpoint("", endpoint.events, endpoint.weights * members).counts(self.data.patient_ids)
        others, cases = (counts.sum(axis=1) ** 2 / np.maximum((counts**2).sum(axis=1), 1e-300)).tolist()
        return cases, others

    def estimates(self, measures: dict[str, Measure], members: Flags) -> Estimates:
        """This model's figures among those rows, with their intervals."""
        effective, resampling = self.effective(members), self.data.resampling
        # A fitted event rate costs the scaled score χ²₁ ÷ n, which is all of its error where the card knows nothing.
        fewest, doubts = min(effective), {"scaled_brier": 2 / max(sum(effective), 1) ** 2} if resampling else {}
        if resampling and resampling.plan.scheme == "bootstrap":
            # Repeated patients make a sample's card too sure of itself, so its errors overstate the finished card's.
            both = {"brier", "scaled_brier"} & self.measures.keys() & self.training.keys()
            doubts |= {key: (0.75 * (self.measures[key].value - self.training[key].value)) ** 2 for key in both}
        return {
            key: metrics.estimate(key, each.value, self.inflation * each.variance + doubts.get(key, 0), fewest)
            for key, each in measures.items()
        }
