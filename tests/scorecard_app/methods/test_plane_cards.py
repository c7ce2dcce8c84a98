"""The plane's adapter, and its diagnostics."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scorecard_app.methods.registry import NORMS
from solvers.control import Control
from solvers.plane.solve import separating_plane
from tests.sample_patients import built, cohort_of, rare_outcome, ward_cohort

TWO = {"method": "plane", "max_items": 2, "require": ("Age", "Lactate")}


@pytest.mark.parametrize("norm", NORMS)
def test_as_published_is_the_papers_problem_on_columns_scaled_by_their_range(norm):
    cohort = ward_cohort(200)
    card, fit = built(cohort, norm=norm, as_published=True, **TWO)
    rows = np.column_stack([cohort.predictor(name).values for name in TWO["require"]])
    paper = separating_plane((rows - rows.min(axis=0)) / np.ptp(rows, axis=0), cohort.events, norm)
    assert card.search.objective == pytest.approx(paper.objective, rel=1e-4)
    (_, intercept), (_, age), (_, lactate) = fit.diagnostics(Control()).equation
    distances = intercept + rows @ [age, lactate]
    assert np.maximum(np.where(cohort.events, -distances, distances), 0).sum() == pytest.approx(card.search.objective)


@pytest.mark.parametrize(("norm", "power"), [("l1", 0.5), ("l2", 0), ("linf", -0.5)])
def test_the_default_objective_has_balanced_groups_and_a_clearance(norm, power):
    cohort = ward_cohort()
    card, fit = built(method="plane", norm=norm)
    found, events = fit.diagnostics(Control()), cohort.events
    assert found.clearance == pytest.approx(len(found.weights) ** power)
    losses = np.maximum(found.clearance - np.where(events, 1, -1) * fit.continuous(Control()).score(cohort), 0)
    assert card.search.objective == pytest.approx(len(cohort) * (losses[events].mean() + losses[~events].mean()) / 2)
    assert card.search.describe() == "Proven best plane before rounding"
    assert not fit.cautions


def test_the_search_alone_claims_no_proof_and_cbc_agrees_with_the_exact_engine():
    cohort = ward_cohort(120)
    exact, cbc, quick = (
        built(cohort, norm="linf", as_published=True, **TWO, **how)[0].search
        for how in ({}, {"engine": "cbc"}, {"quick": True})
    )
    assert cbc.proven
    assert cbc.objective == pytest.approx(exact.objective, rel=1e-4)
    assert (quick.proven, quick.cut_short) == (False, False)


@pytest.mark.parametrize("norm", NORMS)
def test_a_plane_with_nearly_everyone_on_it_is_no_success(norm):
    cohort = rare_outcome()
    settings = {"method": "plane", "norm": norm, "require": ("Age", "Marker")}
    card, fit = built(cohort, as_published=True, **settings)
    assert sum(sides.on for sides in fit.diagnostics(Control()).sides) > 0.9 * len(cohort)
    assert "not a good fit" in fit.cautions[0]
    assert fit.cautions[0] in card.cautions
    assert not built(cohort, **settings)[1].cautions


def test_a_card_that_ranks_by_chance_is_no_success():
    _, fit = built(method="plane", max_items=1, require=("Age",), directions={"Age": "falling"})
    assert "little more than chance" in fit.cautions[0]


def test_a_direction_binds_the_plane_itself():
    _, fit = built(directions={"Age": "falling"}, **TWO)
    assert fit.continuous(Control()).equation()[1][1] <= 0


def test_rounding_follows_the_plane_with_small_points():
    cohort = ward_cohort()
    card, fit = built(method="plane")
    found, distances = fit.diagnostics(Control()), fit.continuous(Control()).score(cohort)
    assert np.corrcoef(card.total(cohort), distances)[0, 1] > 0.95
    assert all(abs(each.points - each.unrounded) < 0.8 for each in found.weights)
    assert (
        max(each.points for each in built(method="plane", levels=range(-50, 51))[1].diagnostics(Control()).weights) < 25
    )
    assert found.stages[0].auc == pytest.approx(roc_auc_score(cohort.events, distances.round(9)))
    assert found.stages[2].auc == pytest.approx(roc_auc_score(cohort.events, card.total(cohort)))


def test_the_furthest_patients_are_found_by_their_rows_in_the_table():
    cohort = replace(ward_cohort(), rows=3 * np.arange(700) + 5)
    card, fit = built(cohort, method="plane")
    distances = fit.continuous(Control()).score(cohort)
    misses = np.where(cohort.events, -distances, distances)
    furthest = fit.diagnostics(Control()).furthest
    assert [each.distance for each in furthest] == pytest.approx(np.sort(misses)[::-1][:20])
    for each in furthest:
        at = (each.row - 5) // 3
        assert (each.distance, each.event, each.total) == (
            pytest.approx(misses[at]),
            cohort.events[at],
            card.total(cohort)[at],
        )


def test_diagnostics_stay_small_and_keep_a_rare_outcome_in_sight():
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=30_000).round(2) for name in "abc"}
    events = sum(columns.values()) + random.normal(size=30_000) > 4.3
    found = built(cohort_of(events, **columns), method="plane", norm="l1")[1].diagnostics(Control())
    assert len(pickle.dumps(found)) < 500_000
    assert found.view.events.sum() == events.sum() == found.spread.events.sum()
    assert found.spread.others.sum() == (~events).sum()
