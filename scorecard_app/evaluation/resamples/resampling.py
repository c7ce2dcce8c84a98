"""Who trains and who tests in each resample, and how far the resamples' models disagree."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from scorecard_app.errors import InputError
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.grouping import Grouping
from scorecard_app.sheets.cohort import Cohort
from scorecard_app.words import count
from solvers.arrays import Floats, Integers

MIN_PER_OUTCOME = 3
_PROBE = 200


@dataclass(frozen=True, eq=False)
class Resampling:
    """The resamples of one cohort. Each is made on demand from the seed, so no list of them is held or sent."""

    plan: Plan
    """With folds and repeats filled in."""
    patient_ids: Integers
    """For each row, its patient, numbered from 0."""
    strata: Integers
    """For each patient, the stratum of their worst row."""
    seed: int
    sites: Grouping | None = None

    def __len__(self) -> int:
        return (self.plan.folds or 1) * (self.plan.repeats or 1)

    def describe(self) -> str:
        """The scheme in words."""
        plan = self.plan
        if plan.scheme == "bootstrap":
            return f"bootstrap correction for optimism, {plan.repeats} samples"
        if self.sites is not None and self.sites.periods:
            return f"testing in each of {plan.folds} periods of {plan.group_column} a card built on the earlier ones"
        if plan.scheme == "groups":
            return f"leaving out each of {plan.folds} groups of {plan.group_column} in turn"
        return f"{plan.folds}-fold cross-validation" + (f", repeated {plan.repeats} times" if plan.repeats != 1 else "")

    def split(self, index: int) -> tuple[Integers, Integers]:
        """The training rows and the test rows of one resample. No patient has rows in both."""
        repeat, fold = divmod(index, self.plan.folds or 1)
        random = np.random.default_rng([self.seed, repeat])
        strata = [np.flatnonzero(self.strata == each) for each in np.unique(self.strata)]
        if self.sites is not None:
            # The first period has no past to learn from, and no card may learn from its future.
            test = self.sites.codes == fold + bool(self.sites.periods)
            times = (np.bincount(self.patient_ids, test) == 0).astype(np.intp)[self.patient_ids]
            times *= self.sites.codes <= fold if self.sites.periods else 1
        elif self.plan.scheme == "bootstrap":
            drawn = np.concatenate([random.choice(stratum, len(stratum)) for stratum in strata])
            times = np.bincount(drawn, minlength=len(self.strata))[self.patient_ids]
            test = times == 0
        else:
            dealt = np.concatenate([random.permutation(stratum) for stratum in strata])
            chosen = np.zeros(len(self.strata), dtype=bool)
            chosen[dealt[fold :: self.plan.folds]] = True
            test = chosen[self.patient_ids]
            times = (~test).astype(np.intp)
        return np.repeat(np.arange(len(times)), times), np.flatnonzero(test)

    def variance_inflation(self, ranks: Floats) -> float:
        """By how much the variance of a figure exceeds that for a fixed model: between 1 and 2.

        Each patient both tests some models and trains the others. That counts the noise which the build has
        learnt twice, and the more a build learns from noise, the more its resamples disagree on patients' `ranks`.
        """
        whole = float(np.mean(ranks**2))
        if whole < 1e-12 or len(ranks) < 2:
            return 1.0
        disagreement = float(ranks.var(axis=0, ddof=1).mean()) / whole
        # Folds that share more patients agree more, whatever the build. Both factors are checked by simulation.
        factor = 2 if self.plan.scheme == "bootstrap" else ((self.plan.folds or 2) - 1) ** 0.5
        return 1 + min(1.0, float(factor * disagreement))


def patient_ids_of(cohort: Cohort) -> Integers:
    """For each row, its patient, numbered from 0."""
    return (
        np.arange(len(cohort)) if cohort.patient_ids is None else np.unique(cohort.patient_ids, return_inverse=True)[1]
    )


def resampling_for(cohort: Cohort, plan: Plan, seed: int, *, exact: bool, sites: Grouping | None = None) -> Resampling:
    """The plan sized to the cohort. Small cohorts get more folds and repeats; an `exact` method gets fewer."""
    patient_ids = patient_ids_of(cohort)
    strata = np.full(patient_ids.max() + 1, len(cohort))
    np.minimum.at(strata, patient_ids, cohort.target.strata())
    fewest = int(np.count_nonzero(cohort.target.main.counts(patient_ids), axis=1).min())
    if fewest < MIN_PER_OUTCOME:
        raise InputError(
            f"The smaller outcome group has only {count(fewest, 'patient')}, which is too few to validate a card. "
            "Add patients, or choose a commoner outcome."
        )
    if sites is not None:
        if sites.periods == 1:
            raise InputError(f"“{sites.column}” has only one period with enough patients. Choose another column.")
        if not cohort.target.main.counts(sites.codes).all(axis=0).any():
            raise InputError(
                f"No group of “{sites.column}” has patients both with and without the event, so none can test "
                "the card. Choose another column, or cross-validation."
            )
        sized = replace(plan, folds=sites.periods - 1 if sites.periods else len(sites.names), repeats=1)
    else:
        sized = sized_plan(plan, len(cohort), fewest, exact=exact)
    return Resampling(sized, patient_ids, strata, seed, sites)


def sized_plan(plan: Plan, rows: int, fewest: int, *, exact: bool) -> Plan:
    """Folds and repeats for that many rows, of which `fewest` patients are in the smaller outcome group."""
    if plan.scheme == "bootstrap":
        samples = 50 if exact or rows > 20_000 else 200
        return replace(plan, folds=1, repeats=plan.repeats or samples)
    folds = min(plan.folds or (10 if rows <= 1000 and fewest >= 20 and not exact else 5), fewest)
    builds = 5 if rows > 20_000 else 10 if exact or rows > 4000 else 20 if rows > 1000 else 30
    return replace(plan, folds=folds, repeats=plan.repeats or max(1, builds // folds))


def probe_ranks(scores: Floats) -> Floats:
    """The centred ranks of the same few hundred patients, by which resamples' models are compared."""
    probe = scores[:: -(-len(scores) // _PROBE)]
    ordered = np.sort(probe)
    return (ordered.searchsorted(probe) + ordered.searchsorted(probe, "right")) / (2 * len(probe)) - 0.5


def training_weight(training_auc: float, held_out_auc: float) -> float:
    """The weight of the training figure in Efron and Tibshirani's .632+ estimate, which is 0 for pure overfitting."""
    if training_auc <= 0.5:
        return 0.0
    overfitting = min(max((training_auc - held_out_auc) / (training_auc - 0.5), 0.0), 1.0)
    return max(0.0, 1 - 0.632 / (1 - 0.368 * overfitting))
