"""Shapes, menus and the search for points, against brute force and scikit-learn."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import isotonic_regression
from sklearn.metrics import roc_auc_score

from solvers.bands.basis import Feature
from solvers.bands.bins import bins_for
from solvers.bands.checklist import fit_checklist
from solvers.bands.menus import Rules, menu, moved_cuts
from solvers.bands.points import Candidate, fit_points
from solvers.bands.ranking import expected_auc
from solvers.bands.shapes import rising, turning_once
from solvers.bands.squares import Squares
from solvers.bands.subsets import Prices, prices_for
from solvers.control import Control
from solvers.regression.likelihood import expit

seeds = st.integers(0, 10_000)


def turns(curve):
    signs = np.sign(np.diff(curve).round(12))
    return np.count_nonzero(np.diff(signs[signs != 0]))


def given_bins(codes):
    return bins_for(Feature(codes * 1.0), 5, cuts=range(1, codes.max() + 1))


@given(seeds)
def test_shapes_are_the_nearest_ones(seed):
    random = np.random.default_rng(seed)
    curve, weights = random.normal(size=6), random.uniform(0.1, 3, size=6)
    assert rising(curve, weights) == pytest.approx(isotonic_regression(curve, sample_weight=weights))
    found = turning_once(curve, weights)
    assert turns(found) <= 1
    # The nearest curve of any shape is made of the means of some runs of cells.
    errors = []
    for cuts in (each for size in range(6) for each in combinations(range(1, 6), size)):
        runs = np.searchsorted(cuts, np.arange(6), side="right")
        means = (np.bincount(runs, weights * curve) / np.bincount(runs, weights))[runs]
        errors.append(weights @ (curve - means) ** 2 if turns(means) <= 1 else np.inf)
    assert weights @ (curve - found) ** 2 == pytest.approx(min(errors))


@given(seeds, st.integers(1, 8), st.sampled_from([-1, 0, 1]), st.sets(st.integers(1, 60), min_size=1, max_size=25))
def test_every_table_on_a_menu_keeps_the_rules(seed, max_cuts, direction, halves):
    random = np.random.default_rng(seed)
    bins = given_bins(np.repeat(np.arange(12), random.integers(1, 25, size=12)))
    rules = Rules(np.array([0, *sorted(halves)]) / 2, max_cuts, 10)
    tables = menu(bins, direction, random.normal(size=12) + direction * np.arange(12), bins.counts / 4, rules)
    assert len(tables)
    for table in np.concatenate([tables, moved_cuts(bins, tables[-1], 10)]):
        starts = [0, *(np.flatnonzero(np.diff(table)) + 1)]
        assert table.min() == 0
        assert set(table) <= set(rules.heights)
        assert 1 <= len(starts) - 1 <= max_cuts
        assert np.add.reduceat(bins.counts, starts).min() >= 10
        assert turns(table) <= 1
        assert (direction * np.diff(table) >= 0).all()


def test_the_quadratic_is_the_sum_of_squares():
    random = np.random.default_rng(0)
    all_bins = [given_bins(random.integers(size, size=90)) for size in (2, 5, 3)]
    log_odds, weights, values = random.normal(size=90), random.uniform(size=90), random.normal(size=10)
    squares = Squares(all_bins, log_odds, weights)
    left = log_odds - sum(values[span][each.cells] for span, each in zip(squares.spans, all_bins, strict=True))
    expected = weights @ (left - np.average(left, weights=weights)) ** 2
    assert squares.variance - 2 * squares.pull @ values + values @ squares.gram @ values == pytest.approx(expected)


def test_expected_auc_is_the_weighted_auc():
    random = np.random.default_rng(0)
    totals, risks = random.integers(6, size=80) / 2, random.uniform(size=80)
    oracle = roc_auc_score(np.repeat([1, 0], 80), np.tile(totals, 2), sample_weight=np.append(risks, 1 - risks))
    assert expected_auc(totals, risks) == pytest.approx(oracle)


def search(codes, effects, rules, most):
    candidates = [Candidate(given_bins(each), effect) for each, effect in zip(codes, effects, strict=True)]
    prices = prices_for(float(sum(effects).var()) * len(codes[0]) / 5, most, most)
    return fit_points(candidates, sum(effects) - 2, rules, prices, first=most, most=most, control=Control())


def test_a_model_that_is_a_card_is_recovered_even_from_the_reserves():
    codes = np.random.default_rng(0).integers(5, size=(4, 3000))
    truth = np.array([[0, 0, 1, 3, 5], [0, 0, 0, 0, 0], [2, 0, 0, 0, 3], [2, 2, 2, 0, 0]])
    effects = [0.4 * table[each] for table, each in zip(truth, codes, strict=True)]
    found = search(codes, effects, Rules(np.arange(6.0), 3, 10), 3)
    assert {at: table.tolist() for at, table in found.tables.items()} == {at: truth[at].tolist() for at in (0, 2, 3)}
    assert found.scale == pytest.approx(0.4)


@pytest.mark.parametrize("seed", range(5))
def test_a_tick_list_ranks_about_as_well_as_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(4, size=(3, 400))
    effects = [random.uniform(0.2, 1, size=4).cumsum()[each] - 1 for each in codes]
    risks = expit(sum(effects) - 2)
    options = [[points * (each >= cut) for cut in (1, 2, 3) for points in (1, 2)] for each in codes]
    best = max(expected_auc(sum(card), risks) for card in product(*options))
    found = search(codes, effects, Rules(np.arange(3.0), 1, 10), 3)
    assert expected_auc(sum(table[codes[at]] for at, table in found.tables.items()), risks) > best - 0.004


@pytest.mark.parametrize("seed", range(8))
def test_the_checklist_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(4, size=(4, 400))
    effects = [random.uniform(0, 1, size=4).cumsum()[each] * random.uniform(0.3, 1.5) - 1 for each in codes]
    risks = expit(sum(effects))
    lists = [card for size in (1, 2, 3) for card in combinations(product(range(4), (1, 2, 3)), size)]
    allowed = [card for card in lists if np.bincount([column for column, _ in card]).max() <= 1 + seed % 2]
    best = max(expected_auc(sum(1.0 * (codes[column] >= cut) for column, cut in card), risks) for card in allowed)
    candidates = [Candidate(given_bins(each), effect) for each, effect in zip(codes, effects, strict=True)]
    rules, free = Rules(np.arange(2.0), 1 + seed % 2, 10), Prices(0, 0, 0)
    found = fit_checklist(candidates, sum(effects), rules, free, most=3, control=Control())
    assert expected_auc(sum(table[codes[at]] for at, table in found.tables.items()), risks) == pytest.approx(best)
