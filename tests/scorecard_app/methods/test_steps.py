"""From columns to counts of steps and indicators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.separating.design import design_for, patient_weights
from scorecard_app.methods.separating.linear import Linear, measured
from scorecard_app.methods.separating.step_grids import MAX_BANDS, equal_steps, grids_for, joined
from scorecard_app.methods.separating.steps import MAX_GROUPS
from scorecard_app.outcomes.binary import Binary
from solvers.control import Control
from tests.sample_patients import GRADES, cohort_of, ward_cohort

NO_LIMITS = (-np.inf, np.inf)


def design(cohort=None, **settings):
    return design_for(cohort or ward_cohort(), Settings(method="rounding", **settings), Control())


def steps_of(design, column):
    return {each.item.column: each for each in design.steps}[column]


def runs(values, min_patients=10):
    return [tuple(row[np.isfinite(row)].tolist()) for row in equal_steps(np.sort(values), min_patients, NO_LIMITS)]


@given(st.integers(0, 99), st.floats(-200, 200), st.floats(0.5, 80), st.integers(0, 2))
def test_steps_are_equal_at_the_precision_of_the_data_and_never_thin(seed, centre, spread, decimals):
    values = (centre + spread * np.random.default_rng(seed).gamma(2, size=200)).round(decimals)
    for cuts in runs(values):
        assert len(cuts) < MAX_BANDS
        assert len(set(np.diff(cuts).round(9))) <= 1
        assert all(round(cut, decimals) == cut for cut in cuts)
        assert np.bincount(np.searchsorted(cuts, values, side="right"), minlength=len(cuts) + 1).min() >= 10


def test_the_usual_bands_of_age_are_on_offer():
    offered = runs(np.random.default_rng(0).normal(65, 13, 900).round())
    assert {(50, 60, 70, 80), (55, 65, 75), (60, 65, 70, 75, 80)} <= set(offered)
    assert {cuts[1] - cuts[0] for cuts in offered if len(cuts) > 1} <= {5, 10, 20, 25, 50}


def test_moments_equal_those_of_the_counts_themselves():
    random = np.random.default_rng(1)
    values, target, weights = random.normal(size=300), random.normal(size=300), random.random(300) / 300
    cuts = np.array([[-1, 0, 1], [0.5, np.inf, np.inf]])
    grids = grids_for(cuts, values, target, weights)
    for at, row in enumerate(cuts):
        moments = weights.sum() * np.cov((values[:, None] >= row).sum(axis=1), target, aweights=weights, ddof=0)
        assert (grids.variance[at], grids.covariance[at]) == pytest.approx(moments[0])


def test_a_thin_band_joins_the_neighbour_that_it_resembles():
    patients = np.array([50.0, 3, 50, 50])
    assert joined(patients, patients, np.array([0, 0.9, 1, 2]), 10, 5).tolist() == [0, 1, 1, 2]
    assert joined(patients, patients, np.array([0, 0.1, 1, 1.2]), 10, 2).tolist() == [0, 0, 1, 1]


def test_steps_count_towards_higher_risk_unless_the_levels_are_mostly_negative():
    usual, negative = design(), design(levels=(-2, -1, 0))
    assert (np.diff(steps_of(usual, "Age").counts[:-1, 0]) == 1).all()
    assert (np.diff(steps_of(usual, "Pressure").counts[:-1, 0]) == -1).all()
    assert (np.diff(steps_of(negative, "Age").counts[:-1, 0]) == -1).all()
    assert steps_of(usual, "Pressure").labels[0].endswith("less")


def test_a_category_is_set_against_its_lowest_risk_and_grades_share_one_weight():
    assert steps_of(design(), "Grade").labels == ("Grade: moderate", "Grade: severe", "Grade: critical")
    graded = steps_of(design(orders={"Grade": GRADES}), "Grade")
    assert graded.labels == ("Grade: each grade higher",)
    assert graded.counts[:, 0].tolist() == [0, 1, 2, 3, 0]


def test_many_categories_are_joined_by_their_risk():
    random = np.random.default_rng(0)
    codes = random.integers(24, size=6000)
    cohort = cohort_of(random.random(6000) < 0.1 + 0.6 * (codes % 2), Code=np.char.mod("c%02d", codes))
    steps = steps_of(design(cohort), "Code")
    assert len(steps.labels) == MAX_GROUPS - 1
    even, odd = ({tuple(row) for row in steps.counts[start:-1:2]} for start in (0, 1))
    assert not even & odd


def test_steps_cover_one_arm_of_a_risk_that_turns_and_the_card_says_so():
    random = np.random.default_rng(0)
    fever = random.normal(37.5, 1.2, 5000).round(1)
    log_odds = -2 + 1.2 * np.maximum(fever - 37, 0) + 0.8 * np.maximum(36.5 - fever, 0)
    cohort = cohort_of(random.random(5000) < 1 / (1 + np.exp(-log_odds)), Temperature=fever)
    turning = design(cohort)
    cuts = steps_of(turning, "Temperature").item.cuts
    assert cuts[0] >= 37
    assert cuts[1] - cuts[0] in (0.5, 1)
    assert "both ends of Temperature, but low values" in turning.turns(np.ones(1))[0]
    assert not turning.turns(np.zeros(1))
    assert not design().turns(np.ones(len(design().labels)))


@pytest.mark.parametrize("settings", [{}, {"score_gaps": ("Troponin", "Pressure"), "orders": {"Grade": GRADES}}])
def test_the_card_gives_the_totals_that_the_solver_saw(settings):
    chosen = design(max_items=6, **settings)
    weights = np.resize([1.0, -0.5, 2.0], len(chosen.labels))
    totals = sum(item.score(lambda part: chosen.cohort.predictor(part.column))[0] for item in chosen.items(weights))
    assert totals.tolist() == (chosen.counts @ weights).tolist()


def test_a_gap_of_lower_risk_than_any_value_needs_no_negative_points():
    random = np.random.default_rng(0)
    tested, level = random.random(1500) < 0.6, random.normal(size=1500).round(1)
    events = random.random(1500) < np.where(tested, 0.5 + 0.1 * level, 0.03)
    steps = steps_of(design(cohort_of(events, Test=np.where(tested, level, np.nan)), score_gaps=("Test",)), "Test")
    item = steps.scored(np.ones(len(steps.labels)))
    assert steps.labels[-1] == "Test: known"
    assert item.unknown == 0 < min(item.points)


def test_patient_weights_average_one():
    events = np.arange(100) < 20
    for settings, ratio in [({}, 4), ({"miss_cost": 9}, 9), ({"as_published": True}, 1)]:
        weights = patient_weights(Binary(events).main, Settings(**settings))
        assert (weights.mean(), weights[0] / weights[-1]) == pytest.approx((1, ratio))


def test_the_equation_can_be_worked_out_from_its_words():
    chosen = design(max_items=3, require=("Age", "Smoker", "Pressure"))
    low, high, _ = steps_of(chosen, "Age").span
    model = Linear(chosen.steps, np.array([0.5, -2.0, 3.0]), 7.0)
    patient = cohort_of([True], Age=[140.0], Pressure=[np.nan], Smoker=["yes"])
    (_, intercept), (age, _), (pressure, _), (smoker, _) = model.equation()
    assert age.startswith(f"Age [held within {low:g} and {high:g};")
    assert smoker == "Smoker: yes [1 if so, else 0; a gap counts as 0]"
    filled = float(pressure.removesuffix("]").split()[-1])
    assert model.score(patient)[0] == intercept + 0.5 * high - 2 * filled + 3
    assert measured(chosen.steps, patient, held=False)[0, 0] == 140
