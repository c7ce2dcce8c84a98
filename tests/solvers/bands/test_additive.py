"""The additive model and the choice of columns."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm

from scorecard_app.outcomes.binary import Binary
from solvers.bands import additive, screening
from solvers.bands.basis import Feature
from solvers.bands.subsets import best_subset, prices_for, reserves
from solvers.control import Control
from solvers.regression.likelihood import expit


def fit_additive(columns, events):
    return additive.fit_additive(columns, Binary(events).likelihood)


def sample(patients, columns, truth, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(columns, patients))
    return values, [Feature(each) for each in values], random.random(patients) < expit(truth(values))


def test_with_many_patients_it_is_logistic_regression():
    values, _, events = sample(20_000, 3, lambda x: -1 + (x[0] > 0) - 0.7 * (x[1] > 0.5) + 0.5 * (x[2] > -1))
    flags = (values > [[0], [0.5], [-1]]) * 1.0
    model = fit_additive([Feature(each) for each in flags], events)
    oracle = sm.Logit(events * 1.0, sm.add_constant(flags.T)).fit(disp=False)
    assert model.log_odds == pytest.approx(oracle.fittedvalues, abs=0.02)
    assert model.edf == pytest.approx(1, abs=0.03)


def test_it_bends_only_where_the_risk_does():
    _, columns, events = sample(4000, 3, lambda x: -1.5 + 1.5 * np.abs(x[0]) + 0.7 * x[1])
    model = fit_additive(columns, events)
    curves = [model.effect(at, np.array([-1.5, 0, 1.5])) for at in range(3)]
    assert curves[0] - curves[0][1] == pytest.approx([2.25, 0, 2.25], abs=0.4)
    assert curves[1] - curves[1][1] == pytest.approx([-1.05, 0, 1.05], abs=0.3)
    assert np.ptp(curves[2]) < 0.3
    assert model.log_odds == pytest.approx(
        model.intercept + sum(model.effect(at, c.values) for at, c in enumerate(columns))
    )


def test_a_typing_error_does_not_flatten_the_line():
    values, columns, events = sample(500, 1, lambda x: 1.5 * x[0])
    values[0, :12] = 900
    assert np.diff(fit_additive(columns, events).effect(0, np.array([-1.0, 1.0])))[0] > 2


def test_a_design_too_large_to_keep_gives_the_same_model(monkeypatch):
    _, columns, events = sample(9000, 3, lambda x: x[0] - x[1] ** 2)
    whole = fit_additive(columns, events)
    monkeypatch.setattr(additive, "_KEPT_CELLS", 0)
    monkeypatch.setattr(additive, "_BLOCK_CELLS", 1)
    assert fit_additive(columns, events).log_odds == pytest.approx(whole.log_odds, abs=1e-9)


def test_a_wide_table_keeps_its_strongest_columns(monkeypatch):
    monkeypatch.setattr(screening, "MAX_TERMS", 60)
    monkeypatch.setattr(screening, "MAX_CURVES", 5)
    _, columns, events = sample(200, 150, lambda x: 2 * x[140] + 2 * x[149] ** 2 - 2)
    model = fit_additive(columns, events)
    assert sum(basis.size for basis in model.bases) <= 60
    assert model.candidates == 600
    assert set(np.take(model.columns, np.argsort(model.covariance.diagonal())[-2:])) == {140, 149}


def test_a_long_wide_table_drops_noise_but_no_column_that_matters_beside_another(monkeypatch):
    monkeypatch.setattr(screening, "_EFFORT", 1)
    monkeypatch.setattr(screening, "_FEW_TERMS", 20)
    values, columns, events = sample(3000, 100, lambda x: x[0] + 0.15 * x[60:].sum(axis=0))
    # The second column says nothing alone, but takes the error out of the first.
    columns[:3] = Feature(values[0] + values[1]), Feature(values[1]), Feature(values[2], needed=True)
    kept = set(fit_additive(columns, events).columns)
    assert {0, 1, 2} <= kept
    assert len(kept & set(range(60, 100))) >= 30
    assert len(kept) < 90


def test_once_time_is_up_a_wide_table_gives_an_unfinished_model_of_its_first_columns():
    values, columns, events = sample(100, 400, lambda x: 2 * x[0])
    columns[-1] = Feature(values[-1], needed=True)
    model = additive.fit_additive(columns, Binary(events).likelihood, Control(time_limit=0))
    assert not model.finished
    assert model.tried < 200
    assert {0, 399} <= set(model.columns)


def test_noise_is_seldom_taken_for_a_signal_and_a_signal_seldom_missed():
    noise = [fit_additive(*sample(150, 12, lambda x: -1 + 0 * x[0], seed)[1:]).signal for seed in range(60)]
    spread = [fit_additive(*sample(150, 12, lambda x: 0.3 * x.sum(axis=0), seed)[1:]).signal for seed in range(20)]
    assert np.mean(noise) <= 0.2
    assert np.mean(spread) >= 0.9


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="both classes"):
        fit_additive([Feature(np.arange(5.0))], np.ones(5, dtype=bool))


@pytest.mark.parametrize("seed", range(8))
def test_the_beam_finds_the_subset_that_enumeration_does(seed):
    random = np.random.default_rng(seed)
    effects = (random.normal(size=(200, 9)) + random.normal(size=(200, 1))) * random.laplace(size=9)
    covariance, total = effects.T @ effects, effects.sum(axis=1)

    def value(columns):
        left = np.linalg.lstsq(effects[:, list(columns)], total)[1][0]
        return 1 - left / (total @ total) - len(columns) * prices_for(total @ total, 9, 3).item

    best = max((each for size in (1, 2, 3) for each in combinations(range(9), size)), key=value)
    assert sorted(best_subset(covariance, 3, [], range(9), 9)) == list(best)
    assert best_subset(covariance, 3, [8], range(4), 9)[0] == 8
    assert set(best_subset(covariance, 3, [8], range(4), 9)[1:]) <= {0, 1, 2, 3}


def test_a_twin_is_neither_chosen_nor_a_reserve():
    effects = np.random.default_rng(0).normal(size=(300, 3))[:, [0, 0, 1, 2]] * [1, 1, 1, 0.5]
    covariance = effects.T @ effects
    assert best_subset(covariance, 4, [], range(4), 4) == [0, 2, 3]
    assert reserves(covariance, [0, 2], range(4), 3) == [3]
