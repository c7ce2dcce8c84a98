"""The comparison of the three norms."""

import threading

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from scorecard_app.cards.build import fit_card
from scorecard_app.cards.settings import Settings
from scorecard_app.errors import InputError
from scorecard_app.evaluation.norms import compare_norms
from scorecard_app.evaluation.plan import Plan
from scorecard_app.evaluation.resamples.resampling import resampling_for
from scorecard_app.reports.diagnostics.norms import norm_cards_table, norm_table
from scorecard_app.workers import Stopped, Workers
from solvers.control import Control
from tests.sample_patients import cohort_of, rare_outcome, ward_cohort

SETTINGS = Settings(method="plane", max_items=3, require=("Grade",))


@pytest.fixture(scope="module")
def comparison():
    return compare_norms(ward_cohort(400), SETTINGS)


def test_each_norm_has_the_card_that_its_settings_build(comparison):
    cohort = ward_cohort(400)
    assert [each.settings.norm for each in comparison.results] == ["l1", "l2", "linf"]
    for each in comparison.results:
        card, fit = fit_card(cohort, each.settings, Control())
        own_side = np.where(cohort.events, 1, -1) * fit.continuous(Control()).score(cohort) > 1e-7
        assert each.card.items == card.items
        assert sum(sides.right for sides in each.fitted) == own_side.sum()


def test_accuracy_comes_from_whole_builds_that_did_not_see_the_patient(comparison):
    cohort, result = ward_cohort(400), comparison.results[0]
    resampling = resampling_for(cohort, Plan(folds=10, repeats=1), 0, exact=True)
    found, aucs = 0, []
    for fold in range(10):
        train, test = map(cohort.take, resampling.split(fold))
        card, fit = fit_card(train, result.settings, Control())
        found += (fit.continuous(Control()).score(test)[test.events] > 1e-7).sum()
        aucs.append(roc_auc_score(test.events, card.total(test)))
    assert (result.unseen[0].right, result.unseen[0].patients) == (found, cohort.events.sum())
    assert result.card_auc == pytest.approx(np.mean(aucs))
    assert comparison.guessing == pytest.approx(1 - cohort.events.mean())


def test_the_table_of_cards_prints_each_norms_points(comparison):
    rows = norm_cards_table(comparison).rows
    start = [row[0] for row in rows].index("Grade")
    for column, result in enumerate(comparison.results, 2):
        item = {item.column: item for item in result.card.items}["Grade"]
        for grade, points in item.categories.items():
            assert next(row[column] for row in rows[start:] if grade in row[1]) == str(points)


def test_workers_give_the_same_answer(comparison):
    with Workers(1) as workers:
        assert compare_norms(ward_cohort(400), SETTINGS, workers=workers) == comparison


def test_patients_on_the_plane_are_never_counted_as_right():
    found = compare_norms(rare_outcome(), Settings(method="plane", as_published=True, require=("Marker",)))
    assert all(each.cautions for each in found.results)
    assert all(float(cell.removesuffix("%")) < 10 for cell in norm_table(found).rows[0][1:])


def test_cbc_is_kept_for_the_norm_that_it_solves_and_few_events_mean_few_folds():
    cohort = cohort_of(np.arange(30) % 10 == 9, Age=np.arange(30.0))
    found = compare_norms(cohort, Settings(method="plane", norm="linf", engine="cbc", require=("Age",)))
    assert [each.settings.engine for each in found.results] == ["auto", "auto", "cbc"]
    assert found.folds == 3
    with pytest.raises(InputError, match="too few"):
        compare_norms(cohort.take(np.arange(20)), Settings(method="plane"))


def test_stop_gives_no_partial_comparison():
    stop = threading.Event()
    with pytest.raises(Stopped):
        compare_norms(ward_cohort(400), SETTINGS, control=Control(stop=stop, on_progress=lambda _: stop.set()))
