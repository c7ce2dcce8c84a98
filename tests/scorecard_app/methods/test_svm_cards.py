"""The SVM methods' adapter, and their diagnostics."""

import itertools

import numpy as np
import pytest

from scorecard_app.cards.settings import Settings
from scorecard_app.methods.separating.design import design_for
from solvers.control import Control
from solvers.discrete.tuning import PAPER_GRID
from tests.sample_patients import built, cohort_of, rare_outcome, ward_cohort

SVMS = ["milp", "rounding", "dilsvm"]


def diagnostics(cohort=None, **settings):
    return built(cohort, **settings)[1].diagnostics(Control())


def least_cost(totals, events, costs):
    return min(costs @ ((totals >= cut) != events) for cut in [*np.unique(totals), np.inf])


@pytest.mark.parametrize("engine", ["auto", "cbc"])
def test_the_proven_card_is_the_best_of_all_points(engine):
    cohort, levels = ward_cohort(200), (-1, 0, 0.5, 2)
    settings = {"method": "milp", "levels": levels, "max_items": 2, "require": ("Age", "Lactate"), "engine": engine}
    card, _ = built(cohort, **settings)
    design = design_for(cohort, Settings(**settings), Control())

    def objective(weights, totals, events):
        costs = 4 * np.where(events, 0.5 / events.mean(), 0.5 / (1 - events.mean()))
        return np.dot(weights, weights) / 2 + least_cost(totals, events, costs)

    comparators = itertools.product([-1, 0.5, 2], repeat=2)
    best = min(objective(each, design.counts @ each, design.cohort.events) for each in comparators)
    printed = [item.points[1] - item.points[0] for item in card.items]
    assert card.search.objective == pytest.approx(best) == objective(printed, card.total(cohort), cohort.events)
    assert card.search.describe() == "Proven best points for these items and bands"


@pytest.mark.parametrize("method", SVMS)
def test_a_rare_outcome_gets_a_card_by_default(method):
    card, fit = built(rare_outcome(), method=method)
    assert "Age" in card.columns
    assert not fit.cautions


@pytest.mark.parametrize("method", SVMS)
@pytest.mark.parametrize(
    ("settings", "remedy"),
    [({"as_published": True}, "As published"), ({"miss_cost": 0.5}, "even cost"), ({"cost": 1e-6}, "raise C")],
)
def test_an_all_zero_answer_is_explained(method, settings, remedy):
    card, fit = built(rare_outcome(), method=method, **settings)
    assert not card.items
    assert remedy in fit.cautions[0]
    assert fit.cautions[0] in card.cautions
    assert fit.diagnostics(Control()).cautions == fit.cautions


def test_points_that_were_forced_on_a_solver_that_predicts_one_outcome_are_flagged():
    card, fit = built(rare_outcome(), method="milp", miss_cost=0.01, levels=(1, 2))
    assert card.items
    assert "same side" in fit.cautions[0]


@pytest.mark.parametrize("method", SVMS)
def test_a_dearer_miss_means_fewer_misses(method):
    cheap, dear = (diagnostics(method=method, miss_cost=cost).sides for cost in (1, 10))
    assert dear[0].wrong < cheap[0].wrong
    assert dear[1].wrong > cheap[1].wrong


@pytest.mark.parametrize("method", SVMS)
def test_tuning_replaces_a_useless_cost(method):
    card, fit = built(method=method, cost=1e-6, tune_cost=True)
    assert len(card.items) >= 3
    assert fit.diagnostics(Control()).cost in PAPER_GRID


def test_the_continuous_svm_does_not_rest_on_one_strong_yes_no_column():
    random = np.random.default_rng(0)
    sign, age = random.random(2000) < 0.5, random.normal(size=2000).round(1)
    cohort = cohort_of(random.random(2000) < 1 / (1 + np.exp(2 - 4 * sign - 0.5 * age)), Sign=sign, Age=age)

    def weight_of_age(**settings):
        return built(cohort, method="milp", require=("Age",), **settings)[1].continuous(Control()).equation()[1][1]

    assert weight_of_age(as_published=True) == pytest.approx(0, abs=1e-4)
    assert weight_of_age() > 0.01


def test_the_continuous_boundary_lies_where_the_errors_are_fewest():
    cohort = ward_cohort()
    scores = built(method="milp", miss_cost=3)[1].continuous(Control()).score(cohort)
    costs = np.where(cohort.events, 3, 1)
    assert costs @ ((scores > 0) != cohort.events) == least_cost(scores, cohort.events, costs)


def test_as_published_takes_the_nearest_level_with_the_papers_margin():
    found = diagnostics(method="rounding", as_published=True, cost=256)
    assert (found.margin, found.margin_counts) == (1, True)
    assert any(each.points for each in found.weights)
    assert all(abs(each.points - each.unrounded) <= 0.5 + 1e-6 for each in found.weights)


def test_randomised_rounding_follows_the_seed():
    def items(seed):
        return built(method="rounding", as_published=True, randomised=True, cost=64, seed=seed)[0].items

    drawn = [items(seed) for seed in range(6)]
    assert items(0) == drawn[0]
    assert any(each != drawn[0] for each in drawn)


@pytest.mark.parametrize("method", SVMS)
def test_diagnostics_count_the_patients_as_the_card_scores_them(method):
    cohort = ward_cohort()
    card, fit = built(method=method)
    found = fit.diagnostics(Control())
    scores = card.total(cohort) - found.boundary
    wrong = (scores > 1e-9) != cohort.events
    inside = ~wrong & (np.abs(scores) < found.margin - 1e-9)
    for sides, group in zip(found.sides, (cohort.events, ~cohort.events), strict=True):
        assert (sides.wrong, sides.inside, sides.patients) == (wrong[group].sum(), inside[group].sum(), group.sum())
    assert found.spread.events.sum() == cohort.events.sum()
    assert found.solver_run.trace[-1].objective == card.search.objective
    assert found.view is None


def test_two_predictors_get_both_boundaries_in_their_own_units():
    card, fit = built(method="milp", max_items=2, require=("Age", "Lactate"))
    found = fit.diagnostics(Control())
    view, (age, lactate) = found.view, card.items
    assert (view.across.label, view.up.label) == ("Age", "Lactate")
    totals = np.add.outer(
        *(
            np.array(item.points)[np.digitize(axis.grid, item.cuts)]
            for item, axis in ((lactate, view.up), (age, view.across))
        )
    )
    assert np.array_equal(view.boundaries["Card"] > 0, totals > found.boundary)
    assert 0.75 < np.mean((view.boundaries["Card"] > 0) == (view.boundaries["Continuous SVM"] > 0)) < 1


@pytest.mark.parametrize("method", ["milp", "rounding", "dilsvm"])
def test_points_ten_times_larger_give_the_same_card(method):
    small, large = (built(method=method, levels=(0, unit, 2 * unit))[0].total(ward_cohort()) for unit in (1, 10))
    assert (10 * small).tolist() == large.tolist()
