"""What the bedside card promises beyond the contract of every method, with its choices and its alternatives."""

import math
import pickle
import re
import threading
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss, roc_auc_score

from scorecard_app import InputError, build_card
from scorecard_app.cards.alternatives import MAX_LOSS, alternatives
from scorecard_app.cards.build import cohort_for, fit_card
from scorecard_app.cards.items import Item
from scorecard_app.cards.settings import Settings
from scorecard_app.methods.choices import check_choices
from scorecard_app.methods.selection import choose_items, fit_smooth
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.decisions import Outcome
from solvers.bands.rounding import min_band_patients
from solvers.control import Control
from tests import sample_patients

DIED = Outcome(column="Died", event=1)


def ward(patients=1500, seed=0):
    random = np.random.default_rng(seed)
    age, temperature = random.normal(65, 13, patients).round(), random.normal(37.2, 1, patients).round(1)
    lactate = random.lognormal(0.5, 0.6, patients).round(1) + 0.1
    troponin = np.where(random.random(patients) < 0.7, 0, random.lognormal(0, 1, patients).round(2))
    grade, smoker = random.choice(3, patients, p=[0.6, 0.3, 0.1]), random.random(patients) < 0.3
    log_odds = (age - 65) / 16 + np.abs(temperature - 37) + 1.3 * np.log(lactate) + (troponin > 0) + 0.6 * grade - 4
    return pd.DataFrame(
        {
            "Age": age,
            "Temperature": temperature,
            "Lactate": lactate.round(1),
            "Base deficit": (3 * np.log(lactate) + random.normal(0, 0.8, patients)).round(1),
            "Troponin": troponin,
            "Grade": np.array(["mild", "moderate", "grave"])[grade],
            "Smoker": np.where(smoker, "yes", "no"),
            "Height": np.where(random.random(patients) < 0.4, np.nan, random.normal(170, 9, patients).round()),
            "Doctor": [f"Dr {chr(65 + at)}" for at in np.minimum(random.geometric(0.35, patients), 20)],
            "Died": (random.logistic(size=patients) < log_odds + 0.3 * smoker) * 1,
        }
    )


def cohort_of(table, settings=None):
    return cohort_for(table, DIED, settings or Settings())


def card_of(cohort, **settings):
    return fit_card(cohort, Settings(**settings), Control())[0]


def printed(card):
    return [(item.column, item.cuts, item.points, sorted(item.categories.items()), item.unknown) for item in card.items]


def plain_cohort(columns, events):
    return sample_patients.cohort_of(events, **columns)


def assert_fit_to_print(card, cohort, max_cuts=3):
    for item in card.items:
        positions = item.positions(cohort.predictor(item.column))
        points, known = np.array(item.band_points), positions[positions >= 0]
        sizes = np.unique(points[known], return_counts=True)[1] if item.categories else np.bincount(known)
        assert sizes.min() >= min_band_patients(len(cohort))
        assert 2 <= len(item.bands()) <= max_cuts + 1
        assert points.min() == 0
        if item.cuts:
            assert np.diff(points).all()
            assert np.count_nonzero(np.diff(np.sign(np.diff(points)))) <= 1


def test_the_card_has_the_true_items_with_their_shapes_and_round_cut_offs():
    items = {item.column: item for item in card_of(cohort_of(ward(5000))).items}
    assert items.keys() == {"Age", "Temperature", "Lactate", "Troponin", "Grade"}
    assert items["Temperature"].points[0] > 0 < items["Temperature"].points[-1]
    assert all(cut % 5 == 0 for cut in items["Age"].cuts)
    assert all(cut % 0.5 == 0 for name in ("Temperature", "Lactate") for cut in items[name].cuts)


@pytest.mark.parametrize("max_cuts", [1, 3, 8])
@pytest.mark.parametrize("patients", [80, 300, 1500])
def test_the_card_is_fit_to_print(patients, max_cuts):
    cohort = cohort_of(ward(patients, seed=max_cuts))
    card = card_of(cohort, max_cuts=max_cuts, max_items=8, require=("Doctor",))
    assert "Doctor" in card.columns
    assert_fit_to_print(card, cohort, max_cuts)


def test_it_is_nearly_as_good_as_the_smooth_model_and_its_risks_hold_in_new_patients():
    new, slopes, losses = cohort_of(ward(8000, seed=99)), [], []
    for seed in range(8):
        card, fit = fit_card(cohort_of(ward(400, seed)), Settings(), Control())
        risks = card.risk(new)
        slopes.append(np.polyfit(risks, new.events * 1.0, 1)[0])
        losses.append(roc_auc_score(new.events, fit.smooth.score(new)) - roc_auc_score(new.events, risks))
    assert np.mean(slopes) == pytest.approx(1, abs=0.1)
    assert np.mean(losses) < 0.035


@pytest.mark.parametrize("seed", range(6))
def test_neither_order_nor_unit_changes_the_card(seed):
    table = ward(200 + 100 * seed, seed).assign(Twin=lambda t: t["Age"], Near=lambda t: t["Lactate"] + (t.index == 0))
    shuffled = table.sample(frac=1, random_state=seed).iloc[:, ::-1]
    card = card_of(cohort_of(table), max_cuts=1 + seed % 3)
    assert printed(card_of(cohort_of(shuffled), max_cuts=1 + seed % 3)) == printed(card)
    assert not {"Age", "Twin"} <= set(card.columns)
    assert not {"Lactate", "Near"} <= set(card.columns)
    for unit in (10, 1000, 0.001):
        cohort = cohort_of(table)
        scaled = [each if each.categories else replace(each, values=each.values * unit) for each in cohort.predictors]
        other = card_of(replace(cohort, predictors=tuple(scaled)), max_cuts=1 + seed % 3)
        assert [(each.column, each.band_points) for each in other.items] == [
            (each.column, each.band_points) for each in card.items
        ]
        for before, after in zip(card.items, other.items, strict=True):
            assert after.cuts == pytest.approx(np.multiply(before.cuts, unit))


@given(st.integers(0, 9999), st.integers(1, 4), st.integers(1, 3))
def test_exact_ties_are_broken_the_same_way_in_any_order(seed, most, max_cuts):
    # Every patient appears with the three columns in each rotation, so no column is better than another.
    random = np.random.default_rng(seed)
    values = random.integers(2 + seed % 5, size=(3, 40))
    events = np.tile(random.logistic(size=40) < values.sum(axis=0) - values.sum(axis=0).mean(), 3)
    columns = dict(zip("abc", np.hstack([np.roll(values, turn, axis=0) for turn in range(3)]), strict=True))
    cohort = plain_cohort(columns, events)
    other = replace(cohort, predictors=cohort.predictors[::-1]).take(random.permutation(120))
    first, second = (card_of(each, max_items=most, max_cuts=max_cuts) for each in (cohort, other))
    assert printed(first) == printed(second)


@given(st.integers(0, 9999), st.sampled_from([1e-30, 1e-6, 1e9, 1e30]), st.sampled_from([0, -3, 1e6]))
def test_values_of_any_size_give_a_sound_card(seed, unit, origin):
    random = np.random.default_rng(seed)
    hidden = random.normal(size=150)
    values = (origin + (np.exp(3 * hidden) if seed % 2 else hidden)) * unit
    cohort = plain_cohort({"x": values}, random.logistic(size=150) < 3 * hidden)
    card = card_of(cohort)
    assert card.columns == ("x",)
    assert_fit_to_print(card, cohort)


def test_columns_that_add_nothing_are_left_off():
    sizes = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        columns = {f"x{at}": random.normal(size=3000) for at in range(8)}
        events = random.logistic(size=3000) < 1.2 * columns["x0"] + 0.8 * columns["x1"] - 1
        if seed < 5:
            assert card_of(plain_cohort(columns, events)).columns == ("x0", "x1")
        sizes.append(len(card_of(plain_cohort(columns, random.permutation(events)).take(np.arange(200))).items))
    assert np.mean(np.equal(sizes, 0)) >= 0.75


@pytest.mark.parametrize("most", [5, 30])
def test_noise_with_many_categories_earns_no_points_and_a_true_effect_does(most):
    chosen = []
    for seed, categories in enumerate([12, 26, 40] * 5):
        random = np.random.default_rng(seed)
        age, (region, unit) = random.normal(size=500), random.integers(categories, size=(2, 500))
        events = random.logistic(size=500) < age + 2.5 * (unit % 2) - 2
        named = {"Region": np.char.add("R", region.astype(str)), "Unit": np.char.add("U", unit.astype(str))}
        chosen.append(set(card_of(plain_cohort({"Age": age, **named}, events), max_items=most).columns))
    assert chosen == [{"Age", "Unit"}] * 15


def test_a_longer_card_uses_its_room_closes_on_the_smooth_model_and_stays_calibrated():
    def patients(count, seed):
        random = np.random.default_rng(seed)
        values = random.normal(size=(14, count))
        events = random.logistic(size=count) < 0.9 * 0.8 ** np.arange(14) @ values - 1.5
        return plain_cohort({f"x{at}": each for at, each in enumerate(values)}, events)

    new, results = patients(10_000, 99), []
    for seed in range(3):
        for settings in (Settings(), Settings(max_items=8), Settings(max_items=30, max_cuts=8)):
            card, fit = fit_card(patients(1500, seed), settings, Control())
            risks = card.risk(new)
            loss = roc_auc_score(new.events, fit.smooth.score(new)) - roc_auc_score(new.events, risks)
            results.append((len(card.items), loss, np.polyfit(risks, new.events * 1.0, 1)[0]))
    sizes, losses, slopes = np.reshape(results, (3, 3, 3)).mean(axis=0).T
    assert sizes[0] == 5
    assert 8 == sizes[1] < sizes[2]
    assert losses[0] > losses[1] + 0.005 > losses[2] + 0.01
    assert losses[2] < 0.008
    assert slopes == pytest.approx(1, abs=0.07)


def test_a_checklist_has_one_tick_and_one_point_an_item():
    cohort = cohort_of(ward(4000))
    card = card_of(cohort, checklist=True)
    assert card.is_checklist
    assert_fit_to_print(card, cohort, max_cuts=2)
    assert {item.column: item.points for item in card.items}["Temperature"] == (1, 0, 1)
    assert all(len(item.cuts) <= 1 for item in card_of(cohort, checklist=True, max_cuts=1).items)
    assert not card_of(cohort).is_checklist
    assert printed(card_of(cohort.take(np.arange(4000)[::-1]), checklist=True)) == printed(card)


def test_a_strong_column_gives_a_checklist_two_lines():
    random = np.random.default_rng(0)
    age, flag = random.normal(65, 15, 3000).round(), random.random(3000) < 0.3
    cohort = plain_cohort({"Age": age, "Flag": flag * 1}, random.logistic(size=3000) < (age - 75) / 10 + flag)
    card = card_of(cohort, checklist=True, cuts={"Age": (65, 75)})
    assert card.is_checklist
    assert [(item.column, item.cuts) for item in card.items] == [("Age", (65,)), ("Age", (75,)), ("Flag", (1,))]
    assert (card.total(cohort) == 1 * (age >= 65) + (age >= 75) + flag).all()


def test_a_checklist_keeps_the_clinicians_choices():
    locked = Item(column="Troponin", cuts=(0.01,), points=(0, 1), unknown=0)
    card = build_card(
        ward(),
        "Died",
        checklist=True,
        max_items=6,
        locked=[locked],
        require=["Height", "Smoker", "Age", "Temperature"],
        cuts={"Age": [65, 95]},
        directions={"Temperature": "rising", "Smoker": "falling"},
        score_gaps=["Height"],
    )
    items = {item.column: item for item in card.items}
    assert card.is_checklist
    assert card.items[0] == locked
    assert (items["Age"].cuts, items["Temperature"].points) == ((65,), (0, 1))
    assert items["Smoker"].categories == {"no": 1, "yes": 0}
    assert items["Height"].unknown_fitted


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "milp"}, "cannot build a checklist"),
        ({"levels": "0 to 3"}, "one point for each tick"),
        ({"locked": [Item(column="Age", cuts=(65,), points=(0, 2), unknown=0)]}, "locked item “Age”"),
    ],
)
def test_a_checklist_refuses_other_points(settings, message):
    with pytest.raises(InputError, match=message):
        build_card(ward(200), "Died", checklist=True, **settings)


@pytest.mark.parametrize(
    ("levels", "points"),
    [
        (None, (0, 1)),
        ((-2, -1, 0, 1, 2), (0, 1)),
        ((0, 2.5, 7), (0, 2.5)),
        ((1, 4, 9), (1, 4)),
        ((-2, -1, 0), (-2, -1)),
    ],
)
def test_the_lowest_risk_scores_zero_or_the_lowest_level_and_points_are_small(levels, points):
    flags = np.arange(200) % 2
    assert (
        card_of(plain_cohort({"x": flags}, np.arange(200) % 8 < 1 + 5 * flags), levels=levels).items[0].points == points
    )


def test_locked_items_stay_and_the_others_are_put_on_their_scale():
    parts = (
        Item(column="Lactate", cuts=(2.2,), over=(2.2,), points=(0, 1.5), unknown=0),
        Item(column="Troponin", cuts=(0.01,), points=(0, 1.5), unknown=0),
    )
    locked = (Item(column="Shock", either=parts, unknown=0), Item(column="Age", cuts=(65,), points=(0, 2), unknown=0))
    cohort = cohort_of(ward(3000))
    card, fit = fit_card(cohort, Settings(locked=locked, max_items=4), Control())
    assert card.items[:2] == locked
    assert len(card.items) == 4
    assert not {item.column for item in card.items[2:]} & {"Age", "Lactate", "Troponin"}
    assert 1 < max(max(item.band_points) for item in card.items[2:]) < 5
    only = card_of(cohort, locked=locked, max_items=2)
    assert only.items == locked
    assert roc_auc_score(cohort.events, card.total(cohort)) > roc_auc_score(cohort.events, only.total(cohort)) + 0.03
    assert len(fit.diagnostics(Control()).items) == 5


def test_a_direction_against_the_data_drops_the_item_or_is_printed_as_a_caution():
    cohort = cohort_of(ward())
    assert "Age" not in card_of(cohort, directions={"Age": "falling"}).columns
    forced = card_of(cohort, directions={"Age": "falling", "Troponin": "rising"}, require=("Age", "Troponin"))
    assert [caution[:5] for caution in forced.cautions] == ["“Age”"]


def test_choices_that_hold_on_the_cohort_do_not_fail_in_a_resample():
    table = ward(300).assign(Rare=lambda t: (t.index < 12) * 1)
    settings = Settings(require=("Rare", "Age"), cuts={"Age": (50, 90)}, score_gaps=("Height",))
    cohort = cohort_of(table, settings)
    for first in (6, 12):
        part = cohort.take(np.flatnonzero((table.index >= first) & (table["Age"] < 90)))
        assert ("Rare" in fit_card(part, settings, Control())[0].columns) == (first < 12)


def test_a_required_item_that_can_score_only_its_gaps_gets_no_thin_band():
    random = np.random.default_rng(0)
    ward_of = np.repeat(np.array(["A", "B", None]), [100, 6, 94])
    cohort = plain_cohort({"Ward": ward_of}, (random.random(200) < 0.3) | (ward_of == "B"))
    item = card_of(cohort, require=("Ward",), score_gaps=("Ward",)).items[0]
    assert item.categories["A"] == item.categories["B"] != item.unknown


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"directions": {"Agee": "rising"}}, "no such column. Did you mean “Age”"),
        ({"score_gaps": ("Died",)}, "it is the outcome"),
        ({"require": ("Age", "Grade"), "max_items": 1}, "2 items are required .“Age” and “Grade”.*at most 1 item"),
        ({"directions": {"Grade": "rising"}}, "no order"),
        ({"orders": {"Age": ("a", "b")}}, "holds numbers"),
        ({"orders": {"Grade": ("mild", "grave")}}, "leaves out “moderate”"),
        ({"orders": {"Grade": ("mild", "mild", "moderate", "grave")}}, "more than once"),
        ({"cuts": {"Grade": (1,)}}, "holds categories"),
        ({"cuts": {"Age": ()}}, "one or more numbers"),
        ({"cuts": {"Age": (650,)}}, "650, but no patient has a value at or above"),
        ({"cuts": {"Age": (50, 60)}, "max_cuts": 1}, "2 cut-offs, but an item may have at most 1"),
        ({"cuts": {"Lactate": (0.5,)}}, "“<0.5”"),
        ({"require": ("Rare",)}, "“Rare” is required, but cannot earn points"),
        ({"locked": (Item(column="Grade", cuts=(1,), points=(0, 1), unknown=0),)}, "scores numbers"),
    ],
)
def test_a_conflict_is_named(choices, message):
    cohort = cohort_of(ward(300))
    limited = [replace(each, limits=(0.5, math.inf)) if each.name == "Lactate" else each for each in cohort.predictors]
    cohort = replace(cohort, predictors=(*limited, Predictor("Rare", (np.arange(300) < 3) * 1.0)))
    with pytest.raises(InputError, match=message):
        check_choices(cohort, Settings(**choices))


def test_an_excluded_column_keeps_its_other_choices():
    assert "Age" not in build_card(ward(300), "Died", exclude=["Age"], cuts={"Age": [65]}).columns


def term_value(term, patient, read):
    """One term of the printed equation, worked out from its words alone."""
    text, _, reading = term.removesuffix("]").partition(" [")
    if text == "Intercept":
        return 1
    name = next(name for name in patient if name in text)
    if reading:
        value = reading.rpartition("a gap counts as ")[2] if pd.isna(patient[name]) else patient[name]
        if limits := re.search(r"held within (\S+) and (\S+);", reading.replace("−", "-")):
            place = re.search(rf"{value} = (\d)", reading)
            value = np.clip(float(place[1] if place else value), float(limits[1]), float(limits[2]))
        read[name] = value
    if " is " in text:
        return pd.isna(patient[name]) if text.endswith("not known") else text == f"{name} is {read[name]}"
    return eval(text.replace(name, "x").replace("−", "-"), {"ln": math.log, "x": read[name]})


def test_the_printed_equation_gives_the_score():
    table = ward(600)
    table.loc[table["Doctor"] > "Dr H", "Doctor"] = None
    table.loc[:20, ["Grade", "Smoker", "Doctor"]] = None
    settings = Settings(orders={"Grade": ("mild", "moderate", "grave")}, score_gaps=("Height",))
    cohort = cohort_of(table, settings)
    smooth = fit_smooth(cohort, settings)
    assert smooth.score(cohort) == pytest.approx(smooth.log_odds)
    for patient, score in zip(table[:60].to_dict("records"), smooth.log_odds, strict=False):
        read = {}
        assert sum(weight * term_value(term, patient, read) for term, weight in smooth.equation()) == pytest.approx(
            score
        )


def test_a_u_shape_counts_for_little_where_points_cannot_turn():
    random = np.random.default_rng(0)
    bent, straight = random.normal(size=(2, 3000))
    events = random.logistic(size=3000) < 2 * np.abs(bent) + 1.1 * straight - 2
    smooth = fit_smooth(plain_cohort({"bent": bent, "straight": straight}, events), Settings())
    assert choose_items(smooth, Settings(max_items=1)) == ("bent",)
    assert choose_items(smooth, Settings(max_items=1), monotone=True) == ("straight",)


@pytest.mark.parametrize("seed", range(6))
def test_where_the_model_separates_the_items_are_those_of_the_best_logistic_fit(seed):
    random = np.random.default_rng(seed)
    flags = random.random((7, 1500)) < random.uniform(0.1, 0.6, size=(7, 1))
    events = ~flags[0] & ~flags[1] & (random.uniform(1, 3, size=5) @ flags[2:] < 4)
    chosen = choose_items(
        fit_smooth(plain_cohort(dict(zip("0123456", flags * 1, strict=True)), events), Settings()),
        Settings(max_items=2),
    )

    def loss(places):
        rows = sm.add_constant(flags[list(places)].T * 1.0)
        ridge = np.where(np.arange(rows.shape[1]), 0.01 / len(rows), 0)
        oracle = sm.GLM(events * 1.0, rows, sm.families.Binomial()).fit_regularized(alpha=ridge, L1_wt=0)
        return log_loss(events, oracle.predict(rows))

    assert loss(map(int, chosen)) <= 1.01 * min(map(loss, combinations(range(7), 2)))


def test_a_very_wide_table_adds_few_items_by_chance():
    extra = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        columns = {f"x{at}": random.normal(size=120) for at in range(200)}
        card = card_of(plain_cohort(columns, random.logistic(size=120) < 2 * (columns["x0"] + columns["x1"])))
        assert {"x0", "x1"} <= set(card.columns)
        extra.append(len(card.items) - 2)
    assert np.mean(extra) < 1


def test_when_time_runs_out_a_wide_table_keeps_its_likeliest_and_required_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 400)).round(2)).add_prefix("x")
    table["Died"] = (random.logistic(size=300) < 2 * table["x399"]) * 1
    cohort = cohort_for(table, DIED, Settings(require=("x398",)), Control(time_limit=0))
    assert len(cohort.predictors) == 100
    card = card_of(cohort, require=("x398",))
    assert {"x398", "x399"} <= set(card.columns)
    assert fit_smooth(cohort, Settings()).additive.tried == 400
    assert card.search.cut_short


def test_the_curves_follow_the_points_and_count_the_patients():
    cohort = cohort_of(ward(3000))
    curves = pickle.loads(pickle.dumps(fit_card(cohort, Settings(), Control())[1].diagnostics(Control())))
    assert len(curves.items) == 5
    for each in curves.items:
        assert (sum(each.patients), sum(each.events)) == (3000, cohort.events.sum())
        places = np.searchsorted(each.item.cuts, each.values, side="right") if each.values else slice(None)
        assert np.abs(np.array(each.item.band_points)[places] - each.curve).mean() < 1


@pytest.mark.parametrize("method", ["bedside", "rounding"])
def test_alternatives_swap_items_and_can_be_built_again(method):
    table, settings = ward(), Settings(method=method, require=("Age",))
    cohort = cohort_of(table, settings)
    card = fit_card(cohort, settings, Control())[0]
    found = alternatives(cohort, settings, card)
    assert 2 <= len(found) <= 5
    assert len({frozenset(each.columns) for each in (card, *(each.card for each in found))}) == len(found) + 1
    assert any({*each.dropped, *each.added} == {"Lactate", "Base deficit"} for each in found)
    assert [each.loss for each in found] == sorted(each.loss for each in found)
    for each in found:
        assert each.loss <= MAX_LOSS
        assert "Age" in each.card.columns
        assert set(each.card.columns) == set(card.columns) - set(each.dropped) | set(each.added)
        assert fit_card(cohort_of(table, each.settings), each.settings, Control())[0].items == each.card.items


def test_alternatives_answer_stop():
    cohort, stop = cohort_of(ward(400)), threading.Event()
    control = Control(stop=stop, on_progress=lambda progress: stop.set())
    assert alternatives(cohort, Settings(), card_of(cohort), control=control) == ()


def test_the_cards_of_real_tables_are_fit_to_print_in_any_order(shared):
    for path in sorted((shared / "data" / "clinical").glob("*.csv")):
        table = pd.read_csv(path).rename(columns={"outcome": "Died"})
        cohort = cohort_of(table)
        card = card_of(cohort)
        assert card.items
        assert_fit_to_print(card, cohort)
        assert printed(card_of(cohort_of(table.iloc[::-1, ::-1]))) == printed(card)
