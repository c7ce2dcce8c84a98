import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from scorecard_app.evaluation.linkage import binomial_tail, link
from scorecard_app.sheets.columns.frame import cells_of
from tests.sample_cards import ward_patients

OLD, OTHERS = ward_patients(600), ward_patients(400, seed=1)
ID = "Patient ID"


def linked(old, new):
    return link([(name, cells_of(old[name]), cells_of(new[name])) for name in old if name in new], len(new))


def corrected(table):
    table = table.copy()
    table.loc[::7, "Age"] += 1
    return table


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.drop(columns=ID),
        lambda table: table.assign(**{ID: range(len(table))}),
        lambda table: table.assign(Lactate=table["Lactate"] * 9).drop(columns=ID),
        lambda table: table.assign(Died=table["Died"].map({"Yes": 1, "No": 0}), Smoker=table["Smoker"].str.upper()),
        lambda table: table.astype({"Temperature": "float32", "Age": int}).astype(str).drop(columns=ID),
        corrected,
        lambda table: corrected(table).drop(columns=ID),
    ],
    ids=["same", "no ID", "renumbered", "other unit", "other spelling", "text", "corrected", "corrected, no ID"],
)
def test_exactly_the_training_rows_are_found(change):
    found = linked(OLD, change(pd.concat([OTHERS, OLD[::-3]], ignore_index=True)))
    assert found.decisive
    assert found.matched.tolist() == [False] * 400 + [True] * 200


def test_other_patients_with_the_same_serial_numbers_do_not_match():
    assert [linked(OLD, ward_patients(600, seed)).matched.sum() for seed in range(1, 21)] == [0] * 20


def test_a_patient_who_comes_again_is_known_by_the_hospital_number():
    numbers = np.random.default_rng(0).choice(10**8, 1000, replace=False)
    found = linked(OLD.assign(**{ID: numbers[:600]}), OTHERS.assign(**{ID: numbers[550:950]}))
    assert found.matched.tolist() == [True] * 50 + [False] * 350


def test_a_few_coarse_columns_tell_nobody_apart():
    old, new = (table[["Smoker", "Died", "Age"]] for table in (OLD, OTHERS))
    fresh, same = linked(old, new), linked(old, old[:300])
    assert (fresh.decisive, fresh.inseparable, fresh.matched.any()) == (False, False, False)
    assert (same.decisive, same.inseparable) == (False, True)
    found = linked(OLD[[ID, *old]], pd.concat([OLD[:100], OTHERS[100:]])[[ID, *old]])
    assert (found.decisive, found.matched[:100].all(), found.matched[100:].sum() < 5) == (True, True, True)


@pytest.mark.parametrize("trials", [1, 30, 100_000])
@pytest.mark.parametrize("chance", [0, 1e-6, 0.03, 0.9, 1])
def test_the_binomial_tail_is_that_of_scipy(trials, chance):
    for least in {1, trials, min(trials, int(trials * chance + 4 * (trials * chance) ** 0.5) + 1)}:
        assert binomial_tail(least, trials, chance) == pytest.approx(binom.sf(least - 1, trials, chance), rel=1e-6)
